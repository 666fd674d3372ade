// The sortable table of functions.
import { AFTER, BEFORE, SUMS, WIDTH, hasWeight, sumsAt } from "../data/forest.js";
import { compareNames } from "../data/frames.js";
import { boundOf, changeOf } from "../data/statistics.js";
import { byId, element } from "../widgets/dom.js";
import { amountCell, changeCell, functionRow, growthCell, nameCell, shareCell } from "./cells.js";

/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(a: number, b: number) => number} compare
 * @property {(id: number) => HTMLElement} cell
 */

/** More are added as the end comes into view. */
const ROWS_AT_ONCE = 40;
const TABLE_ROW_HEIGHT = 24;

/**
 * @param {string} key
 * @param {string} title
 * @param {(id: number) => number} value The largest comes first.
 * @param {Column["cell"]} cell
 * @returns {Column}
 */
function newColumn(key, title, value, cell) {
  return { key, title, cell, compare: (a, b) => value(b) - value(a) };
}

/** @param {Scene} scene */
function profileColumns({ about, forest, totals }) {
  const whole = forest.total[WIDTH];
  const self = (/** @type {number} */ id) => totals.self[id * SUMS + WIDTH];
  const total = (/** @type {number} */ id) => totals.total[id * SUMS + WIDTH];
  return [
    newColumn("self", "Self", self, (id) => amountCell(self(id), about)),
    newColumn("share", "Self %", self, (id) => shareCell(self(id), whole)),
    newColumn("total", "Total %", total, (id) =>
      shareCell(total(id), whole, boundOf(forest, totals, id)),
    ),
  ];
}

/** @param {Scene} scene */
function diffColumns({ about, forest, totals, state }) {
  const sums = state.count === "children" ? totals.total : totals.self;
  const before = (/** @type {number} */ id) => sums[id * SUMS + BEFORE];
  const after = (/** @type {number} */ id) => sums[id * SUMS + AFTER];
  const bound = (/** @type {number} */ id) =>
    sums === totals.total ? boundOf(forest, totals, id) : "";
  const changes = forest.functions.map((_, id) =>
    changeOf(sumsAt(sums, id), about.noise_deviations),
  );
  /** @type {Column} In the order of `perfline diff`. */
  const change = {
    key: "change",
    title: "Change",
    cell: (id) => changeCell(sumsAt(sums, id), about),
    compare: (a, b) =>
      Number(changes[b].real) - Number(changes[a].real) ||
      Math.abs(changes[b].amount) - Math.abs(changes[a].amount) ||
      after(b) - after(a) ||
      compareNames({ name: forest.functions[a].name }, { name: forest.functions[b].name }),
  };
  const growth = (/** @type {number} */ id) =>
    Math.min(after(id) / before(id), Number.MAX_VALUE) || 0;
  return [
    change,
    newColumn("growth", "%", growth, (id) => growthCell(sumsAt(sums, id), about)),
    newColumn("before", "Before", before, (id) => amountCell(before(id), about, bound(id))),
    newColumn("after", "After", after, (id) => amountCell(after(id), about, bound(id))),
  ];
}

/**
 * @param {Scene} scene
 * @returns {Column[]}
 */
function columnsOf(scene) {
  const { functions } = scene.forest;
  return [
    ...(scene.about.diff ? diffColumns(scene) : profileColumns(scene)),
    {
      key: "name",
      title: "Function",
      compare: (a, b) => compareNames(functions[a], functions[b]),
      cell: (id) => nameCell(scene, id),
    },
  ];
}

/**
 * @param {Scene} scene
 * @returns {number[]} The functions that have a row.
 */
function listedFunctions({ about, forest, totals, matches, state }) {
  // As in `perfline diff`, a function that only calls has no row. A search still finds it.
  const sums = about.diff && state.count === "self" && !matches ? totals.self : totals.total;
  return [...forest.functions.keys()].filter(
    (id) => forest.functions[id].hasRow && (!matches || matches[id]) && hasWeight(sums, id),
  );
}

export class FunctionTable {
  /** @param {Update} update */
  constructor(update) {
    this.update = update;
    this.host = byId("functions");
    this.head = this.host.getElementsByTagName("thead")[0];
    this.body = this.host.getElementsByTagName("tbody")[0];
    /** @type {number[]} */
    this.order = [];
    /** @type {(id: number) => HTMLElement} */
    this.rowOf = () => element("tr", "");
    this.chosen = -1;
    this.host.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.host;
      if (scrollTop + 1.5 * clientHeight > scrollHeight) this.addRows(ROWS_AT_ONCE);
    });
    addEventListener("resize", () => this.fill());
  }

  /** @param {Scene} scene */
  show(scene) {
    const { sort } = scene.state;
    const { total } = scene.totals;
    const reversed = sort.startsWith("-");
    const columns = columnsOf(scene);
    const sorted = columns.find(({ key }) => key === sort.replace("-", "")) ?? columns[0];
    this.order = listedFunctions(scene).sort(
      (a, b) =>
        (reversed ? -1 : 1) * sorted.compare(a, b) || total[b * SUMS] - total[a * SUMS] || a - b,
    );
    this.rowOf = (id) =>
      functionRow(
        scene,
        id,
        columns.map(({ cell }) => cell(id)),
        this.update,
      );

    const headings = columns.map((column) => {
      const button = element("button", "", column.title);
      const heading = element("th", column.key, button);
      const next = column === sorted && !reversed ? `-${column.key}` : column.key;
      button.dataset.key = column.key;
      button.addEventListener("click", () => this.update({ sort: next }));
      if (column === sorted)
        heading.ariaSort = reversed === (column.key === "name") ? "descending" : "ascending";
      return heading;
    });
    this.host.scrollTop = 0;
    this.head.replaceChildren(element("tr", "", ...headings));
    this.body.replaceChildren();
    this.fill();
  }

  /** Adds rows until the table would scroll even if it had the whole window. */
  fill() {
    this.addRows(Math.max(0, Math.ceil(innerHeight / TABLE_ROW_HEIGHT) - this.body.rows.length));
  }

  /** @param {number} count */
  addRows(count) {
    const shown = this.body.rows.length;
    this.body.append(...this.order.slice(shown, shown + count).map(this.rowOf));
    this.mark(this.chosen);
  }

  /**
   * Tab stops at the chosen row, or else at the first.
   * @param {number} chosen
   */
  mark(chosen) {
    this.chosen = chosen;
    const rows = [...this.body.rows];
    const current = rows.find(({ dataset }) => dataset.function === String(chosen));
    for (const row of rows) {
      row.ariaCurrent = String(row === current);
      row.tabIndex = row === (current ?? rows[0]) ? 0 : -1;
    }
  }
}
