// Starts the page that the body names.
wasm_bindgen({ module_or_path: 'ui.wasm' }).then(() => wasm_bindgen.start(document.body.dataset.page));
