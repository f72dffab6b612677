// Reenact beside its peers, in turns. Usage: node speed.mjs [--chart FILE] [PART...]
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { launch } from '../support/extension.mjs';
import { servePages } from '../support/pages.mjs';
import { chart } from './speed/chart.mjs';

const PARTS = ['describe', 'recording', 'replay', 'memory', 'mcp', 'screens', 'growth'];
const { values, positionals } = parseArgs({ allowPositionals: true, options: { chart: { type: 'string' } } });
const figure = value => (value >= 100 ? Math.round(value) : Number(value.toPrecision(value >= 10 ? 3 : 2))).toLocaleString('en');

const site = await servePages();
const rows = [];
console.log('| Work | Reenact | Peer | Ratio | Target | Met |\n|---|---|---|---|---|---|');
for (const part of positionals.length ? positionals : PARTS) {
  const [{ default: measure }, browser] = await Promise.all([import(`./speed/${part}.mjs`), launch()]);
  try {
    for await (const row of measure({ browser, site })) {
      const { work, ours, theirs, unit, times, limit, met } = row;
      const beside = theirs ? [`${figure(theirs)} ${unit}`, `${figure(theirs / ours)}×`, `${times}×`] : ['', '', limit ? `under ${figure(limit)} ${unit}` : ''];
      console.log(`| ${[work, `${figure(ours)} ${unit}`, ...beside, { true: 'yes', false: '**no**' }[met]].join(' | ')} |`);
      rows.push(row);
    }
  } finally {
    await browser.close();
  }
}
site.close();
if (values.chart) fs.writeFileSync(values.chart, chart(rows.filter(row => row.theirs)));
