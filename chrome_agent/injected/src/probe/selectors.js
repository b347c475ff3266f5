// Running Playwright's selectors. As there, all but XPath enter open shadow roots.

import { accessibleName, ariaRole, ariaState, isAriaHidden } from "./aria.js";
import { Problem } from "./core.js";
import { hostOf, isElement, matches, parentNodeOf, rangeRects, shown, squash, tagOf } from "./dom.js";
import { parseSelector } from "./selector-parser.js";

/** @import {Compound, Pseudo, RoleAttribute, SelectorStep, TextTest} from "./selector-parser.js" */
/** @typedef {Document | Element} Scope */

const WITHOUT_TEXT = /^(head|script|style|noscript|template)$/;

/** @param {string} text Zero-width spaces and soft hyphens are not seen, so nobody types them. */
const asTyped = (text) => squash(text.replace(/[\u200b\u00ad]/g, ""));

/**
 * @param {Node} node
 * @returns {Element | null}
 */
function parentOrHost(node) {
  const parent = parentNodeOf?.call(node);
  return hostOf(parent) ?? (isElement(parent) ? parent : null);
}

/**
 * The elements under `top`, in the order of the page.
 * @param {Scope | ShadowRoot} top
 * @param {Element[]} into
 */
function elementsUnder(top, into = []) {
  if (top instanceof Element && top.shadowRoot) elementsUnder(top.shadowRoot, into);
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode()) {
    const element = /** @type {Element} */ (walker.currentNode);
    into.push(element);
    if (element.shadowRoot) elementsUnder(element.shadowRoot, into);
  }
  return into;
}

/**
 * Playwright's "visible": it has a box with an area, and no `visibility: hidden`.
 * @param {Element} element
 * @returns {boolean}
 */
export function hasVisibleBox(element) {
  const sized = (/** @type {DOMRect} */ box) => box.width > 0 && box.height > 0;
  const { display, visibility } = getComputedStyle(element);
  if (display !== "contents") return shown(element) && sized(element.getBoundingClientRect());
  const children = [...(element.shadowRoot ?? element).children];
  return children.some(hasVisibleBox) || (visibility === "visible" && rangeRects(element).some(sized));
}

/**
 * @param {TextTest} test
 * @param {string} text
 */
function passesText(test, text) {
  if (test.kind === "regex") return test.pattern.test(asTyped(text));
  if (test.kind === "exact") return asTyped(text) === asTyped(test.text);
  return asTyped(text).toLowerCase().includes(asTyped(test.text).toLowerCase());
}

/**
 * @param {RoleAttribute} attribute
 * @param {string} actual
 */
function passesAttribute({ operator, value, ignoreCase }, actual) {
  if (value instanceof RegExp) return value.test(actual);
  const [text, wanted] = [actual, value].map((each) => (ignoreCase ? asTyped(each).toLowerCase() : asTyped(each)));
  if (operator === "*=") return text.includes(wanted);
  if (operator === "^=") return text.startsWith(wanted);
  if (operator === "$=") return text.endsWith(wanted);
  if (operator === "~=") return text.split(" ").includes(wanted);
  // Browsers differ in the spaces that they put between the parts of a name.
  return text.replaceAll(" ", "") === wanted.replaceAll(" ", "") || (operator === "|=" && text.startsWith(`${wanted}-`));
}

/** One run of a selector. What it works out about the page is valid for that run only. */
class SelectorRun {
  constructor() {
    /** @type {Map<Node, string>} */
    this.texts = new Map();
    /** @type {Map<Pseudo, Element | undefined>} */
    this.nthMatches = new Map();
  }

  /**
   * @param {Element | ShadowRoot} node
   * @returns {string}
   */
  text(node) {
    let text = this.texts.get(node);
    if (text !== undefined) return text;
    text = "";
    if (node instanceof HTMLInputElement) text = /^(button|submit|reset)$/.test(node.type) ? node.value : "";
    else if (node instanceof ShadowRoot || !WITHOUT_TEXT.test(tagOf(node))) {
      for (const child of node.childNodes) {
        if (child instanceof Text) text += child.data;
        else if (child instanceof Element) text += this.text(child);
      }
      if (node instanceof Element && node.shadowRoot) text += this.text(node.shadowRoot);
    }
    this.texts.set(node, text);
    return text;
  }

  /**
   * Whether it is the smallest element with the text. An exact text must be one of the element's own.
   * @param {Element} element
   * @param {TextTest} test
   */
  ownsText(element, test) {
    if (!this.text(element) || document.head?.contains(element)) return false;
    const children = [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])];
    if (test.kind === "exact" && !(element instanceof HTMLInputElement)) {
      const runs = [""];
      for (const child of children) {
        if (child instanceof Text) runs[runs.length - 1] += child.data;
        else if (child instanceof Element) runs.push("");
      }
      return runs.some((run) => passesText(test, run));
    }
    const passes = (/** @type {Node} */ each) => each instanceof Element && passesText(test, this.text(each));
    return passes(element) && !children.some(passes);
  }

  /**
   * @param {Element} element
   * @param {Pseudo} pseudo
   * @param {Scope} scope
   * @returns {boolean}
   */
  matchesPseudo(element, pseudo, scope) {
    switch (pseudo.name) {
      case "visible":
        return hasVisibleBox(element);
      case "scope":
        return element === (scope === document ? document.documentElement : scope);
      case "has-text":
        return !document.head?.contains(element) && passesText(pseudo.test, this.text(element));
      case "text":
        return this.ownsText(element, pseudo.test);
      case "has":
        return this.css(pseudo.list, element).length > 0;
      case "nth-match":
        if (!this.nthMatches.has(pseudo)) this.nthMatches.set(pseudo, this.css(pseudo.list, document)[pseudo.index]);
        return this.nthMatches.get(pseudo) === element;
      default:
        return pseudo.list.some((each) => this.matchesComplex(element, each, each.length - 1, document)) === (pseudo.name === "is");
    }
  }

  /**
   * Whether `element` matches `compounds[index]`, and what is around it matches those before.
   * @param {Element} element
   * @param {Compound[]} compounds
   * @param {number} index -1 stands for the scope.
   * @param {Scope} scope
   * @returns {boolean}
   */
  matchesComplex(element, compounds, index, scope) {
    if (index < 0) return element === scope;
    const { combinator, css, pseudos } = compounds[index];
    if (css && !matches(element, css)) return false;
    if (!pseudos.every((pseudo) => this.matchesPseudo(element, pseudo, scope))) return false;
    if (!index && (scope === document || namesScope(compounds))) return combinator === " ";
    const step = (/** @type {Element} */ each) => (/[+~]/.test(combinator) ? each.previousElementSibling : parentOrHost(each));
    for (let other = step(element); other; other = /[ ~]/.test(combinator) ? step(other) : null) {
      if (this.matchesComplex(other, compounds, index - 1, scope)) return true;
    }
    return false;
  }

  /**
   * @param {Compound[][]} list
   * @param {Scope} scope
   */
  css(list, scope) {
    const looksOutside = list.some((each) => namesScope(each) || /[+~]/.test(each[0].combinator));
    return elementsUnder(looksOutside ? (parentOrHost(scope) ?? document) : scope)
      .filter((element) => list.some((each) => this.matchesComplex(element, each, each.length - 1, scope)));
  }

  /**
   * @param {Exclude<SelectorStep, {engine: "nth" | "visible"}>} step
   * @param {Scope} scope
   * @returns {Element[]}
   */
  search(step, scope) {
    switch (step.engine) {
      case "css":
        return this.css(step.list, scope);
      case "xpath":
        return evaluateXPath(step.path, scope);
      case "text":
        return elementsUnder(scope, scope instanceof Element ? [scope] : []).filter((each) => this.ownsText(each, step.test));
      case "attribute":
        return elementsUnder(scope).filter((each) => each.getAttribute(step.name) === step.value);
      case "role":
        return elementsUnder(scope).filter((each) => hasRole(each, step.role, step.attributes));
    }
  }

  /**
   * @param {SelectorStep[]} steps
   * @param {Scope[]} scopes
   */
  chain(steps, scopes) {
    for (const step of steps) {
      if (step.engine === "nth") scopes = scopes.slice(step.index, step.index + 1 || undefined);
      else if (step.engine === "visible") scopes = scopes.filter((each) => each instanceof Element && hasVisibleBox(each) === step.visible);
      else scopes = [...new Set(scopes.flatMap((scope) => this.search(step, scope)))];
    }
    return scopes.filter((each) => each instanceof Element);
  }
}

/** @param {Compound[]} compounds */
const namesScope = (compounds) => compounds[0].pseudos.some((pseudo) => pseudo.name === "scope");

/**
 * @param {Element} element
 * @param {string} role
 * @param {RoleAttribute[]} attributes
 */
function hasRole(element, role, attributes) {
  if (ariaRole(element) !== (role === "image" ? "img" : role)) return false;
  const withHidden = attributes.some(({ name, value }) => name === "include-hidden" && value === "true");
  if (!withHidden && isAriaHidden(element)) return false;
  return attributes.every((each) => {
    if (each.name !== "name") return each.name === "include-hidden" || passesAttribute(each, ariaState(element, each.name));
    // A snapshot has the case that CSS gives a name, and Playwright the case that it is written in.
    const recased = [element, ...element.children].some((part) => getComputedStyle(part).textTransform !== "none");
    return passesAttribute({ ...each, ignoreCase: each.ignoreCase || recased }, accessibleName(element));
  });
}

/**
 * A text node stands for its element.
 * @param {string} path
 * @param {Scope} scope
 */
function evaluateXPath(path, scope) {
  const relative = scope === document ? path : path.replace(/^(\(*)\//, "$1./");
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index))
    .map((node) => (node instanceof Text ? node.parentElement : node))
    .filter((node) => node instanceof Element);
}

/** @param {Compound[][]} list Throws for bad CSS even where no element would have been tested against it. */
function validateCss(list) {
  for (const { css, pseudos } of list.flat()) {
    if (css) document.createDocumentFragment().querySelector(css);
    for (const pseudo of pseudos) if ("list" in pseudo) validateCss(pseudo.list);
  }
}

/** @param {string} selector */
export function queryPlaywright(selector) {
  try {
    const { steps, capture } = parseSelector(selector);
    for (const step of steps) if (step.engine === "css") validateCss(step.list);
    const run = new SelectorRun();
    if (capture < 0) return run.chain(steps, [document]);
    return run.chain(steps.slice(0, capture + 1), [document]).filter((each) => run.chain(steps.slice(capture + 1), [each]).length);
  } catch (error) {
    // An XPath that gives a number or a string, and no nodes, is a TypeError.
    const badSyntax = error instanceof SyntaxError || error instanceof DOMException || /XPath|evaluate/.test(String(error));
    throw badSyntax ? new Problem("bad_selector", selector) : error;
  }
}
