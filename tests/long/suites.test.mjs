// Smoke and regression suites, from the library and on the command line.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { writeFiles } from '../gauntlet/files.mjs';
import { runScripts } from '../gauntlet/runners/index.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { sandbox } from '../support/command.mjs';
import { outFolder } from '../support/extension.mjs';
import { runToEnd } from '../support/screens.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const cli = sandbox();
const shots = outFolder('suites');
const deploy = ({ total = 7, search = 'Found' } = {}) => site.put('/', `<input aria-label="Query"><p></p>
  <button id="sum" onclick="this.previousElementSibling.textContent = ${total}">Sum</button><button id="find" onclick="document.querySelector('p').textContent = '${search}'">Find</button>`);
const flow = (title, test_type, tags, id, expected) => ({ title, test_type, tags, base_url: site.origin,
  steps: [{ action: 'navigate', path: '/' }, { action: 'click', path: `//button[@id="${id}"]` }], assertions: expected ? [{ path: '//p', assertionType: 'equals', expected }] : [] });
const tests = [
  flow('Search', 'smoke', ['shop'], 'find', 'Found'),
  flow('Search again', 'regression', ['old'], 'find', 'Found'),
  flow('Sum', 'regression', ['shop', 'Cart'], 'sum', '7'),
  flow('Sum, unchecked', 'regression', ['old'], 'sum'),
  flow('Other', 'functional', ['shop'], 'missing'),
];
for (const [at, each] of tests.entries()) {
  await browser.send({ operation: 'load', test: each });
  cli.write(`tests/${at % 2 ? 'deep/' : ''}${at}.reenact.json`, each);
}
const verdicts = async selection => {
  const { run } = await browser.send({ operation: 'runSuite', timeoutMs: 1000, ...selection });
  return [run.status, ...run.tests.map(({ title, status }) => `${title}: ${status}`)];
};

test('a suite is taken by type and tag, passes on a sound app, and goes on after a failure', async () => {
  deploy();
  const open = browser.context.pages().length;
  assert.deepEqual(await verdicts({ types: ['smoke'] }), ['passed', 'Search: passed']);
  assert.deepEqual(await verdicts({ types: ['regression'], tags: ['cart'] }), ['passed', 'Sum: passed']);
  await expect.poll(() => browser.context.pages().length).toBe(open);
  deploy({ search: 'Nothing' });
  assert.deepEqual(await verdicts({ types: ['smoke'] }), ['failed', 'Search: failed']);
  assert.deepEqual(await verdicts({ types: ['regression'] }), ['failed', 'Search again: failed', 'Sum: passed', 'Sum, unchecked: passed']);
  assert.equal((await browser.ask({ operation: 'runSuite', tags: ['none'] })).error.code, 'NO_SUCH_TEST');
});

test('its export runs as one under Playwright, and fails with the app', async () => {
  const { files } = await browser.send({ operation: 'exportSuite', types: ['smoke', 'regression'], tags: ['shop'], format: 'playwright' });
  const run = async () => {
    const folder = outFolder('suite-export');
    writeFiles(folder, files);
    const outcomes = await runScripts('playwright', folder, files.map(file => file.name));
    return [true, false].map(verdict => outcomes.filter(({ passed }) => passed === verdict).length);
  };
  deploy();
  assert.deepEqual(await run(), [2, 0]);
  deploy({ total: 8 });
  assert.deepEqual(await run(), [1, 1]);
});

test('the command lists, exports and runs a suite from a folder', async () => {
  deploy({ total: 8 });
  const listed = await cli.run(['suite', 'tests', '--type', 'smoke,regression']);
  assert.match(listed.stdout, /^duplicate: Sum, unchecked \(.*\) is the start of Sum \(/m);
  assert.match(listed.stdout, /^4 tests, 2 duplicates$/m);
  assert.equal((await cli.run(['suite', 'tests', '--tag', 'old', '--out', 'out', '--format', 'robot'])).code, 0);
  assert.equal(fs.readdirSync(`${cli.folder}/out`, { recursive: true }).filter(name => name.endsWith('.robot')).length, 2);
  const ran = await cli.run(['run', 'tests', '--type', 'smoke,regression', '--tag', 'shop', '--timeout', '1000']);
  assert.deepEqual([ran.code, ran.stdout.match(/^(pass|FAIL) +\w+/gm).map(line => line.replace(/ +/, ' '))], [1, ['pass Search', 'FAIL Sum']]);
  const none = await cli.run(['run', 'tests', '--tag', 'none']);
  assert.deepEqual([none.code, none.stderr], [2, 'reenact: none of the 5 tests has that tag and type\n']);
});

test('the command runs a security test only when told to, and reports what it finds', async () => {
  const page = site.put('/echo', '<input aria-label="Name" oninput="out.innerHTML = this.value"><p id="out"></p>');
  cli.write('echo.reenact.json', { title: 'Echo', test_type: 'security', steps: [{ action: 'navigate', path: page }, { action: 'input', path: '//input', value: 'kim' }] });
  const unasked = await cli.run(['run', 'echo.reenact.json']);
  assert.deepEqual([unasked.code, /--confirm-security/.test(unasked.stdout)], [2, true]);
  const { code, stdout } = await cli.run(['run', 'echo.reenact.json', '--confirm-security']);
  assert.equal(code, 1);
  assert.match(stdout, /Step 2: .*takes the text for markup/);
});

test('the workbench shows the duplicates, prunes one, and runs the rest', async () => {
  deploy();
  // A test gains its locators when it first passes, and is compared by those.
  await verdicts({ types: ['regression'] });
  const bench = await browser.workbench();
  await bench.getByText('2 duplicates').click();
  await expect(bench.getByRole('list', { name: 'Duplicates' }).locator('.warning')).toHaveText(['The same steps as "Search".', 'Its steps are the start of "Sum".']);
  await button(bench, 'Delete Search again').click();
  await expect(bench.getByText('1 duplicate')).toBeVisible();
  await bench.getByLabel('Select all').check();
  await bench.getByLabel('Select Other').uncheck();
  assert.equal(await runToEnd(bench, button(bench, 'Run 3 tests')), '3 passed, 0 failed.');
  await assertAccessible(bench);
  await bench.screenshot({ path: `${shots}/suite.png` });
});
