// Describing one element, beside Playwright's generateSelector. Both are timed inside the page.
import assert from 'node:assert/strict';
import { against, inTurns, mean, median } from './measure.mjs';
import { table } from './pages.mjs';

const KINDS = ['[type=checkbox]', 'a', '[placeholder]', 'button'];

/** Starts a content script in a tab, and returns what times a request to it without the trip there. */
export async function stopwatch(browser, tabId, file) {
  await browser.control.evaluate(async ([tab, name]) => {
    const target = { tabId: tab };
    await chrome.scripting.executeScript({ target, func: () => {
      const add = chrome.runtime.onMessage.addListener.bind(chrome.runtime.onMessage);
      const { Instance } = WebAssembly;
      WebAssembly.Instance = function (...given) {
        return (globalThis.instance = new Instance(...given));
      };
      chrome.runtime.onMessage.addListener = listener => add(globalThis.listener = listener);
    } });
    await chrome.scripting.executeScript({ target, files: [name] });
  }, [tabId, file]);
  return message => browser.control.evaluate(async ([tab, request]) => {
    const func = async given => {
      const start = performance.now();
      const reply = await new Promise(resolve => globalThis.listener(JSON.parse(given), {}, resolve));
      return { ms: performance.now() - start, reply, bytes: globalThis.instance?.exports.memory.buffer.byteLength };
    };
    return (await chrome.scripting.executeScript({ target: { tabId: tab }, func, args: [JSON.stringify(request)] }))[0].result;
  }, [tabId, message]);
}

async function compare(browser, url, rows) {
  const ranking = (await browser.send({ operation: 'settings' })).settings.locators;
  const opened = async file => {
    const page = await browser.open(url);
    return { page, ask: file && (await stopwatch(browser, await browser.tabOf(page), file)) };
  };
  const [wasm, twin, peer] = [await opened('content.js'), await opened('content-twin.js'), await opened()];
  /** One control of each kind, from a row that is another in each round. */
  const each = ({ page }, time) => async round => {
    await page.bringToFront();
    // As in a recording: the page has been seen before, and has changed since.
    await time('h1');
    await page.evaluate(() => document.querySelector('tbody').append(document.querySelector('tr')));
    const times = [];
    for (const kind of KINDS) times.push(await time(`tr:nth-child(${1 + Math.floor(((round * 0.618) % 1) * rows)}) ${kind}`));
    return mean(times);
  };
  const ours = side => each(side, async css => {
    await side.ask({ seek: { element: { target: { locators: [{ by: 'position', css: [css] }] } }, need: 'attached', heal: false, patience_ms: 0, ranking } });
    const { ms, reply } = await side.ask({ describe: ranking });
    assert.ok(reply.Ok.target.fingerprint && reply.Ok.target.locators[0].by !== 'position', JSON.stringify(reply));
    return ms;
  });
  const theirs = each(peer, css => peer.page.evaluate(selector => {
    const [element, start] = [document.querySelector(selector), performance.now()];
    if (!window.playwright.selector(element)) throw new Error('Playwright made no selector');
    return performance.now() - start;
  }, css));
  const times = await inTurns(rows > 1000 ? 3 : 9, { wasm: ours(wasm), twin: ours(twin), peer: theirs });
  const fresh = await opened('content.js');
  const first = await fresh.ask({ seek: { element: { target: { locators: [{ by: 'position', css: ['tr:first-child button'] }] } }, need: 'attached', heal: false, aside: true, patience_ms: 0, ranking } });
  assert.ok(first.reply.Ok.healed.target.fingerprint);
  await browser.closeTabs();
  return { ...times, first: first.ms };
}

export default async function* describe({ browser, site }) {
  // It gives each page `playwright.selector`, which is generateSelector.
  await browser.context._channel.exposeConsoleApi();
  for (const size of [10_000, 50_000]) {
    for (const repeated of [false, true]) {
      const times = await compare(browser, site.put('/table', table(size, repeated)), size / 10);
      for (const build of ['wasm', 'twin']) {
        yield against(`Describe, ${size / 1000}k elements, ${repeated ? 'repeated' : 'unique'} labels, ${build}`, median(times[build]), median(times.peer), 'ms', 10);
      }
      if (!repeated) yield { work: `The first description on a page of ${size / 1000}k elements, which builds the index`, ours: times.first, unit: 'ms' };
    }
  }
}
