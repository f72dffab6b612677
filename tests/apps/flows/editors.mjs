// Five editors, each in a page that saves after a pause and publishes what was saved.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createRequire } from 'node:module';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { outFolder } from '../../support/extension.mjs';
import { FIXTURES, installed } from './server.mjs';

const page = editor => `<!doctype html><html lang="en"><meta charset="utf-8"><title>Article</title><link rel="stylesheet" href="/${editor}.css">
<style>body { width: 700px } #editor { height: 300px; border: 1px solid }</style>
<h1>Article</h1><div id="editor"></div><p><button id="publish">Publish</button> <span role="status"></span></p><script type="module" src="/${editor}.js"></script>`;

async function writeQuery(user) {
  await user.click(user.page.getByText('select', { exact: true }), { x: 0.98 });
  await user.type(' floor,');
  await user.click('#editor', { x: 0.8, y: 0.04 });
  await user.type(', max(nights) ');
  await user.press('Enter');
  await user.type('from guestz');
  await user.press('Backspace');
  await user.type('s;');
}

const writeProse = embolden => async user => {
  await user.click('#editor p', { x: 0.8 });
  await user.type(' is closed');
  await user.press('Control+Shift+ArrowLeft');
  await embolden(user);
};

const QUERY = 'select floor, name, max(nights) \nfrom guests;';
const PROSE = '<p>The pool is <strong>closed</strong></p>';
const EDITORS = {
  'codemirror-5': [writeQuery, QUERY],
  'codemirror-6': [writeQuery, QUERY],
  monaco: [writeQuery, QUERY],
  quill: [writeProse(user => user.click('.ql-bold')), PROSE],
  tiptap: [writeProse(user => user.press('Control+b')), PROSE],
};

export async function start() {
  const [folder, packages] = [outFolder('editors'), installed('REAL_APPS', 'node_modules/')];
  const entryPoints = Object.keys(EDITORS).map(editor => path.join(FIXTURES, 'editors', `${editor}.js`));
  await createRequire(packages)('esbuild').build({ entryPoints, outdir: folder, bundle: true, format: 'esm', nodePaths: [packages], loader: { '.ttf': 'dataurl' } });

  let [draft, published, round] = ['', [], 0];
  const server = http.createServer(async (request, response) => {
    const name = path.basename(request.url);
    if (request.method !== 'GET') {
      const body = await text(request);
      if (name === 'publish') published.push(draft);
      await sleep((round * 370) % 1100);
      if (name === 'draft') draft = body;
      return response.end();
    }
    if (name in EDITORS) return response.writeHead(200, { 'content-type': 'text/html' }).end(page(name));
    const file = path.join(folder, name);
    response.writeHead(200, { 'content-type': name.endsWith('.js') ? 'text/javascript' : 'text/css' }).end(name && fs.existsSync(file) ? fs.readFileSync(file) : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const flow = (editor, [write, article]) => ({
    url: `http://127.0.0.1:${server.address().port}/${editor}`,
    renew: () => ([draft, published, round] = ['', [], round + 1]),
    async act(user, tab) {
      await write(user);
      await tab.getByText('Draft saved').waitFor();
      await user.click('#publish');
      await tab.getByText('Published').waitFor();
    },
    data: () => published,
    expected: [article],
  });
  return {
    flows: Object.fromEntries(Object.entries(EDITORS).map(([editor, plan]) => [`publish from ${editor}`, flow(editor, plan)])),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
