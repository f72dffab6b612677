// Over MCP: a click beside Playwright MCP, and a snapshot beside chrome-devtools-mcp.
import assert from 'node:assert/strict';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { launchOptions } from '../../gauntlet/browser.mjs';
import { refOf } from '../../support/agent-suite.mjs';
import { BINARY } from '../../support/command.mjs';
import { PASSWORD, startDjango } from '../../support/django.mjs';
import { outFolder } from '../../support/extension.mjs';
import { against, inTurns, median, timed } from './measure.mjs';
import { form } from './pages.mjs';

const CHROME = launchOptions.executablePath;
const peer = name => path.join(process.env.PEERS, 'node_modules/.bin', name);

async function connect(command, args) {
  const cwd = outFolder(`bench-${path.basename(command)}`);
  const env = { ...process.env, CHROME, REENACT_HOME: cwd, CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' };
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env, cwd, stderr: 'ignore' }));
  async function call(name, given = {}) {
    const { content, isError } = await client.callTool({ name, arguments: given });
    const words = content.map(block => block.text).join('\n');
    assert.ok(!isError, words);
    return words;
  }
  return Object.assign(call, { close: () => client.close() });
}

async function click(ours, site) {
  const url = site.put('/counter', `<button onclick="this.nextSibling.textContent = 'Clicks: ' + ++clicks">Add</button><output>None</output><script>clicks = 0</script>${form.html}`);
  const theirs = await connect(peer('playwright-mcp'), ['--headless', '--isolated', '--no-sandbox', '--executable-path', CHROME, '--timeout-settle', '0']);
  try {
    await Promise.all([ours('tabs', { action: 'open', url }), theirs('browser_navigate', { url })]);
    const [own, other] = [refOf(await ours('snapshot'), 'button "Add"'), refOf(await theirs('browser_snapshot'), 'button "Add"')];
    const rounds = 41;
    const times = await inTurns(rounds, {
      ours: round => timed(async () => assert.match(await ours('act', { action: 'click', ref: own }), new RegExp(`\\+ .*Clicks: ${round + 1}"`))),
      theirs: () => timed(() => theirs('browser_click', { element: 'Add', target: other })),
    });
    assert.match(await theirs('browser_snapshot'), new RegExp(`Clicks: ${rounds + 1}`));
    return against('One click over MCP, with what changed', median(times.ours), median(times.theirs), 'ms', 3);
  } finally {
    await theirs.close();
  }
}

async function snapshot(ours) {
  const django = await startDjango(process.env.PYTHON_TOOLS, 'bench-django');
  const theirs = await connect(peer('chrome-devtools-mcp'),
    ['--headless', '--isolated', '--executablePath', CHROME, '--chromeArg=--no-sandbox', '--no-usage-statistics', '--no-performance-crux']);
  try {
    django.hundred();
    const url = `${django.origin}/admin/auth/user/`;
    await ours('tabs', { action: 'open', url });
    await ours('act', { action: 'input', path: '//input[@name="username"]', value: 'admin' });
    await ours('act', { action: 'input', path: '//input[@name="password"]', value: PASSWORD });
    await ours('act', { action: 'click', path: '//input[@type="submit"]' });
    const pageId = Number((await theirs('new_page', { url })).match(/^(\d+):.*\[selected]/m)[1]);
    const login = await theirs('take_snapshot', { pageId });
    const uid = words => login.match(new RegExp(`uid=(\\S+) ${words}`))[1];
    await theirs('fill', { pageId, uid: uid('textbox "Username'), value: 'admin' });
    await theirs('fill', { pageId, uid: uid('textbox "Password'), value: PASSWORD });
    await theirs('click', { pageId, uid: uid('button "Log in') });
    const [own, other] = [await ours('snapshot'), await theirs('take_snapshot', { pageId })];
    // Every control that the peer lists must be in ours.
    for (const role of ['link', 'checkbox', 'button', 'combobox', 'textbox']) {
      const [listed, wanted] = [own.split(new RegExp(`\\b${role} [^\\n|]*?\\[ref=`)).length - 1, other.split(new RegExp(`uid=\\S+ ${role}\\b`)).length - 1];
      assert.ok(listed >= wanted && (role !== 'checkbox' || wanted > 100), `${listed} of ${wanted} with the role ${role} are listed`);
    }
    return against("Snapshot of Django's list of 100 users", Buffer.byteLength(own) / 1000, Buffer.byteLength(other) / 1000, 'KB', 2);
  } finally {
    django.close();
    await theirs.close();
  }
}

export default async function* mcp({ site }) {
  const ours = await connect(BINARY, ['mcp', '--launch', '--headless']);
  try {
    yield await click(ours, site);
    yield await snapshot(ours);
  } finally {
    await ours.close();
  }
}
