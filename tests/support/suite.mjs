// What most test files need: one browser and one site for the file, and no tabs left between tests.
import { after, afterEach } from 'node:test';
import { expect as playwrightExpect } from '@playwright/test';
import { launch } from './extension.mjs';
import { servePages } from './pages.mjs';

export const expect = playwrightExpect.configure({ timeout: 15_000 });

export async function suite() {
  const [browser, site] = await Promise.all([launch(), servePages()]);
  afterEach(async () => {
    // A test that failed may have left either running; otherwise these are refused.
    await browser.ask({ operation: 'stop' });
    await browser.ask({ operation: 'control', command: 'stop' });
    await browser.closeTabs();
  });
  after(async () => {
    await browser.close();
    site.close();
  });
  return { browser, site };
}

export const button = (page, name) => page.getByRole('button', { name, exact: true });
