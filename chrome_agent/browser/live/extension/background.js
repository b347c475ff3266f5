// The service worker. Listeners are added at once, since Chrome wakes it only for those.

import * as calls from "./calls.js";
import * as clients from "./clients.js";
import * as control from "./control.js";
import * as downloads from "./downloads.js";
import * as leases from "./leases.js";
import * as link from "./link.js";
import * as sessions from "./sessions.js";
import { inTurn, load, onChange } from "./state.js";

// How long tabs are kept for a host that may only be restarting.
const ORPHANED_MS = 10_000;

chrome.debugger.onEvent.addListener((source, method, params) => {
  const session = sessions.relayEvent(source, method, params);
  if (session && method === "Page.downloadWillBegin") downloads.announced(session, params);
});
chrome.debugger.onDetach.addListener((source, reason) => {
  // The Cancel button of Chrome's "is debugging this browser" bar.
  if (reason === "canceled_by_user") control.setStopped(true);
  else sessions.lost(source.tabId);
});
chrome.tabs.onRemoved.addListener((tabId) => inTurn(() => leases.forget(tabId)));
chrome.webNavigation.onCreatedNavigationTarget.addListener(calls.adoptPopup);
chrome.downloads.onCreated.addListener(downloads.created);
chrome.downloads.onChanged.addListener(downloads.changed);
chrome.runtime.onMessage.addListener((request, _, respond) => {
  control.answerPopup(request).then(respond);
  return true;
});
// These only wake a worker that Chrome has put to sleep.
chrome.runtime.onStartup.addListener(() => {});
chrome.alarms.onAlarm.addListener(() => {});
chrome.alarms.create("wake", { periodInMinutes: 0.5 });

onChange(control.showState);

inTurn(async () => {
  await load();
  link.open({
    message: (id, text) => calls.answer(clients.get(id), JSON.parse(text)),
    gone: (id) => inTurn(() => sessions.dropClient(clients.remove(id))),
    changed() {
      if (!link.isUp()) for (const client of clients.removeAll()) inTurn(() => sessions.dropClient(client));
      control.showState();
    },
  });
  setInterval(() => inTurn(() => control.expire(link.downFor() > ORPHANED_MS)), 1000);
});
