// One action as this document sees it: from arming, through its input, to what was found.

import { APPROACH } from "../cause.js";
import { FOREIGN, mark, nearestMark, OWN, PROBABLY, restyled } from "./blame.js";
import { dirtyTrees, observer, soil, takeIn } from "./changes.js";
import { listen, now, tracker } from "./core.js";
import { clearExpectation } from "./delivery.js";
import { closest, everywhere, focused, isElement, matches, originOf } from "./dom.js";
import { filledFields, isEditable, lostValues, noteKey } from "./fields.js";
import { liveRegions, markedInvalid, messageFindings, veiledRegions } from "./messages.js";
import { selectionEffects, selectionState } from "./selection.js";
import { pageAnswer } from "./page-answer.js";
import { isTestKey } from "./prompts.js";
import { api, onEvents } from "./registry.js";
import { sweepStyles } from "./styles.js";
import { secretValues } from "./traits.js";
import { animations } from "./work.js";

const WATCH_LIMIT = 8;
export const watches = new Map(); // those with work that may still end
export let watching = null; // the one in progress
let lastWatch = 0;
export let lastScroll = -Infinity;

const LEFT_SCREEN_LIMIT = 50;
const rendered = new WeakSet();
const leftScreen = new Set(); // Chrome drops their content from the tree at some later time of its choosing

// What a player's buttons change, with no trace in the markup.
const presentation = () =>
  [Boolean(document.fullscreenElement), everywhere("video,audio").map((each) => [each.paused, each.muted, each.volume, each.playbackRate])].join();

// With no reader `who`, the frame is hidden: its work is followed, and its content is of no interest.
api.arm = (who, everything, { primary, hovering, navigating }, ...expected) => {
  listen();
  if (watching) api.close(watching.id, false);
  if (watches.size >= WATCH_LIMIT) api.close(watches.keys().next().value, false);
  const drained = who && api.drain(who, everything);
  watching = {
    id: ++lastWatch,
    open: true,
    hovering,
    hidden: !who && !navigating,
    url: location.href,
    focus: focused(),
    selection: selectionState(),
    presentation: presentation(),
    marks: new Map(),
    contested: new Map(),
    attributes: new Map(),
    added: new Set(),
    revealed: new Set(),
    passing: new Map(),
    messages: new Map(),
    regions: liveRegions(),
    veiled: veiledRegions(),
    markedInvalid: new Set(markedInvalid()),
    filled: filledFields(),
    edited: new Set(),
    typedInto: new Map(),
    invalid: new Set(),
    scrolled: new Set(),
    gliding: new Set(),
    excused: new Set(),
    animations: new Set(animations()),
    armed: now(),
    lastInput: now(),
    lastChange: 0,
  };
  watches.set(watching.id, watching);
  for (const element of leftScreen) if (element.isConnected) mark(watching, element, FOREIGN);
  if (expected.length) api.expect(...expected);
  // Input to another frame reaches this one unannounced.
  if (!primary) begin(watching);
  return { id: watching.id, drained };
};

function begin(watch) {
  if (!watch.begun) tracker("watch", watch.id, watch.hidden);
  watch.begun = true;
}

// What follows in this task is the action's own doing.
api.enter = (type = "") => {
  if (!watching) return;
  takeIn(observer.takeRecords());
  begin(watching);
  watching.lastInput = now();
  watching.approaching = false;
  tracker("enter", watching.id, type);
};

function approach(watch) {
  watch.approached = true;
  watch.approaching = !watch.heard;
  tracker("enter", APPROACH);
}

// A click is not credited with what :hover reveals on the way to it.
function excuseHover(watch) {
  takeIn(observer.takeRecords());
  for (const element of sweepStyles(false)) {
    soil(dirtyTrees, element);
    if (nearestMark(watch, element) === undefined) mark(watch, element, FOREIGN);
  }
  for (const animation of animations()) watch.animations.add(animation);
}

onEvents("pointerover pointerout pointermove mouseover mouseout mousemove", (event) => {
  if (!watching) return;
  if (!watching.hovering && !event.buttons) return approach(watching);
  watching.heard ||= watching.hovering;
  api.enter(event.type);
});

onEvents(
  "pointerdown pointerup mousedown mouseup click dblclick auxclick contextmenu touchstart touchend wheel " +
    "keydown keypress keyup beforeinput dragstart dragenter dragover drop dragend",
  (event) => {
    if (!watching || isTestKey(event)) return;
    if (watching.approached && !watching.heard) excuseHover(watching);
    watching.heard = true;
    if (event.type === "keydown") noteKey(watching, event);
    if (event.type === "click") watching.submitter = closest(originOf(event), "button,input") ?? watching.submitter;
    api.enter(event.type);
  },
);

onEvents("input", (event) => {
  if (!watching) return;
  watching.edited.add(originOf(event));
  mark(watching, originOf(event), OWN);
});
onEvents("invalid", (event) => watching?.invalid.add(event.target));
onEvents("submit", ({ target }) => watching && Object.assign(watching, { submitted: true, submittedForm: target }));
onEvents("toggle", (event) => soil(dirtyTrees, event.target));

// Content under `content-visibility: auto` enters and leaves the tree as it nears the screen.
onEvents("contentvisibilityautostatechange", ({ target, skipped }) => {
  const wasRendered = rendered.has(target);
  rendered.add(target);
  leftScreen.delete(target);
  if (skipped && wasRendered) leftScreen.add(target);
  if (leftScreen.size > LEFT_SCREEN_LIMIT) leftScreen.delete(leftScreen.values().next().value);
  soil(dirtyTrees, target);
  if (watching && nearestMark(watching, target) === undefined) mark(watching, target, FOREIGN);
});

onEvents("scroll", ({ target }) => {
  lastScroll = now();
  if (watching?.begun && !(isElement(target) && isEditable(target))) {
    watching.scrolled.add(target);
    watching.gliding.add(target);
    watching.lastScroll = lastScroll;
  }
});
onEvents("scrollend", ({ target }) => watching?.gliding.delete(target));

function submitStopped(watch, requests) {
  if (!watch.invalid.size) return false;
  // The submit handler called reportValidity().
  if (watch.submitted) return watch.invalid.has(focused()) && focused() !== watch.focus && !requests.length && !watch.added.size;
  const button = watch.submitter;
  if (button?.form && /^(submit|image)$/.test(button.type)) return !matches(button.form, "[novalidate]") && !button.formNoValidate;
  // requestSubmit(), reportValidity() and Enter end with focus on the first invalid field.
  return (button !== undefined || watch.entered) && watch.invalid.has(focused()) && !watch.added.size;
}

api.findings = (id) => {
  const watch = watches.get(id);
  if (!watch) return null;
  const ledger = tracker("ledger", id);
  const moved = location.href.replace(/#$/, "") !== watch.url.replace(/#$/, "");
  const stopped = submitStopped(watch, ledger?.requests ?? []);
  const focus = focused();
  const mixed = [...watch.marks.values()].some((rank) => rank < PROBABLY);
  return {
    heard: Boolean(watch.heard),
    mixed,
    restyled: !watch.hidden && (restyled(watch) || presentation() !== watch.presentation),
    url: moved && ledger?.history !== "other" ? location.href : null,
    // A scroll can also be another's doing, or the browser keeping its place as content shifts.
    scrolled: watch.scrolled.size > 0 && (ledger?.scroll ? ledger.scroll === "own" : !watch.othersChanged)
      && (moved || location.href === watch.url),
    focus: focus === watch.focus ? null : { from: watch.focus, to: focus, editable: Boolean(focus && isEditable(focus) && !focus.readOnly) },
    lost: lostValues(watch),
    invalid: stopped ? [...watch.invalid].map((field) => ({ node: field, message: field.validationMessage })) : [],
    requests: ledger?.requests ?? [],
    errors: ledger?.errors ?? [],
    asked_worker: Boolean(ledger?.askedWorker),
    copied: Boolean(ledger?.copied),
    stored: Boolean(ledger?.stored),
    followed: !watch.begun || Boolean(ledger && !ledger.failed),
    secrets: secretValues(),
    ...messageFindings(watch),
    ...selectionEffects(watch),
    answer: pageAnswer(watch, ledger),
  };
};

// With `keep`, the action's remaining work is still told from everyone else's, for `late`.
api.close = (id, keep) => {
  const watch = watches.get(id);
  if (!watch) return;
  if (watch === watching) {
    watching = null;
    clearExpectation();
    api.unguard();
    tracker("watch", 0);
  }
  watch.open = keep;
  watch.closed = true;
  if (keep) {
    watch.marks.clear();
    for (const reported of [watch.revealed, watch.passing, watch.messages]) reported.clear();
    watch.contested.clear();
    watch.othersChanged = false;
    watch.lastChange = 0;
    watch.submittedForm = null;
  } else {
    watches.delete(id);
    tracker("forget", id);
  }
};
