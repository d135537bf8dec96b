import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["assets/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["browser/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
