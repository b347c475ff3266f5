// What the page shows, as a flat list for page/content/records/model.py: [parent, text] or [parent, tag, facts].
({ isSecret, matches, queryAll, shadowOf, tagOf }) => {
  const UNREAD = /^(script|style|noscript|template|iframe|object|video|audio|canvas|datalist)$/;
  const DEPTH_LIMIT = 120;
  const SIZE_LIMIT = 300_000;

  function pictureOf(element, style) {
    if (!(element instanceof HTMLImageElement)) return /^url\("(https?:[^"]+)"\)/.exec(style.backgroundImage)?.[1];
    const lazy = element.dataset.src ?? element.dataset.lazySrc ?? element.dataset.original;
    const source = lazy ? URL.parse(lazy, document.baseURI)?.href : element.currentSrc || element.src;
    return source && !source.startsWith("data:") ? source : undefined;
  }

  // The text of an element that has none inside it to read, or null.
  function standIn(element) {
    if (element instanceof HTMLSelectElement) return isSecret(element) ? "" : [...element.selectedOptions].map((option) => option.label).join(", ");
    if (matches(element, "input[type=checkbox],input[type=radio]")) return element.checked ? "checked" : "";
    if (matches(element, "input,textarea")) return isSecret(element) ? "" : (element.value ?? "");
    if (matches(element, "svg,[role=img]:not(img)")) return element.getAttribute("aria-label") ?? "";
    return null;
  }

  function linkOf(element) {
    const written = element instanceof HTMLAnchorElement && element.getAttribute("href");
    return written && written !== "#" && element.protocol !== "javascript:" ? element.href : undefined;
  }

  return (selector) => {
    const picked = new Set(selector === null ? [] : typeof selector === "string" ? queryAll(selector) : [selector]);
    const nodes = [];
    const visit = (element, parent, depth) => {
      if (UNREAD.test(tagOf(element)) || depth > DEPTH_LIMIT || nodes.length > SIZE_LIMIT) return;
      const style = getComputedStyle(element);
      if (style.display === "none") return;
      const attribute = (name) => element.getAttribute(name) || undefined;
      const at = nodes.length;
      nodes.push([parent, tagOf(element), {
        classes: attribute("class"),
        id: attribute("id"),
        role: attribute("role"),
        label: attribute("itemprop") ?? attribute("data-testid"),
        href: linkOf(element),
        src: pictureOf(element, style),
        alt: attribute("alt") ?? attribute("aria-label"),
        moment: attribute("datetime"),
        inline: style.display === "inline" || undefined,
        size: parseFloat(style.fontSize),
        bold: style.fontWeight >= 600 || undefined,
        struck: style.textDecorationLine.includes("line-through") || undefined,
        across: element.colSpan > 1 ? element.colSpan : undefined,
        down: element.rowSpan > 1 ? element.rowSpan : undefined,
        picked: picked.has(element) || undefined,
      }]);
      const visible = style.visibility === "visible";
      const text = standIn(element);
      if (text !== null) return visible && text && nodes.push([at, text]);
      const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
      for (const child of assigned.length ? assigned : (shadowOf(element) ?? element).childNodes) {
        if (child.nodeType === Node.ELEMENT_NODE) visit(child, at, depth + 1);
        else if (child.nodeType === Node.TEXT_NODE && visible) nodes.push([at, child.data.replace(/\s+/g, " ")]);
      }
    };
    const top = document.body ?? document.documentElement;
    if (top) visit(top, -1, 0);
    if (!nodes.length) nodes.push([-1, "body", {}]);
    return { nodes, matches: picked.size, partial: nodes.length > SIZE_LIMIT };
  };
};
