// How soon the popup is drawn, and how soon the workbench answers a filter.
import assert from 'node:assert/strict';
import { inTurns, median, under } from './measure.mjs';
import { form } from './pages.mjs';

/** A word that only titles have. A number would match the site too. */
const team = number => `team-${'abcdefghi'[number % 9]}`;

export default async function* screens({ browser, site }) {
  const { test } = await browser.recordOn(site.put('/form', form.html), form.fill);
  const { popup } = await inTurns(11, {
    // From the start of the popup's load to the paint of its largest text, which is the test's script or a step.
    async popup() {
      const page = await browser.popup();
      await page.getByText('20 steps').waitFor();
      await page.waitForTimeout(300);
      const { time, isTest } = await page.evaluate(() => new Promise(resolve => new PerformanceObserver(list => {
        const last = list.getEntries().at(-1);
        resolve({ time: last.startTime, isTest: !!last.element.closest('main') });
      }).observe({ type: 'largest-contentful-paint', buffered: true })));
      assert.ok(isTest);
      await page.close();
      return time;
    },
  });
  yield under('Popup drawn, with a test of 20 steps', median(popup), 100, 'ms');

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
