// The one table of assertions that replay and every export must agree on.

export const PAGE = `<script>document.title = 'Terms\\u00a0of sa\\u00adle'</script>
  <p id="text">Hello  <b>kim</b></p><p id="soft">Ver&shy;sand&#8203;kosten&nbsp;frei</p>
  <i hidden>Gone</i><u hidden>First</u><u>Second</u><ul><li>1<li>2</ul>
  <select><option value="s">Small<option value="l" selected>Large</select><input id="fixed" readonly value="x">
  <label id="news"><input type="checkbox" id="on" checked> News</label><input type="checkbox" id="off" style="opacity: 0">
  <span id="switch" role="switch" aria-checked="true">Dark</span>
  <button id="native" disabled>Send</button><button id="aria" aria-disabled="true">Save</button>
  <div role="group" aria-disabled="true"><button id="grouped">Cut</button><button id="opted-out" aria-disabled="false">Help</button></div>
  <fieldset disabled><label id="fenced">Name <input></label></fieldset><a id="bare" aria-disabled="true">Next</a>`;

const VARIABLES = { YES: { default: 'Yes' }, NO: { default: ' 0' }, MAYBE: { default: 'maybe' }, BLANK: { default: '' }, HERE: { default: '/cases?at=1' } };

const check = (assertionType, path, expected) => ({ action: 'assert', assertionType, path, expected });
const id = name => `//*[@id="${name}"]`;
/** As it is recorded, which tells an export that the element has no role. */
const bareLink = expected => ({ ...check('enabled', id('bare'), expected), target: { fingerprint: { tag: 'a', name: 'Next' } } });

export const PASSING = [
  check('visible', id('text'), 'Left from another kind of check'),
  check('contains', id('text'), 'lo kim'),
  check('equals', id('text'), ' Hello kim'),
  check('equals', id('soft'), 'Versandkosten frei'),
  check('contains', id('soft'), 'sandkos\u00adten'),
  check('equals', '//i', 'Gone'),
  check('value', '//select', 'l'),
  check('visible', id('text')),
  check('visible', id('text'), ''),
  check('visible', id('off')),
  check('visible', '//i', false),
  check('visible', '//absent', 'no'),
  check('visible', id('text'), '{{YES}}'),
  check('visible', '//absent', '{{NO}}'),
  check('hidden', '//i'),
  check('hidden', '//absent'),
  check('hidden', id('text'), false),
  check('hidden', '//absent', '{{YES}}'),
  check('hidden', id('text'), '{{NO}}'),
  check('checked', id('on')),
  check('checked', id('on'), 1),
  check('checked', id('news'), 'on'),
  check('checked', id('switch'), '{{YES}}'),
  check('checked', id('off'), 0),
  check('checked', id('off'), 'No'),
  check('checked', id('off'), '{{NO}}'),
  check('enabled', '//select'),
  check('enabled', id('fixed')),
  check('enabled', id('opted-out'), '{{YES}}'),
  check('enabled', id('native'), false),
  check('enabled', id('aria'), 'off'),
  check('enabled', id('grouped'), '{{NO}}'),
  check('enabled', id('fenced'), 0),
  bareLink(false),
  check('count', '//li', 2),
  check('count', '//u', 2),
  check('count', '//absent', 0),
  check('url', undefined, '/cases?at=1'),
  check('url', undefined, '{{HERE}}'),
  check('title', undefined, 'Terms of sale'),
];

export const FAILING = [
  check('contains', '//ul', '3'),
  check('equals', '//ul', '1'),
  check('equals', '//i', ''),
  check('value', '//select', 's'),
  check('visible', '//i'),
  check('visible', id('text'), false),
  check('visible', id('text'), '{{NO}}'),
  check('hidden', id('off')),
  check('hidden', '//u'),
  check('hidden', '//absent', false),
  check('checked', id('off')),
  check('checked', id('on'), 0),
  check('checked', id('on'), '{{NO}}'),
  check('checked', id('fixed'), false),
  check('enabled', id('native')),
  check('enabled', id('aria')),
  check('enabled', id('fixed'), 'no'),
  bareLink(true),
  check('count', '//li', 3),
  check('url', undefined, '/cases'),
  check('title', undefined, 'Terms'),
];

/** These fail whatever the page shows, with `NEITHER`. Each would pass if its value were taken for yes. */
export const UNREADABLE = [check('checked', id('on'), 'Hello'), check('checked', id('on'), '{{MAYBE}}'), check('enabled', '//select', '{{BLANK}}')];
export const NEITHER = /neither yes nor no/;

export const nameOf = ({ assertionType, path = '', expected }) => `${assertionType} ${path} ${JSON.stringify(expected) ?? ''}`;

/** A test that opens the page, by a relative address in a variable, and checks these. */
export function testOf(origin, ...checks) {
  const title = checks.length === 1 ? nameOf(checks[0]) : 'All that pass';
  return { title, base_url: origin, variables: VARIABLES, steps: [{ action: 'navigate', path: '{{HERE}}' }, ...checks] };
}
