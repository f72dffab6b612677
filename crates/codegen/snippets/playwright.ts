// The settings and functions that a Playwright Test export defines for itself.

import { AxeBuilder } from '@axe-core/playwright';
import { expect, test, type Page } from '@playwright/test';

// --- browserOptions: test
if (process.env.CHROME) test.use({ launchOptions: { executablePath: process.env.CHROME } });
if (process.env.HEADLESS) test.use({ headless: !/^(0|false|no)$/i.test(process.env.HEADLESS) });

// --- required
function required(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`Set the environment variable ${name}.`);
  return value;
}

// --- expectAccessible: AxeBuilder, expect, Page
/** Reports what axe finds and goes on, so that one run covers every page. */
async function expectAccessible(page: Page): Promise<void> {
  await page.waitForLoadState();
  const { violations } = await new AxeBuilder({ page }).withTags(['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']).analyze();
  const found = violations.flatMap(({ id, help, nodes }) => nodes.map(node => `${id} at ${node.target.join(' ')}: ${help}`));
  expect.soft(found, `Accessibility of ${page.url()}`).toEqual([]);
}
