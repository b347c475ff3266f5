import { test } from "node:test";
import { RuleTester } from "eslint";
import { takenBuiltins } from "../../scripts/js/taken-builtins.js";

const later = (code) => `(function () { const { URL: Taken } = window; const f = (list) => { ${code} }; })`;

test("the tracker's functions may use only what was taken", () => {
  new RuleTester().run("taken-builtins", takenBuiltins, {
    valid: [later("new Taken(list[0]); list.get(1); return { ...list };"), "(function () { [].map(String); })"],
    invalid: [
      ["new URL(list)", "global"],
      ["return document.baseURI", "global"],
      ["list.push(1)", "method"],
      ["for (const each of list);", "iterator"],
      ["const [first] = list", "iterator"],
      ["f(...list)", "iterator"],
      ["new Set()", "collection"],
    ].map(([code, messageId]) => ({ code: later(code), errors: [{ messageId }] })),
  });
});
