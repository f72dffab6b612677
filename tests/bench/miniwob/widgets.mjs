// Lists, date pickers, sliders, suggestions and a rich text editor.
import { FOCUS, forEach, least } from './page.mjs';

const MONTH = /^[A-Z][a-z]+ \d{4}$/;
const HUES = { red: [255, 0, 0], orange: [255, 165, 0], yellow: [255, 255, 0], green: [0, 128, 0], blue: [0, 100, 220], purple: [160, 32, 240] };

const times = (count, item) => Array(count).fill(item);

/** Picks the instruction's date from the calendar of a field. */
export async function pickDate(page, field) {
  const [month, day, year] = page.asked(/(\d+)\/(\d+)\/(\d+)/).map(Number);
  await page.click(field);
  for (;;) {
    const shown = new Date(`1 ${(await page.expect(MONTH)).name}`);
    const ahead = 12 * (year - shown.getFullYear()) + month - 1 - shown.getMonth();
    if (ahead === 0) break;
    await page.click(ahead > 0 ? 'Next' : 'Prev');
  }
  await page.click(page.find(String(day), 'link'));
}

/** Types into a field, and takes the first suggestion that fits. */
export async function pickSuggestion(page, field, typed, fitting) {
  await page.input(field, typed);
  await page.click(await page.expect(fitting, /^(listitem|clickable|option|text)$/));
}

export const escaped = text => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Moves each slider with the arrow keys, from the number that is shown after it. */
async function slide(page, values) {
  for (const [index, value] of values.entries()) {
    const handle = page.named(/slider-handle/)[index];
    const distance = value - page.following(handle).find(({ name }) => /^-?\d+$/.test(name)).name;
    const keys = times(Math.abs(distance), distance > 0 ? 'ArrowRight' : 'ArrowLeft');
    await page.batch(keys.map((key, pressed) => ['press', pressed === 0 ? handle : FOCUS, { value: key }]));
  }
}

async function pickColour(page, hue) {
  await page.click(/picker-label/);
  const swatches = [];
  for (const item of page.named(/picker-item.*primary/)) {
    const channels = (await page.inspect(item)).css.match(/background-color: rgb\((.*?)\)/)?.[1].split(', ');
    if (channels) swatches.push({ item, distance: Math.hypot(...channels.map((channel, index) => channel - HUES[hue][index])) });
  }
  await page.click(least(swatches, ({ distance }) => distance)?.item);
}

export const widgets = {
  async 'choose-list'(page) {
    await page.act('select', page.first('combobox'), { value: page.asked(/Select (.*) from/)[0] });
    await page.submit();
  },

  async 'click-scroll-list'(page) {
    await page.act('select', page.first('listbox'), { labels: page.asked(/Select (.*) from/)[0].split(', ') });
    await page.submit();
  },

  ...forEach(['choose-date', 'choose-date-easy', 'choose-date-medium', 'choose-date-nodelay'], async page => {
    await pickDate(page, page.first('textbox'));
    await page.submit();
  }),

  ...forEach(['use-autocomplete', 'use-autocomplete-nodelay'], async page => {
    const [start, end = ''] = page.asked(/starts with "(.*?)"(?: and ends with "(.*)")?/);
    await pickSuggestion(page, page.first('textbox'), start, new RegExp(`^(?=${escaped(start)}).*${escaped(end)}$`));
    await page.submit();
  }),

  ...forEach(['use-slider', 'use-slider-2'], async page => {
    await slide(page, page.query.match(/-?\d+/g));
    await page.submit();
  }),

  async 'use-spinner'(page) {
    const spinner = page.first('spinbutton');
    const distance = page.asked(/(-?\d+)/)[0] - spinner.value;
    await page.press(spinner, times(Math.abs(distance), distance > 0 ? 'ArrowUp' : 'ArrowDown'));
    await page.submit();
  },

  async 'form-sequence'(page) {
    const [value, box] = page.query.match(/-?\d+/g);
    await slide(page, [value]);
    await page.click(page.all('checkbox')[box - 1]);
    await page.submit();
  },

  async 'form-sequence-3'(page) {
    const [option, button] = page.asked(/Choose (.*) from.*"(.*)"/);
    await page.click(page.first('clickable'));
    await page.click(option);
    await page.click(button);
  },

  async 'text-editor'(page) {
    const editor = page.first('textbox');
    const word = page.query.match(/give the text (\S+) the/)?.[1];
    const [kind, style] = page.asked(/the (style|color) (\w+)/);
    await page.click(editor);
    if (word) {
      const start = ` ${editor.value} `.indexOf(` ${word} `);
      await page.press(FOCUS, ['Control+Home', ...times(start, 'ArrowRight'), ...times(word.length, 'Shift+ArrowRight')]);
    } else {
      await page.press(FOCUS, ['ControlOrMeta+a']);
    }
    await (kind === 'color' ? pickColour(page, style) : page.press(FOCUS, [`ControlOrMeta+${style[0]}`]));
    await page.submit();
  },
};
