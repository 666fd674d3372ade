// The page, on stacks whose weights are known.
import assert from "node:assert/strict";
import { test } from "node:test";
import { frameAt, names, open, perfline, rows, text, writeFolded } from "./browser.js";

const small = {
  "main;parse;lex": 400,
  "main;parse": 100,
  "main;walk;walk;visit;walk;lex": 200,
  "main;walk": 100,
  idle: 200,
};
perfline("flamegraph", "-i", writeFolded("small.folded", small), "-o", "small.html");

async function tooltipAt(page, part, depth) {
  return (await frameAt(page, part, depth)).tooltip();
}

test("frames lie widest first, and a click zooms", async () => {
  const page = await open("small.html");
  assert.match(await tooltipAt(page, 0.25, 2), /^parse .*Total 500 · 50.0%.* Self 100 · 10.0%/);
  assert.match(await tooltipAt(page, 0.9, 1), /^idle /);
  await (await frameAt(page, 0.6, 2)).click();
  assert.match(await tooltipAt(page, 0.05, 3), /^walk .*Total 200 /);
  assert.equal(await text(page, "#chips"), "walk");
  await page.goBack();
  assert.match(await tooltipAt(page, 0.05, 3), /^lex /);
});

test("the table counts recursion once, and sorts", async () => {
  const page = await open("small.html");
  const table = await rows(page);
  assert.deepEqual(table[0], ["600", "60.0%", "60.0%", "lex"]);
  assert.deepEqual(
    table.find((row) => row[3] === "walk"),
    ["100", "10.0%", "30.0%", "walk"],
  );
  await page.click("th.total button");
  assert.deepEqual((await names(page)).slice(0, 4), ["main", "lex", "parse", "walk"]);
  await page.click("th.name button");
  await page.click("th.name button");
  assert.deepEqual(await names(page), ["walk", "visit", "parse", "main", "lex", "idle"]);
});

test("a function lists its callers and callees", async () => {
  const page = await open("small.html");
  await page.click("#functions td[title=walk]");
  const weights = async (label) =>
    Object.fromEntries((await rows(page, `[aria-label=${label}]`)).map((row) => [row[2], row[0]]));
  assert.deepEqual(await weights("Callers"), { main: "300", walk: "200", visit: "200" });
  assert.deepEqual(await weights("Callees"), { walk: "200", visit: "200", lex: "200" });
});

test("a search counts each stack once", async () => {
  const page = await open("small.html");
  await page.keyboard.press("/");
  await page.keyboard.type("PARSE|lex");
  assert.equal(await text(page, "#matched"), "70.0% in 2 functions");
  assert.deepEqual(await names(page), ["lex", "parse"]);
  await page.fill("#search", "lex(");
  assert.equal(await text(page, "#matched"), "No match");
});

test("the inverted graph starts from the leaves", async () => {
  const page = await open("small.html");
  await page.click("#inverted");
  assert.match(await tooltipAt(page, 0.5, 1), /^lex .*Total 600 /);
  assert.match(await tooltipAt(page, 0.5, 2), /^walk .*Total 200 /);
});

test("keys move and zoom, and the URL brings the view back", async () => {
  const page = await open("small.html");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "Enter", "d"])
    await page.keyboard.press(key);
  const again = await open("small.html", new URL(page.url()).hash.slice(1));
  assert.equal(await text(again, "#chips"), "walk");
  assert.equal(await again.getAttribute("html", "data-theme"), "dark");
  await again.keyboard.press("Escape");
  assert.equal(await text(again, "#chips"), "");
});

test("a URL that makes no sense shows the whole profile", async () => {
  const page = await open(
    "small.html",
    "zoom=x.%25&span=9-1&lane=constructor&group=__proto__&function=1e9&sort=-",
  );
  assert.match(await text(page, "#facts"), /^1,000 /);
});

test("names stay text", async () => {
  const hostile = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    '"><img src=x onerror=alert(1)>',
    "]]>&amp",
  ];
  writeFolded("hostile.folded", { [hostile.join(";")]: 5 });
  for (const name of ["hostile.html", "hostile.svg"]) {
    perfline("flamegraph", "-i", "hostile.folded", "-o", name, "--title", hostile[0]);
  }
  const page = await open("hostile.html", "function=0");
  assert.deepEqual((await names(page)).sort(), hostile.toSorted());
  assert.equal(await text(page, "#title"), hostile[0]);
  assert.ok((await tooltipAt(page, 0.5, 3)).startsWith(hostile[2]));
});

test("with frames merged away, the table is still exact", async () => {
  let seed = 1;
  const random = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const [stacks, self, total] = [{}, {}, {}];
  let whole = 0;
  for (let row = 0; row < 30000; row++) {
    const stack = Array.from({ length: 5 + random(20) }, () => `f${random(1 + random(40))}`);
    const count = 1 + random(3);
    stacks[stack.join(";")] = (stacks[stack.join(";")] ?? 0) + count;
    self[stack.at(-1)] = (self[stack.at(-1)] ?? 0) + count;
    for (const name of new Set(stack)) total[name] = (total[name] ?? 0) + count;
    whole += count;
  }
  perfline("flamegraph", "-i", writeFolded("large.folded", stacks), "-o", "large.html");
  const page = await open("large.html");
  assert.match(await text(page, "#notes-button"), /rare call paths/);
  const table = await rows(page);
  assert.equal(table.length, 40);
  for (const [own, , share, name] of table) {
    assert.equal(own, self[name].toLocaleString("en-US"));
    assert.ok(Math.abs(parseFloat(share) - (100 * total[name]) / whole) < 0.051, name);
  }
  await page.fill("#search", "f1$|f2$");
  assert.match(await text(page, "#matched"), /^≥/);
});

test("a diff shows changes, and marks noise", async () => {
  writeFolded("before.folded", { "main;slow": 1000, "main;same": 1000, "main;old": 100 });
  writeFolded("after.folded", { "main;slow.isra.0": 3000, "main;same": 1020 });
  perfline("diff", "before.folded", "after.folded", "-o", "diff.html");
  const page = await open("diff.html");
  assert.deepEqual((await rows(page)).slice(0, 3), [
    ["+2,000", "1,000", "3,000", "slow"],
    ["−100", "100", "0", "old"],
    ["~ +20", "1,000", "1,020", "same"],
  ]);
  assert.match(await tooltipAt(page, 0.8, 2), /^same .*within noise/);
  await page.selectOption("#side", "before");
  assert.match(await tooltipAt(page, 0.99, 2), /^old .*gone/);
});
