// An agent at work: snapshots and refs, the borders of a shared tab, orchestration, and recording its steps.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { agentSuite, connected, refOf } from '../support/agent-suite.mjs';
import { eventually } from '../support/extension.mjs';
import { expect } from '../support/suite.mjs';

const { browser, agent, site, automatic, open } = await agentSuite();
const snapshot = async more => (await agent.run({ action: 'snapshot', ...more })).outline;
const openTabs = () => browser.control.evaluate(async () => (await chrome.tabs.query({})).map(tab => tab.id));
const elsewhere = (path, html) => site.put(path, html).replace(site.origin, site.otherOrigin);
const TEAM = `<table>${['Ada', 'Ben'].map(name => `<tr><td>${name}<td><button onclick="out.textContent = 'Removed ' + this.closest('tr').cells[0].textContent">Remove</button>`).join('')}</table><p id="out" role="status"></p>`;

test('a snapshot goes through frames and shadow roots, without hidden text or secrets', async () => {
  await automatic();
  await open(`<h1>Team</h1><nav><a href="/a">Home</a></nav>${TEAM}
    <p hidden>HIDDEN</p><p style="opacity: 0">HIDDEN</p><p style="position: absolute; left: -9999px">HIDDEN</p><p style="font-size: 0">HIDDEN</p>
    <p style="color: transparent">HIDDEN</p><p style="height: 0; overflow: hidden">HIDDEN</p><details><summary>More</summary>HIDDEN</details>
    <label>Name <input value="kim" required></label><input type="password" aria-label="Password" value="HIDDEN"><input aria-label="Note" value="4242 4242 4242 4242">
    <div><label><input type="checkbox" checked> News</label><select aria-label="Size"><option>S<option selected>M</select></div>
    <x-card></x-card><script>document.querySelector('x-card').attachShadow({ mode: 'closed' }).innerHTML = '<button disabled>Inside</button>'</script>
    <iframe title="Own" srcdoc="<button>Framed</button>"></iframe><iframe title="Other" src="${elsewhere('/private', '<p>HIDDEN</p>')}"></iframe>`);
  assert.equal((await snapshot()).replace(/ \[ref=\w+]/g, '#'), [
    'heading "Team"#',
    'navigation#',
    ' link "Home"#',
    'table#',
    ' "Ada"# | button "Remove"#',
    ' "Ben"# | button "Remove"#',
    'status#',
    'button "More"#',
    'textbox "Name"# (required) = "kim" password "Password"# (secret) textbox "Note"# (secret)',
    'checkbox "News"# (checked) combobox "Size"# = "M" of "S","M"',
    'button "Inside"# (disabled) frame "Own"# frame "Other"# (not shared, or not loaded)',
    ' button "Framed"#',
  ].join('\n'));
  const outline = await snapshot();
  assert.match(await snapshot({ within: refOf(outline, 'navigation') }), /^navigation.*\n link "Home"[^\n]*$/);
  await agent.run({ action: 'click', ref: refOf(outline, 'Framed') });
  assert.equal(await snapshot({ changesOnly: true }), '');
});

test('a result says what changed, and a ref that is gone or reused is refused with its likely replacement', async () => {
  await automatic();
  const { page } = await open(TEAM);
  const ben = refOf(await snapshot(), 'Ben', 'Remove');
  assert.equal((await agent.run({ action: 'click', ref: ben })).changes, '+ "Removed Ben"');
  // As a list that recycles its rows does.
  await page.evaluate(() => ['Ben', 'Cy'].forEach((name, at) => (document.querySelector('table').rows[at].cells[0].textContent = name)));
  const reused = await agent.command({ action: 'click', ref: ben });
  assert.deepEqual([reused.status, reused.error.code], ['refused', 'STALE_REF']);
  assert.match(reused.error.message, /something else.*replacement is button "Remove" \[ref=\w+], in "Ben Remove"/);
  await agent.run({ action: 'click', ref: refOf(reused.error.message, 'replacement') });
  await expect(page.locator('#out')).toHaveText('Removed Ben');
  await page.reload();
  assert.match((await agent.command({ action: 'click', ref: ben })).error.message, /page has been left.*replacement/);
});

test('an open dialog is reported, and can be answered', async () => {
  await automatic();
  const { page } = await open('<button onclick="this.textContent = prompt(\'Name?\')">Ask</button>');
  assert.deepEqual((await agent.run({ action: 'click', path: '//button' })).dialog, { type: 'prompt', message: 'Name?' });
  assert.equal((await agent.run({ action: 'snapshot' })).dialog.message, 'Name?');
  assert.equal((await agent.command({ action: 'click', path: '//button' })).error.code, 'UNEXPECTED_DIALOG');
  await agent.run({ action: 'dialog', accept: true, value: 'kim' });
  await expect(page.locator('button')).toHaveText('kim');
});

test('sharing covers one origin: not a redirect, a frame, or the keys that go to that frame', async () => {
  await automatic({ allowed_origins: [] });
  const inner = elsewhere('/inner', '<title>PRIVATE</title><body style="background: #f00"><input autofocus aria-label="PRIVATE"><button onclick="this.remove()">PRIVATE</button>');
  const { page, tabId } = await open(`<a href="${inner}">Away</a><iframe src="${inner}" style="position: fixed; left: 0; top: 100px; border: 0"></iframe>`);
  const before = agent.heard.length;
  for (const action of ['snapshot', 'getPageMetadata', 'captureScreenshot', 'reload']) assert.equal((await agent.command({ action, tabId })).status, 'pending');
  assert.deepEqual((await agent.run({ action: 'listTabs' })).tabs, []);
  await browser.send({ operation: 'stop' });
  const popup = await browser.popup();
  await popup.getByLabel(`Share this tab: agents can read it, screenshots included, while it is on ${site.origin}`).check();
  await eventually(async () => (await agent.run({ action: 'listTabs' })).tabs.length, 'the tab was shared');
  await popup.close();

  const { dataUrl } = await agent.run({ action: 'captureScreenshot', tabId });
  const pixel = await browser.control.evaluate(async url => {
    const canvas = new OffscreenCanvas(400, 400).getContext('2d');
    canvas.drawImage(await createImageBitmap(await (await fetch(url)).blob()), 0, 0);
    return [...canvas.getImageData(10, 230, 1, 1).data];
  }, dataUrl);
  assert.deepEqual(pixel, [255, 255, 255, 255]);
  await page.frameLocator('iframe').locator('input').focus();
  const framed = { action: 'click', path: '//button', target: { frames: [{ path: '//iframe' }] } };
  for (const command of [{ action: 'press', value: 'x' }, { action: 'click', path: '//iframe' }, { action: 'navigate', path: inner }]) assert.equal((await agent.command(command)).status, 'pending');
  const card = await agent.command(framed);
  assert.deepEqual((await browser.send({ operation: 'info' })).pending.at(-1).origins, [site.origin, site.otherOrigin]);
  await browser.send({ operation: 'decide', id: card.id, decision: 'accept' });
  assert.equal((await agent.final(card)).status, 'executed');
  await expect(page.frameLocator('iframe').locator('button')).toHaveCount(0);

  const plan = await agent.request('plans', { type: 'plan', steps: [{ action: 'click', path: '//a' }, { action: 'click', path: '//button' }] });
  assert.equal(plan.status, 'pending');
  await expect(page.getByRole('button')).toBeVisible();
  assert.doesNotMatch(JSON.stringify(agent.heard.slice(before)), /PRIVATE|\/inner/);
});

test('a download and the clipboard need their own leave', async () => {
  await automatic();
  const { page } = await open(`<a download href="/file">Plain</a>
    <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['x'])), download: 'x.txt' }).click()">Scripted</button>
    <button onclick="navigator.clipboard.writeText('x').then(() => 'copied', () => 'refused').then(text => (document.title = text))">Copy</button>`);
  for (const command of [{ action: 'click', path: '//a' }, { action: 'press', value: 'Control+v' }]) assert.equal((await agent.command(command)).status, 'pending');
  assert.match((await agent.command({ action: 'click', path: '//button[2]' })).error.message, /does not allow "clipboard"/);
  await expect(page).toHaveTitle('refused');
  await agent.command({ action: 'click', path: '//button[1]' });
  await eventually(async () => (await browser.send({ operation: 'audit' })).log.includes('stop a download'), 'the download was stopped');
  const kept = () => browser.control.evaluate(async () => (await chrome.downloads.search({})).filter(item => item.state === 'complete' && item.exists).length);
  assert.equal(await kept(), 0);
  await automatic({ allowed_actions: ['click', 'download', 'clipboard'] });
  await page.reload();
  await agent.run({ action: 'click', path: '//button[2]' });
  await expect(page).toHaveTitle('copied');
  await agent.run({ action: 'click', path: '//button[1]' });
  await expect.poll(kept).toBe(1);
});

test('a recorded secret is typed by its name, on its own origin only', async () => {
  await automatic({ allowed_origins: [site.origin, site.otherOrigin] });
  const form = '<input type="password" aria-label="Password" oninput="echo.textContent = \'You typed \' + value"><p id="echo"></p>';
  const { page } = await browser.recordOn(site.put('/form', form), user => user.fill('input', 'plum-Tiger-88'));
  const type = { action: 'input', path: '//input', value: '<PASSWORD>' };
  await page.reload();
  assert.match((await agent.run(type)).changes, /You typed \*\*\*/);
  await expect(page.locator('input')).toHaveValue('plum-Tiger-88');
  await page.goto(elsewhere('/form', form));
  assert.equal((await agent.command(type)).error.code, 'FORBIDDEN');
  await expect(page.locator('input')).toHaveValue('');
  assert.match((await agent.command({ ...type, value: '{{CITY}}' })).error.message, /CITY/);
  assert.doesNotMatch(JSON.stringify(agent.heard), /plum-/);
});

test('an exploration becomes a test that replays with no agent, and a stored test runs on request', async () => {
  await automatic();
  site.put('/home', TEAM);
  const { tabId } = await agent.run({ action: 'openUrl', url: site.put('/in', '<input type="password" aria-label="Password"><select aria-label="Size"><option>S<option>M</select><a href="/home">Enter</a>') });
  await agent.run({ action: 'startRecording', tabId });
  const outline = await snapshot();
  await agent.run({ action: 'input', ref: refOf(outline, 'Password'), value: 'fig-Otter-42' });
  await agent.run({ action: 'select', path: '/html/body/select', value: 'M' });
  const { changes } = await agent.run({ action: 'click', ref: refOf(outline, 'Enter') });
  await agent.run({ action: 'click', ref: refOf(changes, 'Ben', 'Remove') });
  await agent.run({ action: 'assert', path: '//p', assertionType: 'equals', expected: 'Removed Ben' });
  await agent.run({ action: 'stopRecording' });
  assert.deepEqual(await browser.sentences(), ['Open /in', 'Type {{PASSWORD}} into Password', 'Select M in Size', 'Click Enter', 'Click Remove in the row Ben', 'Check that Removed Ben says Removed Ben']);
  const { test: made } = await agent.run({ action: 'getTest' });
  assert.deepEqual([made.origin, made.steps[3].leads_to], ['llm-suggested', '/home']);
  assert.equal((await agent.command({ action: 'input', path: '//nothing', value: 'fig-Heron-9', timeoutMs: 100 })).status, 'failed');
  assert.doesNotMatch((await browser.send({ operation: 'audit' })).log + JSON.stringify(agent.heard), /fig-/);
  await browser.pass(made);
  const run = await agent.request('executions', { type: 'run', test_id: made.id });
  assert.equal(run.result.run.status, 'passed');
  await agent.hear('executions', message => message.status === 'passed');
  assert.deepEqual([...new Set(agent.on('executions').filter(message => message.type === 'execution' && message.id === run.id).map(message => message.status))], ['started', 'progress', 'passed']);
});

test('the person and an agent take turns in one recording', async () => {
  await automatic({ allowed_origins: [] });
  const { test: made } = await browser.recordOn(site.put('/both', `<input aria-label="City">${TEAM}`), async user => {
    await user.fill('input', 'Oslo');
    await agent.run({ action: 'click', path: '//tr[2]//button' });
    await agent.run({ action: 'reload' });
    await user.click('button >> nth=0');
    assert.equal((await agent.run({ action: 'getTest' })).test.steps.length, 5);
  });
  assert.deepEqual(await browser.sentences(), ['Open /both', 'Type Oslo into City', 'Click Remove in the row Ben', 'Reload the page', 'Click Remove in the row Ada']);
  assert.equal(made.origin, 'hybrid');
  for (const action of ['getTest', 'snapshot']) assert.equal((await agent.command({ action })).status, 'pending');
});

test('a test owns its tabs across a restart of the worker, and closes no other', async () => {
  await automatic();
  const own = await open('<p>The person\'s');
  const start = { action: 'startTest', projectName: 'shop', testName: 'Basket', testId: 'b-1', version: '1.0.0', expectedTabs: 1, expectedDuration: 200 };
  const started = await agent.run(start);
  assert.deepEqual(started, { testId: 'b-1', status: 'started', timestamp: started.timestamp, state: { activeTest: 'b-1', tabsCreated: [], startTime: started.timestamp } });
  const { error } = await agent.command({ ...start, testId: 'b-2' });
  assert.deepEqual([error.code, error.activeTest.testId], ['TEST_ALREADY_RUNNING', 'b-1']);
  const { tabId } = await agent.run({ action: 'openUrl', url: site.put('/opener', '<a href="/opener" target="_blank">More</a>') });
  const [child] = (await agent.run({ action: 'click', path: '//a', tabId }).then(() => eventually(async () => {
    const { tabsCreated } = (await agent.run({ action: 'getTestStatus' })).activeTest;
    return tabsCreated.length === 2 && tabsCreated.slice(1);
  }, 'the opened tab joined the test')));
  const taken = await agent.run({ action: 'openUrl', url: site.put('/taken', '') });
  await browser.context.pages().find(page => page.url() === taken.url).goto(site.put('/typed', ''));
  await browser.stopWorker();
  await connected(browser);
  assert.match((await agent.hear('executions', message => message.status === 'timeout_warning')).message, /> 200ms expected/);
  assert.equal((await agent.command({ action: 'closeTab', tabId: own.tabId })).status, 'refused');
  assert.deepEqual((await agent.run({ action: 'endTest', testId: 'b-1', result: 'failed' })).cleanup, { tabsClosed: [tabId, child], orphansDetected: [], cleanupSuccess: true });
  const expectedClosedTabs = [tabId, own.tabId, taken.tabId];
  assert.deepEqual(await agent.run({ action: 'verifyCleanup', expectedClosedTabs }), { verified: false, orphans: [own.tabId, taken.tabId], autoCleanedUp: false });
  assert.equal((await openTabs()).length, 3);
  assert.deepEqual((await agent.run({ action: 'getTestStatus' })).history.map(past => [past.testId, past.result]).at(-1), ['b-1', 'failed']);
});

test('the popup shows the running test, and Abort closes its tabs', async () => {
  await agent.run({ action: 'startTest', testId: 'b-3', testName: 'Basket', autoCleanup: false });
  const card = await agent.command({ action: 'openUrl', url: site.put('/basket', '<p>Empty') });
  await browser.send({ operation: 'decide', id: card.id, decision: 'accept' });
  const { tabId } = (await agent.final(card)).result;
  assert.match(await snapshot({ tabId }), /^"Empty" \[ref=\w+]$/);
  await browser.control.bringToFront();
  const popup = await browser.popup();
  await expect(popup.getByText('Running the test Basket (b-3)')).toBeVisible();
  await popup.getByRole('button', { name: 'Abort' }).click();
  await eventually(async () => !(await openTabs()).includes(tabId), 'its tab closed');
  assert.equal((await agent.run({ action: 'getTestStatus' })).history.at(-1).result, 'aborted');
});

test('the page commands', async () => {
  await automatic();
  const url = site.put('/meta', `<meta name="test-id" content="m-1"><script>document.body.dataset.buildNumber = '7'; window.testMetadata = { projectName: 'shop', extra: [1] };
    console.warn('low', 3, { a: 1 }); setTimeout(() => { throw new Error('late') }, 50)</script>`);
  const opened = await agent.run({ action: 'openUrl', url, captureConsole: true, duration: 1200, autoClose: true });
  assert.deepEqual([opened.url, opened.tabClosed, opened.consoleLogs.map(line => `${line.level} ${line.message.split('\n')[0]}`)], [url, true, ['warn low 3 {a: 1}', 'error Uncaught Error: late']]);
  const { tabId } = await agent.run({ action: 'openUrl', url });
  assert.deepEqual((await agent.run({ action: 'getPageMetadata', tabId })).metadata,
    { projectName: 'shop', buildNumber: '7', testId: 'm-1', title: 'Page', readyState: 'complete', custom: { projectName: 'shop', extra: [1] } });
  assert.match((await agent.run({ action: 'captureScreenshot', tabId, format: 'jpeg', quality: 30 })).dataUrl, /^data:image\/jpeg;base64,\/9j\//);
  for (const action of ['reloadTab', 'closeTab']) assert.equal((await agent.run({ action, tabId })).tabId, tabId);
  assert.equal((await agent.command({ action: 'snapshot', tabId })).error.code, 'NO_SUCH_TAB');
  assert.equal((await agent.command({ action: 'snapshot', tabId: await browser.tabOf(browser.control) })).error.code, 'PAGE_OFF_LIMITS');
});

test('two sequences run at once where the policy has room for them', async () => {
  await automatic({ max_concurrent: 2 });
  const tabs = [await open('<p hidden>Go</p>'), await open('<button onclick="localStorage.go = 1">Go</button>')];
  await tabs[0].page.evaluate(() => addEventListener('storage', () => (document.querySelector('p').hidden = false)));
  await agent.publish('control', [{ action: 'wait', path: '//p' }, { action: 'click', path: '//button' }].map((command, at) => ({ type: 'command', id: `side-${at}`, command: { ...command, tabId: tabs[at].tabId } })));
  assert.equal((await agent.final({ id: 'side-0' })).status, 'executed');
});

test('a live session works on the topics alone, and shows in the side panel', async () => {
  await automatic();
  const { page } = await open(TEAM);
  const say = (type, data) => ({ type, timestamp: new Date().toISOString(), session_id: 'tour', data });
  const panel = await browser.panel();
  await panel.getByRole('button', { name: 'Agent', exact: true }).click();
  await agent.publish('live/tour/in', [
    say('session_start', { session_type: 'test' }),
    say('message_start', { message: { id: 'm', role: 'assistant' } }),
    ...['I will remove ', '<b>Ben</b>.'].map(text => say('content_block_delta', { index: 0, delta: { type: 'text_delta', text } })),
    'not json',
    say('tool_call_request', { call_id: 'c1', name: 'click', args: { path: '//tr[2]//button' } }),
    say('tool_call_request', { call_id: 'c2', name: 'wait', args: { ms: 60_000 } }),
  ]);
  const hear = (type, wanted = () => true) => agent.hear('live/tour/out', message => message.type === type && wanted(message.data), type);
  assert.equal((await hear('tool_call_response')).data.result.changes, '+ "Removed Ben"');
  assert.equal((await hear('error')).data.error_code, 'INVALID_MESSAGE_FORMAT');
  await expect(panel.getByRole('log').getByRole('listitem')).toHaveText([/I will remove <b>Ben<\/b>\./, /Done.*Click/, /Running.*Wait/]);
  await new User(panel).fill('input:not([type])', 'That is enough');
  await panel.keyboard.press('Enter');
  assert.equal((await hear('user_input')).data.content, 'That is enough');
  await panel.screenshot({ path: new URL('../out/session.png', import.meta.url).pathname });
  await panel.getByRole('button', { name: 'Interrupt' }).click();
  await hear('interrupt');
  assert.equal((await hear('tool_call_response', data => data.call_id === 'c2')).data.error.code, 'STOPPED');
  await expect(page.locator('#out')).toHaveText('Removed Ben');
});

test("no agent can wipe a person's profile, set or read its cookies, or fail one of its requests", async () => {
  await automatic();
  const { page } = await open('<script>document.cookie = localStorage.mine = "mine=k33p-th1s-1"</script>');
  const replay = more => agent.command({ action: 'replay', test: { steps: [{ action: 'navigate', path: site.put('/empty', '') }] }, ...more });
  const cookies = [{ name: 'planted', value: '1', domain: '127.0.0.1' }];
  for (const start of ['empty', { given: { cookies } }]) assert.match((await replay({ isolation: { start } })).result.warnings[0], /profile is a person's/);
  for (const more of [{ isolation: { end: 'return' } }, { failingWrite: { method: 'POST', address: site.origin, earlier: 0 } }]) {
    assert.equal((await replay(more)).error.code, 'FORBIDDEN');
  }
  assert.deepEqual(await page.evaluate(() => [document.cookie, localStorage.mine]), ['mine=k33p-th1s-1', 'mine=k33p-th1s-1']);
});

test('a batch, the console, the viewport and an edit work over MQTT', async () => {
  await automatic();
  const url = site.put('/count', '<button onclick="console.log(`Width ${innerWidth}`)">Count</button>');
  const { tabId } = await agent.run({ action: 'openUrl', url });
  await agent.run({ action: 'setViewport', tabId, width: 500, height: 400 });
  const steps = [{ action: 'hover', path: '//button' }, { action: 'click', path: '//button' }];
  await agent.run({ action: 'act', tabId, steps });
  assert.match((await agent.run({ action: 'inspect', tabId, what: 'console' })).text, /Width 500/);
  await browser.send({ operation: 'load', test: { base_url: site.origin, steps } });
  await agent.run({ action: 'edit', change: 'update', step: 2, fields: { path: '//a' } });
  assert.equal((await browser.send({ operation: 'read' })).test.steps[1].path, '//a');
});
