// Chrome makes a click of a tap only after the page has answered the touch. `start` listens; else, waits for it.
() => {
  const PATIENCE_MS = 400;
  let events = [];
  const note = (event) => event.isTrusted && events.push(event);
  const over = () => events.some((event) => event.type === "click" || event.defaultPrevented);
  return async (start) => {
    if (start) {
      events = [];
      for (const type of ["touchstart", "touchend", "click"]) addEventListener(type, note, { capture: true, passive: true });
      return;
    }
    const until = performance.now() + PATIENCE_MS;
    while (!over() && performance.now() < until) await new Promise((done) => setTimeout(done, 2));
  };
};
