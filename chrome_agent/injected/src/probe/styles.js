// What CSS alone can change in the tree, which leaves no mutation record.

import { noteRevealed } from "./appeared.js";
import { everywhere, parentOf, shadowRoots, shown } from "./dom.js";

// Above this many selectors, asking every element is cheaper than matching.
const SUBJECT_LIMIT = 24;
const CONTENT_RULE_LIMIT = 80;
const HIDING = ["display", "visibility", "content-visibility", "animation-name", "all"];
// The probe's own tree looks for these only on a page whose rules set one.
const RARE = ["content-visibility", "interactivity", "-webkit-text-security", "-webkit-user-modify"];

// Kept on the element, since a WeakMap of every element is slow to fill and to collect.
const WAS_SHOWN = Symbol();
const digests = new WeakMap(); // sheet -> what its rules can do
export let lastSheets = [];
let lastSubjects = [];
let contentMatches = new Map();

export function splitOutside(selector, separators) {
  if (!/[\\"([]/.test(selector)) return separators.reduce((parts, each) => parts.flatMap((part) => part.split(each)), [selector]);
  const parts = [""];
  let depth = 0;
  for (const piece of selector.match(/[\w.#-]+|\\.|"(?:\\.|[^"])*"|[^]/g) ?? []) {
    if (piece === "(" || piece === "[") depth++;
    else if (piece === ")" || piece === "]") depth--;
    if (!depth && separators.includes(piece)) parts.push("");
    else parts[parts.length - 1] += piece;
  }
  return parts;
}

function noteGenerating(selector, digest) {
  for (const one of splitOutside(selector, [","]).map((each) => each.trim())) {
    const host = /^(.*?)::?(before|after)$/.exec(one)?.[1];
    if (host !== undefined) digest.generating.add(/(^|[\s>+~])$/.test(host) ? `${host}*` : host);
    else if (/::?(before|after)/.test(one)) digest.generating.add("*");
    else digest.rare ||= !one.includes("::");
  }
}

// Most rules of a large sheet set none of these, and writing out a selector costs more than finding that out.
const DIGESTED = new Set([...HIDING, ...RARE, "cursor", "content", "text-transform"]);

function setsDigested(style) {
  for (let at = style.length; at--; ) if (DIGESTED.has(style.item(at))) return true;
  return false;
}

function digestRules(rules, digest, parent) {
  for (let at = 0, count = rules.length; at < count; at++) {
    const rule = rules[at];
    if (rule instanceof CSSStyleRule && !setsDigested(rule.style) && !rule.cssRules.length) continue;
    let selector = parent;
    if (rule.selectorText) {
      selector = parent ? rule.selectorText.replaceAll("&", `:is(${parent})`) : rule.selectorText;
    }
    if (rule.style && selector) {
      digest.rare ||= RARE.some((property) => rule.style.getPropertyValue(property));
      if (rule.style.cursor) digest.cursors.add(selector);
      if (rule.style.content) noteGenerating(selector, digest);
      const hides = HIDING.some((property) => rule.style.getPropertyValue(property));
      const words = /"[^"]*[\p{L}\p{N}]|attr\(|var\(|none/u.test(rule.style.content);
      if (rule.style.contentVisibility === "auto") digest.lazy.add(selector);
      const recases = rule.style.textTransform;
      for (const one of hides || words || recases ? splitOutside(selector, [","]) : []) {
        const element = one.trim().replace(/::?(before|after)$/, "");
        if (hides && !one.includes("::")) {
          digest.subjects.add(splitOutside(splitOutside(element, [" ", ">", "+", "~"]).at(-1), [":"])[0] || "*");
        }
        // A lone class comes and goes with a mutation record; anything more can change from afar.
        const generated = one.includes("::") && (words || hides) && !/^\.[\w-]+$/.test(element);
        if ((generated || recases) && !element.includes("::")) digest.content.add(element);
      }
    }
    if (rule.styleSheet) digestRules(rule.styleSheet.cssRules, digest, parent);
    else if (rule.cssRules && !(rule instanceof CSSKeyframesRule)) digestRules(rule.cssRules, digest, selector);
  }
}

function digestSheet(sheet) {
  const known = digests.get(sheet);
  if (known?.size === -1) return known;
  const digest = { size: -1, disabled: sheet.disabled, subjects: new Set(), content: new Set(), lazy: new Set(), generating: new Set(), cursors: new Set() };
  try {
    if (known?.size === sheet.cssRules.length && known.disabled === sheet.disabled) return known;
    digestRules(sheet.cssRules, digest, "");
    digest.size = sheet.cssRules.length;
  } catch {
    digest.subjects.add("*"); // another site's sheet
    digest.generating.add("*");
    digest.cursors.add("*");
    digest.rare = true;
  }
  digests.set(sheet, digest);
  return digest;
}

export function matching(selector) {
  try {
    return document.querySelectorAll(selector);
  } catch {
    return null;
  }
}

export const wasHidden = (element) => element[WAS_SHOWN] === false;

export function noteShown(elements) {
  for (const element of elements) {
    const is = shown(element);
    if (is && wasHidden(element)) noteRevealed(element);
    element[WAS_SHOWN] = is;
  }
}

// The outermost elements that CSS has shown, hidden or reworded since the last sweep. `all`: every element, if that is at hand.
export function sweepStyles(everything, all) {
  const sheets = [...document.styleSheets, ...document.adoptedStyleSheets].map(digestSheet);
  const sameSheets = sheets.length === lastSheets.length && sheets.every((each, at) => each === lastSheets[at]);
  lastSheets = sheets;
  const subjects = new Set(sheets.flatMap((sheet) => [...sheet.subjects].slice(0, SUBJECT_LIMIT + 1)));
  const few = subjects.size <= SUBJECT_LIMIT && !subjects.has("*") && !shadowRoots().length;
  const narrow = few && (subjects.size ? matching(["[popover]", ...subjects].join()) : everywhere("[popover]"));
  const candidates = narrow && sameSheets && !everything ? [...lastSubjects, ...narrow] : (all ?? everywhere("*"));
  lastSubjects = narrow || [];

  const changed = new Set();
  for (const element of candidates) {
    const before = element[WAS_SHOWN];
    const is = shown(element);
    if (before === is) continue;
    element[WAS_SHOWN] = is;
    if (before === false) noteRevealed(element);
    if (before !== undefined && element.isConnected) changed.add(element);
  }

  const selectors = [...new Set(sheets.flatMap((sheet) => [...sheet.content]))];
  const matched = new Map();
  for (const selector of selectors.slice(0, CONTENT_RULE_LIMIT)) {
    const is = new Set(matching(selector));
    const before = contentMatches.get(selector) ?? new Set();
    matched.set(selector, is);
    for (const element of is) if (!before.has(element)) changed.add(element);
    for (const element of before) if (!is.has(element) && element.isConnected) changed.add(element);
  }
  contentMatches = matched;
  return [...changed].filter((element) => !changed.has(parentOf(element)));
}
