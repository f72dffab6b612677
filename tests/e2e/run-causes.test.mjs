// `reenact run` names the real cause when a test cannot get going.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { sandbox } from '../support/command.mjs';
import { servePages } from '../support/pages.mjs';

const cli = sandbox();
const [site, stopped] = await Promise.all([servePages(), servePages()]);
stopped.close();
after(() => site.close());
const home = { action: 'navigate', path: site.put('/', '<button>Go</button>') };
const click = { action: 'click', path: '//button' };

const cases = [
  ['the app is down', { base_url: stopped.origin, steps: [{ action: 'navigate', path: '/' }, click] }, 1, /Step 1: could not open.*ERR_CONNECTION_REFUSED/],
  ['a step was not captured', { steps: [home, { action: 'unsupported', reason: 'a pinch' }] }, 1, /Step 2: This was not captured: a pinch/],
  ['the address is relative to nothing', { steps: [{ action: 'navigate', path: '/login' }] }, 2, /"\/login" is relative, and the test has no base URL/],
  ['there is no address', { steps: [click] }, 2, /does not begin by opening an address/],
  ['the address is in a variable', { variables: { SITE: { default: site.origin } }, steps: [{ action: 'navigate', path: '{{SITE}}/' }, click] }, 0, /1 passed/],
];
for (const [name, fields, exitCode, cause] of cases) {
  test(`when ${name}`, async () => {
    const { code, stdout, stderr } = await cli.run(['run', cli.write('case.reenact.json', { title: 'Case', ...fields })]);
    assert.match(stdout + stderr, cause);
    assert.equal(code, exitCode);
  });
}
