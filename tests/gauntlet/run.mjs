#!/usr/bin/env node
// Records each case, redeploys the site, plays the recording back and compares what the page saw.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { runPlaywright } from './playwright-runner.mjs';
import { runRobot } from './robot-runner.mjs';
import { startSite } from './site.mjs';

const { values: options, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    recorder: { type: 'string', default: 'reenact' },
    extension: { type: 'string', default: 'dist' },
    twin: { type: 'boolean', default: false },
    jobs: { type: 'string', default: '1' },
    via: { type: 'string', default: 'replay' },
    cases: { type: 'string', default: new URL('cases', import.meta.url).pathname },
  },
});

const RUNNERS = { playwright: runPlaywright, robot: runRobot };
const vias = options.via.split(',');
const plays = (c, via) => via === 'replay' || !c.replayOnly;

async function loadCases() {
  const cases = [];
  for (const file of fs.readdirSync(options.cases).filter(name => name.endsWith('.mjs'))) {
    const module = await import(pathToFileURL(path.resolve(options.cases, file)));
    cases.push(...module.default.map(c => ({ ...c, group: path.basename(file, '.mjs') })));
  }
  return cases
    .filter(c => !names.length || names.includes(c.name) || names.includes(c.group))
    .filter(c => vias.some(via => plays(c, via)));
}

function expectLog(when, actual, expected) {
  if (!isDeepStrictEqual(actual, expected)) throw new Error(`${when} the page saw ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
}

function expectNoSecret(c, text) {
  if (Object.values(c.secrets ?? {}).some(secret => text.includes(secret))) throw new Error('a secret was written out');
}

const frozen = () => sleep(40_000, null, { ref: false }).then(() => Promise.reject(new Error('the page froze while recording')));

async function record(recorder, c) {
  const folder = path.join(out, c.name);
  fs.mkdirSync(folder);
  for (const [name, content] of Object.entries(c.uploads ?? {})) fs.writeFileSync(path.join(folder, name), content);
  const recording = await recorder.record(site.url(c), user => Promise.race([c.act(user, folder), frozen()]));
  if (recording.test) fs.writeFileSync(path.join(folder, 'test.json'), JSON.stringify(recording.test, null, 2));
  expectLog('while recording,', site.takeLog(c), c.log);
  expectNoSecret(c, recording.written);
  return recording;
}

async function play(recorder, c, recording, via) {
  let outcome;
  if (via === 'replay') {
    outcome = await recorder.replay(recording, c.secrets);
  } else {
    const files = await recorder.exportFiles(recording, via);
    expectNoSecret(c, JSON.stringify(files));
    outcome = await RUNNERS[via](path.join(out, c.name), files, c.secrets);
    expectNoSecret(c, outcome.output ?? '');
  }
  const log = site.takeLog(c);
  if (c.beyond?.[via]) {
    if (outcome.passed || !outcome.error.includes('cannot be exported')) throw new Error('the export did not fail by name at what it cannot do');
    return;
  }
  if (!outcome.passed && !(c.mustFail && outcome.atTarget)) throw new Error(`playback failed: ${outcome.error}`);
  expectLog('on playback', log, c.mustFail ? [] : c.log);
  if (outcome.passed && c.mustFail) throw new Error('playback passed although the target is gone');
  if (recording.steps > c.steps) throw new Error(`${recording.steps} steps where ${c.steps} will do`);
}

const cases = await loadCases();
if (!cases.length) throw new Error(`no case is named ${names.join(' or ')}`);
const out = new URL(`out/${options.recorder}-${vias.join('-')}`, import.meta.url).pathname;
fs.rmSync(out, { recursive: true, force: true });
fs.mkdirSync(out, { recursive: true });

const site = await startSite(cases);
const { start } = await import(`./recorders/${options.recorder}.mjs`);
const jobs = Array.from({ length: Math.min(Number(options.jobs), cases.length) }, (_, job) => job);
const recorders = await Promise.all(jobs.map(job => start({ ...options, out: fs.mkdtempSync(path.join(out, `.job-${job}-`)) })));
const recordings = new Map();
const failed = new Set();
const failing = (c, stage) => error => {
  failed.add(c);
  site.takeLog(c);
  console.log(`FAIL ${c.group}/${c.name} (${stage}): ${error.message.split('\n')[0]}`);
};

/** Hands the cases out to the browsers. Most of a case's time is the person's pauses, so several fit on a core. */
function inTurn(queue, work, browsers = recorders) {
  return Promise.all(browsers.map(async recorder => {
    while (queue.length) await work(recorder, queue.shift());
  }));
}

await inTurn([...cases], (recorder, c) => record(recorder, c).then(recording => recordings.set(c, recording), failing(c, 'recording')));
site.redeploy();
for (const via of options.recorder === 'none' ? [] : vias) {
  const playable = [...recordings.keys()].filter(c => plays(c, via));
  // A runner starts a browser for each case, which keeps a core busy.
  const browsers = via === 'replay' ? recorders : recorders.slice(0, os.availableParallelism());
  await inTurn(playable, (recorder, c) => play(recorder, c, recordings.get(c), via).catch(failing(c, via)), browsers);
}

await Promise.all(recorders.map(recorder => recorder.close()));
site.close();
console.log(`${cases.length - failed.size} passed, ${failed.size} failed`);
process.exit(failed.size ? 1 : 0);
