// How the page answered an action: the text that appeared, a dialog that asks something, and signs of being busy.

import { appearedRoots, checkRevealed, floatingLayer } from "./appeared.js";
import { closest, contains, descendants, everywhere, matches, parentOf, shown, squash, tagOf } from "./dom.js";
import { noteInlineEditor } from "./commit.js";
import { classOf, drawnElements, messageBoxes, TEXT_FIELD, textNodes } from "./message-boxes.js";
import { signsOf } from "./message-signs.js";
import { valueOf } from "./fields.js";
import { isSecret } from "./traits.js";
import { api } from "./registry.js";
import { animations, finite } from "./work.js";

const MAX_BOXES = 40;
const MAX_QUESTION_TEXTS = 12;
const QUESTION_END = /[?？؟]\s*$/;
const DIALOG = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
const OPENER =
  "[aria-haspopup]:not([aria-haspopup=false]),[aria-expanded],[commandfor],[popovertarget]," +
  "[data-bs-toggle],[data-toggle],[data-a11y-dialog-show],[uk-toggle]";
const BUSY = "[aria-busy=true],[role=progressbar],progress";
const WAITING = /^\s*\p{L}+(?: \p{L}+)?\s*(?:…|\.{3})\s*$/u;

/**
 * In a crowd, only boxes with a sign that is cheap to find are worth the cost of the rest.
 * @param {import("./message-boxes.js").MessageBox[]} boxes
 */
function likeliest(boxes) {
  if (boxes.length <= 4) return boxes;
  const usual = getComputedStyle(document.body ?? document.documentElement).color;
  const weight = (/** @type {(typeof boxes)[number]} */ { element, texts }) => {
    const holder = parentOf(texts[0]);
    const named = closest(holder, "[role=alert],[role=status],[aria-live],[class*=error i],[class*=invalid i],[class*=danger i]");
    if (named || /alert|toast|snack|notif|flash|message|feedback|warn|success/i.test(classOf(element))) return 2;
    return Number(getComputedStyle(holder).color !== usual && !closest(holder, "a[href],label"));
  };
  const weighed = boxes.map((box) => ({ box, weight: weight(box) })).filter((each) => each.weight);
  return weighed.sort((a, b) => b.weight - a.weight).slice(0, MAX_BOXES).map((each) => each.box);
}

/** @param {Element[]} roots */
const signsIn = (roots) => likeliest(messageBoxes(roots)).map(signsOf);

/**
 * Reads the text that has appeared so far, in case it is gone again by the end of the action.
 * @param {any} watch
 */
export function samplePassingText(watch) {
  if (watch.sampledAt === watch.lastChange || watch.hidden) return;
  watch.sampledAt = watch.lastChange;
  checkRevealed(watch);
  const boxes = messageBoxes(appearedRoots(watch));
  if (boxes.length > 4 || watch.passing.size >= MAX_BOXES) return;
  for (const signs of boxes.map(signsOf)) watch.passing.set(signs.text, signs);
}

/**
 * @param {Element[]} roots
 * @returns {Element | undefined}
 */
function dialogAmong(roots) {
  const isDialog = (/** @type {Element} */ each) =>
    shown(each) && (matches(each, DIALOG) || (/modal|dialog|confirm/i.test(`${tagOf(each)} ${classOf(each)}`) && floatingLayer(each, 2)));
  const found = roots.flatMap((root) => drawnElements(root, 40).filter(isDialog));
  return found.find((each) => matches(each, DIALOG)) ?? found.find((each) => textNodes(each, 1).length && describeDialog(each).buttons.length) ?? roots.find(floatsAndAsks);
}

/** @param {Element} root A notification or a popover may hold a question without being called a dialog. */
function floatsAndAsks(root) {
  const texts = textNodes(root, MAX_QUESTION_TEXTS);
  return texts.length <= MAX_QUESTION_TEXTS && texts.some((text) => QUESTION_END.test(text.data)) && Boolean(floatingLayer(root, 1));
}

/** @param {Element} dialog */
function describeDialog(dialog) {
  const inside = drawnElements(dialog, 400).filter(shown);
  const isButton = (/** @type {Element} */ each) =>
    matches(each, "button,[role=button],input[type=submit],input[type=button],a[class*=button],a[class*=btn]") &&
    /\p{L}/u.test(each instanceof HTMLInputElement ? each.value : each.getRootNode() === document ? each.textContent : (parentOf(each)?.textContent ?? ""));
  return {
    node: dialog,
    text: squash(textNodes(dialog, 40).map((text) => text.data).join(" ")).slice(0, 2000),
    buttons: inside.filter(isButton).slice(0, 8),
    fields: inside.filter((each) => matches(each, TEXT_FIELD) && !matches(each, "[type=checkbox]")).length,
    alert: dialog.role === "alertdialog",
    has_list: inside.some((each) => matches(each, "[role=listbox],[role=grid],[role=menu],[role=tablist],[role=tree],table")),
  };
}

/**
 * The errors that a form was already showing when it was submitted, and still shows.
 * @param {any} watch
 * @returns {Element[]}
 */
function standingErrors(watch) {
  const form = watch.submittedForm;
  if (!form?.isConnected) return [];
  const named = descendants(form, [], 2000).filter((each) => /error|invalid|danger/i.test(classOf(each)) || each.role === "alert");
  return named.filter((each) => shown(each) && !each.querySelector(TEXT_FIELD)).slice(0, 10);
}

/**
 * @param {any} watch
 * @param {Element[]} roots
 * @returns {(() => boolean)[]} For each new sign of being busy, whether it is still there.
 */
function spinners(watch, roots) {
  const isNew = (/** @type {Element} */ each) => watch.attributes.has(each) || roots.some((root) => contains(root, each));
  const spinning = (/** @type {Animation} */ each) => {
    const target = each.effect instanceof KeyframeEffect ? each.effect.target : null;
    return target && !finite(each) && !watch.animations.has(each) && !/cursor|caret|blink/i.test(classOf(target) + classOf(parentOf(target) ?? target));
  };
  const marked = everywhere(BUSY).filter((/** @type {Element} */ each) => shown(each) && isNew(each) && each.ariaValueNow === null && !closest(each, "[role=alert],[role=status]"));
  return [
    ...marked.map((/** @type {Element} */ each) => () => shown(each) && matches(each, BUSY)),
    ...animations().filter(spinning).map((/** @type {Animation} */ each) => () => each.playState === "running"),
  ];
}

/**
 * Whether the action brought up a sign of waiting that is still there: a spinner, or a text such as "Saving…".
 * @param {any} watch
 */
export function awaitsMore(watch) {
  // Once the action is answered, its marks are gone, and only the signs that it left can tell.
  if (!watch.closed) {
    const roots = appearedRoots(watch);
    const isNotice = (/** @type {Text} */ text) => WAITING.test(text.data) && !enteredTexts(watch).includes(text.data.trim());
    watch.waitingTexts = roots.flatMap((root) => textNodes(root, 4)).filter(isNotice);
    watch.spinners = spinners(watch, roots);
  }
  const stands = (/** @type {Text} */ text) => text.isConnected && WAITING.test(text.data) && shown(parentOf(text));
  return Boolean(watch.waitingTexts?.some(stands) || watch.spinners?.some((/** @type {() => boolean} */ goesOn) => goesOn()));
}

/** @param {any} watch What the fields held before the action, and what those that it edited hold now. */
const enteredTexts = (watch) =>
  [...watch.filled, ...[...watch.edited].map((field) => [field, valueOf(field)])]
    .filter(([field, text]) => !isSecret(field) && text.length <= 2000)
    .slice(-30)
    .map(([, text]) => text);

/**
 * @param {any} watch
 * @param {any} ledger The tracker's record of the action, or null.
 */
export function pageAnswer(watch, ledger) {
  if (watch.hidden) return null;
  const roots = appearedRoots(watch);
  // A live region that was written again with the same words has no new content, but is a new message.
  const regions = [...watch.messages.values()].filter((region) => region.isConnected && !roots.some((root) => contains(root, region) || contains(region, root)));
  const present = signsIn([...roots, ...regions]);
  const isNew = (/** @type {{text: string}} */ { text }) => !present.some((each) => each.text.includes(text));
  const gone = [...watch.passing.values()].filter(isNew).map((signs) => ({ ...signs, gone: true }));
  const standing = ledger?.requests.length ? [] : signsIn(standingErrors(watch)).filter(isNew).map((signs) => ({ ...signs, standing: true }));
  const dialog = dialogAmong(roots);
  const control = watch.zone ?? watch.focus;
  noteInlineEditor(watch, roots);
  return {
    texts: [...present, ...gone, ...standing],
    dialog: dialog ? describeDialog(dialog) : null,
    opens_dialog: Boolean(control && closest(control, OPENER) === control),
    submitted: Boolean(watch.submitted),
    shows_progress: ledger?.work.length > 0 && spinners(watch, roots).length > 0,
    answered: Boolean(ledger && (ledger.lastResponse || ledger.work.some((/** @type {any} */ work) => work.answered && work.url))),
    entered: present.length ? enteredTexts(watch) : [],
  };
}

// For a document that has just loaded, where all of the text is new.
api.pageTexts = () => (document.body ? signsIn([document.body]) : []);
