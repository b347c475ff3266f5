// The user's side: the stop switch, the badge and the popup, and tabs going back to them.

import * as leases from "./leases.js";
import * as link from "./link.js";
import * as refusals from "./refusals.js";
import * as sessions from "./sessions.js";
import { inTurn, save, state } from "./state.js";

// Raised when the package and an extension that Chrome loaded earlier can no longer work together.
export const PROTOCOL = 1;

export function setStopped(stopped) {
  // Attachments end before anything is awaited, so that no further call gets through.
  if (stopped) for (const lease of leases.all()) revoke(lease, refusals.stopped());
  return inTurn(async () => {
    state.stopped = stopped;
    if (stopped) for (const lease of leases.all()) await takeBack(lease, refusals.stopped());
    await save();
  });
}

export async function takeBack(lease, refusal = refusals.notHeld(lease.target)) {
  await revoke(lease, refusal);
  await leases.end(lease);
}

export async function expire(everything) {
  for (const lease of leases.all()) {
    // Its agent may have died in the middle of a command.
    if (!sessions.onTab(lease.tabId)) lease.used = Math.min(lease.used, Date.now());
    if (everything || leases.secondsLeft(lease) <= 0) await takeBack(lease);
  }
  // Stores when each was last used, and keeps the worker awake.
  if (leases.all().length) await chrome.storage.session.set({ leases: state.leases });
}

export async function show(tabId) {
  const tab = await chrome.tabs.update(tabId, { active: true });
  await chrome.windows.update(tab.windowId, { focused: true });
}

export async function describe() {
  const open = await chrome.tabs.query({});
  const tabs = leases.all().flatMap((lease) => {
    const tab = open.find((each) => each.id === lease.tabId);
    if (!tab) return [];
    return {
      id: lease.target,
      url: tab.url,
      title: tab.title,
      owner: lease.owner,
      opened_by: lease.target in state.opened ? "agent" : "user",
      lease_ends_in_s: Math.max(0, Math.ceil(leases.secondsLeft(lease))),
    };
  });
  return { name: state.name, protocol: PROTOCOL, connected: link.isUp(), stopped: state.stopped, tabs };
}

export async function answerPopup({ stop, reveal }) {
  if (stop !== undefined) await setStopped(stop);
  if (state.leases[reveal]) await show(state.leases[reveal].tabId);
  return { ...(await inTurn(describe)), whyDown: link.whyDown() };
}

export function showState() {
  chrome.action.setBadgeText({ text: state.stopped ? "off" : String(leases.all().length || "") });
  chrome.action.setBadgeBackgroundColor({ color: state.stopped ? "#b3261e" : "#f29900" });
}

function revoke(lease, refusal) {
  const session = sessions.onTab(lease.tabId);
  return session && sessions.revoke(session, refusal);
}
