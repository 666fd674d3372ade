// Single waits that are long enough to be seen, as stalls.c wrote them.
import { groupBy } from "./profile.js";

/** @import { Lane, Lanes } from "./lanes.js" */
/** @import { Description, Life } from "./profile.js" */

/**
 * @typedef {object} Waker
 * @property {string} kind
 * @property {string} name
 * @property {number | null} tid
 * @property {number} task
 * @property {number | null} stack
 * @property {number} stack_age How much older than the wake-up that stack is.
 *
 * @typedef {Life & {task: number, kind: string, open: boolean, inferred: boolean,
 *   owner: string | null, stack: number | null, waker: Waker | null}} Stall
 *
 * @typedef {object} StallTables
 * @property {Stall[]} list Longest first.
 * @property {number[][]} stacks
 * @property {[name: string, kernel: boolean, place: string, line: number][]} frames
 */

export class Stalls {
  /**
   * @param {Description} about
   * @param {Lanes} lanes
   */
  constructor(about, lanes) {
    this.about = about;
    this.lanes = lanes;
    this.tables = about.stalls ?? { list: [], stacks: [], frames: [] };
    this.all = this.tables.list.filter(({ task }) => lanes.tasks.has(task));
    this.byTask = groupBy(this.all, ({ task }) => task);
  }

  /**
   * As in a link: the thread, and the recording's own time at which it began.
   * @param {Stall} stall
   */
  keyOf({ task, start }) {
    return `${this.lanes.tasks.get(task)?.tid}@${BigInt(this.about.start) + BigInt(start)}`;
  }

  /** @param {string} key */
  find(key) {
    return key ? this.all.find((stall) => this.keyOf(stall) === key) : undefined;
  }

  /**
   * Those that are drawn in a row. Only a row of one thread has any.
   * @param {Lane} lane
   */
  inRow(lane) {
    const stalls = this.byTask.get(threadOf(lane)?.id ?? -1) ?? [];
    return lane.images.length
      ? stalls.filter(({ start }) => lane.lives.some((life) => holdsStart(life, start)))
      : stalls;
  }

  /**
   * Those that a filter lets through, longest first.
   * @param {Lane | undefined} lane
   * @param {[number, number]} slices
   */
  within(lane, slices) {
    const [from, to] = slices.map((slice) => slice * this.about.slice_duration);
    const tasks = new Set(lane?.sources.map(({ task }) => task));
    return this.all.filter(
      ({ task, start, end }) =>
        start < to &&
        end > from &&
        (!lane || (tasks.has(task) && lane.lives.some((life) => holdsStart(life, start)))),
    );
  }

  /**
   * From the innermost frame.
   * @param {number | null} stack
   */
  framesOf(stack) {
    const [site, ...ids] = stack === null ? [] : this.tables.stacks[stack];
    return ids.map((id, position) => {
      const [name, kernel, place, line] = this.tables.frames[id];
      return { name, kernel, place: line ? `${place}:${line}` : place, isSite: position === site };
    });
  }
}

/**
 * Lives are cut to the time of the page, and stalls are not.
 * @param {Life} life
 * @param {number} start
 */
function holdsStart(life, start) {
  return Math.max(0, start) >= life.start && start < life.end;
}

/** @param {Lane} lane */
export function threadOf({ task, process, children }) {
  return task ?? (children.length ? undefined : process?.tasks[0]);
}
