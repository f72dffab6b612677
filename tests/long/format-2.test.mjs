// Format 2 on an app that is never reset: by `reenact run` and under both Playwright exports, judged by the app's data.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, beforeEach, test } from 'node:test';
import { runScripts } from '../gauntlet/runners/index.mjs';
import { sandbox } from '../support/command.mjs';
import { PASSWORD, serveDesk } from '../support/desk.mjs';
import { outFolder } from '../support/extension.mjs';

const [cli, desk] = [sandbox(), await serveDesk()];
after(desk.close);
beforeEach(() => Object.assign(desk, { hasNews: false, log: [] }));
fs.cpSync(new URL('../../fixtures/format-2', import.meta.url), cli.folder, { recursive: true });

const CUSTOMER = `O'Neil "&" <b>/?#\\ U`;
const LOG_IN = { action: 'call', test: 'flows/log-in.reenact.json' };
const create = NAME => ({ action: 'call', test: 'flows/create-an-order.reenact.json', with: { NAME } });
const CLEAN_UP = [{ action: 'request', method: 'DELETE', path: '/api/orders/{{ORDER_ID}}', headers: { 'X-Token': '{{$cookie:token}}' } }];
const check = (assertionType, more) => ({ action: 'assert', assertionType, ...more });
const write = (name, fields) => cli.write(`${name}.reenact.json`, { format: 2, title: name, base_url: 'http://localhost:8000', ...fields });
const run = (...flags) => cli.run(['run', '--base-url', desk.origin, ...flags], { more: { PASSWORD } });

async function exported(format, files, name) {
  const out = outFolder(`format-2-${name}-${format}`);
  const { code, stdout, stderr } = await cli.run(['suite', ...files, '--format', format, '--out', out]);
  assert.equal(code, 0, stderr);
  const written = stdout.trim().split('\n').map(file => path.relative(out, file).split(path.sep));
  const [folder, names] = [path.join(out, written[0][0]), written.map(([, ...parts]) => parts.join('/'))];
  const scripts = names.filter(file => !file.includes('/')).slice(0, files.length);
  return { names, warnings: stderr, run: more => runScripts(format, folder, scripts, { PASSWORD, BASE_URL: desk.origin, ...more }) };
}

/** Each way to play a file gives whether it passed, and what it said. */
const WAYS = {
  async replay(file) {
    const { code, stdout, stderr } = await run(file);
    return { passed: code === 0, said: stdout + stderr };
  },
  ...Object.fromEntries(['playwright', 'playwright-python'].map(format => [format, async file => {
    const script = await exported(format, [file], file.split('.')[0]);
    assert.equal(script.warnings, '');
    const [outcome] = await script.run();
    return { passed: outcome.passed, said: JSON.stringify(outcome) };
  }])),
};

for (const [way, play] of Object.entries(WAYS)) {
  test(`every step of format 2 does its work, with a value that stays text: ${way}`, async () => {
    desk.hasNews = true;
    const { passed, said } = await play('every-step.reenact.json');
    assert.ok(passed, said);
    assert.deepEqual(desk.changes(), [
      'login lee', 'seen', `create 1 ${CUSTOMER}`, 'view 1', `create 2 1 for ${CUSTOMER}`, `create 3 2 for ${CUSTOMER}`,
      'cancel 2', 'cancel 3', 'view 1', 'view 1', 'delete 1',
    ]);
  });

  test(`a soft assertion lets the test go on and then fails it, and the teardown follows: ${way}`, async () => {
    const steps = [LOG_IN, check('title', { expected: 'Invoices', soft: true, timeout_ms: 200 }), create('Beta')];
    const { passed, said } = await play(write('soft', { steps, teardown: CLEAN_UP }));
    assert.ok(!passed && said.includes('Invoices'), said);
    assert.deepEqual(desk.changes(), ['login kim', 'create 1 Beta', 'delete 1']);
  });

  test(`a teardown removes nothing that the failed test did not make: ${way}`, async () => {
    const steps = [LOG_IN, check('title', { expected: 'Invoices', timeout_ms: 200 }), create('Beta')];
    const { passed, said } = await play(write('early', { steps, teardown: CLEAN_UP }));
    assert.ok(!passed && said.includes('Invoices'), said);
    assert.deepEqual(desk.changes(), ['login kim']);
  });

  test(`the page gets what is emulated, and its exception fails the test if that is asked for: ${way}`, async () => {
    const emulate = {
      locale: 'de-DE', timezone: 'Asia/Tokyo', color_scheme: 'dark', mobile: true, clock: '2031-03-03T20:00:00Z',
      headers: { 'X-Team': 'blue' }, basic_auth: { username: 'kim', password: '{{PASSWORD}}' },
    };
    const steps = [
      { action: 'navigate', path: '/surroundings' },
      check('equals', { path: '//*[@id="facts"]', expected: 'de-DE 1.234,5 Asia/Tokyo dark 390 true 2031-03-04' }),
      check('equals', { path: '//*[@id="headers"]', expected: `blue,Basic ${btoa(`kim:${PASSWORD}`)}` }),
      { action: 'store', name: 'DAY', value: '{{$today+28:D.M.YY}}' },
      check('variable', { name: 'DAY', expected: '1.4.31' }),
      { action: 'click', path: '//button' },
      { action: 'wait', ms: 200 },
    ];
    const { passed, said } = await play(write('emulated', { emulate, page_errors: 'fail', variables: { PASSWORD: { secret: true } }, steps }));
    assert.ok(!passed && said.includes('missing is not defined'), said);
  });
}

test('the flows of a suite are written once, as functions or keywords, and other formats refuse what they lack', async () => {
  const open = id => ({ action: 'navigate', path: `/orders/${id}` });
  const files = [write('first', { steps: [LOG_IN, { action: 'repeat', times: 2, steps: [open(1000)] }] }), write('second', { steps: [{ ...LOG_IN, with: { USER_NAME: 'lee' } }] })];
  for (const [format, flow] of [['playwright', 'log-in.ts'], ['selenium', 'log_in.py'], ['robot', 'log_in.resource'], ['puppeteer']]) {
    const script = await exported(format, files, 'shared');
    assert.deepEqual(script.names.filter(name => name.startsWith('flows/')), flow ? [`flows/${flow}`] : []);
    const outcomes = await script.run();
    assert.ok(outcomes.every(outcome => outcome.passed), JSON.stringify(outcomes));
    assert.deepEqual(desk.changes().sort(), ['login kim', 'login lee', 'view 1000', 'view 1000']);
  }
  const refused = await exported('selenium', [write('stores', { steps: [LOG_IN, create('Beta'), open('{{ORDER_ID}}')] })], 'refused');
  assert.match(refused.warnings, /only the Playwright exports can store a value from the page/);
  assert.equal((await refused.run())[0].passed, false);
  assert.deepEqual(desk.changes(), ['login kim', 'create 1 Beta']);
});

test('baselines are written beside the file, a passing run changes nothing, and another page fails', async () => {
  const name = { path: '//*[@id="name"]', timeout_ms: 1500 };
  const file = write('looks', { steps: [LOG_IN, { action: 'navigate', path: '/orders/1000' }, check('outline', { soft: true, timeout_ms: 1500 }), check('screenshot', name)] });
  assert.equal((await run(file, '--update-baselines')).code, 0);
  assert.deepEqual(fs.readdirSync(path.join(cli.folder, 'looks.files')).map(own => path.extname(own)).sort(), ['.png', '.txt']);
  const saved = cli.read(file);
  const again = await run(file, '--accept-heals');
  assert.equal(again.code, 0, again.stdout);
  const learned = cli.read(file);
  assert.equal(learned.match(/"baseline"/g).length, saved.match(/"baseline"/g).length);
  desk.orders.set(1000, 'Another order');
  const { code, stdout } = await run(file).finally(() => desk.orders.set(1000, 'Alpha order'));
  assert.equal(code, 1);
  assert.match(stdout, /Step 3: .*Another order/);
  assert.match(stdout, /Step 4: /);
  assert.equal(cli.read(file), learned);
});

test('the Playwright exports keep baselines of their own', async () => {
  const steps = [LOG_IN, { action: 'navigate', path: '/orders/1000' }, check('outline'), check('screenshot', { path: '//*[@id="name"]' })];
  for (const format of ['playwright', 'playwright-python']) {
    const script = await exported(format, [write('own', { steps })], 'own');
    // Playwright Test writes a baseline that is missing, and fails that run.
    await script.run({ UPDATE_BASELINES: '1' });
    const [same] = await script.run();
    assert.ok(same.passed, same.error);
    desk.orders.set(1000, 'Another order');
    const [other] = await script.run().finally(() => desk.orders.set(1000, 'Alpha order'));
    assert.equal(other.passed, false);
  }
});

test('a skipped test is reported so, and a folder runs no shared flow by itself', async () => {
  cli.write('idle/waits.reenact.json', { format: 2, title: 'Waits', skip: 'The desk is closed.', steps: [{ ...LOG_IN, test: 'open' }] });
  cli.write('idle/more/open.reenact.json', { format: 2, id: 'open', shared: true, steps: [{ action: 'navigate', path: '/login' }] });
  const { code, stdout } = await run('idle', '--junit', 'idle.xml');
  assert.equal(code, 0, stdout);
  assert.match(stdout, /skip {2}Waits[^]*The desk is closed\.[^]*0 passed, 1 skipped/);
  assert.match(cli.read('idle.xml'), /<skipped message="The desk is closed\."/);
});

test('bad input is refused by file and step before any browser starts', async () => {
  const call = name => ({ action: 'call', test: `${name}.reenact.json` });
  write('there', { steps: [call('back')] });
  for (let depth = 0; depth < 40; depth++) write(`deep${depth}`, { steps: depth < 39 ? [call(`deep${depth + 1}`)] : [{ action: 'reload' }] });
  for (let depth = 0; depth < 30; depth++) write(`wide${depth}`, { steps: depth < 29 ? Array(2).fill(call(`wide${depth + 1}`)) : [{ action: 'reload' }] });
  const cases = {
    [write('lost', { steps: [LOG_IN, call('nowhere')] })]: /Step 2 of lost\.reenact\.json: there is no flow nowhere\.reenact\.json/,
    [write('back', { steps: [call('there')] })]: /circle: .*there\.reenact\.json, which calls back\.reenact\.json/,
    [write('hasty', { steps: [LOG_IN, ...CLEAN_UP, create('Beta')] })]: /hasty\.reenact\.json.*\n.*Step 2 uses ORDER_ID before any step has stored it/,
    [write('pattern', { steps: [check('title', { regex: true, expected: '(a' })] })]: /pattern\.reenact\.json: Step 1 is not valid: the pattern "\(a" is bad/,
    [write('endless', { steps: [{ action: 'repeat', times: 1001, steps: [] }] })]: /endless\.reenact\.json: Step 1 is not valid: a loop has at most 1,000 rounds/,
    'deep0.reenact.json': /Step 1 of deep\d+\.reenact\.json: calls nest deeper than the limit of 32/,
    'wide0.reenact.json': /wide0\.reenact\.json: With its calls written out, this test is too long/,
  };
  for (const [file, message] of Object.entries(cases)) {
    const { code, stdout } = await run(file, '--chrome', '/bin/false');
    assert.equal(code, 2, stdout);
    assert.match(stdout, message);
  }
  const { stderr } = await cli.run(['export', write('misspelt', { steps: [{ action: 'reload', optinal: true, 'x-mine': 1 }] })]);
  assert.match(stderr, /^reenact: misspelt\.reenact\.json: Step 1 has the unknown field "optinal".*\n$/);
});

test('an agent runs no script, sends a request only with leave, and then only to a shared site', async () => {
  const policy = cli.write('policy.json', { allowed_origins: [desk.origin], allowed_actions: ['navigate', 'request', 'script'] });
  const rate = address => ({ action: 'request', path: address, store: { RATE: '/rate' } });
  const hidden = { action: 'repeat', times: 1, steps: [{ action: 'script', value: 'return fetch("/login", { method: "POST" })' }] };
  const replay = async (flags, cases) => {
    const child = cli.start(['mcp', '--launch', '--headless', ...flags]);
    const send = message => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const answer = async id => {
      const find = () => child.output.stdout.split('\n').slice(0, -1).map(JSON.parse).find(line => line.id === id);
      while (!find()) await new Promise(wake => child.stdout.once('data', wake));
      return JSON.stringify(find());
    };
    send({ id: 0, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } } });
    await answer(0);
    send({ method: 'notifications/initialized' });
    for (const [at, [step, expected]] of cases.entries()) {
      const sent = { format: 2, base_url: desk.origin, steps: [{ action: 'navigate', path: '/login' }, step] };
      send({ id: at + 1, method: 'tools/call', params: { name: 'replay', arguments: { test: sent } } });
      assert.match(await answer(at + 1), expected);
    }
    await child.stop();
  };
  await replay([], [[hidden, /never runs a script/], [rate('/api/rate'), /does not let \W+request\W+ run/]]);
  await replay(['--policy', policy], [
    [hidden, /never runs a script/],
    [rate('/api/rate'), /passed/i],
    [rate('/away'), /sent the request on to another site/],
    [rate(desk.origin.replace('127.0.0.1', 'localhost')), /not shared/],
    [{ ...rate('/api/rate'), headers: { Leak: '{{$cookie:token}}' } }, /does not read cookies/],
  ]);
});
