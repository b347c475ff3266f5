// Walking the rendered document to build its accessibility tree, as Chrome would.

import { shadowOf } from "../dom.js";
import { lastSheets } from "../styles.js";
import { findGeneratedContent, generatedContent } from "./generated.js";
import { findLabels } from "./inputs.js";
import { ASK, keyOf, NO_CHILDREN, TreeNode } from "./node.js";
import { contextInside, describeElement, PRESENTATION, WRAPPER } from "./roles.js";
import { Line, transformed } from "./text.js";

// Beyond this, reading the whole tree from Chrome is the better way.
const MAX_BRANCH_ELEMENTS = 300;
// As in snapshot/builder.py.
const MAX_DEPTH = 520;
const REPLACED = new Set("img input textarea select iframe svg video audio canvas object embed meter progress".split(" "));
const ALWAYS_IN_TREE = /^(q|ruby|rt|label|a|button|math)$/;
const UNRENDERED = new Set("head script style template noscript col colgroup source track area".split(" "));
const SPEAKING_SVG = "title,desc,text,a,foreignObject,image,[role],[aria-label],[aria-labelledby],[tabindex],[onclick]";
const { ELEMENT_NODE, TEXT_NODE } = Node;
// Other text is drawn the same under every `white-space`.
const HAS_LOOSE_SPACE = /^ | $|[\t\n\r]| {2}/;
const NOT_BLANK = /[^ \t\n\r]/;

/** Thrown when the document is one for Chrome to read. */
export class TooUnusual {}

/**
 * What one element passes on to its children.
 * @typedef {object} Parent
 * @property {Element} element
 * @property {CSSStyleDeclaration} style
 * @property {Line} line
 * @property {TreeNode[]} nodes Where their nodes go.
 * @property {number} context
 * @property {boolean} hidden Kept out of the tree, although it takes up room in its line.
 * @property {boolean} visible
 * @property {number} depth
 */

/** @param {Element} svg */
function isPlainPicture(svg) {
  if (svg.querySelector(SPEAKING_SVG)) return false;
  return [...svg.querySelectorAll("use")].every((use) => {
    const symbol = use.href.baseVal.startsWith("#") && document.getElementById(use.href.baseVal.slice(1));
    return symbol && !symbol.querySelector(`${SPEAKING_SVG},use`);
  });
}

/** @param {CSSStyleDeclaration} style */
const hasRareStyle = (style) =>
  style.contentVisibility !== "visible" || style.getPropertyValue("interactivity") === "inert"
  || style.getPropertyValue("-webkit-text-security") !== "none" || style.content !== "normal"
  || style.getPropertyValue("-webkit-user-modify") !== "read-only";

/** @type {(node: TreeNode) => boolean} */
const isWordless = ({ role, name, children }) =>
  (role === WRAPPER || role === "generic" || role === "StaticText") && !name.trim() && children.every(isWordless);

/** One pass over the document. Its methods return false where Chrome must be asked for the parent's whole branch. */
export class Walk {
  /**
   * @param {Set<Node> | null} dirty The elements that may have changed, with their ancestors. Null for all.
   * @param {WeakMap<Node, TreeNode>} previous The nodes of earlier walks.
   */
  constructor(dirty, previous) {
    this.dirty = dirty;
    this.previous = previous;
    this.focused = document.activeElement;
    this.rareRules = lastSheets.some((sheet) => sheet.rare);
    findGeneratedContent(!dirty);
    findLabels();
  }

  run() {
    const root = new TreeNode(keyOf(document), document, "RootWebArea", document.title.toWellFormed());
    root.states = { url: location.href };
    root.children = [];
    const element = document.documentElement;
    const top = { element, style: getComputedStyle(element), line: new Line(), nodes: root.children };
    if (!this.element(element, { ...top, context: 0, hidden: false, visible: true, depth: 0 })) throw new TooUnusual();
    return root;
  }

  /**
   * @param {Text} text
   * @param {Parent} parent
   */
  text(text, { element, style, line, nodes, hidden, visible }) {
    /** @type {string | null} */
    let data = text.data;
    const isBlank = !NOT_BLANK.test(data);
    const collapse = isBlank || HAS_LOOSE_SPACE.test(data) ? style.whiteSpaceCollapse : "collapse";
    if (isBlank && !line.takesSpace && collapse === "collapse") return true;
    if (!isBlank && !hidden) data = transformed(data, style.textTransform, element, line);
    if (data === null) return false;
    const node = isBlank ? new TreeNode(-keyOf(text), null, "StaticText") : new TreeNode(keyOf(text), text, "StaticText");
    line.addText(node, data, collapse);
    // Chrome leaves out a lone space beside a comment, as React writes one.
    const isDropped = isBlank && node.name === " " && /^(collapse|preserve-breaks)$/.test(collapse) && (text.previousSibling instanceof Comment || text.nextSibling instanceof Comment);
    if (node.name && visible && !hidden && !isDropped) nodes.push(node);
    return true;
  }

  /**
   * @param {"::before" | "::after"} pseudo
   * @param {Parent} host
   * @returns {boolean | null} Null if there is none.
   */
  generated(pseudo, host) {
    const content = generatedContent(host.element, pseudo);
    if (!content) return null;
    const { style } = content;
    const { display } = style;
    const line = this.enter(host.line, display, style);
    const data = content.text === null ? null : transformed(content.text, style.textTransform, host.element, line);
    if (data === null || display === "list-item" || display === "contents") return host.hidden;
    const key = keyOf(host.element) + (pseudo === "::before" ? 1 : 3);
    const text = new TreeNode(-key - 1, null, "StaticText");
    line.addText(text, data, style.whiteSpaceCollapse);
    if (line !== host.line) line.end();
    if (host.hidden || style.visibility !== "visible") return true;
    const role = display === "inline-block" || (display !== "inline" && /^inline(-block)?$/.test(host.style.display)) ? "generic" : WRAPPER;
    const node = text.name.trim() ? new TreeNode(key, host.element, role) : new TreeNode(-key, null, role);
    node.spaced = display !== "inline" && (Boolean(text.name) || display !== "inline-block");
    if (text.name) node.children = [text];
    host.nodes.push(node);
    return true;
  }

  /**
   * Puts a box in its parent's line.
   * @param {Line} line
   * @param {string} display
   * @param {CSSStyleDeclaration} style
   * @returns {Line} The line that the box's own content goes in.
   */
  enter(line, display, style) {
    if (display === "inline" || display === "contents") return line;
    if (display.startsWith("inline")) line.addBox();
    // The text around a float, or around a box that is out of the flow, stays on one line.
    else if (!line.hasContent || (style.float === "none" && !/^(absolute|fixed)$/.test(style.position))) {
      line.end();
      line.hasBlocks = true;
    }
    return new Line();
  }

  /**
   * @param {Element} element
   * @param {Parent} parent
   * @returns {boolean}
   */
  element(element, parent) {
    const tag = element.localName;
    if (UNRENDERED.has(tag)) return true;
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === "none") return true;
    const isReplaced = REPLACED.has(tag);
    const isInline = (display === "inline" || display === "contents") && !isReplaced;
    const line = this.enter(parent.line, isReplaced && display === "inline" ? "inline-block" : display, style);
    const hasAttributes = element.hasAttributes();
    const hidden = parent.hidden
      || (hasAttributes && (element.getAttribute("aria-hidden")?.toLowerCase() === "true" || element.hasAttribute("inert")));
    // Chrome keeps these in its tree as ignored nodes, and may use their text in a name.
    if (hidden && element.matches("a[href],button:enabled,li") && !element.closest("[inert]")) {
      parent.nodes.push(Object.assign(new TreeNode(keyOf(element), element, WRAPPER), { spaced: null }));
    }
    if (hidden && !isInline) return true;

    const stale = !this.dirty || this.dirty.has(element);
    const known = stale || isInline || display.startsWith("inline") ? undefined : this.previous.get(element);
    if (known?.context === parent.context) return Boolean(parent.nodes.push(known));
    if (this.dirty) this.previous.delete(element);

    const visible = style.visibility === "visible";
    const node = new TreeNode(keyOf(element), element, WRAPPER);
    node.stale = stale;
    node.context = parent.context;
    node.spaced = !isInline;
    if (tag === "wbr") {
      // It parts the words of a name, but not those of a text.
      if (visible && !hidden) parent.nodes.push(Object.assign(node, { spaced: true }));
      return true;
    }
    if (tag === "br") {
      parent.line.end();
      Object.assign(node, { role: "LineBreak", name: "\n", spaced: false });
      if (visible && !hidden) parent.nodes.push(node);
      return true;
    }
    if (parent.depth >= MAX_DEPTH) return hidden || Boolean(parent.nodes.push(Object.assign(node, { role: "cut" })));
    if (hidden || !visible) node.role = PRESENTATION;
    else if (tag === "svg") this.svg(node, element);
    else describeElement(node, element, tag, parent.context);
    const isRare = (this.rareRules || (hasAttributes && (element.hasAttribute("style") || element.hasAttribute("hidden")))) && hasRareStyle(style);
    if (!hidden && (isRare || shadowOf(element))) node.ask = ASK.branch;

    let hasGenerated = false;
    if (node.ask !== ASK.branch && !isReplaced) {
      const context = contextInside(element, tag, parent.context);
      const inner = { element, style, line, nodes: [], context, hidden, visible, depth: parent.depth + 1 };
      const before = this.generated("::before", inner);
      const content = before !== false && this.content(inner, tag, display);
      const after = content && this.generated("::after", inner);
      if (after === false) node.ask = ASK.branch;
      else node.children = inner.nodes;
      hasGenerated = Boolean(before || after);
      if (!isInline) line.end();
    }
    if (hidden) {
      parent.nodes.push(...node.children);
      return true;
    }
    if (node.ask === ASK.branch) return this.branch(node, element, parent, visible && (!isInline || ALWAYS_IN_TREE.test(tag)));
    this.place(node, element, parent, { display, style, isInline, hasGenerated, line });
    return true;
  }

  /**
   * @param {TreeNode} node
   * @param {Element} svg
   */
  svg(node, svg) {
    const hasMeaning = svg.getAttributeNames().some((name) => /^(aria-(?!hidden)|tabindex|onclick|title)/.test(name));
    const role = svg.getAttribute("role");
    if (hasMeaning || (role && role !== "img") || !isPlainPicture(svg)) node.ask = ASK.branch;
    else node.role = role || svg.firstElementChild ? "image" : PRESENTATION;
  }

  /**
   * @param {Parent} parent
   * @param {string} tag
   * @param {string} display
   */
  content(parent, tag, display) {
    // Each run of text in a flex or grid container is a box of its own.
    const isContainer = display.endsWith("flex") || display.endsWith("grid") || /^table(?!-c)|^inline-table/.test(display);
    /** @type {Element | null | undefined} */
    let summary;
    if (tag === "details") {
      summary = parent.element.querySelector(":scope>summary");
      const hasLooseText = [...parent.element.childNodes].some((each) => each instanceof Text && each.data.trim());
      if (!summary || summary !== parent.element.firstElementChild || hasLooseText) return false;
      if (!parent.element.hasAttribute("open")) return this.element(summary, parent);
    }
    for (let child = parent.element.firstChild; child; child = child.nextSibling) {
      const type = child.nodeType;
      if (type === TEXT_NODE) {
        if (isContainer && !NOT_BLANK.test(/** @type {Text} */ (child).data) && !parent.line.takesSpace) continue;
        if (!this.text(/** @type {Text} */ (child), parent)) return false;
      } else if (type === ELEMENT_NODE && !this.element(/** @type {Element} */ (child), parent)) return false;
    }
    return true;
  }

  /**
   * @param {TreeNode} node
   * @param {Element} element
   * @param {Parent} parent
   * @param {boolean} isInTree Whether Chrome is sure to have a node for it. If not, it is asked for the parent.
   */
  branch(node, element, parent, isInTree) {
    if (!isInTree || /^(none|presentation)/.test(element.getAttribute("role") ?? "")) return false;
    if (element.getElementsByTagName("*").length > MAX_BRANCH_ELEMENTS && element.localName !== "svg") throw new TooUnusual();
    node.children = NO_CHILDREN;
    if (node.spaced === false) parent.line.addBox();
    return Boolean(parent.nodes.push(node));
  }

  /**
   * Adds a node to its parent, or only its children if Chrome leaves such an element out.
   * @param {TreeNode} node
   * @param {Element} element
   * @param {Parent} parent
   * @param {{display: string, style: CSSStyleDeclaration, isInline: boolean, hasGenerated: boolean, line: Line}} box
   */
  place(node, element, parent, { display, style, isInline, hasGenerated, line }) {
    const { children } = node;
    const isBare = node.role === WRAPPER || (node.role === "paragraph" && !element.id && !node.name);
    if (isInline && children.some((child) => child.spaced && child.dom && !child.name)) node.spaced = null;
    // Whether a paragraph of blocks counts as one depends on the boxes that Chrome makes for it.
    if (isBare && node.role === "paragraph" && !isInline && (display !== "block" || line.hasBlocks)) node.ask ||= ASK.node;
    if (node.role === "generic" && display.includes("table")) node.ask ||= ASK.node;
    // A button that is drawn by CSS alone has a line only if Chrome has a node for it.
    if (isBare && children.every(isWordless) && style.cursor === "pointer" && parent.style.cursor !== "pointer") {
      if (hasGenerated) Object.assign(node, { ask: ASK.branch, children: NO_CHILDREN });
      else node.ask ||= ASK.node;
    }
    // Chrome takes note of a span that is a box in its line only to part it from other elements.
    const joinsLine = isInline || (element.localName === "span" && display.startsWith("inline") && parent.element.childElementCount === 1);
    const leftOut = node.role === PRESENTATION || (isBare && joinsLine && !hasGenerated && !element.hasAttribute("lang"));
    if (leftOut && !node.ask) {
      for (const child of children) parent.nodes.push(child);
      // Chrome puts spaces between texts of different blocks, which these nodes no longer show.
      if (!isInline) for (const child of children) if (!child.spaced && !child.finished) child.spaced = children.length === 1 || null;
      return;
    }
    if (leftOut) node.role = PRESENTATION;
    // An empty wrapper parts the text around it only if it is a box that Chrome takes note of.
    if (isBare && !leftOut && (!children.length || (display === "inline-block" && !hasGenerated && children.every(isWordless)))) {
      const isDiv = element.localName === "div";
      const noted = (!isInline && (line.hasContent || display.startsWith("inline") || parent.style.display === "inline"))
        || (isDiv && /^(absolute|fixed)$/.test(style.position));
      if (!noted) node.role = WRAPPER;
      else if (node.role === WRAPPER) node.role = "generic";
    }
    if (node.name) node.spaced = true;
    if (element === this.focused && element !== document.body) (node.states ??= {}).focused = true;
    if (element === this.focused?.ariaActiveDescendantElement) node.ask = ASK.node;
    parent.nodes.push(node);
  }
}
