// The wasm is embedded and started at once: Chrome wants the listeners added in the worker's first turn.
wasm_bindgen.initSync({ module: Uint8Array.fromBase64(WASM_BASE64) });
wasm_bindgen.start();
