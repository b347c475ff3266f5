// Which action, if any, the running task belongs to. Runs in the page's own world, before its scripts.

import { APPROACH, OTHER } from "../cause.js";
import {
  apply, clock, construct, currentScriptOf, defineProperty, floor, getOwnPropertyDescriptor, getterOf, MessageChannel,
  performance, postToPort, Proxy, readyStateOf, SafeMap, SafeSet, SafeWeakSet,
} from "./builtins.js";
import { callThrough, failSafe } from "./failures.js";

const { addEventListener, dispatchEvent } = EventTarget.prototype;
export const listen = (target, type, listener, options) => apply(addEventListener, target, [type, failSafe(listener), options]);
// `performance` carries our messages because both worlds see it and document.open() spares its listeners.
export const emit = (event) => apply(dispatchEvent, performance, [event]);

export const ledgers = new SafeMap(); // action id -> what it has started and what came of it
export let live = 0; // the action being watched
export let bystander = false; // this is a hidden frame, which the action can reach only by a message
let cause = 0; // 0: this task came by a road we do not watch
export let lastCause = 0;
export let inputType = "";
export let othersRan = -Infinity; // when the page last did something of its own accord

export const setLive = (id) => void (live = id);
export const setBystander = (hidden) => void (bystander = hidden);

export const ledgerOf = (which) => ledgers.get(floor(which));

// The page's own loading goes on whether or not anybody acts.
let earlierScripts = new SafeWeakSet();
export const setEarlierScripts = (scripts) => void (earlierScripts = scripts);
const stillLoading = () => readyStateOf(document) === "loading" || earlierScripts.has(currentScriptOf(document));

const currentEvent = getterOf(window, "event");
const currentTargetOf = getterOf(Event.prototype, "currentTarget");
let pageWide = false;

// Whether a listener on the window or the document is running, or work that one began.
export function isPageWide() {
  const event = currentEvent(window);
  const target = event && currentTargetOf(event);
  return pageWide || target === window || target === document;
}

export function current() {
  if (!cause && live && !bystander) enter(stillLoading() ? OTHER : live + 0.5);
  return cause || OTHER;
}

function channelTask(callback) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = callback;
  return () => postToPort(port2, 0);
}

// How many of the others' tasks may still have an unhandledrejection queued behind them.
export let trails = 0;
const endTrail = channelTask(() => trails--);

let leaving = false;
const leave = () => {
  if (live && cause < 0) {
    trails++;
    endTrail();
  }
  leaving = false;
  cause = 0;
  pageWide = false;
  inputType = "";
};
const postTask = window.scheduler?.postTask.bind(scheduler);
const leaveNext = postTask ? () => postTask(leave, { priority: "user-blocking" }) : channelTask(leave);

// Two more tasks follow each of an action's own, so that what it queued unseen (unhandledrejection,
// toggle, hashchange, a message to itself) has run before the action is called finished.
export let hops = 0;
const hop = channelTask(() => --hops && hop());

// The cause lasts for this task and its microtasks.
export const enter = failSafe((which, type = "", work = undefined) => {
  pageWide = work?.pageWide === true;
  const owned = ledgerOf(which);
  lastCause = cause = owned || which < 0 ? which : OTHER;
  inputType = type;
  if (cause === OTHER) othersRan = clock();
  if (!leaving) {
    leaving = true;
    leaveNext();
  }
  if (owned) {
    if (!hops) hop();
    hops = 2;
  }
});

export const enterWork = (work) => enter(work.cause, "", work);

let serial = 0;
// Requests that the approach began. A link that prefetches on hover has nothing more to ask for when clicked.
export const prefetches = new SafeSet();

// Work carried into a later task.
export function begin(kind, details, which = current()) {
  const work = { cause: which, kind, ...details };
  const ledger = ledgerOf(which);
  if (ledger) {
    work.serial = ++serial;
    work.pageWide = isPageWide();
    ledger.work.add(work);
  } else if (which === APPROACH && kind === "request") {
    prefetches.add(work);
  }
  return work;
}

export const drop = (work) => work && (ledgerOf(work.cause)?.work ?? prefetches).delete(work);

export function resume(work) {
  drop(work);
  enterWork(work);
}

// Proxies keep a built-in's name, length and look of native code.
export function wrap(owner, name, handler, part = "value") {
  const descriptor = owner && getOwnPropertyDescriptor(owner, name);
  if (typeof descriptor?.[part] !== "function") return;
  const traps = { __proto__: null, apply: (target, self, args) => callThrough(handler, target, self, args) };
  defineProperty(owner, name, { __proto__: null, ...descriptor, [part]: new Proxy(descriptor[part], traps) });
}

// Calls `seen(self, result, args)` after a method, or after the getter or setter that `part` names.
export function after(owner, name, seen, part = "value") {
  const descriptor = owner && getOwnPropertyDescriptor(owner, name);
  if (typeof descriptor?.[part] !== "function") return;
  const tell = failSafe(seen);
  const proxy = new Proxy(descriptor[part], {
    __proto__: null,
    apply(target, self, args) {
      const result = apply(target, self, args);
      tell(self, result, args);
      return result;
    },
  });
  defineProperty(owner, name, { ...descriptor, [part]: proxy });
}

// Listeners added here come before any of the page's.
export function afterNew(name, seen) {
  const Native = window[name];
  if (!Native) return;
  const tell = failSafe(seen);
  const proxy = new Proxy(Native, {
    __proto__: null,
    construct(target, args, newTarget) {
      const made = construct(target, args, newTarget === proxy ? target : newTarget);
      tell(made, args);
      return made;
    },
  });
  defineProperty(window, name, { value: proxy });
  defineProperty(Native.prototype, "constructor", { value: proxy });
}

export const proto = (name) => window[name]?.prototype;

// Event type -> what to do with a target that the page listens to. Pages add listeners by the thousand,
// so there is one wrapper for all.
export const onListened = new SafeMap();
after(proto("EventTarget"), "addEventListener", (self, _, args) => self && onListened.get(args[0])?.(self));

// A promise that settles under the work's cause. It is a new one, so a rejection is still unhandled.
export const then = Promise.prototype.then;
export const follow = (promise, work, settled) =>
  apply(then, promise, [
    (value) => {
      if (settled) failSafe(settled)(value);
      resume(work);
      return value;
    },
    (error) => {
      if (settled) failSafe(settled)(undefined, error);
      resume(work);
      throw error;
    },
  ]);
