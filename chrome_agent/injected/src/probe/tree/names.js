// The name that a link, button, heading or cell takes from its content.

/** @typedef {import("./node.js").TreeNode} TreeNode */

// Chrome stops after a hundred nodes, and counts some that this tree leaves out.
const MAX_NODES = 60;
// Other roles are left out of a name, or give their value to it.
const CONTRIBUTING = new Set(
  ("StaticText LineBreak none generic paragraph heading link button image strong emphasis code mark time subscript " +
    "superscript Abbr insertion deletion").split(" "));

/**
 * @param {TreeNode} node
 * @returns {string | null} Null if Chrome must be asked.
 */
export function nameFromContent(node) {
  if (node.size > MAX_NODES || node.asked) return null;
  let name = "";
  let afterSpaced = false;
  for (const child of node.children) {
    if (!CONTRIBUTING.has(child.role) || child.spaced === null) return null;
    const part = child.name || (child.children.length ? nameFromContent(child) : "");
    if (part === null) return null;
    name += name && (afterSpaced || child.spaced) ? ` ${part}` : part;
    afterSpaced = child.spaced;
  }
  return name;
}
