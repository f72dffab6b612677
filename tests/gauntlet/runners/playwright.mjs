// Playwright Test.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { launchOptions } from '../browser.mjs';
import { execute, outcome } from './process.mjs';

const cli = createRequire(import.meta.url).resolve('@playwright/test/cli');

export async function run(folder, scripts, variables, stepTimeout) {
  const use = { launchOptions, actionTimeout: stepTimeout };
  const config = { timeout: 6 * stepTimeout, expect: { timeout: stepTimeout }, workers: 1, reporter: [['json', { outputFile: 'report.json' }]], use };
  fs.writeFileSync(path.join(folder, 'playwright.config.mjs'), `export default ${JSON.stringify({ ...config, testMatch: scripts })}`);
  // A file that takes its browser from CHROME gets a worker of its own, so a batch takes it from the configuration.
  const shared = scripts.length > 1 ? { CHROME: '' } : {};
  await execute(process.execPath, [cli, 'test', '--config', 'playwright.config.mjs'], folder, { ...shared, ...variables });
  const report = JSON.parse(fs.readFileSync(path.join(folder, 'report.json')));
  const firstSpec = suite => suite?.specs[0] ?? (suite?.suites && firstSpec(suite.suites[0]));
  return scripts.map(script => {
    const result = firstSpec(report.suites.find(suite => suite.file === script))?.tests[0].results[0];
    if (!result) throw new Error(`${script} did not load: ${report.errors[0]?.message}`);
    return outcome(result.status === 'passed', result.errors.map(error => error.message.split(/\n\n +\d+ \|/)[0]).join(' '));
  });
}
