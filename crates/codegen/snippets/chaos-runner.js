// The script through which a Chaos Toolkit experiment runs its Playwright tests. The export sets `name`.

const name = 'experiment';

// --- imports
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';

// --- commands
const verdict = new URL(`${encodeURIComponent(name)}.verdict`, import.meta.url);

function playwright(file) {
  const cli = createRequire(import.meta.url).resolve('@playwright/test/cli');
  const only = `[/\\\\]${file.replaceAll('.', '[.]')}$`;
  return spawnSync(process.execPath, [cli, 'test', only], { cwd: new URL('.', import.meta.url), stdio: 'inherit' }).status ?? 1;
}

const commands = {
  steady: () => playwright(`${name}.spec.ts`),
  // A failed action does not fail an experiment, so its outcome is left for a probe to find.
  fault() {
    fs.writeFileSync(verdict, 'failed');
    const status = playwright(`${name}.fault.spec.ts`);
    if (status === 0) fs.rmSync(verdict);
    return status;
  },
  coped() {
    const failed = fs.existsSync(verdict);
    fs.rmSync(verdict, { force: true });
    return Number(failed);
  },
};

process.exit(commands[process.argv[2]]());
