// An ESLint rule for the tracker's bundle. Its top level runs before the page's scripts and may use anything. Its
// functions run after them, so they may use only what the top level took.

// A page can neither replace nor shadow these.
const FIXED_GLOBALS = new Set(["window", "document", "undefined", "Infinity", "NaN"]);
const COLLECTIONS = new Set(["Map", "Set", "WeakMap", "WeakSet"]);
// The methods of SafeMap and its like, which are copies.
const SAFE_METHODS = new Set(["get", "set", "has", "add", "delete", "clear"]);

/** @type {import("eslint").Rule.RuleModule} */
export const takenBuiltins = {
  meta: {
    messages: {
      global: "The page can replace {{name}}. Take it in tracker/builtins.js.",
      method: "The page can replace the method {{name}}. Take it with uncurry().",
      iterator: "The page can replace the iterator that this uses. Use items(), or an index.",
      collection: "The page can replace the methods of {{name}}. Use Safe{{name}}.",
    },
  },
  create(context) {
    const { sourceCode } = context;
    // The outermost function is the bundle itself.
    const runsLater = (/** @type {any} */ node) => sourceCode.getAncestors(node).filter(({ type }) => /Function/.test(type)).length > 1;
    const forbid = (/** @type {any} */ node, /** @type {string} */ messageId, name = "") => {
      if (runsLater(node)) context.report({ node, messageId, data: { name } });
    };
    return {
      "Program:exit"(program) {
        const scope = sourceCode.getScope(program);
        for (const { identifier } of [...scope.through, ...scope.variables.flatMap((each) => each.references)]) {
          const { name } = identifier;
          if (COLLECTIONS.has(name)) context.report({ node: identifier, messageId: "collection", data: { name } });
          else if (!FIXED_GLOBALS.has(name)) forbid(identifier, "global", name);
        }
      },
      "MemberExpression[computed=false][object.name=/^(window|document)$/]": (/** @type {any} */ node) =>
        forbid(node, "global", sourceCode.getText(node)),
      "CallExpression > MemberExpression.callee"(/** @type {any} */ node) {
        if (node.computed || !SAFE_METHODS.has(node.property.name)) forbid(node, "method", sourceCode.getText(node.property));
      },
      "ForOfStatement:not([right.callee.name=items]), ArrayPattern, :not(ObjectExpression) > SpreadElement, YieldExpression":
        (/** @type {any} */ node) => forbid(node, "iterator"),
      "NewExpression[callee.name=/^Safe/][arguments.length>0]": (/** @type {any} */ node) => forbid(node, "iterator"),
    };
  },
};
