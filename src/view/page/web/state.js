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
  /** In a diff: "self" or "children". Empty leaves it to the command that made the page. */
  count: "",
  /** "program:NAME", "process:PID", "thread:TID" or "image:PID/N". See lanes.js. */
  lane: "",
  /** "START,END", as --time takes it. */
  span: "",
  /** A path of functions' keys. See links.js. */
  zoom: "",
  search: "",
  /** "on" if the search is a regular expression. */
  regex: "",
  /** Which of the matching frames was stepped to, from 1. */
  match: "",
  /** The chosen function's key. */
  function: "",
  /** The chosen stall, in place of a function. See stalls.js. */
  stall: "",
  /** A column's key, after "-" if reversed. */
  sort: "",
  /** "process" or "program". Empty goes by the number of processes. */
  laneGroup: "",
  /** "busiest", "start" or "name". */
  laneOrder: "",
  laneSearch: "",
  /** "light", "dark", or the system's. */
  theme: "",
  notes: "",
  table: "",
  timeline: "",
};

/** @typedef {typeof DEFAULT_STATE} State */
/** @typedef {(change: Partial<State>, typed?: boolean) => void} Update */

/** With a change of one of these, the matching frames are others. */
const MATCH_INPUTS = ["search", "regex", "lane", "span", "spent", "side", "view", "group"];

/** @returns {State} */
function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.keys(DEFAULT_STATE).map((key) => [key, given.get(key) ?? ""]);
  return /** @type {State} */ (Object.fromEntries(entries));
}

/** @param {State} state */
function fragmentOf(state) {
  const words = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  return `#${String(words).replace(/%(2C|2F|3A|40)/g, decodeURIComponent)}`;
}

/** Each thing that the user does is one step in the browser's history. */
export class Steps {
  /** @param {() => void} changed */
  constructor(changed) {
    this.state = readState();
    this.changed = changed;
    /** The field whose typing made the last step. More of it joins that step. */
    this.typing = "";
    addEventListener("focusout", () => (this.typing = ""));
    addEventListener("popstate", () => {
      this.state = readState();
      this.typing = "";
      changed();
    });
  }

  /** @type {Update} */
  update = (change, typed = false) => {
    const keys = Object.keys(change);
    const old = fragmentOf(this.state);
    const lost = keys.some((key) => MATCH_INPUTS.includes(key)) ? { match: "" } : {};
    // The details show one thing at a time.
    const replaced = change.function || change.stall ? { function: "", stall: "" } : {};
    this.state = { ...this.state, ...lost, ...replaced, ...change };
    const fragment = fragmentOf(this.state);
    if (fragment === old) return;
    try {
      if (typed && this.typing === keys[0]) history.replaceState(null, "", fragment);
      else history.pushState(null, "", fragment);
    } catch {
      // A sandboxed preview has no history. The page works on without it.
    }
    this.typing = typed ? keys[0] : "";
    this.changed();
  };
}
