// A recording captures the requests behind its steps, on request. tests/apps/load.test.mjs runs them under k6.
import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';
import { suite } from '../support/suite.mjs';
import { book, startTickets } from '../support/tickets.mjs';

const { browser } = await suite();
const office = await startTickets();
after(() => office.close());
afterEach(() => browser.context.clearCookies());

const record = async (act, options) => (await browser.recordOn(`${office.origin}/login`, act, options)).test;
const lines = ({ traffic }) => traffic.map(({ method, url }) => `${method} ${url}`);
const FLOW = ['GET /login', 'POST /login', 'GET /seats', 'POST /api/token', 'POST /api/bookings', 'PUT /api/bookings/{{id}}'];

test("the app's own requests are kept, with no secret and no value of the recorded session", async () => {
  const recorded = await record(book, { traffic: true });
  assert.deepEqual(lines(recorded), FLOW);
  assert.deepEqual(recorded.traffic.flatMap(request => Object.values(request.extract ?? {}).map(source => source.from)).sort(),
    ['cookie', 'html', 'json', 'json', 'text']);
  assert.equal(recorded.traffic[2].headers?.['content-type'], undefined);
  assert.ok(recorded.traffic[1].think_ms > 0, 'typing is think time');
  assert.deepEqual(Object.keys(recorded.variables), ['PASSWORD']);

  const exports = await Promise.all(['k6', 'jmeter'].map(format => browser.send({ operation: 'export', test: recorded, format })));
  const stored = await browser.control.evaluate(() => chrome.storage.local.get(null));
  const written = JSON.stringify([recorded, exports, stored]);
  assert.deepEqual(['Tiger', ...office.tokens].filter(value => written.includes(value)), []);
  const held = await browser.control.evaluate(() => chrome.storage.session.get(null));
  assert.deepEqual(Object.keys(held).filter(key => key.startsWith('traffic')), []);
});

test('the capture outlives the worker', async () => {
  const recorded = await record(async user => {
    await book(user);
    await user.stopWorker();
    await browser.send({ operation: 'info' });
    await user.page.reload();
  }, { traffic: true });
  assert.deepEqual(lines(recorded), [...FLOW, 'GET /seats']);
});

test('without the request nothing is captured, and k6 gets a browser script', async () => {
  const recorded = await record(user => user.click('button'));
  assert.equal(recorded.traffic, undefined);
  assert.match((await browser.send({ operation: 'export', test: recorded, format: 'k6' })).files[0].name, /\.k6-browser\.js$/);
});
