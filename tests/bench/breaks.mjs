// The ways to break a flow: each kind of request that it makes gets a 500, and each of its gestures reaches no handler.

const MARK = 'gesture on ';

/** Runs in the page. Tells of each press and each Enter, and keeps the one numbered `dead` from the page. */
function watchGestures({ dead, mark }) {
  let isDead = false;
  const begins = event => {
    const target = event.composedPath()[0];
    // A click into a text field only moves the caret.
    const isText = target.isContentEditable || target.matches('textarea, input:is(:not([type]), [type=text], [type=password], [type=search]):not([role=listbox], [role=combobox])');
    isDead = false;
    if (event.type === 'keydown' ? event.key !== 'Enter' : isText) return;
    sessionStorage.gestures = Number(sessionStorage.gestures ?? 0) + 1;
    isDead = Number(sessionStorage.gestures) === dead;
    console.debug(`${mark}<${target.localName}> ${target.textContent.trim().slice(0, 20)}`);
  };
  for (const type of ['pointerdown', 'keydown']) addEventListener(type, begins, true);
  for (const type of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'keydown', 'keypress', 'keyup', 'beforeinput', 'input', 'change', 'focus', 'focusin']) {
    addEventListener(type, event => {
      // What a later step types is not this gesture's.
      if (!isDead || (event.inputType && !/Paragraph|LineBreak/.test(event.inputType))) return;
      event.stopPropagation();
      if (type === 'click' || type === 'keydown') event.preventDefault();
    }, true);
  }
}

async function withGestures(context, dead, replay) {
  const gestures = [];
  const note = message => message.text().startsWith(MARK) && gestures.push(message.text());
  const script = await context.addInitScript(watchGestures, { dead, mark: MARK });
  context.on('console', note);
  const result = await replay();
  context.off('console', note);
  await script.dispose();
  return { gestures, result };
}

/** A request's method and path without ids, unless it is another site's, for a page's own files, or a redirect's, which cannot be routed. */
function kindOf(request, origin) {
  const url = new URL(request.url());
  const isApps = ['fetch', 'xhr', 'document', 'eventsource'].includes(request.resourceType());
  return url.origin === origin && isApps && !request.redirectedFrom() ? `${request.method()} ${url.pathname.replace(/[^/]*\d[^/]*/g, '*')}` : null;
}

/** Finds the breaks by one `replay`. A break's `during` says whether the flow came to it, and what its argument returned. */
export async function breaksOf(context, origin, replay) {
  const kinds = new Set();
  const note = request => kinds.add(kindOf(request, origin));
  context.on('request', note);
  const { gestures } = await withGestures(context, 0, replay);
  context.off('request', note);
  kinds.delete(null);

  const failing = kind => async run => {
    let wasMet = false;
    await context.route(`${origin}/**`, route => {
      if (kindOf(route.request(), origin) !== kind) return route.fallback();
      wasMet = true;
      return route.fulfill({ status: 500, body: 'Internal Server Error' });
    });
    const result = await run();
    await context.unrouteAll({ behavior: 'ignoreErrors' });
    return { wasMet, result };
  };
  const deadening = number => async run => {
    const { gestures: met, result } = await withGestures(context, number, run);
    return { wasMet: met.length >= number, result };
  };
  return [...[...kinds].map(kind => ({ label: kind, during: failing(kind) })), ...gestures.map((label, at) => ({ label, during: deadening(at + 1) }))];
}
