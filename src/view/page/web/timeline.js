// The task timeline. The overview always shows the whole run, and the lanes the chosen span.
import { Scroller, beginDrawing } from "./canvas.js";
import { formatTime } from "./clock.js";
import { byId, hideTooltip, showTooltip, summary, trackDrag } from "./dom.js";
import { formatAmount } from "./format.js";
import { laneLevel } from "./lanes.js";
import { LANE_HEIGHT, LANE_INDENT, Track, drawActivity, drawAxis, drawLane } from "./tracks.js";

/** @import { Lane, Lanes } from "./lanes.js" */
/** @import { Palette } from "./palette.js" */
/** @import { Description, Life } from "./profile.js" */
/** @import { Update } from "./state.js" */

/** @typedef {{chosen: string, slices: [number, number], palette: Palette}} TimelineScene */

/** Pixels that the pointer may be off by: a drag must be longer, a mark may be as far. */
const POINTER_SLACK = 5;

export class TimelineView {
  /**
   * @param {Description} about
   * @param {Lanes} lanes
   * @param {TimelineScene} scene
   * @param {Update} update
   */
  constructor(about, lanes, scene, update) {
    this.about = about;
    this.lanes = lanes;
    this.scene = scene;
    this.update = update;
    this.overview = /** @type {HTMLCanvasElement} */ (byId("overview"));
    this.scroller = new Scroller(byId("lanes"), () => this.paint());
    this.rows = lanes.rows(this.track(true));
    this.cursor = -1;
    /** @type {Life | null} What is being dragged over. */
    this.brush = null;
    this.resized = false;

    const { host, canvas } = this.scroller;
    this.overview.addEventListener("pointerdown", (event) => this.drag(event, true));
    canvas.addEventListener("pointerdown", (event) => this.drag(event, false));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.moveCursor(-1));
    host.addEventListener("keydown", (event) => this.press(event));
    byId("timeline-grip").addEventListener("pointerdown", (press) =>
      trackDrag(press, ({ clientY }) => {
        this.resized = true;
        const height = Math.min(clientY, innerHeight - 160) - host.getBoundingClientRect().top;
        host.style.height = `${Math.max(LANE_HEIGHT, height)}px`;
      }),
    );
  }

  /** @param {TimelineScene} scene */
  show(scene) {
    if (scene.chosen !== this.scene.chosen) {
      for (let lane = this.lanes.byKey.get(scene.chosen)?.parent; lane; lane = lane.parent)
        lane.open = true;
    }
    this.scene = scene;
    this.rows = this.lanes.rows(this.track(false));
    if (!this.resized) {
      const most = Math.max(3, Math.floor((innerHeight * 0.23) / LANE_HEIGHT)) + 0.5;
      const count = Math.min(most, this.lanes.rows(this.track(true)).length);
      this.scroller.host.style.height = `${count * LANE_HEIGHT + 2}px`;
    }
    this.scroller.repaint();
  }

  /** @param {boolean} whole */
  track(whole) {
    /** @type {[number, number]} */
    const slices = whole ? [0, this.about.slice_count] : this.scene.slices;
    return new Track(this.about, slices, this.scroller.host.clientWidth);
  }

  paint() {
    const { palette, chosen } = this.scene;
    const context = this.scroller.begin(this.rows.length * LANE_HEIGHT);
    const track = this.track(false);
    const picked = this.lanes.byKey.get(chosen);
    const image = chosen.startsWith("image:") ? picked : undefined;
    const [first, end] = this.scroller.rowsInView(LANE_HEIGHT, this.rows.length);
    context.font = palette.font;
    for (let row = first; row < end; row++) {
      const lane = this.rows[row];
      const top = row * LANE_HEIGHT;
      context.fillStyle = lane === picked ? palette.chosen : palette.hover;
      if (lane === picked || row === this.cursor)
        context.fillRect(0, top, track.right + 6, LANE_HEIGHT);
      drawLane(context, track, palette, lane, top);
      if (lane === image?.parent) this.paintSpan(context, track, image.lives[0], top, LANE_HEIGHT);
    }
    if (this.brush) this.paintSpan(context, track, this.brush, 0, this.rows.length * LANE_HEIGHT);
    this.paintOverview(this.brush ?? track);
  }

  /** @param {Life} span */
  paintOverview(span) {
    const { palette, chosen } = this.scene;
    const { clientWidth, clientHeight } = this.overview;
    const context = beginDrawing(this.overview, clientWidth, clientHeight);
    const track = this.track(true);
    const whole = span.start === track.start && span.end === track.end;
    const box = { baseline: clientHeight, height: clientHeight - 21 };
    context.font = palette.font;
    drawAxis(context, track, palette, clientHeight);
    drawActivity(context, track, palette, this.lanes.batchesOf(chosen), box);
    if (!whole) this.paintSpan(context, track, span, 0, clientHeight);
    context.fillStyle = palette.muted;
    context.fillText(
      whole ? "Drag to choose a span of time" : `Lanes below: ${spanText(this.about, span)}`,
      12,
      35,
      track.left - 20,
    );
    context.font = `600 ${palette.font}`;
    context.fillStyle = palette.text;
    context.fillText("Timeline", 12, 17);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Track} track
   * @param {Life} span
   * @param {number} top
   * @param {number} height
   */
  paintSpan(context, track, span, top, height) {
    const [left, right] = [Math.round(track.xOf(span.start)), Math.round(track.xOf(span.end))];
    context.fillStyle = this.scene.palette.chosen;
    context.fillRect(left, top, right - left, height);
    context.fillStyle = this.scene.palette.accent;
    for (const x of [left, right]) context.fillRect(x - 1, top, 2, height);
  }

  /**
   * @param {PointerEvent} press
   * @param {boolean} overview
   */
  drag(press, overview) {
    if (press.button) return;
    const track = this.track(overview);
    const from = this.scroller.pointOf(press).x;
    const { slice_duration } = this.about;
    trackDrag(press, (event, released) => {
      const to = this.scroller.pointOf(event).x;
      const dragged = Math.max(from, to) > track.left && Math.abs(to - from) > POINTER_SLACK;
      const first = Math.floor(track.timeAt(Math.min(from, to)) / slice_duration);
      const end = Math.ceil(track.timeAt(Math.max(from, to)) / slice_duration);
      this.brush =
        dragged && !released ? { start: first * slice_duration, end: end * slice_duration } : null;
      this.scroller.repaint();
      if (!released) return;
      if (dragged) this.update({ span: `${first}-${end}` });
      else if (overview) this.update({ span: "" });
      else this.click(event);
    });
  }

  /** @param {MouseEvent} event */
  hit(event) {
    const { x, y } = this.scroller.pointOf(event);
    const track = this.track(false);
    const row = Math.floor(y / LANE_HEIGHT);
    const lane = /** @type {Lane | undefined} */ (this.rows[row]);
    /** @type {(start: number, end: number, slack: number) => boolean} */
    const near = (start, end, slack) =>
      start <= track.end &&
      end >= track.start &&
      x >= track.xOf(start) - slack &&
      x <= track.xOf(end) + slack;
    const imageWithin = (/** @type {number} */ slack) =>
      lane?.images.findLast(({ start, end }) => near(start, end, slack));
    const rename = lane?.renames.find(({ time }) => near(time, time, POINTER_SLACK));
    return { x, row, lane, rename, image: imageWithin(0) ?? imageWithin(POINTER_SLACK) };
  }

  /** @param {MouseEvent} event */
  click(event) {
    const { x, lane, image } = this.hit(event);
    if (!lane) return;
    if (lane.children.length && x < 12 + LANE_INDENT * (laneLevel(lane) + 1))
      this.unfold(lane, !lane.open);
    else this.choose(image ? `image:${image.id}` : lane.key);
  }

  /** @param {string} key */
  choose(key) {
    this.update({ lane: key === this.scene.chosen ? "" : key, zoom: "" });
  }

  /**
   * @param {Lane} lane
   * @param {boolean} open
   */
  unfold(lane, open) {
    lane.open = open;
    this.show(this.scene);
  }

  /** @param {number} row */
  moveCursor(row) {
    if (row !== this.cursor) this.scroller.repaint();
    this.cursor = row;
    hideTooltip();
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const { row, lane, image, rename } = this.hit(event);
    this.moveCursor(row);
    this.scroller.host.style.cursor = lane ? "pointer" : "";
    if (!lane || this.brush) return;
    const shown = (image && this.lanes.byKey.get(`image:${image.id}`)) ?? lane;
    /** @type {[string, string][]} */
    const facts = [["Total", formatAmount(shown.weight, this.about.unit)]];
    if (image) facts.push(["Began by", image.origin], ["Ran", spanText(this.about, image)]);
    if (rename) {
      const moment = formatTime(this.about, rename.time, this.about.slice_duration);
      const doubt = rename.doubtful ? " (it may have been an exec)" : "";
      facts.push(["Renamed", `from ${rename.from} to ${rename.to} at ${moment}${doubt}`]);
    }
    showTooltip(summary(shown.name, [shown.detail, image?.command ?? ""], facts), event);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const lane = /** @type {Lane | undefined} */ (this.rows[this.cursor]);
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const open = { ArrowLeft: false, ArrowRight: true }[event.key];
    if (step && this.rows.length) {
      this.moveCursor(Math.max(0, Math.min(this.rows.length - 1, this.cursor + step)));
      this.scroller.reveal(this.cursor * LANE_HEIGHT, (this.cursor + 1) * LANE_HEIGHT);
      byId("status").textContent =
        `${this.rows[this.cursor].name}, ${this.rows[this.cursor].detail}`;
    } else if (lane && open !== undefined && !event.altKey) this.unfold(lane, open);
    else if (lane && event.key === "Enter") this.choose(lane.key);
    else return;
    event.preventDefault();
  }
}

/**
 * @param {Description} about
 * @param {Life} span
 */
export function spanText(about, { start, end }) {
  return [start, end].map((time) => formatTime(about, time, about.slice_duration)).join(" – ");
}
