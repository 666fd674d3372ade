// Draws the timeline's axis, activity and lanes.
import { axisMarks, formatTime } from "../data/clock.js";
import { formatAmount } from "../data/format.js";
import { laneLevel, laneWeight } from "../data/lanes.js";
import { threadOf } from "../data/stalls.js";
import { drawFitted } from "../widgets/canvas.js";

/** @import { Lane } from "../data/lanes.js" */
/** @import { Description, Life } from "../data/profile.js" */
/** @import { Batch } from "../data/stacks.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Palette } from "../widgets/palette.js" */

export const LANE_HEIGHT = 22;
export const LANE_INDENT = 14;

/** @type {Record<string, [number, number][]>} The corners of each. */
// prettier-ignore
const SHAPES = {
  exec: [[0, -5], [4.5, 0], [0, 5], [-4.5, 0]],
  rename: [[-4.5, -4], [4.5, -4], [0, 4]],
  title: [[-1, -6], [1.5, -6], [1.5, 6], [-1, 6]],
  open: [[0, -2], [8, -2], [4, 3]],
  closed: [[2, -4], [7, 0], [2, 4]],
};

/** A stretch of time, laid over the part of a canvas that is right of the names. */
export class Track {
  /**
   * @param {Description} about
   * @param {[number, number]} slices
   * @param {number} width
   */
  constructor(about, [first, end], width) {
    this.about = about;
    this.firstSlice = first;
    this.endSlice = end;
    this.start = first * about.slice_duration;
    this.end = end * about.slice_duration;
    this.left = Math.round(Math.min(340, Math.max(260, width * 0.22), width * 0.45));
    this.right = width - 6;
  }

  /** @param {number} time */
  xOf(time) {
    const part = Math.max(0, Math.min(1, (time - this.start) / (this.end - this.start)));
    return this.left + part * (this.right - this.left);
  }

  /** @param {number} x */
  timeAt(x) {
    const part = Math.max(0, Math.min(1, (x - this.left) / (this.right - this.left)));
    return this.start + part * (this.end - this.start);
  }

  /** @param {number} time */
  holds(time) {
    return time >= this.start && time <= this.end;
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Palette} palette
 * @param {number} height
 */
export function drawAxis(context, track, palette, height) {
  const least = ((track.end - track.start) * 90) / Math.max(1, track.right - track.left);
  const { first, step } = axisMarks(track.about, least);
  for (let time = first; time < track.end; time += step) {
    const x = Math.round(track.xOf(time));
    context.fillStyle = palette.line;
    context.fillRect(x, 0, 1, height);
    context.fillStyle = palette.muted;
    if (x + 44 < track.right) context.fillText(formatTime(track.about, time, step), x + 5, 10);
  }
}

/**
 * Running stands on the baseline, and waiting on top of it. Time fills the height with one busy
 * thread, or with the peak if that is higher.
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Palette} palette
 * @param {Batch[]} batches
 * @param {{baseline: number, height: number, life?: Life, isThread?: boolean}} box
 */
export function drawActivity(context, track, palette, batches, box) {
  const { baseline, height, life, isThread } = box;
  const { slice_count, slice_duration, unit } = track.about;
  const running = new Float64Array(slice_count);
  const all = new Float64Array(slice_count);
  let peak = unit === "nanoseconds" ? slice_duration : 1;
  for (const { slice, weight, source } of batches) {
    if (!source.waiting) running[slice] += weight;
    peak = Math.max(peak, (all[slice] += weight));
  }
  // One thread is never more than busy, though a sample may be longer than a slice.
  if (isThread && unit === "nanoseconds") peak = slice_duration;
  /** @type {(weights: Float64Array, colour: string) => void} */
  const fill = (weights, colour) => {
    context.beginPath();

    for (let slice = track.firstSlice; slice < track.endSlice; slice++) {
      // What a task did in a slice, it did in the part of it in which it lived.
      const start = Math.max(slice * slice_duration, life?.start ?? 0);
      const end = Math.min((slice + 1) * slice_duration, life?.end ?? Infinity);
      if (start >= end) continue;
      const part = Math.min(1, (weights[slice] * slice_duration) / (end - start) / peak);
      const y = baseline - (part && Math.max(1, height * part));
      const left = Math.floor(track.xOf(start));
      context.rect(left, y, Math.max(1, Math.floor(track.xOf(end)) - left), baseline - y);
    }

    context.fillStyle = colour;
    context.fill();
  };
  if (batches.some(({ source }) => source.waiting)) fill(all, palette.waitingStripe);
  fill(running, palette.activity);
}

/**
 * What ran before an exec has its name even if it began before the time in view, and so has a title.
 * @param {Track} track
 * @param {Lane} lane
 */
function marksOf(track, { images, renames }) {
  const titles = images.flatMap((image) => image.titles);
  const marks = [
    ...images
      .filter(({ origin, began_in_view }) => began_in_view && origin.includes("exec"))
      .map(({ start, name }) => ({ time: start, name, shape: "exec" })),
    ...renames.map(({ time, to }) => ({ time, name: to, shape: "rename" })),
    ...titles
      .filter(({ start }) => start > track.start)
      .map(({ start, text }) => ({ time: start, name: text, shape: "title" })),
  ]
    .filter(({ time }) => track.holds(time))
    .sort((a, b) => a.time - b.time);
  const holds = (/** @type {Life} */ { start, end }) => start <= track.start && end > track.start;
  const name = titles.find(holds)?.text ?? images.slice(0, -1).find(holds)?.name;
  if (name && marks[0]?.time !== track.start) marks.unshift({ time: track.start, name, shape: "" });
  return marks;
}

/**
 * A diamond for an exec, a triangle for a rename and a bar for a title, with the new name after it
 * if there is room.
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Palette} palette
 * @param {Lane} lane
 * @param {number} y
 */
function drawMarks(context, track, palette, lane, y) {
  const marks = marksOf(track, lane);
  marks.forEach(({ time, name, shape }, index) => {
    const x = track.xOf(time);
    context.beginPath();
    for (const [across, down] of SHAPES[shape] ?? []) context.lineTo(x + across, y + down);
    context.closePath();
    context.strokeStyle = palette.page;
    context.lineWidth = 2;
    context.stroke();
    context.fillStyle = shape === "exec" ? palette.text : palette.accent;
    context.fill();
    const next = index + 1 < marks.length ? track.xOf(marks[index + 1].time) : track.right;
    const room = Math.min(next - x - 20, context.measureText(name).width);
    if (next - x < 44) return;
    context.fillStyle = palette.page;
    context.globalAlpha = 0.82;
    context.beginPath();
    context.roundRect(x + 7, y - 6.5, room + 8, 13, 3);
    context.fill();
    context.globalAlpha = 1;
    context.fillStyle = palette.text;
    drawFitted(context, name, x + 11, y + 0.5, room);
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} y
 */
function drawLaneName(context, track, { palette, weights }, lane, y) {
  const weight = laneWeight(lane, weights);
  const x = 12 + LANE_INDENT * laneLevel(lane);
  const amount = weight ? formatAmount(weight, track.about.unit) : "";
  const room = track.left - 22 - context.measureText(amount).width - x - LANE_INDENT;
  context.fillStyle = palette.text;
  const used = drawFitted(context, lane.name, x + LANE_INDENT, y, room);
  context.fillStyle = palette.muted;
  drawFitted(context, lane.detail, x + LANE_INDENT + used + 7, y, room - used - 7);
  context.fillText(amount, track.left - 12 - context.measureText(amount).width, y);
  if (!lane.children.length) return;
  context.beginPath();
  const corners = SHAPES[lane.open ? "open" : "closed"];
  for (const [across, down] of corners) context.lineTo(x + across, y + down - 0.5);
  context.fill();
}

/**
 * Each stall is a bar along the foot of its thread's lane. The chosen one is outlined, and a dot in
 * its waker's lane shows where it ended.
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} foot
 */
function drawStalls(context, track, { stalls, stall, palette, state }, lane, foot) {
  if (state.spent === "cpu") return;
  context.fillStyle = context.strokeStyle = palette.stall;
  context.lineWidth = 1.5;
  for (const one of stalls.inRow(lane)) {
    if (one.start > track.end || one.end < track.start) continue;
    const x = track.xOf(one.start);
    const width = Math.max(1, track.xOf(one.end) - x - 1);
    context.fillRect(x, foot - 1, width, 3);
    if (one === stall) context.strokeRect(x, foot - LANE_HEIGHT + 5, width, LANE_HEIGHT - 4);
  }
  if (!stall?.waker || stall.waker.task !== threadOf(lane)?.id || !track.holds(stall.end)) return;
  context.beginPath();
  context.arc(track.xOf(stall.end), foot - LANE_HEIGHT / 2 + 3, 4, 0, 2 * Math.PI);
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Track} track
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} top
 */
export function drawLane(context, track, scene, lane, top) {
  const { palette, lanes, state } = scene;
  const height = LANE_HEIGHT - 6;
  context.beginPath();
  for (const { start, end } of lane.lives) {
    if (start > track.end || end < track.start) continue;
    context.rect(track.xOf(start), top + 3, Math.max(1, track.xOf(end) - track.xOf(start)), height);
  }
  context.fillStyle = palette.hover;
  context.fill();
  const life = lane.lives.reduce((a, b) => ({
    start: Math.min(a.start, b.start),
    end: Math.max(a.end, b.end),
  }));
  drawActivity(context, track, palette, lanes.batchesOf(lane, state.spent), {
    baseline: top + 3 + height,
    height,
    life,
    isThread: threadOf(lane) !== undefined,
  });
  drawStalls(context, track, scene, lane, top + 3 + height);
  drawMarks(context, track, palette, lane, top + LANE_HEIGHT / 2);
  drawLaneName(context, track, scene, lane, top + LANE_HEIGHT / 2 + 0.5);
}
