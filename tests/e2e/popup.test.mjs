// How the popup starts.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { expect } from '@playwright/test';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();

test('the popup is drawn from the answers that its first script asks for, and then follows changes', async () => {
  await browser.recordOn(site.put('/one', '<button>One</button>'), user => user.click('button'));
  const page = await browser.context.newPage();
  await page.addInitScript(() => {
    const send = chrome.runtime.sendMessage;
    globalThis.asked = [];
    chrome.runtime.sendMessage = request => (globalThis.asked.push(request.operation), send(request));
  });
  await page.goto(new URL('popup.html', browser.control.url()).href);
  await expect(page.getByRole('region', { name: 'Script' })).toContainText('getByRole');
  await expect(page.getByRole('list', { name: 'Steps' })).toContainText('Click One');
  assert.deepEqual(await page.evaluate(() => globalThis.asked), ['info', 'steps', 'preview', 'settings']);
  await browser.send({ operation: 'settings', settings: { export: { format: 'robot' } } });
  await expect(page.getByRole('region', { name: 'Script' })).toContainText('*** Test Cases ***');
});
