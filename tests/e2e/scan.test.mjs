// Scanning a page, its page object, and calls of keywords from a Robot Framework resource file.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { eventually, outFolder } from '../support/extension.mjs';
import { choose, more } from '../support/screens.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const shots = outFolder('scan');
site.put('/inner', '<button data-is="Pay">Pay</button>');
const PAGE = site.put('/team', `<a href="/help" data-is="Help">Help</a><label>Email * <input data-is="Email" name="email"></label>
  <input type="password" placeholder="Password" data-is="Password"><input type="hidden" name="token"><button hidden>Hidden</button>
  <select aria-label="Role" data-is="Role"><option>Owner</select><label><input type="checkbox" data-is="News"> News</label>
  <table>${['Ada', 'Ben'].map(name => `<tr><td>${name}<td><button data-is="Remove (${name})">Remove</button>`).join('')}</table>
  <p id="open_"></p><p id="closed_"></p><iframe title="Payment" src="${site.otherOrigin}/inner"></iframe>
  <script>for (const mode of ['open', 'closed']) {
    const root = window[mode + '_'].attachShadow({ mode });
    root.innerHTML = '<button data-is="In ' + mode + '">In ' + mode + '</button>';
  }</script>`);

test('a scan lists each control through frames and shadow roots, with a locator that finds it', async () => {
  const page = await browser.open(PAGE);
  const tabId = await browser.tabOf(page);
  const { scripts } = await browser.send({ operation: 'scan', tabId });
  assert.deepEqual(scripts.map(({ type, name }) => `${type}: ${name}`), ['a: Help', 'text: Email', 'password: Password', 'select: Role', 'checkbox: News',
    'button: Remove (Ada)', 'button: Remove (Ben)', 'button: In open', 'button: In closed', 'button: Pay']);
  assert.equal(await page.evaluate(() => document.getAnimations().length), 7);
  const steps = scripts.map(({ path, target }) => ({ action: 'hover', path, target }));
  await page.evaluate(() => addEventListener('mouseover', event => (window.seen ??= new Set()).add(event.composedPath()[0].dataset.is)));
  const run = await browser.pass({ steps }, { tabId });
  assert.ok(run.steps.every(step => !step.healed));
  assert.deepEqual(await page.evaluate(() => [...window.seen].filter(Boolean)), scripts.slice(0, 8).map(({ name }) => name));
  for (const format of ['playwright', 'playwright-python', 'selenium', 'robot']) {
    const { files } = await browser.send({ operation: 'pageObject', tabId, format });
    assert.match(files[0].content, /remove.?ben/i);
  }
});

test('the panel lists them, and a click on one shows it in the page', async () => {
  const page = await browser.open(PAGE);
  const panel = await browser.panel();
  await more(panel, 'Scan');
  await button(panel, 'Scan the page').click();
  await expect(panel.getByRole('list', { name: 'Controls' }).getByRole('listitem')).toHaveCount(10);
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/scan.png` });
  await page.evaluate(() => document.getAnimations().forEach(animation => animation.cancel()));
  await panel.getByRole('button', { name: /^Remove \(Ben\)/ }).click();
  await expect.poll(() => page.evaluate(() => document.getAnimations().map(({ effect }) => effect.target.dataset.is))).toEqual(['Remove (Ben)']);
});

const RESOURCE = `*** Settings ***
Library    SeleniumLibrary

*** Keywords ***
Shout Into
    [Documentation]    Types the words in capitals.
    [Arguments]    \${field}    \${words}
    Input Text    \${field}    \${words.upper()}
`;

async function pick(page, selector) {
  await expect(async () => {
    await new User(page).moveTo(selector);
    assert.equal(await page.evaluate(() => document.getAnimations().length), 1);
  }).toPass();
  await new User(page).click(selector);
}

test('the panel imports a resource file and inserts a call, which runs under Robot Framework', async () => {
  const { page } = await browser.recordOn(PAGE, user => user.click('[type=checkbox]'));
  const panel = await browser.panel();
  await choose(panel, 'Add step', 'Robot Framework keywords');
  await panel.getByLabel('Import a resource file').setInputFiles({ name: 'team.resource', mimeType: 'text/plain', buffer: Buffer.from(RESOURCE) });
  await button(panel, 'Insert Shout Into').click();
  await panel.getByLabel('words', { exact: true }).fill('a  b # c');
  await panel.keyboard.press('Tab');
  await button(panel, 'Pick an element for field').click();
  await pick(page, '[name=email]');
  await expect(panel.getByLabel(/^field: .*Email/)).toBeVisible();
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/keyword.png`, fullPage: true });
  const { test: edited } = await browser.send({ operation: 'read' });
  edited.assertions = [{ path: '//input[@name="email"]', assertionType: 'value', expected: 'A  B # C' }];
  const { files } = await browser.send({ operation: 'export', test: edited, format: 'robot' });
  assert.equal((await runExport('robot', outFolder('keyword'), files, {})).error, '');
  const { error } = await browser.ask({ operation: 'replay', test: edited }).then(reply => reply.run?.steps[2] ?? reply);
  assert.match(error.message, /Robot Framework/);
});

test('pomer inserts a call where the recording is, and pomerSelect gives it an element without recording the click', async () => {
  await browser.send({ operation: 'resources', name: 'team.resource', text: RESOURCE });
  const { test: recorded } = await browser.recordOn(PAGE, async (user, page) => {
    await user.click('[type=checkbox]');
    await eventually(async () => (await browser.sentences()).length === 2, 'the click was recorded');
    assert.match((await browser.ask({ operation: 'pomer', keyword: 'Whisper' })).error.message, /Whisper/);
    await browser.send({ operation: 'pomer', keyword: 'shout_into', arguments: ['', 'hi'] });
    const picked = browser.send({ operation: 'pomerSelect' });
    await pick(page, '[name=email]');
    await picked;
    await user.click('text=Remove >> nth=1');
  });
  assert.deepEqual(recorded.steps.map(({ action }) => action), ['navigate', 'check', 'keyword', 'click']);
  assert.deepEqual([recorded.steps[2].arguments[0].target.fingerprint.name, recorded.steps[2].arguments[1]], ['Email *', 'hi']);
});
