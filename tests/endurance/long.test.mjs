// Recording at the limits: 10,000 steps, and a page of 100 frames that never stop changing.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();

test('10,000 steps are recorded in order, and the next is refused by name with nothing lost', async () => {
  const keys = ['ArrowUp', 'ArrowLeft', 'Escape', 'ArrowDown', 'F2'];
  const wanted = Array.from({ length: 9999 }, (_, at) => (at % 100 ? keys[at % keys.length] : 'click'));
  const url = site.put('/game', '<button onkeydown="return false">Play</button>');
  const { test: recorded } = await browser.recordOn(url, async (user, page) => {
    for (const [at, deed] of [...wanted, 'click', 'F2'].entries()) {
      await (deed === 'click' ? page.mouse.click(55, 50) : page.keyboard.press(deed));
      // No faster than it is stored, as with a person.
      if (at % 20 === 0) await browser.send({ operation: 'steps', limit: 1 });
    }
  });
  assert.deepEqual(recorded.steps.slice(1).map(({ action, value }) => value ?? action), wanted);
  assert.match((await browser.send({ operation: 'info' })).notice.message, /10,000/);
  await browser.stopWorker();
  assert.equal((await browser.send({ operation: 'read' })).test.steps.length, 10_000);
  await browser.send({ operation: 'dismiss' });
});

test('a page of 100 frames that change all the time is recorded and replayed', async () => {
  site.put('/tile', `<style>body { margin: 0 !important; overflow: hidden }</style><button onclick="top.postMessage(location.hash, '*')">Pick</button><ul style="margin: 0"></ul><script>
    const list = document.querySelector('ul');
    setInterval(() => (list.innerHTML = '<li>' + Math.random().toFixed(2) + '<li>' + Date.now() % 1000), 100)</script>`);
  const frame = at => `<iframe title="Tile ${at}" width="100" height="50" src="${at % 10 ? '' : site.otherOrigin}/tile#${at}"></iframe>`;
  const url = site.put('/wall', `<input aria-label="Note"><p id="picked"></p><script>onmessage = ({ data }) => /^#/.test(data) && picked.append(data)</script>
    ${Array.from({ length: 100 }, (_, at) => frame(at)).join('')}`);
  const { test: recorded, page } = await browser.recordOn(url, async user => {
    for (const at of [7, 50, 99]) await user.page.frameLocator(`[title="Tile ${at}"]`).locator('button').click({ timeout: 60_000 });
    await user.page.locator('input').pressSequentially('Done', { timeout: 60_000 });
  });
  await page.close();
  assert.deepEqual(recorded.steps.map(({ action }) => action), ['navigate', 'click', 'click', 'click', 'input']);
  await browser.pass({ ...recorded, assertions: [{ path: '//p', assertionType: 'equals', expected: '#7#50#99' }] }, { timeoutMs: 30_000 });
});
