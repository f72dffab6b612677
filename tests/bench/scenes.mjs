// The pages that the healing benchmark mutates. The matcher is tuned on the first group only.
import { PASSWORD, startDjango } from '../support/django.mjs';
import { serveStaticApps, startNodeRed } from '../support/real-apps.mjs';

const TODOS = ['Buy', 'Return', 'Clean', 'Fix', 'Sell'].flatMap(verb => ['the bike', 'a lamp', 'the desk', 'old shoes', 'the tent', 'a kettle'].map(thing => `${verb} ${thing}`));

function djangoScenes(app, tuning, django) {
  const open = (path, link) => async page => {
    await page.goto(`${django.origin}/admin/${path}`);
    if (page.url().includes('/login/')) {
      await page.fill('#id_username', 'admin');
      await page.fill('#id_password', PASSWORD);
      await Promise.all([page.waitForURL(url => !url.pathname.includes('/login/')), page.press('#id_password', 'Enter')]);
    }
    if (link) await page.goto(await page.getByRole('link', { name: link, exact: true }).evaluate(anchor => anchor.href));
  };
  const pages = [open(''), open('auth/user/'), open('auth/user/', 'ben'), open('auth/user/add/'), open('auth/group/'), open('auth/group/', 'Billing'), open('password_change/')];
  return pages.map(visit => ({ app, tuning, open: visit, data: '#result_list tbody th' }));
}

function todoScene(app, tuning, url) {
  async function open(page) {
    await page.goto(url);
    await page.evaluate(() => localStorage.clear());
    await page.reload();
    for (const todo of TODOS) {
      await page.fill('#new-todo', todo);
      await page.press('#new-todo', 'Enter');
    }
    // As if each row were hovered.
    await page.addStyleTag({ content: '#todo-list li .destroy { display: block !important }' });
  }
  return { app, tuning, open, more: '#todo-list label', data: '#todo-list label' };
}

export async function startScenes() {
  const servers = await Promise.all([startDjango(process.env.PYTHON_TOOLS, 'bench-5.2'), startDjango(process.env.OLD_DJANGO, 'bench-2.2'), serveStaticApps(), startNodeRed(), startNodeRed('node-red-1')]);
  const [django, oldDjango, apps, nodeRed, oldNodeRed] = servers;
  for (const site of [django, oldDjango]) site.crowd();
  const chain = ['inject', 'function', 'switch', 'change', 'delay', 'debug'];
  const nodes = chain.map((type, at) => ({ id: `n${at}`, z: 'tab', type, name: `Stage ${'ABCDEF'[at]}`, x: 140 + (at % 3) * 200, y: 80 + Math.floor(at / 3) * 90, rules: [], outputs: 1, wires: [[]] }));
  for (const editor of [nodeRed, oldNodeRed]) await editor.deploy([{ id: 'tab', type: 'tab', label: 'Orders' }, ...nodes]);
  const visit = (url, ready) => async page => {
    await page.goto(url);
    await page.locator(ready).last().waitFor();
    await page.waitForTimeout(1500);
  };
  const more = '.red-ui-palette-node, .red-ui-palette-header, rect.red-ui-flow-node, rect.red-ui-flow-port';
  const editorScene = (app, tuning, editor) => ({ app, tuning, open: visit(editor.url, '.red-ui-flow-node'), more, data: 'svg' });
  const scenes = [
    ...djangoScenes('Django admin 5.2', true, django),
    todoScene('TodoMVC, React', true, apps.todo('react')),
    { app: 'Swagger UI', tuning: true, open: visit(`${apps.origin}/swagger.html`, '.opblock'), data: '.opblock-summary-path, .opblock-tag > a' },
    editorScene('Node-RED 4', true, nodeRed),
    ...djangoScenes('Django admin 2.2', false, oldDjango),
    todoScene('TodoMVC, Vue', false, apps.todo('vue')),
    { app: 'Shoelace', tuning: false, open: visit(`${apps.origin}/shoelace.html`, 'sl-icon-button svg'), more: 'sl-radio, sl-tab, sl-switch label, sl-checkbox label', data: 'td:first-child' },
    editorScene('Node-RED 1.3', false, oldNodeRed),
  ];
  return { scenes, close: () => servers.forEach(server => server.close()) };
}
