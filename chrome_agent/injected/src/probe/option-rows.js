// The list of a dropdown whose markup does not say what it is: found by what appears beside it when it is opened.

import { hitAt } from "./aim.js";
import { isOutOfFlow } from "./appeared.js";
import { closest, contains, descendants, focused, matches, parentOf, shown } from "./dom.js";
import { isDrawn } from "./painted.js";

const DROPDOWN = /(^| )((?!de|un)\w*select(ion|or|ize|box|2)?|drop ?down|combo(box)?|chosen|choices|picker|auto ?complete|typeahead)( |$)/;
const ROW = /(^| )(option|item|result|choice|suggestion|row)( |$)/;
const NOT_ROW = /(^| )(header|heading|divider|separator|empty|no (results?|options?|data)|group( label| title| result)?)( |$)/;
const TEXT_INPUT = "input:not([type=checkbox],[type=radio],[aria-hidden=true])";
const NARRATION = "[aria-live],[role=status],[role=log],script,style,select";
const SURROUNDINGS = "html,body,form,main,dialog,fieldset";
// In pixels: the tallest closed dropdown, and the widest gap between one and its list.
const MAX_HEIGHT = 160;
const MAX_GAP = 48;
// What begins this near a dropdown's top is on its first line.
const FIRST_LINE = 16;

/** @param {Element} element Its tag and classes as plain words. Utility classes that only sound like a part are left out. */
export const wordsOf = (element) =>
  `${element.localName.includes("-") ? element.localName : ""} ${element.getAttribute("class") ?? ""}`
    .replace(/\S*:\S*|\b(user-)?select-(none|text|all|auto)\b|\bflex-row\b/g, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();

/** @param {Element} element */
const hasText = (element) => /\S/.test(element.textContent);
/** @param {Element} element */
const holdsText = (element) => [...element.childNodes].some((node) => node instanceof Text && /\S/.test(node.data));
/** @type {(top: Node) => Element[]} */
const under = (top) => descendants(top);

/** The elements whose own text can be seen now. */
export const textHolders = () => new Set(under(document).filter((each) => holdsText(each) && isDrawn(each)));

/** @param {Element} element Whether a folded list of several rows is in it, or next to it. */
const hasFoldedList = (element) =>
  [...descendants(element, [], 200), element.nextElementSibling].some(
    (each) => each && each.childElementCount > 1 && hasText(each) && !matches(each, "svg") && !isDrawn(each));

/**
 * The dropdown that `element` is or is part of, if anything suggests one. Opening it takes a click, so a plain
 * button or link never counts.
 * @param {Element} element
 * @param {boolean} named Accept only what the markup calls a dropdown.
 */
export function bareDropdown(element, named) {
  let found = null;
  for (let each = element, level = 0; each && level < 5 && !matches(each, SURROUNDINGS); each = parentOf(each), level++) {
    const faces = under(each).filter((inner) => matches(inner, "input:not([type=hidden]),button") && isDrawn(inner));
    if (faces.filter((inner) => matches(inner, TEXT_INPUT)).length > 1) break;
    // A button among others is part of a toolbar, whatever that is called.
    if (each !== element && matches(element, "button,a") && faces.some((inner) => inner !== element)) break;
    if (each.getBoundingClientRect().height > MAX_HEIGHT) break;
    // A picker's own input is for typing a date or a colour.
    if (DROPDOWN.test(named ? wordsOf(each).replace(/picker/g, "") : wordsOf(each))) found = each;
    else if (found) break;
  }
  const announced = matches(element, "[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded]");
  if (matches(element, "a[href]:not([href^='#']),input:not([type=text],[type=search],:not([type])),textarea")) return null;
  if (found) return matches(element, "button,a") ? element : found;
  if (named || matches(element, SURROUNDINGS) || element.getBoundingClientRect().height > MAX_HEIGHT) return null;
  if (matches(element, "input")) return matches(element, "[readonly]") || announced || hasFoldedList(element) ? element : null;
  if (announced || /[▾▼⌄˅▿]/.test(element.textContent) || /caret|chevron.?down|arrow.?(drop.?)?down/i.test(element.innerHTML)) return element;
  if (matches(element, "form button:not([type=button])")) return null;
  if (hasFoldedList(element)) return element;
  const inviting = matches(element, "[tabindex]") || getComputedStyle(element).cursor === "pointer";
  return inviting && !closest(element, "button,a,[role=button],[role=link]") ? element : null;
}

/** @param {Element} element */
const looksLikeRow = (element) =>
  matches(element, "li,a,button,label,[role=option],[aria-selected],[data-value]") || ROW.test(wordsOf(element));

/** @param {Element} element Whether it holds rows rather than the parts of one. */
function holdsRows(element) {
  if (element.querySelector("ul,ol,input[type=text],input[type=search]")) return true;
  const kinds = [...element.children].filter((each) => looksLikeRow(each) && hasText(each)).map((each) => `${each.localName} ${each.classList[0]}`);
  return new Set(kinds).size < kinds.length;
}

/**
 * The rows of a list that gives them no role, shown or not.
 * @param {Element} list
 */
export function rowsIn(list) {
  /** @type {(parent: Element) => Element[]} */
  const marked = (parent) =>
    [...parent.children].flatMap((child) => {
      if (!hasText(child) || matches(child, NARRATION)) return [];
      if (!looksLikeRow(child) || holdsRows(child)) return marked(child);
      return NOT_ROW.test(wordsOf(child).replace("list group", "")) && !ROW.test(wordsOf(child)) ? [] : [child];
    });
  const rows = marked(list);
  const families = under(list).map((parent) => [...parent.children].filter((each) => hasText(each) && shown(each)));
  const largest = families.reduce((most, each) => (each.length > most.length ? each : most), []);
  // A lone button under many plain rows is the list's footer.
  if (rows.length && rows.length * 2 >= largest.length) return rows;
  const kin = families.filter(([first]) => first?.className && first.className === largest[0].className).flat();
  return [...new Set([...largest, ...kin])].filter((row) => !NOT_ROW.test(wordsOf(row)));
}

/**
 * @param {Element} layer
 * @param {Element} widget
 */
function isBeside(layer, widget) {
  const [one, other] = [layer.getBoundingClientRect(), widget.getBoundingClientRect()];
  const gaps = [one.left - other.right, other.left - one.right, one.top - other.bottom, other.top - one.bottom];
  return Math.max(...gaps) <= MAX_GAP;
}

/**
 * The list that has appeared beside `widget` since `before` was taken with `textHolders`.
 * @param {Element} widget
 * @param {Set<Element>} before
 * @param {Element} [known] The list that it had last.
 */
export function appearedList(widget, before, known) {
  const holders = [...textHolders()];
  const old = new Set();
  for (const holder of [widget, ...holders.filter((each) => before.has(each))]) {
    for (let each = holder; each && !old.has(each); each = parentOf(each)) old.add(each);
  }
  const face = widget.getBoundingClientRect();
  /** @type {Map<Element, number>} */
  const counts = new Map();
  for (const holder of holders) {
    if (old.has(holder) || closest(holder, NARRATION)) continue;
    const chain = [];
    for (let each = holder; each && !old.has(each); each = parentOf(each)) if (each.getBoundingClientRect().height > 1) chain.push(each);
    const layer = chain.findLast((each) => isBeside(each, widget) && each.childElementCount);
    // Once the list is known, what else appears in the flow of the page is the outcome of a choice.
    if (!layer || (known && !chain.some(isOutOfFlow) && (known.isConnected || known.className !== layer.className))) continue;
    // A chip, or the value just chosen, appears within the closed widget's own box.
    const { top, bottom } = layer.getBoundingClientRect();
    if (top >= face.top - 2 && bottom <= face.bottom + 2 && (top - face.top < FIRST_LINE || chain.some(isOutOfFlow) || rowsIn(layer).length < 2)) continue;
    counts.set(layer, (counts.get(layer) ?? 0) + 1);
  }
  return [...counts].sort((one, other) => other[1] - one[1])[0]?.[0] ?? null;
}

/**
 * The list of a dropdown that is open already: a layer that hangs from it, and is its own by place or by focus.
 * @param {Element} widget
 */
export function hangingList(widget) {
  const { left, top, bottom, width } = widget.getBoundingClientRect();
  for (const y of [bottom + 16, top - 16]) {
    let layer = null;
    for (let each = hitAt(left + width / 2, y); each && !contains(each, widget); each = parentOf(each)) if (isOutOfFlow(each)) layer = each;
    if (!layer || layer.getBoundingClientRect().width > Math.max(width * 2, 400)) continue;
    const own = contains(widget, layer) || widget.nextElementSibling === layer || contains(widget, focused());
    if (own && rowsIn(layer).some(isDrawn)) return layer;
  }
  return null;
}
