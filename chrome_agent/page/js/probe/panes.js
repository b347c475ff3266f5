// Finding the pane that scrolls.

const rootPane = () => document.scrollingElement ?? document.documentElement;

function scrolls(element, sideways) {
  const room = sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  if (room < 1) return false;
  const overflow = (each) => each && getComputedStyle(each)[sideways ? "overflowX" : "overflowY"];
  const top = overflow(document.documentElement);
  if (element === rootPane()) return !/hidden|clip/.test(top === "visible" ? overflow(document.body) : top);
  // The body's overflow is the viewport's, unless the root has one of its own.
  return /auto|scroll/.test(overflow(element)) && (element !== document.body || top !== "visible");
}

function paneAround(element, sideways) {
  for (; element; element = parentOf(element)) if (scrolls(element, sideways)) return element;
  return scrolls(rootPane(), sideways) ? rootPane() : null;
}

// The pane to scroll, and a point at which the wheel turns it and no pane inside it.
api.pane = (chosen, sideways) => {
  const view = new DOMRect(0, 0, innerWidth, innerHeight);
  const survey = (rect) => {
    const spots = [...spotsIn([rect]), { x: Math.max(rect.left, 0) + 2, y: Math.max(rect.top, 0) + 2 }];
    return spots.map((spot) => {
      const hit = hitAt(spot.x, spot.y);
      return { spot, pane: hit && !hit.matches("iframe") ? paneAround(hit, sideways) : null };
    });
  };
  let pane;
  if (chosen) {
    const inside = () => descendants(chosen, [], 2000).find((each) => scrolls(each, sideways));
    pane = scrolls(attached(chosen), sideways) ? chosen : (inside() ?? paneAround(chosen, sideways));
    if (pane && !inViewport(pane.getBoundingClientRect())) reveal(pane);
  } else {
    const votes = new Map();
    for (const each of survey(view)) if (each.pane) votes.set(each.pane, (votes.get(each.pane) ?? 0) + 1);
    const modal = modalOver(document.documentElement);
    pane = (modal && descendants(modal, [], 2000).find((each) => scrolls(each, sideways)))
      ?? [...votes].sort((one, other) => other[1] - one[1])[0]?.[0]
      ?? everywhere("*").find((each) => scrolls(each, sideways) && inViewport(each.getBoundingClientRect()));
  }
  pane ??= rootPane();
  const spots = survey(pane === rootPane() ? view : pane.getBoundingClientRect());
  return { ...describe(pane), spot: (spots.find((each) => each.pane === pane) ?? spots[0]).spot, root: pane === rootPane() };
};

api.scrollState = (pane) => ({
  x: Math.round(pane.scrollLeft),
  y: Math.round(pane.scrollTop),
  max_x: pane.scrollWidth - pane.clientWidth,
  max_y: pane.scrollHeight - pane.clientHeight,
});
