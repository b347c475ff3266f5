// The requests that the document itself remembers.
() => () =>
  [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")].map((entry) => ({
    url: entry.name,
    initiator: entry.initiatorType,
    status: entry.responseStatus,
    mime: entry.contentType ?? "",
    size: entry.transferSize,
    began: (performance.timeOrigin + entry.startTime) / 1000,
    seconds: (entry.responseEnd - entry.startTime) / 1000,
  }));
