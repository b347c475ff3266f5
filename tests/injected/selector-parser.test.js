import assert from "node:assert/strict";
import { test } from "node:test";
import { isPlaywrightSelector, parseSelector } from "../../chrome_agent/injected/src/probe/selector-parser.js";

const steps = (selector) => parseSelector(selector).steps;

test("plain CSS is left to the browser", () => {
  const plain = ["a > b", "text", "[data-testid=x]", ":focus-visible", ".md\\:visible", '[title="a >> b"]', "/* >> */ a", "li:has(> a)"];
  for (const selector of plain) assert.ok(!isPlaywrightSelector(selector), selector);
  for (const selector of ["a >> b", ":is(a:visible)", "(//a)[1]", "'Save'", "id=x"]) assert.ok(isPlaywrightSelector(selector), selector);
});

test("a chain is split outside strings only", () => {
  assert.deepEqual(steps(`text=It's >> text="a >> b" >> //a[.='>>'] >> nth=-1`), [
    { engine: "text", test: { kind: "part", text: "It's" } },
    { engine: "text", test: { kind: "exact", text: "a >> b" } },
    { engine: "xpath", path: '//a[.=">>"]' },
    { engine: "nth", index: -1 },
  ]);
});

test("a role's attributes", () => {
  assert.deepEqual(steps('role=Tab[name*="a]" i][selected][name=/b\\]/]')[0].attributes, [
    { name: "name", operator: "*=", value: "a]", ignoreCase: true },
    { name: "selected", operator: "=", value: "true", ignoreCase: false },
    { name: "name", operator: "=", value: /b\]/, ignoreCase: false },
  ]);
});

test("a macro's parameter stays data", () => {
  assert.equal(steps('//a[.="x\\000022 y"]')[0].path, `//a[.=concat("x", '"', "y")]`);
  assert.equal(steps("text=/^a\\00002e $/")[0].test.pattern.source, "^a\\.$");
  assert.equal(steps("text=a\\00003e \\00003e b")[0].test.text, "a>>b");
});

test("bad syntax throws", () => {
  for (const selector of ["text=", "a >>", "a > > b:visible", "a:has-text(b)", "a:has-text('b'", "nth=x", "role=[name=a]", "text=/(/"]) {
    assert.throws(() => parseSelector(selector), SyntaxError, selector);
  }
});
