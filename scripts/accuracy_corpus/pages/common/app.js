// What every page has: the state that an oracle reads, data to choose from, and a server to talk to.

export const model = (window.model = {});

/** A handler that stores its argument. */
export const keep = (key) => (value) => void (model[key] = value);

/** For state that a widget holds itself. */
export const expose = (key, get) => Object.defineProperty(model, key, { get });

export const dark = location.search.includes("dark");
export const COUNTRIES = ["Brazil", "Canada", "Ghana", "India", "Japan", "Norway", "Peru", "Spain"];
export const CUSTOMERS = Array.from({ length: 600 }, (_, index) => `Customer ${index + 1}`);
export const BUGS = ["Error: payment failed", "Invalid date in export", "Cannot save profile"];

export const root = document.querySelector("main");
export const $ = (selector) => document.querySelector(selector);
export const onClick = (selector, handler) => $(selector).addEventListener("click", handler);

/** The routes are in libraries/server.py. */
export async function post(route) {
  const response = await fetch(`/api/${route}`, { method: "POST" });
  return response.json();
}

export async function save() {
  await post("ok");
  model.saved = true;
}

/** Stands for a check in the page that the user's input did not pass. */
export function refuse() {
  model.refused = true;
}
