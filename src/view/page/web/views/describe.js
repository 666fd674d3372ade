// What is said of a function or a frame, in tooltips and in the panel.
import { AFTER, BEFORE, RUNNABLE, SAMPLES, WAITING, WIDTH, sumsAt } from "../data/forest.js";
import {
  formatAmount,
  formatChange,
  formatGrowth,
  formatPlural,
  formatShare,
} from "../data/format.js";
import { isCode } from "../data/profile.js";
import { boundOf, changeOf } from "../data/statistics.js";
import { definitions, element, summary } from "../widgets/dom.js";

/** @import { Sums } from "../data/forest.js" */
/** @import { Frame } from "../data/frames.js" */
/** @import { Description, Func, Kind } from "../data/profile.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Content } from "../widgets/dom.js" */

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
 * @param {string[]} lines
 * @param {[string, Content][]} facts
 */
export function describeFunction(func, lines, facts) {
  const origin = [func.object, KIND_REMARKS[func.kind], func.inlined ? "inlined" : ""];
  const [line, weight] = func.lines;
  const place = func.file + (line ? `:${line}` : "") + (weight ? " (its hottest line)" : "");
  return summary(
    func.short,
    [...lines, origin.filter(Boolean).join(" · "), func.file && place],
    facts,
  );
}

/**
 * @param {number} part
 * @param {number} whole
 * @param {Description} about
 */
function amountAndShare(part, whole, about) {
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
 * The figures of all of a function's frames together, as in its row of the table.
 * @param {Scene} scene
 * @param {number} id
 * @returns {[string, Content][]}
 */
export function functionFacts({ about, forest, totals }, id) {
  const figure = (/** @type {Sums} */ sums) =>
    about.diff
      ? describeChange(sums, about)
      : amountAndShare(sums[WIDTH], forest.total[WIDTH], about);
  return [
    [
      boundOf(forest, totals, id) ? "Total, without merged frames" : "Total",
      figure(sumsAt(totals.total, id)),
    ],
    ["Self", figure(sumsAt(totals.self, id))],
  ];
}

/**
 * @param {Scene} scene
 * @param {Frame} frame
 * @returns {[string, Content][]}
 */
function frameFacts({ about, forest, tree }, frame) {
  const { sums } = frame;
  const all = tree.root.sums;
  if (about.diff) {
    return [
      ["Change", describeChange(sums, about)],
      ["Before", amountAndShare(sums[BEFORE], all[BEFORE], about)],
      ["After", amountAndShare(sums[AFTER], all[AFTER], about)],
    ];
  }
  const samples =
    sums[SAMPLES] && !sums[WAITING] ? ` · ${formatPlural(sums[SAMPLES], "sample")}` : "";
  /** @type {[string, Content][]} */
  const facts = [["This frame", amountAndShare(sums[WIDTH], all[WIDTH], about) + samples]];
  if (!tree.inverted && isCode(forest.functions[frame.func]))
    facts.push(["Its own part", amountAndShare(tree.selfOf(frame)[WIDTH], all[WIDTH], about)]);
  const waits = { Blocked: sums[WAITING] - sums[RUNNABLE], "Waiting for a CPU": sums[RUNNABLE] };
  for (const [title, wait] of Object.entries(waits)) {
    if (wait) facts.push([title, `${amountAndShare(wait, sums[WIDTH], about)} of this frame`]);
  }
  return facts;
}

/**
 * Total and Self are always those of the function, and never of one of its frames.
 * @param {Scene} scene
 * @param {Frame} frame
 */
export function describeFrame(scene, frame) {
  const func = scene.forest.functions[frame.func];
  const made = describeFunction(
    func,
    [func.name === func.short ? "" : func.name],
    frameFacts(scene, frame),
  );
  if (isCode(func)) {
    made.lastElementChild?.append(
      element("h3", "", "The function, in all its frames"),
      ...definitions(functionFacts(scene, frame.func)),
    );
  }
  return made;
}
