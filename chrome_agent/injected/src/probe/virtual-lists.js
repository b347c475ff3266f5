// Lists and grids that draw only the rows in view, and keep empty room for the rest.

import { reveal } from "./aim.js";
import { now } from "./core.js";
import { descendants, matches, parentOf, shown } from "./dom.js";
import { rootPane } from "./panes.js";
import { describe } from "./queries.js";
import { api } from "./registry.js";

const MIN_ROWS = 3;
const MAX_ROWS = 600;
const HOST_LEVELS = 4;
// Characters of headers and the like that may share the empty room with the rows.
const OTHER_TEXT = 200;
const SAMPLE = 300;
const DRAW_MS = 600;
// Lists ignore the pointer, or draw again, for about 150 ms after they were scrolled.
const QUIET_MS = 200;

/** @typedef {{pane: Element, host: Element, rows: Element}} VirtualList */

/** @type {WeakMap<Element, VirtualList>} */
const lists = new WeakMap();

/** @param {Element} element */
function scrollerOf(element) {
  for (let each = element; each && each !== rootPane(); each = parentOf(each)) {
    if (each.clientHeight && each.scrollHeight > each.clientHeight + 1 && /auto|scroll|hidden/.test(getComputedStyle(each).overflowY)) return each;
  }
  return rootPane();
}

/** @param {VirtualList} list The stretch of the screen that the rows have to fill, and the room that is kept for them. */
function measure({ pane, host }) {
  const top = pane === rootPane() ? 0 : pane.getBoundingClientRect().top + pane.clientTop;
  const room = host === pane ? new DOMRect(0, top - pane.scrollTop, 0, pane.scrollHeight) : host.getBoundingClientRect();
  return { top: Math.max(top, room.top), bottom: Math.min(top + pane.clientHeight, room.bottom), room, paneTop: top };
}

/** @param {Element} container The boxes of its rows, from the top. Spacers have no text. */
const rowBoxes = (container) =>
  [...container.children]
    .filter((row) => /\S/.test(row.textContent))
    .map((row) => row.getBoundingClientRect())
    .filter((box) => box.height > 0)
    .sort((one, other) => one.top - other.top);

/**
 * How much of a stretch the boxes cover. A gap smaller than a row is a margin.
 * @param {DOMRect[]} boxes
 */
function covered(boxes, from = -Infinity, to = Infinity) {
  let sum = 0;
  let reached = -Infinity;
  for (const { top, bottom, height } of boxes) {
    sum += Math.max(0, Math.min(bottom, to) - Math.max(top - reached < height ? reached : top, from));
    reached = Math.max(reached, bottom);
  }
  return sum;
}

/** @param {VirtualList} list */
function isFilled(list) {
  const { top, bottom } = measure(list);
  return covered(rowBoxes(list.rows), top, bottom) >= (bottom - top) * 0.7;
}

/**
 * An ordinary list, and a feed that grows at its end, have no empty room.
 * @param {Element} rows
 * @returns {VirtualList | null}
 */
function asVirtualList(rows) {
  if (matches(rows, "html,head,body,select,svg *") || !shown(rows)) return null;
  const pane = scrollerOf(rows);
  if (pane.scrollHeight <= pane.clientHeight + 1) return null;
  const boxes = rowBoxes(rows);
  if (boxes.length < MIN_ROWS || boxes.some((box) => box.height > pane.clientHeight)) return null;
  const drawn = covered(boxes);
  for (let host = rows, level = 0; host && level < HOST_LEVELS; host = parentOf(host), level++) {
    if (host === rootPane() || host === document.body) break;
    const list = { pane, host, rows };
    const { room } = measure(list);
    if (room.height > pane.clientHeight && room.height - drawn > (2 * drawn) / boxes.length) {
      const alone = host.textContent.length - rows.textContent.length <= OTHER_TEXT;
      const beside = host === rows ? [] : [...host.children].filter((each) => !each.contains(rows) && /\S/.test(each.textContent));
      const taken = beside.reduce((sum, each) => sum + each.getBoundingClientRect().height, drawn);
      return alone && room.height - taken > (2 * drawn) / boxes.length && isFilled(list) ? list : null;
    }
    if (host === pane) break;
  }
  return null;
}

api.virtualLists = () => {
  /** @type {Map<Element, VirtualList>} */
  const byPane = new Map();
  for (const element of descendants(document)) {
    const count = element.childElementCount;
    const list = count >= MIN_ROWS && count <= MAX_ROWS && asVirtualList(element);
    if (list && !byPane.has(list.pane)) byPane.set(list.pane, list);
  }
  return [...byPane.values()].map((list) => {
    const { pane, host } = list;
    lists.set(pane, list);
    const { room, paneTop } = measure(list);
    const first = Math.max(room.top - paneTop + pane.scrollTop, pane.scrollTop < 0 ? -Infinity : 0);
    return {
      ...describe(pane),
      position: pane.scrollTop,
      step: pane.clientHeight * 0.9,
      first,
      last: first + room.height - pane.clientHeight,
      sample: descendants(pane === rootPane() ? host : pane, [], SAMPLE),
    };
  });
};

/**
 * Scrolls, and waits for the rows to be drawn.
 * @param {Element} pane
 * @param {number} top
 */
api.scrollVirtualList = async (pane, top) => {
  const list = /** @type {VirtualList} */ (lists.get(pane));
  const before = list.rows.textContent;
  pane.scrollTo({ top, behavior: "instant" });
  const started = now();
  await api.frames(1);
  // Rows that are pinned to the view fill it even before they are drawn anew.
  const waiting = () => !isFilled(list) || (list.rows.textContent === before && now() - started < 100);
  while (list.rows.isConnected && waiting() && now() - started < DRAW_MS) await new Promise((done) => setTimeout(done, 8));
};

api.center = (/** @type {Element} */ element) => void reveal(element);

/** @param {Element} pane Waits until the list has stopped changing. */
api.settleVirtualList = (pane) =>
  new Promise((done) => {
    const finish = () => {
      observer.disconnect();
      done(null);
    };
    let timer = setTimeout(finish, QUIET_MS);
    const observer = new MutationObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(finish, QUIET_MS);
    });
    observer.observe(lists.get(pane)?.host ?? pane, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(finish, DRAW_MS);
  });
