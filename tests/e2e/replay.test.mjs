// Replay by message: tests written by hand, what a failure says, and where secrets may go.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const { send, ask } = browser;

const plan = (page, ...steps) => ({ base_url: site.origin, steps: [{ action: 'navigate', path: page }, ...steps] });
const check = (assertionType, path, expected) => ({ action: 'assert', assertionType, path, expected });
const lastPage = () => browser.context.pages().at(-1);

async function failure(failing, options = {}) {
  const { run } = await send({ operation: 'replay', test: failing, timeoutMs: 500, ...options });
  assert.equal(run.status, 'failed');
  return { ...run.steps.find(step => step.error).error, run };
}

site.put('/form', `<input id="name" oninput="p.textContent = 'Hello ' + this.value + ' ' + event.isTrusted"><p id="p"></p><i hidden>x</i>
  <select id="size"><option value="s">Small<option value="l">Large</select><input type="checkbox" id="tick" hidden><label for="tick">Tick</label>
  <button id="off" disabled>Off</button><ul><li>a<li>b</ul>`);
const filling = [
  { action: 'input', path: '//input[@id="name"]', value: '{{WHO}} \\{{x}}' },
  { action: 'select', path: '//select', value: 'l' },
  { action: 'check', path: '//label', value: true },
  { action: 'check', path: '//label', value: true },
];
const assertions = [
  [check('contains', '//p', 'Hello {{WHO}}'), 'Goodbye', /It says "Hello kim/],
  [check('equals', '//p', 'Hello kim \\{{x}} true'), 'Hello', /It says/],
  [check('value', '//select', 'l'), 's', /It holds "l"/],
  [check('checked', '//input[@id="tick"]'), false, /It is checked/],
  [check('enabled', '//button', false), true, /It is disabled/],
  [check('count', '//li', 2), 3, /Found 2/],
  [check('url', undefined, '/form'), '/other', /It is "http/],
  [check('title', undefined, 'Page'), 'Pag', /It is "Page"/],
];
const everyKind = { ...plan('/form', ...filling, check('visible', '//p'), check('hidden', '//i')), assertions: assertions.map(([passing]) => passing) };

test('a test with only paths replays with trusted input, and every kind of assertion passes', async () => {
  const run = await browser.pass(everyKind, { variables: { WHO: 'kim' } });
  assert.equal(run.steps.filter(step => step.status === 'passed').length, 15);
});

test('every kind of assertion can fail, and says what it found', async () => {
  const variables = { WHO: 'kim' };
  await browser.pass(plan('/form', ...filling), { variables });
  const tabId = await browser.tabOf(lastPage());
  const wrong = [...assertions.map(([step, expected, said]) => [{ ...step, expected }, said]), [check('visible', '//i'), /hidden/], [check('hidden', '//p'), /It is visible/]];
  for (const [step, said] of wrong) {
    const { code, message } = await failure({ base_url: site.origin, steps: [step] }, { tabId });
    assert.equal(code, 'ASSERTION_FAILED');
    assert.match(message, said);
  }
});

for (const format of ['playwright', 'robot']) {
  test(`the ${format} export of those assertions passes, and fails for another value or without its variable`, async () => {
    const { files } = await send({ operation: 'export', test: everyKind, format, options: { verify: true } });
    const run = variables => runExport(format, outFolder(`assertions-${format}`), files, variables, format === 'robot' ? 1500 : 5000);
    const { passed, error } = await run({ WHO: 'kim' });
    assert.ok(passed, error);
    assert.equal((await run({ WHO: 'lee' })).passed, false);
    assert.match((await run({})).error, /WHO/);
  });
}

test('a missing variable fails by name before any tab opens', async () => {
  const { error } = await ask({ operation: 'replay', test: everyKind });
  assert.deepEqual([error.code, error.message], ['MISSING_VARIABLE', 'Give a value for WHO first.']);
  assert.equal(browser.context.pages().length, 1);
});

test('a failure names the step, what was sought and what was in the way, and keeps a screenshot', async () => {
  site.put('/obstacles', '<button id="a">A</button><button id="b" disabled>B</button><b>1</b><b>2</b><div id="banner" style="position: fixed; inset: 0">Cookies</div>');
  const click = async xpath => failure(plan('/obstacles', { action: 'click', path: xpath }, { action: 'reload' }));
  const { message, run } = await click('//button[@id="a"]');
  assert.equal(message, 'Step 2: could not click "//button[@id="a"]" within 0.5 s. It is covered by <div#banner> "Cookies".');
  assert.deepEqual(run.steps.map(step => step.status), ['passed', 'failed', 'skipped']);
  assert.match(run.screenshot, /^data:image\/jpeg;base64,.{1000}/);
  assert.match((await click('//button[@id="b"]')).message, /It is disabled/);
  assert.match((await click('//b')).message, /2 elements match/);
  assert.match((await click('//u')).message, /Nothing matches \/\/u/);
  assert.match((await click('//[')).message, /is not an XPath/);
  assert.match((await failure(plan('javascript:alert(1)'))).message, /Only http and https/);
});

test('the recorded viewport is used, even if the window is smaller', async () => {
  site.put('/wide', '<button style="position: fixed; right: 0; bottom: 0" onclick="document.title = [innerWidth, innerHeight]">Corner</button>');
  const wide = plan('/wide', { action: 'click', path: '//button' }, check('title', undefined, '1900,1200'));
  await browser.pass({ ...wide, viewport: { width: 1900, height: 1200 } });
});

test('a lost row is named', async () => {
  const rows = (...names) => site.put('/rows', `<table>${names.map(name => `<tr><td>${name}<td><button>Remove</button>`).join('')}</table>`);
  const { test: recorded } = await browser.recordOn(rows('Ada', 'Ben'), user => user.click('button >> nth=1'));
  rows('Ada', 'Cleo', 'Dov');
  assert.equal(
    (await failure(recorded)).message,
    'Step 2: could not click "Remove" in the row "Ben" within 0.5 s. No row with that button says "Ben"; 3 other rows have one.',
  );
});

test('a row that is hidden is not reported as absent', async () => {
  const rows = hiding => site.put('/rows', `<table><tr><td>Ada<td><button>Remove</button><tr ${hiding}><td>Ben<td><button>Remove</button></table>`);
  const { test: recorded } = await browser.recordOn(rows(''), user => user.click('button >> nth=1'));
  for (const hiding of ['hidden', 'style="visibility: collapse"', 'hidden aria-hidden="true"']) {
    rows(hiding);
    const { code, message } = await failure(recorded);
    assert.deepEqual([code, message.split('0.5 s. ')[1]], ['ELEMENT_NOT_READY', 'The row "Ben" is there, but hidden.'], hiding);
  }
});

test('the only row of a list, when it is hidden, is not reported as absent', async () => {
  const list = hiding => site.put('/only', `<ul ${hiding}><li><b>Ben</b> <button>Remove</button></ul>`);
  const { test: recorded } = await browser.recordOn(list(''), user => user.click('button'));
  list('hidden');
  assert.match((await failure(recorded)).message, /is there, but hidden\.$/);
});

test('a dialog that was not recorded stops the run', async () => {
  site.put('/asks', '<button onclick="confirm(\'Sure?\')">Go</button>');
  const step = { action: 'click', path: '//button' };
  assert.match((await failure(plan('/asks', step, step))).message, /Step 3: .*A dialog is in the way: "Sure\?"/);
});

test('a field without room for its text gets the characters in order', async () => {
  const styles = ['width: 1px', 'width: 8px', 'width: 100px; box-sizing: border-box; padding: 0 50px', 'width: 20px'];
  const fields = styles.map((style, at) => `<input aria-label="Code ${at}" style="${style}">`).join('');
  const { test: recorded } = await browser.recordOn(site.put('/cramped', fields), async user => {
    for (const at of styles.keys()) await user.fill(`input >> nth=${at}`, 'abcd');
  });
  await browser.pass(recorded);
  assert.deepEqual(await lastPage().locator('input').evaluateAll(all => all.map(field => field.value)), styles.map(() => 'abcd'));
});

test('a secret is typed only on its own origin, and is in no error or screenshot', async () => {
  const echo = '<input type="password" aria-label="Key" oninput="o.value = p.textContent = this.value" style="width: 0"><input id="o"><p id="p"></p>';
  const { test: recorded } = await browser.recordOn(site.put('/secret', echo), user => user.fill('[type=password]', 'plum-Tiger-88'));
  const moved = structuredClone(recorded);
  moved.steps[0].path = `${site.otherOrigin}/secret`;
  assert.match((await failure(moved)).message, /PASSWORD belongs to http:\/\/127.0.0.1:\d+, and is not typed on http:\/\/localhost/);
  assert.equal(await lastPage().locator('#o').inputValue(), '');

  recorded.steps.push({ action: 'press', value: 'Shift+Tab' }, check('equals', '//p', 'other'));
  const shots = [];
  for (const PASSWORD of ['plum-Tiger-88', 'WIDE-Walrus-7']) {
    const { message, run } = await failure(recorded, { variables: { PASSWORD }, timeoutMs: 1500 });
    assert.match(message, /It says "\*\*\*"/);
    shots.push(run.screenshot);
  }
  assert.ok(shots[0] && shots[0] === shots[1], 'the screenshots differ by the secret');
});

test('a replay that the worker dies in is reported as cut off', async () => {
  await send({ operation: 'load', test: plan('/form', { action: 'wait', ms: 60_000 }) });
  const replaying = ask({ operation: 'replay' }).catch(() => {});
  await eventually(async () => (await send({ operation: 'info' })).current.run?.at === 1, 'the wait began');
  await browser.stopWorker();
  await replaying;
  const { state, current } = await send({ operation: 'info' });
  assert.deepEqual([state, current.run.status], ['idle', 'failed']);
  assert.match(current.run.error.message, /cut off/);
  await browser.pass(plan('/form', { action: 'hover', path: '//label' }), { tabId: await browser.tabOf(lastPage()) });
});

test("with another extension's frame in the page, clicks and typing fall back to DOM events, and the rest names the cause", async () => {
  const other = outFolder('other-extension');
  const manifest = {
    manifest_version: 3,
    name: 'Other',
    version: '1',
    content_scripts: [{ matches: ['http://*/*'], js: ['add.js'] }],
    web_accessible_resources: [{ resources: ['frame.html'], matches: ['http://*/*'] }],
  };
  fs.writeFileSync(path.join(other, 'manifest.json'), JSON.stringify(manifest));
  fs.writeFileSync(path.join(other, 'frame.html'), 'Saved passwords');
  fs.writeFileSync(path.join(other, 'add.js'), "document.body.append(Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('frame.html') }))");
  const crowded = await launch({ alongside: [other] });
  try {
    const page = await crowded.open(`${site.origin}/form`);
    await page.frameLocator('iframe').getByText('Saved passwords').waitFor();
    const steps = [...filling, check('contains', '//p', 'Hello kim'), check('checked', '//label'), { action: 'hover', path: '//label' }];
    const { run } = await crowded.send({ operation: 'replay', test: { steps }, tabId: await crowded.tabOf(page), variables: { WHO: 'kim' } });
    assert.deepEqual(run.steps.map(step => step.status), [...Array(6).fill('passed'), 'failed']);
    assert.match(run.steps[6].error.message, /Another extension, such as a password manager/);
  } finally {
    await crowded.close();
  }
});
