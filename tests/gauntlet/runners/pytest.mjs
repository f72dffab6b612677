// pytest, for Selenium and for Playwright's Python API.
import fs from 'node:fs';
import path from 'node:path';
import { execute, outcome, pythonTool } from './process.mjs';

/** Playwright's plugin has no flag for its timeouts. */
const CONFTEST = `import os

import pytest
from playwright.sync_api import expect


@pytest.fixture(autouse=True)
def step_timeout(request):
    if "page" in request.fixturenames:
        timeout = 1000 * float(os.environ["STEP_TIMEOUT"])
        request.getfixturevalue("context").set_default_timeout(timeout)
        expect.set_options(timeout=timeout)
`;

export async function run(folder, scripts, variables, stepTimeout) {
  fs.writeFileSync(path.join(folder, 'conftest.py'), CONFTEST);
  const args = ['-p', 'no:cacheprovider', '--rootdir=.', '--junit-xml=report.xml', ...scripts];
  const { output } = await execute(pythonTool('pytest'), args, folder, { PYTEST_ADDOPTS: '--tb=line', STEP_TIMEOUT: stepTimeout / 1000, ...variables });
  const results = fs.readFileSync(path.join(folder, 'report.xml'), 'utf8').split('<testcase ');
  return scripts.map(script => {
    const result = results.find(one => one.startsWith(`classname="${path.basename(script, '.py')}"`));
    if (!result) throw new Error(`${script} did not load: ${output}`);
    const problem = result.match(/<(?:failure|error|skipped)[^>]*? message="([^"]*)"/);
    return outcome(!problem, problem?.[1].replaceAll('&#10;', ' ').replaceAll('&quot;', '"') ?? '', { output });
  });
}
