// Grouping the text that appeared into boxes, each of which may be one message.

import { floatingLayer, isOutOfFlow, isRendered } from "./appeared.js";
import { childrenOf, descendants, isElement, matches, parentOf, shown, tagOf } from "./dom.js";

/**
 * @typedef {object} MessageBox
 * @property {Element} element
 * @property {Text[]} texts Its text, less that of its buttons and icons.
 * @property {number} crowd How many boxes appeared with it, itself included.
 */

export const LIVE_REGION = "[role=alert],[role=status],[aria-live=assertive],[aria-live=polite],output";
export const TEXT_FIELD = "input:not([type=hidden],[type=submit],[type=button]),textarea,select,[role=combobox],[role=textbox]";
const MESSAGE_NAME = /alert|toast|snack|notif|notice|banner|flash|message|msg|feedback|callout|error|danger|valid|warn|success/i;
const NAMED = ["alert", "toast", "flash", "message", "notif", "feedback", "error", "danger", "invalid", "warn"]
  .map((word) => `[class*=${word} i]`)
  .join();
// Text in these is a caption, a choice or the user's own, and never the page's answer.
const NOT_A_MESSAGE =
  "button,select,textarea,summary,script,style,svg,[contenteditable]:not([contenteditable=false]),[role=button],[role=option]," +
  "[role=tab],[role^=menuitem],[role=treeitem],[role=switch],[role=checkbox],[role=radio],[role=img],[role=combobox]";
const MAX_MESSAGE_CHARS = 700;
const MAX_MESSAGE_ELEMENTS = 120;
// More text than this is a view. Only what is marked up as a message is looked at in it.
const MAX_TEXTS = 250;

/** @param {Element} element */
export const classOf = (element) => Element.prototype.getAttribute.call(element, "class") ?? "";

/** @param {Element} element */
const looksLikeMessage = (element) =>
  matches(element, `${LIVE_REGION},[role=alertdialog]`) || MESSAGE_NAME.test(`${tagOf(element)} ${classOf(element)}`);

/** @param {Element} element Its text may be a ligature, such as `check_circle`. */
const isIconFont = (element) => /^[a-z_]*$/.test(element.textContent.trim()) && /icon|symbols/i.test(`${tagOf(element)} ${classOf(element)}`);

/**
 * The rendered text nodes under `top`, up to one more than `limit`.
 * @param {Element} top
 * @returns {Text[]}
 */
export function textNodes(top, limit = MAX_TEXTS) {
  /** @type {Text[]} */
  const found = [];
  const visit = (/** @type {Element} */ element) => {
    if (matches(element, NOT_A_MESSAGE) || !isRendered(element)) return;
    for (const child of childrenOf(element)) {
      if (found.length > limit) return;
      if (isElement(child)) visit(child);
      else if (child instanceof Text && child.data.trim() && !isIconFont(element)) found.push(child);
    }
  };
  visit(top);
  return found;
}

/**
 * The elements under `top` as they are drawn, so with those that its slots show.
 * @param {Element} top
 * @param {number} limit
 * @returns {Element[]}
 */
export function drawnElements(top, limit) {
  const found = [top];
  for (const element of found) {
    for (const child of childrenOf(element)) if (isElement(child) && found.push(child) > limit) return found;
  }
  return found;
}

/** @param {Element} element */
function isCompact(element) {
  const inside = drawnElements(element, MAX_MESSAGE_ELEMENTS);
  if (inside.length > MAX_MESSAGE_ELEMENTS || inside.some((each) => matches(each, TEXT_FIELD) && shown(each))) return false;
  return textNodes(element).reduce((sum, text) => sum + text.length, 0) <= MAX_MESSAGE_CHARS;
}

/**
 * The element that a text belongs to: the outermost compact one that is a message by its name or floats, or else
 * the text's own block.
 * @param {Text} text
 * @param {Element} root
 * @param {(element: Element) => boolean} compact
 */
function boxAround(text, root, compact) {
  let box = parentOf(text);
  const isInline = (/** @type {Element} */ element) => /^(inline|contents)$/.test(getComputedStyle(element).display);
  while (box !== root && isInline(box) && compact(parentOf(box))) box = parentOf(box);
  for (let each = parentOf(text); each && compact(each); each = parentOf(each)) {
    if (looksLikeMessage(each) || (each !== document.body && isOutOfFlow(each))) box = box.contains(each) && each !== root ? box : each;
    if (each === root) return floatingLayer(root, 1) ? root : box;
  }
  return box;
}

/**
 * An icon, a colour or a class is often on a wrapper that was there before, and that holds no other text.
 * @param {Element} box
 * @param {number} count How many text nodes it has.
 * @param {(element: Element) => boolean} compact
 */
function withWrappers(box, count, compact) {
  for (let levels = 0; levels < 4; levels++) {
    const parent = parentOf(box);
    if (!parent || matches(parent, "body,main,form") || !compact(parent) || textNodes(parent, count).length > count) break;
    if (!looksLikeMessage(parent) && parent.querySelector(`:scope > :is(${NOT_A_MESSAGE}):not(svg,[role=img])`)) break;
    box = parent;
  }
  return box;
}

/**
 * @param {Element[]} roots What appeared.
 * @returns {MessageBox[]}
 */
export function messageBoxes(roots) {
  /** @type {Map<Element, boolean>} */
  const known = new Map();
  const compact = (/** @type {Element} */ element) => known.get(element) ?? Boolean(known.set(element, isCompact(element)).get(element));
  /** @type {Map<Element, Set<Text>>} */
  const boxes = new Map();
  let unread = 0;
  for (const root of roots) {
    if (!canHoldMessage(root)) continue;
    let texts = textNodes(root);
    if (texts.length > MAX_TEXTS || boxes.size > MAX_TEXTS) {
      unread += texts.length;
      const named = descendants(root, [], 5000).filter((each) => matches(each, `${LIVE_REGION},${NAMED}`) && canHoldMessage(each));
      texts = named.slice(0, 40).flatMap((each) => textNodes(each, 12));
    }
    for (const text of texts) {
      const box = boxAround(text, root, compact);
      boxes.set(box, (boxes.get(box) ?? new Set()).add(text));
    }
  }
  const crowd = boxes.size + unread;
  return [...boxes].map(([box, texts]) => ({ element: withWrappers(box, textNodes(box).length, compact), texts: [...texts], crowd }));
}

/** @param {Element} element */
function canHoldMessage(element) {
  for (let each = element; each; each = parentOf(each)) if (matches(each, NOT_A_MESSAGE)) return false;
  return true;
}
