// The load exports under real k6: Django admin for 20 users, and a fixture with and without its defects.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import * as admin from '../support/django.mjs';
import { inspectK6, runK6 } from '../support/runners.mjs';
import { suite } from '../support/suite.mjs';
import { BOOKED, GUEST, PASSWORD, PHOTO, bookWithPhoto, startTickets } from '../support/tickets.mjs';

const { browser } = await suite();
const exported = async (given, format = 'k6') => (await browser.send({ operation: 'export', test: given, format })).files;
// The tests share their machine, so only the one about slowness has a limit that can be reached.
const PATIENT = { p95_ms: 60_000 };

test('20 users log in to Django admin and edit a user, each in a session of their own', async t => {
  const django = await admin.startDjango(process.env.PYTHON_TOOLS, 'django-load');
  t.after(django.close);
  const { test: recorded } = await browser.recordOn(`${django.origin}/admin/`, admin.renameBen, { traffic: true });
  const earlier = django.activity();
  const files = await exported({ ...recorded, load_profile: { users: 20, ...PATIENT } });
  assert.ok(!files[0].content.includes(admin.PASSWORD));
  const { code, output, metrics } = await runK6('k6-django', files, { PASSWORD: admin.PASSWORD });
  assert.equal(code, 0, output);
  assert.deepEqual([metrics.completed_flows.count, metrics.checks.fails], [20, 0]);
  assert.deepEqual(django.activity(), { sessions: earlier.sessions + 20, edits: earlier.edits + 20 });

  const refused = await runK6('k6-django', files, { PASSWORD: 'wrong' });
  assert.deepEqual([refused.code, refused.crossed], [99, ['completed_flows', 'http_req_failed']]);
});

describe('a ticket office', () => {
  let office, recorded;
  before(async () => {
    office = await startTickets();
    ({ test: recorded } = await browser.recordOn(`${office.origin}/login`, bookWithPhoto, { traffic: true }));
  });
  after(() => office.close());

  async function load(load_profile, ...defects) {
    office.reset(...defects);
    return runK6('k6-tickets', await exported({ ...recorded, load_profile }), { PASSWORD });
  }

  test('passes without a defect, with tokens from a form, a script, a cookie and JSON', async () => {
    const { code, output } = await load({ users: 10, ...PATIENT });
    assert.equal(code, 0, output);
    assert.deepEqual(office.bookings.map(({ guest, paid }) => [guest, paid]), Array(10).fill([GUEST, true]));
    assert.deepEqual(office.photos, Array(10).fill(PHOTO));
  });

  test('fails if bookings collide, which one user never sees', async () => {
    assert.equal((await load({ users: 1, ...PATIENT }, 'collides')).code, 0);
    const { code, crossed } = await load({ users: 10, ...PATIENT }, 'collides');
    assert.deepEqual([code, crossed], [99, ['http_req_failed']]);
  });

  test('fails if bookings wait for each other', async () => {
    const { code, crossed } = await load({ users: 10, p95_ms: 1000 }, 'queues');
    assert.deepEqual([code, crossed], [99, ['http_req_duration']]);
  });

  test('an arrival rate starts that many flows', async () => {
    const { code, output } = await load({ arrival_rate: 2, duration_seconds: 3, ...PATIENT });
    assert.equal(code, 0, output);
    assert.ok([6, 7].includes(office.photos.length), `${office.photos.length} flows`);
  });

  test('k6 takes each kind of profile', async () => {
    for (const [load_profile, executor] of [
      [{ users: 5, duration_seconds: 9 }, 'constant-vus'],
      [{ users: 5, ramp_up_seconds: 3 }, 'ramping-vus'],
      [{ arrival_rate: 0.5, ramp_up_seconds: 3 }, 'ramping-arrival-rate'],
    ]) {
      const { scenarios } = await inspectK6('k6-tickets', await exported({ ...recorded, load_profile }), { PASSWORD });
      assert.equal(scenarios.flow.executor, executor);
    }
  });

  test('a secret that is not given is named', async () => {
    const { code, output } = await runK6('k6-tickets', await exported(recorded), { PASSWORD: undefined });
    assert.notEqual(code, 0);
    assert.match(output, /Set the environment variable PASSWORD/);
  });

  test("a plan has no traffic, so it runs in k6's browser, and fails on a false assertion", async () => {
    office.reset();
    const steps = [
      { action: 'navigate', path: '/login' },
      { action: 'input', path: '//input[@name="user"]', value: 'kim' },
      { action: 'input', path: '//input[@name="password"]', value: '{{PASSWORD}}' },
      { action: 'click', path: '//button' },
      { action: 'input', path: '//input[@id="guest"]', value: GUEST },
      { action: 'click', path: '//button[@id="book"]' },
    ];
    const plan = { test_type: 'load', base_url: office.origin, steps, load_profile: { users: 2, ...PATIENT } };
    const { code, output } = await runK6('k6-browser', await exported({ ...plan, assertions: [BOOKED] }), { PASSWORD });
    assert.equal(code, 0, output);
    assert.deepEqual(office.bookings.map(({ guest, paid }) => [guest, paid]), Array(2).fill([GUEST, true]));

    const wrong = { ...plan, assertions: [{ ...BOOKED, expected: 'Sold out' }], load_profile: PATIENT };
    assert.deepEqual((await runK6('k6-browser', await exported(wrong), { PASSWORD })).crossed, ['completed_flows', 'failed_flows']);
  });

  test("a recording runs in k6's browser too", async () => {
    office.reset();
    const { code, output } = await runK6('k6-browser', await exported({ ...recorded, load_profile: PATIENT }, 'k6-browser'), { PASSWORD });
    assert.equal(code, 0, output);
    assert.deepEqual([office.bookings.length, office.photos], [1, [PHOTO]]);
  });
});
