// What the page is given: a JSON description, and the stacks as packed numbers. See cells.c.

/**
 * @typedef {"user" | "kernel" | "jit" | "python" | "java" | "javascript" | "unnamed" | "group"
 *   | "merged"} Kind
 *
 * @typedef {object} Func
 * @property {string} name
 * @property {Kind} kind
 * @property {string} object
 * @property {boolean} inlined
 * @property {string} file Empty if unknown.
 * @property {number[]} lines Pairs of a line and its own weight, heaviest first.
 * @property {number} hidden Its weight in merged frames, which the stacks no longer show.
 *
 * @typedef {object} Source Who ran. An id that is unknown is -1.
 * @property {boolean} after In a diff: it belongs to the second run.
 * @property {boolean} waiting
 * @property {boolean} runnable It waited for a CPU, and was not blocked.
 * @property {number} task
 * @property {number} process
 * @property {number} image
 * @property {Record<string, string>} groups Its name under each way of grouping.
 *
 * @typedef {{start: number, end: number}} Life Nanoseconds since the first sample.
 * @typedef {Life & {id: number, name: string, origin: string, command: string}} Image
 * @typedef {{time: number, from: string, to: string, doubtful: boolean}} Rename
 * @typedef {Life & {id: number, tid: number, name: string, renames: Rename[]}} Task
 * @typedef {Life & {id: number, pid: number, name: string, images: Image[], tasks: Task[]}} Process
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {string} event
 * @property {"count" | "nanoseconds" | "bytes"} unit
 * @property {boolean} diff
 * @property {number} noise_deviations
 * @property {string[]} groupings
 * @property {string} group_by
 * @property {number} duration
 * @property {[number, number][]} clock From each time on, the local time in milliseconds since 1970.
 * @property {number} slice_duration
 * @property {number} slice_count
 * @property {{text: string, remedy: string | null}[]} notes
 * @property {Process[]} processes
 * @property {string[]} texts What the numbers in `functions` and `sources` stand for.
 * @property {[string, Kind, number, number, number, number, ...number[]][]} functions
 * @property {number[][]} sources
 *
 * @typedef {object} Batch The cells of one source in one slice of time.
 * @property {Source} source
 * @property {number} slice
 * @property {number} first
 * @property {number} end
 * @property {number} weight
 * @property {number} samples
 *
 * @typedef {object} Stacks A tree whose root is node 0, and weights on its nodes, called cells.
 * @property {Int32Array} parent By node. A parent comes before its children.
 * @property {Int32Array} func By node.
 * @property {Batch[]} batches
 * @property {Int32Array} cellNode
 * @property {Int32Array} cellLeaf The function that ran, if the tree lacks it; else -1.
 * @property {Int32Array} cellOwner The function whose own time a wait is; -1 if it is no wait.
 * @property {Uint8Array} cellMerged Whether frames are missing between the node and that function.
 * @property {Float64Array} cellSamples
 * @property {Float64Array} cellWeight
 *
 * @typedef {Stacks & {about: Description, functions: Func[], sources: Source[]}} Profile
 */

const ACTIVITY_RUNNING = 0;
const ACTIVITY_RUNNABLE = 2;
const CELL_IRREGULAR = 1;
const CELL_LEAF = 2;
const CELL_MERGED = 4;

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

/** @param {() => number} next */
function readTree(next) {
  const parent = new Int32Array(next());
  const func = new Int32Array(parent.length);
  for (let node = 1; node < parent.length; node++) {
    parent[node] = node - next();
    func[node] = next();
  }
  return { parent, func };
}

/**
 * @param {() => number} next
 * @param {Source[]} sources
 * @returns {Stacks}
 */
function readStacks(next, sources) {
  const count = next();
  const stacks = {
    ...readTree(next),
    batches: /** @type {Batch[]} */ ([]),
    cellNode: new Int32Array(count),
    cellLeaf: new Int32Array(count),
    cellOwner: new Int32Array(count),
    cellSamples: new Float64Array(count),
    cellWeight: new Float64Array(count),
    cellMerged: new Uint8Array(count),
  };
  for (let cell = 0; cell < count;) {
    const [source, slice, size, period] = [sources[next()], next(), next(), next()];
    const batch = { source, slice, first: cell, end: cell + size, weight: 0, samples: 0 };
    for (; cell < batch.end; cell++) {
      const head = next();
      stacks.cellNode[cell] = head >> 3;
      stacks.cellLeaf[cell] = head & CELL_LEAF ? next() : -1;
      stacks.cellOwner[cell] = source.waiting ? next() : -1;
      stacks.cellMerged[cell] = head & CELL_MERGED;
      batch.samples += stacks.cellSamples[cell] = head & CELL_IRREGULAR ? next() : 1;
      batch.weight += stacks.cellWeight[cell] = head & CELL_IRREGULAR ? next() : period;
    }
    stacks.batches.push(batch);
  }
  return stacks;
}

/**
 * @param {string} json
 * @param {string} base64
 * @returns {Profile}
 */
export function readProfile(json, base64) {
  const about = /** @type {Description} */ (JSON.parse(json));
  const { texts, groupings } = about;
  const functions = about.functions.map(
    ([name, kind, object, inlined, file, hidden, ...lines]) => ({
      name,
      kind,
      object: texts[object],
      inlined: inlined > 0,
      file: texts[file],
      hidden,
      lines,
    }),
  );
  const sources = about.sources.map(([after, activity, task, process, image, ...names]) => ({
    after: after > 0,
    waiting: activity !== ACTIVITY_RUNNING,
    runnable: activity === ACTIVITY_RUNNABLE,
    task,
    process,
    image,
    groups: Object.fromEntries(groupings.map((key, index) => [key, texts[names[index]]])),
  }));
  return { about, functions, sources, ...readStacks(numberReader(base64), sources) };
}

/**
 * A frame that stands for no code.
 * @param {string} name
 * @param {Kind} kind
 * @returns {Func}
 */
export function pseudoFunction(name, kind) {
  return { name, kind, object: "", inlined: false, file: "", lines: [], hidden: 0 };
}
