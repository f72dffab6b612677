// Whether replay raises false alarms on real apps, and whether it notices their faults. The method is in docs/effects.md.
// Flags: --app NAME, for one app; --part repeats|breaks, for one table; --faults, to list each miss.
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { APPS, complaint, recordFlow, replayFlow, startApp } from '../apps/flows/index.mjs';
import { launchOffline } from '../support/extension.mjs';
import { breaksOf } from './breaks.mjs';

const { values: flags } = parseArgs({ options: { app: { type: 'string', multiple: true, default: APPS }, part: { type: 'string' }, faults: { type: 'boolean' } } });
const REPEATS = 10;
// A broken step takes all of its timeout.
const BREAK_OPTIONS = { timeoutMs: 8000 };
const report = (...words) => flags.faults && console.error(...words);

async function repeat(browser, name, flow, test) {
  const [busyCore, count] = [new Worker('for (;;);', { eval: true }), { Replays: REPEATS, Right: 0, Steps: 0, Drifted: 0 }];
  for (let round = 0; round < REPEATS; round++) {
    const { run, data } = await replayFlow(browser, flow, test);
    const isRight = run.status === 'passed' && isDeepStrictEqual(data, flow.expected);
    count.Right += Number(isRight);
    count.Steps += run.steps.length;
    count.Drifted += run.steps.filter(step => step.drift).length;
    if (!isRight || complaint(run)) report(name, run.status, complaint(run), JSON.stringify(data));
  }
  await busyCore.terminate();
  return count;
}

async function breakEach(browser, name, flow, test) {
  const count = { Breaks: 0, Noticed: 0, 'Left wrong data': 0, 'Of those, noticed': 0 };
  const replay = () => replayFlow(browser, flow, test, BREAK_OPTIONS);
  const breaks = await breaksOf(browser.context, new URL(flow.url).origin, async () => {
    const { run } = await replay();
    if (complaint(run)) throw new Error(`"${name}" complains with nothing broken: ${complaint(run)}`);
  });
  for (const { label, during } of breaks) {
    const { wasMet, result: { run, data } } = await during(replay);
    if (!wasMet) {
      console.error(`"${name}" did not come to ${label} this time, which is not counted`);
      continue;
    }
    const [isNoticed, isWrong] = [Boolean(complaint(run)), !isDeepStrictEqual(data, flow.expected)];
    count.Breaks++;
    count.Noticed += Number(isNoticed);
    count['Left wrong data'] += Number(isWrong);
    count['Of those, noticed'] += Number(isWrong && isNoticed);
    if (!isNoticed) report(name, 'missed', label, isWrong ? 'WITH WRONG DATA' : '');
  }
  return count;
}

const parts = [['repeats', repeat], ['breaks', breakEach]].filter(([part]) => (flags.part ?? part) === part);
const rows = [];
for (const app of flags.app) {
  const [browser, { flows, close }] = await Promise.all([launchOffline(), startApp(app)]);
  for (const [name, flow] of Object.entries(flows)) {
    const [test, count] = [await recordFlow(browser, flow), {}];
    for (const [, measure] of parts) Object.assign(count, await measure(browser, `${app}: ${name}`, flow, test));
    rows.push([app, count]);
    report(app, name, count);
  }
  await browser.close();
  close();
}

const columns = Object.keys(rows[0][1]);
const row = (label, chosen) => console.log(`| ${label} | ${columns.map(column => chosen.reduce((sum, [, count]) => sum + count[column], 0)).join(' | ')} |`);
console.log(`| | ${columns.join(' | ')} |\n${'|---'.repeat(columns.length + 1)}|`);
row('**All**', rows);
for (const app of flags.app) row(app, rows.filter(([name]) => name === app));
