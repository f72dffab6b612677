// Variables' names and where their values come from, in the editor, the command and an export.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { sandbox } from '../support/command.mjs';
import { outFolder } from '../support/extension.mjs';
import { unfold } from '../support/screens.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const cli = sandbox();
const { browser, site } = await suite();
const url = site.put('/in', '<label>Username <input></label>');
const holds = expected => ({ action: 'assert', path: '//input', assertionType: 'value', expected });

test('the editor suggests names that work in an export where USERNAME is set, and warns of one that would not', async () => {
  await browser.recordOn(url, user => user.fill('input', 'kim'));
  const panel = await browser.panel();
  const name = panel.getByLabel('Variable name');
  await panel.locator('.row', { hasText: 'Type kim' }).click();
  await unfold(panel, 'Turn its value');
  await expect(name).toHaveAttribute('placeholder', 'TEST_USERNAME');
  await name.fill('username');
  await expect(panel.getByText('Some systems set USERNAME themselves')).toBeVisible();
  await panel.screenshot({ path: `${outFolder('variables')}/clash.png` });
  await assertAccessible(panel);
  await name.fill('');
  await expect(panel.getByText('Some systems set')).toHaveCount(0);
  await button(panel, 'Make variable').click();
  await panel.locator('.row', { hasText: 'Open /in' }).click();
  await unfold(panel, 'Turn its value');
  await expect(name).toHaveAttribute('placeholder', 'PAGE_ADDRESS');
  await button(panel, 'Make variable').click();
  await expect.poll(browser.sentences).toEqual(['Open {{PAGE_ADDRESS}}', 'Type {{TEST_USERNAME}} into Username']);

  const { test: edited } = await browser.send({ operation: 'read' });
  const { files, warnings } = await browser.exportTest({ ...edited, steps: [...edited.steps, holds('kim')] }, 'playwright');
  assert.deepEqual(warnings, []);
  assert.equal((await runExport('playwright', outFolder('variables-export'), files, { USERNAME: 'login-name' }, 15_000)).error, '');
});

test('reenact run says when the environment is passed over or suspect, and can take it as an export does', async () => {
  const typing = (value, expected) => cli.write('typing.reenact.json', {
    base_url: site.origin,
    variables: { WHO: { default: 'kim' }, USERNAME: { default: 'ada' } },
    steps: [{ action: 'navigate', path: '/in' }, { action: 'input', path: '//input', value }, holds(expected)],
  });
  const more = { WHO: 'lee', USERNAME: 'login-name', LOGNAME: 'login-name' };
  const plain = await cli.run(['run', typing('{{WHO}} {{USERNAME}} {{LOGNAME}}', 'kim ada login-name')], { more });
  assert.equal(plain.code, 0, plain.stdout);
  assert.match(plain.stderr, /WHO is in the environment, but the test's default is used.*--prefer-env/);
  assert.match(plain.stderr, /LOGNAME is taken from the environment/);
  assert.doesNotMatch(plain.stderr, /USERNAME|lee|login-name/);
  const preferring = await cli.run(['run', typing('{{WHO}} {{USERNAME}}', 'lee ben'), '--prefer-env', '--var', 'USERNAME=ben'], { more });
  assert.deepEqual([preferring.code, preferring.stderr], [0, ''], preferring.stdout);
  assert.match((await cli.run(['export', 'typing.reenact.json'])).stderr, /Some systems set USERNAME/);
});
