// The signs by which verdict/messages.py tells whether a box of text is a message, and what its tone is.

import { floatingLayer } from "./appeared.js";
import { boxColors, isTinted, toRgb } from "./colors.js";
import { closest, contains, everywhere, matches, parentOf, shown, squash, tagOf } from "./dom.js";
import { classOf, drawnElements, LIVE_REGION, TEXT_FIELD, textNodes } from "./message-boxes.js";

/** @typedef {import("./colors.js").Rgb} Rgb */
/** @typedef {import("./message-boxes.js").MessageBox} MessageBox */

const NAMING_ATTRIBUTE = /^(class|id|type|kind|variant|severity|status|intent|theme|color|icon|name|slot|href|data-(?!testid$|.*id$).*)$/;
const INVALID_CLASS = /(^|[\s_-])(?<!no[nt]?-)(?<!ng-)(invalid|errors?|danger)(\s|$)/i;
const MAX_ICON_PX = 110;
const MAX_FIELD_GAP_PX = 60;
const PALETTE_SAMPLES = 6;

/**
 * What the markup calls an element: its tag, classes and short attributes.
 * @param {Element} element
 */
function namesOf(element) {
  const names = [tagOf(element)];
  for (const name of Element.prototype.getAttributeNames.call(element)) {
    const value = Element.prototype.getAttribute.call(element, name) ?? "";
    if (value === "" || value === "true") names.push(name);
    else if (name === "class" || (value.length < 40 && NAMING_ATTRIBUTE.test(name) && !value.includes(" "))) names.push(value);
  }
  return names.join(" ").slice(0, 600);
}

/**
 * @param {Element} from
 * @param {Element} to
 */
function chain(from, to) {
  const elements = [from];
  while (from !== to && (from = parentOf(from))) elements.push(from);
  return elements;
}

/**
 * The icons and bars of a box: its small drawn parts that hold no words and are in no button.
 * @param {Element[]} inside
 */
function iconsAmong(inside) {
  return inside.filter((each) => {
    const { width, height } = each.getBoundingClientRect();
    const small = width > 0 && height > 0 && Math.min(width, height) <= MAX_ICON_PX;
    const inButton = closest(each, "button,a[href],[role=button],[class*=close i],[class*=dismiss i]");
    return small && !(inButton && inside.includes(inButton)) && shown(each) && !textNodes(each, 3).some((text) => text.data.trim().length > 1);
  });
}

/**
 * @param {Element} element
 * @param {string} [pseudo]
 * @returns {(Rgb | null)[]}
 */
function inkOf(element, pseudo) {
  const style = getComputedStyle(element, pseudo);
  if (pseudo && style.content === "none") return [];
  if (element instanceof SVGGeometryElement || element instanceof SVGUseElement) return [toRgb(style.fill), toRgb(style.stroke)];
  const hasGlyph = pseudo ? style.content !== '""' : !element.firstElementChild && Boolean(element.textContent.trim());
  return [...Object.values(boxColors(style)), hasGlyph ? toRgb(style.color) : null];
}

/**
 * The field that names the box as its description, or else the only one that stands right beside it.
 * @param {Element} box
 * @param {Element[]} inside
 * @returns {Element | null}
 */
function fieldOf(box, inside) {
  const described = everywhere("[aria-describedby],[aria-errormessage]").find(
    (/** @type {Element} */ field) =>
      matches(field, `${TEXT_FIELD},[aria-invalid]`) &&
      [...(field.ariaErrorMessageElements ?? []), ...(field.ariaDescribedByElements ?? [])].some((each) => inside.includes(each) || contains(each, box)),
  );
  if (described) return described;
  const rect = box.getBoundingClientRect();
  const gapTo = (/** @type {Element} */ field) => {
    const { top, bottom, left, right } = field.getBoundingClientRect();
    // A message more often follows its field than leads up to it.
    return Math.max(rect.top - bottom, top - rect.bottom + 12, 0) + Math.max(rect.left - right, left - rect.right, 0) / 4;
  };
  for (let group = parentOf(box), levels = 0; group && levels < 4; group = parentOf(group), levels++) {
    const near = drawnElements(group, 150);
    if (near.length > 150) break;
    const [field] = near.filter((each) => matches(each, TEXT_FIELD) && shown(each)).sort((a, b) => gapTo(a) - gapTo(b));
    if (field) return gapTo(field) <= MAX_FIELD_GAP_PX ? field : null;
  }
  return null;
}

/** @param {Element} field Whether the page itself, and not only the browser, holds it to be invalid. */
export const isMarkedInvalid = (field) =>
  field.ariaInvalid === "true" || INVALID_CLASS.test(classOf(field));

/**
 * The fields that the action edited, and that the page then marked as wrong by a class on them or on a close wrapper.
 * @param {any} watch
 * @returns {Element[]}
 */
export function fieldsStyledInvalid(watch) {
  const turnedInvalid = (/** @type {Element} */ each) => {
    const firsts = watch.attributes.get(each);
    return firsts?.has("class") && !INVALID_CLASS.test(firsts.get("class") ?? "") && INVALID_CLASS.test(classOf(each));
  };
  return [...watch.edited].filter((field) => field.isConnected && chain(field, document.body).slice(0, 3).some(turnedInvalid));
}

/** @param {Element} box Whether it is in one of several rows, cards or lines that are built alike. */
function isRepeated(box) {
  const item = closest(box, "li,tr,[role=row],[role=listitem],[role=log] > *");
  if (item && item !== box && textNodes(item, 12).length <= 12) return true;
  return chain(box, parentOf(parentOf(box) ?? box) ?? box).some((each) => {
    const alike = (/** @type {Element | null} */ other) =>
      other && tagOf(other) === tagOf(each) && other.classList[0] === each.classList[0] && Boolean(other.textContent.trim());
    const rowLike = matches(each, "li,tr,article,[role=row]") || (each.classList.length > 0 && textNodes(each, 6).length <= 6);
    return (rowLike && (alike(each.previousElementSibling) || alike(each.nextElementSibling))) || matches(each, "tr");
  });
}

/**
 * Whether a person can see the text. A narration for screen readers is clipped away or off screen.
 * @param {Element[]} holders From the text's parent outwards.
 */
function isOnShow(holders) {
  return holders.every((each) => {
    const { overflow, clip, clipPath, opacity } = getComputedStyle(each);
    const { width, height, right, bottom } = each.getBoundingClientRect();
    const clips = overflow !== "visible" || clip !== "auto" || clipPath !== "none";
    return !(clips && width <= 2 && height <= 2) && right + scrollX > -500 && bottom + scrollY > -500 && (opacity !== "0" || each.getAnimations().length > 0);
  });
}

/** The colours of the page's own headings, links and buttons. A message in one of them proves little. */
function brandColors(/** @type {Element} */ box) {
  return ["h1,h2,h3", "a[href]", "button", "header,nav"].flatMap((selector) =>
    everywhere(selector)
      .slice(0, PALETTE_SAMPLES)
      .filter((/** @type {Element} */ each) => shown(each) && !contains(box, each) && !/danger|delete|destruct|error|remove/i.test(`${classOf(each)} ${each.textContent.slice(0, 40)}`))
      .flatMap((/** @type {Element} */ each) => [toRgb(getComputedStyle(each).color), boxColors(getComputedStyle(each)).background])
      .filter(isTinted),
  );
}

/** @param {Text} text Whether blank text or a `<br>` stands before it. Neither is among a box's texts. */
function followsSpace(text) {
  const before = text.previousSibling ?? parentOf(text).previousSibling;
  return before instanceof HTMLBRElement || (before instanceof Text && !before.data.trim());
}

/** @param {Text[]} texts */
function joined(texts) {
  const blockOf = (/** @type {Text} */ text) => {
    let element = parentOf(text);
    while (parentOf(element) && /^(inline|contents)$/.test(getComputedStyle(element).display)) element = parentOf(element);
    return element;
  };
  const spaced = (/** @type {Text} */ text, /** @type {number} */ at) =>
    at > 0 && (blockOf(text) !== blockOf(texts[at - 1]) || followsSpace(text) || (/\p{L}$/u.test(texts[at - 1].data) && /^\p{Lu}/u.test(text.data)));
  return squash(texts.map((text, at) => (spaced(text, at) ? ` ${text.data}` : text.data)).join(""));
}

/** @param {MessageBox} box */
export function signsOf({ element, texts, crowd }) {
  const longest = texts.reduce((a, b) => (b.data.trim().length > a.data.trim().length ? b : a));
  const holder = parentOf(longest);
  const holders = chain(holder, element);
  const inside = drawnElements(element, 120);
  const icons = iconsAmong(inside.slice(1)).slice(0, 24);
  const painted = holders.map((each) => boxColors(getComputedStyle(each)));
  const colors = {
    text: toRgb(getComputedStyle(holder).color),
    background: painted.find((each) => each.background)?.background ?? null,
    border: painted.find((each) => isTinted(each.border))?.border ?? null,
    icons: [...icons.flatMap((icon) => inkOf(icon)), ...[...holders, ...icons].flatMap((each) => [...inkOf(each, "::before"), ...inkOf(each, "::after")])]
      .filter(isTinted)
      .slice(0, 8),
  };
  const tinted = [colors.text, colors.background, colors.border, ...colors.icons].some(isTinted);
  const region = closest(holder, "[role=alert]") ?? closest(holder, `${LIVE_REGION},[role=alertdialog],[role=log]`);
  const outer = chain(element, document.body).slice(1, 4).filter((each) => !matches(each, "html,body"));
  const field = fieldOf(element, inside);
  const body = getComputedStyle(document.body ?? element);
  return {
    node: holder,
    text: joined(texts).slice(0, 2000),
    role: region ? (region.role ?? (region.ariaLive === "assertive" && region.offsetWidth > 1 ? "alert" : "live")) : "",
    names: [...new Set([...texts.slice(0, 4).flatMap((text) => chain(parentOf(text), element))])].map(namesOf).join(" "),
    icon_names: icons.map((icon) => `${namesOf(icon)} ${icon.getAttribute("data-testid") ?? ""} ${icon.ariaLabel ?? ""} ${icon.textContent.trim().slice(0, 24)}`).join(" "),
    outer_names: outer.map(namesOf).join(" "),
    ...Object.fromEntries(Object.entries(colors).map(([part, value]) => [`${part}_color`, value])),
    page_colors: tinted ? [toRgb(body.color), boxColors(body).background].filter(isTinted) : [],
    brand_colors: tinted ? brandColors(element) : [],
    visible: isOnShow([...holders, ...outer]),
    floating: Boolean(floatingLayer(holder, holders.length)),
    in_dialog: Boolean(closest(holder, "dialog,[role=dialog]")),
    repeated: isRepeated(element),
    caption: Boolean(closest(holder, "a[href],label,legend,th,nav,[role=navigation],[role=menu],[role=listbox]")),
    buttons: inside.filter((each) => matches(each, "button,[role=button]") && shown(each) && /\p{L}{2}/u.test(each.textContent)).length,
    field,
    field_invalid: Boolean(field && isMarkedInvalid(field)),
    crowd,
  };
}
