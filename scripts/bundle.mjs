// Joins wasm-bindgen's output and the loaders into the extension's scripts.
// Usage: node bundle.mjs BUILD_FOLDER OUTPUT_FOLDER
import fs from 'node:fs';
import path from 'node:path';

const [build, output] = process.argv.slice(2);
/** @param {string} name */
const built = name => fs.readFileSync(path.join(build, name), 'utf8');
/** @param {string} name */
const loader = name => fs.readFileSync(new URL(`../static/loaders/${name}.js`, import.meta.url), 'utf8');
/** @param {string} name */
const embedded = name => `const WASM_BASE64 = '${fs.readFileSync(path.join(build, `${name}_bg.wasm`)).toString('base64')}';`;

/**
 * The script's value, which the background reads, says whether the crate is running.
 * @param {...string} parts
 */
const contentScript = (...parts) =>
  `if (!globalThis.reenactStarted) (() => {\n${[...parts, loader('restart'), loader('content')].join('\n')}\n})();\nglobalThis.reenactStarted === true;\n`;

/**
 * wasm2js replaces its buffer when memory grows, and the glue notices only if the old one is detached.
 * @param {string} source
 */
function detachOnGrowth(source) {
  const patched = source.replace(/(function __wasm_memory_grow\([^]*?)(\bbuffer = newBuffer;)/, '$1buffer.transfer(0); $2');
  if (patched === source) throw new Error('wasm2js wrote __wasm_memory_grow in a form that cannot be patched');
  return patched;
}

/**
 * The glue as a function, so that a crate that has panicked can be retired and started afresh.
 * @param {string} name
 */
function restartable(name) {
  const source = built(`${name}.js`);
  const patched = source.replace('let wasmModule, wasmInstance, wasm;', '$&\nexports.retire = () => (wasm = new Proxy({}, { get: () => () => {} }));');
  if (patched === source) throw new Error('wasm-bindgen wrote its glue in a form that cannot be patched');
  return `function makeGlue() {\n${patched}\nreturn wasm_bindgen;\n}`;
}

const standIn = `const WASM_BASE64 = '';
const WebAssembly = { Module: class {}, Instance: class { constructor(_, imports) { this.exports = instantiate(imports); } } };`;

const scripts = {
  'background.js': [restartable('background'), embedded('background'), loader('restart'), loader('background')].join('\n'),
  'content.js': contentScript(restartable('content'), embedded('content')),
  // A quick build makes no twin.
  ...(fs.existsSync(path.join(build, 'twin_bg.js')) && { 'content-twin.js': contentScript(detachOnGrowth(built('twin_bg.js')), standIn, restartable('twin')) }),
  'ui-glue.js': built('ui.js'),
  'popup-glue.js': built('popup.js'),
};
for (const [name, source] of Object.entries(scripts)) fs.writeFileSync(path.join(output, name), source);
for (const name of ['ui', 'popup']) fs.copyFileSync(path.join(build, `${name}_bg.wasm`), path.join(output, `${name}.wasm`));
