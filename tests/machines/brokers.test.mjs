// Brokers as people have them: RabbitMQ, and Mosquitto with limits.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveAgentPages } from '../support/agent-pages.mjs';
import { connected } from '../support/agent-suite.mjs';
import { sandbox } from '../support/command.mjs';
import { eventually, launch } from '../support/extension.mjs';
import { line } from '../support/live.mjs';
import { PASSWORD, USER, startAgent, startMosquitto } from '../support/mosquitto.mjs';
import { startRabbitMq } from '../support/rabbitmq.mjs';

const cli = sandbox();
const [browser, site] = await Promise.all([launch(), serveAgentPages()]);
after(() => Promise.all([browser.close(), site.close()]));
const DEFAULTS = { client_id: 'browser', prefix: 'robotcorder' };
const join = (broker, more, who = browser) => who.send({ operation: 'settings', settings: { mqtt: { ...broker.settings, ...DEFAULTS, ...more } } });
const info = who => who.send({ operation: 'info' });

async function mosquitto(t, configuration, forWebSockets) {
  const broker = await startMosquitto(configuration, [], forWebSockets);
  t.after(broker.close);
  return broker;
}

test('on RabbitMQ a run and a live session find a browser, also one with a dot in its id', async t => {
  const broker = await startRabbitMq();
  t.after(broker.close);
  await browser.send({ operation: 'settings', settings: { execution_policy: { mode: 'automatic', allowed_origins: [site.origin] } } });
  site.put('/', `<button onclick="fetch('/heard?what=clicked')">Go</button>`);
  const file = cli.write('a.reenact.json', { base_url: site.origin, steps: [{ action: 'navigate', path: '/' }, { action: 'click', path: '//button' }] });
  const flags = ['--broker', `mqtt://${USER}:${PASSWORD}@127.0.0.1:${broker.port}`];
  for (const more of [{}, { client_id: 'kim.laptop' }, { client_id: 'old', version: '3.1.1' }]) {
    await join(broker, more);
    await connected(browser);
    const { code, stdout, stderr } = await cli.run(['run', file, ...flags]);
    assert.deepEqual([code, site.take()], [0, ['clicked']], stdout + stderr);
    const live = await cli.run(['live', ...flags], { input: line('shell', 'tool_call_request', { call_id: JSON.stringify(more), name: 'getTestStatus' }) });
    assert.match(live.stdout, /"status":"executed"/, live.stderr);
  }
});

test('on 3.1.1 a command that is sent in the first outage runs after it', async t => {
  const broker = await mosquitto(t);
  const agent = await startAgent(broker);
  t.after(agent.close);
  await join(broker, { version: '3.1.1' });
  await agent.hear('status', status => status.online);
  await browser.stopWorker();
  await eventually(() => agent.on('status').at(-1).online === false, 'the browser went offline');
  await agent.publish('control', { type: 'command', id: 'in-outage', command: { action: 'getTestStatus' } });
  await connected(browser);
  assert.equal((await agent.final({ id: 'in-outage' })).status, 'executed');
});

test("two people with the default client id and their own prefixes both stay on, under a broker's short keep-alive", async t => {
  const [broker, other] = await Promise.all([mosquitto(t, 'max_keepalive 10'), launch()]);
  const agent = await startAgent(broker);
  t.after(() => Promise.all([other.close(), agent.close()]));
  await Promise.all([join(broker), join(broker, { prefix: 'team/lee' }, other)]);
  await Promise.all([browser, other].map(connected));
  await sleep(18_000);
  assert.deepEqual(agent.on('status').map(status => status.online), [true]);
  assert.equal((await info(other)).mqtt, 'connected');
});

test('a broker without retained messages or QoS 1 gets a plain message', async t => {
  for (const [words, ...configuration] of [['keeps no retained messages', 'retain_available false'], ['does not deliver with QoS 1', '', 'max_qos 0']]) {
    await join(await mosquitto(t, ...configuration));
    await eventually(async () => JSON.stringify(await info(browser)).includes(words), words);
  }
});

test("a large message that is refused over the broker's quota goes again whole", async t => {
  const broker = await mosquitto(t);
  const agent = await startAgent(broker);
  t.after(agent.close);
  await browser.send({ operation: 'settings', settings: { execution_policy: { mode: 'automatic', allowed_origins: [site.origin] } } });
  await browser.send({ operation: 'load', test: { base_url: site.origin, steps: Array(600).fill({ action: 'click', path: '//button[.="Send the order"]' }) } });
  await join(broker, { url: await broker.quotaUrl(20_000) });
  await agent.hear('status', status => status.online);
  const { id } = await agent.command({ action: 'getTest' });
  await eventually(() => agent.on('actions').filter(result => result.id === id).length === 2, 'the result went again');
  assert.deepEqual(agent.heard.filter(({ message }) => message.type === 'part'), []);
});
