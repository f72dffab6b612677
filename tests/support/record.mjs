// `reenact record`, with its browser headless and open to a test that plays the person.
import { chromium } from '@playwright/test';
import { User } from '../gauntlet/user.mjs';
import { eventually } from './extension.mjs';
import { freePort } from './mosquitto.mjs';

export async function startRecord(cli, args, variables = {}) {
  const port = await freePort();
  const child = cli.start(['record', ...args], { more: { ...variables, REENACT_CHROME_FLAGS: `--headless=new --remote-debugging-port=${port}` } });
  await eventually(() => child.output.stdout.includes('Recording') || child.exitCode !== null, 'the recording began', 60_000);
  if (child.exitCode !== null) throw new Error(child.output.stderr);
  const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`);
  const [context] = browser.contexts();
  const page = context.pages().find(own => own.url().startsWith('http'));
  const user = new User(page, {});
  return {
    page,
    user,
    async stop() {
      const worker = await eventually(() => context.serviceWorkers().find(own => own.url().endsWith('/background.js')), 'the worker was found');
      await worker.evaluate(() => chrome.action.openPopup());
      const popup = await eventually(() => context.pages().find(own => own.url().endsWith('/popup.html')), 'the popup opened');
      // The command may close the browser before the click is acknowledged.
      await Promise.race([popup.getByRole('button', { name: 'Stop' }).click().catch(() => child.ended), child.ended]);
      return child.ended;
    },
    async interrupt() {
      await user.wait(1500);
      child.kill('SIGINT');
      return child.ended;
    },
    /** After a pause, as a person makes one. */
    async closeBrowser() {
      await user.wait(1500);
      await Promise.race([(await browser.newBrowserCDPSession()).send('Browser.close').catch(() => child.ended), child.ended]);
      return child.ended;
    },
  };
}
