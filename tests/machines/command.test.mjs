// The command with browsers that are confined or managed. Each gets a mount namespace of its own, which takes Linux.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { launchOptions } from '../gauntlet/browser.mjs';
import { serveAgentPages } from '../support/agent-pages.mjs';
import { sandbox } from '../support/command.mjs';

const cli = sandbox();
const site = await serveAgentPages();
after(site.close);
site.put('/', `<button onclick="fetch('/heard?what=' + event.isTrusted)">Go</button>`);
const steps = [{ action: 'navigate', path: '/' }, { action: 'click', path: '//button' }];
const file = cli.write('a.reenact.json', { base_url: site.origin, steps });

/** A browser that starts after some shell commands, which no other process sees the mounts of. */
function confined(name, commands) {
  const script = `#!/bin/sh\nexec unshare --map-root-user --mount sh -c '${commands} && exec "$0" --no-sandbox "$@"' ${launchOptions.executablePath} "$@"\n`;
  fs.chmodSync(path.join(cli.folder, cli.write(name, script)), 0o755);
  return ['--chrome', path.join(cli.folder, name)];
}

function managed(policy) {
  const folder = path.dirname(path.join(cli.folder, cli.write(`${Object.keys(policy)}/policies/managed/policy.json`, policy)));
  const places = ['/etc/chromium', '/etc/opt/chrome_for_testing'].filter(place => fs.existsSync(place));
  return confined('managed', places.map(place => `mount --bind ${path.resolve(folder, '../..')} ${place}`).join(' && '));
}

test('a browser with a temporary folder of its own, as a snap has, gets one in the home folder', async () => {
  const home = path.dirname(path.join(cli.folder, cli.write('person/notes', '')));
  const { code, stderr } = await cli.run(['run', file, ...confined('snap', `mount -t tmpfs none ${cli.env.TMPDIR}`)], { more: { HOME: home } });
  assert.equal(code, 0, stderr);
  assert.deepEqual([site.take(), fs.readdirSync(home).filter(name => name.startsWith('reenact')), cli.leftovers()], [['true'], [], []]);
});

test('a policy that keeps the command or the extension out is named', async () => {
  for (const policy of [{ RemoteDebuggingAllowed: false }, { ExtensionInstallBlocklist: ['*'] }]) {
    const { code, stderr } = await cli.run(['run', file, ...managed(policy)]);
    assert.match(stderr, new RegExp(`policy .*${Object.keys(policy)}`));
    assert.deepEqual([code, site.take()], [2, []]);
  }
});

test('under a policy against the debugger, the result says so', async () => {
  const sized = cli.write('sized.reenact.json', { base_url: site.origin, viewport: { width: 700, height: 500 }, steps });
  const { code, stdout, stderr } = await cli.run(['run', sized, ...managed({ DeveloperToolsAvailability: 2 })]);
  assert.match(stdout, /played by DOM events.*not at the recorded viewport.*policy DeveloperToolsAvailability/);
  assert.deepEqual([code, site.take()], [0, ['false']], stderr);
});

test('a flag can hold a space, and a staging site needs no HTTPS', async () => {
  const REENACT_CHROME_FLAGS = `--host-resolver-rules="MAP staging.example.com:80 ${new URL(site.origin).host}" --enable-features=HttpsFirstBalancedModeAutoEnable`;
  const { code, stdout, stderr } = await cli.run(['run', file, '--base-url', 'http://staging.example.com'], { more: { REENACT_CHROME_FLAGS } });
  assert.deepEqual([code, site.take()], [0, ['true']], stdout + stderr);
});
