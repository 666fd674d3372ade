// The sortable table of functions.
import { changeClass } from "./describe.js";
import { byId, element, swatch } from "./dom.js";
import { AFTER, BEFORE, SUMS, WIDTH, sumsAt } from "./forest.js";
import { formatAmount, formatChange, formatShare } from "./format.js";
import { changeOf } from "./statistics.js";

/** @import { Forest, Sums } from "./forest.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Description, Func } from "./profile.js" */
/** @import { Update } from "./state.js" */
/** @import { Totals } from "./statistics.js" */

/**
 * @typedef {object} TableScene
 * @property {Forest} forest
 * @property {Totals} totals
 * @property {boolean[] | null} matches
 * @property {Palette} palette
 *
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(a: number, b: number) => number} compare
 * @property {(id: number) => HTMLElement} cell
 */

/** More are added as the end comes into view. */
const ROWS_AT_ONCE = 100;

/**
 * @param {number} part
 * @param {number} whole
 */
export function shareCell(part, whole, prefix = "") {
  const cell = element("td", part ? "share" : "muted", prefix + formatShare(part, whole));
  cell.style.setProperty("--share", `${(100 * part) / whole}%`);
  return cell;
}

/**
 * @param {number} amount
 * @param {Description} about
 */
export function amountCell(amount, about) {
  return element("td", amount ? "" : "muted", formatAmount(amount, about.unit));
}

/**
 * @param {Sums} sums
 * @param {Description} about
 */
export function changeCell(sums, about) {
  const { amount, real } = changeOf(sums, about.noise_deviations);
  const cell = element(
    "td",
    changeClass(sums, about),
    (real || !amount ? "" : "~ ") + formatChange(amount, about.unit),
  );
  cell.style.fontWeight = real ? "600" : "";
  if (!real) cell.title = "Within sampling noise";
  return cell;
}

/**
 * @param {Func} func
 * @param {Palette} palette
 * @param {Description} about In a diff, colours stand for changes and not for kinds of code.
 */
export function nameCell(func, palette, about) {
  const origin = element(
    "small",
    "",
    func.inlined ? "inlined" : func.kind === "kernel" ? "kernel" : func.object,
  );
  const cell = element(
    "td",
    "",
    about.diff ? "" : swatch(palette.ofFunction(func)),
    func.name,
    origin,
  );
  cell.title = func.name;
  return cell;
}

/**
 * A row that chooses a function, by a click or by Enter.
 * @param {number} id
 * @param {HTMLElement[]} cells
 * @param {Update} update
 */
export function functionRow(id, cells, update) {
  const row = element("tr", "", ...cells);
  row.dataset.function = String(id);
  row.tabIndex = -1;
  row.addEventListener("click", () =>
    update({ function: row.ariaCurrent === "true" ? "" : String(id) }),
  );
  row.addEventListener("keydown", (event) => {
    if (event.key === "Enter") row.click();
    const next = { ArrowUp: row.previousSibling, ArrowDown: row.nextSibling }[event.key];
    if (!(next instanceof HTMLElement)) return;
    next.focus();
    event.preventDefault();
  });
  return row;
}

/**
 * @param {TableScene} scene
 * @returns {Column[]}
 */
function columnsOf({ forest, totals, palette }) {
  const { about } = forest.profile;
  const { functions } = forest;
  const whole = forest.total[WIDTH];
  /** @type {(key: string, title: string, value: (id: number) => number, cell?: Column["cell"]) => Column} */
  const column = (key, title, value, cell = (id) => amountCell(value(id), about)) => ({
    key,
    title,
    cell,
    compare: (a, b) => value(b) - value(a),
  });
  /** @type {(sum: number) => (id: number) => number} */
  const own = (sum) => (id) => totals.self[id * SUMS + sum];
  const total = (/** @type {number} */ id) => totals.total[id * SUMS + WIDTH];
  const bound = (/** @type {number} */ id) => (!totals.exact && functions[id].hidden ? "≥" : "");
  const figures = about.diff
    ? [
        column(
          "change",
          "Change",
          (id) => Math.abs(own(AFTER)(id) - own(BEFORE)(id)),
          (id) => changeCell(sumsAt(totals.self, id), about),
        ),
        column("before", "Before", own(BEFORE)),
        column("after", "After", own(AFTER)),
      ]
    : [
        column("self", "Self", own(WIDTH)),
        column("share", "Self %", own(WIDTH), (id) => shareCell(own(WIDTH)(id), whole)),
        column("total", "Total %", total, (id) => shareCell(total(id), whole, bound(id))),
      ];
  return [
    ...figures,
    {
      key: "name",
      title: "Function",
      compare: (a, b) => (functions[a].name < functions[b].name ? -1 : 1),
      cell: (id) => nameCell(functions[id], palette, about),
    },
  ];
}

export class FunctionTable {
  /** @param {Update} update */
  constructor(update) {
    this.update = update;
    this.host = byId("functions");
    this.head = this.host.getElementsByTagName("thead")[0];
    this.body = this.host.getElementsByTagName("tbody")[0];
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} */
    this.order = [];
    this.chosen = -1;
    this.host.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.host;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.addRows();
    });
  }

  /**
   * @param {TableScene} scene
   * @param {string} sort
   */
  show(scene, sort) {
    const { forest, totals, matches } = scene;
    const reversed = sort.startsWith("-");
    this.columns = columnsOf(scene);
    const sorted = this.columns.find(({ key }) => key === sort.replace("-", "")) ?? this.columns[0];
    this.order = [...forest.profile.functions.keys()]
      .filter((id) => (!matches || matches[id]) && sumsAt(totals.total, id).some(Boolean))
      .sort((a, b) => (reversed ? -1 : 1) * sorted.compare(a, b) || a - b);

    const focused = [...this.head.getElementsByTagName("button")].findIndex(
      (button) => button === document.activeElement,
    );
    const headings = this.columns.map((column) => {
      const button = element("button", "", column.title);
      const heading = element("th", column.key, button);
      const next = column === sorted && !reversed ? `-${column.key}` : column.key;
      button.addEventListener("click", () => this.update({ sort: next }));
      if (column === sorted)
        heading.ariaSort = reversed === (column.key === "name") ? "descending" : "ascending";
      return heading;
    });
    this.head.replaceChildren(element("tr", "", ...headings));
    this.head.getElementsByTagName("button")[focused]?.focus();
    this.body.replaceChildren();
    this.host.scrollTop = 0;
    this.addRows();
  }

  addRows() {
    const shown = this.body.rows.length;
    for (const id of this.order.slice(shown, shown + ROWS_AT_ONCE)) {
      this.body.append(
        functionRow(
          id,
          this.columns.map(({ cell }) => cell(id)),
          this.update,
        ),
      );
    }
    if (this.body.rows.length) this.body.rows[0].tabIndex = 0;
    this.mark(this.chosen);
  }

  /** @param {number} chosen */
  mark(chosen) {
    this.chosen = chosen;
    for (const row of this.body.rows)
      row.ariaCurrent = String(row.dataset.function === String(chosen));
  }
}
