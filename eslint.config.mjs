import js from '@eslint/js';
import globals from 'globals';

const page = { ...globals.browser, chrome: 'readonly' };

export default [
  { ignores: ['dist', 'target', '**/out'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['static/**'], languageOptions: { sourceType: 'script', globals: { ...page, wasm_bindgen: 'readonly', WASM_BASE64: 'readonly' } } },
  // The build joins these into one script.
  { files: ['static/loaders/*'], languageOptions: { globals: { makeGlue: 'readonly' } } },
  { files: ['static/loaders/{background,content}.js'], languageOptions: { globals: { boot: 'readonly' } } },
  { files: ['fixtures/**/*.js'], languageOptions: { globals: page } },
  { files: ['clients/node/**'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  // Exports carry these functions and call them. Some run in Node or k6, and some in the page.
  {
    files: ['crates/codegen/snippets/*.js'],
    languageOptions: { globals: { ...globals.browser, process: 'readonly' } },
    rules: { 'no-unused-vars': ['error', { varsIgnorePattern: '.' }] },
  },
  // Tests hand functions to the browser to run.
  { files: ['tests/**'], languageOptions: { globals: page } },
];
