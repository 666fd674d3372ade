// What the flame graph and the timeline share of drawing.

/**
 * Clears a canvas at the screen's resolution, to be drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function beginDrawing(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.height !== down) canvas.height = down;
  canvas.width = across;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = "middle";
  // Any spacing turns ligatures off, which would make a times sign of the x in 0x10.
  context.letterSpacing = "0.01px";
  return context;
}

/**
 * Draws as much of `text` as fits in `room`, and gives the width that it took.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
export function drawFitted(context, text, x, y, room) {
  let shown = text;
  let { width } = context.measureText(shown);
  for (let length = text.length; width > room;) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    if (length < 2) return 0;
    shown = `${text.slice(0, length)}…`;
    width = context.measureText(shown).width;
  }
  context.fillText(shown, x, y);
  return width;
}

/**
 * The same for a function's short name. Its scopes give way first, from the outermost.
 * @param {CanvasRenderingContext2D} context
 * @param {{short: string, scope: number}} func
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
export function drawName(context, { short, scope }, x, y, room) {
  const fits = (/** @type {string} */ text) => context.measureText(text).width <= room;
  if (!scope || fits(short)) return drawFitted(context, short, x, y, room);
  const tails = [...short.slice(0, scope).matchAll(/::|[./]/g)].map(
    ({ index, 0: separator }) => `…${short.slice(index + separator.length)}`,
  );
  return drawFitted(context, tails.find(fits) ?? short.slice(scope), x, y, room);
}

/**
 * Diagonal stripes, which tell waiting apart without the help of colour.
 * @param {CanvasRenderingContext2D} context
 * @param {string} ground
 * @param {string} stripe
 */
export function hatching(context, ground, stripe) {
  const tile = document.createElement("canvas");
  tile.width = tile.height = 6;
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  pen.fillStyle = ground;
  pen.fillRect(0, 0, 6, 6);
  pen.fillStyle = stripe;
  for (let y = 0; y < 6; y++) for (const x of [5 - y, (6 - y) % 6]) pen.fillRect(x, y, 1, 1);
  return context.createPattern(tile, "repeat") ?? ground;
}

/** A scrolling element whose canvas draws only what is in view. */
export class Scroller {
  /**
   * @param {HTMLElement} host
   * @param {() => void} paint
   */
  constructor(host, paint) {
    this.host = host;
    this.canvas = /** @type {HTMLCanvasElement} */ (host.firstElementChild);
    this.filler = /** @type {HTMLElement} */ (host.lastElementChild);
    this.paint = paint;
    this.pending = false;
    /** @type {[number, number] | null} What to scroll to, once the content has its height. */
    this.wanted = null;
    host.addEventListener("scroll", () => this.repaint());
    new ResizeObserver(() => this.repaint()).observe(host);
  }

  /** Paints before the next frame is shown, however often it is called until then. */
  repaint() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      if (this.host.clientWidth) this.paint();
    });
  }

  /**
   * Gives a cleared context whose coordinates are those of the whole content.
   * @param {number} contentHeight
   */
  begin(contentHeight) {
    const width = this.host.clientWidth;
    const height = Math.floor(this.host.getBoundingClientRect().height);
    this.canvas.style.cssText = `width: ${width}px; height: ${height}px`;
    this.filler.style.height = `${Math.max(0, contentHeight - height)}px`;
    if (this.wanted) this.reveal(...this.wanted);
    this.wanted = null;
    const context = beginDrawing(this.canvas, width, height);
    context.translate(0, -Math.round(this.host.scrollTop));
    return context;
  }

  /**
   * The first row in view, and the one after the last.
   * @param {number} rowHeight
   * @param {number} count
   */
  rowsInView(rowHeight, count) {
    const { scrollTop, clientHeight } = this.host;
    const end = Math.min(count, Math.ceil((scrollTop + clientHeight) / rowHeight));
    return [Math.max(0, Math.floor(scrollTop / rowHeight)), end];
  }

  /**
   * Scrolls no further than is needed to show the stretch from `top` to `bottom`.
   * @param {number} top
   * @param {number} bottom
   */
  reveal(top, bottom) {
    const { scrollTop, clientHeight } = this.host;
    this.host.scrollTop = Math.min(top, Math.max(scrollTop, bottom - clientHeight));
  }

  /**
   * The same, for content that is yet to be painted.
   * @param {number} top
   * @param {number} bottom
   */
  revealLater(top, bottom) {
    this.wanted = [top, bottom];
    this.repaint();
  }

  /** @param {MouseEvent} event */
  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top + this.host.scrollTop };
  }
}
