// The debugger runs this in a page's own world. React and jQuery listen at an outer element on behalf of inner ones, and
// only their own records tell which. Each of those is announced to the content script.
(() => {
  const TYPES = ['click', 'dblclick', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'contextmenu'];
  const PROPS = ['onClick', 'onDoubleClick', 'onMouseDown', 'onPointerDown', 'onContextMenu'];
  const { jQuery } = /** @type {any} */ (window);

  /** @param {Element} element */
  const announce = element => element.dispatchEvent(new Event('reenact:listens', { composed: true }));

  for (const node of /** @type {any[]} */ ([document, ...document.querySelectorAll(':not(a[href], button, input, option, head *)')])) {
    const keys = Object.keys(node);
    const props = node[keys.find(name => name.startsWith('__reactProps$')) ?? ''];
    if (props && PROPS.some(name => props[name])) announce(node);
    const events = keys.length > 0 && jQuery?._data?.(node, 'events');
    for (const { selector } of events ? TYPES.flatMap(type => events[type] ?? []) : []) {
      if (selector) jQuery(node).find(selector).get().forEach(announce);
    }
  }
})();
