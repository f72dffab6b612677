// Flows on other people's apps, each judged by the app's own data.
//
// An app's `start` gives its `flows` by name. A flow has the `url` that it starts at, `renew`, which gives the app new
// data, `act`, which is the person, and `data`, which reads what the app has stored and must then give `expected`.
import assert from 'node:assert/strict';

export const APPS = ['gitea', 'gradio', 'marimo', 'mlflow', 'editors'];

export const startApp = async name => (await import(`./${name}.mjs`)).start();

export async function recordFlow(browser, flow) {
  await flow.renew();
  await browser.context.clearCookies();
  const { test } = await browser.recordOn(flow.url, async (user, page) => {
    await flow.act(user, page);
    // A person looks at the result before they stop.
    await user.wait();
  });
  assert.deepEqual(await flow.data(), flow.expected, 'the recording itself went wrong');
  await browser.closeTabs();
  return test;
}

/** Why a run failed or drifted, if it did. */
export const complaint = run => run.steps.find(step => step.error)?.error.message ?? run.steps.find(step => step.drift)?.drift;

/** Returns the run, and the app's data at the moment that it ended. */
export async function replayFlow(browser, flow, test, options = {}) {
  await flow.renew();
  const { run } = await browser.send({ operation: 'replay', test, variables: flow.variables, clearSession: true, ...options }, 180);
  const data = await flow.data();
  await browser.closeTabs();
  return { run, data };
}
