// Rows made of plain elements, which the accessibility tree runs together.

import { attached } from "./core.js";
import { isElement, parentNodeOf, parentOf, shown, squash, tagOf, textOf } from "./dom.js";
import { api } from "./registry.js";

const ROW_LIMIT = 500;

const alike = (one, other) =>
  tagOf(one) === tagOf(other) && one.classList[0] === other.classList[0]
    && other.childElementCount > 0 && leading(one) === leading(other);
const leading = (element) => [...element.childNodes].find((node) => isElement(node) || node.data.trim())?.nodeName;

// Going outwards from `element`, the text of each ancestor that has any of its own, and of the rows like it.
api.rows = (element) => {
  const own = squash(textOf(attached(element)));
  const levels = [];
  for (let row = parentOf(element); row && row !== document.body; row = parentOf(row)) {
    const text = squash(textOf(row));
    if (text === own) continue;
    const others = [...parentNodeOf.call(row).childNodes].filter((each) => isElement(each) && each !== row && alike(row, each) && shown(each));
    levels.push({ text, others: others.slice(0, ROW_LIMIT).map((each) => textOf(each)) });
  }
  return levels;
};
