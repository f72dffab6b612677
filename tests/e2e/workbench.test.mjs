// The workbench: the table, runs of a selection, a test's last runs, and one repair for the suite.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { PASSWORD, serveDesk } from '../support/desk.mjs';
import { eventually, launch } from '../support/extension.mjs';
import { openTest, runToEnd, testRow, titles } from '../support/screens.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const [{ browser, site }, desk] = await Promise.all([suite(), serveDesk()]);
after(() => desk.close());
const { send } = browser;

async function record(title, url, act) {
  await browser.context.clearCookies();
  const { test: recorded, page } = await browser.recordOn(url, act);
  await send({ operation: 'label', id: recorded.id, title, tags: [title.split(' ')[0]] });
  await page.close();
  return recorded.id;
}

async function benchFor(query) {
  const bench = await browser.workbench();
  await bench.getByLabel('Search tests').fill(query);
  return bench;
}

test('fresh recordings that log in run by the defaults, while the workbench stays in front', async () => {
  for (const name of ['kim', 'lee']) {
    await record(`Desk as ${name}`, `${desk.origin}/login`, async (user, page) => {
      await user.fill('[name=user]', name);
      await user.fill('[name=password]', PASSWORD);
      await user.click('button');
      await page.getByText('Alpha order').waitFor();
    });
  }
  const bench = await browser.workbench();
  desk.changes();
  await button(bench, 'Run 2 tests').click();
  await assertAccessible(bench);
  const ended = runToEnd(bench, button(bench, 'Start'));
  await expect(bench.getByText(/^Step \d of 4: /)).toBeVisible();
  assert.equal(await bench.evaluate(async () => (await chrome.tabs.getCurrent()).active), true);
  assert.equal(await ended, '2 passed, 0 failed.');
  assert.deepEqual(desk.changes(), ['login kim', 'login lee']);
  await expect(testRow(bench, 'Desk as kim')).toContainText(/Passed\s*just now/);
  assert.doesNotMatch(JSON.stringify(await browser.control.evaluate(() => chrome.storage.local.get(null))), new RegExp(PASSWORD));
});

test("a failed run shows its trace, a test that flips is flaky, and the table sorts and filters by that", async () => {
  const deploy = isSound => site.put('/charge', isSound ? 'Taken' : undefined);
  const pay = site.put('/pay', `<button onclick="fetch('/charge?card=4111', { method: 'POST' }).then(({ ok }) => ok ? (this.nextSibling.textContent = 'Payment taken') : total.add())">Pay</button><p role="status"></p>`);
  deploy(true);
  await record('Shop look', site.put('/look', '<div><span></span><span onclick="this.remove()" style="padding: 9px"></span></div>'), user => user.click('span >> nth=1'));
  await record('Shop pay', pay, async (user, page) => (await user.click('button'), page.getByText('Payment taken').waitFor()));
  await browser.pass();
  deploy(false);
  const bench = await benchFor('shop');
  assert.equal(await runToEnd(bench, button(bench, 'Run 2 tests')), '1 passed, 1 failed.');
  await expect(bench.getByText('2 tests', { exact: true })).toBeVisible();
  await button(bench, 'Show the failed').click();
  await expect(titles(bench)).toHaveText(['Shop pay']);
  const details = await openTest(bench, 'Shop pay');
  await expect(details.locator('.cause')).toContainText(/POST .*\/charge\?card=\*\*\*: 404[^]*total is not defined/);
  await expect.poll(() => details.getByAltText('The page after Step 2').evaluate(image => image.naturalWidth)).toBeGreaterThan(300);
  await assertAccessible(bench);
  await details.getByRole('radio').first().check();
  await expect(details.getByAltText('The page after Step 1')).toBeVisible();

  deploy(true);
  await browser.stopWorker();
  assert.equal(await runToEnd(bench, button(details, 'Run')), '1 passed, 0 failed.');
  await expect(details.getByRole('group', { name: 'Last runs' }).locator('.result')).toHaveText(['Passed', 'Failed', 'Passed']);
  await button(details, 'Close').click();
  await bench.getByLabel('Show').selectOption('Flaky');
  await expect(titles(bench)).toHaveText(['Shop pay']);
  await bench.getByLabel('Show').selectOption('With fragile steps');
  await expect(titles(bench)).toHaveText(['Shop look']);
  await bench.getByLabel('Show').selectOption('All tests');
  await button(bench, 'Flakiness').click();
  await expect(titles(bench)).toHaveText(['Shop pay', 'Shop look']);
  await button(bench, 'Flakiness').click();
  await expect(titles(bench)).toHaveText(['Shop look', 'Shop pay']);
});

test('a heal is offered to the tests that use its element on that page, and can be undone', async () => {
  const deploy = label => site.put('/profile', `<form><input name="city" aria-label="${label}"><input name="zip" aria-label="Zip"></form>`);
  const ids = [];
  for (const city of ['Oslo', 'Lima', 'Rome']) ids.push(await record(`Move to ${city}`, deploy('City'), user => user.fill('[name=city]', city)));
  ids.push(await record('Move the office', site.put('/office', '<form><input name="city" aria-label="City"><input name="zip" aria-label="Zip"></form>'), user => user.fill('[name=city]', 'Bern')));
  const names = () => Promise.all(ids.map(async id => (await send({ operation: 'read', id })).test.steps[1].target.fingerprint.name));
  deploy('City or town');
  const bench = await benchFor('move');
  const details = await openTest(bench, 'Move to Oslo');
  await runToEnd(bench, button(details, 'Run'));
  await button(details, 'Accept all 1').click();
  const offer = bench.getByRole('region', { name: 'Repair other tests' });
  await expect(offer.getByRole('checkbox')).toHaveCount(2);
  await assertAccessible(bench);
  await offer.getByLabel('Move to Rome').uncheck();
  await button(offer, 'Repair them too').click();
  await expect.poll(names).toEqual(['City or town', 'City or town', 'City', 'City']);
  await send({ operation: 'open', id: ids[3] });
  await button(bench, 'Undo').click();
  await expect.poll(names).toEqual(['City or town', 'City', 'City', 'City']);
});

test('a first install opens the welcome page, in a browser that someone can see', async () => {
  const seen = await launch({ flags: ['--user-agent=Chrome'] });
  try {
    const welcome = await eventually(() => seen.context.pages().find(page => page.url().endsWith('/welcome.html')), 'the welcome page opened');
    await assertAccessible(welcome);
    await welcome.getByRole('link', { name: 'Open the workbench' }).click();
    await expect(welcome.getByText('No tests yet')).toBeVisible();
  } finally {
    await seen.close();
  }
});
