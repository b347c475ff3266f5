// A node of the accessibility tree that the probe works out. docs/design/mirror.md says why.

/** How much of a node Chrome is asked for: nothing, its role, name and states, or its whole branch. */
export const ASK = { nothing: 0, node: 1, branch: 2 };
/** @type {TreeNode[]} */
export const NO_CHILDREN = [];

// Kept on the node, which only the probe's world sees. A WeakMap of every node is slow to fill and to collect.
const KEY = Symbol();
let lastKey = 0;
const KEY_STEP = 8;

/**
 * @param {Node} node
 * @returns {number} A multiple of 8. Its ::before has that plus 1, and its ::after that plus 3.
 */
export function keyOf(node) {
  return (/** @type {Node & {[KEY]?: number}} */ (node)[KEY] ??= lastKey += KEY_STEP);
}

export const isPseudoElement = (/** @type {TreeNode} */ node) => node.key % KEY_STEP > 0;
export const unusedKey = () => (lastKey += KEY_STEP);

export class TreeNode {
  /**
   * @param {number} key Negative for a node that gets no id of Chrome's: generated text and white space.
   * @param {Node | null} dom
   * @param {string} role As the DevTools protocol spells it.
   * @param {string} name
   */
  constructor(key, dom, role, name = "") {
    this.key = key;
    this.dom = dom;
    this.role = role;
    this.name = name;
    /** @type {Record<string, string | number | boolean> | null} Chrome's properties, and `value`. */
    this.states = null;
    this.children = NO_CHILDREN;
    this.ask = ASK.nothing;
    // Whether `name` is still to be taken from the children.
    this.namedByContent = false;
    // Whether a name that includes this node has spaces around it. Null where only Chrome can say.
    /** @type {boolean | null} */
    this.spaced = false;
    // What was known about its ancestors. It is used again only under the same.
    this.context = 0;
    // Whether it may have changed, so that Chrome is asked again.
    this.stale = false;
    // Set once it is part of a finished tree, after which it never changes.
    this.finished = false;
    // These three count the whole branch.
    this.size = 1;
    this.asked = 0;
    this.fields = 0;
  }
}
