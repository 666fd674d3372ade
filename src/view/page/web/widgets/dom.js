// Elements are only ever made here, from text nodes, so no name can turn into markup.

/** @typedef {Node | string} Content */

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...Content} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} colour */
export function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/** @param {[string, Content][]} facts */
export function definitions(facts) {
  return facts.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]);
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {[string, Content][]} facts
 */
export function summary(title, lines, facts) {
  return element(
    "div",
    "summary",
    element("strong", "", title),
    ...lines.filter(Boolean).map((line) => element("p", "muted", line)),
    ...(facts.length ? [element("dl", "", ...definitions(facts))] : []),
  );
}

/**
 * A command with a button that copies it.
 * @param {{line: string, remark: string}} command
 */
export function commandLine({ line, remark }) {
  const code = element("code", "", line);
  const button = element("button", "", "Copy");
  button.dataset.key = "copy";
  button.addEventListener("click", async () => {
    // Where a page may not write to the clipboard, the selection is ready for Ctrl+C.
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(line);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Ctrl+C";
    }
  });
  const made = element("div", "command", button, code, remark && element("span", "muted", remark));
  made.title = `${line}\n${remark}`.trim();
  return made;
}

/**
 * @param {Node} content
 * @param {{clientX: number, clientY: number}} at
 */
export function showTooltip(content, { clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(content);
  tooltip.hidden = false;
  const { offsetWidth, offsetHeight } = tooltip;
  const x = Math.max(4, Math.min(clientX + 14, innerWidth - offsetWidth - 8));
  const fits = clientY + 20 + offsetHeight < innerHeight;
  const y = Math.max(4, fits ? clientY + 18 : clientY - offsetHeight - 12);
  tooltip.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * Follows the pointer from a press until its release.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent, released: boolean) => void} follow
 */
export function trackDrag(press, follow) {
  const target = /** @type {HTMLElement} */ (press.currentTarget);
  const drag = new AbortController();
  const options = { signal: drag.signal };
  target.setPointerCapture(press.pointerId);
  target.addEventListener("pointermove", (event) => follow(event, false), options);
  target.addEventListener("pointerup", (event) => follow(event, true), options);
  target.addEventListener("lostpointercapture", () => drag.abort(), options);
}
