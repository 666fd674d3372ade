// Keeps the keyboard's place when the element that has it is replaced or hidden.

/** @param {Element | null} target */
function tryFocus(target) {
  if (!(target instanceof HTMLElement) || !target.getClientRects().length) return false;
  target.focus({ preventScroll: true });
  return true;
}

/**
 * After `change`, focus goes to the element with the same `data-key` in the same `data-region`.
 * Without one, it goes to that region's first stop, or to that of the region around it.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const held = document.activeElement;
  const regions = [...document.querySelectorAll("[data-region]")].filter((region) =>
    region.contains(held),
  );
  change();
  if (!(held instanceof HTMLElement) || held === document.body) return;
  // Asking where an element lies would lay out the whole page once more.
  if (held.isConnected && !held.closest("[hidden]")) return;
  const same = held.dataset.key && `[data-key="${CSS.escape(held.dataset.key)}"]`;
  if (same && tryFocus(regions.at(-1)?.querySelector(same) ?? null)) return;
  for (const region of regions.reverse()) {
    if ([...region.querySelectorAll('[tabindex="0"]:not(.grip)')].some(tryFocus)) return;
  }
  tryFocus(document.getElementById("flame"));
}
