import { createElement, useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { model, root } from "./app.js";

/** Renders before the page has loaded, so that no case has to wait for it. */
export function mount(App) {
  flushSync(() => createRoot(root).render(createElement(App)));
}

export function useModel(key, initial) {
  const state = useState(initial);
  model[key] = state[0];
  return state;
}

/** The props of a controlled widget. */
export function useField(key, initial) {
  const [value, onChange] = useModel(key, initial);
  return { value, onChange };
}
