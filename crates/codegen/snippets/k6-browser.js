// The functions that a k6 browser export defines for itself. `isChecked` and `isEnabled` run in the page.

import { check } from 'k6';

const timeout = 10_000;

// --- expect: check
/** k6's locators have no assertions that wait. */
async function expect(what, holds) {
  const deadline = Date.now() + timeout;
  while (!(await holds().catch(() => false)) && Date.now() < deadline) await new Promise(resolve => setTimeout(resolve, 100));
  if (!check(Date.now() < deadline, { [what]: inTime => inTime })) throw new Error(`Failed: ${what}`);
}

const plain = text => text.replace(/[\u00ad\u200b]/g, '').replace(/\s+/g, ' ').trim();

// --- isChecked
/** Takes a checkbox, a radio button, or the label of a hidden one. Anything else is neither. */
function isChecked(element) {
  const box = [element, element.closest('label')?.control].find(one => ['checkbox', 'radio'].includes(one?.type));
  return box ? box.checked : element.ariaChecked && element.ariaChecked === 'true';
}

// --- isEnabled
function isEnabled(element) {
  const control = (element.localName === 'label' && element.control) || element;
  let outer = control;
  while (outer && !outer.matches('button:disabled, [aria-disabled]')) outer = outer.assignedSlot ?? outer.parentElement ?? outer.parentNode.host;
  return !control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]');
}
