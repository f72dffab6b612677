// MLflow's UI: a large React app with dialogs, routes in the fragment, and rows that show times.
import { outFolder } from '../../support/extension.mjs';
import { freePort } from '../../support/mosquitto.mjs';
import { installed, startServer } from './server.mjs';

/** A side panel comes late, and pushes the page aside. */
async function settle(user, content) {
  await Promise.all([content.waitFor(), user.page.getByText('MLflow Assistant').first().waitFor()]);
  await user.wait();
}

export async function start() {
  const [folder, port] = [outFolder('mlflow'), await freePort()];
  const args = ['server', '--host', '127.0.0.1', '--port', port, '--workers', '1', '--backend-store-uri', 'sqlite:///runs.db'];
  const env = { MLFLOW_DISABLE_TELEMETRY: 'true', DO_NOT_TRACK: 'true', MLFLOW_SERVER_ENABLE_JOB_EXECUTION: 'false' };
  const { origin, close } = await startServer(installed('PYTHON_APPS', 'mlflow'), args, { port, folder, env });
  async function api(method, address, body) {
    const response = await fetch(`${origin}/api/2.0/mlflow/${address}`, { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
    return response.json();
  }
  const models = async () => (await api('GET', 'registered-models/search')).registered_models ?? [];
  const runs = async () => (await api('POST', 'runs/search', { experiment_ids: ['0'] })).runs ?? [];
  let round = 0;

  const flows = {
    'register a model and describe it': {
      url: `${origin}/#/models`,
      async renew() {
        for (const { name } of await models()) await api('DELETE', 'registered-models/delete', { name });
        await api('POST', 'registered-models/create', { name: `other-${round++}` });
      },
      async act(user, page) {
        await settle(user, page.getByRole('button', { name: 'Try it now' }));
        await user.click(page.getByRole('button', { name: 'Try it now' }));
        await user.click(page.getByRole('button', { name: 'Create Model' }));
        await user.fill(page.getByRole('dialog').getByRole('textbox'), 'forecast');
        await user.click(page.getByRole('dialog').getByRole('button', { name: 'Create' }));
        await user.click(page.getByRole('button', { name: 'Edit', exact: true }));
        await user.fill('textarea.mde-text', 'Guests per night');
        await user.click(page.getByRole('button', { name: 'Save', exact: true }));
        await page.locator('p:text-is("Guests per night")').waitFor();
      },
      data: async () => (await models()).filter(model => !model.name.startsWith('other-')).map(model => [model.name, model.description]),
      expected: [['forecast', 'Guests per night']],
    },
    'delete a run from the grid': {
      url: `${origin}/#/experiments/0/runs`,
      async renew() {
        for (const { info } of await runs()) await api('POST', 'runs/delete', { run_id: info.run_id });
        const names = ['baseline', 'tuned', 'final'].toSpliced(round++ % 4, 0, 'draft');
        for (const [at, name] of names.entries()) await api('POST', 'runs/create', { experiment_id: '0', run_name: name, start_time: Date.now() - (at + round) * 420_000 });
      },
      async act(user, page) {
        await settle(user, page.getByRole('link', { name: 'draft' }));
        await user.click(page.getByRole('row').filter({ hasText: 'draft' }).getByRole('checkbox', { name: 'row selection' }));
        await user.click(page.getByRole('button', { name: 'Delete', exact: true }));
        await user.click(page.getByRole('dialog').getByRole('button', { name: 'Delete' }));
        await page.getByRole('link', { name: 'draft' }).waitFor({ state: 'hidden' });
      },
      data: async () => (await runs()).map(run => run.info.run_name).sort(),
      expected: ['baseline', 'final', 'tuned'],
    },
  };
  return { flows, close };
}
