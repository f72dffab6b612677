// Every screen, empty and full, at three widths in light and dark: it passes axe, and nothing sticks out of it.
// The pictures go to tests/out/screens.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { serveDemo } from '../../fixtures/demo/server.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { launch, outFolder } from '../support/extension.mjs';
import { connected } from '../support/agent-suite.mjs';
import { projectFolder } from '../support/folder.mjs';
import { startAgent, startMosquitto } from '../support/mosquitto.mjs';
import { choose, more, openTest, runToEnd, stepRow, unfold } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const [broker, demo, faulty] = await Promise.all([startMosquitto(), serveDemo(), serveDemo(0, true)]);
const [browser, agent] = await Promise.all([launch({ flags: [broker.trust] }), startAgent(broker)]);
after(() => Promise.all([agent.close(), browser.close(), broker.close(), demo.close(), faulty.close()]));
const [{ send }, pictures, folder] = [browser, outFolder('screens'), projectFolder(browser)];
const own = name => browser.open(new URL(`${name}.html`, browser.control.url()).href);

async function look(page, name, widths = [320, 400, 1280]) {
  await page.bringToFront();
  for (const width of widths) {
    await page.setViewportSize({ width, height: 720 });
    const stickingOut = () => [...document.querySelectorAll('html, main, .list, .details, .notices, .agents')].filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.localName);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${pictures}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    }
    assert.deepEqual(await page.evaluate(stickingOut), [], `${name} at ${width}`);
    await assertAccessible(page);
  }
}

async function recordRemoval(url, title, tags) {
  const { test: recorded, page } = await browser.recordOn(url, async user => {
    await user.fill('[name=username]', 'kim');
    await user.fill('[name=password]', 'plum-Tiger-88');
    await user.click('text="Sign in"');
    await user.fill('[name=member]', 'Dov');
    await user.click('text=Add member');
    if (title.startsWith('Remove')) await user.click('tr:has-text("Ben") button');
  });
  await page.close();
  await send({ operation: 'label', id: recorded.id, title, tags });
  return recorded;
}

test('empty', async () => {
  for (const name of ['welcome', 'panel', 'workbench', 'options', 'popup']) {
    const page = await own(name);
    await page.locator('main h2').first().waitFor();
    await look(page, `${name}-empty`, name === 'popup' ? [460] : undefined);
    await page.close();
  }
});

test('the workbench', async () => {
  await folder.write('reenact.config.json', { tests: 'tests', environments: { local: {}, staging: {} } });
  const bench = await own('workbench');
  await folder.link(bench);
  await recordRemoval(faulty.url, 'Remove a member', ['team', 'nightly']);
  const { steps, base_url, variables } = await recordRemoval(demo.url, 'Add a member', ['team', 'smoke']);
  await send({ operation: 'load', test: { title: 'Open the sign-in page', base_url, tags: ['smoke'], steps: [steps[0], { action: 'assert', assertionType: 'title', expected: 'Manage the team' }] } });
  await send({ operation: 'load', test: { title: 'Sign in with a name that is far too long for any column of this table', base_url, variables, steps: [steps[0], { ...steps[1], value: 'k'.repeat(80) }] } });
  await button(bench, 'Run 4 tests').click();
  await look(bench, 'workbench-questions');
  await runToEnd(bench, button(bench, 'Start'));
  await look(bench, 'workbench-table');
  const details = await openTest(bench, 'Remove a member');
  await fetch(`${faulty.url}design`, { method: 'PUT', body: 'new' });
  await send({ operation: 'open', id: (await send({ operation: 'library', query: 'remove' })).tests[0].id });
  await send({ operation: 'edit', edit: { kind: 'insert', at: 7, step: { action: 'assert', assertionType: 'contains', path: '//*[@role="status"]', expected: 'Ben was removed', timeout_ms: 500 } } });
  await button(details, 'Run').click();
  await runToEnd(bench, button(bench, 'Start'));
  await details.locator('.timeline').waitFor();
  await look(bench, 'workbench-trace');
  await button(details, 'Close').click();
  const path = 'tests/open-the-sign-in-page.reenact.json';
  const mine = await folder.read(path);
  await folder.write(path, '{');
  await send({ operation: 'syncFolder' });
  await send({ operation: 'label', id: mine.id, title: 'Open the first page', tags: [] });
  await folder.write(path, { ...mine, steps: [...mine.steps, { action: 'reload' }] });
  await expect(button(bench, 'Keep mine')).toBeVisible();
  await look(bench, 'workbench-conflict');
  await bench.close();
});

test('the side panel and the popup', async () => {
  const panel = await own('panel');
  await look(panel, 'panel-failed');
  const popup = await own('popup');
  await look(popup, 'popup-failed', [460]);
  await popup.close();
  await send({ operation: 'open', id: (await send({ operation: 'library', query: 'add a' })).tests[0].id });
  await fetch(`${demo.url}design`, { method: 'PUT', body: 'new' });
  await browser.pass(undefined, { closeTabs: true });
  await look(panel, 'panel-healed');
  await button(panel, 'Accept all 3').click();
  await button(panel, 'Repair them too').waitFor();
  await look(panel, 'panel-repair');
  await button(panel, 'Leave them').click();
  await button(panel, 'Dismiss the result').click();
  await stepRow(panel, 'Type Dov').click();
  await look(panel, 'panel-editor');
  await unfold(panel, 'Find it by');
  await unfold(panel, 'Turn its value');
  await button(panel, 'More for this step').click();
  await look(panel, 'panel-menu');
  await panel.keyboard.press('Escape');
  await panel.locator('.row').last().click({ modifiers: ['Shift'] });
  await look(panel, 'panel-selection');
  await choose(panel, 'Group', 'Only if');
  await send({ operation: 'makeFlow', selection: { first: 0, count: 4 }, title: 'Sign in' });
  await button(panel, 'Add step').click();
  await look(panel, 'panel-add');
  await panel.keyboard.press('Escape');
  await look(panel, 'panel-blocks');
  for (const screen of ['Details', 'Export', 'Scan']) {
    await more(panel, screen);
    await look(panel, `panel-${screen.toLowerCase()}`);
  }
  await panel.close();
});

test('agents', async () => {
  await send({ operation: 'settings', settings: { mqtt: broker.settings } });
  await connected(browser);
  await send({ operation: 'share', tabId: await browser.tabOf(await browser.open(demo.url)), shared: true });
  await agent.request('suggestions', { type: 'suggestion', explain: 'I will sign in to see the team. '.repeat(20), steps: [{ action: 'click', path: '//button' }] });
  const panel = await own('panel');
  await button(panel, 'Accept & Run').waitFor();
  await look(panel, 'panel-card');
  await expect(panel.locator('.explanation blockquote')).toBeHidden();
  await panel.locator('.explanation summary').click();
  await expect(panel.locator('.explanation blockquote')).toBeVisible();
  await button(panel, 'Reject').click();
  await button(panel, 'Agent').click();
  await look(panel, 'panel-agent');
  await look(await own('options'), 'options-full');
});
