import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { createContext, runInContext } from "node:vm";
import { BUNDLES, bundle, bundlePath } from "../../scripts/js/build.js";
import { EXEMPT } from "../../scripts/js/exempt.js";

const read = (name) => readFileSync(bundlePath(name), "utf8");

for (const name of BUNDLES) {
  test(`the ${name} bundle is current`, () => {
    assert.ok(read(name) === bundle(name), "run `npm run build`");
  });
}

test("a second probe leaves the first in place", () => {
  const first = {};
  const context = createContext({ probe: first });
  runInContext(read("probe"), context)("channel");
  assert.deepEqual(Object.keys(context), ["probe"]);
  assert.equal(context.probe, first);
});

test("a second tracker wraps nothing", () => {
  const performance = Object.assign(new EventTarget(), { now: () => 0 });
  performance.addEventListener("channel:present", (event) => event.preventDefault());
  const window = { CustomEvent, performance, setTimeout };
  const context = createContext({ window, EventTarget });
  runInContext(read("tracker"), context)("channel");
  assert.equal(window.setTimeout, setTimeout);
  assert.deepEqual(Object.keys(context), ["window", "EventTarget"]);
});

test("every exempt file exists", () => {
  assert.deepEqual(EXEMPT.filter((path) => !existsSync(new URL(`../../${path}`, import.meta.url))), []);
});
