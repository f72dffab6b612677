// The toast's Undo reverses the work that it shows, on the page that the work left, or nothing at all.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { outFolder } from '../support/extension.mjs';
import { button, expect } from '../support/suite.mjs';

const { browser, agent, site, automatic, open } = await agentSuite();
const shots = outFolder('undo');
/** The app keeps what its events told it in `saved`. */
const customer = (name, city) => `<h1>${name}</h1><input id="city" aria-label="City" value="${city}"><input id="note" aria-label="Note">
  <script>saved = {}; addEventListener('input', ({ target }) => (saved[target.id] = target.type === 'checkbox' ? target.checked : target.value))</script>`;
const saved = page => page.evaluate('saved');
const type = (id, value) => ({ action: 'input', path: `//input[@id="${id}"]`, value });
const latest = async () => (await browser.send({ operation: 'info' })).agents.latest;
const undo = id => browser.ask({ operation: 'undoAgent', id });
const toastOf = (panel, did) => panel.getByRole('status').filter({ hasText: did });

async function runAll(...steps) {
  assert.equal((await agent.final(await agent.request('suggestions', { type: 'suggestion', steps }))).status, 'executed');
}

test('Undo restores every kind of field, and claims no more', async () => {
  await automatic();
  const { page } = await open(`${customer('Ada', 'Oslo')}<select id="size" aria-label="Size"><option>S<option>L</select><input id="day" type="date" aria-label="Day" value="2020-01-02">
    <label><input id="gift" type="checkbox">Gift</label><label><input id="fast" type="checkbox" hidden checked>Fast</label>`);
  const panel = await browser.panel();
  await runAll(type('city', 'Lima'), type('note', 'Call'), type('city', 'Quito'), type('day', '2021-03-04'), { action: 'select', path: '//select', value: 'L' },
    { action: 'check', path: '//input[@id="gift"]', value: true }, { action: 'check', path: '//input[@id="fast"]', value: false });
  await expect(button(toastOf(panel, '7 steps'), 'Undo')).toBeVisible();
  await button(toastOf(panel, '7 steps'), 'Undo').click();
  await expect(panel.locator('.messages')).toContainText('The 6 fields have their earlier values again.');
  assert.deepEqual(await saved(page), { city: 'Oslo', note: '', day: '2020-01-02', size: 'S', gift: false, fast: true });
  await panel.screenshot({ path: `${shots}/restored.png` });
});

test('Undo takes a tab back from an address that the agent opened', async () => {
  await automatic();
  const { page } = await open(customer('Ada', 'Oslo'));
  const [panel, address] = [await browser.panel(), page.url()];
  await agent.run({ action: 'navigate', path: site.put('/elsewhere', '') });
  await button(toastOf(panel, 'Open'), 'Undo').click();
  await expect(page).toHaveURL(address);
  await expect(panel.locator('.messages')).toContainText('back at its earlier address');
});

test('Undo is withdrawn when the tab leaves the page, and writes nothing into the next', async () => {
  await automatic();
  const other = site.put('/ben', customer('Ada', 'Lima'));
  const { page } = await open(customer('Ada', 'Oslo'));
  const [panel, address] = [await browser.panel(), page.url()];
  const moves = [() => page.goto(other), () => page.goto(other.replace(site.origin, site.otherOrigin)), () => page.reload(), () => page.evaluate(() => history.pushState(null, '', '?id=2'))];
  for (const move of moves) {
    await page.goto(address);
    await agent.run(type('city', 'Lima'));
    await expect(button(toastOf(panel, 'Lima'), 'Undo')).toBeVisible();
    await move();
    const before = await saved(page);
    await expect(toastOf(panel, 'Lima')).toContainText('cannot be undone');
    assert.deepEqual([(await undo()).ok, await saved(page)], [false, before]);
  }
});

test('Undo leaves alone a value that was changed since, and another record in the same fields', async () => {
  await automatic();
  const changes = [
    page => page.getByLabel('City').fill('Cusco'),
    page => page.getByRole('heading').evaluate(heading => (heading.textContent = 'Ben')),
    page => page.getByLabel('Note').evaluate(note => (note.value = 'About Ben')),
    page => page.getByLabel('City').evaluate(city => city.replaceWith(city.cloneNode())),
  ];
  for (const change of changes) {
    const { page, tabId } = await open(customer('Ada', 'Oslo'));
    await agent.run({ ...type('city', 'Lima'), tabId });
    await change(page);
    const before = await saved(page);
    assert.equal((await undo()).error?.message, 'Nothing was undone. The page is no longer as the agent left it.');
    assert.deepEqual([await saved(page), (await latest()).undoable], [before, false]);
  }
});

test('Undo is not offered for an order, or for work that changed nothing', async () => {
  await automatic();
  const { page } = await open(`<form action="${site.put('/thanks', 'Ordered')}"><input id="count" name="count" aria-label="Count" value="1"><button>Order</button></form>`);
  const panel = await browser.panel();
  for (const step of [{ action: 'hover', path: '//button' }, type('count', '1')]) {
    await agent.run(step);
    assert.equal((await latest()).undoable, false, step.action);
  }
  await runAll(type('count', '5'), { action: 'click', path: '//button' });
  await expect(toastOf(panel, 'Click "Order"')).toContainText('cannot be undone');
  await expect(button(toastOf(panel, 'Click "Order"'), 'Undo')).toHaveCount(0);
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/order.png` });
  assert.equal((await undo()).ok, false);
  await expect(page).toHaveURL(/thanks\?count=5/);
});

test('Undo for earlier work does not reverse later work', async () => {
  await automatic();
  const { page } = await open(customer('Ada', 'Oslo'));
  await agent.run(type('city', 'Lima'));
  const shown = await latest();
  await agent.run(type('note', 'Call'));
  assert.match((await undo(shown.id)).error.message, /something else since/);
  assert.deepEqual(await saved(page), { city: 'Lima', note: 'Call' });
  await undo((await latest()).id);
  assert.deepEqual(await saved(page), { city: 'Lima', note: '' });
});

test('a recording that holds the agent\'s step replays to the value that Undo restored', async () => {
  await automatic();
  const { page, tabId } = await open(customer('Ada', 'Oslo'));
  await browser.send({ operation: 'record', tabId });
  await agent.run(type('city', 'Lima'));
  assert.equal((await undo()).ok, true);
  const { test: recorded } = await browser.send({ operation: 'stop' });
  await browser.pass(recorded, { tabId });
  assert.deepEqual(await saved(page), { city: 'Oslo' });
});
