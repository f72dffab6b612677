// The ways to what the side panel and the workbench keep in menus, folds and tables.
import { button, expect } from './suite.mjs';

/** Opens a menu, and clicks one of its items. */
export async function choose(page, menu, item) {
  await button(page, menu).click();
  await button(page.locator(':popover-open'), item).click();
}

export const more = (page, item) => choose(page, 'More', item);
export const moreForStep = (panel, item) => choose(panel, 'More for this step', item);
export const stepRow = (panel, text) => panel.locator('.row', { has: panel.locator('.sentence', { hasText: text }) });

/** Opens a fold of the step editor, unless it is open. */
export async function unfold(panel, text) {
  const summary = panel.locator('.editor summary', { hasText: text });
  if (!(await summary.evaluate(own => own.parentElement.open))) await summary.click();
}

export const titles = bench => bench.getByRole('table', { name: 'Tests' }).locator('tbody .name button');
export const testRow = (bench, title) => bench.getByRole('row').filter({ has: button(bench, title) });
export const tally = bench => bench.getByRole('region', { name: 'The last run' }).getByRole('status');

export async function openTest(bench, title) {
  const opener = button(bench.getByRole('table'), title).last();
  if ((await opener.getAttribute('aria-expanded')) !== 'true') await opener.click();
  return bench.getByRole('region', { name: 'The test', exact: true });
}

export async function moreForTest(bench, title, item) {
  await openTest(bench, title);
  await choose(bench, 'More for this test', item);
}

/** Clicks what starts a run of the workbench, and returns its tally once it has ended. */
export async function runToEnd(bench, start, timeout = 60_000) {
  // A short run may fall between two looks of Playwright's.
  const seen = await bench.evaluateHandle(() => {
    const own = { hasRun: false };
    const look = () => (own.hasRun ||= document.querySelector('[aria-label="The last run"]')?.textContent.includes('Running test'));
    new MutationObserver(look).observe(document, { subtree: true, childList: true, characterData: true });
    return own;
  });
  await start.click();
  await expect.poll(() => seen.evaluate(own => own.hasRun)).toBe(true);
  await expect(tally(bench)).not.toContainText('Running test', { timeout });
  return tally(bench).innerText();
}
