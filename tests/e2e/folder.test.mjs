// A linked project folder: its files are the library, and neither side overwrites the other.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { PASSWORD, serveDesk } from '../support/desk.mjs';
import { launch } from '../support/extension.mjs';
import { projectFolder } from '../support/folder.mjs';
import { choose, moreForTest, runToEnd, testRow, titles } from '../support/screens.mjs';
import { button, expect } from '../support/suite.mjs';

const [browser, desk, staging] = await Promise.all([launch(), serveDesk(), serveDesk()]);
after(() => Promise.all([browser.close(), desk.close(), staging.close()]));
const [{ send, ask }, folder, bench] = [browser, projectFolder(browser), await browser.workbench()];
const open = path => ({ action: 'navigate', path });
const type = (name, value) => ({ action: 'input', path: `//input[@name="${name}"]`, value });
const file = (title, steps, more) => ({ title, base_url: desk.origin, steps, ...more });
const view = order => file('View', [open(`/orders/${order}`)]);
const idOf = async title => (await send({ operation: 'library' })).tests.find(own => own.title === title).id;
const firstPath = async title => (await send({ operation: 'read', id: await idOf(title) })).test.steps[0].path;
const firstPathIn = async path => (await folder.read(path)).steps[0].path;
const sync = () => send({ operation: 'syncFolder' });
const VIEW = 'tests/view.reenact.json';

async function editFirstStep(title, step) {
  await send({ operation: 'open', id: await idOf(title) });
  await send({ operation: 'edit', edit: { kind: 'replace', at: 0, step } });
}

/** Chrome cannot be made to take this folder's permission back, so the worker is told that it has. */
const permit = state => browser.context.serviceWorkers().at(-1).evaluate(given => void (FileSystemHandle.prototype.queryPermission = async () => given), state);

await send({ operation: 'load', test: file('Scratch', [open('/login')]) });
await folder.write('reenact.config.json', {
  tests: 'tests',
  login: 'auth/login.reenact.json',
  variables: { USER_NAME: 'kim' },
  handlers: [{ when: { path: '//div[@id="banner"]' }, steps: [{ action: 'click', path: '//button[.="Got it"]' }] }],
  environments: { staging: { base_url: staging.origin, variables: { USER_NAME: 'lee' } } },
});
await folder.write('auth/login.reenact.json', file('Log in', [open('/login'), type('user', '{{USER_NAME}}'), type('password', '{{PASSWORD}}'), { action: 'click', path: '//button' }]));
await folder.write(VIEW, `\ufeff${JSON.stringify(view(1000), null, 2).replaceAll('\n', '\r\n')}`);
for (const team of ['a', 'b']) {
  await folder.write(`tests/${team}/create.reenact.json`, file(`Create ${team}`, [{ action: 'call', test: 'name.reenact.json' }, { action: 'click', path: '//button[.="Create"]' }], { id: 'copied', format: 2 }));
  await folder.write(`tests/${team}/name.reenact.json`, file(`Name ${team}`, [open('/orders'), type('name', `of ${team}`)], { format: 2, shared: true }));
}
await folder.write('tests/node_modules/other.reenact.json', file('Not ours', []));

test("the files are the library, and the project's login, handlers, variables and environments apply", async () => {
  await folder.link(bench);
  await expect(titles(bench)).toHaveText(['Create a', 'Create b', 'Log in', 'Name a', 'Name b', 'Scratch', 'View']);
  await expect(testRow(bench, 'Scratch')).toContainText('in this browser only');
  await assertAccessible(bench);
  const before = await folder.text(VIEW);
  desk.hasNews = true;
  await bench.getByLabel('Search tests').fill('tests/');
  await button(bench, 'Run 3 tests').click();
  await bench.getByLabel('PASSWORD for Log in').fill(PASSWORD);
  assert.equal(await runToEnd(bench, button(bench, 'Start')), '3 passed, 0 failed.');
  assert.deepEqual(desk.changes(), ['login kim', 'seen', 'create 1 of a', 'create 2 of b', 'view 1000']);
  assert.equal(await folder.text(VIEW), before);

  // The password was given for another site.
  await bench.getByLabel('Environment').selectOption('staging');
  await button(bench, 'Run 3 tests').click();
  await expect(bench.getByLabel('PASSWORD for Log in')).toHaveAttribute('placeholder', 'not given yet');
  await button(bench, 'Cancel').click();
  await send({ operation: 'open', id: await idOf('View') });
  const panel = await browser.panel();
  await button(panel, 'Replay').click();
  await panel.getByLabel(`PASSWORD on ${staging.origin}`).fill(PASSWORD);
  await panel.keyboard.press('Enter');
  await expect(panel.getByText('Passed: 1 step.')).toBeVisible();
  assert.deepEqual([staging.changes(), desk.changes()], [['login lee', 'view 1000'], []]);
  await panel.close();
  await bench.bringToFront();
  await bench.getByLabel('Environment').selectOption('No environment');
  await bench.getByLabel('Search tests').fill('');
});

test('a save goes to the file, and a change on disk shows up, with no earlier version left', async () => {
  await editFirstStep('View', open('/orders/1'));
  await expect.poll(() => firstPathIn(VIEW)).toBe('/orders/1');
  assert.equal((await folder.read(VIEW)).id, undefined);
  await sync();
  await browser.stopWorker();
  await folder.write(VIEW, view(2));
  await folder.write('tests/pulled.reenact.json', file('Pulled', [open('/')], { id: 'pulled' }));
  await expect(testRow(bench, 'Pulled')).toBeVisible();
  assert.equal(await firstPath('View'), '/orders/2');
  await folder.write('tests/a/moved.reenact.json', await folder.text('tests/pulled.reenact.json'));
  // After a slow search, as when the worker had to start, the workbench waits long for its next.
  await sync();
  await expect(testRow(bench, 'Pulled')).toHaveCount(2);
  await folder.remove('tests/pulled.reenact.json');
  await sync();
  await expect(testRow(bench, 'Pulled')).toHaveText([/tests\/a\/moved/]);
  assert.equal(await idOf('Pulled'), 'pulled');
  await folder.remove('tests/a/moved.reenact.json');
  await sync();
  await expect(titles(bench)).toHaveCount(7);
});

test('a new recording gets a file that follows its title, and deleting it can be undone', async () => {
  const { test: recorded, page } = await browser.recordOn(`${desk.origin}/login`, user => user.fill('[name=password]', PASSWORD));
  await page.close();
  await expect.poll(() => folder.list('tests')).toContain('log-in.reenact.json');
  await send({ operation: 'label', id: recorded.id, title: 'Wrong password', tags: [] });
  const files = ['a', 'b', 'node_modules', 'view.reenact.json'];
  await expect.poll(() => folder.list('tests')).toEqual([...files, 'wrong-password.reenact.json']);
  const saved = await folder.text('tests/wrong-password.reenact.json');
  assert.ok(saved.includes('{{PASSWORD}}') && !saved.includes(PASSWORD));
  await bench.bringToFront();
  await moreForTest(bench, 'Wrong password', 'Delete');
  await expect.poll(() => folder.list('tests')).toEqual(files);
  await button(bench, 'Undo').click();
  await expect.poll(() => folder.text('tests/wrong-password.reenact.json').catch(() => '')).toBe(saved);
});

test('a lost permission is asked for again, and a conflict is shown until the person chooses', async () => {
  const conflict = bench.getByRole('alert', { name: `Conflict in ${VIEW}` });
  async function diverge(own, other) {
    await permit('prompt');
    await expect(button(bench, 'Allow access')).toBeVisible();
    await folder.write(VIEW, view(other));
    await editFirstStep('View', open(`/orders/${own}`));
    await bench.evaluate(() => void (window.wasAsked = new Promise(resolve => (FileSystemHandle.prototype.requestPermission = async () => resolve(true)))));
    await button(bench, 'Allow access').click();
    await bench.evaluate(() => window.wasAsked);
    await permit('granted');
    await expect(conflict.getByRole('listitem')).toHaveText([`Open "/orders/${own}"`, `Open "/orders/${other}"`]);
    await sync();
    assert.deepEqual([await firstPath('View'), await firstPathIn(VIEW)], [`/orders/${own}`, `/orders/${other}`]);
  }
  await diverge(3, 4);
  await assertAccessible(bench);
  const [[, , { conflict: shown }]] = (await send({ operation: 'info' })).folder.problems;
  await folder.write(VIEW, view(5));
  assert.match((await ask({ operation: 'resolveConflict', path: VIEW, fileHash: shown.file_hash, keep: 'browser' })).error.message, /changed again/);
  await expect(conflict).toContainText('/orders/5');
  await button(conflict, 'Keep mine').click();
  await expect.poll(() => firstPathIn(VIEW)).toBe('/orders/3');
  await diverge(6, 7);
  await button(conflict, "Take the file's").click();
  await expect.poll(() => firstPath('View')).toBe('/orders/7');
  const binned = (await send({ operation: 'bin' })).tests.map(own => own.title);
  assert.deepEqual(binned.slice(0, 2), ['View (version from this browser)', 'View (version from the file)']);
});

test('a file with the marks of a merge is named, left alone and not played', async () => {
  const marked = `<<<<<<< HEAD\n${JSON.stringify(view(8))}\n=======\n${JSON.stringify(view(9))}\n>>>>>>> other\n`;
  await folder.write(VIEW, marked);
  await expect(bench.getByRole('alert')).toContainText(`${VIEW} cannot be read`);
  assert.match((await ask({ operation: 'replay' })).error.message, /cannot be read, so it is not played/);
  await editFirstStep('View', open('/orders/10'));
  await sync();
  assert.equal(await folder.text(VIEW), marked);
  await folder.write(VIEW, view(10));
  await expect(bench.getByRole('alert')).toBeHidden();
  await folder.write('reenact.config.json', '{ "base_ulr": "http://staging.test" }');
  assert.match((await ask({ operation: 'replay' })).error.message, /reenact\.config\.json.*base_ulr/);
  await folder.write('reenact.config.json', { tests: 'tests' });
});

test('unlinking leaves the files as they are, and the tests that have none', async () => {
  const before = await folder.list('tests');
  await choose(bench, 'shop-tests', 'Unlink the folder');
  await expect(titles(bench)).toHaveText(['Scratch']);
  await sync();
  assert.deepEqual(await folder.list('tests'), before);
  await folder.link(bench);
  await expect(testRow(bench, 'View')).toContainText(VIEW);
  await expect(bench.getByRole('alert')).toBeHidden();
  await bench.getByLabel('Select Scratch').check();
  await button(bench, 'Add to the folder').click();
  await expect.poll(() => folder.list('tests')).toContain('scratch.reenact.json');
});
