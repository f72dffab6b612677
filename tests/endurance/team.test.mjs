// One suite over three browsers on Mosquitto, under the access rules of docs/team.md.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { after, test } from 'node:test';
import { click, go, says, serveApp } from '../support/app.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually, launch } from '../support/extension.mjs';
import { PASSWORD, USER, startAgent, startMosquitto } from '../support/mosquitto.mjs';

const RACKS = ['rack-1', 'rack-2', 'rack-3'];
const cli = sandbox();
const [, rules] = fs.readFileSync(new URL('../../docs/team.md', import.meta.url), 'utf8').match(/```\n(pattern[^`]+)```/);
// The tests' own login listens to everything.
cli.write('acl', `${rules}\nuser ${USER}\ntopic readwrite #\n`);
const broker = await startMosquitto(`acl_file ${path.join(cli.folder, 'acl')}`, ['runner', 'browser', ...RACKS]);
after(() => broker.close());
const login = name => ({ REENACT_BROKER_USERNAME: name, REENACT_BROKER_PASSWORD: PASSWORD });
const run = (args, name = 'runner') => cli.run(['run', ...args, '--broker', broker.settings.url, '--timeout', '60000'], { more: login(name) });

const [visits, racks] = [[], {}];
const server = http.createServer((request, response) => {
  const rack = request.headers.cookie?.replace('rack=', '');
  const isFatal = request.url === '/fatal' && !visits.some(visit => visit.url === request.url);
  if (request.url !== '/favicon.ico') visits.push({ url: request.url, rack });
  if (isFatal) racks[rack].stop();
  else response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Page</title><input>');
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());

const base_url = `http://127.0.0.1:${server.address().port}`;
const write = (folder, title, ...steps) => cli.write(`${folder}/${title}.reenact.json`, { title, base_url, steps: [{ action: 'navigate', path: `/${title}` }, ...steps] });
const titled = expected => ({ action: 'assert', assertionType: 'title', expected });

test("a person's browser that would ask is not used, and gets no secret", async t => {
  const browser = await launch();
  const agent = await startAgent(broker);
  t.after(async () => (agent.close(), browser.close()));
  await browser.send({ operation: 'settings', settings: { mqtt: { ...broker.settings, username: 'browser' } } });
  await agent.hear('status', status => status.online);
  const asked = await run([write('own', 'plain')]);
  assert.equal(asked.code, 2, asked.stdout + asked.stderr);
  assert.match(asked.stdout, /No browser that is online would run it\. browser: It would ask its person first/);
  await eventually(async () => (await browser.send({ operation: 'info' })).pending.length === 0, 'the card was withdrawn');

  await browser.send({ operation: 'settings', settings: { execution_policy: { mode: 'automatic', allowed_origins: [base_url] } } });
  const tabs = browser.context.pages().length;
  assert.match((await run(['own'])).stdout, /profile is a person's.*\s+Ran on browser\.\s+1 passed/);
  await eventually(() => browser.context.pages().length === tabs, 'its tab was closed');

  const secret = await run([write('secret', 'login', { action: 'input', path: '//input', value: '{{PASSWORD}}' }), '--var', 'PASSWORD=plum-Tiger-88']);
  assert.equal(secret.code, 2, secret.stdout);
  assert.match(secret.stdout, /Secrets are not sent/);
  await browser.send({ operation: 'settings', settings: { mqtt: { enabled: false } } });
});

test('three browsers share a suite, and the test of one that is killed is retried on another', async () => {
  for (const name of RACKS) {
    const state = cli.write(`${name}.json`, { cookies: [{ name: 'rack', value: name, domain: '127.0.0.1', path: '/' }] });
    const flags = ['--launch', '--headless', '--broker', broker.settings.url, '--client-id', name, '--storage-state', state];
    const rack = (racks[name] = cli.start(['serve', ...flags], { more: login(name) }));
    const isReady = new Promise(resolve => rack.stdout.on('data', text => text.includes('Ready') && resolve(true)));
    assert.equal(await Promise.race([isReady, rack.ended.then(({ stderr }) => stderr)]), true);
  }
  const titles = ['a', 'b', 'c', 'fatal', 'g', 'h', 'i'];
  titles.forEach(title => write('suite', title, titled('Page')));
  visits.length = 0;
  const { code, stdout, stderr } = await run(['suite', '--junit', 'junit.xml', '--html', 'report.html']);
  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /^3 browsers: rack-1, rack-2, rack-3\n[^]*\n7 passed in/);
  assert.deepEqual(visits.map(visit => visit.url.slice(1)).sort(), [...titles, 'fatal'].sort());
  assert.deepEqual([...new Set(visits.map(visit => visit.rack))].sort(), RACKS);
  const [killed, second] = visits.filter(visit => visit.url === '/fatal').map(visit => visit.rack);
  for (const report of [stdout, cli.read('junit.xml'), cli.read('report.html')]) {
    assert.match(report, new RegExp(`The browser ${killed} went away[^]*Retried on ${second}`));
  }
  assert.deepEqual(['<testcase ', '<flakyError '].map(tag => cli.read('junit.xml').split(tag).length - 1), [7, 1]);

  const confined = await run([write('one', 'a')], second);
  assert.match(confined.stdout, new RegExp(`^1 browser: ${second}\n`));
});

test("the project's login, isolation and retries work on a broker, where no cookie passes through it", async () => {
  let tries = 0;
  const app = await serveApp({
    '/login': '<form method="post" action="/session"><input type="password" name="word"><button>Log in</button></form>',
    '/session': (_, body) => ({ headers: body === 'word=plum-Tiger-88' ? { 'set-cookie': 'sid=s3ss10n-1d-77' } : {}, body: '<p>In</p><script>localStorage.user = "kim"</script>' }),
    '/inside': '<p></p><script>document.querySelector("p").append(localStorage.user + " " + localStorage.left); localStorage.left = 1</script>',
    '/now-and-then': () => `<p>${++tries > 1 ? 'Ready' : 'Busy'}</p>`,
  });
  after(app.close);
  const heard = [];
  const listener = spawn('mosquitto_sub', ['-h', '127.0.0.1', '-p', `${broker.port}`, '-u', USER, '-P', PASSWORD, '-t', '#']);
  listener.stdout.on('data', text => heard.push(text));
  after(() => listener.kill());
  cli.write('project/reenact.config.json', { base_url: app.origin, login: 'login.reenact.json', retries: 1, timeout_ms: 3000 });
  cli.write('project/login.reenact.json', { steps: [go('/login'), { action: 'input', path: '//input', value: '{{PASSWORD}}' }, click('Log in'), says('In')] });
  for (const name of 'abcde') cli.write(`project/${name}.reenact.json`, { steps: [go('/inside'), says('kim undefined')] });
  cli.write('project/flaky.reenact.json', { steps: [go('/now-and-then'), says('Ready')] });
  const inProject = (...flags) => cli.run(['run', '--broker', broker.settings.url, ...flags], { cwd: 'project', more: { ...login('runner'), PASSWORD: 'plum-Tiger-88' } });

  const { code, stdout, stderr } = await inProject('--send-secrets');
  assert.deepEqual([code, /\n5 passed, 1 flaky in/.test(stdout), app.take('/session').length], [0, true, 2], stdout + stderr);
  assert.deepEqual(app.take('/inside').map(request => request.cookie.includes('sid=s3ss10n-1d-77')), Array(5).fill(true));
  assert.deepEqual(['/now-and-then', 's3ss10n'].map(text => Buffer.concat(heard).includes(text)), [true, false]);
  // The browsers have not kept the password.
  assert.match((await inProject()).stdout, /Secrets are not sent over an outside broker without --send-secrets/);
});
