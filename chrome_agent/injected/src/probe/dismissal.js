// Which buttons of a cover only put it away. An agent clicks these unread, so a button needs a sign that it is safe.

import { closest, descendants, matches, shown, squash, textOf } from "./dom.js";

const BUTTON = "button,[role=button],input[type=button],input[type=submit],a[href^='#']";
const CHOICE = "[role=option],[role^=menuitem],[role=listbox],[role=treeitem],[role=tab],[aria-checked],[aria-pressed]";
const FORM_FIELD = "textarea,select,input:not([type=hidden],[type=checkbox],[type=button],[type=submit])";
// Whole names only: "Close issue" and "Cancel subscription" change data.
const CLOSING_NAME = new RegExp(
  "^([×✕✖✗╳x]|(close|dismiss|hide)( (this |the )?(dialog|modal|window|popup|banner|message|notification|alert|menu|panel|ad))?" +
    "|cancel|no|no,? thanks?( you)?|not now|(maybe |remind me )?later|skip( tour| for now)?|got it|never ?mind|keep editing" +
    "|schließen|abbrechen|nein|fermer|annuler|non|cerrar|cancelar|fechar|chiudi|annulla|sluiten|annuleren|stäng|avbryt" +
    "|zamknij|anuluj|закрыть|отмена|关闭|關閉|取消|閉じる|キャンセル|닫기|취소)[.!]?$", "i");
const CLOSING_MARK = /(^|[^a-z])(close|dismiss|cancel)([^a-z]|$)/i;
const DESTROYS = /\b(clear|delete|remove|discard|reset|erase|destroy|löschen|supprimer|eliminar|borrar)\b|удалить|删除|削除/i;
const ACKNOWLEDGES = /^(ok(ay)?|(i )?(accept|agree|understand)( all)?|understood|確定|确定|확인|ок)[.!]?$/i;
const CONSENT = /cookie|consent|gdpr|куки|クッキー|쿠키/i;

/** @param {Element} button */
const nameOf = (button) =>
  squash(button.ariaLabel || textOf(button) || button.getAttribute("value") || button.getAttribute("title") || "");

/** @param {Element} element */
const marksOf = (element) => `${element.getAttribute("id")} ${element.getAttribute("class")}`;

/** @param {Element} button */
function submits(button) {
  if (!(button instanceof HTMLButtonElement || button instanceof HTMLInputElement) || !button.form) return false;
  if (button.getAttributeNames().some((name) => CLOSING_MARK.test(name))) return false;
  return button.type !== "button" && (button.formMethod || button.form.getAttribute("method")) !== "dialog";
}

/**
 * @param {Element} layer
 * @returns {Element[]}
 */
export function dismissButtons(layer) {
  const inside = /** @type {Element[]} */ (descendants(layer, [], 500));
  const buttons = inside.filter((each) => matches(each, BUTTON) && shown(each) && !closest(each, CHOICE));
  const harmless = buttons.filter((button) => !DESTROYS.test(nameOf(button)));
  const hasFields = inside.some((each) => matches(each, FORM_FIELD) && shown(each));
  const aboutConsent = CONSENT.test(`${marksOf(layer)} ${layer.ariaLabel} ${textOf(layer).slice(0, 2000)}`);
  if (aboutConsent && !hasFields && harmless.length === buttons.length) return buttons;
  return harmless.filter((button) => {
    const name = nameOf(button);
    if (submits(button)) return false;
    if (CLOSING_NAME.test(name)) return true;
    // An icon has only its markup to go by.
    if (!/\p{L}/u.test(name)) return CLOSING_MARK.test(`${marksOf(button)} ${button.getAttributeNames()} ${button.innerHTML}`);
    // Beside another button, OK is the answer to a question.
    const alone = buttons.every((other) => other === button || !/\p{L}{2}/u.test(textOf(other)));
    return ACKNOWLEDGES.test(name) && alone && !hasFields && !/[?？]/.test(textOf(layer));
  });
}
