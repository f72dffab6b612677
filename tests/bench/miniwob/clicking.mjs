// Buttons, links, boxes to tick, tabs, menus and trees.
import { setTimeout as sleep } from 'node:timers/promises';
import { forEach, least } from './page.mjs';

/** Stands in for a model's vocabulary: the words of click-checkboxes-soft, one meaning to a line. */
const MEANINGS = `
  actual genuine real
  adore favor like love
  afraid fearful frightened panicked scared terrified
  aged archaic old
  amusing comical funny humorous laughable
  angry furious irritated mad
  answer reply response
  appetizing delectable delicious savory
  assassinate kill murder
  automobile automobiles car cars vehicle vehicles
  begin initiate launch start
  big enormous gigantic huge large
  brave courageous fearless
  bunnies bunny rabbit rabbits
  calm mild peaceful quiet serene
  camouflage conceal hide
  carve chop cut slice
  cease end finish halt stop
  cheerful delighted gleeful happy joyful
  chubby fat fleshy plump
  corrupt depraved evil immoral sinful wicked
  crimson red scarlet vermillion
  despise detest dislike hate loathe
  dull dumb stupid unwise
  erroneous incorrect mistaken wrong
  fire fires flame flames
  home homes house houses
  keep maintain preserve retain sustain
  little mini petite small tiny
  miserable sad sorrowful tragic unhappy
  odd peculiar strange unusual weird
  pig pork swine
  television televisions TV TVs
`.trim().split('\n').map(line => line.trim().split(' '));
const LINK = /^(clickable|link)$/;

const quoted = page => page.asked(/"(.*)"/)[0];

const nearest = (places, { x, y }) => least(places, place => Math.hypot(place.x - x, place.y - y)).item;

async function placesOf(page, items) {
  const places = [];
  for (const item of items) places.push({ item, ...(await page.inspect(item)).box });
  return places;
}

async function tick(page, names) {
  await page.batch(page.all('checkbox').filter(({ name }) => names.includes(name)).map(box => ['check', box, { value: 'true' }]));
  await page.submit();
}

/** Opens one tab or section after another, until the link shows. */
async function findLink(page) {
  for (const tab of page.all('tab')) {
    if (page.named(quoted(page), LINK).length > 0) break;
    if (tab.states.includes('selected')) continue;
    await page.click(tab);
    if (page.isOver) return;
    // A section slides open.
    await sleep(600);
    await page.look();
  }
  await page.click(page.find(quoted(page), LINK));
}

export const clicking = {
  'click-test': page => page.click(page.first('button')),
  ...forEach(['click-test-2', 'click-test-transfer'], page => page.click(page.asked(/button (\w+)/)[0])),
  ...forEach(['click-button', 'unicode-test'], page => page.click(page.find(quoted(page), 'button'))),
  'click-button-sequence': page => page.clickAll([page.find('ONE'), page.find('TWO')]),
  'click-dialog': page => page.click('Close'),
  'click-dialog-2': page => page.click(quoted(page) === 'x' ? 'Close' : quoted(page)),
  'click-tab': page => page.click(page.find(page.asked(/(Tab #\d+)/)[0], 'tab')),
  'focus-text': page => page.click(page.first('textbox')),
  'focus-text-2': page => page.click(page.all('textbox')[page.asked(/(\d)/)[0] - 1]),
  ...forEach(['click-link', 'click-collapsible-2', 'click-collapsible-2-nodelay'], findLink),
  ...forEach(['click-tab-2', 'click-tab-2-easy', 'click-tab-2-medium', 'click-tab-2-hard'], findLink),
  ...forEach(['click-checkboxes', 'click-checkboxes-large', 'click-checkboxes-transfer'], page => (
    tick(page, page.asked(/Select (.*) and click/)[0].split(', '))
  )),

  'click-checkboxes-soft'(page) {
    const words = page.asked(/similar to (.*) and click/)[0].split(', ');
    return tick(page, words.flatMap(word => MEANINGS.find(meaning => meaning.includes(word)) ?? word));
  },

  async 'click-option'(page) {
    await page.click(page.find(page.asked(/Select (.*) and click/)[0], 'radio'));
    await page.submit();
  },

  'click-widget'(page) {
    // The page's one-line fields have a type that no browser knows, which sets them apart from its text areas.
    return page.click(page.first(quoted(page) === 'textarea' ? 'textbox' : quoted(page)));
  },

  async 'button-delay'(page) {
    const waited = sleep(1000 * page.asked(/wait (\d+)/)[0]);
    await page.click('ONE');
    await waited;
    await page.click('TWO');
  },

  ...forEach(['click-collapsible', 'click-collapsible-nodelay'], async page => {
    await page.click(page.first('tab'));
    await page.submit();
  }),

  async 'click-menu'(page) {
    const path = page.asked(/Select (.*)/)[0].split('>');
    for (const name of path.slice(0, -1)) await page.act('hover', await page.expect(name, 'menuitem'));
    await page.click(await page.expect(path.at(-1), 'menuitem'));
  },

  async 'click-menu-2'(page) {
    const [label] = page.asked(/labeled "(.*)"/);
    await page.click('Menu');
    if (page.named(label).length === 0) await page.act('hover', page.find('Playback'));
    await page.click(await page.expect(label, 'menuitem'));
  },

  ...forEach(['click-pie', 'click-pie-nodelay'], async page => {
    await page.click('+');
    // The slices take a while to unfold.
    await sleep(2000);
    await page.click(quoted(page));
  }),

  async 'navigate-tree'(page) {
    const wanted = quoted(page);
    const tried = new Set();
    while (page.named(wanted).length === 0) {
      const expander = page.named(/hitarea/).find(({ ref }) => !tried.has(ref));
      if (!expander) throw new Error('no ref opens a folder');
      tried.add(expander.ref);
      await page.click(expander);
    }
    await page.click(page.named(wanted).at(-1));
  },

  'identify-shape'(page) {
    const KINDS = { Rectangle: /^hint: rect/, Circle: /^hint: circle/, Triangle: /^hint: polygon/, Letter: /^[a-z]$/i, Number: /^\d$/ };
    const kind = Object.keys(KINDS).find(name => page.named(KINDS[name]).length > 0);
    if (!kind) throw new Error('no ref for the figure');
    return page.click(kind);
  },

  async 'ascending-numbers'(page) {
    const [first, ...rest] = await placesOf(page, page.named(/^\d+$/).sort((a, b) => a.name - b.name));
    await page.click(first.item);
    // Blank squares now stand where the other numbers were.
    for (const place of rest) {
      const squares = await placesOf(page, page.named(/^hint: /));
      if (squares.length === 0) throw new Error('no ref for the squares that replace the numbers');
      await page.click(nearest(squares, place));
    }
  },

  async 'grid-coordinate'(page) {
    const [x, y] = page.asked(/\((-?\d),(-?\d)\)/).map(Number);
    const points = await placesOf(page, page.named(/^hint: /));
    if (points.length === 0) throw new Error('no ref for any point of the grid');
    const lines = axis => [...new Set(points.map(point => point[axis]))].sort((a, b) => a - b);
    await page.click(nearest(points, { x: lines('x')[2 + x], y: lines('y')[2 - y] }));
  },
};
