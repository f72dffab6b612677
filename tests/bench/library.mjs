// How long the library and the editor take with 1,000 tests and a test of 10,000 steps.
import { launch } from '../support/extension.mjs';
import { servePages } from '../support/pages.mjs';

const [browser, site] = await Promise.all([launch(), servePages()]);
const { send } = browser;
const { test, page } = await browser.recordOn(site.put('/', '<button id="buy">Buy</button>'), user => user.click('button'));
const withSteps = (id, count) => JSON.stringify({ ...test, id, title: id, steps: Array(count).fill(test.steps[1]) });
await send({ operation: 'restore', text: Array.from({ length: 1000 }, (_, at) => withSteps(`test-${at}`, 20)).join('\n') });
await send({ operation: 'load', test: withSteps('long', 9900) });

async function measure(label, act, prepare = () => {}) {
  const times = [];
  for (let round = 0; round < 9; round++) {
    await prepare();
    const start = performance.now();
    await act();
    times.push(performance.now() - start);
  }
  console.log(`| ${label} | ${Math.round(times.sort((a, b) => a - b)[4])} ms |`);
}

console.log('| Work | Median of 9 |\n|---|---|');
await measure('Search 1,000 tests', () => send({ operation: 'library', query: 'test-73', limit: 50 }));
await measure('Open a test of 9,900 steps', () => send({ operation: 'open', id: 'long' }), () => send({ operation: 'open', id: 'test-1' }));
await measure('Show a page of its steps', () => Promise.all([send({ operation: 'info' }), send({ operation: 'steps', offset: 5000, limit: 100 })]));
await measure('Edit its first step', () => send({ operation: 'edit', edit: { kind: 'replace', at: 0, step: test.steps[0] } }));
await measure('Insert a step at its start', () => send({ operation: 'edit', edit: { kind: 'insert', at: 0, step: test.steps[1] } }));
await send({ operation: 'record', tabId: await browser.tabOf(page), at: 10_000 });
await measure('Record and store a click at its end', async () => {
  await page.mouse.click(55, 50);
  await send({ operation: 'info' });
});
await browser.close();
site.close();
