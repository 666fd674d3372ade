// Figures by function, from a weighed forest.
import { AFTER, BEFORE, SUMS, VARIANCE, WIDTH, addSums, hasWeight } from "./forest.js";

/** @import { Forest, Sums } from "./forest.js" */

/**
 * @typedef {object} Totals Sums by function.
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {boolean} filtered
 * @property {boolean} merged Some of the stacks have merged frames.
 */

/**
 * @param {Forest} forest
 * @param {boolean} filtered
 * @param {string} side
 * @returns {Totals}
 */
export function functionTotals(forest, filtered, side) {
  const { func, outermost, functions, profile } = forest;
  const self = new Float64Array(functions.length * SUMS);
  const total = new Float64Array(self.length);
  for (let node = 1; node < forest.size; node++) {
    if (!hasWeight(forest.total, node)) continue;
    addSums(self, func[node], forest.self, node);
    if (outermost[node]) addSums(total, func[node], forest.total, node);
  }
  // What merged frames hide is known only for the whole profile.
  functions.forEach(({ hidden }, id) => {
    if (filtered || !hidden) return;
    const [before, after = 0, variance = 0] = hidden;
    const at = id * SUMS;
    total[at + WIDTH] += (side === "after" ? 0 : before) + (side === "before" ? 0 : after);
    if (!profile.about.diff) return;
    total[at + BEFORE] += before;
    total[at + AFTER] += after;
    total[at + VARIANCE] += variance;
  });
  return { self, total, filtered, merged: hasWeight(total, profile.mergedFunction) };
}

/**
 * Whether merged frames may hold the function in stacks that pass the filter.
 * @param {Forest} forest
 * @param {Totals} totals
 * @param {number} id
 */
export function mayHide(forest, totals, id) {
  return totals.merged && forest.functions[id].hidden !== null;
}

/**
 * "≥" if the function's total may lack such stacks.
 * @param {Forest} forest
 * @param {Totals} totals
 * @param {number} id
 */
export function boundOf(forest, totals, id) {
  return totals.filtered && mayHide(forest, totals, id) ? "≥" : "";
}

/**
 * As `report` counts them, once for each stack: the caller of the function's innermost call, and
 * the callee of its outermost. A function that calls itself directly is one call.
 * @param {Forest} forest
 * @param {number} id
 * @returns {Record<"callers" | "callees", Float64Array>} Sums by function.
 */
export function neighboursOf(forest, id) {
  const { func, parent, outermost, total, firstChild, nextSibling } = forest;
  const callers = new Float64Array(forest.functions.length * SUMS);
  const callees = new Float64Array(callers.length);
  /** @type {Map<number, {caller: number, outer: boolean}>} By node of the function. */
  const calls = new Map();
  for (let node = func.indexOf(id); node >= 0; node = func.indexOf(id, node + 1)) {
    if (!hasWeight(total, node)) continue;
    let call = calls.get(parent[node]);
    if (!call) {
      call = { caller: func[parent[node]], outer: outermost[node] > 0 };
      addSums(callers, call.caller, total, node);
      let above = call.outer ? 0 : parent[node];
      while (above && func[above] !== id) above = parent[above];
      const earlier = calls.get(above);
      for (let sum = 0; earlier && sum < SUMS; sum++)
        callers[earlier.caller * SUMS + sum] -= total[node * SUMS + sum];
    }
    if (firstChild[node]) calls.set(node, call);
    for (let child = call.outer ? firstChild[node] : 0; child; child = nextSibling[child]) {
      if (func[child] !== id) addSums(callees, func[child], total, child);
    }
  }
  return { callers, callees };
}

/**
 * @param {Sums} sums Of a diff.
 * @param {number} deviations How many standard deviations still count as noise.
 */
export function changeOf(sums, deviations) {
  const amount = sums[AFTER] - sums[BEFORE];
  const noise = deviations * Math.sqrt(Math.max(0, sums[VARIANCE]));
  return { amount, noise, real: Math.abs(amount) > noise };
}
