// The side panel's list: its room, selections, the clipboard, picks, and the ways from a result to its steps.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { choose, more, stepRow } from '../support/screens.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const { send } = browser;
const stored = async () => (await send({ operation: 'read' })).test;
const keys = async () => (await stored()).steps.map(step => step.value).join('');
const presses = letters => [...letters].map(value => ({ action: 'press', value }));
const badge = () => browser.control.evaluate(() => chrome.action.getBadgeText({}));
const form = suffix => `<form><input name="first" aria-label="First${suffix}"><input name="last" aria-label="Last${suffix}"><input name="nick" aria-label="Nick"></form>`;

async function point(page, selector) {
  await expect(async () => {
    await new User(page).moveTo(selector);
    assert.ok(await page.evaluate(() => document.getAnimations().length));
  }).toPass();
  await new User(page).click(selector);
}

test('steps are selected together, copied into another test, deleted, and brought back with Ctrl+Z', async () => {
  await send({ operation: 'load', test: { title: 'Target', steps: presses('xy') } });
  await send({ operation: 'load', test: { title: 'Source', steps: presses('abcde') } });
  const panel = await browser.panel();
  await stepRow(panel, 'Press b').click({ modifiers: ['ControlOrMeta'] });
  await panel.keyboard.press('Shift+ArrowDown');
  await stepRow(panel, 'Press e').click({ modifiers: ['ControlOrMeta'] });
  await expect(panel.getByText('3 selected')).toBeVisible();
  await assertAccessible(panel);
  await panel.keyboard.press('ControlOrMeta+c');
  await expect(panel.getByText('Copied 3 steps.')).toBeVisible();
  await panel.keyboard.press('Delete');
  await expect.poll(keys).toBe('ad');
  await panel.keyboard.press('ControlOrMeta+z');
  await expect.poll(keys).toBe('abcde');
  await browser.stopWorker();
  await choose(panel, 'Source', 'Target');
  await stepRow(panel, 'Press x').press('ControlOrMeta+v');
  await expect(panel.locator('.sentence')).toHaveText([...'xbcey'].map(key => `Press ${key}`));
  assert.equal(await keys(), 'xbcey');
  await stepRow(panel, 'Press y').click();
  await panel.getByLabel('Key').press('ControlOrMeta+z');
  await choose(panel, 'Add step', 'Paste 3 steps');
  await expect.poll(keys).toBe('xbceybce');
});

test('step 1 is in the top quarter, only the list scrolls, and an open step comes into view', async () => {
  await send({ operation: 'load', test: { steps: [{ action: 'navigate', path: site.put('/plain', 'Plain') }, ...presses('abcdefghijklmnopqrstuvwxyz')] } });
  await browser.pass();
  const panel = await browser.panel();
  await expect(panel.getByText('Passed: 27 steps.')).toBeInViewport();
  const { y, height } = await stepRow(panel, 'Open').boundingBox();
  assert.ok(y + height < (await panel.evaluate(() => innerHeight)) / 4);
  const scrolling = () => [...document.querySelectorAll('*')].filter(own => own.scrollHeight > own.clientHeight + 1 && (own === document.documentElement || getComputedStyle(own).overflowY === 'auto')).map(own => own.localName);
  assert.deepEqual(await panel.evaluate(scrolling), ['main']);
  await stepRow(panel, 'Press z').click();
  await expect(panel.getByRole('group', { name: 'Step 27' })).toBeInViewport({ ratio: 0.99 });
  await expect(button(panel, 'Replay')).toHaveClass(/primary/);
  await expect(button(panel, 'Record')).not.toHaveClass(/primary/);
});

test('a result leads to heals on another page of the list, which stay with their steps when one is moved', async () => {
  const { test: recorded } = await browser.recordOn(site.put('/form', form('')), async user => {
    await user.fill('[name=first]', 'Kim');
    await user.fill('[name=last]', 'Lee');
  });
  const [open, ...typing] = recorded.steps;
  await send({ operation: 'load', test: { ...recorded, id: 'long', steps: [open, ...Array(120).fill({ action: 'reload', disabled: true }), ...typing] } });
  site.put('/form', form(' name'));
  await browser.pass();
  await expect.poll(badge).toBe('~');
  const panel = await browser.panel();
  await button(panel, 'Healed: go to step 123').click();
  await expect(stepRow(panel, 'Type Lee')).toBeFocused();
  await stepRow(panel, 'Type Lee').click();
  await button(panel, 'Move up').click();
  await expect(panel.locator('.heal del')).toHaveText(['textbox "Last"', 'textbox "First"']);
  await button(panel, 'Accept all 2').click();
  await expect.poll(async () => (await browser.sentences()).slice(-2)).toEqual(['Type Lee into Last name', 'Type Kim into First name']);
});

test('a replay from the popup ends with its verdict on the toolbar icon', async () => {
  await browser.recordOn(site.put('/save', '<button>Save</button>'), user => user.click('button'));
  await browser.clickInPopup('Replay');
  await expect.poll(badge).toBe('✓');
  site.put('/save', 'Gone');
  await send({ operation: 'replay', timeoutMs: 3000 });
  await expect.poll(badge).toBe('✕');
  const panel = await browser.panel();
  await button(panel, 'Failed: go to step 2').click();
  await expect(stepRow(panel, 'Click Save')).toBeFocused();
  await button(panel, 'Dismiss the result').click();
  await expect.poll(badge).toBe('');
  await send({ operation: 'load', test: { ...(await stored()), format: 2, id: 'nowhere', emulate: { timezone: 'Mars/Olympus' } } });
  await browser.ask({ operation: 'replay' });
  await expect.poll(badge).toBe('✕');
});

test('a new pick outlasts another screen and is offered to other tests, in the popup too; Escape in the page cancels one', async () => {
  const path = site.put('/send', '<button id="send">Send</button> <button id="post">Post</button>');
  const { test: other } = await browser.recordOn(path, user => user.click('#send'));
  const { page } = await browser.recordOn(path, user => user.click('#send'));
  const panel = await browser.panel();
  const banner = panel.getByText('Click an element in the page');
  await stepRow(panel, 'Click Send').click();
  await button(panel, 'Pick again').click();
  await expect(banner).toBeVisible();
  await expect(async () => {
    await page.keyboard.press('Escape');
    await expect(banner).toBeHidden({ timeout: 500 });
  }).toPass();
  await button(panel, 'Pick again').click();
  await more(panel, 'Details');
  await expect(stepRow(panel, 'Click Send')).toBeHidden();
  await point(page, '#post');
  await expect.poll(async () => (await browser.sentences())[1]).toBe('Click Post');
  const popup = await browser.popup();
  await expect(button(popup, 'Repair them too')).toBeVisible();
  await assertAccessible(popup);
  await button(popup, 'Repair them too').click();
  await expect.poll(async () => (await send({ operation: 'read', id: other.id })).test.steps[1].target.fingerprint.name).toBe('Post');
});

test('a pick survives a reload, another tab, another screen and a value that is refused, and Escape cancels it', async () => {
  await send({ operation: 'load', test: { base_url: site.origin, steps: [{ action: 'navigate', path: '/two' }] } });
  const one = await browser.open(site.put('/one', '<button onclick="document.title = `Clicked`">One</button>'));
  const panel = await browser.panel();
  const banner = panel.getByText('Click an element in the page');
  await button(panel, 'Add assertion').click();
  await expect(banner).toBeVisible();
  await panel.keyboard.press('Escape');
  await expect(banner).toBeHidden();

  await button(panel, 'Add assertion').click();
  await one.reload();
  await more(panel, 'Details');
  const two = await browser.open(site.put('/two', '<h1>Total: 7</h1>'));
  await two.reload();
  await point(two, 'h1');
  await expect(banner).toBeHidden();
  await button(panel, 'Steps').click();
  await panel.getByLabel('Pattern').check();
  await panel.getByLabel('Expected').fill('Total: (');
  await panel.keyboard.press('Enter');
  await expect(panel.getByRole('alert')).toContainText('not valid');
  await panel.getByLabel('Expected').fill('Total: \\d');
  await panel.keyboard.press('Enter');
  await expect(stepRow(panel, 'Check that')).toContainText('Total: \\d');
  await browser.pass();
  await one.bringToFront();
  await new User(one).click('button');
  await expect(one).toHaveTitle('Clicked');
});

test('another kind of assertion expects what the page shows for that kind', async () => {
  const url = site.put('/city', '<input aria-label="City" value="Oslo"><input aria-label="Zip">');
  await send({ operation: 'load', test: { base_url: site.origin, steps: [{ action: 'navigate', path: '/city' }, { action: 'assert', assertionType: 'visible', path: '(//input)[1]' }] } });
  await browser.open(url);
  const panel = await browser.panel();
  await stepRow(panel, 'Check that').click();
  for (const [kind, expected] of [['its value is', 'Oslo'], ["the page's title is", 'Page'], ["the page's address is", '/city']]) {
    await panel.getByLabel('Check that').selectOption(kind);
    await expect(panel.getByLabel('Expected')).toHaveValue(expected);
    await browser.pass(await stored(), { closeTabs: true });
  }
});

test("a loop's items keep their fields when the list is edited, and an emptied default is no value", async () => {
  const loop = { action: 'repeat', each: [{ name: 'Kim' }], as: 'ITEM', steps: [{ action: 'input', path: '//input', value: '{{CITY}}' }] };
  await send({ operation: 'load', test: { format: 2, variables: { CITY: { default: 'Oslo' } }, steps: [loop] } });
  const panel = await browser.panel();
  await stepRow(panel, 'Repeat').click();
  const items = panel.getByLabel('Items, one on each line');
  await items.fill(`${await items.inputValue()}\n{"name":"Lee"}\n007`);
  await items.blur();
  await expect.poll(async () => (await stored()).steps[0].each).toEqual([{ name: 'Kim' }, { name: 'Lee' }, '007']);
  await more(panel, 'Details');
  await panel.getByLabel('CITY: default value').fill('');
  await panel.keyboard.press('Enter');
  await expect.poll(async () => (await stored()).variables?.CITY?.default).toBeUndefined();
});
