// Which nodes of the accessibility tree may have changed since it was last read.

import { attribute } from "./blame.js";
import { deaf, token, tracker } from "./core.js";
import {
  contains, descendants, everywhere, focused, forgetSearches, hostOf, isElement, learnRoot, matches, parentOf,
  shadowOf, shown,
} from "./dom.js";
import { FIELD } from "./fields.js";
import { describe } from "./queries.js";
import { api, listeners, onHandOver } from "./registry.js";
import { editorFormatting } from "./editor-formatting.js";
import { drawnSecretCharacters } from "./split-fields.js";
import { noteShown, sweepStyles } from "./styles.js";
import { secretsOnPage, secretValues, sortAllClickable, sortClickable } from "./traits.js";
import { updateTree } from "./tree/index.js";

// Beyond this many elements, one full read is cheaper than a call for each.
const REREAD_LIMIT = 300;
const SMALL_FAMILY = 30;
// So many fields are held ready for an action.
const HELD_FIELDS = 40;
// On a large element these reach its descendants only through CSS, which the sweep covers.
const STYLING = /^(class|style|data-.*|dir|lang|id|title|tabindex|aria-(label|busy|expanded|activedescendant))$/;

const PLAIN_FIELD = "textarea,input:not([type]),input[type=text],input[type=search],input[type=email]";

let reader = null; // the mirror that this record is kept for
let overflowed = true;
let reshaped = false;
let restyledLarge = false;
const dirtyNodes = new Set(); // its own facts or its list of children
export const dirtyTrees = new Set(); // everything under it too
const dirtyStyles = new Set(); // everything under it, unless that is a lot
const dirtyValues = new Set(); // an input's own state, which may be part of a name
export const controlStates = new WeakMap();
let labelled = new Map();
let lastFocus = [];
let lastModals = [];

export function soil(set, node) {
  if (overflowed) return;
  set.add(node);
  if (set.size > REREAD_LIMIT) overflowed = true;
}

function noteRecord({ type, target, attributeName, oldValue, addedNodes, removedNodes, previousSibling, nextSibling }) {
  if (type === "childList") {
    reshaped = true;
    for (const node of removedNodes) dirtyTrees.delete(node);
    for (const node of addedNodes) soil(dirtyTrees, node);
    for (const node of [previousSibling, nextSibling]) if (node?.nodeType === Node.TEXT_NODE) soil(dirtyTrees, node);
    // A slot that comes or goes takes the host's children with it.
    const slots = (node) => isElement(node) && (node.localName === "slot" || node.querySelector("slot"));
    const host = hostOf(target.getRootNode());
    if (host && [...addedNodes, ...removedNodes].some(slots)) soil(dirtyTrees, host);
    else if (isElement(target) && shadowOf(target)) soil(dirtyTrees, target);
    else soil(dirtyNodes, hostOf(target) ?? target);
  } else if (type === "characterData") {
    soil(dirtyTrees, target);
  } else if (attributeName === "aria-owns") {
    overflowed = true;
  } else if (attributeName === "slot" || (attributeName === "name" && target.localName === "slot")) {
    soil(dirtyTrees, (attributeName === "slot" ? target.parentElement : hostOf(target.getRootNode())) ?? target);
  } else if (oldValue !== target.getAttribute(attributeName)) {
    const recased = attributeName === "style" && /text-transform/.test(oldValue + target.style?.cssText);
    soil(STYLING.test(attributeName) && !recased ? dirtyStyles : dirtyTrees, target);
  }
}

export let mutationBatches = 0;

export function takeIn(records) {
  if (!records.length) return;
  mutationBatches++;
  forgetSearches(records);
  for (const record of records) if (!overflowed) noteRecord(record);
  attribute(records);
}

export const observer = new MutationObserver(takeIn);
const OBSERVED = { subtree: true, childList: true, attributeOldValue: true, characterDataOldValue: true };
export let started = false;

export function start() {
  if (!started) observer.observe(document, OBSERVED);
  started = true;
  takeIn(observer.takeRecords());
}

export function watchRoot(root) {
  observer.observe(root, OBSERVED);
  if (root.isConnected) soil(dirtyTrees, root.host);
  // These do not leave their shadow tree.
  for (const listener of listeners) {
    if (/^(invalid|submit|scroll|scrollend|toggle)$/.test(listener[0])) root.addEventListener(...listener);
  }
}

onHandOver("root", (envoy) => {
  learnRoot(envoy.getRootNode());
});

export function stateOf(control) {
  const value = control.selectedOptions ? [...control.selectedOptions].map((option) => option.index) : control.value;
  return `${control.checked} ${control.indeterminate} ${control.validity?.valid} ${value}`;
}

function sweepControls() {
  for (const control of everywhere("input,textarea,select")) {
    const state = stateOf(control);
    const known = controlStates.get(control);
    if (known !== state) soil(known && matches(control, PLAIN_FIELD) ? dirtyValues : dirtyTrees, control);
    controlStates.set(control, state);
  }
  const active = focused();
  const focus = [active, active?.ariaActiveDescendantElement];
  if (focus.some((element, index) => element !== lastFocus[index])) {
    for (const element of [...focus, ...lastFocus]) {
      if (element) soil(dirtyStyles, element);
      // Chrome disregards aria-hidden around the focused element.
      for (let each = element; each; each = parentOf(each)) if (each.ariaHidden === "true") soil(dirtyTrees, each);
    }
  }
  lastFocus = focus;
}

// A modal hides the rest of the page, and aria-owns moves nodes far from where they changed.
function inDoubt() {
  const modals = everywhere("dialog,[aria-modal=true]")
    .filter(shown)
    .flatMap((element) => [element, matches(element, ":modal"), contains(element, focused())]);
  const same = modals.length === lastModals.length && modals.every((each, index) => each === lastModals[index]);
  lastModals = modals;
  return !same;
}

// Pairs of elements where one names the other from afar.
function namings() {
  const found = new Map();
  for (const element of everywhere("label,[aria-labelledby],[aria-owns]")) {
    const ids = `${element.getAttribute("aria-labelledby") ?? ""} ${element.getAttribute("aria-owns") ?? ""}`;
    const others = ids.split(/\s+/).map((id) => id && element.getRootNode().getElementById(id));
    found.set(element, [element.control, ...others].filter(Boolean));
  }
  return found;
}

// `nodes`: to read by themselves. `families`: elements whose children are all to be read.
// `tops`: the outermost of either. `above`: their ancestors, which a change can reach only through a name.
function plan(before) {
  const path = new Set();
  const near = new Set();
  const families = new Set();
  const climb = (node) => {
    for (; node && !path.has(node); node = parentOf(node)) path.add(node);
  };
  const takeTree = (top, limit = REREAD_LIMIT) => {
    const elements = isElement(top) ? descendants(top, [], limit) : [];
    if (elements.length > limit) return false;
    climb(top);
    near.add(top);
    for (const element of elements) {
      families.add(element);
      // What is slotted in belongs to the tree as well.
      for (const slotted of element.assignedElements?.() ?? []) if (!families.has(slotted)) takeTree(slotted);
    }
    noteShown(elements);
    takeNode(parentOf(top));
    return true;
  };
  const takeNode = (node) => {
    if (!node) return;
    climb(node);
    near.add(node);
    if (isElement(node) && node.childNodes.length <= SMALL_FAMILY) families.add(node);
    // Whether a space at the edge of a text is drawn depends on its neighbours on the line.
    if (!isElement(node) || !/^(inline|contents)$/.test(getComputedStyle(node).display)) return;
    for (const each of [node.previousSibling, node.nextSibling]) if (each?.nodeType === Node.TEXT_NODE) takeNode(each);
    takeNode(parentOf(node));
  };

  for (const node of dirtyStyles) {
    if (!node.isConnected || takeTree(node, REREAD_LIMIT / 3)) continue;
    takeNode(node);
    restyledLarge = true;
  }
  for (const node of sweepStyles(restyledLarge)) dirtyTrees.add(node);
  for (const node of dirtyTrees) if (node.isConnected && !takeTree(node)) return null;
  for (const node of dirtyNodes) if (node.isConnected) takeNode(node);

  const lenders = (field) => [...labelled].some(([element, others]) =>
    element.localName === "label" ? element.control !== field && contains(element, field)
    : others.some((other) => contains(other, field)));
  const alone = [...dirtyValues].filter((field) => field.isConnected && !(lenders(field) && takeTree(field)));

  const touched = (element) => path.has(element) || families.has(element);
  // Until nothing is added, since a name can be borrowed by something that lends its own.
  for (let reached = 0; reached < path.size + families.size; ) {
    reached = path.size + families.size;
    for (const element of new Set([...before.keys(), ...labelled.keys()])) {
      const [was, is] = [before.get(element) ?? [], labelled.get(element) ?? []];
      const same = was.length === is.length && was.every((other, index) => other === is[index]);
      if (same && !is.some(touched) && !(element.localName === "label" && touched(element))) continue;
      if (element.hasAttribute("aria-owns") && (reshaped || !same || is.some(touched))) return null;
      for (const each of [element, ...was, ...is]) {
        if (each.isConnected && !takeTree(each, SMALL_FAMILY)) takeNode(each);
      }
    }
  }
  if (families.size > REREAD_LIMIT) return null;
  for (const field of alone) {
    climb(field);
    near.add(field);
  }
  const read = (node) => near.has(node) || families.has(node);
  return {
    // Text comes with its family.
    nodes: [...near].filter((node) => isElement(node) || !families.has(parentOf(node))),
    families: [...families],
    tops: [...near].filter((node) => !read(parentOf(node))),
    above: [...path].filter((node) => !read(node)),
  };
}

api.drain = (who, everything) => {
  sweepControls();
  const before = labelled;
  labelled = namings();
  const stale = inDoubt() || everything || overflowed || who !== reader || deaf();
  const part = stale ? null : plan(before);
  let elements = part && new Set([...part.families, ...part.nodes, ...part.above].filter(isElement));
  if (!part) {
    elements = descendants(document);
    sweepStyles(true, elements);
    // The walk may have met shadow roots for the first time.
    sweepControls();
    labelled = namings();
  }
  let sorted;
  const clickables = () => (sorted ??= (part ? sortClickable : sortAllClickable)(elements));
  const tree = updateTree(part, {
    isNewReader: who !== reader,
    elementCount: elements.length,
    isTracked: () => tracker("cause") !== null,
    clickable: () => clickables().clickable.map(([element]) => element),
  });
  reader = who;
  overflowed = reshaped = restyledLarge = false;
  for (const set of [dirtyNodes, dirtyTrees, dirtyStyles, dirtyValues]) set.clear();
  return {
    document: token,
    tree,
    part: tree ? null : part,
    whole: !part,
    ...((part || tree) && clickables()),
    fields: part ? [] : everywhere(FIELD).slice(0, HELD_FIELDS).map(describe),
    secret_fields: secretsOnPage(),
    secrets: secretValues(),
    secret_characters: drawnSecretCharacters(),
    formatting: editorFormatting(),
    heading: [document.title, location.href],
  };
};
