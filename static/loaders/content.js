// Starts the content crate, once per document. Where a page's policy forbids wasm, the twin is injected next.
try {
  wasm_bindgen.initSync({ module: Uint8Array.fromBase64(WASM_BASE64) });
  wasm_bindgen.start();
  globalThis.reenactStarted = true;
} catch (error) {
  if (/** @type {Error} */ (error).name !== 'CompileError') throw error;
}
