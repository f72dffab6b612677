// What a run reports: traces, retries, shards, proofs, and a run that is cut.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { assertAccessible } from '../support/accessibility.mjs';
import { click, go, says, serveApp } from '../support/app.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { expect } from '../support/suite.mjs';

const HIDDEN = { password: 'plum-Tiger-88', cookie: 'c00k1e-9f3b77aa', token: 'b3arer.t0ken.41', query: 'qu3ry-v4lue', body: 'b0dy-0nly-text', given: 'pin-from-outside' };
const cli = sandbox();
let tries = 0;
const [browser, app] = await Promise.all([launch(), serveApp({
  '/': '<p>Home</p>',
  '/orders': {
    headers: { 'set-cookie': `sid=${HIDDEN.cookie}` },
    body: `<!doctype html><title>Orders</title><input type="password" aria-label="Password"><button>Save</button><p></p><script>
      document.querySelector('button').onclick = async () => {
        const request = { method: 'POST', headers: { Authorization: 'Bearer ${HIDDEN.token}' }, body: '${HIDDEN.body}' };
        console.log('<b>saving</b>', document.cookie, request.headers.Authorization, document.querySelector('input').value);
        const answer = await fetch('/api/orders?key=${HIDDEN.query}', request);
        if (!answer.ok) throw new Error('no order for ' + document.cookie);
        document.querySelector('p').textContent = 'Order saved';
      };</script>`,
  },
  '/api/orders': '',
  '/now-and-then': () => `<p>${++tries % 2 ? 'Busy' : 'Home'}</p>`,
  '/board': `<button>Pin</button><button>Archive</button><button>Publish</button><p></p><h2></h2><script>
    const [pin, archive, publish] = document.querySelectorAll('button');
    const write = name => fetch('/api/' + name, { method: 'POST' });
    pin.onclick = () => write('pin');
    archive.onclick = async () => (await write('archive')).ok && (document.querySelector('h2').textContent = 'Card archived');
    publish.onclick = async () => (await write('publish')).ok && (document.querySelector('p').textContent = 'Published');</script>`,
  '/api/pin': '',
  '/api/archive': '',
  '/api/publish': '',
})]);
after(() => Promise.all([browser.close(), app.close()]));
const write = (name, steps, more) => cli.write(`${name}.reenact.json`, { title: name.split('/').pop(), base_url: app.origin, ...more, steps });
const json = name => JSON.parse(cli.read(name));
const statuses = name => json(name).tests.map(({ name, status }) => `${name} ${status}`);

test('a failure is explained from its first run, in reports that are safe to publish', async () => {
  const { test: recorded } = await browser.recordOn(`${app.origin}/orders`, async (user, page) => {
    await user.fill('input', HIDDEN.password);
    await user.click('button');
    await page.getByText('Order saved').waitFor();
  });
  const stores = { action: 'store', name: 'TITLE', from: 'title' };
  cli.write('source.json', { ...recorded, format: 2, title: 'Save, an order', steps: recorded.steps.toSpliced(1, 0, stores) });
  cli.write('shop/order.reenact.json', (await cli.run(['import', 'source.json'])).stdout);
  write('shop/home', [go('/?pin={{PIN}}'), says('Home')]);
  app.routes['/api/orders'] = { status: 500 };
  const flags = ['--html', 'report.html', '--json', 'report.json', '--junit', 'junit.xml'];
  const { code, stdout } = await cli.run(['run', 'shop', '--trace', ...flags], { more: { PASSWORD: HIDDEN.password, PIN: HIDDEN.given, GITHUB_ACTIONS: 'true' } });
  assert.equal(code, 1);
  assert.match(stdout, /First difference from the recording: Step 4, Click "Save"\.\n +Step 4: POST \S+\/api\/orders\?key=\*\*\*: 500\n +Step 4: Uncaught Error: no order for sid=\*\*\*/);
  const [, line] = stdout.match(/^::error file=shop\/order\.reenact\.json,line=(\d+),title=Save%2C an order::Step 4.*%0AFirst difference/m);
  assert.match(cli.read('shop/order.reenact.json').split('\n')[line - 1], /Click .*Save/);
  assert.match(cli.read('junit.xml'), /classname="shop\.order"[^>]* file="shop\/order\.reenact\.json"[^]*: 500/);
  for (const text of [stdout, ...['report.html', 'report.json', 'junit.xml'].map(cli.read)]) {
    assert.deepEqual(Object.values(HIDDEN).filter(value => text.includes(value)), []);
  }
  const [passed, failed] = json('report.json').tests.map(own => own.attempts[0].steps);
  assert.deepEqual([[...passed, ...failed].map(step => Boolean(step.picture)), failed[1].stored], [Array(6).fill(true), { TITLE: 'Orders' }]);

  const [page, out] = [await browser.open(`file://${cli.folder}/report.html`), outFolder('reports')];
  const pane = page.locator('.pane:visible');
  await expect(pane).toContainText(/POST \/api\/orders is answered with 2xx.*: 500.*<b>saving<\/b> sid=\*\*\* \*\*\* \*\*\*/s);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${out}/${colorScheme}.png`, fullPage: true });
  }
  await assertAccessible(page);
  await page.getByRole('radio', { name: /Click Save/ }).press('ArrowUp');
  await expect(pane.getByRole('img')).toHaveAccessibleName('The page after Step 3');
  await page.getByRole('radio', { name: /^Passed/ }).check();
  await expect(page.locator('.test:visible .name')).toHaveText(['home']);
});

test('a test that passes on a retry is flaky, and shards merge into one whole report', async () => {
  write('all/a', [go('/now-and-then'), says('Home')]);
  write('all/b', [go('/'), says('Away')]);
  write('all/c', [go('/'), says('Home')]);
  const shard = (part, ...more) => cli.run(['run', 'all', '--timeout', '2500', '--retries', '1', '--shard', `${part}/2`, '--json', `${part}.json`, ...more]);
  assert.deepEqual((await Promise.all([shard(1), shard(2)])).map(ran => ran.code), [0, 1]);
  const merged = await cli.run(['report', 'merge', '2.json', '1.json', '--json', 'all.json', '--junit', 'all.xml', '--html', 'all.html']);
  assert.deepEqual([merged.code, statuses('all.json')], [0, ['a flaky', 'b failed', 'c passed']]);
  assert.deepEqual(cli.read('all.xml').match(/<(flakyFailure|failure|rerunFailure) /g), ['<flakyFailure ', '<failure ', '<rerunFailure ']);
  assert.deepEqual(json('all.json').tests[0].attempts.map(({ steps }) => Boolean(steps[0].picture)), [true, false]);
  await assertAccessible(await browser.open(`file://${cli.folder}/all.html`));
  const partial = await cli.run(['report', 'merge', '1.json', '--junit', 'part.xml']);
  assert.deepEqual([partial.code, /<error message="Shard 2\/2 is missing/.test(cli.read('part.xml'))], [2, true]);

  const past = json('all.json');
  past.tests[2].attempts[0].ms = 60_000;
  await shard(1, '--timings', cli.write('past.json', past));
  assert.deepEqual(statuses('1.json'), ['c passed']);
  assert.match((await cli.run(['report', 'merge', '1.json', '2.json', '--junit', 'part.xml'])).stderr, /split the suite in different ways/);
});

test('--prove fails each write in turn, never sends it, and says what would catch it', async () => {
  const { test: recorded } = await browser.recordOn(`${app.origin}/board`, async user => {
    for (const name of ['Pin', 'Archive', 'Publish']) await user.click(`text=${name}`).then(() => user.wait());
  });
  cli.write('prove/recorded.reenact.json', { ...recorded, title: 'recorded', assertions: [{ path: '//p', assertionType: 'equals', expected: 'Published' }] });
  write('prove/written', [go('/board'), click('Pin'), click('Archive'), click('Publish'), says('Published')]);
  const writes = () => ['pin', 'archive', 'publish'].map(name => app.take(`/api/${name}`).length);
  writes();
  const { code, stdout } = await cli.run(['run', 'prove', '--prove', '--timeout', '2500', '--json', 'proved.json']);
  assert.deepEqual([code, statuses('proved.json'), writes()], [1, ['recorded passed', 'written failed'], [6, 6, 6]], stdout);
  const proofs = json('proved.json').tests.map(own => own.proofs.map(proof => [proof.noticed, proof.noticed_by_export, proof.assertion?.expected]));
  assert.deepEqual(proofs, [
    [[true, false, undefined], [true, false, 'Card archived'], [true, true, undefined]],
    [[false, false, undefined], [false, false, 'Card archived'], [true, true, undefined]],
  ], stdout);
  assert.match(stdout, /It does not notice a failure of POST \S+\/api\/archive, which step 3 sends\. After step 3, add: .*Card archived/);
});

test('a run that is cut reports what has finished, and the next removes the profile that a SIGKILL left', async () => {
  write('cut/a', [go('/')]);
  write('cut/b', [go('/board'), { action: 'wait', ms: 600_000 }]);
  write('cut/c', [go('/')]);
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    app.take('/board');
    const child = cli.start(['run', 'cut', '--jobs', '1', '--json', 'cut.json', '--junit', 'cut.xml']);
    await eventually(() => app.take('/board').length, 'the second test began');
    child.kill(signal);
    assert.equal((await child.ended).code, signal === 'SIGTERM' ? 130 : null);
  }
  assert.deepEqual(statuses('cut.json'), ['a passed', 'b not_run', 'c not_run']);
  assert.match(cli.read('cut.xml'), /<error message="The run was interrupted/);
  await eventually(() => cli.leftovers().length === 1, 'only the profile was left');
  assert.equal((await cli.run(['run', 'cut/a.reenact.json'])).code, 0);
  await eventually(() => !cli.leftovers().length, 'the profile was removed');
});

test('one failed start does not end a suite, and a report that cannot be written is found before the first test', async () => {
  const script = `#!/bin/sh\nmkdir once 2>/dev/null && exit 1\nexec '${process.env.CHROME}' "$@"`;
  fs.chmodSync(`${cli.folder}/${cli.write('moody', script)}`, 0o755);
  const ran = await cli.run(['run', 'cut/a.reenact.json', 'cut/c.reenact.json', '--jobs', '1', '--chrome', 'moody']);
  assert.deepEqual([ran.code, /2 passed/.test(ran.stdout), /did not start/.test(ran.stderr)], [0, true, true], ran.stdout + ran.stderr);
  assert.equal((await cli.run(['run', 'cut', '--chrome', '/bin/false', '--json', 'none.json'])).code, 2);
  assert.deepEqual(statuses('none.json'), ['a not_run', 'b not_run', 'c not_run']);
  app.take('/');
  const { code, stderr } = await cli.run(['run', 'cut/a.reenact.json', '--html', 'moody/report.html']);
  assert.deepEqual([code, /cannot write moody\/report\.html/.test(stderr), app.take('/')], [2, true, []]);
});
