// The time that recording adds to a click and to a key, as the page's own thread feels it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { quantile, median, under } from './measure.mjs';
import { table } from './pages.mjs';

const FRAME_MS = 1000 / 60;
const GESTURES = 60;

/** How long the page's thread ran scripts, any world's, from before a gesture until it has been quiet. */
async function costs(browser, url, record) {
  const page = await browser.open(url);
  const cdp = await browser.context.newCDPSession(page);
  await cdp.send('Performance.enable');
  const busy = async () => 1000 * (await cdp.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ScriptDuration').value;
  if (record) await browser.send({ operation: 'record', tabId: await browser.tabOf(page) });
  const times = { click: [], key: [] };
  async function spend(kind, act) {
    const before = await busy();
    await act();
    await sleep(60);
    times[kind].push((await busy()) - before);
  }
  for (let at = 0; at < GESTURES; at++) {
    const target = page.locator(`tr:nth-child(${1 + (at % 15)}) ${['button', '[type=checkbox]', '[placeholder]'][Math.floor(at / 15) % 3]}`);
    const { x, y } = await target.boundingBox();
    await page.mouse.move(x + 5, y + 5);
    await spend('click', async () => {
      await page.mouse.down();
      await page.mouse.up();
    });
    if (at >= 30 && at < 45) for (const key of 'note') await spend('key', () => page.keyboard.press(key));
  }
  if (record) assert.ok((await browser.send({ operation: 'stop' })).test.steps.length > GESTURES);
  await page.close();
  return times;
}

export default async function* recording({ browser, site }) {
  for (const repeated of [false, true]) {
    const url = site.put('/table', table(10_000, repeated));
    const [plain, recorded] = [await costs(browser, url, false), await costs(browser, url, true)];
    for (const kind of ['click', 'key']) {
      yield under(`Added to a ${kind}, 10k elements, ${repeated ? 'repeated' : 'unique'} labels, 95th percentile`, quantile(recorded[kind], 0.95) - median(plain[kind]), FRAME_MS, 'ms');
    }
  }
}
