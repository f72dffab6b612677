// Gitea: menus that are filled late, forms that are sent by script, and other ids and issue numbers on each run.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { outFolder } from '../../support/extension.mjs';
import { freePort } from '../../support/mosquitto.mjs';
import { installed, startServer } from './server.mjs';

export const PASSWORD = 'quince-Heron-41';
const OTHER_ISSUES = ['Lift is slow', 'Lamp flickers', 'Window is stuck', 'Tap drips'];

const settings = (folder, port) => `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
`;

export async function logIn(user) {
  await user.fill('#user_name', 'tester');
  await user.fill('#password', PASSWORD);
  await user.press('Enter');
}

export async function startGitea(name) {
  const [folder, port, gitea] = [outFolder(name), await freePort(), installed('GITEA', 'gitea')];
  const config = ['--config', path.join(folder, 'app.ini')];
  fs.writeFileSync(config[1], settings(folder, port));
  execFileSync(gitea, [...config, 'migrate']);
  execFileSync(gitea, [...config, 'admin', 'user', 'create', '--username', 'tester', '--password', PASSWORD, '--email', 'tester@example.com', '--must-change-password=false']);
  const { origin, close } = await startServer(gitea, [...config, 'web'], { port, folder });

  async function api(method, address, body) {
    const headers = { authorization: `Basic ${btoa(`tester:${PASSWORD}`)}`, 'content-type': 'application/json' };
    const response = await fetch(`${origin}/api/v1/${address}`, { method, headers, body: JSON.stringify(body) });
    return response.json().catch(() => null);
  }
  return { origin, api, close };
}

export async function start() {
  const { origin, api, close } = await startGitea('gitea');
  const repository = 'repos/tester/hotel';
  let round = 0;
  async function renew() {
    round++;
    await api('DELETE', repository);
    await api('POST', 'user/repos', { name: 'hotel', auto_init: true, readme: 'Default' });
    for (const name of ['bug', 'idea', 'urgent']) await api('POST', `${repository}/labels`, { name, color: '#336699' });
    for (const title of [...OTHER_ISSUES.slice(0, 1 + (round % 4)), 'Door code is wrong', 'Door squeaks']) await api('POST', `${repository}/issues`, { title });
  }
  const issues = state => api('GET', `${repository}/issues?state=${state}`);
  const common = { url: `${origin}/user/login?redirect_to=/tester/hotel`, variables: { PASSWORD }, renew };

  const flows = {
    'file an issue with a label': {
      ...common,
      async act(user, page) {
        await logIn(user);
        await user.click('.overflow-menu-items a[href$="/issues"]');
        await user.click('a.issue-list-new');
        await user.fill('#issue_title', 'Pool is cold');
        await user.fill('textarea[name=content]', 'It has 19 degrees.');
        await user.click('.issue-sidebar-combo:has([name=label_ids]) .dropdown');
        await user.click('.issue-sidebar-combo .menu a.item:has-text("urgent")');
        await user.click('#issue_title');
        await user.click('button:has-text("Create Issue")');
        await page.locator('#issue-title-display').waitFor();
      },
      data: async () => (await issues('open')).filter(issue => issue.body).map(issue => [issue.title, issue.body, issue.labels.map(label => label.name)]),
      expected: [['Pool is cold', 'It has 19 degrees.', ['urgent']]],
    },
    'find an issue and close it with a comment': {
      ...common,
      async act(user, page) {
        await logIn(user);
        await user.click('.overflow-menu-items a[href$="/issues"]');
        await user.fill('.list-header-search input[name=q]', 'door');
        await user.press('Enter');
        await page.waitForURL(/q=door/);
        await user.click('#issue-list a:text-is("Door code is wrong")');
        await user.fill('#comment-form textarea[name=content]', 'Set to the new code.');
        await user.click('#status-button');
        await page.getByText('closed this issue').waitFor();
      },
      async data() {
        const comments = await api('GET', `${repository}/issues/comments`);
        return [(await issues('closed')).map(issue => issue.title), comments.map(comment => comment.body)];
      },
      expected: [['Door code is wrong'], ['Set to the new code.']],
    },
  };
  return { flows, close };
}
