// The timeline, on recordings of tests/workloads/indexer.c and titled.c.
import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import {
  boxOf,
  chooseSpan,
  click,
  drag,
  fill,
  fragment,
  laneAt,
  lanes,
  names,
  open,
  page,
  press,
  rows,
  shownCommand,
  text,
  tooltipAt,
} from "./browser.js";
import { build, folder, perfline, run, runShown, start } from "./commands.js";
import { assertShows } from "./figures.js";

build("indexer");
copyFileSync(join(folder, "indexer"), join(folder, "loader"));
perfline("flamegraph", "-o", "run.html", "--save", "run.data", "--", "./loader", "16", "./indexer");

const laneNames = async () => (await lanes()).map(({ name }) => name);
const laneCalled = async (name) => (await lanes()).find((lane) => lane.name === name);
const samplesShown = async () =>
  Number(/([\d,]+) samples?/.exec(await text("#facts"))[1].replace(",", ""));

test("a thread's lane filters the graph and the table", async () => {
  await open("run.html", "sort=total");
  assert.ok((await names()).includes("tokenize"));
  await (await laneAt(await laneCalled("flusher"))).click();
  assert.match(await text("#chips"), /^flusher, tid \d+$/);
  assert.ok((await names()).includes("write_segment"));
  assert.ok(!(await names()).includes("tokenize"));
  await click("#chips button");
  assert.ok((await names()).includes("tokenize"));
});

test("an image's bar shows only what ran before the exec", async () => {
  await open("run.html", "sort=total");
  const bar = await laneAt((await lanes())[0], 0.002);
  assert.match(await bar.tooltip(), /^loader .*Began by exec/);
  await bar.click();
  assert.ok((await names()).includes("check_documents"));
  assert.ok(!(await names()).includes("tokenize"));
  assert.match(await tooltipAt(0.99, 1), /^loader /);
  assert.equal(runShown(await shownCommand()).events[0].samples, await samplesShown());
});

test("a program's lane has only the time before the next exec", async () => {
  await open("run.html", "laneGroup=program&laneOrder=start");
  assert.deepEqual(await laneNames(), ["loader", "indexer"]);
  const [{ weight }] = runShown("perfline report -i run.data --comms loader").events;
  assertShows((await laneCalled("loader")).total, weight, "loader");
});

test("a renamed thread is one group, with the name of its lane", async () => {
  await open("run.html", "group=thread");
  const lane = await laneCalled("verifying");
  await (await laneAt(lane)).click();
  const tooltip = await tooltipAt(0.99, 1);
  assert.equal(tooltip.split(" ·")[0], `verifying (${lane.detail}) This frame ${lane.total}`);
});

test("a span is carried to the command, and to a page that is made again", async () => {
  await open("run.html");
  await chooseSpan(0.3, 0.7);
  const [line, link] = [await shownCommand(), await fragment()];
  assert.match(line, /^perfline report -i run.data --time [\d.]+,[\d.]+$/);
  assert.equal(runShown(line).events[0].samples, await samplesShown());
  await press("c");
  assert.equal(await page.evaluate(() => String(getSelection()).trim()), line);
  perfline("flamegraph", "-i", "run.data", "--time", "20%-40%,60%-90%", "-o", "part.html");
  await open("part.html", link);
  assert.match(await shownCommand(), /--time '[\d.]+,[\d.]+ [\d.]+,[\d.]+'$/);
  assert.equal(runShown(await shownCommand()).events[0].samples, await samplesShown());
});

test("what happened outside of --time has no mark", async () => {
  const labels = async () => (await lanes()).flatMap((lane) => lane.labels);
  await open("run.html");
  assert.ok((await labels()).includes("flusher"));
  const { processes, start: first } = JSON.parse(
    await page.$eval("#description", (data) => data.textContent),
  );
  const renames = processes[0].tasks.flatMap((task) => task.renames);
  assert.deepEqual(renames.map(({ to }) => to).sort(), [
    "flusher",
    "verifying",
    "worker-1",
    "worker-2",
  ]);
  const times = renames.map(({ time }) => time).sort((a, b) => a - b);
  const between = [times[2] + 1, times[3] - 1].map((time) => `${BigInt(first) + BigInt(time)}ns`);
  perfline("flamegraph", "-i", "run.data", "--time", between.join(","), "-o", "between.html");
  await open("between.html");
  assert.ok((await laneNames()).includes("flusher"));
  assert.deepEqual(await labels(), []);
});

test("lanes can be searched, sorted and given more room", async () => {
  await open("run.html");
  await fill("#laneOrder", "name");
  assert.deepEqual(await laneNames(), ["indexer", "flusher", "verifying", "worker-1", "worker-2"]);
  await fill("#laneOrder", "busiest");
  const totals = (await lanes()).map(
    ({ total }) => parseFloat(total) * (total.endsWith(" s") ? 1000 : 1),
  );
  assert.deepEqual(
    totals,
    totals.toSorted((a, b) => b - a),
  );
  await press("l");
  await page.keyboard.type("FLUSH");
  assert.deepEqual(await laneNames(), ["indexer", "flusher"]);
  await press("Enter", "ArrowDown", "ArrowDown", "Enter");
  assert.match(await text("#chips"), /^flusher, tid/);
  const { bottom, height } = await boxOf("#lanes");
  await drag([500, bottom], [500, bottom + 100]);
  assert.equal(Math.round((await boxOf("#lanes")).height - height), 100);
});

test("a function has its file and line", async () => {
  await open("run.html", "search=mix_bits");
  await click("#functions tbody tr");
  assert.match(await text("#details"), /inlined .*indexer\.c:2[23]/);
});

test("waiting is told apart, and can be left out", async () => {
  perfline("flamegraph", "--off-cpu", "-o", "wall.html", "--", "./indexer", "8");
  await open("wall.html", "search=wait_for_batch");
  const share = async () => parseFloat((await rows())[0]?.[2] ?? "0");
  assert.match(await text("#legend"), /Waiting/);
  assert.match(await text("#command"), /-i FILE .*not kept/);
  assert.ok((await share()) > 0);
  await fill("#spent", "cpu");
  assert.ok((await share()) < 10);
  await open("wall.html", "view=inverted&group=none");
  const [hottest] = await names();
  assert.doesNotMatch(hottest, /schedule/);
  assert.ok((await tooltipAt(0.01, 1)).startsWith(`${hottest} `));
});

test("a process's titles stand in its lane, and can be searched and grouped by", async () => {
  build("titled");
  const flags = ["-o", "kept", "--keep", "100M", "--switch-output=200ms"];
  const recorder = start("record", ...flags, "--", "./titled", "x".repeat(40));
  for (const title of ["titled: reading", "titled: writing"]) {
    while (!run("sh", "-c", '"$PERFLINE" tasks -i kept || true').includes(`title ${title}`)) {
      assert.equal(recorder.exitCode, null);
      await setTimeout(50);
    }
    recorder.stdin.write("\n");
  }
  await once(recorder, "exit");
  perfline("flamegraph", "-i", "kept", "-o", "titled.html");
  await open("titled.html", "group=title&laneSearch=writing");
  const found = await lanes();
  assert.equal(found.length, 1);
  assert.ok(found[0].labels.some((label) => label.startsWith("titled: ")));
  assert.match(await (await laneAt(found[0])).tooltip(), /Title titled: writing/);
  assert.match(await tooltipAt(0.01, 1), /^titled: (reading|writing) /);
});
