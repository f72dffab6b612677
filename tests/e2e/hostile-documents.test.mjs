// Hostile text through the exports that are data, not code. The Markdown checklist has its test in the model crate.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { writeFiles } from '../gauntlet/files.mjs';
import { outFolder } from '../support/extension.mjs';
import { TEXTS, testOf } from '../support/hostile-traffic.mjs';
import { asTitle, asValue } from '../support/hostile.mjs';
import { suite } from '../support/suite.mjs';

const { browser } = await suite();

/** Exports each text, and gives what a Python expression makes of the `path` of each file with this ending. */
async function readBack(format, ending, imports, expression) {
  const [folder, paths] = [outFolder(`hostile-${format}`), []];
  for (const [at, text] of TEXTS.entries()) {
    const { files } = await browser.send({ operation: 'export', test: testOf(text), format });
    writeFiles(path.join(folder, `${at}`), files);
    paths.push(path.join(folder, `${at}`, files.find(file => file.name.endsWith(ending)).name));
  }
  const program = `import json, sys\n${imports}\nprint(json.dumps([${expression} for path in sys.argv[1:]]))`;
  return JSON.parse(execFileSync(path.join(process.env.PYTHON_TOOLS, 'python'), ['-c', program, ...paths]));
}

test('actions', async () => {
  const read = await readBack('actions', '.json', '', 'json.load(open(path, encoding="utf-8"))');
  assert.deepEqual(
    read.map(({ title, steps: [step] }) => [title, step.target.locators[0].text, step.value]),
    TEXTS.map(text => [asTitle(text), text, asValue(text)]),
  );
});

test("the manual's CSV, in which no cell starts a formula", async () => {
  const read = await readBack('manual', '.csv', 'import csv', 'next(csv.DictReader(open(path, encoding="utf-8-sig", newline="")))');
  assert.deepEqual(
    read.map(row => [row.Test.replace(/^'/, ''), row.Action]),
    TEXTS.map(text => [asTitle(text), `Type "${text}" into the field "${text}"`]),
  );
  assert.deepEqual(read.flatMap(Object.values).filter(cell => /^[\s=+@-]/.test(cell)), []);
});

test("an experiment, by Chaos Toolkit's own loader and validation", async () => {
  const imports = 'from chaoslib.experiment import ensure_experiment_is_valid\nfrom chaoslib.loader import load_experiment';
  const read = await readBack('chaostoolkit', '.experiment.json', imports, 'ensure_experiment_is_valid(load_experiment(path)) or load_experiment(path)');
  assert.deepEqual(read.map(({ title, description }) => [title, description]), TEXTS.map(text => [asTitle(text), text]));
});

test('a JMeter plan, as XML', async () => {
  const field = name => `plan.findtext(".//*[@name='Argument.${name}']")`;
  const expression = `[(plan := parse(path)).find(".//TestPlan").get("testname"), ${field('name')}, ${field('value')}]`;
  const read = await readBack('jmeter', '.jmx', 'from xml.etree.ElementTree import parse', expression);
  // JMeter then evaluates a property that has a reference. tests/jmeter shows that it comes to the same.
  const evaluated = property => (property.includes('${')
    ? property.replace(/\\([\\$])|\$\{__char\((\d+)\)\}|\$\{/g, (_, escaped, code) => escaped ?? (code ? String.fromCharCode(code) : '<a reference>'))
    : property);
  assert.deepEqual(read.map(properties => properties.map(evaluated)), TEXTS.map(text => [asTitle(text), text, text]));
});
