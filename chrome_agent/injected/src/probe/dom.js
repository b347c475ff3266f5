// Walking the page as it is rendered: through shadow roots and slots.

import { watchRoot } from "./changes.js";
import { deaf, Problem } from "./core.js";
import { isPlaywrightSelector } from "./selector-parser.js";
import { queryPlaywright } from "./selectors.js";

export const CONTROL =
  "a[href],button,input,select,textarea,summary,[contenteditable]:not([contenteditable=false]),[role=button]," +
  "[role=link],[role=checkbox],[role=radio],[role=switch],[role=tab],[role=menuitem],[role=option],[role=combobox]";

export const closedRoots = new WeakMap();
const knownRoots = new WeakSet();
const rootRefs = new Set();

export const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
// A form's fields hide its own properties by name, so these go by the prototype.
export const isElement = (node) => node?.nodeType === Node.ELEMENT_NODE || node instanceof HTMLFormElement;
export const matches = (element, selector) => Element.prototype.matches.call(element, selector);
export const tagOf = (element) => (element instanceof HTMLFormElement ? "form" : element.localName);
export const parentNodeOf = Object.getOwnPropertyDescriptor(Node.prototype, "parentNode").get;
// A link has a `host` too.
export const hostOf = (node) => (node instanceof ShadowRoot ? node.host : null);
export const shown = (element) => element.checkVisibility({ visibilityProperty: true });

export function learnRoot(root) {
  if (knownRoots.has(root)) return;
  knownRoots.add(root);
  rootRefs.add(new WeakRef(root));
  if (root.mode === "closed") closedRoots.set(root.host, root);
  watchRoot(root);
}

export function shadowRoots() {
  const roots = [];
  for (const ref of rootRefs) {
    const root = ref.deref();
    if (!root) rootRefs.delete(ref);
    else if (root.isConnected) roots.push(root);
  }
  return roots;
}

// A search costs as much as the page is large, so its result stands until a mutation touches it.
const searches = new Map(); // selector -> root -> matches
const SEARCH_CHECKS = 50;

export function forgetSearches(records) {
  let checks = 0;
  for (const { type, attributeName, addedNodes, removedNodes } of records) {
    const elements = type === "childList" ? [...addedNodes, ...removedNodes].filter(isElement) : [];
    if ((checks += elements.length) > SEARCH_CHECKS) return searches.clear();
    if (type !== "attributes" && !elements.length) continue;
    for (const selector of searches.keys()) {
      const touched = type === "attributes" ? selector.includes(`[${attributeName}`)
        : elements.some((element) => matches(element, selector) || element.querySelector(selector));
      if (touched) searches.delete(selector);
    }
  }
}

// Every match in the document and in the shadow roots we know, in no particular order.
// The selector may test an element's own tag and attributes, and nothing else.
export function everywhere(selector) {
  if (!searches.has(selector) || deaf()) searches.set(selector, new WeakMap());
  const known = searches.get(selector);
  const all = [];
  for (const root of [document, ...shadowRoots()]) {
    if (!known.has(root)) known.set(root, toArray(root.querySelectorAll(selector)));
    const found = known.get(root);
    for (let at = 0; at < found.length; at++) all.push(found[at]);
  }
  return all;
}

// Several times faster than a NodeList's iterator.
function toArray(list) {
  const nodes = new Array(list.length);
  for (let at = 0; at < nodes.length; at++) nodes[at] = list[at];
  return nodes;
}

// The first match usually answers, and listing the rest of a long page's would cost far more.
export function anywhere(selector, test) {
  const first = document.querySelector(selector);
  return Boolean(first && test(first)) || everywhere(selector).some(test);
}

function slotOf(node) {
  if (node.assignedSlot) return node.assignedSlot;
  const root = node.parentNode && closedRoots.get(node.parentNode);
  return root && [...root.querySelectorAll("slot")].find((slot) => slot.assignedNodes().includes(node));
}

export function parentOf(node) {
  const parent = slotOf(node) ?? parentNodeOf.call(node);
  return parent instanceof ShadowRoot ? parent.host : isElement(parent) ? parent : null;
}

export function closest(node, selector) {
  for (; node; node = parentOf(node)) if (isElement(node) && matches(node, selector)) return node;
  return null;
}

// A modal dialog escapes the inertness of what is around it.
export const isInert = (element) =>
  closest(element, "[inert],:modal")?.hasAttribute("inert") || getComputedStyle(element).interactivity === "inert";

export function contains(outer, node) {
  for (; node; node = parentOf(node)) if (node === outer) return true;
  return false;
}

export function childrenOf(node) {
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length ? assigned : (shadowOf(node) ?? node).childNodes;
}

// The elements under `top`, shadow trees included, appended to `into`. Stops once past `limit`.
export function descendants(top, into = [], limit = Infinity) {
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT);
  for (let element = isElement(top) ? top : walker.nextNode(); element; element = walker.nextNode()) {
    if (into.push(element) > limit) break;
    const root = shadowOf(element);
    if (root) {
      learnRoot(root);
      descendants(root, into, limit);
    }
  }
  return into;
}

// Matches in the document first, then in open shadow roots.
export function queryAll(selector) {
  if (isPlaywrightSelector(selector)) return queryPlaywright(selector);
  let found;
  try {
    found = [...document.querySelectorAll(selector)];
  } catch {
    throw new Problem("bad_selector", selector);
  }
  if (!found.length) descendants(document);
  for (const root of shadowRoots()) if (root.mode === "open") found.push(...root.querySelectorAll(selector));
  return found;
}

export function focused() {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  return element === document.body || element === document.documentElement ? null : element;
}

// Where a non-pointer event really began, which a closed root hides from the window.
export function originOf(event) {
  const origin = event.composedPath()[0];
  return closedRoots.has(origin) && contains(origin, focused()) ? focused() : origin;
}

export function rangeRects(node) {
  const range = document.createRange();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
}

export const inViewport = (rect) =>
  rect.width > 0 && rect.bottom > 0 && rect.right > 0 && rect.top < innerHeight && rect.left < innerWidth;

// Rendered text. innerText is exact but stops at shadow roots and knows nothing of the viewport.
export function textOf(top, viewport = false) {
  if (!viewport && "innerText" in top && !shadowRoots().length) return top.innerText;
  let text = "";
  const visit = (node, style) => {
    if (node.nodeType === Node.TEXT_NODE) {
      if (style.visibility !== "visible" || (viewport && !rangeRects(node).some(inViewport))) return;
      text += style.whiteSpace.startsWith("pre") ? node.data : node.data.replace(/\s+/g, " ");
    } else if (isElement(node) && node.localName !== "textarea") {
      const own = getComputedStyle(node);
      if (own.display !== "contents" && !node.checkVisibility()) return;
      const inline = /^(inline|contents)/.test(own.display) && node.localName !== "br";
      const edge = inline ? "" : own.display === "table-cell" ? "\t" : "\n";
      const folded = node.localName === "details" && !node.open;
      text += edge;
      for (const child of childrenOf(node)) if (!folded || child.localName === "summary") visit(child, own);
      text += edge;
    }
  };
  visit(top, null);
  return text.replace(/\s*\n\s*/g, "\n").replace(/\t+/g, "\t").trim();
}

export const squash = (text) => text.replace(/\s+/g, " ").trim();
