// Whether a person could see an element. `shown` in dom.js knows only `display` and `visibility`.

import { attached } from "./core.js";
import { matches, parentOf, rangeRects, shown } from "./dom.js";
import { api } from "./registry.js";
import { strokeRects } from "./shapes.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

/** @param {Box} box Text for screen readers is kept in a box of one pixel each way. */
function hasArea({ left, top, right, bottom }) {
  const sides = [right - left, bottom - top];
  return Math.min(...sides) > 0 && Math.max(...sides) > 1;
}

/**
 * Whether `clip`, `clip-path` or a filter leaves nothing of it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function isErased(element, { clip, clipPath, filter, position }) {
  if (filter.includes("opacity(0)") || /^(circle|ellipse)\(0(px|%)/.test(clipPath)) return true;
  if (clip.startsWith("rect") && /absolute|fixed/.test(position)) {
    const [top, right, bottom, left] = clip.slice(5).split(",").map(parseFloat);
    if (right <= left || bottom <= top) return true;
  }
  const insets = /^inset\(([^()]*?)( round [^)]*)?\)/.exec(clipPath)?.[1].split(" ");
  if (!insets) return false;
  const { width, height } = element.getBoundingClientRect();
  const [top, right = top, bottom = top, left = right] = insets;
  const share = (/** @type {string} */ inset, /** @type {number} */ side) =>
    parseFloat(inset) / (inset.endsWith("%") ? 100 : side);
  return share(top, height) + share(bottom, height) >= 1 || share(left, width) + share(right, width) >= 1;
}

/** @param {CSSStyleDeclaration} style */
const holdsFixed = (style) =>
  style.transform !== "none" || style.filter !== "none" || /paint|layout|strict|content/.test(style.contain);

/**
 * Whether any of `box` is left by the elements around `element`. What can be scrolled to counts as left.
 * @param {Element} element
 * @param {Box} box
 * @param {RegExp} scrolling The values of `overflow` that scroll.
 */
function survivesClipping(element, { left, top, right, bottom }, scrolling) {
  const root = document.documentElement;
  let { position } = getComputedStyle(element);
  for (let inner = element, each = parentOf(element); each && each !== root; inner = each, each = parentOf(each)) {
    if (matches(inner, ":modal,:popover-open")) break;
    const style = getComputedStyle(each);
    if (isErased(each, style)) return false;
    const escapes = position === "fixed" || (position === "absolute" && style.position === "static");
    if (escapes && !holdsFixed(style)) continue;
    position = style.position;
    // The body's overflow is the viewport's, unless the root has one of its own.
    if (each === document.body && getComputedStyle(root).overflow === "visible") continue;
    if (style.overflow === "visible" || /^(inline|contents)$/.test(style.display)) continue;
    const pane = each.getBoundingClientRect();
    if (scrolling.test(style.overflowX)) [left, right] = [pane.left, pane.right];
    else if (style.overflowX !== "visible") [left, right] = [Math.max(left, pane.left), Math.min(right, pane.right)];
    if (scrolling.test(style.overflowY)) [top, bottom] = [pane.top, pane.bottom];
    else if (style.overflowY !== "visible") [top, bottom] = [Math.max(top, pane.top), Math.min(bottom, pane.bottom)];
    if (!hasArea({ left, top, right, bottom })) return false;
  }
  if (position === "fixed") return right > 0 && bottom > 0 && left < innerWidth && top < innerHeight;
  // Nothing can scroll to what is parked before the start of the page.
  return bottom + scrollY > 0 && (right + scrollX > 0 || getComputedStyle(document.body ?? root).direction === "rtl");
}

/**
 * @param {Element} element
 * @param {RegExp} scrolling
 */
function paints(element, scrolling) {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const style = getComputedStyle(element);
  if (isErased(element, style)) return false;
  const own = [...strokeRects(element), element.getBoundingClientRect()].find(hasArea);
  const boxes = own ? [own] : style.overflow === "visible" ? rangeRects(element).filter(hasArea) : [];
  return boxes.some((box) => survivesClipping(element, box, scrolling));
}

/** @param {Element} element Lenient about `overflow: hidden`, since a list may scroll such a pane by script. */
export const isDrawn = (element) => paints(element, /auto|scroll|hidden/);

/** @param {Element} element */
api.isPainted = (element) => {
  if (paints(attached(element), /auto|scroll/)) return true;
  // A checkbox that is styled away is seen as its label.
  const labels = element instanceof HTMLInputElement && /checkbox|radio|file/.test(element.type) ? element.labels : null;
  return shown(element) && [...(labels ?? [])].some((label) => paints(label, /auto|scroll/));
};
