// The time of day, as the machine that made the page shows it.
import { formatMoment } from "./format.js";

/** @import { Description, Life } from "./profile.js" */

/** A shorter run is easier to read in the time since its start. */
const SHORTEST_BY_CLOCK = 3e9;
const STEPS_IN_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600];
const DAY = 86400e9;

/** @param {Description} about */
export function goesByClock(about) {
  return about.clock.length > 0 && about.duration >= SHORTEST_BY_CLOCK;
}

/**
 * In milliseconds since 1970, as if local time were UTC.
 * @param {Description} about
 * @param {number} time
 */
function localTime(about, time) {
  const [since, local] = about.clock.filter(([start]) => start <= time).pop() ?? about.clock[0];
  return local + (time - since) / 1e6;
}

/**
 * "2026-03-14T03:12:05.250Z", though it is local time.
 * @param {Description} about
 * @param {number} time
 */
function stamp(about, time) {
  return new Date(Math.round(localTime(about, time))).toISOString();
}

/**
 * The date and time at which the run starts, or "" if that is unknown.
 * @param {Description} about
 */
export function formatStart(about) {
  return about.clock.length ? stamp(about, 0).slice(0, 19).replace("T", " ") : "";
}

/**
 * A point in the run, with the digits that tell it from one `step` away.
 * @param {Description} about
 * @param {number} time
 * @param {number} step
 */
export function formatTime(about, time, step) {
  if (!goesByClock(about)) return formatMoment(time, step);
  const decimals = Math.max(0, Math.min(3, Math.ceil(Math.log10(1e9 / step))));
  const end = decimals ? 20 + decimals : step >= 60e9 ? 16 : 19;
  return stamp(about, time)
    .slice(about.duration > DAY ? 5 : 11, end)
    .replace("T", " ");
}

/**
 * Where an axis has its first mark, and how far apart its marks are: `least` or more.
 * @param {Description} about
 * @param {number} least
 */
export function axisMarks(about, least) {
  const power = 10 ** Math.floor(Math.log10(least));
  const decimal = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  if (!goesByClock(about)) return { first: 0, step: decimal };
  const round = STEPS_IN_SECONDS.map((seconds) => seconds * 1e9).find((step) => step >= least);
  const step = decimal < 1e9 ? decimal : (round ?? DAY * Math.ceil(least / DAY));
  return { first: step - (((localTime(about, 0) % (DAY / 1e6)) * 1e6) % step), step };
}

/**
 * @param {Description} about
 * @param {Life} span
 */
export function spanText(about, { start, end }) {
  return [start, end].map((time) => formatTime(about, time, about.slice_duration)).join(" – ");
}
