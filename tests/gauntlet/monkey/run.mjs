#!/usr/bin/env node
// A seeded monkey uses other people's pages while a recorder watches. Playback must leave each page in the same state.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { launchOptions } from '../browser.mjs';
import { start as startPlain } from '../recorders/none.mjs';
import { start as startReenact } from '../recorders/reenact.mjs';
import { runExport } from '../runners/index.mjs';

const { values: options, positionals: [root, ...pages] } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: 'string', default: '1' },
    extension: { type: 'string', default: 'dist' },
    via: { type: 'string', default: 'replay' },
    seeds: { type: 'string', default: '1' },
    gestures: { type: 'string', default: '8' },
    out: { type: 'string', default: 'monkey' },
    needed: { type: 'string', default: '1' },
  },
});
launchOptions.args.push('--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1');
const TYPES = { '.html': 'text/html; charset=utf-8', '.js': 'text/javascript', '.mjs': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };
const probe = fs.readFileSync(new URL('probe.js', import.meta.url), 'utf8');

const server = http.createServer((request, response) => {
  const file = path.join(root, path.normalize(decodeURIComponent(new URL(request.url, 'http://site').pathname)));
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return response.writeHead(404, { 'content-type': TYPES['.html'] }).end(`<script>${probe}</script>No such page`);
  response.writeHead(200, { 'content-type': TYPES[path.extname(file)] ?? 'application/octet-stream' });
  response.end(file.endsWith('.html') ? fs.readFileSync(file, 'utf8').replace(/<head[^>]*>/i, head => `${head}<script>${probe}</script>`) : fs.readFileSync(file));
});
await new Promise(ready => server.listen(0, '127.0.0.1', ready));

function random(text) {
  let state = [...text].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 2147483647, 1);
  const next = () => (state = (state * 48271) % 2147483647) / 2147483647;
  return list => list[Math.floor(next() * list.length)];
}

/** Prefers what the last gesture revealed, then the page's content to its menus, as a person at work would. */
async function chooseGesture(page, pick) {
  const all = await page.evaluate('monkey.targets()');
  const content = all.filter(target => !target.inMenuBar);
  const pool = pick([all.filter(target => target.fresh), content.filter(target => target.fresh), content, content]);
  const target = pick(pool.length ? pool : content.length ? content : all);
  return target && { ...target, text: pick(['a', 'New', '12', 'ma ri']), to: { x: target.x + pick([-40, 0, 45]), y: target.y + pick([-35, 30, 55]) }, wheel: pick([0, 0, 0, 0, 300]) };
}

async function perform({ mouse, keyboard }, { kind, x, y, text, to, wheel }) {
  await mouse.move(x, y, { steps: 2 });
  await sleep(120);
  await mouse.down();
  await sleep(50);
  if (kind === 'drag') await mouse.move(to.x, to.y, { steps: 10 });
  await mouse.up();
  await sleep(250);
  if (kind === 'type') await keyboard.type(text, { delay: 50 });
  if (kind === 'choose') for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key, { delay: 80 });
  await sleep(550);
  if (wheel) await mouse.wheel(0, wheel).then(() => sleep(500));
}

async function finalState(page) {
  await page.mouse.move(1, 1);
  await page.waitForTimeout(500);
  await page.evaluate('monkey.rewind()');
  await page.waitForTimeout(900);
  return page.evaluate('monkey.state()');
}

async function prepare(page) {
  page.on('dialog', dialog => dialog.accept().catch(() => {}));
  await sleep(900);
}

async function play(recorder, recording, folder) {
  if (options.via === 'replay') {
    const { run } = await recorder.send({ operation: 'replay', test: recording.test, timeoutMs: 6000 });
    const tabs = recorder.context.pages().filter(page => page !== recorder.control);
    const error = run.steps.find(step => step.error)?.error.message;
    try {
      return error ? { error } : { state: await finalState(tabs[0]), drifts: run.steps.flatMap(step => step.drift ?? []) };
    } finally {
      await Promise.all(tabs.map(tab => tab.close()));
    }
  }
  const { files: [spec, ...others] } = await recorder.exportTest(recording.test, 'playwright');
  const stateFile = path.join(folder, 'played.json');
  spec.content += `\ntest.afterEach(async ({ page }) => (await import('node:fs')).writeFileSync(${JSON.stringify(stateFile)}, JSON.stringify(await (${finalState})(page))));`;
  const { passed, error } = await runExport('playwright', folder, [spec, ...others], {}, 20_000);
  return passed ? { state: JSON.parse(fs.readFileSync(stateFile)) } : { error };
}

/** The same raw input with no recorder. A page that ends differently even so can judge nobody. */
async function repeats(plain, url, gestures, expected) {
  let state;
  await plain.record(url, async ({ page }) => {
    await page.setViewportSize(expected.view);
    await prepare(page);
    for (const gesture of gestures) await perform(page, gesture);
    state = await finalState(page);
  });
  return isDeepStrictEqual(state, expected.state);
}

function difference(expected, actual) {
  const key = Object.keys(expected).find(name => !isDeepStrictEqual(expected[name], actual[name]));
  const [one, other] = [expected[key], actual[key]].map(value => [value].flat());
  const at = [...one, 0].findIndex((value, index) => value !== other[index]);
  return `${key}: ${JSON.stringify(other[at])?.slice(0, 70)}, not ${JSON.stringify(one[at])?.slice(0, 70)}`;
}

async function trial({ recorder, plain }, name, seed) {
  const url = `http://127.0.0.1:${server.address().port}/${name}`;
  const folder = path.join(out, `${name.replaceAll('/', '-')}-${seed}`);
  fs.mkdirSync(folder);
  const [pick, gestures, expected] = [random(`${seed} ${name} ${seed}`), [], {}];
  const recording = await recorder.record(url, async ({ page }) => {
    await prepare(page);
    expected.view = await page.evaluate('({ width: innerWidth, height: innerHeight })');
    for (let gesture; gestures.length < Number(options.gestures) && (gesture = await chooseGesture(page, pick)); gestures.push(gesture)) await perform(page, gesture);
    // What the judge does to the page is not for the recorder.
    await recorder.send({ operation: 'pause' });
    expected.state = await finalState(page);
  });
  fs.writeFileSync(path.join(folder, 'trial.json'), JSON.stringify({ gestures, expected, test: recording.test }, null, 1));
  if (!gestures.length) return ['unjudged', 'nothing to use'];
  const { error, state, drifts = [] } = await play(recorder, recording, folder);
  steps.played += recording.test.steps.length;
  steps.drifted += drifts.length;
  for (const drift of drifts) console.log(`drift ${name} ${seed}: ${drift}`);
  if (isDeepStrictEqual(state, expected.state)) return ['same'];
  if (!(await repeats(plain, url, gestures, expected))) return ['unjudged', 'the page does not repeat itself'];
  return error ? ['failed', error] : ['silent', difference(expected.state, state)];
}

const out = new URL(`../out/${options.out}-${options.via}`, import.meta.url).pathname;
fs.rmSync(out, { recursive: true, force: true });
fs.mkdirSync(out, { recursive: true });
const count = { same: 0, failed: 0, silent: 0, unjudged: 0 };
const steps = { played: 0, drifted: 0 };
const queue = pages.flatMap(name => options.seeds.split(',').map(seed => [name, seed]));

// Most of a trial's time is the monkey's pauses, so several fit on a core.
await Promise.all(Array.from({ length: Number(options.jobs) }, async () => {
  const browsers = { recorder: await startReenact({ ...options, out }), plain: await startPlain() };
  while (queue.length) {
    const [name, seed] = queue.shift();
    const [outcome, why] = await trial(browsers, name, seed).catch(error => ['unjudged', error.message.split('\n')[0]]);
    count[outcome]++;
    if (why) console.log(`${outcome.toUpperCase()} ${name} ${seed}: ${why}`);
  }
  await Promise.all(Object.values(browsers).map(browser => browser.close()));
}));
console.log(`${steps.drifted} of ${steps.played} steps drifted`);
const judged = count.same + count.failed + count.silent;
console.log(`${count.same} of ${judged} ended the same; ${count.failed} failed, ${count.silent} passed in another state; ${count.unjudged} not judged`);
process.exit(judged > count.unjudged && count.same / judged >= Number(options.needed) && !count.silent ? 0 : 1);
