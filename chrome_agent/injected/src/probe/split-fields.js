// Controls that hold one value in several parts: the boxes of a one-time code, and the segments of a date or a time.

import { closest, descendants, matches, parentOf, shown } from "./dom.js";
import { valueOf } from "./fields.js";
import { describe } from "./queries.js";
import { api } from "./registry.js";
import { isSecret, markSecret, secretsOnPage } from "./traits.js";

const MIN_CODE_BOXES = 3;
const MAX_PARTS = 12;
/** @type {[string, RegExp][]} */
const UNITS = [
  ["period", /period|meridiem|am.?pm/i],
  ["year", /year|yy|jahr|année|año/i],
  ["month", /month|monat|mois|\bmes\b/i],
  ["day", /day|\bdd\b|\btag\b|jour|día/i],
  ["hour", /hour|\bhh\b|stunde|heure|hora/i],
  ["minute", /minut/i],
  ["second", /se[ck][ou]nd/i],
];

/**
 * The members of the smallest group at or around `element` that has several.
 * @param {Element} element
 * @param {(each: Element) => boolean} isMember
 * @returns {Element[]}
 */
function groupAround(element, isMember) {
  const levels = isMember(element) ? 4 : 1;
  for (let group = element, level = 0; group && level < levels; group = parentOf(group), level++) {
    const members = descendants(group, [], 150).filter((each) => isMember(each) && shown(each));
    if (members.length > 1) return members.length <= MAX_PARTS ? members : [];
  }
  return [];
}

/** @param {Element} each */
function isCodeBox(each) {
  if (!(each instanceof HTMLInputElement) || !/^(text|tel|number|password)$/.test(each.type)) return false;
  const { width, height } = each.getBoundingClientRect();
  return each.maxLength === 1 || (width > 12 && width <= height * 1.3);
}

/** @param {Element} element The boxes, if it is the first of a code's or is what holds them. */
export function codeBoxes(element) {
  if (element instanceof HTMLInputElement && !isCodeBox(element)) return [];
  const boxes = groupAround(element, isCodeBox);
  return boxes.length >= MIN_CODE_BOXES && (!isCodeBox(element) || boxes[0] === element) ? boxes : [];
}

/** @param {Element} segment Which part of a date it is, by its names or else by its range. */
function unitOf(segment) {
  const names = ["data-type", "data-segment", "name", "aria-label", "autocomplete", "placeholder"].map((name) => segment.getAttribute(name) ?? "");
  const named = names.map((name) => UNITS.find(([, pattern]) => pattern.test(name))).find(Boolean)?.[0];
  if (named || segment.role !== "spinbutton") return named;
  const most = Number(segment.ariaValueMax);
  return most > 999 ? "year" : most === 59 ? "minute" : most >= 28 && most <= 31 ? "day" : most === 12 ? "month" : most >= 23 && most <= 24 ? "hour" : undefined;
}

/** @param {Element} element The segments, if it is a drawn one of a date's or is what holds them. */
export function dateSegments(element) {
  if (element instanceof HTMLInputElement) return [];
  const segments = groupAround(element, (each) => matches(each, "[role=spinbutton],input:not([type=hidden],[aria-hidden=true])") && Boolean(unitOf(each)));
  return new Set(segments.map(unitOf)).size === segments.length ? segments : [];
}

api.codeBoxes = (/** @type {Element} */ element, /** @type {boolean} */ secret) => {
  const boxes = codeBoxes(element);
  if (secret || boxes.some(isSecret)) boxes.forEach(markSecret);
  return boxes.map((box) => ({ ...describe(box), value: valueOf(box), secret: isSecret(box) }));
};

api.dateSegments = (/** @type {Element} */ element) =>
  dateSegments(element).map((segment) => ({
    ...describe(segment),
    unit: unitOf(segment),
    text: segment instanceof HTMLInputElement ? segment.value : segment.textContent.replace(/[^\p{L}\p{N}]/gu, ""),
    number: segment.ariaValueNow,
  }));

/** The text nodes that draw a secret code one character a box, beside the unseen field that holds it. */
export function drawnSecretCharacters() {
  return secretsOnPage().flatMap((/** @type {Element} */ field) => {
    const code = valueOf(field);
    if (code.length < 2 || code.length > MAX_PARTS || closest(field, "[inert]")) return [];
    for (let group = parentOf(field), level = 0; group && level < 3; group = parentOf(group), level++) {
      const inside = descendants(group, [], 100);
      const characters = inside.flatMap((each) => [...each.childNodes].filter((node) => node instanceof Text && /^\s*[\p{L}\p{N}]\s*$/u.test(node.data)));
      if (characters.map((node) => node.data.trim()).join("").includes(code)) return characters;
      if (inside.length > 100) break;
    }
    return [];
  });
}
