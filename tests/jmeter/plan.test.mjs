// The JMeter export under a JMeter 5 that you install: no package source of the build has one. See docs/load.md.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as admin from '../support/django.mjs';
import { startEcho } from '../support/hostile-traffic.mjs';
import { runJMeter } from '../support/runners.mjs';
import { suite } from '../support/suite.mjs';
import { GUEST, PASSWORD, PHOTO, bookWithPhoto, startTickets } from '../support/tickets.mjs';

const { browser } = await suite();
const PATIENT = { p95_ms: 60_000 };

async function expectRun(given, variables, failure) {
  const { files } = await browser.send({ operation: 'export', test: given, format: 'jmeter' });
  const { code, output } = await runJMeter('jmeter', files, variables);
  assert.equal(code, failure ? 1 : 0, output);
  if (failure) assert.match(output, failure);
}

test('20 users log in to Django admin and edit a user', async t => {
  const django = await admin.startDjango(process.env.PYTHON_TOOLS, 'django-jmeter');
  t.after(django.close);
  const { test: recorded } = await browser.recordOn(`${django.origin}/admin/`, admin.renameBen, { traffic: true });
  const earlier = django.activity();
  await expectRun({ ...recorded, load_profile: { users: 20, ...PATIENT } }, { PASSWORD: admin.PASSWORD });
  assert.deepEqual(django.activity(), { sessions: earlier.sessions + 20, edits: earlier.edits + 20 });
});

test('the ticket office passes without a defect, and fails with each', async t => {
  const office = await startTickets();
  t.after(office.close);
  const { test: recorded } = await browser.recordOn(`${office.origin}/login`, bookWithPhoto, { traffic: true });
  const given = { ...recorded, load_profile: { users: 10, ...PATIENT } };
  office.reset();
  await expectRun(given, { PASSWORD });
  assert.deepEqual(office.bookings.map(({ guest, paid }) => [guest, paid]), Array(10).fill([GUEST, true]));
  assert.deepEqual(office.photos, Array(10).fill(PHOTO));
  office.reset('collides');
  await expectRun(given, { PASSWORD }, /of \d+ requests failed/);
  office.reset('queues');
  await expectRun({ ...recorded, load_profile: { users: 10, p95_ms: 1000 } }, { PASSWORD }, /over the threshold of 1000 ms/);
  await expectRun(given, { PASSWORD: undefined }, /Set the environment variable PASSWORD/);
  office.reset();
  await expectRun({ ...recorded, load_profile: { arrival_rate: 1, users: 20, duration_seconds: 20, ...PATIENT } }, { PASSWORD });
  // Threads start a little apart. Unpaced, these users would book about 60 times.
  assert.ok(office.bookings.length >= 5 && office.bookings.length <= 30, `${office.bookings.length} flows`);
});

test('a plan whose Groovy does not compile fails, and says why', async t => {
  assert.ok(process.env.NEW_JAVA_HOME, 'Set NEW_JAVA_HOME to a Java 23 or later.');
  const echo = await startEcho();
  t.after(echo.close);
  await expectRun(echo.test, { JAVA_HOME: process.env.NEW_JAVA_HOME }, /Groovy does not run on Java \d+/);
});

test('hostile text is sent as it is', async t => {
  const echo = await startEcho();
  t.after(echo.close);
  await expectRun(echo.test);
  assert.deepEqual(echo.seen, echo.expected);
});
