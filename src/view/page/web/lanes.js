// The rows of the timeline: programs, their processes, and the threads of those.
import { formatPlural } from "./format.js";

/** @import { Batch, Image, Life, Process, Profile, Rename, Source } from "./profile.js" */

/**
 * @typedef {object} Lane
 * @property {string} key As in the state's `lane`.
 * @property {string} name
 * @property {string} detail
 * @property {Life[]} lives
 * @property {Image[]} images
 * @property {Rename[]} renames
 * @property {Batch[]} batches
 * @property {number} weight
 * @property {Lane[]} children
 * @property {Lane | null} parent
 * @property {boolean} open
 */

/** With more processes than this, those of one program are folded into one row. */
const MOST_UNFOLDED = 12;

/**
 * @param {Pick<Lane, "key" | "name" | "detail" | "lives"> & Partial<Lane>} given
 * @returns {Lane}
 */
function newLane(given) {
  const children = given.children ?? [];
  const batches = given.batches ?? children.flatMap((child) => child.batches);
  const weight = batches.reduce((sum, batch) => sum + batch.weight, 0);
  const lane = {
    images: [],
    renames: [],
    parent: null,
    open: false,
    children,
    batches,
    weight,
    ...given,
  };
  for (const child of children) child.parent = lane;
  return lane;
}

/**
 * @param {Process} process
 * @param {Map<number, Batch[]>} byTask
 */
function processLane(process, byTask) {
  const threads = process.tasks.map((task) =>
    newLane({
      key: `thread:${task.id}`,
      name: task.name,
      detail: `tid ${task.tid}`,
      lives: [task],
      renames: task.renames,
      batches: byTask.get(task.id) ?? [],
    }),
  );
  return newLane({
    key: `process:${process.id}`,
    name: process.name,
    detail: `pid ${process.pid}`,
    lives: process.images.length ? process.images : [process],
    images: process.images,
    ...(threads.length === 1
      ? { renames: threads[0].renames, batches: threads[0].batches }
      : { children: threads }),
  });
}

/** @param {Lane[]} processes */
function foldByProgram(processes) {
  /** @type {Map<string, Lane[]>} */
  const programs = new Map();
  for (const lane of processes) {
    if (!programs.get(lane.name)?.push(lane)) programs.set(lane.name, [lane]);
  }
  const lanes = [...programs].map(([name, children]) => {
    if (children.length === 1) return children[0];
    const detail = formatPlural(children.length, "process", "processes");
    const lives = children.flatMap((child) => child.lives);
    return newLane({ key: `program:${name}`, name, detail, lives, children });
  });
  return lanes.sort((a, b) => b.weight - a.weight);
}

export class Lanes {
  /** @param {Profile} profile */
  constructor(profile) {
    /** @type {Map<number, Batch[]>} */
    const byTask = new Map();
    for (const batch of profile.batches) {
      if (!byTask.get(batch.source.task)?.push(batch)) byTask.set(batch.source.task, [batch]);
    }
    const processes = profile.about.processes.map((process) => processLane(process, byTask));
    const few = processes.length <= MOST_UNFOLDED;
    for (const lane of processes) lane.open = few && processes.length * lane.children.length <= 64;
    this.all = profile.batches;
    this.top = few ? processes : foldByProgram(processes);
    /** @type {Map<string, Lane>} Images too, though they have no row of their own. */
    this.byKey = new Map();
    for (const lane of this.top) this.index(lane);
  }

  /** @param {Lane} lane */
  index(lane) {
    this.byKey.set(lane.key, lane);
    for (const child of lane.children) this.index(child);
    for (const image of lane.images) {
      const batches = lane.batches.filter(({ source }) => source.image === image.id);
      const key = `image:${image.id}`;
      const detail = `image in ${lane.detail}`;
      this.byKey.set(
        key,
        newLane({ key, name: image.name, detail, lives: [image], batches, parent: lane }),
      );
    }
  }

  /** @param {string} key */
  batchesOf(key) {
    return this.byKey.get(key)?.batches ?? this.all;
  }

  /**
   * The rows to show, without those that did not live in the span.
   * @param {Life} span
   * @returns {Lane[]}
   */
  rows(span, lanes = this.top) {
    return lanes
      .filter(({ lives }) => lives.some(({ start, end }) => start <= span.end && end >= span.start))
      .flatMap((lane) => (lane.open ? [lane, ...this.rows(span, lane.children)] : [lane]));
  }
}

/**
 * @param {Source} source
 * @param {string} spent As in the state.
 */
export function spendsTime(source, spent) {
  return spent !== (source.waiting ? "cpu" : "waiting");
}

/** @param {Lane} lane @returns {number} */
export function laneLevel(lane) {
  return lane.parent ? laneLevel(lane.parent) + 1 : 0;
}
