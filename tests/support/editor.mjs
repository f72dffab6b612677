// What a tester does in the side panel, by pointing and choosing.
import assert from 'node:assert/strict';
import { User } from '../gauntlet/user.mjs';
import { eventually } from './extension.mjs';
import { choose, more, moreForStep, stepRow, unfold } from './screens.mjs';
import { button, expect } from './suite.mjs';

export function editorOf(browser, panel) {
  const row = text => stepRow(panel, text);
  const click = name => button(panel, name).click();
  const section = name => (name === 'Steps' ? click(name) : more(panel, name));

  async function enter(label, text) {
    await panel.getByLabel(label, { exact: true }).fill(text);
    await panel.keyboard.press('Tab');
  }

  return {
    row,
    click,
    section,
    forStep: item => moreForStep(panel, item),
    enter,
    /** Records in a browser that is logged out, and names the test. Its page stays open. */
    async record(title, url, act) {
      await browser.context.clearCookies();
      const page = await browser.open(url);
      await click('Record');
      await expect(panel.getByText('Recording', { exact: true }).first()).toBeVisible();
      await act(new User(page, browser), page);
      await click('Stop');
      await panel.getByText('Proposed:').click();
      await click('No, thanks');
      await section('Details');
      await enter('Title', title);
      await expect(panel.getByRole('heading', { name: title })).toBeVisible();
      await section('Steps');
      return page;
    },
    async makeUnique(text, name) {
      await row(`Type ${text} into`).first().click();
      await unfold(panel, 'Turn its value');
      await panel.getByLabel('Variable name').fill(name);
      await click('Make unique');
      await row(`Type {{${name}}} into`).first().click();
    },
    async select(first, last) {
      await row(first).click({ modifiers: ['ControlOrMeta'] });
      await row(last).click({ modifiers: ['Shift'] });
    },
    /** Adds a step of some kind, and fills in its fields. Its editor stays open. */
    async add(kind, fields) {
      await choose(panel, 'Add step', kind);
      for (const [label, text] of Object.entries(fields)) await enter(label, text);
    },
    async pointAt(opener, page, selector) {
      await click(opener);
      await expect(panel.getByText('Click an element in the page')).toBeVisible();
      await expect(async () => {
        await new User(page).moveTo(selector);
        assert.equal(await page.evaluate(() => document.getAnimations().filter(animation => animation.effect.target).length > 0), true);
      }).toPass();
      await new User(page).click(selector);
    },
    /** Replays the current test logged out, and waits for its outcome. */
    async replay() {
      await click('Replay');
      await Promise.all([browser.context.waitForEvent('page'), click('Clear session and replay')]);
      await eventually(async () => (await browser.send({ operation: 'info' })).state === 'idle', 'the replay ended', 40_000);
      await expect(panel.locator('.outcome')).toBeVisible();
      await expect(panel.locator('.bar .status')).toHaveText('Ready');
      return panel.locator('.outcome').innerText();
    },
  };
}
