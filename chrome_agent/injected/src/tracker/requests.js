// fetch, XHR and beacons, with what each was answered.

import {
  apply, baseUriOf, clock, defineProperty, exec, getterOf, items, push, Request, SafeWeakMap, toText, toUpperCase,
  URL,
} from "./builtins.js";
import {
  after, afterNew, begin, drop, enterWork, follow, ledgerOf, listen, proto, wrap,
} from "./causes.js";
import { releaseSignal } from "./signals.js";

const REQUEST_LIMIT = 50;
const hrefOf = getterOf(URL.prototype, "href");

function describeRequest(method, url) {
  const request = { method: toUpperCase(toText(method)), url: "", outcome: "pending" };
  try {
    request.url = hrefOf(new URL(url, baseUriOf(document)));
  } catch {
    // The page's own call fails the same way.
  }
  return request;
}

function send(request) {
  const work = begin("request", { method: request.method, url: request.url });
  const requests = ledgerOf(work.cause)?.requests;
  if (requests?.length < REQUEST_LIMIT && exec(/^https?:/, request.url)) push(requests, request);
  return work;
}

function answered(work) {
  const ledger = ledgerOf(work.cause);
  if (ledger) ledger.lastResponse = clock();
}

const bodies = new SafeWeakMap(); // a response, or its stream or reader -> its request

wrap(window, "fetch", (target, self, args) => {
  const promise = apply(target, self, args);
  const { 0: input, 1: init } = args;
  const given = input instanceof Request ? input : { method: "GET", url: input };
  const request = describeRequest(init?.method ?? given.method, given.url);
  const signal = init?.signal ?? given.signal;
  releaseSignal(signal);
  const work = send(request);
  return follow(promise, work, (response, error) => {
    answered(work);
    if (response) {
      bodies.set(response, request);
      request.status = response.status || undefined;
      request.outcome = undefined;
    } else {
      // A timeout aborts too, but there the server did fail to answer.
      request.outcome = signal?.aborted && error?.name !== "TimeoutError" ? "aborted" : "failed";
    }
  });
});

function readBody(target, self, args) {
  const request = bodies.get(self);
  const work = request ? begin("request", { method: request.method, url: request.url }) : begin("task");
  return follow(apply(target, self, args), work, () => request && answered(work));
}
for (const name of ["text", "json", "blob", "arrayBuffer", "bytes", "formData"]) {
  wrap(proto("Response"), name, readBody);
}
wrap(proto("ReadableStreamDefaultReader"), "read", readBody);

const inherit = (from, to) => to && bodies.has(from) && bodies.set(to, bodies.get(from));
after(proto("Response"), "body", inherit, "get");
after(proto("Response"), "clone", inherit);
for (const name of ["getReader", "pipeThrough"]) after(proto("ReadableStream"), name, inherit);
for (const name of ["values", Symbol.asyncIterator]) {
  after(proto("ReadableStream"), name, (stream, iterator) => {
    inherit(stream, iterator);
    defineProperty(iterator, "next", { __proto__: null, value: iterator.next, writable: true, configurable: true });
    wrap(iterator, "next", readBody);
  });
}

const exchanges = new SafeWeakMap(); // XHR -> {request, work}
const NativeXhr = XMLHttpRequest;

afterNew("XMLHttpRequest", (xhr) => {
  for (const type of items(["readystatechange", "progress", "load", "error", "abort", "timeout", "loadend"])) {
    listen(xhr, type, () => {
      const { request, work } = exchanges.get(xhr) ?? {};
      if (!work) return;
      // abort() fires its events inside the caller's task.
      if (!work.aborting) enterWork(work);
      if (xhr.readyState !== 4 || request.outcome !== "pending") return;
      drop(work);
      answered(work);
      request.status = xhr.status || undefined;
      request.outcome = xhr.status ? undefined : work.aborting ? "aborted" : "failed";
    });
  }
});

wrap(proto("XMLHttpRequest"), "open", (target, xhr, args) => {
  const { request, work } = exchanges.get(xhr) ?? {};
  if (drop(work)) request.outcome = "aborted";
  if (xhr instanceof NativeXhr) exchanges.set(xhr, { request: describeRequest(args[0], args[1]) });
  return apply(target, xhr, args);
});

wrap(proto("XMLHttpRequest"), "send", (target, xhr, args) => {
  const exchange = exchanges.get(xhr);
  if (!exchange || exchange.work) return apply(target, xhr, args);
  exchange.work = send(exchange.request);
  try {
    return apply(target, xhr, args);
  } catch (error) {
    if (drop(exchange.work)) exchange.request.outcome = "failed";
    throw error;
  }
});

wrap(proto("XMLHttpRequest"), "abort", (target, xhr, args) => {
  const work = exchanges.get(xhr)?.work;
  if (work) work.aborting = true;
  return apply(target, xhr, args);
});

after(proto("Navigator"), "sendBeacon", (_, queued, { 0: url }) => {
  if (queued) drop(send({ ...describeRequest("POST", url), outcome: undefined }));
});
