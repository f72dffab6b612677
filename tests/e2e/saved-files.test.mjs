// What downloads and the command's files do to the files that are there already.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { BINARY, sandbox } from '../support/command.mjs';
import { launch, outFolder } from '../support/extension.mjs';

const cli = sandbox();
const [profile, downloads] = ['saving-profile', 'saving-downloads'].map(outFolder);
fs.mkdirSync(path.join(profile, 'Default'));
fs.writeFileSync(path.join(profile, 'Default/Preferences'), JSON.stringify({ download: { default_directory: downloads } }));
const browser = await launch({ profile });
after(() => browser.close());
// Playwright's own handling of downloads would take the place of Chrome's choice of names.
await (await browser.context.newCDPSession(browser.control)).send('Browser.setDownloadBehavior', { behavior: 'default' });

const opening = (page, more) => ({ title: 'Log in', base_url: 'http://app.test', steps: [{ action: 'navigate', path: page }], ...more });
const uploading = text => ({ title: 'Send', steps: [{ action: 'upload', path: '//input', files: [{ name: 'cv.txt', content: btoa(text) }] }] });
const filesIn = folder => fs.readdirSync(folder, { recursive: true }).filter(name => fs.statSync(path.join(folder, name)).isFile()).sort();
const downloaded = name => fs.readFileSync(path.join(downloads, name), 'utf8');

async function download(saved, format) {
  await browser.send({ operation: 'load', test: saved });
  return (await browser.send({ operation: 'save', format })).files;
}

/** The paths that the command printed, and its warnings. */
async function written(...args) {
  const { code, stdout, stderr } = await cli.run(args);
  assert.equal(code, 0, stderr);
  return { paths: stdout.trim().split('\n'), stderr };
}

test('a second download of a checklist leaves the first one and its results', async () => {
  assert.deepEqual(await download(opening('/a', { tags: ['list'] }), 'manual'), ['log-in.md', 'log-in.csv']);
  fs.appendFileSync(path.join(downloads, 'log-in.csv'), 'Passed');
  assert.deepEqual((await browser.send({ operation: 'save', format: 'manual' })).files, ['log-in (1).md', 'log-in (1).csv']);
  assert.match(downloaded('log-in.csv'), /Passed$/);

  const suite = async () => (await browser.send({ operation: 'exportSuite', tags: ['list'], format: 'manual', save: true })).files;
  const [, first] = await suite();
  fs.appendFileSync(path.join(downloads, first), 'Passed');
  const [, second] = await suite();
  assert.equal(second, first.replace('/', '-2/'));
  assert.deepEqual([first, second].map(name => downloaded(name).endsWith('Passed')), [true, false]);
});

test('a download whose files find each other by name goes into a new folder if one of the names is taken', async () => {
  assert.deepEqual(await download(uploading('first'), 'playwright'), ['send.spec.ts', 'send-files/1/cv.txt']);
  assert.deepEqual(await download(uploading('second'), 'robot'), ['send-2/send.robot', 'send-2/send-files/1/cv.txt']);
  await download(uploading('third'), 'robot');
  const all = filesIn(downloads).filter(name => name.startsWith('send'));
  assert.deepEqual(all.filter(name => !name.endsWith('.txt')), ['send-2/send.robot', 'send-3/send.robot', 'send.spec.ts']);
  assert.deepEqual(all.filter(name => name.endsWith('.txt')).map(downloaded), ['second', 'third', 'first']);
});

test('export --out keeps two tests with one title apart, and refreshes each', async () => {
  const exported = (file, content) => written('export', cli.write(file, content), '--out', 'two');
  assert.deepEqual((await exported('a.json', opening('/a'))).paths, ['two/log-in.spec.ts']);
  const other = await exported('b.json', opening('/b'));
  assert.deepEqual(other.paths, ['two/log-in-2.spec.ts']);
  assert.match(other.stderr, /belongs to the test in \.\.\/a\.json, so this export is named log-in-2/);
  await exported('b.json', opening('/b-again'));
  await exported('a.json', opening('/a-again'));
  const opened = ['log-in', 'log-in-2'].map(name => cli.read(`two/${name}.spec.ts`).match(/\/\w-again/)?.[0]);
  assert.deepEqual(opened, ['/a-again', '/b-again']);
});

test('a test with an id is followed when its file moves, and told from a copy and from another test in its file', async () => {
  const exported = async (file, id) => (await written('export', cli.write(file, opening('/', { id })), '--out', 'ids')).paths[0];
  await exported('old.json', 'test-1');
  fs.rmSync(path.join(cli.folder, 'old.json'));
  assert.equal(await exported('moved.json', 'test-1'), 'ids/log-in.spec.ts');
  assert.equal(await exported('copy.json', 'test-1'), 'ids/log-in-2.spec.ts');
  assert.equal(await exported('moved.json', 'test-2'), 'ids/log-in-3.spec.ts');
});

test('a script from before the folder had a manifest is refreshed', async () => {
  cli.write('earlier/log-in.spec.ts', 'old');
  await written('export', cli.write('earlier.json', opening('/new')), '--out', 'earlier');
  assert.match(cli.read('earlier/log-in.spec.ts'), /\/new/);
});

for (const command of ['export', 'suite']) {
  test(`${command} --out refreshes a blank checklist, and keeps one that is filled in`, async () => {
    const exported = page => written(command, cli.write('list.json', opening(page)), '--format', 'manual', '--out', `lists-${command}`);
    const { paths } = await exported('/first');
    assert.deepEqual((await exported('/second')).paths, paths);
    const filled = cli.read(paths[1]).replace(',,,', ',Passed,,');
    assert.match(filled, /second.*Passed/);
    cli.write(paths[1], filled);
    const third = await exported('/third');
    assert.deepEqual(third.paths, paths.map(name => name.replace('log-in', 'log-in-2')));
    assert.match(third.stderr, /log-in\.csv has been changed, and is kept/);
    assert.equal(cli.read(paths[1]), filled);
  });
}

test('a write that runs out of room leaves the files as they were', async () => {
  // Past the limit on a file's size a write fails part of the way, as on a full disk.
  const cramped = (...args) => spawnSync('sh', ['-c', 'trap "" XFSZ; ulimit -f 4; exec "$@"', 'sh', BINARY, ...args], { cwd: cli.folder, env: cli.env, encoding: 'utf8' });
  const large = 'x'.repeat(20_000);
  await written('export', cli.write('send.json', uploading('small')), '--out', 'full');
  cli.write('full/page.html', 'old');
  cli.write('full/report.html', 'old');
  const contents = () => filesIn(path.join(cli.folder, 'full')).map(name => [name, cli.read(`full/${name}`)]);
  const before = contents();
  cli.write('send.json', { ...uploading(large), intent: 'changed' });
  const unplayable = cli.write('unplayable.json', { title: large, steps: [{ action: 'navigate', path: '{{NOT_GIVEN}}' }] });
  const commands = [
    ['export', 'send.json', '--out', 'full'],
    ['suite', 'send.json', '--out', 'full'],
    ['import', 'send.json', '--out', 'full'],
    ['fixture', '--name', large, '--out', 'full/page.html'],
    ['run', unplayable, '--html', 'full/report.html'],
    ['run', unplayable, '--junit', 'full/junit.xml'],
  ];
  for (const args of commands) {
    const { status, stderr } = cramped(...args);
    assert.deepEqual([status, /cannot write full/.test(stderr)], [2, true], stderr);
    assert.deepEqual(contents(), before, args[0]);
  }
});

test('a file can still be standard output', async () => {
  const { stdout, stderr } = spawnSync('sh', ['-c', '"$0" fixture --out /dev/stdout | cat', BINARY], { encoding: 'utf8' });
  assert.match(stdout, /<html/, stderr);
});
