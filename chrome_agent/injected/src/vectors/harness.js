// Runs before the script under test. Gives a function that calls one of the script's, and returns the outcome as JSON.
() => {
  const { parse, stringify } = JSON;
  const MAX_DEPTH = 60;
  const MAX_CHARS = 1 << 20;
  // These would send UDP, which neither the page's policy nor its proxy stops.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(globalThis, name);

  /**
   * What JSON has no form for becomes an object with one key, so that no two values look alike.
   * @param {any} value
   * @param {unknown[]} around
   * @returns {unknown}
   */
  function encode(value, around) {
    if (value === undefined) return { js: "undefined" };
    if (Object.is(value, -0)) return { js: "-0" };
    if (typeof value === "number") return Number.isFinite(value) ? value : { js: String(value) };
    if (typeof value === "bigint") return { js: `${value}n` };
    if (typeof value === "symbol" || value instanceof RegExp) return { js: String(value) };
    if (typeof value === "function") return { opaque: "function" };
    if (typeof value !== "object" || value === null) return value;
    if (around.includes(value)) return { js: "circular" };
    if (around.length >= MAX_DEPTH) return { opaque: "too deep" };
    const inner = (/** @type {unknown} */ each) => encode(each, [...around, value]);
    if (value instanceof ArrayBuffer) return inner(new Uint8Array(value));
    if (value instanceof DataView) return inner(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    if (value instanceof Uint8Array) return { hex: [...value].map((n) => n.toString(16).padStart(2, "0")).join("") };
    if (Array.isArray(value)) return [...value].map(inner);
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (value instanceof Error) return { Error: String(value) };
    if (value instanceof Element) return { Element: value.outerHTML };
    if (value instanceof Date || value instanceof URL) return { [kind]: value.toJSON() };
    if (kind === "Object") return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inner(each)]));
    return value[Symbol.iterator] && !value.next ? { [kind]: [...value].map(inner) } : { opaque: kind };
  }

  /**
   * @param {string} _
   * @param {any} value
   */
  function decode(_, value) {
    const isBytes = typeof value?.hex === "string" && /^([\da-f]{2})*$/i.test(value.hex);
    if (!isBytes || Object.keys(value).length > 1) return value;
    return new Uint8Array([...value.hex.matchAll(/../g)].map((pair) => parseInt(pair[0], 16)));
  }

  Object.defineProperty(globalThis, "__vectors", {
    value: {
      /** @type {(() => any) | undefined} Set by the script under test. */
      find: undefined,

      /** @param {string} listed The arguments, as JSON. */
      async call(listed) {
        let outcome;
        try {
          outcome = { returned: await this.find?.()(...parse(listed, decode)) };
        } catch (error) {
          return stringify({ threw: error instanceof Error ? String(error) : stringify(encode(error, [])) });
        }
        const text = stringify(encode(outcome, []));
        return text.length <= MAX_CHARS ? text : stringify({ returned: { opaque: `${text.length} characters` } });
      },
    },
  });
};
