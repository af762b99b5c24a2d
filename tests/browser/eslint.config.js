import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-unused-vars": ["error", { argsIgnorePattern: "^_" }], "prefer-const": "error" } },
  {
    files: ["assets/js/**"],
    languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } },
    rules: { "no-restricted-properties": ["error", ...MARKUP_SINKS.map((property) => ({ property }))] },
  },
  { files: ["templates/runners/*.cjs"], languageOptions: { globals: globals.node } },
  { files: ["tests/browser/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
