// Leaving a field after it is filled, as a person would, so that the page takes the value.

import { appearedRoots, checkRevealed, floatingLayer } from "./appeared.js";
import { api, onEvents } from "./registry.js";
import { observer, takeIn } from "./changes.js";
import { tracker } from "./core.js";
import { closest, contains, descendants, focused, matches, parentOf, shown } from "./dom.js";
import { isEditable, successor, valueOf } from "./fields.js";
import { classOf } from "./message-boxes.js";
import { pointer } from "./traits.js";
import { watching } from "./watch.js";
import { trailingTasks } from "./work.js";

const MAX_POPUP_GAP_PX = 48;
const DAYS_IN_FEBRUARY = 28;

/** @type {WeakSet<Element>} Fields that close when they lose focus, such as a title that is edited in place. */
const inlineEditors = new WeakSet();
/** @type {WeakMap<Element, Element>} The suggestions or the calendar that each field last opened. */
const popups = new WeakMap();
/** @type {HTMLElement | null} The field that was left last, while no other has been used. */
let leftField = null;
let blockingSubmit = false;

/**
 * Remembers a lone field that an action brought up in place of its target, or with focus.
 * @param {any} watch
 * @param {Element[]} roots What the action made appear.
 */
export function noteInlineEditor(watch, roots) {
  if (roots.length > 5) return;
  const fields = roots.flatMap((root) => descendants(root, [], 60)).filter((each) => isEditable(each) && shown(each) && !each.parentElement?.isContentEditable);
  if (fields.length !== 1 || closest(fields[0], ":modal,[aria-modal=true],[class*=modal i]")) return;
  const targetWent = watch.zone && !(watch.zone.isConnected && shown(watch.zone));
  if (focused() === fields[0] || targetWent) inlineEditors.add(fields[0]);
}

/** @param {Element} popup */
function isCalendar(popup) {
  const days = descendants(popup, [], 1500).map((each) => (each.firstElementChild ? "" : each.textContent.trim()));
  return new Set(days.filter((text) => /^0?([1-9]|[12]\d)$/.test(text))).size >= DAYS_IN_FEBRUARY || /date-?picker|calendar/i.test(classOf(popup));
}

/** @param {Element} popup */
const offersChoices = (popup) =>
  !closest(popup, "[role=alert],[class*=error i]") &&
  descendants(popup, [], 100).some((each) => shown(each) && (matches(each, "li,[role=option],[role=listbox],[onclick],[onmousedown],a[href]") || pointer(each) || (floatingLayer(each, 1) && each.textContent.trim())));

/**
 * What has opened beside the field since the action began, or had opened for it before and is still there.
 * @param {Element} field
 * @returns {Element | undefined}
 */
function popupOf(field) {
  const box = field.getBoundingClientRect();
  const isBeside = (/** @type {Element} */ each) => {
    const { top, bottom, left, right, height } = each.getBoundingClientRect();
    return height > 4 && Math.max(top - box.bottom, box.top - bottom, left - box.right, box.left - right) <= MAX_POPUP_GAP_PX;
  };
  const candidates = [...(watching ? appearedRoots(watching) : []), ...(field.ariaControlsElements ?? []), popups.get(field)];
  const open = candidates.filter((each) => each?.isConnected && !contains(each, field) && descendants(each, [], 8).some((part) => shown(part) && isBeside(part)));
  // A calendar that opens may still be off screen, waiting to be placed.
  const popup = candidates.find((each) => each?.isConnected && shown(each) && !contains(each, field) && isCalendar(each)) ?? open.find((each) => each && offersChoices(each));
  if (popup) popups.set(field, popup);
  return popup;
}

/**
 * Whether leaving the field would undo what the typing began, or would submit its form.
 * @param {Element} field
 */
function mustKeepFocus(field) {
  const popup = closest(field, "[role=menu],[role=listbox],[role=dialog]:not([aria-modal=true]),[popover]");
  const wrappers = [field, parentOf(field), parentOf(parentOf(field) ?? field)].filter(Boolean);
  return (
    inlineEditors.has(field) ||
    Boolean(popup && !closest(field, "form,[class*=modal i]")) ||
    (matches(field, "[role=combobox],[aria-autocomplete=list],[aria-autocomplete=both]") && !/dialog|grid/.test(field.ariaHasPopup ?? "")) ||
    wrappers.some((each) => /(^|[\s_-])(tags?|chips?|tokens?)(input|field|$|[\s_-])|tagify/i.test(classOf(each))) ||
    /submit/i.test(`${field.getAttribute("onchange")} ${field.getAttribute("onblur")}`)
  );
}

/** @param {HTMLElement} field */
function blur(field) {
  api.enter("blur");
  leftField = field;
  field.blur();
}

/**
 * @param {any} watch
 * @param {string} text
 */
function hasAppeared(watch, text) {
  takeIn(observer.takeRecords());
  return appearedRoots(watch).some((root) => root.textContent.includes(text.trim()));
}

/**
 * Takes focus from a filled field, unless it has to stay.
 * @param {HTMLElement} element
 * @param {{force: boolean, waited: boolean, expected: string | null}} options `force` leaves it in any case.
 *   Unless the typing's work has been `waited` for, nothing is done while some is under way. Nor is anything done
 *   if the field does not hold `expected`.
 */
api.leaveField = async (element, { force, waited, expected }) => {
  await trailingTasks();
  takeIn(observer.takeRecords());
  api.unguard();
  const field = successor(element);
  if (!field) return { outcome: "gone", calendar: false };
  const watch = /** @type {any} */ (watching);
  const work = watch && /** @type {any} */ (tracker("ledger", watch.id))?.work;
  if (watch && !waited && (!work || work.length)) return { outcome: "busy", calendar: false };
  if (expected !== null && valueOf(field) !== expected) return { outcome: "differs", calendar: false };
  // The page has moved focus on by itself, as the boxes of a code do.
  if (focused() !== field) return { outcome: field === document.body ? "stayed" : "left", calendar: false };
  if (watch) checkRevealed(watch);
  const popup = popupOf(field);
  const calendar = Boolean(popup && isCalendar(popup));
  if (!force && (calendar ? inlineEditors.has(field) : popup || mustKeepFocus(field))) return { outcome: "stayed", calendar };
  const text = valueOf(field);
  blur(field);
  // A field that was emptied into a list has not dropped its text, and typing it again would add it twice.
  return { outcome: "left", calendar, holds: watch && !valueOf(field) && hasAppeared(watch, text) ? text : valueOf(field) };
};

/**
 * Closes the calendar that a field opened, by a press beside it. Returns whether it was open.
 * @param {HTMLElement} field
 * @param {string[]} events
 */
api.closeCalendar = (field, events) => {
  const calendar = popups.get(field);
  const isOpen = (/** @type {Element} */ each) => each.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && each.getBoundingClientRect().height > 4;
  if (!calendar?.isConnected || !descendants(calendar, [], 200).some((each) => /^\d+$/.test(each.textContent) && isOpen(each))) return false;
  // The events go to an ancestor, so that they can reach no control, and stay inside any dialog, which would close.
  const dialog = closest(field, "dialog,[role=dialog],[role=alertdialog],[popover]");
  let target = closest(field, "form");
  if (!target || (dialog && !contains(dialog, target))) {
    target = dialog ? [...dialog.children].find((child) => contains(child, field)) : document.body;
  }
  api.enter("pointerdown");
  for (const type of events) {
    const init = { bubbles: true, cancelable: true, composed: true, detail: 1, pointerType: "mouse", isPrimary: true };
    target?.dispatchEvent(new PointerEvent(type, init));
  }
  if (focused() === field) blur(field);
  return true;
};

// Enter is sent to a picker that takes a value no other way. It must not submit the form around it.
api.blockSubmit = (/** @type {boolean} */ on) => void (blockingSubmit = on);
onEvents("keypress", (event) => blockingSubmit && event.key === "Enter" && event.preventDefault(), false);

onEvents("pointerdown keydown", () => (leftField = null));

api.blurFocused = () => {
  const field = focused();
  if (field instanceof HTMLElement) blur(field);
};

/** The field that a key with no target is meant for, if it was left only to commit its value. */
export function fieldLeftBehind() {
  const field = leftField && successor(leftField);
  const current = focused();
  // A dialog takes focus back when nothing in it has any.
  return field && shown(field) && (!current || !isEditable(current)) && (!current || contains(current, field) || contains(parentOf(current), field)) ? field : null;
}
