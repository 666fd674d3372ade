// How a link names functions, frames and times: by what stays the same when a page is made again.

/** @import { Frame, FrameTree } from "./frames.js" */
/** @import { Description, Func } from "./profile.js" */

const NAME_DIGITS = 6;
const ORIGIN_DIGITS = 2;

/**
 * FNV-1a.
 * @param {string} text
 */
export function hashText(text) {
  let hash = 2166136261;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return hash >>> 0;
}

/**
 * @param {string} text
 * @param {number} digits
 */
function digest(text, digits) {
  return hashText(text).toString(36).padStart(digits, "0").slice(-digits);
}

export class FunctionKeys {
  /** @param {Func[]} functions */
  constructor(functions) {
    /** @type {Map<string, number>} */
    const seen = new Map();
    /** By function: a hash of its name, one of where it lies, and a count if others have both. */
    this.keys = functions.map(({ name, object, inlined }) => {
      const key = digest(name, NAME_DIGITS) + digest(`${object} ${inlined}`, ORIGIN_DIGITS);
      const count = seen.get(key) ?? 0;
      seen.set(key, count + 1);
      return key + (count || "");
    });
  }

  /**
   * The item with that key. Or else one with the same name, since its file may have been renamed.
   * @template Item
   * @param {Item[]} items
   * @param {(item: Item) => number} functionOf
   * @param {string} key
   */
  find(items, functionOf, key) {
    const name = key.slice(0, NAME_DIGITS).padEnd(NAME_DIGITS);
    return (
      items.find((item) => this.keys[functionOf(item)] === key) ??
      items.find((item) => this.keys[functionOf(item)].startsWith(name))
    );
  }

  /**
   * @param {string} key
   * @returns {number} -1 if there is none.
   */
  functionOf(key) {
    return key ? (this.find([...this.keys.keys()], (id) => id, key) ?? -1) : -1;
  }

  /** @param {Frame} frame */
  pathOf(frame) {
    const steps = [];
    for (let at = frame; at.parent; at = at.parent) steps.push(this.keys[at.func]);
    return steps.reverse().join(".");
  }

  /**
   * The frame at the end of a path, or as far along it as there is one.
   * @param {FrameTree} tree
   * @param {string} path
   */
  follow(tree, path) {
    let frame = tree.root;
    for (const step of path ? path.split(".") : []) {
      const child = this.find(tree.childrenOf(frame), ({ func }) => func, step);
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}

/**
 * The first and the last nanosecond of some slices, in the recording's own time.
 * @param {Description} about
 * @param {[number, number]} slices The first, and the one after the last.
 * @returns {[bigint, bigint]}
 */
export function timesOf(about, slices) {
  const [first, end] = slices.map(
    (slice) => BigInt(about.start) + BigInt(slice) * BigInt(about.slice_duration),
  );
  return [first, end - 1n];
}

/**
 * As --time takes them.
 * @param {[bigint, bigint]} times
 */
export function formatTimes(times) {
  return times
    .map((time) =>
      String(time)
        .padStart(10, "0")
        .replace(/\d{9}$/, ".$&"),
    )
    .join(",");
}

/**
 * The slices that are nearest to a span from formatTimes(). Null if it is none, or lies outside.
 * @param {Description} about
 * @param {string} span
 * @returns {[number, number] | null}
 */
export function parseSpan(about, span) {
  const found = /^(\d{1,11})\.(\d{9}),(\d{1,11})\.(\d{9})$/.exec(span);
  if (!found || !about.slice_duration) return null;
  const [from, to] = [found[1] + found[2], found[3] + found[4]].map(
    (time) => Number(BigInt(time) - BigInt(about.start)) / about.slice_duration,
  );
  if (from > to || to < 0 || from >= about.slice_count) return null;
  const first = Math.max(0, Math.min(about.slice_count - 1, Math.round(from)));
  return [first, Math.max(first + 1, Math.min(about.slice_count, Math.round(to)))];
}
