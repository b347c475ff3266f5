// Ports, workers and sockets: work that ends when the other side answers.

import { OTHER } from "../cause.js";
import {
  after, afterNew, begin, bystander, clock, current, drop, enter, hops, lastCause, ledgerOf, ledgers, listen, live,
  proto, resume,
} from "./causes.js";

const CHATTY_MS = 5000;
const lines = new WeakMap(); // endpoint -> {asked: work, heard: time of the last message nobody asked for}

function ask(endpoint, details) {
  const line = lines.get(endpoint);
  const which = current();
  if (!line) return;
  if (!ledgerOf(which)) {
    if (line.asked?.answered) line.asked = drop(line.asked) && undefined;
    return;
  }
  drop(line.asked);
  line.asked = begin("socket", { ...details, chatty: clock() - line.heard < CHATTY_MS }, which);
  return line.asked;
}

function hear(endpoint) {
  const line = lines.get(endpoint);
  const work = line.asked;
  // An action that has been answered keeps the line only while it is being watched.
  if (!work || !ledgerOf(work.cause) || (work.answered && Math.floor(work.cause) !== live)) {
    line.heard = clock();
    return enter(OTHER);
  }
  work.answered = clock();
  // On a line that talks by itself, a message need not be the answer.
  enter(work.chatty ? Math.floor(work.cause) + 0.5 : work.cause);
}

function open(endpoint, onMessage = () => hear(endpoint)) {
  if (lines.has(endpoint)) return;
  lines.set(endpoint, { heard: -Infinity });
  listen(endpoint, "message", (event) => event.isTrusted && onMessage());
}

for (const name of ["WebSocket", "EventSource"]) {
  afterNew(name, (socket) => {
    open(socket);
    const work = ask(socket, { url: socket.url });
    listen(socket, "open", () => enter(work?.cause ?? OTHER));
    for (const type of ["error", "close"]) {
      listen(socket, type, () => resume(lines.get(socket).asked ?? { cause: OTHER }));
    }
  });
}
after(proto("WebSocket"), "send", (socket) => ask(socket, { url: socket.url }));
after(proto("RTCDataChannel"), "send", (line) => {
  open(line);
  ask(line);
});

afterNew("Worker", (worker) => {
  open(worker);
  ask(worker);
});
afterNew("SharedWorker", ({ port }) => open(port));
after(proto("Worker"), "postMessage", (worker, _, [, transfer]) => answerOn(transfer, ask(worker)));
after(proto("ServiceWorker"), "postMessage", (_worker, _, [, transfer]) => {
  open(navigator.serviceWorker);
  answerOn(transfer, ask(navigator.serviceWorker));
});

// A question may carry the port that its answer is to come by.
function answerOn(transfer, work) {
  const ports = transfer?.transfer ?? transfer;
  for (const port of work && Array.isArray(ports) ? ports : []) {
    const line = lines.get(peers.get(port));
    if (line) line.asked = work;
  }
}

// A message to the same thread arrives within the tasks that follow an action's own.
afterNew("BroadcastChannel", (line) => open(line, () => (hops ? enter(lastCause) : hear(line))));
after(proto("BroadcastChannel"), "postMessage", (line) => ask(line, { broadcast: true }));

const BURST_MS = 50;
const HEARTBEATS = 3;
let bursts = []; // when other windows last wrote of their own accord

// postMessage itself is left alone: a wrapper would change `event.source` for frames that call it.
listen(window, "message", ({ isTrusted, source }) => {
  if (!isTrusted) return;
  bursts = bursts.filter((time) => clock() - time < CHATTY_MS);
  const heartbeat = bystander && bursts.length >= HEARTBEATS;
  const probably = live && (source === window ? hops : !heartbeat);
  if (!probably && source !== window && !(clock() - bursts.at(-1) < BURST_MS)) bursts.push(clock());
  enter(probably ? live + 0.5 : OTHER);
}, true);

const QUEUE_LIMIT = 64;
const inboxes = new WeakMap(); // port -> the work on its way to it
const peers = new WeakMap();
export const inFlight = new Set();

afterNew("MessageChannel", ({ port1, port2 }) => {
  for (const [port, peer] of [[port1, port2], [port2, port1]]) {
    peers.set(port, peer);
    const inbox = [];
    inboxes.set(port, inbox);
    open(port, () => {
      const work = inbox.shift();
      inFlight.delete(work);
      if (work) resume(work);
      else hear(port);
    });
  }
});

after(proto("MessagePort"), "postMessage", (port) => {
  open(port);
  // Until it arrives, there is no telling whether the other port is still in this thread.
  const work = ask(port) ?? { cause: OTHER };
  const inbox = inboxes.get(peers.get(port));
  if (!inbox) return;
  if (inbox.push(work) > QUEUE_LIMIT) inFlight.delete(inbox.shift());
  if (!work.serial && inFlight.size < QUEUE_LIMIT) inFlight.add(work);
});

// A framework's scheduler posts one message for all its work, so one already posted may carry ours.
export function adoptMessages() {
  ledgers.get(live).shared = inFlight.size > 0;
  for (const work of inFlight) work.cause = live + 0.5;
  inFlight.clear();
}
