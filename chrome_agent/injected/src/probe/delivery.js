// Who really got the pointer's events.

import { hitAt, reaches, receiver, rectsOf } from "./aim.js";
import { now } from "./core.js";
import { closedRoots, closest, CONTROL, matches, shown, tagOf } from "./dom.js";
import { api, onEvents } from "./registry.js";
import { watching } from "./watch.js";

const EXPECT_MS = 10000;

let expectation = null;
export const clearExpectation = () => void (expectation = null);

// The next pointer events should reach `target`. With `swallow`, those that do not are kept from the page.
api.expect = (target, { swallow, hover, drags }) => {
  expectation = { target, swallow, hover, drags, until: now() + EXPECT_MS };
  if (watching && !matches(target, "iframe,frame")) {
    watching.zone = closest(target, CONTROL) ?? target;
    watching.zoneInDialog = Boolean(closest(target, "dialog,[role=dialog],[role=alertdialog]"));
  }
};

onEvents(
  "pointermove pointerdown mousedown touchstart touchend pointerup mouseup click dblclick auxclick contextmenu",
  (event) => {
    const expected = expectation;
    if (!expected || now() > expected.until) return;
    const first = event.type === (expected.hover ? "pointermove" : "pointerdown") && !expected.seen;
    if (first || (event.type === "pointerup" && !expected.released && !expected.drags)) {
      let hit = event.composedPath()[0];
      if (closedRoots.has(hit)) hit = hitAt(event.clientX, event.clientY) ?? hit;
      // A page may rebuild the target under the pointer; its twin is as good.
      const twin = !expected.target.isConnected && closest(hit, tagOf(expected.target))?.textContent === expected.target.textContent;
      const stray = reaches(hit, expected.target) || twin ? null : receiver(hit, expected.target);
      if (first) {
        expected.seen = true;
        expected.receiver = stray;
        const harmless = stray && !stray.actionable && !stray.iframe;
        expected.swallowed = Boolean(stray) && (expected.swallow === "refuse" || (expected.swallow === "guard" && !harmless));
        // Said at once, since the document may be gone before anybody can ask.
        globalThis.delivered?.(stray ? "intercepted" : "target_hit");
      } else {
        expected.released = true;
        // Pressing can shift the layout, as when the field that loses focus shows an error. Then no click follows.
        const under = ({ left, right, top, bottom }) =>
          event.clientX >= left && event.clientX <= right && event.clientY >= top && event.clientY <= bottom;
        const rects = stray && expected.target.isConnected && shown(expected.target) ? rectsOf(expected.target) : [];
        if (rects.length && !rects.some(under)) expected.receiver ??= stray;
      }
    }
    if (expected.swallowed && event.type !== "pointermove") {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  false,
);

api.receipt = () => {
  const { seen, receiver, swallowed } = expectation ?? {};
  expectation = null;
  return { seen: Boolean(seen), receiver, swallowed: Boolean(swallowed) };
};

// For a target with no box, which no real pointer can reach.
api.click = (element, count) => {
  api.enter("click");
  if (watching) watching.submitter = element;
  for (let each = 0; each < count; each++) {
    if (element.click) element.click();
    else element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
  }
  if (count > 1) element.dispatchEvent(new MouseEvent("dblclick", { bubbles: true, composed: true }));
};
