// Other tools' recordings come in, and replay.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { sandbox } from '../support/command.mjs';
import { eventually } from '../support/extension.mjs';
import { suite } from '../support/suite.mjs';

const PASSWORD = 'plum-Tiger-88';
const fixture = name => fs.readFileSync(new URL(`../../fixtures/import/${name}`, import.meta.url), 'utf8');
const pages = {
  '/shop': fixture('shop.html'),
  '/terms': `<button id="agree" onclick="navigator.sendBeacon('/log', top === self ? 'agree in a tab' : 'agree in a frame')">Agree</button>`,
};
const log = [];
const server = http.createServer(async (request, response) => {
  if (request.url === '/log') log.push(await text(request));
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(`<!doctype html>${pages[request.url] ?? ''}`);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());
const here = name => fixture(name).replaceAll('http://localhost:8000', `http://127.0.0.1:${server.address().port}`);

const { browser } = await suite();
const cli = sandbox();

/** Beacons may overtake each other, so their order is not compared. */
async function assertPlays(imported, expected) {
  log.length = 0;
  await browser.pass(imported, { variables: { PASSWORD } });
  await eventually(() => log.length >= expected.length, 'the page saw it all').catch(() => {});
  assert.deepEqual(log.toSorted(), expected.toSorted());
}

test('the command splits a Selenium IDE project, in UTF-16 too, and lists what cannot be played', async () => {
  cli.write('shop.side', Buffer.from(`\ufeff${here('shop.side').replaceAll('\n', '\r\n')}`, 'utf16le'));
  assert.match((await cli.run(['import', 'shop.side'])).stderr, /4 tests.*--out/);
  assert.match((await cli.run(['export', 'shop.side'])).stderr, /4 tests.*--out/);
  assert.match((await cli.run(['export', 'shop.side', '--out', 'specs'])).stdout, /place-an-order\.spec\.ts\n.*flows\/log-in/);
  const { code, stdout, stderr } = await cli.run(['import', 'shop.side', '--out', 'tests']);
  const names = ['log-in', 'place-an-order', 'read-the-terms', 'count-the-stock'].map(name => `tests/${name}.reenact.json`);
  assert.deepEqual([code, stdout.trim().split('\n')], [0, names]);
  assert.match(stderr, /Count the stock: Step 3 cannot be played.*plugIn:countLinks/);
  assert.match(stderr, /Log in: Step 3 held a secret.*\{\{PASSWORD\}\}/);
  assert.ok(!(stderr + names.map(cli.read).join()).includes(PASSWORD));
  assert.match((await cli.run(['import', 'shop.side', '--out', 'tests'])).stderr, /exists already/);

  cli.write('twins.side', { tests: ['A b', 'a-b'].map(name => ({ name, commands: [] })) });
  assert.equal((await cli.run(['import', 'twins.side', '--out', '.'])).stdout, './a-b.reenact.json\n./a-b.2.reenact.json\n');
});

const saved = name => JSON.parse(cli.read(`tests/${name}.reenact.json`));
const imported = name => ({ ...saved(name), ...(name === 'place-an-order' && { flows: { [saved('log-in').id]: saved('log-in') } }) });

test('its forms, loops, dialogs and assertions replay', () =>
  assertPlays(imported('place-an-order'), [
    `login kim ${PASSWORD}`, 'size l', 'extras Card,Bow', 'gift on', 'ship post', 'message For {{NAME}}, with love',
    'more', 'more', 'more', 'express', 'note', 'order true', 'city Köln',
  ]));

test('its frames, windows and drags replay', () =>
  assertPlays(imported('read-the-terms'), ['agree in a frame', 'agree in a tab', 'loaded', 'search tea']));

test('an unsupported command fails its run by name', async () => {
  const { run } = await browser.send({ operation: 'replay', test: imported('count-the-stock') });
  assert.match(run.steps[2].error.message, /plugIn:countLinks/);
});

test('an assertion that is false fails, where Reenact has none of its kind too', async () => {
  const wrong = [
    ['assertSelectedLabel', 'id=size', 'Large'], ['assertNotSelectedValue', 'id=size', 's'], ['assertNotText', 'id=note', 'A note'],
    ['assertNotEditable', 'id=user'], ['assertElementPresent', 'id=nothing'], ['assertElementNotPresent', 'id=receipt'],
  ];
  const tests = wrong.map(([command, target, value]) => ({ name: command, commands: [{ command: 'open', target: '/shop' }, { command, target, value }] }));
  cli.write('wrong.side', { ...JSON.parse(here('shop.side')), tests });
  const files = (await cli.run(['import', 'wrong.side', '--out', 'wrong'])).stdout.trim().split('\n');
  assert.equal(files.length, wrong.length);
  for (const file of files) {
    const { run } = await browser.send({ operation: 'replay', test: JSON.parse(cli.read(file)), timeoutMs: 1000 });
    assert.match(run.steps[1].error?.code ?? 'none', /ASSERTION_FAILED|ELEMENT_NOT_FOUND/, file);
  }
});

const project = (tests, suites) => ({
  ...JSON.parse(here('shop.side')),
  suites,
  tests: Object.entries(tests).map(([id, commands]) => ({ id, name: id, commands: commands.map(([command, target, value]) => ({ command, target, value })) })),
});
const tell = what => `navigator.sendBeacon('/log', ${what})`;

async function assertRuns(name, content, expected) {
  log.length = 0;
  const { code, stdout, stderr } = await cli.run(['run', cli.write(name, content), '--timeout', '1000']);
  assert.equal(code, 0, stdout + stderr);
  assert.deepEqual(log.toSorted(), expected.toSorted());
}

test('scripts, stored values, branches, loops and a suite in one session run as in the IDE', async () => {
  pages['/rows'] = `<title>Rows 3</title><p id="count" data-unit="rows">3</p>${[1, 2, 3].map(n => `<button id="row-${n}" onclick="${tell('id')}">${n}</button>`).join('')}`;
  const click = id => ['click', `id=row-${id}`];
  await assertRuns('logic.side', project({
    read: [['open', '/rows'], ['storeText', 'id=count', 'count'], ['storeAttribute', 'id=count@data-unit', 'unit'], ['storeXpathCount', '//button', 'buttons']],
    use: [
      ['assert', 'buttons', '3'], ['verify', 'unit', 'regexpi:^ROW'], ['assertTitle', 'glob:Rows ?'], ['executeScript', 'return 1', 'n'],
      ['while', '${n} < Number(${count})'], click('${n}'), ['executeScript', 'return ${n} + 1', 'n'], ['end'],
      ['if', '${n} === 1'], click(1), ['elseIf', '${n} === 3'], click('${n}'), ['else'], click(2), ['end'],
      ['executeScript', 'return [3, 3]', 'ids'], ['forEach', 'ids', 'id'], click('${id}'), ['end'],
      ['do'], click(1), ['executeScript', 'return ${n} - 1', 'n'], ['repeatIf', '${n} > 1'], ['pause', '200'],
    ],
  }, [{ name: 'Both', persistSession: true, tests: ['read', 'use'] }]), [1, 2, 3, 3, 3, 1, 1].map(n => `row-${n}`));
});

test('commands mean what they mean to the IDE and to Chrome Recorder', async () => {
  pages['/traps'] = `<select id="pick" onchange="${tell('selectedOptions[0].label')}"><option>none<option value="y">x<option value="x">y</select>
    <a href="#/options" onclick="${tell("'link'")}">Settings</a><p id="lines">one<br>two</p><input type="checkbox" id="box">
    <textarea id="text" onchange="${tell('JSON.stringify(value)')}"></textarea>
    <button class="twin" onclick="${tell("'first'")}">Go</button><button class="twin" onclick="${tell("'second'")}">Go</button>
    <a href="#in" style="text-transform: uppercase" onclick="${tell("'capitals'")}">Sign in</a>
    <p id="late" hidden>late</p><script>setTimeout(() => (late.hidden = false), 3000)</script>`;
  const link = ['click', 'xpath=//a[contains(@href, "/options")]'];
  await assertRuns('traps.side', project({
    traps: [
      ['open', '/traps'], ['waitForElementVisible', 'id=late', '30000'], ['select', 'id=pick', 'value=x'], link,
      ['mouseDownAt', 'id=lines', '5,5'], ['mouseMoveAt', 'id=lines', '40,5'], ['mouseUpAt', 'id=lines', '40,5'], link,
      ['assertText', 'id=lines', 'one\\ntwo'], ['type', 'id=text', 'a\\nb\\\\n'], ['assertValue', 'id=box', 'on'],
      ['click', 'css=.twin'], ['click', 'linkText=SIGN IN'], ['pause', '200'],
    ],
  }), ['y', 'link', 'link', JSON.stringify('a\nb\\n'), 'first', 'capitals']);
  assert.match((await cli.run(['export', 'traps.side'])).stdout, /locator\('\.twin'\)\.first\(\)\.click/);
  const { stderr } = await cli.run(['import', cli.write('file.side', project({ upload: [['type', 'id=file', 'C:\\new\\up.txt']] }))]);
  assert.match(stderr, /up\.txt.* has only the file's name/);
  const steps = [
    { type: 'setViewport', width: 375, height: 667, isMobile: true },
    { type: 'navigate', url: `${JSON.parse(here('shop.side')).url.replace(/\/(shop)?\/?$/, '')}/traps` },
    { type: 'change', selectors: ['#pick'], value: 'x' },
    { type: 'waitForExpression', expression: 'navigator.maxTouchPoints > 0 && !late.hidden', timeout: 30_000 },
  ];
  await assertRuns('phone.json', { steps }, ['y']);
});

async function importOne(name) {
  const { code, stdout, stderr } = await cli.run(['import', cli.write(name, here(name))]);
  assert.equal(code, 0, stderr);
  assert.ok(!stdout.includes('plum-'));
  return JSON.parse(stdout);
}

test("Chrome Recorder's JSON replays", async () =>
  assertPlays(await importOne('shop.recorder.json'), [
    `login kim ${PASSWORD}`, 'size l', 'gift on', 'message For {{NAME}}', 'more with Shift', 'express', 'note', 'tag',
    'agree in a frame', 'agree in a tab', 'search tea',
  ]));

test("an agent's suggestion replays, and exports as it is", async () => {
  await assertPlays(await importOne('shop.plan.json'), [`login kim ${PASSWORD}`]);
  assert.match((await cli.run(['export', 'shop.plan.json'])).stdout, /required\('PASSWORD'\)/);
});

const isRanked = ({ target }) => Boolean(target?.fingerprint) && target.locators.length > 0;
const acting = ({ steps }) => steps.filter(step => !step.disabled && ['click', 'input', 'select', 'check', 'hover', 'drag'].includes(step.action));

for (const name of ['shop.recorder.json', 'shop.side', 'shop.plan.json']) {
  test(`the tests of ${name} gain ranked locators on their first run in the library, and then do the same`, async () => {
    const { ids } = await browser.send({ operation: 'load', test: here(name) });
    const read = async id => (await browser.send({ operation: 'read', id })).test;
    for (const id of ids) {
      const given = await read(id);
      if (given.steps.some(step => step.action === 'unsupported' && !step.disabled)) continue;
      assert.deepEqual(acting(given).filter(isRanked), []);
      log.length = 0;
      await browser.send({ operation: 'open', id });
      const run = await browser.pass(given, { variables: { PASSWORD } });
      // What only an alternative found is a heal, which the person accepts.
      for (const [at, { healed }] of run.steps.entries()) if (healed) await browser.send({ operation: 'acceptHeal', at });
      await browser.closeTabs();
      const learned = await read(id);
      assert.deepEqual(acting(learned).filter(step => !isRanked(step)), []);
      assert.ok(!JSON.stringify(learned).includes(PASSWORD));
      await assertPlays(learned, [...log]);
      assert.deepEqual(await read(id), learned);
    }
  });
}

test('run --accept-heals writes them into the file, which then outlives the ids that it was imported with', async () => {
  const form = suffix => `<form onsubmit="document.title = 'Hello ' + this.elements[0].value; return false">
    <label>Name <input id="name${suffix}"></label><button id="greet${suffix}">Greet</button></form>`;
  const commands = [['open', '/greet'], ['type', 'id=name', 'Kim'], ['click', 'id=greet'], ['assertTitle', 'Hello Kim']];
  const tests = [{ name: 'Greet', commands: commands.map(([command, target, value]) => ({ command, target, value })) }];
  cli.write('greet.side', { ...JSON.parse(here('shop.side')), tests });
  const file = cli.write('greet.reenact.json', (await cli.run(['import', 'greet.side'])).stdout);
  const unlearned = JSON.parse(cli.read(file));
  pages['/greet'] = form('');
  const { code, stdout, stderr } = await cli.run(['run', file, '--accept-heals']);
  assert.equal(code, 0, stdout + stderr);
  pages['/greet'] = form('-2');
  await browser.pass(JSON.parse(cli.read(file)));
  assert.equal((await browser.send({ operation: 'replay', test: unlearned, timeoutMs: 1000 })).run.status, 'failed');
});
