// Starts an app's own server on a free port of this machine.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { eventually } from '../../support/extension.mjs';

export const FIXTURES = new URL('../../../fixtures/real-apps', import.meta.url).pathname;

/** A program that build.sh has installed, and whose folder it names in a variable. */
export function installed(variable, program) {
  if (!process.env[variable]) throw new Error(`${program} is not set up. Run ./build.sh test --all flows.`);
  return path.join(process.env[variable], program);
}

export async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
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

/** What a fixture app has saved, one JSON value to a line. */
export function savedRecords(folder) {
  const file = path.join(folder, 'saved.ndjson');
  return {
    clear: () => fs.writeFileSync(file, ''),
    read: () => fs.readFileSync(file, 'utf8').split('\n').filter(Boolean).map(line => JSON.parse(line)),
  };
}

/** "Room 21 West", at another place among other rooms in each round. */
export function guests(round) {
  const others = Array.from({ length: 3 + (round % 3) }, (_, at) => `Room ${18 + at * 2 + (round % 5) * 2} East`);
  return others.toSpliced(round % 4, 0, 'Room 21 West');
}
