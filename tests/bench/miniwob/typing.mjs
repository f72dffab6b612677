// Reading a page, and filling in its fields.
import { FOCUS, forEach } from './page.mjs';

const COLOURS = {
  aqua: '00FFFF', black: '000000', blue: '0000FF', gold: 'FFD700', gray: '808080', green: '008000', lime: '00FF00',
  magenta: 'FF00FF', maroon: '800000', navy: '000080', olive: '808000', orange: 'FFA500', pink: 'FFC0CB',
  purple: '800080', red: 'FF0000', silver: 'C0C0C0', teal: '008080', white: 'FFFFFF', yellow: 'FFFF00',
};

const lettersOf = word => word.replace(/[^a-z]/gi, '');
const scrollToEnd = (page, item) => page.act('scroll', item, { x: 0, y: 100_000 });

async function logIn(page) {
  const [username, password] = page.asked(/"(.*)" and the password "(.*)"/);
  for (const [field, value] of [[page.first('textbox'), username], [page.first('password'), password]]) {
    await page.click(field);
    if (page.named('Cancel').length > 0) await page.click('Cancel');
    await page.input(field, value);
  }
  await page.click(page.first('button'));
}

async function searchMovies(page) {
  const [genre, director, year] = page.asked(/for (.*) movies directed by (.*) from year (\d+)/);
  const valueFor = label => (/Genre/.test(label) ? genre : /Director/.test(label) ? director : year);
  const labels = page.named(/Genre|Director|Year|Date/);
  await page.batch(page.all('textbox').map((field, index) => ['input', field, { value: valueFor(labels[index].name) }]));
  await page.click(/^(Submit|Search|Go!)$/);
}

export const typing = {
  ...forEach(['enter-text', 'enter-text-dynamic'], page => page.answer(page.asked(/"(.*)"/)[0])),
  ...forEach(['login-user', 'login-user-popup'], logIn),
  ...forEach(['multi-layouts', 'multi-orderings'], searchMovies),
  'find-word': page => page.answer(lettersOf(page.first('text').name.split(' ')[page.asked(/(\d+)/)[0] - 1])),
  'read-table': page => page.answer(page.next(page.find(page.asked(/value of (.*) into/)[0])).name),
  'text-transform': page => page.answer(page.first('text').name.replaceAll(' ', '')),

  async 'use-colorwheel'(page) {
    await page.input(page.first('textbox'), COLOURS[page.asked(/Select (\w+)/)[0]]);
    // The wheel covers the button, which the keyboard still reaches.
    await page.press(page.find('Submit'), ['Enter']);
  },

  ...forEach(['copy-paste', 'copy-paste-2'], async page => {
    const fields = page.all('textbox');
    const source = fields.filter(({ value }) => value)[(page.query.match(/\d/)?.[0] ?? 1) - 1];
    await page.input(fields.find(({ value }) => !value), source.value);
    await page.submit();
  }),

  'enter-text-2'(page) {
    const [text, letterCase] = page.asked(/"(.*)" in all (\w+)/);
    return page.answer(letterCase === 'upper' ? text.toUpperCase() : text.toLowerCase());
  },

  'enter-date'(page) {
    const [month, day, year] = page.asked(/(\d+)\/(\d+)\/(\d+)/);
    return page.answer(`${year}-${month}-${day}`);
  },

  'enter-time'(page) {
    const [hour, minute, half] = page.asked(/(\d+):(\d+)\s(AM|PM)/);
    return page.answer(`${String((hour % 12) + (half === 'PM' ? 12 : 0)).padStart(2, '0')}:${minute}`);
  },

  async 'enter-password'(page) {
    const [value] = page.asked(/"(.*)"/);
    await page.batch(page.all('password').map(field => ['input', field, { value }]));
    await page.submit();
  },

  async 'read-table-2'(page) {
    const fill = label => ['input', page.next(label), { value: page.next(page.find(label.name.slice(0, -1))).name }];
    await page.batch(page.named(/:$/).map(fill));
    await page.submit();
  },

  async 'form-sequence-2'(page) {
    const [radio, value, field] = page.asked(/(\d)\w+ radio.*"(.*)" into the (\d)/);
    await page.click(page.all('radio')[radio - 1]);
    await page.input(page.all('textbox')[field - 1], value);
    await page.submit();
  },

  'simple-arithmetic'(page) {
    const [a, operator, b] = page.find(/=/).name.split(' ');
    return page.answer({ '+': Number(a) + Number(b), '-': a - b, x: a * b }[operator]);
  },

  'simple-algebra'(page) {
    const [a, operator, b, , result] = page.find(/= \d/).name.split(' ');
    const known = Number(a === 'x' ? b : a);
    if (operator === '+') return page.answer(result - known);
    return page.answer(a === 'x' ? Number(result) + known : known - result);
  },

  async 'scroll-text'(page) {
    const { value } = await page.whole(page.first('textbox'));
    await page.answer(lettersOf(value.trim().split(' ').at(-1)));
  },

  async 'scroll-text-2'(page) {
    const area = page.first('textbox');
    await (page.query.includes('bottom') ? scrollToEnd(page, area) : page.act('scroll', area, { x: 0, y: 0 }));
    await page.submit();
  },

  async 'sign-agreement'(page) {
    if (page.query.includes('cancel button')) return page.click('Cancel');
    const [name, button] = page.asked(/"(.*)" then press "(.*)"/);
    await scrollToEnd(page, page.first('textbox'));
    await page.input(page.find('Name'), name);
    return page.click(button);
  },

  async terminal(page) {
    // The page reads keys, and empties its field at each.
    const run = command => page.press(FOCUS, [...command, 'Enter'].map(key => (key === ' ' ? 'Space' : key)));
    await page.click('terminal');
    await run('ls');
    const files = page.next(page.find(/\$ ls$/)).name.split(' ');
    const extension = page.query.match(/extension (\.\S+)/)?.[1];
    await run(`rm ${files.find(file => (extension ? file.endsWith(extension) : !file.includes('.')))}`);
  },
};
