import assert from "node:assert/strict";
import { test } from "node:test";
import "./empty-page.js";
import { APPROACH, OTHER } from "../../chrome_agent/injected/src/cause.js";
import { BACKGROUND, beat, FOREIGN, idle, OWN, PROBABLY, rankOf, restless } from "../../chrome_agent/injected/src/probe/blame.js";
import { pack } from "../../chrome_agent/injected/src/probe/core.js";
import { listeners } from "../../chrome_agent/injected/src/probe/registry.js";
import { splitOutside } from "../../chrome_agent/injected/src/probe/styles.js";
import { markedSecret } from "../../chrome_agent/injected/src/probe/traits.js";

test("a selector is split only outside brackets, quotes and escapes", () => {
  assert.deepEqual(splitOutside('a,:is(b,c),[title="),"],.d\\,e', [","]), ["a", ":is(b,c)", '[title="),"]', ".d\\,e"]);
  assert.deepEqual(splitOutside("ul>li:not(.a .b) p", [" ", ">"]), ["ul", "li:not(.a .b)", "p"]);
});

test("a field is secret by its name, id, type or autocomplete", () => {
  const secret = ({ autocomplete = null, ...rest }) =>
    markedSecret({ name: "", id: "", type: "text", getAttribute: () => autocomplete, ...rest });
  for (const name of ["user[password]", "cardNumber", "api_key", "otp1", "pw"]) assert.ok(secret({ name }), name);
  for (const name of ["passenger", "shipping", "card_holder", "postcode"]) assert.ok(!secret({ name }), name);
  assert.ok(secret({ id: "cvv" }));
  assert.ok(secret({ type: "password" }));
  assert.ok(secret({ autocomplete: "billing cc-number" }));
  assert.ok(!secret({ autocomplete: "cc-name" }));
});

test("a change is ranked by its cause", () => {
  const watch = { id: 3, begun: true, open: true };
  const ranks = [3, 3.5, null, 2, OTHER, APPROACH].map((cause) => rankOf(watch, cause, {}));
  assert.deepEqual(ranks, [OWN, PROBABLY, PROBABLY, FOREIGN, FOREIGN, FOREIGN]);
  assert.equal(rankOf({ ...watch, begun: false }, null, {}), FOREIGN);
});

test("an element that keeps changing is background until it misses its beats", (context) => {
  let time = 1000;
  context.mock.method(performance, "now", () => time);
  const clock = {};
  beat(clock);
  assert.ok(!restless(clock));
  time += 100;
  beat(clock);
  assert.equal(rankOf({ id: 1 }, OTHER, clock), BACKGROUND);
  assert.equal(rankOf({ id: 1 }, 1, clock), OWN);
  time += 1000;
  assert.ok(!restless(clock));
});

test("writing what was there already is no change", () => {
  assert.ok(idle({ type: "characterData", oldValue: "a", target: { data: "a" } }));
  assert.ok(!idle({ type: "characterData", oldValue: "a", target: { data: "b" } }));
  const node = { isEqualNode: () => true };
  assert.ok(idle({ type: "childList", addedNodes: [node], removedNodes: [{ ...node }] }));
  assert.ok(!idle({ type: "childList", addedNodes: [node], removedNodes: [node] }), "a move is a change");
});

test("a result carries each node once, beside well-formed JSON", () => {
  const node = new globalThis.Node();
  const [json, ...nodes] = pack({ both: [node, node], text: "\ud800" });
  assert.deepEqual(JSON.parse(json), { both: [{ $node: 0 }, { $node: 0 }], text: "\ufffd" });
  assert.ok(nodes.length === 1 && nodes[0] === node);
  assert.equal(pack(undefined), "null");
});

test("an event is noted before a listener can stop it", () => {
  for (const type of ["pointermove", "pointerdown", "click", "beforeinput"]) {
    const passive = listeners.filter((each) => each[0] === type).map((each) => each[2].passive);
    assert.deepEqual(passive, [...passive.slice(1).map(() => true), false], type);
    assert.ok(passive.length > 1, type);
  }
});
