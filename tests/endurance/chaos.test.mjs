// 1,000 commands and a recording, while the broker is restarted and the worker killed at random.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { User } from '../gauntlet/user.mjs';
import { agentSuite, connected } from '../support/agent-suite.mjs';
import { eventually } from '../support/extension.mjs';
import { seeded } from '../support/random.mjs';

const COMMANDS = 1000;
const { broker, browser, agent, set, automatic, open } = await agentSuite();

test('none runs twice, each gets a final status, and no recorded event is lost', { timeout: 900_000 }, async context => {
  await automatic();
  await set({ privacy: { publish_events: true } });
  const work = await open('<select aria-label="Number" onchange="(window.seen ??= []).push(value)"></select>');
  await work.page.evaluate(count => document.querySelector('select').append(new Option(''), ...Array.from({ length: count }, (_, at) => new Option(`${at}`))), COMMANDS);
  const person = await open('<input aria-label="Note"><button>Next</button>');
  await browser.send({ operation: 'record', tabId: person.tabId });

  const command = at => ({ type: 'command', id: `c-${at}`, command: { action: 'select', path: '//select', value: `${at}`, tabId: work.tabId } });
  const finals = () => new Map(agent.on('actions').filter(reply => reply.status !== 'pending').map(reply => [reply.id, reply]));
  const random = seeded(7);
  const blows = { broker: 0, worker: 0 };
  const notes = [];
  let running = true;
  const havoc = async () => {
    while (running) {
      await sleep(1500 + random() * 4000);
      if (random() < 0.4) {
        await broker.stop();
        await sleep(random() * 500);
        await broker.start();
        blows.broker++;
      } else {
        await browser.stopWorker();
        // As the alarm would, within 30 s.
        await browser.ask({ operation: 'info' }).catch(() => {});
        blows.worker++;
      }
    }
  };
  const typing = async () => {
    const user = new User(person.page);
    while (running) {
      notes.push(`note ${notes.length}.`);
      await person.page.locator('input').selectText();
      await user.type(notes.at(-1));
      await user.press('Enter');
      await sleep(1000);
    }
  };
  const commanding = async () => {
    for (let from = 0; from < COMMANDS; from += 50) {
      // An agent sends again what the broker did not confirm, and here every tenth batch besides.
      const batch = Array.from({ length: 50 }, (_, at) => command(from + at));
      for (let times = from % 500 ? 1 : 2; times > 0;) times -= (await agent.publish('control', batch)) ? 1 : (await sleep(200), 0);
      for (const deadline = Date.now() + 120_000; finals().size < from && Date.now() < deadline;) await sleep(200);
    }
    for (const deadline = Date.now() + 120_000; finals().size < COMMANDS && Date.now() < deadline;) await sleep(200);
    running = false;
  };
  await Promise.all([havoc(), typing(), commanding()]);
  await connected(browser);
  const { test: recorded } = await browser.send({ operation: 'stop' });

  const [seen, answers] = [await work.page.evaluate(() => window.seen), [...finals().values()]];
  const unknown = answers.filter(reply => reply.status !== 'executed');
  context.diagnostic(`${JSON.stringify(blows)}; ${unknown.length} outcomes unknown; ${notes.length} notes typed`);
  assert.ok(blows.broker >= 3 && blows.worker >= 3);
  assert.deepEqual([answers.length, new Set(seen).size], [COMMANDS, seen.length]);
  assert.deepEqual(unknown.filter(reply => reply.error.code !== 'OUTCOME_UNKNOWN'), []);
  assert.ok(unknown.length <= blows.worker);
  assert.deepEqual(answers.filter(reply => reply.status === 'executed' && !seen.includes(reply.id.slice(2))), []);
  // The agent's steps join the recording, and one that comes in mid-word leaves the start of a note as a step too.
  const typed = recorded.steps.filter(step => step.action === 'input').map(step => step.value);
  assert.deepEqual([notes.filter(note => !typed.includes(note)), recorded.steps.filter(step => step.action === 'press').length], [[], notes.length]);
  const expected = recorded.steps.map(step => step.value).filter(Boolean);
  await eventually(() => {
    const published = new Set(agent.on('events').map(message => message.event.value));
    return expected.every(value => published.has(value));
  }, 'every recorded step was published');
  assert.equal((await browser.send({ operation: 'verifyAudit' })).first, 1);
});
