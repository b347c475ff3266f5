// The recorder's part of a document: keeps it masked, and reports clicks, keys and new secrets.
(makeMask, holder, prints) => {
  let mask;
  probe.add("video", (toolkit) => (mask = makeMask(toolkit)));
  const waiting = [];
  let listening = true;

  function tell(...news) {
    waiting.push(...news);
    // The binding comes a moment after the document.
    while (waiting.length && typeof globalThis.filmed === "function") filmed(JSON.stringify(waiting.shift()));
  }

  const on = (type, news) =>
    addEventListener(type, (event) => listening && event.isTrusted && tell(news(event)), { capture: true, passive: true });
  on("pointerdown", (event) => ({ click: [event.clientX / innerWidth, event.clientY / innerHeight] }));
  for (const type of ["keydown", "wheel", "input"]) on(type, () => ({}));
  // A field may be submitted before another frame is drawn.
  addEventListener("change", () => listening && mask(holder, []), true);
  mask.heard = (secret) => listening && tell({ secret: secret.toWellFormed() });
  mask(holder, prints);

  globalThis[holder] = (known) => {
    listening = Boolean(known);
    const secrets = mask(holder, known).map((secret) => secret.toWellFormed());
    tell();
    return { secrets, size: [innerWidth, innerHeight] };
  };
};
