// What only the page's own world can see, passed on to the probe; and the probe's questions.

import { OTHER } from "../cause.js";
import {
  after, apply, clock, current, CustomEvent, emit, enter, hops, HTMLElement, inputType, lastCause, ledgerOf, ledgers,
  listen, live, onListened, othersRan, parse, performance, prefetches, proto, setBystander, setEarlierScripts,
  setLive, stringify, SubmitEvent, trails,
} from "./causes.js";
import { adoptMessages, inFlight } from "./messages.js";
import { lastDrained } from "./schedulers.js";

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
after(proto("HTMLElement"), "onclick", (self, _, [handler]) => handler && handOver("listens", self), "set");

for (const [owner, name] of [
  ["HTMLInputElement", "value"],
  ["HTMLInputElement", "checked"],
  ["HTMLTextAreaElement", "value"],
  ["HTMLSelectElement", "value"],
  ["HTMLSelectElement", "selectedIndex"],
]) {
  after(proto(owner), name, (control) => control.isConnected && handOver("set", control), "set");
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
const othersErrors = new Set();

function threw(which, message) {
  const errors = ledgerOf(which)?.errors;
  if (!errors) {
    if (othersErrors.size < 100) othersErrors.add(message);
  } else if (errors.length < ERROR_LIMIT && (Number.isInteger(which) || !othersErrors.has(message))) {
    errors.push(message);
  }
}

listen(window, "error", ({ isTrusted, message }) => {
  if (isTrusted && message && !message.startsWith("ResizeObserver loop")) threw(current(), message);
});
listen(window, "unhandledrejection", ({ isTrusted, reason }) => {
  if (!isTrusted || reason?.name === "AbortError") return;
  const text = reason instanceof Error ? `${reason.name}: ${reason.message}` : reason?.message ?? reason;
  // It comes in a task of its own, after the one that rejected. That of a failed import() is one we do not see.
  const which = hops ? Math.floor(lastCause > 0 ? lastCause : live) + 0.5 : trails ? OTHER : current();
  enter(which);
  threw(which, `Uncaught (in promise) ${typeof text === "object" ? "an object" : String(text)}`);
});

const sourceOf = Function.prototype.toString;

// Whether a timer looks like one that only tidies a ripple away.
function tidies({ callback, inputType }) {
  if (/^(mouse|pointer|touch)/.test(inputType)) return true;
  const source = callback ? apply(sourceOf, callback, []) : "";
  return source.length < 120 && /remove/.test(source) && !/=[^>]/.test(source);
}

const answers = {
  cause: current,
  othersRanWithin: (ms) => clock() - othersRan <= ms,
  // Whether this is an input event's task, with nobody else's render waiting to be flushed along with it.
  input: () => Boolean(inputType) && !inFlight.size && !ledgers.get(live)?.shared,
  enter,
  hops: () => hops,
  watch(id, hidden = false) {
    setLive(id);
    setBystander(hidden);
    if (!id) return prefetches.clear();
    ledgers.set(id, { work: new Set(), requests: [], errors: [], lastResponse: 0 });
    setEarlierScripts(new WeakSet(apply(getElementsByTagName, document, ["script"])));
    adoptMessages();
  },
  forget(id) {
    ledgers.delete(id);
    if (live === id) setLive(0);
  },
  ledger(id) {
    const ledger = ledgers.get(id);
    if (!ledger) return null;
    const work = [];
    for (const each of ledger.work) work.push({ ...each, tidies: each.kind === "timer" && tidies(each) });
    return { ...ledger, work, hops, observers, prefetching: prefetches.size > 0, drained: lastDrained() };
  },
};

// Some libraries give arrays a toJSON; the replacer reads past it.
function unadorned(key) {
  return this[key];
}

listen(performance, `${channel}:ask`, ({ detail }) => {
  const [question, ...args] = parse(detail);
  const answer = stringify(answers[question](...args) ?? null, unadorned);
  emit(new CustomEvent(`${channel}:answer`, { detail: answer }));
});
