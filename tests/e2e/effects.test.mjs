// A step's effect, against an app that keeps data and can be broken or slowed. Each flow is judged by that data.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, beforeEach, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertAccessible } from '../support/accessibility.mjs';
import { sandbox } from '../support/command.mjs';
import { outFolder } from '../support/extension.mjs';
import { unfold } from '../support/screens.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const cli = sandbox();
const shots = outFolder('effects');
const HEALTHY = { handler: 'archive()', status: 200, delay: 30, message: 'Archived' };
const ITEMS = ['Chair', 'Lamp', 'Desk'];
let app, archived;
beforeEach(() => {
  app = { ...HEALTHY };
  archived = [];
});

// It has a clock, a poll and a long poll, none of which is any step's doing.
const page = () => `<!doctype html><title>Stock</title><body style="margin: 40px"><p id="clock"></p>
  <input aria-label="Search" oninput="search(this.value)"> <button onclick="${app.handler}">Archive shown</button>
  <p role="status"></p><ul>${ITEMS.map(item => `<li>${item}</li>`).join('')}</ul>
  <script>let shown = ${JSON.stringify(ITEMS)};
  async function search(text) {
    shown = await (await fetch('/search?q=' + text)).json();
    document.querySelector('ul').innerHTML = shown.map(item => '<li>' + item).join('');
  }
  async function archive() {
    await fetch('/archive', { method: 'POST', body: JSON.stringify(shown) });
    document.querySelector('[role=status]').textContent = '${app.message}';
  }
  setInterval(() => clock.textContent = Date.now(), 300);
  fetch('/ping');
  setInterval(() => fetch('/ping'), 400);
  fetch('/news');</script>`;
const server = http.createServer(async (request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://site');
  if (pathname === '/news') return;
  if (pathname === '/search' || pathname === '/archive') await sleep(app.delay);
  if (pathname === '/search') return response.end(JSON.stringify(ITEMS.filter(item => item.includes(searchParams.get('q')))));
  if (pathname !== '/archive') return response.writeHead(200, { 'content-type': 'text/html' }).end(pathname === '/' ? page() : '');
  if (app.status === 200) archived.push(...JSON.parse(Buffer.concat(await request.toArray())));
  response.writeHead(app.status).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());

app = { ...HEALTHY };
archived = [];
const { test: recorded } = await browser.recordOn(`http://127.0.0.1:${server.address().port}/`, async user => {
  await user.wait(2000);
  await user.fill('input', 'L');
  await user.wait();
  await user.click('button');
  await user.wait();
});
const replay = async (file, options) => (await browser.send({ operation: 'replay', test: file, ...options })).run;
const facts = step => step.effect.map(({ fact, text, path }) => `${fact} ${text ?? path ?? ''}`.trim());

test('a step keeps what followed it, and nothing that goes on by itself', () => {
  assert.deepEqual(recorded.steps.map(step => facts(step).sort()), [['loads'], ['hides Chair', 'holds', 'request /search'], ['request /archive', 'shows Archived']]);
});

test('slow answers are waited for, the last one too', async () => {
  app.delay = 3500;
  const run = await browser.pass(recorded);
  assert.deepEqual([archived, run.notes, run.steps.filter(step => step.drift)], [['Lamp'], undefined, []]);
});

const BREAKS = {
  'a dead button': [{ handler: '' }, /did not react.*POST \/archive/],
  'a handler that throws': [{ handler: 'null.archive()' }, /did not react/],
  'a server error that the page hides': [{ status: 500 }, /POST \/archive was answered with status 500/],
};
for (const [name, [broken, message]] of Object.entries(BREAKS)) {
  test(`${name} fails the test, with no assertion`, async () => {
    Object.assign(app, broken);
    const { status, steps } = await replay(recorded, { timeoutMs: 3000 });
    assert.deepEqual([status, steps[2].error?.code, archived], ['failed', 'NO_EFFECT', []]);
    assert.match(steps[2].error.message, message);
  });
}

test('the panel shows a drift and accepts it, and drops a fact or makes it an assertion', async () => {
  app.message = 'Put away';
  await browser.send({ operation: 'load', test: recorded });
  const panel = await browser.panel();
  await browser.send({ operation: 'replay', timeoutMs: 2000 });
  await expect(panel.getByText('Passed: 3 steps, 1 drifted.')).toBeVisible();
  await expect(panel.locator('.heal')).toContainText('the message "Put away" appears');
  await panel.screenshot({ path: `${shots}/drift.png`, fullPage: true });
  await button(panel, 'Drifted: go to step 3').click();
  await expect(panel.locator('.row:focus')).toContainText('Click Archive');
  await button(panel, 'Accept').click();
  await expect(panel.locator('.heal')).toHaveCount(0);
  await expect(panel.locator('.gist').last()).toContainText('Put away');
  await panel.getByRole('button', { name: /Click Archive shown/ }).click();
  await unfold(panel, 'Then waits for');
  await expect(panel.locator('.editor').getByText('POST /archive is answered with 2xx')).toBeVisible();
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/facts.png`, fullPage: true });
  await button(panel, 'Make assertion').dblclick();
  await expect.poll(async () => (await browser.sentences()).length).toBe(4);
  await button(panel, 'Do not wait for: The message "Put away" appears').click();
  await expect.poll(async () => facts((await browser.send({ operation: 'step', at: 2 })).step)).toEqual(['request /archive']);
  await browser.pass(undefined);
  app.message = 'Archived';
  assert.deepEqual((await replay(undefined, { timeoutMs: 1000 })).steps.map(step => step.status), ['passed', 'passed', 'passed', 'failed']);
});

test('the command fails a drift under --strict, accepts it, and teaches an older test its effects', async () => {
  const run = (...flags) => cli.run(['run', 'stock.reenact.json', '--timeout', '2500', ...flags]);
  app.message = 'Put away';
  cli.write('stock.reenact.json', recorded);
  const strict = await run('--strict');
  assert.deepEqual([strict.code, /Step 3 drifted.*"Archived" appears/.test(strict.stdout)], [1, true], strict.stdout);
  assert.equal((await run('--accept-heals')).code, 0);
  assert.ok(facts(JSON.parse(cli.read('stock.reenact.json')).steps[2]).includes('shows Put away'));
  cli.write('stock.reenact.json', { ...recorded, steps: recorded.steps.map(step => ({ ...step, effect: undefined })) });
  assert.equal((await run('--accept-heals', '--learn-effects')).code, 0);
  app.handler = '';
  assert.match((await run()).stdout, /Step 3: .*did not react/);
});

test('a refused step offers the nearest elements, and one click repoints every step on it and goes on', async () => {
  const counter = label => `<button id="go" onclick="out.textContent += 'more '">${label}</button> <a href="#">Help</a><p id="out"></p>`;
  await browser.recordOn(site.put('/count', counter('Weiter')), async user => {
    await user.click('button');
    await user.wait();
    await user.click('button');
  });
  await browser.closeTabs();
  site.put('/count', counter('Nächste'));
  const panel = await browser.panel();
  assert.equal((await replay(undefined, { timeoutMs: 1000 })).steps[1].error.code, 'ELEMENT_NOT_FOUND');
  await expect(button(panel, 'Use "Nächste" and go on')).toBeVisible();
  await assertAccessible(panel);
  await panel.screenshot({ path: `${shots}/candidates.png`, fullPage: true });
  await button(panel, 'Use "Nächste" and go on').click();
  await expect(browser.context.pages().find(tab => tab.url().endsWith('/count')).locator('#out')).toHaveText('more more');
  assert.deepEqual((await browser.sentences()).slice(1), ['Click Nächste', 'Click Nächste']);
});
