// Numbers as text.

/** @type {Record<string, [number, string[]]>} */
const SCALES = {
  nanoseconds: [1000, [" ns", " µs", " ms", " s"]],
  bytes: [1024, [" B", " KiB", " MiB", " GiB", " TiB"]],
  count: [1000, ["", " k", " M", " G", " T"]],
};

const COUNT_FORMAT = new Intl.NumberFormat("en-US");

/**
 * Rounds as the command does: an exact half goes to the even digit.
 * @param {number} number
 * @param {number} decimals
 */
function formatFixed(number, decimals) {
  const isHalf = (number * 2 ** (decimals + 1)) % 2 === 1;
  const below = Math.floor(number * 10 ** decimals);
  return (isHalf && below % 2 === 0 ? below / 10 ** decimals : number).toFixed(decimals);
}

/**
 * @param {number} amount
 * @param {string} unit
 */
export function formatAmount(amount, unit) {
  if (!amount || (unit === "count" && amount < 100000)) return formatCount(amount);
  const [step, names] = SCALES[unit];
  let scale = 0;
  for (; amount >= 999.5 && scale < names.length - 1; scale++) amount /= step;
  const decimals = !scale || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return formatFixed(amount, decimals) + names[scale];
}

/**
 * @param {number} amount
 * @param {string} unit
 */
export function formatChange(amount, unit) {
  return (amount > 0 ? "+" : amount < 0 ? "−" : "") + formatAmount(Math.abs(amount), unit);
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
  if (!before || !after) return before ? "gone" : after ? "new" : "0%";
  const percent = (100 * Math.abs(after - before)) / before;
  return `${after < before ? "−" : "+"}${formatFixed(percent, percent < 999.95 ? 1 : 0)}%`;
}

/** @param {number} count */
export function formatCount(count) {
  return COUNT_FORMAT.format(Math.round(count));
}

/**
 * @param {number} count
 * @param {string} one
 */
export function formatPlural(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  if (percent > 0 && percent < 0.005) return "<0.01%";
  return `${formatFixed(percent, !percent || percent === 100 ? 0 : 2)}%`;
}

/**
 * A point in time, with the digits that tell it from one `step` away.
 * @param {number} time
 * @param {number} step
 */
export function formatMoment(time, step) {
  const [scale, name] = time < 1e9 && step < 1e8 ? [1e6, "ms"] : [1e9, "s"];
  const decimals = Math.max(0, Math.min(6, Math.ceil(Math.log10(scale / step))));
  return time ? `${(time / scale).toFixed(decimals)} ${name}` : "0";
}
