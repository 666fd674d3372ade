// The page of a diff, beside the table of `perfline diff`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { click, fill, open, page, rows, shownCommand, text, tooltipAt } from "./browser.js";
import { build, perfline, runShown, seeded, writeFolded } from "./commands.js";
import { assertShows } from "./figures.js";

writeFolded("before.folded", { "main;slow": 1000, "main;same": 90000, "main;old": 100 });
writeFolded("after.folded", { "main;slow.isra.0": 3000, "main;same": 90500, "main;fresh": 50 });

/** The rows in view are the first of the command that the page shows, in its order. */
async function assertAgrees() {
  const { functions, total } = runShown(await shownCommand());
  const table = await rows();
  assert.ok(table.length >= Math.min(30, functions.length));
  assert.deepEqual(
    table.map((row) => row.at(-1)),
    functions.slice(0, table.length).map(({ symbol }) => symbol),
  );
  table.forEach(([change, growth, before, after, name], index) => {
    const expected = functions[index];
    assertShows(change, expected.change, name);
    assertShows(before, expected.before, name);
    assertShows(after, expected.after, name);
    assert.equal(change.startsWith("~") || change === "0", expected.within_noise, name);
    if (expected.before && expected.after) assertShows(growth, expected.change_percent, name);
    else assert.equal(growth, expected.before ? "gone" : "new");
  });
  const [before, after] = (await text("#facts")).split("→");
  assertShows(before, total.before, "all before");
  assertShows(after, total.after, "all after");
}

test("real changes come first, and what is new or gone is marked", async () => {
  perfline("diff", "before.folded", "after.folded", "-o", "diff.html");
  await open("diff.html");
  assert.deepEqual(await rows(), [
    ["+2,000", "+200.0%", "1,000", "3,000", "slow"],
    ["−100", "gone", "100", "0", "old"],
    ["+50", "new", "0", "50", "fresh"],
    ["~ +500", "+0.6%", "90,000", "90,500", "same"],
  ]);
  assert.match(await tooltipAt(0.5, 2), /^same .*within noise/);
  await fill("#search", "slow");
  assert.equal(await text("#matched"), "1,000 → 3,000 in 1 function");
  assert.match(await tooltipAt(0.982, 2), /^slow /);
  await fill("#side", "before");
  assert.match(await tooltipAt(0.982, 2), /^same /);
});

test("--children is followed, also for some functions only and with frames merged", async () => {
  const random = seeded(5);
  for (const name of ["old.folded", "new.folded"]) {
    const path = () => Array.from({ length: 30 }, () => `f${random(1 + random(60))}`).join(";");
    writeFolded(
      name,
      Object.fromEntries(Array.from({ length: 4500 }, () => [path(), 1 + random(9)])),
    );
  }
  perfline("diff", "--children", "old.folded", "new.folded", "-o", "children.html");
  await open("children.html");
  assert.match(await text("#notes-button"), /rare call paths/);
  assert.match(await shownCommand(), / --children$/);
  await assertAgrees();
  await fill("#count", "self");
  await assertAgrees();
  perfline("diff", "--children", "-S", "f50,f55", "old.folded", "new.folded", "-o", "some.html");
  await open("some.html");
  await assertAgrees();
});

test("a wait is the change of the function that waited", async () => {
  build("indexer");
  for (const rounds of ["4", "12"])
    perfline("record", "--off-cpu", "-o", `${rounds}.data`, "--", "./indexer", rounds);
  const words = ["diff", "--json", "4.data", "12.data"];
  assert.equal(perfline(...words, "-o", "wall.html"), perfline(...words));
  await open("wall.html");
  await assertAgrees();
  await fill("#spent", "waiting");
  await assertAgrees();
  await click("#inverted");
  const owners = await page.$$eval("#functions small", (all) => all.map((one) => one.textContent));
  assert.notEqual(owners[0], "kernel");
  assert.doesNotMatch(await tooltipAt(0.01, 1), /schedule/);
});
