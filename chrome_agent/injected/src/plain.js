// A value of the page's own world as JSON, with what JSON has no form for described.
async function () {
  const DEPTH_LIMIT = 60;
  const around = [];
  // A form's field named localName hides the form's own.
  const describe = (node) =>
    node.nodeType === Node.ELEMENT_NODE
      ? {
          tag: typeof node.localName === "string" ? node.localName : "form",
          id: node.getAttribute("id") ?? undefined,
          class: node.getAttribute("class") ?? undefined,
          text: (node.innerText ?? node.textContent).trim().slice(0, 200),
        }
      : { tag: node.nodeName, text: node.nodeValue?.slice(0, 200) };
  // Prototype.js replaces Array.from with one that takes no function.
  const listed = (items) => [...items].map((each) => plain(each));
  const convert = (value) => {
    if (value === window) return "[Window]";
    if (typeof value.nodeType === "number" && typeof value.cloneNode === "function") return describe(value);
    if (value instanceof Error) return { name: value.name, message: value.message };
    if (value instanceof RegExp) return String(value);
    if (value instanceof Map) return Object.fromEntries([...value].map(([key, each]) => [String(key), plain(each)]));
    if (Array.isArray(value)) return listed(value);
    if (typeof value.toJSON === "function") return plain(value.toJSON());
    if (typeof value[Symbol.iterator] === "function" && !value.next) return listed(value);
    return Object.fromEntries(Object.keys(value).map((key) => [key, plain(value[key])]));
  };
  const plain = (value) => {
    if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
    if (typeof value === "function") return `[Function ${value.name}]`;
    if (typeof value === "bigint" || typeof value === "symbol") return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (around.includes(value)) return "[Circular]";
    if (around.length >= DEPTH_LIMIT) return "[Too deep]";
    around.push(value);
    try {
      return convert(value);
    } catch {
      return "[Unreadable]";
    } finally {
      around.pop();
    }
  };
  return plain(await this);
}
