// An agent leaves a test in the repository over MCP, and repairs it without weakening it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { serveAgentPages } from '../support/agent-pages.mjs';
import { refOf } from '../support/agent-suite.mjs';
import { sandbox } from '../support/command.mjs';
import { serveLogin } from '../support/login.mjs';
import { startMcp } from '../support/mcp.mjs';

const cli = sandbox();
const site = await serveAgentPages();
const start = (flags = [], more = {}) => startMcp(['--launch', '--headless', ...flags], { env: cli.env, cwd: cli.folder, ...more });
const { text, refusal, close } = await start();
after(() => close().then(site.close));

const FILE = 'tests/order.reenact.json';
const sends = (what, total) => `onclick="fetch('/heard?what=${what}'); document.querySelector('p').textContent = 'Total: ${total}'"`;
const shop = (button, more = '<p id=total></p>') => site.put('/shop', `${button}<button ${sends('cancel', 0)}>Cancel</button>${more}`);
const replay = (expect = text) => expect('replay', { path: FILE, timeoutMs: 3000 });

test('a recording is written to a file, which replays and exports', async () => {
  const outline = await text('tabs', { action: 'open', url: site.origin + shop(`<button id=order ${sends('order', 12)}>Order</button>`) });
  await text('recording', { action: 'start' });
  const total = refOf(await text('act', { action: 'click', ref: refOf(outline, 'button "Order"') }), 'Total');
  await text('act', { action: 'assert', assertionType: 'contains', ref: total, expected: 'Total: 12' });
  assert.match(await refusal('recording', { action: 'stop', path: '../order.reenact.json' }), /is outside/);
  await text('recording', { action: 'stop', title: 'Order a thing', path: FILE });
  assert.match(await text('recording', { action: 'get', path: FILE }), /"Order a thing".*\n1\. Open.*\n2\. Click "Order"\n3\. Check/);
  site.take();
  assert.match(await replay(), /"status":"passed"/);
  assert.equal((await cli.run(['run', FILE])).code, 0);
  assert.deepEqual(site.take(), ['order', 'order']);
  for (const out of ['e2e/order.spec.ts', 'e2e/order.spec.ts', 'e2e']) await text('export', { path: FILE, out });
  assert.deepEqual(fs.readdirSync(path.join(cli.folder, 'e2e')), ['.reenact-exports.json', 'order-a-thing.spec.ts', 'order.spec.ts']);
  for (const out of ['e2e/order.spec.ts', 'e2e/own.spec.ts']) {
    cli.write(out, '// Order a thing, by hand');
    assert.match(await refusal('export', { path: FILE, out }), /exists already/);
  }
  const other = cli.write('other.reenact.json', { ...JSON.parse(cli.read(FILE)), title: 'Another' });
  assert.match(await refusal('export', { path: other, out: 'e2e/order-a-thing.spec.ts' }), /as the export of "Order a thing"/);
  assert.match(await refusal('export', { path: FILE, format: 'devtools', out: FILE }), /exists already/);
});

test('a path to no file runs nothing, and a recording does not write over a test', async () => {
  assert.match(await refusal('replay', { path: 'tests/none.reenact.json' }), /there is no file tests\/none/);
  assert.match(await refusal('replay', { path: '/etc/passwd' }), /is outside/);
  await text('recording', { action: 'start' });
  assert.match(await refusal('recording', { action: 'stop', path: FILE }), /exists already/);
  await text('recording', { action: 'stop' });
  assert.deepEqual(site.take(), []);
});

test('a failing file gives its trace and candidates, and is repointed with a diff of that one step', async () => {
  cli.write(FILE, JSON.stringify(JSON.parse(cli.read(FILE)), null, 1));
  const before = cli.read(FILE);
  shop(`<button id=buy ${sends('buy', 12)}>Buy now</button>`);
  const failure = await replay(refusal);
  assert.match(failure, /Step 1, passed: Open.*\nStep 2, failed: Click "Order".*Candidates:/s);
  assert.match(await text('edit', { action: 'repoint', path: FILE, step: '2', ref: refOf(failure, 'button "Buy now"') }), /"edited":\["2\. Click \\"Buy now/);
  assert.match(await replay(), /"status":"passed"/);
  assert.deepEqual(site.take(), ['buy']);
  const [head, tail] = [before.slice(0, before.indexOf('"/shop"')), before.slice(before.indexOf('"assert"'))];
  assert.ok(cli.read(FILE).startsWith(head) && cli.read(FILE).endsWith(tail));
});

test('no edit makes a test pass on a broken app', async () => {
  shop(`<button id=buy ${sends('buy', 13)}>Buy now</button>`, '<p id=total></p><footer>Last time: <b>Total: 12</b></footer><i>Total: 12</i>');
  const before = cli.read(FILE);
  await replay(refusal);
  const edits = [
    { action: 'delete', step: '3' },
    { action: 'move', step: '3', to: 2 },
    ...[{ expected: 'Total' }, { disabled: true }, { optional: true }, { not: true }, { path: '//body' }].map(fields => ({ action: 'update', step: '3', fields })),
    { action: 'repoint', step: '3', xpath: '//i' },
    { action: 'insert', step: '3', fields: { action: 'script', value: 'document.body.append("Total: 12")' } },
  ];
  for (const edit of edits) assert.match(await refusal('edit', { path: FILE, ...edit }), /could weaken the test.*--allow-weakening/);
  // Another page lacks the old element too.
  await text('tabs', { action: 'open', url: site.origin + site.put('/elsewhere', '<i>Total: 12</i>') });
  assert.match(await refusal('edit', { path: FILE, action: 'repoint', step: '3', xpath: '//i' }), /could weaken the test/);
  const files = [{ name: 'a.txt', path: 'notes.txt', content: 'YQ==' }];
  cli.write('tests/notes.txt', 'Mine');
  assert.match(await refusal('edit', { path: FILE, action: 'insert', fields: { action: 'upload', path: '//input', files } }), /notes\.txt exists already/);
  assert.deepEqual([cli.read(FILE), cli.read('tests/notes.txt')], [before, 'Mine']);
  await text('edit', { action: 'insert', path: FILE, fields: { action: 'assert', assertionType: 'title', expected: 'Page' } });
  assert.equal(JSON.parse(cli.read(FILE)).steps.length, 4);
});

test('an assertion follows its element when that is gone, and a heal is accepted into the file', async () => {
  shop(`<button id=buy ${sends('buy', 12)}>Buy now</button>`, '<section><p class=sum></p></section>');
  await replay(refusal);
  await text('edit', { action: 'repoint', path: FILE, step: '3', ref: refOf(await text('snapshot'), 'Total: 12') });
  shop(`<a href=# id=buy ${sends('buy', 12)}>Buy now</a>`, '<section><p class=sum></p></section>');
  assert.match(await replay(), /"healed":\[\{"step":2/);
  await text('edit', { action: 'acceptHeals', path: FILE });
  assert.match(await replay(), /"healed":\[]/);
});

test("a drift that has lost part of a step's effect is not accepted", async () => {
  site.put('/note', `<button onclick="fetch('/heard?what=saved'); document.querySelector('p').textContent = 'Put away'">Save</button><p role=status></p>`);
  const steps = [{ action: 'navigate', path: '/note' }, { action: 'click', path: '//button', effect: [{ fact: 'shows', text: 'Saved' }, { fact: 'request', path: '/heard', status: 2 }] }];
  const file = cli.write('drifting.reenact.json', { format: 2, base_url: site.origin, steps });
  assert.match(await text('replay', { path: file, timeoutMs: 3000, fresh: false }), /"drifted":\[\{"step":2/);
  assert.match(await refusal('edit', { action: 'acceptAll', path: file }), /drops the effect of step 2/);
});

test('a path that is corrected by hand goes before the old target', async () => {
  const corrected = JSON.parse(cli.read(FILE));
  corrected.steps[1].path = '//button[.="Cancel"]';
  site.take();
  await refusal('replay', { test: corrected, timeoutMs: 3000 });
  assert.deepEqual(site.take(), ['cancel']);
});

test("the flag allows weakening, a client's roots confine it, and a secret goes to its own site only", async t => {
  const [login, other] = await Promise.all([serveLogin('plum-Tiger-88'), serveLogin('another')]);
  const env = { ...cli.env, PASSWORD: login.password };
  const trusted = await start(['--allow-weakening', '--secret', `PASSWORD=${login.origin}`], { env, roots: [path.join(cli.folder, 'tests')] });
  t.after(() => Promise.all([trusted.close(), login.close(), other.close()]));
  assert.match(await trusted.text('edit', { action: 'delete', path: 'order.reenact.json', step: '3' }), /"weakened":true/);
  assert.match(await trusted.refusal('export', { path: 'order.reenact.json', out: '../e2e' }), /is outside/);
  cli.write('tests/login.reenact.json', login.test('Log in'));
  cli.write('tests/other.reenact.json', other.test('Elsewhere'));
  assert.match(await trusted.refusal('replay', { path: 'other.reenact.json' }), /PASSWORD.*--secret/);
  cli.write('tests/reenact.config.json', { login: 'login.reenact.json' });
  cli.write('tests/after.reenact.json', { base_url: login.origin, steps: [{ action: 'navigate', path: '/' }] });
  assert.doesNotMatch(await trusted.text('replay', { path: 'after.reenact.json' }), /plum/);
  assert.deepEqual([login.take(), other.take()], [[login.password], []]);

  const steps = [{ action: 'input', path: '//input[@name="password"]', value: '{{PASSWORD}}' }, { action: 'click', path: '//button' }];
  await trusted.text('tabs', { action: 'open', url: other.origin });
  assert.match(await trusted.refusal('act', { steps }), /PASSWORD/);
  await trusted.text('tabs', { action: 'open', url: login.origin });
  await trusted.text('recording', { action: 'start' });
  assert.match(await trusted.text('act', { steps }), /Welcome/);
  await trusted.text('recording', { action: 'stop', path: 'recorded.reenact.json', loggedOut: true });
  assert.doesNotMatch(cli.read('tests/recorded.reenact.json'), /plum/);
  await trusted.text('replay', { path: 'recorded.reenact.json' });
  assert.deepEqual([login.take(), other.take()], [[login.password, login.password], []]);
});
