// Lints all JavaScript in the repository. ESLint runs from the root, so the patterns start there.
import js from "@eslint/js";
import globals from "globals";

const SET_AS_TEXT = "Users' text must stay text: build nodes with h() from web/ui/dom.js.";
const TYPED_REQUESTS = "Call the server through web/net/api.js, whose routes are checked against the server's.";

/** @param {string} files @param {string} regex @param {string} message */
const restrictImports = (files, regex, message) => ({
  files: [files],
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
});

export default [
  { ignores: ["**/target/", ".tools/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  { files: ["web/**", "tests/browser/**"], languageOptions: { globals: globals.browser } },
  { files: ["web/sw.js"], languageOptions: { globals: globals.serviceworker } },
  {
    files: ["web/boot.js"],
    languageOptions: { ecmaVersion: 2017, sourceType: "script" },
    rules: { "no-unused-vars": ["error", { caughtErrors: "none" }] },
  },
  { files: ["loadtest/**"], languageOptions: { globals: { __ENV: false, __ITER: false, __VU: false } } },
  {
    files: ["web/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: SET_AS_TEXT })),
      ],
    },
  },
  {
    files: ["web/**"],
    ignores: ["web/net/api.js", "web/console/request.js", "web/boot.js", "web/sw.js", "web/engine/engine.js"],
    rules: { "no-restricted-globals": ["error", { name: "fetch", message: TYPED_REQUESTS }] },
  },
  restrictImports("web/board/**", "^\\.\\./(?!ui/)", "The board imports nothing from the app: emit an event."),
  restrictImports("web/ui/**", "^\\.\\./", "The board imports ui/, so ui/ imports nothing from the app."),
];
