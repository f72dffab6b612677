// Runs exported files, unchanged, under the real Playwright Test runner.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { launchOptions } from './browser.mjs';
import { writeFiles } from './files.mjs';

const cli = createRequire(import.meta.url).resolve('@playwright/test/cli');

export async function runPlaywright(folder, files, variables, timeout = 12_000) {
  const config = { timeout, reporter: [['json', { outputFile: 'report.json' }]], use: { launchOptions } };
  writeFiles(folder, [...files, { name: 'playwright.config.mjs', content: `export default ${JSON.stringify(config)}` }]);
  const runner = spawn(process.execPath, [cli, 'test', '--config', 'playwright.config.mjs'], {
    cwd: folder,
    env: { ...process.env, ...variables },
    stdio: 'ignore',
  });
  const [status] = await once(runner, 'exit');
  const report = JSON.parse(fs.readFileSync(path.join(folder, 'report.json')));
  const firstSpec = suite => suite?.specs[0] ?? (suite?.suites && firstSpec(suite.suites[0]));
  const result = firstSpec(report.suites[0])?.tests[0].results[0];
  const error = (report.errors[0] ?? result?.errors.at(-1))?.message ?? '';
  if (!result) throw new Error(`the export did not load: ${error.split('\n')[0]}`);
  return { passed: status === 0, error: stripVTControlCharacters(error).split('\n')[0], atTarget: /locator/i.test(error) };
}
