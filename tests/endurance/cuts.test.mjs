// 10,000 calls through a TCP connection that is cut at random.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { sandbox } from '../support/command.mjs';
import { connected } from '../support/agent-suite.mjs';
import { launch } from '../support/extension.mjs';
import { tcpPeer } from '../support/live.mjs';
import { servePages } from '../support/pages.mjs';
import { seeded } from '../support/random.mjs';

const CALLS = 10_000;
/** Every so many calls is a click, which the page counts. */
const CLICKS_EVERY = 50;
const [browser, site, server] = await Promise.all([launch(), servePages(), sandbox().serve()]);
after(() => Promise.all([browser.close(), site.close()]));

test('each is answered, and none runs twice', { timeout: 900_000 }, async context => {
  await browser.control.getByLabel('Pairing string').fill(server.pairing);
  await connected(browser);
  await browser.send({ operation: 'settings', settings: { execution_policy: { mode: 'automatic', allowed_origins: [site.origin], rate_limit: { actions_per_minute: null } } } });
  // The options page would draw the audit log anew for each call.
  await browser.control.goto(new URL('/icons/idle-16.png', browser.control.url()).href);
  const page = await browser.open(site.put('/count', '<button onclick="window.clicks = (window.clicks ?? 0) + 1">Add</button>'));
  const tabId = await browser.tabOf(page);

  const [random, unanswered, failed] = [seeded(11), new Set(), []];
  let [next, cuts] = [0, 0];
  while (next < CALLS || unanswered.size) {
    const agent = tcpPeer(server, { session: 'cuts', keep: false }, { resume_from: 0 });
    const ask = at => agent.call(...(at % CLICKS_EVERY ? ['getTestStatus', {}] : ['click', { path: '//button', tabId }]), `call-${at}`).then(answer => {
      if (answer.error) failed.push(answer);
      unanswered.delete(at);
      if (next < CALLS) ask(unanswered.add(next) && next++);
    });
    while (unanswered.size < 24 && next < CALLS) unanswered.add(next++);
    unanswered.forEach(ask);
    await sleep(random() * 1500);
    // In mid-line, and by a reset or a plain close.
    agent.socket.write('{"type":"tool_call_req');
    if (random() < 0.5 && !agent.socket.connecting) agent.socket.resetAndDestroy();
    else agent.socket.destroy();
    await once(agent.socket, 'close');
    cuts++;
  }
  context.diagnostic(`${cuts} cuts`);
  const { log } = await browser.send({ operation: 'audit' });
  const runs = log.trimEnd().split('\n').map(line => JSON.parse(line)).filter(entry => entry.decision === 'run').map(entry => entry.id);
  assert.deepEqual([failed, runs.length, new Set(runs).size, await page.evaluate(() => window.clicks)], [[], CALLS, CALLS, CALLS / CLICKS_EVERY]);
  assert.ok(cuts >= 20);
});
