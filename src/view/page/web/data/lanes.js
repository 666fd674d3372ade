// The rows of the timeline: processes with their threads, or programs with the processes that ran
// them. A program has only the time in which a process ran it, and not what came after an exec.
import { formatPlural } from "./format.js";
import { compareNames } from "./frames.js";
import { groupBy } from "./profile.js";

/** @import { Image, Life, Process, Profile, Rename, Source, Task } from "./profile.js" */
/** @import { Batch } from "./stacks.js" */

/**
 * @typedef {object} Lane
 * @property {string} key As in the state's `lane`.
 * @property {string} name
 * @property {string} detail
 * @property {Life[]} lives
 * @property {Source[]} sources
 * @property {Process} [process]
 * @property {Task} [task]
 * @property {Image[]} images
 * @property {Rename[]} renames
 * @property {Lane[]} children
 * @property {Lane | null} parent
 * @property {boolean} open
 *
 * @typedef {object} Listing Which lanes get a row, and in what order.
 * @property {string} group "process" or "program".
 * @property {string} order "busiest", "start" or "name".
 * @property {string} search
 * @property {Life} span
 * @property {Float64Array} weights By source.
 */

/** With more processes than this, the lanes are those of programs at first. */
const MOST_UNFOLDED = 12;
const MOST_THREADS_SHOWN = 64;

/**
 * @param {Pick<Lane, "key" | "name" | "detail" | "lives" | "sources"> & Partial<Lane>} given
 * @returns {Lane}
 */
function newLane(given) {
  const lane = { images: [], renames: [], children: [], parent: null, open: false, ...given };
  for (const child of lane.children) child.parent = lane;
  return lane;
}

/**
 * "812", or "812#2" for the second to have that id.
 * @param {number} id
 * @param {number} life
 */
function idText(id, life) {
  return life > 1 ? `${id}#${life}` : String(id);
}

/**
 * @param {Life} a
 * @param {Life} b
 */
function overlaps(a, b) {
  return a.start <= b.end && a.end >= b.start;
}

/**
 * @param {Process} process
 * @param {Source[]} sources
 * @param {Image[]} images
 * @param {string} [program] If given, the lane has only what the process did as that program.
 */
function processLane(process, sources, images, program) {
  const suffix = program === undefined ? "" : `@${program}`;
  const lives = images.length ? images : [process];
  const byTask = groupBy(sources, ({ task }) => task);
  const threads = process.tasks
    .filter((task) => !suffix || byTask.has(task.id) || lives.some((life) => overlaps(life, task)))
    .map((task) =>
      newLane({
        key: `thread:${idText(task.tid, task.life)}${suffix}`,
        name: task.name,
        detail: `tid ${idText(task.tid, task.life)}`,
        lives: [task],
        sources: byTask.get(task.id) ?? [],
        process,
        task,
        renames: task.renames.filter(({ time }) =>
          lives.some((life) => overlaps(life, { start: time, end: time })),
        ),
      }),
    );
  const earlier = images.filter(
    ({ name, origin }) =>
      !suffix && ![process.name, "[unknown]"].includes(name) && origin !== "fork",
  );
  const past = earlier.length
    ? `, after ${[...new Set(earlier.map(({ name }) => name))].join(", ")}`
    : "";
  const name = program ?? process.name;
  // Its one thread has no row, and is a group of the graph under its own name.
  const alias =
    threads.length === 1 && threads[0].name !== name && !suffix
      ? `, thread ${threads[0].name}`
      : "";
  return newLane({
    key: `process:${idText(process.pid, process.life)}${suffix}`,
    name,
    detail: `pid ${idText(process.pid, process.life)}${alias}${past}`,
    lives,
    sources,
    process,
    images,
    ...(threads.length === 1 ? { renames: threads[0].renames } : { children: threads }),
  });
}

/**
 * @param {Profile} profile
 * @param {Map<number, Source[]>} byProcess
 */
function programLanes({ about, sources }, byProcess) {
  const sampled = new Map(sources.map(({ image, groups }) => [image, groups.image]));
  const runs = about.processes.flatMap((process) => {
    // The moment between a fork and its exec is no run of the parent's program, unless it was sampled.
    const images = process.images.filter(
      (image) =>
        sampled.has(image.id) || image.origin !== "fork" || image === process.images.at(-1),
    );
    const own = groupBy(byProcess.get(process.id) ?? [], ({ groups }) => groups.image);
    return [
      ...groupBy(images, ({ id, program }) => sampled.get(id) ?? program ?? process.name),
    ].map(([program, some]) => processLane(process, own.get(program) ?? [], some, program));
  });
  const byProgram = groupBy(sources, ({ groups }) => groups.image);
  return [...groupBy(runs, ({ name }) => name)].map(([name, children]) => {
    const all = byProgram.get(name) ?? [];
    if (children.length === 1 && children[0].sources.length === all.length) return children[0];
    // Processes that are too light for a lane still count here.
    const more = all.length > children.reduce((sum, child) => sum + child.sources.length, 0);
    const detail = (more ? "over " : "") + formatPlural(children.length, "process", "processes");
    const lives = children.flatMap((child) => child.lives);
    return newLane({ key: `program:${name}`, name, detail, lives, sources: all, children });
  });
}

/**
 * @param {Lane} lane
 * @param {Image} image
 */
export function imageKey({ process }, image) {
  return `image:${process && idText(process.pid, process.life)}/${image.ordinal}`;
}

/**
 * @param {Lane} lane
 * @param {Float64Array} weights By source.
 */
export function laneWeight({ sources }, weights) {
  return sources.reduce((sum, { index }) => sum + weights[index], 0);
}

/**
 * @param {Lane} lane
 * @param {string} text In lower case.
 */
function laneHas({ name, detail, images, renames }, text) {
  return [
    name,
    detail,
    ...images.flatMap(({ command, titles }) => [command, ...titles.map((title) => title.text)]),
    ...renames.flatMap(({ from, to }) => [from, to]),
  ].some((word) => word.toLowerCase().includes(text));
}

export class Lanes {
  /** @param {Profile} profile */
  constructor(profile) {
    const { about, sources, batches } = profile;
    const byProcess = groupBy(sources, ({ process }) => process);
    const processes = about.processes.map((process) =>
      processLane(process, byProcess.get(process.id) ?? [], process.images),
    );
    const few = processes.length <= MOST_UNFOLDED;
    for (const lane of processes)
      lane.open =
        processes.length === 1 ||
        (few && processes.length * lane.children.length <= MOST_THREADS_SHOWN);
    this.usualGroup = few ? "process" : "program";
    /** @type {Record<string, Lane[]>} By group. */
    this.top = { process: processes, program: programLanes(profile, byProcess) };
    this.sources = sources;
    this.batches = batches;
    this.batchesBySource = groupBy(batches, ({ source }) => source);
    this.processes = new Map(about.processes.map((process) => [process.id, process]));
    this.tasks = new Map(
      about.processes.flatMap(({ tasks }) => tasks.map((task) => [task.id, task])),
    );
    /** @type {Map<string, Lane>} Images too, though they have no row of their own. */
    this.byKey = new Map();
    for (const lane of [...processes, ...this.top.program]) this.index(lane);
    for (const lane of processes) this.indexImages(lane);
  }

  /** @param {Lane} lane */
  index(lane) {
    this.byKey.set(lane.key, lane);
    for (const child of lane.children) this.index(child);
  }

  /** @param {Lane} lane */
  indexImages(lane) {
    const byImage = groupBy(lane.sources, ({ image }) => image);
    for (const image of lane.images) {
      const key = imageKey(lane, image);
      const own = { name: image.name, lives: [image], sources: byImage.get(image.id) ?? [] };
      const detail = `image in ${lane.detail.split(",")[0]}`;
      this.byKey.set(key, newLane({ key, detail, process: lane.process, ...own }));
    }
  }

  /**
   * @param {Lane | undefined} lane
   * @param {string} spent As in the state.
   * @returns {Batch[]} Those of all the time.
   */
  batchesOf(lane, spent) {
    const batches = lane
      ? lane.sources.flatMap((source) => this.batchesBySource.get(source) ?? [])
      : this.batches;
    return spent
      ? batches.filter(({ source }) => source.waiting === (spent === "waiting"))
      : batches;
  }

  /**
   * @param {[number, number]} slices
   * @param {string} spent
   * @returns {Float64Array} By source.
   */
  weigh([first, end], spent) {
    const weights = new Float64Array(this.sources.length);
    for (const { source, slice, weight } of this.batchesOf(undefined, spent)) {
      if (slice >= first && slice < end) weights[source.index] += weight;
    }
    return weights;
  }

  /**
   * The rows to show. A lane that is searched for shows under those that hold it.
   * @param {Listing} listing
   * @returns {Lane[]}
   */
  rows(listing, lanes = this.top[listing.group]) {
    const { order, search, span, weights } = listing;
    /** @type {(lane: Lane) => number} */
    const rankOf = (lane) =>
      order === "busiest"
        ? -laneWeight(lane, weights)
        : order === "start"
          ? lane.lives[0].start
          : 0;
    return lanes
      .filter(
        (lane) => lane.lives.some((life) => overlaps(life, span)) || laneWeight(lane, weights),
      )
      .map((lane) => ({ lane, rank: rankOf(lane) }))
      .sort((a, b) => (order === "name" ? compareNames(a.lane, b.lane) : a.rank - b.rank))
      .flatMap(({ lane }) => {
        if (!search || laneHas(lane, search.toLowerCase()))
          return lane.open
            ? [lane, ...this.rows({ ...listing, search: "" }, lane.children)]
            : [lane];
        const inner = this.rows(listing, lane.children);
        return inner.length ? [lane, ...inner] : [];
      });
  }
}

/** @param {Lane} lane @returns {number} */
export function laneLevel(lane) {
  return lane.parent ? laneLevel(lane.parent) + 1 : 0;
}
