// The Chaos Toolkit export under `chaos run`, on an app that outlasts a short outage and on one that does not.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { runChaos } from '../support/runners.mjs';
import { suite } from '../support/suite.mjs';
import { BOOKED, PASSWORD, book, startTickets } from '../support/tickets.mjs';

const { browser } = await suite();
const office = await startTickets();
after(() => office.close());

const { test: recorded } = await browser.recordOn(`${office.origin}/login`, book);
const chaos_config = { fault_type: 'error', targets: ['/api/token'], duration: 4 };
const given = { ...recorded, title: 'Book (${seat}) in Köln', test_type: 'chaos', chaos_config, assertions: [BOOKED] };
const { files } = await browser.send({ operation: 'export', test: given, format: 'chaostoolkit' });

async function experiment(variables, ...defects) {
  office.reset(...defects);
  const { code, output, journal } = await runChaos('chaostoolkit', files, variables);
  return [{ code, status: journal.status, deviated: journal.deviated, bookings: office.bookings.length }, output];
}

test('it completes on an app that asks again', async () => {
  const [outcome, output] = await experiment({ PASSWORD });
  assert.deepEqual(outcome, { code: 0, status: 'completed', deviated: false, bookings: 3 }, output);
});

test('it deviates on an app that gives up', async () => {
  const [{ code, deviated, bookings }, output] = await experiment({ PASSWORD }, 'gives up');
  assert.deepEqual({ code, deviated, bookings }, { code: 1, deviated: true, bookings: 1 }, output);
});

test('it fails before the fault if the test does not pass without it', async () => {
  const [outcome, output] = await experiment({ PASSWORD: undefined });
  assert.deepEqual(outcome, { code: 1, status: 'failed', deviated: false, bookings: 0 }, output);
});
