// @puppeteer/replay, which plays Chrome Recorder's JSON.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createRunner, parse, PuppeteerRunnerExtension } from '@puppeteer/replay';
import puppeteer from 'puppeteer-core';
import { launchOptions } from '../browser.mjs';
import { outcome } from './process.mjs';

async function play(browser, flow, timeout) {
  const context = await browser.createBrowserContext();
  const extension = new PuppeteerRunnerExtension(browser, await context.newPage(), { timeout });
  let current;
  extension.beforeEachStep = async step => (current = step);
  try {
    await (await createRunner(flow, extension)).run();
    // As long as the runner's own command takes to close its browser.
    await sleep(100);
    return outcome(true, '');
  } catch (error) {
    const atTarget = Boolean(current.selectors ?? current.expression?.startsWith('(element'));
    return outcome(false, `${current.type}: ${error.message} ${error.cause?.message ?? ''}`, { atTarget });
  } finally {
    await context.close();
  }
}

export async function run(folder, scripts, variables, stepTimeout) {
  const browser = await puppeteer.launch({ ...launchOptions, args: [...launchOptions.args, '--no-sandbox'], protocolTimeout: 6 * stepTimeout });
  try {
    const outcomes = [];
    for (const script of scripts) outcomes.push(await play(browser, parse(JSON.parse(fs.readFileSync(path.join(folder, script)))), stepTimeout));
    return outcomes;
  } finally {
    await browser.close();
  }
}
