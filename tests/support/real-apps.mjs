// The apps that `./build.sh test --all` installs from npm.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { eventually, outFolder } from './extension.mjs';

if (!process.env.REAL_APPS) throw new Error('The real apps are not set up. Run ./build.sh test --all.');
const PACKAGES = path.join(process.env.REAL_APPS, 'node_modules');
const UNPACKED = path.join(process.env.REAL_APPS, 'unpacked');
const OURS = new URL('../../fixtures/real-apps', import.meta.url).pathname;
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** Serves the installed packages, and our pages that use them. */
export async function serveStaticApps() {
  const server = http.createServer((request, response) => {
    const wanted = new URL(request.url, 'http://site').pathname;
    const file = [OURS, PACKAGES, UNPACKED].map(root => path.join(root, wanted)).find(found => fs.statSync(found, { throwIfNoEntry: false })?.isFile());
    if (!file) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': TYPES[path.extname(file)] ?? 'text/plain' }).end(fs.readFileSync(file));
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  return {
    origin,
    todo: framework => `${origin}/todomvc/examples/${framework}/index.html`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export async function startNodeRed(name = 'node-red') {
  const [folder, probe] = [outFolder(name), http.createServer()];
  const port = await listen(probe);
  probe.close();
  const settings = { uiHost: '127.0.0.1', uiPort: port, flowFile: 'flows.json', editorTheme: { tours: false, palette: { catalogues: [] } } };
  fs.writeFileSync(path.join(folder, 'settings.json'), JSON.stringify(settings));
  const flags = ['--userDir', folder, '--settings', path.join(folder, 'settings.json')];
  const server = spawn(process.execPath, [path.join(PACKAGES, name, 'red.js'), ...flags], { stdio: 'ignore' });
  const url = `http://127.0.0.1:${port}/`;
  const flows = async () => (await fetch(`${url}flows`)).json();
  await eventually(() => flows().catch(() => null), 'Node-RED started');
  return {
    url,
    flows,
    deploy: nodes => fetch(`${url}flows`, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(nodes) }),
    close: () => server.kill(),
  };
}
