// ::before and ::after. Asking an element for them is slow, so only those that a rule may give one are asked.

import { lastSheets, matching } from "../styles.js";

/** @type {Set<Element> | null} Null where any element may have one. */
let hosts = null;
// So many selectors are matched in one search.
const BATCH = 200;

/** @param {boolean} isWholeRead For a few elements, asking each is cheaper than the search. */
export function findGeneratedContent(isWholeRead) {
  const selectors = [...new Set(lastSheets.flatMap((sheet) => [...sheet.generating]))];
  hosts = selectors.includes("*") || (selectors.length && !isWholeRead) ? null : new Set();
  for (let at = 0; hosts && at < selectors.length; at += BATCH) {
    const found = matching(`:is(${selectors.slice(at, at + BATCH).join()})`);
    if (found) for (const element of found) hosts.add(element);
    else hosts = null;
  }
}

/**
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 * @returns {{text: string | null, style: CSSStyleDeclaration} | null} `text` is null unless the content is one string.
 */
export function generatedContent(element, pseudo) {
  if (hosts && !hosts.has(element)) return null;
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (content === "none" || content === "normal" || style.display === "none") return null;
  const quoted = /^"((?:[^"\\]|\\["\\])*)"$/.exec(content);
  return { text: quoted && quoted[1].replace(/\\(.)/g, "$1"), style };
}

/** @param {Element} element */
export const hasGeneratedContent = (element) =>
  Boolean(generatedContent(element, "::before") ?? generatedContent(element, "::after"));
