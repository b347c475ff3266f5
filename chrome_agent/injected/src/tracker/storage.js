// What the action's own work changed in web storage and cookies, and what it added to IndexedDB.

import { afterScript, apply, getterOf, isInteger, items, SafeMap, uncurry, valuesOf } from "./builtins.js";
import { after, current, isPageWide, ledgerOf, listen, proto, wrap } from "./causes.js";
import { failSafe } from "./failures.js";

// An assignment is found by comparing the whole area, which is not worth it for a larger one.
const KEY_LIMIT = 200;
const NativeStorage = Storage;
// A sandboxed document throws at any use of its cookies.
const hasCookies = window.origin !== "null";
const storedItem = uncurry(Storage.prototype.getItem);
const storedKey = uncurry(Storage.prototype.key);
const storedCount = getterOf(Storage.prototype, "length");
const cookiesOf = getterOf(Document.prototype, "cookie");
const transactionOf = getterOf(proto("IDBObjectStore"), "transaction");

/** @typedef {{added?: boolean, writes: Map<object, Map<string, {first: unknown, last: unknown}>>}} Ledger */
/** @typedef {Map<string, {key: string, value: string | null}>} Contents */

/**
 * Analytics listen on the window or the document, and note every click, a dead one too.
 * @returns {Ledger | undefined} That of the action whose write this would be.
 */
const writer = () => (isInteger(current()) && ledgerOf(current()) && !isPageWide() ? ledgerOf(current()) : undefined);

/**
 * The first value is kept so that a write that is undone again, such as a test for support, does not count.
 * @param {Ledger} ledger
 * @param {object} area
 * @param {string} key
 * @param {unknown} first
 * @param {unknown} last
 */
function noteWrite(ledger, area, key, first, last) {
  if (first === last) return;
  const writes = ledger.writes.get(area) ?? new SafeMap();
  ledger.writes.set(area, writes);
  writes.set(key, { first: writes.has(key) ? writes.get(key).first : first, last });
}

/** @param {Storage} area */
function contentsOf(area) {
  /** @type {Contents} */
  const contents = new SafeMap();
  for (let at = storedCount(area) - 1; at >= 0; at--) {
    const key = storedKey(area, at);
    contents.set(key, { key, value: storedItem(area, key) });
  }
  return contents;
}

/** @type {Map<Storage, {ledger: Ledger, before: Contents}>} Areas that the running script may yet assign to. */
const opened = new SafeMap();

const compareArea = failSafe((/** @type {Storage} */ area) => {
  const entry = opened.get(area);
  if (!entry) return;
  opened.delete(area);
  const { ledger, before } = entry;
  for (const { key, value } of items(valuesOf(before))) noteWrite(ledger, area, key, value, storedItem(area, key));
  for (const { key, value } of items(valuesOf(contentsOf(area)))) if (!before.has(key)) noteWrite(ledger, area, key, null, value);
});

// `localStorage.key = value` calls nothing that can be wrapped, except this getter.
for (const name of ["localStorage", "sessionStorage"]) {
  after(window, name, (/** @type {unknown} */ _, /** @type {Storage | null} */ area) => {
    if (!area) return;
    const ledger = writer();
    if (!ledger) return compareArea(area);
    if (opened.has(area) || storedCount(area) > KEY_LIMIT) return;
    opened.set(area, { ledger, before: contentsOf(area) });
    afterScript(() => compareArea(area));
  }, "get");
}

for (const name of ["setItem", "removeItem", "clear"]) {
  wrap(proto("Storage"), name, (/** @type {Function} */ target, /** @type {Storage} */ area, /** @type {unknown[]} */ args) => {
    const ledger = writer();
    if (!ledger) compareArea(area);
    if (!ledger || opened.has(area) || !(area instanceof NativeStorage)) return apply(target, area, args);
    const key = name === "clear" ? storedKey(area, 0) : args[0];
    // Turning an object into a key would run the page's code a second time.
    if (typeof key !== "string" && typeof key !== "number") return apply(target, area, args);
    const first = storedItem(area, key);
    apply(target, area, args);
    noteWrite(ledger, area, `${key}`, first, storedItem(area, key));
  });
}

wrap(proto("Document"), "cookie", (/** @type {Function} */ target, /** @type {Document} */ self, /** @type {unknown[]} */ args) => {
  const ledger = self === document && hasCookies && writer();
  const first = ledger && cookiesOf(self);
  apply(target, self, args);
  if (ledger) noteWrite(ledger, self, "cookie", first, cookiesOf(self));
}, "set");

// Only `add` is known to change a store: `put` and `delete` succeed whatever was there.
after(proto("IDBObjectStore"), "add", (/** @type {IDBObjectStore} */ store, /** @type {IDBRequest} */ request) => {
  const ledger = writer();
  if (ledger) listen(request, "success", () => listen(transactionOf(store), "complete", () => (ledger.added = true)));
});

/** @param {Ledger} ledger */
export function hasStored(ledger) {
  for (const writes of items(valuesOf(ledger.writes))) {
    for (const { first, last } of items(valuesOf(writes))) if (first !== last) return true;
  }
  return ledger.added === true;
}
