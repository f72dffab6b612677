// A Chromium that nothing is attached to: a test tool's debugger would keep the worker alive and hidden tabs awake.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchOptions } from '../gauntlet/browser.mjs';
import { eventually, outFolder } from '../support/extension.mjs';
import { startAgent, startMosquitto } from '../support/mosquitto.mjs';
import { servePages } from '../support/pages.mjs';

const [broker, site, folder] = [await startMosquitto(), await servePages(), outFolder('idle')];
const agent = await startAgent(broker);
fs.cpSync(new URL('../../dist', import.meta.url), `${folder}/extension`, { recursive: true });
fs.writeFileSync(`${folder}/extension/preset.json`, JSON.stringify({ mqtt: broker.settings, execution_policy: { mode: 'automatic', allowed_origins: [site.origin] } }));
const flags = ['--headless=new', '--disable-background-networking', '--disable-component-update', `--user-data-dir=${folder}/profile`, `--load-extension=${folder}/extension`];
const chromium = spawn(launchOptions.executablePath, [...flags, ...(process.getuid() ? [] : ['--no-sandbox'])], { stdio: 'ignore' });
after(async () => {
  agent.close();
  site.close();
  chromium.kill();
  await Promise.all([once(chromium, 'exit'), broker.close()]);
});

test('after two idle minutes a command still arrives, and works in a tab that is behind another', { timeout: 200_000 }, async () => {
  await eventually(() => agent.on('status').length, 'the extension connected');
  const url = site.put('/', '<button onclick="this.textContent = \'Done\'">Go</button>');
  const [{ tabId }] = [await agent.run({ action: 'openUrl', url }), await agent.run({ action: 'openUrl', url })];
  await sleep(125_000);
  assert.match((await agent.run({ action: 'click', path: '//button', tabId })).changes, /\+ button "Done"/);
  assert.match((await agent.run({ action: 'captureScreenshot', tabId })).dataUrl, /^data:image\/png/);
  assert.deepEqual(agent.on('status').map(status => status.online), [true]);
});
