// Each limit from both sides: at it the work is done, and one past it is refused by name.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { agentSuite, connected } from '../support/agent-suite.mjs';
import { BINARY, sandbox } from '../support/command.mjs';
import { eventually } from '../support/extension.mjs';
import { line, tcpPeer } from '../support/live.mjs';

const MIB = 1024 * 1024;
const cli = sandbox();
const { browser, agent, open } = await agentSuite();
const step = { action: 'click', path: '//button' };
const nested = depth => JSON.parse(`${'['.repeat(depth)}${']'.repeat(depth)}`);
/** The text that `write` makes of a padding, with exactly this many bytes. */
const sized = (bytes, write) => write('x'.repeat(bytes - write('').length));
const FILES = {
  '10,000': past => JSON.stringify({ steps: Array(10_000 + past).fill(step) }),
  'limit of 64\\b': past => JSON.stringify({ steps: [step], extra: nested(63 + past) }),
  '64 MiB': past => sized(64 * MIB + past, value => JSON.stringify({ steps: [...Array(63).fill({ ...step, action: 'input', value: 'x'.repeat(MIB) }), { ...step, action: 'input', value }] })),
};
const timeout = 120_000;

test('the command reads a file at each limit within 1 GiB and 20 s of work, and refuses one past it', { timeout }, () => {
  const capped = (...args) => spawnSync('sh', ['-c', 'ulimit -d 1048576; ulimit -t 20; exec "$@" >/dev/null', 'sh', BINARY, ...args], { cwd: cli.folder, encoding: 'utf8' });
  for (const [limit, file] of Object.entries(FILES)) {
    for (const command of [['export', '--format', 'playwright'], ['import']]) {
      const [at, past] = [0, 1].map(by => capped(...command, cli.write('test.json', file(by))));
      assert.deepEqual([at.status, past.status], [0, 2], `${limit}: ${at.stderr}`);
      assert.match(past.stderr, new RegExp(limit));
    }
  }
});

test('the workbench opens a file at each limit, refuses one past it, and keeps the test that was open', { timeout }, async () => {
  const bench = await browser.workbench();
  const current = async () => (await browser.send({ operation: 'library', limit: 1 })).total;
  for (const [limit, file] of Object.entries(FILES)) {
    const before = await current();
    const choose = by => bench.getByLabel('Open file').setInputFiles(`${cli.folder}/${cli.write(`test-${by}.json`, file(by))}`);
    await choose(0);
    await eventually(async () => (await current()) === before + 1, `a file at ${limit} was opened`);
    await choose(1);
    await bench.getByRole('alert').filter({ hasText: new RegExp(limit) }).waitFor();
    assert.equal(await current(), before + 1);
  }
});

test('200 cards wait, the next is refused, and there is room again after one is answered', { timeout }, async () => {
  const { tabId } = await open('<button>Add</button>');
  await agent.publish('control', Array.from({ length: 200 }, (_, at) => ({ type: 'command', id: `card-${at}`, command: { ...step, tabId } })));
  await eventually(() => agent.on('actions').filter(({ id, status }) => id?.startsWith('card-') && status === 'pending').length === 200, 'all were cards', timeout);
  const refused = await agent.command({ ...step, tabId });
  assert.deepEqual([refused.status, /200/.test(refused.error.message)], ['refused', true]);
  await browser.send({ operation: 'decide', id: 'card-0', decision: 'reject' });
  assert.equal((await agent.command({ ...step, tabId })).status, 'pending');
});

test('the live protocol takes a line of 16 MiB and one nested 64 deep, refuses more, and goes on', { timeout }, async () => {
  const peer = tcpPeer(await cli.serve('--launch', '--headless'));
  const call = (id, extra) => line(peer.session, 'tool_call_request', { call_id: id, name: 'getTestStatus' }, { extra }).trim();
  const cases = { '16 MiB': past => sized(16 * MIB + past, extra => call(`large-${past}`, extra)), 'limit of 64': past => call(`deep-${past}`, nested(63 + past)) };
  for (const [limit, text] of Object.entries(cases)) {
    peer.socket.write(`${text(0)}\n${text(1)}\n`);
    assert.equal((await peer.hear('tool_call_response', ({ call_id }) => call_id === JSON.parse(text(0)).data.call_id)).data.error, null);
    await peer.hear('error', ({ message }) => message.includes(limit));
  }
  await peer.run('getTestStatus');
  peer.socket.destroy();
});

/** Runs in a page: publishes each payload on `control`, by MQTT 3.1.1, and resolves to the result that each gets. */
async function publishEach({ url, username, password, prefix, client_id, payloads }) {
  const bytes = text => new TextEncoder().encode(text);
  const string = text => new Blob([Uint8Array.of(0, text.length), text]);
  const length = size => (size < 128 ? [size] : [(size % 128) + 128, ...length(size >> 7)]);
  const socket = new WebSocket(url, 'mqtt');
  const heard = new ReadableStream({ start: queue => (socket.onmessage = ({ data }) => queue.enqueue(data)) }).getReader();
  async function exchange(kind, ...parts) {
    const body = new Blob(parts);
    socket.send(new Blob([Uint8Array.of(kind, ...length(body.size)), body]));
    return (await heard.read()).value.text();
  }
  await new Promise(resolve => (socket.onopen = resolve));
  await exchange(0x10, string('MQTT'), Uint8Array.of(4, 0xc2, 0, 0), string('limits'), string(username), string(password));
  await exchange(0x82, Uint8Array.of(0, 1), string(`${prefix}/${client_id}/actions`), Uint8Array.of(0));
  const results = [];
  for (const payload of payloads) results.push(await exchange(0x30, string(`${prefix}/${client_id}/control`), bytes(payload)));
  return results.map(packet => JSON.parse(packet.slice(packet.indexOf('{"'))));
}

// On the embedded broker: Mosquitto 2.0 would take minutes to send that much over a WebSocket.
test('MQTT takes a message of 16 MiB and one nested 64 deep, and refuses more', { timeout }, async () => {
  const server = await sandbox().serve();
  await browser.control.getByLabel('Pairing string').fill(server.pairing);
  const { mqtt } = await eventually(async () => {
    const { settings } = await browser.send({ operation: 'settings' });
    return settings.mqtt.username === 'reenact' && settings;
  }, 'the browser was paired');
  await connected(browser);
  const message = (id, extra) => JSON.stringify({ type: 'command', id, command: { action: 'getTestStatus' }, extra });
  const payloads = [0, 1].flatMap(past => [sized(16 * MIB + past, extra => message(`large-${past}`, extra)), message(`deep-${past}`, nested(63 + past))]);
  const results = await browser.control.evaluate(publishEach, { ...mqtt, password: server.token, payloads });
  assert.deepEqual(results.map(({ status, error }) => [status, error?.message.match(/limit of (16 MiB|64)/)[1]]),
    [['executed', undefined], ['executed', undefined], ['refused', '16 MiB'], ['refused', '64']]);
});
