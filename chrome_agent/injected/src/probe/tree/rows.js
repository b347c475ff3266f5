// The rows in which nodes are sent to the engine, and the matching of their keys to Chrome's node ids.

import { mutationBatches } from "../changes.js";
import { api } from "../registry.js";
import { counterparts, sameRow } from "./finish.js";
import { isPseudoElement } from "./node.js";

/** @typedef {import("./node.js").TreeNode} TreeNode */
/** @typedef {import("./deferral.js").Stretch} Stretch */

// A node sent by itself costs about four times one in a description of the whole document.
const SINGLE_NODE_COST = 4;
const MIN_DESCRIBED = 150;
const NEARBY = 200;
const { TEXT_NODE } = Node;
const NOT_WHITE_SPACE = /[^\t-\r \u1680\u2000-\u200a\u2028\u205f\u3000]/;

/** @type {Node[]} The nodes of the last update whose ids were left to a description of the document. */
let awaitingIds = [];
let batchesAtMark = -1;
// Whether the engine asked for a description ahead of this drain.
let isMarked = false;

export class RowWriter {
  /**
   * @param {Set<number>} identified The keys whose ids the engine has.
   * @param {Map<TreeNode, Stretch>} deferred By their first nodes.
   */
  constructor(identified, deferred) {
    this.identified = identified;
    this.deferred = deferred;
    // Whether Chrome is to be asked about a row.
    this.asks = false;
    /** @type {number[]} */
    this.keys = [];
    /** @type {Node[]} */
    this.nodes = [];
  }

  /**
   * One node, as `TreeRow` in page/tree_rows.py reads it.
   * @param {TreeNode} node
   * @param {unknown[]} rows
   * @returns {TreeNode[]} Its children that are not deferred.
   */
  row(node, rows) {
    const { key, dom, children } = node;
    // A pseudo-element is sent as its host, and may be a new one each time.
    if (dom && (isPseudoElement(node) || !this.identified.has(key))) {
      if (!isPseudoElement(node)) this.identified.add(key);
      this.keys.push(key);
      this.nodes.push(dom);
    }
    if (!children.length && !node.states && !node.ask) {
      rows.push([key, node.role, node.name]);
      return children;
    }
    if (node.ask) this.asks = true;
    const childKeys = [];
    const sent = this.deferred.size ? [] : children;
    for (let at = 0; at < children.length; at++) {
      const stretch = sent === children ? undefined : this.deferred.get(children[at]);
      childKeys.push((stretch ?? children[at]).key);
      if (stretch) {
        rows.push([stretch.key, "deferred", ""]);
        at += stretch.nodes.length - 1;
      } else if (sent !== children) sent.push(children[at]);
    }
    const states = node.states?.url !== undefined && dom instanceof HTMLAnchorElement ? { ...node.states, url: dom.protocol === ":" ? "" : dom.href } : node.states;
    rows.push(states || node.ask ? [key, node.role, node.name, childKeys, states, node.ask] : [key, node.role, node.name, childKeys]);
    return sent;
  }

  /**
   * The rows of a branch that differ from those of `old`.
   * @param {TreeNode} node
   * @param {TreeNode | undefined} old
   * @param {unknown[]} rows
   */
  branch(node, old, rows) {
    if (node === old) return;
    const children = old && sameRow(node, old) ? node.children : this.row(node, rows);
    const counterpart = old && counterparts(old.children);
    for (let at = 0; at < children.length; at++) this.branch(children[at], counterpart?.(children[at], at), rows);
  }

  /**
   * The new keys, with their nodes or where a description of the document has those. With neither, the engine is to
   * ask for a description and for `treePositions`.
   * @param {number} documentSize
   */
  ids(documentSize) {
    const { keys, nodes } = this;
    const describes = isMarked || (nodes.length > MIN_DESCRIBED && nodes.length * SINGLE_NODE_COST > documentSize);
    awaitingIds = describes ? nodes : [];
    return { keys: JSON.stringify(keys), nodes: describes ? null : nodes, positions: isMarked ? api.treePositions(true) : null };
  }
}

/**
 * @param {Node[]} all
 * @param {Node[]} wanted Mostly in the same order, so each is first sought just after the last.
 * @returns {number[]} -1 for a node that is not there.
 */
function positionsIn(all, wanted) {
  /** @type {Map<Node, number> | undefined} */
  let index;
  let last = 0;
  return wanted.map((node) => {
    let at = last;
    while (at < last + NEARBY && all[at] !== node) at++;
    if (all[at] !== node) at = (index ??= new Map(all.map((each, place) => [each, place]))).get(node) ?? -1;
    if (at >= 0) last = at;
    return at;
  });
}

// Called just before the document is described.
api.markTree = () => {
  batchesAtMark = mutationBatches;
  isMarked = true;
};

export const clearMark = () => void (isMarked = false);

/**
 * Called just after. A node's position counts the nodes that a description lists before it.
 * @returns {{total: number, positions: string, others: Node[]}} `others` are the nodes whose position is -1.
 */
api.treePositions = (/** @type {boolean} */ usable) => {
  clearMark();
  /** @type {Node[]} */
  const described = [];
  if (usable && batchesAtMark === mutationBatches) {
    const walker = document.createTreeWalker(document);
    for (let node = /** @type {Node?} */ (document); node; node = walker.nextNode()) {
      // A description leaves out text that is all white space.
      if (node.nodeType !== TEXT_NODE || NOT_WHITE_SPACE.test(/** @type {Text} */ (node).data)) described.push(node);
    }
  }
  const positions = positionsIn(described, awaitingIds);
  return { total: described.length, positions: JSON.stringify(positions), others: awaitingIds.filter((_, at) => positions[at] < 0) };
};
