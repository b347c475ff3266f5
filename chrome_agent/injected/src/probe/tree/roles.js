// An element's role, name and states, for the markup where Chrome's answer is known. Chrome is asked about the rest.

import { hasClickListener } from "../traits.js";
import { describeInput, isLabelled, labelsToggle } from "./inputs.js";
import { ASK } from "./node.js";

/** @typedef {import("./node.js").TreeNode} TreeNode */

/** Bits that an element passes on to those inside it. */
export const IN = { section: 1, main: 2, dataTable: 4, otherTable: 8 };
/** The role of an element that only wraps others, and is left out of the tree if it is inline. */
export const WRAPPER = "none";
/** The role of an element that is always left out. */
export const PRESENTATION = "presentation";

const words = (/** @type {string} */ text) => new Set(text.split(" "));

/** @type {Map<string, string>} */
const TAG_ROLES = new Map([
  ...[..."b bdi bdo big body center cite data div font html i kbd nobr picture pre samp small span".split(" "),
    ..."strike tt u var section tbody".split(" ")].map((tag) => /** @type {[string, string]} */ ([tag, WRAPPER])),
  ...Object.entries({
    a: "link", abbr: "Abbr", address: "group", article: "article", aside: "complementary", blockquote: "blockquote",
    button: "button", caption: "caption", code: "code", dd: "definition", del: "deletion", dfn: "term",
    dl: "DescriptionList", dt: "term", em: "emphasis", figcaption: "Figcaption", figure: "figure",
    footer: "contentinfo", form: "form", h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading",
    h6: "heading", header: "banner", hgroup: "group", hr: "separator", img: "image", input: "textbox",
    ins: "insertion", label: "LabelText", legend: "Legend", li: "listitem", main: "main", mark: "mark", menu: "list",
    nav: "navigation", ol: "list", p: "paragraph", s: "deletion", search: "search", strong: "strong",
    sub: "subscript", sup: "superscript", table: "table", td: "cell", tfoot: "rowgroup", th: "columnheader",
    thead: "rowgroup", time: "time", tr: "row", ul: "list",
  }),
]);
// Chrome says what these are, and their children are as in the DOM.
const ASKED_TAGS = words("details dialog fieldset iframe output summary textarea");
// These have parts that the DOM does not show, or leave out some that it does.
const ASKED_BRANCHES = words("audio canvas embed map marquee math meter object progress q rp rt ruby select slot video");
const TABLE_PARTS = words("caption tbody td tfoot th thead tr");
const SECTIONS = words("article aside nav section");
const KNOWN_ROLES = words("article banner button complementary contentinfo group link list main navigation note search");
const ASKED_ROLES = words(
  "alert alertdialog application cell columnheader definition dialog document feed figure form generic grid gridcell " +
  "heading listitem log menu menubar menuitem paragraph radiogroup region row rowgroup rowheader status tab table " +
  "tablist tabpanel term toolbar tooltip tree treegrid treeitem");
const NAMED_BY_CONTENT = words("link button heading cell columnheader rowheader term");
// These change nothing that a snapshot shows, except that they keep an inline element in the tree.
const QUIET_ARIA = words("aria-atomic aria-controls aria-current aria-describedby aria-hidden aria-live aria-relevant");
const DATA_TABLE_ROWS = 20;

/**
 * @param {HTMLTableElement} table
 * @returns {boolean} False where Chrome decides by how the table looks.
 */
function isDataTable(table) {
  if (table.hasAttribute("role")) return false;
  return Boolean(table.caption || table.tHead || table.tFoot) || table.rows.length >= DATA_TABLE_ROWS;
}

/**
 * @param {Element} element
 * @param {string} tag
 * @param {number} context
 * @returns {number} The context of its children.
 */
export function contextInside(element, tag, context) {
  if (tag === "table") {
    const kind = isDataTable(/** @type {HTMLTableElement} */ (element)) ? IN.dataTable : IN.otherTable;
    context = (context & ~(IN.dataTable | IN.otherTable)) | kind;
  }
  const role = element.getAttribute("role");
  if (role ? /^(article|complementary|navigation)$/.test(role) : SECTIONS.has(tag)) return context | IN.section;
  return (role ?? tag) === "main" ? context | IN.main : context;
}

/**
 * @param {TreeNode} node
 * @param {string} role
 */
function applyRoleAttribute(node, role) {
  const tag = /** @type {Element} */ (node.dom).localName;
  if (role === "none" || role === "presentation") {
    // On a list or a table it is passed on to the items.
    if (tag === "div" || tag === "span" || tag === "img") node.role = PRESENTATION;
    else node.ask = ASK.branch;
  } else if (KNOWN_ROLES.has(role) && tag !== "input" && tag !== "img") node.role = role;
  else node.ask = Math.max(node.ask, ASKED_ROLES.has(role) ? ASK.node : ASK.branch);
}

/**
 * @param {TreeNode} node
 * @param {Element} element
 * @param {string} tag
 * @returns {boolean} Whether an attribute keeps the element in the tree even if it is an empty wrapper.
 */
function applyAttributes(node, element, tag) {
  const role = element.getAttribute("role")?.trim();
  if (role) applyRoleAttribute(node, role);
  let kept = false;
  for (const attribute of element.getAttributeNames()) {
    let ask = ASK.nothing;
    if (attribute.startsWith("aria-")) {
      kept = true;
      const value = /** @type {string} */ (element.getAttribute(attribute));
      const expands = attribute === "aria-expanded" && (node.role === "button" || node.role === "link");
      if (attribute === "aria-label") node.name = value.trim() ? value : "";
      else if (expands) node.states = value === "true" ? { expanded: true } : null;
      else if (attribute === "aria-disabled" && value !== "false") ask = ASK.branch;
      else if (!QUIET_ARIA.has(attribute)) ask = ASK.node;
    } else if (attribute === "id") kept ||= node.role !== PRESENTATION;
    else if (attribute === "onclick" || attribute === "onmousedown" || attribute === "onmouseup") kept = true;
    else if (attribute === "title") {
      if (!element.getAttribute(attribute)) continue;
      kept = true;
      const unused = NAMED_BY_CONTENT.has(node.role) || tag === "span" || tag === "div" || tag === "input" || tag === "img";
      if (!unused || (role && !NAMED_BY_CONTENT.has(node.role))) ask = ASK.node;
    } else if (attribute === "tabindex") {
      if (node.role !== "link" && node.role !== "button" && tag !== "input") ask = ASK.node;
    } else if (attribute === "draggable" || attribute === "popover" || attribute === "popovertarget" || attribute === "commandfor") {
      if (attribute !== "draggable" || (tag !== "a" && tag !== "img")) ask = ASK.node;
    } else if (attribute === "contenteditable" || attribute === "usemap" || (attribute === "disabled" && tag === "fieldset")) {
      ask = ASK.branch;
    }
    node.ask = Math.max(node.ask, ask);
  }
  if (node.role === PRESENTATION && kept) node.ask = ASK.branch;
  return kept;
}

/**
 * What depends on the element's place or state.
 * @param {TreeNode} node
 * @param {any} element
 * @param {string} tag
 * @param {number} context
 * @param {boolean} kept
 * @returns {boolean} False if Chrome must be asked.
 */
function applyTag(node, element, tag, context, kept) {
  const ownRole = node.role === TAG_ROLES.get(tag);
  if (TABLE_PARTS.has(tag) && !(context & IN.dataTable && ownRole)) return false;
  switch (tag) {
    case "a":
      if (element.hasAttribute("href")) {
        // It is resolved only if the node is sent.
        if (node.role === "link") (node.states ??= {}).url = element.getAttribute("href");
      } else if (!element.hasAttribute("role")) {
        if (element.hasAttribute("onclick") || element.hasAttribute("tabindex") || hasClickListener(element)) return false;
        node.role = element.name ? "generic" : WRAPPER;
        return !node.states;
      }
      return true;
    case "button":
      if (element.disabled) (node.states ??= {}).disabled = true;
      return !isLabelled(element);
    case "h1": case "h2": case "h3": case "h4": case "h5": case "h6":
      if (ownRole) node.states = { level: Number(tag[1]) };
      return true;
    case "img": {
      const alt = element.getAttribute("alt");
      if (alt === "" && !element.title && !node.name) {
        node.role = PRESENTATION;
        return !element.getAttributeNames().some((/** @type {string} */ each) => each.startsWith("aria-"));
      }
      node.name ||= alt ?? "";
      return Boolean(node.name.trim()) || (alt === null && !element.title);
    }
    case "input":
      return describeInput(node, element);
    case "header": case "footer":
      if (!element.hasAttribute("role") && context & (IN.section | IN.main)) node.role = `section${tag}`;
      return true;
    case "aside":
      if (!element.hasAttribute("role") && context & IN.section && !node.name) node.role = "generic";
      return true;
    case "section":
      if (ownRole) node.role = node.name ? "region" : "generic";
      return true;
    case "li": {
      const list = element.parentElement;
      // In a list that has another role it is no item, and its marker is text.
      if (list.hasAttribute("role") && list.getAttribute("role") !== "list" && ownRole) node.ask = ASK.branch;
      return true;
    }
    case "table":
      return isDataTable(element) && !element.caption && !element.hasAttribute("summary");
    case "th":
      if (element.scope.startsWith("row")) node.role = "rowheader";
      return Boolean(element.scope) || !element.parentElement.querySelector("td");
    case "tr":
      return !kept || !node.name;
    default:
      return true;
  }
}

/**
 * Fills in a node from its element. `ask` then says how much of that to believe.
 * @param {TreeNode} node
 * @param {Element} element
 * @param {string} tag
 * @param {number} context
 */
export function describeElement(node, element, tag, context) {
  const known = TAG_ROLES.get(tag);
  node.role = known ?? WRAPPER;
  if (!known) {
    if (ASKED_BRANCHES.has(tag) || !(element instanceof HTMLElement)) node.ask = ASK.branch;
    // A custom element may have a role from its ElementInternals.
    else if (ASKED_TAGS.has(tag) || (tag.includes("-") && element.matches(":defined"))) node.ask = ASK.node;
  }
  const kept = (element.hasAttributes() && applyAttributes(node, element, tag)) || hasClickListener(element);
  if (!applyTag(node, element, tag, context, kept)) node.ask = Math.max(node.ask, ASK.node);
  if (tag === "label" && labelsToggle(/** @type {HTMLLabelElement} */ (element))) node.ask = ASK.branch;
  if (node.role === WRAPPER && kept) node.role = "generic";
  node.namedByContent = !node.name && NAMED_BY_CONTENT.has(node.role);
}
