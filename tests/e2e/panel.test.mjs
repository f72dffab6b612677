// The real side panel, on the demo app: editing, assertions, stepping and healing.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { serveDemo } from '../../fixtures/demo/server.mjs';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { launch } from '../support/extension.mjs';
import { choose, more, moreForStep, stepRow, unfold } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const [browser, demo] = await Promise.all([launch(), serveDemo()]);
after(() => Promise.all([browser.close(), demo.close()]));
const panel = await browser.panel();
const sentences = panel.getByRole('list', { name: 'Steps' }).locator('.sentence');
const row = text => stepRow(panel, text);
const stored = async () => (await browser.send({ operation: 'read' })).test;
const shownPage = () => browser.context.pages().findLast(page => page.url() === demo.url);
const outlined = () => shownPage().evaluate(() => document.getAnimations().map(animation => animation.effect.target.name || animation.effect.target.textContent));

const RECORDED = ['Open /', 'Type kim into Username', 'Type {{PASSWORD}} into Password', 'Click Sign in', 'Click Remove in the row Ben'];

async function enter(label, text) {
  await panel.getByLabel(label, { exact: true }).fill(text);
  await panel.keyboard.press('Tab');
}

async function pointAt(opener, selector) {
  await button(panel, opener).click();
  await expect(panel.getByText('Click an element in the page')).toBeVisible();
  await expect(async () => {
    await new User(shownPage()).moveTo(selector);
    assert.equal((await outlined()).length, 1);
  }).toPass();
  await new User(shownPage()).click(selector);
}

async function replay(start = 'Replay', menu) {
  await (menu ? choose(panel, menu, start) : button(panel, start).click());
  await button(panel, 'Replay as it is').click();
}

async function slowMotion(on) {
  await button(panel, 'More').click();
  await panel.getByLabel('Slow motion').setChecked(on);
  await panel.keyboard.press('Escape');
}

/** Undoes edits until there is none left. */
async function undoAll() {
  while ((await browser.send({ operation: 'info' })).current.canUndo) await browser.send({ operation: 'undo' });
  await expect(sentences).toHaveText(RECORDED);
}

test('steps appear while they are recorded', async () => {
  const user = new User(await browser.open(demo.url));
  await expect(button(panel, 'Record')).toBeVisible();
  await assertAccessible(panel);
  await button(panel, 'Record').click();
  await expect(sentences).toHaveText(RECORDED.slice(0, 1));
  await user.fill('[name=username]', 'kim');
  await expect(sentences).toHaveText(RECORDED.slice(0, 2));
  await user.fill('[name=password]', 'plum-Tiger-88');
  await user.click('text="Sign in"');
  await user.click('tr:has-text("Ben") button');
  await button(panel, 'Stop').click();
  await expect(sentences).toHaveText(RECORDED);
  await panel.getByText('Proposed:').click();
  await button(panel, 'No, thanks').click();
});

test('steps are edited, moved, disabled, deleted and inserted, and each is undone', async () => {
  await row('Type kim').click();
  await assertAccessible(panel);
  await enter('Text', 'lee');
  await expect(sentences.nth(1)).toHaveText('Type lee into Username');
  await button(panel, 'Move down').click();
  await expect(sentences.nth(2)).toHaveText('Type lee into Username');
  await moreForStep(panel, 'Disable');
  await expect(sentences.nth(2)).toContainText('(disabled)');
  await button(panel, 'Delete').click();
  await expect(sentences).toHaveCount(4);
  await row('Click Remove').dragTo(row('Click Sign in'));
  await expect(sentences.last()).toHaveText('Click Sign in');
  await choose(panel, 'Add step', 'Press a key');
  await enter('Key', 'Hyper+k');
  await expect(panel.getByRole('alert')).toContainText('"Hyper+k" is not a key');
  await enter('Key', 'Escape');
  await expect(sentences.last()).toHaveText('Press Escape');
  await browser.stopWorker();
  for (let edits = 7; edits > 0; edits--) await button(panel, 'Undo').first().click();
  await expect(sentences).toHaveText(RECORDED);
  await expect(button(panel, 'Undo')).toBeDisabled();
  await button(panel, 'Redo').click();
  await expect(sentences.nth(1)).toHaveText('Type lee into Username');
  await undoAll();
});

test('a locator is chosen and highlighted, and an element is picked again without clicking it', async () => {
  await shownPage().reload();
  await row('Type kim').click();
  await unfold(panel, 'Find it by');
  await panel.getByRole('radio', { name: 'name "username"' }).click();
  await expect.poll(async () => (await stored()).steps[1].target.locators[0].attribute).toBe('name');
  await button(panel, 'Highlight').click();
  await expect.poll(outlined).toEqual(['username']);
  await row('Click Remove').click();
  await button(panel, 'Highlight').click();
  await expect(panel.getByRole('alert')).toContainText(/hidden|Nothing matches/);
  await expect.poll(outlined).toEqual([]);
  await pointAt('Pick again', '#redesign');
  await expect(sentences.last()).toHaveText('Click Use the redesigned app');
  await expect(shownPage().locator('#redesign')).not.toBeChecked();
  await row('Click Use the').click();
  await undoAll();
});

test('a value becomes a variable, or a secret that leaves the test', async () => {
  await row('Type kim').click();
  await unfold(panel, 'Turn its value');
  await enter('Variable name', 'WHO');
  await button(panel, 'Make variable').click();
  await expect(sentences.nth(1)).toHaveText('Type {{WHO}} into Username');
  assert.deepEqual((await stored()).variables.WHO, { default: 'kim' });
  await undoAll();
  await unfold(panel, 'Turn its value');
  await enter('Variable name', 'WHO');
  await button(panel, 'Make secret').click();
  await expect(sentences.nth(1)).toHaveText('Type {{WHO}} into Username');
  assert.ok(!JSON.stringify(await stored()).includes('kim'));
  await replay();
  await expect(panel.getByText('Passed: 5 steps.')).toBeVisible();
  await expect(shownPage().locator('[name=username]')).toHaveValue('kim');
  await row('Type {{WHO}}').click();
  await undoAll();
});

test('every kind of assertion is added by pointing, and holds on replay', async () => {
  const kinds = [
    ['its text contains', '[role=status]', 'contains Ben was removed'],
    ['its text is', 'h1', 'says Team'],
    ['its value is', 'select', 'Role holds Viewer'],
    ['it is visible', 'text=Add member', 'Add member is visible'],
    ['it is checked', '[name=welcome]', 'Send a welcome is not checked'],
    ['it is enabled', 'text=Add member', 'Add member is enabled'],
    ['the number of such elements is', 'text=Cleo', 'there are 2 of'],
    ["the page's address is", 'h1', 'the address is /'],
    ["the page's title is", 'h1', 'the title is Manage the team'],
    ['it is hidden', 'text=Ada', 'Ada is hidden'],
  ];
  for (const [kind, selector, sentence] of kinds) {
    await pointAt('Add assertion', selector);
    await panel.getByLabel('Check that').selectOption(kind);
    await button(panel, 'Add').click();
    await expect(sentences.last()).toContainText(sentence);
  }
  const { run } = await browser.send({ operation: 'replay', timeoutMs: 3000 });
  assert.deepEqual(run.steps.map(step => step.status), [...Array(14).fill('passed'), 'failed']);
  await expect(panel.getByRole('alert')).toContainText('Step 15: could not check that "Ada" is hidden within 3 s. It is visible.');
  await panel.getByText('The page when it failed').click();
  await expect.poll(() => panel.getByAltText('The page when the step failed').evaluate(image => image.naturalWidth)).toBeGreaterThan(500);
  await assertAccessible(panel);
  await undoAll();
});

test('a replay goes step by step with the next element outlined, goes on, and stops', async () => {
  await replay('Step by step', 'More');
  await expect(row('Open /').getByRole('img')).toHaveAccessibleName('next');
  await button(panel, 'Next step').click();
  await expect(row('Type kim').getByRole('img')).toHaveAccessibleName('next');
  await expect.poll(outlined).toEqual(['username']);
  await expect(shownPage().locator('[name=username]')).toHaveValue('');
  await button(panel, 'Next step').click();
  await expect(shownPage().locator('[name=username]')).toHaveValue('kim');
  await expect.poll(outlined).toEqual(['password']);
  await button(panel, 'Continue').click();
  await expect(panel.getByText('Passed: 5 steps.')).toBeVisible();

  await slowMotion(true);
  await replay();
  await expect(row('Type kim').getByRole('img')).toHaveAccessibleName('playing');
  await button(panel, 'Stop').click();
  await expect(panel.getByRole('alert')).toContainText('The replay was stopped');
  await expect(shownPage().locator('#team')).toBeHidden();
  await slowMotion(false);
});

test('a replay runs to a step and from one, and recording goes on from any', async () => {
  await row('Click Sign in').click();
  await replay('Run to here');
  await expect(panel.getByText('Passed: 4 steps.')).toBeVisible();
  await expect(shownPage().getByRole('status')).toHaveText('Signed in as kim');
  await row('Click Remove').click();
  await moreForStep(panel, 'Run from here');
  await expect(shownPage().getByRole('status')).toHaveText('Ben was removed');
  await expect(panel.getByText('Passed: 1 step.')).toBeVisible();

  await row('Click Sign in').click();
  await replay('Run to here and record', 'More for this step');
  await expect(panel.getByText('Go ahead and use the page')).toBeVisible();
  await new User(shownPage()).fill('[name=member]', 'Dov');
  await new User(shownPage()).click('text=Add member');
  await button(panel, 'Stop').click();
  await expect(sentences).toHaveText(RECORDED.toSpliced(4, 0, 'Type Dov into Name', 'Click Add member'));
  await row('Click Sign in').click();
});

test('after a redesign each heal shows before and after, and one click accepts it', async () => {
  await fetch(`${demo.url}design`, { method: 'PUT', body: 'new' });
  await replay();
  await expect(panel.getByText('Passed: 7 steps, 3 healed.')).toBeVisible();
  await expect(shownPage().getByRole('status')).toHaveText('Ben was removed');
  await expect(panel.locator('.heal dd').first()).toHaveText('textbox "Username"');
  await expect(panel.locator('.heal dd').nth(1)).toHaveText('textbox "Work account"');
  await assertAccessible(panel);
  for (const left of [2, 1, 0]) {
    await button(panel, 'Accept').first().click();
    await expect(button(panel, 'Accept')).toHaveCount(left);
  }
  await expect(sentences.nth(3)).toHaveText('Click Continue');
  assert.deepEqual((await browser.pass()).steps.filter(step => step.healed), []);
});

test('the title, type and metadata are edited, and reach the export', async () => {
  await browser.send({ operation: 'adopt' });
  await expect(panel.getByText('Proposed:')).toBeHidden();
  await more(panel, 'Details');
  await enter('Title', 'Remove a member');
  await expect(panel.getByRole('heading', { name: 'Remove a member' })).toBeVisible();
  // Both before the first is stored.
  const fields = await Promise.all(['Tags', 'Priority'].map(label => panel.getByLabel(label).elementHandle()));
  await panel.evaluate(inputs => inputs.forEach((input, at) => {
    input.value = ['team, access', 'p1'][at];
    input.dispatchEvent(new Event('change', { bubbles: true }));
  }), fields);
  await panel.getByRole('combobox', { name: 'Type' }).selectOption('smoke');
  await enter('Base URL', 'ftp://files');
  await expect(panel.getByRole('alert')).toContainText('must start with http');
  await assertAccessible(panel);
  await more(panel, 'Export');
  await expect(panel.getByRole('region', { name: 'Script' })).toContainText("test('Remove a member', { tag: ['@smoke', '@team', '@access', '@p1'], annotation:");
});

test('the popup and the options page are accessible', async () => {
  await assertAccessible(browser.control);
  const popup = await browser.popup();
  await expect(button(popup, 'Copy')).toBeVisible();
  await assertAccessible(popup);
});
