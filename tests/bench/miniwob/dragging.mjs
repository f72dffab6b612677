// Dragging: to sort, move, resize, turn, select text and mark a span of time.
import { setTimeout as sleep } from 'node:timers/promises';
import { forEach, least } from './page.mjs';

const NUDGES = { left: { x: -15, y: 0 }, right: { x: 15, y: 0 }, up: { x: 0, y: -15 }, down: { x: 0, y: 15 } };
const GRID_PLACES = ['top left', 'top center', 'top right', 'center left', 'center', 'center right', 'bottom left', 'bottom center', 'bottom right'];
const MOST_TURNS = 30;

const dragOnto = (page, item, { ref }) => page.act('drag', item, { to: { ref } });

/** Drags the instruction's item to the index that `place` gives for its own index and the words after its name. */
async function reorder(page, place) {
  const [name, where] = page.asked(/Drag (\S+) (.*)\./);
  const items = page.named(/^[A-Z]/);
  const from = items.findIndex(item => item.name === name);
  const to = place(from, where, items.length);
  if (to < from) return dragOnto(page, items[from], items[to]);
  // A later item gives way only to what has passed its middle.
  const { box } = await page.inspect(items[to]);
  return page.act('drag', items[from], { to: { ref: items[to].ref }, to_offset: { x: 0.7 * box.width, y: 0.8 * box.height } });
}

export const dragging = {
  'drag-items': page => reorder(page, (from, where, count) => {
    const moves = { up: from - 1, down: from + 1, top: 0, bottom: count - 1 };
    return moves[where.match(/up|down|top|bottom/)?.[0]] ?? where.match(/\d+/)[0] - 1;
  }),

  'drag-items-grid': page => reorder(page, (from, where) => {
    const step = { up: -3, down: 3, left: -1, right: 1 }[where.split(' ')[0]];
    return step ? from + step : GRID_PLACES.indexOf(where.replace('to the ', ''));
  }),

  async 'drag-sort-numbers'(page) {
    const numbers = () => page.named(/^-?\d+$/);
    for (const index of numbers().keys()) {
      const rest = numbers().slice(index);
      const lowest = least(rest, ({ name }) => Number(name));
      if (lowest !== rest[0]) await dragOnto(page, lowest, rest[0]);
    }
    await page.submit();
  },

  async 'drag-box'(page) {
    await dragOnto(page, page.find('s'), page.find('L'));
    await page.submit();
  },

  ...forEach(['drag-circle', 'drag-single-shape'], async page => {
    await page.act('drag', page.find(/^hint: /), { to_offset: NUDGES[page.asked(/(left|right|up|down)/)[0]] });
    await page.submit();
  }),

  async 'drag-cube'(page) {
    const [side] = page.asked(/"(\d)"/);
    const isActive = async () => (await page.inspect(page.find(side))).css.includes('.active');
    for (let turn = 0; !(await isActive()); turn += 1) {
      if (turn === MOST_TURNS) throw new Error('the side never came to the front');
      // A drag anywhere on the page turns it.
      await page.act('drag', page.instruction, { to_offset: turn % 4 === 0 ? { x: 0, y: 40 } : { x: 60, y: 0 } });
      // The cube spins on for a moment.
      await sleep(900);
    }
    await page.submit();
  },

  async 'resize-textarea'(page) {
    const [dimension, change] = page.asked(/the (width|height) is (\w+)/);
    const distance = change === 'larger' ? 20 : -20;
    const corner = page.named(/resizable-handle/).at(-1);
    if (!corner) throw new Error('no ref for the handle that resizes');
    await page.act('drag', corner, { to_offset: dimension === 'width' ? { x: distance, y: 0 } : { x: 0, y: distance } });
    await page.submit();
  },

  ...forEach(['highlight-text', 'highlight-text-2'], async page => {
    const position = page.query.match(/\d/)?.[0] ?? 1;
    await page.click(page.all('text')[position - 1], { count: 3 });
    await page.submit();
  }),

  async 'daily-calendar'(page) {
    const [amount, unit, name, from] = page.asked(/a ([\d.]+) (\w+) event named "(.*)", between (\w+)/);
    const halfHours = unit === 'mins' ? amount / 30 : amount * 2;
    const labels = page.named(/^\d+[ap]m$/);
    const firstHour = labels.indexOf(page.find(from.toLowerCase()));
    const calendar = page.first('scrollable');
    const { box: frame } = await page.inspect(calendar);
    const { parent: hour } = await page.inspect(labels[firstHour]);
    const events = [];
    for (const event of page.named(/^[A-Z]/)) events.push((await page.inspect(event)).box);

    const slot = hour.height / 2;
    const length = (halfHours - 1) * slot;
    const isFree = top => events.every(({ y, height }) => top + length + 2 < y || top > y + height);
    const top = Array.from({ length: 9 - halfHours }, (_, index) => hour.y + (index + 0.5) * slot).find(isFree);
    const margin = 30;
    await page.act('scroll', calendar, { x: 0, y: Math.round(top - frame.y - margin) });
    await page.act('drag', calendar, { offset: { x: frame.width / 2, y: margin }, to_offset: { x: 10, y: length + 2 } });
    await page.input(await page.expect('Event name'), name);
    await page.click('Create');
  },
};
