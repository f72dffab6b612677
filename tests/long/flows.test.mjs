// A test that a team can keep, made in the real side panel, on an app that is never reset.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { PASSWORD, serveDesk } from '../support/desk.mjs';
import { editorOf } from '../support/editor.mjs';
import { launch, outFolder } from '../support/extension.mjs';
import { choose, moreForTest, unfold } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const [browser, desk] = await Promise.all([launch(), serveDesk()]);
after(() => Promise.all([browser.close(), desk.close()]));
const [panel, pictures] = [await browser.panel(), outFolder('flows-panel')];
const { row, click, section, enter, forStep, ...editor } = editorOf(browser, panel);
const stored = async () => (await browser.send({ operation: 'read' })).test;
const shownPage = () => browser.context.pages().findLast(page => page.url().startsWith(desk.origin));

async function look(name) {
  await assertAccessible(panel);
  await panel.screenshot({ path: path.join(pictures, `${name}.png`), fullPage: true });
}

async function logIn(user) {
  await user.fill('[name=user]', 'kim');
  await user.fill('[name=password]', PASSWORD);
  await user.click('button');
}

async function createOrder(user, page, name) {
  await user.fill('[name=name]', name);
  await user.click('text=Create');
  return (await page.getByRole('status').innerText()).match(/\d+/)[0];
}

async function assertReplay(changes) {
  desk.changes();
  assert.match(await editor.replay(), /^Passed: \d+ steps?\./);
  assert.deepEqual(desk.changes(), changes);
}

test('Make variable follows the text into a later row, so the new order is the one that is cancelled', async () => {
  await editor.record('Cancel an order', `${desk.origin}/login`, async (user, page) => {
    await logIn(user);
    await createOrder(user, page, 'Beta order');
    await user.click('tr:has-text("Beta order") button');
    await page.getByRole('status').waitFor({ state: 'detached' });
  });
  desk.orders.set(900, 'Beta order');
  await editor.makeUnique('Beta order', 'ORDER');
  for (const offer of await button(panel, 'It is always the same').all()) await offer.click();
  await expect(row('Click Cancel')).toContainText('{{ORDER}}');
  await assertReplay(['login kim', 'create 1 Beta order U', 'cancel 1']);
  const before = await stored();
  await assertReplay(['login kim', 'create 1 Beta order U', 'cancel 1']);
  assert.deepEqual(await stored(), before);
  await click('Undo');
  await expect(row('Type Beta order')).toBeVisible();
  assert.equal((await stored()).format, 1);
  await click('Redo');
  await expect(row('Click Cancel')).toContainText('{{ORDER}}');
});

test('a number that the page made is offered as a variable, and a request in the teardown cleans up', async () => {
  await editor.record('View an order', `${desk.origin}/login`, async (user, page) => {
    await logIn(user);
    await user.click(`text="#${await createOrder(user, page, 'Gamma order')}"`);
    await page.locator('#name').waitFor();
  });
  await look('offer');
  await click('Store it as ORDER_ID');
  await expect(row('Click #{{ORDER_ID}}')).toBeVisible();
  await editor.add('Send a request', { Method: 'delete', Address: '/api/orders/{{ORDER_ID}}', Headers: 'X-Token: {{$cookie:token}}' });
  await look('request');
  await forStep('To teardown');
  await expect(panel.getByRole('group', { name: 'Teardown' })).toContainText('DELETE');
  await assertReplay(['login kim', 'create 1 Gamma order', 'view 1', 'delete 1']);
});

test('a new assertion that is false says so', async () => {
  await editor.pointAt('Add assertion', shownPage(), '#name');
  const form = panel.getByRole('region', { name: 'New assertion' });
  await form.getByLabel('Check that').selectOption('it has an attribute');
  await enter('Attribute', 'data-id');
  await expect(form.getByLabel('Expected')).toHaveValue('{{ORDER_ID}}');
  await expect(form.getByRole('status')).toHaveText('');
  await form.getByLabel('Opposite').check();
  await expect(form.getByRole('status')).toHaveText('This is false on the page as it is now.');
  await look('assertion');
  await form.getByLabel('Opposite').uncheck();
  await click('Add');
  await expect(row('data-id')).toBeVisible();
  await assertReplay(['login kim', 'create 1 Gamma order', 'view 1', 'delete 1']);
});

test('tests that open alike get one flow, whose callers are named before it is deleted', async () => {
  const bench = await browser.workbench();
  await bench.getByText('2 tests open with the same 4 steps').click();
  await bench.getByLabel('Name of the flow').fill('Log in');
  await assertAccessible(bench);
  await bench.keyboard.press('Enter');
  await moreForTest(bench, 'Log in', 'Delete');
  await expect(bench.getByRole('group', { name: 'Its callers' })).toContainText(/Cancel an order.*View an order|View an order.*Cancel an order/);
  await button(bench, 'Keep it').click();
  await bench.close();
  await expect(row('Log in')).toContainText('a shared flow of 4 steps');
  await row('Log in').click();
  await panel.getByLabel(/^TEST_USER/).fill('lee');
  await panel.keyboard.press('Tab');
  await expect(row('Log in')).toContainText('lee');
  await look('call');
  await assertReplay(['login lee', 'create 1 Gamma order', 'view 1', 'delete 1']);
});

test('a flow is opened from its caller, inlined, and made again of selected steps', async () => {
  await click('Open Log in');
  await expect(row('Type {{PASSWORD}}')).toBeVisible();
  await choose(panel, 'Log in', 'View an order');
  await expect(row('Log in')).toContainText('a shared flow of 4 steps');
  await expect(row('Log in')).toHaveAttribute('aria-expanded', 'false');
  await row('Log in').click();
  await forStep('Put its steps here');
  await expect(row('Type lee into')).toBeVisible();
  await assertReplay(['login lee', 'create 1 Gamma order', 'view 1', 'delete 1']);
  await editor.select('Type Gamma order', 'as ORDER_ID');
  await choose(panel, 'Group', 'Make a shared flow');
  await panel.getByLabel('Name of the flow').fill('Create an order');
  await look('selection');
  await click('Make shared flow');
  await expect(row('Create an order')).toContainText('Gamma order');
  await assertReplay(['login lee', 'create 1 Gamma order', 'view 1', 'delete 1']);
});

test('a banner is got out of the way by an optional step, or by a handler', async () => {
  desk.hasNews = true;
  await editor.record('Past the news', `${desk.origin}/login`, async (user, page) => {
    await logIn(user);
    await user.click('text=Got it');
    await user.click('text="#1000"');
    await page.locator('#name').waitFor();
  });
  await row('Click Got it').click();
  await unfold(panel, 'Options');
  await panel.getByLabel(/^Optional/).check();
  await expect(row('Click Got it')).toContainText('optional');
  await assertReplay(['login kim', 'view 1000']);
  await expect(row('Click Got it')).toContainText('skipped');
  await forStep('Whenever it shows');
  await expect(panel.getByRole('group', { name: 'Handler' })).toContainText('Got it');
  await look('handler');
  await assertReplay(['login kim', 'view 1000']);
  desk.hasNews = true;
  await assertReplay(['login kim', 'seen', 'view 1000']);
});

test('steps go into a loop and a branch, where they are edited like any other', async () => {
  await editor.add('Open an address', { Address: '/orders/900' });
  await forStep('Repeat');
  await panel.getByRole('group', { name: 'Each round' }).locator('.row').click();
  await enter('Address', '/orders/1000');
  await expect(panel.getByRole('group', { name: 'Each round' })).toContainText('Open /orders/1000');
  await row('Click #1000').click();
  await forStep('Only if');
  await expect(panel.getByRole('group', { name: 'Then' })).toContainText('Click #1000');
  await assertReplay(['login kim', 'view 1000', 'view 1000', 'view 1000']);
  await look('blocks');
  await section('Details');
  await enter('Skip it, because', 'The desk is closed.');
  await panel.getByText('Emulate').click();
  await look('details');
  assert.equal((await stored()).skip, 'The desk is closed.');
});
