// One browser, connected to one Mosquitto, for a test file. Each test starts from the default policy.
import { after, afterEach } from 'node:test';
import { eventually, launch } from './extension.mjs';
import { startAgent, startMosquitto } from './mosquitto.mjs';
import { servePages } from './pages.mjs';

export const connected = browser => eventually(async () => (await browser.send({ operation: 'info' })).mqtt === 'connected', 'the extension connected');

export async function agentSuite(configuration) {
  const [broker, site] = await Promise.all([startMosquitto(configuration), servePages()]);
  const [browser, agent] = await Promise.all([launch({ flags: [broker.trust] }), startAgent(broker)]);
  const set = settings => browser.send({ operation: 'settings', settings });
  const { execution_policy, privacy } = (await set({ mqtt: broker.settings })).settings;
  await connected(browser);
  afterEach(async () => {
    // The first Stop may only end a recording.
    for (const operation of ['stop', 'stop', 'abortTest']) await browser.ask({ operation });
    for (const origin of (await browser.send({ operation: 'sharing' })).sites) await browser.send({ operation: 'revoke', origin });
    for (const { id, session } of (await browser.send({ operation: 'info' })).agents.failed) await browser.send({ operation: 'decide', id, session, decision: 'dismiss' });
    await set({ execution_policy: { ...execution_policy, unattended: false }, privacy, mqtt: broker.settings });
    await browser.closeTabs();
    await connected(browser);
  });
  after(async () => {
    agent.close();
    site.close();
    await Promise.all([browser.close(), broker.close()]);
  });
  let pages = 0;
  return {
    broker,
    browser,
    agent,
    site,
    set,
    /** Lets agents act unasked on the site's first origin. */
    automatic: more => set({ execution_policy: { mode: 'automatic', allowed_origins: [site.origin], rate_limit: { actions_per_minute: null }, ...more } }),
    async open(html) {
      const page = await browser.open(site.put(`/page-${++pages}`, html));
      return { page, tabId: await browser.tabOf(page) };
    },
  };
}

/** The ref on the outline's line that has all of `words`, the last one right before it. */
export function refOf(outline, ...words) {
  const line = outline.split('\n').find(each => words.every(word => each.includes(word)));
  return line?.slice(line.indexOf(words.at(-1))).match(/\[ref=(\w+)]/)[1];
}
