// The main job: Record and Stop in the real popup, work in the real Django admin, and run what comes out.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { User } from '../gauntlet/user.mjs';
import { PASSWORD, deleteFromList, logIn, reach, startDjango } from '../support/django.mjs';
import { outFolder } from '../support/extension.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser } = await suite();
const django = await startDjango(process.env.PYTHON_TOOLS, 'django');
after(django.close);

function assertChanged() {
  const users = django.users();
  assert.deepEqual(users.ben, { first_name: 'Benjamin', is_staff: true, groups: [] });
  assert.equal(users.cleo, undefined);
  assert.equal(Object.keys(users).length, 12);
  django.reset();
}

const scripts = {};

test('the popup records a flow in Django admin', async () => {
  const user = new User(await browser.open(`${django.origin}/admin/`));
  let popup = await browser.popup();
  await button(popup, 'Record').click();
  await expect(popup.getByText('Recording', { exact: true })).toBeVisible();
  await popup.close();

  await logIn(user);
  await user.click('#content a:text-is("Users")');
  await user.click('a:text-is("ben")');
  await user.fill('#id_first_name', 'Benjamin');
  await reach(user, 'label[for=id_is_staff]');
  await reach(user, '[name=_save]');
  await deleteFromList(user, 'cleo');

  popup = await browser.popup();
  await button(popup, 'Stop').click();
  await expect(popup.getByRole('list', { name: 'Steps' }).locator('.sentence')).toHaveText([
    'Open /admin/login/?next=/admin/',
    'Type admin into Username',
    'Type {{PASSWORD}} into Password',
    'Press Enter in Password',
    'Click Users',
    'Click ben',
    'Type Benjamin into First name',
    'Check Staff status',
    'Click Save',
    'Check Select this object for an action - cleo',
    'Select Delete selected users in Action',
    'Click Go',
    'Click Yes, I’m sure',
  ]);
  for (const [label, mark] of [['Playwright', '@playwright/test'], ['Robot Framework', '*** Settings ***']]) {
    await popup.getByLabel('Format').selectOption(label);
    await expect(popup.getByRole('region', { name: 'Script' })).toContainText(mark);
    scripts[label] = await popup.getByRole('region', { name: 'Script' }).textContent();
    assert.ok(!scripts[label].includes(PASSWORD));
  }
  assertChanged();
});

test('its Playwright export passes unchanged, and the database shows it', async () => {
  const files = [{ name: 'admin.spec.ts', content: scripts.Playwright }];
  const { passed, error } = await runExport('playwright', outFolder('django-playwright'), files, { PASSWORD }, 15_000);
  assert.ok(passed, error);
  assertChanged();
});

test('its Robot Framework export passes unchanged on another base URL, and logs no secret', async () => {
  const files = [{ name: 'admin.robot', content: scripts['Robot Framework'] }];
  const BASE_URL = `${django.origin.replace('127.0.0.1', 'localhost')}/`;
  const { passed, error, output } = await runExport('robot', outFolder('django-robot'), files, { PASSWORD, BASE_URL }, 15_000);
  assert.ok(passed, error);
  assert.ok(output.includes('//localhost:') && !output.includes(PASSWORD));
  assertChanged();
});

test('Replay offers a logged-out start, and needs no password', async () => {
  const page = await browser.open(`${django.origin}/admin/`);
  await logIn(new User(page));
  await expect(page.getByText('Site administration')).toBeVisible();
  const popup = await browser.popup();
  await button(popup, 'Replay').click();
  await expect(popup.getByLabel('PASSWORD')).toHaveAttribute('placeholder', 'kept; type to replace it');
  await button(popup, 'Clear session and replay').click();
  await expect.poll(async () => (await browser.send({ operation: 'info' })).current.run, { timeout: 60_000 }).toMatchObject({ status: 'passed', passed: 13, healed: 0 });
  assertChanged();
});
