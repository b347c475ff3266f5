// AbortSignal.timeout. It is work only while the page listens for it: as a request's limit, it ends with the request.

import { clock, isArray, items, SafeWeakMap, toNumber } from "./builtins.js";
import { after, begin, current, drop, enter, listen, onListened, proto } from "./causes.js";

/** @type {WeakMap<object, {cause: number, due: number, delay: number, over: boolean, work?: object}>} */
const timeouts = new SafeWeakMap();

after(window.AbortSignal, "timeout", (/** @type {unknown} */ _, /** @type {AbortSignal} */ signal, /** @type {unknown[]} */ args) => {
  const delay = typeof args[0] === "object" ? 0 : toNumber(args[0]);
  const timeout = { cause: current(), due: clock() + delay, delay, over: false };
  timeouts.set(signal, timeout);
  listen(signal, "abort", () => {
    releaseSignal(signal);
    enter(timeout.cause);
  });
});

after(window.AbortSignal, "any", (/** @type {unknown} */ _, /** @type {AbortSignal} */ signal, /** @type {any[]} */ args) => {
  for (const source of items(isArray(args[0]) ? args[0] : [])) {
    const timeout = timeouts.get(source);
    if (timeout && timeout.due < (timeouts.get(signal)?.due ?? Infinity)) timeouts.set(signal, timeout);
  }
});

/** @param {object} signal */
function awaitSignal(signal) {
  const timeout = timeouts.get(signal);
  if (timeout && !timeout.over) timeout.work ??= begin("timer", { due: timeout.due, delay: timeout.delay }, timeout.cause);
}

/** @param {object} signal One that nothing waits for any longer. */
export function releaseSignal(signal) {
  const timeout = timeouts.get(signal);
  if (!timeout) return;
  timeout.over = true;
  drop(timeout.work);
}

onListened.set("abort", awaitSignal);
after(proto("AbortSignal"), "onabort", awaitSignal, "set");
after(proto("EventTarget"), "removeEventListener", releaseSignal);
