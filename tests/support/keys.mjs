// Uses one of our own pages by keyboard alone, and fails where the focus cannot be seen.
import assert from 'node:assert/strict';
import { expect } from './suite.mjs';

/** Runs in the page. What is wrong with the focus, or nothing. */
function focusFault() {
  const active = document.activeElement;
  if (active === document.body) return 'the focus is lost';
  const drawn = active.closest('label.button') ?? active;
  const { left, top, width, height } = drawn.getBoundingClientRect();
  const isOnTop = share => drawn.contains(document.elementFromPoint(left + width / 2, top + height * share));
  if (getComputedStyle(drawn).outlineStyle === 'none') return `no outline on ${drawn.outerHTML}`;
  return [0.1, 0.5, 0.9].some(isOnTop) ? '' : `out of view or covered: ${drawn.outerHTML}`;
}

export const assertFocusShows = page => expect.poll(() => page.evaluate(focusFault), { intervals: [20] }).toBe('');

export async function assertFocusOn(control) {
  await expect(control).toBeFocused();
  await assertFocusShows(control.page());
}

export async function tabTo(control) {
  const page = control.page();
  const wayTo = target => {
    if (target === document.activeElement) return null;
    return document.activeElement.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING ? 'Tab' : 'Shift+Tab';
  };
  for (let stops = 0, key; (key = await control.evaluate(wayTo)); stops++) {
    assert.ok(stops < 150, `Tab never comes to ${control}`);
    await page.keyboard.press(key);
    await assertFocusShows(page);
  }
}

export async function press(control, key = 'Enter') {
  await tabTo(control);
  await control.page().keyboard.press(key);
}

/** Replaces a field's text, and leaves the field. */
export async function type(field, text) {
  await press(field, 'Control+a');
  await field.page().keyboard.type(text);
  await field.page().keyboard.press('Tab');
}
