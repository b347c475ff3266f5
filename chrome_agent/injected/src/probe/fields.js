// Form controls and editors: checking, preparing and reading them back.

import { checkEnabled, modalOver, rectsOf, tryAim } from "./aim.js";
import { mark, OWN, PROBABLY } from "./blame.js";
import { attached, Problem } from "./core.js";
import {
  closest, contains, CONTROL, descendants, everywhere, focused, isElement, isInert, matches, originOf, shown, squash, tagOf,
  textOf,
} from "./dom.js";
import { describe } from "./queries.js";
import { notePlace, redrawn } from "./redrawn.js";
import { variantOf } from "./field-variants.js";
import { editContextIn, isInputProxy } from "./input-proxies.js";
import { api, onEvents } from "./registry.js";
import { isSecret, markSecret, secretFields } from "./traits.js";
import { watching } from "./watch.js";

export const FIELD = "input:not([type=hidden]),textarea,select,[contenteditable]:not([contenteditable=false])";
const TYPED = /^(text|search|url|tel|email|password|number|textarea)$/;
// Chrome takes no typed text for these.
const SET_NATIVELY = /^(date|time|datetime-local|month|week|range|color)$/;
const CHECKABLE = "input[type=checkbox],input[type=radio],[aria-checked],[role=checkbox],[role=switch],[role=radio],[aria-pressed]";

let guardedField = null;

export const isEditable = (element) => element.isContentEditable || (matches(element, "input,textarea") && TYPED.test(element.type));

// An editor's text, without its placeholder or other ornaments.
function editorText(editor) {
  let text = "";
  const visit = (node) => {
    if (node.nodeType === Node.TEXT_NODE) text += node.data;
    if (!isElement(node) || node.ariaHidden === "true" || node.hasAttribute("data-slate-placeholder")) return;
    const { display } = getComputedStyle(node);
    if (display === "none") return;
    const block = !display.startsWith("inline") && display !== "contents";
    if (node.localName === "br" || (block && text && !text.endsWith("\n"))) text += "\n";
    node.childNodes.forEach(visit);
    if (block && !text.endsWith("\n")) text += "\n";
  };
  editor.childNodes.forEach(visit);
  return text.replace(/^\n+|\n+$/g, "");
}

export function valueOf(field) {
  if (field.isContentEditable && !matches(field, "input,textarea,select")) return editorText(field);
  return field.value === undefined ? (field.ariaValueNow ?? textOf(field)) : String(field.value);
}

// The control that a label, or a wrapper around exactly one, stands for.
function controlIn(element, selector) {
  if (matches(element, selector)) return element;
  if (element.isContentEditable && selector === FIELD) {
    while (element.parentElement?.isContentEditable) element = element.parentElement;
    return element;
  }
  if (element.control) return element.control;
  if (matches(element, CONTROL) && !matches(element, "[role=combobox]")) return element;
  const inside = descendants(element, [], 200).filter((each) => matches(each, selector) && (shown(each) || selector !== FIELD));
  return inside.length === 1 && element !== document.body ? inside[0] : element;
}

function kindOf(field) {
  // In SVG or XML an element may have a field's tag and be none.
  if (matches(field, "input,textarea,select") && !("form" in field)) return "other";
  if (matches(field, "select")) return "select";
  if (matches(field, CHECKABLE)) return "check";
  if (matches(field, "input") && SET_NATIVELY.test(field.type)) return "native";
  if (matches(field, "input,textarea")) return TYPED.test(field.type) ? "text" : "other";
  return field.isContentEditable ? "editor" : "other";
}

const nameOfKind = (element) => (element.localName === "input" ? `<input type=${element.type}>` : `<${tagOf(element)}>`);

function checkUsable(field) {
  checkEnabled(field);
  if (field.readOnly || field.ariaReadOnly === "true") throw new Problem("readonly");
  const modal = modalOver(field);
  // A menu or picker may be drawn over the modal from outside it, and some banners only claim to be modal.
  if (modal && (matches(modal, ":modal") || !tryAim(field, rectsOf(field))?.hit)) {
    throw new Problem("behind_modal", squash(textOf(modal)).slice(0, 4000));
  }
  if (isInert(field)) throw new Problem("inert");
}

// With `value`, a field that can be filled is checked for it too.
api.field = (element, value = null) => {
  const field = controlIn(attached(element), `${FIELD},${CHECKABLE}`);
  const editable = field === element ? controlIn(element, FIELD) : field;
  const control = editContextIn(element) ?? (/other|editor/.test(kindOf(field)) ? editable : field);
  const variant = variantOf(element, control, kindOf(control), value);
  const chosen = variant && variant !== "code" && variant !== "terminal" ? element : control;
  const valued = "value" in chosen || matches(chosen, "[aria-valuenow],[role=combobox],[role=textbox]");
  const kind = kindOf(chosen);
  notePlace(chosen);
  const checked = value !== null && !variant && /text|editor|native/.test(kind) ? api.checkFill(chosen, value) : null;
  return { ...describe(chosen), kind, variant, what: nameOfKind(chosen), secret: isSecret(chosen), valued, checked };
};

api.keyTarget = (element) => {
  const field = api.field(element);
  return { ...field, checked: api.checkFill(field.node, "") };
};

// Everything that can be known to stop a fill, before anything is changed.
api.checkFill = (field, value) => {
  checkUsable(attached(field));
  if (kindOf(field) !== "select" && !shown(field)) throw new Problem("hidden");
  if (kindOf(field) === "native" && value) {
    const trial = document.createElement("input");
    trial.type = field.type;
    trial.value = value;
    const unreadable = field.type === "range" ? Number.isNaN(Number(value))
      : field.type === "color" ? !/^#[\da-f]{6}$/i.test(value) : !trial.value;
    if (unreadable) throw new Problem("bad_value", field.type);
  }
  const before = field.getBoundingClientRect();
  field.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  return { before: valueOf(field), scrolled: field.getBoundingClientRect().y !== before.y };
};

// `caret`: "all" selects the content, "end" goes after it unless the field has focus already.
api.focus = (field, { caret, secret }) => {
  api.enter("focus");
  api.unguard();
  const had = focused() === attached(field);
  field.focus({ preventScroll: true });
  // A document in design mode, or with an editable body, has focus on no element.
  if (focused() !== field && !(field === document.body && field.isContentEditable)) throw new Problem("no_focus");
  if (secret) markSecret(field);
  if (caret === "all") guardedField = field;
  if (caret === "all" || (caret === "end" && !had)) {
    if (field.select) field.select();
    else if (field.isContentEditable) getSelection().selectAllChildren(field);
    if (caret === "end" && field.setSelectionRange) getSelection().modify("move", "forward", "documentboundary");
    else if (caret === "end" && field.isContentEditable) getSelection().collapseToEnd();
  }
};

// Focus can be taken in the moment before the text arrives; it must not land in another field.
onEvents("beforeinput", (event) => {
  if (!guardedField?.isConnected || contains(guardedField, originOf(event))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, false);

api.unguard = () => void (guardedField = null);

function announce(field) {
  if (watching) {
    watching.heard = true;
    watching.edited.add(field);
    mark(watching, field, OWN);
  }
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

// This world's setter is the native one, whatever a framework has put on the element.
api.setValue = (field, value) => {
  api.enter("input");
  attached(field).focus({ preventScroll: true });
  field.value = value;
  announce(field);
};

api.options = (select) => {
  checkUsable(attached(select));
  const options = [...select.options].map((option) => ({
    value: option.value,
    label: squash(option.label),
    selected: option.selected,
    disabled: matches(option, ":disabled"),
  }));
  return { options, multiple: select.multiple };
};

api.choose = (select, indexes) => {
  api.enter("input");
  attached(select).focus({ preventScroll: true });
  if (select.multiple) for (const option of select.options) option.selected = indexes.includes(option.index);
  else select.selectedIndex = indexes[0];
  announce(select);
};

function checkedOf(element) {
  if (matches(element, "input")) return element.indeterminate ? "mixed" : element.checked;
  const state = element.ariaChecked ?? element.ariaPressed;
  return state === "mixed" ? state : state === "true";
}

// A page that re-renders puts a new element in the old one's place.
export function successor(field) {
  if (field.isConnected) return field;
  const same = (each) =>
    field.id ? each.id === field.id
    : field.name ? each.name === field.name && (kindOf(field) !== "check" || each.value === field.value)
    : field.ariaLabel && each.ariaLabel === field.ariaLabel;
  const twins = everywhere(field.localName).filter(same);
  return twins.length === 1 ? twins[0] : redrawn(field);
}

api.state = (element) => {
  const field = successor(element);
  if (!field) return null;
  if (secretFields.has(element) && field !== element) markSecret(field);
  const chosen = [...(field.selectedOptions ?? [])];
  return {
    value: valueOf(field),
    secret: isSecret(field),
    language: closest(field, "[lang]")?.getAttribute("lang") ?? "",
    checked: matches(field, CHECKABLE) ? checkedOf(field) : null,
    radio: matches(field, "input[type=radio],[role=radio]"),
    values: chosen.map((option) => option.value),
    labels: chosen.map((option) => squash(option.label)),
    selected: matches(field, "option") ? field.selected : field.ariaSelected === "true",
    disabled: matches(field, ":disabled") || closest(field, "[aria-disabled]")?.ariaDisabled === "true",
    visible: shown(field) && rectsOf(field).length > 0,
  };
};

export function filledFields() {
  const filled = new Map();
  for (const field of everywhere(FIELD)) {
    const kind = kindOf(field);
    if (kind === "check" || kind === "other" || field.type === "select-multiple" || field.parentElement?.isContentEditable) continue;
    const value = valueOf(field);
    if (value.trim() && shown(field) && !isInputProxy(field)) filled.set(field, value);
  }
  return filled;
}

export function lostValues(watch) {
  const lost = [];
  for (const [field, was] of watch.filled) {
    const current = successor(field);
    if (!current || watch.edited.has(field) || valueOf(current).trim() || !shown(current)) continue;
    // An editor that handles a key itself sends no input event.
    if (watch.typedInto.has(field) && !watch.entered) continue;
    if (!(watch.marks.get(current) < PROBABLY)) {
      const submitted = (watch.entered && watch.typedInto.has(field)) || (watch.submittedForm && contains(watch.submittedForm, current));
      const inDialog = watch.zoneInDialog && !(watch.zone.isConnected && shown(watch.zone));
      lost.push({ node: current, was, secret: isSecret(field), submitted: Boolean(submitted), discarded: Boolean(inDialog || watch.zone?.type === "reset") });
    }
  }
  return lost;
}

// Each field that keys went to, as it was before the first of them.
export function noteKey(watch, event) {
  const field = originOf(event);
  watch.entered ||= event.key === "Enter";
  if (!isElement(field) || !isEditable(field) || isInputProxy(field)) return;
  if (!watch.typedInto.has(field)) {
    watch.typedInto.set(field, { before: valueOf(field), start: field.selectionStart, end: field.selectionEnd });
  }
  // Enter may submit and clear it.
  if (event.key === "Enter") watch.typedInto.get(field).atEnter ??= valueOf(field);
}

api.typed = (secret) =>
  [...(watching?.typedInto ?? [])].map(([element, typing]) => {
    const field = successor(element);
    if (field && secret) markSecret(field);
    const held = field && valueOf(field);
    const sent = typing.atEnter !== undefined && (!held || matches(element, "input"));
    return {
      node: element,
      ...typing,
      actual: sent ? typing.atEnter : held,
      editor: kindOf(element) === "editor",
      segment: element.role === "spinbutton" && !matches(element, "input") ? element.ariaValueNow : undefined,
      multiline: !matches(element, "input") && !sent,
      secret: isSecret(element),
    };
  });
