// When Reenact itself fails: a panic in each of its parts, and a browser that is killed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { assertAccessible } from '../support/accessibility.mjs';
import { contentScript } from '../support/content.mjs';
import { eventually, launch, outFolder } from '../support/extension.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const url = site.put('/', '<button>One</button><button>Two</button><button>Three</button><select></select>');

/** The next random bytes claim a length that no vector can have, which is a real panic in Rust. */
function panicOnce() {
  crypto.getRandomValues = bytes => {
    delete crypto.getRandomValues;
    Object.defineProperty(bytes, 'length', { value: 2 ** 31 });
  };
}

test('a panic in the background is answered and shown, and the recording goes on', async () => {
  const { test: recorded } = await browser.recordOn(url, async user => {
    await user.click('text=One');
    await eventually(async () => (await browser.sentences()).length === 2, 'the click was stored');
    await browser.context.serviceWorkers()[0].evaluate(panicOnce);
    const { error } = await browser.ask({ operation: 'dismiss' });
    assert.equal(error.code, 'FAULT');
    assert.match(error.message, /capacity overflow at .*\.rs:\d+/);
    await user.click('text=Two');
  });
  assert.deepEqual(await browser.sentences(), ['Open /', 'Click One', 'Click Two']);
  await expect((await browser.popup()).getByRole('alert')).toContainText('Reenact hit a fault of its own and has restarted.');
  await browser.pass(recorded);
  await browser.send({ operation: 'dismiss' });
});

test('a panic in a page leaves a warning step, and the recording goes on', async () => {
  const { test: recorded } = await browser.recordOn(url, async (user, page) => {
    await user.click('text=One');
    const content = await contentScript(browser, page);
    // More options than a vector can hold.
    await browser.control.evaluate(tabId => chrome.scripting.executeScript({ target: { tabId },
      func: () => void Object.defineProperty(document.querySelector('select'), 'options', { value: { length: 2 ** 30 } }) }), await browser.tabOf(page));
    const reply = await content.ask({ seek: { element: { path: '//select' }, need: 'attached', heal: false, inspect: true, patience_ms: 0, ranking: ['role'] } });
    assert.equal(reply.Err.code, 'FAULT');
    await eventually(async () => (await browser.sentences()).length === 3, 'the gap was marked');
    await user.click('text=Two');
  });
  assert.deepEqual(recorded.steps.map(({ action }) => action), ['navigate', 'click', 'unsupported', 'click']);
  assert.match(recorded.steps[2].reason, /fault of its own/);
});

test('a popup that fails says so, and starts again', async () => {
  const popup = await browser.popup();
  await expect(button(popup, 'Record')).toBeVisible();
  await popup.evaluate(() => {
    window.queueMicrotask = () => {
      throw new WebAssembly.RuntimeError('unreachable');
    };
    setTimeout(() => document.querySelector('button.record').click());
  });
  await expect(popup.getByRole('alert')).toContainText(/fault of its own.*unreachable/s);
  await popup.getByRole('link', { name: 'Start again' }).click();
  await expect(button(popup, 'Record')).toBeVisible();
  await assertAccessible(popup);
});

async function crash(page) {
  const session = await browser.context.newCDPSession(page);
  // It never answers.
  await Promise.all([page.waitForEvent('crash'), void session.send('Page.crash').catch(() => {})]);
}

test('a tab that crashes fails the step that is running, by that cause', async () => {
  for (const step of [{ action: 'click', path: '//nothing' }, { action: 'wait', ms: 40_000 }]) {
    const page = await browser.open(url);
    const steps = [{ action: 'click', path: '//button[1]' }, step];
    await browser.send({ operation: 'load', test: { steps } });
    const replay = browser.send({ operation: 'replay', tabId: await browser.tabOf(page), timeoutMs: 40_000 });
    await eventually(async () => (await browser.send({ operation: 'steps', offset: 1, limit: 1 })).rows[0].result?.status === 'running', 'the step began');
    await crash(page);
    assert.match((await replay).run.steps[1].error?.message ?? 'passed', /The tab has crashed/);
    await page.close();
  }
});

test('a tab that has crashed is named as such, and a test that opens a page brings it back', async () => {
  const page = await browser.open(url);
  const tabId = await browser.tabOf(page);
  await crash(page);
  for (const message of [{ operation: 'record' }, { operation: 'scan' }, { operation: 'replay', test: { steps: [{ action: 'press', value: 'Enter' }] } }]) {
    assert.match((await browser.ask({ ...message, tabId })).error?.message ?? 'no error', /The tab has crashed/, message.operation);
  }
  await browser.pass({ steps: [{ action: 'navigate', path: url }, { action: 'click', path: '//button[1]' }] }, { tabId });
});

test('the steps of a browser that was killed while recording are there when it starts again', async () => {
  const profile = outFolder('killed-profile');
  const first = await launch({ profile });
  const page = await first.open(url);
  await first.send({ operation: 'record', tabId: await first.tabOf(page) });
  for (const name of ['One', 'Two', 'Three']) await new User(page).click(`text=${name}`);
  await eventually(async () => (await first.sentences()).length === 4, 'the clicks were stored');
  const { processInfo } = await (await first.context.browser().newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const closed = new Promise(resolve => first.context.on('close', resolve));
  process.kill(processInfo.find(({ type }) => type === 'browser').id, 'SIGKILL');
  await closed;
  const second = await launch({ profile });
  try {
    assert.equal((await second.send({ operation: 'info' })).state, 'idle');
    assert.deepEqual(await second.sentences(), ['Open /', 'Click One', 'Click Two', 'Click Three']);
    await second.pass((await second.send({ operation: 'read' })).test);
  } finally {
    await second.close();
  }
});
