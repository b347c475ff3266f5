// An agent's calls: a session's go to its tab, and the browser's own are answered here.

import * as control from "./control.js";
import * as downloads from "./downloads.js";
import * as leases from "./leases.js";
import * as link from "./link.js";
import * as refusals from "./refusals.js";
import * as sessions from "./sessions.js";
import { inTurn, state } from "./state.js";

// A tab that opens longer than this after the agent's last command is the user's doing.
const POPUP_MS = 5000;
// None of these touches a tab or tells of one.
const WHILE_STOPPED = /^(Live\.(hello|status|release|reconnect)|Target\.(getTargets|detachFromTarget))$/;

const closing = new Set();

export async function answer(client, { id, method, params = {}, sessionId }) {
  try {
    const result = await (sessionId
      ? onSession(client, sessionId, method, params)
      : inTurn(() => onBrowser(client, method, params)));
    // The agent's decoder looks for these two keys first.
    client.send({ id, result: result ?? {} });
  } catch (thrown) {
    client.send({ id, error: refusals.asError(method, thrown) });
  }
}

export function adoptPopup({ sourceTabId, tabId, url }) {
  const opener = sessions.onTab(sourceTabId);
  const lease = state.leases[opener?.target];
  if (!lease || !opener.client.wantsPopups || Date.now() - lease.used > POPUP_MS) return;
  const { client, target: openerId } = opener;
  downloads.expect(opener, url);
  inTurn(async () => {
    try {
      // It is not really waiting, but that is how a browser announces a new tab.
      await sessions.attach(client, { ...(await own(client, tabId)), openerId }, true);
    } catch {
      if ((await tabs()).some((tab) => tab.tabId === tabId)) return;
      // It came and went before it could be attached to, and the action's report must still tell of it.
      const id = crypto.randomUUID();
      const targetInfo = { targetId: id, type: "page", url, title: "", openerId };
      client.emit("Target.attachedToTarget", { sessionId: id, targetInfo, waitingForDebugger: true });
      client.emit("Target.detachedFromTarget", { sessionId: id, targetId: id });
    }
  });
}

function onSession(client, sessionId, method, params) {
  const session = sessions.find(client, sessionId);
  const refusal = refusals.withheld(method, params);
  if (refusal) throw refusal;
  if (method === "Live.use") return session.revoked ? {} : leases.use(session.target, session.client, params.seconds);
  return sessions.call(session, sessionId, method, params);
}

function onBrowser(client, method, params) {
  if (state.stopped && !WHILE_STOPPED.test(method)) throw refusals.stopped();
  if (Object.hasOwn(BROWSER, method)) return BROWSER[method](client, params);
  throw refusals.withheld(method) ?? refusals.unsupported(method, "an extension reaches tabs, not the browser itself");
}

const BROWSER = {
  "Live.hello"(client, { owner }) {
    client.owner = owner;
  },

  "Live.status": () => control.describe(),

  "Live.reconnect": () => void setTimeout(link.reconnect),

  // Fails while the stop switch is on, like everything below.
  "Live.begin"(client, { seconds }) {
    client.seconds = seconds;
    return { protocol: control.PROTOCOL };
  },

  async "Live.take"(client, { targetId }) {
    const tab = await tabOf(targetId);
    const lease = state.leases[targetId];
    const session = sessions.onTab(tab.tabId);
    // With no session behind it, the holder has ended, or is between two commands of a CLI without a resident.
    if (session && lease && lease.owner !== client.owner) {
      throw refusals.busy(lease.owner, Math.ceil(leases.secondsLeft(lease)));
    }
    await sessions.mayAttach(tab);
    // Its first owner must not close it under the new one.
    if (state.opened[targetId]?.owner !== client.owner) delete state.opened[targetId];
    await leases.grant(client, tab);
  },

  async "Live.usable"(client, { targetId }) {
    const tab = holder(targetId) === client.owner && (await tabOf(targetId).catch(() => null));
    return { usable: Boolean(tab) && (await sessions.mayAttach(tab).then(() => true, () => false)) };
  },

  async "Live.release"(client) {
    // A tab whose lease has ended is not closed, since the user may have been working in it.
    for (const lease of leases.all().filter((each) => each.owner === client.owner)) {
      await control.takeBack(lease);
      if (lease.target in state.opened) await close(lease.tabId);
    }
  },

  async "Target.getTargets"() {
    return { targetInfos: state.stopped ? [] : await tabs() };
  },

  async "Target.getTargetInfo"(_, { targetId }) {
    return { targetInfo: await tabOf(targetId) };
  },

  "Target.setAutoAttach"(client, { autoAttach }) {
    client.wantsPopups = autoAttach;
  },

  async "Target.createTarget"(client, { url, background, browserContextId }) {
    if (browserContextId) throw refusals.unsupported("A browser context", "an extension has only the user's profile");
    if (refusals.isOurs(url)) throw refusals.ourPage();
    const window = await frontWindow();
    const tab = window
      ? await chrome.tabs.create({ url, active: !background, windowId: window.id })
      : (await chrome.windows.create({ url, focused: !background })).tabs[0];
    return { targetId: (await own(client, tab.id)).targetId };
  },

  async "Target.attachToTarget"(client, { targetId }) {
    const tab = await heldTab(client, targetId);
    if (sessions.onTab(tab.tabId)?.client === client) {
      throw refusals.unsupported("A second session on a tab", "Chrome gives an extension one");
    }
    return { sessionId: await sessions.attach(client, tab) };
  },

  async "Target.detachFromTarget"(client, { sessionId }) {
    const session = sessions.find(client, sessionId);
    if (session.id !== sessionId) throw new Error("Only its parent session can detach from a frame or worker");
    await sessions.detach(session);
  },

  async "Target.activateTarget"(client, { targetId }) {
    await control.show((await heldTab(client, targetId)).tabId);
  },

  async "Target.closeTarget"(client, { targetId }) {
    const tab = await tabOf(targetId);
    if (state.opened[targetId]?.owner !== client.owner) throw refusals.usersTab();
    await close(tab.tabId);
    return { success: true };
  },

  "Browser.getVersion"() {
    const { userAgent } = navigator;
    return { protocolVersion: "1.3", product: userAgent.match(/\w*Chrome\/\S+/)[0], userAgent };
  },

  "Browser.setDownloadBehavior"(client, params) {
    client.downloads = params;
  },

  "Browser.cancelDownload": (client, { guid }) => downloads.cancel(client, guid),
};

const frontWindow = () => chrome.windows.getLastFocused({ windowTypes: ["normal"] }).catch(() => null);

// As Target.TargetInfo, plus `tabId`, and `active` for the one that the user is looking at.
async function tabs() {
  const [targets, open, window] = await Promise.all([chrome.debugger.getTargets(), chrome.tabs.query({}), frontWindow()]);
  return open.flatMap((tab) => {
    const target = targets.find((each) => each.tabId === tab.id && each.type === "page");
    const active = tab.active && tab.windowId === window?.id;
    const url = tab.url || tab.pendingUrl || "";
    return target ? { targetId: target.id, type: "page", url, title: tab.title, tabId: tab.id, active } : [];
  });
}

async function tabOf(targetId) {
  const tab = (await tabs()).find((each) => each.targetId === targetId);
  if (!tab) throw new Error("No target with given id found");
  return tab;
}

// A tab that the agent opened stays its own; the user's must be asked for again once the lease has ended.
const holder = (targetId) => (state.leases[targetId] ?? state.opened[targetId])?.owner;

async function heldTab(client, targetId) {
  const tab = await tabOf(targetId);
  if (holder(targetId) !== client.owner) throw refusals.notHeld(targetId);
  await leases.grant(client, tab);
  return tab;
}

async function own(client, tabId) {
  const tab = (await tabs()).find((each) => each.tabId === tabId);
  if (!tab) throw new Error("The tab closed as it opened");
  state.opened[tab.targetId] = { tabId, owner: client.owner };
  await leases.grant(client, tab);
  return tab;
}

async function close(tabId) {
  const others = (await chrome.tabs.query({})).filter((tab) => tab.id !== tabId && !closing.has(tab.id));
  // Chrome ends with its last tab.
  if (!others.length) await chrome.tabs.create({});
  closing.add(tabId);
  const removed = chrome.tabs.remove(tabId).catch(() => {});
  // A page that asks before it is left must not hold up the queue.
  await Promise.race([removed, new Promise((resolve) => setTimeout(resolve, 2000))]);
  removed.then(() => closing.delete(tabId));
}
