// Lints all JavaScript in the repository. ESLint runs from the root, so the patterns start there.
import js from "@eslint/js";
import globals from "globals";

const SET_AS_TEXT = "Users' text must stay text: build nodes with h() from web/shell/dom.js.";

export default [
  { ignores: ["**/target/", ".tools/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { ignores: ["web/**"], languageOptions: { globals: globals.node } },
  { files: ["web/**", "tests/browser/**"], languageOptions: { globals: globals.browser } },
  { files: ["web/sw.js"], languageOptions: { globals: globals.serviceworker } },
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
];
