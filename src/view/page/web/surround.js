// What stands around the graph: the header, the notes, the chips of the filters and the legend.
import { describeChange } from "./describe.js";
import { byId, element, swatch } from "./dom.js";
import { AFTER, BEFORE, SAMPLES, WIDTH } from "./forest.js";
import { formatAmount, formatPlural, formatShare } from "./format.js";
import { pseudoFunction } from "./profile.js";
import { matchedWidth } from "./statistics.js";

/** @import { Content } from "./dom.js" */
/** @import { Forest } from "./forest.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Description, Kind, Profile } from "./profile.js" */
/** @import { State, Update } from "./state.js" */
/** @import { TableScene } from "./table.js" */

/** @param {Description} about */
export function showTitleAndNotes({ title, notes }) {
  document.title = `${title} – perfline`;
  byId("title").textContent = byId("title").title = title;
  if (!notes.length) return;
  const button = byId("notes-button");
  button.hidden = false;
  button.append(element("b", "", formatPlural(notes.length, "note")), `: ${notes[0].text}`);
  for (const { text, remedy } of notes) {
    byId("notes").append(
      element("li", "", text, element("span", "muted", remedy ? ` ${remedy}` : "")),
    );
  }
}

/**
 * @param {Forest} forest
 * @param {boolean} filtered
 */
export function showFacts({ profile, total }, filtered) {
  const { about, batches } = profile;
  const bold = (/** @type {number} */ amount) => element("b", "", formatAmount(amount, about.unit));
  const whole = batches.reduce((sum, { weight }) => sum + weight, 0);
  const waits = profile.sources.filter(({ waiting }) => waiting).length;
  const time = waits < profile.sources.length ? "wall time" : "time spent waiting";
  const measure = waits ? time : about.event;
  const share = formatShare(total[WIDTH], whole);
  /** @type {Content[][]} */
  const facts = about.diff
    ? [
        [bold(total[BEFORE]), " → ", bold(total[AFTER]), ` of ${measure}`],
        [describeChange(total, about)],
      ]
    : [
        [bold(total[WIDTH]), filtered ? `, ${share} of all ${measure}` : ` of ${measure}`],
        [formatPlural(total[SAMPLES], "sample")],
      ];
  if (about.duration && !filtered)
    facts.push([`${formatAmount(about.duration, "nanoseconds")} elapsed`]);
  byId("facts").replaceChildren(...facts.map((fact) => element("span", "", ...fact)));
}

/** @param {TableScene} scene */
export function showMatched({ forest, totals, matches }) {
  const found = matches && matchedWidth(forest, totals, matches);
  const share = found && (found.exact ? "" : "≥") + formatShare(found.width, forest.total[WIDTH]);
  const text = found?.functions
    ? `${share} in ${formatPlural(found.functions, "function")}`
    : "No match";
  byId("matched").textContent = found ? text : "";
}

/**
 * @param {[keyof State, string | undefined][]} filters What each key stands at, if it is set.
 * @param {Update} update
 */
export function showChips(filters, update) {
  const chips = filters.flatMap(([key, text]) => {
    if (text === undefined) return [];
    const chip = element("button", "", text);
    chip.title = `Remove: ${text}`;
    chip.addEventListener("click", () => update({ [key]: "" }));
    return [chip];
  });
  byId("chips").replaceChildren(...chips);
}

/**
 * @param {Profile} profile
 * @param {Palette} palette
 * @returns {[string, string][]} Names and colours of the kinds of frame that there are.
 */
function legendOf({ about, functions, sources, cellMerged }, palette) {
  if (about.diff) {
    return [
      ["More", palette.ofGrowth(0.7)],
      ["Less", palette.ofGrowth(-0.7)],
      ["Within noise (~)", palette.noise],
    ];
  }
  /** @type {(kind: Kind, inlined?: boolean) => string} */
  const colour = (kind, inlined = false) =>
    palette.ofFunction({ ...pseudoFunction("", kind), inlined });
  const has = (/** @type {Kind} */ kind) => functions.some((func) => func.kind === kind);
  const stripes = `repeating-linear-gradient(135deg, ${palette.waitingGround} 0 2px, ${palette.waiting} 0 4px)`;
  /** @type {[boolean, string, string][]} */
  const entries = [
    [has("user"), "User", colour("user")],
    [functions.some(({ inlined }) => inlined), "Inlined", colour("user", true)],
    [has("kernel"), "Kernel", colour("kernel")],
    [has("python"), "Python", colour("python")],
    [has("java"), "Java", colour("java")],
    [has("javascript"), "JavaScript", colour("javascript")],
    [has("jit"), "JIT", colour("jit")],
    [has("unnamed"), "No symbol", colour("unnamed")],
    [sources.some(({ waiting }) => waiting), "Waiting", stripes],
    [cellMerged.some(Boolean), "Merged", colour("merged")],
  ];
  return entries.filter(([present]) => present).map(([, name, paint]) => [name, paint]);
}

/**
 * @param {Profile} profile
 * @param {Palette} palette
 */
export function showLegend(profile, palette) {
  const items = legendOf(profile, palette).map(([name, paint]) =>
    element("li", "", swatch(paint), name),
  );
  if (profile.about.processes.length) {
    items.push(
      element("li", "", element("span", "swatch exec"), "Exec"),
      element("li", "", element("span", "swatch rename"), "Rename"),
    );
  }
  byId("legend").replaceChildren(...items);
}
