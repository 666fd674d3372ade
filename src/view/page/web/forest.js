// The call tree under one way of grouping, and its weights under one filter.
import { pseudoFunction } from "./profile.js";

/** @import { Batch, Func, Profile, Source } from "./profile.js" */

// Each node has SUMS numbers. A diff has its own meanings for all but the first.
export const WIDTH = 0;
export const SAMPLES = 1;
export const WAITING = 2;
export const RUNNABLE = 3;
export const VARIANCE = 1;
export const BEFORE = 2;
export const AFTER = 3;
export const SUMS = 4;

/** @typedef {ArrayLike<number>} Sums */

/**
 * Adds the sums of item `from` of `source` to those of item `to` of `target`.
 * @param {Float64Array | number[]} target
 * @param {number} to
 * @param {Float64Array} source
 * @param {number} from
 */
export function addSums(target, to, source, from) {
  for (let sum = 0; sum < SUMS; sum++) target[to * SUMS + sum] += source[from * SUMS + sum];
}

/**
 * @param {Float64Array} sums
 * @param {number} item
 */
export function sumsAt(sums, item) {
  return sums.subarray(item * SUMS, (item + 1) * SUMS);
}

/**
 * @param {Batch[]} batches
 * @param {string} grouping
 */
function batchesByGroup(batches, grouping) {
  /** @type {Map<string, Batch[]>} */
  const groups = new Map();
  for (const batch of batches) {
    const name = batch.source.groups[grouping] ?? "";
    const members = groups.get(name);
    if (members) members.push(batch);
    else groups.set(name, [batch]);
  }
  return groups;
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
    this.mergedFunction = this.functions.push(pseudoFunction("merged frames", "merged")) - 1;
    this.parent = [0];
    this.func = [this.functions.push(pseudoFunction("all", "group")) - 1];
    this.cellNode = new Int32Array(profile.cellNode.length);
    this.copyGroups(batchesByGroup(profile.batches, grouping));

    this.size = this.parent.length;
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let node = this.size - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[this.parent[node]];
      this.firstChild[this.parent[node]] = node;
    }
    /** By node: no caller above it has its function. Recursion is counted once by this. */
    this.outermost = this.findOutermost();
    this.self = new Float64Array(this.size * SUMS);
    this.total = new Float64Array(this.size * SUMS);
    /** By function: what it owns. */
    this.own = new Float64Array(this.functions.length * SUMS);
  }

  /**
   * @param {number} parent
   * @param {number} func
   */
  addNode(parent, func) {
    this.parent.push(parent);
    return this.func.push(func) - 1;
  }

  /**
   * Gives each group its own copy of the part of the profile's tree that it uses.
   * @param {Map<string, Batch[]>} groups
   */
  copyGroups(groups) {
    const { parent, func, cellNode, cellLeaf, cellMerged } = this.profile;
    // Nodes only ever get higher numbers, so a copy below `top` is that of an earlier group.
    const copy = new Int32Array(parent.length).fill(-1);
    const merged = new Int32Array(parent.length).fill(-1);
    const path = [];
    for (const [name, batches] of groups) {
      const top = this.grouped
        ? this.addNode(0, this.functions.push(pseudoFunction(name, "group")) - 1)
        : 0;
      copy[0] = top;
      for (const batch of batches) {
        for (let cell = batch.first; cell < batch.end; cell++) {
          const node = cellNode[cell];
          for (let at = node; copy[at] < top; at = parent[at]) path.push(at);
          for (let at; (at = path.pop());) copy[at] = this.addNode(copy[parent[at]], func[at]);
          let end = copy[node];
          if (cellMerged[cell]) {
            if (merged[node] < top) merged[node] = this.addNode(end, this.mergedFunction);
            end = merged[node];
          }
          this.cellNode[cell] = cellLeaf[cell] < 0 ? end : this.addNode(end, cellLeaf[cell]);
        }
      }
    }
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
   * The mean weight of a sample on one side of a diff, by which time without samples is judged.
   * @param {Batch[]} batches
   * @param {boolean} after
   */
  sampleWeight(batches, after) {
    const { cellWeight, cellSamples } = this.profile;
    let weight = 0;
    let samples = 0;
    for (const { source, first, end } of batches) {
      if (source.waiting || Boolean(source.after) !== after) continue;
      for (let cell = first; cell < end; cell++) {
        if (cellSamples[cell]) weight += cellWeight[cell];
        samples += cellSamples[cell];
      }
    }
    return samples ? weight / samples : Infinity;
  }

  /**
   * @param {Batch[]} batches Those that pass the filter.
   * @param {string} side In a diff, the run that gives the widths: "before", "after" or both.
   */
  weigh(batches, side) {
    const { cellWeight, cellSamples, cellOwner, about } = this.profile;
    const self = this.self.fill(0);
    const own = this.own.fill(0);
    const sampleWeights = about.diff ? [false, true].map((a) => this.sampleWeight(batches, a)) : [];
    /** @type {(sums: Float64Array, item: number, source: Source, cell: number) => void} */
    const add = (sums, item, source, cell) => {
      const at = item * SUMS;
      const weight = cellWeight[cell];
      if (!about.diff || side !== (source.after ? "before" : "after")) sums[at + WIDTH] += weight;
      if (about.diff) {
        sums[at + (source.after ? AFTER : BEFORE)] += weight;
        const each = cellSamples[cell]
          ? weight / cellSamples[cell]
          : Math.min(weight, sampleWeights[Number(source.after)]);
        if (!source.waiting) sums[at + VARIANCE] += weight * each;
      } else {
        sums[at + SAMPLES] += cellSamples[cell];
        if (source.waiting) sums[at + WAITING] += weight;
        if (source.runnable) sums[at + RUNNABLE] += weight;
      }
    };
    for (const { source, first, end } of batches) {
      for (let cell = first; cell < end; cell++) {
        const node = this.cellNode[cell];
        add(self, node, source, cell);
        add(own, source.waiting ? cellOwner[cell] : this.func[node], source, cell);
      }
    }
    this.total.set(self);
    for (let node = this.size - 1; node > 0; node--) {
      addSums(this.total, this.parent[node], this.total, node);
    }
  }
}
