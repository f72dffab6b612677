// Starts the content crate, once per document. Where a page's policy forbids wasm, the twin is injected next.
try {
  boot();
  globalThis.reenactStarted = true;
} catch (error) {
  if (/** @type {Error} */ (error).name !== 'CompileError') throw error;
}
