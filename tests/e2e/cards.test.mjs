// What needs the person: cards with real clicks, the policy page, Stop and the audit log.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { eventually, outFolder } from '../support/extension.mjs';
import { schemaFaults } from '../support/schemas.mjs';
import { button, expect } from '../support/suite.mjs';

const { browser, agent, site, set, automatic, open } = await agentSuite();
const shots = outFolder('cards');
const LOGIN = `<form onsubmit="event.preventDefault(); welcome.textContent = 'Welcome ' + username.value + ' ' + password.value.length">
  <input name="username" aria-label="Username"><input name="password" type="password" aria-label="Password"><button type="submit" id="submit">Log in</button>
  </form><div id="welcome"></div>`;
const steps = (user, password) => [
  { action: 'input', path: '//input[@name="username"]', value: user },
  { action: 'input', path: '//input[@name="password"]', value: password },
  { action: 'click', path: '//button[@type="submit"]' },
];
const COUNTER = '<button onclick="this.nextSibling.textContent++">Add</button><output>0</output>';
const add = { action: 'click', path: '//button' };
const badge = () => browser.control.evaluate(() => chrome.action.getBadgeText({}));
const decide = (id, decision, more) => browser.send({ operation: 'decide', id, decision, ...more });

test('the sample messages all become cards, grouped by type, and fit the schema', async () => {
  await automatic({ allowed_origins: [] });
  await open(LOGIN);
  const samples = [
    ['control', { type: 'command', id: 'cmd-1', time: 1620000001000, command: { action: 'click', path: '//button[@id="submit"]' }, meta: { explain: 'Send the form', confidence: 0.87 } }],
    ['suggestions', { type: 'suggestion', id: 'sugg-1', steps: steps('<USERNAME>', '<PASSWORD>'), explain: 'Logs in' }],
    ['plans', { type: 'plan', id: 'plan-1', test_type: 'load', title: 'Login under load', tags: ['login'], load_profile: { users: 200, ramp_up_seconds: 60, duration_seconds: 600 },
      steps: [{ action: 'navigate', path: '/login' }, ...steps('{{USERNAME}}', '{{PASSWORD}}')], assertions: [{ path: '//div[@id="welcome"]', assertionType: 'contains', expected: 'Welcome' }], origin: 'llm-suggested', confidence: 0.92 }],
    ['plans', { type: 'plan', id: 'plan-2', test_type: 'chaos', title: 'Slow payments', chaos_config: { targets: ['/api/payments'], fault_type: 'latency', latency_ms: 1000 }, steps: [add], origin: 'llm-suggested', confidence: 0.88 }],
  ];
  for (const [topic, message] of samples) {
    assert.deepEqual(schemaFaults('mqtt-inbound', message), []);
    assert.equal((await agent.request(topic, message)).status, 'pending');
  }
  await expect.poll(badge).toBe('4');
  const panel = await browser.panel();
  await expect(panel.getByRole('heading', { level: 3 })).toHaveText(['functional (2)', 'load (1)', 'chaos (1)']);
  await expect(panel.getByRole('article').first()).toContainText(/Send the form.*127\.0\.0\.1.*Click Log in.*87% sure/s);
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/cards.png`, fullPage: true });
  await button(panel, 'Stop').click();
  for (const [, message] of samples) assert.equal((await agent.final(message)).status, 'rejected');
  await expect.poll(badge).toBe('');
});

test('Accept & Run asks for the variables, and the secret stays in the browser', async () => {
  const { page } = await open(LOGIN);
  const card = await agent.request('suggestions', { type: 'suggestion', steps: steps('<USERNAME>', '<PASSWORD>'), explain: 'Logs in' });
  const popup = await browser.popup();
  await popup.getByRole('listitem').filter({ hasText: 'Click Log in' }).hover();
  await eventually(() => page.evaluate(() => document.querySelector('button').getAnimations().length), 'the button was outlined');
  await popup.getByLabel('USERNAME').fill('kim');
  await popup.getByLabel(/^PASSWORD/).fill('plum-Tiger-88');
  await popup.screenshot({ path: `${shots}/popup.png` });
  await button(popup, 'Accept & Run').click();
  const { status, result } = await agent.final(card);
  await expect(page.locator('#welcome')).toHaveText('Welcome kim 13');
  // The tab was never shared.
  assert.deepEqual([status, Object.keys(result)], ['executed', ['tabId', 'run']]);
  assert.doesNotMatch(JSON.stringify([agent.heard, await browser.control.evaluate(() => chrome.storage.local.get(null))]), /plum-/);
});

test("a card lists the steps of the library's flow and of the teardown, and a flow with a script is refused", async () => {
  const { page, tabId } = await open(COUNTER);
  const flow = (id, step) => browser.send({ operation: 'load', test: { format: 2, id, title: 'Count', shared: true, steps: [step] } });
  await flow('counts', add);
  await flow('scripted', { action: 'script', value: 'document.querySelector("button").click()' });
  const calling = test => agent.request('plans', { type: 'plan', tabId, format: 2, steps: [{ action: 'call', test }], teardown: [add] });
  await automatic({ allowed_actions: ['navigate'] });
  assert.match((await calling('scripted')).error.message, /never runs a script/);
  assert.equal((await calling('nowhere')).error.code, 'NO_SUCH_TEST');
  const card = await calling('counts');
  const panel = await browser.panel();
  await expect(panel.getByRole('article').getByRole('listitem')).toContainText(['Call counts', 'In Count: Click', 'Teardown: Click']);
  await expect(page.locator('output')).toHaveText('0');
  await button(panel, 'Accept & Run').click();
  assert.equal((await agent.final(card)).status, 'executed');
  await expect(page.locator('output')).toHaveText('2');
});

test('Edit & Run, Save as test and Reject', async () => {
  const { page } = await open(LOGIN);
  const suggest = () => agent.request('suggestions', { type: 'suggestion', steps: steps('kim', 'x'), explain: 'Logs in' });
  const panel = await browser.panel();
  let card = await suggest();
  await button(panel, 'Edit & Run').click();
  await panel.getByLabel('Text', { exact: true }).first().fill('ada');
  await button(panel, 'Remove step 2').click();
  await panel.screenshot({ path: `${shots}/edit.png`, fullPage: true });
  await button(panel, 'Run as edited').click();
  assert.equal((await agent.final(card)).status, 'executed');
  await expect(page.locator('#welcome')).toHaveText('Welcome ada 0');
  card = await suggest();
  await button(panel, 'Save as test').click();
  const { test: saved } = await browser.send({ operation: 'read', id: (await agent.final(card)).result.test_id });
  assert.deepEqual([saved.title, saved.origin, saved.base_url, saved.steps.length], ['Logs in', 'llm-suggested', site.origin, 4]);
  assert.deepEqual([saved.steps[0].path, saved.steps[3].target.locators[0].name], [new URL(page.url()).pathname, 'Log in']);
  card = await suggest();
  await button(panel, 'Reject').click();
  assert.equal((await agent.final(card)).status, 'rejected');
  await expect(page.locator('#welcome')).toHaveText('Welcome ada 0');
});

test('a sensitive type takes a second click in another place, even in automatic mode', async () => {
  await automatic();
  const { page } = await open(COUNTER);
  const card = await agent.request('plans', { type: 'plan', test_type: 'functional', chaos_config: { fault_type: 'latency' }, steps: [add] });
  const panel = await browser.panel();
  await button(panel, 'Accept & Run').click();
  await expect(button(panel, 'Yes, run this chaos test')).toBeVisible();
  await expect(page.locator('output')).toHaveText('0');
  await button(panel, 'Yes, run this chaos test').click();
  assert.equal((await agent.final(card)).status, 'executed');
  await expect(page.locator('output')).toHaveText('1');
});

test('an approval holds for the element and the page that the card showed', async () => {
  const { page, tabId } = await open('<button id="go" onclick="document.title = this.textContent">Save</button>');
  let card = await agent.command({ ...add, timeoutMs: 500 });
  await page.evaluate(() => (document.querySelector('button').textContent = 'Publish'));
  await decide(card.id, 'accept');
  assert.deepEqual([(await agent.final(card)).error.message, await page.title()], ['Step 1 failed. Its page is not shared, so no more is said.', 'Page']);
  card = await agent.command({ ...add, tabId });
  await page.goto(`${page.url()}?other`);
  await decide(card.id, 'accept');
  assert.deepEqual([(await agent.final(card)).status, await page.title()], ['refused', 'Page']);
});

test('pointing at one card does not change what another card\'s run types into', async () => {
  const { page } = await open('<input aria-label="First"><input aria-label="Second">');
  const type = (at, value) => ({ action: 'input', path: `//input[${at}]`, value });
  const running = await agent.request('suggestions', { type: 'suggestion', steps: Array.from({ length: 8 }, (_, at) => type(1, `${at}`)) });
  const other = await agent.command(type(2, 'never'));
  await decide(running.id, 'accept');
  await browser.control.evaluate(id => (window.pointing = setInterval(() => chrome.runtime.sendMessage({ operation: 'pointOut', id, at: 0 }), 10)), other.id);
  const { status } = await agent.final(running);
  await browser.control.evaluate(() => clearInterval(window.pointing));
  assert.deepEqual([status, await page.locator('input').evaluateAll(inputs => inputs.map(input => input.value))], ['executed', ['7', '']]);
});

test('a card can grant its site for the session, survives the worker, and is withdrawn by its sender', async () => {
  await automatic({ allowed_origins: [] });
  const { page } = await open(COUNTER);
  const [first, second] = [await agent.command(add), await agent.command(add)];
  await browser.stopWorker();
  const popup = await browser.popup();
  await expect(popup.getByRole('article')).toHaveCount(2);
  await agent.publish('control', { type: 'cancel', id: second.id });
  await expect(popup.getByRole('article')).toHaveCount(1);
  await popup.getByLabel('Also share this site').check();
  await button(popup, 'Accept & Run').click();
  assert.deepEqual([(await agent.final(first)).status, (await agent.final(second)).error.code], ['executed', 'CANCELLED']);
  await agent.run(add);
  await expect(page.locator('output')).toHaveText('2');
});

test('a retained or old message becomes a card, and an id runs once', async () => {
  await automatic();
  const { page } = await open(COUNTER);
  assert.equal((await agent.request('control', { type: 'command', command: add }, '-r')).status, 'pending');
  await agent.clear('control');
  assert.equal((await agent.command(add, { time: Date.now() - 301_000 })).status, 'pending');
  const message = { type: 'command', id: 'once', time: Date.now(), command: add };
  await agent.request('control', message);
  await browser.stopWorker();
  await browser.send({ operation: 'info' });
  await agent.publish('control', [message, { ...message, command: { action: 'reload' } }]);
  await agent.hear('actions', reply => reply.error?.code === 'ID_REUSED');
  assert.deepEqual(agent.on('actions').filter(reply => reply.id === 'once').map(reply => reply.status).slice(-2), ['executed', 'refused']);
  await expect(page.locator('output')).toHaveText('1');
});

test('Stop ends what runs and what is queued, at once', async () => {
  await automatic();
  const { page } = await open(COUNTER);
  await agent.publish('plans', [[{ action: 'wait', ms: 60_000 }, add], [add]].map((steps, at) => ({ type: 'plan', id: `long-${at}`, steps })));
  await agent.hear('executions', message => message.id === 'long-0' && message.status === 'started');
  const popup = await browser.popup();
  await expect(popup.getByText('2 requests at work')).toBeVisible();
  await button(popup, 'Stop').click();
  assert.deepEqual([(await agent.final({ id: 'long-0' })).error.code, (await agent.final({ id: 'long-1' })).status], ['STOPPED', 'rejected']);
  await expect(page.locator('output')).toHaveText('0');
});

test('automatic mode and each sensitive type take a consent of their own', async () => {
  const options = browser.control;
  const policy = async () => (await set({})).settings.execution_policy;
  await options.bringToFront();
  await options.getByLabel('When an agent wants to act').selectOption('Run it automatically');
  await expect(options.getByRole('alertdialog')).toContainText('without asking');
  assert.equal((await policy()).mode, 'suggestion');
  await button(options, 'Yes, let agents act without asking').click();
  await expect(options.getByRole('alert')).toContainText('In automatic mode');
  await options.getByRole('checkbox', { name: 'chaos' }).uncheck();
  await button(options, 'Cancel').click();
  await expect(options.getByRole('checkbox', { name: 'chaos' })).toBeChecked();
  await options.getByRole('checkbox', { name: 'load', exact: true }).uncheck();
  await assertAccessible(options);
  await options.screenshot({ path: `${shots}/options.png`, fullPage: true });
  await button(options, 'Yes, treat load tests like any other').click();
  await options.getByLabel('Sites whose tabs are always shared').fill('http://localhost:8000/path');
  await options.getByLabel('Automatic actions a minute').focus();
  await expect.poll(policy).toMatchObject({ mode: 'automatic', require_second_approval_for: ['chaos', 'security'], allowed_origins: ['http://localhost:8000'] });
});

test('the audit log is a chain that can be filtered, verified and archived, and shows tampering', async () => {
  const options = browser.control;
  const { log } = await browser.send({ operation: 'audit' });
  const lines = log.trimEnd().split('\n');
  const entries = lines.map(line => JSON.parse(line));
  assert.deepEqual(entries.slice(1).map(entry => entry.prev), lines.slice(0, -1).map(line => createHash('sha256').update(line).digest('hex')));
  assert.deepEqual(entries.filter(entry => entry.id === 'once').map(entry => entry.decision ?? entry.status ?? entry.kind), ['proposal', 'run', 'executed', 'refused']);
  assert.ok(entries.some(entry => entry.execution_policy?.mode === 'automatic'));
  assert.doesNotMatch(log, /plum-|broker-Pass/);
  await options.bringToFront();
  await options.getByLabel('Filter').fill('once refused');
  await expect(options.getByRole('list', { name: 'Audit entries' }).getByRole('listitem')).toHaveCount(1);
  const [download] = await Promise.all([options.waitForEvent('download'), button(options, 'Archive').click()]);
  assert.equal(fs.readFileSync(await download.path(), 'utf8'), log);
  await button(options, 'I have the file: remove them').click();
  await expect(options.getByText('1 in all')).toBeVisible();
  await button(options, 'Verify').click();
  await expect(options.getByText('The chain is whole')).toBeVisible();
  await options.evaluate(async () => {
    const [key, text] = Object.entries(await chrome.storage.local.get(null)).find(([name]) => /^audit\/\d/.test(name));
    await chrome.storage.local.set({ [key]: text.replace('"time":"2', '"time":"1') });
  });
  await button(options, 'Verify').click();
  await expect(options.getByRole('alert')).toContainText('Line 1 has been changed');
});
