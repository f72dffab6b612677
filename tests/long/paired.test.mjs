// The command with a person's own browser: pairing, cards and the side panel, over the live protocol, MCP and Node.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import net from 'node:net';
import { after, afterEach, test } from 'node:test';
import { runExport } from '../gauntlet/runners/index.mjs';
import { execute } from '../gauntlet/runners/process.mjs';
import { connected, refOf } from '../support/agent-suite.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { line, peer, tcpPeer } from '../support/live.mjs';
import { startMcp } from '../support/mcp.mjs';
import { PASSWORD, USER, startMosquitto } from '../support/mosquitto.mjs';
import { servePages } from '../support/pages.mjs';
import { button, expect } from '../support/suite.mjs';

const cli = sandbox();
const [browser, site] = await Promise.all([launch(), servePages()]);
let server = await cli.serve();
process.env.REENACT_HOME = cli.env.REENACT_HOME;
const reenact = createRequire(import.meta.url)('../../clients/node');
const policy = fields => browser.send({ operation: 'settings', settings: { execution_policy: fields } });
const automatic = () => policy({ mode: 'automatic', allowed_origins: [site.origin] });
const cards = async () => (await browser.send({ operation: 'info' })).pending;
const url = site.put('/shop', '<input aria-label="City"><button onclick="out.textContent += \'Off to \' + this.previousSibling.value">Go</button><p id="out"></p>');
const status = line('shell', 'tool_call_request', { call_id: 'a', name: 'getTestStatus' });
const clients = [];
afterEach(async () => {
  await Promise.all(clients.splice(0).map(client => client.close()));
  await browser.ask({ operation: 'stop' });
  await policy({ mode: 'suggestion', allowed_origins: [] });
  await browser.closeTabs();
});
after(() => Promise.all([browser.close(), site.close()]));

async function mcp(...flags) {
  clients.push(await startMcp(flags, { env: cli.env }));
  return clients.at(-1);
}

async function agentPanel() {
  const panel = await browser.panel();
  await button(panel, 'Agent').click();
  return panel;
}

test('an unpaired browser gets a message that says what to do, and pairing is one paste', async () => {
  assert.match((await tcpPeer(server).call('getTestStatus')).error.message, /No browser is connected.*paste/);
  await browser.control.getByLabel('Pairing string').fill(server.pairing);
  await connected(browser);
  await tcpPeer(server).run('getTestStatus');
});

test('a busy port, another token and no browser each say what to do', async () => {
  const other = net.createServer(socket => socket.destroy());
  await once(other.listen(0, '127.0.0.1'), 'listening');
  const stranger = sandbox();
  const faults = [
    [['serve', '--port', `${other.address().port}`], /in use by another program.*--port/],
    [['serve', '--tcp', `${server.tcp}`], /cannot listen.*--tcp/],
    [['serve', '--tcp', '0.0.0.0:9000'], /loopback/],
    [['live', '--port', cli.read('home/port').trim()], /another token/],
    [['live', '--launch', '--chrome', 'no-such-browser'], /no browser at.*--chrome/],
    [['live', '--launch', '--chrome', '/bin/false'], /cannot use \/bin\/false: it ended without answering/],
  ];
  for (const [args, advice] of faults) {
    const { code, stderr } = await stranger.run(args);
    assert.deepEqual([code, advice.test(stderr)], [2, true], stderr);
  }
  other.close();
});

test('TC-004: a call that needs the person is confirmed by them alone, or rejected', async () => {
  const [agent, page] = [tcpPeer(server), await browser.open(url)];
  const panel = await browser.panel();
  for (const [answer, code] of [['Reject', 'REJECTED'], ['Accept & Run', undefined]]) {
    const call = agent.call('click', { path: '//button' });
    const { data } = await agent.hear('tool_call_confirmation', ({ request }) => request.call_id === call.id);
    assert.deepEqual([data.request.name, data.request.args, data.details.reason], ['click', { path: '//button' }, 'The policy is to ask first.']);
    agent.send('tool_call_confirmation', { ...data, approved: true }, { correlation_id: answer });
    await eventually(() => agent.heard.find(message => message.correlation_id === answer)?.data.error_code === 'PERMISSION_DENIED', 'its own yes was refused');
    await button(panel, answer).click();
    assert.equal((await call).error?.code, code);
  }
  await expect(page.locator('#out')).toHaveText('Off to');
});

test('II-001: what the person types reaches the agent as it is, and the agent\'s text the person', async () => {
  const agent = tcpPeer(server);
  agent.send('content_block_delta', { index: 0, delta: { type: 'text_delta', text: 'Which city?' } });
  const panel = await agentPanel();
  await expect(panel.getByRole('log')).toContainText('Which city?');
  await panel.getByLabel('Message to the agent').fill('Köln "süd" \\ 🙂');
  await button(panel, 'Send').click();
  assert.deepEqual((await agent.hear('user_input')).data, { content: 'Köln "süd" \\ 🙂' });
});

test('the transcript names an element and not its ref, follows the call, and says why it did not run', async () => {
  await policy({ allowed_origins: [site.origin] });
  const agent = tcpPeer(server);
  await browser.open(url);
  const { outline } = await agent.run('snapshot');
  const [panel, call] = [await agentPanel(), agent.call('click', { ref: refOf(outline, 'Go') })];
  const entry = panel.getByRole('log').getByRole('listitem').last();
  await expect(entry).toHaveText('Asks youClick "Go"');
  await expect(button(panel, 'Interrupt')).toBeInViewport();
  await button(panel, 'Reject').click();
  await call;
  await expect(entry).toHaveText('DeclinedClick "Go"The person rejected it.');
  agent.call('wait', { ms: 3000 });
  await button(panel, 'Accept & Run').click();
  await expect(entry).toContainText('Running');
});

test('IE-003: input in the middle of a chain of calls is taken into it', async () => {
  await automatic();
  const [agent, page] = [tcpPeer(server), await browser.open(url)];
  const { outline } = await agent.run('snapshot');
  const [panel, waiting] = [await agentPanel(), agent.call('wait', { ms: 1500 })];
  await panel.getByLabel('Message to the agent').fill('Lima');
  await panel.keyboard.press('Enter');
  const { content } = (await agent.hear('user_input')).data;
  const chain = [waiting, agent.call('input', { ref: refOf(outline, 'City'), value: content }), agent.call('click', { ref: refOf(outline, 'Go') })];
  assert.deepEqual((await Promise.all(chain)).map(answer => answer.error), [null, null, null]);
  await expect(page.locator('#out')).toHaveText('Off to Lima');
});

test('EH-002: when the command that hosts the broker ends, another takes over, and the session goes on', async () => {
  await automatic();
  const page = await browser.open(url);
  const second = cli.start(['live'], { raw: true });
  const agent = peer(second.stdout, second.stdin);
  await agent.run('getTestStatus');
  const across = agent.call('replay', { tabId: await browser.tabOf(page), test: { steps: [{ action: 'click', path: '//button' }, { action: 'wait', ms: 1000 }] } });
  await agent.hear('tool_execution_status', data => data.progress === 0.5);
  await server.stop();
  assert.equal((await across).error, null);
  await expect(page.locator('#out')).toHaveText('Off to');
  await assert.rejects(reenact.getTestStatus(), { code: 'CONNECTION_REFUSED' });
  await second.stop();
  const { pairing } = server;
  server = await cli.serve();
  assert.equal(server.pairing, pairing);
  await tcpPeer(server).run('getTestStatus');
});

test('the Node client runs an orchestrated test on a generated fixture, and waits while a card is pending', async () => {
  const hostile = 'A & "B" </script><img src=x onerror=alert(1)> \\ \'';
  const fixture = site.put('/fixtures/dom-001.html', (await cli.run(['fixture', '--project', hostile, '--name', hostile, '--id', 'dom-001'])).stdout);
  const started = await reenact.startTest({ projectName: hostile, testName: 'Inspection', testId: 'dom-001', version: '1.0.0', expectedTabs: 1, expectedDuration: 5000, autoCleanup: true });
  await assert.rejects(reenact.startTest({ testId: 'dom-002' }), error => error.code === 'TEST_ALREADY_RUNNING' && error.activeTest.testId === 'dom-001');
  const opening = reenact.openUrl(fixture);
  await button(await browser.popup(), 'Accept & Run').click();
  const { tabId } = await opening;
  const { metadata } = await reenact.getPageMetadata(tabId);
  assert.deepEqual([metadata.testId, metadata.projectName, metadata.custom.testName, metadata.custom.status], ['dom-001', hostile, hostile, 'running']);
  const page = browser.context.pages().find(each => each.url() === fixture);
  await page.evaluate(() => window.updateTestStatus('passed'));
  await expect(page.locator('#test-banner')).toHaveText(`${hostile} Test Suite${hostile} (ID: dom-001) • v1.0.0 PASSED`);
  assert.deepEqual((await reenact.endTest(started.testId, { result: 'passed', message: 'All checks passed' })).cleanup.tabsClosed, [tabId]);
  await reenact.startTest({ testId: 'dom-003' });
  const { activeTest } = await reenact.getTestStatus();
  assert.equal((await reenact.abortTest(activeTest.testId, { reason: 'Starting a new test' })).status, 'aborted');
  assert.deepEqual(await reenact.verifyCleanup({ expectedClosedTabs: [tabId] }), { verified: true, orphans: [], autoCleanedUp: false });
});

test('MCP: an agent watches a recording, extends it, and hands back a Playwright file that passes', async () => {
  await policy({ mode: 'automatic' });
  const { client, call, text } = await mcp();
  const listed = await client.listTools();
  assert.equal(listed.tools.length, 11);
  let script;
  await browser.recordOn(url, async user => {
    await user.fill('input', 'Oslo');
    assert.match(await text('recording', { action: 'get' }), /2\. Type "Oslo" into "City"/);
    assert.match(await text('act', { action: 'click', ref: refOf(await text('snapshot'), 'Go') }), /\+ "Off to Oslo"/);
    await text('act', { action: 'assert', path: '//p', assertionType: 'contains', expected: 'Oslo' });
    assert.equal((await call('screenshot')).content[1].mimeType, 'image/png');
    script = (await call('export', { format: 'playwright' })).content[1].text;
  });
  assert.match(script, /fill\('Oslo'\).*click\(\).*toContainText\('Oslo'/s);
  assert.equal((await runExport('playwright', outFolder('mcp'), [{ name: 'made.spec.ts', content: script }], {}, 15_000)).passed, true);
  assert.equal((await call('act', { action: 'evaluate' })).isError, true);
  await assert.rejects(call('no_such_tool'), /no tool/);
});

test('MCP: a card brings progress and then pending, wait goes on, and a cancelled call withdraws its card', async () => {
  const [{ call, text }, page] = [await mcp(), await browser.open(url)];
  const [progress, cancel] = [[], new AbortController()];
  const waiting = text('act', { action: 'click', path: '//button' }, { onprogress: notice => progress.push(notice) });
  const cancelled = call('act', { action: 'back' }, { signal: cancel.signal });
  await expect.poll(cards).toHaveLength(2);
  cancel.abort();
  await assert.rejects(cancelled);
  await expect.poll(cards).toHaveLength(1);
  const pending = JSON.parse(await waiting);
  assert.equal(pending.status, 'pending');
  assert.ok(progress.length > 3 && /Waiting for the person/.test(progress.at(-1).message));
  const panel = await agentPanel();
  await panel.getByLabel('Message to the agent').fill('Go on');
  await panel.keyboard.press('Enter');
  await button(panel, 'Accept & Run').click();
  assert.match(await text('wait', { call: pending.call }), /side panel: Go on/);
  await expect(page.locator('#out')).toHaveText('Off to');
});

test('an edit that weakens a stored test takes a card, and only shared sites are inspected', async () => {
  await automatic();
  const agent = tcpPeer(server);
  await browser.send({ operation: 'load', test: { base_url: site.origin, steps: [{ action: 'navigate', path: '/shop' }, { action: 'click', path: '//button' }] } });
  await agent.run('edit', { change: 'update', step: 2, fields: { path: '//input' } });
  const panel = await browser.panel();
  for (const [answer, steps] of [['Reject', 2], ['Accept & Run', 1]]) {
    const call = agent.call('edit', { change: 'delete', step: 2 });
    await expect(panel.getByRole('article')).toContainText('This could weaken the test: it removes step 2 (Click');
    await button(panel, answer).click();
    await call;
    assert.equal((await browser.sentences()).length, steps);
  }
  site.put('/inner', '<script>console.error("Private"); fetch("/private")</script>');
  const page = await browser.open(site.put('/outer', `<iframe src="${site.otherOrigin}/inner"></iframe><script>console.error("Shared")</script>`));
  const tabId = await browser.tabOf(page);
  await agent.run('reloadTab', { tabId });
  const seen = await Promise.all(['console', 'network', 'html'].map(async what => (await agent.run('inspect', { tabId, what })).text));
  assert.match(seen[0], /error "Shared"/);
  assert.doesNotMatch(seen.join(), /private/i);
  assert.equal((await agent.call('setViewport', { tabId, width: 400, height: 400 })).error.code, 'FORBIDDEN');
});

test('the Node snippet of the manual runs as it is pasted', async () => {
  await automatic();
  site.put('/basket.html', '<button>Add</button>');
  const [, snippet] = fs.readFileSync('docs/live.md', 'utf8').match(/```js\n(.*?)```/s);
  const { status, output } = await execute(process.execPath, ['-e', snippet.replace('http://localhost:8000', site.origin)], '.');
  assert.equal(status, 0, output);
});

test('MCP: a launched browser takes its policy from a file, and a bad line gets an error', async () => {
  const file = `${cli.folder}/${cli.write('policy.json', { allowed_actions: ['navigate'] })}`;
  const { call, text } = await mcp('--launch', '--headless', '--policy', file);
  await text('test', { action: 'start', testId: 'm-1' });
  await text('tabs', { action: 'open', url });
  assert.match((await call('act', { action: 'click', path: '//button' })).content[0].text, /refused.*does not let \\"click\\"/);
  assert.match(await text('test', { action: 'end', testId: 'm-1' }), /"tabsClosed":\[\d+]/);
  const { stdout } = await cli.run(['mcp'], { input: `${'x'.repeat(17 << 20)}\n{"jsonrpc":\n` });
  assert.deepEqual(stdout.trim().split('\n').map(each => JSON.parse(each).error.message.slice(0, 21)), ['The message is larger', 'This is not valid JSO']);
});

test('an exported audit log verifies, and a changed one does not', async () => {
  const { log } = await browser.send({ operation: 'audit' });
  const verify = async text => Object.values(await cli.run(['audit', 'verify', cli.write('audit.jsonl', text)])).join(' ');
  assert.match(await verify(log), /^0 The chain is whole/);
  assert.match(await verify(log.replace('"rejected"', '"executed"')), /^1 The chain is broken\. Line \d+ has been changed/);
  assert.match(await verify(''), /^2 .*no entries/);
});

test('an outside broker serves as well, by TCP and by wss', async () => {
  const broker = await startMosquitto();
  try {
    await browser.send({ operation: 'settings', settings: { mqtt: { ...broker.settings, prefix: 'robotcorder/v1', client_id: 'desk' } } });
    const login = { REENACT_BROKER_USERNAME: USER, REENACT_BROKER_PASSWORD: PASSWORD, SSL_CERT_FILE: broker.certificate };
    for (const [address, more] of [[`mqtt://${USER}:${PASSWORD}@127.0.0.1:${broker.port}`], [broker.secureUrl, login]]) {
      const { stdout, stderr } = await cli.run(['live', '--broker', address, '--prefix', 'robotcorder/v1'], { input: status, more });
      assert.match(stdout, /"status":"executed"/, stderr);
    }
    assert.match((await cli.run(['live', '--broker', `mqtt://${USER}:wrong-one@127.0.0.1:${broker.port}`])).stderr, /^reenact: mqtt:\/\/127\S+ refused the login/);
  } finally {
    await broker.close();
  }
});
