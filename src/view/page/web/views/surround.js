// What stands around the graph: the header, the notes, the chips of the filters, the command and
// the legend.
import { formatStart, spanText } from "../data/clock.js";
import { commandOf } from "../data/command.js";
import { AFTER, BEFORE, SAMPLES, WIDTH } from "../data/forest.js";
import { formatAmount, formatPlural, formatShare } from "../data/format.js";
import { pseudoFunction } from "../data/profile.js";
import { byId, commandLine, element, swatch } from "../widgets/dom.js";
import { describeChange } from "./describe.js";

/** @import { Description, Kind, Profile } from "../data/profile.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */
/** @import { Content } from "../widgets/dom.js" */
/** @import { Palette } from "../widgets/palette.js" */

/** @param {Description} about */
export function showTitleAndNotes({ title, notes }) {
  document.title = `${title} – perfline`;
  byId("title").textContent = byId("title").title = title;
  if (!notes.length) return;
  const button = byId("notes-button");
  button.hidden = false;
  button.append(
    element("b", "", formatPlural(notes.length, "note")),
    element("span", "", `: ${notes[0].text}`),
  );
  for (const { text, remedy } of notes) {
    byId("notes").append(
      element("li", "", text, element("span", "muted", remedy ? ` ${remedy}` : "")),
    );
  }
}

/** @param {Scene} scene */
export function showFacts({ forest: { profile, total }, totals: { filtered }, state }) {
  const { about, batches } = profile;
  const bold = (/** @type {number} */ amount) => element("b", "", formatAmount(amount, about.unit));
  const whole = batches.reduce((sum, { weight }) => sum + weight, 0);
  const waits = profile.sources.filter(({ waiting }) => waiting).length;
  const time = waits < profile.sources.length ? "wall time" : "time spent waiting";
  const measure = waits ? time : about.event;
  const part = { cpu: "time on the CPU", waiting: "time spent waiting" }[state.spent] ?? measure;
  // A wait is timed and not sampled.
  const samples = formatPlural(total[SAMPLES], "sample") + (waits ? " on the CPU" : "");
  const share = formatShare(total[WIDTH], whole);
  /** @type {Content[][]} */
  const facts = about.diff
    ? [
        [bold(total[BEFORE]), " → ", bold(total[AFTER]), ` of ${part}`],
        [describeChange(total, about)],
      ]
    : [
        [bold(total[WIDTH]), filtered ? `, ${share} of all ${measure}` : ` of ${measure}`],
        [samples],
      ];
  if (about.duration && !filtered)
    facts.push([`${formatAmount(about.duration, "nanoseconds")} elapsed`]);
  if (about.clock.length && !filtered) facts.push([formatStart(about)]);
  byId("facts").replaceChildren(...facts.map((fact) => element("span", "", ...fact)));
}

/** @param {Scene} scene */
export function showCommand(scene) {
  const command = commandOf(scene);
  byId("command").replaceChildren(command ? commandLine(command) : "");
}

/**
 * What a link asks for and the profile lacks has a chip too, so that it is not missed in silence.
 * @param {Scene} scene
 * @param {Update} update
 */
export function showChips({ about, forest, lane, slices, zoom, missing }, update) {
  const [start, end] = slices.map((slice) => slice * about.slice_duration);
  const texts = {
    lane: lane && `${lane.name}, ${lane.detail}`,
    span: slices[1] - slices[0] < about.slice_count && spanText(about, { start, end }),
    zoom: zoom.parent && forest.functions[zoom.func].short,
    function: "",
    stall: "",
  };
  const chips = Object.entries(missing).flatMap(([key, isMissing]) => {
    const text = texts[/** @type {keyof texts} */ (key)] || "";
    if (!text && !isMissing) return [];
    const lack = `${key === "zoom" ? "frame" : key} not found`;
    const shown = !isMissing ? text : text ? `${text} (deeper ${lack})` : lack;
    const chip = element("button", isMissing ? "missing" : "", shown);
    chip.title = `Remove: ${shown}`;
    chip.dataset.key = key;
    chip.tabIndex = 0;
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
function legendOf({ about, functions, sources, func: nodes, mergedFunction }, palette) {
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
    [nodes.includes(mergedFunction), "Merged", colour("merged")],
  ];
  return entries.filter(([present]) => present).map(([, name, paint]) => [name, paint]);
}

/** @param {Scene} scene */
export function showLegend({ forest: { profile }, stalls, palette }) {
  const items = legendOf(profile, palette).map(([name, paint]) =>
    element("li", "", swatch(paint), name),
  );
  if (profile.about.processes.length) {
    items.push(
      element("li", "", element("span", "swatch exec"), "Exec"),
      element("li", "", element("span", "swatch rename"), "Rename"),
    );
  }
  if (profile.about.groupings.includes("title"))
    items.push(element("li", "", element("span", "swatch title"), "Title"));
  if (stalls.all.length) items.push(element("li", "", element("span", "swatch stall"), "Stall"));
  byId("legend").replaceChildren(...items);
}
