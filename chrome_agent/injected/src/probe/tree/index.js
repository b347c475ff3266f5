// Keeping the probe's tree of the document, and telling the engine what differs in it.

import { closest, everywhere, focused, matches, parentOf, shown } from "../dom.js";
import { api } from "../registry.js";
import { chooseStretches, controlSearch, locator } from "./deferral.js";
import { finish } from "./finish.js";
import { clearMark, RowWriter } from "./rows.js";
import { TooUnusual, Walk } from "./walk.js";

/** @typedef {import("./node.js").TreeNode} TreeNode */
/** @typedef {import("./deferral.js").Stretch} Stretch */
/** @typedef {{nodes: Node[], families: Node[], above: Node[]}} ChangedPart */

// A document that Chrome has been reading is taken over only if it doubles, and grows by this much more.
const MIN_GROWTH = 300;
const FEW_CALLS = 60;
// A call to Chrome for one node costs about as much as this many nodes of its whole tree.
const CALL_COST = 4;

/** What the engine's mirror holds, with the names that its stretches were searched for. Null while it holds Chrome's own tree. */
let sent = /** @type {{root: TreeNode, stretches: Stretch[], identified: Set<number>, names: Set<string>, rows: number} | null} */ (null);
/** @type {WeakMap<Node, TreeNode>} */
let boxes = new WeakMap();
let version = 0;
// The size of the document when Chrome last read all of it.
let elementsForChrome = 0;

const noWishes = () => ({ defer: false, whole: false, chrome: false, restart: false, names: new Set(), elements: new Set() });
/** @type {{defer: boolean, whole: boolean, chrome: boolean, restart: boolean, names: Set<string>, elements: Set<Node>}} */
let wishes = noWishes();

// These hold for the next drain.
api.wishTree = (/** @type {{defer?: boolean, whole?: boolean, chrome?: boolean, restart?: boolean, name?: string}} */ { name, ...flags }) => {
  Object.assign(wishes, flags);
  if (name !== undefined) wishes.names.add(name);
};

/**
 * Has the next drain send an element's line, and those of controls with the same name, from which a macro must tell it.
 * @param {Element} element
 */
export function wantInTree(element) {
  if (!sent?.stretches.length) return;
  addWithAncestors(wishes.elements, element);
  const name = boxes.get(closest(element, "a,button,[role=button],[role=link]") ?? element)?.name;
  if (name) wishes.names.add(name);
}

/**
 * @param {Set<Node>} set
 * @param {Node | null} node
 */
function addWithAncestors(set, node) {
  for (; node && !set.has(node); node = parentOf(node)) set.add(node);
}

// Each of these makes Chrome hide or move nodes far from the element that has it.
function isUnusual() {
  const active = focused();
  return !(document.body instanceof HTMLBodyElement) || document.designMode === "on" || Boolean(document.fullscreenElement)
    || Boolean(closest(active ?? document.body, "[aria-hidden=true]"))
    || everywhere("dialog,[aria-modal=true]").some((each) => shown(each) && matches(each, ":modal,[aria-modal=true]"))
    || everywhere("[aria-owns]").some((owner) => owner.getAttribute("aria-owns").split(/\s+/).some((/** @type {string} */ id) => document.getElementById(id)));
}

/**
 * @param {ChangedPart | null} part
 * @returns {TreeNode | null} Null if Chrome should read the document.
 */
function currentTree(part) {
  if (wishes.chrome || isUnusual()) return null;
  const dirty = part && new Set([...part.nodes, ...part.families, ...part.above]);
  if (sent && dirty?.size === 0 && sent.root.name === document.title && sent.root.states?.url === location.href) return sent.root;
  if (!part) boxes = new WeakMap();
  try {
    const root = finish(new Walk(dirty, boxes).run(), sent?.root, boxes, new Set(part?.above));
    // A tree that is in use is kept for longer, since changing over means reading everything.
    const allowed = sent ? Math.max(FEW_CALLS, (2 * root.size) / CALL_COST) : root.size / CALL_COST;
    return root.asked > allowed ? null : root;
  } catch (error) {
    if (error instanceof TooUnusual) return null;
    throw error;
  }
}

/**
 * A tree is compared only with one from the same source, unless the document has changed beyond doubt.
 * Otherwise any difference between the two ways of reading would count as an action's effect.
 * @param {boolean} isNewReader
 * @param {() => boolean} isTracked Only the tracker knows of click listeners and closed shadow roots.
 * @param {number} elements How many the document has.
 */
function shouldStart(isNewReader, isTracked, elements) {
  const starts = (isNewReader || elements > 2 * elementsForChrome + MIN_GROWTH) && isTracked();
  elementsForChrome = elements;
  return starts;
}

/**
 * @param {ChangedPart | null} part Null if anything may have changed.
 * @param {{isNewReader: boolean, elementCount: number, isTracked: () => boolean, clickable: () => Element[]}} drain
 *   `elementCount` is given only without `part`.
 * @returns {object | null} A `TreeUpdate` of injected/results.py. Null if Chrome's tree was, and stays, the source.
 */
export function updateTree(part, { isNewReader, elementCount, isTracked, clickable }) {
  const restarts = isNewReader || wishes.restart || (sent && !sent.stretches.length && !part && sent.rows > 4 * sent.root.size + MIN_GROWTH);
  if (restarts) sent = null;
  const root = sent || (!part && shouldStart(Boolean(restarts), isTracked, elementCount)) ? currentTree(sent && part) : null;
  const update = root || sent ? writeUpdate(root, clickable) : null;
  wishes = noWishes();
  clearMark();
  return update;
}

/**
 * @param {TreeNode | null} root
 * @param {() => Element[]} clickable
 */
function writeUpdate(root, clickable) {
  const old = sent;
  const needed = wishes.elements;
  if (root && (old ? old.stretches.length : wishes.defer)) {
    for (const element of [focused(), ...clickable()]) addWithAncestors(needed, element);
  }
  const names = old?.names ?? new Set();
  const searches = [...wishes.names].filter((name) => !names.has(name) && names.add(name)).map(controlSearch);
  const isWanted = (/** @type {Stretch} */ stretch) =>
    wishes.whole || stretch.nodes.some(({ dom }) => dom && needed.has(dom)) || searches.some((has) => has(stretch));
  const locate = root && locator(root);
  const [kept, opened] = /** @type {Stretch[][]} */ ([[], []]);
  for (const stretch of old?.stretches ?? (root && wishes.defer ? chooseStretches(root, needed) : [])) {
    const intact = root === old?.root || !old || locate?.(stretch).intact;
    if (intact && !isWanted(stretch)) kept.push(stretch);
    else if (old) opened.push(stretch);
  }

  const identified = old?.identified ?? new Set();
  const writer = new RowWriter(identified, new Map(kept.map((stretch) => [stretch.nodes[0], stretch])));
  // A stretch is sent as it was, so that the engine can say how it has changed.
  const earlier = opened.map(({ key, nodes }) => {
    /** @type {unknown[]} */
    const rows = [];
    for (const node of nodes) writer.branch(node, undefined, rows);
    return [key, nodes.map((node) => node.key), rows];
  });
  /** @type {unknown[]} */
  const rows = [];
  if (root) writer.branch(root, old?.root, rows);
  for (const parent of new Set(opened.map((stretch) => locate?.(stretch).parent))) if (parent) writer.row(parent, rows);

  sent = root && { root, stretches: kept, identified, names: kept.length ? names : new Set(), rows: (old?.rows ?? 0) + writer.keys.length };
  if (!root) elementsForChrome = everywhere("*").length;
  return {
    base: old ? version : 0,
    version: ++version,
    root: root?.key ?? null,
    complete: Boolean(root) && !writer.asks,
    rows: JSON.stringify([rows, earlier]).toWellFormed(),
    ...writer.ids((root ?? /** @type {NonNullable<typeof sent>} */ (old).root).size),
  };
}
