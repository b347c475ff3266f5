// Ports, workers and sockets: work that ends when the other side answers.

import { OTHER } from "../cause.js";
import {
  clock, floor, getterOf, isArray, items, navigator, push, SafeSet, SafeWeakMap, shift, valuesOf,
} from "./builtins.js";
import {
  after, afterNew, begin, bystander, current, drop, enter, hops, lastCause, ledgerOf, ledgers, listen, live, proto,
  resume,
} from "./causes.js";
import { echoedIds, frameText, newExchange, noteReceived, noteSent } from "./exchanges.js";

const CHATTY_MS = 5000;
const lines = new SafeWeakMap(); // endpoint -> {asked: work, heard: time of the last message nobody asked for}

const dataOf = getterOf(MessageEvent.prototype, "data");
const serviceWorkersOf = getterOf(Navigator.prototype, "serviceWorker");

// Whether more answers are to come: the frames say so, or the probe has seen the page say so.
const underWay = (work) => work?.exchange && ledgerOf(work.cause) && (work.exchange.jobs.size > 0 || ledgerOf(work.cause).expecting);

function ask(endpoint, details) {
  const line = lines.get(endpoint);
  const which = current();
  if (!line) return;
  if (!ledgerOf(which)) {
    if (line.asked?.answered && !underWay(line.asked)) line.asked = drop(line.asked) && undefined;
    return;
  }
  const previous = line.asked;
  const same = previous && floor(previous.cause) === floor(which);
  if (!same && underWay(previous)) line.earlier.add(previous);
  else drop(previous);
  const exchange = details?.url ? (same && previous.exchange) || newExchange() : undefined;
  line.asked = begin("socket", { ...details, exchange, chatty: clock() - line.heard < CHATTY_MS }, which);
  return line.asked;
}

// Among the actions with a job on the line, the one whose ids a frame echoes best. The latest wins a tie.
function addressee(line, text) {
  let best = line.asked;
  let most = best?.exchange ? echoedIds(best.exchange, text).length : 0;
  for (const work of items(valuesOf(line.earlier))) {
    const echoed = echoedIds(work.exchange, text).length;
    if (!underWay(work)) {
      line.earlier.delete(work);
    } else if (echoed > most) {
      best = work;
      most = echoed;
    }
  }
  return best;
}

function hear(endpoint, event) {
  const line = lines.get(endpoint);
  const followed = line.earlier.size || (line.asked?.exchange && ledgerOf(line.asked.cause));
  const text = followed ? frameText(dataOf(event)) : "";
  const work = addressee(line, text);
  // An action that has been answered keeps the line only while it is being watched, or its job is under way.
  if (!work || !ledgerOf(work.cause) || (work.answered && floor(work.cause) !== live && !underWay(work))) {
    line.heard = clock();
    return enter(OTHER);
  }
  work.answered = clock();
  if (underWay(work)) ledgerOf(work.cause).lastJob = clock();
  if (work.exchange) noteReceived(work.exchange, text, work.chatty);
  // On a line that talks by itself, a message need not be the answer.
  enter(work.chatty ? floor(work.cause) + 0.5 : work.cause, "", work);
}

function open(endpoint, onMessage = (event) => hear(endpoint, event)) {
  if (lines.has(endpoint)) return;
  lines.set(endpoint, { heard: -Infinity, earlier: new SafeSet() });
  listen(endpoint, "message", (event) => event.isTrusted && onMessage(event));
}

for (const name of ["WebSocket", "EventSource"]) {
  afterNew(name, (socket) => {
    open(socket);
    const work = ask(socket, { url: socket.url });
    listen(socket, "open", () => enter(work?.cause ?? OTHER));
    for (const type of items(["error", "close"])) {
      listen(socket, type, () => {
        const line = lines.get(socket);
        for (const earlier of items(valuesOf(line.earlier))) drop(earlier);
        resume(line.asked ?? { cause: OTHER });
      });
    }
  });
}
after(proto("WebSocket"), "send", (socket, _, args) => {
  const work = ask(socket, { url: socket.url });
  if (work) noteSent(work.exchange, frameText(args[0]));
});
after(proto("RTCDataChannel"), "send", (line) => {
  open(line);
  ask(line);
});

function askWorker(worker) {
  const work = ask(worker);
  if (work) ledgerOf(work.cause).askedWorker = true;
  return work;
}

afterNew("Worker", (worker) => {
  open(worker);
  askWorker(worker);
});
afterNew("SharedWorker", ({ port }) => open(port));
after(proto("Worker"), "postMessage", (worker, _, { 1: transfer }) => answerOn(transfer, askWorker(worker)));
after(proto("ServiceWorker"), "postMessage", (_worker, _, { 1: transfer }) => {
  open(serviceWorkersOf(navigator));
  answerOn(transfer, ask(serviceWorkersOf(navigator)));
});

// A question may carry the port that its answer is to come by.
function answerOn(transfer, work) {
  const ports = transfer?.transfer ?? transfer;
  for (const port of items(work && isArray(ports) ? ports : [])) {
    const line = lines.get(peers.get(port));
    if (line) line.asked = work;
  }
}

// A message to the same thread arrives within the tasks that follow an action's own.
afterNew("BroadcastChannel", (line) => open(line, () => (hops ? enter(lastCause) : hear(line))));
after(proto("BroadcastChannel"), "postMessage", (line) => ask(line, { broadcast: true }));

const BURST_MS = 50;
const HEARTBEATS = 3;
const bursts = []; // when other windows last wrote of their own accord

// postMessage itself is left alone: a wrapper would change `event.source` for frames that call it.
listen(window, "message", ({ isTrusted, source }) => {
  if (!isTrusted) return;
  while (bursts.length && clock() - bursts[0] >= CHATTY_MS) shift(bursts);
  const heartbeat = bystander && bursts.length >= HEARTBEATS;
  const probably = live && (source === window ? hops : !heartbeat);
  if (!probably && source !== window && !(clock() - bursts[bursts.length - 1] < BURST_MS)) push(bursts, clock());
  enter(probably ? live + 0.5 : OTHER);
}, true);

const QUEUE_LIMIT = 64;
const inboxes = new SafeWeakMap(); // port -> the work on its way to it
const peers = new SafeWeakMap();
export const inFlight = new SafeSet();

afterNew("MessageChannel", ({ port1, port2 }) => {
  for (const { 0: port, 1: peer } of items([[port1, port2], [port2, port1]])) {
    peers.set(port, peer);
    const inbox = [];
    inboxes.set(port, inbox);
    open(port, () => {
      const work = shift(inbox);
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
  if (push(inbox, work) > QUEUE_LIMIT) inFlight.delete(shift(inbox));
  if (!work.serial && inFlight.size < QUEUE_LIMIT) inFlight.add(work);
});

// A framework's scheduler posts one message for all its work, so one already posted may carry ours.
export function adoptMessages() {
  ledgers.get(live).shared = inFlight.size > 0;
  for (const work of items(valuesOf(inFlight))) work.cause = live + 0.5;
  inFlight.clear();
}
