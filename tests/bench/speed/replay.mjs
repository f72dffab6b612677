// A recording of 20 steps, alone and 24 times over: by `reenact run`, and exported, by Playwright Test.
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
const SUITE = 24;
/** Prints the time of the test's own steps, without the hooks that start the browser and open its page. */
const REPORTER = `export default class { onTestEnd(_, { steps }) {
  const own = steps.filter(step => step.category !== 'hook');
  console.log(JSON.stringify(own.map(step => step.duration)));
} }`;
const sum = times => times.reduce((total, ms) => total + ms);

export default async function* replay({ browser, site }) {
  const { test, page } = await browser.recordOn(site.put('/form', form.html), form.fill);
  await page.close();
  assert.equal(test.steps.length, 20);
  test.assertions = [{ path: '//p[@id="result"]', assertionType: 'equals', expected: form.result }];
  const { files: [script] } = await browser.send({ operation: 'export', test, format: 'playwright' });

  /** Each side's times for this many tests, with two workers. Neither keeps pictures. */
  function measure(count, rounds) {
    const cwd = outFolder(`bench-replay-${count}`);
    const copies = (suffix, content) => Array.from({ length: count }, (_, at) => ({ name: `form-${at}${suffix}`, content }));
    writeFiles(cwd, [
      ...copies('.spec.ts', script.content),
      ...copies('.reenact.json', JSON.stringify(test)),
      { name: 'reporter.mjs', content: REPORTER },
      { name: 'playwright.config.mjs', content: `export default ${JSON.stringify({ reporter: './reporter.mjs', workers: 2, use: { launchOptions } })}` },
    ]);
    // A script that takes its browser from CHROME gets a worker of its own, which would slow the peer.
    const options = { cwd, env: { ...process.env, CHROME: '', REENACT_HOME: cwd } };
    return inTurns(rounds, {
      async ours() {
        const flags = ['--jobs', '2', '--trace', 'off', '--json', 'report.json', '--chrome', launchOptions.executablePath];
        const whole = await timed(() => run(BINARY, ['run', '.', ...flags], { cwd, env: { ...options.env, CHROME: undefined } }));
        const tests = JSON.parse(fs.readFileSync(`${cwd}/report.json`)).tests.map(({ attempts: [{ steps }] }) => steps.map(step => step.ms));
        assert.deepEqual(tests.map(steps => steps.length), Array(count).fill(21));
        return { whole, steps: median(tests.map(sum)) };
      },
      async theirs() {
        let output;
        const whole = await timed(async () => (output = await run(process.execPath, [createRequire(import.meta.url).resolve('@playwright/test/cli'), 'test'], options)));
        const tests = output.stdout.trim().split('\n').map(line => JSON.parse(line));
        assert.equal(tests.length, count);
        return { whole, steps: median(tests.map(sum)) };
      },
    });
  }

  const row = (work, times, part, target) => against(work, ...['ours', 'theirs'].map(side => median(times[side].map(each => each[part]))), 'ms', target);
  const alone = await measure(1, 7);
  yield row('Replay 20 steps: the steps', alone, 'steps', 3);
  yield row('Replay 20 steps: the whole process', alone, 'whole', 2);
  yield row(`A suite of ${SUITE} such tests, with two workers`, await measure(SUITE, 3), 'whole', 1.5);
}
