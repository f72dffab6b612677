// Runs at the start of each document while a recording is on. It listens ahead of the page's own scripts and keeps
// what it hears until the content script takes over, or removes itself if the tab is not part of the recording.
(() => {
  const types = ['pointerdown', 'pointerup', 'click', 'keydown', 'beforeinput', 'input'];
  /** @param {Event} event */
  const hear = event => (stub.forward ? stub.forward(event) : stub.missed.push(event));
  /** @type {Stub} */
  const stub = { missed: [], remove: () => types.forEach(type => removeEventListener(type, hear, true)) };
  globalThis.reenactStub = stub;
  types.forEach(type => addEventListener(type, hear, { capture: true, passive: true }));
  chrome.runtime.sendMessage({ operation: 'hello' }).then(reply => reply?.recording || stub.remove(), stub.remove);
})();
