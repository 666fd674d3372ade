// The call tree under one way of grouping, and its weights under one filter.
import { groupBy, pseudoFunction } from "./profile.js";

/** @import { Func, Profile } from "./profile.js" */
/** @import { Batch } from "./stacks.js" */

// Each node has SUMS numbers. A diff has its own meanings for all but the first.
export const WIDTH = 0;
export const SAMPLES = 1;
export const WAITING = 2;
export const RUNNABLE = 3;
export const VARIANCE = 1;
export const BEFORE = 2;
export const AFTER = 3;
export const SUMS = 4;

/** @typedef {Float64Array | number[]} Sums */

/**
 * Adds the sums of item `from` of `source` to those of item `to` of `target`.
 * @param {Float64Array} target
 * @param {number} to
 * @param {Float64Array} source
 * @param {number} from
 */
export function addSums(target, to, source, from) {
  to *= SUMS;
  from *= SUMS;
  target[to] += source[from];
  target[to + 1] += source[from + 1];
  target[to + 2] += source[from + 2];
  target[to + 3] += source[from + 3];
}

/**
 * @param {Float64Array} sums
 * @param {number} item
 */
export function sumsAt(sums, item) {
  return sums.subarray(item * SUMS, (item + 1) * SUMS);
}

/**
 * In a diff, what gives no width may still have weight in the other run.
 * @param {Float64Array} sums
 * @param {number} item
 */
export function hasWeight(sums, item) {
  const at = item * SUMS;
  return sums[at + WIDTH] + sums[at + BEFORE] + sums[at + AFTER] > 0;
}

/** Node 0 is the root. Siblings may have the same function: those who read them add them up. */
export class Forest {
  /**
   * @param {Profile} profile
   * @param {string} grouping One of the profile's groupings, or "none".
   */
  constructor(profile, grouping) {
    this.profile = profile;
    this.grouped = grouping !== "none";
    /** @type {Func[]} */
    this.functions = [...profile.functions];
    this.cellNode = new Int32Array(profile.cellNode.length);
    this.cellOwner = new Int32Array(profile.cellNode.length);
    const copied = this.copyGroups(
      groupBy(profile.batches, ({ source }) => source.groups[grouping] ?? ""),
    );
    this.parent = new Int32Array(copied.parent);
    this.func = new Int32Array(copied.func);

    this.size = this.parent.length;
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[this.parent[node]];
      this.firstChild[this.parent[node]] = node;
    }
    /** By node: no caller above it has its function. Recursion is counted once by this. */
    this.outermost = this.findOutermost();
    /** By node: the time that it owns. A wait is that of the function that entered the kernel. */
    this.self = new Float64Array(this.size * SUMS);
    this.total = new Float64Array(this.size * SUMS);
  }

  /**
   * Gives each group its own copy of the part of the profile's tree that it uses.
   * @param {Map<string, Batch[]>} groups
   */
  copyGroups(groups) {
    const { parent, func, cellNode, cellOwner } = this.profile;
    /** @type {(name: string) => number} */
    const addGroup = (name) => this.functions.push(pseudoFunction(name, "group")) - 1;
    const copied = { parent: [0], func: [addGroup("all")] };
    /** @type {(above: number, id: number) => number} */
    const addNode = (above, id) => {
      copied.parent.push(above);
      return copied.func.push(id) - 1;
    };
    // Nodes only ever get higher numbers, so a copy below `top` is that of an earlier group.
    const copy = new Int32Array(parent.length).fill(-1);
    const path = [];
    for (const [name, batches] of groups) {
      const top = (copy[0] = this.grouped ? addNode(0, addGroup(name)) : 0);
      for (const { first, end } of batches) {
        for (let cell = first; cell < end; cell++) {
          for (let at = cellNode[cell]; copy[at] < top; at = parent[at]) path.push(at);
          for (let at; (at = path.pop());) copy[at] = addNode(copy[parent[at]], func[at]);
          this.cellNode[cell] = copy[cellNode[cell]];
          this.cellOwner[cell] = copy[cellOwner[cell]];
        }
      }
    }
    return copied;
  }

  findOutermost() {
    const outermost = new Uint8Array(this.size);
    const open = new Int32Array(this.functions.length);
    for (let node = this.firstChild[0]; node;) {
      outermost[node] = open[this.func[node]]++ ? 0 : 1;
      let next = this.firstChild[node];
      for (; node && !next; node = this.parent[node]) {
        open[this.func[node]]--;
        next = this.nextSibling[node];
      }
      node = next;
    }
    return outermost;
  }

  /**
   * @param {Float64Array} sums By node.
   * @param {Int32Array} nodes By cell.
   * @param {Batch} batch
   * @param {string} side
   */
  addBatch(sums, nodes, { source, first, end }, side) {
    const { cellWeight, cellCount, about } = this.profile;
    const widens = about.diff && side === (source.after ? "before" : "after") ? 0 : 1;
    const third = Number(about.diff ? !source.after : source.waiting);
    const fourth = Number(about.diff ? source.after : source.runnable);
    for (let cell = first; cell < end; cell++) {
      const at = nodes[cell] * SUMS;
      const weight = cellWeight[cell];
      sums[at] += weight * widens;
      sums[at + 1] += cellCount[cell];
      sums[at + 2] += weight * third;
      sums[at + 3] += weight * fourth;
    }
  }

  /**
   * @param {Batch[]} batches Those that pass the filter.
   * @param {string} side In a diff, the run that gives the widths: "before", "after" or both.
   */
  weigh(batches, side) {
    const { self, total, parent } = this;
    self.fill(0);
    for (const batch of batches) {
      if (!batch.source.waiting) this.addBatch(self, this.cellNode, batch, side);
    }
    total.set(self);
    for (const batch of batches) {
      if (!batch.source.waiting) continue;
      this.addBatch(self, this.cellOwner, batch, side);
      this.addBatch(total, this.cellNode, batch, side);
    }
    for (let node = this.size - 1; node > 0; node--) {
      if (hasWeight(total, node)) addSums(total, parent[node], total, node);
    }
  }
}
