// An object of a paused page as JSON. No promise settles during a pause, so this cannot be async.
function () {
  const around = [];
  return JSON.stringify(this, function (_, value) {
    if (typeof value === "function") return `[Function ${value.name}]`;
    if (typeof value === "bigint" || typeof value === "symbol") return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (value === globalThis) return "[Window]";
    if (value instanceof Node) return value.cloneNode().outerHTML ?? value.nodeName;
    if (value instanceof Error || value instanceof RegExp) return String(value);
    around.length = around.findLastIndex((each) => each.shown === this) + 1;
    if (around.some((each) => each.value === value)) return "[Circular]";
    const shown = value instanceof Map || value instanceof Set ? [...value] : value;
    around.push({ value, shown });
    return shown;
  });
}
