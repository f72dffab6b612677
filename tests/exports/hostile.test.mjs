// Hostile titles, labels and values go through each functional translator, and its language's parser gives them back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { parse } from '@puppeteer/replay';
import ts from 'typescript';
import { FORMATS } from '../gauntlet/runners/index.mjs';
import { execute, pythonTool } from '../gauntlet/runners/process.mjs';
import { exportSuite, WITH_PAGE_OBJECTS } from '../support/exports.mjs';
import { asTitle, asValue, hostileTexts } from '../support/hostile.mjs';

const TEXTS = hostileTexts(60);
const xpathOf = label => `//input[@title=concat("", "${label.replaceAll('"', `", '"', "`)}")]`;
const samples = TEXTS.map((_, at) => {
  const [title, label, value, start, fallback, intent, expected] = [0, 1, 2, 3, 4, 5, 6].map(shift => TEXTS[(at + 17 * shift) % TEXTS.length]);
  return { title, label, value, start: `${start}-`, fallback, intent, expected };
});
const tests = samples.map(({ title, label, value, start, fallback, intent, expected }) => {
  const field = { path: xpathOf(label), target: { locators: [{ by: 'label', text: label }], fingerprint: { tag: 'input', role: 'textbox', name: label } } };
  return {
    title, intent, tags: [label], created_by: value, base_url: 'http://localhost:8000', variables: { WHO: { default: fallback } },
    steps: [
      { action: 'navigate', path: `/${asValue(title)}` },
      { action: 'input', ...field, value: asValue(value) },
      { action: 'input', path: '//textarea', value: `${asValue(start)}{{WHO}}` },
      { action: 'assert', path: '//textarea', assertionType: 'value', expected: asValue(expected) },
    ],
  };
});

function inScript(source, name) {
  const file = ts.createSourceFile(name, source, ts.ScriptTarget.Latest);
  assert.deepEqual(file.parseDiagnostics.map(found => found.messageText), [], name);
  const texts = [];
  (function visit(node) {
    if (ts.isStringLiteralLike(node) || ts.isTemplateHead(node)) texts.push(node.text);
    ts.forEachChild(node, visit);
  })(file);
  return texts;
}

function inRecording(source) {
  const { title, steps } = parse(JSON.parse(source));
  const inStep = step => [step.value, step.properties?.value, step.selectors, step.expression && inScript(step.expression, 'step.js')];
  return [title, JSON.parse(source).metadata.intent, steps.map(inStep)].flat(Infinity);
}

async function textsIn(folder, files) {
  if (/\.(py|robot)$/.test(files[0])) {
    const { status, stdout, output } = await execute(pythonTool('python'), ['-W', 'error::SyntaxWarning', new URL('strings.py', import.meta.url).pathname, ...files], folder);
    assert.equal(status, 0, output);
    return JSON.parse(stdout);
  }
  return files.filter(name => name !== 'tsconfig.json').map(name => (name.endsWith('.json') ? inRecording : inScript)(fs.readFileSync(path.join(folder, name), 'utf8'), name));
}

function expectedIn(format, { title: given, label, value, start, fallback, intent, expected }) {
  const [title, xpath] = [asTitle(given), xpathOf(label)];
  const typed = [value, start, fallback, expected];
  const docstring = `${title}\n\nType: functional\nTags: ${label}\nIntent: ${intent}\nCreated by: ${value}\n`;
  return {
    playwright: [title, intent, label, ...typed],
    'playwright-python': [docstring, label, ...typed],
    selenium: [docstring, xpath, ...typed],
    // Robot composes the accents of names and documentation, however they are written.
    robot: [title.normalize(), intent.normalize(), `xpath:${xpath}`, ...typed],
    puppeteer: [title, `xpath/${xpath}`, ...typed],
    cypress: [title, xpath, ...typed],
    devtools: [title, intent, value, start + fallback, expected],
  }[format];
}

for (const [format, flags] of [...FORMATS.map(format => [format, []]), ...WITH_PAGE_OBJECTS.map(format => [format, ['--page-objects']])]) {
  test(`${format} ${flags}`.trim(), async () => {
    const { folder, files, scripts } = await exportSuite(`hostile${flags}`, tests, format, flags);
    const texts = await textsIn(folder, files);
    assert.equal(new Set(scripts).size, samples.length);
    for (const [at, sample] of samples.entries()) {
      // A test's page objects follow it.
      const found = texts.slice(files.indexOf(scripts[at]), scripts[at + 1] && files.indexOf(scripts[at + 1])).flat();
      assert.deepEqual(expectedIn(format, sample).filter(text => !found.includes(text)), [], scripts[at]);
    }
  });
}
