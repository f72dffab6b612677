// Cypress's binary is not installed, so its specs are checked against its types and lint rules, and not run.
import fs from 'node:fs';
import path from 'node:path';
import { Linter } from 'eslint';
import cypress from 'eslint-plugin-cypress';
import ts from 'typescript';
import { outcome } from './process.mjs';

const OPTIONS = { strict: true, noEmit: true, skipLibCheck: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.Preserve, types: [] };

export async function run(folder, scripts) {
  const files = scripts.map(script => path.join(folder, script));
  const program = ts.createProgram(files, OPTIONS);
  return files.map(file => {
    const types = ts.getPreEmitDiagnostics(program, program.getSourceFile(file)).map(found => ts.flattenDiagnosticMessageText(found.messageText, ' '));
    const { outputText } = ts.transpileModule(fs.readFileSync(file, 'utf8'), { compilerOptions: OPTIONS });
    const problems = [...types, ...new Linter().verify(outputText, cypress.configs.recommended).map(found => found.message)];
    return outcome(!problems.length, problems.join(' '));
  });
}
