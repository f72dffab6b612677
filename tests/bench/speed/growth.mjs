// How time and memory grow with ten times the input. Ten would be linear.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { BINARY } from '../../support/command.mjs';
import { outFolder } from '../../support/extension.mjs';
import { stopwatch } from './describe.mjs';
import { inTurns, median, timed, under } from './measure.mjs';
import { form, table } from './pages.mjs';

/** Linear, with a fifth more for the noise of a busy machine. */
const MOST = 12;

async function* compare(work, usual, measure) {
  const results = await inTurns(3, { usual: () => measure(usual), large: () => measure(10 * usual) });
  for (const cost of ['time', 'memory']) {
    const [small, large] = [results.usual, results.large].map(all => median(all.map(result => result[cost])));
    yield under(`${work}: growth in ${cost}`, large / small, MOST, '×');
  }
}

/** Memory is the size of the content script's wasm memory, which never shrinks, and of the page's JavaScript heap. */
function inPage({ browser, site }, request, check) {
  return async elements => {
    const page = await browser.open(site.put('/table', table(elements, true)));
    const ask = await stopwatch(browser, await browser.tabOf(page), 'content.js');
    const { ms, reply, bytes } = await ask(request);
    check(reply.Ok, elements * 0.4);
    const { usedSize } = await (await browser.context.newCDPSession(page)).send('Runtime.getHeapUsage');
    await page.close();
    return { time: ms, memory: bytes + usedSize };
  };
}

/** Memory is the process's peak, as the system counts it. */
function byCommand(cwd, content, ...args) {
  const peak = 'import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)';
  return async steps => {
    fs.writeFileSync(`${cwd}/input`, JSON.stringify(content(steps)));
    let output;
    const time = await timed(async () => (output = await promisify(execFile)('python3', ['-S', '-c', peak, BINARY, ...args, 'input', '--out', 'out'], { cwd })));
    fs.rmSync(`${cwd}/out`, { recursive: true });
    return { time, memory: Number(output.stdout.trim().split('\n').at(-1)) };
  };
}

export default async function* growth(context) {
  const { browser, site } = context;
  const ranking = (await browser.send({ operation: 'settings' })).settings.locators;
  yield* compare('Scan, 2k to 20k elements', 2000,
    inPage(context, { scan: { ranking, limit: 10_000, highlight_ms: 0 } }, (controls, expected) => assert.equal(controls.length, expected)));
  yield* compare('Snapshot, 2k to 20k elements', 2000,
    inPage(context, { outline: { prefix: 'a', subject: 'document' } }, ({ lines }, controls) => assert.ok(lines.length >= controls / 4)));

  const { test } = await browser.recordOn(site.put('/form', form.html), form.fill);
  const cwd = outFolder('bench-growth');
  /** Each step on an element of its own, so that no name repeats. */
  const step = at => JSON.parse(JSON.stringify(test.steps[1]).replaceAll('First name', `Field ${at}`));
  const recording = steps => ({ ...test, steps: [test.steps[0], ...Array.from({ length: steps - 1 }, (_, at) => step(at))] });
  yield* compare('Export, 1k to 10k steps', 1000, byCommand(cwd, recording, 'export', '--format', 'playwright', '--page-objects'));
  const project = steps => ({ version: '2.0', url: site.origin, tests: [{ id: 'a', name: 'Long',
    commands: Array.from({ length: steps }, (_, at) => ({ id: `${at}`, command: 'type', target: `id=field${at}`, targets: [[`name=field${at}`, 'name']], value: `Value ${at}` })) }] });
  yield* compare('Import, 1k to 10k commands', 1000, byCommand(cwd, project, 'import'));
}
