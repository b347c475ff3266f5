// The agents that are connected to the host. To each, the extension is a browser of its own.

import * as link from "./link.js";

const clients = new Map();

class Client {
  // The agent's name for this browser (--browser). Its processes share their tabs.
  owner = "";
  seconds = 300;
  wantsPopups = false;
  // The parameters of its Browser.setDownloadBehavior.
  downloads = {};
  gone = false;

  constructor(id) {
    this.id = id;
  }

  send(message) {
    if (!this.gone) link.send(this.id, message);
  }

  emit(method, params, sessionId) {
    this.send({ method, params, sessionId });
  }
}

export function get(id) {
  if (!clients.has(id)) clients.set(id, new Client(id));
  return clients.get(id);
}

export function remove(id) {
  const client = get(id);
  client.gone = true;
  clients.delete(id);
  return client;
}

export const removeAll = () => [...clients.keys()].map(remove);
