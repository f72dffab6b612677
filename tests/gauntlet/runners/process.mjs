// Starts a runner as a person would, with the browser named in the environment.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import { launchOptions } from '../browser.mjs';

export const pythonTool = name => path.join(process.env.PYTHON_TOOLS ?? '', name);

export async function execute(command, args, folder, variables = {}) {
  const env = { ...process.env, CHROME: launchOptions.executablePath, SE_AVOID_STATS: 'true', SE_OFFLINE: 'true', ...variables };
  // With this, a test under Node's runner would report to the one that started it.
  delete env.NODE_TEST_CONTEXT;
  const child = spawn(command, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { status, stdout, output: stripVTControlCharacters(stdout + stderr) };
}

/** `atTarget` says that it failed for want of an element. */
export function outcome(passed, message, more = {}) {
  const error = stripVTControlCharacters(message).replace(/\s+/g, ' ').trim();
  return { passed, error, atTarget: /element|locator/i.test(error), ...more };
}
