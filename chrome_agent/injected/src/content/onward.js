// Scroll the pane that holds the records by less than its height, so that a virtual list skips none.
({ parentOf, queryAll, shown }) => {
  const root = () => document.scrollingElement ?? document.documentElement;
  const scrolls = (element) =>
    element.scrollHeight - element.clientHeight > 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);

  function panes(selector, pattern) {
    const inner = [];
    const records = pattern ? queryAll(pattern.split(".").filter(Boolean).map(CSS.escape).join(".")).filter(shown) : [];
    const scope = selector && (typeof selector === "string" ? queryAll(selector)[0] : selector);
    let element = scope || records[records.length >> 1];
    if (scope && !scrolls(scope)) inner.push(...[...scope.querySelectorAll("*")].filter(scrolls).slice(0, 1));
    if (!element) {
      const area = (each) => each.clientWidth * each.clientHeight;
      element = queryAll("*").filter(scrolls).sort((one, other) => area(other) - area(one))[0];
    }
    for (; element; element = parentOf(element)) if (scrolls(element)) inner.push(element);
    return [...inner, root()].filter(Boolean);
  }

  // Whether anything moved.
  return (selector, pattern) =>
    panes(selector, pattern).some((pane) => {
      const before = pane.scrollTop;
      pane.scrollBy({ top: Math.max(40, 0.9 * pane.clientHeight), behavior: "instant" });
      return Math.abs(pane.scrollTop - before) >= 1;
    });
};
