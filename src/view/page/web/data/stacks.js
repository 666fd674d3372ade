// Unpacks the stacks that cells.c wrote.

/** @import { Source } from "./profile.js" */

/**
 * @typedef {object} Batch The cells of one source in one slice of time.
 * @property {Source} source
 * @property {number} slice
 * @property {number} first
 * @property {number} end
 * @property {number} weight
 *
 * @typedef {object} Stacks A tree whose root is node 0, and weights on its nodes, called cells.
 * @property {Int32Array} parent By node. A parent comes before its children.
 * @property {Int32Array} func By node.
 * @property {number} mergedFunction Stands for frames that were left out.
 * @property {Batch[]} batches
 * @property {Int32Array} cellNode Where its stack ends.
 * @property {Int32Array} cellOwner The node whose own time it is. That of a wait may lie higher.
 * @property {Float64Array} cellWeight
 * @property {Float64Array} cellCount Its samples on the CPU; in a diff, its variance.
 */

const CELL_IRREGULAR = 1;
const CELL_LEAF = 2;
const CELL_MERGED = 4;
const CELL_FLAG_BITS = 3;
const VARIANCE_SCALE = 1024;

/**
 * @param {string} base64
 * @returns {() => number} Gives the next LEB128 number.
 */
function numberReader(base64) {
  const bytes = atob(base64);
  let at = 0;
  return () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(at++);
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
}

/** The tree as it was written, and below it the nodes that cells add. */
class GrowingTree {
  /** @param {() => number} next */
  constructor(next) {
    this.parent = [0];
    this.func = [0];
    for (let node = 1, count = next(); node < count; node++) {
      this.parent.push(node - next());
      this.func.push(next());
    }
    this.firstAdded = this.parent.length;
    /** A hash table of the added nodes. */
    this.slots = new Int32Array(1024);
  }

  /**
   * @param {number} parent
   * @param {number} func
   */
  slotOf(parent, func) {
    const { slots } = this;
    const hash = Math.imul(parent + Math.imul(func, 0x85ebca6b), 0x9e3779b1);
    for (let at = hash >>> (Math.clz32(slots.length) + 1); ; at = (at + 1) % slots.length) {
      if (!slots[at] || (this.parent[slots[at]] === parent && this.func[slots[at]] === func))
        return at;
    }
  }

  /**
   * @param {number} parent
   * @param {number} func
   */
  child(parent, func) {
    if (2 * (this.parent.length - this.firstAdded) > this.slots.length) {
      this.slots = new Int32Array(4 * this.slots.length);
      for (let node = this.firstAdded; node < this.parent.length; node++)
        this.slots[this.slotOf(this.parent[node], this.func[node])] = node;
    }
    const slot = this.slotOf(parent, func);
    if (!this.slots[slot]) {
      this.parent.push(parent);
      this.slots[slot] = this.func.push(func) - 1;
    }
    return this.slots[slot];
  }

  /**
   * The nearest node from `node` upwards that has `func`.
   * @param {number} node
   * @param {number} func
   */
  above(node, func) {
    while (this.parent[node] && this.func[node] !== func) node = this.parent[node];
    return node;
  }
}

/**
 * @param {string} base64
 * @param {Source[]} sources
 * @param {number} mergedFunction
 * @param {boolean} diff
 * @returns {Stacks}
 */
export function readStacks(base64, sources, mergedFunction, diff) {
  const next = numberReader(base64);
  const count = next();
  const tree = new GrowingTree(next);
  const batches = [];
  const [cellNode, cellOwner] = [new Int32Array(count), new Int32Array(count)];
  const [cellWeight, cellCount] = [new Float64Array(count), new Float64Array(count)];
  for (let cell = 0; cell < count;) {
    const [source, slice, size, period] = [sources[next()], next(), next(), next()];
    const batch = { source, slice, first: cell, end: cell + size, weight: 0 };
    for (; cell < batch.end; cell++) {
      const head = next();
      let node = head >> CELL_FLAG_BITS;
      if (head & CELL_MERGED) node = tree.child(node, mergedFunction);
      if (head & CELL_LEAF) node = tree.child(node, next());
      cellNode[cell] = cellOwner[cell] = node;
      if (source.waiting) {
        const owner = next();
        cellOwner[cell] = tree.above(node, owner >> 1);
        if (owner & 1) cellNode[cell] = tree.child(node, mergedFunction);
      }
      const given = head & CELL_IRREGULAR ? next() : diff ? period * VARIANCE_SCALE : 1;
      const weight = head & CELL_IRREGULAR ? next() : period;
      if (!source.waiting) cellCount[cell] = diff ? (given * weight) / VARIANCE_SCALE : given;
      batch.weight += cellWeight[cell] = weight;
    }
    batches.push(batch);
  }
  const [parent, func] = [new Int32Array(tree.parent), new Int32Array(tree.func)];
  return { parent, func, mergedFunction, batches, cellNode, cellOwner, cellWeight, cellCount };
}
