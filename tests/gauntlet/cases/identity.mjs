// Is it the same element? Cases where the page changes, and only one answer is right.
import { random } from '../site.mjs';

const button = (name, said = name, more = '') => `<button ${more} onclick="report('${said}')">${name}</button>`;
const cards = (...names) =>
  `<div class="grid">${names.map(name => `<div class="css-${random()}"><div><h3>${name}</h3><p>In stock</p></div><div>${button('Add', `add ${name}`)}</div></div>`).join('')}</div>`;
const table = (...rows) =>
  `<table>${rows.map(([name, other, action = true], at) => `<tr id="row-${at}"><td>${at + 1}<td>${name}<td>${other}<td>${action ? button('Remove', `${name} ${other}`, `id="remove-${at}"`) : ''}`).join('')}</table>`;
const ticks = (...names) => `<table>${names.map((name, at) => `<tr><td><input type="checkbox" name="pick" value="${at}" onchange="report('${name}')"><td>${name}`).join('')}</table>`;
const address = kind => `<fieldset><legend>${kind}</legend><label>Street <input oninput="window.last = '${kind} ' + this.value"></label></fieldset>`;
const todos = (...names) =>
  `<style>input { appearance: none } input::after { content: '✔' }</style><ul>${names.map(name => `<li><input type="checkbox" onchange="report('${name}')"><label>${name}</label>`).join('')}</ul>`;
const models = verb =>
  `<table>${['Groups', 'Users'].map(name => `<tr><th><a href="#${name}" onclick="report('list')">${name}</a><td><a href="#${name}" onclick="report('change ${name}')">${verb}</a>`).join('')}</table>`;
const gone = { mustFail: true, steps: 1 };

const iconButtons = classes => classes.map((name, at) => `<style>.${name}::before { content: '${['\\f040', '\\f1f8'][at]}' }</style>
  <button onclick="report('${['edit', 'bin'][at]}')"><i class="${name}"></i></button>`).join('');

export default [
  { name: 'cards-resorted', page: () => cards('Lamp', 'Desk', 'Chair'), changed: () => cards('Desk lamp', 'Chair', 'Lamp', 'Desk'), act: u => u.click('button >> nth=1'), log: ['add Desk'], steps: 1 },
  { name: 'card-is-gone', page: () => cards('Lamp', 'Desk'), changed: () => cards('Desk lamp'), act: u => u.click('button >> nth=1'), log: ['add Desk'], ...gone },
  {
    name: 'row-numbers-and-ids-shift',
    page: table(['Ada', 'Owner'], ['Ben', 'Guest']),
    changed: table(['Ben', 'Guest'], ['Ada', 'Owner']),
    act: u => u.click('button >> nth=1'),
    log: ['Ben Guest'],
    steps: 1,
  },
  {
    name: 'row-needs-two-texts',
    page: table(['Ada', 'Guest'], ['Ben', 'Owner'], ['Ben', 'Guest']),
    changed: table(['Ben', 'Guest'], ['Ada', 'Guest'], ['Ben', 'Owner']),
    act: u => u.click('button >> nth=2'),
    log: ['Ben Guest'],
    steps: 1,
  },
  {
    name: 'longer-row-name-remains',
    page: table(['Ada', 'Owner'], ['Ben', 'Guest']),
    changed: table(['Ada', 'Owner'], ['Benjamin', 'Guest']),
    act: u => u.click('button >> nth=1'),
    log: ['Ben Guest'],
    ...gone,
  },
  {
    name: 'row-lost-its-button',
    page: table(['Ada', 'Owner'], ['Ben', 'Guest']),
    changed: table(['Ada', 'Owner'], ['Ben', 'Guest', false]),
    act: u => u.click('button >> nth=1'),
    log: ['Ben Guest'],
    ...gone,
  },
  {
    name: 'row-name-is-in-another-column',
    page: table(['Ada', 'Dov'], ['Ben', 'Dov']),
    changed: table(['Ada', 'Ben'], ['Cleo', 'Dov']),
    act: u => u.click('button >> nth=1'),
    log: ['Ben Dov'],
    replayOnly: true,
    ...gone,
  },
  { name: 'only-row-is-another', page: table(['Ben', 'Guest']), changed: table(['Cleo', 'Guest']), act: u => u.click('button'), log: ['Ben Guest'], replayOnly: true, ...gone },
  {
    name: 'table-became-a-list',
    page: table(['Ada', 'Owner'], ['Ben', 'Guest']),
    changed: `<main>${['Ben', 'Ada'].map(name => `<div class="person"><b>${name}</b> <i>Guest</i> <a href="#" onclick="report('${name} Guest')">Remove</a></div>`).join('')}</main>`,
    act: u => u.click('button >> nth=1'),
    log: ['Ben Guest'],
    replayOnly: true,
    steps: 1,
  },
  { name: 'unlabelled-row-checkbox', page: ticks('Ada', 'Ben', 'Cleo'), changed: ticks('Ben', 'Cleo', 'Ada'), act: u => u.click('input >> nth=1'), log: ['Ben'], steps: 1 },
  { name: 'unlabelled-row-is-gone', page: ticks('Ada', 'Ben', 'Cleo'), changed: ticks('Ada', 'Cleo', 'Dov'), act: u => u.click('input >> nth=1'), log: ['Ben'], ...gone },
  {
    name: 'same-label-in-two-sections',
    page: address('Billing') + address('Shipping') + `<button onclick="report(last)">Save</button>`,
    changed: address('Shipping') + address('Billing') + `<button onclick="report(last)">Save</button>`,
    act: async u => { await u.fill('input >> nth=1', 'Elm'); await u.click('button'); },
    log: ['Shipping Elm'],
    steps: 2,
  },
  {
    name: 'renamed-with-a-test-id',
    page: button('Save', 'save', 'data-testid="save"') + button('Close'),
    changed: button('Close') + button('Keep changes', 'save', 'data-testid="save"'),
    act: u => u.click('text=Save'),
    log: ['save'],
    steps: 1,
  },
  {
    name: 'renamed-with-an-id',
    page: button('Save', 'save', 'id="save"') + button('Close'),
    changed: `<div>${button('Close')}${button('Keep changes', 'save', 'id="save"')}</div>`,
    act: u => u.click('text=Save'),
    log: ['save'],
    replayOnly: true,
    steps: 1,
  },
  {
    name: 'renamed-link',
    page: `<nav><a href="#prices" onclick="report('prices')">Pricing</a> <a href="#help" onclick="report('help')">Help</a></nav>`,
    changed: `<header><a href="#help" onclick="report('help')">Support</a> <a href="#prices" onclick="report('prices')">Plans</a></header>`,
    act: u => u.click('text=Pricing'),
    log: ['prices'],
    replayOnly: true,
    steps: 1,
  },
  {
    name: 'test-id-removed',
    page: button('Save', 'save', 'data-qa="save"') + button('Close'),
    changed: button('Close') + button('Save', 'save'),
    act: u => u.click('text=Save'),
    log: ['save'],
    replayOnly: true,
    steps: 1,
  },
  { name: 'only-a-longer-name-remains', page: button('Delete'), changed: button('Delete all'), act: u => u.click('button'), log: ['Delete'], ...gone },
  {
    name: 'field-is-gone',
    page: `<div><span>Floor</span><input></div><div><span>Door</span><input oninput="report('door')"></div>`,
    changed: `<div><span>Floor</span></div><div><span>Door</span><input oninput="report('door')"></div>`,
    act: u => u.fill('input >> nth=0', '4'),
    log: [],
    ...gone,
  },
  {
    name: 'unnamed-icon-is-gone',
    page: ['edit', 'trash'].map(icon => `<button onclick="report('${icon}')"><i class="icon icon-${icon}" style="display: block; width: 16px; height: 16px"></i></button>`).join(''),
    changed: ['trash', 'star'].map(icon => `<button onclick="report('${icon}')"><i class="icon icon-${icon}" style="display: block; width: 16px; height: 16px"></i></button>`).join(''),
    act: u => u.click('button >> nth=0'),
    log: ['edit'],
    ...gone,
  },
  {
    name: 'unnamed-icons-reordered',
    page: ['edit', 'trash'].map(icon => `<button onclick="report('${icon}')"><svg width="16" height="16"><use href="#${icon}"/></svg></button>`).join(''),
    changed: ['star', 'trash', 'edit'].map(icon => `<button onclick="report('${icon}')"><svg width="16" height="16"><use href="#${icon}"/></svg></button>`).join(''),
    act: u => u.click('button >> nth=0'),
    log: ['edit'],
    steps: 1,
  },
  {
    name: 'dialog-button-is-gone',
    page: `${button('Confirm', 'behind')}<dialog open>${button('Confirm', 'in dialog')}</dialog>`,
    changed: button('Confirm', 'behind'),
    act: u => u.click('dialog >> button'),
    log: ['in dialog'],
    ...gone,
  },
  {
    name: 'hidden-twin',
    page: `<div hidden><span onclick="report('mobile')">Account</span></div><div><span onclick="report('desktop')">Account</span></div>`,
    act: u => u.click('span >> nth=1'),
    log: ['desktop'],
    steps: 1,
  },
  {
    name: 'icon-font-in-the-name',
    page: `<style>i::before { content: '\\f0c7' }</style><button onclick="report('save')"><i></i> Save</button>${button('Save as')}`,
    act: u => u.click('button >> nth=0'),
    log: ['save'],
    steps: 1,
  },
  {
    name: 'next-page-comes-late',
    page: `<form onsubmit="event.preventDefault(); report(event.submitter.textContent); setTimeout(() => $('button').replaceWith(Object.assign(document.createElement('button'), { textContent: 'Finish' })), 2200)">
      <input name="code" aria-label="Code"><button>Next</button></form>`,
    act: async u => { await u.click('text=Next'); await u.wait(2200); await u.click('text=Finish'); },
    log: ['Next', 'Finish'],
    steps: 2,
  },
  {
    name: 'form-fields-shadow-the-dom',
    page: `<form onsubmit="event.preventDefault(); report(new FormData(this).get('children'))">
      ${['parentNode', 'parentElement', 'id', 'tagName', 'localName', 'nodeType', 'matches', 'getAttribute', 'firstChild', 'nextSibling', 'textContent', 'shadowRoot', 'querySelectorAll', 'getRootNode', 'control', 'host', 'assignedSlot', 'editContext', 'getBoundingClientRect'].map(name => `<input type="hidden" name="${name}">`).join('')}
      <label>Children <input name="children"></label><button>Book</button></form><img name="activeElement"><img name="elementFromPoint"><img name="evaluate"><img name="title">
      <script>Element.prototype.matches = Element.prototype.closest = () => { for (;;); }</script>`,
    act: async u => {
      await u.page.mouse.click(200, 90);
      await u.type('2');
      await u.press('Enter');
    },
    log: ['2'],
    replayOnly: true,
    steps: 2,
  },
  {
    name: 'typographic-apostrophe',
    page: button('Yes, I&#39;m sure', 'yes') + button('No'),
    changed: button('No') + button('Yes, I’m sure', 'yes'),
    act: u => u.click('text=Yes'),
    log: ['yes'],
    replayOnly: true,
    steps: 1,
  },
  {
    name: 'icon-classes-are-hashed',
    page: iconButtons(['ic-edit', 'ic-bin']),
    changed: iconButtons(['x1a9f3', 'x7c2e5']),
    act: u => u.click('button >> nth=1'),
    log: ['bin'],
    replayOnly: true,
    steps: 1,
  },
  { name: 'icon-button-is-gone', page: iconButtons(['ic-edit', 'ic-bin']), changed: iconButtons(['x1a9f3']), act: u => u.click('button >> nth=1'), log: ['bin'], ...gone },
  { name: 'drawn-checkbox-is-gone', page: todos('Milk', 'Eggs', 'Tea'), changed: todos('Milk', 'Tea'), act: u => u.click('input >> nth=1'), log: ['Eggs'], ...gone },
  {
    name: 'renamed-beside-a-link-to-the-same-place',
    page: models('Change'),
    changed: models('Edit'),
    act: u => u.click('text=Change >> nth=1'),
    log: ['change Users'],
    replayOnly: true,
    steps: 1,
  },
];
