// Has the built command play one test in this system's Chrome, and checks that the app heard of it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const heard = [];
const server = http.createServer((request, response) => {
  heard.push(request.url);
  response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Smoke</title><form><input name="city" value="Rome"></form>');
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'smoke-'));
const steps = [
  { action: 'navigate', path: '/' },
  { action: 'press', path: '//input', value: 'ControlOrMeta+a' },
  { action: 'input', path: '//input', value: 'Oslo', typing: 'caret' },
  { action: 'press', path: '//input', value: 'Enter' },
];
fs.writeFileSync(path.join(folder, 'smoke.reenact.json'), JSON.stringify({ title: 'Smoke', base_url: `http://127.0.0.1:${server.address().port}`, steps }));
try {
  const { stdout } = await promisify(execFile)(fileURLToPath(new URL('../dist/bin/reenact', import.meta.url)), ['run', folder]);
  console.log(stdout);
  assert.ok(heard.includes('/?city=Oslo'), `the app heard ${heard}`);
} finally {
  server.close();
  fs.rmSync(folder, { recursive: true });
}
