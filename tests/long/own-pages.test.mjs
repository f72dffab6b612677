// The popup, the side panel, the options page and the report by keyboard alone, with axe on the states that come up.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { agentSuite } from '../support/agent-suite.mjs';
import { sandbox } from '../support/command.mjs';
import { assertFocusOn, assertFocusShows, press, tabTo, type } from '../support/keys.mjs';
import { button, expect } from '../support/suite.mjs';

const { browser, agent, site, open } = await agentSuite();
const cli = sandbox();
const FORM = `<input aria-label="Name"><input aria-label="Password" type="password">
  <button onclick="this.nextSibling.textContent++">Add</button><output>0</output>`;
const add = { action: 'click', path: '//button' };
const sentences = page => page.getByRole('list', { name: 'Steps' }).locator('.sentence');
const row = (page, text) => page.locator('button.row', { hasText: text });
const region = (page, name) => page.getByRole('region', { name, exact: true });

/** Opens a menu by its key, and presses one of its items. */
async function pressInMenu(page, menu, item) {
  await press(button(page, menu));
  await press(button(page.locator(':popover-open'), item));
}

async function panelWith(steps) {
  await browser.send({ operation: 'load', test: { title: 'Sums', base_url: site.origin, steps } });
  return browser.panel();
}

test('the popup records, copies the script, and asks before a replay', async () => {
  const { page } = await open(FORM);
  let popup = await browser.popup();
  await assertAccessible(popup);
  await tabTo(button(popup, 'Record'));
  await popup.keyboard.down('Enter');
  await assertFocusOn(button(popup, 'Stop'));
  // The key is still held, and repeats.
  await popup.keyboard.down('Enter');
  await popup.keyboard.up('Enter');
  await popup.close();
  await new User(page).fill('input >> nth=1', 'plum-Tiger-88');
  await new User(page).click('button');
  popup = await browser.popup();
  await expect(sentences(popup)).toHaveCount(3);
  await press(button(popup, 'Pause'));
  await assertFocusOn(button(popup, 'Resume'));
  await assertAccessible(popup);
  await press(button(popup, 'Stop'));
  await assertFocusOn(button(popup, 'Record'));
  await press(button(popup, 'Copy'));
  await expect(popup.getByText('Copied the script.')).toBeVisible();
  await press(button(popup, 'Dismiss'));
  await assertFocusShows(popup);
  await press(button(popup, 'Replay'));
  await assertFocusOn(region(popup, 'Before the replay').getByLabel('PASSWORD'));
  await assertAccessible(popup);
  await press(button(popup, 'Cancel'));
  await assertFocusOn(button(popup, 'Replay'));
});

test('the panel edits, reorders and deletes steps', async () => {
  const panel = await panelWith([{ action: 'navigate', path: '/' }, { action: 'input', path: '//input', value: 'kim' }, add, { action: 'reload' }]);
  await press(row(panel, 'Type kim'));
  await type(panel.getByLabel('Text', { exact: true }), 'ada');
  await expect(sentences(panel).nth(1)).toContainText('Type ada');
  await tabTo(button(panel, 'Move down'));
  for (const place of [3, 4]) {
    await panel.keyboard.press('Enter');
    await assertFocusOn(button(panel.getByRole('group', { name: `Step ${place}` }), 'Move down'));
  }
  await expect(button(panel, 'Move down')).toBeDisabled();
  await panel.keyboard.press('Enter');
  await expect(sentences(panel)).toHaveText([/^Open/, /^Click/, /^Reload/, /^Type ada/]);
  await press(button(panel, 'Delete'));
  await assertFocusOn(row(panel, 'Reload'));
  await assertAccessible(panel);
  await press(button(panel.getByRole('status'), 'Undo'));
  await expect(sentences(panel)).toHaveCount(4);
  await assertFocusShows(panel);
  await press(button(panel, 'Redo'));
  await expect(button(panel, 'Redo')).toBeDisabled();
  await assertFocusOn(button(panel, 'Redo'));
});

test('the panel replays, and brings a new assertion into view below a long list', async () => {
  site.put('/sums', FORM);
  const panel = await panelWith([{ action: 'navigate', path: '/sums' }, ...Array(25).fill({ ...add, disabled: true }), add]);
  await pressInMenu(panel, 'More', 'Step by step');
  await press(button(panel, 'Continue'));
  await expect(panel.getByText('Passed: 2 steps.')).toBeVisible();
  await assertFocusShows(panel);
  const page = browser.context.pages().findLast(each => each.url().endsWith('/sums'));
  await press(button(panel, 'Add assertion'));
  await expect(async () => {
    await new User(page).moveTo('output');
    assert.equal(await page.evaluate(() => document.getAnimations().length), 1);
  }).toPass();
  await new User(page).click('output');
  await assertFocusOn(panel.getByLabel('Check that'));
  await expect(button(panel, 'Add')).toBeInViewport();
  await assertAccessible(panel);
  await press(button(panel, 'Add'));
  await expect(sentences(panel).last()).toContainText('Check that');
  await assertFocusOn(row(panel, 'Check that'));
});

test("each of the panel's sections is gone through, and a test is saved, exported, renamed and deleted", async () => {
  const panel = await panelWith([{ action: 'navigate', path: '/' }, add]);
  const [download] = await Promise.all([panel.waitForEvent('download'), pressInMenu(panel, 'More', 'Save test file')]);
  assert.equal(download.suggestedFilename(), 'sums.reenact.json');
  for (const name of ['Details', 'Scan', 'Agent', 'Export']) {
    await (name === 'Agent' ? press(button(panel, name)) : pressInMenu(panel, 'More', name));
    await tabTo(region(panel, name).locator(':is(button, input, select, [tabindex]):not(:disabled)').last());
    await assertAccessible(panel);
  }
  await press(button(panel, 'Download'));
  await expect(panel.getByText(/^Downloaded sums/)).toBeVisible();
  const bench = await browser.workbench();
  await press(button(bench, 'Sums').first());
  await pressInMenu(bench, 'More for this test', 'Name and tag');
  await assertFocusOn(bench.getByLabel('Title'));
  await assertAccessible(bench);
  await bench.getByLabel('Title').fill('Totals');
  await bench.keyboard.press('Enter');
  await expect(button(bench, 'Totals')).toBeVisible();
  await pressInMenu(bench, 'More for this test', 'Delete');
  await expect(button(bench, 'Totals')).toBeHidden();
  await assertFocusShows(bench);
  await press(bench.getByLabel('Select all'), 'Space');
  await press(button(bench, 'Tag'));
  await bench.keyboard.type('keys');
  await bench.keyboard.press('Enter');
  await expect(bench.locator('tbody .tags').first()).toHaveText('keys');
  await assertFocusOn(button(bench, 'Tag'));
});

test("every kind of step's editor, and a failure with its screenshot, pass axe", async () => {
  const path = '//button';
  const steps = [
    { action: 'navigate', path: site.put('/kinds', FORM) },
    { action: 'assert', path, assertionType: 'equals', expected: 'Subtract' },
    { action: 'input', path, value: 'two\nlines' },
    { action: 'select', path, value: 'A' },
    { action: 'check', path, value: true },
    { action: 'press', path, value: 'Enter' },
    { action: 'scroll', x: 0, y: 9 },
    { action: 'dialog', accept: true },
    { action: 'wait', ms: 1 },
    { action: 'unsupported', reason: 'a pinch' },
  ];
  const panel = await panelWith(steps);
  await browser.send({ operation: 'replay', timeoutMs: 200 });
  await press(panel.getByText('The page when it failed'));
  await expect(panel.getByRole('img', { name: 'The page when the step failed' })).toBeVisible();
  for (const at of steps.keys()) {
    await panel.locator('button.row').nth(at).press('Enter');
    await expect(button(panel.getByRole('group', { name: `Step ${at + 1}` }), 'Delete')).toBeVisible();
    await assertAccessible(panel);
  }
});

test('cards are edited and approved, and the focus never falls on another answer', async () => {
  const { page } = await open(FORM);
  const first = await agent.request('suggestions', { type: 'suggestion', steps: [{ action: 'input', path: '(//input)[1]', value: 'kim' }] });
  const second = await agent.request('plans', { type: 'plan', test_type: 'load', steps: [add] });
  const panel = await browser.panel();
  await press(button(panel, 'Edit & Run').first());
  await assertFocusOn(panel.getByLabel('XPath'));
  await assertAccessible(panel);
  await type(panel.getByLabel('Text', { exact: true }), 'ada');
  await press(button(panel, 'Run as edited'));
  assert.equal((await agent.final(first)).status, 'executed');
  await expect(page.getByLabel('Name')).toHaveValue('ada');
  await assertFocusOn(region(panel, 'Agents'));
  await press(button(panel, 'Accept & Run'));
  await expect(button(panel, 'Yes, run this load test')).toBeVisible();
  await assertFocusOn(region(panel, 'Agents'));
  await assertAccessible(panel);
  await press(button(panel, 'Yes, run this load test'));
  assert.equal((await agent.final(second)).status, 'executed');
});

test('the options page reorders a strategy, asks for consent, and is gone through to its end', async () => {
  const options = browser.control;
  await options.bringToFront();
  await tabTo(button(options, 'Move data-testid down'));
  for (const place of [1, 2]) {
    await options.keyboard.press('Enter');
    await expect(options.getByRole('list', { name: 'Locator strategies' }).getByRole('listitem').nth(place)).toContainText('data-testid');
    await assertFocusOn(button(options, 'Move data-testid down'));
  }
  await press(options.getByLabel(/^Page objects/), 'Space');
  await expect.poll(async () => (await browser.send({ operation: 'settings' })).settings.export.pageObjects).toBe(true);
  const mode = options.getByLabel('When an agent wants to act');
  await press(mode, 'ArrowDown');
  await assertFocusOn(options.getByRole('alertdialog'));
  await press(button(options, 'Cancel'));
  await assertFocusOn(mode);
  await press(options.getByRole('list', { name: 'Audit entries' }).locator('summary').first());
  await press(button(options, 'Archive'));
  await assertFocusOn(options.getByRole('alertdialog'));
  await assertAccessible(options);
  await press(button(options, 'Keep them'));
  await assertFocusOn(button(options, 'Archive'));
});

test('the report of a healed test and of one that could not run opens by keys', async () => {
  const start = { action: 'navigate', path: site.put('/report', FORM) };
  cli.write('healed.reenact.json', { steps: [start, { action: 'click', path: '//a', target: { alternatives: [{ path: '//button' }] } }] });
  cli.write('unset.reenact.json', { steps: [start, { action: 'input', path: '//input', value: '{{NEVER_SET}}' }] });
  await cli.run(['run', 'healed.reenact.json', 'unset.reenact.json', '--html', 'report.html']);
  const report = await browser.open(`file://${cli.folder}/report.html`);
  await expect(report.locator('summary b')).toHaveText(['could not run', 'healed']);
  await assertAccessible(report);
  await press(report.locator('summary').last());
  await expect(report.getByText(/^Healed:/)).toBeHidden();
});
