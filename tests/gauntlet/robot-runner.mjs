// Runs exported files, unchanged, under the real Robot Framework.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { launchOptions } from './browser.mjs';
import { writeFiles } from './files.mjs';

export async function runRobot(folder, files, variables, timeout = 5000) {
  writeFiles(folder, files);
  const robot = path.join(process.env.PYTHON_TOOLS ?? '', 'robot');
  const runner = spawn(robot, ['--variable', `TIMEOUT:${timeout}ms`, '--output', 'output.json', '--report', 'NONE', files[0].name], {
    cwd: folder,
    env: { ...process.env, CHROME: launchOptions.executablePath, SE_AVOID_STATS: 'true', SE_OFFLINE: 'true', ...variables },
    stdio: 'ignore',
  });
  const [status] = await once(runner, 'exit');
  const output = fs.readFileSync(path.join(folder, 'output.json'), 'utf8');
  const { suite, errors } = JSON.parse(output);
  if (errors.length) throw new Error(`the export did not load: ${errors[0].message}`);
  const error = suite.tests[0].message ?? '';
  return { passed: status === 0, error: error.replaceAll('\n', ' '), atTarget: /element|locator/i.test(error), output };
}
