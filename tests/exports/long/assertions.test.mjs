// What the gauntlet does not reach, under each real runner: assertions that pass and fail, variables, odd text, keywords.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { exportSuite, RUNNABLE } from '../../support/exports.mjs';
import { asValue } from '../../support/hostile.mjs';
import { servePages } from '../../support/pages.mjs';
import { FAILING, nameOf, NEITHER, PAGE, PASSING, testOf, UNREADABLE } from '../assertion-cases.mjs';

const site = await servePages();
after(() => site.close());
site.put('/form', `<textarea oninput="out.textContent = 'Hello  ' + this.value.slice(0, 3)">old</textarea><p id="out"></p>
  <select><option value="s">Small<option value="l">Large</select><label><input type="checkbox"> News</label>
  <script>setTimeout(() => document.body.append(Object.assign(document.createElement('input'), { id: 'late' })), 2000)</script>`);
site.put('/cases', PAGE);
const ODD = ' "a" \'b\' \\n ${x} {{y}} {enter} # é😀\n\tnext\ue007  ';
const OPEN = { action: 'navigate', path: '/form?by={{WHO}}' };
const check = (assertionType, path, expected) => ({ action: 'assert', assertionType, path, expected });
const plan = (title, ...steps) => ({ title, base_url: site.origin, variables: { WHO: { default: 'k&m' } }, steps: [OPEN, ...steps] });

const passing = plan('passes',
  { action: 'input', path: '//input[@id="late"]', value: 'waited' },
  { action: 'input', path: '//textarea', value: 'one\ntwo' }, check('value', '//textarea', 'one\ntwo'),
  { action: 'input', path: '//textarea', value: `{{WHO}}${asValue(ODD)}` }, check('value', '//textarea', `{{WHO}}${asValue(ODD)}`),
  { action: 'select', path: '//select', value: 'Large' }, check('value', '//select', 'l'),
  { action: 'check', path: '//label', value: true }, { action: 'check', path: '//label', value: true }, check('checked', '//label/input'),
  check('contains', '//p', 'lo {{WHO}}'), check('equals', '//p', 'Hello k&m'), check('url', undefined, '/form?by=k%26m'));
const calling = { ...plan('keyword', { action: 'keyword', keyword: 'Start Browser', resource: 'my words.resource', arguments: [{ path: '//*[self::textarea="old"]' }, 'a b=c'] }, check('value', '//textarea', 'A B=C')),
  resources: { 'my words.resource': '*** Settings ***\nLibrary    SeleniumLibrary\n*** Keywords ***\nStart Browser\n    [Arguments]    ${field}    ${a b}    &{more}\n    Input Text    ${field}    ${a b.upper()}\n' } };
const unset = plan('unset', { action: 'input', path: '//textarea', value: '{{NOT_GIVEN}}' });

describe('each runner', { concurrency: 2 }, () => {
  for (const format of RUNNABLE) {
    test(`${format} passes what holds`, async () => {
      const { run, warnings } = await exportSuite('holds', [passing, calling, unset], format);
      const [passed, called, missing] = await run();
      assert.equal(passed.error, '');
      assert.equal(/only Robot Framework has keywords/.test(warnings), format !== 'robot');
      assert.match(called.error, format === 'robot' ? /^$/ : /only Robot Framework has keywords/);
      assert.match(missing.error, /NOT_GIVEN/);
    });
  }

  for (const format of [...RUNNABLE, 'k6-browser']) {
    test(`${format} passes the table's passing assertions`, async () => {
      const { run } = await exportSuite('table', [testOf(site.origin, ...PASSING)], format);
      const [{ passed, error }] = await run({}, 10_000);
      assert.ok(passed, error);
    });

    test(`${format} fails the table's other assertions`, async () => {
      // The first has no assertion, and shows that the time is enough for all that comes before one.
      const checks = [...FAILING, ...UNREADABLE];
      const { run } = await exportSuite('table-fails', [testOf(site.origin), ...checks.map(step => testOf(site.origin, step))], format);
      const [control, ...outcomes] = await run({}, 1500);
      assert.ok(control.passed, control.error);
      assert.deepEqual(checks.filter((_, at) => outcomes[at].passed).map(nameOf), []);
      for (const { error } of outcomes.slice(FAILING.length)) assert.match(error, NEITHER);
    });

    if (format === 'devtools') continue;
    test(`${format} takes a whole address and a state from the environment`, async () => {
      const moved = testOf(site.origin, check('url', undefined, `${site.otherOrigin}/cases`), check('checked', '//*[@id="off"]', '{{YES}}'));
      const { run } = await exportSuite('given', [moved], format);
      const [{ passed, error }] = await run({ HERE: `${site.otherOrigin}/cases`, YES: 'false' }, 10_000);
      assert.ok(passed, error);
    });
  }
});

test('a secret for a field that is gone is not in the output of pytest or Robot', async () => {
  for (const format of ['selenium', 'robot']) {
    const { run } = await exportSuite('secret', [plan('gone', { action: 'input', path: '//b', value: '{{PASSWORD}}' })], format);
    const [{ passed, output }] = await run({ PASSWORD: 'plum-Tiger-88', PYTEST_ADDOPTS: '--tb=long' }, 500);
    assert.deepEqual([passed, output.includes('plum-Tiger-88')], [false, false]);
  }
});

test('those tests pass the types and lint rules of Cypress', async () => {
  const outcomes = await (await exportSuite('holds', [passing, calling, unset, testOf(site.origin, ...PASSING, ...UNREADABLE)], 'cypress')).run();
  assert.deepEqual(outcomes.map(({ error }) => error), ['', '', '', '']);
});
