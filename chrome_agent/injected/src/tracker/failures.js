// A fault in the tracker must neither reach the page nor pass unnoticed.

import { apply, items, push } from "./builtins.js";

/** How many faults there have been. An action during which this grows cannot be vouched for. */
export let faults = 0;

/**
 * @template {(...args: any[]) => any} F
 * @param {F} step
 * @returns {(...args: Parameters<F>) => ReturnType<F> | undefined} The same, but it counts a throw and goes on.
 */
export function failSafe(step) {
  return (...args) => {
    try {
      return apply(step, undefined, args);
    } catch {
      faults++;
      return undefined;
    }
  };
}

/**
 * Lets `handler` make the page's call to a built-in. Wherever the handler throws, the built-in runs once, and the
 * page gets its result or its exception.
 * @param {(target: Function, self: unknown, args: unknown[]) => unknown} handler
 * @param {Function} target
 * @param {unknown} self
 * @param {unknown[]} args
 */
export function callThrough(handler, target, self, args) {
  let state = "uncalled";
  let outcome;
  /** @type {unknown[]} */
  const copy = [];
  for (const arg of items(args)) push(copy, arg);
  const builtin = (/** @type {unknown[]} */ ...given) => {
    try {
      outcome = apply(target, self, given);
    } catch (error) {
      state = "threw";
      throw (outcome = error);
    }
    state = "returned";
    return outcome;
  };
  try {
    return handler(builtin, self, copy);
  } catch {
    if (state === "threw") throw outcome;
    faults++;
    return state === "returned" ? outcome : apply(target, self, args);
  }
}
