// Exports tests as a suite with the built command, and runs that under the format's real runner.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { runScripts } from '../gauntlet/runners/index.mjs';
import { execute } from '../gauntlet/runners/process.mjs';
import { BINARY } from './command.mjs';
import { outFolder } from './extension.mjs';

export const WITH_PAGE_OBJECTS = ['playwright', 'playwright-python', 'selenium', 'robot'];
export const RUNNABLE = [...WITH_PAGE_OBJECTS, 'puppeteer', 'devtools'];

/** `scripts` are in the order of `tests`. `run` gives each one's outcome. */
export async function exportSuite(name, tests, format, flags = []) {
  const out = outFolder(`${name}-${format}`);
  const sources = tests.map((test, at) => (fs.writeFileSync(path.join(out, `${at}.json`), JSON.stringify(test)), `${at}.json`));
  const { status, stdout, output } = await execute(BINARY, ['suite', ...sources, '--format', format, '--out', '.', ...flags], out);
  assert.equal(status, 0, output);
  const written = stdout.trim().split('\n').map(file => path.normalize(file).split(path.sep));
  const folder = path.join(out, written[0][0]);
  const files = written.map(([, ...parts]) => parts.join('/'));
  const scripts = files.filter(file => !file.includes('/')).slice(0, tests.length);
  return { folder, files, scripts, warnings: output.slice(stdout.length), run: (variables, stepTimeout) => runScripts(format, folder, scripts, variables, stepTimeout) };
}
