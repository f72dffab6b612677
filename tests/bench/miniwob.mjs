// Which MiniWoB++ tasks a scripted MCP client can do with nothing but the refs of snapshots.
//
//   MINIWOB=<the html folder of MiniWoB++> [REENACT=<command>] node tests/bench/miniwob.mjs [--seeds 1,2,3] [--trace] [task…]
//
// A solver knows its kind of task. Of the episode it knows only what the tools answer, and it names elements only by
// refs. A task is done if the page gives its full reward for every seed. Time limits are lifted, and the tasks that need
// sight are listed and left aside. MiniWoB++ is by the Farama Foundation, under the MIT licence. None of it is kept here.
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startMcp } from '../support/mcp.mjs';
import { apps } from './miniwob/apps.mjs';
import { clicking } from './miniwob/clicking.mjs';
import { dragging } from './miniwob/dragging.mjs';
import { games } from './miniwob/games.mjs';
import { Page } from './miniwob/page.mjs';
import { serveTasks } from './miniwob/server.mjs';
import { NEEDS_SIGHT } from './miniwob/sight.mjs';
import { typing } from './miniwob/typing.mjs';
import { widgets } from './miniwob/widgets.mjs';

const SOLVERS = { ...apps, ...clicking, ...dragging, ...games, ...typing, ...widgets };
const GOAL = 0.9;
/** Some pages add up fractions to reach 1. */
const FULL_REWARD = 1 - 1e-9;
const REWARD_WAIT_MS = 3000;

const { values: options, positionals: named } = parseArgs({
  allowPositionals: true,
  options: { seeds: { type: 'string', default: '1' }, trace: { type: 'boolean' } },
});
const seeds = options.seeds.split(',').map(Number);
const folder = process.env.MINIWOB;

function quit(message) {
  console.error(message);
  process.exit(2);
}

if (!folder) quit('Set MINIWOB to the html folder of MiniWoB++.');
if (!seeds.every(Number.isInteger)) quit('--seeds takes whole numbers, such as 1,2,3.');
const known = (await readdir(join(folder, 'miniwob'))).filter(file => file.endsWith('.html')).map(file => basename(file, '.html'));
const unknown = named.filter(task => !known.includes(task));
if (unknown.length > 0) quit(`No such task: ${unknown.join(', ')}.`);
const tasks = named.length > 0 ? named : known.sort();

const site = await serveTasks(folder);
const mcp = await startMcp(['--launch', '--headless'], { command: process.env.REENACT });

async function awaitReward(task, seed) {
  const deadline = Date.now() + REWARD_WAIT_MS;
  while (site.rewardOf(task, seed) === undefined && Date.now() < deadline) await sleep(20);
  return site.rewardOf(task, seed);
}

/** Plays one episode. Resolves to why it failed, if it did. */
async function play(page, task, seed) {
  try {
    if (!SOLVERS[task]) return 'no solver';
    await page.start(site.urlOf(task, seed));
    await SOLVERS[task](page);
    const reward = await awaitReward(task, seed);
    if (reward === undefined) return 'the episode did not end';
    return reward >= FULL_REWARD ? undefined : `reward ${reward}`;
  } catch (error) {
    return error.message.split('\n')[0];
  } finally {
    await page.close();
  }
}

async function attempt(task) {
  const failures = [];
  const aids = new Set();
  for (const seed of seeds) {
    const page = new Page(mcp, options.trace);
    const failure = await play(page, task, seed);
    if (failure) failures.push(`seed ${seed}: ${failure}`);
    page.aids.forEach(aid => aids.add(aid));
  }
  return { task, failures, aids };
}

const results = [];
try {
  for (const task of tasks.filter(task => !NEEDS_SIGHT[task])) {
    const result = await attempt(task);
    results.push(result);
    console.log(result.failures.length > 0 ? `FAILED  ${task}: ${result.failures.join('; ')}` : `done    ${task}`);
  }
} finally {
  await mcp.close();
  site.close();
}

const leftAside = tasks.filter(task => NEEDS_SIGHT[task]);
for (const task of leftAside) console.log(`sight   ${task}: ${NEEDS_SIGHT[task]}`);

const done = results.filter(({ failures }) => failures.length === 0);
const aidedBy = aid => done.filter(({ aids }) => aids.has(aid)).map(({ task }) => task).join(', ') || 'none';
console.log(`\nDone with inspect besides: ${aidedBy('inspect')}`);
console.log(`Done with pixel offsets from a ref: ${aidedBy('offset')}`);
console.log(`${done.length} done, ${leftAside.length} need sight, ${results.length - done.length} failed (seeds ${seeds.join(', ')})`);
if (results.length > 0) {
  const share = done.length / results.length;
  console.log(`${(100 * share).toFixed(1)}% of the ${results.length} that need no sight. The goal is ${100 * GOAL}%.`);
  process.exitCode = share >= GOAL ? 0 : 1;
}
