// Motion that cannot change what the reply says is not waited out.

import { floatingLayer, noteRevealed } from "./appeared.js";
import { now, tracker } from "./core.js";
import { closest, contains, descendants, everywhere, isElement, parentOf, shown } from "./dom.js";
import { classOf } from "./message-boxes.js";
import { awaitsMore, samplePassingText } from "./page-answer.js";

// A timer that is due this near an animation's end only mirrors it, so their order does not matter.
const MIRROR_MS = 60;
const FRAME_MS = 50;
const LOOP_TASKS = 3;
const INVISIBLE_OPACITY = 0.1;
const TONE_CLASS = /(^|[\s_-])(success|error|danger|warn(ing)?)($|[\s_-])/i;

/** @param {Animation} animation */
export function remaining(animation) {
  const [end, at] = [Number(animation.effect?.getComputedTiming().endTime), Number(animation.currentTime)];
  return (animation.playbackRate < 0 ? at : end - at) / Math.abs(animation.playbackRate || 1);
}

/**
 * Moves the action's animations to their end, if they would be waited for and nothing else is due before then.
 * The page ends up as it would have, and its listeners hear of each end with the next frame.
 * @param {any} watch
 * @param {Animation[]} playing
 * @param {any} ledger
 * @param {number} left How long the action is still followed.
 * @returns {Animation[]} Those that are still playing.
 */
export function finishEarly(watch, playing, ledger, left) {
  // The time that is skipped counts too, or an endless chain of short animations would be raced through.
  const due = playing.filter((each) => each.playbackRate && remaining(each) <= left - (watch.skipped ?? 0));
  if (!due.length || ledger.hops) return playing;
  const longest = Math.max(...due.map(remaining));
  const comesFirst = (/** @type {any} */ work) =>
    work.kind !== "timer" || (!watch.excused.has(work.serial) && !work.repeats && work.due < now() + longest - MIRROR_MS);
  if (ledger.work.some(comesFirst)) return playing;

  for (const { effect } of due) {
    const { target, pseudoElement } = /** @type {KeyframeEffect} */ (effect);
    (watch.awaited ??= new WeakSet()).add(target);
    if (target && !pseudoElement && Number(getComputedStyle(target).opacity) < INVISIBLE_OPACITY) noteRevealed(target);
  }
  // A message may be shown for just as long as its animation runs.
  watch.sampledAt = null;
  samplePassingText(watch);
  watch.skipped = (watch.skipped ?? 0) + longest;
  tracker("enter", watch.id);
  for (const animation of due) animation.finish();
  if (ledger.hearsAnimations || everywhere("[ontransitionend],[onanimationend]").length || due.some((each) => each.constructor === Animation)) {
    watch.needsFrame = true;
    watch.framed = null;
  }
  return playing.filter((each) => !due.includes(each));
}

/**
 * Counts the tasks in a row in which the action has done nothing but restyle a toast that it brought up.
 * @param {any} watch
 * @param {MutationRecord[]} records
 * @returns {boolean} Whether there have been enough to call it a loop.
 */
export function noteToastMotion(watch, records) {
  const onlyStyles = records.every(({ attributeName, target }) => attributeName === "style" && isElement(target));
  const targets = onlyStyles ? /** @type {Element[]} */ (records.map((record) => record.target)) : [];
  const isInToast = (/** @type {Element} */ element) => (watch.toast && contains(watch.toast, element)) || (watch.toast = toastAround(watch, element));
  watch.toastMotion = onlyStyles && targets.every(isInToast) ? (watch.toastMotion ?? 0) + 1 : 0;
  return watch.toastMotion > LOOP_TASKS;
}

/**
 * @param {any} watch
 * @param {Element} element
 * @returns {Element | null} What the action added around `element`, if that floats and is styled as an outcome.
 */
function toastAround(watch, element) {
  let added = element;
  while (added && !watch.added.has(added)) added = parentOf(added);
  const parts = added && floatingLayer(added, 1) && !closest(added, "dialog,[role=dialog]") ? descendants(added, [], 30) : [];
  return parts.length <= 30 && parts.some((/** @type {Element} */ each) => TONE_CLASS.test(classOf(each)) && shown(each) && each.textContent.trim()) ? added : null;
}

/**
 * Whether a piece of work is the loop of a script that slides a toast in, or counts its time down.
 * @param {any} watch
 * @param {any} work
 */
export const onlyMovesToast = (watch, work) =>
  watch.toastMotion >= LOOP_TASKS && (work.kind === "animation" || (work.repeats && work.delay <= FRAME_MS)) && !awaitsMore(watch);
