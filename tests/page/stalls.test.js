// Stalls, on a recording of tests/workloads/handover.c: "main" wants a mutex that "holder" keeps.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  click,
  fill,
  fragment,
  laneAt,
  lanes,
  open,
  page,
  press,
  shownCommand,
  text,
} from "./browser.js";
import { build, perfline, runShown } from "./commands.js";
import { assertShows } from "./figures.js";

build("handover");
perfline(
  "flamegraph",
  "--off-cpu",
  "--save",
  "run.data",
  "-o",
  "run.html",
  "--",
  "./handover",
  "chain",
);
const { waits } = runShown("perfline waits -i run.data");
const lock = waits.find(({ kind, stack }) => kind === "lock" && stack.includes("want"));
const skip = process.getuid() !== 0 && "only root records wakers";

/** Moves the pointer to the foot of the lane of the wait's thread, in the middle of the wait. */
async function pointAt({ tid, start, duration }) {
  const about = JSON.parse(await page.$eval("#description", (data) => data.textContent));
  const middle = start + duration / 2 - Number(about.start);
  const { y } = (await lanes()).find(({ detail }) => detail === `tid ${tid}`);
  return laneAt({ y: y + 7 }, middle / (about.slice_count * about.slice_duration));
}

function stackShown(title) {
  return page.$$eval(`[aria-label="${title}"] li > :first-child`, (all) =>
    all.map((one) => one.textContent),
  );
}

test("a stall in a lane shows its stack and its waker, also through a link", { skip }, async () => {
  await open("run.html");
  const bar = await pointAt(lock);
  assert.match(await bar.tooltip(), /^Stall of .* main \(tid \d+\) Waited for lock In want /);
  await bar.click();
  perfline("flamegraph", "-i", "run.data", "--comms", "main", "-o", "part.html");
  for (const name of ["run.html", "part.html"]) {
    await open(name, await fragment());
    assert.match(
      await text("#details"),
      /In want \(handover.c:\d+\).* Woken by holder \(tid \d+\)/,
    );
    assertShows(await text("#details"), lock.duration, "the stall");
    assert.deepEqual(await stackShown("Stack"), lock.stack);
    assert.deepEqual(await stackShown("Waker's stack"), lock.waker.stack);
    assert.ok(lock.waker.stack.includes("hold"));
    assert.equal(runShown(await shownCommand("#details")).chain[0].wait.start, lock.start);
  }
  await click("#functions tbody tr");
  assert.doesNotMatch(await text("#details"), /^Stall/);
  await open("run.html");
  await fill("#spent", "cpu");
  assert.doesNotMatch(await (await pointAt(lock)).tooltip(), /^Stall/);
});

test("a key steps through the command's stalls from the longest, and skips idle waits", async () => {
  const stalls = waits.filter(({ idle, duration }) => !idle && duration >= 1e6);
  assert.ok(stalls.length > 2);
  await open("run.html");
  for (const { tid, duration } of stalls.slice(0, 6)) {
    await press("s");
    assert.match(await text("#details"), new RegExp(`^Stall of [^(]*\\(tid ${tid}\\)`));
    assertShows((await text("#details")).replace("≥", ""), duration, "the stall");
  }
  await press("Escape", "S");
  assertShows((await text("#details")).replace("≥", ""), stalls.at(-1).duration, "the shortest");
});
