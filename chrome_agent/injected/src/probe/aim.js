// Where to put the pointer.

import { rhythms } from "./blame.js";
import { attached, now, Problem } from "./core.js";
import { dismissButtons } from "./dismissal.js";
import {
  closest, contains, CONTROL, everywhere, matches, parentOf, rangeRects, shadowOf, shown, squash, tagOf,
  textOf,
} from "./dom.js";
import { describe } from "./queries.js";
import { api } from "./registry.js";
import { shapeSpots, strokeRects } from "./shapes.js";
import { pointer } from "./traits.js";
import { lastScroll } from "./watch.js";
import { animated, animations, COSMETIC, finite } from "./work.js";

const SPOTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.2], [0.5, 0.8], [0.08, 0.15], [0.92, 0.15], [0.08, 0.85], [0.92, 0.85]];

export const preferredSpot = new WeakMap(); // element -> the text node that a uid named

export function hitAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let root; element && (root = shadowOf(element)); ) {
    const inner = root.elementsFromPoint(x, y).find((each) => each.getRootNode() === root);
    const top = root.elementFromPoint(x, y);
    // Text slotted straight into a host is hit as the host itself.
    const next = top === element ? inner : top;
    if (!next || next === element) break;
    element = next;
  }
  return element;
}

// A slider library keeps a range input for screen readers, clipped away inside the thumb that it draws.
function hiddenInThumb(element) {
  if (!matches(element, "input[type=range]")) return false;
  const { clip, clipPath } = getComputedStyle(element);
  return clip !== "auto" || clipPath !== "none";
}

export function reaches(hit, target) {
  if (!hit) return false;
  if (contains(target, hit) || target.control === hit) return true;
  if (hit === parentOf(target) && hiddenInThumb(target)) return true;
  const around = closest(hit, `label,${CONTROL}`);
  if (around?.control === target) return true;
  // An icon or caption that lets events through to the control it is in.
  return Boolean(around) && contains(around, target) && getComputedStyle(target).pointerEvents === "none";
}

export function rectsOf(element) {
  const sized = (rects) => [...rects].filter((rect) => rect.width > 0 && rect.height > 0);
  const text = preferredSpot.get(element)?.deref();
  const own = text?.isConnected ? sized(rangeRects(text)) : sized([...element.getClientRects(), ...strokeRects(element)]);
  const boxes = own.length ? own : sized(rangeRects(element));
  const labels = [...(matches(element, "input,select,textarea") ? (element.labels ?? []) : [])];
  const labelBoxes = labels.flatMap((label) => sized(label.getClientRects()));
  const tiny = boxes.every((rect) => rect.width < 3 || rect.height < 3);
  return (tiny ? [...labelBoxes, ...boxes] : [...boxes, ...labelBoxes]).slice(0, 12);
}

export function* spotsIn(rects) {
  // On a phone the screen may show only a part of the layout viewport.
  const { offsetLeft, offsetTop, width: wide, height: high } = visualViewport;
  for (const [across, down] of SPOTS) {
    for (const rect of rects) {
      const [left, top] = [Math.max(rect.left, offsetLeft), Math.max(rect.top, offsetTop)];
      const width = Math.min(rect.right, offsetLeft + wide) - left;
      const height = Math.min(rect.bottom, offsetTop + high) - top;
      if (width > 0 && height > 0) yield { x: left + width * across, y: top + height * down };
    }
  }
}

export function modalOver(element) {
  const modals = everywhere("dialog,[aria-modal=true]").filter((each) => matches(each, ":modal,[aria-modal=true]") && shown(each));
  const top = modals.findLast((modal) => matches(modal, ":modal")) ?? modals.at(-1);
  return top && !modals.some((modal) => contains(modal, element) && contains(top, modal)) ? top : null;
}

function layerOf(element) {
  let layer = null;
  for (let each = element; each && each !== document.body; each = parentOf(each)) {
    const { position } = getComputedStyle(each);
    if (position === "fixed" || position === "sticky") return each;
    if (position === "absolute") layer = each;
  }
  return layer ?? element;
}

export function receiver(hit, target) {
  const modal = modalOver(target);
  // Under a modal <dialog> everything else is inert, and the event goes to its backdrop.
  if (modal && matches(modal, ":modal") && !contains(modal, hit)) hit = modal;
  const control = closest(hit, CONTROL);
  const layer = modal ?? layerOf(hit);
  const element = control ?? (contains(layer, hit) && !contains(layer, target) && !hit.id ? layer : hit);
  const buttons = contains(layer, target) ? [] : dismissButtons(layer);
  return {
    node: element,
    tag: tagOf(element),
    id: element.getAttribute("id") ?? "",
    class: element.getAttribute("class") ?? "",
    z_index: getComputedStyle(layer).zIndex,
    text: squash(textOf(modal ?? element)).slice(0, 4000),
    modal: Boolean(modal),
    iframe: matches(element, "iframe,frame,embed,object"),
    actionable: Boolean(control || pointer(hit)),
    buttons: buttons.slice(0, 6),
  };
}

// Whether `element` or something around it is in an animation that `counts`.
const inAnimation = (element, counts) =>
  animations().some((each) => each.playState === "running" && contains(each.effect?.target, element) && counts(each));

function mayBeMoving(element) {
  if (now() - lastScroll < 100) return true;
  for (let each = element; each; each = parentOf(each)) if (now() - rhythms.get(each)?.last < 100) return true;
  return inAnimation(element, (each) => animated(each).some((name) => name !== "opacity" && !COSMETIC.test(name)));
}

export function tryAim(element, rects) {
  const usual = trySpots(element, spotsIn(rects));
  if (usual?.hit || !rects.length || (usual && !(element instanceof SVGElement))) return usual;
  const painted = trySpots(element, shapeSpots(element, rects[0]));
  return painted?.hit ? painted : (usual ?? painted);
}

function trySpots(element, spots) {
  let covered = null;
  for (const spot of spots) {
    const hit = hitAt(spot.x, spot.y);
    if (reaches(hit, element)) return { ...spot, hit: true };
    if (!hit || covered) continue;
    // Missing from the stack at that point, it is clipped or hidden rather than covered.
    const stack = element.getRootNode().elementsFromPoint(spot.x, spot.y);
    const walledOff = modalOver(element) || closest(element, "[inert]") || getComputedStyle(element).pointerEvents === "none";
    if (stack.some((each) => reaches(each, element)) || (walledOff && shown(element) && (modalOver(element) || !contains(hit, element)))) {
      covered = { ...spot, cover: hit };
    }
  }
  return covered;
}

export function checkEnabled(element) {
  if (closest(element, "button,input,select,textarea,option")?.matches(":disabled") || element.control?.matches(":disabled")) {
    throw new Problem("disabled");
  }
  if (closest(element, "[aria-disabled]")?.ariaDisabled === "true") throw new Problem("disabled", "aria-disabled");
}

export const reveal = (element) => element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });

api.aim = (element, { enabled, scroll }) => {
  attached(element);
  if (enabled) checkEnabled(element);
  if (matches(element, "option") && !element.getClientRects().length) throw new Problem("native_option");
  let rects = rectsOf(element);
  if (!rects.length) return { boxless: true };
  const [before] = rects;
  let spot = tryAim(element, rects);
  if (scroll || !spot?.hit) {
    reveal(element.getClientRects().length ? element : (element.labels?.[0] ?? parentOf(element)));
    rects = rectsOf(element);
    spot = tryAim(element, rects);
  }
  const scrolled = rects[0].x !== before.x || rects[0].y !== before.y;
  return {
    spot: spot && { x: spot.x, y: spot.y },
    centre: [rects[0].x + rects[0].width / 2, rects[0].y + rects[0].height / 2],
    receiver: spot?.cover && receiver(spot.cover, element),
    fading: Boolean(spot?.cover) && inAnimation(spot.cover, finite),
    unsure: scrolled || mayBeMoving(element),
  };
};

// Every point at which the pointer would reach it, if nothing outside this document were in the way.
api.spots = (element) => {
  const rects = rectsOf(element);
  const reached = (spots) => [...spots].filter(({ x, y }) => reaches(hitAt(x, y), element));
  const usual = reached(spotsIn(rects));
  return usual.length || !rects.length ? usual : reached(shapeSpots(element, rects[0]));
};

// For the frames around a target: whether this point of the document belongs to `frame`.
api.passes = (frame, x, y) => {
  const { offsetLeft, offsetTop, width, height } = visualViewport;
  const hit = x >= offsetLeft && y >= offsetTop && x < offsetLeft + width && y < offsetTop + height ? hitAt(x, y) : null;
  return { reached: Boolean(hit), receiver: hit && hit !== frame ? receiver(hit, frame) : null };
};

api.at = (x, y) => hitAt(x, y) && describe(hitAt(x, y));
api.viewport = () => [innerWidth, innerHeight];
api.reveal = (element) => {
  const before = attached(element).getBoundingClientRect();
  if (!element.getClientRects().length) throw new Problem("hidden");
  api.enter();
  reveal(element);
  const after = element.getBoundingClientRect();
  return { x: Math.round(before.x - after.x), y: Math.round(before.y - after.y) };
};

api.pageRect = (element) => {
  const { x, y, width, height } = attached(element).getBoundingClientRect();
  return { x: x + scrollX, y: y + scrollY, width, height };
};

api.box = (element) => attached(element).getBoundingClientRect();
