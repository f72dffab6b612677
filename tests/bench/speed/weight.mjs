// The size of the content wasm, and how soon the popup is drawn.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { inTurns, median, under } from './measure.mjs';
import { form } from './pages.mjs';

export default async function* weight({ browser, site }) {
  const script = fs.readFileSync(new URL('../../../dist/content.js', import.meta.url), 'utf8');
  yield under('Content wasm', Buffer.from(script.match(/WASM_BASE64 = '([^']+)'/)[1], 'base64').length / 1000, 400, 'KB');

  await browser.recordOn(site.put('/form', form.html), form.fill);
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
}
