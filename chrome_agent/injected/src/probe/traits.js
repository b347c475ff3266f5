// Two things the accessibility tree does not say: what acts as a button, and what is secret.

import { dirtyTrees, soil } from "./changes.js";
import { closest, CONTROL, descendants, everywhere, matches, parentOf, shadowRoots } from "./dom.js";
import { valueOf } from "./fields.js";
import { api, onHandOver } from "./registry.js";
import { lastSheets, matching } from "./styles.js";

const listening = new WeakSet();
const clickable = new WeakSet();

onHandOver("listens", (element) => {
  if (listening.has(element)) return;
  listening.add(element);
  if (element.isConnected && !matches(element, CONTROL)) soil(dirtyTrees, element);
});

export const hasClickListener = (element) => listening.has(element);
export const pointer = (element) => element && getComputedStyle(element).cursor === "pointer";

function actsAsButton(element) {
  const handles = listening.has(element) || element.hasAttribute("onclick");
  if (matches(element, CONTROL) || (!handles && !pointer(element))) return false;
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

// A pointer that is not inherited was set on the element itself, which is cheaper to search for than to ask each one.
export function sortAllClickable(elements) {
  const selectors = ["[style*=cursor]", "[cursor]", "[onclick]", "svg a", "area", ...lastSheets.flatMap((sheet) => [...sheet.cursors])];
  const found = shadowRoots().length ? null : matching(`:is(${selectors.join()})`);
  const styled = found && new Set(found);
  return sortClickable(styled ? elements.filter((each) => styled.has(each) || listening.has(each) || clickable.has(each)) : elements);
}

api.clickable = () => sortAllClickable(descendants(document));

const SECRET_AUTOCOMPLETE = /\b(cc-number|cc-csc|cc-exp|iban|one-time-code|current-password|new-password)\b/i;
const SECRET_WORDS = new RegExp(
  "^ (card|cc|pass|pw) $" +
    "| ([a-z]*(pass(word|wd|code|phrase)|pwd|cvv|cvc|token)|ccv|cvn|csc|t?otp|2fa|mfa|pin( ?code)?|secret|api ?key|iban" +
    "|(credit ?card|card|cc) ?(number|num|no)|credit ?card(?= $)" +
    "|(credit ?card|card|cc) ?(exp[a-z]*|month|year|valid)" +
    "|(security|verification|one ?time|otp|auth|sms) ?code)\\d* ",
);
const NOT_TYPED = /^(checkbox|radio|button|submit|reset|image|file|range|color)$/;

// Once secret, always: a "show password" switch changes the type.
export const secretFields = new WeakSet();

// A list with one of these names usually offers a kind of thing: which saved card, which second factor.
const CHOICE_WORDS = /^ (card|cc|pass|credit ?card) $| ([a-z]*token|t?otp|2fa|mfa|secret|api ?key) /;
const EXPIRY_WORDS = / (exp(iry|iration|ires)?( ?(date|month|year|mm|yy|yyyy))?|valid ?(thru|until))\d* /;
const CARD_NUMBER = "[autocomplete~=cc-number i],[autocomplete~=cc-csc i],[name*=card i],[name*=cvv i],[name*=cvc i]";

const nameWords = (name) => ` ${name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ").toLowerCase()} `;

// A passport or a coupon expires too, so a bare name counts only beside a card's other fields.
function isCardExpiry(field, names) {
  if (!names.some((name) => EXPIRY_WORDS.test(name)) && !/^mm ?\/ ?yy/i.test(field.placeholder ?? "")) return false;
  return Boolean((field.form ?? field.getRootNode()).querySelector(CARD_NUMBER));
}

// An IBAN is known by its check digits, whatever the field is called.
function holdsIban(field) {
  const text = field.localName === "input" && field.value.length < 45 ? field.value.replaceAll(" ", "") : "";
  if (!/^[a-z]{2}\d\d[a-z\d]{11,30}$/i.test(text)) return false;
  return BigInt((text.slice(4) + text.slice(0, 4)).replace(/[a-z]/gi, (letter) => parseInt(letter, 36))) % 97n === 1n;
}

export function markedSecret(field) {
  const names = [field.name, field.id].map(nameWords);
  const named = names.some((name) => SECRET_WORDS.test(name) && !(field.localName === "select" && CHOICE_WORDS.test(name)));
  return (
    [field.type, field.getAttribute("type")].includes("password") || named || SECRET_AUTOCOMPLETE.test(field.getAttribute("autocomplete")) ||
    isCardExpiry(field, names) || holdsIban(field)
  );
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
  const typed = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement || field instanceof HTMLSelectElement;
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
  everywhere("input,textarea,select,[contenteditable]").filter((field) => field.type !== "hidden" && isSecret(field));

// A month or a year is ordinary text elsewhere, and redacting it among the options would show which one is chosen.
// It gets a stand-in that changes with the choice.
function chosenSecret(select) {
  const label = select.selectedOptions[0]?.label.trim() ?? "";
  const marks = nameWords(`${select.name} ${select.id} ${select.getAttribute("autocomplete")}`);
  const ordinary = !select.value || /exp|month|year|valid/.test(marks) || (select.selectedIndex === 0 && !/\d/.test(label));
  return ordinary ? `\0${select.selectedIndex % 100}` : label;
}

export const secretValues = () => secretsOnPage().map((field) => (field instanceof HTMLSelectElement ? chosenSecret(field) : valueOf(field)));

api.secrets = secretValues;
