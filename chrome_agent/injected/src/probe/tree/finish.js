// Finishing a walk's tree: names from content, totals, and sharing what is unchanged with the tree before it.

import { nameFromContent } from "./names.js";
import { ASK, isPseudoElement } from "./node.js";

/** @typedef {import("./node.js").TreeNode} TreeNode */

// The name of a larger element does not come from its content, so a change inside it is not asked about.
const MAX_NAMED_SIZE = 200;
const FIELD_ROLES = /^(textbox|searchbox|checkbox)$/;

/**
 * @param {TreeNode[]} nodes
 * @returns {(node: TreeNode, at: number) => TreeNode | undefined} Finds the one with a node's key, which is usually in the same place.
 */
export function counterparts(nodes) {
  /** @type {Map<number, TreeNode> | undefined} */
  let byKey;
  return ({ key }, at) => {
    if (!nodes.length || nodes[at]?.key === key) return nodes[at];
    return (byKey ??= new Map(nodes.map((each) => [each.key, each]))).get(key);
  };
}

/**
 * Whether two nodes say the same themselves, and list the same children.
 * @param {TreeNode} one
 * @param {TreeNode} other
 */
export function sameRow(one, other) {
  return one.role === other.role && one.name === other.name && one.ask === other.ask && !(one.ask && one.stale)
    && one.children.length === other.children.length && one.children.every((child, at) => child.key === other.children[at].key)
    && (one.states === other.states || JSON.stringify(one.states) === JSON.stringify(other.states));
}

/**
 * @param {TreeNode} node
 * @param {TreeNode | undefined} old Its counterpart in the last tree.
 * @param {WeakMap<Node, TreeNode>} boxes Receives the nodes that a later walk may use again.
 * @param {Set<Node>} containersOnly Elements that are dirty only because something inside them is.
 * @returns {TreeNode} `old`, if nothing in the branch differs.
 */
export function finish(node, old, boxes, containersOnly) {
  if (node.finished) return node;
  let same = Boolean(old);
  if (node.children.length) {
    const counterpart = old && counterparts(old.children);
    /** @type {TreeNode[]} */
    const children = [];
    for (const fresh of node.children) {
      // Text whose only space fell at the end of a line.
      if (!fresh.name && fresh.role === "StaticText") continue;
      const earlier = counterpart?.(fresh, children.length);
      const child = finish(fresh, earlier, boxes, containersOnly);
      same &&= child === earlier;
      node.size += child.size;
      node.asked += child.asked;
      node.fields += child.fields;
      children.push(child);
    }
    node.children = children;
  }
  const element = /** @type {Element} */ (node.dom);
  if (node.namedByContent && !node.ask) {
    const name = nameFromContent(node);
    if (name === null || (!name.trim() && element.getAttribute("title"))) node.ask = ASK.node;
    else node.name = name;
  }
  if (node.ask === ASK.node) node.asked++;
  // Chrome is asked for a branch a level at a time.
  else if (node.ask === ASK.branch) node.asked += 2 + (element.localName === "svg" ? 0 : element.getElementsByTagName("*").length);
  if (FIELD_ROLES.test(node.role)) node.fields++;
  if (node.ask === ASK.node && node.size > MAX_NAMED_SIZE && containersOnly.has(element)) node.stale = false;
  node.finished = true;
  const result = old && same && old.context === node.context && old.spaced === node.spaced && sameRow(node, old) ? old : node;
  if (element && node.children.length && !isPseudoElement(node)) boxes.set(element, result);
  return result;
}
