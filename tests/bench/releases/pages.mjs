// The same pages in two releases of an app. Each side opens its page and leaves it ready for use.
import { PASSWORD, startDjango } from '../../support/django.mjs';
import { serveStaticApps, startNodeRed } from '../../support/real-apps.mjs';

const adminPage = (path, link) => async (page, django) => {
  await page.goto(`${django.origin}/admin/${path}`);
  if (path && page.url().includes('/login/')) {
    await page.fill('#id_username', 'admin');
    await page.fill('#id_password', PASSWORD);
    await Promise.all([page.waitForURL(url => !url.pathname.includes('/login/')), page.press('#id_password', 'Enter')]);
  }
  if (link) await page.goto(await page.getByRole('link', { name: link, exact: true }).evaluate(anchor => anchor.href));
};

const editorPage = then => async (page, editor) => {
  await page.goto(editor.url);
  await page.locator('.red-ui-flow-node').last().waitFor();
  await page.locator('#red-ui-loading-progress').waitFor({ state: 'hidden' });
  await then?.(page);
};

const apiPage = then => async (page, url) => {
  await page.goto(url);
  await page.locator('.opblock').last().waitFor();
  await then?.(page);
};

const templatePage = name => (page, folder) => page.goto(`${folder}/pages/${name}.html`);

export async function startReleases() {
  const servers = await Promise.all([startDjango(process.env.OLD_DJANGO, 'release-2.2'), startDjango(process.env.PYTHON_TOOLS, 'release-5.2'), startNodeRed('node-red-1'), startNodeRed(), serveStaticApps()]);
  const [oldDjango, django, oldEditor, editor, { origin }] = servers;
  const nodes = ['inject', 'delay', 'debug'].map((type, at) => ({ id: `n${at}`, z: 'tab', type, name: `Stage ${'ABC'[at]}`, x: 140 + at * 200, y: 80, wires: [[]] }));
  for (const each of [oldEditor, editor]) await each.deploy([{ id: 'tab', type: 'tab', label: 'Orders' }, ...nodes]);
  const apps = {
    'Django admin 2.2 to 5.2': {
      sides: [oldDjango, django],
      pages: {
        login: adminPage(''),
        home: adminPage('?'),
        users: adminPage('auth/user/'),
        user: adminPage('auth/user/', 'ben'),
        group: adminPage('auth/group/', 'Billing'),
        password: adminPage('password_change/'),
      },
    },
    'Node-RED 1.3 to 4': {
      sides: [oldEditor, editor],
      more: '.red-ui-palette-node, .red-ui-palette-header, rect.red-ui-flow-node',
      pages: {
        editor: editorPage(),
        menu: editorPage(page => page.click('#red-ui-header-button-sidemenu')),
        node: editorPage(page => page.locator('#n0 .red-ui-flow-node').dblclick({ force: true })),
      },
    },
    'Swagger UI 3.25 to 5': {
      sides: [`${origin}/swagger-3.html`, `${origin}/swagger.html`],
      more: '.opblock-summary-method, .opblock-summary-description',
      pages: {
        list: apiPage(),
        operation: apiPage(async page => {
          await page.getByText('List rooms').click();
          await page.getByRole('button', { name: 'Try it out' }).click();
        }),
      },
    },
    'AdminLTE 2 to 3': {
      sides: [`${origin}/admin-lte-2`, `${origin}/admin-lte-3`],
      pages: Object.fromEntries(['examples/login', 'examples/register', 'examples/invoice', 'examples/profile', 'mailbox/read-mail'].map(name => [name.split('/')[1], templatePage(name)])),
    },
  };
  return { apps, close: () => servers.forEach(server => server.close()) };
}
