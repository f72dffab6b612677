// A person at the keyboard and mouse: every event is trusted, and there are pauses between them.
import { setTimeout as sleep } from 'node:timers/promises';

export class User {
  constructor(page, { stopWorker = async () => {} } = {}) {
    this.page = page;
    this.stopWorker = stopWorker;
  }

  /** Moves onto a selector or locator, at fractions `x` and `y` of its box, plus `shift` pixels both ways. */
  async moveTo(target, { x = 0.5, y = 0.5, shift = 0, steps = 3 } = {}) {
    const locator = typeof target === 'string' ? this.page.locator(target) : target;
    await locator.waitFor({ timeout: 4000 });
    const box = await locator.boundingBox();
    await this.page.mouse.move(box.x + box.width * x + shift, box.y + box.height * y + shift, { steps });
    await sleep(100);
  }

  async hover(target) {
    await this.moveTo(target, { steps: 1 });
    await sleep(400);
  }

  async click(target, { button = 'left', count = 1, holding, ...where } = {}) {
    await this.moveTo(target, where);
    if (holding) await this.page.keyboard.down(holding);
    for (let clickCount = 1; clickCount <= count; clickCount++) {
      await this.page.mouse.down({ button, clickCount });
      await sleep(40);
      await this.page.mouse.up({ button, clickCount }).catch(error => { if (!this.page.isClosed()) throw error; });
    }
    if (holding) await this.page.keyboard.up(holding);
    await sleep(350);
  }

  async drag(from, to, where) {
    await this.moveTo(from);
    await this.page.mouse.down();
    await this.moveTo(to, { ...where, steps: 12 });
    await this.page.mouse.up();
    await sleep(350);
  }

  async type(text) {
    await this.page.keyboard.type(text, { delay: 35 });
    await sleep(100);
  }

  async fill(target, text, where) {
    await this.click(target, where);
    await this.type(text);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await sleep(200);
    }
  }

  async scroll(target, pixels) {
    await this.moveTo(target);
    await this.page.mouse.wheel(0, pixels);
    await sleep(600);
  }

  /** Composes through an input method, then accepts the last candidate with Enter. */
  async compose(...candidates) {
    const cdp = await this.page.context().newCDPSession(this.page);
    for (const text of candidates) {
      await cdp.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
      await sleep(60);
    }
    await cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', code: 'Enter', windowsVirtualKeyCode: 229 });
    await cdp.send('Input.insertText', { text: candidates.at(-1) });
    await cdp.send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'Enter', code: 'Enter', windowsVirtualKeyCode: 13 });
    await sleep(200);
  }

  /** Clicks `target` and returns the person, now in the tab that it opened. */
  async openTab(target, how) {
    const [tab] = await Promise.all([this.page.context().waitForEvent('page'), this.click(target, how)]);
    await tab.waitForLoadState();
    await sleep(600);
    return new User(tab);
  }

  /** Answers the next native dialog: false dismisses, true accepts, text is typed into a prompt. */
  willAnswer(answer) {
    this.page.once('dialog', async dialog => {
      await sleep(200);
      await (answer === false ? dialog.dismiss() : dialog.accept(answer === true ? undefined : answer));
    });
  }

  async upload(target, file) {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), this.click(target)]);
    await chooser.setFiles(file);
    await sleep(400);
  }

  /** Drags a file in from the desktop. */
  async dropFile(target, file) {
    const { x, y, width, height } = await this.page.locator(target).boundingBox();
    const cdp = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files: [file], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop']) await cdp.send('Input.dispatchDragEvent', { type, x: x + width / 2, y: y + height / 2, data });
    await sleep(400);
  }

  wait(milliseconds = 700) {
    return sleep(milliseconds);
  }
}
