// The tree that is drawn. A frame finds its children when it is first wide enough to need them.
import { SUMS, WIDTH, addSums } from "./forest.js";

/** @import { Forest } from "./forest.js" */

/**
 * @typedef {object} Frame
 * @property {number} func
 * @property {Frame | null} parent
 * @property {number} depth
 * @property {number} offset The width of all that lies to its left.
 * @property {number[]} sums
 * @property {number[]} nodes The forest's nodes that it stands for.
 * @property {number[]} leaves When inverted: for each of `nodes`, the leaf that led up to it.
 * @property {Frame[] | null} children
 */

/**
 * @param {number} func
 * @param {Frame | null} parent
 * @returns {Frame}
 */
function newFrame(func, parent) {
  const depth = parent ? parent.depth + 1 : 0;
  return {
    func,
    parent,
    depth,
    offset: 0,
    sums: [0, 0, 0, 0],
    nodes: [],
    leaves: [],
    children: null,
  };
}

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
    this.root = newFrame(forest.func[0], null);
    this.root.nodes.push(0);
    addSums(this.root.sums, 0, forest.total, 0);
    /** @type {(Frame | null)[]} By function, the children of the frame being opened. */
    this.opening = forest.functions.map(() => null);
  }

  /** @param {Frame} frame */
  childrenOf(frame) {
    if (frame.children) return frame.children;
    frame.children = [];
    // Groups stay at the top of an inverted graph.
    const leafDepth = this.forest.grouped ? 1 : 0;
    if (!this.inverted || frame.depth < leafDepth) this.addCallees(frame);
    else if (frame.depth === leafDepth) this.addLeaves(frame);
    else this.addCallers(frame);
    for (const child of frame.children) this.opening[child.func] = null;

    const { functions } = this.forest;
    frame.children = frame.children.filter((child) => child.sums[WIDTH] > 0);
    frame.children.sort(
      this.byName
        ? (a, b) => (functions[a.func].name < functions[b.func].name ? -1 : 1)
        : (a, b) => b.sums[WIDTH] - a.sums[WIDTH] || a.func - b.func,
    );
    let offset = frame.offset;
    for (const child of frame.children) {
      child.offset = offset;
      offset += child.sums[WIDTH];
    }
    return frame.children;
  }

  /**
   * @param {Frame} frame
   * @param {number} node
   * @param {number} leaf Or 0 when not inverted.
   */
  addChild(frame, node, leaf) {
    const func = this.forest.func[node];
    let child = this.opening[func];
    if (!child) {
      child = this.opening[func] = newFrame(func, frame);
      frame.children?.push(child);
    }
    child.nodes.push(node);
    if (leaf) child.leaves.push(leaf);
    addSums(child.sums, 0, leaf ? this.forest.self : this.forest.total, leaf || node);
  }

  /** @param {Frame} frame */
  addCallees(frame) {
    const { firstChild, nextSibling } = this.forest;
    for (const node of frame.nodes) {
      for (let child = firstChild[node]; child; child = nextSibling[child]) {
        this.addChild(frame, child, 0);
      }
    }
  }

  /** @param {Frame} frame */
  addLeaves(frame) {
    const { self, size, nextSibling } = this.forest;
    // A group's nodes are all those up to the next group.
    const [top] = frame.nodes;
    for (let node = top + 1; node < (nextSibling[top] || size); node++) {
      let any = 0;
      for (let sum = 0; sum < SUMS; sum++) any ||= self[node * SUMS + sum];
      if (any) this.addChild(frame, node, node);
    }
  }

  /** @param {Frame} frame */
  addCallers(frame) {
    const { parent, func, functions } = this.forest;
    frame.nodes.forEach((node, index) => {
      const caller = parent[node];
      if (functions[func[caller]].kind !== "group")
        this.addChild(frame, caller, frame.leaves[index]);
    });
  }

  /**
   * The frame at the end of a path from pathOf(), or as far along it as there is one.
   * @param {string} path
   */
  follow(path) {
    let frame = this.root;
    for (const step of path ? path.split(".") : []) {
      const child = this.childrenOf(frame).find(({ func }) => func === parseInt(step, 36));
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}

/** @param {Frame} frame */
export function pathOf(frame) {
  const steps = [];
  for (let at = frame; at.parent; at = at.parent) steps.push(at.func.toString(36));
  return steps.reverse().join(".");
}
