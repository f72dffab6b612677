// Hostile text through both k6 exports, read back by real k6.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sandbox } from '../support/command.mjs';
import { TEXTS, startEcho, testOf } from '../support/hostile-traffic.mjs';
import { asTitle, asValue } from '../support/hostile.mjs';
import { inspectK6, runK6 } from '../support/runners.mjs';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const cli = sandbox();

async function exported(given, format) {
  const { code, stdout, stderr } = await cli.run(['export', cli.write('test.json', given), '--format', format]);
  assert.equal(code, 0, stderr);
  return [{ name: 'script.js', content: stdout }];
}

for (const format of ['k6', 'k6-browser']) {
  test(`${format} keeps titles`, async () => {
    for (const text of TEXTS) assert.equal((await inspectK6('hostile-k6', await exported(testOf(text), format))).tags.test, asTitle(text));
  });
}

test('k6 sends each text as it is, in addresses, forms, JSON and plain bodies', async t => {
  const echo = await startEcho();
  t.after(echo.close);
  const { code, output } = await runK6('hostile-k6', await exported(echo.test, 'k6'));
  assert.equal(code, 0, output);
  assert.deepEqual(echo.seen, echo.expected);
});

test("k6's browser finds each label, and types each value", async () => {
  const json = value => JSON.stringify(value).replaceAll('<', '\\u003c');
  // Reenact reads U+0085 on a page as a space, and k6 does not.
  const label = (text, at) => `${at} ${text.replaceAll('\u0085', '')}.`;
  // A text area turns every line break into a line feed.
  const typed = TEXTS.map(text => text.replace(/\r\n?/g, '\n'));
  const path = site.put('/hostile', `<p></p><script>
    const typed = ${json(typed)};
    for (const text of ${json(TEXTS.map(label))}) {
      document.body.appendChild(document.createElement('label')).append(text, document.createElement('textarea'));
    }
    const fields = [...document.querySelectorAll('textarea')];
    oninput = () => document.querySelector('p').textContent = 'Wrong: [' + [...typed.keys()].filter(at => fields[at].value !== typed[at]) + ']';
  </script>`);
  const { scripts } = await browser.send({ operation: 'scan', tabId: await browser.tabOf(await browser.open(path)) });
  assert.equal(scripts.length, TEXTS.length);
  const steps = scripts.flatMap(({ path, target }, at) => [
    { action: 'input', path, target, value: asValue(TEXTS[at]) },
    { action: 'assert', path, target, assertionType: 'value', expected: asValue(typed[at]) },
  ]);
  const assertions = [{ path: '//p', assertionType: 'equals', expected: 'Wrong: []' }];
  const given = { base_url: site.origin, steps: [{ action: 'navigate', path }, ...steps], assertions, load_profile: { p95_ms: 60_000 } };
  const { code, output } = await runK6('hostile-k6', await exported(given, 'k6-browser'));
  assert.equal(code, 0, output);
});
