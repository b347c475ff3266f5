// Finding a control again after a framework has drawn it anew, when it has no id, name or label to go by.

import { parentOf, squash } from "./dom.js";

const LEVELS = 8;

/** @type {WeakMap<Element, {context: string, places: {ancestor: Element, index: number, count: number}[]}>} */
const known = new WeakMap();

/**
 * @param {Element} ancestor
 * @param {Element} field
 */
const sameKind = (ancestor, field) =>
  [...Element.prototype.getElementsByTagName.call(ancestor, field.localName)].filter(
    (each) => each.getAttribute("type") === field.getAttribute("type") && each.role === field.role,
  );

/** @param {Element} field The nearest words around it, which tell its row from the next. Counters may change. */
function contextOf(field) {
  for (let each = parentOf(field), level = 0; each && level < 3; each = parentOf(each), level++) {
    const words = squash(each.textContent.slice(0, 200).replace(/\d+/g, ""));
    if (words) return words;
  }
  return "";
}

/** @param {Element} field Notes where it stands, for `redrawn`. */
export function notePlace(field) {
  if (field.id || field.getAttribute("name")) return;
  const places = [];
  for (let ancestor = parentOf(field); ancestor && places.length < LEVELS; ancestor = parentOf(ancestor)) {
    const twins = sameKind(ancestor, field);
    if (twins.length > 200) break;
    places.push({ ancestor, index: twins.indexOf(field), count: twins.length });
  }
  known.set(field, { context: contextOf(field), places });
}

/**
 * The control that now stands in the place of a removed one, among as many others and beside the same words.
 * @param {Element} field
 * @returns {Element | null}
 */
export function redrawn(field) {
  const { context, places = [] } = known.get(field) ?? {};
  const place = places.find((each) => each.ancestor.isConnected);
  const twins = place ? sameKind(place.ancestor, field) : [];
  const twin = place && twins.length === place.count ? twins[place.index] : undefined;
  return twin && (twins.length === 1 || contextOf(twin) === context) && (twins.length > 1 || twin.getAttribute("placeholder") === field.getAttribute("placeholder")) ? twin : null;
}
