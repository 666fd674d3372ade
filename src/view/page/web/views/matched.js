// What the search found, and the steps from one matching frame to the next.
import { AFTER, BEFORE, WIDTH } from "../data/forest.js";
import { formatAmount, formatPlural, formatShare } from "../data/format.js";
import { MATCHING_FRAMES_MAX, matchedSums } from "../data/search.js";
import { byId } from "../widgets/dom.js";

/** @import { Frame } from "../data/frames.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */

/** A frame that is stepped to takes at least this part of the width. */
const READABLE_PART = 0.06;

/** @param {Scene} scene */
function matchedText({ about, forest, totals, matches, problem }) {
  if (!matches) return problem;
  const { functions, sums, bound } = matchedSums(forest, totals, matches);
  if (!functions) return bound ? "No match, but in merged frames" : "No match";
  const amount = about.diff
    ? [BEFORE, AFTER].map((sum) => bound + formatAmount(sums[sum], about.unit)).join(" → ")
    : bound + formatShare(sums[WIDTH], forest.total[WIDTH]);
  return `${amount} in ${formatPlural(functions, "function")}`;
}

/** @param {Scene} scene */
export function showMatched(scene) {
  const count = scene.match ? scene.findFrames().length : 0;
  byId("matched").textContent = matchedText(scene);
  byId("matched").classList.toggle("worse", scene.problem !== "");
  byId("stepper").hidden = !scene.matches;
  byId("place").textContent = count
    ? `${scene.state.match} of ${count}${count < MATCHING_FRAMES_MAX ? "" : "+"}`
    : "";
}

/**
 * The zoom that there is, if the frame can be read in it. Else the widest in which it can.
 * @param {Frame} frame
 * @param {Frame} zoom
 */
function zoomFor(frame, zoom) {
  const fits = (/** @type {Frame} */ above) =>
    frame.sums[WIDTH] >= READABLE_PART * above.sums[WIDTH];
  let widest = frame;
  while (widest !== zoom && widest.parent && fits(widest.parent)) widest = widest.parent;
  return widest;
}

/**
 * @param {Scene} scene
 * @param {Update} update
 * @param {1 | -1} step
 */
export function stepToMatch({ findFrames, match, keys, zoom }, update, step) {
  const frames = findFrames();
  if (!frames.length) return;
  const from = match ? frames.indexOf(match) : Math.min(0, -step);
  const index = (from + step + frames.length) % frames.length;
  update({
    match: String(index + 1),
    zoom: keys.pathOf(zoomFor(frames[index], zoom)),
    function: keys.keys[frames[index].func],
  });
}
