// What the page is given: a JSON description, and the stacks as packed numbers.
import { readStacks } from "./stacks.js";

/** @import { Stacks } from "./stacks.js" */
/** @import { StallTables } from "./stalls.js" */

/**
 * @typedef {"user" | "kernel" | "jit" | "python" | "java" | "javascript" | "unnamed" | "group"
 *   | "merged"} Kind
 *
 * @typedef {object} Func
 * @property {string} name
 * @property {string} short
 * @property {number} scope How much of the short name comes before the function's own.
 * @property {Kind} kind
 * @property {string} object
 * @property {boolean} inlined
 * @property {boolean} hasRow False for what a diff of some functions only does not list.
 * @property {string} file Empty if unknown.
 * @property {number[]} lines Pairs of a line and its own weight, heaviest first.
 * @property {number[] | null} hidden Its weight in merged frames, which the stacks no longer show.
 *   In a diff: before, after, and their variance.
 *
 * @typedef {object} Source Who ran. An id that is unknown is -1.
 * @property {number} index
 * @property {boolean} after In a diff: it belongs to the second run.
 * @property {boolean} waiting
 * @property {boolean} runnable It waited for a CPU, and was not blocked.
 * @property {number} task
 * @property {number} process
 * @property {number} image
 * @property {string | undefined} comm
 * @property {Record<string, string>} groups Its name under each way of grouping.
 *
 * @typedef {{start: number, end: number}} Life Nanoseconds since the first sample.
 * @typedef {Life & {id: number, name: string}} Named
 * @typedef {Named & {ordinal: number, program: string | null, began_in_view: boolean,
 *   origin: string, command: string, titles: Title[]}} Image
 * @typedef {Life & {text: string}} Title What the process wrote over its arguments.
 * @typedef {{time: number, from: string, to: string, doubtful: boolean}} Rename
 * @typedef {Named & {tid: number, life: number, renames: Rename[]}} Task
 * @typedef {Named & {pid: number, life: number, images: Image[], tasks: Task[]}} Process
 *
 * @typedef {object} Command What made the page, as `report` or `diff` would be told it.
 * @property {string[]} files
 * @property {boolean} is_file_removed
 * @property {Record<string, string | null>} flags
 * @property {[string, string][]} times The first and last nanosecond of each span of its --time.
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {string} event
 * @property {"count" | "nanoseconds" | "bytes"} unit
 * @property {boolean} diff
 * @property {boolean} children A diff was asked to count each function with its callees.
 * @property {number} noise_deviations
 * @property {string[]} groupings
 * @property {string} group_by
 * @property {string} start The recording's own time of the first sample, in nanoseconds.
 * @property {number} duration
 * @property {[number, number][]} clock From each time on, the local time in milliseconds since 1970.
 * @property {number} slice_duration
 * @property {number} slice_count
 * @property {Command | null} command
 * @property {{text: string, remedy: string | null}[]} notes
 * @property {Process[]} processes
 * @property {StallTables | null} stalls
 * @property {string[]} texts What the numbers in `functions` and `sources` stand for.
 * @property {[string, string, number, Kind, number, number, number, number | number[],
 *   ...number[]][]} functions
 * @property {number[][]} sources
 *
 * @typedef {Stacks & {about: Description, functions: Func[], sources: Source[]}} Profile
 */

const ACTIVITY_RUNNING = 0;
const ACTIVITY_RUNNABLE = 2;
const FUNCTION_INLINED = 1;
const FUNCTION_HAS_NO_ROW = 2;

/**
 * @param {Description} about
 * @returns {Func[]}
 */
function readFunctions({ functions, texts }) {
  return functions.map(([name, short, scope, kind, object, flags, file, hidden, ...lines]) => ({
    name,
    short: short || name,
    scope,
    kind,
    // Folded stacks tell of no files.
    object: texts[object] === "[unknown]" ? "" : texts[object],
    inlined: (flags & FUNCTION_INLINED) > 0,
    hasRow: !(flags & FUNCTION_HAS_NO_ROW),
    file: texts[file],
    hidden: [hidden].flat().some(Boolean) ? [hidden].flat() : null,
    lines,
  }));
}

/**
 * @param {Description} about
 * @returns {Source[]}
 */
function readSources({ sources, texts, groupings }) {
  return sources.map(([after, activity, task, process, image, comm, ...names], index) => ({
    index,
    after: after > 0,
    waiting: activity !== ACTIVITY_RUNNING,
    runnable: activity === ACTIVITY_RUNNABLE,
    task,
    process,
    image,
    comm: texts[comm],
    groups: Object.fromEntries(groupings.map((key, at) => [key, texts[names[at]]])),
  }));
}

/**
 * @param {string} json
 * @param {string} base64
 * @returns {Profile}
 */
export function readProfile(json, base64) {
  const about = /** @type {Description} */ (JSON.parse(json));
  const functions = readFunctions(about);
  const sources = readSources(about);
  const mergedFunction = functions.push(pseudoFunction("merged frames", "merged")) - 1;
  const stacks = readStacks(base64, sources, mergedFunction, about.diff);
  return { about, functions, sources, ...stacks };
}

/**
 * A frame that stands for no code.
 * @param {string} name
 * @param {Kind} kind
 * @returns {Func}
 */
export function pseudoFunction(name, kind) {
  const place = { object: "", file: "", lines: [] };
  return {
    name,
    short: name,
    scope: 0,
    kind,
    inlined: false,
    hasRow: false,
    hidden: null,
    ...place,
  };
}

/** @param {Func} func */
export function isCode({ kind }) {
  return kind !== "group" && kind !== "merged";
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
