// One piece of work that waits on a page holds up no other, and what goes wrong unseen is in the diagnostics.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentSuite } from '../support/agent-suite.mjs';
import { outFolder } from '../support/extension.mjs';
import { button, expect } from '../support/suite.mjs';

const { browser, agent, site, automatic, open } = await agentSuite();

test('Record on a tab with an open alert holds up neither the popup, nor an agent, nor Stop', async () => {
  const { page, tabId } = await open('<h1>Orders</h1>');
  const opened = page.waitForEvent('dialog');
  await page.evaluate(() => void setTimeout(() => alert('Saved')));
  const dialog = await opened;
  let started;
  const starting = browser.ask({ operation: 'record', tabId }).then(reply => (started = reply));
  assert.equal((await browser.send({ operation: 'info' })).state, 'idle');
  assert.ok((await agent.run({ action: 'getTestStatus' })).history);
  assert.equal(started, undefined);
  await browser.send({ operation: 'stop' });
  assert.equal((await starting).ok, false);
  await dialog.dismiss();
  assert.equal((await browser.send({ operation: 'info' })).state, 'idle');
});

test('an Undo that ends during a replay does not stop that replay', async () => {
  await automatic();
  const { page } = await open(`<input aria-label="City" value="Oslo">
    <script>addEventListener('input', ({ target }) => { for (const end = Date.now() + 800; target.value === 'Oslo' && Date.now() < end;); })</script>`);
  await agent.run({ action: 'input', path: '//input', value: 'Lima' });
  const steps = [{ action: 'navigate', path: site.put('/other', '<p>Done</p>').replace(site.origin, site.otherOrigin) }, { action: 'wait', ms: 4000 },
    { action: 'assert', path: '//p', assertionType: 'equals', expected: 'Done' }];
  const ended = [];
  await Promise.all([browser.send({ operation: 'undoAgent' }).then(() => ended.push('undo')), browser.pass({ steps }).then(() => ended.push('replay'))]);
  assert.deepEqual([ended, await page.getByLabel('City').inputValue()], [['undo', 'replay'], 'Oslo']);
});

test('the options page copies diagnostics, with a dropped error and without its secrets', async () => {
  await browser.context.serviceWorkers()[0].evaluate(() => {
    const real = chrome.scripting.unregisterContentScripts;
    chrome.scripting.unregisterContentScripts = () => {
      chrome.scripting.unregisterContentScripts = real;
      return Promise.reject(new Error('Refused at https://ada:plum-Tiger-88@shop.test/reset?token=t0k3n'));
    };
  });
  const { page } = await browser.recordOn(site.put('/login', '<input type="password" aria-label="Password"><textarea></textarea>'), user => user.fill('input', 'plum-Tiger-88'));
  await browser.control.bringToFront();
  await button(browser.control, 'Copy diagnostics').click();
  await expect(browser.control.locator('.messages')).toContainText('Copied the diagnostics.');
  await browser.control.screenshot({ path: `${outFolder('responsive')}/diagnostics.png` });
  await page.bringToFront();
  await page.locator('textarea').press('Control+v');
  const text = await page.locator('textarea').inputValue();
  assert.match(text, /^Reenact \d[^]*Chrome\/[^]*Refused at https:\/\/shop\.test/);
  assert.doesNotMatch(text, /plum-Tiger|t0k3n|ada/);
});

test('a click in a frame is recorded although the page around it is busy for seconds', async () => {
  site.put('/pay', `<style>body { margin: 0 !important }</style><button style="width: 300px; height: 150px">Pay</button>`);
  const url = site.put('/busy', `<iframe title="Payment" src="${site.otherOrigin}/pay"></iframe>`);
  const { test: recorded } = await browser.recordOn(url, async (user, page) => {
    const { x, y } = await page.locator('iframe').boundingBox();
    await page.evaluate(() => void setTimeout(() => { for (const end = Date.now() + 6000; Date.now() < end;); }));
    await page.mouse.click(x + 50, y + 50);
  });
  assert.deepEqual(recorded.steps.map(({ action }) => action), ['navigate', 'click']);
});
