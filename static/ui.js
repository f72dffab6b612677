// Starts the page that the body names. If the wasm fails, the page says so and offers to start again.
/** @param {string} reason */
globalThis.reenactFailed = reason => {
  globalThis.reenactFailed = () => {};
  const notice = /** @type {HTMLTemplateElement} */ (document.querySelector('template')).content;
  notice.querySelector('code')?.append(reason);
  document.body.replaceChildren(notice);
};
addEventListener('error', event => event.error && globalThis.reenactFailed(event.message));
wasm_bindgen({ module_or_path: globalThis.reenactModule ?? 'ui.wasm' })
  .then(() => wasm_bindgen.start(document.body.dataset.page))
  .catch(error => globalThis.reenactFailed(String(error)));
