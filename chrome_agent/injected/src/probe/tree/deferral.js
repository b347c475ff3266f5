// Stretches of a long page that stay in the probe until something in them matters. An action needs only its
// target and what changes, and sending the rest would cost it more than everything else that it does.

import { unusedKey } from "./node.js";

/** @typedef {import("./node.js").TreeNode} TreeNode */
/**
 * @typedef {object} Stretch
 * @property {number} key Of the node that stands in for it.
 * @property {TreeNode[]} nodes Siblings, in order.
 * @property {number[]} path The keys of their ancestors, below the root.
 */

const MIN_STRETCH_SIZE = 30;
const MAX_ITEM_SIZE = 240;
const MIN_TREE_SIZE = 800;
// The lines of these roles do not depend on what is inside them.
const CONTAINERS = /^(RootWebArea|none|generic|main|article|region|list|listitem|table|rowgroup|form|group|DescriptionList)$/;
// A new page's reply tells from these whether it has the navigation of the last one.
const LANDMARKS = /^(navigation|banner|contentinfo|complementary)$/;
const MIN_ITEMS = 20;

/**
 * @param {TreeNode} root
 * @param {Set<Node>} needed Elements that must be sent, with their ancestors.
 * @returns {Stretch[]} None unless they hold most of the tree.
 */
export function chooseStretches(root, needed) {
  /** @type {Stretch[]} */
  const stretches = [];
  if (root.size < MIN_TREE_SIZE) return stretches;
  // Each stretch costs every action a little, and opening one costs by its size.
  const stretchSize = Math.max(MIN_STRETCH_SIZE, Math.sqrt(root.size) / 2);
  let total = 0;
  const visit = (/** @type {TreeNode} */ parent, /** @type {number[]} */ path) => {
    /** @type {TreeNode[]} */
    let nodes = [];
    let size = 0;
    const close = () => {
      if (size >= MIN_STRETCH_SIZE) {
        stretches.push({ key: -unusedKey(), nodes, path });
        total += size;
      }
      [nodes, size] = [[], 0];
    };
    const isList = parent.children.length >= MIN_ITEMS;
    for (const [at, child] of parent.children.entries()) {
      // A field takes its caption from the line beside it.
      const byField = child.fields || parent.children[at - 1]?.fields || parent.children[at + 1]?.fields;
      const fits = isList && child.spaced && child.size <= MAX_ITEM_SIZE && !child.asked && !byField
        && !LANDMARKS.test(child.role) && !(child.dom && needed.has(child.dom));
      if (fits) {
        nodes.push(child);
        if ((size += child.size) >= stretchSize) close();
      } else {
        close();
        const isContainer = CONTAINERS.test(child.role) && !child.namedByContent;
        if (isContainer && child.size > MAX_ITEM_SIZE) visit(child, [...path, child.key]);
      }
    }
    close();
  };
  visit(root, []);
  return total > root.size / 2 ? stretches : [];
}

/**
 * @param {TreeNode} root
 * @returns {(stretch: Stretch) => {parent: TreeNode | undefined, intact: boolean}} Finds a stretch in a later tree.
 */
export function locator(root) {
  /** @type {Map<number[], {parent: TreeNode | undefined, places: Map<TreeNode, number>}>} */
  const parents = new Map();
  return ({ path, nodes }) => {
    let found = parents.get(path);
    if (!found) {
      /** @type {TreeNode | undefined} */
      let parent = root;
      for (const key of path) parent = parent?.children.find((child) => child.key === key);
      parents.set(path, (found = { parent, places: new Map(parent?.children.map((child, at) => [child, at])) }));
    }
    const { parent, places } = found;
    const start = places.get(nodes[0]);
    return { parent, intact: start !== undefined && nodes.every((node, at) => parent?.children[start + at] === node) };
  };
}

/**
 * @param {string} name
 * @returns {(stretch: Stretch) => boolean} Whether it has a link, button or heading of that name, in any case and spacing.
 */
export function controlSearch(name) {
  const letters = [...name.replace(/\s+/g, "")].map((letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`);
  const pattern = new RegExp(`^\\s*${letters.join("\\s*")}\\s*$`, "iu");
  /** @type {(node: TreeNode) => boolean} */
  const has = ({ role, name: text, children }) =>
    ((role === "link" || role === "button" || role === "heading") && pattern.test(text)) || children.some(has);
  return (stretch) => stretch.nodes.some(has);
}
