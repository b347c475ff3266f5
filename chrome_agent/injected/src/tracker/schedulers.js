// Timers, frames, promises and callbacks: the ways a page carries work into a later task by itself.

import { OTHER } from "../cause.js";
import {
  afterScript, apply, clock, items, max, min, SafeMap, SafeWeakMap, SafeWeakSet, split, toNumber, valuesOf,
} from "./builtins.js";
import {
  after, afterNew, begin, current, drop, enter, enterWork, follow, inputType, ledgerOf, listen, live, onListened,
  proto, resume, then, wrap,
} from "./causes.js";
import { failSafe } from "./failures.js";

const timers = new SafeMap();
// One that turns over this fast may be emptying a queue that a handler adds to.
const DRAIN_MS = 300;

// When the slowest of the page's own fast intervals last ran.
export function lastDrained() {
  let earliest = clock();
  for (const { serial, runs, due, delay } of items(valuesOf(timers))) {
    if (!serial && runs > 1) earliest = min(earliest, due - delay);
  }
  return earliest;
}

const setNatively = setTimeout.bind(window);

for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
  wrap(window, name, (target, self, args) => {
    const callback = args[0];
    const delay = typeof args[1] === "object" ? 0 : max(0, toNumber(args[1]) || 0);
    if (typeof callback !== "function") {
      const id = apply(target, self, args);
      // Source text cannot be wrapped, so a second timer marks its end.
      if (repeats || !ledgerOf(current())) return id;
      const work = begin("timer", { due: clock() + delay, delay });
      timers.set(id, work);
      setNatively(() => timers.delete(id) && resume(work), delay);
      return id;
    }
    const work = begin("timer", { due: clock() + delay, delay, repeats, callback, inputType, runs: 0 });
    args[0] = function (...rest) {
      if (repeats) {
        work.runs++;
        work.due = clock() + delay;
        enterWork(work);
      } else {
        timers.delete(id);
        resume(work);
      }
      return apply(callback, this, rest);
    };
    const id = apply(target, self, args);
    if (work.serial || (repeats && delay <= DRAIN_MS)) timers.set(id, work);
    return id;
  });
}

const cancelFrom = (table) => (_self, _result, args) => {
  drop(table.get(args[0]));
  table.delete(args[0]);
};
after(window, "clearTimeout", cancelFrom(timers));
after(window, "clearInterval", cancelFrom(timers));

for (const [request, cancel, kind] of [
  ["requestAnimationFrame", "cancelAnimationFrame", "animation"],
  ["requestIdleCallback", "cancelIdleCallback", "task"],
]) {
  const table = new SafeMap();
  wrap(window, request, (target, self, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return apply(target, self, args);
    const work = begin(kind);
    args[0] = function (...rest) {
      table.delete(id);
      resume(work);
      return apply(callback, this, rest);
    };
    const id = apply(target, self, args);
    if (work.serial) table.set(id, work);
    return id;
  });
  after(window, cancel, cancelFrom(table));
}

// Makes the callbacks among `args` run under the work's cause.
function bindCallbacks(args, work) {
  // Prototype.js gives arrays an `entries` of its own.
  for (let index = 0; index < args.length; index++) {
    const callback = args[index];
    if (typeof callback !== "function") continue;
    args[index] = function (...rest) {
      resume(work);
      return apply(callback, this, rest);
    };
  }
}

wrap(proto("Scheduler"), "postTask", (target, self, args) => {
  const delay = toNumber(args[1]?.delay) || 0;
  const work = begin("timer", { due: clock() + delay, delay });
  bindCallbacks(args, work);
  return follow(apply(target, self, args), work);
});

for (const [owner, name] of [
  ["HTMLCanvasElement", "toBlob"],
  ["Geolocation", "getCurrentPosition"],
  ["DataTransferItem", "getAsString"],
  ["Document", "startViewTransition"],
  ["LockManager", "request"],
]) {
  wrap(proto(owner), name, (target, self, args) => {
    let calledBack = false;
    for (const arg of items(args)) calledBack ||= typeof arg === "function";
    if (calledBack) bindCallbacks(args, begin("task"));
    return apply(target, self, args);
  });
}

const PROMISES = {
  Scheduler: "yield",
  Blob: "text arrayBuffer bytes",
  SubtleCrypto:
    "digest encrypt decrypt sign verify deriveBits deriveKey generateKey importKey exportKey wrapKey unwrapKey",
  Clipboard: "read readText",
  CacheStorage: "open match has keys delete",
  Cache: "match matchAll add addAll put keys delete",
  CookieStore: "get getAll set delete",
  HTMLImageElement: "decode",
  HTMLMediaElement: "play",
  OffscreenCanvas: "convertToBlob",
  FontFace: "load",
  FontFaceSet: "load",
  BaseAudioContext: "decodeAudioData",
  OfflineAudioContext: "startRendering",
  MediaDevices: "enumerateDevices getUserMedia getDisplayMedia",
  RTCPeerConnection: "createOffer createAnswer setLocalDescription setRemoteDescription",
  ServiceWorkerContainer: "register getRegistration getRegistrations",
  ServiceWorkerRegistration: "update unregister",
  PushManager: "subscribe getSubscription",
  Permissions: "query",
  CredentialsContainer: "get store create",
  StorageManager: "estimate getDirectory persist",
  FileSystemDirectoryHandle: "getFileHandle getDirectoryHandle removeEntry",
  FileSystemFileHandle: "getFile createWritable",
  FileSystemWritableFileStream: "write",
  WritableStream: "close",
  WritableStreamDefaultWriter: "write close",
  ReadableStream: "pipeTo",
  Element: "requestFullscreen",
};

function followPromises(owner, names) {
  for (const name of items(split(names, " "))) {
    wrap(owner, name, (target, self, args) => follow(apply(target, self, args), begin("task")));
  }
}
for (const [owner, names] of Object.entries(PROMISES)) followPromises(proto(owner), names);
followPromises(window, "createImageBitmap");
followPromises(window.WebAssembly, "compile compileStreaming instantiate instantiateStreaming");
followPromises(window.Notification, "requestPermission");

const awaited = new SafeWeakSet();
after(proto("ViewTransition"), "finished", (transition, finished) => {
  if (awaited.has(transition)) return;
  awaited.add(transition);
  const work = begin("animation");
  apply(then, finished, [() => resume(work), () => resume(work)]);
}, "get");

// Work that ends with one of `types` on `source`.
function followEvents(source, types) {
  const work = begin("task");
  for (const type of items(types)) listen(source, type, () => resume(work));
}

// An image that is listened to and not in the page is being loaded before it is shown.
const awaitedImages = new SafeWeakSet();
onListened.set("load", (target) => awaitedImages.add(target));
after(proto("HTMLImageElement"), "src", (image) => {
  if (!live || image.isConnected || !ledgerOf(current())) return;
  afterScript(failSafe(() => {
    const listened = image.onload || image.onerror || awaitedImages.has(image);
    if (listened && !image.isConnected && !image.complete && image.loading !== "lazy") followEvents(image, ["load", "error"]);
  }));
}, "set");

const READS = ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"];
const reading = new SafeWeakMap();
afterNew("FileReader", (reader) => {
  for (const type of items(["load", "error", "abort", "loadend"])) {
    listen(reader, type, () => reading.has(reader) && resume(reading.get(reader)));
  }
});
for (const name of READS) after(proto("FileReader"), name, (reader) => reading.set(reader, begin("task")));

for (const name of ["open", "deleteDatabase"]) {
  after(proto("IDBFactory"), name, (_, request) => followEvents(request, ["success", "error", "blocked"]));
}
after(proto("IDBDatabase"), "transaction", (_, transaction) => {
  const work = begin("task");
  // Its requests' events pass through the transaction on their way down.
  for (const type of items(["success", "error"])) listen(transaction, type, () => enterWork(work), true);
  for (const type of items(["complete", "abort"])) listen(transaction, type, () => resume(work));
});

// The probe decides whether an animation is waited for.
after(proto("Element"), "animate", (_, animation) => {
  const which = current();
  listen(animation, "finish", () => enter(which));
});

let traversal;
for (const name of ["back", "forward", "go"]) after(proto("History"), name, () => (traversal = begin("task")));
listen(window, "popstate", () => {
  if (traversal) resume(traversal);
  traversal = undefined;
});

// These come whether or not anybody acts.
for (const type of ["timeupdate", "animationiteration", "storage", "online", "offline", "visibilitychange"]) {
  listen(window, type, (event) => event.isTrusted && enter(OTHER), true);
}
