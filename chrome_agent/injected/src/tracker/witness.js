// What only the page's own world can see, passed on to the probe; and the probe's questions.

import { OTHER } from "../cause.js";
import {
  apply, clock, CustomEvent, Error, exec, floor, HTMLElement, includes, isInteger, items, parse, performance, push,
  SafeMap, SafeSet, SafeWeakSet, shift, stringify, SubmitEvent, toText, valuesOf,
} from "./builtins.js";
import {
  after, current, emit, enter, hops, inputType, lastCause, ledgerOf, ledgers, listen, live, onListened, othersRan,
  prefetches, proto, setBystander, setEarlierScripts, setLive, trails,
} from "./causes.js";
import { hasCopied } from "./clipboard.js";
import { faults } from "./failures.js";
import { adoptMessages, inFlight } from "./messages.js";
import { lastDrained } from "./schedulers.js";
import { hasStored } from "./storage.js";

// `submitter` is the one event field that carries an element between worlds without being retargeted.
const handOver = (what, submitter) =>
  submitter instanceof HTMLElement && emit(new SubmitEvent(`${channel}:${what}`, { submitter }));

const { createElementNS, getElementsByTagName } = Document.prototype;
const { appendChild, removeChild } = Node.prototype;
after(proto("Element"), "attachShadow", (_, root) => {
  if (root.firstChild) return;
  const envoy = apply(createElementNS, document, ["http://www.w3.org/1999/xhtml", "i"]);
  apply(appendChild, root, [envoy]);
  handOver("root", envoy);
  apply(removeChild, root, [envoy]);
});

for (const type of ["click", "mousedown", "pointerdown"]) onListened.set(type, (target) => handOver("listens", target));
after(proto("HTMLElement"), "onclick", (self, _, { 0: handler }) => handler && handOver("listens", self), "set");

for (const [owner, name] of [
  ["HTMLInputElement", "value"],
  ["HTMLInputElement", "checked"],
  ["HTMLTextAreaElement", "value"],
  ["HTMLSelectElement", "value"],
  ["HTMLSelectElement", "selectedIndex"],
]) {
  after(proto(owner), name, (control) => control.isConnected && handOver("set", control), "set");
}

let hearsAnimations = false;
const heard = () => (hearsAnimations = true);
for (const type of ["transitionend", "animationend", "webkitTransitionEnd", "webkitAnimationEnd"]) {
  onListened.set(type, heard);
  for (const owner of ["HTMLElement", "SVGElement", "Document"]) after(proto(owner), `on${type.toLowerCase()}`, heard, "set");
  after(window, `on${type.toLowerCase()}`, heard, "set");
}

let observers = false;
for (const name of ["IntersectionObserver", "ResizeObserver"]) after(proto(name), "observe", () => (observers = true));

function moved(what) {
  return () => {
    const own = ledgerOf(current());
    if (own) own[what] = "own";
    else if (live) ledgers.get(live)[what] ??= "other";
  };
}
for (const owner of [window, proto("Element")]) {
  for (const name of ["scroll", "scrollTo", "scrollBy", "scrollIntoView"]) after(owner, name, moved("scroll"));
}
for (const name of ["scrollTop", "scrollLeft"]) after(proto("Element"), name, moved("scroll"), "set");
// These share a frame's task with others, such as the pointer finding itself over something new.
for (const type of ["scroll", "scrollend"]) {
  listen(window, type, ({ isTrusted }) => isTrusted && ledgers.get(live)?.scroll === "own" && enter(live + 0.5), true);
}
for (const name of ["pushState", "replaceState"]) after(proto("History"), name, moved("history"));

const ERROR_LIMIT = 10;
const othersErrors = new SafeSet();

function threw(which, message) {
  const errors = ledgerOf(which)?.errors;
  if (!errors) {
    if (othersErrors.size < 100) othersErrors.add(message);
  } else if (errors.length < ERROR_LIMIT && (isInteger(which) || !othersErrors.has(message))) {
    push(errors, message);
  }
}

listen(window, "error", ({ isTrusted, message }) => {
  if (isTrusted && message && !exec(/^ResizeObserver loop/, message)) threw(current(), message);
});
listen(window, "unhandledrejection", ({ isTrusted, reason }) => {
  if (!isTrusted || reason?.name === "AbortError") return;
  const text = reason instanceof Error ? `${reason.name}: ${reason.message}` : reason?.message ?? reason;
  // It comes in a task of its own, after the one that rejected. That of a failed import() is one we do not see.
  const which = hops ? floor(lastCause > 0 ? lastCause : live) + 0.5 : trails ? OTHER : current();
  enter(which);
  threw(which, `Uncaught (in promise) ${typeof text === "object" ? "an object" : toText(text)}`);
});

const sourceOf = Function.prototype.toString;

// Whether a timer looks like one that only tidies a ripple away.
function tidies({ callback, inputType }) {
  if (exec(/^(mouse|pointer|touch)/, inputType)) return true;
  const source = callback ? apply(sourceOf, callback, []) : "";
  return source.length < 120 && includes(source, "remove") && !exec(/=[^>]/, source);
}

const answers = {
  cause: current,
  othersRanWithin: (ms) => clock() - othersRan <= ms,
  // Whether this is an input event's task, with nobody else's render waiting to be flushed along with it.
  input: () => inputType !== "" && !inFlight.size && !ledgers.get(live)?.shared,
  enter: (which, type) => enter(which, type),
  hops: () => hops,
  watch(id, hidden = false) {
    setLive(id);
    setBystander(hidden);
    if (!id) return prefetches.clear();
    ledgers.set(id, { work: new SafeSet(), requests: [], errors: [], lastResponse: 0, copies: [], writes: new SafeMap(), faults });
    const scripts = new SafeWeakSet();
    for (const script of items(apply(getElementsByTagName, document, ["script"]))) scripts.add(script);
    setEarlierScripts(scripts);
    adoptMessages();
  },
  // The page shows that it waits for more from a socket, or no longer does.
  expect(id, expecting) {
    ledgers.get(id).expecting = expecting;
  },
  forget(id) {
    ledgers.delete(id);
    if (live === id) setLive(0);
  },
  ledger(id) {
    const ledger = ledgers.get(id);
    if (!ledger) return null;
    const work = [];
    for (const each of items(valuesOf(ledger.work))) {
      const busy = each.exchange?.jobs.size > 0;
      push(work, { ...each, exchange: undefined, busy, tidies: each.kind === "timer" && tidies(each) });
    }
    return {
      ...ledger, work, hops, observers, hearsAnimations, prefetching: prefetches.size > 0, drained: lastDrained(), copies: undefined,
      copied: hasCopied(ledger), stored: hasStored(ledger), failed: faults > ledger.faults,
    };
  },
};

// Some libraries give arrays a toJSON; the replacer reads past it.
function unadorned(key) {
  return this[key];
}

listen(performance, `${channel}:ask`, ({ detail }) => {
  const args = parse(detail);
  const answer = stringify(apply(answers[shift(args)], undefined, args) ?? null, unadorned);
  emit(new CustomEvent(`${channel}:answer`, { detail: answer }));
});
