// The performance entries that the browser has kept for this document. Nothing was listening beforehand.
() => () => {
  const kept = (type) => {
    const observer = new PerformanceObserver(() => {});
    observer.observe({ type, buffered: true });
    const entries = observer.takeRecords();
    observer.disconnect();
    return entries;
  };
  const plain = (entry) => {
    const { element, sources, attribution, target, ...rest } = entry.toJSON();
    return JSON.parse(JSON.stringify(rest));
  };
  const types = ["navigation", "paint", "largest-contentful-paint", "layout-shift", "longtask", "mark", "resource"];
  const entries = types.flatMap(kept);
  const largest = entries.findLast((entry) => entry.entryType === "largest-contentful-paint")?.element;
  // A mark's detail is the page's own object, which need not be JSON.
  const copies = entries.map((entry) =>
    entry.entryType === "mark" ? { entryType: "mark", name: entry.name, startTime: entry.startTime } : plain(entry),
  );
  return { entries: copies, largest: largest ?? null, tag: largest?.localName ?? null };
};
