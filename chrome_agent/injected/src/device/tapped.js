// Chrome makes a click of a tap only after the page has answered the touch. Given 0, this starts
// listening; given a count, it waits for that many clicks.
() => {
  const PATIENCE_MS = 400;
  let events = [];
  const note = (event) => event.isTrusted && events.push(event);
  const over = (count) =>
    events.some((event) => event.defaultPrevented) || events.filter((event) => event.type === "click").length >= count;
  return async (count) => {
    if (!count) {
      events = [];
      for (const type of ["touchstart", "touchend", "click"]) addEventListener(type, note, { capture: true, passive: true });
      return;
    }
    const until = performance.now() + PATIENCE_MS;
    while (!over(count) && performance.now() < until) await new Promise((done) => setTimeout(done, 2));
  };
};
