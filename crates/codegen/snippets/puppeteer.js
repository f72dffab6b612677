// The functions that a Puppeteer export defines for itself. Puppeteer's own locators take the first of several
// matches and click whatever covers it, so a wrong click would pass.

import assert from 'node:assert/strict';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import puppeteer from 'puppeteer-core';

const timeout = 10_000;

// --- required: assert
function required(name) {
  return process.env[name] ?? assert.fail(`Set the environment variable ${name}.`);
}

// --- launch: puppeteer
function launch(defaultViewport = { width: 1280, height: 720 }) {
  return puppeteer.launch({
    ...(process.env.CHROME ? { executablePath: process.env.CHROME } : { channel: 'chrome' }),
    headless: !/^(0|false|no)$/i.test(process.env.HEADLESS ?? ''),
    // Chrome will not start as root, as in most containers, with its sandbox on.
    args: process.getuid?.() === 0 ? ['--no-sandbox'] : [],
    defaultViewport,
  });
}

// --- shutDown
/** Gives what the last step set off a moment to reach the server. */
async function shutDown(browser) {
  const pages = await browser.pages();
  await Promise.allSettled(pages.map(page => page.waitForNetworkIdle({ idleTime: 200, timeout: 2000 })));
  await browser.close();
}

// --- eventually: sleep
/** Repeats an attempt while the page is not ready for it. The last one throws its own error. */
async function eventually(attempt) {
  for (const deadline = Date.now() + timeout; ; await sleep(100)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

// --- findAll
/** A list of selectors leads through frames, outermost first. */
async function findAll(root, selector) {
  const [first, ...inner] = [selector].flat();
  const found = await root.$$(first);
  return inner.length && found.length ? findAll(await found[0].contentFrame(), inner) : found;
}

// --- find: assert, findAll
async function find(page, selector) {
  const found = await findAll(page, selector);
  assert.ok(found.length === 1, `${found.length} elements match ${selector}`);
  return found[0];
}

// --- read: find
async function read(page, selector, reader, ...values) {
  return (await find(page, selector)).evaluate(reader, ...values);
}

// --- ready: assert, find
async function ready(page, selector) {
  const element = await find(page, selector);
  const usable = await element.evaluate(node => node.checkVisibility({ visibilityProperty: true }) && !node.matches(':disabled'));
  assert.ok(usable, `The element ${selector} is hidden or disabled`);
  return element;
}

// --- aim: assert, eventually, ready
/** Waits until a point of the element is in view, still and uncovered, and returns it. */
function aim(page, selector, offset) {
  return eventually(async () => {
    const element = await ready(page, selector);
    await element.evaluate(node => node.scrollIntoViewIfNeeded());
    const before = await element.clickablePoint(offset);
    const uncovered = await element.evaluate(async (node, offset) => {
      await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      const box = offset ? node.getBoundingClientRect() : node.getClientRects()[0];
      const middle = (from, to, limit) => (Math.max(from, 0) + Math.min(to, limit)) / 2;
      const x = offset ? box.left + offset.x : middle(box.left, box.right, innerWidth);
      const y = offset ? box.top + offset.y : middle(box.top, box.bottom, innerHeight);
      let hit = node.getRootNode().elementFromPoint(x, y);
      // Text that is slotted into an element belongs to the host.
      if (hit === node.getRootNode().host) return true;
      while (hit && hit !== node && hit.control !== node) hit = hit.assignedSlot ?? hit.parentElement;
      if (hit) return true;
      // Clear of a fixed header, and of a fixed footer.
      node.scrollIntoView({ behavior: 'instant' });
      scrollBy({ top: node.getBoundingClientRect().top - innerHeight / 4, behavior: 'instant' });
      return false;
    }, offset);
    assert.ok(uncovered, `The element ${selector} is covered`);
    assert.deepEqual(await element.clickablePoint(offset), before, `The element ${selector} keeps moving`);
    if (element.frame !== page.mainFrame()) {
      // Something outside the frame may cover it, and Chrome routes no input to a frame before it is first drawn.
      await page.mouse.move(before.x, before.y);
      assert.ok(await element.evaluate(node => node.matches(':scope:hover')), `The frame of the element ${selector} is covered`);
    }
    return before;
  });
}

// --- click: aim
async function click(page, selector, { offset, ...options } = {}) {
  const { x, y } = await aim(page, selector, offset);
  await page.mouse.click(x, y, options).catch(error => {
    if (error.name !== 'TargetCloseError') throw error;
  });
}

// --- hover: aim
async function hover(page, selector, offset) {
  const { x, y } = await aim(page, selector, offset);
  await page.mouse.move(x, y);
}

// --- holding
async function holding(page, names, action) {
  const keys = names.map(name => name.replace('ControlOrMeta', process.platform === 'darwin' ? 'Meta' : 'Control'));
  for (const key of keys) await page.keyboard.down(key);
  await action();
  for (const key of keys) await page.keyboard.up(key);
}

// --- focus: eventually, ready
function focus(page, selector) {
  return eventually(async () => {
    const element = await ready(page, selector);
    await element.evaluate(node => {
      if (!document.hasFocus()) window.focus();
      node.focus();
    });
    return element;
  });
}

// --- typeText: holding
async function typeText(page, text) {
  for (const character of text) {
    // As keys, a tab would leave the field, and Enter alone may send a message.
    if (character === '\n') await holding(page, ['Shift'], () => page.keyboard.press('Enter'));
    else if (character < ' ') await page.keyboard.sendCharacter(character);
    else await page.keyboard.type(character);
  }
}

// --- fill: focus, typeText
async function fill(page, selector, text) {
  const field = await focus(page, selector);
  await field.evaluate(node => (node.select ? node.select() : getSelection().selectAllChildren(node)));
  await (text ? typeText(page, text) : page.keyboard.press('Delete'));
}

// --- setValue: focus
/** For date, range and colour inputs, whose keys depend on the browser's language. */
async function setValue(page, selector, value) {
  const field = await focus(page, selector);
  await field.evaluate((node, value) => {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(node, value);
    for (const type of ['input', 'change']) node.dispatchEvent(new Event(type, { bubbles: true }));
  }, value);
}

// --- select: assert, eventually, ready
/** Selects exactly these options, each by its label or else its value. */
function select(page, selector, ...choices) {
  return eventually(async () => {
    const field = await ready(page, selector);
    const options = await field.evaluate(node => [...node.options].map(({ label, value }) => [label.replace(/\s+/g, ' ').trim(), value]));
    const option = choice => options.find(([label]) => label === choice) ?? options.find(([, value]) => value === choice);
    assert.ok(choices.every(option), `The element ${selector} lacks an option of ${choices}`);
    await field.select(...choices.map(choice => option(choice)[1]));
  });
}

// --- selectValues: assert, eventually, ready
function selectValues(page, selector, ...values) {
  return eventually(async () => {
    const field = await ready(page, selector);
    const known = await field.evaluate(node => [...node.options].map(({ value }) => value));
    assert.ok(values.every(value => known.includes(value)), `The element ${selector} lacks an option of ${values}`);
    await field.select(...values);
  });
}

// --- isChecked: read
/** Takes a checkbox, a radio button, or the label of a hidden one. Anything else is neither. */
function isChecked(page, selector) {
  return read(page, selector, element => {
    const box = [element, element.closest('label')?.control].find(one => ['checkbox', 'radio'].includes(one?.type));
    return box ? box.checked : element.ariaChecked && element.ariaChecked === 'true';
  });
}

// --- isEnabled: read
function isEnabled(page, selector) {
  return read(page, selector, element => {
    const control = (element.localName === 'label' && element.control) || element;
    let outer = control;
    while (outer && !outer.matches('button:disabled, [aria-disabled]')) outer = outer.assignedSlot ?? outer.parentElement ?? outer.parentNode.host;
    return !control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]');
  });
}

// --- setChecked: click, eventually, isChecked
async function setChecked(page, selector, wanted) {
  if (Boolean(await eventually(() => isChecked(page, selector))) !== wanted) await click(page, selector);
}

// --- scroll: eventually, find
/** Goes on while the list grows, since one that loads as it scrolls gets only part of the way. */
async function scroll(page, selector, x, y) {
  const scroller = await (selector ? eventually(() => find(page, selector)) : page.evaluateHandle(() => document.scrollingElement));
  await scroller.evaluate(async (node, x, y) => {
    for (let last; ; await new Promise(resolve => setTimeout(resolve, 500))) {
      node.scrollTo(x, y);
      if (last === (last = `${node.scrollLeft} ${node.scrollTop}`)) return;
    }
  }, x, y);
}

// --- drag: aim, eventually, find
async function drag(page, selector, { offset, by, to, toOffset }) {
  let { x, y } = await aim(page, selector, offset);
  await page.mouse.move(x, y);
  await page.mouse.down();
  for (const [right, down] of by) await page.mouse.move((x += right), (y += down));
  if (to) {
    const target = await eventually(() => find(page, to));
    await target.evaluate(node => node.scrollIntoViewIfNeeded());
    ({ x, y } = await target.clickablePoint(toOffset));
    await page.mouse.move(x, y, { steps: 10 });
    await page.mouse.move(x, y);
  }
  await page.mouse.up();
}

// --- beside: path
function beside(name) {
  return path.join(import.meta.dirname, name);
}

// --- upload: eventually, find
async function upload(page, selector, ...files) {
  const input = await eventually(() => find(page, selector));
  await input.uploadFile(...files);
}

// --- chooseFiles: click
async function chooseFiles(page, selector, ...files) {
  const [chooser] = await Promise.all([page.waitForFileChooser({ timeout: 2 * timeout }), click(page, selector)]);
  await chooser.accept(files);
}

// --- dropFiles: aim
async function dropFiles(page, selector, ...files) {
  const [point, data] = [await aim(page, selector), { items: [], files, dragOperationsMask: 1 }];
  await page.mouse.dragEnter(point, data);
  await page.mouse.dragOver(point, data);
  await page.mouse.drop(point, data);
}

// --- answerDialogs: assert, eventually
/** Answers the next dialogs: true accepts, false dismisses, and text goes into a prompt. */
async function answerDialogs(page, ...answers) {
  const answer = dialog => {
    const given = answers.shift() ?? false;
    return given === false ? dialog.dismiss() : dialog.accept(given === true ? dialog.defaultValue() : given);
  };
  page.on('dialog', answer);
  await eventually(() => assert.ok(!answers.length, 'No dialog opened'));
  page.off('dialog', answer);
}

// --- newTab
async function newTab(browser) {
  const known = browser.targets();
  const opened = await browser.waitForTarget(target => target.type() === 'page' && !known.includes(target), { timeout: 2 * timeout });
  return opened.page();
}

// --- closeTab: sleep
/** A popup that has done its work closes itself, and must be given the time to. */
async function closeTab(page) {
  for (let turn = 0; turn < 20 && !page.isClosed(); turn++) await sleep(100);
  if (!page.isClosed()) await page.close();
}

// --- isVisible: findAll
async function isVisible(page, selector) {
  const found = await findAll(page, selector);
  return (await Promise.all(found.map(element => element.isVisible()))).includes(true);
}

// --- waitFor: assert, eventually, isVisible
function waitFor(page, selector) {
  return eventually(async () => assert.ok(await isVisible(page, selector), `The element ${selector} is not visible`));
}

// --- expect: assert, eventually
function expect(actual, expected) {
  return eventually(async () => assert.equal(await actual(), expected));
}

// --- plain
/** Text as it is read: with single spaces, and without soft hyphens and zero-width spaces. */
function plain(text) {
  return text.replace(/[\u00ad\u200b]/g, '').replace(/\s+/g, ' ').trim();
}

// --- expectText: assert, eventually, plain, read
function expectText(page, selector, text, { whole }) {
  return eventually(async () => {
    const found = plain(await read(page, selector, node => node.innerText ?? node.textContent));
    assert.ok(whole ? found === plain(text) : found.includes(plain(text)), `Expected '${text}', found '${found}'`);
  });
}
