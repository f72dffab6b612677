// What the person has agreed to is what happens, and what the screen says about agents is true.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { eventually, outFolder } from '../support/extension.mjs';
import { line } from '../support/live.mjs';
import { button, expect } from '../support/suite.mjs';

const { broker, browser, agent, site, set, automatic, open } = await agentSuite();
const shots = outFolder('consent');
const shoot = (page, name) => page.screenshot({ path: `${shots}/${name}.png`, fullPage: true });
const COUNTER = '<button onclick="this.nextSibling.textContent++">Add</button><output>0</output>';
const add = { action: 'click', path: '//button' };
const row = name => `<tr><td>${name}</td><td><button onclick="this.closest('tr').remove()">Remove</button></td></tr>`;
const TEAM = `<table>${['Ada', 'Ben', 'Cleo'].map(row).join('')}</table>`;
const removeRow = number => `//tr[${number}]//button`;
const members = page => page.locator('td:first-child').allTextContents();
const sharing = () => browser.send({ operation: 'sharing' });

async function agentPanel() {
  const panel = await browser.panel();
  await button(panel, 'Agent').click();
  await panel.getByText('Shared now').click();
  return panel;
}

test('a tab that the person stops sharing while recording stays unshared, and nothing of it is published', async () => {
  await automatic({ allowed_origins: [] });
  await set({ privacy: { publish_events: true } });
  const { page, tabId } = await open(`${COUNTER}<input aria-label="Note">`);
  await browser.send({ operation: 'record', tabId });
  const panel = await browser.panel();
  await button(panel, 'Agent').click();
  await expect(panel.getByLabel('Share this tab')).toBeChecked();
  await panel.getByLabel('Share this tab').uncheck();
  await eventually(async () => !(await sharing()).front.shared, 'the tab was taken back');
  await page.getByLabel('Note').fill('private words');
  await page.getByRole('button').click();
  await expect.poll(browser.sentences).toContain('Click Add');
  await page.goto(site.put('/next', COUNTER));
  await expect.poll(browser.sentences).toContain('Open /next');
  await expect(panel.getByLabel('Share this tab')).not.toBeChecked();
  for (const command of [{ action: 'snapshot' }, add]) assert.equal((await agent.command({ ...command, tabId })).status, 'pending');
  await expect(page.locator('output')).toHaveText('0');
  await browser.send({ operation: 'stop' });
  // The next recording shares it again. Its answer also comes after anything that the first one published.
  await browser.send({ operation: 'record', tabId });
  assert.match((await agent.run({ action: 'snapshot', tabId })).outline, /button "Add"/);
  assert.doesNotMatch(JSON.stringify(agent.heard), /private words/);
});

test('"Also share this site" takes effect with the last confirmation, and not at all after Reject', async () => {
  await open(COUNTER);
  const panel = await browser.panel();
  for (const [answer, sites] of [['Reject', []], ['Yes, run this chaos test', [site.origin]]]) {
    const card = await agent.request('plans', { type: 'plan', chaos_config: { fault_type: 'latency' }, steps: [add] });
    await panel.getByLabel('Also share this site').check();
    await button(panel, 'Accept & Run').click();
    await expect(button(panel, 'Yes, run this chaos test')).toBeVisible();
    await expect(panel.getByLabel('Also share this site')).toBeChecked();
    assert.deepEqual((await sharing()).sites, []);
    await button(panel, answer).click();
    await agent.final(card);
    assert.deepEqual((await sharing()).sites, sites);
  }
});

test('an edited card names the element that it will touch, and the edit can be cancelled', async () => {
  const { page } = await open(TEAM);
  const panel = await browser.panel();
  const request = panel.getByRole('article');
  async function editToCleo() {
    const card = await agent.command({ action: 'click', path: removeRow(1), timeoutMs: 1000 });
    await button(panel, 'Edit & Run').click();
    await expect(request).toContainText('Ada');
    await panel.getByLabel('XPath').fill(removeRow(3));
    await expect(request).toContainText(/Remove.*Cleo/);
    await expect(request).not.toContainText('Ada');
    return card;
  }
  let card = await editToCleo();
  await assertAccessible(panel);
  await shoot(panel, 'edited');
  await button(panel, 'Cancel edit').click();
  await expect(request).toContainText('Ada');
  await button(panel, 'Accept & Run').click();
  await agent.final(card);
  assert.deepEqual(await members(page), ['Ben', 'Cleo']);

  // The approval is for Cleo, although the edited path means Ben by the time it runs.
  await page.reload();
  card = await editToCleo();
  await page.evaluate(() => document.querySelector('tbody').prepend(document.querySelector('tr:last-child')));
  await button(panel, 'Run as edited').click();
  await agent.final(card);
  assert.deepEqual(await members(page), ['Ada', 'Ben']);
});

test('an edited address changes the sites that the card names and shares', async () => {
  await open(COUNTER);
  const panel = await browser.panel();
  const card = await agent.command({ action: 'navigate', path: `${site.otherOrigin}/next` });
  await expect(panel.getByLabel('Also share these 2 sites')).toBeVisible();
  await button(panel, 'Edit & Run').click();
  await panel.getByLabel('Address', { exact: true }).fill(site.put('/help', ''));
  await panel.keyboard.press('Tab');
  await expect(panel.getByRole('article')).not.toContainText(site.otherOrigin);
  await panel.getByLabel('Also share this site').check();
  await button(panel, 'Run as edited').click();
  await agent.final(card);
  assert.deepEqual((await sharing()).sites, [site.origin]);
});

test('an accepted card that fails says why to the person, and only the code to its sender', async () => {
  const { page } = await open(TEAM);
  const card = await agent.command({ action: 'click', path: removeRow(1), timeoutMs: 500 });
  await page.getByRole('button').first().evaluate(remove => (remove.disabled = true));
  const panel = await browser.panel();
  await button(panel, 'Accept & Run').click();
  assert.doesNotMatch(JSON.stringify(await agent.final(card)), /disabled|Ada/);
  await browser.stopWorker();
  const failure = panel.getByRole('alert', { name: 'Failed request' });
  await expect(failure).toContainText(/accepted failed.*could not click.*It is disabled/s);
  await assertAccessible(panel);
  await shoot(panel, 'failed');
  await button(failure, 'Dismiss').click();
  await expect(failure).toHaveCount(0);
});

test('with two live sessions, a message goes to the agent that the person was writing to', async () => {
  const say = (session, type, data) => agent.publish(`live/${session}/in`, line(session, type, data).trimEnd());
  const speak = (session, text) => say(session, 'content_block_delta', { index: 0, delta: { type: 'text_delta', text } });
  const sessions = async () => (await browser.send({ operation: 'info' })).agents.sessions;
  const told = session => agent.on(`live/${session}/out`).filter(message => message.type === 'user_input').map(message => message.data.content);
  await speak('first', 'Which city?');
  const panel = await agentPanel();
  const box = panel.getByLabel('Message to the agent');
  await box.fill('Li');
  await speak('second', 'May I delete it all?');
  await expect(panel.getByRole('combobox', { name: 'Session' }).getByRole('option')).toHaveCount(2);
  await box.pressSequentially('ma');
  await box.press('Enter');
  await expect.poll(() => told('first')).toEqual(['Lima']);

  // Nor does the end of a session hand the message on.
  await box.fill('Yes');
  await say('first', 'session_end', { status: 'completed' });
  await expect.poll(sessions).toEqual(['second']);
  await expect(button(panel, 'Send')).toBeDisabled();
  await expect(panel.getByRole('log')).toContainText('Which city?');
  await shoot(panel, 'sessions');
  await panel.getByRole('combobox', { name: 'Session' }).selectOption('second');
  await box.fill('No');
  await box.press('Enter');
  await expect.poll(() => told('second')).toEqual(['No']);
  await say('second', 'session_end', { status: 'completed' });
});

test('"Shared now" lists an allowed origin and its tabs', async () => {
  await open(COUNTER);
  const panel = await agentPanel();
  const section = panel.getByRole('region', { name: 'Agent', exact: true });
  await expect(section).toContainText('No tab is shared.');
  await set({ execution_policy: { allowed_origins: [site.origin] } });
  const rows = section.locator('ul > li');
  await expect(rows).toHaveText([`${site.origin} (always, as set in the options)`, 'Page (your tab, on a shared site)']);
  await shoot(panel, 'shared');
  const { page } = await open(COUNTER);
  await expect(rows).toHaveCount(3);
  await page.close();
  await expect(rows).toHaveCount(2);
  await set({ execution_policy: { allowed_origins: ['*'] } });
  await expect(rows).toHaveText([/^Every site/, /^Page/]);
});

test('to share every site takes a consent, and leaves a warning', async () => {
  const options = browser.control;
  const origins = async () => (await set({})).settings.execution_policy.allowed_origins;
  const sites = options.getByLabel('Sites whose tabs are always shared');
  await options.bringToFront();
  await expect(sites).toHaveValue('');
  for (const [answer, stored] of [['Cancel', []], ['Yes, share every site', ['*']]]) {
    await sites.fill('*');
    await sites.press('Tab');
    await expect(options.getByRole('alertdialog')).toContainText('every tab of this browser');
    assert.deepEqual(await origins(), []);
    await button(options, answer).click();
    await expect(sites).toHaveValue(stored.join());
    await expect.poll(origins).toEqual(stored);
  }
  await expect(options.getByRole('alert')).toContainText('every tab of this browser');
  await shoot(options, 'every-site');
});

test('a bad line stays in its field, and a consent waits through an edit elsewhere', async () => {
  const options = browser.control;
  const policy = async () => (await set({})).settings.execution_policy;
  const [sites, typed] = [options.getByLabel('Sites whose tabs are always shared'), 'http://shop.test\nshop example'];
  await options.bringToFront();
  await expect(sites).toHaveValue('');
  await sites.fill(typed);
  await options.getByLabel('When an agent wants to act').focus();
  await options.getByLabel('When an agent wants to act').selectOption('Run it automatically');
  await options.getByLabel('Sequences running at once').fill('3');
  await options.keyboard.press('Enter');
  await expect.poll(policy).toMatchObject({ mode: 'suggestion', max_concurrent: 3, allowed_origins: [] });
  await expect(sites).toHaveValue(typed);
  await expect(options.getByText('Not saved. Line 2: "shop" is not the address of a site')).toBeVisible();
  await button(options, 'Yes, let agents act without asking').click();
  await expect.poll(policy).toMatchObject({ mode: 'automatic', max_concurrent: 3 });
  await options.getByLabel('Filter').fill('sequences');
  await expect(options.getByRole('list', { name: 'Audit entries' }).locator('summary')).toHaveText([/Sequences running at once: 3 \(was 1\)/]);
  await options.reload();
});

test('Test connection and Connect do not pass over an address that was refused', async () => {
  const options = browser.control;
  const [address, messages] = [options.getByLabel('Broker URL'), options.locator('.messages')];
  await options.bringToFront();
  await address.fill(`mqtt://127.0.0.1:${broker.port}`);
  await button(options, 'Test connection').click();
  await expect(messages).toContainText(/Not tested.*must start with ws:/);
  await expect(options.getByText('Broker URL is not saved.')).toBeVisible();
  await options.screenshot({ path: `${shots}/refused-address.png` });
  const connect = options.getByRole('checkbox', { name: 'Connect', exact: true });
  await connect.uncheck();
  await expect(options.getByRole('status').filter({ hasText: 'Off' })).toBeVisible();
  await connect.click();
  await expect(messages).toContainText('Not connected.');
  await expect(connect).not.toBeChecked();
  await address.fill(broker.settings.url);
  await button(options, 'Test connection').click();
  await expect(messages).toContainText(`The broker at ${broker.settings.url} takes these settings.`);
});
