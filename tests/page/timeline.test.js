// The timeline, on a recording of tests/workloads/indexer.c.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  folder,
  frameAt,
  laneAt,
  names,
  open,
  perfline,
  root,
  rows,
  run,
  text,
} from "./browser.js";

run(
  "gcc",
  "-D_GNU_SOURCE",
  "-O1",
  "-g",
  "-pthread",
  join(root, "tests/workloads/indexer.c"),
  "-o",
  "indexer",
);
copyFileSync(join(folder, "indexer"), join(folder, "loader"));
perfline("flamegraph", "-o", "run.html", "--save", "run.data", "--", "./loader", "16", "./indexer");

/** The row of the lane whose tooltip starts so. */
async function rowOf(page, start) {
  for (let row = 0; row < 5; row++) {
    if ((await (await laneAt(page, 0.08, row)).tooltip()).startsWith(start)) return row;
  }
  assert.fail(`no lane is ${start}`);
}

test("a thread's lane filters the graph and the table", async () => {
  const page = await open("run.html", "sort=total");
  assert.ok((await names(page)).includes("tokenize"));
  await (await laneAt(page, 0.08, await rowOf(page, "flusher"))).click();
  assert.match(await text(page, "#chips"), /^flusher, tid \d+$/);
  assert.ok((await names(page)).includes("write_segment"));
  assert.ok(!(await names(page)).includes("tokenize"));
  await page.click("#chips button");
  assert.ok((await names(page)).includes("tokenize"));
});

test("an image's bar shows only what ran before the exec", async () => {
  const page = await open("run.html", "sort=total");
  const bar = await laneAt(page, 0.1885, 0);
  assert.match(await bar.tooltip(), /^loader .*Began by exec/);
  await bar.click();
  assert.ok((await names(page)).includes("check_documents"));
  assert.ok(!(await names(page)).includes("tokenize"));
  assert.match(await (await frameAt(page, 0.99, 1)).tooltip(), /^loader /);
});

test("two spans of time add up to the whole", async () => {
  const samples = async (fragment) => {
    const page = await open("run.html", fragment);
    return Number((await text(page, "#facts")).match(/([\d,]+) samples?/)[1].replace(",", ""));
  };
  const page = await open("run.html");
  const dragged = async (from, to) => {
    const box = await page.locator("#overview").boundingBox();
    await page.mouse.move(from, box.y + 30);
    await page.mouse.down();
    await page.mouse.move(to, box.y + 30);
    await page.mouse.up();
    return new URLSearchParams(new URL(page.url()).hash.slice(1)).get("span").split("-");
  };
  const [middle, end] = await dragged(800, 1399);
  const parts = [await samples(`span=0-${middle}`), await samples(`span=${middle}-${end}`)];
  assert.ok(parts[0] > 0 && parts[1] > 0);
  assert.equal(
    parts[0] + parts[1],
    perfline("script", "-i", "run.data", "-F", "tid").trim().split(/\s+/).length,
  );
});

test("the renames are in the page, and a function has its file and line", async () => {
  const page = await open("run.html", "search=mix_bits");
  const { processes } = JSON.parse(await page.textContent("#description"));
  const renames = processes.flatMap(({ tasks }) => tasks.flatMap((task) => task.renames));
  assert.deepEqual(renames.map(({ to }) => to).sort(), [
    "flusher",
    "verifying",
    "worker-1",
    "worker-2",
  ]);
  await page.click("#functions tbody tr");
  assert.match(await text(page, "#details"), /inlined .*indexer\.c:2[23]/);
});

test("groups can be changed on the page", async () => {
  const page = await open("run.html");
  await page.selectOption("#group", "thread");
  assert.match(await (await frameAt(page, 0.02, 1)).tooltip(), /^worker-\d \(tid \d+\)/);
});

test("waiting is told apart, and can be left out", async () => {
  perfline("flamegraph", "--off-cpu", "-o", "wall.html", "--", "./indexer", "8");
  const page = await open("wall.html", "search=wait_for_batch");
  const share = async () => parseFloat((await rows(page))[0]?.[2] ?? "0");
  assert.match(await text(page, "#legend"), /Waiting/);
  assert.ok((await share()) > 0);
  await page.selectOption("#spent", "cpu");
  assert.ok((await share()) < 10);
  const hottest = (await names(await open("wall.html"))).slice(0, 3);
  assert.doesNotMatch(hottest.join("\n"), /^_*schedule\b/m);
});
