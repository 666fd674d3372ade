// The rows and cells of the tables of functions.
import { AFTER, BEFORE } from "../data/forest.js";
import { formatAmount, formatChange, formatGrowth, formatShare } from "../data/format.js";
import { isCode } from "../data/profile.js";
import { changeOf } from "../data/statistics.js";
import { element, swatch } from "../widgets/dom.js";
import { changeClass } from "./describe.js";

/** @import { Sums } from "../data/forest.js" */
/** @import { Description } from "../data/profile.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */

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
export function amountCell(amount, about, prefix = "") {
  return element("td", amount ? "" : "muted", prefix + formatAmount(amount, about.unit));
}

/**
 * @param {Sums} sums
 * @param {Description} about
 */
export function changeCell(sums, about) {
  const { amount, real } = changeOf(sums, about.noise_deviations);
  const text = (real || !amount ? "" : "~ ") + formatChange(amount, about.unit);
  const cell = element("td", `change ${changeClass(sums, about)}`, text);
  if (!real) cell.title = "Within sampling noise";
  return cell;
}

/**
 * @param {Sums} sums
 * @param {Description} about
 */
export function growthCell(sums, about) {
  const text = formatGrowth(sums[BEFORE], sums[AFTER]);
  const isMarked = !sums[BEFORE] !== !sums[AFTER];
  return element("td", changeClass(sums, about), isMarked ? element("mark", "", text) : text);
}

/**
 * Where room is short, the object gives way first, then the scope, and the function's own name last.
 * @param {Scene} scene
 * @param {number} id
 */
export function nameCell({ about, forest, palette }, id) {
  const func = forest.functions[id];
  const { short, scope, inlined, kind, object } = func;
  const name = element(
    "div",
    "name",
    // In a diff, colours stand for changes and not for kinds of code.
    about.diff ? "" : swatch(palette.ofFunction(func)),
    scope ? element("span", "scope", element("bdi", "", short.slice(0, scope))) : "",
    element("span", "", short.slice(scope)),
    element("small", "", (inlined ? "inlined in " : "") + (kind === "kernel" ? "kernel" : object)),
  );
  const cell = element("td", "", name);
  cell.title = func.name;
  return cell;
}

/**
 * A row that chooses a function, by a click or by Enter.
 * @param {Scene} scene
 * @param {number} id
 * @param {HTMLElement[]} cells
 * @param {Update} update
 */
export function functionRow({ keys, forest }, id, cells, update) {
  const row = element("tr", "", ...cells);
  row.dataset.function = String(id);
  row.dataset.key = keys.keys[id];
  row.tabIndex = -1;
  row.addEventListener("click", () => {
    if (isCode(forest.functions[id]))
      update({ function: row.ariaCurrent === "true" ? "" : keys.keys[id] });
  });
  row.addEventListener("keydown", (event) => {
    if (event.key === "Enter") row.click();
    const next = { ArrowUp: row.previousSibling, ArrowDown: row.nextSibling }[event.key];
    if (!(next instanceof HTMLElement)) return;
    next.focus();
    event.preventDefault();
  });
  return row;
}
