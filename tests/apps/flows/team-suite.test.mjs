// A suite of five tests is made in the side panel and the workbench alone, and then run five times in each way with no reset.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { runScripts } from '../../gauntlet/runners/index.mjs';
import { sandbox } from '../../support/command.mjs';
import * as django from '../../support/django.mjs';
import { editorOf } from '../../support/editor.mjs';
import { eventually, launchOffline, outFolder } from '../../support/extension.mjs';
import { button, expect } from '../../support/suite.mjs';
import * as gitea from './gitea.mjs';
import { runToEnd } from '../../support/screens.mjs';

const ROUNDS = 5;
const cli = sandbox();

async function djangoSuite() {
  const app = await django.startDjango(process.env.PYTHON_TOOLS, 'team-django');
  const save = async (user, page, word) => {
    await django.reach(user, '[name=_continue]');
    await page.getByText(`was ${word} successfully`).waitFor();
  };
  const addGroup = async (user, page, name) => {
    await user.click('#content a[href$="group/add/"]');
    await user.fill('#id_name', name);
    await save(user, page, 'added');
  };
  const addUser = async (user, page, name) => {
    await user.click('#content a[href$="user/add/"]');
    await user.fill('#id_username', name);
    for (const field of ['#id_password1', '#id_password2']) await user.fill(field, django.PASSWORD);
    await save(user, page, 'added');
  };
  const spec = (kind, name, act, changed) => ({
    name,
    act: (user, page) => act(user, page, name),
    pattern: '(\\d+)/change',
    cleanUp: id => ({ Method: 'POST', Address: `/admin/auth/${kind}/{{${id}}}/delete/`, Headers: 'X-CSRFToken: {{$cookie:csrftoken}}', Body: 'post=yes' }),
    changes: ['Addition', ...(changed ? ['Change'] : []), 'Deletion'].map(what => `${what} ${name}${name.includes(' ') ? ' ' : ''}U`),
  });
  const then = (first, next) => async (user, page, name) => (await first(user, page, name), next(user, page, name));
  return {
    ...app,
    url: `${app.origin}/admin/`,
    logIn: django.logIn,
    password: django.PASSWORD,
    tests: {
      'Add a group': spec('group', 'Night shift', addGroup),
      'Find a group in the list': spec('group', 'Day shift', then(addGroup, async (user, page, name) => {
        await user.click('.breadcrumbs a:text-is("Groups")');
        await user.click(`#result_list a:text-is("${name}")`);
        await save(user, page, 'changed');
      }), true),
      'Add a user': spec('user', 'marta', addUser),
      'Name a user': spec('user', 'nuno', then(addUser, async (user, page) => {
        await user.fill('#id_first_name', 'Silva');
        await save(user, page, 'changed');
      }), true),
      'Search for a user': spec('user', 'odile', then(addUser, async (user, page, name) => {
        await user.click('.breadcrumbs a:text-is("Users")');
        await user.fill('#searchbar', name);
        await user.press('Enter');
        await page.waitForURL(/q=/);
        await user.click(`#result_list a:text-is("${name}")`);
        await save(user, page, 'changed');
      }), true),
    },
  };
}

async function giteaSuite() {
  const [app, events] = [await gitea.startGitea('team-gitea'), []];
  const listener = http.createServer(async (request, response) => {
    const { action, issue, comment } = await json(request);
    events.push(`${comment ? 'commented' : action} ${issue.title}`);
    response.end();
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  await app.api('POST', 'user/repos', { name: 'hotel', auto_init: true, readme: 'Default' });
  // The link to an empty list has no count in its name, and an export cannot heal when it gains one.
  await app.api('POST', 'repos/tester/hotel/issues', { title: 'Roof leaks' });
  const config = { url: `http://127.0.0.1:${listener.address().port}/`, content_type: 'json' };
  await app.api('POST', 'repos/tester/hotel/hooks', { type: 'gitea', active: true, events: ['issues_only', 'issue_comment'], config });
  const issues = '.overflow-menu-items a[href$="/issues"]';
  const spec = (name, more, next = async () => {}) => ({
    name,
    async act(user, page) {
      await user.click(issues);
      await user.click('a.issue-list-new');
      await user.fill('#issue_title', name);
      await user.click('button:has-text("Create Issue")');
      await page.locator('#issue-title-display').waitFor();
      await next(user, page);
      await page.waitForLoadState('networkidle');
    },
    pattern: 'issues/(\\d+)',
    cleanUp: id => ({ Method: 'POST', Address: `/tester/hotel/issues/{{${id}}}/delete`, Headers: 'X-Csrf-Token: {{$cookie:_csrf}}' }),
    changes: ['opened', ...more, 'deleted'].map(what => `${what} ${name} U`),
  });
  const close = async (user, page) => {
    await django.reach(user, '#status-button');
    await page.locator('.issue-state-label', { hasText: 'Closed' }).waitFor();
  };
  return {
    url: `${app.origin}/user/login?redirect_to=/tester/hotel`,
    logIn: gitea.logIn,
    password: gitea.PASSWORD,
    close: () => (listener.close(), app.close()),
    /** Gitea sends its events a moment later. */
    changes: async count => (await eventually(() => events.length >= count, 'all events came', 8000).catch(() => {}), events.splice(0)),
    tests: {
      'File an issue': spec('Pool is cold', []),
      'Close an issue': spec('Lift is slow', ['closed'], close),
      'Comment on an issue': spec('Lamp flickers', ['commented'], async (user, page) => {
        await user.fill('#comment-form textarea[name=content]', 'The bulb is ordered.');
        await django.reach(user, '#comment-button');
        await page.locator('.timeline-item.comment', { hasText: 'The bulb is ordered.' }).first().waitFor();
      }),
      'Find an issue by its title': spec('Tap drips', ['closed'], async (user, page) => {
        await user.click(issues);
        await user.click('#issue-list a:text-is("Tap drips")');
        await close(user, page);
      }),
      'Find an issue by its number': spec('Door squeaks', ['closed'], async (user, page) => {
        const number = page.url().split('/').pop();
        await user.click(issues);
        await user.click(`#issue-list a.index:has-text("#${number}")`);
        await close(user, page);
      }),
    },
  };
}

async function make(editor, panel, suite, title, { name, act, pattern, cleanUp }) {
  const page = await editor.record(title, suite.url, async (user, page) => (await suite.logIn(user), act(user, page)));
  await page.close();
  await editor.makeUnique(name, 'TEST_NAME');
  const offer = panel.getByRole('button', { name: /^Store it as/ });
  const id = (await offer.count()) ? (await offer.innerText()).split(' ').pop() : 'RECORD_ID';
  if (await offer.count()) await offer.click();
  else await editor.add('Store from the address', { 'Store as': id, 'Only this part, as a pattern': pattern });
  await expect(editor.row(`as ${id}`)).toBeVisible();
  await editor.add('Send a request', cleanUp(id));
  await editor.forStep('To teardown');
  await expect(panel.getByRole('group', { name: 'Teardown' })).toContainText(`{{${id}}}`);
  return id;
}

for (const [app, start] of Object.entries({ 'Django admin': djangoSuite, Gitea: giteaSuite })) {
  test(app, async parent => {
    const [browser, suite] = await Promise.all([launchOffline(), start()]);
    parent.after(() => Promise.all([browser.close(), suite.close()]));
    const panel = await browser.panel();
    const editor = editorOf(browser, panel);
    const expected = Object.values(suite.tests).flatMap(spec => spec.changes).sort();
    async function assertChanges(when) {
      const changes = await suite.changes(expected.length);
      assert.deepEqual(changes.map(line => line.replace(/u[0-9a-f]{9}$/, 'U')).sort(), expected, when);
      assert.equal(new Set(changes.map(line => line.slice(-10))).size, 5, 'each test has a name of its own');
    }

    const ids = [];
    for (const [title, spec] of Object.entries(suite.tests)) ids.push(await make(editor, panel, suite, title, spec));
    parent.diagnostic(`stored as ${ids.join(', ')}`);
    const bench = await browser.workbench();
    await bench.getByText(/^5 tests open with the same/).click();
    await bench.getByLabel('Name of the flow').fill('Log in');
    await button(bench, 'Make shared flow').click();
    await expect(bench.getByText('5 tests now call "Log in".')).toBeVisible();
    await suite.changes(0);

    for (let round = 1; round <= ROUNDS; round++) {
      await button(bench, 'Run 5 tests').click();
      assert.match(await runToEnd(bench, button(bench, 'Start'), 240_000), /^5 passed.*, 0 failed\.$/);
      await assertChanges(`replay ${round}`);
    }
    const { suite: verdicts } = await browser.send({ operation: 'info' });
    parent.diagnostic(`the last replay: ${verdicts.tests.reduce((sum, own) => sum + (own.healed ?? 0) + (own.drifted ?? 0), 0)} steps healed or drifted`);

    const folder = outFolder(`team-${app.split(' ')[0]}-files`);
    for (const title of [...Object.keys(suite.tests), 'Log in']) {
      await expect(button(bench, title)).toBeVisible();
      const { tests } = await browser.send({ operation: 'library', query: title });
      const { test: saved } = await browser.send({ operation: 'read', id: tests.find(own => own.title === title).id });
      fs.writeFileSync(path.join(folder, `${title.replaceAll(' ', '-')}.reenact.json`), JSON.stringify(saved));
    }
    const ran = await cli.run(['run', folder], { more: { PASSWORD: suite.password } });
    assert.match(ran.stdout, /5 passed in/);
    await assertChanges('reenact run');

    const { files, warnings } = await browser.send({ operation: 'exportSuite', format: 'playwright' });
    assert.deepEqual(warnings, []);
    const written = files.map(({ name, content }) => {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), content);
      return name.split('/');
    });
    assert.equal(written.filter(parts => parts[1] === 'flows').length, 1);
    for (let round = 1; round <= ROUNDS; round++) {
      const scripts = written.filter(parts => parts.length === 2).map(([, name]) => name);
      const outcomes = await runScripts('playwright', path.join(folder, written[0][0]), scripts, { PASSWORD: suite.password }, 30_000);
      assert.deepEqual(outcomes.map(({ passed, error }) => passed || error), Array(5).fill(true));
      await assertChanges(`Playwright ${round}`);
    }
  });
}
