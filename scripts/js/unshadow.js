// A form's fields hide its properties by name, in an isolated world too: `<input name=children>` is `form.children`.
// Any element may be a form, so the build sends each use of a property that forms have through `unshadowed()`.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import ts from "typescript";

const DECLARATIONS = readFileSync(createRequire(import.meta.url).resolve("typescript/lib/lib.dom.d.ts"), "utf8");

/**
 * @param {string} name
 * @returns {string[]} The members of a DOM interface, inherited ones included.
 */
function membersOf(name) {
  const [, parents, body = ""] = new RegExp(`^interface ${name}(?: extends (.*))? \\{$([^]*?)^\\}`, "m").exec(DECLARATIONS) ?? [];
  const own = [...body.matchAll(/^ {4}(?:readonly |get )?([a-z]\w*)[?:(<]/gm)].map((match) => match[1]);
  return [...own, ...(parents?.split(", ").flatMap(membersOf) ?? [])];
}

// `length` is asked of lists all the time, and never of a form.
const FORM_MEMBERS = new Set(membersOf("HTMLFormElement").filter((name) => name !== "length"));
const NEVER_A_FORM = /^(document|window|performance|api|watch|watching|this|super|[A-Z]\w*(\.prototype)?)$/;

/** @param {string} code */
export function unshadow(code) {
  const file = ts.createSourceFile("bundle.js", code, ts.ScriptTarget.Latest, true);
  /** @type {[at: number, text: string][]} */
  const insertions = [];
  const visit = (/** @type {ts.Node} */ node) => {
    const rewrite = ts.isPropertyAccessExpression(node) && FORM_MEMBERS.has(node.name.text) && !NEVER_A_FORM.test(node.expression.getText());
    if (rewrite) insertions.push([node.getStart(), "unshadowed("]);
    ts.forEachChild(node, visit);
    // The call ends an optional chain, so the chain has to begin again after it.
    if (rewrite) insertions.push([node.expression.end, ts.isOptionalChain(node) && !node.questionDotToken ? ")?" : ")"]);
  };
  visit(file);
  insertions.sort((a, b) => a[0] - b[0]);
  const pieces = insertions.map(([at, text], index) => code.slice(insertions[index - 1]?.[0] ?? 0, at) + text);
  return pieces.join("") + code.slice(insertions.at(-1)?.[0] ?? 0);
}
