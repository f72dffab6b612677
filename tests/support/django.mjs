// A real Django admin with a database of its own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { outFolder } from './extension.mjs';

export const PASSWORD = 'plum-Tiger-88';
const PROJECT = new URL('../../fixtures/django/site_admin.py', import.meta.url).pathname;

/** @param {string} tools The folder of programs of a Python environment that has Django. build.sh sets it. */
export async function startDjango(tools, name) {
  if (!tools) throw new Error('Django is not set up. Run the tests through ./build.sh test.');
  const python = path.join(tools, 'python');
  const project = [PROJECT, path.join(outFolder(name), 'db.sqlite3')];
  const server = spawn(python, [...project, 'serve'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const died = once(server, 'exit').then(() => []);
  const [port] = await Promise.race([once(server.stdout, 'data'), died]);
  if (!port) throw new Error(`Django did not start. To see why: ${python} ${project.join(' ')} serve`);
  return {
    origin: `http://127.0.0.1:${Number(port)}`,
    reset: () => execFileSync(python, [...project, 'reset']),
    crowd: () => execFileSync(python, [...project, 'crowd']),
    hundred: () => execFileSync(python, [...project, 'hundred']),
    users: () => JSON.parse(execFileSync(python, [...project, 'dump'])),
    activity: () => JSON.parse(execFileSync(python, [...project, 'count'])),
    changes: () => JSON.parse(execFileSync(python, [...project, 'changes'])),
    close: () => server.kill(),
  };
}

export async function logIn(user) {
  await user.fill('#id_username', 'admin');
  await user.press('Tab');
  await user.type(PASSWORD);
  await user.press('Enter');
}

/** Scrolls as a person would before a click: the gauntlet's pointer only reaches what is in view. */
export async function reach(user, selector) {
  await user.page.locator(selector).scrollIntoViewIfNeeded();
  await user.click(selector);
}

export async function deleteFromList(user, name) {
  await reach(user, `tr:has(a:text-is("${name}")) input`);
  await reach(user, 'select[name=action]');
  await user.press('ArrowDown', 'Enter');
  await user.click('button[name=index]');
  await user.click('#content input[type=submit]');
  await user.page.getByText('Successfully deleted 1 user').waitFor();
}

export async function renameBen(user) {
  await logIn(user);
  await user.click('a:text-is("Users")');
  await user.click('a:text-is("ben")');
  await user.fill('#id_first_name', 'Benjamin');
  await reach(user, '[name=_save]');
  await user.page.getByText('was changed successfully').waitFor();
}
