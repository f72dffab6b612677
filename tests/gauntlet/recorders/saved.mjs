// Takes the recordings of an earlier run and exports them with the command, for quick work on a translator.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { BINARY } from '../../support/command.mjs';

export async function start({ from, out }) {
  return {
    async record(url) {
      const { pathname, port } = new URL(url);
      const written = fs.readFileSync(path.join(from, pathname, 'test.json'), 'utf8').replace(/(127\.0\.0\.1|localhost):\d+/g, `$1:${port}`);
      const test = JSON.parse(written);
      return { test, steps: test.steps.length - 1, written, saved: true };
    },

    async exportTest(test, format, options) {
      const folder = fs.mkdtempSync(path.join(out, 'export-'));
      fs.writeFileSync(`${folder}.json`, JSON.stringify(test));
      const flags = [options.verify && '--verify', options.pageObjects && '--page-objects'].filter(Boolean);
      const { stdout, stderr } = await promisify(execFile)(BINARY, ['export', `${folder}.json`, '--format', format, '--out', folder, ...flags]);
      const files = stdout.trim().split('\n').map(file => ({ name: path.relative(folder, file), content: fs.readFileSync(file, 'utf8') }));
      return { files, warnings: stderr.split('\n').filter(Boolean).map(line => line.replace('reenact: ', '')) };
    },

    close() {},
  };
}
