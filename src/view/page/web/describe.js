// What is said of a function or a frame, in tooltips and in the panel.
import { element, summary } from "./dom.js";
import { AFTER, BEFORE, RUNNABLE, SAMPLES, WAITING, WIDTH } from "./forest.js";
import { formatAmount, formatChange, formatGrowth, formatPlural, formatShare } from "./format.js";
import { changeOf } from "./statistics.js";

/** @import { Content } from "./dom.js" */
/** @import { Sums } from "./forest.js" */
/** @import { Frame, FrameTree } from "./frames.js" */
/** @import { Description, Func, Kind } from "./profile.js" */

/** @type {Record<Kind, string>} */
const KIND_REMARKS = {
  user: "",
  kernel: "kernel",
  jit: "JIT",
  python: "Python",
  java: "Java",
  javascript: "JavaScript",
  unnamed: "no symbol",
  group: "",
  merged: "Rare call paths, merged to keep the page small. The functions that ran are kept.",
};

/**
 * @param {Func} func
 * @param {[string, Content][]} facts
 */
export function describeFunction(func, facts) {
  const origin = [func.object, KIND_REMARKS[func.kind], func.inlined ? "inlined" : ""];
  const [line, weight] = func.lines;
  const place = func.file + (line ? `:${line}` : "") + (weight ? " (its hottest line)" : "");
  return summary(func.name, [origin.filter(Boolean).join(" · "), func.file && place], facts);
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {Description} about
 */
export function amountAndShare(part, whole, about) {
  return `${formatAmount(part, about.unit)} · ${formatShare(part, whole)}`;
}

/**
 * The class that colours a change.
 * @param {Sums} sums
 * @param {Description} about
 */
export function changeClass(sums, about) {
  const { amount, real } = changeOf(sums, about.noise_deviations);
  return !real ? "muted" : amount > 0 ? "worse" : "better";
}

/**
 * @param {Sums} sums
 * @param {Description} about
 */
export function describeChange(sums, about) {
  const { amount, noise, real } = changeOf(sums, about.noise_deviations);
  const remark = real ? "" : `, within noise of ±${formatAmount(noise, about.unit)}`;
  const text = `${formatChange(amount, about.unit)} (${formatGrowth(sums[BEFORE], sums[AFTER])})`;
  return element("span", changeClass(sums, about), text + remark);
}

/**
 * @param {FrameTree} tree
 * @param {Frame} frame
 */
export function describeFrame(tree, frame) {
  const { about } = tree.forest.profile;
  const func = tree.forest.functions[frame.func];
  const { sums } = frame;
  const all = tree.root.sums;
  if (about.diff) {
    return describeFunction(func, [
      ["Change", describeChange(sums, about)],
      ["Before", amountAndShare(sums[BEFORE], all[BEFORE], about)],
      ["After", amountAndShare(sums[AFTER], all[AFTER], about)],
    ]);
  }
  const samples = formatPlural(sums[SAMPLES], "sample");
  /** @type {[string, Content][]} */
  const facts = [["Total", `${amountAndShare(sums[WIDTH], all[WIDTH], about)} · ${samples}`]];
  const self = tree
    .childrenOf(frame)
    .reduce((left, child) => left - child.sums[WIDTH], sums[WIDTH]);
  if (!tree.inverted && func.object) facts.push(["Self", amountAndShare(self, all[WIDTH], about)]);
  const waits = { Blocked: sums[WAITING] - sums[RUNNABLE], "Waiting for a CPU": sums[RUNNABLE] };
  for (const [title, wait] of Object.entries(waits)) {
    if (wait) facts.push([title, `${amountAndShare(wait, sums[WIDTH], about)} of this frame`]);
  }
  return describeFunction(func, facts);
}
