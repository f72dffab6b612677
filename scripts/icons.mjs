// Draws the icons in static/icons. Run it after changing the drawing: node scripts/icons.mjs
import { chromium } from '@playwright/test';
import { launchOptions } from '../tests/gauntlet/browser.mjs';

const PLAY = '<path d="M13.2 11.6v8.8l7.4-4.4z" fill="#fff" stroke="#fff" stroke-linejoin="round"/>';
const DOT = '<circle cx="16" cy="16" r="4.4" fill="#fff"/>';
const BARS = '<path d="M13.6 12.6v6.8M18.4 12.6v6.8" stroke="#fff" stroke-width="2.6" stroke-linecap="round"/>';
const states = [
  { name: 'idle', colour: '#4f46e5', mark: DOT, sizes: [16, 32, 48, 128] },
  { name: 'recording', colour: '#d92d20', mark: DOT, sizes: [16, 32] },
  { name: 'paused', colour: '#b54708', mark: BARS, sizes: [16, 32] },
  { name: 'replaying', colour: '#067647', mark: PLAY, sizes: [16, 32] },
];

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage();
for (const { name, colour, mark, sizes } of states) {
  for (const size of sizes) {
    await page.setContent(`<svg viewBox="0 0 32 32" width="${size}" height="${size}">
      <rect width="32" height="32" rx="7.5" fill="${colour}"/>
      <path d="M25.7 13.6A10 10 0 1 0 25 20.4M26.4 7.6v6.2h-5" fill="none" stroke="#fff" stroke-width="2.5"
        stroke-linecap="round" stroke-linejoin="round"/>${mark}</svg>`);
    const path = new URL(`../static/icons/${name}-${size}.png`, import.meta.url).pathname;
    await page.locator('svg').screenshot({ path, omitBackground: true });
  }
}
await browser.close();
