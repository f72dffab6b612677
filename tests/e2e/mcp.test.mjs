// What an agent sees and does over MCP, in a browser of its own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, test } from 'node:test';
import { serveAgentPages } from '../support/agent-pages.mjs';
import { refOf } from '../support/agent-suite.mjs';
import { sandbox } from '../support/command.mjs';
import { startMcp } from '../support/mcp.mjs';

const cli = sandbox();
const site = await serveAgentPages();
const env = { ...cli.env, DISPLAY: '', WAYLAND_DISPLAY: '' };
const { call, text, refusal, close } = await startMcp(['--launch', '--headless'], { env, cwd: cli.folder });
const opened = [];
afterEach(() => Promise.all(opened.splice(0).map(tabId => call('tabs', { action: 'close', tabId }))));
after(() => close().then(site.close));

async function open(address, more) {
  const outline = await text('tabs', { action: 'open', url: site.origin + address, ...more });
  opened.push(Number(outline.match(/"tabId":(\d+)/)[1]));
  const ref = (...words) => refOf(outline.slice(outline.indexOf('\n')), ...words);
  return { outline, ref, click: words => text('act', { action: 'click', ref: ref(words) }) };
}

async function pictureSize(given) {
  const picture = Buffer.from((await call('screenshot', given)).content[1].data, 'base64');
  return [picture.readUInt32BE(16), picture.readUInt32BE(20)];
}

test('a grid row is one line, and a recording on it acts on the same row again', async () => {
  const { outline, ref } = await open('/01');
  assert.match(outline, /^ "INV-2 Maria" \S+ \| button "Send"/m);
  await text('recording', { action: 'start' });
  await text('act', { action: 'input', ref: ref('Filter'), value: 'Maria' });
  await text('act', { action: 'assert', expected: 'INV-4' });
  assert.match(await refusal('act', { action: 'click', ref: ref('INV-2', 'Send') }), /STALE_REF/);
  assert.match(await text('act', { action: 'click', ref: refOf(await text('snapshot'), 'INV-4', 'Send') }), /sent INV-4/);
  await text('recording', { action: 'stop' });
  const { test: recorded } = JSON.parse(await text('recording', { action: 'get', full: true }));
  recorded.steps.splice(2, 1);
  await text('replay', { test: JSON.stringify(recorded) });
  assert.match(await text('snapshot'), /sent INV-4/);
});

test('an exception, a 500, a slow request and a covered button are each found in two calls', async () => {
  const { outline, click } = await open('/13');
  assert.match(outline, /"httpStatus":200/);
  assert.match(await click('Gift wrap'), /Error in the page: "Uncaught TypeError: Cannot set properties of undefined.*13:5/);
  assert.match(await click('Apply coupon'), /^\{"status":"executed"}\nRequest failed: POST \/api\/coupon\?key=\*\*\* 500$/);
  assert.match(await click('Quote shipping'), /Request still under way: GET \/api\/shipping/);
  assert.match(await text('inspect', { what: 'style' }), /button "Pay" .* is covered by "div.banner \{ position: absolute; z-index: 2/);
  assert.match(await text('inspect', { what: 'network', search: 'api/' }), /\nPOST \S+ 500, \d+ ms\nGET \/api\/shipping /);
  assert.match((await open('/none')).outline, /"httpStatus":404/);
});

test('the console, the requests and the markup have no cookie, token or password', async () => {
  await (await open('/13')).click('Apply coupon');
  const [logged, sent, markup] = await Promise.all(['console', 'network', 'html'].map(what => text('inspect', { what })));
  assert.match(logged, /log "Started with sid=\*\*\*"/);
  assert.match(markup, /<div class="banner"><\/div>/);
  assert.doesNotMatch(logged + sent + markup.replace(/onclick="[^"]*"/g, ''), /-value/);
  const logs = site.put('/logs', `<button onclick="const headers = { authorization: 'Bearer header-token-value' }; fetch('/heard', { headers }); console.log('Sent', JSON.stringify(headers))">Send</button>`);
  await (await open(logs)).click('Send');
  assert.match(await text('inspect', { what: 'console' }), /Sent (?!.*-value).*\*\*\*/);
  site.take();
});

test('style says why an element is hidden, cut off or too wide', async () => {
  const { ref } = await open(site.put('/layout', `<div class=card style="width: 60px; overflow: hidden"><button style="width: 200px">Order</button></div>
    <div id=menu hidden><a href=/>Help</a></div><pre style="width: 3000px">Wide</pre>`));
  assert.match(await text('inspect', { what: 'style', ref: ref('Order'), properties: ['cursor'] }), /size 200 by \d+\n"button \{ cursor: default;.*It is partly cut off by "div.card/s);
  assert.match(await text('inspect', { what: 'style', path: '//a' }), /It is hidden by "div#menu \{ display: none/);
  assert.match(await text('inspect', { what: 'style' }), /"Wide" .* reaches \d+ px past the side/);
});

test('all that takes a click has a ref, and a hint where it has no name', async () => {
  const { click } = await open('/03');
  const clicked = { '+': 'add', 'hint: star': 'star', Prev: 'prev', 'hint: handle': 'handle', 'hint: CancelIcon': 'del', 'Copy link': 'Copy link', ipsum: 'word' };
  for (const [words, name] of Object.entries(clicked)) assert.match(await click(`clickable "${words}"`), new RegExp(`\\+ "Clicked ${name}"`));
  const late = await open(site.put('/late', `<button onclick="const dot = document.createElement('i'); dot.className = 'dot'; dot.style = 'padding: 8px';
    dot.addEventListener('mousedown', () => {}); this.after(dot)">Add</button>`));
  assert.match(await late.click('Add'), /clickable "hint: dot"/);
  const react = await open(site.put('/react', `<p>Text</p><i class=pin style="padding: 8px"></i><script>document.querySelector('i').__reactProps$a1 = { onClick() {} }</script>`));
  assert.match(react.outline, /clickable "hint: pin"/);
});

test('an answer has a new order, a late suggestion, and no address that it has given before', async () => {
  assert.match(await (await open('/04')).click('Sort'), /^\{"status":"executed"}\n.*\n~ "Cleo".*\n~ "Ben".*\n~ "Ada"/);
  const { ref } = await open('/05');
  assert.match(await text('act', { action: 'input', ref: ref('City'), value: 'Sea' }), /\+ button "Seattle"/);
  assert.match(await text('act', { action: 'input', value: 'ttle' }), /= "Seattle"/);
  assert.match(await text('act', { action: 'navigate', path: '/04' }), /^\{"status":"executed","url":"\S+\/04","title":"Reorder","httpStatus":200}/);
});

test("a library's select and slider read as they look, and the select opens", async () => {
  const { outline, click } = await open('/06');
  assert.match(outline, /\ncombobox "Status" .*\ncombobox "Kind" .* = "Select"\nslider "Discount" \S+ = "40"/);
  assert.match(await click('"Kind"'), /\+ "open"/);
});

test('typing that the page refuses fails, and typing that it only formats passes', async () => {
  assert.match(await refusal('act', { action: 'input', ref: (await open('/07')).ref('Count'), value: '6' }), /still holds \\"0\\"/);
  const { ref } = await open(site.put('/fields', `<input aria-label=Short maxlength=3><input aria-label=Phone oninput="value = value.replace(/\\D/g, '').replace(/(...)(.)/, '$1-$2')">
    <input aria-label=Tags oninput="if (value.endsWith(',')) { this.after(value.slice(0, -1)); value = '' }">`));
  assert.match(await refusal('act', { action: 'input', ref: ref('Short'), value: '12345' }), /holds \\"123\\"/);
  await text('act', { steps: [{ action: 'input', ref: ref('Phone'), value: '5551234' }, { action: 'input', ref: ref('Tags'), value: 'red,' }] });
});

test('a choice that the page takes back fails, and one in a list of actions passes', async () => {
  const { ref } = await open(site.put('/choices', `<select aria-label=Size onchange="selectedIndex = 0"><option>S<option>M</select>
    <input type=date aria-label=Day oninput="value = '2027-01-04'"><input type=range aria-label=Share>
    <select aria-label=Actions onchange="o.textContent = 'Done'; selectedIndex = 0"><option>Choose<option>Archive</select><p id=o>`));
  for (const action of ['select', 'input']) assert.match(await refusal('act', { action, ref: ref('Size'), value: 'M' }), /did not keep the choice.*holds \\"S\\"/);
  assert.match(await refusal('act', { action: 'input', ref: ref('Day'), value: '2027-01-02' }), /holds \\"2027-01-04\\"/);
  assert.match(await text('act', { steps: [{ action: 'input', ref: ref('Share'), value: '20' }, { action: 'select', ref: ref('Actions'), value: 'Archive' }] }), /"Done"/);
});

test('a number that loses its point or sign is refused, and so is a blocked key whose text the page has anyway', async () => {
  const { ref } = await open(site.put('/digits', `<input aria-label=Digits oninput="value = value.replace(/\\D/g, '')"><input aria-label=Shut oninput="value = ''"><p>Step 1
    <input aria-label=Amount oninput="value = value.replace('-', '')">`));
  assert.match(await refusal('act', { action: 'input', ref: ref('Amount'), value: '-1.5' }), /holds \\"1\.5\\"/);
  assert.match(await refusal('act', { action: 'input', ref: ref('Digits'), value: '1.5' }), /holds \\"15\\"/);
  assert.match(await refusal('act', { action: 'input', ref: ref('Digits'), value: '-5' }), /holds \\"5\\"/);
  assert.match(await refusal('act', { action: 'input', ref: ref('Shut'), value: '1' }), /did not take/);
});

test('a cookie is masked in the console lines of a page that is opened, and in markup that escapes it', async () => {
  const page = site.put('/cookie', `<p id=shown></p><script>document.cookie = 'sid=k3y&v4lu3-98'; console.log(document.cookie); shown.textContent = document.cookie</script>`);
  const { outline } = await open(page, { captureConsole: true });
  assert.match(outline.split('\n')[0], /"sid=\*\*\*"/);
  assert.match(await text('inspect', { what: 'html' }), /sid=\*\*\*/);
});

test('a long value is whole within its field, and a long page comes in pages and can be searched', async () => {
  assert.match(await text('snapshot', { within: (await open('/08')).ref('Notes') }), /word LAST"$/);
  const rows = Array.from({ length: 2000 }, (_, at) => `<tr><td>Order ${at}<td>Customer ${at}<td><button>Open</button>`);
  const { outline } = await open(site.put('/long', `<table>${rows.join('')}</table>`));
  const pages = Number(outline.match(/"pages":(\d+)/)[1]);
  assert.ok(outline.length < 40_000 && pages > 2);
  assert.match(await text('snapshot', { page: pages }), /Order 1999/);
  assert.match(await text('snapshot', { search: 'customer 1234' }), /}\ntable .*\n "Order 1234".*button "Open" \S+$/);
  assert.match(await refusal('snapshot', { page: pages + 1 }), /There is no page/);
});

test('a removed element is hidden, a text is checked by its ref or in the page, and a recording keeps all three', async () => {
  const { ref, click } = await open('/09');
  await text('recording', { action: 'start' });
  assert.match(await refusal('act', { action: 'assert', assertionType: 'hidden', ref: ref('Left'), timeoutMs: 200 }), /It is visible/);
  const total = refOf(await click('"Go"'), 'Total');
  for (const check of [{ assertionType: 'hidden', ref: ref('"Go"') }, { expected: 'Total: 12' }, { assertionType: 'equals', ref: total, expected: 'Total: 12' }]) {
    assert.equal(await text('act', { action: 'assert', ...check }), '{"status":"passed"}');
  }
  await text('recording', { action: 'stop' });
  assert.match(await text('replay'), /"status":"passed","steps":5/);
});

test('an XPath with two matches gives both their refs, and an unknown argument is refused by name', async () => {
  await open('/10');
  const answer = await refusal('act', { action: 'click', path: '//*[text()="Copy"]' });
  assert.match(answer, /within 0.5 s.*Candidates:\n"Copy" \S+ in "Press Copy below"\nbutton "Copy"/s);
  await text('act', { action: 'click', ref: refOf(answer, 'button "Copy"') });
  const canvas = (await open('/11')).ref('canvas');
  assert.match(await refusal('act', { action: 'click', ref: canvas, x: 5, y: 6 }), /^click takes no argument x, y\. .*offset/);
  assert.match(await text('act', { action: 'click', ref: canvas, offset: { x: 5, y: 6 }, value: null }), /"5,6"/);
});

test("a download is told, and a project's file can be uploaded", async () => {
  const { ref, click } = await open('/12');
  assert.match(await click('"Get"'), /Download of "a.txt": complete, at ".*a.txt"/);
  assert.match(await text('act', { action: 'upload', ref: ref('Photo'), files: [{ path: cli.write('me.png', 'x') }] }), /\+ "me.png"/);
  assert.match(await refusal('act', { action: 'upload', ref: ref('Photo'), files: [{ path: '../me.png' }] }), /is outside/);
});

test('a batch ticks eleven boxes in one call, and stops at its first failure', async () => {
  const boxes = Array.from({ length: 11 }, (_, at) => `<p><label><input type=checkbox onchange="fetch('/heard?what=${at}')"> Box ${at}.</label>`);
  const { ref } = await open(site.put('/boxes', boxes.join('')));
  const ticks = value => boxes.map((_, at) => ({ action: 'check', ref: ref(`Box ${at}.`), value }));
  assert.match(await text('act', { steps: ticks('true') }), /"done":11,"steps":11/);
  assert.equal(site.take().length, 11);
  assert.match(await refusal('act', { steps: ticks(false).with(2, { action: 'click', path: '//nav', timeoutMs: 200 }) }), /"done":2,"steps":11.*Step 3: could not/);
  assert.deepEqual(site.take().sort(), ['0', '1']);
});

test('a tab keeps its viewport, scrolls to a position, and is pictured in CSS pixels', async () => {
  const { ref } = await open(site.put('/tall', `<body style="margin: 0" onscroll="o.textContent = 'At ' + scrollY"><p id=o style="position: fixed">Top</p>
    <div style="height: 3000px"></div><button style="width: 90px; height: 40px; display: block">End</button>`), { width: 400, height: 300 });
  assert.deepEqual(await pictureSize(), [400, 300]);
  assert.match(await text('act', { action: 'scroll', y: 700 }), /At 700/);
  assert.deepEqual(await pictureSize({ ref: ref('End') }), [90, 40]);
  assert.equal((await pictureSize({ fullPage: true }))[1], 3040);
  await text('tabs', { action: 'resize', width: 4000, height: 1000 });
  assert.deepEqual(await pictureSize(), [2000, 500]);
});

test('with no display the browser is headless and says so, and one that cannot start is named in each answer', async t => {
  const [windowed, broken] = await Promise.all([[], ['--chrome', '/bin/false']].map(flags => startMcp(['--launch', ...flags], { env })));
  t.after(() => Promise.all([windowed.close(), broken.close()]));
  assert.ok(JSON.stringify(await broken.client.listTools()).length < 12_000);
  assert.match(await broken.refusal('snapshot'), /cannot use \/bin\/false/);
  assert.match(await windowed.refusal('snapshot'), /Open one with the tabs tool.*There is no display/s);
});

test('initialize and the list of tools are answered while the browser has not started', async t => {
  const waiting = path.join(cli.folder, cli.write('waiting', '#!/bin/sh\nexec cat <&3 >/dev/null'));
  fs.chmodSync(waiting, 0o755);
  const slow = await startMcp(['--launch', '--chrome', waiting], { env });
  t.after(slow.close);
  assert.ok((await slow.client.listTools()).tools.length > 5);
  await assert.rejects(slow.call('snapshot', {}, { timeout: 300 }), /timed out/);
});
