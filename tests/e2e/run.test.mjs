// `reenact run`, `export` and `import`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { servePages } from '../support/pages.mjs';
import { expect } from '../support/suite.mjs';

const cli = sandbox();
const [browser, site] = await Promise.all([launch(), servePages()]);
after(() => Promise.all([browser.close(), site.close()]));
const form = label => `<input aria-label="Name" name="name"><input aria-label="Password" type="password">
  <button id="log-in" onclick="out.textContent = 'Hello ' + document.querySelector('input').value + ' ' + this.previousElementSibling.value.length">${label}</button><p id="out"></p>`;
const { test: recorded } = await browser.recordOn(site.put('/in', form('Log in')), async user => {
  await user.fill('input >> nth=0', 'kim');
  await user.fill('input >> nth=1', 'plum-Tiger-88');
  await user.click('button');
});
recorded.steps[1].value = '{{USER_NAME}}';
recorded.assertions = [{ path: '//p', assertionType: 'equals', expected: '{{GREETING}}' }];
const secret = { more: { PASSWORD: 'plum-Tiger-88' } };
const given = ['--var', 'USER_NAME=kim', '--var', 'GREETING=Hello kim 13'];
const clean = () => eventually(() => !cli.leftovers().length, 'the browsers and their profiles were gone');
const simple = (title, more, ...steps) => ({ title, base_url: site.origin, ...more, steps: [{ action: 'navigate', path: '/in' }, ...steps] });

test('a recording runs once for each row of an Excel file, with reports that keep text as text and hold no secret', async () => {
  const title = '<b>Log</b> & "in" \u0001 ]]>';
  cli.write('login.reenact.json', { ...recorded, title });
  cli.write('rows.csv', '\ufeffUser Name;greeting\r\n"Kö;ln";"Hello Kö;ln 13"\r\n;\r\n<i>ada;Hello ben\r\n');
  const flags = ['--data', 'rows.csv', '--jobs', '2', '--timeout', '1500', '--junit', 'out/junit.xml', '--html', 'out/report.html', '--base-url', site.otherOrigin];
  const { code, stdout } = await cli.run(['run', 'login.reenact.json', ...flags], secret);
  assert.deepEqual([code, stdout.match(/^(pass|FAIL).*\(line \d\)/gm).map(line => line.slice(0, 4) + line.at(-2)).sort()], [1, ['FAIL4', 'pass2']]);
  const [xml, html] = [cli.read('out/junit.xml'), cli.read('out/report.html')];
  assert.doesNotMatch(stdout + xml + html, /plum-/);
  const page = await browser.open(site.put('/report', ''));
  const cases = await page.evaluate(text => [...new DOMParser().parseFromString(text, 'text/xml').querySelectorAll('testcase, parsererror')]
    .map(each => [each.getAttribute('name'), each.querySelector('failure')?.getAttribute('message').split('. ').at(-1)]), xml);
  assert.deepEqual(cases, [['<b>Log</b> & "in"  ]]> (line 2)', undefined], ['<b>Log</b> & "in"  ]]> (line 4)', 'It says "Hello <i>ada 13".']]);
  await page.goto(`file://${cli.folder}/out/report.html`);
  await expect(page.getByRole('heading')).toHaveText('1 passed, 1 failed');
  await expect(page.locator('details[open]')).toContainText(/<b>Log<\/b>.*Hello <i>ada.*Click Log in\s*Step 4, passed, \d+ ms/s);
  assert.equal(await page.getByRole('img').evaluate(image => image.naturalWidth), recorded.viewport.width);
  await page.screenshot({ path: `${outFolder('run')}/report.png` });
  await assertAccessible(page);
  await clean();
});

test('a heal is reported, can fail the run, and can be written back', async () => {
  site.put('/in', form('Sign in'));
  const run = (...flags) => cli.run(['run', cli.write('heal.reenact.json', recorded), ...given, ...flags], secret);
  const strict = await run('--fail-on-heal');
  assert.deepEqual([strict.code, /Step 4 was healed: button "Log in" is now button "Sign in"/.test(strict.stdout)], [1, true], strict.stdout);
  assert.equal((await run('--accept-heals', '--base-url', site.otherOrigin)).code, 0);
  const written = JSON.parse(cli.read('heal.reenact.json'));
  assert.deepEqual([written.steps[3].target.locators[0].name, written.base_url, written.id], ['Sign in', site.origin, recorded.id]);
  assert.equal((await cli.run(['run', 'heal.reenact.json', ...given, '--fail-on-heal'], secret)).code, 0);
});

test('a folder is searched and filtered, and each test starts from the storage state alone', async () => {
  site.put('/who', '<p></p><script>document.querySelector("p").append(document.cookie, " ", localStorage.theme, " ", localStorage.left); localStorage.left = 1</script>');
  const who = [{ action: 'navigate', path: '/who' }, { action: 'assert', path: '//p', assertionType: 'equals', expected: 'id=7 dark undefined' }];
  cli.write('suite/a.reenact.json', simple('First', { tags: ['quick'], test_type: 'smoke' }, ...who));
  cli.write('suite/deep/b.reenact.json', simple('Second', { tags: ['Quick'], test_type: 'security' }, ...who));
  cli.write('suite/c.reenact.json', simple('Untagged', { test_type: 'smoke' }, { action: 'click', path: '//nothing' }));
  cli.write('suite/d.reenact.json', simple('Manual', { tags: ['quick'], test_type: 'manual' }, { action: 'click', path: '//nothing' }));
  const cookies = [{ name: 'id', value: '7', domain: '127.0.0.1', path: '/', expires: -1, httpOnly: false, secure: false, sameSite: 'Lax' }];
  cli.write('state.json', { cookies, origins: [{ origin: site.origin, localStorage: [{ name: 'theme', value: 'dark' }] }] });
  const { code, stdout, stderr } = await cli.run(['run', 'suite', '--tag', 'quick', '--type', 'smoke,security', '--confirm-security', '--storage-state', 'state.json', '--jobs', '1']);
  assert.deepEqual([code, stdout.match(/^\w+ +\w+/gm)], [0, ['pass  First', 'pass  Second', '2 passed']], stdout + stderr);
});

test('what cannot run exits with 2 and names the cause', async () => {
  cli.write('broken.reenact.json', '{"steps": [');
  cli.write('empty/notes.txt', '');
  const faults = [
    [['login.reenact.json'], /USER_NAME, PASSWORD, GREETING/],
    [['broken.reenact.json'], /broken\.reenact\.json.*not valid JSON/],
    [['missing.json'], /cannot read missing\.json/],
    [['empty'], /no \*\.reenact\.json/],
    [['suite', '--tag', 'other'], /none of the 4 tests/],
    [['login.reenact.json', '--data', cli.write('bad.csv', 'a,b\n1,2,3\n')], /bad\.csv: line 2/],
    [['login.reenact.json', '--data', cli.write('titled.csv', 'Users,\nuser name,greeting\nkim,Hi\n')], /no heading in the first row/],
    [['suite', '--storage-state', 'login.reenact.json'], /neither cookies nor origins/],
    [['suite/a.reenact.json', '--storage-state', cli.write('odd-state.json', { cookies: [{ name: 'a', value: 'b', domain: '' }] })], /storage state could not be applied/],
  ];
  for (const [args, cause] of faults) {
    const { code, stdout, stderr } = await cli.run(['run', ...args], { more: { PASSWORD: undefined, USER_NAME: undefined } });
    assert.deepEqual([code, cause.test(stdout + stderr)], [2, true], stdout + stderr);
  }
});

test('a browser that does not start is reported by its cause, and as too old only if it is', async () => {
  const program = (name, text, mode = 0o755) => (fs.chmodSync(`${cli.folder}/${cli.write(name, text)}`, mode), ['--chrome', name]);
  /** Gives this version on the DevTools pipe, and refuses all else. */
  const refusing = version => program(`chrome-${version}`, `#!${process.execPath}
    const fs = require('node:fs');
    fs.createReadStream('', { fd: 3 }).on('data', data => {
      const { id, method } = JSON.parse(String(data).replace('\\0', ''));
      const reply = method === 'Browser.getVersion' ? { result: { product: 'Chrome/${version}.0.1.2' } } : { error: { message: 'Blocked by policy' } };
      fs.writeSync(4, JSON.stringify({ id, ...reply }) + '\\0');
    });`);
  const failures = [
    [refusing(139), /too old\. It is version 139, and Reenact needs 140/],
    [refusing(140), /refused Extensions\.loadUnpacked: Blocked by policy/],
    // Only on Linux does a window need a display to be named.
    ...(process.platform === 'linux' ? [[['--headed'], /no display/]] : []),
    [program('confined', '#!/bin/sh\nseq 9 >&2; echo "[FATAL] No usable sandbox!" >&2; exit 1'), /sandbox cannot start.*--no-sandbox\.\n +\[FATAL]/],
    [program('other', '#!/bin/sh\nexit 3'), /ended without answering \(exit status: 3\)/],
    [program('unrunnable', '', 0o644), /cannot be run/],
  ];
  for (const [at, [flags, cause]] of failures.entries()) {
    const more = { DISPLAY: undefined, WAYLAND_DISPLAY: undefined };
    const { code, stderr } = await cli.run(['run', cli.write('open.reenact.json', simple('Open', {})), ...flags], { more });
    assert.deepEqual([code, cause.test(stderr), /140 or later/.test(stderr)], [2, true, at === 0], stderr);
  }
  await clean();
});

test('Ctrl-C leaves no browser and no profile', async () => {
  const child = cli.start(['run', cli.write('slow.reenact.json', simple('Slow', {}, { action: 'wait', ms: 600_000 }))]);
  await eventually(() => cli.leftovers().length > 5, 'the browser started');
  child.kill('SIGINT');
  assert.equal((await child.ended).code, 130);
  await clean();
});

test('export writes what the extension does, and import reads a plan', async () => {
  cli.write('plain.reenact.json', recorded);
  assert.equal((await cli.run(['export', 'plain.reenact.json', '--format', 'robot'])).stdout, (await browser.exportTest(recorded, 'robot')).files[0].content);
  cli.write('upload.json', simple('Send', {}, { action: 'upload', path: '//input', files: [{ name: '../cv.txt', content: 'QUJD' }] }));
  assert.match((await cli.run(['export', 'upload.json'])).stderr, /2 files.*--out/);
  const [script, upload] = (await cli.run(['export', 'upload.json', '--out', 'made'])).stdout.trim().split('\n');
  assert.deepEqual([script, upload.startsWith('made/'), cli.read(upload)], ['made/send.spec.ts', true, 'ABC']);
  assert.match((await cli.run(['export', 'upload.json', '--format', 'cobol'])).stderr, /there is no `cobol`.*playwright/);
  cli.write('plan.json', Buffer.from(`\ufeff${JSON.stringify({ type: 'plan', id: 'plan-1', ...simple('Köln', {}) })}`, 'utf16le'));
  assert.equal(JSON.parse((await cli.run(['import', 'plan.json'])).stdout).title, 'Köln');
});
