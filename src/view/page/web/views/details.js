// The pane of details: for a function its figures, callers, callees and hottest lines, or a stall.
import { commandOf } from "../data/command.js";
import { SUMS, WIDTH, hasWeight, sumsAt } from "../data/forest.js";
import { isCode } from "../data/profile.js";
import { mayHide, neighboursOf } from "../data/statistics.js";
import { byId, commandLine, element } from "../widgets/dom.js";
import { amountCell, changeCell, functionRow, nameCell, shareCell } from "./cells.js";
import { describeFunction, functionFacts } from "./describe.js";
import { stallSections } from "./stall.js";

/** @import { Description, Func } from "../data/profile.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */

const MOST_NEIGHBOURS = 25;

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function detailSection(title, rows) {
  if (!rows.length) return [];
  const table = element("table", "", element("tbody", "", ...rows));
  table.ariaLabel = title;
  return [element("h3", "", title), table];
}

/**
 * @param {string} title
 * @param {Float64Array} sums By function.
 * @param {Scene} scene
 * @param {Update} update
 */
function neighbourSection(title, sums, scene, update) {
  const { about, forest, totals, chosen } = scene;
  const ids = [...forest.profile.functions.keys()].filter((id) => hasWeight(sums, id));
  const rows = ids
    .sort((a, b) => sums[b * SUMS + WIDTH] - sums[a * SUMS + WIDTH])
    .slice(0, MOST_NEIGHBOURS)
    .map((id) => {
      const width = sums[id * SUMS + WIDTH];
      const figures = about.diff
        ? [changeCell(sumsAt(sums, id), about)]
        : [amountCell(width, about), shareCell(width, forest.total[WIDTH])];
      return functionRow(scene, id, [...figures, nameCell(scene, id)], update);
    });
  if (rows.length) rows[0].tabIndex = 0;
  const partly = mayHide(forest, totals, chosen) || ids.includes(forest.profile.mergedFunction);
  const cut = ids.length > rows.length ? ` (the top ${rows.length} of ${ids.length})` : "";
  return detailSection(title + (partly ? ", where not merged" : "") + cut, rows);
}

/**
 * @param {Func} func
 * @param {Description} about
 */
function lineSection({ lines, file }, about) {
  const rows = [];
  for (let at = 0; at < lines.length && lines[at + 1]; at += 2) {
    const place = element("td", "", `${file.split("/").pop()}:${lines[at]}`);
    rows.push(element("tr", "", amountCell(lines[at + 1], about), place));
  }
  return detailSection("Hottest lines, in the whole profile", about.diff ? [] : rows);
}

/** @param {Scene} scene */
function commandSection(scene) {
  const { about, forest, chosen } = scene;
  const { name, short, kind } = forest.functions[chosen];
  const named = !about.diff && kind !== "unnamed" && !name.startsWith("[");
  const command = named && commandOf(scene, { callers: short });
  return command ? [commandLine(command)] : [];
}

/**
 * @param {Scene} scene
 * @param {Update} update
 */
function functionSections(scene, update) {
  const { about, forest, chosen } = scene;
  const func = forest.functions[chosen];
  const { callers, callees } = neighboursOf(forest, chosen);
  const whole = element(
    "details",
    "",
    element("summary", "", "Whole name"),
    element("code", "", func.name),
  );
  return [
    describeFunction(func, [], functionFacts(scene, chosen)),
    ...(func.name === func.short ? [] : [whole]),
    ...neighbourSection("Callers", callers, scene, update),
    ...neighbourSection("Callees", callees, scene, update),
    ...lineSection(func, about),
    ...commandSection(scene),
  ];
}

/**
 * @param {Scene} scene
 * @param {Update} update
 */
export function showDetails(scene, update) {
  const { forest, chosen, stall, state } = scene;
  const host = byId("details");
  const subject = stall
    ? state.stall
    : chosen >= 0 && isCode(forest.functions[chosen])
      ? state.function
      : "";
  const isOther = host.dataset.subject !== subject;
  host.dataset.subject = subject;
  host.hidden = byId("details-grip").hidden = !subject;
  if (!subject) return;
  const close = element("button", "plain", "×");
  close.ariaLabel = close.dataset.key = "Close";
  close.addEventListener("click", () => update({ function: "", stall: "" }));
  const [head, ...rest] = stall ? stallSections(scene, stall) : functionSections(scene, update);
  host.replaceChildren(head, close, ...rest);
  if (isOther) host.scrollTop = 0;
}
