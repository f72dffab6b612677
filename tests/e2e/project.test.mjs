// The project file, `init`, `check`, and how a run chooses its tests.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { click, go, says, serveApp } from '../support/app.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually } from '../support/extension.mjs';
import { freePort } from '../support/mosquitto.mjs';

const app = await serveApp({
  '/': '<p>Home</p>',
  '/seen': '',
  '/form': `<div id="banner" style="position: fixed; inset: 0; background: white"><button onclick="banner.remove()">Accept</button></div><input>
    <button onclick="fetch('/seen', { method: 'POST', body: [location.hostname, navigator.language, document.querySelector('input').value] })">Send {{x}}</button>`,
});
after(app.close);
const titles = ({ stdout }) => [...stdout.matchAll(/^(?:pass |FAIL |flaky) (.*) \(/gm)].map(([, title]) => title).sort();

test('the file is found from below, an environment goes over it, and flags over that', async () => {
  const cli = sandbox();
  cli.write('reenact.config.json', `\ufeff${JSON.stringify({
    tests: ['e2e'],
    base_url: app.origin,
    variables: { NAME: 'project' },
    emulate: { locale: 'de-DE' },
    handlers: [{ when: { path: '//*[@id="banner"]' }, steps: [{ action: 'call', test: 'flows/accept.reenact.json' }] }],
    environments: { staging: { base_url: app.otherOrigin, variables: { NAME: 'staging' } } },
  })}`);
  cli.write('flows/accept.reenact.json', { format: 2, shared: true, steps: [click('Accept')] });
  const steps = [go('/form'), { action: 'input', path: '//input', value: '{{NAME}}' }, click('Send {{x}}')];
  cli.write('e2e/deep/send.reenact.json', { format: 1, base_url: 'http://recorded.invalid', variables: { NAME: { default: 'own' } }, steps });
  for (const flags of [[], ['--env', 'staging'], ['--env', 'staging', '--var', 'NAME=flag', '--base-url', app.origin, '--accept-heals']]) {
    const { code, stdout, stderr } = await cli.run(['run', ...flags], { cwd: 'e2e/deep' });
    assert.equal(code, 0, stdout + stderr);
  }
  assert.deepEqual(app.take('/seen').map(request => request.body), ['127.0.0.1,de-DE,project', 'localhost,de-DE,staging', '127.0.0.1,de-DE,flag']);
  const written = JSON.parse(cli.read('e2e/deep/send.reenact.json'));
  assert.deepEqual([written.format, written.handlers, written.emulate, written.steps[2].target.locators[0].name], [1, undefined, undefined, 'Send {{x}}']);
  assert.match((await cli.run(['run', '--env', 'prod'])).stderr, /no environment prod\. It has: staging/);
  cli.write('reenact.config.json', { baseUrl: app.origin });
  assert.match((await cli.run(['run'])).stderr, /reenact\.config\.json: .*baseUrl.*base_url/);
});

test('the server is started only if it does not answer, is stopped afterwards, and explains a failed start', async () => {
  const [cli, port] = [sandbox(), await freePort()];
  const url = `http://127.0.0.1:${port}/`;
  const run = server => (cli.write('reenact.config.json', { base_url: server.url, server }), cli.run(['run', '--junit', 'junit.xml']));
  cli.write('home.reenact.json', { steps: [go('/'), says('Home')] });
  cli.write('app.mjs', `import http from 'node:http'; setTimeout(() => http.createServer((_, response) => response.end('<!doctype html><p>Home')).listen(${port}), 300);`);
  const started = await run({ command: `'${process.execPath}' app.mjs && echo ended`, url });
  assert.equal(started.code, 0, started.stdout + started.stderr);
  await eventually(() => fetch(url).then(() => false, () => true), 'the server stopped');
  assert.equal((await run({ command: 'exit 9', url: app.origin })).code, 0);
  const failed = await run({ command: 'echo no database; exit 9', url });
  assert.deepEqual([failed.code, /ended \(exit status: 9\).*\n +no database/.test(failed.stderr)], [2, true], failed.stderr);
  assert.match(cli.read('junit.xml'), /<skipped message="Not run\. The server/);
});

test('--grep, --repeat, --max-failures and --last-failed choose what runs', async () => {
  const cli = sandbox();
  const write = (title, text, tags = []) => cli.write(`${title}.reenact.json`, { title, tags, steps: [go('/'), says(text)] });
  cli.write('reenact.config.json', { base_url: app.origin, timeout_ms: 2500, jobs: 1 });
  [['Apple', 'Home', ['smoke']], ['Berry', 'Away'], ['Cherry', 'Home']].forEach(given => write(...given));
  assert.match((await cli.run(['run', '--last-failed'])).stderr, /needs an earlier run/);
  assert.deepEqual(titles(await cli.run(['run', '--grep', '@SMOKE', '--repeat', '2'])), ['Apple (run 1)', 'Apple (run 2)']);
  assert.match((await cli.run(['run', '--grep', 'plum'])).stderr, /none of the 3 tests/);
  const cut = await cli.run(['run', '--max-failures', '1']);
  assert.deepEqual([cut.code, /\n1 passed, 1 failed, 1 not run in/.test(cut.stdout)], [1, true], cut.stdout);
  write('Berry', 'Home');
  assert.deepEqual(titles(await cli.run(['run', '--last-failed'])), ['Berry', 'Cherry']);
  assert.match((await cli.run(['run', '--last-failed'])).stdout, /No test failed last time/);
});

test('the tests of one Selenium IDE project run in turn', async () => {
  const cli = sandbox();
  const visit = (name, ms) => ({ name, commands: [{ command: 'open', target: '/' }, { command: 'pause', target: ms }, { command: 'open', target: `/${name}` }] });
  const order = [];
  for (const name of ['first', 'second']) app.routes[`/${name}`] = () => (order.push(name), '');
  const { code, stdout } = await cli.run(['run', cli.write('shop.side', { url: app.origin, tests: [visit('first', '1500'), visit('second', '1')] })]);
  assert.deepEqual([code, order], [0, ['first', 'second']], stdout);
});

test('check finds errors, unknown fields, fragile steps and missing files with no browser', async () => {
  const cli = sandbox();
  const fragile = { action: 'click', path: '/html/body/div[3]', target: { locators: [{ by: 'position', css: ['body > div:nth-of-type(3)'] }] } };
  cli.write('tests/good.reenact.json', { steps: [go('/'), { action: 'input', path: '//input', value: '{{PASSWORD}}' }] });
  cli.write('tests/odd.reenact.json', { format: 2, steps: [{ ...go('/'), optinal: true }, fragile] });
  const warned = await cli.run(['check', 'tests'], { more: { CHROME: '/nowhere' } });
  assert.deepEqual([warned.code, /odd\S+ warning: .*optinal[^]*warning: Step 2.*Fragile[^]*2 files, 0 errors, 2 warnings/.test(warned.stdout)], [0, true], warned.stdout);
  assert.equal((await cli.run(['check', 'tests', '--strict'])).code, 1);
  const faulty = {
    call: [[{ action: 'call', test: 'gone.reenact.json' }], /no flow gone/],
    early: [[go('/{{ID}}'), { action: 'store', name: 'ID', value: '1' }], /ID/],
    picture: [[{ action: 'assert', assertionType: 'screenshot' }], /no baseline/],
    step: [[{ action: 'fly' }], /Step 1.*fly/],
    upload: [[{ action: 'upload', path: '//input', files: [{ name: 'cv.pdf', path: 'files/cv.pdf' }] }], /files\/cv\.pdf/],
  };
  for (const [name, [steps]] of Object.entries(faulty)) cli.write(`bad/${name}.reenact.json`, { format: 2, steps });
  const { code, stdout } = await cli.run(['check', 'bad']);
  assert.equal(code, 1);
  for (const [name, [, cause]] of Object.entries(faulty)) assert.match(stdout.match(new RegExp(`^bad/${name}\\S+ error: .*`, 'm'))?.[0] ?? stdout, cause);
});

test('init replaces nothing, and can add a CI job later', async () => {
  const cli = sandbox();
  assert.equal((await cli.run(['init', '--base-url', app.origin, '--server', 'npm "start"', '--ci'])).code, 0);
  assert.deepEqual(JSON.parse(cli.read('reenact.config.json')).server, { command: 'npm "start"', url: app.origin });
  assert.match(cli.read('.github/workflows/reenact.yml'), /reenact run --shard/);
  assert.match((await cli.run(['init'])).stderr, /exists already/);
  assert.match((await cli.run(['init', '--ci', 'gitlab'])).stdout, /^Wrote reenact\.gitlab-ci\.yml\nFor CI/);
});

test('import and export obey a signal while they wait for their file, and a closed stderr is no panic', async () => {
  const cli = sandbox();
  execFileSync('mkfifo', [`${cli.folder}/pipe`]);
  for (const command of ['import', 'export', 'run']) {
    const child = cli.start([command, 'pipe']);
    const writer = await fs.promises.open(`${cli.folder}/pipe`, 'w');
    child.kill('SIGTERM');
    assert.equal((await child.ended).code, 130, command);
    await writer.close();
  }
  const child = cli.start(['export', 'pipe']);
  child.stderr.destroy();
  await fs.promises.writeFile(`${cli.folder}/pipe`, '{');
  assert.equal((await child.ended).code, 2);
});
