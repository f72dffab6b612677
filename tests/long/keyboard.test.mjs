// The accessibility type: a flow that was recorded with the mouse is replayed by keys.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();
const LOG = `<script>log = []; for (const type of ['pointerdown', 'pointermove']) addEventListener(type, event => (top.mouse ??= []).push(type + ' ' + event.target.nodeName), true)</script>`;

/** Records `act`, and returns the findings of the replay, what the page logged, and what a mouse did. */
async function byKeys(html, act) {
  const { test: recorded, page } = await browser.recordOn(site.put('/page', LOG + html), act);
  const expected = await page.evaluate(() => window.log);
  const { run } = await browser.send({ operation: 'replay', test: { ...recorded, test_type: 'accessibility' } });
  assert.deepEqual(run.steps.filter(step => step.error && step.error.code !== 'DEFECT_FOUND'), []);
  const { log, mouse } = await browser.context.pages().at(-1).evaluate(() => ({ log: window.log, mouse: window.mouse ?? [] }));
  assert.ok(expected.length);
  assert.deepEqual(log, expected);
  assert.equal(run.status, run.findings ? 'failed' : 'passed');
  return { findings: (run.findings ?? []).map(({ kind, message }) => `${kind}: ${message.replace(/ \(\/\/.*\)/, '')}`), mouse };
}

test('a sound form passes with no mouse, through a frame and a shadow root, and backwards', async () => {
  site.put('/inner', `${LOG}<a href="#">Terms</a><button onclick="top.log.push('agreed')">Agree</button>`);
  const result = await byKeys(`<form onsubmit="log.push(String(new URLSearchParams(new FormData(this)))); return false">
    <label>Name <input name="n" value="old"></label><label>Day <input type="date"></label><label><input type="checkbox" name="c"> News</label>
    ${['S', 'M', 'L'].map(size => `<label><input type="radio" name="r" value="${size}"> ${size}</label>`).join('')}
    <iframe title="Terms" src="/inner"></iframe><p id="host"></p><button>Send</button></form>
    <script>host.attachShadow({ mode: 'open' }).innerHTML = '<div role="switch" tabindex="0" aria-checked="false">Dark</div>';
    const toggle = host.shadowRoot.firstChild; toggle.onclick = () => { toggle.ariaChecked = true; log.push('dark') };
    toggle.onkeydown = event => event.key === ' ' && (toggle.onclick(), false) || event.key === 'Tab'</script>`, async user => {
    await user.click('[value=L]');
    await user.click('[type=checkbox]');
    await user.click(user.page.frameLocator('iframe').locator('button'));
    await user.click('[role=switch]');
    await user.click('[name=n]');
    await user.press('Control+a');
    await user.type('Kim');
    await user.click('text=Send');
  });
  assert.deepEqual(result, { findings: [], mouse: [] });
});

test('arrow keys move in a tab list and a list of suggestions, and the focus stands in for a hover', async () => {
  const result = await byKeys(`<style>.menu a { display: none } .menu:is(:hover, :focus-within) a { display: block }</style>
    <div role="tablist">${['One', 'Two', 'Three'].map((name, at) => `<button role="tab" tabindex="${at ? -1 : 0}" onclick="log.push('${name}')"
      onkeydown="if (event.key === 'ArrowRight') this.nextSibling?.focus()">${name}</button>`).join('')}</div>
    <input id="city" role="combobox" aria-label="City" aria-controls="list" oninput="list_.hidden = false" onblur="setTimeout(() => list_.hidden = true, 300)">
    <ul id="list" role="listbox" aria-label="Cities" hidden>${['Oslo', 'Osaka'].map(name => `<li id="${name}" role="option" onclick="log.push('${name}')">${name}</li>`).join('')}</ul>
    <div class="menu" style="margin-top: 90px"><button>File</button><a href="#" onclick="log.push('export'); return false">Export</a></div>
    <script>list_ = document.getElementById('list'); let at = -1; city.onkeydown = ({ key }) => {
      if (key === 'ArrowDown') city.setAttribute('aria-activedescendant', list_.children[++at].id);
      if (key === 'Enter') list_.children[at].click(); }</script>`, async user => {
    await user.click('text=Three');
    await user.fill('#city', 'Os');
    await user.click('#Osaka');
    await user.hover('text=File');
    await user.click('text=Export');
  });
  assert.deepEqual(result, { findings: [], mouse: [] });
});

test('a closed menu or list is reached by what it shows', async () => {
  const widget = role => `<div role="${role}" tabindex="0" aria-label="Account" aria-expanded="false" onclick="log.push('${role}')"
    onkeydown="event.key === 'Enter' && this.click()"><img title="${role}" width="24" height="24" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
    <svg width="9" height="9"></svg><p hidden role="option" aria-selected="true">Ada</p></div>`;
  const { findings, mouse } = await byKeys(widget('menu') + widget('listbox'), async user => {
    await user.click('[title=menu]');
    await user.click('[title=listbox]');
  });
  assert.deepEqual([findings, mouse], [[], []]);
});

test('each defect is reported, and the flow still gets to its end', async () => {
  const { findings } = await byKeys(`<style>.menu a { display: none } .menu:hover a { display: block }</style>
    <input name="city" onchange="log.push(this.value)"><div id="save" style="cursor: pointer">Save</div>
    <div role="button" tabindex="0" onclick="log.push('next')">Next</div><p ondblclick="log.push('edit')">Title</p>
    <span role="button">Help</span><div class="menu">File<a href="#" onclick="log.push('export'); return false">Export</a></div>
    <script>save.addEventListener('click', () => log.push('save'))</script>`, async user => {
    await user.fill('input', 'Oslo');
    await user.click('#save');
    await user.click('text=Next');
    await user.click('text=Title', { count: 2 });
    await user.hover('.menu');
    await user.click('text=Export');
  });
  assert.deepEqual(findings, [
    'unnamed: A screen reader has no name for the field "city".',
    'unreachable: The keyboard cannot reach "Help".',
    'unreachable: The keyboard cannot reach "Save".',
    'inoperable: The page answers no key that should operate "Next".',
    'pointer_only: This takes a pointer: Double-click "Title".',
    'unreachable: The keyboard cannot reach "Export", which shows on a hover.',
  ]);
});

test('a plan that leaves a hover out gets none from the mouse', async () => {
  const menu = shown => [{ action: 'navigate', path: site.put('/menu', `<style>.menu a { display: none } .menu:${shown} a { display: block }</style>
    <div class="menu"><button>File</button><a href="#">Export</a></div>`) }, { action: 'click', path: '//a' }];
  const replay = async shown => (await browser.send({ operation: 'replay', test: { test_type: 'accessibility', steps: menu(shown) } })).run;
  assert.deepEqual((await replay('hover')).findings.map(({ kind }) => kind), ['unreachable']);
  assert.equal((await replay('is(:hover, :focus-within)')).status, 'passed');
});

test('a trap keeps the focus from what lies behind it', async () => {
  const { findings } = await byKeys(`<textarea aria-label="Code" onkeydown="return event.key !== 'Tab'"></textarea><button onclick="log.push('run')">Run</button>`, async user => {
    await user.fill('textarea', 'x');
    await user.click('button');
  });
  assert.deepEqual(findings, ['unreachable: The keyboard cannot reach "Run".']);
});
