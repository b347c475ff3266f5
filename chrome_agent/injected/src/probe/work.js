// What the action has started that has not ended yet.

import { OTHER } from "../cause.js";
import { concede, isRipple, nearestMark, PROBABLY } from "./blame.js";
import { observer, takeIn } from "./changes.js";
import { deaf, handles, now, tracker } from "./core.js";
import { finishEarly, onlyMovesToast, remaining } from "./decoration.js";
import { contains, isElement, matches, shadowRoots } from "./dom.js";
import { pollsField } from "./input-proxies.js";
import { awaitsMore, samplePassingText } from "./page-answer.js";
import { api, onEvents } from "./registry.js";
import { watches, watching } from "./watch.js";

// How far past its last input or response an action is followed, with slack for a timer of just that long.
const FOLLOW_MS = 1040;
// Without the tracker, how long the page must be still.
const WINDOW_MS = 500;
const SCROLL_QUIET_MS = 40;
// A smooth scroll says when it has ended. This is for one that is cut short.
const GLIDE_QUIET_MS = 250;
// How long the page's own fast intervals are given to take up what a handler left for them.
const DRAIN_PATIENCE_MS = 350;
// An answer may come in parts.
const ANSWER_QUIET_MS = 40;
export const COSMETIC = /^(offset|computedOffset|easing|composite|.*[cC]olor|.*Shadow|background.*|outline.*|filter|fill|stroke.*)$/;

export const animations = () => [document, ...shadowRoots()].flatMap((root) => root.getAnimations());
export const animated = (animation) => animation.effect?.getKeyframes().flatMap(Object.keys) ?? [];
export const finite = (animation) => Number.isFinite(animation.effect?.getComputedTiming().endTime);

// The end of an animation belongs to whoever began it.
onEvents("transitionend animationend", (event) => {
  if (!watching?.begun) return;
  const own = watching.awaited?.has(event.composedPath()[0]) || nearestMark(watching, event.target) >= PROBABLY;
  tracker("enter", own ? watching.id : OTHER);
});

// So does the arrival of a file. These events stop short of the window.
export function arrived({ isTrusted, target }) {
  if (!isTrusted || !watching?.begun || !isElement(target) || !matches(target, "img,script,link")) return;
  if (!(nearestMark(watching, target) >= PROBABLY) && !watching.scrolled.size) tracker("enter", OTHER);
}

// Splits the animations that began with the action into its work and its ripples.
function ownAnimations(watch, patient) {
  const work = [];
  const ripples = [];
  for (const animation of animations()) {
    const element = animation.effect?.target;
    if (!element || watch.animations.has(animation) || animation.playState !== "running") continue;
    if (animation.timeline !== document.timeline || !finite(animation)) continue;
    const rank = nearestMark(watch, element);
    if (rank < PROBABLY) continue;
    const onTarget = watch.zone && (contains(watch.zone, element) || contains(element, watch.zone));
    const deliberate = rank !== undefined || animation.constructor === Animation;
    if (isRipple(watch, element) || (onTarget && animation.effect.pseudoElement && element !== document.documentElement)) {
      ripples.push(animation);
    } else if (animated(animation).every((property) => COSMETIC.test(property))) {
      if (deliberate && (patient || !onTarget)) work.push(animation);
    } else if (deliberate || !onTarget || watch.hovering) {
      // Unmarked and on the target, it is the look of being pressed or focused.
      work.push(animation);
    }
  }
  return { work, ripples };
}

// Each ripple may have one timer that only clears it away.
function excuseTimers(watch, ripples, work) {
  for (const ripple of ripples) {
    if (watch.excused.has(ripple)) continue;
    const length = ripple.effect.getComputedTiming().endTime;
    const timer = work.find(
      (each) => each.tidies && !watch.excused.has(each.serial) && each.delay > length - 100 && each.delay < length + 500,
    );
    if (timer) watch.excused.add(ripple).add(timer.serial);
  }
}

// Observers and scroll and close events wait for the next frame.
function awaitsFrame(watch, ledger) {
  const wanted = watch.needsFrame || ledger.scroll === "own" || location.href !== watch.url
    || (ledger.observers && watch.lastChange);
  const since = Math.max(watch.lastChange, watch.lastInput);
  if (wanted && watch.framed !== since) {
    watch.framed = since;
    watch.frames = (watch.frames ?? 0) + 1;
    // Intersections are reported in a task after the frame.
    api.frames(1).then(() => setTimeout(() => setTimeout(() => watch.frames--)));
  }
  return watch.frames > 0;
}

// `left`: milliseconds until settle_ms. `patient`: nothing has changed so far, so leave nothing out.
// `since`: how long ago something outside this document last answered the action.
function workLeft(id, { left, patient, since }) {
  const watch = watches.get(id);
  const time = now();
  const status = { busy: false, pending: [], overdue: false };
  if (!watch) return status;
  if (watch === watching) api.unguard();
  const ledger = tracker("ledger", id);
  const horizon = Math.max(watch.lastInput, ledger?.lastResponse ?? 0, ledger?.lastJob ?? 0, time - since) + FOLLOW_MS;
  const cap = time + left;
  const limit = Math.min(horizon, cap);
  const report = (waits, pending) => {
    if (waits) status.busy = true;
    if (pending) status.pending.push(pending);
  };

  let { work: playing, ripples } = watch.closed ? { work: [], ripples: [] } : ownAnimations(watch, patient);
  if (ledger) excuseTimers(watch, ripples, ledger.work);
  if (ledger && playing.length) {
    const before = playing.length;
    playing = finishEarly(watch, playing, ledger, limit - time);
    // Their ends may have started something.
    report(playing.length < before);
  }
  for (const animation of playing) {
    (watch.awaited ??= new WeakSet()).add(animation.effect.target);
    report(time + remaining(animation) <= limit, { kind: "animation" });
    // Its end event comes with the frame after it finishes.
    if (status.busy) watch.framed = !(watch.needsFrame = true);
  }
  for (const [element, { until }] of watch.contested) {
    if (time < until && time >= limit) concede(watch, element);
    else report(time < until);
  }
  const gliding = watch.gliding.size && (ledger?.scroll === "own" || location.href !== watch.url);
  report(time < limit && time - watch.lastScroll < (gliding ? GLIDE_QUIET_MS : SCROLL_QUIET_MS));
  if (!ledger) {
    const quiet = time - Math.max(watch.lastChange, watch.lastInput, time - since);
    report(watch.begun && time < limit && quiet < WINDOW_MS && !deaf());
    return status;
  }

  if (ledger.askedWorker) status.asked_worker = true;
  const expecting = ledger.work.some((work) => work.answered && work.url) && !watch.hidden && awaitsMore(watch);
  if (expecting !== Boolean(ledger.expecting)) tracker("expect", id, expecting);
  report(time < limit && ledger.prefetching);
  const undrained = patient && !watch.hidden && !watch.othersChanged && ledger.drained < watch.lastInput;
  report(undrained && time < Math.min(cap, watch.lastInput + DRAIN_PATIENCE_MS));
  for (const work of ledger.work) {
    const certain = Number.isInteger(work.cause);
    if (onlyMovesToast(watch, work)) {
      continue;
    } else if (work.kind === "request") {
      report(time < cap, { kind: "request", method: work.method, url: work.url });
      status.overdue = true;
    } else if (work.kind === "timer") {
      if (watch.excused.has(work.serial)) continue;
      work.repeats ||= pollsField(watch, work);
      const due = { kind: "timer", due_ms: Math.max(0, Math.round(work.due - time)), repeats: Boolean(work.repeats) };
      report(work.due <= limit && time < cap, certain && due);
      status.overdue ||= certain && !work.repeats && work.due <= Math.max(cap, horizon);
    } else if (work.kind === "socket" && work.url && (work.busy || (work.answered && expecting))) {
      // A job that the other side has taken on is waited for as a request is.
      report(time < cap, { kind: "socket", url: work.url });
      status.overdue = true;
    } else if (work.kind === "socket") {
      // Most broadcasts only tell other tabs of a change, and get no answer.
      if (work.broadcast && !patient) continue;
      // An answer that changed nothing was an acknowledgement, or somebody else's.
      const done = work.answered && (watch.socketDone ||= watch.lastChange >= (watch.firstAnswer ??= work.answered));
      const waits = !done || time - Math.max(watch.lastChange, ledger.lastJob ?? 0) < ANSWER_QUIET_MS;
      report(waits && time < limit, (!work.answered || (!done && work.url)) && { kind: "socket", url: work.url });
    } else {
      // After input, Chrome starts no idle period until it has drawn another frame.
      if (work.kind === "task") requestAnimationFrame(() => {});
      report(time < limit, certain && { kind: work.kind === "animation" ? "animation" : "timer" });
    }
  }
  if (!watch.closed && time < limit) report(ledger.hops > 0 || (!status.busy && awaitsFrame(watch, ledger)));
  return status;
}

const nextTask = () =>
  new Promise((done) => {
    const { port1, port2 } = (relay ??= new MessageChannel());
    port1.addEventListener("message", done, { once: true });
    port1.start();
    port2.postMessage(0);
  });
let relay;

// The tasks that trail the action's last are over sooner than we could be asked again.
export async function trailingTasks() {
  for (let hops = tracker("hops"); hops > 0; hops--) await nextTask();
}

// With `who`, an action that has ended is drained for that reader too.
api.status = async (id, question, who) => {
  await trailingTasks();
  takeIn(observer.takeRecords());
  const status = workLeft(id, question);
  if (question.answered && status.pending.every(({ kind }) => kind === "timer" || kind === "animation")) status.busy = false;
  if (status.busy) samplePassingText(watches.get(id));
  if (!who || status.busy) return status;
  const drained = api.drain(who, false);
  // Findings come after the read of the page, which is over unless Chrome has to be asked.
  if (drained.tree?.complete) {
    const field = handles.get(question.field)?.deref();
    if (field) drained.field_state = api.state(field);
    drained.findings = api.findings(id);
    if (question.words) drained.text = api.textWith(question.words);
  }
  return { ...status, drained };
};

// For `late`: whether a finished action has changed anything since its reply.
api.review = (id) => {
  const watch = watches.get(id);
  if (!watch) return null;
  return { ...workLeft(id, { left: 0, since: 1e9 }), changed: watch.lastChange > 0 };
};

// Between keys: lets the action's work that is due within a frame or so run first.
api.catchUp = async () => {
  const soon = (work) => work.kind !== "request" && work.kind !== "socket" && !work.repeats && !(work.due > now() + 20);
  const until = now() + 50;
  while (watching && now() < until && tracker("ledger", watching.id)?.work.some(soon)) {
    await new Promise((done) => setTimeout(done));
  }
};
