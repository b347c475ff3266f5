import js from "@eslint/js";
import globals from "globals";
import { EXEMPT } from "./scripts/js/exempt.js";
import { takenBuiltins } from "./scripts/js/taken-builtins.js";

const BUNDLES = "chrome_agent/injected/dist/*.js";
const NODE = ["*.js", "scripts/js/**", "tests/**/*.test.js"];

// esbuild appends a digit to a name that clashes with another.
const RENAMED = "[id.name=/\\d$/]";
const BUNDLE_TOP = "Program > ExpressionStatement > FunctionExpression > BlockStatement";

/** @type {import("eslint").Linter.Config[]} */
export default [
  { ignores: [...EXEMPT, ".*/", "dist/", "tests/libraries/dist/", "chrome_agent/injected/vendor/"] },
  {
    ignores: [BUNDLES],
    rules: { ...js.configs.recommended.rules, eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: NODE, languageOptions: { globals: globals.nodeBuiltin } },
  { ignores: NODE, languageOptions: { globals: globals.browser } },
  { files: ["**/extension/**/*.js"], languageOptions: { globals: { chrome: "readonly" } } },
  {
    files: ["chrome_agent/injected/src/{probe,tracker}/**/*.js"],
    languageOptions: { globals: { channel: "readonly", exitBundle: "readonly" } },
  },
  // A module that lacks an import, exempt or not, shows in its bundle: as an undefined name, or as a renamed
  // one if the browser has a global of that name.
  {
    files: [BUNDLES],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": ["error", { typeof: true }],
      "no-global-assign": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: `${BUNDLE_TOP} > FunctionDeclaration${RENAMED}, ${BUNDLE_TOP} > VariableDeclaration > ${RENAMED}`,
          message: "esbuild renamed this. Either an import of it is missing, or two modules declare it.",
        },
        {
          selector: `${BUNDLE_TOP} > VariableDeclaration > [id.name=/^__/]`,
          message: "esbuild added a helper, which calls built-ins that a page can replace.",
        },
      ],
    },
  },
  {
    files: ["chrome_agent/injected/dist/tracker.js"],
    plugins: { tracker: { rules: { "taken-builtins": takenBuiltins } } },
    rules: { "tracker/taken-builtins": "error" },
  },
];
