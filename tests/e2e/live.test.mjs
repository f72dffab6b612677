// The live protocol through the real command and a launched browser.
// The cases that need neither are in crates/agent/src/live/tests.rs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { refOf } from '../support/agent-suite.mjs';
import { memoryOf, sandbox } from '../support/command.mjs';
import { eventually } from '../support/extension.mjs';
import { line, peer, tcpPeer } from '../support/live.mjs';
import { servePages } from '../support/pages.mjs';
import { schemaFaults } from '../support/schemas.mjs';

const [cli, site] = [sandbox(), await servePages()];
after(() => site.close());
const [pipe, fifo] = ['live.sock', 'live'].map(name => path.join(cli.folder, name));
const server = await cli.serve('--launch', '--headless', '--pipe', pipe, '--fifo', fifo);
const url = site.put('/form', '<input aria-label="City"><button onclick="out.textContent = \'Off to \' + this.previousSibling.value">Go</button><p id="out"></p>');
const request = (id, name, args) => line('shell', 'tool_call_request', { call_id: id, name, args });
const parsed = text => text.trimEnd().split('\n').map(each => JSON.parse(each));
const longTest = steps => ({ base_url: site.origin, steps: Array.from({ length: steps }, (_, at) => ({ action: 'input', path: '//input', value: `Köln ${at} ${'x'.repeat(400)}` })) });
const withTab = async agent => (await agent.run('openUrl', { url })).tabId;

test('TF-001: each message is one whole JSON object on a line of its own', async () => {
  const { stdout, code } = await cli.run(['live'], { input: ['a', 'b', 'c'].map(id => request(id, 'getTestStatus')).join('') });
  assert.deepEqual([code, stdout.at(-1)], [0, '\n']);
  assert.deepEqual(parsed(stdout).map(message => [message.seq, message.data.call_id]), [[1, 'a'], [2, 'b'], [3, 'c'], [4, undefined]]);
  assert.deepEqual(parsed(stdout).flatMap(message => schemaFaults('live-message', message)), []);
});

test('TM-001: on stdio, with a browser of its own, a bad line gets an error and the calls are answered in order', async () => {
  const own = sandbox();
  const input = Buffer.concat([request('1', 'openUrl', { url }), 'not json\n', [0xff, 0x0a], `${'['.repeat(100)}\n`, request('2', 'click', { path: '//button' }), '{"type":"heartbeat","sess'].map(part => Buffer.from(part)));
  const { stdout, code } = await own.run(['live', '--launch', '--headless'], { input });
  const messages = parsed(stdout);
  assert.deepEqual(messages.filter(message => message.type === 'error').map(message => message.data.error_code), Array(4).fill('INVALID_MESSAGE_FORMAT'));
  assert.deepEqual([code, messages.at(-2).data.result.changes.includes('Off to'), messages.at(-1).type], [0, true, 'session_end']);
  await eventually(() => !own.leftovers().length, 'the browser and its profile were gone');
});

test('TM-002: on TCP the token comes first, a silent peer times out, and one that comes back goes on', async () => {
  const [silent, wrong, none] = [server.connect(), server.connect(), server.connect()].map(socket => peer(socket, socket));
  wrong.send('session_start', { token: 'guess' });
  none.call('getTestStatus');
  for (const each of [wrong, none]) assert.match(JSON.stringify((await each.hear('error')).data), /PERMISSION_DENIED.*data\.token.*fatal/);
  const first = tcpPeer(server);
  await first.run('getTestStatus');
  first.socket.destroy();
  const second = tcpPeer(server, { session: first.session }, { resume_from: 2 });
  await second.run('getTestStatus');
  assert.ok(second.heard.at(-1).seq > first.heard.at(-1).seq);
  assert.equal((await silent.hear('error')).data.error_code, 'CONNECTION_TIMEOUT');
  assert.deepEqual([none.types(), fs.statSync(path.join(cli.env.REENACT_HOME, 'token')).mode & 0o777], [['error'], 0o600]);
});

test('TM-003: a Unix socket and a pair of FIFOs carry calls, and only their owner can open them', async () => {
  assert.deepEqual([pipe, `${fifo}.in`, `${fifo}.out`].map(file => fs.statSync(file).mode & 0o777), [0o600, 0o600, 0o600]);
  const socket = net.connect(pipe);
  assert.equal((await peer(socket, socket).run('getTestStatus')).activeTest, null);
  socket.end();
  for (const id of ['first', 'second']) {
    const [text] = await Promise.all([fs.promises.readFile(`${fifo}.out`, 'utf8'), fs.promises.writeFile(`${fifo}.in`, request(id, 'getTestStatus'))]);
    assert.deepEqual(parsed(text).map(message => message.data.call_id ?? message.type), [id, 'session_end']);
  }
});

test('TC-003: a long call is reported on as it goes', async () => {
  const agent = tcpPeer(server);
  await agent.run('replay', { test: { steps: [{ action: 'navigate', path: url }, { action: 'wait', ms: 4000 }] } });
  const progress = agent.heard.filter(message => message.type === 'tool_execution_status').map(message => message.data.progress);
  assert.ok(progress.filter(share => share === 0.5).length >= 3, `${progress}`);
  assert.deepEqual(progress, progress.toSorted());
});

test('II-002: input during a call does not disturb it', async () => {
  const agent = tcpPeer(server);
  const waiting = agent.call('wait', { ms: 700, tabId: await withTab(agent) });
  agent.send('user_input', { content: 'Still there?' }, { seq: 9, ack_required: true });
  assert.equal((await agent.hear('ack')).data.seq, 9);
  assert.deepEqual([(await waiting).error, agent.types().includes('error')], [null, false]);
});

test('II-003: an interrupt stops what runs and what waits, and the session goes on', async () => {
  const agent = tcpPeer(server);
  const tabId = await withTab(agent);
  const calls = [agent.call('wait', { ms: 600_000, tabId }), agent.call('click', { path: '//button', tabId })];
  await agent.hear('tool_execution_status', data => data.call_id === calls[0].id);
  agent.send('interrupt', { reason: 'Enough' });
  assert.deepEqual((await Promise.all(calls)).map(response => response.error.code), ['STOPPED', 'CANCELLED']);
  assert.doesNotMatch((await agent.run('snapshot', { tabId })).outline, /Off to/);
});

test('SE-001: a long export streams back, and its deltas make the file', async () => {
  const agent = tcpPeer(server);
  await agent.run('export', { test: longTest(30), format: 'robot' });
  await agent.hear('message_stop');
  const deltas = agent.heard.filter(message => message.type === 'content_block_delta').map(message => message.data.delta.text);
  assert.ok(deltas.length > 3);
  assert.equal(deltas.join(''), (await cli.run(['export', cli.write('long.json', longTest(30)), '--format', 'robot'])).stdout);
});

test('SM-001: a session starts and ends, after its calls are answered', async () => {
  const agent = tcpPeer(server);
  agent.call('getTestStatus');
  agent.send('session_end', { status: 'completed', completion_reason: 'done' });
  assert.equal((await agent.hear('session_end')).data.status, 'completed');
  assert.deepEqual([agent.types(), agent.heard[0].data.session_type], [['session_start', 'tool_call_response', 'session_end'], 'test']);
});

test('SM-002: the state has the active calls, the tabs and the running test', async () => {
  const agent = tcpPeer(server);
  await agent.run('startTest', { testId: 'sm-2' });
  const tabId = await withTab(agent);
  const waiting = agent.call('wait', { ms: 600_000, tabId });
  agent.send('session_state');
  const { data } = await agent.hear('session_state');
  assert.deepEqual(data.active_calls, [{ call_id: waiting.id, name: 'wait', status: 'running' }]);
  assert.deepEqual([data.running_test.testId, data.tabs.find(tab => tab.tabId === tabId).url], ['sm-2', url]);
  await agent.run('abortTest', { testId: 'sm-2' });
  assert.match((await waiting).error.message, /closed/);
});

test('EH-001: a failed tool gets its response and an error with every field', async () => {
  const agent = tcpPeer(server);
  const failing = agent.call('click', { path: '//nothing', timeoutMs: 200, tabId: await withTab(agent) });
  const { error } = await failing;
  assert.deepEqual((await agent.hear('error')).data,
    { error_code: 'TOOL_EXECUTION_FAILED', message: error.message, severity: 'error', retriable: false, details: { call_id: failing.id, code: 'ELEMENT_NOT_FOUND' } });
  assert.match((await agent.call('read_file')).error.message, /read_file/);
  assert.match((await agent.call('reload', { test_type: 'chaos' })).error.message, /no one is at this browser/);
  await agent.hear('error', data => data.error_code === 'PERMISSION_DENIED');
});

test('EH-003: what was not acknowledged comes again after a reconnect, and what was does not', async () => {
  const first = tcpPeer(server);
  for (const id of ['a', 'b']) await first.call('getTestStatus', {}, id);
  const [a, b] = first.heard.filter(message => message.ack_required);
  first.send('ack', { seq: a.seq });
  const cutOff = first.call('wait', { ms: 2500, tabId: await withTab(first) });
  await first.hear('tool_execution_status', data => data.call_id === cutOff.id);
  first.socket.resetAndDestroy();
  const second = tcpPeer(server, { session: first.session }, { resume_from: a.seq });
  await second.hear('tool_call_response', data => data.call_id === cutOff.id);
  assert.deepEqual(second.heard.filter(message => ['a', 'b'].includes(message.data.call_id)), [b]);
});

test('IE-001: a whole workflow, from the start of a test to its export and cleanup', async () => {
  const agent = tcpPeer(server);
  await agent.run('startTest', { testId: 'ie-1' });
  const tabId = await withTab(agent);
  await agent.run('startRecording');
  const { outline } = await agent.run('snapshot');
  await agent.run('input', { ref: refOf(outline, 'City'), value: 'Lima' });
  assert.match((await agent.run('click', { ref: refOf(outline, 'Go') })).changes, /\+ "Off to Lima"/);
  await agent.run('stopRecording');
  assert.match((await agent.run('export', { format: 'playwright' })).files[0].content, /getByRole\('button', \{ name: 'Go'/);
  const replayed = await agent.run('replay');
  assert.deepEqual((await agent.run('endTest', { testId: 'ie-1', result: 'passed' })).cleanup.tabsClosed, [tabId, replayed.tabId]);
  agent.socket.end();
  await once(agent.socket, 'close');
  assert.deepEqual(agent.types().filter(type => type !== 'tool_execution_status'), ['session_start', ...Array(10).fill('tool_call_response'), 'session_end']);
  assert.deepEqual(agent.heard.map(message => message.seq), agent.heard.map((_, at) => at + 1));
});

test('IE-002: two sessions with the same call ids keep their own answers', async () => {
  const agents = [tcpPeer(server), tcpPeer(server)];
  const tabs = await Promise.all(agents.map(withTab));
  for (const id of ['a', 'b']) {
    const answers = await Promise.all(agents.map((agent, at) => agent.call('input', { path: '//input', value: `${id}${at}`, tabId: tabs[at] }, id)));
    assert.deepEqual(answers.map(answer => answer.result.changes.match(/\+ textbox.*"(\w\d)"/)[1]), [`${id}0`, `${id}1`]);
  }
  for (const agent of agents) assert.deepEqual([...new Set(agent.heard.map(message => message.session_id))], [agent.session]);
});

test('PS-001: 500 calls at once are each answered, in order, and flow control is announced', async () => {
  const agent = tcpPeer(server);
  const calls = Array.from({ length: 500 }, (_, at) => agent.call('verifyCleanup', {}, `call-${at}`));
  assert.deepEqual((await Promise.all(calls)).filter(answer => answer.result?.verified !== true), []);
  assert.deepEqual(agent.heard.filter(message => message.type === 'tool_call_response').map(message => message.data.call_id), calls.map(call => call.id));
  assert.ok(agent.types().includes('flow_control'));
});

test('PS-002: a large request and result arrive whole, and a line over the limit is refused in bounded memory', async () => {
  const agent = tcpPeer(server);
  const { files } = await agent.run('export', { test: longTest(9000), format: 'actions' });
  assert.ok(files[0].content.length > 4e6 && files[0].content.includes('Köln 8999'));
  await agent.hear('message_stop');
  const before = await memoryOf(server.pid);
  for (let mebibytes = 0; mebibytes < 200; mebibytes++) if (!agent.socket.write(Buffer.alloc(1 << 20, 'x'))) await once(agent.socket, 'drain');
  assert.match((await agent.hear('error')).data.message, /16 MiB/);
  assert.ok((await memoryOf(server.pid)) - before < 60);
  agent.socket.write('\n');
  await agent.run('getTestStatus');
});

test('a client that never reads is held back, and stalls no other', async () => {
  const [socket, before] = [server.connect().pause(), await memoryOf(server.pid)];
  socket.write(line('deaf', 'session_start', { token: server.token }));
  const flood = line('deaf', 'heartbeat').repeat(10_000);
  let sent = 0;
  while (sent < 200e6 && (socket.write(flood) || (await Promise.race([once(socket, 'drain'), sleep(1500, false)])))) sent += flood.length;
  assert.ok(sent < 50e6 && (await memoryOf(server.pid)) - before < 60, `it took ${sent} bytes`);
  await tcpPeer(server).run('getTestStatus');
  socket.destroy();
});

test('PS-003: a long session does not grow. SOAK_SECONDS sets its length', async () => {
  const agent = tcpPeer(server, { keep: false });
  const tabId = await withTab(agent);
  const rounds = async seconds => {
    for (let [round, end] = [0, Date.now() + seconds * 1000]; Date.now() < end; round++) {
      assert.match((await agent.run('input', { path: '//input', value: `${seconds} ${round}`, tabId })).changes, new RegExp(` ${round}"`));
      await Promise.all(Array.from({ length: 10 }, () => agent.run('snapshot', { tabId })));
    }
    return memoryOf(server.pid);
  };
  const [warm, late] = [await rounds(2), await rounds(Number(process.env.SOAK_SECONDS ?? 6))];
  assert.ok(late - warm < 5, `from ${warm} to ${late} MiB`);
});
