// How often a control that was recorded on one release of an app is found on a later one. The method is in docs/locators.md.
// Flags: --app TEXT, for the apps with that in their name; --faults, to list each miss.
import { parseArgs } from 'node:util';
import { contentScript } from '../support/content.mjs';
import { launchOffline } from '../support/extension.mjs';
import { position } from './position.mjs';
import { LABELS } from './releases/labels.mjs';
import { startReleases } from './releases/pages.mjs';

const { values: flags } = parseArgs({ options: { app: { type: 'string', default: '' }, faults: { type: 'boolean' } } });
const CONTROLS = 'a[href], button, input, select, textarea, summary';
const MARK_MS = 60_000;
const [browser, { apps, close }] = await Promise.all([launchOffline(), startReleases()]);

/** Lists in `window.controls` what a person could click. */
async function open(page, visit, side, selector) {
  await visit(page, side);
  await page.waitForTimeout(1000);
  await page.locator(selector).evaluateAll(elements => {
    const isInPage = ({ width, left, right, bottom }) => width > 2 && left < innerWidth && right > 0 && bottom > 0;
    window.controls = elements.filter(element => element.checkVisibility({ visibilityProperty: true }) && isInPage(element.getBoundingClientRect()));
  });
  return contentScript(browser, page);
}

const matching = (page, selector) => page.locator(selector).evaluateAll(elements => elements.map(element => window.controls.indexOf(element)).filter(at => at >= 0));

/** For each measured control of the old page, its place among the new page's, or null if it has gone. */
async function counterparts([oldPage, newPage], [scope, ...labels]) {
  const [known, used] = [new Map(), new Set()];
  for (const label of labels) {
    const [oldSelector, newSelector] = typeof label === 'string' ? [label, label] : label;
    const olds = (await matching(oldPage, oldSelector)).filter(at => !known.has(at));
    const news = newSelector ? (await matching(newPage, newSelector)).filter(at => !used.has(at)) : olds.map(() => null);
    if (!olds.length || olds.length !== news.length) throw new Error(`${label} matches ${olds.length} old controls and ${news.length} new ones`);
    olds.forEach((at, index) => known.set(at, news[index]));
    news.forEach(at => used.add(at));
  }
  return (await matching(oldPage, `:is(${scope}) *`)).map(at => {
    if (!known.has(at)) throw new Error(`control ${at} of ${oldPage.url()} has no label`);
    return [at, known.get(at)];
  });
}

/** Runs in the page. A part of the control is as good as the whole, and no tool acts on what is hidden. */
function outcomeOf([found, ...others], right) {
  if (!found?.checkVisibility() || others.length) return 'none';
  return window.controls[right]?.contains(found) ? 'right' : 'wrong';
}

async function seek(page, content, element, right) {
  await content.ask('release');
  const { Err: error } = await content.seek(element);
  if (error) return ['none', error.message];
  await content.ask({ highlight: { ms: MARK_MS, reveal: false } });
  const marked = await page.evaluateHandle(ms => document.getAnimations().filter(mark => mark.effect.getTiming().duration === ms).map(mark => mark.effect.target), MARK_MS);
  return [await marked.evaluate(outcomeOf, right), await marked.evaluate(([found]) => found?.outerHTML.slice(0, 200))];
}

const cases = [];
for (const [app, { sides, more, pages }] of Object.entries(apps).filter(([name]) => name.includes(flags.app))) {
  const [oldPage, newPage] = [await browser.context.newPage(), await browser.context.newPage()];
  const selector = more ? `${CONTROLS}, ${more}` : CONTROLS;
  for (const [name, visit] of Object.entries(pages)) {
    await oldPage.bringToFront();
    const oldContent = await open(oldPage, visit, sides[0], selector);
    await newPage.bringToFront();
    const newContent = await open(newPage, visit, sides[1], selector);
    for (const [at, right] of await counterparts([oldPage, newPage], LABELS[app][name])) {
      const { css, xpath } = await oldPage.evaluate(`(${position})(window.controls[${at}])`);
      const element = await oldContent.describe(...css);
      const generated = await oldPage.locator(css[0]).normalize();
      const [outcome, detail] = await seek(newPage, newContent, element, right);
      const byPeer = peer => newPage.locator(peer).evaluateAll(outcomeOf, right);
      cases.push({ app, kept: right !== null, outcomes: { Reenact: outcome, 'Plain XPath': await byPeer(`xpath=${xpath}`), Playwright: await byPeer(generated._selector) } });
      if (!flags.faults || outcome === (right === null ? 'none' : 'right')) continue;
      const now = right !== null && (await newContent.describe(...(await newPage.evaluate(`(${position})(window.controls[${right}])`)).css));
      console.error([`${app}, ${name}: ${detail}`, ...[element, now].map(each => JSON.stringify(each.target?.fingerprint))].join('\n  '));
    }
  }
  await browser.closeTabs();
}
await browser.close();
close();

const methods = Object.keys(cases[0].outcomes);
function row(label, chosen) {
  const kept = chosen.filter(each => each.kept).length;
  const count = (method, outcome) => chosen.filter(each => each.outcomes[method] === outcome).length;
  const scores = methods.map(method => `${((100 * count(method, 'right')) / kept).toFixed(1)}% | ${count(method, 'wrong')}`);
  console.log(`| ${label} | ${kept} | ${chosen.length - kept} | ${scores.join(' | ')} |`);
}
console.log(`| | Kept | Gone | ${methods.map(method => `${method}: found | wrong`).join(' | ')} |\n${'|---'.repeat(9)}|`);
row('**All**', cases);
for (const app of new Set(cases.map(each => each.app))) row(app, cases.filter(each => each.app === app));
