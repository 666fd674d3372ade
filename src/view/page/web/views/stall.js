// A stall: what its tooltip and the details say, and the steps from one to the next.
import { formatTime } from "../data/clock.js";
import { stallCommand } from "../data/command.js";
import { formatAmount } from "../data/format.js";
import { commandLine, element, summary } from "../widgets/dom.js";

/** @import { Stall, Waker } from "../data/stalls.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */

/** @param {Waker | null} waker */
function wakerText(waker) {
  if (!waker) return "not known";
  const who = waker.tid === null ? waker.name : `${waker.name} (tid ${waker.tid})`;
  return waker.kind === "exit" ? `probably the exit of ${who}` : who;
}

/**
 * @param {Scene} scene
 * @param {Stall} stall
 */
export function describeStall({ about, lanes, stalls }, stall) {
  const { start, end, kind, open, owner, waker } = stall;
  const task = lanes.tasks.get(stall.task);
  const site = stalls.framesOf(stall.stack).find(({ isSite }) => isSite);
  const began =
    start < 0 ? "before the time shown" : formatTime(about, start, about.slice_duration);
  /** @type {[string, string][]} */
  const facts = [
    ["Waited for", kind === "cpu" ? "a CPU" : kind],
    ["In", site ? `${site.name} (${site.place})` : "no stack was recorded"],
    ["Began", began],
  ];
  if (owner) facts.push(["Held by", owner]);
  if (open) facts.push(["Ended", "not by the end of the recording"]);
  else if (kind !== "cpu") facts.push(["Woken by", wakerText(waker)]);
  const length = (open ? "≥" : "") + formatAmount(end - start, "nanoseconds");
  return summary(`Stall of ${length}`, [`${task?.name} (tid ${task?.tid})`], facts);
}

/**
 * The kernel's frames come folded, so that the program's own are in view.
 * @param {Scene} scene
 * @param {string} title
 * @param {string} remark
 * @param {number | null} stack
 */
function stackSection({ stalls }, title, remark, stack) {
  const frames = stalls.framesOf(stack);
  if (!frames.length) return [];
  const lines = frames.map(({ name, place, isSite }) =>
    element(
      "li",
      "",
      element(isSite ? "b" : "span", "", name),
      element("small", "muted", ` ${place}`),
    ),
  );
  const inner = Math.max(
    0,
    frames.findIndex(({ kernel }) => !kernel),
  );
  const folded = element(
    "details",
    "",
    element("summary", "", `${inner} in the kernel`),
    element("ul", "", ...lines.slice(0, inner)),
  );
  const list = element(
    "div",
    "stack",
    inner ? folded : "",
    element("ul", "", ...lines.slice(inner)),
  );
  list.ariaLabel = title;
  return [element("h3", "", title + remark), list];
}

/**
 * @param {Scene} scene
 * @param {Stall} stall
 */
export function stallSections(scene, stall) {
  const { inferred, stack, waker } = stall;
  const age = waker?.stack_age
    ? `, as seen ${formatAmount(waker.stack_age, "nanoseconds")} earlier`
    : "";
  const command = stallCommand(scene, stall);
  return [
    describeStall(scene, stall),
    ...stackSection(scene, "Stack", inferred ? ", inferred" : "", stack),
    ...stackSection(scene, "Waker's stack", age, waker?.stack ?? null),
    ...(command ? [commandLine(command)] : []),
  ];
}

/**
 * From the longest to the shortest.
 * @param {Scene} scene
 * @param {Update} update
 * @param {1 | -1} step
 */
export function stepToStall({ stalls, stall, lane, slices }, update, step) {
  const some = stalls.within(lane, slices);
  const from = stall && some.includes(stall) ? some.indexOf(stall) : Math.min(0, -step);
  const next = some.at((from + step) % some.length);
  if (next) update({ stall: stalls.keyOf(next), table: "" });
}
