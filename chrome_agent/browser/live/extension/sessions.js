// chrome.debugger attachments as flat DevTools sessions. A tab has one at a time.

import * as refusals from "./refusals.js";
import { Rescue } from "./rescue.js";

const byTab = new Map();
// Also by the ids of a tab's child sessions, and after `revoke` until the agent has heard of it.
const byId = new Map();

export const onTab = (tabId) => byTab.get(tabId);

export function find(client, id) {
  const session = byId.get(id);
  if (session?.client !== client) throw new Error("Session with given id not found.");
  return session;
}

export async function attach(client, targetInfo, waitingForDebugger = false) {
  const { tabId, targetId: target } = targetInfo;
  if (refusals.isOurs(targetInfo.url)) throw refusals.ourPage();
  if (byTab.has(tabId)) await detach(byTab.get(tabId));
  // An earlier life of this worker may have left itself attached.
  else await chrome.debugger.detach({ tabId }).catch(() => {});
  await chrome.debugger.attach({ tabId }, "1.3");
  const id = crypto.randomUUID();
  const session = { id, client, tabId, target, pending: new Set(), rescues: new Map(), revoked: null };
  byTab.set(tabId, session);
  byId.set(id, session);
  client.emit("Target.attachedToTarget", { sessionId: id, targetInfo, waitingForDebugger });
  return id;
}

// Throws Chrome's reason if it would refuse. Trying is the only way to know.
export async function mayAttach({ tabId, url }) {
  if (refusals.isOurs(url)) throw refusals.ourPage();
  if (byTab.has(tabId)) return;
  await chrome.debugger.attach({ tabId }, "1.3");
  await chrome.debugger.detach({ tabId });
}

// Nothing is awaited before the call is made, so calls reach the tab in the order they were sent.
export function call(session, sessionId, method, params) {
  return rescue(session, sessionId).call(method, params);
}

function rescue(session, id) {
  if (!session.rescues.has(id)) session.rescues.set(id, new Rescue(send.bind(null, session, id)));
  return session.rescues.get(id);
}

function send(session, sessionId, method, params = {}) {
  if (session.revoked) return Promise.reject(session.revoked);
  const debuggee = { tabId: session.tabId, ...(sessionId !== session.id && { sessionId }) };
  return new Promise((resolve, reject) => {
    session.pending.add(reject);
    chrome.debugger.sendCommand(debuggee, method, params, (result) => {
      const error = chrome.runtime.lastError;
      // Why it was detached is not known yet; `lost` answers for it.
      if (error && /^(Detached while|Debugger is not attached|No tab with)/.test(error.message)) return;
      session.pending.delete(reject);
      if (error) reject(new Error(error.message));
      else resolve(result);
    });
  });
}

export function relayEvent(source, method, params) {
  const session = byTab.get(source.tabId);
  if (!session) return null;
  if (method === "Target.attachedToTarget") byId.set(params.sessionId, session);
  if (method === "Target.detachedFromTarget") for (const map of [byId, session.rescues]) map.delete(params.sessionId);
  if (method === "Page.frameNavigated" && refusals.isOurs(params.frame.url)) {
    revoke(session, refusals.ourPage());
    return null;
  }
  const id = source.sessionId ?? session.id;
  if (!rescue(session, id).swallows(method)) session.client.emit(method, params, id);
  return session;
}

export async function detach(session) {
  for (const [id, each] of byId) {
    if (each !== session) continue;
    byId.delete(id);
    session.client.emit("Target.detachedFromTarget", { sessionId: id, targetId: session.target });
  }
  await letGo(session);
}

// Take the tab away. A plain detach would tell the agent that the page had closed.
export async function revoke(session, refusal) {
  session.revoked = refusal;
  session.client.emit("Live.revoked", refusal.failure, session.id);
  for (const reject of session.pending) reject(refusal);
  await letGo(session);
}

// Chrome ended the attachment: the tab closed, or went where extensions may not follow.
export async function lost(tabId) {
  const session = byTab.get(tabId);
  if (!session) return;
  byTab.delete(tabId);
  const open = (await chrome.debugger.getTargets()).some((target) => target.id === session.target);
  const tab = open && (await chrome.tabs.get(tabId).catch(() => null));
  if (tab) await revoke(session, refusals.cutOff());
  else await detach(session);
}

export async function dropClient(client) {
  for (const session of new Set(byId.values())) if (session.client === client) await detach(session);
}

async function letGo(session) {
  if (byTab.get(session.tabId) !== session) return;
  byTab.delete(session.tabId);
  await chrome.debugger.detach({ tabId: session.tabId }).catch(() => {});
}
