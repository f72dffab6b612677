// What each format stored must open whole in every later version. The fixtures are never written again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { sandbox } from '../support/command.mjs';
import { suite } from '../support/suite.mjs';

const { browser } = await suite();
const cli = sandbox();
const file = name => new URL(`../../fixtures/format-1/${name}`, import.meta.url).pathname;
const json = name => JSON.parse(fs.readFileSync(file(name)));
/** A later version may add fields, and must keep each that was there. */
function pick(now, then) {
  if (Array.isArray(then) && Array.isArray(now)) return now.map((item, at) => pick(item, then[at]));
  if (!then || typeof then !== 'object' || Array.isArray(then)) return now;
  return Object.fromEntries(Object.keys(then).map(key => [key, pick(now?.[key], then[key])]));
}
const assertKept = (now, then) => assert.deepEqual(pick(now, then), then);

test("a browser's storage opens with its test, settings and audit log", async () => {
  await browser.send({ operation: 'info' });
  await browser.control.evaluate(async stored => {
    await chrome.storage.local.clear();
    await chrome.storage.local.set(stored);
  }, json('storage.json'));
  await browser.stopWorker();
  assertKept((await browser.send({ operation: 'read' })).test, json('test.reenact.json'));
  assertKept((await browser.send({ operation: 'settings' })).settings, json('settings.json'));
  const log = fs.readFileSync(file('audit.jsonl'), 'utf8');
  assert.equal((await browser.send({ operation: 'audit' })).log, log);
  assert.equal((await browser.send({ operation: 'verifyAudit' })).entries, log.trim().split('\n').length);
});

test('the files open in the extension and in the command', async () => {
  const stored = json('test.reenact.json');
  assertKept((await browser.send({ operation: 'load', test: fs.readFileSync(file('test.reenact.json'), 'utf8') })).test, stored);
  assertKept(JSON.parse((await cli.run(['import', file('test.reenact.json')])).stdout), stored);
  assert.equal((await cli.run(['audit', 'verify', file('audit.jsonl')])).code, 0);
});

test('a library of format 2 opens whole, with its flows, and saves as the files that it came from', async () => {
  const read = name => fs.readFileSync(new URL(`../../fixtures/format-2/${name}`, import.meta.url), 'utf8');
  await browser.control.evaluate(async stored => {
    await chrome.storage.local.clear();
    await chrome.storage.local.set(stored);
  }, JSON.parse(read('storage.json')));
  await browser.stopWorker();
  const { test: { id, ...opened } } = await browser.send({ operation: 'read' });
  assert.ok(id);
  assert.equal((await cli.run(['import', cli.write('opened.json', opened)])).stdout, read('every-step.reenact.json'));
  const { files, warnings } = await browser.send({ operation: 'export', format: 'playwright' });
  assert.deepEqual([files.map(file => file.name).slice(1), warnings], [['flows/create-an-order.ts', 'flows/log-in.ts'], []]);
});
