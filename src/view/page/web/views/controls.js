// The toolbars and the keys that work anywhere.
import { byId, definitions } from "../widgets/dom.js";
import { stepToMatch } from "./matched.js";
import { stepToStall } from "./stall.js";

/** @import { Scene } from "../scene.js" */
/** @import { State, Update } from "../state.js" */

/** @typedef {{scene: Scene, update: Update}} Controlled */

/** Each shows and sets the state's member of the same name. */
const FIELDS = /** @type {const} */ ([
  "group",
  "order",
  "spent",
  "side",
  "count",
  "search",
  "laneGroup",
  "laneOrder",
  "laneSearch",
]);

/** Escape clears the first of these that is set. */
const ESCAPES = /** @type {const} */ ([
  "stall",
  "zoom",
  "function",
  "search",
  "span",
  "lane",
  "laneSearch",
]);

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {Controlled} app
 * @returns {Record<string, [help: string, act: () => void, button?: string]>}
 */
function keysOf(app) {
  /** @type {(key: keyof State, value: string, other?: string) => () => void} */
  const toggle =
    (key, value, other = "") =>
    () =>
      app.update({ [key]: app.scene.state[key] === value ? other : value });
  const escape = () => {
    const key = ESCAPES.find((name) => app.scene.state[name]);
    if (key)
      app.update(
        ["zoom", "function"].includes(key) ? { zoom: "", function: "", match: "" } : { [key]: "" },
      );
  };
  const invert = () => app.update({ view: app.scene.tree.inverted ? "" : "inverted", zoom: "" });
  const select = (/** @type {string} */ id) => () => {
    field(id).focus();
    field(id).select();
  };
  return {
    Escape: ["Undo the zoom, then the search, then the filters", escape],
    "/": ["Search the functions", select("search")],
    r: ["Search by plain text, or by regular expression", toggle("regex", "on"), "regex"],
    "]": [
      "The next match; in the search, Enter",
      () => stepToMatch(app.scene, app.update, 1),
      "next",
    ],
    "[": [
      "The previous match; Shift+Enter",
      () => stepToMatch(app.scene, app.update, -1),
      "previous",
    ],
    s: ["The next stall, from the longest", () => stepToStall(app.scene, app.update, 1)],
    S: ["The previous stall", () => stepToStall(app.scene, app.update, -1)],
    l: ["Search the lanes", select("laneSearch")],
    i: ["Invert the graph", invert],
    c: ["Copy the command for this view", () => byId("command").querySelector("button")?.click()],
    f: ["Show or hide the table of functions", toggle("table", "hidden")],
    t: ["Show or hide the timeline", toggle("timeline", "hidden")],
    n: ["Show or hide the notes", toggle("notes", "open"), "notes-button"],
    d: ["Light or dark", toggle("theme", "dark", "light"), "theme"],
    "?": [
      "This help",
      () => /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
      "help-button",
    ],
  };
}

/**
 * @param {Controlled} app
 * @param {KeyboardEvent} event
 * @param {string} id
 */
function pressInSearch(app, event, id) {
  if (event.key === "Escape") {
    event.preventDefault();
    app.update({ [id]: "" });
    byId(id === "search" ? "flame" : "lanes").focus();
  } else if (event.key === "Enter" && id === "search") {
    stepToMatch(app.scene, app.update, event.shiftKey ? -1 : 1);
  } else if (event.key === "Enter") {
    byId("lanes").focus();
  }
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
    // Some keyboards type brackets with AltGr, which also counts as Ctrl and Alt.
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (modified && !event.getModifierState("AltGraph")) return;
    if (byId("help").hasAttribute("open")) return;
    const { target } = event;
    if (target instanceof HTMLInputElement && target.type === "search") {
      pressInSearch(app, event, target.id);
    } else if (Object.hasOwn(keys, event.key)) {
      event.preventDefault();
      keys[event.key][1]();
    } else if (target === document.body && event.key.startsWith("Arrow")) {
      byId("flame").focus();
    }
  });
  for (const [, act, button] of Object.values(keys)) {
    if (button) byId(button).addEventListener("click", act);
  }
}

/**
 * @param {Controlled} app
 * @param {boolean} hasBothTimes There is time on the CPU, and time spent waiting.
 */
export function bindControls(app, hasBothTimes) {
  const { about } = app.scene;
  byId("group").append(
    new Option("No groups", "none"),
    ...about.groupings.map((name) => new Option(`By ${name}`, name)),
  );
  byId("group").hidden = !about.groupings.length;
  byId("spent").hidden = !hasBothTimes;
  byId("side").hidden = byId("count").hidden = !about.diff;
  for (const key of FIELDS) {
    byId(key).addEventListener("input", () => {
      const { value, type } = field(key);
      app.update({ [key]: value, ...(key === "group" ? { zoom: "" } : {}) }, type === "search");
    });
  }
  for (const [id, view] of [
    ["top-down", ""],
    ["inverted", "inverted"],
  ]) {
    byId(id).addEventListener("click", () => {
      if (view !== app.scene.state.view) app.update({ view, zoom: "" });
    });
  }
  bindKeys(app);
}

/** @param {Scene} scene */
export function showControls({ state, about, tree }) {
  for (const key of FIELDS) if (field(key).value !== state[key]) field(key).value = state[key];
  byId("top-down").ariaPressed = String(!tree.inverted);
  byId("inverted").ariaPressed = String(tree.inverted);
  byId("regex").ariaPressed = String(state.regex !== "");
  field("search").placeholder = state.regex ? "Regular expression  /" : "Search functions  /";
  byId("notes").hidden = !state.notes || !about.notes.length;
  byId("notes-button").ariaExpanded = String(!byId("notes").hidden);
  byId("panel").hidden = byId("panel-grip").hidden = state.table === "hidden";
  byId("timeline").hidden = state.timeline === "hidden" || !about.processes.length;
}
