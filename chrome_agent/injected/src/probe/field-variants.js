// Which way of filling a target needs, beyond entering text in a field.

import { closest, isElement, matches, parentOf, squash, textOf } from "./dom.js";
import { holdsCode, isInputProxy, isTerminal } from "./input-proxies.js";
import { describe } from "./queries.js";
import { api } from "./registry.js";
import { codeBoxes, dateSegments } from "./split-fields.js";

const CELL = "[role=gridcell],[role=cell],td";
const RANGE = "[role=slider],[role=spinbutton]";

/**
 * @param {Element} target What the caller named.
 * @param {Element} field The control that it stands for, or itself.
 * @param {string} kind
 * @param {string | null} value
 */
export function variantOf(target, field, kind, value) {
  if (kind === "check" || kind === "select" || kind === "native") return null;
  if (isInputProxy(field)) return isTerminal(field) ? "terminal" : "code";
  if (value === null) return null;
  const isOneNumber = /^\s*-?\d+\s*$/.test(value) && matches(target, RANGE);
  if (!isOneNumber && target !== document.body && dateSegments(target).length) return "segments";
  if (value.length > 1 && codeBoxes(target).length >= value.length) return "boxes";
  if (kind === "text") return null;
  if (rangeIn(target)) return "range";
  if (target instanceof HTMLElement && target.isContentEditable && parentOf(target)?.isContentEditable) return "block";
  if (kind === "editor") return holdsCode(field) ? "code" : null;
  return closest(target, CELL) ? "cell" : null;
}

/** @param {Element} element The slider or spin button that it is, or the only one in it. */
function rangeIn(element) {
  if (matches(element, RANGE)) return element;
  const inside = element === document.body ? [] : element.querySelectorAll(RANGE);
  return inside.length === 1 ? inside[0] : null;
}

api.rangeState = (/** @type {Element} */ element) => {
  const range = element.isConnected ? rangeIn(element) : null;
  if (!range) return null;
  const [now, min, max] = [range.ariaValueNow, range.ariaValueMin, range.ariaValueMax].map((each) => (each ? Number(each) : null));
  return { ...describe(range), now, min, max, disabled: Boolean(closest(range, "[aria-disabled=true],[aria-readonly=true],[inert]")) };
};

/** @type {WeakMap<Element, {parent: Element, index: number}[]>} Where each noted element stood, level by level. */
const positions = new WeakMap();

/** @param {Element} element */
function notePosition(element) {
  const steps = [];
  for (let each = element; each.parentElement && steps.length < 4; each = each.parentElement) {
    steps.push({ parent: each.parentElement, index: [...each.parentElement.children].indexOf(each) });
  }
  positions.set(element, steps);
}

/** @param {Element} element Itself, or what an editor or a grid has drawn in its place. */
function atSamePosition(element) {
  if (element.isConnected) return element;
  const steps = positions.get(element) ?? [];
  const level = steps.findIndex((step) => step.parent.isConnected);
  /** @type {Element | undefined} */
  let found = steps[level]?.parent;
  for (const { index } of steps.slice(0, level + 1).reverse()) found = found?.children[index];
  return isElement(found) ? found : undefined;
}

api.gridCell = (/** @type {Element} */ element) => {
  const cell = closest(element, CELL);
  notePosition(cell);
  return describe(cell);
};

api.selectBlock = (/** @type {Element} */ block) => {
  notePosition(block);
  getSelection()?.selectAllChildren(block);
};

// The text of a cell or a block, and of as many blocks after it as the text has further lines.
api.textInPlace = (/** @type {Element} */ element, /** @type {number} */ lines) => {
  const texts = [];
  for (let each = atSamePosition(element) ?? null; each && texts.length < lines; each = each.nextElementSibling) {
    texts.push(...(textOf(each).split("\n").map(squash).filter(Boolean).concat(textOf(each).trim() ? [] : [""])));
  }
  return texts.length ? texts.join("\n") : null;
};
