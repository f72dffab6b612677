// How soon the popup is drawn, and how soon the workbench answers a filter.
import assert from 'node:assert/strict';
import { inTurns, median, under } from './measure.mjs';
import { form } from './pages.mjs';

/** A word that only titles have. A number would match the site too. */
const team = number => `team-${'abcdefghi'[number % 9]}`;

/** From the start of a popup's load to the paint of its largest text. It is read from another page of the extension. */
async function drawn(browser, file, words) {
  const { time, text } = await browser.control.evaluate(async popup => {
    const pause = ms => new Promise(resolve => setTimeout(resolve, ms));
    await chrome.action.setPopup({ popup });
    await chrome.action.openPopup();
    await pause(600);
    const [view] = chrome.extension.getViews({ type: 'popup' });
    const paints = await new Promise(resolve => new view.PerformanceObserver(resolve).observe({ type: 'largest-contentful-paint', buffered: true }));
    const { startTime, element } = paints.getEntries().at(-1);
    const text = element.closest('main').textContent;
    view.close();
    await pause(400);
    return { time: startTime, text };
  }, file);
  assert.match(text, words);
  return time;
}

export default async function* screens({ browser, site }) {
  const { test } = await browser.recordOn(site.put('/form', form.html), form.fill);
  // A person's popup has no debugger in it, which would slow its start.
  delete process.env.PW_CHROMIUM_ATTACH_TO_OTHER;
  const { popup, plain } = await inTurns(11, {
    popup: () => drawn(browser, 'popup.html', /20 steps.*getByRole/s),
    plain: () => drawn(browser, 'welcome.html', /Record/),
  });
  yield under('Popup drawn, with a test of 20 steps', median(popup), 100, 'ms');
  yield { work: 'A popup with no script at all, drawn', ours: median(plain), unit: 'ms' };

  await browser.send({ operation: 'restore', text: Array.from({ length: 1000 }, (_, at) => JSON.stringify({ ...test, id: `test-${at}`, title: `Order ${at} of ${team(at)}` })).join('\n') });
  const bench = await browser.workbench();
  await bench.getByRole('button', { name: /^Order \d/ }).first().waitFor({ timeout: 120_000 });
  const { filter } = await inTurns(21, {
    // From the input event to the frame after the one that shows its rows.
    filter: round => bench.getByRole('searchbox').evaluate(async (box, text) => {
      const [start, frame] = [performance.now(), () => new Promise(requestAnimationFrame)];
      Object.assign(box, { value: text }).dispatchEvent(new Event('input', { bubbles: true }));
      do await frame(); while (![...document.querySelectorAll('tbody .name button')].every(name => name.textContent.includes(text)));
      await frame();
      return performance.now() - start;
    }, team(round)),
  });
  yield under('Workbench filtered, with 1,000 tests', median(filter), 100, 'ms');
}
