// Opens Chromium with the built extension on the demo app, until the browser is closed. Arguments go to the browser.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { serveDemo } from '../fixtures/demo/server.mjs';

// Always the same if it is free, so that an export of the demo still runs tomorrow.
const PORT = 8417;

if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
  console.error('There is no display to open a browser on. dist/ is built: load it unpacked in Chrome on a desktop.');
  process.exit(1);
}

const extension = fs.realpathSync(new URL('../dist', import.meta.url));
// Chrome names an unpacked extension after its path. Knowing the name lets us pin it to the toolbar.
const id = [...createHash('sha256').update(extension).digest('hex').slice(0, 32)].map(digit => 'abcdefghijklmnop'[parseInt(digit, 16)]).join('');
const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'reenact-demo-'));
fs.mkdirSync(path.join(profile, 'Default'));
const preferences = { extensions: { pinned_extensions: [id] }, credentials_enable_service: false };
fs.writeFileSync(path.join(profile, 'Default', 'Preferences'), JSON.stringify(preferences));

const demo = await serveDemo(PORT).catch(() => serveDemo());
const flags = [`--user-data-dir=${profile}`, `--load-extension=${extension}`, '--no-first-run', '--no-default-browser-check', '--window-size=1280,860'];
flags.push('--disable-background-networking', '--disable-component-update', '--disable-sync');
if (process.getuid?.() === 0) flags.push('--no-sandbox');
console.log(`The demo is at ${demo.url}. Close the browser to end it: its profile is temporary, so save any test that you want to keep.`);
const browser = spawn(process.env.CHROME, [...flags, ...process.argv.slice(2), demo.url], { stdio: ['ignore', 'ignore', 'pipe'] });
let lastWords = '';
browser.stderr.setEncoding('utf8').on('data', text => (lastWords = (lastWords + text).slice(-4000)));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => browser.kill());
const [status, signal] = await once(browser, 'close');
demo.close();
fs.rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
if (status !== 0 && !browser.killed) {
  console.error(`${process.env.CHROME} ended with ${signal ?? `status ${status}`}. It said:\n${lastWords}`);
  if (/sandbox/i.test(lastWords)) console.error("If this system blocks its sandbox, as Ubuntu does for a downloaded browser, the demo's own pages can do without: ./build.sh run --no-sandbox");
  process.exitCode = 1;
}
