// Hides secrets from pictures without touching the DOM: a field gets a paused animation, and text a highlight.
// `mask(holder, prints)` raises or renews the mask and `mask(holder, null)` lets go. See masking.py for `prints`.
({ isSecret, matches, shadowOf }) => {
  // Shared by every process that masks this document.
  if (Object.hasOwn(globalThis, "mask")) return globalThis.mask;

  const SHORTEST = 4;
  const BASE = 16777619;
  const NAME = "redacted";
  const FIELD = "input,textarea,select,[contenteditable]";
  const GREY = "#5f6368";
  // A native control draws no animated background, but it does draw a shadow.
  const BLANK = {
    color: "transparent", webkitTextFillColor: "transparent", textShadow: "none", boxShadow: `inset 0 0 0 1000px ${GREY}`,
  };
  // A holder that died must not leave the page masked. Ticks are counted, not time, which passes in a dialog too.
  const TICK_MS = 5000;
  const TICKS = 12;

  const holders = new Map(); // name -> ticks since it was renewed
  const prints = new Map(); // length -> hashes
  const fields = new Map(); // field -> {value, cover}
  const roots = new Set();
  const highlight = new Highlight();
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${NAME}) { color: ${GREY}; background-color: ${GREY}; text-shadow: none }`);
  const observer = new MutationObserver(changed);
  let ticker = 0;
  let frame = 0;

  // The hash of every prefix, from which that of any slice follows.
  function prefixes(text) {
    const sums = new Int32Array(text.length + 1);
    for (let at = 0; at < text.length; at++) sums[at + 1] = Math.imul(sums[at], BASE) + text.charCodeAt(at);
    return sums;
  }

  function learn(length, hash) {
    if (!prints.has(length)) prints.set(length, new Set());
    return !prints.get(length).has(hash | 0) && Boolean(prints.get(length).add(hash | 0));
  }

  function echoes(text) {
    const sums = prefixes(text);
    const found = [];
    for (const [length, hashes] of prints) {
      let shift = 1;
      for (let times = 0; times < length; times++) shift = Math.imul(shift, BASE);
      for (let at = 0; at + length <= text.length; at++) {
        if (hashes.has((sums[at + length] - Math.imul(sums[at], shift)) | 0)) found.push([at, at + length]);
      }
    }
    return found;
  }

  function paint(first, start, last, end) {
    const range = new Range();
    range.setStart(first, start);
    range.setEnd(last, end);
    highlight.add(range);
    CSS.highlights.set(NAME, highlight);
  }

  function scan(top) {
    for (const range of highlight) {
      const within = top.contains(range.startContainer) && top.contains(range.endContainer);
      if (range.collapsed || within || !range.startContainer.isConnected) highlight.delete(range);
    }
    const starts = [];
    let text = "";
    const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node = top; node; node = walker.nextNode()) {
      if (node.nodeType === Node.TEXT_NODE && prints.size) {
        starts.push([text.length, node]);
        text += node.data;
      } else if (node.nodeType === Node.ELEMENT_NODE) {
        if (matches(node, FIELD) && !fields.has(node)) fields.set(node, {});
        if (shadowOf(node)) enter(shadowOf(node));
      }
    }
    for (const [start, end] of echoes(text)) {
      const [from, first] = starts.findLast(([at]) => at <= start);
      const [to, last] = starts.findLast(([at]) => at < end);
      paint(first, start - from, last, end - to);
    }
    const root = top.getRootNode();
    if (highlight.size && roots.has(root) && !root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
  }

  function enter(root) {
    if (!roots.has(root)) observer.observe(root, { subtree: true, childList: true, characterData: true });
    roots.add(root);
    scan(root);
  }

  function changed(records) {
    const tops = new Set(records.map(({ type, target }) => (type === "childList" ? target : target.parentNode)));
    // An echo may be spread over neighbouring elements.
    const wider = (top) => (top.parentElement?.childElementCount < 30 && top.parentElement !== document.body ? top.parentElement : top);
    for (const top of tops.size > 20 ? [document] : tops) if (top?.isConnected) scan(wider(top));
    checkFields();
  }

  function cover(field) {
    const animation = field.animate([BLANK, BLANK], { duration: Infinity });
    animation.pause();
    // An !important colour beats an animation. A filter is the last resort, since it changes what is on top.
    if (getComputedStyle(field).webkitTextFillColor !== "rgba(0, 0, 0, 0)" || field.isContentEditable || field.options) {
      const smeared = { ...BLANK, filter: "contrast(0) blur(12px)" };
      animation.effect.setKeyframes([smeared, smeared]);
    }
    return animation;
  }

  function checkFields(again = false) {
    let learnt = false;
    for (const [field, known] of fields) {
      if (!field.isConnected) {
        known.cover?.cancel();
        fields.delete(field);
        continue;
      }
      const value = String(field.value ?? field.textContent);
      if (value === known.value && !again && known.cover?.playState !== "idle") continue;
      known.value = value;
      known.secret = field.type !== "hidden" && isSecret(field);
      if (known.secret && !field.options && value.length >= SHORTEST && learn(value.length, prefixes(value).at(-1))) {
        learnt = true;
        mask.heard?.(value);
      }
      const hidden = value && (known.secret || (!field.isContentEditable && echoes(value).length));
      if (hidden && known.cover?.playState === "paused") continue;
      known.cover?.cancel();
      known.cover = hidden ? cover(field) : null;
    }
    if (learnt) refresh();
  }

  function refresh() {
    enter(document);
    checkFields(true);
  }

  // A script's change of a value leaves no record, so fields are looked at before each frame.
  function everyFrame() {
    frame = requestAnimationFrame(everyFrame);
    checkFields();
  }

  function tick() {
    for (const [holder, ticks] of holders) {
      if (ticks < TICKS) holders.set(holder, ticks + 1);
      else mask(holder, null);
    }
  }

  function lift() {
    clearInterval(ticker);
    cancelAnimationFrame(frame);
    observer.disconnect();
    for (const known of fields.values()) known.cover?.cancel();
    for (const root of roots) {
      const at = root.adoptedStyleSheets.indexOf(sheet);
      if (at >= 0) root.adoptedStyleSheets.splice(at, 1);
    }
    if (CSS.highlights.has(NAME)) CSS.highlights.delete(NAME);
    for (const each of [highlight, fields, roots, prints]) each.clear();
  }

  // Returns the values of the document's secret fields.
  function mask(holder, known) {
    if (!known) {
      if (holders.delete(holder) && !holders.size) lift();
      return [];
    }
    if (!holders.size) {
      ticker = setInterval(tick, TICK_MS);
      frame = requestAnimationFrame(everyFrame);
    }
    holders.set(holder, 0);
    for (const [length, hash] of known) learn(length, hash);
    refresh();
    return [...fields].filter(([field, each]) => each.secret && !field.options).map(([, each]) => each.value);
  }

  return (globalThis.mask = mask);
};
