// Reads an origin's IndexedDB databases, or creates the ones that it is given. JSON text both ways.
// Values are tagged as in Playwright's storage state, with further tags for what that cannot hold.
async (/** @type {string} */ request) => {
  const { databases, limit } = JSON.parse(request);
  const TYPED_ARRAYS = {
    i8: Int8Array, ui8: Uint8Array, ui8c: Uint8ClampedArray, i16: Int16Array, ui16: Uint16Array, i32: Int32Array,
    ui32: Uint32Array, f32: Float32Array, f64: Float64Array, bi64: BigInt64Array, bui64: BigUint64Array, view: DataView,
  };
  /** @type {Record<string, unknown>} */
  const CONSTANTS = { undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 };

  /**
   * @template T
   * @param {IDBRequest<T>} call
   * @returns {Promise<T>}
   */
  const answer = (call) =>
    new Promise((done, fail) => {
      call.onsuccess = () => done(call.result);
      call.onerror = () => fail(call.error);
    });

  /** @param {Uint8Array} bytes */
  function toBase64(bytes) {
    let text = "";
    for (let at = 0; at < bytes.length; at += 0x8000) text += String.fromCharCode(...bytes.subarray(at, at + 0x8000));
    return btoa(text);
  }
  const fromBase64 = (/** @type {string} */ text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0)).buffer;

  /**
   * Throws for a value that cannot leave the browser, such as a key that is not extractable.
   * @param {any} value
   * @param {Map<object, number>} seen
   * @returns {Promise<unknown>}
   */
  async function encode(value, seen = new Map()) {
    const constant = Object.keys(CONSTANTS).find((name) => Object.is(CONSTANTS[name], value));
    if (constant) return { v: constant };
    if (typeof value === "bigint") return { bi: String(value) };
    if (typeof value !== "object") return value;
    if (value instanceof Date) return { d: value.toJSON() ?? "" };
    if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
    if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
    for (const [k, kind] of Object.entries(TYPED_ARRAYS)) {
      if (value instanceof kind) return { ta: { k, b: toBase64(new Uint8Array(value.buffer, value.byteOffset, value.byteLength)) } };
    }
    if (value instanceof Blob) {
      const file = value instanceof File && { name: value.name, lastModified: value.lastModified };
      return { blob: { b: toBase64(new Uint8Array(await value.arrayBuffer())), type: value.type, ...file } };
    }
    if (value instanceof CryptoKey) {
      return { key: { jwk: await crypto.subtle.exportKey("jwk", value), algorithm: await encode(value.algorithm), usages: value.usages } };
    }
    if (seen.has(value)) return { ref: seen.get(value) };
    const id = seen.set(value, seen.size + 1).size;
    const all = async (/** @type {Iterable<unknown>} */ items) => {
      const encoded = [];
      for (const item of items) encoded.push(await encode(item, seen));
      return encoded;
    };
    if (Array.isArray(value)) return { a: await all(value), id };
    if (value instanceof Set) return { set: await all(value), id };
    if (value instanceof Map) return { map: await all([...value].flat()), id };
    if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError("This kind of value is not saved.");
    const values = await all(Object.values(value));
    return { o: Object.keys(value).map((k, at) => ({ k, v: values[at] })), id };
  }

  /**
   * @param {any} tagged
   * @param {Map<number, unknown>} seen
   * @returns {Promise<any>}
   */
  async function decode(tagged, seen = new Map()) {
    if (typeof tagged !== "object" || tagged === null) return tagged;
    const { v, bi, d, r, ab, ta, blob, key, ref, a, set, map, o, id } = tagged;
    if (v !== undefined) return CONSTANTS[v];
    if (bi !== undefined) return BigInt(bi);
    if (d !== undefined) return new Date(d);
    if (r) return new RegExp(r.p, r.f);
    if (ab) return fromBase64(ab.b);
    if (ta) return new (Reflect.get(TYPED_ARRAYS, ta.k))(fromBase64(ta.b));
    if (blob) return "name" in blob ? new File([fromBase64(blob.b)], blob.name, blob) : new Blob([fromBase64(blob.b)], blob);
    if (key) return crypto.subtle.importKey("jwk", key.jwk, await decode(key.algorithm), true, key.usages);
    if (ref) return seen.get(ref);
    /** @type {any} */
    const value = a ? [] : set ? new Set() : map ? new Map() : {};
    seen.set(id, value);
    const items = [];
    for (const item of a ?? set ?? map ?? o.map((/** @type {{v: unknown}} */ each) => each.v)) items.push(await decode(item, seen));
    for (const [at, item] of items.entries()) {
      if (a) value.push(item);
      else if (set) value.add(item);
      else if (o) Object.defineProperty(value, o[at].k, { value: item, enumerable: true, writable: true, configurable: true });
      else if (at % 2) value.set(items[at - 1], item);
    }
    return value;
  }

  let skipped = 0;
  let size = 0;

  /** @param {IDBObjectStore} store */
  async function readStore(store) {
    const indexes = Array.from(store.indexNames, (each) => {
      const { name, keyPath, unique, multiEntry } = store.index(each);
      return { name, keyPath, unique, multiEntry };
    });
    const [keys, values] = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
    const records = [];
    for (const [at, key] of keys.entries()) {
      if (size > limit) break;
      try {
        records.push(JSON.stringify([await encode(key), await encode(values[at])]));
        size += records[records.length - 1].length;
      } catch {
        skipped++;
      }
    }
    return { name: store.name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records: `[${records}]` };
  }

  /** @param {string} name */
  async function readDatabase(name) {
    const database = await answer(indexedDB.open(name));
    try {
      const stores = [];
      for (const each of database.objectStoreNames) stores.push(await readStore(database.transaction(each).objectStore(each)));
      return { name, version: database.version, stores };
    } finally {
      database.close();
    }
  }

  /** @param {Awaited<ReturnType<typeof readDatabase>>} saved */
  async function createDatabase({ name, version, stores }) {
    // A transaction ends at the first wait for anything else, so all is decoded before it starts.
    const decodePair = (/** @type {unknown[]} */ pair) => Promise.all(pair.map((each) => decode(each)));
    const decoded = await Promise.all(stores.map((each) => Promise.all(JSON.parse(each.records).map(decodePair))));
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const [at, { name, keyPath, autoIncrement, indexes }] of stores.entries()) {
        const store = opening.result.createObjectStore(name, { keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
        for (const [key, value] of decoded[at]) store.put(value, keyPath === null ? key : undefined);
      }
    };
    (await answer(opening)).close();
  }

  const result = [];
  if (databases) for (const each of databases) await createDatabase(each);
  else for (const { name } of await indexedDB.databases()) result.push(await readDatabase(name ?? ""));
  return JSON.stringify({ databases: size > limit ? null : result, skipped });
};
