// Node's test runner, for Puppeteer.
import { execute, outcome } from './process.mjs';

export async function run(folder, scripts, variables, stepTimeout) {
  const outcomes = [];
  for (const script of scripts) {
    const { status, output } = await execute(process.execPath, ['--test-reporter=tap', script], folder, { STEP_TIMEOUT: stepTimeout / 1000, ...variables });
    if (!/^# tests 1$/m.test(output)) throw new Error(`${script} did not load: ${output}`);
    outcomes.push(outcome(status === 0, output.match(/^ +error: (.*?)^ +code:/ms)?.[1] ?? '', { output }));
  }
  return outcomes;
}
