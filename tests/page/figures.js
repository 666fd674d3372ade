// Compares the figures that a page shows with exact ones.
import assert from "node:assert/strict";

const UNITS = { "": 1, "%": 1, ns: 1, µs: 1e3, ms: 1e6, s: 1e9, k: 1e3, M: 1e6, G: 1e9 };

/** The first figure in `shown` is `exact` to its last digit, or no more than it after a "≥". */
export function assertShows(shown, exact, what) {
  const found = /(≥?)([+−]?)(<?)(\d[\d,]*)(?:\.(\d+))? ?(%|ns|µs|ms|s\b|[kMG]\b)?/.exec(shown);
  assert.ok(found, `${what}: "${shown}" has no figure`);
  const [, bound, sign, below, whole, decimals = "", unit = ""] = found;
  const size = Number(`${whole.replaceAll(",", "")}.${decimals}`) * UNITS[unit];
  const value = below ? 0 : sign === "−" ? -size : size;
  // A bare 0% or 100% is exact.
  const digit = unit === "%" && !decimals && !sign ? 0.01 : 10 ** -decimals.length * UNITS[unit];
  const off = bound ? value - exact : Math.abs(value - exact);
  assert.ok(off <= digit * 0.5001, `${what}: the page shows ${shown}, and not ${exact}`);
}

/** Adds up the weights of a report's rows under the key that `keyOf` gives. */
export function sumRows(report, keyOf, part = "self") {
  const sums = new Map();
  for (const row of report.events[0]?.rows ?? [])
    sums.set(keyOf(row), (sums.get(keyOf(row)) ?? 0) + row[part].weight);
  return sums;
}
