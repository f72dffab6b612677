// A secret goes to its own test's site and nowhere else. Each site checks its password, and is the judge.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, afterEach, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually, outFolder } from '../support/extension.mjs';
import { serveLogin } from '../support/login.mjs';
import { more, runToEnd } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const { browser, agent, automatic } = await agentSuite();
const [a, b] = await Promise.all([serveLogin('Wombat@2026!'), serveLogin('Quokka#2027?')]);
after(() => [a, b].forEach(site => site.close()));
afterEach(() => [a, b].forEach(site => site.take()));
const { send, ask } = browser;
const cli = sandbox();
const shots = outFolder('secrets');

const load = async file => (await send({ operation: 'load', test: file })).test;
const onDisk = async () => JSON.stringify(await browser.control.evaluate(() => chrome.storage.local.get(null)));
const idle = () => eventually(async () => (await send({ operation: 'info' })).state === 'idle', 'the replay ended', 30_000);
const sent = site => eventually(() => { const passwords = site.take(); return passwords.length && passwords; }, 'a login');

async function enter(box, text) {
  await box.fill(text);
  await box.press('Tab');
}

/** Replays from the panel, and returns what the site was sent. */
async function replay(panel, site, password) {
  await button(panel, 'Replay').click();
  if (password) await enter(panel.getByLabel(`PASSWORD on ${site.origin}`), password);
  await button(panel, 'Replay as it is').click();
  const passwords = await sent(site);
  await ask({ operation: 'stop' });
  await idle();
  return passwords;
}

const record = async site => (await browser.recordOn(site.origin, async (user, page) => {
  await user.fill('[name=password]', site.password);
  await user.click('button');
  await page.getByText('Welcome').waitFor();
  site.take();
})).test;

test('a mistyped password can be typed again, and the right one is kept', async () => {
  await load(a.test('Log in'));
  const panel = await browser.panel();
  assert.deepEqual(await replay(panel, a, 'mistyped'), ['mistyped']);
  assert.deepEqual(await replay(panel, a, a.password), [a.password]);
  assert.deepEqual(await replay(panel, a), [a.password]);
  await button(panel, 'Replay').click();
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/replay.png` });
});

test('a password typed for one test does not go with the replay of the next one opened', async () => {
  const other = await load(b.test('Other site'));
  const first = await load(a.test('First site'));
  const panel = await browser.panel();
  await button(panel, 'Replay').click();
  await enter(panel.getByLabel(`PASSWORD on ${a.origin}`), a.password);
  await send({ operation: 'open', id: other.id });
  await expect(panel.getByRole('region', { name: 'Before the replay' })).toBeHidden();
  await button(panel, 'Replay').click();
  await button(panel, 'Replay as it is').click();
  await expect(panel.getByRole('alert')).toContainText('Give a value for PASSWORD');
  const late = await ask({ operation: 'replay', id: first.id, variables: { PASSWORD: a.password } });
  assert.equal(late.error.code, 'WRONG_STATE');
  assert.deepEqual(b.take(), []);
});

test('a kept password stays behind when its test moves to another site', async () => {
  const recorded = await record(a);
  const moved = { ...recorded, base_url: b.origin };
  const refusal = async more => (await ask({ operation: 'replay', ...more })).error?.code;
  assert.equal(await refusal({ test: moved }), 'MISSING_VARIABLE');
  await send({ operation: 'edit', edit: { kind: 'details', details: { ...moved, steps: undefined } } });
  assert.equal(await refusal(), 'MISSING_VARIABLE');
  await browser.stopWorker();
  assert.equal(await refusal(), 'MISSING_VARIABLE');
  await load({ ...await record(a), base_url: b.origin });
  assert.equal(await refusal(), 'MISSING_VARIABLE');
  assert.deepEqual(b.take(), []);
});

test('a suite asks for each test\'s password, and shares one only on one site and when told to', async () => {
  const tags = ['logins'];
  for (const [site, title] of [[a, 'A one'], [a, 'A two'], [b, 'B one']]) await load(site.test(title, { tags, test_type: 'smoke' }));
  const refused = await ask({ operation: 'runSuite', tags, variables: { PASSWORD: a.password } });
  assert.match(refused.error.message, /PASSWORD would be typed on both/);

  const bench = await browser.workbench();
  const form = bench.getByRole('region', { name: 'Before the run' });
  await bench.getByLabel('Search tests').fill('logins');
  await button(bench, 'Run 3 tests').click();
  await enter(form.getByLabel('PASSWORD for A one'), a.password);
  assert.equal(await runToEnd(bench, button(form, 'Start')), '1 passed, 2 failed.');
  assert.deepEqual([a.take(), b.take()], [[a.password], []]);

  await button(bench, 'Run 3 tests').click();
  await form.getByLabel('One value for these 2 tests').check();
  await enter(form.getByLabel('PASSWORD for these 2 tests'), a.password);
  await enter(form.getByLabel('PASSWORD for B one'), b.password);
  await assertAccessible(bench);
  await bench.screenshot({ path: `${shots}/suite.png` });
  assert.equal(await runToEnd(bench, button(form, 'Start')), '3 passed, 0 failed.');
  assert.deepEqual([a.take(), b.take()], [[a.password, a.password], [b.password]]);
});

test('Details has a box for a secret\'s value, and its site\'s box takes no password', async () => {
  await load(a.test('Details'));
  const panel = await browser.panel();
  await more(panel, 'Details');
  const siteBox = panel.getByLabel('PASSWORD: the site that it is typed on');
  await enter(siteBox, a.password);
  await expect(panel.getByRole('alert')).toContainText('must be a site');
  await expect(siteBox).toHaveValue('');
  await enter(panel.getByLabel('PASSWORD: secret value'), a.password);
  await enter(panel.getByLabel('Intent'), `log in with ${a.password}`);
  await expect(panel.getByRole('alert')).toContainText("one of this test's secrets");
  await panel.screenshot({ path: `${shots}/details.png`, fullPage: true });
  await browser.pass();
  assert.deepEqual(a.take(), [a.password]);
  assert.doesNotMatch(await onDisk(), /Wombat/);
});

test('new text for a password step becomes its secret, and is typed on replay', async () => {
  await record(a);
  const panel = await browser.panel();
  await panel.locator('.row', { hasText: 'Type {{PASSWORD}}' }).click();
  const box = panel.getByLabel('Text', { exact: true });
  await enter(box, 'Numbat$2028');
  await expect(panel.getByText('The text is kept as the secret PASSWORD')).toBeVisible();
  await expect(box).toHaveValue('{{PASSWORD}}');
  await send({ operation: 'replay' });
  assert.deepEqual(a.take(), ['Numbat$2028']);
  assert.doesNotMatch(await onDisk(), /Numbat|Wombat/);
});

test('Save as test on a card keeps a password out of the test, whose replay still logs in', async () => {
  await browser.open(a.origin);
  const byPosition = [{ action: 'input', path: '(//input)[2]', value: a.password }, { action: 'click', path: '//button' }];
  const byName = a.test().steps.with(1, { action: 'input', path: '//input[@name="password"]', value: a.password });
  const panel = await browser.panel();
  for (const steps of [byPosition, byName]) {
    await agent.request('suggestions', { type: 'suggestion', steps, explain: `Logs in with ${a.password}` });
    await button(panel, 'Save as test').click();
    await expect(panel.getByRole('article')).toHaveCount(0);
    const { test: saved } = await send({ operation: 'read' });
    assert.doesNotMatch(JSON.stringify(saved), /Wombat/);
    assert.deepEqual(saved.variables, { PASSWORD: { secret: true } });
    await browser.pass(undefined, { tabId: await browser.tabOf(await browser.open(a.origin)) });
    assert.deepEqual(a.take(), [a.password]);
  }
});

test('a card has a box for a password that the browser has kept, so a mistyped one can be replaced', async () => {
  const panel = await browser.panel();
  for (const password of ['mistyped', b.password]) {
    await browser.open(b.origin);
    const card = await agent.request('suggestions', { type: 'suggestion', steps: b.test().steps.slice(1, 3) });
    await enter(panel.getByRole('article').getByLabel(/^PASSWORD/), password);
    await button(panel, 'Accept & Run').click();
    await agent.final(card);
    assert.deepEqual(await sent(b), [password]);
  }
});

test('the command warns when one password would go to two sites', async () => {
  const files = [a, b].map((site, at) => cli.write(`site-${at}.reenact.json`, site.test(`Site ${at}`)));
  const { stderr } = await cli.run(['run', ...files, '--chrome', 'no-such-browser'], { more: { PASSWORD: a.password } });
  assert.match(stderr, /One value of PASSWORD is typed on http.* and http/);
});

const SPELLED = /Wombat|V29tYmF0/;
const careless = how => a.test(`Careless ${how}`, {
  steps: [...a.test().steps.slice(0, 3).with(0, { action: 'navigate', path: `/careless?${how}` }), { action: 'assert', assertionType: 'url', expected: '/home' }],
});

test('a password that a page has put into its address is masked in the terminal and both reports', async () => {
  const files = ['component', 'twice', 'escape', 'btoa'].map(how => cli.write(`${how}.reenact.json`, careless(how)));
  const { code, stdout, stderr } = await cli.run(['run', ...files, '--timeout', '5000', '--jobs', '2', '--junit', 'junit.xml', '--html', 'report.html'], { more: { PASSWORD: a.password } });
  assert.equal(code, 1, stderr);
  for (const report of [stdout, cli.read('junit.xml'), cli.read('report.html').replaceAll(/data:image[^"]*/g, '')]) {
    assert.ok(report.match(/shown\?key=\*\*\*/g).length >= files.length, report);
    assert.doesNotMatch(report, SPELLED);
  }
});

test('it is masked in MQTT results and the audit log', async () => {
  await record(a);
  await automatic({ allowed_origins: [a.origin] });
  const before = agent.heard.length;
  const entries = (await send({ operation: 'audit' })).entries;
  const result = await agent.final(await agent.request('plans', { type: 'plan', ...careless('component'), timeoutMs: 1000 }));
  assert.match(result.error.message, /shown\?key=\*\*\*/);
  const log = (await send({ operation: 'audit' })).log.split('\n').slice(entries).join('\n');
  assert.match(log, /shown\?key=\*\*\*/);
  assert.doesNotMatch(JSON.stringify(agent.heard.slice(before)) + log, SPELLED);
});

test('a project\'s different passwords get different names, so the wrong one stays wrong', async () => {
  const login = (name, password, heading) => ({ name, commands: [
    { command: 'open', target: '/' }, { command: 'type', target: 'name=password', value: password },
    { command: 'click', target: 'css=button' }, { command: 'assertText', target: 'css=h1', value: heading },
  ] });
  const tests = [login('1 right', a.password, 'Welcome'), login('2 wrong', 'not-it-99', 'Wrong password'), login('3 again', a.password, 'Welcome')];
  const imported = await cli.run(['import', cli.write('logins.side', { url: a.origin, tests }), '--out', 'imported']);
  assert.match(imported.stderr, /2 wrong: Step 2 held a secret. The test has \{\{PASSWORD_2\}\}/);
  assert.equal(fs.readdirSync(`${cli.folder}/imported`).length, 3);
  const { code, stdout } = await cli.run(['run', 'imported', '--jobs', '1'], { more: { PASSWORD: a.password, PASSWORD_2: 'not-it-99' } });
  assert.equal(code, 0, stdout);
  assert.deepEqual(a.take(), [a.password, 'not-it-99', a.password]);
});
