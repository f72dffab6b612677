// The recording's life: what it covers, what it leaves alone, and what survives.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { User } from '../gauntlet/user.mjs';
import { launch, outFolder } from '../support/extension.mjs';
import { button, expect, suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const { send, ask } = browser;
const url = site.put('/form', '<input aria-label="Name"><button id="go" data-auto="go">Go</button><a href="next">Next</a>');
site.put('/next', '<button>Done</button>');

/** What a script in the extension's own world sees in a page. */
const inOurWorld = async (page, read) =>
  browser.control.evaluate(async ([tabId, which]) => {
    const functions = {
      loaded: () => ({ stub: 'reenactStub' in globalThis, content: 'reenactStarted' in globalThis }),
      privileged: async () => [await chrome.runtime.sendMessage({ operation: 'read' }), await chrome.storage.local.get(null).catch(() => 'refused')],
    };
    return (await chrome.scripting.executeScript({ target: { tabId }, func: functions[which] }))[0].result;
  }, [await browser.tabOf(page), read]);

test('nothing runs in a page while idle, and other tabs get a stub and are not recorded', async () => {
  assert.deepEqual(await inOurWorld(await browser.open(`${url}?before`), 'loaded'), { stub: false, content: false });
  const { page } = await browser.recordOn(url, async () => {
    const other = await browser.open(`${url}?other`);
    await new User(other).click('button');
    assert.deepEqual(await inOurWorld(other, 'loaded'), { stub: true, content: false });
  });
  assert.deepEqual(await browser.sentences(), ['Open /form']);
  assert.equal(await page.evaluate(() => confirm.toString()), 'function confirm() { [native code] }');
  assert.deepEqual(await inOurWorld(await browser.open(`${url}?after`), 'loaded'), { stub: false, content: false });
});

test('a content script is refused the privileged operations and the storage', async () => {
  const [reply, stored] = await inOurWorld(await browser.open(url), 'privileged');
  assert.equal(reply.error.code, 'FORBIDDEN');
  assert.equal(stored, 'refused');
});

test('Pause and Resume in the popup leave a gap, and the toolbar shows each state', async () => {
  const toolbar = () => browser.control.evaluate(async () => `${await chrome.action.getTitle({})} ${await chrome.action.getBadgeText({})}`);
  const click = async (name, shown) => {
    const popup = await browser.popup();
    await button(popup, name).click();
    await expect.poll(toolbar).toBe(shown);
    await popup.close();
  };
  const user = new User(await browser.open(url));
  await click('Record', 'Reenact: recording REC');
  await user.fill('input', 'kim');
  await click('Pause', 'Reenact: paused II');
  await user.click('button');
  await user.click('a');
  await click('Resume', 'Reenact: recording REC');
  await user.click('button');
  await click('Stop', 'Reenact ');
  assert.deepEqual(await browser.sentences(), ['Open /form', 'Type kim into Name', 'Open /next', 'Click Done']);
});

test('the popup says why a page cannot be recorded', async () => {
  await browser.open('chrome://version');
  const popup = await browser.popup();
  await button(popup, 'Record').click();
  await expect(popup.getByRole('alert')).toContainText("browser's own pages");
  assert.equal((await send({ operation: 'info' })).state, 'idle');
});

test('gestures straight after record, a page load and before stop are all there', async () => {
  const page = await browser.open(url);
  await send({ operation: 'record', tabId: await browser.tabOf(page) });
  await page.click('a');
  await page.click('button');
  await page.goto(url);
  await page.locator('input').pressSequentially('still typing');
  const { test: recorded, script } = await send({ operation: 'stop' });
  assert.deepEqual(await browser.sentences(), ['Open /form', 'Click Next', 'Click Done', 'Open /form', 'Type still typing into Name']);
  assert.match(recorded.id, /^test-[0-9a-f-]{36}$/);
  assert.match(script, /fill\('still typing'\)/);
});

test('a tab that the person opens joins the recording', async () => {
  const { test: recorded } = await browser.recordOn(url, async () => {
    const [tab] = await Promise.all([browser.context.waitForEvent('page'), browser.control.evaluate(() => chrome.tabs.create({}))]);
    await expect(() => tab.goto(`${site.origin}/next`)).toPass();
    await new User(tab).click('button');
  });
  assert.deepEqual(await browser.sentences(), ['Open /form', 'Open a new tab', 'Open /next', 'Click Done']);
  await browser.pass(recorded);
});

test('what cannot be captured is a warning in the list, and fails on replay', async () => {
  const { test: recorded } = await browser.recordOn(url, async (user, page) => {
    const cdp = await browser.context.newCDPSession(page);
    const data = { items: [{ mimeType: 'text/plain', data: 'from elsewhere' }], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop']) await cdp.send('Input.dispatchDragEvent', { type, x: 60, y: 50, data });
    await user.wait(200);
  });
  const popup = await browser.popup();
  await expect(popup.getByRole('listitem').nth(1)).toContainText(/Not captured: a drag from another.*Playback fails here/);
  await popup.close();
  const { run } = await send({ operation: 'replay', test: recorded });
  assert.equal(run.steps[1].error.code, 'UNSUPPORTED');
});

test('an upload over 5 MiB is marked, and one of 5 MiB is kept', async () => {
  const folder = outFolder('uploads');
  const { test: recorded } = await browser.recordOn(site.put('/upload', '<input type="file" aria-label="Scan">'), async user => {
    for (const extra of [0, 1]) {
      fs.writeFileSync(path.join(folder, `${extra}.bin`), Buffer.alloc(5 * 1024 * 1024 + extra));
      await user.upload('input', path.join(folder, `${extra}.bin`));
    }
  });
  assert.deepEqual(recorded.steps.slice(1).map(step => Buffer.from(step.files[0].content ?? '', 'base64').length), [5 * 1024 * 1024, 0]);
  assert.match((await send({ operation: 'steps', limit: 1 })).rows[0].warning, /1\.bin is not kept/);
});

test('the options page orders and disables strategies and adds an attribute', async () => {
  const { control: options } = browser;
  const locators = async () => {
    const { test: recorded } = await browser.recordOn(url, user => user.click('button'));
    await options.bringToFront();
    return recorded.steps[1].target.locators.map(locator => locator.attribute ?? locator.by);
  };
  assert.deepEqual(await locators(), ['role', 'text', 'id', 'position']);
  await options.getByLabel('role', { exact: true }).uncheck();
  const names = options.getByRole('list', { name: 'Locator strategies' }).locator('.switch');
  for (let place = 10; place > 6; place--) {
    await expect(names.nth(place)).toHaveText('id');
    await button(options, 'Move id up').click();
  }
  await options.getByLabel('Your own test attribute').fill('data auto');
  await button(options, 'Add').click();
  await expect(options.getByRole('alert')).toContainText('"data auto" is not a strategy or an attribute name');
  await options.getByLabel('Your own test attribute').fill('data-auto');
  await options.keyboard.press('Enter');
  await expect(names.first()).toHaveText('data-auto');
  await browser.stopWorker();
  assert.deepEqual(await locators(), ['data-auto', 'id', 'text', 'position']);
  await button(options, 'Reset the list').click();
  await expect(names.first()).toHaveText('data-testid');
});

test('bad messages get an error that names the cause', async () => {
  const cases = [
    [{ operation: 'fly' }, 'INVALID_REQUEST', /fly/],
    ['record', 'INVALID_REQUEST', /Could not read/],
    [{ operation: 'stop' }, 'WRONG_STATE', /Nothing is being recorded/],
    [{ operation: 'record', tabId: 999_999 }, 'INVALID_REQUEST', /no such tab/],
    [{ operation: 'export', format: 'cobol' }, 'INVALID_REQUEST', /cobol.*playwright/],
    [{ operation: 'load', test: { format: 7, steps: [] } }, 'NEWER_FORMAT', /format 7/],
    [{ operation: 'replay', test: { steps: [{ action: 'click' }] } }, 'INVALID_TEST', /Step 1/],
  ];
  for (const [message, code, text] of cases) {
    const { ok, error } = await ask(message);
    assert.deepEqual([ok, error.code], [false, code]);
    assert.match(error.message, text);
  }
});

test('after the browser is closed in mid-recording, the steps are there and the secret is not', async () => {
  const profile = outFolder('profile');
  const first = await launch({ profile });
  const page = await first.open(site.put('/login', '<input type="password" aria-label="Password"><button>In</button>'));
  await first.send({ operation: 'record', tabId: await first.tabOf(page) });
  await new User(page).fill('input', 'plum-Tiger-88');
  await new User(page).click('button');
  await first.close();
  const second = await launch({ profile });
  try {
    const { state, current } = await second.send({ operation: 'info' });
    assert.deepEqual([state, current.missing], ['idle', [['PASSWORD', true]]]);
    assert.deepEqual(await second.sentences(), ['Open /login', 'Type {{PASSWORD}} into Password', 'Click In']);
  } finally {
    await second.close();
  }
  const stored = fs.readdirSync(profile, { recursive: true, withFileTypes: true }).filter(file => file.isFile() && file.parentPath.includes('Extension Settings'));
  const disk = stored.map(file => fs.readFileSync(path.join(file.parentPath, file.name), 'latin1')).join('');
  assert.ok(disk.includes('PASSWORD') && !disk.includes('plum-'));
});

test('Back within a frame shows as a warning, unless the page itself went back', async () => {
  site.put('/one', '<a href="/two">On</a>');
  site.put('/two', '<button onclick="history.back()">Return</button>');
  await browser.recordOn(site.put('/framed', '<iframe src="/one"></iframe>'), async (user, page) => {
    const frame = page.frameLocator('iframe');
    for (const target of ['a', 'button', 'a']) await user.click(frame.locator(target));
    const cdp = await page.context().newCDPSession(page);
    const { entries, currentIndex } = await cdp.send('Page.getNavigationHistory');
    await cdp.send('Page.navigateToHistoryEntry', { entryId: entries[currentIndex - 1].id });
    await user.moveTo(frame.locator('a'));
  });
  assert.deepEqual((await browser.sentences()).slice(1), ['Click On', 'Click Return', 'Click On', 'Not captured: Back or Forward within a frame']);
});
