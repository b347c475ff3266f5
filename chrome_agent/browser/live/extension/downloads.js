// Browser.setDownloadBehavior and its events, on chrome.downloads.
//
// That API does not say which tab a download came from, so each is paired by URL with a driven tab's
// Page.downloadWillBegin. The two come in either order. The user's own downloads are never touched.

import * as link from "./link.js";

const PAIRING_MS = 5000;
// A server may take this long to answer a new tab.
const POPUP_MS = 30_000;
const POLL_MS = 100;

const announcements = new Set();
const items = new Set();
const popups = new Set();
// By chrome.downloads id.
const followed = new Map();

export function announced({ client }, event) {
  const download = { ...event, client, behavior: client.downloads };
  tell(download, "Browser.downloadWillBegin", event);
  offer(announcements, download);
}

// A new tab's download can begin before the tab is attached to, and then no page announces it.
export function expect(opener, url) {
  const popup = { opener, url };
  popups.add(popup);
  setTimeout(() => popups.delete(popup), POPUP_MS);
}

export function created(item) {
  offer(items, item);
  setTimeout(() => announceForPopup(item), POLL_MS);
}

export const changed = ({ id }) => update(id);

export async function cancel(client, guid) {
  const same = (each) => each.client === client && each.guid === guid;
  const download = [...announcements, ...followed.values()].find(same);
  if (!download) throw new Error("No download item found for the given GUID");
  download.unwanted = true;
  await update(download.id);
}

async function announceForPopup(item) {
  const [now] = await chrome.downloads.search({ id: item.id });
  const popup = [...popups].find((each) => each.url === item.url);
  if (!popup || !now || !items.has(item)) return;
  if (!now.filename && now.state === "in_progress") return void setTimeout(() => announceForPopup(item), POLL_MS);
  popups.delete(popup);
  const { opener } = popup;
  const suggestedFilename = now.filename.split("/").pop();
  const event = { frameId: opener.target, guid: crypto.randomUUID(), url: item.finalUrl, suggestedFilename };
  opener.client.emit("Page.downloadWillBegin", event, opener.id);
  announced(opener, event);
}

function offer(waiting, entry) {
  waiting.add(entry);
  setTimeout(() => waiting.delete(entry), PAIRING_MS);
  for (const download of announcements) {
    const item = [...items].find((each) => each.finalUrl === download.url || each.url === download.url);
    if (!item) continue;
    announcements.delete(download);
    items.delete(item);
    download.id = item.id;
    download.unwanted ||= download.behavior.behavior === "deny";
    // No event tells of bytes received.
    download.poll = setInterval(() => update(item.id), POLL_MS);
    followed.set(item.id, download);
    update(item.id);
  }
}

async function update(id) {
  const download = followed.get(id);
  if (!download) return;
  if (download.unwanted) await chrome.downloads.cancel(id).catch(() => {});
  const [item] = await chrome.downloads.search({ id });
  if (!followed.has(id)) return;
  const { guid, client, behavior } = download;
  const progress = { guid, totalBytes: Math.max(item?.totalBytes ?? 0, 0), receivedBytes: item?.bytesReceived ?? 0 };
  const report = (state, more) => tell(download, "Browser.downloadProgress", { ...progress, state, ...more });
  if (item?.state === "in_progress") return report("inProgress");
  followed.delete(id);
  clearInterval(download.poll);
  if (item?.state !== "complete") return report("canceled");
  if (download.unwanted) {
    await chrome.downloads.removeFile(id).catch(() => {});
    return report("canceled");
  }
  if (!behavior.downloadPath || client.gone) return report("completed", { filePath: item.filename });
  // An extension can save only in the user's download folder, so the host moves the file and then reports.
  const name = behavior.behavior === "allowAndName" ? guid : item.filename.split("/").pop();
  link.post({ client: client.id, move: item.filename, folder: behavior.downloadPath, name, progress });
  chrome.downloads.erase({ id });
}

function tell({ client, behavior }, method, params) {
  if (behavior.eventsEnabled) client.emit(method, params);
}
