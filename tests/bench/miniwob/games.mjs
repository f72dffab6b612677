// Tasks in which each move depends on the page's answer to the last.
import { least } from './page.mjs';

const LINES = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];
/** How near the spot is, in pixels at most, for each of hot-cold's words. Any other word means further. */
const NEARNESS = [['HOT', 5], ['WARM', 10], ['COLD', 40]];

const hasWon = (board, mark) => LINES.some(line => line.every(index => board[index] === mark));
const freeCells = board => [...board.keys()].filter(index => !board[index]);

/** How likely X is to win by marking a cell, if O answers at random. */
function chanceAt(board, cell) {
  const marked = board.with(cell, 'x');
  if (hasWon(marked, 'x')) return 1;
  const answers = freeCells(marked).map(index => marked.with(index, 'o'));
  const best = next => (hasWon(next, 'o') ? 0 : Math.max(0, ...freeCells(next).map(index => chanceAt(next, index))));
  return answers.reduce((sum, next) => sum + best(next) / answers.length, 0);
}

export const games = {
  async 'guess-number'(page) {
    let [low, high] = [0, 9];
    while (!page.isOver) {
      const guess = Math.floor((low + high) / 2);
      await page.answer(guess);
      if (/higher/.test(page.text)) low = guess + 1;
      else high = guess - 1;
    }
  },

  async 'generate-number'(page) {
    const [rule, bound] = page.asked(/(less|greater|odd|even)\D*(\d*)/);
    const fits = { less: n => n < bound, greater: n => n > bound, odd: n => n % 2 === 1, even: n => n % 2 === 0 }[rule];
    do await page.click('Generate');
    while (!fits(Number(page.find(/^\d+$/).name)));
    await page.submit();
  },

  async 'odd-or-even'(page) {
    await page.clickAll(page.named(/^-?\d+$/).map(({ name }, row) => page.named(name % 2 === 0 ? 'Even' : 'Odd')[row]));
    await page.submit();
  },

  async 'find-greatest'(page) {
    const cards = () => page.items.filter(({ role }) => role !== 'button');
    const values = [];
    for (const index of cards().keys()) {
      await page.click(cards()[index]);
      values.push(Number(page.find(/^\d+$/).name));
    }
    await page.click(cards()[values.indexOf(Math.max(...values))]);
    await page.submit();
  },

  async 'stock-market'(page) {
    const limit = Number(page.asked(/\$(\d+\.\d+)/)[0]);
    const price = () => Number(page.text.match(/\$(\d+\.\d+)/)?.[1] ?? Infinity);
    // The price moves ten times a second, so a margin is wanted for as long as one can be hoped for.
    const start = Date.now();
    while (price() > limit - (Date.now() - start < 6000 ? 3 : 0)) await page.look();
    await page.click('Buy');
  },

  async 'tic-tac-toe'(page) {
    while (!page.isOver) {
      const cells = page.named(/^hint: (ttt-\d|mark-[xo])/);
      if (cells.length !== 9) throw new Error(`refs for ${cells.length} of the 9 cells`);
      const board = cells.map(({ name }) => name.match(/mark-([xo])/)?.[1]);
      await page.click(cells[least(freeCells(board), cell => -chanceAt(board, cell))]);
    }
  },

  async 'hot-cold'(page) {
    const area = page.find(/^hint: /);
    const { box } = await page.inspect(area);
    const wordAt = (spot, probe) => NEARNESS.find(([, reach]) => Math.hypot(spot.x - probe.x, spot.y - probe.y) < reach)?.[0];
    let spots = Array.from({ length: box.width * box.height }, (_, index) => ({ x: index % box.width, y: Math.floor(index / box.width) }));
    while (spots.length > 0) {
      const offset = spots[Math.floor(spots.length / 2)];
      await page.act('hover', area, { offset });
      const word = NEARNESS.find(([name]) => page.named(name).length > 0)?.[0];
      if (word === 'HOT') return page.click(area, { offset });
      spots = spots.filter(spot => wordAt(spot, offset) === word);
    }
    throw new Error('hovering at offsets did not find the spot');
  },
};
