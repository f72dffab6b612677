// Runs in the page's own world around an agent's step that may not use the clipboard. For two seconds it turns the
// page's clipboard calls down. Its value says whether it has turned one down since it last ran.
(() => {
  // An earlier copy stays on longer, and cancels this event if it has something to report.
  const asking = new CustomEvent('reenact:clipboard', { cancelable: true, detail: { heard: false } });
  const refusedOne = !dispatchEvent(asking);
  if (asking.detail.heard) return refusedOne;
  const stop = new AbortController();
  let refused = false;
  let timer = setTimeout(() => stop.abort(), 2000);
  addEventListener('reenact:clipboard', event => {
    /** @type {CustomEvent} */ (event).detail.heard = true;
    if (refused) event.preventDefault();
    refused = false;
    clearTimeout(timer);
    timer = setTimeout(() => stop.abort(), 2000);
  }, stop);
  /** @type {(owner: any, name: string, refuses: (first: unknown) => boolean, refusal: () => unknown) => void} */
  const bar = (owner, name, refuses, refusal) => {
    const original = owner?.[name];
    if (!original) return;
    owner[name] = new Proxy(original, { apply: (call, self, args) => (refuses(args[0]) ? ((refused = true), refusal()) : Reflect.apply(call, self, args)) });
    stop.signal.addEventListener('abort', () => (owner[name] = original));
  };
  for (const name of ['read', 'readText', 'write', 'writeText']) {
    bar(globalThis.Clipboard?.prototype, name, () => true, () => Promise.reject(new DOMException('Reenact kept an agent from the clipboard.', 'NotAllowedError')));
  }
  bar(Document.prototype, 'execCommand', command => /^(copy|cut|paste)$/i.test(`${command}`), () => false);
  return false;
})();
