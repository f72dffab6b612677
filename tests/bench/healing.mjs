// How often a recorded element is found again after a redesign, and how often another is taken for it.
// The method is in docs/locators.md. Flags: --seed N; --tuning, for the tuning apps alone, with each fault listed;
// --app TEXT, for the apps with that in their name.
import { parseArgs } from 'node:util';
import { contentScript } from '../support/content.mjs';
import { launch } from '../support/extension.mjs';
import { RATES, mutate } from './mutate.mjs';
import { position } from './position.mjs';
import { startScenes } from './scenes.mjs';

const { values: flags } = parseArgs({ options: { seed: { type: 'string', default: '1' }, tuning: { type: 'boolean' }, app: { type: 'string', default: '' } } });
const CONTROLS = 'a[href], button, input, select, textarea, summary';
const KINDS = ['regenerated', 'wrappers', 'reordered', 'reworded', 'deleted'];
const VARIANTS = [...KINDS.map(kind => ({ name: kind, kinds: [kind] })), { name: 'all at once', kinds: KINDS }];

const [browser, { scenes, close }] = await Promise.all([launch(), startScenes()]);
const page = await browser.context.newPage();
let content;

/** Opens a scene and notes its targets: every control that a person could click. */
async function open(scene) {
  await scene.open(page);
  content = await contentScript(browser, page);
  const all = page.locator(scene.more ? `${CONTROLS}, ${scene.more}` : CONTROLS);
  const places = await all.evaluateAll(elements => {
    const usable = element => element.checkVisibility({ visibilityProperty: true }) && element.getBoundingClientRect().width > 2 && getComputedStyle(element).pointerEvents !== 'none';
    window.targets = elements.filter(usable);
    return window.targets.map(target => elements.indexOf(target));
  });
  return places.map(place => all.nth(place));
}

async function record(target) {
  const { css, xpath } = await target.evaluate(position);
  return { element: await content.describe(...css), xpath, playwright: await target.normalize() };
}

/** Each method says which target it takes: an index, -1 for another element, or null if it gives up. */
const taken = elements => (elements.length === 1 ? window.targets.indexOf(elements[0]) : null);
const METHODS = {
  async Reenact({ element }) {
    // Each case is a run of its own.
    await content.ask('release');
    if ((await content.seek(element)).Err) return null;
    await content.ask({ highlight: { ms: 60_000, reveal: false } });
    return page.evaluate(() => window.targets.findIndex(target => target.getAnimations().some(animation => animation.effect.getTiming().duration === 60_000)));
  },
  'Plain XPath': ({ xpath }) => (xpath ? page.locator(`xpath=${xpath}`).evaluateAll(taken) : null),
  Playwright: ({ playwright }) => playwright.evaluateAll(taken),
};

const cases = [];
for (const [number, scene] of scenes.entries()) {
  if ((flags.tuning && !scene.tuning) || !scene.app.includes(flags.app)) continue;
  const recorded = [];
  for (const target of await open(scene)) recorded.push(await record(target));
  for (const [variantNumber, variant] of VARIANTS.entries()) {
    if ((await open(scene)).length !== recorded.length) throw new Error(`${scene.app} came up with other controls the second time`);
    await page.evaluate(mutate, { kinds: variant.kinds, seed: Number(flags.seed) * 7919 + number * 101 + variantNumber * 104_729, rates: RATES, data: scene.data });
    const survivors = await page.evaluate(() => window.targets.map(target => target.isConnected));
    for (const [index, target] of recorded.entries()) {
      const outcomes = {};
      for (const [method, find] of Object.entries(METHODS)) {
        const found = await find(target);
        outcomes[method] = found === null ? 'none' : found === index ? 'right' : 'wrong';
      }
      cases.push({ scene, variant: variant.name, target, survived: survivors[index], outcomes });
      if (flags.tuning && outcomes.Reenact !== (survivors[index] ? 'right' : 'none')) {
        console.error(outcomes.Reenact, scene.app, variant.name, survivors[index] ? 'kept' : 'deleted', JSON.stringify(target.element.target), (await content.seek(target.element)).Err?.message ?? '');
      }
    }
  }
}
await browser.close();
close();

const percent = (part, whole, digits) => `${((100 * part.length) / whole.length).toFixed(digits)}%`;
function row(label, chosen) {
  const scores = Object.keys(METHODS).map(method => {
    const ending = outcome => chosen.filter(each => each.outcomes[method] === outcome);
    return `${percent(ending('right'), chosen.filter(each => each.survived), 1)} | ${percent(ending('wrong'), chosen, 2)}`;
  });
  console.log(`| ${label} | ${new Set(chosen.map(each => each.target)).size} | ${chosen.length} | ${scores.join(' | ')} |`);
}
console.log(`| | Targets | Cases | ${Object.keys(METHODS).map(method => `${method}: found | wrong`).join(' | ')} |\n${'|---'.repeat(9)}|`);
for (const [label, tuning] of flags.tuning ? [['Tuning apps', true]] : [['Held-out apps', false], ['Tuning apps', true]]) {
  const group = cases.filter(each => each.scene.tuning === tuning);
  row(`**${label}**`, group);
  for (const app of new Set(group.map(each => each.scene.app))) row(app, group.filter(each => each.scene.app === app));
  if (!tuning || flags.tuning) for (const { name } of VARIANTS) row(`Mutation: ${name}`, group.filter(each => each.variant === name));
}
