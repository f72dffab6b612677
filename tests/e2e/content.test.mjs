// The content crate against Chrome's own accessibility tree, and its twin against the wasm.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { contentScript } from '../support/content.mjs';
import { suite } from '../support/suite.mjs';

const { browser, site } = await suite();

const NAMED = [
  '<button it>Save <b>all</b></button>',
  '<button it aria-label="Close">x</button>',
  '<button it title="Bold"></button>',
  '<button it>Go<span hidden> away</span><span aria-hidden="true"> ×</span></button>',
  '<button it><div>Two</div><div>lines</div></button>',
  '<button it class="starred">Next</button>',
  '<a it href="#" class="roomy">Issues</a>',
  '<button it><svg width="9" height="9"><title>Print</title></svg></button>',
  '<a it href="#"><img alt="Home" src="data:," width="9" height="9"></a>',
  '<span id="a">Billing</span><span id="b" hidden>city</span><input it aria-labelledby="a b">',
  '<label for="c">First</label><label for="c">name</label><input it id="c">',
  '<label>Size <select it><option>Small</select></label>',
  '<label><input it type="checkbox"> Keep <i>me</i></label>',
  '<input it placeholder="Search here">',
  '<input it type="submit" value="Send it">',
  '<input it type="image" alt="Launch" src="data:,">',
  '<fieldset it><legend>Delivery</legend><input></fieldset>',
  '<div it role="tab">Tab <span style="visibility: hidden">unseen</span>one</div>',
  '<h2 it>Head <span style="display: none">less</span> line</h2>',
];

test("roles and accessible names are Chrome's", async () => {
  const style = '<style>.starred::after { content: " *" } .roomy::before { content: "Issues"; display: block; visibility: hidden }</style>';
  const page = await browser.open(site.put('/names', style + NAMED.map((html, at) => `<section id="case-${at}">${html}</section>`).join('')));
  const [content, cdp] = await Promise.all([contentScript(browser, page), browser.context.newCDPSession(page)]);
  for (const [at, html] of NAMED.entries()) {
    const css = `#case-${at} [it]`;
    const { result } = await cdp.send('Runtime.evaluate', { expression: `document.querySelector('${css}')` });
    const [{ role, name }] = (await cdp.send('Accessibility.getPartialAXTree', { objectId: result.objectId, fetchRelatives: false })).nodes;
    assert.deepEqual((await content.describe(css)).target.locators[0], { by: 'role', role: role.value, name: name.value.trim() }, html);
  }
});

test("where Playwright's name differs from Chrome's, ours is Playwright's, since the export has to match", async () => {
  // Chrome says "Heading".
  const page = await browser.open(site.put('/split', '<h2>Head<span hidden>less</span>ing</h2>'));
  const { role, name } = (await (await contentScript(browser, page)).describe('h2')).target.locators[0];
  assert.equal(await page.getByRole(role, { name, exact: true }).count(), 1, name);
});

test('the twin describes as the wasm does, also after its memory has grown', async () => {
  const url = site.put('/rows', '<table><tr><td>Zoë<td><button>Edit</button><tr><td>Ben<td><button>Edit</button></table>');
  const descriptions = [];
  for (const file of ['content.js', 'content-twin.js']) {
    const content = await contentScript(browser, await browser.open(`${url}?${file}`), file);
    // Far more than the memory that the crate starts with.
    assert.match((await content.ask({ set_value: 'ü'.repeat(8_000_000) })).Err.message, /left the page/);
    descriptions.push(await content.describe('tr:first-child button'));
  }
  assert.deepEqual(descriptions[1], descriptions[0]);
  assert.deepEqual(descriptions[1].target.fingerprint.row.says, ['Zoë']);
});

test('an element is picked by keys: the one with the focus, or with the selected text', async () => {
  const page = await browser.open(site.put('/keys', '<p>Saved</p><a href="/away">Away</a>'));
  const content = await contentScript(browser, page);
  const pick = async choose => {
    const picked = content.ask({ pick: ['role', 'text'] });
    await content.ask('facts');
    await choose();
    await page.keyboard.press('Enter');
    return (await picked).Ok.text;
  };
  assert.equal(await pick(() => page.keyboard.press('Tab')), 'Away');
  assert.equal(await pick(() => page.evaluate(() => window.find('Saved', false, false, true))), 'Saved');
  assert.match(page.url(), /keys$/);
});
