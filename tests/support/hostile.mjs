// Seeded text that breaks code generators: the quotes, escapes, comments and templates of every target language.
import { seeded } from './random.mjs';

const PIECES = [
  '"', "'", '`', '"""', "'''", '\\', '\\\\', '\\n', '\\u0041', '\\N{DASH}', '\n', '\r', '\r\n', '\t', ' ', '  ', '    ',
  '${x}', '${', '$', '@{x}', '&{x}', '%{HOME}', '${{1}}', '{{', '}}', '{{NAME}}', '{', '}', '{0}', '{enter}', '%s',
  '#', ' # ', '//', '/*', '*/', '<!--', '-->', ']]>', '</script>', '<b>', '&amp;', '&', '=', 'a=b', '|', ' | ', ',', ';', ':',
  '*', '***', '...', '-', '+', '@', '(', ')', '[', ']', '/', 'AND', 'ELSE', 'END', 'None', 'class', 'word', 'Two Words', '7',
  '\u2028', '\u2029', '\u0085', '\u00a0', '\u00ad', '\u200b', '\u202e', '\ufeff', '\u001b', '\u000c', '\ue007',
  'é', 'e\u0301', 'ß', 'İ', '²', '東京', 'שלום', '😀',
];

/** Each piece alone, then `count` mixes of them with any other Unicode. None is empty, or holds NUL or half a pair. */
export function hostileTexts(count, seed = 1) {
  const random = seeded(seed);
  const below = limit => Math.floor(random() * limit);
  function anyCharacter() {
    const code = 1 + below([0xff, 0xffff, 0x10ffff][below(3)]);
    return code >= 0xd800 && code <= 0xdfff ? '\ufffd' : String.fromCodePoint(code);
  }
  const mix = () => Array.from({ length: 2 + below(6) }, () => (below(5) ? PIECES[below(PIECES.length)] : anyCharacter())).join('');
  return [...PIECES, ...Array.from({ length: count }, mix)];
}

/** Text as a step's value that holds no variable, whatever it looks like. See docs/test-file.md. */
export const asValue = text => text.replace(/(\\*)\{\{/g, '$1$1\\{{');

/** A title of white space alone is no title. */
export const asTitle = text => (/\P{White_Space}/u.test(text) ? text : 'Untitled test');
