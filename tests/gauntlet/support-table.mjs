// The tables in docs/exports.md that say what each export supports.
import fs from 'node:fs';

const DOCUMENT = new URL('../../docs/exports.md', import.meta.url);
const PLACE = /(?<=<!-- gauntlet -->\n).*?(?=<!-- \/gauntlet -->)/s;
const row = cells => `| ${cells.join(' | ')} |\n`;
const table = (head, rows) => [row(head), `|${'---|'.repeat(head.length)}\n`, ...rows.map(row)].join('');

/** `results` has `{ format, group, name, result }`, and a `reason` where the result is "refused". */
function write(results) {
  const unique = (items, field) => [...new Set(items.map(item => item[field]))];
  const formats = unique(results, 'format');
  const counts = (label, some) => [label, unique(some, 'name').length, ...formats.map(format => some.filter(one => one.format === format && one.result === 'passed').length)];
  const groups = unique(results, 'group').sort().map(group => counts(group, results.filter(one => one.group === group)));
  const refusals = formats.flatMap(format => {
    const refused = results.filter(one => one.format === format && one.result === 'refused');
    return unique(refused, 'reason').sort().map(reason => [`\`${format}\``, reason, refused.filter(one => one.reason === reason).length]);
  });
  const head = ['Group', 'Cases', ...formats.map(format => `\`${format}\`${format === 'cypress' ? ' (not run)' : ''}`)];
  return `${table(head, [...groups, counts('**All**', results)])}\n${table(['Export', 'Why it refuses the other cases', 'Cases'], refusals)}`;
}

export function updateTable(results) {
  fs.writeFileSync(DOCUMENT, fs.readFileSync(DOCUMENT, 'utf8').replace(PLACE, () => write(results)));
}

export const tableIsCurrent = results => fs.readFileSync(DOCUMENT, 'utf8').match(PLACE)[0] === write(results);
