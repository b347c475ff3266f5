// What the probe's modules register with as they load. They import each other in cycles, so their order is
// not defined. This module imports nothing, which makes it ready before any of them.

/**
 * The functions that Python can call, by name.
 * @type {Record<string, (...args: any[]) => any>}
 */
export const api = {};

/**
 * Arguments for `addEventListener`, in the order in which they are to be added.
 * @type {[type: string, listener: (event: Event) => unknown, options: {capture: true, passive: boolean}][]}
 */
export const listeners = [];
let passiveCount = 0;

/**
 * Listens to trusted events only. Registered before the page's scripts run, so the page cannot hide one from us.
 * @param {string} types Event types, separated by spaces.
 * @param {(event: any) => unknown} listener
 * @param {boolean} passive False for a listener that may stop the event. It runs after the passive ones, so
 *   that they see the event all the same.
 */
export function onEvents(types, listener, passive = true) {
  const guarded = (/** @type {Event} */ event) => event.isTrusted && listener(event);
  for (const type of types.split(" ")) {
    listeners.splice(passive ? passiveCount++ : listeners.length, 0, [type, guarded, { capture: true, passive }]);
  }
}

/**
 * Receives the elements that the tracker hands over from the page's world.
 * @param {string} what
 * @param {(element: HTMLElement) => unknown} take
 */
export function onHandOver(what, take) {
  performance.addEventListener(`${channel}:${what}`, (event) =>
    take(/** @type {HTMLElement} */ (/** @type {SubmitEvent} */ (event).submitter)));
}
