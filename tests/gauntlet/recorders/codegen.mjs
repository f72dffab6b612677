// The peer: the recorder behind `playwright codegen`. A private API, hence the pinned version.
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from '@playwright/test';
import { launchOptions } from '../browser.mjs';
import { User } from '../user.mjs';

export async function start({ out }) {
  process.env.PWTEST_CLI_HEADLESS = '1';
  const outputFile = path.join(out, 'codegen.txt');
  const browser = await chromium.launch(launchOptions);

  return {
    async record(url, act) {
      const context = await browser.newContext();
      try {
        await context._showRecorder({ language: 'playwright-test', mode: 'recording', outputFile, handleSIGINT: false });
        const user = new User(await context.newPage());
        await user.page.goto(url);
        await user.wait();
        await act(user);
        await user.wait();
      } finally {
        await context.close();
      }
      return { written: fs.readFileSync(outputFile, 'utf8') };
    },
    exportScript: async ({ written }, name) => ({ files: [{ name: `${name}.spec.ts`, content: written }], warnings: [] }),
    close: () => browser.close(),
  };
}
