// fetch, XHR and beacons, with what each was answered.

import {
  after, afterNew, apply, begin, clock, defineProperty, drop, enter, follow, ledgerOf, listen, proto, wrap,
} from "./causes.js";

const REQUEST_LIMIT = 50;

function describeRequest(method, url) {
  const request = { method: String(method).toUpperCase(), url: "", outcome: "pending" };
  try {
    request.url = new URL(url, document.baseURI).href;
  } catch {
    // The page's own call fails the same way.
  }
  return request;
}

function send(request) {
  const work = begin("request", { method: request.method, url: request.url });
  const requests = ledgerOf(work.cause)?.requests;
  if (requests?.length < REQUEST_LIMIT && /^https?:/.test(request.url)) requests.push(request);
  return work;
}

function answered(work) {
  const ledger = ledgerOf(work.cause);
  if (ledger) ledger.lastResponse = clock();
}

const bodies = new WeakMap(); // a response, or its stream or reader -> its request
const NativeRequest = Request;

wrap(window, "fetch", (target, self, args) => {
  const promise = apply(target, self, args);
  const [input, init] = args;
  const given = input instanceof NativeRequest ? input : { method: "GET", url: input };
  const request = describeRequest(init?.method ?? given.method, given.url);
  const signal = init?.signal ?? given.signal;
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
    const value = new Proxy(iterator.next, { apply: readBody });
    defineProperty(iterator, "next", { value, writable: true, configurable: true });
  });
}

const exchanges = new WeakMap(); // XHR -> {request, work}

afterNew("XMLHttpRequest", (xhr) => {
  for (const type of ["readystatechange", "progress", "load", "error", "abort", "timeout", "loadend"]) {
    listen(xhr, type, () => {
      const { request, work } = exchanges.get(xhr) ?? {};
      if (!work) return;
      // abort() fires its events inside the caller's task.
      if (!work.aborting) enter(work.cause);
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
  if (xhr instanceof XMLHttpRequest) exchanges.set(xhr, { request: describeRequest(args[0], args[1]) });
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

after(proto("Navigator"), "sendBeacon", (_, queued, [url]) => {
  if (queued) drop(send({ ...describeRequest("POST", url), outcome: undefined }));
});
