// Starts an app's own server on this machine.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { eventually } from '../../support/extension.mjs';

export const FIXTURES = new URL('../../../fixtures/real-apps', import.meta.url).pathname;

/** A program that build.sh has installed, and whose folder it names in a variable. */
export function installed(variable, program) {
  if (!process.env[variable]) throw new Error(`${program} is not set up. Run ./build.sh test --all flows.`);
  return path.join(process.env[variable], program);
}

/** Returns once the server answers. What it prints goes to server.log in `folder`. */
export async function startServer(program, args, { port, folder, env }) {
  const log = fs.openSync(path.join(folder, 'server.log'), 'w');
  const server = spawn(program, args, { cwd: folder, env: { ...process.env, ...env }, stdio: ['ignore', log, log] });
  const close = () => {
    process.off('exit', close);
    server.kill();
  };
  process.on('exit', close);
  const origin = `http://127.0.0.1:${port}`;
  await eventually(() => fetch(origin).then(response => response.ok, () => false), `${program} started; see ${folder}`, 180_000);
  return { origin, close };
}
