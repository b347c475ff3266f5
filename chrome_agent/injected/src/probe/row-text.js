// Which of several elements belong with some text: those in the same row, card or section.

import { childrenOf, closest, contains, descendants, matches, parentOf, shown, tagOf } from "./dom.js";
import { isSecret } from "./traits.js";

const ROW_ELEMENTS = "tr,li,article,[role=row],[role=listitem],[role=article],[role=option],[role=treeitem]";
const TITLE_ELEMENTS = "h1,h2,h3,h4,h5,h6,legend,caption,summary,[role=heading]";
const LIVE_REGIONS = "[role=status],[role=alert],[role=log],output";

/** @param {string} text */
export const withoutSpaces = (text) => text.replace(/\s+/g, "").toLowerCase();

/**
 * Each element's rendered text, with a space at the edge of every element.
 * @returns {Map<Element, string>}
 */
export function renderedTexts() {
  const texts = new Map();
  const visit = (/** @type {Element} */ element) => {
    let text = "";
    if (!element.checkVisibility() && getComputedStyle(element).display !== "contents") return text;
    for (const child of matches(element, "textarea") ? [] : childrenOf(element)) {
      if (child instanceof Text) text += child.data;
      else if (child instanceof Element) text += ` ${visit(child)} `;
    }
    text = text.replace(/\s+/g, " ");
    texts.set(element, text);
    return text;
  };
  visit(document.body ?? document.documentElement);
  return texts;
}

/**
 * The smallest elements whose text passes.
 * @param {Map<Element, string>} texts
 * @param {(text: string) => boolean} passes
 */
export function smallestWithText(texts, passes) {
  const passing = [...texts].filter(([, text]) => passes(text)).map(([element]) => element);
  const outer = new Set(passing.map(parentOf));
  return passing.filter((element) => !outer.has(element) && getComputedStyle(element).visibility === "visible");
}

/** @param {string} text As whole words, so that "Order 1" is not found in "Order 12". */
function wordsPattern(text) {
  const letters = [...withoutSpaces(text)];
  const body = letters.map((each) => each.replace(/[$()*+./?[\\\]^{|}]/, "\\$&")).join("\\s*");
  const isWord = (/** @type {string | undefined} */ edge) => /[a-z0-9]/.test(edge ?? "");
  return new RegExp(`${isWord(letters[0]) ? "(?<![a-z0-9])" : ""}${body}${isWord(letters.at(-1)) ? "(?![a-z0-9])" : ""}`, "i");
}

/** @param {Element} element What it says other than by text. */
function attributeText(element) {
  const typed = element instanceof HTMLInputElement && /^(text|email|url|tel|number)$/.test(element.type) && !isSecret(element);
  return (typed && element.value) || element.getAttribute("aria-label") || element.getAttribute("alt") || "";
}

/**
 * @param {Element} one
 * @param {Element} other
 */
const builtAlike = (one, other) => tagOf(one) === tagOf(other) && one.classList[0] === other.classList[0];

/**
 * @param {Element} element
 * @returns {Element[]}
 */
const siblingsAndSelf = (element) => [...(element.parentNode?.children ?? [])];

/** The search for one text among one set of elements. */
class RowSearch {
  /**
   * @param {Element[]} elements
   * @param {string} text
   */
  constructor(elements, text) {
    this.text = text;
    this.texts = renderedTexts();
    // Whether the text was seen in a row that has none of the elements, though the rows beside it have.
    this.sawEmptyRow = false;
    /** @type {Map<Element, Element[]>} Each ancestor of the elements, with those that it holds. */
    this.held = new Map();
    for (const element of elements) {
      for (let each = element; each; each = parentOf(each)) this.held.get(each)?.push(element) ?? this.held.set(each, [element]);
    }
  }

  /** @param {Element} element Whether it is one of a run of like things that each have a text and one of the elements. */
  isRow(element) {
    if (matches(element, ROW_ELEMENTS)) return true;
    if (matches(element, "td,th,[role=cell],[role=gridcell]") || !element.childElementCount) return false;
    const first = /** @type {Element} */ (element.firstElementChild);
    return siblingsAndSelf(element).some((other) =>
      other !== element && builtAlike(element, other) && other.firstElementChild && builtAlike(first, other.firstElementChild) && this.hasOwnText(other));
  }

  /** @param {Element} holder Whether it holds some of the elements, and text beside theirs. */
  hasOwnText(holder) {
    const length = (/** @type {Element} */ each) => withoutSpaces(this.texts.get(each) ?? "").length;
    const held = this.held.get(holder);
    return Boolean(held && length(holder) > held.reduce((sum, each) => sum + length(each), 0));
  }

  /**
   * In a flat run of caption, element, caption, element: those between this caption and the next.
   * @param {Element} caption
   */
  afterCaption(caption) {
    const siblings = siblingsAndSelf(caption);
    const isCaption = (/** @type {Element} */ each) => builtAlike(each, caption) && !this.held.has(each);
    const firstHolder = siblings.findIndex((each) => this.held.has(each));
    if (firstHolder < siblings.findIndex(isCaption) && !matches(caption, TITLE_ELEMENTS)) return null;
    const found = [];
    for (const each of siblings.slice(siblings.indexOf(caption) + 1)) {
      if (isCaption(each) && (found.length || matches(caption, TITLE_ELEMENTS))) break;
      found.push(...(this.held.get(each) ?? []));
    }
    return found;
  }

  /**
   * The smallest box around `anchor` that holds any of the elements, and those that the anchor speaks for.
   * @param {Element} anchor An element that shows the text.
   */
  around(anchor) {
    let [box, branch] = [anchor, anchor];
    while (!this.held.has(box)) {
      // A message such as "Deleted Ada" names no row.
      if (matches(box, LIVE_REGIONS) || !parentOf(box)) return null;
      if (this.isRow(box)) {
        this.sawEmptyRow ||= this.held.has(parentOf(box));
        return null;
      }
      [box, branch] = [parentOf(box), box];
    }
    let found = this.held.get(box) ?? [];
    if (box === anchor && !matches(box, "body,main")) return { box, found };
    if (box !== anchor && !matches(box, ROW_ELEMENTS)) found = this.afterCaption(branch) ?? found;
    if (closest(anchor, TITLE_ELEMENTS)) return { box, found };
    // Text that is no title says nothing of other rows, and nothing of a whole page unless it stands alone.
    if (matches(box, "body,main") && withoutSpaces(this.texts.get(branch) ?? "") !== withoutSpaces(this.text)) return null;
    const inOtherRow = (/** @type {Element} */ element) => {
      for (let each = element; each !== box; each = parentOf(each)) if (this.isRow(each)) return true;
      return false;
    };
    return { box, found: matches(box, ROW_ELEMENTS) ? found : found.filter((each) => !inOtherRow(each)) };
  }

  /** @param {(text: string) => boolean} passes */
  find(passes) {
    const labelled = descendants(document).filter((each) => passes(attributeText(each)) && shown(each));
    const groups = [...smallestWithText(this.texts, passes), ...labelled].map((anchor) => this.around(anchor));
    const filled = groups.filter((group) => group !== null).filter(({ found }) => found.length);
    // Where a row has the text, a title that repeats it does not add the other rows.
    const innermost = filled.filter(({ box }) => !filled.some((other) => other.box !== box && contains(box, other.box)));
    return new Set(innermost.flatMap(({ found }) => found));
  }
}

/**
 * Those of `elements` that go with `text`. A whole text comes first, so "Tea" is not taken for "Tea cosy".
 * @param {Element[]} elements
 * @param {string} text
 */
export function withRowText(elements, text) {
  if (!elements.length) return elements;
  const search = new RowSearch(elements, text);
  const [wanted, pattern] = [withoutSpaces(text), wordsPattern(text)];
  const whole = search.find((each) => withoutSpaces(each) === wanted);
  const found = whole.size || search.sawEmptyRow ? whole : search.find((each) => pattern.test(each));
  return elements.filter((element) => found.has(element));
}
