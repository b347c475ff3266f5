// Text that can be seen but that the page keeps out of the accessibility tree.

import {
  childrenOf, closest, contains, CONTROL, everywhere, inViewport, isElement, matches, parentOf, rangeRects, shown,
} from "./dom.js";
import { api } from "./registry.js";
import { lastSheets, matching } from "./styles.js";

export const UNSPOKEN = "[aria-hidden=true],[inert]";
const UNSPOKEN_LIMIT = 2000;
const LOOK_BACK = 200;
// These draw a word such as "close" as a picture.
const ICON_FONT = /icon|material symbols|awesome/i;

const textContentOf = Object.getOwnPropertyDescriptor(Node.prototype, "textContent").get;
const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

// Closed drawers and the other slides of a carousel are laid out, but cut off or off the page.
function inSight(text) {
  const parent = parentOf(text);
  // Asking an element is what lays out skipped content.
  parent.getBoundingClientRect();
  const rect = rangeRects(text).find((each) => each.width > 1 && each.height > 1);
  if (!rect || rect.right + scrollX <= 0 || rect.bottom + scrollY <= 0) return false;
  if (getComputedStyle(parent).visibility !== "visible") return false;
  for (let each = parent; each && each !== document.body; each = parentOf(each)) {
    const style = getComputedStyle(each);
    if (style.opacity === "0" || (style.position === "fixed" && !inViewport(each.getBoundingClientRect()))) return false;
    const box = each.getBoundingClientRect();
    const cut = (overflow, from, to) =>
      /hidden|clip/.test(overflow) && Math.min(box[to], rect[to]) - Math.max(box[from], rect[from]) <= 1;
    if (cut(style.overflowX, "left", "right") || cut(style.overflowY, "top", "bottom")) return false;
  }
  return true;
}

// A page hides the rest of itself like this while a dialog or menu is open.
function setAside(block, dialogs) {
  if (dialogs.length && !dialogs.some((dialog) => contains(dialog, block))) return true;
  if (!Element.prototype.querySelector.call(block, CONTROL)) return false;
  const { left, top, right, bottom } = block.getBoundingClientRect();
  const x = (Math.max(left, 0) + Math.min(right, innerWidth)) / 2;
  const y = (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2;
  const hit = document.elementFromPoint(x, y);
  return getComputedStyle(document.body).pointerEvents === "none" || (hit && !contains(block, hit) && !contains(hit, block));
}

// Whether a neighbour that only screen readers get says the same.
const hasSpokenTwin = (block, said) =>
  [block.previousElementSibling, block.nextElementSibling].some((twin) =>
    twin && !matches(twin, UNSPOKEN) && shown(twin) && letters(textContentOf.call(twin)).includes(said)
      && (twin.offsetWidth <= 1 || getComputedStyle(twin).opacity === "0"));

// Each as [node, its text], and null where a line ends.
function runsIn(node, runs = []) {
  if (node.nodeType === Node.TEXT_NODE) {
    const text = node.data.replace(/\p{Co}/gu, "").replace(/\s+/g, " ");
    if (text === " " ? runs.at(-1) : text && inSight(node)) runs.push([node, text]);
  } else if (isElement(node) && runs.length < UNSPOKEN_LIMIT) {
    const { display, fontFamily } = getComputedStyle(node);
    if (display === "none" || ICON_FONT.test(fontFamily.split(",")[0]) || matches(node, "textarea,select")) return runs;
    const breaks = !/^(inline|contents)$/.test(display) || node.localName === "br";
    if (breaks && runs.at(-1) !== null) runs.push(null);
    for (const child of childrenOf(node)) runsIn(child, runs);
    if (breaks && runs.at(-1) !== null) runs.push(null);
  }
  return runs;
}

function lineage(node) {
  const nodes = [];
  for (; node; node = parentOf(node)) nodes.push(node);
  return nodes;
}

// The last thing before `block` that the tree should have.
function spokenBefore(block) {
  const walker = document.createTreeWalker(block.getRootNode(), NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  walker.currentNode = block;
  for (let steps = 0, node; steps < LOOK_BACK && (node = walker.previousNode()); steps++) {
    const element = isElement(node) ? node : parentOf(node);
    const says = isElement(node) ? matches(node, "input,select,textarea,button,img,iframe") : node.data?.trim();
    if (says && element && shown(element) && !closest(node, UNSPOKEN) && !contains(node, block)) return node;
  }
  return null;
}

// Chrome leaves the content of these out while they are far from the screen.
function skippedBlocks() {
  const selectors = ["[style*=content-visibility]", ...lastSheets.flatMap((sheet) => [...sheet.lazy])];
  return new Set(selectors.flatMap((selector) => [...(matching(selector) ?? [])]).filter((each) =>
    getComputedStyle(each).contentVisibility === "auto" && !inViewport(each.getBoundingClientRect())));
}

api.unspoken = () => {
  const skipped = skippedBlocks();
  const outermost = (each) => !lineage(parentOf(each)).some((above) => skipped.has(above) || matches(above, UNSPOKEN));
  const blocks = [...new Set([...everywhere(UNSPOKEN), ...skipped])]
    .filter((each) => textContentOf.call(each).trim() && outermost(each));
  const dialogs = !blocks.length ? [] : everywhere("dialog,[aria-modal=true]")
    .filter((each) => shown(each) && matches(each, ":modal,[aria-modal=true]") && !closest(each, UNSPOKEN));
  return blocks.slice(0, UNSPOKEN_LIMIT).flatMap((block) => {
    const runs = setAside(block, dialogs) ? [] : runsIn(block);
    const text = runs.map((run) => run?.[1] ?? "").join("").trim();
    const said = letters(text);
    // A lone symbol on something that has a name is an ornament.
    if (!text || (said ? hasSpokenTwin(block, said) : closest(block, `${CONTROL},label,h1,h2,h3,h4,h5,h6`))) return [];
    return [{ runs, above: lineage(block), after: lineage(spokenBefore(block)) }];
  });
};
