// Plain text fields, and checkboxes with no label element. Chrome is asked about every other input.

import { everywhere } from "../dom.js";
import { isSecret } from "../traits.js";
import { ASK } from "./node.js";
import { hasGeneratedContent } from "./generated.js";

const TEXT_TYPES = /^(text|search|email|tel|url)$/;
// Chrome draws these with no part that a snapshot would show.
const LEAF_TYPES = /^(password|number|range|checkbox|radio)$/;

/** @type {Map<Element | null, HTMLLabelElement[]>} */
let labelsByControl = new Map();

// A control's own `labels` searches the whole document each time.
export function findLabels() {
  labelsByControl = Map.groupBy(everywhere("label"), (/** @type {HTMLLabelElement} */ label) => label.control);
}

export const isLabelled = (/** @type {Element} */ control) => labelsByControl.has(control);

/**
 * Chrome leaves out the text of such a label, since the control's name repeats it.
 * @param {HTMLLabelElement} label
 */
export const labelsToggle = (label) => /^(checkbox|radio)$/.test(/** @type {HTMLInputElement?} */ (label.control)?.type ?? "");

/**
 * @param {HTMLLabelElement} label
 * @param {HTMLInputElement} input
 * @returns {string | null} Null unless the label is visible text alone, on one side of the input.
 */
function plainLabelText(label, input) {
  const parts = [...label.childNodes].filter((each) => each !== input);
  const isPlain = parts.every((each) => each instanceof Text) && label.getAttributeNames().every((each) => /^(for|class|id)$/.test(each));
  if (!isPlain || !label.checkVisibility({ visibilityProperty: true }) || hasGeneratedContent(label)) return null;
  const texts = parts.map((each) => /** @type {Text} */ (each).data).filter((text) => text.trim());
  return texts.length === 1 && getComputedStyle(label).textTransform === "none" ? texts[0] : null;
}

/**
 * @param {import("./node.js").TreeNode} node
 * @param {HTMLInputElement} input
 * @returns {boolean} False if Chrome must be asked.
 */
export function describeInput(node, input) {
  const { type } = input;
  const isText = TEXT_TYPES.test(type);
  if (!isText && !LEAF_TYPES.test(type)) node.ask = ASK.branch;
  const labels = labelsByControl.get(input) ?? [];
  if (input.hasAttribute("role") || input.hasAttribute("list") || !input.validity.valid || labels.length > 1) return false;
  node.states = input.disabled ? { disabled: true } : {};
  if (type === "checkbox" && !labels.length && !input.required) {
    node.role = "checkbox";
    node.states.checked = input.indeterminate ? "mixed" : String(input.checked);
    node.name ||= input.title;
    return true;
  }
  if (!isText || input.readOnly || isSecret(input)) return false;
  if (getComputedStyle(input).textTransform !== "none") return false;
  const label = node.name || (labels.length ? plainLabelText(labels[0], input) : input.title || input.placeholder);
  node.role = type === "search" ? "searchbox" : "textbox";
  node.name = label ?? "";
  if (input.required) node.states.required = true;
  if (input.value) node.states.value = input.value;
  return label !== null;
}
