// Chromium with the built extension, and its real popup and side panel.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { start } from '../gauntlet/recorders/reenact.mjs';
import { User } from '../gauntlet/user.mjs';

// Playwright otherwise leaves popups and side panels alone.
process.env.PW_CHROMIUM_ATTACH_TO_OTHER = '1';

const EXTENSION = process.env.EXTENSION ?? new URL('../../dist', import.meta.url).pathname;

/** An empty folder for what a test leaves behind. It is inside the checkout, where exports find Playwright. */
export function outFolder(name) {
  const folder = new URL(`../out/${name}`, import.meta.url).pathname;
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  return folder;
}

/** Waits until `read` gives something truthy, and returns it. */
export async function eventually(read, what, ms = 15_000) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(50)) {
    const value = await read();
    if (value) return value;
  }
  assert.fail(`never happened: ${what}`);
}

export async function launch(options = {}) {
  const browser = await start({ extension: EXTENSION, ...options });
  const { context, control, send } = browser;
  const tabOf = page => control.evaluate(async url => (await chrome.tabs.query({})).findLast(tab => tab.url === url).id, page.url());
  const surface = name => eventually(() => context.pages().find(page => page.url().endsWith(`/${name}.html`)), `the ${name} opened`);

  async function open(url) {
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }
  async function popup() {
    await control.evaluate(() => chrome.action.openPopup());
    return surface('popup');
  }
  /** For a button that closes the popup, which may happen before Playwright has heard the end of its click. */
  async function clickInPopup(name) {
    const opened = await popup();
    await opened.getByRole('button', { name, exact: true }).click().catch(error => assert.ok(opened.isClosed(), error));
  }

  return {
    ...browser,
    open,
    tabOf,
    popup,
    clickInPopup,

    /** Opens the side panel the way a person does, from the popup. */
    async panel() {
      await clickInPopup('Side panel');
      return surface('panel');
    },

    workbench: () => open(new URL('workbench.html', control.url()).href),

    /** The reply as it is, failure included. */
    ask: message => control.evaluate(m => chrome.runtime.sendMessage(m), message),

    /** Records what `act` does on a new page, which stays open. */
    async recordOn(url, act, options = {}) {
      const page = await open(url);
      await send({ operation: 'record', tabId: await tabOf(page), ...options });
      let test;
      try {
        await act(new User(page, browser), page);
      } finally {
        ({ test } = await send({ operation: 'stop' }));
      }
      return { test, page };
    },

    /** Replays, and fails with the step's error unless every step passes. */
    async pass(test, options = {}) {
      const { run } = await send({ operation: 'replay', test, ...options });
      assert.equal(run.status, 'passed', run.steps.find(step => step.error)?.error.message);
      return run;
    },

    async sentences() {
      const { rows } = await send({ operation: 'steps', offset: 0, limit: 1000 });
      return rows.map(row => row.sentence.map(span => Object.values(span)[0]).join(''));
    },
  };
}

/** For other people's apps, some of which load fonts or news from their makers' sites. */
export const launchOffline = () => launch({ flags: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] });
