// Over MCP: a click beside agent-browser, and a snapshot beside Playwright MCP and chrome-devtools-mcp.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { launchOptions } from '../../gauntlet/browser.mjs';
import { refOf } from '../../support/agent-suite.mjs';
import { BINARY } from '../../support/command.mjs';
import { PASSWORD, startDjango } from '../../support/django.mjs';
import { outFolder } from '../../support/extension.mjs';
import { against, inTurns, median, timed, under } from './measure.mjs';
import { form } from './pages.mjs';

const CHROME = launchOptions.executablePath;
const peer = name => path.join(process.env.PEERS, 'node_modules/.bin', name);

async function connect(command, args, more = {}) {
  const cwd = outFolder(`bench-${path.basename(command)}`);
  const env = { ...process.env, CHROME, REENACT_HOME: cwd, CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1', CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1', ...more };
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
  // Its own program, without the Node script that npm puts in front of it.
  const program = path.join(process.env.PEERS, `node_modules/agent-browser/bin/agent-browser-${os.platform()}-${os.arch()}`);
  await promisify(execFile)('chmod', ['+x', program]);
  const theirs = await connect(program, ['mcp'], { AGENT_BROWSER_EXECUTABLE_PATH: CHROME, AGENT_BROWSER_ARGS: '--no-sandbox', AGENT_BROWSER_SESSION: 'bench' });
  try {
    const [outline] = await Promise.all([ours('tabs', { action: 'open', url }), theirs('agent_browser_open', { url })]);
    const look = () => theirs('agent_browser_snapshot', { interactive: false });
    const [own, other] = [refOf(outline, 'button "Add"'), refOf(await look(), 'button "Add"')];
    const times = await inTurns(41, {
      ours: round => timed(async () => assert.match(await ours('act', { action: 'click', ref: own }), new RegExp(`\\+ .*Clicks: ${round + 1}"`))),
      theirs: round => timed(async () => {
        await theirs('agent_browser_click', { selector: `@${other}` });
        assert.match(await look(), new RegExp(`Clicks: ${round + 1}\\b`));
      }),
    });
    return against("A click with what changed, beside agent-browser's click and snapshot", median(times.ours), median(times.theirs), 'ms', 1.5);
  } finally {
    await theirs('agent_browser_close');
    await theirs.close();
  }
}

async function snapshotTime(ours, site) {
  const rows = Array.from({ length: 100 }, (_, at) => `<tr><td><input type=checkbox aria-label="Select ${at}"><td><a href="/${at}">User ${at}</a><td>user${at}@example.com<td>Staff`);
  const url = site.put('/users', `<h1>Users</h1><table>${rows.join('')}</table>`);
  const theirs = await connect(peer('playwright-mcp'), ['--headless', '--isolated', '--no-sandbox', '--executable-path', CHROME]);
  try {
    await Promise.all([ours('tabs', { action: 'open', url }), theirs('browser_navigate', { url })]);
    const reading = (call, tool) => () => timed(async () => assert.match(await call(tool), /user99@example/));
    const times = await inTurns(21, { ours: reading(ours, 'snapshot'), theirs: reading(theirs, 'browser_snapshot') });
    return against("A snapshot of a table of 100 rows, beside Playwright MCP's", median(times.ours), median(times.theirs), 'ms', 1);
  } finally {
    await theirs.close();
  }
}

async function boxes(ours, site) {
  let calls = 0;
  const counted = (...given) => ++calls && ours(...given);
  const labels = Array.from({ length: 11 }, (_, at) => `Box ${at}.`);
  const outline = await counted('tabs', { action: 'open', url: site.put('/boxes', labels.map(label => `<p><label><input type=checkbox> ${label}</label>`).join('')) });
  const answer = await counted('act', { steps: labels.map(label => ({ action: 'check', ref: refOf(outline, label), value: 'true' })) });
  assert.equal(answer.match(/^\+ .*\(checked\)/gm).length, 11);
  return under('Opening a page and ticking 11 boxes', calls, 4, 'calls');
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
    yield await snapshotTime(ours, site);
    yield await snapshot(ours);
    yield await boxes(ours, site);
  } finally {
    await ours.close();
  }
}
