// A Cypress suite under Cypress's own preprocessor. CYPRESS_TOOLS is the folder in which that is installed.
import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { test } from 'node:test';
import { sandbox } from '../support/command.mjs';

const cli = sandbox();
const load = createRequire(path.join(process.env.CYPRESS_TOOLS, 'package.json'));

test('the suite compiles, and presses a key with no element by cy.press', async () => {
  const keys = ['Escape', 'ControlOrMeta+k'].map(value => ({ action: 'press', value }));
  const steps = [{ action: 'navigate', path: '/' }, { action: 'input', path: '//form/input', value: '{{NAME}}' }, ...keys];
  cli.write('tests/keys.reenact.json', { title: 'Keys', base_url: 'http://localhost:8000', steps });
  const { code, stderr } = await cli.run(['suite', 'tests', '--format', 'cypress', '--out', 'out']);
  assert.equal(code, 0, stderr);
  const [spec] = fs.readdirSync(cli.folder, { recursive: true }).filter(name => name.endsWith('.cy.ts'));
  const file = Object.assign(new EventEmitter(), { filePath: path.join(cli.folder, spec), outputPath: path.join(cli.folder, 'bundle.js'), shouldWatch: false });
  const preprocess = load('@cypress/webpack-batteries-included-preprocessor')({ typescript: load.resolve('typescript') });
  const bundle = fs.readFileSync(await preprocess(file), 'utf8');
  file.emit('close');
  assert.match(bundle, /cy\.press\(Cypress\.Keyboard\.Keys\.ESC\).*focusedOrBody\(\)\.type\(/s);
});
