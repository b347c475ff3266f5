// A form's fields hide its properties by name. scripts/js/unshadow.js puts the calls to this into the bundle.

/** @type {ProxyHandler<HTMLFormElement>} */
const BY_PROTOTYPE = {
  get(form, key) {
    const value = Reflect.get(HTMLFormElement.prototype, key, form);
    return typeof value === "function" ? value.bind(form) : value;
  },
  set: (form, key, value) => Reflect.set(HTMLFormElement.prototype, key, value, form),
};

/**
 * @template T
 * @param {T} value
 * @returns {T} For a form, a view that has the DOM's properties and not the fields. Anything else as it is.
 */
export function unshadowed(value) {
  return value instanceof HTMLFormElement ? /** @type {T} */ (new Proxy(value, BY_PROTOTYPE)) : value;
}
