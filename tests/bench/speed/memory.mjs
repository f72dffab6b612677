// The memory of `reenact run` and its browsers, early and late in a suite of 500 small tests.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import readline from 'node:readline';
import { BINARY } from '../../support/command.mjs';
import { outFolder } from '../../support/extension.mjs';
import { median, under } from './measure.mjs';

const TESTS = 500;

/** The resident MiB of a process, and of all that it started. */
function memoryOf(root) {
  const processes = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' }).trim().split('\n').map(line => line.trim().split(/\s+/).map(Number));
  const below = parent => processes.filter(([, own]) => own === parent).reduce((sum, [id, , size]) => sum + size + below(id), 0);
  return { command: processes.find(([id]) => id === root)?.[2] / 1024, browsers: below(root) / 1024 };
}

export default async function* memory({ site }) {
  const cwd = outFolder('bench-memory');
  const steps = [{ action: 'navigate', path: site.put('/small', '<button onclick="this.textContent = localStorage.done = 1">Go</button>') }, { action: 'click', path: '//button' }];
  for (let at = 0; at < TESTS; at++) fs.writeFileSync(`${cwd}/${at}.reenact.json`, JSON.stringify({ title: `Test ${at}`, steps }));
  const child = spawn(BINARY, ['run', '.', '--jobs', '2', '--html', 'report.html'], { cwd, env: { ...process.env, REENACT_HOME: cwd }, stdio: ['ignore', 'pipe', 'inherit'] });
  const [ended, samples] = [once(child, 'exit'), []];
  let passed = 0;
  for await (const line of readline.createInterface(child.stdout)) {
    if (line.startsWith('pass') && ++passed % 10 === 5) samples.push(memoryOf(child.pid));
  }
  assert.deepEqual([passed, (await ended)[0]], [TESTS, 0]);
  for (const part of ['command', 'browsers']) {
    const [early, late] = [samples.slice(0, 10), samples.slice(-10)].map(some => median(some.map(sample => sample[part])));
    yield under(`Memory of the ${part} in the last 100 of ${TESTS} tests, over the ${Math.round(early)} MiB of the first 100`, late / early, 1.2, '×');
  }
}
