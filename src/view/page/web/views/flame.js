// The flame graph: which frames are wide enough, how they are drawn, and the pointer and keys.
import { WAITING, WIDTH } from "../data/forest.js";
import { formatAmount, formatChange, formatPlural } from "../data/format.js";
import { isCode } from "../data/profile.js";
import { changeOf } from "../data/statistics.js";
import { Scroller, drawFitted, drawName, hatching } from "../widgets/canvas.js";
import { byId, hideTooltip, showTooltip } from "../widgets/dom.js";
import { describeFrame } from "./describe.js";

/** @import { Frame } from "../data/frames.js" */
/** @import { Scene } from "../scene.js" */
/** @import { Update } from "../state.js" */

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.7;
/** How many rows are brought into view above and below a frame that is zoomed or stepped to. */
const ROWS_ABOVE = 2;
const ROWS_BELOW = 12;
const ZOOM_MILLISECONDS = 160;

export class FlameView {
  /**
   * @param {Scene} scene
   * @param {Update} update
   */
  constructor(scene, update) {
    this.scene = scene;
    this.update = update;
    this.scroller = new Scroller(byId("flame"), () => this.paint());
    /** @type {Frame[][]} By depth, from left to right. */
    this.rows = [];
    this.laidOutFor = 0;
    /** The weight of the narrowest frame that is drawn. */
    this.least = 0;
    /** @type {Frame | null} Under the pointer, or reached by the arrow keys. */
    this.cursor = null;
    /** @type {{from: Frame, since: number} | null} */
    this.motion = null;
    /** Pixels for each unit of weight, and the weight that lies left of the canvas. */
    this.scale = 1;
    this.origin = 0;
    /** The screen's pixels for each of ours. The browser is slow to tell it for each frame. */
    this.density = 1;

    const { host, canvas } = this.scroller;
    canvas.addEventListener("mousemove", (event) => this.point(this.frameAt(event), event));
    canvas.addEventListener("mouseleave", (event) => this.point(null, event));
    canvas.addEventListener("click", (event) => this.zoomTo(this.frameAt(event)));
    host.addEventListener("keydown", (event) => this.press(event));
    host.addEventListener("blur", hideTooltip);
    this.reveal(scene.match ?? scene.zoom);
  }

  /** @param {Frame} frame */
  reveal({ depth }) {
    this.scroller.revealLater(
      (depth - ROWS_ABOVE) * FRAME_HEIGHT,
      (depth + ROWS_BELOW) * FRAME_HEIGHT,
    );
  }

  /** @param {Scene} scene */
  show(scene) {
    const old = this.scene;
    this.scene = scene;
    if (scene.tree !== old.tree) this.cursor = this.motion = null;
    if (scene.zoom !== old.zoom) {
      const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
      if (scene.tree === old.tree && !still)
        this.motion = { from: old.zoom, since: performance.now() };
      this.laidOutFor = 0;
      hideTooltip();
    }
    if (scene.match && scene.match !== old.match) this.reveal((this.cursor = scene.match));
    else if (
      scene.state.zoom !== old.state.zoom ||
      scene.zoom.depth !== old.zoom.depth ||
      scene.tree.inverted !== old.tree.inverted
    )
      this.reveal(scene.zoom);
    this.scroller.repaint();
  }

  /** @param {number} width */
  layOut(width) {
    const { tree, zoom } = this.scene;
    this.least = (NARROWEST_FRAME * zoom.sums[WIDTH]) / width;
    this.rows = [];
    for (let above = zoom.parent; above; above = above.parent) this.rows.push([above]);
    this.rows.reverse();
    for (let row = [zoom]; row.length;) {
      this.rows.push(row);
      row = row.flatMap((frame) =>
        tree.childrenOf(frame).filter(({ sums }) => sums[WIDTH] >= this.least),
      );
    }
    this.laidOutFor = width;
  }

  /** @param {number} width */
  aim(width) {
    const { zoom } = this.scene;
    const elapsed = this.motion ? (performance.now() - this.motion.since) / ZOOM_MILLISECONDS : 1;
    if (elapsed >= 1) this.motion = null;
    else this.scroller.repaint();
    const from = this.motion?.from ?? zoom;
    const left = Math.max(0, 1 - elapsed) ** 3;
    this.origin = zoom.offset + (from.offset - zoom.offset) * left;
    this.scale = width / (zoom.sums[WIDTH] + (from.sums[WIDTH] - zoom.sums[WIDTH]) * left);
  }

  /** @param {{offset: number, sums: number[]}} frame */
  edgesOf({ offset, sums }) {
    const snap = (/** @type {number} */ weight) => {
      const x = Math.max(0, Math.min(this.laidOutFor, (weight - this.origin) * this.scale));
      return Math.round(x * this.density) / this.density;
    };
    return [snap(offset), snap(offset + sums[WIDTH])];
  }

  paint() {
    const { palette, tree } = this.scene;
    const width = this.scroller.host.clientWidth;
    if (this.laidOutFor !== width) this.layOut(width);
    const context = this.scroller.begin((this.rows.length + 1) * FRAME_HEIGHT);
    if (!tree.root.sums[WIDTH]) {
      context.font = palette.font;
      context.fillStyle = palette.muted;
      context.textAlign = "center";
      context.fillText("No samples here. Press Esc to widen the view.", width / 2, 60);
      return;
    }
    this.aim(width);
    this.density = devicePixelRatio;
    context.font = `italic ${palette.font}`;
    const waiting = hatching(context, palette.waitingGround, palette.waitingStripe);
    const [first, end] = this.scroller.rowsInView(FRAME_HEIGHT, this.rows.length);
    for (const row of this.rows.slice(Math.max(this.scene.zoom.depth, first - 1), end)) {
      for (const frame of row) this.paintNarrowChildren(context, frame);
    }
    for (const row of this.rows.slice(first, end)) {
      for (const frame of row) this.paintFrame(context, frame, waiting);
    }
  }

  /**
   * Children too narrow to draw get a common bar, since a gap would pass for the frame's own time.
   * @param {CanvasRenderingContext2D} context
   * @param {Frame} frame
   */
  paintNarrowChildren(context, frame) {
    const { tree, palette } = this.scene;
    const children = tree.childrenOf(frame);
    const y = (frame.depth + 1) * FRAME_HEIGHT;
    for (let first = 0, end = 0; first < children.length; first = ++end) {
      let weight = 0;
      while (children[end]?.sums[WIDTH] < this.least) weight += children[end++].sums[WIDTH];
      if (weight < this.least) continue;
      const [x, right] = this.edgesOf({ offset: children[first].offset, sums: [weight] });
      context.fillStyle = palette.line;
      context.fillRect(x, y, right - x > 3 ? right - x - 1 : right - x, FRAME_HEIGHT - 1);
      if (right - x <= 70) continue;
      context.fillStyle = palette.muted;
      const text = formatPlural(end - first, "narrow frame");
      drawFitted(context, text, x + 5, y + FRAME_HEIGHT / 2, right - x - 9);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Frame} frame
   * @param {CanvasPattern | string} waiting
   */
  paintFrame(context, frame, waiting) {
    const { tree, zoom, matches, match, chosen, palette } = this.scene;
    const { about } = tree.forest.profile;
    const func = tree.forest.functions[frame.func];
    const [x, right] = this.edgesOf(frame);
    const width = right - x > 3 ? right - x - 1 : right - x;
    const y = frame.depth * FRAME_HEIGHT;
    const height = FRAME_HEIGHT - 1;
    const waited =
      about.diff || func.kind === "group" ? 0 : frame.sums[WAITING] / frame.sums[WIDTH];
    const colour = about.diff
      ? palette.ofChange(frame.sums, about.noise_deviations)
      : palette.ofFunction(func);
    const faded = matches ? !matches[frame.func] : frame.depth < zoom.depth;

    context.globalAlpha = !faded ? 1 : matches ? 0.22 : 0.5;
    context.fillStyle = waited > 0.5 ? waiting : colour;
    if (width > 6) {
      context.beginPath();
      context.roundRect(x, y, width, height, 2.5);
      context.fill();
    } else context.fillRect(x, y, width, height);
    if (waited) {
      // The lesser of running and waiting is a strip along the bottom, as long as its share.
      context.fillStyle = waited > 0.5 ? colour : palette.waiting;
      context.fillRect(x, y + height - 3, width * Math.min(waited, 1 - waited), 3);
    }
    if (width > 26) {
      context.fillStyle =
        about.diff || faded || waited > 0.5 || !isCode(func) ? palette.text : palette.ink;
      context.globalAlpha = faded ? 0.6 : 1;
      this.paintLabel(context, frame, x + 5, y + height / 2 + 0.5, width - 9);
    }
    if (frame === this.cursor || (frame.func === chosen && width > 2)) {
      context.globalAlpha = 1;
      context.strokeStyle = palette.text;
      context.lineWidth = 1;
      context.strokeRect(x + 0.5, y + 0.5, Math.max(0, width - 1), height - 1);
    }
    if (frame === match) {
      context.globalAlpha = 1;
      context.strokeStyle = palette.accent;
      context.lineWidth = 3;
      context.strokeRect(x + 1, y + 1, width - 2, height - 2);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Frame} frame
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  paintLabel(context, frame, x, y, room) {
    const { tree, palette } = this.scene;
    const { about } = tree.forest.profile;
    const func = tree.forest.functions[frame.func];
    context.font = (func.inlined || func.kind === "merged" ? "italic " : "") + palette.font;

    const used = drawName(context, func, x, y, room);
    if (room - used < 64) return;
    const amount = about.diff
      ? formatChange(changeOf(frame.sums, about.noise_deviations).amount, about.unit)
      : formatAmount(frame.sums[WIDTH], about.unit);
    context.font = palette.font;
    context.globalAlpha *= 0.62;
    context.fillText(amount, x + used + 8, y);
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const { x, y } = this.scroller.pointOf(event);
    const weight = this.origin + x / this.scale;
    const row = this.rows[Math.floor(y / FRAME_HEIGHT)];
    return (
      row?.find(({ offset, sums }) => weight >= offset && weight < offset + sums[WIDTH]) ?? null
    );
  }

  /**
   * @param {Frame | null} frame
   * @param {{clientX: number, clientY: number}} at
   */
  point(frame, at) {
    if (frame !== this.cursor) this.scroller.repaint();
    this.cursor = frame;
    this.scroller.host.style.cursor = frame ? "pointer" : "";
    if (frame) showTooltip(describeFrame(this.scene, frame), at);
    else hideTooltip();
  }

  /** @param {Frame | null} frame */
  zoomTo(frame) {
    if (!frame) return;
    const { keys, forest } = this.scene;
    const key = isCode(forest.functions[frame.func]) ? keys.keys[frame.func] : "";
    this.update({ zoom: keys.pathOf(frame), function: key });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    // A zoom from elsewhere may have left the cursor's frame out of the picture.
    const { cursor } = this;
    const from = cursor && this.rows[cursor.depth]?.includes(cursor) ? cursor : this.scene.zoom;
    const row = this.rows[from.depth] ?? [];
    /** @type {Record<string, Frame | null | undefined>} */
    const moves = {
      ArrowUp: from.parent,
      ArrowDown: this.rows[from.depth + 1]?.find(({ parent }) => parent === from),
      ArrowLeft: row[row.indexOf(from) - 1],
      ArrowRight: row[row.indexOf(from) + 1],
    };
    if (event.key === "Enter") this.zoomTo(from);
    if (!(event.key in moves)) return;
    event.preventDefault();
    const frame = moves[event.key] ?? from;
    const { host } = this.scroller;
    const bottom = (frame.depth + 1) * FRAME_HEIGHT;
    this.scroller.reveal(bottom - FRAME_HEIGHT, bottom);
    const { left, top } = host.getBoundingClientRect();
    this.point(frame, {
      clientX: left + this.edgesOf(frame)[0],
      clientY: top + bottom - host.scrollTop - 12,
    });
    byId("status").textContent = byId("tooltip").innerText.replace(/\s*\n\s*/g, " ");
  }
}
