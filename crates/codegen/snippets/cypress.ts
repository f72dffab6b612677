// The query and functions that a Cypress export defines for itself.

/// <reference types="cypress" />
export {};

// --- locate
declare global {
  namespace Cypress {
    interface Chainable {
      /** Finds by XPath or CSS. Each further selector looks into the frame or shadow root that the one before found. */
      locate(...selectors: string[]): Chainable<JQuery>;
    }
  }
}

function search(root: Document | ShadowRoot | null, [selector, ...inner]: string[]): HTMLElement[] {
  if (!root) return [];
  let found: Node[];
  if (/^[/(]/.test(selector)) {
    const result = (root as Document).evaluate(selector, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    found = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index)!);
  } else {
    found = Array.from(root.querySelectorAll(selector));
  }
  if (!inner.length) return found as HTMLElement[];
  return (found as HTMLIFrameElement[]).flatMap(outer => search(outer.contentDocument ?? outer.shadowRoot, inner));
}

// A query can be added only once, and several specs may run as one.
if (!('locate' in cy)) {
  Cypress.Commands.addQuery('locate', (...selectors: string[]) => () => {
    return Cypress.$(search(cy.$$('html')[0].ownerDocument, selectors));
  });
}

// --- focusedOrBody
/** Unlike cy.focused(), this does not fail when nothing has the focus. */
function focusedOrBody(): Cypress.Chainable<JQuery> {
  return cy.document().then(({ activeElement, body }) => cy.wrap(Cypress.$((activeElement as HTMLElement | null) ?? body)));
}

// --- missing
function missing(name: string): never {
  throw new Error(`Set the environment variable CYPRESS_${name}.`);
}

// --- beside
/** Cypress takes paths from the top of the project. */
function beside(name: string): string {
  return Cypress.spec.relative.replace(/[^/\\]*$/, '') + name;
}

// --- answerDialogs
/** Answers the next dialogs: true accepts, false dismisses, and text goes into a prompt. Returns those still to come. */
function answerDialogs(...answers: (boolean | string)[]): (boolean | string)[] {
  cy.window().then(win => {
    win.alert = () => void answers.shift();
    win.confirm = () => (answers.shift() ?? false) !== false;
    win.prompt = (_, offered = '') => {
      const given = answers.shift() ?? false;
      return given === false ? null : given === true ? offered : given;
    };
  });
  return answers;
}

// --- setValue
/** For date, range and colour inputs, whose keys depend on the browser's language. */
function setValue(value: string): (found: JQuery) => void {
  return ({ 0: field }) => {
    const { Event, HTMLInputElement } = field.ownerDocument.defaultView!;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value')!.set!.call(field, value);
    for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true }));
  };
}

// --- isChecked
/** Takes a checkbox, a radio button, or the label of a hidden one. Anything else is neither. */
function isChecked({ 0: element }: JQuery): boolean | null {
  const box = Cypress.$([element, element.closest('label')?.control ?? element]).filter(':checkbox, :radio');
  if (box.length) return box.prop('checked');
  return element.ariaChecked ? element.ariaChecked === 'true' : null;
}

// --- isEnabled
/** Unlike Cypress's own, this heeds aria-disabled. */
function isEnabled({ 0: element }: JQuery): boolean {
  const control = (element.localName === 'label' && (element as HTMLLabelElement).control) || element;
  let outer: Element | undefined = control;
  while (outer && !outer.matches('button:disabled, [aria-disabled]')) outer = outer.assignedSlot ?? outer.parentElement ?? (outer.parentNode as ShadowRoot).host;
  return !control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]');
}

// --- plain
/** Text as it is read: with single spaces, and without soft hyphens and zero-width spaces. */
function plain(text: string): string {
  return text.replace(/[\u00ad\u200b]/g, '').replace(/\s+/g, ' ').trim();
}

// --- says: plain
function says(text: string, { whole }: { whole: boolean }): (found: JQuery) => void {
  return found => {
    const actual = plain(found.prop('innerText') ?? found.text());
    if (whole) expect(actual).to.equal(plain(text));
    else expect(actual).to.contain(plain(text));
  };
}
