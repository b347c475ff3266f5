// A logged object on one line. It runs in the page's own world, so it calls no getter and no toJSON.
function () {
  const DEPTH_LIMIT = 4;
  const WIDTH_LIMIT = 30;
  const around = [];
  let budget = 400;
  const listed = (values, count, show) => [...values.slice(0, WIDTH_LIMIT).map(show), ...(count > WIDTH_LIMIT ? ["…"] : [])].join(", ");
  const member = (owner, key) => {
    const found = Object.getOwnPropertyDescriptor(owner, key);
    return found && !("value" in found) ? "(getter)" : print(found?.value);
  };
  const inside = (value) => {
    if (value === globalThis) return "Window";
    if (value instanceof Element) return `<${value.localName}${value.id ? `#${value.id}` : ""}>`;
    if (value instanceof Date) return value.toISOString();
    if (value instanceof Error || value instanceof RegExp || value instanceof URL) return String(value);
    if (value instanceof Map) return `Map {${listed([...value], value.size, ([key, each]) => `${print(key)} => ${print(each)}`)}}`;
    if (value instanceof Set) return `Set {${listed([...value], value.size, print)}}`;
    if (Array.isArray(value) || ArrayBuffer.isView(value)) {
      const indexes = [...Array(Math.min(value.length, WIDTH_LIMIT)).keys()];
      return `[${listed(indexes, value.length, (at) => member(value, at))}]`;
    }
    const keys = Object.keys(value);
    const kind = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
    return `${kind === "Object" ? "" : `${kind} `}{${listed(keys, keys.length, (key) => `${key}: ${member(value, key)}`)}}`;
  };
  const print = (value) => {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "function") return `[Function ${value.name}]`;
    if (typeof value !== "object" || value === null) return String(value);
    if (around.includes(value)) return "[Circular]";
    if (around.length >= DEPTH_LIMIT || budget-- < 0) return "{…}";
    around.push(value);
    try {
      return inside(value);
    } catch {
      return "[Unreadable]";
    } finally {
      around.pop();
    }
  };
  return print(this);
}
