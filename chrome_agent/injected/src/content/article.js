// Readability's article, from a copy of the page as it is rendered. The page itself is not touched.
({ matches, shadowOf, tagOf }) => {
  const LEFT_OUT = "script,style,noscript,template,input,textarea,select,nav,[role=navigation]";
  const DEPTH_LIMIT = 200;

  function copyInto(parent, node, depth, visible) {
    const copies = parent.ownerDocument;
    if (node.nodeType === Node.TEXT_NODE && visible) parent.append(node.data);
    if (node.nodeType !== Node.ELEMENT_NODE || matches(node, LEFT_OUT) || depth > DEPTH_LIMIT) return;
    const style = getComputedStyle(node);
    if (style.display === "none") return;
    // Readability knows the standard tags only, and throws forms away with whatever is in them.
    const plain = tagOf(node) === "form" || node.localName.includes("-");
    let copy = parent;
    if (node.localName !== "slot") {
      copy = plain ? copies.createElement(style.display === "inline" && !shadowOf(node) ? "span" : "div")
        : copies.importNode(node, false);
      if (plain) copy.className = node.getAttribute("class") ?? "";
      parent.append(copy);
    }
    if (node instanceof HTMLAnchorElement && node.href) copy.setAttribute("href", node.href);
    if (node instanceof HTMLImageElement && node.src) copy.setAttribute("src", node.currentSrc || node.src);
    const language = /^(pre|code)$/.test(node.localName) && /\blang(?:uage)?-([\w+#-]+)/.exec(node.className);
    if (language) copy.setAttribute("data-language", language[1]);
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of assigned.length ? assigned : (shadowOf(node) ?? node).childNodes) {
      copyInto(copy, child, depth + 1, style.visibility === "visible");
    }
  }

  function copyOfPage() {
    const copy = document.implementation.createHTMLDocument(document.title);
    for (const key of ["baseURI", "documentURI"]) Object.defineProperty(copy, key, { value: document[key] });
    copy.documentElement.lang = document.documentElement.lang ?? "";
    for (const each of document.querySelectorAll("meta,script[type='application/ld+json']")) {
      copy.head.append(copy.importNode(each, true));
    }
    const { body } = copy;
    for (const child of (shadowOf(document.body) ?? document.body).childNodes) copyInto(body, child, 0, true);
    // Readability starts over by assigning innerHTML, which a page with Trusted Types forbids.
    Object.defineProperty(body, "innerHTML", {
      get: () => body.cloneNode(true),
      set: (saved) => body.replaceChildren(...saved.cloneNode(true).childNodes),
    });
    return copy;
  }

  const KEPT = ["href", "src", "alt", "start", "colspan", "rowspan", "data-language"];
  const tree = (node) =>
    node.nodeType === Node.TEXT_NODE ? node.data : {
      tag: node.localName,
      attributes: Object.fromEntries(KEPT.filter((key) => node.hasAttribute(key)).map((key) => [key, node.getAttribute(key)])),
      children: [...node.childNodes].map(tree),
    };

  return (wantHtml) => {
    const found = document.body && new Readability(copyOfPage(), { serializer: (element) => element }).parse();
    if (!found) return null;
    for (const element of found.content.querySelectorAll("*")) {
      for (const name of element.getAttributeNames()) if (name.startsWith("on")) element.removeAttribute(name);
    }
    return {
      title: found.title || document.querySelector("h1")?.innerText || "",
      byline: found.byline,
      excerpt: found.excerpt,
      published: found.publishedTime,
      tree: tree(found.content),
      html: wantHtml ? found.content.innerHTML : null,
    };
  };
};
