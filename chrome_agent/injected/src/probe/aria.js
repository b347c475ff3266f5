// Roles, names and states for `role=` selectors, worked out from the DOM, since a script cannot ask Chrome's tree.

import { childrenOf, closest, matches, parentOf, shown, squash, tagOf } from "./dom.js";
import { isSecret } from "./traits.js";

/** @type {Record<string, string>} */
const ROLE_BY_TAG = {
  article: "article", aside: "complementary", blockquote: "blockquote", button: "button", caption: "caption",
  code: "code", datalist: "listbox", dd: "definition", del: "deletion", details: "group", dfn: "term",
  dialog: "dialog", dt: "term", em: "emphasis", fieldset: "group", figure: "figure", form: "form", h1: "heading",
  h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading", hr: "separator", ins: "insertion",
  li: "listitem", main: "main", mark: "mark", math: "math", menu: "list", meter: "meter", nav: "navigation",
  ol: "list", optgroup: "group", option: "option", output: "status", p: "paragraph", progress: "progressbar",
  search: "search", strong: "strong", svg: "img", table: "table", tbody: "rowgroup", textarea: "textbox",
  tfoot: "rowgroup", thead: "rowgroup", time: "time", tr: "row", ul: "list",
};
/** @type {Record<string, string>} */
const ROLE_BY_INPUT_TYPE = {
  button: "button", checkbox: "checkbox", file: "button", hidden: "", image: "button", number: "spinbutton",
  radio: "radio", range: "slider", reset: "button", search: "searchbox", submit: "button",
};
const NAMED_FROM_CONTENT =
  /^(button|cell|checkbox|columnheader|gridcell|heading|link|menuitem\w*|option|radio|row|rowheader|switch|tab|tooltip|treeitem)$/;

/**
 * @param {Element} element
 * @returns {string}
 */
export function ariaRole(element) {
  const [explicit] = (element.getAttribute("role") ?? "").trim().toLowerCase().split(/\s+/);
  if (explicit) return explicit === "image" ? "img" : explicit;
  if (element instanceof HTMLInputElement) return element.list ? "combobox" : (ROLE_BY_INPUT_TYPE[element.type] ?? "textbox");
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  const tag = tagOf(element);
  switch (tag) {
    case "a":
    case "area":
      return element.hasAttribute("href") ? "link" : "";
    case "img":
      return element.getAttribute("alt") === "" ? "presentation" : "img";
    case "header":
    case "footer":
      return closest(element, "article,aside,main,nav,section") ? "" : tag === "header" ? "banner" : "contentinfo";
    case "section":
      return matches(element, "[aria-label],[aria-labelledby]") ? "region" : "";
    case "td":
      return matches(closest(element, "table") ?? element, "[role=grid],[role=treegrid]") ? "gridcell" : "cell";
    case "th":
      return matches(element, "[scope^=row],:not(thead) > tr:has(> td) > :not([scope^=col])") ? "rowheader" : "columnheader";
    default:
      return Object.hasOwn(ROLE_BY_TAG, tag) ? ROLE_BY_TAG[tag] : "";
  }
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function isDisplayed(element) {
  const boxless = matches(element, "select *") || getComputedStyle(element).display === "contents";
  const parent = boxless && parentOf(element);
  return parent ? isDisplayed(parent) : shown(element);
}

/** @param {Element} element */
export const isAriaHidden = (element) => !isDisplayed(element) || Boolean(closest(element, "[aria-hidden=true]"));

/**
 * The elements that `aria-labelledby` names.
 * @param {Element} element
 */
export function labellingElements(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  return (element.getAttribute("aria-labelledby")?.split(/\s+/) ?? []).flatMap((id) => root.getElementById(id) ?? []);
}

/**
 * @param {Element} element
 * @returns {Element[]}
 */
export const labelElements = (element) => [...(/** @type {HTMLInputElement} */ (element).labels ?? [])];

/**
 * @param {Element} element
 * @param {string} which
 */
function generatedText(element, which) {
  const { content } = getComputedStyle(element, which);
  // What follows a slash is the alternative text.
  return /"((?:\\.|[^"\\])*)"$/.exec(content)?.[1].replace(/\\(.)/g, "$1") ?? "";
}

/**
 * @param {Element} element
 * @param {Set<Element>} visited
 * @param {boolean} withHidden
 * @returns {string}
 */
function contentName(element, visited, withHidden) {
  let text = generatedText(element, "::before");
  for (const child of childrenOf(element)) {
    if (child instanceof Text) text += child.data;
    if (!(child instanceof Element) || visited.has(child) || matches(child, "script,style")) continue;
    if (!withHidden && (child.ariaHidden === "true" || !isDisplayed(child))) continue;
    const gap = /^(inline|contents)$/.test(getComputedStyle(child).display) && !matches(child, "br,img,svg") ? "" : " ";
    text += gap + computeName(child, visited, true, withHidden) + gap;
  }
  return text + generatedText(element, "::after");
}

/**
 * The steps of the accessible name computation.
 * @param {Element} element
 * @param {Set<Element>} visited
 * @param {boolean} nested Whether it is a part of another element's name.
 * @param {boolean} withHidden
 * @returns {string}
 */
function computeName(element, visited, nested, withHidden) {
  const references = visited.has(element) ? [] : labellingElements(element);
  visited.add(element);
  const join = (/** @type {Element[]} */ parts) =>
    parts.map((each) => computeName(each, visited, each !== element || !matches(each, "input,select,textarea"), !isDisplayed(each))).join(" ").trim();
  const referenced = join(references);
  if (referenced) return referenced;
  if (nested && element instanceof HTMLSelectElement) return isSecret(element) ? "" : (element.selectedOptions[0]?.label ?? "");
  const field = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element : null;
  if (nested && field && /box$|slider|spinbutton/.test(ariaRole(field)) && field.type !== "checkbox") return isSecret(field) ? "" : field.value;
  const caption = matches(element, "fieldset,table,figure,svg") && element.querySelector(":scope > :is(legend,caption,figcaption,title)");
  const own = element.getAttribute("aria-label")?.trim()
    || join(labelElements(element).filter((label) => !visited.has(label)))
    || (caption && join([caption]))
    || (matches(element, "img,area,input[type=image]") && element.getAttribute("alt"))
    || (field && /^(button|submit|reset)$/.test(field.type) && (field.value || { submit: "Submit", reset: "Reset" }[field.type]));
  if (own) return own;
  const content = !field && (nested || NAMED_FROM_CONTENT.test(ariaRole(element))) ? contentName(element, visited, withHidden) : "";
  return content.trim() ? content : element.getAttribute("title") || element.getAttribute("placeholder") || content;
}

/** @param {Element} element */
export const accessibleName = (element) => squash(computeName(element, new Set(), false, !isDisplayed(element)));

/**
 * A label's text, without that of the control inside it.
 * @param {Element} label
 * @param {Element} control
 */
export const labelText = (label, control) => squash(contentName(label, new Set([control]), !isDisplayed(label)));

/**
 * @param {Element} element
 * @param {string} state checked, disabled, expanded, level, pressed or selected
 */
export function ariaState(element, state) {
  if (state === "disabled") return String(matches(element, ":disabled") || Boolean(closest(element, "[aria-disabled=true]")));
  if (state === "checked" && element instanceof HTMLInputElement) return element.indeterminate ? "mixed" : String(element.checked);
  if (state === "selected" && element instanceof HTMLOptionElement) return String(element.selected);
  if (state === "level") return element.ariaLevel ?? /^h(\d)$/.exec(tagOf(element))?.[1] ?? "";
  return element.getAttribute(`aria-${state}`) ?? (state === "expanded" ? "" : "false");
}
