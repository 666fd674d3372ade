// Figures by function, from a weighed forest.
import { AFTER, BEFORE, SUMS, VARIANCE, WIDTH, addSums } from "./forest.js";

/** @import { Forest, Sums } from "./forest.js" */
/** @import { Func } from "./profile.js" */

/**
 * @typedef {object} Totals Sums by function.
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {boolean} exact False if merged frames make the totals lower bounds.
 */

/**
 * @param {Forest} forest
 * @param {boolean} filtered
 * @returns {Totals}
 */
export function functionTotals(forest, filtered) {
  const self = forest.own.slice();
  const total = new Float64Array(self.length);
  for (let node = 1; node < forest.size; node++) {
    if (forest.outermost[node]) addSums(total, forest.func[node], forest.total, node);
  }
  // What merged frames hide is known only for the whole profile.
  const restored = !filtered && !forest.profile.about.diff;
  if (restored) forest.functions.forEach(({ hidden }, id) => (total[id * SUMS + WIDTH] += hidden));
  return { self, total, exact: restored || !total[forest.mergedFunction * SUMS + WIDTH] };
}

/**
 * Whether the call that leads to `node` also stands higher in its stack.
 * @param {Forest} forest
 * @param {number} node
 */
function repeatsCall({ parent, func, outermost }, node) {
  if (outermost[node]) return false;
  for (let above = parent[node]; above; above = parent[above]) {
    if (func[above] === func[node] && func[parent[above]] === func[parent[node]]) return true;
  }
  return false;
}

/**
 * @param {Forest} forest
 * @param {number} id
 * @returns {Record<"callers" | "callees", Map<number, number[]>>} Sums by function.
 */
export function neighboursOf(forest, id) {
  const neighbours = { callers: new Map(), callees: new Map() };
  /** @type {(list: Map<number, number[]>, func: number, node: number) => void} */
  const add = (list, func, node) => {
    if (forest.functions[func].kind === "group" || repeatsCall(forest, node)) return;
    const sums = list.get(func) ?? [0, 0, 0, 0];
    addSums(sums, 0, forest.total, node);
    if (sums.some(Boolean)) list.set(func, sums);
  };
  for (let node = 1; node < forest.size; node++) {
    const caller = forest.func[forest.parent[node]];
    if (forest.func[node] === id) add(neighbours.callers, caller, node);
    if (caller === id) add(neighbours.callees, forest.func[node], node);
  }
  return neighbours;
}

/**
 * A query matches as plain text, or else as a regular expression, in any case.
 * @param {Func[]} functions
 * @param {string} query
 * @returns {boolean[]}
 */
export function matchFunctions(functions, query) {
  const text = query.toLowerCase();
  /** @type {RegExp | undefined} */
  let pattern;
  try {
    // With an empty match, as "a|" has while it is typed, it would match everything.
    if (!new RegExp(query).test("")) pattern = new RegExp(query, "i");
  } catch {
    // Such as "operator[": it is plain text alone.
  }
  return functions.map(
    ({ name, kind }) =>
      kind !== "group" &&
      kind !== "merged" &&
      (name.toLowerCase().includes(text) || pattern?.test(name) === true),
  );
}

/**
 * The width of all stacks that hold a match, each counted once.
 * @param {Forest} forest
 * @param {Totals} totals
 * @param {boolean[]} matches
 */
export function matchedWidth(forest, totals, matches) {
  const found = matches.flatMap((match, id) =>
    match && totals.total[id * SUMS + WIDTH] ? id : [],
  );
  if (found.length === 1) {
    return { functions: 1, width: totals.total[found[0] * SUMS + WIDTH], exact: totals.exact };
  }
  const covered = new Uint8Array(forest.size);
  let width = 0;
  for (let node = 1; node < forest.size; node++) {
    covered[node] = covered[forest.parent[node]] || Number(matches[forest.func[node]]);
    if (covered[node]) width += forest.self[node * SUMS + WIDTH];
  }
  const exact = found.every((id) => !forest.functions[id].hidden);
  return { functions: found.length, width, exact };
}

/**
 * @param {Sums} sums Of a diff.
 * @param {number} deviations How many standard deviations still count as noise.
 */
export function changeOf(sums, deviations) {
  const amount = sums[AFTER] - sums[BEFORE];
  const noise = deviations * Math.sqrt(sums[VARIANCE]);
  return { amount, noise, real: Math.abs(amount) > noise };
}
