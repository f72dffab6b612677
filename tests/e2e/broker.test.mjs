// The connection to a real Mosquitto, and what goes out on it unasked.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentSuite, connected } from '../support/agent-suite.mjs';
import { eventually } from '../support/extension.mjs';
import { PASSWORD } from '../support/mosquitto.mjs';
import { schemaFaults } from '../support/schemas.mjs';
import { button, expect } from '../support/suite.mjs';

const { broker, browser, agent, site, set, automatic, open } = await agentSuite('max_packet_size 30000');
const LOGIN = '<label>Name <input name="user"></label><label>Password <input type="password"></label><button>Log in</button>';
const logIn = async user => {
  await user.fill('input >> nth=0', 'kim');
  await user.fill('input >> nth=1', 'plum-Tiger-88');
  await user.click('button');
};
const online = wanted => eventually(() => agent.on('status').at(-1)?.online === wanted, `the status said online: ${wanted}`);

test('a wrong password is named in the popup and by Test connection, and the right one connects', async () => {
  const options = browser.control;
  await options.bringToFront();
  await options.getByLabel('Password or token').fill('wrong');
  await button(options, 'Test connection').click();
  await expect(options.locator('.messages')).toContainText('refused the user name or password');
  await online(false);
  const popup = await browser.popup();
  await expect(popup.getByRole('region', { name: 'Agents' })).toContainText(/Not connected.*refused the user name or password/s);
  await popup.close();
  await options.getByLabel('Password or token').fill(PASSWORD);
  await button(options, 'Test connection').click();
  await expect(options.locator('.messages')).toContainText('takes these settings');
  await online(true);
  assert.deepEqual(agent.on('status').at(-1), { online: true, version: '0.1.0' });
});

test('the options warn of a plain connection to another machine, before it is made', async () => {
  await set({ mqtt: { enabled: false, url: 'ws://broker.example.test' } });
  await expect(browser.control.getByRole('alert').filter({ hasText: 'not encrypted' })).toBeVisible();
  assert.equal((await browser.send({ operation: 'info' })).mqtt, 'off');
  assert.match((await browser.ask({ operation: 'settings', settings: { mqtt: { url: 'mqtt://localhost' } } })).error.message, /ws:\/\//);
});

test('commands arrive over wss', async () => {
  await set({ mqtt: { url: broker.secureUrl } });
  await connected(browser);
  assert.equal((await agent.run({ action: 'getTestStatus' })).activeTest, null);
});

test('the will says that a dead worker is offline, and a command sent meanwhile is answered', async () => {
  const before = agent.on('status').length;
  await browser.stopWorker();
  await eventually(() => agent.on('status').slice(before).some(status => !status.online), 'the will was published');
  await agent.publish('control', { type: 'command', id: 'while-dead', command: { action: 'getTestStatus' } });
  await connected(browser);
  assert.equal((await agent.final({ id: 'while-dead' })).status, 'executed');
});

test('nothing is published until the person says so', async () => {
  const before = agent.heard.length;
  await browser.recordOn(site.put('/login', LOGIN), logIn);
  await agent.run({ action: 'getTestStatus' });
  assert.deepEqual(agent.heard.slice(before).map(each => each.topic), ['actions']);
});

for (const version of ['5', '3.1.1']) {
  test(`MQTT ${version}: events, the plan and snapshots go out without secrets, and its own plan does not come back as a card`, async () => {
    await set({ mqtt: { version }, privacy: { publish_events: true, publish_snapshots: true } });
    await connected(browser);
    const before = agent.heard.length;
    const { test: recorded } = await browser.recordOn(site.put('/login', LOGIN), logIn);
    assert.equal((await agent.hear('plans', plan => plan.id === recorded.id)).steps.length, 4);
    await agent.run({ action: 'getTestStatus' });
    const heard = agent.heard.slice(before);
    // A step is published again if it goes on after a pause, so each element's last event counts.
    const latest = new Map(heard.filter(each => each.topic === 'events').map(({ message: { event } }) => [event.path, event]));
    const events = [...latest.values()].map(event => [event.type, event.trigger, event.value, event.title]);
    assert.deepEqual(events, [['url', 'navigate', '', 'Page'], ['text', 'change', 'kim', 'Page'], ['password', 'change', '{{PASSWORD}}', 'Page'], ['button', 'click', '', 'Page']]);
    const snapshot = heard.find(each => each.topic === 'dom_snapshot').message;
    assert.match(snapshot.outline, /button "Log in"/);
    assert.equal(snapshot.locators[0].path, recorded.steps[1].path);
    assert.doesNotMatch(JSON.stringify(heard), /plum-/);
    assert.deepEqual((await browser.send({ operation: 'info' })).pending, []);
  });

  test(`MQTT ${version}: a result over the broker's packet size goes in parts`, async () => {
    // 3.1.1 has no way to announce a size, and Mosquitto does not hold its WebSocket clients to it.
    await set({ mqtt: { version, url: version === '5' ? broker.settings.url : await broker.strictUrl(30_000) } });
    await Promise.all([connected(browser), automatic()]);
    const { tabId } = await open(Array.from({ length: 1500 }, (_, at) => `<p>Line "${at}" of the long, long page é</p>`).join(''));
    const before = agent.heard.length;
    assert.match((await agent.run({ action: 'snapshot', tabId })).outline, /Line \\"0\\".*Line \\"1499\\"/s);
    assert.ok(agent.heard.slice(before).filter(each => each.message.type === 'part').length > 1);
  });
}

test('values are masked or hashed, and events wait out a broker that is down', async () => {
  for (const [redact, expected] of [['values', /^\*\*\*$/], ['hash', /^sha256:[0-9a-f]{64}$/]]) {
    await set({ privacy: { publish_events: true, redact } });
    const before = agent.heard.length;
    await broker.stop();
    const { test: recorded } = await browser.recordOn(site.put('/login', LOGIN), user => user.fill('input >> nth=0', 'kim'));
    await browser.stopWorker();
    await broker.start();
    await connected(browser);
    await agent.hear('plans', plan => plan.id === recorded.id);
    assert.match(agent.on('events').at(-1).event.value, expected);
    assert.doesNotMatch(JSON.stringify(agent.heard.slice(before)), /kim/);
  }
});

test('a scan is published only from a shared tab, and recorded assertions go out with the plan', async () => {
  await set({ privacy: { publish_events: true } });
  const { tabId } = await open(LOGIN);
  const { scripts } = await browser.send({ operation: 'scan', tabId });
  assert.deepEqual(scripts.map(({ type, name }) => [type, name]), [['text', 'Name'], ['password', 'Password'], ['button', 'Log in']]);
  await browser.send({ operation: 'record', tabId });
  await browser.send({ operation: 'scan', tabId });
  await browser.send({ operation: 'edit', edit: { kind: 'insert', at: 1, step: { action: 'assert', assertionType: 'title', expected: 'Page' } } });
  await browser.send({ operation: 'stop' });
  assert.deepEqual((await agent.hear('assertions', () => true)).assertions, [{ assertionType: 'title', expected: 'Page' }]);
  assert.deepEqual(agent.on('events').filter(event => event.type === 'scan').map(scan => scan.scripts), [scripts]);
});

test('a malformed message is refused with its fault, and the connection goes on', async () => {
  for (const [payload, fault] of [['{"type":', /not valid JSON/], [Buffer.from([0xff, 0xfe]), /UTF-8/], ['['.repeat(70) + ']'.repeat(70), /limit of 64/]]) {
    await agent.publish('control', payload);
    assert.equal((await agent.hear('actions', reply => reply.id === null && fault.test(reply.error.message))).status, 'refused');
  }
  assert.match((await agent.command({ action: 'input', path: '//input', value: {} })).error.message, /value/);
  await agent.run({ action: 'getTestStatus' });
});

test('all that was published fits the published schemas', () => {
  const published = agent.heard.filter(each => each.topic !== 'ready');
  assert.equal(new Set(published.map(each => each.message.type)).size, 8);
  assert.deepEqual(published.flatMap(({ topic, message }) => schemaFaults(topic === 'status' ? 'mqtt-status' : 'mqtt-outbound', message)), []);
});
