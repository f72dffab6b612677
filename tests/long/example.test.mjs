// A newcomer's way through docs/ci.md, and the project in examples/ that it leads to.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { serveApp } from '../support/app.mjs';
import { sandbox } from '../support/command.mjs';
import { outFolder } from '../support/extension.mjs';
import { freePort } from '../support/mosquitto.mjs';
import { startRecord } from '../support/record.mjs';

const EXAMPLE = new URL('../../examples/team', import.meta.url).pathname;
const DEMO = new URL('../../fixtures/demo/start.mjs', import.meta.url).pathname;
const secret = { PASSWORD: 'plum-Tiger-88' };

test('init, record the login, record behind it, and run', async () => {
  const [cli, port] = [sandbox(), await freePort()];
  await cli.run(['init', '--base-url', `http://127.0.0.1:${port}`, '--server', `node '${DEMO}' ${port}`]);
  cli.write('reenact.config.json', { ...JSON.parse(cli.read('reenact.config.json')), login: 'tests/login.reenact.json' });

  const login = await startRecord(cli, ['/', '--out', 'tests/login.reenact.json']);
  await login.user.fill('[name=username]', 'kim');
  await login.user.fill('[name=password]', secret.PASSWORD);
  await login.user.click('[name=stay]');
  await login.user.click('#sign-in button');
  assert.match((await login.stop()).stdout, /Wrote tests\/login\.reenact\.json with 5 steps\.\nTo run it, set PASSWORD/);
  assert.doesNotMatch(cli.read('tests/login.reenact.json'), /plum/);

  const removal = await startRecord(cli, ['/', '--out', 'tests/remove.reenact.json', '--title', 'Remove a member'], secret);
  await removal.user.click('tr:has-text("Ben") button');
  await removal.page.getByText('Ben was removed').waitFor();
  assert.match((await removal.closeBrowser()).stdout, /Wrote tests\/remove\.reenact\.json with 2 steps/);
  assert.match((await cli.run(['record', '/', '--out', 'tests/remove.reenact.json'])).stderr, /exists already/);

  const { code, stdout } = await cli.run(['run'], { more: secret });
  assert.deepEqual([code, /^login .*\npass {2}Remove a member.*\n\n1 passed in/.test(stdout)], [0, true], stdout);
});

test('a recording that is ended by Ctrl-C keeps its upload, and that it starts logged out', async t => {
  const [cli, app] = [sandbox(), await serveApp({ '/': `<input type="file" aria-label="CV" onchange="fetch('/cv', { method: 'POST', body: files[0] })">`, '/cv': '' })];
  t.after(app.close);
  cli.write('reenact.config.json', { base_url: app.origin, login: 'not-yet.reenact.json' });
  const recording = await startRecord(cli, ['/', '--out', 'apply.reenact.json', '--no-login']);
  const chooser = recording.page.waitForEvent('filechooser');
  await recording.user.click('input');
  await (await chooser).setFiles(path.join(cli.folder, cli.write('cv.txt', 'Ten years of tests')));
  assert.equal((await recording.interrupt()).code, 130);
  const { code, stdout } = await cli.run(['run']);
  assert.deepEqual([code, app.take('/cv').map(request => request.body)], [0, Array(2).fill('Ten years of tests')], stdout);
});

test('the example passes, and on the faulty app two shards show a flaky test and explain a failure', async () => {
  const [cli, out] = [sandbox(), outFolder('example')];
  const reenact = (...args) => cli.run(args, { cwd: EXAMPLE, more: secret });
  assert.match((await reenact('check', '--strict')).stdout, /^4 files, 0 errors, 0 warnings/);
  assert.match((await reenact('run')).stdout, /\n3 passed in/);
  const shards = ['1', '2'].map(part => path.join(out, `${part}.json`));
  for (const [at, file] of shards.entries()) await reenact('run', '--env', 'faulty', '--shard', `${at + 1}/2`, '--json', file);
  const merged = await reenact('report', 'merge', ...shards, '--html', path.join(out, 'report.html'));
  assert.match(merged.stdout, /^1 passed, 1 failed, 1 flaky in/);
  assert.match(fs.readFileSync(path.join(out, 'report.html'), 'utf8'), /First difference[^]*DELETE \S+\/members\/Ben: 500[^]*The team was not saved/);
});
