// Finding the pane that scrolls.

import { hitAt, modalOver, reveal, spotsIn } from "./aim.js";
import { attached, Problem } from "./core.js";
import { descendants, everywhere, inViewport, matches, parentOf } from "./dom.js";
import { describe } from "./queries.js";
import { api } from "./registry.js";

export const rootPane = () => document.scrollingElement ?? document.documentElement;

function scrolls(element, sideways) {
  const room = sideways ? element.scrollWidth - element.clientWidth : element.scrollHeight - element.clientHeight;
  if (room < 1) return false;
  const overflow = (each) => each && getComputedStyle(each)[sideways ? "overflowX" : "overflowY"];
  const top = overflow(document.documentElement);
  if (element === rootPane()) return !/hidden|clip/.test(top === "visible" ? overflow(document.body) : top);
  // The body's overflow is the viewport's, unless the root has one of its own.
  return /auto|scroll/.test(overflow(element)) && (element !== document.body || top !== "visible");
}

// Whether it can go further: `way` is 1 for down or right, and -1 for up or left.
function hasRoom(pane, sideways, way) {
  const { direction, flexDirection, display } = getComputedStyle(pane === rootPane() ? (document.body ?? pane) : pane);
  const backwards = pane !== rootPane() && display.endsWith("flex") && flexDirection === (sideways ? "row-reverse" : "column-reverse");
  const at = sideways ? pane.scrollLeft : pane.scrollTop;
  const most = sideways ? pane.scrollWidth - pane.clientWidth : pane.scrollHeight - pane.clientHeight;
  // A pane that starts from its far end counts from there, in negative numbers.
  const passed = at < 0 || (at === 0 && backwards !== (sideways && direction === "rtl")) ? most + at : at;
  return (way > 0 ? most - passed : passed) >= 1;
}

function paneAround(element, sideways, fit = () => true) {
  for (; element; element = parentOf(element)) if (scrolls(element, sideways) && fit(element)) return element;
  return scrolls(rootPane(), sideways) && fit(rootPane()) ? rootPane() : null;
}

// The frame that takes up most of the screen, if one does.
api.mainFrame = () => {
  const hits = [...spotsIn([new DOMRect(0, 0, innerWidth, innerHeight)])].map(({ x, y }) => hitAt(x, y));
  const frames = hits.filter((hit) => hit && matches(hit, "iframe,frame"));
  const count = (frame) => frames.filter((each) => each === frame).length;
  const [frame] = frames.toSorted((one, other) => count(other) - count(one));
  const rival = hits.some((hit) => hit && (paneAround(hit, false) || paneAround(hit, true)));
  return frame && (!rival || count(frame) > hits.length / 2) ? describe(frame) : null;
};

// The pane to scroll, and a point at which the wheel turns it and no pane inside it.
api.pane = (chosen, sideways, way) => {
  if (!rootPane()) throw new Problem("empty");
  const roomy = (pane) => hasRoom(pane, sideways, way);
  const view = new DOMRect(0, 0, innerWidth, innerHeight);
  const survey = (rect) => {
    const spots = [...spotsIn([rect]), { x: Math.max(rect.left, 0) + 2, y: Math.max(rect.top, 0) + 2 }];
    return spots.map((spot) => {
      const hit = hitAt(spot.x, spot.y);
      return { spot, pane: hit && !matches(hit, "iframe,frame") ? paneAround(hit, sideways) : null };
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
    // As under a real wheel, a pane at its end hands over to the one around it.
    if (pane && !modal) pane = paneAround(pane, sideways, roomy) ?? pane;
  }
  pane ??= rootPane();
  const spots = survey(pane === rootPane() ? view : pane.getBoundingClientRect());
  const { spot } = spots.find((each) => each.pane === pane) ?? spots[0];
  return { ...describe(pane), spot, room: scrolls(pane, sideways) && roomy(pane), spills: Boolean(paneAround(pane, sideways, roomy)) };
};

api.scrollState = (pane) => ({
  x: Math.round(pane.scrollLeft),
  y: Math.round(pane.scrollTop),
  max_x: pane.scrollWidth - pane.clientWidth,
  max_y: pane.scrollHeight - pane.clientHeight,
});
