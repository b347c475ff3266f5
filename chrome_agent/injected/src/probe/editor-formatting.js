// The formatting of rich text editors, which the accessibility tree leaves out of their value.

import { everywhere, focused, shown, squash } from "./dom.js";
import { holdsCode } from "./input-proxies.js";

const MAX_EDITORS = 8;
const MAX_TEXT_NODES = 200;
const MAX_RUNS = 12;
const MAX_RUN_CHARS = 30;
/** @type {[string, string][]} */
const BY_TAG = [["heading", "h1,h2,h3,h4,h5,h6"], ["list", "li"], ["quote", "blockquote"], ["code", "code,pre"], ["link", "a"]];

/**
 * @param {Element} element
 * @param {Element} editor
 * @param {CSSStyleDeclaration} plain The editor's own style.
 */
function formatsOf(element, editor, plain) {
  const { fontWeight, fontStyle, textDecorationLine } = getComputedStyle(element);
  const formats = BY_TAG.filter(([, tags]) => element.closest(tags) !== editor && editor.contains(element.closest(tags))).map(([name]) => name);
  if (Number(fontWeight) >= 600 && Number(plain.fontWeight) < 600 && !formats.includes("heading")) formats.push("bold");
  if (fontStyle !== plain.fontStyle) formats.push("italic");
  if (textDecorationLine.includes("underline") && !formats.includes("link")) formats.push("underline");
  if (textDecorationLine.includes("line-through")) formats.push("struck");
  return formats.join("+");
}

/** @param {Element} editor Such as `heading: Title; bold: now`. */
function summaryOf(editor) {
  const plain = getComputedStyle(editor);
  const walker = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
  const runs = [];
  for (let count = 0; count < MAX_TEXT_NODES && runs.length < MAX_RUNS && walker.nextNode(); count++) {
    const { parentElement, textContent } = walker.currentNode;
    const text = squash((textContent ?? "").replace(/[\u200b\ufeff]/g, ""));
    const formats = text && parentElement && formatsOf(parentElement, editor, plain);
    // A run is given by its whole first words, since a secret that is cut short could not be redacted.
    if (formats) runs.push(`${formats}: ${text.length > MAX_RUN_CHARS ? `${text.slice(0, MAX_RUN_CHARS).replace(/\S*$/, "")}…` : text}`);
  }
  return runs.join("; ");
}

/** Each editor that has formatting, with its summary. */
export const editorFormatting = () =>
  everywhere("[contenteditable]")
    .slice(0, 200)
    .filter((/** @type {HTMLElement} */ each) => each.isContentEditable && !each.parentElement?.isContentEditable && shown(each) && !holdsCode(each))
    .slice(0, MAX_EDITORS)
    .map((/** @type {Element} */ editor) => [editor, summaryOf(editor)])
    .filter(([, summary]) => summary);

/** The formats that the browser will give the next text typed, in an editor that leaves this to it. */
export function typingFormats() {
  const field = focused();
  const inEditor = field instanceof HTMLElement && field.isContentEditable;
  return inEditor ? ["bold", "italic", "underline"].filter((name) => document.queryCommandState(name)).join() : "";
}
