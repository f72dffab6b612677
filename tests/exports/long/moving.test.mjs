// WebDriver does not wait for an element to stop, so the exports that use it must.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { runExport } from '../../gauntlet/runners/index.mjs';
import { serveAgentPages } from '../../support/agent-pages.mjs';
import { launch, outFolder } from '../../support/extension.mjs';

const [browser, site] = await Promise.all([launch(), serveAgentPages()]);
after(() => Promise.all([browser.close(), site.close()]));

const keys = Array.from({ length: 60 }, (_, at) => `<button id="key${at}" style="width: 12px; padding: 0">.</button>`);
const path = site.put('/sliding', `<style>.open { animation: 1500ms linear slide } @keyframes slide { from { translate: 700px } }
  #pulse { animation: 300ms infinite alternate pulse } @keyframes pulse { to { scale: 1.1 } } body { overflow: hidden }</style>
  <button id="open" onclick="row.className = ''; row.offsetWidth; row.className = 'open'">Open</button> <button id="pulse">Buy</button>
  <div id="row">${keys.join('')}</div><script>
  const tell = ({ type, target }) => { const request = new XMLHttpRequest(); request.open('GET', '/heard?what=' + type + '-' + target.id, false); request.send(); };
  row.onclick = row.oncontextmenu = pulse.onclick = event => { event.preventDefault(); tell(event); };</script>`);
const click = (id, more) => ({ action: 'click', path: `//*[@id="${id}"]`, ...more });
const steps = [{ action: 'navigate', path }, click('open'), click('key20'), click('open'), click('key30', { button: 'right' }), click('pulse')];

for (const format of ['robot', 'selenium']) {
  test(`${format} clicks an element that slides in and not its neighbour, and one that never rests`, async () => {
    const { files } = await browser.exportTest({ title: 'Sliding', base_url: site.origin, steps }, format);
    const { passed, error } = await runExport(format, outFolder('moving'), files);
    assert.deepEqual([passed, site.take()], [true, ['click-key20', 'contextmenu-key30', 'click-pulse']], error);
  });
}
