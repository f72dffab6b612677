// The popup's first script. It starts what takes longest while the page is still loading: compiling the wasm, and the
// first questions to the background. An answer is good until the background says that something has changed.
globalThis.reenactModule = WebAssembly.compileStreaming(fetch('popup.wasm'));
const forgetAnswers = () => Object.assign(globalThis, { reenactAnswers: {} });
forgetAnswers();
chrome.storage.session.onChanged.addListener(forgetAnswers);
for (const request of [
  { operation: 'info' },
  { operation: 'steps', offset: 0, limit: 100 },
  { operation: 'preview' },
  { operation: 'settings', settings: null },
]) {
  globalThis.reenactAnswers[JSON.stringify(request)] = chrome.runtime.sendMessage(request);
}
