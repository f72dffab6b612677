// Drives the unpacked extension through the messages that its own pages send (docs/messages.md).
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from '@playwright/test';
import { launchOptions } from '../browser.mjs';
import { User } from '../user.mjs';

/** A copy of the extension that runs the JavaScript twin in every page. */
function withTwinOnly(extension, out) {
  const copy = path.join(out, 'extension');
  fs.cpSync(extension, copy, { recursive: true });
  fs.copyFileSync(path.join(copy, 'content-twin.js'), path.join(copy, 'content.js'));
  return copy;
}

/** No more than it takes to drive it. Playwright's own flags turn off prompts, popup blocking, HTTPS upgrades and throttling. */
function plainly(profile) {
  const folder = profile || fs.mkdtempSync(path.join(os.tmpdir(), 'plain-'));
  if (!profile) process.once('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  return ['--headless', '--remote-debugging-pipe', '--no-first-run', '--disable-dev-shm-usage', ...sandbox, `--user-data-dir=${folder}`, 'about:blank'];
}

export async function start({ extension, twin, plain, out, profile = '', alongside = [], flags = [] }) {
  const folder = path.resolve(twin ? withTwinOnly(extension, out) : extension);
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, 'manifest.json')));
  const context = await chromium.launchPersistentContext(profile, {
    ...launchOptions,
    args: [...launchOptions.args, ...flags, `--load-extension=${[folder, ...alongside]}`, ...(plain ? plainly(profile) : [])],
    ignoreDefaultArgs: plain || ['--disable-extensions', '--disable-back-forward-cache'],
    viewport: null,
  });
  // Without a listener Playwright dismisses dialogs itself, ahead of the replay.
  context.on('dialog', () => {});
  const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent('serviceworker'));
  const control = context.pages()[0];
  await control.goto(new URL(`/${manifest.options_ui?.page ?? manifest.options_page}`, worker.url()).href);

  async function send(message, seconds = 60) {
    const reply = await Promise.race([
      control.evaluate(m => chrome.runtime.sendMessage(m), message),
      sleep(seconds * 1000, { error: { message: `no reply in ${seconds} s` } }, { ref: false }),
    ]);
    if (!reply?.ok) throw new Error(`${message.operation}: ${reply?.error?.message ?? JSON.stringify(reply)}`);
    return reply;
  }
  async function stopWorker() {
    const cdp = await context.newCDPSession(control);
    await cdp.send('ServiceWorker.enable');
    await cdp.send('ServiceWorker.stopAllWorkers');
  }
  const closeTabs = () => Promise.all(context.pages().filter(page => page !== control).map(page => page.close()));

  return {
    context,
    control,
    send,
    stopWorker,
    closeTabs,

    async record(url, act) {
      const page = await context.newPage();
      try {
        await page.goto(url);
        const tabId = await control.evaluate(async u => (await chrome.tabs.query({})).find(tab => tab.url === u).id, page.url());
        await send({ operation: 'record', tabId });
        await act(new User(page, { stopWorker })).catch(async error => {
          await send({ operation: 'stop' });
          throw error;
        });
        const { test } = await send({ operation: 'stop' });
        const stored = await control.evaluate(() => chrome.storage.local.get(null));
        return { test, steps: test.steps.length - 1, written: JSON.stringify([test, stored]) };
      } finally {
        await closeTabs();
      }
    },

    async replay({ test }, variables) {
      try {
        const { run } = await send({ operation: 'replay', test, variables, timeoutMs: 5000 });
        await sleep(300);
        const failedAt = run.steps.findIndex(step => step.error);
        const drift = run.steps.find(step => step.drift)?.drift;
        return { passed: run.status === 'passed', error: run.steps[failedAt]?.error.message, atTarget: failedAt > 0, drift };
      } finally {
        await closeTabs();
      }
    },

    exportTest: (test, format, options) => send({ operation: 'export', test, format, options }),
    close: () => context.close(),
  };
}
