// Runs first in every page: makes it repeatable, lists what a person could use, and reads its state.
(() => {
  let seed = 7;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  // Or AdminLTE's demo script shows an alert, on a timer and only on the first visit.
  localStorage['AdminLTE:Demo:MessageShowed'] = Number.MAX_SAFE_INTEGER;

  const listening = new WeakSet();
  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    if (/^(click|mousedown|pointerdown)$/.test(type) && this instanceof Element && this !== document.body) listening.add(this);
    return listen.call(this ?? window, type, ...rest);
  };

  const everything = root => [...root.querySelectorAll('*')].flatMap(e => (e.shadowRoot ? [e, ...everything(e.shadowRoot)] : [e]));
  const isText = e => !e.readOnly && (e.isContentEditable || e.matches('textarea, input:not([type]), [type=text], [type=search], [type=email], [type=number], [type=tel]'));
  const leaves = e => { const link = e.closest('a[href]'); return link && (link.target || link.download || (link.origin !== location.origin && link.protocol !== 'javascript:')); };

  function kindOf(e) {
    const { cursor } = getComputedStyle(e);
    if (e.disabled || leaves(e) || e.closest('[data-monkey-skip]') || e.matches('[type=file], [type=color], [type=password], iframe')) return null;
    if (e.matches('select:not([multiple], [size])')) return 'choose';
    if (isText(e)) return e.parentElement?.isContentEditable ? null : 'type';
    if (/move|grab/.test(cursor) || e.matches('[role=slider], [draggable=true], .ui-draggable-handle, .ui-sortable-handle, .ui-slider-handle')) return 'drag';
    if (e.matches('a[href], button, input, summary, option, [role=option], [role=tab], [role=menuitem]')) return 'click';
    if (e.onclick && e.querySelectorAll('*').length < 8) return 'click';
    return !e.children.length && (cursor === 'pointer' || listening.has(e) || listening.has(e.parentElement)) ? 'click' : null;
  }

  const known = new WeakSet();
  window.monkey = {
    results: [],
    /** What is in view and on top. `fresh` marks what has appeared since the last call. */
    targets: () => everything(document).flatMap(e => {
      const box = e.getClientRects()[0];
      if (!box || box.width < 4 || box.height < 4) return [];
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
      const kind = e.contains(e.getRootNode().elementFromPoint(x, y)) && kindOf(e);
      if (!kind) return [];
      const fresh = !known.has(e);
      known.add(e);
      return [{ kind, x, y, fresh, inMenuBar: !!e.closest('nav, aside, header'), what: `${e.localName} ${e.textContent.trim().slice(0, 24)}` }];
    }),
    /** Focus and scrolling are no state, but they decide what a grid draws. */
    rewind() {
      document.activeElement?.blur();
      for (const e of everything(document)) if (e.scrollTop) e.scrollTo({ top: 0, behavior: 'instant' });
    },
    state: (root = document.querySelector('[data-monkey-state]') ?? document.body) => ({
      address: location.pathname + location.search,
      text: root.innerText.split(/\s*\n\s*/),
      fields: everything(root).filter(e => e.matches('input, textarea, select')).map(e => (/checkbox|radio/.test(e.type) ? e.checked : e.value)),
      chosen: everything(root).filter(e => e.matches('[aria-checked=true], [aria-pressed=true], .selected, .clicked')).map(e => e.textContent.trim().slice(0, 40)),
      results: window.monkey.results,
    }),
  };
})();
