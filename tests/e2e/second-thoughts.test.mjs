// The panel after the second click, the later edit and the other window: nothing is lost, and nothing shown is stale.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { eventually, outFolder } from '../support/extension.mjs';
import { more, runToEnd, stepRow, tally, testRow, titles } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const { browser, agent, site, open } = await agentSuite();
const { send, ask } = browser;
const shots = outFolder('second-thoughts');
const load = async file => (await send({ operation: 'load', test: file })).test;
const stored = async () => (await send({ operation: 'read' })).test;

async function enter(box, text) {
  await box.fill(text);
  await box.press('Tab');
}

/** Rests the pointer on a control once that takes clicks, and returns a way to click there whatever is there by then. */
async function aimAt(panel, control) {
  // A hover that has to be tried again scrolls the list, and so aims at another place.
  await expect(control).toHaveCSS('pointer-events', 'auto');
  await control.hover({ trial: true });
  await control.evaluate(own => own.closest('.agents')?.scrollTo(0, 0));
  await control.hover();
  return async clickCount => {
    await panel.mouse.down({ clickCount });
    await panel.mouse.up({ clickCount });
  };
}

test('a double click on Delete deletes the selected test, and any deleted test can be brought back', async () => {
  for (const title of ['Third', 'Second', 'First']) await load({ title, steps: [{ action: 'back' }] });
  const bench = await browser.workbench();
  await bench.getByLabel('Select First').check();
  await button(bench, 'Delete').dblclick();
  await sleep(500);
  await expect(titles(bench)).toHaveText(['Second', 'Third']);

  // Third is ticked too, but out of sight.
  await bench.getByLabel('Select all').check();
  await bench.getByLabel('Search tests').fill('second');
  await button(bench, 'Delete').click();
  await bench.getByLabel('Search tests').fill('');
  await bench.getByText('Bin (2)').click();
  await assertAccessible(bench);
  await bench.screenshot({ path: `${shots}/bin.png` });
  await button(bench, 'Bring back First').click();
  await expect(titles(bench)).toHaveText(['First', 'Third']);
  await button(bench, 'Empty the bin').click();
  await button(bench, 'Delete 1 test for good').click();
  await expect(bench.getByText('Bin (')).toBeHidden();
  assert.doesNotMatch(JSON.stringify(await browser.control.evaluate(() => chrome.storage.local.get(null))), /Second/);
});

test('a card that slides under the pointer does not take the click that was meant for the one before', async () => {
  const { page } = await open('<button id="a" onclick="document.title += `a`">A</button><button id="b" onclick="document.title += `b`">B</button>');
  const cards = [];
  for (const id of ['a', 'b']) cards.push(await agent.command({ action: 'click', path: `//button[@id="${id}"]` }));
  const panel = await browser.panel();
  const click = await aimAt(panel, button(panel, 'Accept & Run').first());
  const cardsShown = count => panel.waitForFunction(wanted => document.querySelectorAll('article').length === wanted, count);
  await cardsShown(2);
  await Promise.all([cardsShown(1).then(() => click(1)), send({ operation: 'decide', id: cards[0].id, decision: 'reject' })]);
  await sleep(1000);
  assert.equal(await page.title(), 'Page');
  await click(1);
  await expect(page).toHaveTitle('Pageb');
});

test('Undo beside a deleted step undoes that deletion or nothing', async () => {
  await load({ title: 'Keys', steps: ['a', 'b', 'c'].map(value => ({ action: 'press', value })) });
  const panel = await browser.panel();
  const keys = async () => (await stored()).steps.map(step => step.value).join('');
  const deleteSecond = async () => {
    await stepRow(panel, 'Press b').click();
    await button(panel, 'Delete').click();
    return button(panel.getByRole('status').filter({ hasText: 'Deleted step 2' }), 'Undo');
  };
  await (await deleteSecond()).click();
  await expect.poll(keys).toBe('abc');
  const undo = await deleteSecond();
  await undo.waitFor();
  await send({ operation: 'edit', edit: { kind: 'insert', at: 0, step: { action: 'press', value: 'z' } } });
  await undo.click();
  await expect(panel.getByRole('alert')).toContainText('nothing was undone');
  assert.equal(await keys(), 'zac');
});

test('Apply keeps what the person has typed since the proposal, and adds no assertion twice', async () => {
  const url = site.put('/save', '<button onclick="this.nextSibling.textContent = `Saved it`">Save</button><p role="status"></p>');
  const { page } = await browser.recordOn(url, user => user.click('button'));
  const panel = await browser.panel();
  assert.equal((await send({ operation: 'info' })).current.proposed.assertions.length, 1);
  await button(panel, 'Add assertion').click();
  await expect(async () => {
    await new User(page).moveTo('p');
    assert.ok(await page.evaluate(() => document.getAnimations().length));
  }).toPass();
  await new User(page).click('p');
  await button(panel, 'Add').click();
  await expect(stepRow(panel, 'Saved it')).toHaveCount(1);
  await more(panel, 'Details');
  const details = panel.getByRole('region', { name: 'Details' });
  await enter(details.getByLabel('Intent'), 'My own words');
  await enter(details.getByLabel('Priority'), 'p0');
  await details.getByRole('combobox', { name: 'Type' }).selectOption('manual');
  await button(panel, 'Steps').click();
  await panel.getByText('Proposed: manual test').click();
  await button(panel, 'Apply').click();
  await expect(panel.getByText('Proposed:')).toBeHidden();
  const { intent, priority, test_type, tags, assertions } = await stored();
  assert.deepEqual({ intent, priority, test_type, tags, assertions }, { intent: 'My own words', priority: 'p0', test_type: 'manual', tags: ['edit'], assertions: undefined });
});

test('Passed and its ticks go when a step is edited, and stay when only the title is', async () => {
  await browser.recordOn(site.put('/name', '<input aria-label="Name">'), user => user.fill('input', 'kim'));
  await browser.pass();
  const panel = await browser.panel();
  const ticks = panel.getByRole('img', { name: 'passed' });
  await send({ operation: 'label', id: (await stored()).id, title: 'Renamed', tags: [] });
  await expect(panel.getByRole('heading', { name: 'Renamed' })).toBeVisible();
  await expect(ticks).toHaveCount(2);
  await expect(panel.getByText('Passed: 2 steps')).toBeVisible();
  await stepRow(panel, 'Type kim').click();
  await enter(panel.getByLabel('Text', { exact: true }), 'lee');
  await expect(ticks).toHaveCount(0);
  await expect(panel.getByText('Passed: 2 steps')).toBeHidden();
});

test('a heal goes when its step is pointed elsewhere, and the other steps keep theirs', async () => {
  const form = suffix => `<form><input name="first" aria-label="First${suffix}"><input name="last" aria-label="Last${suffix}"><input name="nick" aria-label="Nick"></form>`;
  await browser.recordOn(site.put('/form', form('')), async user => {
    await user.fill('[name=first]', 'Kim');
    await user.fill('[name=last]', 'Lee');
  });
  site.put('/form', form(' name'));
  await browser.pass();
  const panel = await browser.panel();
  await expect(button(panel, 'Accept')).toHaveCount(2);
  const repointed = { action: 'input', path: '//input[@name="nick"]', value: 'Kim' };
  await send({ operation: 'edit', edit: { kind: 'replace', at: 1, step: repointed } });
  await expect(button(panel, 'Accept')).toHaveCount(1);
  assert.match((await ask({ operation: 'acceptHeal', at: 1 })).error.message, /has been changed since/);
  await button(panel, 'Accept').click();
  await expect(stepRow(panel, 'into Last name')).toBeVisible();
  assert.deepEqual((await stored()).steps[1], repointed);
});

test('a verdict is not shown as that of a test which has been edited since', async () => {
  const steps = [{ action: 'navigate', path: site.put('/plain', 'Plain') }];
  await load({ title: 'Slow', tags: ['tallied'], steps: [...steps, { action: 'reload' }] });
  await load({ title: 'Quick', tags: ['tallied'], steps });
  const bench = await browser.workbench();
  await bench.getByLabel('Search tests').fill('tallied');
  assert.equal(await runToEnd(bench, button(bench, 'Run 2 tests')), '2 passed, 0 failed.');
  await send({ operation: 'edit', edit: { kind: 'insert', at: 1, step: { action: 'back' } } });
  await expect(tally(bench)).toHaveText('1 passed, 0 failed, 1 edited or run again since.');
  await expect(testRow(bench, 'Quick')).toContainText('edited since');
  await expect(testRow(bench, 'Slow')).not.toContainText('edited since');
});

test('Page object downloads the scan that is on screen, whichever page is in front by then', async () => {
  const downloads = outFolder('page-object');
  await (await browser.context.newCDPSession(browser.control)).send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: downloads });
  const { page } = await open('<button>Scanned</button>');
  const panel = await browser.panel();
  await more(panel, 'Scan');
  await button(panel, 'Scan the page').click();
  await expect(panel.getByText(`1 control on ${page.url()}.`)).toBeVisible();
  await open('<button>Other</button>');
  await button(panel, 'Page object').click();
  const name = await eventually(() => fs.readdirSync(downloads).find(file => !file.endsWith('.crdownload') && !file.startsWith('.')), 'a download');
  const source = fs.readFileSync(`${downloads}/${name}`, 'utf8');
  assert.match(source, /Scanned/);
  assert.doesNotMatch(source, /Other/);
});

test('the load form refuses a number that an export would not use, and shows the one that it has', async () => {
  await load({ title: 'Load', test_type: 'load', load_profile: { users: 5 }, steps: [{ action: 'navigate', path: site.origin }] });
  const panel = await browser.panel();
  await more(panel, 'Details');
  const refusals = [['Users', '0', 'at least 1 user', '5'], ['Users', '-3', 'not a number that fits', '5'], ['Errors (0 to 1)', '5', 'from 0 to 1', ''], ['Arrivals per s', '0', 'above 0', '']];
  for (const [label, typed, reason, kept] of refusals) {
    await enter(panel.getByLabel(label), typed);
    await expect(panel.getByRole('alert')).toContainText(reason);
    await expect(panel.getByLabel(label)).toHaveValue(kept);
  }
  assert.deepEqual((await stored()).load_profile, { users: 5 });
  const fromFile = { ...await stored(), load_profile: { users: 0 } };
  assert.match((await send({ operation: 'export', test: fromFile, format: 'k6-browser' })).warnings.join(), /needs at least 1 user/);
});
