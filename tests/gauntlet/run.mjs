#!/usr/bin/env node
// Records each case, redeploys the site, plays the recording back and compares what the page saw.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { writeFiles } from './files.mjs';
import { FORMATS, runScripts } from './runners/index.mjs';
import { startSite } from './site.mjs';
import { tableIsCurrent, updateTable } from './support-table.mjs';

const { values: options, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    recorder: { type: 'string', default: 'reenact' },
    extension: { type: 'string', default: 'dist' },
    twin: { type: 'boolean', default: false },
    plain: { type: 'boolean', default: false },
    jobs: { type: 'string', default: '1' },
    via: { type: 'string', default: 'replay' },
    'page-objects': { type: 'boolean', default: false },
    table: { type: 'string' },
    from: { type: 'string' },
    cases: { type: 'string', default: new URL('cases', import.meta.url).pathname },
  },
});

const vias = options.via.split(',').flatMap(via => (via === 'exports' ? FORMATS : [via]));
const plays = (c, via) => via === 'replay' || !c.replayOnly;

async function loadCases() {
  const cases = [];
  for (const file of fs.readdirSync(options.cases).filter(name => name.endsWith('.mjs'))) {
    const module = await import(pathToFileURL(path.resolve(options.cases, file)));
    cases.push(...module.default.map(c => ({ ...c, group: path.basename(file, '.mjs') })));
  }
  const unknown = names.filter(name => !cases.some(c => c.name === name || c.group === name));
  if (unknown.length) throw new Error(`no case or group is named ${unknown.join(' or ')}`);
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
  if (!recording.saved) expectLog('while recording,', site.takeLog(c), c.log);
  expectNoSecret(c, recording.written);
  return recording;
}

function judge(c, recording, outcome) {
  const log = site.takeLog(c);
  if (!outcome.passed && !(c.mustFail && outcome.atTarget)) throw new Error(`playback failed: ${outcome.error}`);
  if (outcome.passed && (c.mustFail || !isDeepStrictEqual(log, c.log))) green.add(c);
  expectLog(outcome.passed ? 'playback passed, but' : 'on playback', log, c.mustFail ? [] : c.log);
  if (outcome.drift && !c.changed) throw new Error(`the same page drifted: ${outcome.drift}`);
  if (outcome.passed && c.mustFail) throw new Error('playback passed although the target is gone');
  if (recording.steps > c.steps) throw new Error(`${recording.steps} steps where ${c.steps} will do`);
}

/** Playwright must do every case. Another export may refuse one, with a warning and by failing there. */
function judgeExport({ c, warnings }, format, outcome) {
  expectNoSecret(c, outcome.output ?? '');
  const reason = warnings.map(warning => warning.match(/ cannot be exported: (.*)\.$/)?.[1]).find(Boolean);
  if (format === 'cypress') {
    if (!outcome.passed) throw new Error(outcome.error);
  } else if (c.exportFails) {
    if (outcome.passed) throw new Error('the export passed, although the case says that it cannot');
    if (!isDeepStrictEqual(site.takeLog(c), c.exportFails.log)) throw new Error('the export did something else before it failed');
  } else if (!reason || format.startsWith('playwright')) {
    judge(c, recordings.get(c), outcome);
  } else if (outcome.passed || !outcome.error.includes('cannot be exported')) {
    throw new Error(`the export did not fail by name at what it cannot do: ${outcome.error}`);
  }
  site.takeLog(c);
  results.push({ format, group: c.group, name: c.name, result: reason ? 'refused' : 'passed', reason });
}

/** Shares the exports out among runner processes. Those of one process share its environment, so their secrets must agree. */
function inBatches(exports, count) {
  const batches = Array.from({ length: count }, () => ({ exports: [], variables: {} }));
  for (const one of exports) {
    const agrees = ({ variables }) => Object.entries(one.c.secrets ?? {}).every(([name, value]) => (variables[name] ?? value) === value);
    if (!batches.some(agrees)) batches.push({ exports: [], variables: {} });
    const [batch] = batches.filter(agrees).sort((a, b) => a.exports.length - b.exports.length);
    batch.exports.push(one);
    Object.assign(batch.variables, one.c.secrets);
  }
  return batches.filter(batch => batch.exports.length);
}

async function playExports(playable, format) {
  const exports = [];
  await inTurn(playable, (recorder, c) => exportCase(recorder, c, format).then(one => exports.push(one), failing(c, format)));
  // A runner keeps a core busy.
  const batches = inBatches(exports, format === 'cypress' ? 1 : Math.min(jobs.length, os.availableParallelism()));
  await Promise.all(batches.map(async (batch, index) => {
    const folder = path.join(out, `${format}-${index + 1}`);
    for (const { files } of batch.exports) writeFiles(folder, files);
    const outcomes = runScripts(format, folder, batch.exports.map(({ files }) => files[0].name), batch.variables);
    for (const [at, one] of batch.exports.entries()) await outcomes.then(all => judgeExport(one, format, all[at])).catch(failing(one.c, format));
  }));
}

async function exportCase(recorder, c, format) {
  const recording = recordings.get(c);
  const settings = { verify: c.verify?.includes(format) ?? false, pageObjects: options['page-objects'] };
  const exported = recording.test ? await recorder.exportTest({ ...recording.test, title: c.name }, format, settings) : await recorder.exportScript(recording, c.name);
  expectNoSecret(c, JSON.stringify(exported));
  return { c, ...exported };
}

const cases = await loadCases();
if (!cases.length) throw new Error(`none of these cases can be played via ${options.via}`);
const out = new URL(`out/${options.recorder}-${options.via.replaceAll(',', '-')}`, import.meta.url).pathname;
fs.rmSync(out, { recursive: true, force: true });
fs.mkdirSync(out, { recursive: true });

const site = await startSite(cases);
const { start } = await import(`./recorders/${options.recorder}.mjs`);
const jobs = Array.from({ length: Math.min(Number(options.jobs), cases.length) }, (_, job) => job);
const recorders = await Promise.all(jobs.map(job => start({ ...options, out: fs.mkdtempSync(path.join(out, `.job-${job}-`)) })));
const recordings = new Map();
const failed = new Set();
// The worst failures: playback passed, and something else happened.
const green = new Set();
const results = [];
const failing = (c, stage) => error => {
  failed.add(c);
  site.takeLog(c);
  console.log(`FAIL ${c.group}/${c.name} (${stage}): ${error.message.split('\n')[0].slice(0, 400)}`);
};

/** Hands the cases out to the browsers. Most of a case's time is the person's pauses, so several fit on a core. */
function inTurn(queue, work) {
  return Promise.all(recorders.map(async recorder => {
    while (queue.length) await work(recorder, queue.shift());
  }));
}

await inTurn([...cases], (recorder, c) => record(recorder, c).then(recording => recordings.set(c, recording), failing(c, 'recording')));
site.redeploy();
for (const via of options.recorder === 'none' ? [] : vias) {
  const playable = [...recordings.keys()].filter(c => plays(c, via));
  const replay = async (recorder, c) => judge(c, recordings.get(c), await recorder.replay(recordings.get(c), c.secrets));
  const started = Date.now();
  await (via === 'replay' ? inTurn(playable, (recorder, c) => replay(recorder, c).catch(failing(c, via))) : playExports(playable, via));
  const refused = results.filter(one => one.format === via && one.result === 'refused').length;
  console.log(`${via}: ${Math.round((Date.now() - started) / 1000)} s${refused ? `, ${refused} refused with a warning` : ''}`);
}

await Promise.all(recorders.map(recorder => recorder.close()));
site.close();
console.log(`${cases.length - failed.size} passed, ${failed.size} failed${failed.size ? `; in ${green.size} of those, playback was green` : ''}`);
const tabled = results.filter(one => FORMATS.includes(one.format));
if (options.table === 'write' && !failed.size) updateTable(tabled);
const stale = options.table === 'check' && !failed.size && !tableIsCurrent(tabled);
if (stale) console.log('FAIL the table in docs/exports.md differs from this run. Run it again with --table write');
process.exit(failed.size || stale ? 1 : 0);
