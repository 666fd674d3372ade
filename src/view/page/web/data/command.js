// The command line that gives the figures of the present view.
import { formatTimes, timesOf } from "./links.js";

/** @import { Scene } from "../scene.js" */
/** @import { Lane, Lanes } from "./lanes.js" */
/** @import { Command, Description, Source } from "./profile.js" */
/** @import { Stall } from "./stalls.js" */

/** @typedef {Record<string, string | null>} Flags */

/** With one of these, `report` takes shares of more than what the page shows. */
const NARROWING_FLAGS = ["comms", "pid", "tid", "dsos", "symbols", "hosts"];
const COMMAND_ROWS = "30";

/** @param {string} word */
function shellWord(word) {
  // For zsh, a word that starts with = names a program.
  if (/^(?!=)[\w@%+=:,./-]+$/.test(word)) return word;
  // For fish, a backslash escapes even between single quotes.
  if (!/\p{Cc}/u.test(word)) return `'${word.replace(/['\\]/g, "'\\$&'")}'`;
  // Pasted as they are, control characters would act on the terminal.
  const escape = (/** @type {string} */ found) =>
    `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `$'${word.replace(/[\p{Cc}'\\]/gu, escape)}'`;
}

/**
 * The flags that let just the lane's sources through. Where none do, they are those that keep it
 * in rows of its own.
 * @param {Lanes} lanes
 * @param {Lane} lane
 * @returns {{flags: Flags, exact: boolean}}
 */
function laneFlags(lanes, lane) {
  const { task, process } = lane;
  /** @type {Flags} */
  const ids = task ? { tid: String(task.tid) } : process ? { pid: String(process.pid) } : {};
  const passing = lanes.sources.filter((source) =>
    task
      ? lanes.tasks.get(source.task)?.tid === task.tid
      : !process || lanes.processes.get(source.process)?.pid === process.pid,
  );
  if (passing.length === lane.sources.length) return { flags: ids, exact: true };
  const comms = new Set(lane.sources.map(({ comm }) => comm));
  // A name that is unknown might be any. The others here cannot be told in a list.
  const mayPass = (/** @type {Source} */ { comm }) => comm === undefined || comms.has(comm);
  const canList = comms.size > 0 && [...comms].every((comm) => comm && !/[,\\]/.test(comm));
  if (canList && passing.filter(mayPass).length === lane.sources.length)
    return { flags: { ...ids, comms: [...comms].sort().join(",") }, exact: true };
  /** @type {Flags} */
  const apart = process
    ? { sort: `${task ? "tid," : ""}image,dso,sym`, "call-graph": "none" }
    : { "group-by": "image" };
  return { flags: { ...ids, ...apart }, exact: false };
}

/**
 * @param {Description} about
 * @param {Command} command
 * @param {[number, number]} slices
 * @returns {Flags}
 */
function timeFlags(about, command, slices) {
  if (slices[1] - slices[0] === about.slice_count) return {};
  const [first, last] = timesOf(about, slices);
  const spans = command.times
    .map(([from, to]) => [BigInt(from), BigInt(to)])
    .filter(([from, to]) => from <= last && to >= first)
    .map(([from, to]) => formatTimes([from > first ? from : first, to < last ? to : last]));
  if (spans.length) return { time: spans.join(" ") };
  // Between the spans that the page was made of, it shows nothing.
  if (command.times.length) return { time: "0,0" };
  // The slices at both ends also hold all that lies beyond them.
  const [from, to] = formatTimes([first, last]).split(",");
  return { time: `${slices[0] ? from : ""},${slices[1] < about.slice_count ? to : ""}` };
}

/**
 * @param {Command} command
 * @param {string[]} start The words before the files.
 * @param {Flags} flags
 * @param {string} remark
 */
function commandText({ files, is_file_removed }, start, flags, remark) {
  const words = [
    ...start,
    ...files.map((file) => (/^-./.test(file) ? `./${file}` : file)),
    ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, value ?? []].flat()),
  ];
  const removal = is_file_removed ? "The recording was not kept: --save FILE keeps one." : "";
  return {
    line: `perfline ${words.map(shellWord).join(" ")}`,
    remark: `${removal} ${remark}`.trim(),
  };
}

/**
 * @param {Scene} scene
 * @param {Flags} [more] What to ask about the view.
 * @returns {{line: string, remark: string} | null} Null if the page was made by no command.
 */
export function commandOf({ about, lanes, lane, slices, state: { spent, count } }, more = {}) {
  const { command } = about;
  if (!command) return null;
  const chosen = lane ? laneFlags(lanes, lane) : { flags: {}, exact: true };
  if (!chosen.exact && Object.keys(more).length) return null;
  /** @type {Flags} */
  const flags = { ...command.flags, ...chosen.flags, ...timeFlags(about, command, slices) };
  if (spent) flags["time-spent"] = spent;
  if (about.diff && count === "children") flags.children = null;
  if (!about.diff && NARROWING_FLAGS.some((name) => name in flags)) {
    flags.percentage = "relative";
    // By itself, that flag would ask for perf's table in place of the summary.
    if (chosen.exact && !Object.keys(more).length) flags.limit = COMMAND_ROWS;
  }
  const remark = chosen.exact
    ? ""
    : `No filter picks this lane alone: read the rows of ${lane?.name}.`;
  return commandText(
    command,
    about.diff ? ["diff"] : ["report", "-i"],
    { ...flags, ...more },
    remark,
  );
}

/**
 * The command that shows one stall, with what its waker did meanwhile.
 * @param {Scene} scene
 * @param {Stall} stall
 */
export function stallCommand({ about, lanes }, { task, start, end }) {
  if (!about.command) return null;
  const within =
    BigInt(about.start) +
    BigInt(Math.floor((Math.max(0, start) + Math.min(end, about.duration)) / 2));
  const tid = String(lanes.tasks.get(task)?.tid);
  /** @type {Flags} */
  const flags = { ...about.command.flags, tid, time: formatTimes([within, within]), chain: "1" };
  delete flags["no-inline"];
  return commandText(about.command, ["waits", "-i"], flags, "");
}
