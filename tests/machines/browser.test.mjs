// A person's own browser: started plainly, with a password manager, zoomed, or on a Mac.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { User } from '../gauntlet/user.mjs';
import { serveAgentPages } from '../support/agent-pages.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { serveLogin } from '../support/login.mjs';

const HTTPS_FIRST = ['--enable-features=HttpsFirstBalancedModeAutoEnable', '--host-resolver-rules=MAP staging.example.com 127.0.0.1'];
const [browser, site, login] = await Promise.all([launch({ plain: true, flags: HTTPS_FIRST }), serveAgentPages(), serveLogin('plum-Tiger-88')]);
afterEach(() => browser.closeTabs());
after(() => Promise.all([browser.close(), site.close(), login.close()]));
const variables = { PASSWORD: login.password };

/** An extension that puts a menu under a field some time after that gets the focus, in a closed shadow root. */
function passwordManager() {
  const folder = outFolder('password-manager');
  const matches = ['http://*/*'];
  const manifest = { manifest_version: 3, name: 'Manager', version: '1', content_scripts: [{ matches, js: ['menu.js'] }], web_accessible_resources: [{ resources: ['menu.html'], matches }] };
  const menu = () => addEventListener('focusin', ({ target }) => target.matches('input') && setTimeout(() => {
    const { left, bottom } = target.getBoundingClientRect();
    const host = document.querySelector('#manager') ?? document.body.appendChild(Object.assign(document.createElement('div'), { id: 'manager' }));
    host.replaceWith(host.cloneNode());
    const frame = Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('menu.html') });
    frame.style = `position: fixed; left: ${left + 150}px; top: ${bottom - 30}px; width: 500px`;
    document.querySelector('#manager').attachShadow({ mode: 'closed' }).append(frame);
  }, Number(location.hash.slice(1))));
  const files = { 'manifest.json': JSON.stringify(manifest), 'menu.html': 'Saved passwords', 'menu.js': `(${menu})()` };
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);
  return folder;
}

test('a login works wherever a password manager adds its frame, by a click and by Enter, and the result says how', async t => {
  const managed = await launch({ plain: true, alongside: [passwordManager()] });
  t.after(managed.close);
  const notes = [];
  for (const submit of [user => user.click('button'), user => user.page.keyboard.press('Enter')]) {
    const { test: recorded } = await browser.recordOn(login.origin, async (user, page) => {
      await user.fill('[name=username]', 'kim');
      await user.fill('[name=password]', login.password);
      await submit(user);
      await page.getByText('Welcome').waitFor();
    });
    login.take();
    for (const delay of [0, 5, 10, 20, 30, 45, 60, 80, 110, 150, 200, 250]) {
      recorded.steps[0].path = `/#${delay}`;
      notes.push(...((await managed.pass(recorded, { variables, closeTabs: true })).notes ?? []));
      assert.deepEqual(login.take(), [login.password], `after ${delay} ms`);
    }
  }
  assert.match(notes.join(), /was played by DOM events.*not at the recorded viewport.*password manager/);
});

test("a test's mocks and clock hold again once such a frame has gone, and no page loads without them", async t => {
  const managed = await launch({ plain: true, alongside: [passwordManager()] });
  t.after(managed.close);
  const path = site.put('/mocked', `<input onfocus="if (!location.search) setTimeout(() => manager.remove(), 700)"><p></p>
    <button onclick="fetch('/heard?what=real').then(() => (document.querySelector('p').textContent = new Date().getFullYear()))">Send</button>`);
  const start = query => [{ action: 'mock', path: '**/heard*', status: 200 }, { action: 'navigate', path: `${path}${query}#300` }, { action: 'click', path: '//input' }, { action: 'wait', ms: 1500 }];
  const testOf = steps => ({ format: 2, base_url: site.origin, emulate: { clock: '2020-06-01T12:00:00Z' }, steps });
  await managed.pass(testOf([...start(''), { action: 'click', path: '//button' }, { action: 'assert', assertionType: 'equals', path: '//p', expected: '2020' }]));
  for (const step of [{ action: 'reload' }, { action: 'navigate', path }]) {
    const { run } = await managed.send({ operation: 'replay', test: testOf([...start('?stays'), step]) });
    assert.match(run.steps.at(-1).error.message, /mocks and headers do not hold/);
  }
  assert.deepEqual(site.take(), []);
});

test('a page that is zoomed replays as wide as it was recorded', async () => {
  const url = site.origin + site.put('/zoom', `<button onclick="fetch('/heard?what=' + innerWidth)">Measure</button>`);
  const tabId = await browser.tabOf(await browser.open(url));
  await browser.control.evaluate(id => chrome.tabs.setZoom(id, 1.5), tabId);
  const { test: recorded } = await browser.recordOn(url, user => user.click('button'));
  // Chrome's events of a load come in either order.
  for (let run = 0; run < 10; run++) await browser.pass(recorded, { closeTabs: true });
  await browser.control.evaluate(id => chrome.tabs.setZoom(id, 0), tabId);
  await browser.pass(recorded);
  assert.ok(recorded.viewport.width < 900);
  assert.deepEqual(site.take(), Array(12).fill(`${recorded.viewport.width}`));
});

test("a Mac's Command is this system's Control in a replay and in each export, and its Control-click is a right click", async () => {
  const url = site.origin + site.put('/keys', `<button>Row</button><script>
    const command = navigator.platform.startsWith('Mac') ? 'metaKey' : 'ctrlKey', tell = what => { const request = new XMLHttpRequest(); request.open('GET', '/heard?what=' + what, false); request.send(); };
    onkeydown = event => { if (event[command] && event.key === 'b') tell('bold'); };
    onclick = event => event[command] && tell('select');
    oncontextmenu = event => { event.preventDefault(); tell('menu'); };</script>`);
  const page = await browser.context.newPage();
  const mac = await browser.context.newCDPSession(page);
  await mac.send('Emulation.setUserAgentOverride', { userAgent: 'Mozilla/5.0 (Macintosh)', platform: 'MacIntel' });
  await page.goto(url);
  await browser.send({ operation: 'record', tabId: await browser.tabOf(page) });
  const user = new User(page);
  await user.click('button', { holding: 'Meta' });
  await page.keyboard.press('Meta+b');
  await user.click('button', { holding: 'Control' });
  const { test: recorded } = await browser.send({ operation: 'stop' });
  assert.deepEqual((await browser.sentences()).slice(1), ['ControlOrMeta+Click Row', 'Press ControlOrMeta+b in Row', 'Right-click Row']);
  site.take();
  await browser.pass(recorded);
  assert.deepEqual(site.take(), ['select', 'bold', 'menu']);
  for (const format of ['playwright', 'playwright-python', 'selenium', 'robot', 'puppeteer', 'devtools', 'cypress']) {
    const { files, warnings } = await browser.exportTest(recorded, format);
    assert.equal(/no name for the command key/.test(warnings), format === 'devtools', format);
    const { passed, error } = await runExport(format, outFolder('command-key'), files);
    assert.ok(passed, `${format}: ${error}`);
    assert.deepEqual(site.take(), format === 'cypress' ? [] : ['select', 'bold', 'menu'], format);
  }
  recorded.steps[2].value = 'Meta+b';
  delete recorded.steps[2].effect;
  assert.match((await browser.pass(recorded)).notes.join(), /holds Meta, which is not the command key here/);
  site.take();
});

test("a Mac's Command-arrows, undo and redo edit a text", async () => {
  const path = site.put('/text', `<textarea oninput="fetch('/heard?what=' + value)">bc</textarea>`);
  const keys = ['Meta+ArrowRight', 'd', 'Meta+ArrowLeft', 'a', 'Meta+z', 'Meta+Shift+z'];
  await browser.pass({ base_url: site.origin, steps: [{ action: 'navigate', path }, ...keys.map(value => ({ action: 'press', path: '//textarea', value })), { action: 'wait', ms: 300 }] });
  assert.deepEqual(site.take().sort(), ['abcd', 'abcd', 'bcd', 'bcd']);
});

test('a reload after a POST sends the form again', async () => {
  const given = login.test('Reload');
  await browser.pass({ ...given, steps: [...given.steps, { action: 'reload' }] }, { variables });
  await eventually(() => login.take().length === 2, 'the form was sent twice');
});

test("under HTTPS by default, a plain site that Chrome warns of is named as that", async () => {
  const { run } = await browser.send({ operation: 'replay', test: { steps: [{ action: 'navigate', path: 'http://staging.example.com/' }] } });
  assert.match(run.steps[0].error.message, /has no HTTPS.*Continue to site/);
});
