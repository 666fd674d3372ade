// The toolbar and the keys that work anywhere.
import { byId, definitions } from "./dom.js";

/** @import { Profile } from "./profile.js" */
/** @import { State, Update } from "./state.js" */

/**
 * @typedef {object} Controlled
 * @property {State} state
 * @property {Update} update
 * @property {Profile} profile
 * @property {{dark: boolean}} palette
 */

/** Each shows and sets the state's member of the same name. */
const FIELDS = /** @type {const} */ (["group", "order", "spent", "side", "search"]);

/** Escape clears the first of these that is set. */
const ESCAPES = /** @type {const} */ (["zoom", "function", "search", "span", "lane"]);

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {Controlled} app
 * @returns {Record<string, [help: string, act: () => void]>}
 */
function keysOf(app) {
  /** @type {(key: keyof State, value: string) => () => void} */
  const toggle = (key, value) => () => app.update({ [key]: app.state[key] === value ? "" : value });
  const escape = () => {
    const key = ESCAPES.find((name) => app.state[name]);
    if (key) app.update(key === "zoom" ? { zoom: "", function: "" } : { [key]: "" });
  };
  return {
    Escape: ["Undo the zoom, then the search, then the filters", escape],
    "/": ["Search, by text or regular expression", () => field("search").select()],
    i: ["Invert the graph", () => app.update({ view: app.state.view ? "" : "inverted", zoom: "" })],
    f: ["Show or hide the table of functions", toggle("table", "hidden")],
    t: ["Show or hide the timeline", toggle("timeline", "hidden")],
    n: ["Show or hide the notes", toggle("notes", "open")],
    d: ["Light or dark", () => app.update({ theme: app.palette.dark ? "light" : "dark" })],
    "?": ["This help", () => /** @type {HTMLDialogElement} */ (byId("help")).showModal()],
  };
}

/** @param {Controlled} app */
function bindKeys(app) {
  const keys = keysOf(app);
  byId("keys").append(
    ...definitions([
      ["Arrows, Enter", "Move among frames, lanes or rows, and choose one"],
      ...Object.entries(keys).map(([key, [help]]) => /** @type {[string, string]} */ ([key, help])),
    ]),
  );
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || byId("help").hasAttribute("open")) return;
    if (event.target === field("search")) {
      if (event.key === "Escape") app.update({ search: "" });
      if (event.key === "Escape" || event.key === "Enter") byId("flame").focus();
    } else if (Object.hasOwn(keys, event.key)) {
      event.preventDefault();
      keys[event.key][1]();
    }
  });
  for (const [id, key] of [
    ["theme", "d"],
    ["help-button", "?"],
    ["notes-button", "n"],
  ]) {
    byId(id).addEventListener("click", keys[key][1]);
  }
}

/** @param {Controlled} app */
export function bindControls(app) {
  const { about, sources } = app.profile;
  byId("group").append(
    new Option("No groups", "none"),
    ...about.groupings.map((name) => new Option(`By ${name}`, name)),
  );
  byId("spent").hidden = !sources.some(({ waiting }) => waiting);
  byId("side").hidden = !about.diff;
  for (const key of FIELDS) {
    byId(key).addEventListener("input", () => {
      app.update({ [key]: field(key).value, ...(key === "group" ? { zoom: "" } : {}) });
    });
  }
  byId("top-down").addEventListener("click", () => app.update({ view: "", zoom: "" }));
  byId("inverted").addEventListener("click", () => app.update({ view: "inverted", zoom: "" }));
  bindKeys(app);
}

/**
 * @param {State} state With its grouping filled in.
 * @param {Profile} profile
 */
export function showControls(state, { about }) {
  for (const key of FIELDS) if (field(key).value !== state[key]) field(key).value = state[key];
  byId("top-down").ariaPressed = String(state.view !== "inverted");
  byId("inverted").ariaPressed = String(state.view === "inverted");
  byId("notes").hidden = !state.notes || !about.notes.length;
  byId("notes-button").ariaExpanded = String(!byId("notes").hidden);
  byId("panel").hidden = state.table === "hidden";
  byId("timeline").hidden = state.timeline === "hidden" || !about.processes.length;
}
