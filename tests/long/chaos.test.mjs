// The chaos type in the player: each fault, on a page that copes and on one that does not.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from '../support/extension.mjs';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();
site.put('/api/pay', 'paid');
site.put('/api/news', 'news');
const ATTEMPT = `const attempt = path => fetch(path).then(reply => reply.status, () => navigator.onLine ? 'failed' : 'offline');`;
const page = (name, script) => ({
  base_url: site.origin,
  steps: [{ action: 'navigate', path: site.put(`/${name}`, `<button>Pay</button><p></p><script>${ATTEMPT}
    const say = text => document.querySelector('p').textContent = text; document.querySelector('button').onclick = async () => { ${script} }</script>`) },
  { action: 'click', path: '//button' }],
});
const expecting = (expected, given, chaos_config) => ({ ...given, chaos_config, assertions: [{ path: '//p', assertionType: 'equals', expected }] });
const replay = async (given, more) => (await browser.send({ operation: 'replay', test: given, timeoutMs: 4000, ...more })).run;
const statuses = page('statuses', `say([await attempt('/api/pay?sum=1'), await attempt('/api/news')].join(' '))`);
const attempt = tab => tab.evaluate(`{ ${ATTEMPT} attempt('/api/pay') }`);
const played = () => browser.context.pages().at(-1);

test('errors, drops and no network strike their targets only, and are gone afterwards', async () => {
  for (const [config, seen] of [
    [{ fault_type: 'error', targets: ['/api/pay'] }, '503 200'],
    [{ fault_type: 'error', status: 429 }, '429 429'],
    [{ fault_type: 'drop', targets: ['/*/pay?sum'] }, 'failed 200'],
    [{ fault_type: 'offline', targets: ['news'] }, '200 failed'],
    [{ fault_type: 'offline' }, 'offline offline'],
  ]) {
    await browser.pass(expecting(seen, statuses, config));
    assert.equal(await attempt(played()), 200);
  }
});

test('a page that copes passes, and one that does not fails', async () => {
  const fault = { fault_type: 'error', targets: ['/api/pay'] };
  const copes = page('copes', `say(await attempt('/api/pay') === 200 ? 'Paid' : 'Try again later')`);
  const lies = page('lies', `await attempt('/api/pay'); say('Paid')`);
  assert.deepEqual((await browser.pass(expecting('Try again later', copes, fault))).notes, ['The fault (status 503 for /api/pay) struck 1 request.']);
  assert.equal((await replay(expecting('Try again later', lies, fault), { timeoutMs: 1000 })).status, 'failed');
  assert.equal(await attempt(played()), 200);
});

test('latency delays a target, and a slow CPU slows the page', async () => {
  const timed = page('timed', `const start = Date.now(); await attempt('/api/pay'); say(Date.now() - start >= 1200 ? 'late' : 'soon')`);
  await browser.pass(expecting('late', timed, { targets: ['/api/pay'], latency_ms: 1200 }));
  const missed = await browser.pass(expecting('soon', timed, { targets: ['/other'], latency_ms: 60_000 }));
  assert.match(missed.notes[0], /struck no request/);
  const SPIN = `const spin = () => { let turns = 0; for (const end = performance.now() + 300; performance.now() < end;) turns++; return turns; };`;
  const spins = page('spins', `${SPIN} say(spin())`);
  await browser.pass({ ...expecting('', spins, { fault_type: 'cpu', cpu_rate: 20 }), assertions: [] }, { timeoutMs: 30_000 });
  const [slow, fast] = [Number(await played().locator('p').textContent()), await played().evaluate(`{ ${SPIN} spin(); spin() }`)];
  assert.ok(slow > 0 && slow * 3 < fast, `${slow} turns under the fault, ${fast} after it`);
});

test('a fault stays in its tab, and ends with its duration, a Stop or the worker', async () => {
  const other = await browser.open(site.put('/other', ''));
  const waits = chaos_config => ({ ...statuses, chaos_config, steps: [...statuses.steps, { action: 'wait', ms: 60_000 }] });
  const endings = [
    [{ fault_type: 'drop', duration: 4 }, () => {}],
    [{ fault_type: 'offline' }, () => browser.send({ operation: 'control', command: 'stop' })],
    [{ fault_type: 'drop' }, () => browser.stopWorker()],
  ];
  for (const [config, end] of endings) {
    const before = played();
    const running = browser.ask({ operation: 'replay', test: waits(config) }).catch(() => {});
    await eventually(async () => played() !== before && /^(failed|offline) /.test(await played().locator('p').textContent()), 'the fault struck');
    assert.equal(await attempt(other), 200);
    await end();
    await eventually(async () => (await Promise.race([attempt(played()), new Promise(resolve => setTimeout(resolve, 2000))])) === 200, 'the fault ended');
    await browser.ask({ operation: 'control', command: 'stop' });
    await running;
  }
});

test('a fault that cannot be applied is refused by name', async () => {
  const { error } = await browser.ask({ operation: 'replay', test: { ...statuses, chaos_config: { fault_type: 'error', status: 200 } } });
  assert.match(error.message, /status must be from 400 to 599/);
});
