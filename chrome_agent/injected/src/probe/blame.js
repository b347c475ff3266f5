// Whose each change is.

import { APPROACH, OTHER } from "../cause.js";
import { controlStates, started, stateOf } from "./changes.js";
import { now, tracker } from "./core.js";
import { noteToastMotion } from "./decoration.js";
import { childrenOf, closest, contains, isElement, matches, parentOf } from "./dom.js";
import { sampleMessages } from "./messages.js";
import { api, onEvents, onHandOver } from "./registry.js";
import { watches, watching } from "./watch.js";

// Ranks, as blame.py reads them.
export const BACKGROUND = 0;
export const FOREIGN = 1;
export const PROBABLY = 2;
export const OWN = 3;
const MARK_LIMIT = 4000;
// The next beat of anything slower is not waited for.
const FAST_BEAT_MS = 120;
const TICKING_WRITES = 2;

export const rhythms = new WeakMap(); // element -> how it has been changing by itself
const backgroundBorn = new WeakSet();

// What follows input that no verdict was asked for is that input's doing, and no rhythm of the page's.
const INPUT_ECHO_MS = 20;
let lastUnwatchedInput = -Infinity;
onEvents("pointerdown pointerup click keydown keyup input change", () => watching || (lastUnwatchedInput = now()));

export function beat(element) {
  const time = now();
  const rhythm = rhythms.get(element);
  if (!rhythm) return void rhythms.set(element, { count: 1, last: time, gap: 0, pace: Infinity });
  if (time - rhythm.last < 2) return;
  rhythm.count++;
  rhythm.gap = Math.max(time - rhythm.last, rhythm.gap * 0.9);
  // A busy machine stretches the gaps, so the shortest says best how fast it means to be.
  rhythm.pace = Math.min(time - rhythm.last, rhythm.pace * 1.1);
  rhythm.last = time;
}

// Whether the element was changing already at `time`, and was due to change again.
export function restless(element, time = watching?.armed ?? now()) {
  const rhythm = rhythms.get(element);
  // A long record outlasts a stall, such as the one that reading a whole tree causes.
  const slack = rhythm?.count >= 8 ? 1500 : 250;
  if (rhythm?.count >= 2 && time - rhythm.last <= 3 * rhythm.gap + slack) return true;
  for (let hops = 0; element && hops < 6; hops++, element = element.parentNode) {
    if (backgroundBorn.has(element)) return true;
  }
  return false;
}

// A rewrite with what was there before is no change, and no sign of restlessness.
export function idle({ type, target, attributeName, oldValue, addedNodes, removedNodes }) {
  if (type === "attributes") return oldValue === target.getAttribute(attributeName);
  if (type === "characterData") return oldValue === target.data;
  if (type === "set") return false;
  const [added, removed] = [addedNodes, removedNodes];
  return added.length === removed.length && [...added].every((node, at) => node !== removed[at] && node.isEqualNode(removed[at]));
}

export function rankOf(watch, cause, element) {
  if (cause === watch.id) return OWN;
  if (restless(element)) return BACKGROUND;
  const unknown = cause === null ? watch.begun && watch.open : Math.floor(cause) === watch.id;
  return unknown ? PROBABLY : FOREIGN;
}

export function mark(watch, node, rank) {
  if (watch.marks.size >= MARK_LIMIT && rank >= PROBABLY) return;
  if (watch.marks.size < 2 * MARK_LIMIT && !(watch.marks.get(node) >= rank)) watch.marks.set(node, rank);
}

// A framework renders everybody's updates in one task, so a clock can tick under the action's cause.
// Such a change stays the action's only if the clock does not write over it. Returns the record's rank.
function contest(watch, element, { type, target, addedNodes = [], removedNodes = [] }, rank) {
  if (type === "set" || [...addedNodes, ...removedNodes].some(isElement)) return rank;
  const entry = watch.contested.get(element);
  if (rank === BACKGROUND && entry) concede(watch, element);
  if (rank !== OWN || !rhythms.has(element) || !restless(element)) return rank;
  const { last, gap, pace } = rhythms.get(element);
  const fast = pace <= FAST_BEAT_MS;
  if (!fast && Math.abs(now() - last - gap) < FAST_BEAT_MS / 3) return FOREIGN;
  const writes = (entry?.writes ?? 0) + (now() - entry?.at < 2 ? 0 : 1);
  watch.contested.set(element, {
    nodes: [...(entry?.nodes ?? []), ...(type === "childList" ? [...addedNodes, ...removedNodes] : [target])],
    inInput: entry?.inInput || Boolean(tracker("input")),
    until: fast ? now() + 3 * gap + 150 : 0,
    at: now(),
    writes,
    fast,
  });
  // On a busy page one render leads to the next, and the clock never gets a task of its own.
  return fast && writes >= TICKING_WRITES ? concede(watch, element, true) : rank;
}

// The contested change was the clock's. Returns the rank that it has now.
export function concede(watch, element, keep = false) {
  const entry = watch.contested.get(element);
  // In the input's own task, or off a slow beat, it was more likely a real effect such as a stopwatch's reset.
  const rank = entry.inInput || !entry.fast ? FOREIGN : BACKGROUND;
  for (const node of entry.nodes) watch.marks.set(node, rank);
  if (keep) Object.assign(entry, { nodes: [], until: 0 });
  else watch.contested.delete(element);
  return rank;
}

export function attribute(records) {
  const acting = watching?.begun;
  const cause = watches.size ? (tracker("cause") ?? (acting && watching.approaching ? APPROACH : null)) : OTHER;
  const credited = new Set();
  for (const record of records) {
    const { type, target, addedNodes = [], removedNodes = [] } = record;
    const element = target.nodeType === Node.TEXT_NODE ? target.parentNode : target;
    if (!element) continue;
    const same = idle(record);
    let background = false;
    for (const watch of watches.values()) {
      let rank = rankOf(watch, cause, element);
      if (watch === watching) background = rank === BACKGROUND;
      if (same && rank < PROBABLY) continue;
      if (!same) rank = contest(watch, element, record, rank);
      if (type !== "childList") mark(watch, target, rank);
      for (const node of addedNodes) mark(watch, node, rank);
      for (const node of removedNodes) mark(watch, node, rank);
      if (rank >= PROBABLY) {
        credited.add(watch);
        // The same message written again is the answer to this attempt.
        if (same) for (const node of addedNodes) if (isElement(node) && watch.revealed.size < MARK_LIMIT) watch.revealed.add(node);
        if (!same && !watch.contested.has(element)) noteMarkup(watch, record);
      } else {
        watch.othersChanged = true;
      }
    }
    // What changes during an action may be its doing, and must not teach us a rhythm.
    if (same || (acting && !background)) continue;
    if (now() - lastUnwatchedInput < INPUT_ECHO_MS && !restless(element)) continue;
    if (restless(element) && cause !== watching?.id) {
      for (const node of addedNodes) if (isElement(node) && acting) backgroundBorn.add(node);
    }
    beat(element);
  }
  for (const watch of watches.values()) {
    if (credited.has(watch) && !noteToastMotion(watch, records)) watch.lastChange = now();
    if (watch.open) sampleMessages(watch, credited.has(watch), records);
  }
}

onHandOver("set", (control) => {
  if (started && controlStates.get(control) !== stateOf(control)) attribute([{ type: "set", target: control }]);
});

// Kept so that a change that is undone again, such as a pressed look, does not count.
function noteMarkup(watch, { type, target, attributeName, oldValue, addedNodes, removedNodes }) {
  if (type === "attributes") {
    if (!watch.attributes.has(target)) watch.attributes.set(target, new Map());
    const firsts = watch.attributes.get(target);
    if (!firsts.has(attributeName)) firsts.set(attributeName, oldValue);
    if (attributeName === "open") watch.needsFrame = true;
  } else if (type === "childList") {
    for (const node of removedNodes) if (!watch.added.delete(node) && !isRipple(watch, target)) watch.rewrote = true;
    for (const node of addedNodes) if (watch.added.size < MARK_LIMIT) watch.added.add(node);
  } else if (type === "characterData") {
    watch.rewrote = true;
  }
}

// An empty layer inside the control that was clicked.
export function isRipple(watch, element) {
  if (!watch.zone || !isElement(element) || element === watch.zone || !contains(watch.zone, element)) return false;
  if (element.textContent || element.querySelector("img,svg,canvas") || matches(element, "img,svg,canvas")) return false;
  for (; element && element !== watch.zone; element = parentOf(element)) {
    if (getComputedStyle(element).position === "absolute") return true;
  }
  return false;
}

export function restyled(watch) {
  const counts = (node) => node.isConnected && !isRipple(watch, node) && !closest(node, "head,script,style");
  if (watch.rewrote || [...watch.added].some(counts)) return true;
  for (const [element, firsts] of watch.attributes) {
    const differs = ([name, first]) => (element.getAttribute(name) ?? "").trim() !== (first ?? "").trim();
    const toggled = ([name, first]) => !/^(class|style)$/.test(name) && element.hasAttribute(name) === (first === null);
    if (counts(element) && [...firsts].some((first) => differs(first) || toggled(first))) return true;
  }
  return false;
}

// The rank of the nearest mark at or above `node`.
export function nearestMark(watch, node) {
  for (; node; node = parentOf(node)) if (watch.marks.has(node)) return watch.marks.get(node);
  return undefined;
}

const INHERIT_LIMIT = 400;

// `direct`: the nodes that were changed. `inherited`: those inside them, unless that is much of the page.
api.blame = (id) => {
  const watch = watches.get(id);
  if (!watch) return { direct: [], inherited: [] };
  const inherited = new Map();
  for (const [top, rank] of watch.marks) {
    if (!isElement(top) || top === document.body || top === document.documentElement) continue;
    const stack = [...childrenOf(top)];
    const inside = [];
    while (stack.length && inside.length <= INHERIT_LIMIT) {
      const node = stack.pop();
      if (watch.marks.has(node)) continue;
      inside.push(node);
      if (isElement(node)) for (const child of childrenOf(node)) stack.push(child);
    }
    if (inside.length > INHERIT_LIMIT || inherited.size > MARK_LIMIT) continue;
    for (const node of inside) inherited.set(node, rank);
  }
  const title = nearestMark(watch, document.querySelector("title")?.firstChild);
  return { direct: [...watch.marks, ...(title === undefined ? [] : [[document, title]])], inherited: [...inherited] };
};
