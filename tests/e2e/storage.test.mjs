// Storage that fails for a moment, or stays open to content scripts, and an update in the middle of a recording.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { launch, outFolder } from '../support/extension.mjs';
import { servePages } from '../support/pages.mjs';
import { expect } from '../support/suite.mjs';

// A copy of the extension whose worker can be told, before it starts, which calls Chrome is to refuse.
const REFUSING = `{
  const { local, session } = chrome.storage;
  const read = session.get.bind(session);
  for (const method of ['get', 'getKeys', 'setAccessLevel']) {
    const real = local[method].bind(local);
    local[method] = async (...given) => {
      const { refuse } = await read('refuse');
      if (!refuse?.times || refuse.method !== method || (refuse.key && !given[0].includes(refuse.key))) return real(...given);
      await session.set({ refuse: { ...refuse, times: refuse.times - 1 } });
      throw new Error('IO error: refused for the test');
    };
  }
}
`;
const extension = outFolder('refusing-extension');
fs.cpSync(new URL('../../dist', import.meta.url), extension, { recursive: true, filter: file => path.basename(file) !== 'bin' });
fs.writeFileSync(`${extension}/background.js`, REFUSING + fs.readFileSync(`${extension}/background.js`));
const [browser, site] = await Promise.all([launch({ extension }), servePages()]);
after(() => Promise.all([browser.close(), site.close()]));
const { send, ask, control } = browser;

const refuse = (method, key, times = 1) => control.evaluate(rule => chrome.storage.session.set({ refuse: rule }), { method, key, times });
const refusalsLeft = async () => (await control.evaluate(() => chrome.storage.session.get('refuse'))).refuse.times;
const auditLog = async () => (await send({ operation: 'audit' })).log;
let limit = 100;
const addEntry = () => send({ operation: 'settings', settings: { execution_policy: { rate_limit: { actions_per_minute: ++limit } } } });

async function assertLogGoesOn(before) {
  await addEntry();
  const log = await auditLog();
  assert.ok(log.startsWith(before));
  assert.equal((await send({ operation: 'verifyAudit' })).entries, before.split('\n').length);
}

test('one failed read at the start loses no audit entry, setting or current test', async () => {
  for (let entries = 0; entries < 20; entries++) await addEntry();
  await send({ operation: 'settings', settings: { export: { format: 'robot' } } });
  const { test: { id } } = await send({ operation: 'load', test: { title: 'Kept', steps: [{ action: 'back' }] } });
  for (const [method, key] of [['get', 'audit/ends'], ['get', 'audit/1'], ['getKeys'], ['get', 'export'], ['get', 'current'], ['get', `steps/0/${id}`]]) {
    const before = await auditLog();
    await refuse(method, key);
    await browser.stopWorker();
    await assertLogGoesOn(before);
    assert.equal(await refusalsLeft(), 0);
    assert.equal((await send({ operation: 'settings' })).settings.export.format, 'robot');
    assert.equal((await send({ operation: 'info' })).current.details.title, 'Kept');
  }
});

test('the audit log goes on from its last entry when the note of its ends is damaged', async () => {
  const before = await auditLog();
  await control.evaluate(() => chrome.storage.local.set({ 'audit/ends': '{"hea' }));
  await browser.stopWorker();
  await assertLogGoesOn(before);
});

test('storage that stays unreadable is named, and nothing is written until it can be read', async () => {
  const before = await auditLog();
  await refuse('get', 'audit/ends', 1000);
  await browser.stopWorker();
  const { error } = await ask({ operation: 'settings', settings: { export: { format: 'cypress' } } });
  assert.match(error.message, /could not read its storage .*refused for the test/);
  await expect(async () => {
    await refuse('get', undefined, 0);
    await send({ operation: 'info' });
  }).toPass();
  await assertLogGoesOn(before);
  assert.equal((await send({ operation: 'settings' })).settings.export.format, 'robot');
});

test('a failed read neither forgets the bin nor the resource files', async () => {
  const ids = [];
  for (const title of ['One', 'Two']) ids.push((await send({ operation: 'load', test: { title, steps: [] } })).test.id);
  await send({ operation: 'delete', id: ids[0] });
  await refuse('get', 'bin');
  assert.equal((await ask({ operation: 'delete', id: ids[1] })).error.code, 'STORAGE_FAILED');
  assert.deepEqual((await send({ operation: 'bin' })).tests.map(each => each.title), ['One']);

  const resource = name => ({ operation: 'resources', name, text: '*** Keywords ***\nGo Home\n    Log    home\n' });
  await send(resource('first.resource'));
  await refuse('get', 'resources');
  assert.equal((await ask(resource('second.resource'))).error.code, 'STORAGE_FAILED');
  assert.deepEqual((await send({ operation: 'resources' })).resources.map(each => each.name), ['first.resource']);
});

test('the person is told if storage could not be closed to content scripts', async () => {
  await refuse('setAccessLevel');
  await browser.stopWorker();
  const popup = await browser.popup();
  await expect(popup.getByRole('alert')).toContainText("Chrome did not close Reenact's storage");
  await popup.close();
  await send({ operation: 'dismiss' });
});

test('an update in the middle of a recording says that the recording has ended, and keeps its steps', async () => {
  const page = await browser.open(site.put('/shop', '<button>Buy</button>'));
  await send({ operation: 'record', tabId: await browser.tabOf(page) });
  await page.click('button');
  await expect.poll(async () => (await send({ operation: 'info' })).current.steps).toBe(2);
  const popupAddress = new URL('popup.html', control.url()).href;
  // Chrome treats a reload as it does an update. It loads an unpacked extension again only in developer mode.
  const manager = await browser.open('chrome://extensions');
  await manager.evaluate(async id => {
    await chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true });
    await chrome.developerPrivate.reload(id);
  }, new URL(popupAddress).host);
  await expect(async () => {
    await manager.goto(popupAddress);
    await expect(manager.getByRole('alert')).toContainText('The recording of "Page" ended early', { timeout: 3000 });
  }).toPass();
  await expect(manager.getByRole('list', { name: 'Steps' }).getByRole('listitem')).toHaveCount(2);
});
