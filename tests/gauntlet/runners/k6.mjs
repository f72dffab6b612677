// k6, with its browser module. K6 is its path.
import { launchOptions } from '../browser.mjs';
import { execute, outcome } from './process.mjs';

export const settings = { K6_NO_USAGE_REPORT: 'true', K6_BROWSER_EXECUTABLE_PATH: launchOptions.executablePath, K6_BROWSER_ARGS: 'no-sandbox' };
/** With no address, k6 opens no port for its own API. */
export const runArguments = ['run', '--quiet', '--address', ''];

export async function run(folder, scripts, variables, stepTimeout) {
  const outcomes = [];
  for (const script of scripts) {
    const args = [...runArguments, '--no-thresholds', '--log-format', 'json', script];
    const { status, output } = await execute(process.env.K6 ?? 'k6', args, folder, { ...settings, STEP_TIMEOUT: stepTimeout / 1000, ...variables });
    const errors = output.split('\n').filter(line => line.startsWith('{')).map(line => JSON.parse(line)).filter(line => line.level === 'error');
    const error = errors.map(line => line.msg).join(' ');
    const passed = status === 0 && /completed_flows\.+: 1\b/.test(output);
    outcomes.push(outcome(passed, error, { output, atTarget: /element|locator|timed out/i.test(error) }));
  }
  return outcomes;
}
