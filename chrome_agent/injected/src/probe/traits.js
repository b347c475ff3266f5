// Two things the accessibility tree does not say: what acts as a button, and what is secret.

import { dirtyTrees, soil } from "./changes.js";
import { closest, CONTROL, descendants, everywhere, matches, parentOf } from "./dom.js";
import { valueOf } from "./fields.js";
import { api, onHandOver } from "./registry.js";

const listening = new WeakSet();
const clickable = new WeakSet();

onHandOver("listens", (element) => {
  if (listening.has(element)) return;
  listening.add(element);
  if (element.isConnected && !matches(element, CONTROL)) soil(dirtyTrees, element);
});

export const pointer = (element) => element && getComputedStyle(element).cursor === "pointer";

function actsAsButton(element) {
  const handles = listening.has(element) || element.hasAttribute("onclick");
  if (!handles && !pointer(element)) return false;
  if (element === document.body || element === document.documentElement) return false;
  if (closest(element, `${CONTROL},label`)) return false;
  if (pointer(element) && !pointer(parentOf(element))) return true;
  // A handler around other controls, or around much text, is there to delegate.
  return handles && !element.querySelector(CONTROL) && element.textContent.length < 200;
}

// Those of `elements` that act as buttons, each with its first text, and those that no longer do.
export function sortClickable(elements) {
  const now = [];
  const gone = [];
  for (const element of elements) {
    if (actsAsButton(element)) {
      clickable.add(element);
      now.push([element, document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode()]);
    } else if (clickable.delete(element)) {
      gone.push(element);
    }
  }
  return { clickable: now, plain: gone };
}

api.clickable = () => sortClickable(descendants(document));

const SECRET_AUTOCOMPLETE = /\b(cc-number|cc-csc|one-time-code|current-password|new-password)\b/i;
const SECRET_WORDS = new RegExp(
  "^ (card|cc|pass|pw) $" +
    "| ([a-z]*(pass(word|wd|code|phrase)|pwd|cvv|cvc|token)|ccv|cvn|csc|t?otp|2fa|mfa|pin( ?code)?|secret|api ?key" +
    "|(credit ?card|card|cc) ?(number|num|no)|credit ?card(?= $)" +
    "|(security|verification|one ?time|otp|auth|sms) ?code)\\d* ",
);
const NOT_TYPED = /^(checkbox|radio|button|submit|reset|image|file|range|color)$/;

// Once secret, always: a "show password" switch changes the type.
export const secretFields = new WeakSet();

export function markedSecret(field) {
  const named = [field.name, field.id].some((name) =>
    SECRET_WORDS.test(` ${name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ").toLowerCase()} `),
  );
  return field.type === "password" || named || SECRET_AUTOCOMPLETE.test(field.getAttribute("autocomplete"));
}

// A code entered one character a box often has only its first box marked.
function partOfCode(field) {
  for (let group = field.maxLength === 1 && field.parentElement; group; group = group.parentElement) {
    const boxes = [...group.querySelectorAll("input[maxlength='1']")];
    if (boxes.length > 1) return boxes.some(markedSecret);
  }
  return false;
}

export function isSecret(field) {
  if (secretFields.has(field)) return true;
  // In SVG or XML an element may have a field's tag and be none.
  const typed = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (!typed || NOT_TYPED.test(field.type)) return false;
  if (!markedSecret(field) && !partOfCode(field)) return false;
  secretFields.add(field);
  return true;
}

export function markSecret(field) {
  secretFields.add(field);
  soil(dirtyTrees, field);
}

export const secretsOnPage = () =>
  everywhere("input,textarea,[contenteditable]").filter((field) => field.type !== "hidden" && isSecret(field));
export const secretValues = () => secretsOnPage().map(valueOf);

api.secrets = secretValues;
