// What a search finds: functions, the weight of the stacks that hold them, and their frames.
import { Automaton } from "./automaton.js";
import { SUMS, WIDTH, addSums, hasWeight } from "./forest.js";
import { PatternError, parsePattern } from "./pattern.js";
import { isCode } from "./profile.js";
import { boundOf, mayHide } from "./statistics.js";

/** @import { Forest } from "./forest.js" */
/** @import { Frame, FrameTree } from "./frames.js" */
/** @import { Func } from "./profile.js" */
/** @import { Totals } from "./statistics.js" */

export const MATCHING_FRAMES_MAX = 200;

/**
 * @param {string} query
 * @param {boolean} isPattern
 * @returns {{test: (name: string) => boolean}}
 */
function matcherOf(query, isPattern) {
  if (isPattern) return new Automaton(parsePattern(query));
  const text = query.toLowerCase();
  return { test: (name) => name.toLowerCase().includes(text) };
}

/**
 * Tries both the whole and the short names, in any case.
 * @param {Func[]} functions
 * @param {string} query
 * @param {boolean} isPattern
 * @returns {{matches: Uint8Array | null, problem: string}} Matches by function, if it is a search.
 */
export function matchFunctions(functions, query, isPattern) {
  if (!query) return { matches: null, problem: "" };
  try {
    const matcher = matcherOf(query, isPattern);
    const matches = Uint8Array.from(functions, (func) => {
      const { name, short } = func;
      return Number(
        isCode(func) && (matcher.test(short) || (name !== short && matcher.test(name))),
      );
    });
    return { matches, problem: "" };
  } catch (error) {
    if (error instanceof PatternError) return { matches: null, problem: error.message };
    throw error;
  }
}

/**
 * @param {Forest} forest
 * @param {Uint8Array} matches
 */
function coveredSums({ parent, func, total, size }, matches) {
  const sums = new Float64Array(SUMS);
  const covered = new Uint8Array(size);
  for (let node = 1; node < size; node++) {
    const above = covered[parent[node]];
    covered[node] = above | matches[func[node]];
    if (covered[node] !== above) addSums(sums, 0, total, node);
  }
  return sums;
}

/**
 * The sums of all stacks that hold a match, each counted once. `bound` is "≥" if merged frames may
 * hide more, and they are then no less than any one function's.
 * @param {Forest} forest
 * @param {Totals} totals
 * @param {Uint8Array} matches
 */
export function matchedSums(forest, totals, matches) {
  const sums = coveredSums(forest, matches);
  const ids = [...matches.keys()].filter((id) => matches[id]);
  const hiding = ids.filter((id) => mayHide(forest, totals, id));
  for (const id of hiding) {
    for (let sum = 0; sum < SUMS; sum++)
      sums[sum] = Math.max(sums[sum], totals.total[id * SUMS + sum]);
  }
  const bound = ids.length === 1 ? boundOf(forest, totals, ids[0]) : hiding.length ? "≥" : "";
  return { functions: ids.filter((id) => hasWeight(totals.total, id)).length, sums, bound };
}

/**
 * By node: whether a frame that stands for it has a match in it or under it.
 * @param {FrameTree} tree
 * @param {Uint8Array} matches
 */
function nodesTowards({ forest, inverted }, matches) {
  const { parent, func, total, size } = forest;
  const leads = new Uint8Array(size);
  for (let node = 1; inverted && node < size; node++)
    leads[node] = leads[parent[node]] | matches[func[node]];
  for (let node = size - 1; !inverted && node > 0; node--) {
    if (total[node * SUMS + WIDTH]) leads[parent[node]] |= leads[node] |= matches[func[node]];
  }
  return leads;
}

/**
 * The widest frames of the matches, widest first, however narrow they are on the screen.
 * @param {FrameTree} tree
 * @param {Uint8Array} matches
 */
export function matchingFrames(tree, matches) {
  const leads = nodesTowards(tree, matches);
  /** @type {(frame: Frame) => boolean} */
  const isWorthOpening = ({ depth, pairs, first, end }) => {
    for (let at = first; at < end; at += 2) if (leads[pairs[at]]) return true;
    return depth <= tree.groupDepth;
  };
  const found = [];
  // The widest is last. No child is wider than its parent, so frames come off in their order.
  const waiting = [tree.root];
  for (let frame; found.length < MATCHING_FRAMES_MAX && (frame = waiting.pop());) {
    if (matches[frame.func]) found.push(frame);
    for (const child of tree.childrenOf(frame).filter(isWorthOpening).reverse()) {
      let [low, high] = [0, waiting.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (waiting[middle].sums[WIDTH] > child.sums[WIDTH]) high = middle;
        else low = middle + 1;
      }
      waiting.splice(low, 0, child);
    }
  }
  return found;
}
