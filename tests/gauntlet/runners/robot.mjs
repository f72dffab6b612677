// Robot Framework.
import fs from 'node:fs';
import path from 'node:path';
import { execute, outcome, pythonTool } from './process.mjs';

export async function run(folder, scripts, variables, stepTimeout) {
  const args = ['--output', 'output.json', '--report', 'NONE', '--log', 'NONE', ...scripts];
  await execute(pythonTool('robot'), args, folder, { STEP_TIMEOUT: stepTimeout / 1000, ...variables });
  const output = fs.readFileSync(path.join(folder, 'output.json'), 'utf8');
  const { suite, errors } = JSON.parse(output);
  if (errors.length) throw new Error(`the export did not load: ${errors[0].message}`);
  return (suite.suites ?? [suite]).map(({ tests: [test] }) => outcome(test.status === 'PASS', test.message ?? '', { output }));
}
