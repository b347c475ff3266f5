// What outlasts the service worker, and the queue that keeps changes to it in order.

export const state = {
  // Tells this Chrome profile from others: `--connect live:NAME`.
  name: "",
  stopped: false,
  // By target id: {target, tabId, owner, seconds, used, group, formerGroup}.
  leases: {},
  // The tabs that agents opened, leased or not, by target id: {tabId, owner}.
  opened: {},
};

let queue = Promise.resolve();
let listener = () => {};

export function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

export function onChange(callback) {
  listener = callback;
}

export async function load() {
  Object.assign(state, await chrome.storage.local.get(), await chrome.storage.session.get());
  state.name ||= `${brand()}-${crypto.randomUUID().slice(0, 4)}`;
  await save();
}

export async function save() {
  const { name, stopped, leases, opened } = state;
  await Promise.all([chrome.storage.local.set({ name, stopped }), chrome.storage.session.set({ leases, opened })]);
  listener();
}

function brand() {
  const brands = navigator.userAgentData.brands.map((each) => each.brand.toLowerCase()).join();
  return ["edge", "brave", "opera", "vivaldi", "chrome"].find((name) => brands.includes(name)) ?? "chromium";
}
