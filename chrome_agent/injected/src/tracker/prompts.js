// Calls that would open one of Chrome's own prompts. The probe says whether to decline each, and reports those.
// These wrappers go inside those of schedulers.js, so that the action's work lasts until the answer.

import { apply, CustomEvent, getterOf, isInteger, items, navigator, stringify, uncurry } from "./builtins.js";
import { current, emit, ledgerOf, proto, wrap } from "./causes.js";

const { DOMException, Promise: NativePromise } = window;
const permissions = navigator.permissions;
const query = uncurry(permissions?.query);
const chain = uncurry(Promise.prototype.then);
const stateOf = getterOf(proto("PermissionStatus"), "state");
const clearWatch = uncurry(proto("Geolocation")?.clearWatch);
const POSITION_DENIED = { code: 1, message: "User denied Geolocation", PERMISSION_DENIED: 1, POSITION_UNAVAILABLE: 2, TIMEOUT: 3 };

const byAction = () => isInteger(current()) && !!ledgerOf(current());
const refusal = () => new NativePromise((_, reject) => reject(new DOMException("Permission denied.", "NotAllowedError")));

/**
 * @param {string} kind
 * @param {boolean} acting
 */
const declined = (kind, acting) => !emit(new CustomEvent(`${channel}:prompt`, { detail: stringify([kind, acting]), cancelable: true }));

/**
 * @param {string[]} names
 * @returns {Promise<boolean>} Whether one of these permissions has no answer yet, and was declined.
 */
async function permissionDeclined(names) {
  const acting = byAction();
  let any = false;
  for (const name of items(names)) {
    const state = await chain(query(permissions, { name }), stateOf, () => null);
    if (state === "prompt" && declined(name, acting)) any = true;
  }
  return any;
}

/**
 * @param {object | undefined} owner
 * @param {string} method
 * @param {(args: any[]) => string[]} needs
 * @param {(args: any[]) => unknown} decline
 */
function guard(owner, method, needs, decline = refusal) {
  wrap(owner, method, (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {any[]} */ args) =>
    chain(permissionDeclined(needs(args)), (/** @type {boolean} */ no) => (no ? decline(args) : apply(target, self, args))));
}

if (permissions && window.isSecureContext) {
  for (const method of ["read", "readText"]) guard(proto("Clipboard"), method, () => ["clipboard-read"]);
  guard(proto("MediaDevices"), "getUserMedia", (args) => {
    if (args[0]?.video) return args[0].audio ? ["camera", "microphone"] : ["camera"];
    return args[0]?.audio ? ["microphone"] : [];
  });
  guard(window.Notification, "requestPermission", () => ["notifications"], (args) => {
    if (typeof args[0] === "function") apply(args[0], undefined, ["denied"]);
    return "denied";
  });
  for (const method of ["getCurrentPosition", "watchPosition"]) {
    wrap(proto("Geolocation"), method, (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {any[]} */ args) => {
      if (typeof args[0] !== "function") return apply(target, self, args);
      const answer = permissionDeclined(["geolocation"]);
      // A watch has to give its id at once, and ending it takes its prompt away.
      const watch = method === "watchPosition" ? apply(target, self, args) : undefined;
      chain(answer, (/** @type {boolean} */ no) => {
        if (no && watch) clearWatch(self, watch);
        if (no && typeof args[1] === "function") apply(args[1], undefined, [{ ...POSITION_DENIED }]);
        if (!no && !watch) apply(target, self, args);
      });
      return watch;
    });
  }
}

for (const method of ["get", "create"]) {
  wrap(proto("CredentialsContainer"), method, (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {any[]} */ args) => {
    // A conditional request only offers passkeys in a field's autofill list.
    const prompts = args[0]?.publicKey && args[0].mediation !== "conditional";
    return prompts && declined("passkey", byAction()) ? refusal() : apply(target, self, args);
  });
}

wrap(proto("MediaDevices"), "getDisplayMedia", (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {unknown[]} */ args) =>
  declined("screen", byAction()) ? refusal() : apply(target, self, args));

wrap(window, "print", (/** @type {Function} */ target, /** @type {unknown} */ self, /** @type {unknown[]} */ args) =>
  declined("print", byAction()) ? undefined : apply(target, self, args));
