// Proposed metadata: the rules' on Stop and an agent's, in the same form. And an agent's sensitive types.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { outFolder } from '../support/extension.mjs';
import { schemaFaults } from '../support/schemas.mjs';
import { logIn, order, PASSWORD, startShop } from '../support/shop.mjs';
import { more } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const [{ browser, agent, automatic, set }, shop] = await Promise.all([agentSuite(), startShop()]);
after(() => shop.close());
const shots = outFolder('classify');
const stored = async () => (await browser.send({ operation: 'read' })).test;
const proposed = async () => (await browser.send({ operation: 'info' })).current.proposed;
const record = act => browser.recordOn(`${shop.origin}/login`, act);

async function enter(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Tab');
}

test('Stop proposes metadata with reasons, which the person edits and applies, and the assertions hold', async () => {
  await record(async user => {
    await logIn(user);
    await order(user);
  });
  const { reasons, assertions, ...metadata } = await proposed();
  assert.deepEqual(metadata, { title: null, test_type: 'functional', tags: ['login'], priority: 'medium', confidence: 0.8,
    intent: 'A user can log in, fill in 2 fields, use "Order" and see "Order 17 was placed".' });
  assert.deepEqual(assertions.map(({ expected }) => expected), ['was placed', 'Thank you', '/order']);
  assert.equal(reasons.length, 6);
  assert.equal((await stored()).assertions, undefined);

  const popup = await browser.popup();
  await popup.getByText('Proposed: functional test, 80% sure').click();
  await expect(popup.getByRole('list', { name: 'Reasons' })).toContainText('Tag login: it types a password.');
  await assertAccessible(popup);
  await popup.screenshot({ path: `${shots}/popup.png` });
  await popup.getByRole('combobox', { name: 'Type', exact: true }).selectOption('regression');
  await enter(popup, 'Tags', 'login, orders');
  await popup.getByRole('checkbox', { name: /heading.*Thank you/ }).uncheck();
  await button(popup, 'Apply').click();
  await expect(popup.getByRole('region', { name: 'Proposed metadata' })).toBeHidden();
  await popup.close();
  const kept = await stored();
  assert.deepEqual([kept.test_type, kept.tags, kept.priority, kept.assertions.map(({ expected }) => expected)],
    ['regression', ['login', 'orders'], 'medium', ['was placed', '/order']]);
  await browser.pass(kept);
});

test('a recording has the default type of the options', async () => {
  const options = await browser.open(new URL('options.html', browser.control.url()).href);
  await options.getByLabel('Default test type').selectOption('manual');
  await expect.poll(async () => (await set({})).settings.recording.default_type).toBe('manual');
  const { test: recorded } = await record(logIn);
  assert.deepEqual([recorded.test_type, (await proposed()).test_type], ['manual', 'manual']);
  await set({ recording: { default_type: 'functional' } });
  await record(logIn);
  assert.deepEqual([(await stored()).test_type, (await proposed()).test_type], ['functional', 'smoke']);
  await browser.send({ operation: 'adopt' });
  assert.deepEqual([(await stored()).test_type, await proposed()], ['functional', null]);
});

test("an agent's proposal fills the same form, and changes nothing until it is applied", async () => {
  await record(logIn);
  await browser.send({ operation: 'adopt' });
  await automatic({ allowed_origins: [shop.origin] });
  const message = { type: 'suggestion', id: 'kind-1', test_type: 'smoke', tags: ['auth'], priority: 'p1', intent: 'Logs in', confidence: 0.9,
    explain: 'It is short', assertions: [{ path: '//h1', assertionType: 'equals', expected: 'New order' }] };
  assert.deepEqual(schemaFaults('mqtt-inbound', message), []);
  assert.equal((await agent.request('suggestions', message)).status, 'pending');
  assert.equal((await stored()).test_type, 'functional');
  const popup = await browser.popup();
  await expect(popup.getByLabel('Tags')).toHaveValue('auth');
  await assertAccessible(popup);
  await popup.screenshot({ path: `${shots}/agent.png` });
  await enter(popup, 'Priority', 'p2');
  await button(popup, 'Apply').click();
  const answer = await agent.final(message);
  assert.deepEqual([answer.status, schemaFaults('mqtt-outbound', answer)], ['executed', []]);
  await popup.close();
  const { test_type, tags, priority, intent, assertions } = await stored();
  assert.deepEqual([test_type, tags, priority, intent, assertions.length], ['smoke', ['auth'], 'p2', 'Logs in', 1]);
});

test("an agent's chaos and security plans are applied, and only after two confirmations", async () => {
  await automatic({ allowed_origins: [shop.origin] });
  await browser.context.clearCookies();
  shop.defects = ['reflects'];
  const steps = [{ action: 'navigate', path: `${shop.origin}/login` }, { action: 'input', path: '//input[@name="user"]', value: 'lee' }, { action: 'click', path: '//button' }];
  async function confirmed(plan) {
    shop.requests = [];
    const card = await agent.request('plans', { type: 'plan', steps, ...plan });
    await browser.send({ operation: 'decide', id: card.id, decision: 'accept' });
    assert.deepEqual([(await browser.send({ operation: 'info' })).pending.length, shop.requests], [1, []]);
    await browser.send({ operation: 'decide', id: card.id, decision: 'accept' });
    await expect.poll(() => agent.on('actions').findLast(({ id }) => id === card.id).status, { timeout: 60_000 }).not.toBe('pending');
    return agent.final(card);
  }
  const chaos = await confirmed({ chaos_config: { fault_type: 'latency', targets: ['/login'], latency_ms: 50 } });
  assert.equal(chaos.status, 'executed');
  assert.match(JSON.stringify(chaos.result), /struck 1 request/);
  const security = await confirmed({ test_type: 'security' });
  assert.deepEqual([security.status, security.error.code], ['failed', 'DEFECT_FOUND']);
  assert.match(security.error.message, /takes the text for markup/);
  assert.ok(!JSON.stringify(agent.heard).includes(PASSWORD));
});

test('the panel edits what a type needs, and asks again before a security test', async () => {
  await browser.context.clearCookies();
  shop.defects = ['reflects'];
  await record(async user => {
    await user.fill('[name=user]', 'lee');
    await user.click('button');
  });
  await browser.send({ operation: 'adopt' });
  const panel = await browser.panel();
  await more(panel, 'Details');
  const kind = panel.getByRole('combobox', { name: 'Type', exact: true });
  await kind.selectOption('load');
  await enter(panel, 'Users', '20');
  await enter(panel, 'Duration (s)', 'long');
  await expect(panel.getByRole('alert')).toContainText('"long" is not a number that fits Duration (s).');
  assert.deepEqual((await stored()).load_profile, { users: 20 });
  await kind.selectOption('chaos');
  await panel.getByLabel('Fault').selectOption('Error');
  await enter(panel, 'Status', '429');
  await enter(panel, 'Targets', '/api, /pay');
  await expect.poll(async () => (await stored()).chaos_config).toEqual({ fault_type: 'error', status: 429, targets: ['/api', '/pay'] });
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/details.png`, fullPage: true });
  await panel.getByLabel('Fault').selectOption('None');
  await button(panel, 'Remove the load profile').click();

  await kind.selectOption('security');
  await expect(panel.getByLabel('Public pages, which may')).toBeVisible();
  await button(panel, 'Steps').click();
  await button(panel, 'Replay').click();
  await expect(button(panel, 'Start')).toBeDisabled();
  await panel.getByLabel(`Yes, run it against ${shop.origin}`).check();
  await panel.screenshot({ path: `${shots}/confirm.png` });
  await button(panel, 'Start').click();
  await expect(panel.getByRole('list', { name: 'Findings and notes' })).toContainText(/Step 2: With .* in "User", the page \/login takes the text for markup/, { timeout: 60_000 });
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/findings.png` });
});
