// Code editors and terminals, which draw their own text and take input through a field that nobody sees.

import { closest, focused, parentOf, tagOf } from "./dom.js";
import { classOf } from "./message-boxes.js";
import { api } from "./registry.js";

const MAX_PROXY_PX = 24;
const MIN_HOST_PX = 60;
const POLLS = 3;

/** @param {Element} field Whether its own value says nothing of the text that its widget holds. */
export function isInputProxy(field) {
  if ("editContext" in field && field.editContext) return true;
  if (!(field instanceof HTMLTextAreaElement)) return false;
  const { opacity, color, clipPath, zIndex } = getComputedStyle(field);
  const [own, around] = [field, parentOf(field)].map((each) => each.getBoundingClientRect());
  const isTiny = (/** @type {DOMRect} */ box) => box.width <= MAX_PROXY_PX || box.height <= 2;
  const isClipped = isTiny(around) && getComputedStyle(parentOf(field)).overflow !== "visible";
  // Some editors lay a transparent textarea over the highlighted text, and that one does hold it all.
  const isUnseen = (opacity === "0" || color === "rgba(0, 0, 0, 0)" || clipPath !== "none" || Number(zIndex) < 0) && own.height <= MIN_HOST_PX;
  return isTiny(own) || isClipped || isUnseen;
}

/** @param {Element} element The editor in it that takes input through an EditContext, and so is no field. */
export function editContextIn(element) {
  const inner = element === document.body ? null : Element.prototype.querySelector.call(element, "[role=textbox]");
  return inner && "editContext" in inner && inner.editContext ? inner : null;
}

/** @param {Element} field The element that draws the text for it. */
export function hostOfProxy(field) {
  let host = parentOf(field);
  const isLarge = (/** @type {DOMRect} */ { width, height }) => width >= MIN_HOST_PX && height >= 10;
  while (parentOf(host) && !isLarge(host.getBoundingClientRect())) host = parentOf(host);
  return closest(host, "[class*=terminal i]") ?? host;
}

/** @param {Element} field */
export function isTerminal(field) {
  const host = hostOfProxy(field);
  return /terminal|xterm|console|tty/i.test(`${field.ariaLabel} ${classOf(field)} ${tagOf(host)} ${classOf(host)}`);
}

/** @param {Element} field An editable element in a fixed-width font that keeps its spaces holds code. */
export function holdsCode(field) {
  const { fontFamily, whiteSpaceCollapse } = getComputedStyle(field);
  return /mono|courier|consolas/i.test(fontFamily) && whiteSpaceCollapse !== "collapse" && field.getAttribute("spellcheck") === "false";
}

/**
 * Whether a timer is one of a chain with which an editor polls its field for as long as that has focus.
 * @param {any} watch
 * @param {{delay: number, serial: number}} timer
 */
export function pollsField(watch, { delay, serial }) {
  const field = focused();
  if (!field || !isInputProxy(field)) return false;
  const serials = (watch.timersByDelay ??= new Map()).get(delay) ?? new Set();
  watch.timersByDelay.set(delay, serials.add(serial));
  return serials.size >= POLLS;
}

/**
 * Fires a clipboard event that has data of its own, so that the user's clipboard is not touched.
 * @param {Element} field
 * @param {"paste" | "copy"} type
 * @param {DataTransfer} clipboardData
 * @returns {boolean} Whether the editor handled it.
 */
function fireClipboardEvent(field, type, clipboardData) {
  api.enter(type);
  return !field.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
}

// An editor indents and closes brackets for typed text, but takes pasted text as it is.
api.pasteInto = (/** @type {Element} */ field, /** @type {string} */ text) => {
  const data = new DataTransfer();
  data.setData("text/plain", text);
  return fireClipboardEvent(field, "paste", data);
};

// An editor draws only the lines in view, but copies all that is selected.
api.copyFrom = (/** @type {Element} */ field) => {
  const data = new DataTransfer();
  fireClipboardEvent(field, "copy", data);
  if (data.types.includes("text/plain")) return data.getData("text/plain");
  // Others put the selection in their field, for the browser to copy.
  return field instanceof HTMLTextAreaElement ? field.value.slice(field.selectionStart, field.selectionEnd) : String(getSelection());
};

api.drawnText = (/** @type {Element} */ field) => hostOfProxy(field).innerText.slice(-20000);
