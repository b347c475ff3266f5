import { reactive } from "vue";
import { BUGS, COUNTRIES, CUSTOMERS, model } from "./app.js";

/** What a template may use. `state` is the model. */
export function scope(initial) {
  return { state: reactive(Object.assign(model, initial)), BUGS, COUNTRIES, CUSTOMERS };
}
