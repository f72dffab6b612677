// Runs load and chaos exports, unchanged, under their own tools.
import fs from 'node:fs';
import path from 'node:path';
import { launchOptions } from '../gauntlet/browser.mjs';
import { writeFiles } from '../gauntlet/files.mjs';
import { runArguments, settings } from '../gauntlet/runners/k6.mjs';
import { execute } from '../gauntlet/runners/process.mjs';
import { outFolder } from './extension.mjs';

function tool(variable, ...within) {
  if (!process.env[variable]) throw new Error(`${variable} is not set. See docs/development.md.`);
  return path.join(process.env[variable], ...within);
}

async function run(program, args, name, files, variables) {
  const folder = outFolder(name);
  writeFiles(folder, files);
  const { status: code, output } = await execute(program, args, folder, variables);
  const read = file => (fs.existsSync(path.join(folder, file)) ? JSON.parse(fs.readFileSync(path.join(folder, file))) : {});
  return { code, output, read };
}

/** `crossed` names the metrics whose thresholds were crossed. */
export async function runK6(name, files, variables) {
  const args = [...runArguments, '--summary-export', 'summary.json', files[0].name];
  const { code, output, read } = await run(tool('K6'), args, name, files, { ...settings, ...variables });
  const { metrics = {} } = read('summary.json');
  const crossed = Object.keys(metrics).filter(metric => Object.values(metrics[metric].thresholds ?? {}).includes(true)).sort();
  return { code, output, metrics, crossed };
}

/** The options of a script, as k6 reads them. */
export async function inspectK6(name, files, variables) {
  const { code, output } = await run(tool('K6'), ['inspect', '--include-system-env-vars', files[0].name], name, files, variables);
  if (code !== 0) throw new Error(output);
  return JSON.parse(output);
}

export function runJMeter(name, files, variables) {
  return run(tool('JMETER'), ['--nongui', '--testfile', files[0].name], name, files, variables);
}

export async function runChaos(name, files, variables) {
  const config = { name: 'playwright.config.mjs', content: `export default ${JSON.stringify({ use: { launchOptions } })}` };
  const args = ['--no-version-check', '--no-log-file', '--settings', 'settings.yaml', 'run', files[0].name];
  const { code, output, read } = await run(tool('PYTHON_TOOLS', 'chaos'), args, name, [...files, config], variables);
  return { code, output, journal: read('journal.json') };
}
