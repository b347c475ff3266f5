// What an action brought onto the page: nodes that it added, text that it rewrote, and elements that it revealed.

import { nearestMark, PROBABLY } from "./blame.js";
import { closest, descendants, isElement, parentOf, shown } from "./dom.js";
import { onEvents } from "./registry.js";
import { wasHidden } from "./styles.js";
import { watches } from "./watch.js";

const MAX_ROOTS = 60;
const MAX_REVEALED = 2000;
const TRANSPARENT = 0.1;

/** @param {Element} element One that was not rendered and now is. */
export function noteRevealed(element) {
  for (const watch of watches.values()) {
    if (watch.open && watch.revealed.size < MAX_REVEALED) watch.revealed.add(element);
  }
}

/**
 * Finds what the action's attribute changes have revealed, without waiting for the next read of the page to.
 * @param {any} watch
 */
export function checkRevealed(watch) {
  for (const top of [...watch.attributes.keys()].slice(0, MAX_ROOTS)) {
    for (const element of descendants(top, [], 100)) if (wasHidden(element) && shown(element)) noteRevealed(element);
  }
}

// A toast is often in the page all along, and fades in.
onEvents("transitionrun animationstart", (event) => {
  const element = event.composedPath()[0];
  if (!watches.size || event.pseudoElement || (event.propertyName ?? "opacity") !== "opacity") return;
  if (Number(getComputedStyle(element).opacity) < TRANSPARENT) noteRevealed(element);
});

/**
 * The outermost rendered elements whose content is new and is the action's.
 * @param {any} watch
 * @returns {Element[]}
 */
export function appearedRoots(watch) {
  /** @type {Set<Element>} */
  const fresh = new Set();
  for (const [node, rank] of watch.marks) {
    const isText = node.nodeType === Node.TEXT_NODE;
    if (rank < PROBABLY || !node.isConnected || !(isText || watch.added.has(node))) continue;
    const element = isText ? node.data.trim() && parentOf(node) : node;
    if (isElement(element)) fresh.add(element);
  }
  for (const element of watch.revealed) {
    if (element.isConnected && !(nearestMark(watch, element) < PROBABLY)) fresh.add(element);
  }
  const roots = [];
  for (const element of fresh) {
    let above = parentOf(element);
    while (above && !fresh.has(above)) above = parentOf(above);
    if (!above && isRendered(element) && !closest(element, "head") && roots.push(element) >= MAX_ROOTS) break;
  }
  return roots;
}

/** @param {Element} element */
export const isRendered = (element) => shown(element) || getComputedStyle(element).display === "contents";

/** @param {Element} element */
export const isOutOfFlow = (element) => /^(fixed|absolute)$/.test(getComputedStyle(element).position);

/**
 * The nearest element at or above `element` that is drawn over the page and not in its flow.
 * @param {Element} element
 * @param {number} levels How far up to look for `position: absolute`, which layouts use too.
 * @returns {Element | null}
 */
export function floatingLayer(element, levels) {
  for (let each = element; each && each !== document.body; each = parentOf(each), levels--) {
    const { position } = getComputedStyle(each);
    if (position === "fixed" || (position === "absolute" && levels >= 0)) return each;
  }
  return null;
}
