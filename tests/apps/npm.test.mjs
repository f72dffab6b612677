// TodoMVC, Shoelace and Node-RED: each flow is recorded, replayed, and run as a Playwright export.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { outFolder } from '../support/extension.mjs';
import { serveStaticApps, startNodeRed } from '../support/real-apps.mjs';
import { expect, suite } from '../support/suite.mjs';

const { browser } = await suite();
const [apps, nodeRed] = await Promise.all([serveStaticApps(), startNodeRed()]);
after(() => [apps, nodeRed].forEach(server => server.close()));

const says = (path, expected) => ({ path, assertionType: 'equals', expected });

async function passesAsExport(name, recorded) {
  const { files } = await browser.send({ operation: 'export', test: recorded, format: 'playwright' });
  const { passed, error } = await runExport('playwright', outFolder(`export-${name}`), files, {}, 15_000);
  assert.ok(passed, error);
}

async function passesBothWays(name, recorded) {
  await browser.closeTabs();
  const run = await browser.pass(recorded, { clearSession: true });
  assert.deepEqual(run.steps.filter(step => step.healed), []);
  await passesAsExport(name, recorded);
}

for (const framework of ['react', 'vue']) {
  test(`TodoMVC in ${framework}: add, double-click to edit, hover to delete`, async () => {
    const { test: recorded } = await browser.recordOn(apps.todo(framework), async (user, page) => {
      await user.click('#new-todo');
      for (const todo of ['Buy milk', 'Walk dog', 'Pay rent']) {
        await user.type(todo);
        await user.press('Enter');
      }
      await user.click('label:text-is("Walk dog")', { count: 2 });
      await user.press('End');
      await user.type(' twice');
      await user.press('Enter');
      await user.hover('label:text-is("Buy milk")');
      await user.click('li:has-text("Buy milk") .destroy');
      await user.click('li:has-text("Pay rent") .toggle');
      await expect(page.locator('#todo-list label')).toHaveText(['Walk dog twice', 'Pay rent']);
    });
    assert.deepEqual(recorded.steps.slice(7).map(step => step.action), ['click', 'input', 'press', 'hover', 'click', 'check']);
    const assertions = [says('//ul[@id="todo-list"]', 'Walk dog twice Pay rent'), says('//li[contains(@class, "completed")]', 'Pay rent')];
    await passesBothWays(framework, { ...recorded, assertions });
  });
}

test('Shoelace form controls', async () => {
  const sent = 'board=half&company=Acme&floor=3&guest=Kim&late=on&nights=13&notes=Quiet&parking=on&room=suite';
  const { test: recorded } = await browser.recordOn(`${apps.origin}/shoelace.html`, async (user, page) => {
    await user.fill('[name=guest] input', 'Kim');
    await user.fill('[name=nights] input', '3');
    await user.click('sl-select');
    await user.click('sl-option[value=suite]');
    await user.click('sl-radio[value=half]', { x: 0.15 });
    await user.click('sl-checkbox[name=parking]', { x: 0.15 });
    await user.click('sl-switch[name=late]', { x: 0.04 });
    await user.click('sl-range input', { x: 0.75 });
    await user.fill('sl-textarea textarea', 'Quiet');
    await user.click('sl-details');
    await user.fill('[name=company] input', 'Acme');
    await user.click('sl-button[type=submit]');
    await expect(page.locator('body > output')).toHaveText(sent);
  });
  assert.equal(recorded.steps.length, 13);
  await passesBothWays('shoelace', { ...recorded, assertions: [says('//output', sent)] });
});

test('Node-RED: drag two nodes out and wire them', async () => {
  async function assertWired() {
    await expect.poll(async () => (await nodeRed.flows()).length).toBe(3);
    const { inject, debug } = Object.fromEntries((await nodeRed.flows()).map(node => [node.type, node]));
    assert.deepEqual(inject.wires, [[debug.id]]);
    await browser.closeTabs();
    await nodeRed.deploy([]);
  }
  const { test: recorded } = await browser.recordOn(nodeRed.url, async (user, page) => {
    await page.locator('#red-ui-loading-progress').waitFor({ state: 'hidden' });
    await user.drag('[data-palette-type=inject]', '#red-ui-workspace-chart', { x: 0.25, y: 0.3 });
    await user.drag('[data-palette-type=debug]', '#red-ui-workspace-chart', { x: 0.7, y: 0.5 });
    await user.drag('.red-ui-flow-port-output rect', '.red-ui-flow-port-input rect');
    await user.click('#red-ui-header-button-deploy');
    await page.getByText('Successfully deployed').waitFor();
  });
  assert.deepEqual(recorded.steps.map(step => step.action), ['navigate', 'drag', 'drag', 'drag', 'click']);
  await assertWired();
  recorded.assertions = [{ path: '//p[.="Successfully deployed"]', assertionType: 'visible' }];
  await browser.pass(recorded);
  await assertWired();
  await passesAsExport('node-red', recorded);
  await assertWired();
});
