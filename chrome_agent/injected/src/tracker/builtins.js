// The built-ins that the tracker uses, taken before the page can replace or shadow them.
// scripts/js/taken-builtins.js checks that no function of the tracker reaches for any other.

export const { apply, construct, defineProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
export const { parse, stringify } = JSON;
export const { floor, max, min } = Math;
export const { isArray } = Array;
export const { isInteger } = Number;
export const { CustomEvent, Error, HTMLElement, MessageChannel, Proxy, Request, SubmitEvent, URL, navigator, performance } = window;
export const { Number: toNumber, String: toText } = window;
export const clock = performance.now.bind(performance);
export const afterScript = queueMicrotask.bind(window);

/**
 * @param {Function | undefined} method
 * @returns {(self: any, ...args: any[]) => any} The method as a function that takes its `this` first.
 */
export function uncurry(method) {
  return (self, ...args) => apply(/** @type {Function} */ (method), self, args);
}

/**
 * @param {object | undefined} owner
 * @param {string} name
 */
export const getterOf = (owner, name) => uncurry(owner && getOwnPropertyDescriptor(owner, name)?.get);

export const push = uncurry(Array.prototype.push);
export const shift = uncurry(Array.prototype.shift);
export const includes = uncurry(String.prototype.includes);
export const slice = uncurry(String.prototype.slice);
export const split = uncurry(String.prototype.split);
export const toUpperCase = uncurry(String.prototype.toUpperCase);
export const exec = uncurry(RegExp.prototype.exec);
export const postToPort = uncurry(MessagePort.prototype.postMessage);
// An element named after one of these hides it on `document`.
export const readyStateOf = getterOf(Document.prototype, "readyState");
export const currentScriptOf = getterOf(Document.prototype, "currentScript");
export const baseUriOf = getterOf(Node.prototype, "baseURI");

/**
 * A subclass with its own copy of each method, so that it never looks one up where the page can change it.
 * @template {new (...args: any[]) => object} T
 * @param {T} Native
 * @returns {T}
 */
function withOwnMethods(Native) {
  const Safe = class extends Native {};
  for (const key of items(ownKeys(Native.prototype))) {
    if (key !== "constructor") defineProperty(Safe.prototype, key, getOwnPropertyDescriptor(Native.prototype, key) ?? {});
  }
  return Safe;
}

/**
 * For `for...of`, whose usual iterators the page can replace.
 * @template T
 * @param {ArrayLike<T>} list
 * @returns {Iterable<T>}
 */
export function items(list) {
  let at = 0;
  const iterator = /** @type {any} */ ({
    __proto__: null,
    next: () => (at < list.length ? { done: false, value: list[at++] } : { done: true, value: undefined }),
    [ITERATOR]: () => iterator,
  });
  return iterator;
}
const ITERATOR = Symbol.iterator;

export const SafeMap = withOwnMethods(window.Map);
export const SafeSet = withOwnMethods(window.Set);
export const SafeWeakMap = withOwnMethods(window.WeakMap);
export const SafeWeakSet = withOwnMethods(window.WeakSet);

/**
 * @template T
 * @param {Set<T> | Map<unknown, T>} collection A SafeSet or a SafeMap.
 * @returns {T[]}
 */
export function valuesOf(collection) {
  /** @type {T[]} */
  const values = [];
  apply(collection.forEach, collection, [(/** @type {T} */ value) => push(values, value)]);
  return values;
}
