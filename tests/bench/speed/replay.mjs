// One recording of 20 steps: by `reenact run`, and exported, by Playwright Test.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { launchOptions } from '../../gauntlet/browser.mjs';
import { writeFiles } from '../../gauntlet/files.mjs';
import { BINARY } from '../../support/command.mjs';
import { outFolder } from '../../support/extension.mjs';
import { against, inTurns, median, timed } from './measure.mjs';
import { form } from './pages.mjs';

const run = promisify(execFile);
/** Prints the time of the test's own steps, without the hooks that start the browser and open its page. */
const REPORTER = `export default class { onTestEnd(_, { steps }) {
  const own = steps.filter(step => step.category !== 'hook');
  console.log(JSON.stringify(own.map(step => step.duration)));
} }`;

export default async function* replay({ browser, site }) {
  const { test, page } = await browser.recordOn(site.put('/form', form.html), form.fill);
  await page.close();
  assert.equal(test.steps.length, 20);
  test.assertions = [{ path: '//p[@id="result"]', assertionType: 'equals', expected: form.result }];
  const cwd = outFolder('bench-replay');
  writeFiles(cwd, [
    ...(await browser.send({ operation: 'export', test, format: 'playwright' })).files,
    { name: 'form.reenact.json', content: JSON.stringify(test) },
    { name: 'reporter.mjs', content: REPORTER },
    { name: 'playwright.config.mjs', content: `export default ${JSON.stringify({ reporter: './reporter.mjs', use: { launchOptions } })}` },
  ]);
  const sum = times => times.reduce((total, ms) => total + ms);
  const env = { ...process.env, CHROME: launchOptions.executablePath };
  const times = await inTurns(7, {
    async ours() {
      const whole = await timed(() => run(BINARY, ['run', 'form.reenact.json', '--html', 'report.html'], { cwd, env }));
      const steps = [...fs.readFileSync(`${cwd}/report.html`, 'utf8').matchAll(/<td>(\d+) ms$/gm)].map(([, ms]) => Number(ms));
      assert.equal(steps.length, 21);
      return { whole, steps: sum(steps) };
    },
    async theirs() {
      let output;
      const whole = await timed(async () => (output = await run(process.execPath, [createRequire(import.meta.url).resolve('@playwright/test/cli'), 'test'], { cwd })));
      return { whole, steps: sum(JSON.parse(output.stdout)) };
    },
  });
  const middle = (side, part) => median(times[side].map(each => each[part]));
  yield against('Replay 20 steps: the steps', middle('ours', 'steps'), middle('theirs', 'steps'), 'ms', 3);
  yield against('Replay 20 steps: the whole process', middle('ours', 'whole'), middle('theirs', 'whole'), 'ms', 2);
}
