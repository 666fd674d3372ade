// All that the user has chosen. It lives in the URL's fragment, so a view can be sent on.

const DEFAULT_STATE = {
  /** "inverted", or top down. */
  view: "",
  /** A grouping or "none". Empty leaves it to the profile. */
  group: "",
  /** "name", or widest first. */
  order: "",
  /** "cpu", "waiting", or both. */
  spent: "",
  /** In a diff: "before", "after", or both. */
  side: "",
  /** "program:NAME", "process:ID", "thread:ID" or "image:ID". */
  lane: "",
  /** "FIRST-END", in slices. */
  span: "",
  zoom: "",
  search: "",
  /** The chosen function's number. */
  function: "",
  /** A column's key, after "-" if reversed. */
  sort: "",
  /** "light", "dark", or the system's. */
  theme: "",
  notes: "",
  table: "",
  timeline: "",
};

/** @typedef {typeof DEFAULT_STATE} State */
/** @typedef {(change: Partial<State>) => void} Update */

/** These make a step in the browser's history. */
const STEPS = ["zoom", "lane", "span", "view", "group"];

/** @returns {State} */
export function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.keys(DEFAULT_STATE).map((key) => [key, given.get(key) ?? ""]);
  return /** @type {State} */ (Object.fromEntries(entries));
}

/** @param {State} state */
export function writeState(state) {
  const old = new URLSearchParams(location.hash.slice(1));
  const now = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  try {
    if (STEPS.some((key) => old.get(key) !== now.get(key))) history.pushState(null, "", `#${now}`);
    else history.replaceState(null, "", `#${now}`);
  } catch {
    // A sandboxed preview has no history. The page works on without it.
  }
}

/**
 * @param {string} span
 * @param {number} sliceCount
 * @returns {[number, number]} The first slice, and the one after the last.
 */
export function parseSpan(span, sliceCount) {
  const [first, end] = span.split("-").map((part) => parseInt(part, 10));
  return first < end && end <= sliceCount ? [first, end] : [0, sliceCount];
}
