// The tree that is drawn. A frame finds its children when it is first wide enough to need them.
import { SUMS, WIDTH, addSums, hasWeight, sumsAt } from "./forest.js";

/** @import { Forest } from "./forest.js" */

/**
 * @typedef {object} Frame
 * @property {number} func
 * @property {Frame | null} parent
 * @property {number} depth
 * @property {number} offset The width of all that lies to its left.
 * @property {number[]} sums
 * @property {Int32Array} pairs From `first` to `end`, and shared with its siblings: each node of
 *   the forest that it stands for, and then the node that has the weight. When inverted, that is
 *   the owner which led up to it.
 * @property {number} first
 * @property {number} end
 * @property {Frame[] | null} children
 */

export class FrameTree {
  /**
   * @param {Forest} forest
   * @param {boolean} inverted
   * @param {boolean} byName
   */
  constructor(forest, inverted, byName) {
    this.forest = forest;
    this.inverted = inverted;
    this.byName = byName;
    /** Groups stay at the top of an inverted graph. Its owners are the children of this depth. */
    this.groupDepth = forest.grouped ? 1 : 0;
    /** @type {Frame} */
    this.root = {
      func: forest.func[0],
      parent: null,
      depth: 0,
      offset: 0,
      sums: [...sumsAt(forest.total, 0)],
      pairs: new Int32Array(2),
      first: 0,
      end: 2,
      children: null,
    };
    // While a frame is opened: its children's pairs, and by function their places and sums.
    this.found = new Int32Array(2 * forest.size);
    this.places = new Int32Array(forest.functions.length);
    this.sums = new Float64Array(forest.functions.length * SUMS);
  }

  /** @param {Frame} frame */
  childrenOf(frame) {
    if (frame.children) return frame.children;
    const { functions, self, total } = this.forest;
    const children =
      !this.inverted || frame.depth < this.groupDepth
        ? this.split(frame, this.findCallees(frame), total)
        : frame.depth === this.groupDepth
          ? this.split(frame, this.findOwners(frame), self)
          : this.split(frame, this.findCallers(frame), self);
    children.sort(
      this.byName
        ? (a, b) => compareNames(functions[a.func], functions[b.func]) || a.func - b.func
        : (a, b) => b.sums[WIDTH] - a.sums[WIDTH] || a.func - b.func,
    );
    let offset = frame.offset;
    for (const child of children) {
      child.offset = offset;
      offset += child.sums[WIDTH];
    }
    return (frame.children = children);
  }

  /**
   * Makes a child for each function of the pairs that were found.
   * @param {Frame} parent
   * @param {number} length Of what was found.
   * @param {Float64Array} weights By node.
   */
  split(parent, length, weights) {
    const { found, places, sums } = this;
    const { func } = this.forest;
    const ids = [];
    for (let at = 0; at < length; at += 2) {
      const id = func[found[at]];
      if (!places[id]) ids.push(id);
      places[id] += 2;
      addSums(sums, id, weights, found[at + 1]);
    }
    const pairs = new Int32Array(length);
    const depth = parent.depth + 1;
    /** @type {Frame[]} */
    const children = [];
    let first = 0;
    for (const id of ids) {
      const [at, end] = [id * SUMS, first + places[id]];
      const own = [sums[at], sums[at + 1], sums[at + 2], sums[at + 3]];
      if (own[WIDTH])
        children.push({
          func: id,
          parent,
          depth,
          offset: 0,
          sums: own,
          pairs,
          first,
          end,
          children: null,
        });
      sums[at] = sums[at + 1] = sums[at + 2] = sums[at + 3] = 0;
      places[id] = first;
      first = end;
    }
    for (let at = 0; at < length; at += 2) {
      const id = func[found[at]];
      pairs[places[id]++] = found[at];
      pairs[places[id]++] = found[at + 1];
    }
    for (const id of ids) places[id] = 0;
    return children;
  }

  /** @param {Frame} frame */
  findCallees({ pairs, first, end }) {
    const { firstChild, nextSibling, total } = this.forest;
    let length = 0;
    for (let at = first; at < end; at += 2) {
      for (let child = firstChild[pairs[at]]; child; child = nextSibling[child]) {
        if (!hasWeight(total, child)) continue;
        this.found[length++] = child;
        this.found[length++] = child;
      }
    }
    return length;
  }

  /** @param {Frame} frame */
  findOwners({ pairs, first }) {
    const { self, size, nextSibling } = this.forest;
    // A group's nodes are all those up to the next group.
    const end = nextSibling[pairs[first]] || size;
    let length = 0;
    for (let node = pairs[first] + 1; node < end; node++) {
      if (!hasWeight(self, node)) continue;
      this.found[length++] = node;
      this.found[length++] = node;
    }
    return length;
  }

  /** @param {Frame} frame */
  findCallers({ pairs, first, end }) {
    const { parent, func, profile } = this.forest;
    let length = 0;
    for (let at = first; at < end; at += 2) {
      const caller = parent[pairs[at]];
      if (func[caller] >= profile.functions.length) continue;
      this.found[length++] = caller;
      this.found[length++] = pairs[at + 1];
    }
    return length;
  }

  /**
   * The time that a frame owns, by the rule of the table.
   * @param {Frame} frame
   */
  selfOf({ pairs, first, end }) {
    const sums = new Float64Array(SUMS);
    for (let at = first; at < end; at += 2) {
      if (pairs[at] === pairs[at + 1]) addSums(sums, 0, this.forest.self, pairs[at]);
    }
    return sums;
  }
}

/**
 * @param {{name: string, short?: string}} a
 * @param {{name: string, short?: string}} b
 */
export function compareNames(a, b) {
  const [left, right] = [a.short ?? a.name, b.short ?? b.name];
  return left < right ? -1 : Number(left > right);
}
