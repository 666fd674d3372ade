// The chosen function: its figures, callers, callees and hottest lines.
import { amountAndShare, describeChange, describeFunction } from "./describe.js";
import { byId, element } from "./dom.js";
import { WIDTH, sumsAt } from "./forest.js";
import { neighboursOf } from "./statistics.js";
import { amountCell, changeCell, functionRow, nameCell, shareCell } from "./table.js";

/** @import { Description, Func } from "./profile.js" */
/** @import { Update } from "./state.js" */
/** @import { TableScene } from "./table.js" */

const MOST_NEIGHBOURS = 50;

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
 * @param {Map<number, number[]>} neighbours
 * @param {number} whole
 * @param {TableScene} scene
 * @param {Update} update
 */
function neighbourSection(title, neighbours, whole, { forest, palette }, update) {
  const { about } = forest.profile;
  const rows = [...neighbours]
    .sort(([, a], [, b]) => b[WIDTH] - a[WIDTH])
    .slice(0, MOST_NEIGHBOURS)
    .map(([id, sums]) => {
      const figures = about.diff
        ? [changeCell(sums, about)]
        : [amountCell(sums[WIDTH], about), shareCell(sums[WIDTH], whole)];
      return functionRow(id, [...figures, nameCell(forest.functions[id], palette, about)], update);
    });
  if (rows.length) rows[0].tabIndex = 0;
  const cut =
    neighbours.size > rows.length ? ` (the top ${rows.length} of ${neighbours.size})` : "";
  return detailSection(title + cut, rows);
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

/**
 * @param {TableScene} scene
 * @param {number} id Or -1 for none.
 * @param {Update} update
 */
export function showDetails(scene, id, update) {
  const host = byId("details");
  host.hidden = id < 0;
  if (id < 0) return;
  const { forest, totals } = scene;
  const { about } = forest.profile;
  const func = forest.functions[id];
  const [self, total] = [sumsAt(totals.self, id), sumsAt(totals.total, id)];
  const figure = (/** @type {Float64Array} */ sums) =>
    about.diff
      ? describeChange(sums, about)
      : amountAndShare(sums[WIDTH], forest.total[WIDTH], about);
  const totalTitle = totals.exact || !func.hidden ? "Total" : "Total, without merged frames";
  const partly = func.hidden ? ", where not merged" : "";
  const { callers, callees } = neighboursOf(forest, id);
  const close = element("button", "plain", "×");
  close.ariaLabel = "Close";
  close.addEventListener("click", () => update({ function: "" }));
  host.replaceChildren(
    describeFunction(func, [
      [totalTitle, figure(total)],
      ["Self", figure(self)],
    ]),
    close,
    ...neighbourSection(`Callers${partly}`, callers, total[WIDTH], scene, update),
    ...neighbourSection(`Callees${partly}`, callees, total[WIDTH], scene, update),
    ...lineSection(func, about),
  );
}
