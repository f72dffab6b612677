// Replay's side of the table of assertions, which the exports' runners are held to as well.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FAILING, nameOf, NEITHER, PAGE, PASSING, testOf, UNREADABLE } from '../exports/assertion-cases.mjs';
import { sandbox } from '../support/command.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const cli = sandbox();
const { browser, site } = await suite();
const url = site.put('/cases', PAGE);

/** The error of each check, played alone on one page. */
async function errorsOf(checks) {
  const tabId = await browser.tabOf(await browser.open(`${url}?at=1`));
  const errors = [];
  for (const check of checks) {
    const { run } = await browser.send({ operation: 'replay', test: { ...testOf(site.origin), steps: [check] }, tabId, timeoutMs: 300 });
    errors.push([nameOf(check), run.steps[0].error]);
  }
  return errors;
}

test('replay passes the passing assertions', () => browser.pass(testOf(site.origin, ...PASSING)));

test('reenact run passes the passing assertions', async () => {
  const { code, stdout } = await cli.run(['run', cli.write('passing.reenact.json', testOf(site.origin, ...PASSING))]);
  assert.equal(code, 0, stdout);
});

test('replay fails the others', async () => {
  for (const [name, error] of await errorsOf(FAILING)) assert.match(error?.code ?? 'passed', /ASSERTION_FAILED|ELEMENT_NOT_FOUND/, name);
  for (const [name, error] of await errorsOf(UNREADABLE)) assert.match(error?.message ?? 'passed', NEITHER, name);
});

test('a test with a state that is neither yes nor no opens with a warning, and another kind of check drops the old value', async () => {
  await browser.send({ operation: 'load', test: testOf(site.origin, UNREADABLE[0]) });
  const panel = await browser.panel();
  await expect(panel.getByText('The expected value "Hello" is neither yes nor no.')).toBeVisible();
  await panel.locator('.row', { hasText: 'Check that' }).click();
  await panel.getByRole('combobox', { name: 'Check that' }).selectOption('it is enabled');
  await expect(panel.getByRole('list', { name: 'Steps' }).locator('.sentence').last()).toHaveText(/is enabled$/);
  await expect(panel.getByText('neither yes nor no')).toHaveCount(0);
  await expect(button(panel, 'Make variable')).toHaveCount(0);
});
