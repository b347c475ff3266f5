// Which tabs are driven, and by whom. A driven tab sits in its owner's tab group.

import { save, state } from "./state.js";

const NO_GROUP = chrome.tabGroups.TAB_GROUP_ID_NONE;

export const all = () => Object.values(state.leases);
export const secondsLeft = (lease) => lease.seconds - (Date.now() - lease.used) / 1000;
const label = (owner) => (owner === "default" ? "chrome-agent" : `chrome-agent: ${owner}`);

export async function grant(client, { targetId: target, tabId }) {
  const former = state.leases[target];
  const tab = await chrome.tabs.get(tabId);
  const lease = (state.leases[target] = {
    target,
    tabId,
    owner: client.owner,
    seconds: client.seconds,
    used: Math.max(Date.now(), former?.used ?? 0),
    group: former?.group,
    formerGroup: former?.formerGroup ?? (all().some((each) => each.group === tab.groupId) ? NO_GROUP : tab.groupId),
  });
  // Grouping would unpin a pinned tab, and a popup window has no groups.
  if (former?.owner !== client.owner && !tab.pinned) await join(lease, tab).catch(() => {});
  await save();
}

// A command has begun that may take `working` seconds, or has ended. What a page does by itself renews nothing.
export function use(target, client, working) {
  const lease = state.leases[target];
  if (lease) Object.assign(lease, { used: Date.now() + working * 1000, seconds: client.seconds });
}

export async function end(lease) {
  delete state.leases[lease.target];
  await leave(lease).catch(() => {});
  await save();
}

export async function forget(tabId) {
  const known = [state.leases, state.opened].flatMap((table) =>
    Object.keys(table).filter((target) => table[target].tabId === tabId && delete table[target]),
  );
  if (known.length) await save();
}

async function join(lease, tab) {
  const title = label(lease.owner);
  const ours = all().map((each) => each.group);
  const groups = await chrome.tabGroups.query({ windowId: tab.windowId });
  const group = groups.find((each) => each.title === title && ours.includes(each.id));
  const where = group ? { groupId: group.id } : { createProperties: { windowId: tab.windowId } };
  lease.group = await chrome.tabs.group({ tabIds: tab.id, ...where });
  await chrome.tabGroups.update(lease.group, { title, color: "orange" });
}

async function leave({ tabId, group, formerGroup }) {
  // The user may have moved it since.
  if ((await chrome.tabs.get(tabId)).groupId !== group) return;
  await chrome.tabs.ungroup(tabId);
  if (formerGroup !== NO_GROUP) await chrome.tabs.group({ tabIds: tabId, groupId: formerGroup });
}
