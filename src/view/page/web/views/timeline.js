// The task timeline. The overview always shows the whole run, and the lanes the chosen span.
import { formatTime, spanText } from "../data/clock.js";
import { formatAmount } from "../data/format.js";
import { imageKey, laneLevel, laneWeight } from "../data/lanes.js";
import { formatTimes, timesOf } from "../data/links.js";
import { Scroller, beginDrawing } from "../widgets/canvas.js";
import { byId, hideTooltip, showTooltip, summary, trackDrag } from "../widgets/dom.js";
import { describeStall } from "./stall.js";
import { LANE_HEIGHT, LANE_INDENT, Track, drawActivity, drawAxis, drawLane } from "./tracks.js";

/** @import { Lane } from "../data/lanes.js" */
/** @import { Life } from "../data/profile.js" */
/** @import { Stall } from "../data/stalls.js" */
/** @import { Scene } from "../scene.js" */
/** @import { State, Update } from "../state.js" */

/** Pixels that the pointer may be off by: a drag must be longer, a mark may be as far. */
const POINTER_SLACK = 5;

export class TimelineView {
  /**
   * @param {Scene} scene
   * @param {Update} update
   */
  constructor(scene, update) {
    this.about = scene.about;
    this.scene = scene;
    this.update = update;
    this.overview = /** @type {HTMLCanvasElement} */ (byId("overview"));
    this.scroller = new Scroller(byId("lanes"), () => this.paint());
    /** @type {Lane[]} */
    this.rows = [];
    /** @type {Scene | null} Null until the first is shown. */
    this.shown = null;
    this.cursor = -1;
    /** @type {Life | null} What is being dragged over. */
    this.brush = null;
    this.width = 0;

    const { host, canvas } = this.scroller;
    this.overview.addEventListener("pointerdown", (event) => this.drag(event, true));
    canvas.addEventListener("pointerdown", (event) => this.drag(event, false));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.moveCursor(-1));
    host.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {Scene} scene */
  show(scene) {
    const old = this.shown;
    const { lane, stall, weights, palette, state } = (this.scene = this.shown = scene);
    const isNew = (/** @type {keyof State} */ key) => state[key] !== old?.state[key];
    const isRelisted = isNew("laneGroup") || isNew("laneOrder") || isNew("laneSearch");
    const sought = stall && isNew("stall") ? this.laneOf(stall) : isNew("lane") && lane;
    const looksOther =
      isNew("lane") || isNew("stall") || weights !== old?.weights || palette !== old.palette;
    if (!isRelisted && !looksOther) return;
    for (let above = sought && sought.parent; above; above = above.parent) above.open = true;
    if (sought || isNew("laneGroup")) this.fit();
    this.list();
    const row = sought ? this.rows.indexOf(sought) : -1;
    if (row >= 0) this.scroller.revealLater(row * LANE_HEIGHT, (row + 1) * LANE_HEIGHT);
    else if (isRelisted) this.scroller.revealLater(0, 0);
  }

  /** @param {Stall} stall */
  laneOf(stall) {
    const { lanes, stalls, state } = this.scene;
    /** @type {(lane: Lane) => Lane[]} */
    const withInner = (lane) => [lane, ...lane.children.flatMap(withInner)];
    return lanes.top[state.laneGroup]
      .flatMap(withInner)
      .find((lane) => stalls.inRow(lane).includes(stall));
  }

  /** @param {boolean} whole Without the span and the search. */
  rowsOf(whole) {
    const { lanes, weights, state } = this.scene;
    const search = whole ? "" : state.laneSearch;
    const span = this.track(whole);
    return lanes.rows({ group: state.laneGroup, order: state.laneOrder, search, span, weights });
  }

  list() {
    const held = this.rows[this.cursor];
    this.rows = this.rowsOf(false);
    this.cursor = this.rows.indexOf(held);
    this.scroller.repaint();
  }

  /** The pane keeps its height under a filter, so that the graph does not jump. */
  fit() {
    this.scroller.host.style.setProperty(
      "--fit",
      `${this.rowsOf(true).length * LANE_HEIGHT + 2}px`,
    );
  }

  /** @param {boolean} whole */
  track(whole) {
    /** @type {[number, number]} */
    const slices = whole ? [0, this.about.slice_count] : this.scene.slices;
    return new Track(this.about, slices, this.width);
  }

  paint() {
    const { palette, lane: picked } = this.scene;
    this.width = this.scroller.host.clientWidth;
    const context = this.scroller.begin(this.rows.length * LANE_HEIGHT);
    const track = this.track(false);
    byId("lane-tools").style.width = `${track.left}px`;
    const [first, end] = this.scroller.rowsInView(LANE_HEIGHT, this.rows.length);
    context.font = palette.font;
    for (let row = first; row < end; row++) {
      const lane = this.rows[row];
      const top = row * LANE_HEIGHT;
      context.fillStyle = lane === picked ? palette.chosen : palette.hover;
      if (lane === picked || row === this.cursor)
        context.fillRect(0, top, track.right + 6, LANE_HEIGHT);
      drawLane(context, track, this.scene, lane, top);
      const image = lane.images.find((one) => imageKey(lane, one) === picked?.key);
      if (image) this.paintSpan(context, track, image, top, LANE_HEIGHT);
    }
    context.fillStyle = palette.muted;
    if (!this.rows.length) context.fillText("No lane here", 12 + LANE_INDENT, LANE_HEIGHT / 2);
    if (this.brush) this.paintSpan(context, track, this.brush, 0, this.rows.length * LANE_HEIGHT);
    this.paintOverview(this.brush ?? track);
  }

  /** @param {Life} span */
  paintOverview(span) {
    const { palette, lanes, lane, state } = this.scene;
    const { clientWidth, clientHeight } = this.overview;
    const context = beginDrawing(this.overview, clientWidth, clientHeight);
    const track = this.track(true);
    const whole = span.start === track.start && span.end === track.end;
    const box = { baseline: clientHeight, height: clientHeight - 21 };
    context.font = palette.font;
    drawAxis(context, track, palette, clientHeight);
    drawActivity(context, track, palette, lanes.batchesOf(lane, state.spent), box);
    if (!whole) this.paintSpan(context, track, span, 0, clientHeight);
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
      const last = Math.ceil(track.timeAt(Math.max(from, to)) / slice_duration);
      const end = Math.max(last, first + 1);
      this.brush =
        dragged && !released ? { start: first * slice_duration, end: end * slice_duration } : null;
      this.scroller.repaint();
      if (!released) return;
      if (dragged) this.update({ span: formatTimes(timesOf(this.about, [first, end])) });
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
      x >= track.left &&
      start <= track.end &&
      end >= track.start &&
      x >= track.xOf(start) - slack &&
      x <= track.xOf(end) + slack;
    const imageWithin = (/** @type {number} */ slack) =>
      lane?.images.findLast(({ start, end }) => near(start, end, slack));
    const title = lane?.images
      .flatMap(({ titles }) => titles)
      .findLast(({ start, end }) => near(start, end, 0) || x < track.left);
    // A stall's bar is in the lower half. Above it an image can be chosen, where there is one.
    const isAtFoot = y % LANE_HEIGHT >= LANE_HEIGHT / 2 || !lane?.images.length;
    const stalls =
      lane && isAtFoot && this.scene.state.spent !== "cpu" ? this.scene.stalls.inRow(lane) : [];
    const stall =
      stalls.find(({ start, end }) => near(start, end, 0)) ??
      stalls.find(({ start, end }) => near(start, end, 2));
    const rename = lane?.renames.find(({ time }) => near(time, time, POINTER_SLACK));
    return {
      x,
      row,
      lane,
      rename,
      title,
      stall,
      image: imageWithin(0) ?? imageWithin(POINTER_SLACK),
    };
  }

  /** @param {MouseEvent} event */
  click(event) {
    const { x, lane, image, stall } = this.hit(event);
    if (!lane) return;
    if (lane.children.length && x < 12 + LANE_INDENT * (laneLevel(lane) + 1))
      this.unfold(lane, !lane.open);
    else if (stall)
      this.update({
        stall: stall === this.scene.stall ? "" : this.scene.stalls.keyOf(stall),
        table: "",
      });
    else this.choose(image ? imageKey(lane, image) : lane.key);
  }

  /** @param {string} key */
  choose(key) {
    this.update({ lane: key === this.scene.state.lane ? "" : key, zoom: "" });
  }

  /**
   * @param {Lane} lane
   * @param {boolean} open
   */
  unfold(lane, open) {
    lane.open = open;
    this.fit();
    this.list();
  }

  /** @param {number} row */
  moveCursor(row) {
    if (row !== this.cursor) this.scroller.repaint();
    this.cursor = row;
    hideTooltip();
  }

  /** @param {Lane} lane */
  totalOf(lane) {
    return formatAmount(laneWeight(lane, this.scene.weights), this.about.unit);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const { row, lane, image, rename, title, stall } = this.hit(event);
    this.moveCursor(row);
    this.scroller.host.style.cursor = lane ? "pointer" : "";
    if (!lane || this.brush) return;
    if (stall && !rename) return showTooltip(describeStall(this.scene, stall), event);
    const shown = (image && this.scene.lanes.byKey.get(imageKey(lane, image))) ?? lane;
    /** @type {[string, string][]} */
    const facts = [["Total", this.totalOf(shown)]];
    if (image) {
      const unseen =
        image.began_in_view || image.origin.startsWith("running") ? "" : ", outside the time shown";
      facts.push(["Began by", image.origin + unseen], ["Ran", spanText(this.about, image)]);
    }
    if (title) facts.push(["Title", title.text]);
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
      const reached = this.rows[this.cursor];
      byId("status").textContent = `${reached.name}, ${reached.detail}: ${this.totalOf(reached)}`;
    } else if (lane && open !== undefined && !event.altKey) this.unfold(lane, open);
    else if (lane && event.key === "Enter") this.choose(lane.key);
    else return;
    event.preventDefault();
  }
}
