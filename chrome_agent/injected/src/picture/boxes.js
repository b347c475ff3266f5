// The part of each element that can be seen, or null. With `uncovered`, null too for one that is behind another.
({ closest, contains, hitAt, matches, parentOf }) => {
  const SPOTS = [[0.5, 0.5], [0.1, 0.2], [0.9, 0.2], [0.1, 0.8], [0.9, 0.8]];
  const sized = (box) => box.right - box.left >= 1 && box.bottom - box.top >= 1;

  function boxOf(node) {
    const range = new Range();
    range.selectNodeContents(node);
    const own = node.getBoundingClientRect?.();
    return own && sized(own) ? own : range.getBoundingClientRect();
  }

  const holdsFixed = (style) =>
    style.transform !== "none" || style.filter !== "none" || /paint|layout|strict|content/.test(style.contain);

  function clipped(element, { left, top, right, bottom }) {
    const root = document.documentElement;
    let { position } = getComputedStyle(element);
    for (let inner = element, each = parentOf(element); each && each !== root; inner = each, each = parentOf(each)) {
      if (!(each instanceof Element) || (inner instanceof Element && matches(inner, ":modal,:popover-open"))) break;
      const style = getComputedStyle(each);
      const escapes = position === "fixed" || (position === "absolute" && style.position === "static");
      if (escapes && !holdsFixed(style)) continue;
      position = style.position;
      // The body's overflow is the viewport's, unless the root has one of its own.
      if (each === document.body && getComputedStyle(root).overflow === "visible") continue;
      if (style.display === "inline" || style.display === "contents") continue;
      const pane = each.getBoundingClientRect();
      if (style.overflowX !== "visible") [left, right] = [Math.max(left, pane.left), Math.min(right, pane.right)];
      if (style.overflowY !== "visible") [top, bottom] = [Math.max(top, pane.top), Math.min(bottom, pane.bottom)];
    }
    return { left, top, right, bottom };
  }

  function covered(element, box) {
    const lines = [...element.getClientRects()];
    let any = false;
    for (const { left, top, right, bottom } of lines.length > 1 ? lines : [box]) {
      for (const [across, down] of SPOTS) {
        const hit = hitAt(left + (right - left) * across, top + (bottom - top) * down);
        if (hit && (contains(element, hit) || closest(hit, "label")?.control === element)) return false;
        any ||= Boolean(hit);
      }
    }
    return any;
  }

  function seen(node, uncovered) {
    let element = node instanceof Element ? node : node.parentElement;
    if (!element?.isConnected) return null;
    let whole = boxOf(node);
    // A control that is styled away is used through its label.
    if ((whole.width < 3 || whole.height < 3) && element.labels?.length) whole = boxOf((element = element.labels[0]));
    if (getComputedStyle(element).visibility !== "visible") return null;
    const box = clipped(element, whole);
    if (!sized(box) || (uncovered && covered(element, box))) return null;
    return { ...box, cut: box.right - box.left < whole.width - 1 || box.bottom - box.top < whole.height - 1 };
  }

  return (...nodes) => {
    const uncovered = nodes.pop();
    return nodes.map((node) => seen(node, uncovered));
  };
};
