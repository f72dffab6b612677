// The two packages, unpacked outside the checkout, record, replay and export.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { sandbox } from '../support/command.mjs';
import { launch } from '../support/extension.mjs';
import { PASSWORD, logIn, order, startShop } from '../support/shop.mjs';

const { folder, env, write } = sandbox();
const here = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: 'utf8' });

test('the zip and the archive work on their own', async t => {
  const [zip, archive] = here(new URL('../../scripts/package.sh', import.meta.url).pathname, folder).trim().split('\n');
  here('unzip', '-q', zip, '-d', 'extension');
  here('tar', '-xzf', archive);
  const inZip = fs.readdirSync(path.join(folder, 'extension'));
  assert.deepEqual(['manifest.json', 'bin', 'preset.json'].map(name => inZip.includes(name)), [true, false, false]);

  const [shop, browser] = await Promise.all([startShop(), launch({ extension: path.join(folder, 'extension') })]);
  t.after(() => (shop.close(), browser.close()));
  const { test: recorded } = await browser.recordOn(`${shop.origin}/login`, async user => {
    await logIn(user);
    await order(user);
  });
  await browser.pass(recorded, { clearSession: true });

  const binary = path.join(archive.replace('.tar.gz', ''), 'reenact');
  const reenact = async (...args) => (await promisify(execFile)(binary, args, { cwd: folder, env: { ...env, PASSWORD } })).stdout;
  assert.match(await reenact('run', write('order.reenact.json', recorded)), /1 passed/);
  assert.equal(shop.requests.filter(({ line }) => line === 'POST /order').length, 3);
  const { files } = await browser.send({ operation: 'export', test: recorded, format: 'playwright' });
  assert.equal(await reenact('export', 'order.reenact.json'), files[0].content);
});
