// What happens to one test of a linked folder leaves the others' files alone, and no result stays green that is not.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { PASSWORD, serveDesk } from '../support/desk.mjs';
import { launch } from '../support/extension.mjs';
import { projectFolder } from '../support/folder.mjs';
import { titles } from '../support/screens.mjs';
import { expect } from '../support/suite.mjs';

const [browser, desk, staging] = await Promise.all([launch(), serveDesk(), serveDesk()]);
after(() => Promise.all([browser.close(), desk.close(), staging.close()]));
const [{ send, ask }, folder, bench] = [browser, projectFolder(browser), await browser.workbench()];
const open = path => ({ action: 'navigate', path });
const typePassword = { action: 'input', path: '//input[@name="password"]', value: '{{PASSWORD}}' };
const file = (id, steps, more) => ({ format: 2, id, title: id, base_url: desk.origin, steps, ...more });
const withSecret = { variables: { PASSWORD: { secret: true } } };
const line = async id => (await send({ operation: 'overview' })).tests.find(own => own.summary.id === id);
const stepsOf = async id => (await send({ operation: 'read', id })).test.steps;
const sync = () => send({ operation: 'syncFolder' });

async function pull(files) {
  for (const [name, content] of Object.entries(files)) await folder.write(name.includes('.') ? name : `${name}.reenact.json`, content);
  await sync();
}

async function replay(id, options) {
  await send({ operation: 'open', id });
  return ask({ operation: 'replay', closeTabs: true, timeoutMs: 3000, ...options });
}

await folder.write('flow.reenact.json', file('flow', [open('/login')], { shared: true }));
await folder.write('caller.reenact.json', file('caller', [{ action: 'call', test: 'flow' }]));
await folder.link(bench);
await expect(titles(bench)).toHaveCount(2);

test('a changed flow outdates the results of its callers, and does not make them flaky', async () => {
  assert.equal((await replay('caller')).run.status, 'passed');
  assert.equal((await line('caller')).isChanged, false);
  await pull({ flow: file('flow', [open('/login'), { action: 'click', path: '//nav' }], { shared: true }) });
  assert.equal((await line('caller')).isChanged, true);
  assert.equal((await replay('caller')).run.status, 'failed');
  await pull({ flow: file('flow', [open('/login')], { shared: true }) });
  await replay('caller');
  assert.deepEqual((await line('caller')).flakiness, { runs: 2, failures: 0, flips: 0 });
});

test('a call by id follows its flow when another test takes the place of its file', async () => {
  await pull({ 'old-flow': await folder.read('flow.reenact.json'), flow: file('new-flow', [open('/surroundings')], { shared: true }) });
  await sync();
  assert.deepEqual([(await stepsOf('flow'))[0].path, (await stepsOf('new-flow'))[0].path], ['/login', '/surroundings']);
});

test('a call by id follows its flow when the file is copied first and deleted later', async () => {
  for (const [from, to] of [['old-flow', 'moved-flow'], ['moved-flow', 'old-flow']]) {
    await pull({ [to]: await folder.read(`${from}.reenact.json`) });
    await folder.remove(`${from}.reenact.json`);
    await sync();
    await expect(titles(bench)).toHaveText(['caller', 'flow', 'new-flow']);
    assert.equal((await replay('caller')).run.status, 'passed');
  }
});

test('a file that is finished just after it was read is read again', async () => {
  const worker = browser.context.serviceWorkers().at(-1);
  // Its writer is held back until the worker has read the first half.
  await worker.evaluate(whole => {
    const { readAsText } = FileReader.prototype;
    FileReader.prototype.readAsText = function (read) {
      if (read.name !== 'slow.reenact.json') return readAsText.call(this, read);
      FileReader.prototype.readAsText = readAsText;
      void (async () => {
        const half = new Blob([await read.text()]);
        const root = await (await navigator.storage.getDirectory()).getDirectoryHandle('shop-tests');
        const stream = await (await root.getFileHandle(read.name)).createWritable();
        await stream.write(whole);
        await stream.close();
        readAsText.call(this, half);
      })();
    };
  }, JSON.stringify(file('slow', [open('/login')])));
  await pull({ slow: '{ "format": 2,' });
  await expect(titles(bench)).toContainText(['slow']);
  await folder.remove('slow.reenact.json');
  await sync();
});

test('a restored backup changes no file', async () => {
  const { text } = await send({ operation: 'backup' });
  await pull({ caller: file('caller', [{ action: 'call', test: 'new-flow' }]) });
  await folder.remove('old-flow.reenact.json');
  await sync();
  const before = [await folder.list(''), await folder.text('caller.reenact.json')];
  for (const added of [2, 0]) assert.equal((await send({ operation: 'restore', text })).added, added);
  await sync();
  assert.deepEqual([await folder.list(''), await folder.text('caller.reenact.json')], before);
  await expect(titles(bench).filter({ hasText: '(from the backup)' })).toHaveCount(2);
});

test("a copy's new baseline leaves the original's alone", async () => {
  const check = { id: 'look', action: 'assert', assertionType: 'outline', path: '//h1', baseline: { path: 'page.files/look.txt' } };
  await pull({ 'page.files/look.txt': 'heading "Old"', page: file('page', [open('/login'), check]) });
  const { id } = await send({ operation: 'duplicate', id: 'page' });
  await replay(id, { updateBaselines: true });
  await send({ operation: 'acceptHeal' });
  await sync();
  assert.match(await folder.text('page-copy.files/look.txt'), /Log in/);
  assert.equal(await folder.text('page.files/look.txt'), 'heading "Old"');
  await send({ operation: 'delete', id });
  await sync();
  await send({ operation: 'duplicate', id: 'page' });
  await sync();
  assert.equal(await folder.text('page-copy-2.files/look.txt'), 'heading "Old"');
});

test('a test whose login fails has failed, also after other runs, and the toolbar says so', async () => {
  const login = file('login', [open('/login'), typePassword, { action: 'click', path: '//button' }, { action: 'assert', assertionType: 'title', expected: 'Orders' }], withSecret);
  await pull({ 'reenact.config.json': { login: 'login.reenact.json' }, login, view: file('view', [open('/orders/1000')]) });
  for (const id of ['view', 'caller']) assert.equal((await replay(id, { clearSession: true, variables: { PASSWORD } })).run.status, 'passed');
  const wrong = { clearSession: true, timeoutMs: 1000, variables: { PASSWORD: 'wrong-Otter-1' } };
  assert.match((await replay('view', wrong)).error.message, /login did not pass/);
  await expect.poll(() => browser.control.evaluate(() => chrome.action.getBadgeText({}))).toBe('✕');
  await send({ operation: 'runSuite', ids: ['caller'], ...wrong });
  await send({ operation: 'runSuite', ids: ['new-flow', 'page'], timeoutMs: 1000 });
  for (const id of ['view', 'caller']) {
    const { lastRun, flakiness } = await line(id);
    assert.deepEqual([lastRun.status, flakiness.flips], ['failed', 0]);
  }
});

test('one value is not typed on both the site of the login and that of the test', async () => {
  await pull({ other: file('other', [open('/login'), typePassword], { ...withSecret, base_url: staging.origin }) });
  desk.changes();
  assert.match((await replay('other', { clearSession: true, variables: { PASSWORD } })).error.message, /PASSWORD on different sites/);
  const { run } = await send({ operation: 'runSuite', ids: ['other'], clearSession: true, variables: { PASSWORD } });
  assert.match(run.tests[0].error.message, /PASSWORD on different sites/);
  assert.deepEqual(desk.changes(), []);
});

test("an environment's secret stays out of the file", async () => {
  await pull({ 'reenact.config.json': { base_url: staging.origin }, moved: file('moved', [open('/login'), typePassword], withSecret) });
  assert.equal((await replay('moved', { variables: { PASSWORD } })).run.status, 'passed');
  await browser.stopWorker();
  const step = { action: 'assert', assertionType: 'contains', path: '//p', expected: `Your password is ${PASSWORD}` };
  assert.deepEqual((await send({ operation: 'edit', edit: { kind: 'insert', at: 2, step } })).concealed, ['PASSWORD']);
  const { details } = (await send({ operation: 'info' })).current;
  await send({ operation: 'edit', edit: { kind: 'details', details: { ...details, format: 2, teardown: [step] } } });
  await sync();
  assert.doesNotMatch(await folder.text('moved.reenact.json'), new RegExp(PASSWORD));
  assert.equal((await folder.read('moved.reenact.json')).steps[2].expected, 'Your password is {{PASSWORD}}');
});
