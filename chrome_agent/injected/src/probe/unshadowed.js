// A form's fields hide its properties by name. scripts/js/unshadow.js puts the calls to this into the bundle.

const FORM_PROTOTYPE = HTMLFormElement.prototype;

/** @type {ProxyHandler<HTMLFormElement>} */
const BY_PROTOTYPE = {
  get(form, key) {
    const value = Reflect.get(FORM_PROTOTYPE, key, form);
    return typeof value === "function" ? value.bind(form) : value;
  },
  set: (form, key, value) => Reflect.set(FORM_PROTOTYPE, key, value, form),
};

/**
 * @template T
 * @param {T} value
 * @returns {T} For a form, a view that has the DOM's properties and not the fields. Anything else as it is.
 */
export function unshadowed(value) {
  // This runs for most property reads, and `instanceof` would climb the whole prototype chain each time.
  return value && Object.getPrototypeOf(value) === FORM_PROTOTYPE ? /** @type {T} */ (new Proxy(/** @type {any} */ (value), BY_PROTOTYPE)) : value;
}
