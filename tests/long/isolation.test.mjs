// A browser plays many tests of a run. Each must start as in a new profile, or with just what the login left.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { click, go, says, serveApp } from '../support/app.mjs';
import { sandbox } from '../support/command.mjs';

const cli = sandbox();
const STORES = `const done = request => new Promise(resolve => (request.onsuccess = () => resolve(request.result)));
  async function notes() {
    const opening = indexedDB.open('app', 3);
    opening.onupgradeneeded = () => opening.result.createObjectStore('notes', { keyPath: 'id' }).createIndex('by', 'by');
    return (await done(opening)).transaction('notes', 'readwrite').objectStore('notes');
  }
  async function leave(mark) {
    document.cookie = mark + '=1';
    localStorage[mark] = sessionStorage[mark] = 1;
    await done((await notes()).put({ id: mark, by: ['kim'] }));
  }
  async function found() {
    const stored = (await indexedDB.databases()).length ? await done((await notes()).index('by').getAllKeys()) : [];
    const files = await Array.fromAsync((await navigator.storage.getDirectory()).keys());
    const workers = (await navigator.serviceWorker.getRegistrations()).map(() => 'worker');
    const lists = [Object.keys(localStorage), Object.keys(sessionStorage), stored, await caches.keys(), files, workers];
    return [document.cookie, ...lists.map(list => list.sort().join('+'))].join('|');
  }`;
const app = await serveApp({
  '/worker.js': { headers: { 'content-type': 'text/javascript' }, body: 'onfetch = () => {}' },
  '/cached': { headers: { 'cache-control': 'max-age=9999' }, body: '' },
  '/seen': '',
  '/frame': `<script>${STORES} found().then(text => fetch('/seen', { method: 'POST', body: 'frame ' + text })).then(() => leave('framed')).then(() => parent.postMessage(1, '*'))</script>`,
  '/popup': '<script>new BroadcastChannel("tabs").onmessage = () => fetch("/seen", { method: "POST", body: "a tab is left" })</script>',
  '/messy': () => `<button>Litter</button><p></p><script>${STORES}
    new BroadcastChannel('tabs').postMessage(1);
    const framed = new Promise(resolve => (onmessage = resolve));
    const before = found().then(text => fetch('/seen', { method: 'POST', body: [text, history.length].join(' ') }));
    onbeforeunload = event => event.preventDefault();
    document.querySelector('button').onclick = async () => {
      open('/popup', '', 'popup');
      await before;
      document.body.append(Object.assign(document.createElement('iframe'), { src: '${app.otherOrigin}/frame' }));
      await Promise.all([leave('litter'), framed, fetch('/cached'), caches.open('shell'), navigator.serviceWorker.register('/worker.js'),
        navigator.storage.getDirectory().then(root => root.getFileHandle('draft', { create: true }))]);
      document.querySelector('p').append('Done');
    };</script>`,
  '/asking': `<button>Notify</button><p></p><script>const before = Notification.permission;
    document.querySelector('button').onclick = async () => document.querySelector('p').append(before + ' ' + (await Notification.requestPermission(), Notification.permission))</script>`,
  '/alone': () => `<style>button { width: 100%; height: 90vh }</style><button>Litter</button><p></p><script>${STORES}
    const seen = () => [name, history.length, document.referrer, innerWidth, navigator.language, document.querySelector('button').matches(':hover')];
    new Promise(resolve => setTimeout(resolve, 100)).then(found).then(text => fetch('/seen', { method: 'POST', body: [text, ...seen()] })).then(() => document.querySelector('p').append('Ready'));
    onbeforeunload = event => event.preventDefault();
    onpagehide = () => (name = document.cookie = localStorage.gone = sessionStorage.gone = 'gone=1');
    document.querySelector('button').onclick = async () => {
      history.pushState(1, '', '#deeper');
      await Promise.all([leave('litter'), fetch('/cached'), navigator.serviceWorker.register('/worker.js')]);
      document.querySelector('p').append('Done');
    };</script>`,
  '/late': async () => (await sleep(1500), { status: 204, headers: { 'set-cookie': 'late=1' } }),
  '/leaving': `<p>Bye</p><script>navigator.sendBeacon('/late')</script>`,
  '/session': (_, body) => (body === 'plum-Tiger-88' ? { headers: { 'set-cookie': 'sid=s3ss10n-1d-77; HttpOnly' } } : { status: 401 }),
  '/login': `<input type="password"><button>Log in</button><p></p><script>${STORES}
    document.querySelector('button').onclick = async () => {
      if ((await fetch('/session', { method: 'POST', body: document.querySelector('input').value })).ok) await leave('login'), document.querySelector('p').append('In');
    };</script>`,
  '/inside': `<p></p><script>${STORES} found().then(text => fetch('/seen', { method: 'POST', body: text })).then(() => leave('test')).then(() => document.querySelector('p').append('Done'))</script>`,
});
after(app.close);
const write = (name, steps, more) => cli.write(`${name}.reenact.json`, { title: name.split('/').pop(), base_url: app.origin, ...more, steps });
const launches = ({ stderr }) => stderr.match(/ as process /g).length;
const secret = { more: { PASSWORD: 'plum-Tiger-88' } };

test('in one browser, no test sees the storage, workers, cache or tabs of the one before', async () => {
  const ran = await cli.run(['run', write('messy', [go('/messy'), click('Litter'), says('Done')]), '--repeat', '5', '--jobs', '1', '--verbose']);
  assert.deepEqual([ran.code, launches(ran)], [0, 1], ran.stdout + ran.stderr);
  const seen = app.take('/seen').map(request => request.body);
  assert.match(seen[0], /^\|{6} \d$/);
  assert.deepEqual(seen, Array(5).fill([seen[0], 'frame ||||||']).flat());
  assert.equal(app.take('/cached').length, 5);
});

test('a test that gets the tab of the one before finds nothing of it there', async () => {
  const visit = origin => [go(`${origin}/alone`), says('Ready'), click('Litter'), says('ReadyDone')];
  const steps = [...visit(app.origin), ...visit(app.otherOrigin)];
  write('alone/a', steps);
  write('alone/b', steps, { format: 2, viewport: { width: 500, height: 500 }, emulate: { locale: 'de-DE' } });
  write('alone/c', steps);
  const ran = await cli.run(['run', 'alone', '--jobs', '1', '--verbose']);
  assert.deepEqual([ran.code, launches(ran), app.take('/cached').length], [0, 1, 6], ran.stdout);
  const seen = app.take('/seen').map(request => request.body);
  assert.match(seen[0], /^\|{6},,2,,1280,/);
  assert.deepEqual([seen.length, seen.slice(4)], [6, seen.slice(0, 2)]);
});

test('a test may close its only tab', async () => {
  const closing = write('closing', [go('/seen'), { action: 'tab', value: 'close', tab: 0 }]);
  const ran = await cli.run(['run', closing, '--repeat', '2', '--jobs', '1', '--verbose']);
  assert.deepEqual([ran.code, launches(ran), app.take('/seen').length], [0, 1, 2], ran.stdout);
});

test('a permission that one test was refused is open again for the next', async () => {
  const { code, stdout } = await cli.run(['run', write('asking', [go('/asking'), click('Notify'), says('default denied')]), '--repeat', '2', '--jobs', '1']);
  assert.equal(code, 0, stdout);
});

test("an answer that comes after a test's end sets no cookie for the next", async () => {
  write('late/a', [go('/leaving'), says('Bye')]);
  write('late/b', [go('/seen'), { action: 'wait', ms: 1500 }, go('/inside'), says('Done')]);
  const { code, stdout } = await cli.run(['run', 'late', '--jobs', '1']);
  assert.equal(code, 0, stdout);
  assert.deepEqual(app.take('/seen').map(request => request.cookie), [undefined, undefined]);
});

test('the login runs once, and every other test starts from its cookies and storage alone', async () => {
  cli.write('reenact.config.json', { tests: 'suite', login: 'suite/login.reenact.json' });
  write('suite/login', [go('/login'), { action: 'input', path: '//input', value: '{{PASSWORD}}' }, click('Log in'), says('In')]);
  for (const name of 'abcd') write(`suite/${name}`, [go('/inside'), says('Done')]);
  write('suite/out', [go('/inside'), says('Done')], { format: 2, login: false });
  const { code, stdout } = await cli.run(['run', '--jobs', '2'], secret);
  assert.deepEqual([code, stdout.match(/^login /gm).length, /\n5 passed in/.test(stdout), app.take('/session').length], [0, 1, true, 1], stdout);
  const seen = app.take('/seen').map(({ body, cookie }) => `${body} ${cookie}`).sort();
  assert.deepEqual(seen, [...Array(4).fill('login=1|login|login|login||| sid=s3ss10n-1d-77; login=1'), '|||||| undefined']);
});

test('a login that fails leaves its tests not run, but not one that starts logged out', async () => {
  const { code, stdout } = await cli.run(['run', '--timeout', '2500', '--json', 'out.json'], { more: { PASSWORD: 'wrong-Guess-1' } });
  assert.deepEqual([code, /POST \S+\/session: 401[^]*1 passed, 1 failed, 4 not run in/.test(stdout)], [1, true], stdout);
  assert.equal(JSON.parse(cli.read('out.json')).tests[1].reason, "The project's login failed.");
  assert.deepEqual([app.take('/seen').length, app.take('/session').length], [1, 1]);
});

test('a saved storage state is private, and stands in for the login', async () => {
  assert.equal((await cli.run(['run', 'suite/login.reenact.json', '--save-storage-state', 'auth.json'], secret)).code, 0);
  assert.equal(fs.statSync(`${cli.folder}/auth.json`).mode & 0o077, 0);
  const { code, stdout } = await cli.run(['run', 'suite/a.reenact.json', '--storage-state', 'auth.json']);
  assert.deepEqual([code, app.take('/session').length, app.take('/seen')[0].body], [0, 1, 'login=1|login|login|login|||'], stdout);
});
