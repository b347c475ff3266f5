// Decides whether a prompt of Chrome's that the page is about to open is declined, and reports those that are.

import { deaf, listen } from "./core.js";
import { focused, matches } from "./dom.js";
import { api, onEvents } from "./registry.js";

/** @type {Set<string>} Declined before an engine had connected to this document. */
const unreported = new Set();

/** @param {boolean} acting Whether an action of ours led to the prompt. */
function isForAPerson(acting) {
  // Set by prompt-rules.js, and only where somebody may be at the browser.
  const { person } = Reflect.get(globalThis, "promptRules") ?? {};
  return !acting && (person === "driving" || (person === "watching" && navigator.userActivation.hasBeenActive));
}

export function reportPrompts() {
  const report = Reflect.get(globalThis, "delivered");
  if (!report) return;
  for (const kind of unreported) report(`prompt:${kind}`);
  unreported.clear();
}

performance.addEventListener(`${channel}:prompt`, (event) => {
  const [kind, acting] = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
  if (isForAPerson(acting) || (kind === "passkey" && Reflect.get(globalThis, "promptRules")?.passkeys)) return;
  event.preventDefault();
  unreported.add(kind);
  reportPrompts();
});

// A tab that is behind Chrome's login prompt ignores input. login_prompt.py tests for that with this key.
const TEST_KEY = "Soft8";
let testKeys = 0;

/** @param {Event} event */
export const isTestKey = (event) => /** @type {KeyboardEvent} */ (event).key === TEST_KEY;

onEvents("keyup", (/** @type {Event} */ event) => {
  if (!isTestKey(event)) return;
  testKeys++;
  event.stopImmediatePropagation();
}, false);

api.testKeysHeard = () => {
  listen();
  // Keys go to a focused frame or an open picker instead, and nowhere in an empty document.
  const element = focused();
  const elsewhere = element && matches(element, ":is(iframe, frame, embed, object, select, input:open)");
  return elsewhere || !document.documentElement || deaf() ? null : testKeys;
};
