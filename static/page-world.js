// Runs in the page's own world while its tab is recorded, for the two things that no content script can see:
// the answers to dialogs, and files chosen through an input that is not in the document.
(() => {
  /** A page may have an `Event` of its own. @param {string} type @param {object} [detail] */
  const announce = (type, detail) => {
    const event = document.createEvent('CustomEvent');
    event.initCustomEvent(type, false, true, detail);
    return dispatchEvent(event);
  };
  // An earlier copy cancels this event.
  if (!announce('reenact:here')) return;
  const stop = new AbortController();
  addEventListener('reenact:here', event => event.preventDefault(), stop);
  addEventListener('reenact:stop', () => stop.abort(), stop);
  /** @param {object} detail */
  const tell = detail => announce('reenact:saw', detail);

  /** @type {(owner: any, name: string, after: (self: any, args: unknown[], result: unknown) => void) => void} */
  const watch = (owner, name, after) => {
    const original = owner[name];
    const watched = new Proxy(original, {
      apply(target, self, args) {
        const result = Reflect.apply(target, self, args);
        after(self, args, result);
        return result;
      },
    });
    owner[name] = watched;
    stop.signal.addEventListener('abort', () => owner[name] === watched && (owner[name] = original));
  };

  for (const name of /** @type {const} */ (['alert', 'confirm', 'prompt'])) {
    // A page's own replacement opens no dialog.
    if (!`${window[name]}`.includes('[native code]')) continue;
    watch(window, name, (_, [message], answer) => tell({ message: `${message ?? ''}`, answer }));
  }
  /** @param {HTMLInputElement} input */
  const awaitFiles = input => {
    if (input.type !== 'file') return;
    input.addEventListener('input', () => input.isConnected || tell({ files: [...(input.files ?? [])] }), { once: true, signal: stop.signal });
  };
  watch(HTMLElement.prototype, 'click', awaitFiles);
  watch(HTMLInputElement.prototype, 'showPicker', awaitFiles);
})();
