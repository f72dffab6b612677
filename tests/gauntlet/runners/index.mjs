// Runs exported files, unchanged, under their real runners.
import { writeFiles } from '../files.mjs';

const MODULES = {
  playwright: 'playwright',
  'playwright-python': 'pytest',
  robot: 'robot',
  selenium: 'pytest',
  puppeteer: 'puppeteer',
  devtools: 'devtools',
  cypress: 'cypress',
};

export const FORMATS = Object.keys(MODULES);

/** Runs scripts that are in `folder`, in one process where the runner allows. Each gives `{ passed, error, atTarget }`. */
export async function runScripts(format, folder, scripts, variables = {}, stepTimeout = 5000) {
  const { run } = await import(`./${format === 'k6-browser' ? 'k6' : MODULES[format]}.mjs`);
  return run(folder, scripts, variables, stepTimeout);
}

/** Writes one export's files, and runs the first. */
export async function runExport(format, folder, files, variables, stepTimeout) {
  writeFiles(folder, files);
  const [outcome] = await runScripts(format, folder, [files[0].name], variables, stepTimeout);
  return outcome;
}
