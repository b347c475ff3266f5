// What page/targets.py asks in order to choose among elements, and to wait for one.

import { checkEnabled, modalOver, rectsOf } from "./aim.js";
import { labelElements, labellingElements, labelText } from "./aria.js";
import { attached, Problem } from "./core.js";
import { closest, contains, CONTROL, descendants, isInert, matches, parentOf, queryAll, squash, textOf } from "./dom.js";
import { describe } from "./queries.js";
import { api } from "./registry.js";
import { renderedTexts, smallestWithText, withoutSpaces, withRowText } from "./row-text.js";
import { isPlaywrightSelector } from "./selector-parser.js";
import { hasVisibleBox } from "./selectors.js";

const LISTED_MATCHES = 10;
// Long enough that a secret is still whole when it is redacted.
const DESCRIPTION_LENGTH = 4000;

/**
 * @param {Element[]} elements
 * @param {Element | string | null} inside
 */
function keepInside(elements, inside) {
  if (inside === null) return elements;
  if (typeof inside === "string") return withRowText(elements, inside);
  return elements.filter((element) => element !== inside && contains(inside, element));
}

/** @param {Element} element The text of the nearest box that says more than the element does. */
function textAround(element) {
  const own = squash(textOf(element));
  for (let each = parentOf(element); each && each !== document.body; each = parentOf(each)) {
    const text = squash(textOf(each));
    if (text !== own) return text;
  }
  return "";
}

/**
 * @param {string} selector
 * @param {Element | string | null} inside
 * @param {number | null} nth
 */
api.findAll = (selector, inside, nth) => {
  const all = keepInside(queryAll(selector), inside);
  const plain = !isPlaywrightSelector(selector) && inside === null;
  const visible = plain ? [] : all.filter(hasVisibleBox);
  const found = visible.length ? visible : all;
  const listed = nth === null ? found.slice(0, LISTED_MATCHES) : found.slice(nth, nth + 1 || undefined);
  return {
    all: all.length,
    matches: found.length,
    elements: listed.map((element) => ({
      ...describe(element),
      text: listed.length > 1 ? squash(textOf(element)).slice(0, DESCRIPTION_LENGTH) : "",
      around: listed.length > 1 ? textAround(element).slice(0, DESCRIPTION_LENGTH) : "",
    })),
  };
};

/**
 * @param {Element | string} inside
 * @param {Element[]} elements
 */
api.areInside = (inside, ...elements) => {
  const kept = new Set(keepInside(elements, inside));
  return elements.map((element) => kept.has(element));
};

api.controlLabels = () =>
  descendants(document)
    .filter((element) => matches(element, `${CONTROL},[role=textbox],[role=searchbox],[role=listbox],[role=slider],[role=spinbutton]`))
    .map((element) => ({
      node: element,
      labels: [
        ...[...labelElements(element), ...labellingElements(element)].map((label) => labelText(label, element)),
        ...["placeholder", "aria-placeholder", "data-placeholder"].map((name) => element.getAttribute(name)),
      ].filter(Boolean),
    }))
    .filter(({ labels }) => labels.length);

/** @param {string} text A part of a control's text does not count: "Delete" is not "<b>Delete</b> all". */
api.showingText = (text) => {
  const [texts, wanted] = [renderedTexts(), withoutSpaces(text)];
  const passes = (/** @type {string} */ each) => withoutSpaces(each) === wanted;
  return smallestWithText(texts, passes)
    .map((element) => closest(element, CONTROL) ?? element)
    .filter((element) => passes(texts.get(element) ?? "") && hasVisibleBox(element));
};

/**
 * @param {Element} element
 * @param {string} purpose
 */
function requireUsable(element, purpose) {
  if (purpose === "click" || purpose === "point") {
    const aim = api.aim(element, { enabled: purpose === "click", scroll: false });
    if (aim.boxless) throw new Problem("hidden");
    if (!aim.spot || aim.receiver) throw new Problem("covered");
  } else if (purpose === "read" || purpose === "container") {
    if (!hasVisibleBox(element)) throw new Problem("hidden");
  } else if (purpose !== "exist") {
    const field = api.field(element).node;
    checkEnabled(field);
    if (isInert(field)) throw new Problem("inert");
    if (purpose === "fill") return void api.checkFill(field, "");
    // Libraries hide these, and draw something else in their place.
    if (!rectsOf(element).length && !matches(field, "select,input[type=file]")) throw new Problem("hidden");
    if (modalOver(field) && api.aim(element, { enabled: false, scroll: false }).receiver) throw new Problem("covered");
  }
}

/**
 * @param {Element} element
 * @param {string} purpose
 */
api.obstacle = (element, purpose) => {
  try {
    requireUsable(attached(element), purpose);
    return null;
  } catch (error) {
    if (error instanceof Problem) return error.problem;
    throw error;
  }
};
