// The port to the native host, which is kept open, and carries each agent's messages in pieces.

import { state } from "./state.js";

const HOST = "io.github.chrome_agent.live";
// Characters. Chrome passes 64 MiB at most in this direction.
const PIECE = 1 << 20;
const RETRY_MS = [100, 2000];

let port = null;
let downSince = Date.now();
let delay = RETRY_MS[0];
let problem = "";

export const isUp = () => downSince === null;
// In Chrome's words: the host was not found, is forbidden by a policy, or has exited.
export const whyDown = () => (isUp() ? "" : problem);
export const downFor = () => (isUp() ? 0 : Date.now() - downSince);

let restart = () => {};
export const reconnect = () => restart();

export function open(handlers) {
  const pieces = new Map();
  const mine = (port = chrome.runtime.connectNative(HOST));
  const closed = () => {
    problem = chrome.runtime.lastError?.message ?? "";
    port = null;
    restart = () => {};
    downSince ??= Date.now();
    handlers.changed();
    setTimeout(() => open(handlers), delay);
    delay = Math.min(delay * 2, RETRY_MS[1]);
  };
  restart = () => {
    mine.disconnect();
    closed();
  };
  mine.onDisconnect.addListener(closed);
  mine.onMessage.addListener(({ ready, gone, client, text, more }) => {
    if (ready) {
      [downSince, delay] = [null, RETRY_MS[0]];
      handlers.changed();
    } else if (gone) {
      pieces.delete(gone);
      handlers.gone(gone);
    } else if (more) {
      pieces.set(client, (pieces.get(client) ?? "") + text);
    } else {
      const whole = (pieces.get(client) ?? "") + text;
      pieces.delete(client);
      handlers.message(client, whole);
    }
  });
  post({ hello: state.name });
}

export function post(message) {
  try {
    port?.postMessage(message);
  } catch {
    // The host has just ended; onDisconnect follows.
  }
}

export function send(client, message) {
  const text = JSON.stringify(message);
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE;
    // Half of a surrogate pair is not text.
    if (text.codePointAt(end - 1) > 0xffff) end += 1;
    post({ client, text: text.slice(start, end), more: end < text.length });
  }
}
