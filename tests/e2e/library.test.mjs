// The library in the workbench: files, backups, size and damage.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { servePages } from '../support/pages.mjs';
import { choose, more, moreForTest, titles } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const [browser, site] = await Promise.all([launch(), servePages()]);
after(() => Promise.all([browser.close(), site.close()]));
const { send, ask, control } = browser;
const downloads = outFolder('downloads');
await (await browser.context.newCDPSession(control)).send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: downloads });
const panel = await browser.panel();
const bench = await browser.workbench();
const url = site.put('/shop', '<button>Buy</button>');

/** The text of the file that `act` downloads. */
async function downloaded(act) {
  fs.readdirSync(downloads).forEach(name => fs.rmSync(path.join(downloads, name)));
  await act();
  const name = await eventually(() => fs.readdirSync(downloads).find(file => !file.endsWith('.crdownload') && !file.startsWith('.')), 'a download');
  return fs.readFileSync(path.join(downloads, name), 'utf8');
}

const upload = (label, name, buffer) => bench.getByLabel(label).setInputFiles({ name, mimeType: 'application/json', buffer: Buffer.from(buffer) });
const read = async id => (await send({ operation: 'read', id })).test;
const listed = async () => (await send({ operation: 'library' })).tests;

test('every recording is kept, and can be named, tagged, found, duplicated and deleted with undo', async () => {
  await expect(bench.getByText('No tests yet')).toBeVisible();
  for (let times = 0; times < 2; times++) await browser.recordOn(url, user => user.click('button'));
  await expect(titles(bench)).toHaveText(['Page', 'Page']);
  await bench.bringToFront();
  await moreForTest(bench, 'Page', 'Name and tag');
  await bench.getByLabel('Title', { exact: true }).fill('Checkout');
  await bench.getByRole('textbox', { name: 'Tags' }).fill('billing, fast');
  await assertAccessible(bench);
  await button(bench, 'Save').click();
  await moreForTest(bench, 'Checkout', 'Duplicate');
  await bench.getByLabel('Search tests').fill('BILL');
  await expect(titles(bench)).toHaveText(['Checkout', 'Checkout (copy)']);
  await moreForTest(bench, 'Checkout', 'Delete');
  await expect(titles(bench)).toHaveText(['Checkout (copy)']);
  await browser.stopWorker();
  await button(bench, 'Undo').click();
  await expect(titles(bench)).toHaveText(['Checkout', 'Checkout (copy)']);
  await bench.getByLabel('Search tests').fill('');
});

test('a test is saved as a file and opened again, and never overwrites another version', async () => {
  const saved = await downloaded(() => moreForTest(bench, 'Checkout', 'Save as a file'));
  // A step's sentence is for the file's readers, and is no part of the test.
  assert.equal(JSON.parse(saved).steps[1]['x-sentence'], 'Click "Buy"');
  const file = JSON.parse(saved, (name, value) => (name === 'x-sentence' ? undefined : value));
  assert.deepEqual(file, await read(file.id));
  const edited = { ...file, title: 'Prüfung', owner: { team: 7 } };
  await upload('Open file', 'edited.reenact.json', Buffer.from(`\ufeff${JSON.stringify(edited, null, 2).replaceAll('\n', '\r\n')}`, 'utf16le'));
  await expect(panel.getByRole('heading', { name: 'Prüfung' })).toBeVisible();
  assert.deepEqual(await read(file.id), edited);
  await expect(titles(bench).filter({ hasText: 'Checkout (earlier version)' })).toHaveCount(1);
  await upload('Open file', 'later.reenact.json', '{ "format": 3, "steps": {} }');
  await expect(bench.getByRole('alert')).toContainText('later.reenact.json: This is in format 3');
});

test('the script is downloaded and copied', async () => {
  await more(panel, 'Export');
  const { files } = await send({ operation: 'export', format: 'playwright' });
  assert.equal(await downloaded(() => button(panel, 'Download').click()), files[0].content);
  await button(panel, 'Copy').click();
  await expect(panel.getByText('Copied the script.')).toBeVisible();
  const page = await browser.open(site.put('/paste', '<textarea></textarea>'));
  await page.locator('textarea').press('ControlOrMeta+v');
  await expect(page.locator('textarea')).toHaveValue(files[0].content);
  await button(panel, 'Steps').click();
  await bench.bringToFront();
});

test('a damaged entry is named and costs no other test, and a backup brings everything back', async () => {
  await send({ operation: 'settings', settings: { export: { format: 'robot' } } });
  const before = await Promise.all((await listed()).map(({ id }) => read(id)));
  const backup = await downloaded(() => more(bench, 'Back up'));
  const [first, second, whole] = before;
  await control.evaluate(([a, b]) => chrome.storage.local.set({ [`test/${a}`]: '{"deta', [`steps/0/${b}`]: 7, export: 'x' }), [first.id, second.id]);
  await browser.stopWorker();
  await send({ operation: 'info' });
  await expect(bench.getByRole('row').filter({ hasText: 'is damaged' }).first()).toBeVisible();
  assert.match((await ask({ operation: 'open', id: second.id })).error.message, /is damaged. Restore it from a backup/);
  assert.deepEqual(await read(whole.id), whole);

  await upload('Restore', 'backup.jsonl', `${backup}not json\n`);
  await expect(bench.getByText(`Restored 2 tests; ${before.length - 2} already here. Line ${before.length + 2}: This is not valid JSON`)).toBeVisible();
  assert.deepEqual(await Promise.all(before.map(({ id }) => read(id))), before);
  assert.equal((await send({ operation: 'settings' })).settings.export.format, 'robot');
  await send({ operation: 'dismiss' });
});

test('a full disk is reported, and the recording is saved once there is room', async () => {
  const worker = browser.context.serviceWorkers().at(-1);
  const count = (await listed()).length;
  const { test: recorded } = await browser.recordOn(url, async (user, page) => {
    // This is how Chrome reports it; filling a real disk would need a file system of the test's own.
    await worker.evaluate(() => {
      chrome.storage.local.set = () => Promise.reject(new Error('IO error: FILE_ERROR_NO_SPACE'));
    });
    await user.click('button');
    await expect(panel.getByRole('alert').filter({ hasText: 'NO_SPACE' })).toContainText('The disk may be full');
    await new User(page).click('button');
  });
  assert.equal(recorded.steps.length, 3);
  assert.equal((await ask({ operation: 'load', test: { steps: [] } })).error.code, 'STORAGE_FAILED');
  await browser.stopWorker();
  await send({ operation: 'load', test: { steps: [] } });
  assert.deepEqual(await read(recorded.id), recorded);
  assert.equal((await listed()).length, count + 2);
});

test('1,000 tests and a test of 10,000 steps are shown a page at a time', async () => {
  const { test: sample } = await browser.recordOn(url, user => user.click('button'));
  const many = Array.from({ length: 1000 }, (_, at) => JSON.stringify({ ...sample, id: `many-${at}`, title: `Bulk ${at}x` }));
  assert.equal((await send({ operation: 'restore', text: many.join('\n') })).added, 1000);
  await expect(titles(bench)).toHaveCount(50);
  await bench.getByLabel('Search tests').fill('bulk 737x');
  await expect(titles(bench)).toHaveText(['Bulk 737x']);

  await send({ operation: 'load', test: JSON.stringify({ title: 'Long', steps: Array(10_000).fill(sample.steps[1]) }) });
  assert.deepEqual((await send({ operation: 'preview' })).warnings, ['This is a long test, so only its start is shown.']);
  await expect(panel.locator('.row')).toHaveCount(100);
  await panel.getByLabel('Go to step').fill('10000');
  await panel.keyboard.press('Tab');
  await expect(panel.locator('.number').last()).toHaveText('10000');
  await choose(panel, 'Add step', 'Reload');
  await expect(panel.getByRole('alert')).toContainText('at most 10,000 steps');
  await panel.locator('.row').last().click();
  await button(panel, 'Delete').click();
  await expect(panel.getByText('9901 to 9999 of 9999')).toBeVisible();
  await browser.stopWorker();
  assert.equal((await send({ operation: 'info' })).current.steps, 9999);
});
