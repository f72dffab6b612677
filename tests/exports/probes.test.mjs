// The Playwright export of chaos and accessibility tests, on pages with and without the defect.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { FORMATS } from '../gauntlet/runners/index.mjs';
import { exportSuite } from '../support/exports.mjs';
import { servePages } from '../support/pages.mjs';

const site = await servePages();
after(() => site.close());
site.put('/api/pay', 'paid');
site.put('/api/news', 'news');
const ATTEMPT = `const attempt = path => fetch(path).then(reply => reply.status, () => navigator.onLine ? 'failed' : 'offline');`;
const CLICK = { action: 'click', path: '//button' };
const says = expected => ({ action: 'assert', path: '//p', assertionType: 'equals', expected });

function chaos(title, chaos_config, script, ...steps) {
  const html = `<button>Pay</button><p></p><script>${ATTEMPT} const say = text => document.querySelector('p').textContent = text;
    document.querySelector('button').onclick = async () => { ${script} }</script>`;
  return { title, test_type: 'chaos', chaos_config, steps: [{ action: 'navigate', path: site.put(`/${title}`, html) }, CLICK, ...steps] };
}

test('each fault strikes its targets only, and a page that does not cope fails', async () => {
  const statuses = `say([await attempt('/api/pay?sum=1'), await attempt('/api/news')].join(' '))`;
  const timed = `const start = Date.now(); await attempt('/api/pay'); say(Date.now() - start >= 900 ? 'late' : 'soon')`;
  const spin = `const spin = () => { let turns = 0; for (const end = performance.now() + 300; performance.now() < end;) turns++; return turns; };`;
  const error = { fault_type: 'error', targets: ['/api/pay'] };
  const tests = [
    chaos('lies', error, `await attempt('/api/pay'); say('Paid')`, says('Try again later')),
    chaos('copes', error, `say(await attempt('/api/pay') === 200 ? 'Paid' : 'Try again later')`, says('Try again later')),
    chaos('status', { fault_type: 'error', status: 429 }, statuses, says('429 429')),
    chaos('drop', { fault_type: 'drop', targets: ['/*/pay?sum'] }, statuses, says('failed 200')),
    chaos('unreachable', { fault_type: 'offline', targets: ['news'] }, statuses, says('200 failed')),
    chaos('offline', { fault_type: 'offline', duration: 3 }, statuses, says('offline offline'), { action: 'wait', ms: 3000 }, CLICK, says('200 200')),
    chaos('latency', { targets: ['/api/pay'], latency_ms: 1000 }, timed, says('late')),
    chaos('cpu', { fault_type: 'cpu', cpu_rate: 20, duration: 4 }, `${spin} window.slow ? say(spin() > 3 * slow ? 'recovered' : 'same') : slow = spin()`,
      { action: 'wait', ms: 4000 }, CLICK, says('recovered')),
  ];
  const { run, warnings } = await exportSuite('chaos', tests, 'playwright');
  const [lies, ...rest] = await run({}, 4000);
  assert.equal(warnings, '');
  assert.match(lies.error, /Try again later.*Paid/);
  assert.deepEqual(rest.map(({ error }) => error), rest.map(() => ''));
});

test('axe checks each page of an accessibility test', async () => {
  const page = (name, body) => site.put(`/${name}`, `<script>document.documentElement.lang = 'en'</script>${body}`);
  const flow = (title, second) => ({
    title,
    test_type: 'accessibility',
    steps: [
      { action: 'navigate', path: page(title, `<a href="${page(`${title}-form`, `${second}<a href="${page('end', 'Done')}">Finish</a>`)}">Order</a>`) },
      { action: 'click', path: '//a', leads_to: `/${title}-form` },
      { action: 'click', path: '//a', leads_to: '/end' },
    ],
  });
  const { run } = await exportSuite('axe', [flow('labelled', '<label>Name <input></label>'), flow('unlabelled', '<input>')], 'playwright', ['--page-objects']);
  const [labelled, unlabelled] = await run({}, 10_000);
  assert.ok(labelled.passed, labelled.error);
  assert.match(unlabelled.error, /unlabelled-form.*label at input/);
});

test('the formats that only play the steps say so', async () => {
  const steps = [{ action: 'reload' }];
  const tests = [{ chaos_config: {}, steps }, { test_type: 'accessibility', steps }, { test_type: 'security', steps }];
  for (const format of FORMATS) {
    const { warnings } = await exportSuite('left-out', tests, format);
    const said = [/not injected/, /No accessibility checks/, /No security checks/].map(remark => remark.test(warnings));
    assert.deepEqual(said, [format !== 'playwright', format !== 'playwright', true], format);
  }
});
