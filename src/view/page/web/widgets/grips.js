// The borders between panes, which the pointer or the arrow keys move.
import { byId, trackDrag } from "./dom.js";

const GRIP_STEP = 22;
const PANE_LEAST = 44;

/** @param {HTMLElement} grip It names its pane in `aria-controls`. */
function bindGrip(grip) {
  const pane = byId(grip.getAttribute("aria-controls") ?? "");
  const sign = grip.compareDocumentPosition(pane) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1;
  // The style decides whether the panes lie side by side, and how large one may be.
  const isUpright = () => grip.offsetHeight > grip.offsetWidth;
  const sizeOfPane = () => (isUpright() ? pane.offsetWidth : pane.offsetHeight);
  const resize = (/** @type {number} */ size) =>
    pane.style.setProperty(isUpright() ? "--width" : "--height", `${Math.max(PANE_LEAST, size)}px`);

  grip.addEventListener("pointerdown", (press) => {
    const size = sizeOfPane();
    const axis = isUpright() ? "clientX" : "clientY";
    trackDrag(press, (event) => resize(size + sign * (event[axis] - press[axis])));
  });
  grip.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    resize(sizeOfPane() + sign * step * GRIP_STEP);
  });
  grip.addEventListener("dblclick", () => {
    for (const name of ["--width", "--height"]) pane.style.removeProperty(name);
  });
  grip.title = "Drag to resize";
}

export function bindGrips() {
  for (const grip of document.querySelectorAll(".grip"))
    bindGrip(/** @type {HTMLElement} */ (grip));
}
