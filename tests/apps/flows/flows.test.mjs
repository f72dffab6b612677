// Each flow is recorded, then replayed and run as a Playwright export, on new data each time.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { exportSuite } from '../../support/exports.mjs';
import { launchOffline } from '../../support/extension.mjs';
import { APPS, complaint, recordFlow, replayFlow, startApp } from './index.mjs';

const browser = await launchOffline();
after(() => browser.close());

for (const app of APPS) {
  test(app, async parent => {
    const { flows, close } = await startApp(app);
    parent.after(close);
    for (const [name, flow] of Object.entries(flows)) {
      await parent.test(name, async () => {
        const recorded = await recordFlow(browser, flow);
        const { run, data } = await replayFlow(browser, flow, recorded);
        assert.equal(run.status, 'passed', complaint(run));
        assert.deepEqual(data, flow.expected, 'after the replay');

        await flow.renew();
        const exported = await exportSuite(`flow-${app}`, [recorded], 'playwright');
        const [{ passed, error }] = await exported.run(flow.variables ?? {}, 30_000);
        assert.ok(passed, error);
        assert.deepEqual(await flow.data(), flow.expected, 'after the export');
      });
    }
  });
}
