// Small imitations of sites: mail, flights, a feed, a search engine, a shop and a phone book.
import { forEach, least } from './page.mjs';
import { escaped, pickDate, pickSuggestion } from './widgets.mjs';

const FEED_ICONS = ['Reply', 'Retweet', 'Like', 'Share'];

/** Who sent the mail that is meant and, if the instruction names a second person, who is to get it. */
function peopleIn(page) {
  const instruction = page.query.replace(/".*"/, '');
  const words = instruction.match(/[A-Z][\w-]*/g);
  const inInbox = words.filter(word => page.named(word).some(({ role }) => role !== 'heading'));
  const sender = inInbox.find(name => new RegExp(`(from|by|that) ${name}\\b|${name}'s`).test(instruction)) ?? inInbox[0];
  return { sender, recipient: inInbox.find(name => name !== sender) ?? instruction.match(/ to ([A-Z][\w-]*)/)?.[1] };
}

async function handleMail(page) {
  const { sender, recipient } = peopleIn(page);
  const reply = page.query.match(/"(.*)"/)?.[1];
  await page.click(page.find(sender ?? 'the sender'));
  if (reply) {
    await page.click('Reply');
    await page.input(page.first('textbox'), reply);
    await page.click(/send-reply/);
  } else if (recipient) {
    await page.click('Forward');
    await page.input(page.first('textbox'), recipient);
    await page.click(/send-forward/);
  } else {
    await page.click(/delete|trash|remove|rid of|throw|recycl|don't want|out of/i.test(page.query) ? /hint: trash/ : /hint: star/);
  }
}

/** Books the offer with the least or the greatest price or duration. */
async function bookOffer(page) {
  await page.expect(/\$\d+/, 'button');
  const durations = page.named(/\d+h \d+m/).map(({ name }) => name.match(/(\d+)h (\d+)m/));
  const offers = page.named(/\$\d+/, 'button').map((button, index) => (
    { button, price: Number(button.name.split('$')[1]), minutes: 60 * durations[index][1] + Number(durations[index][2]) }
  ));
  const measure = /shortest|longest/.test(page.query) ? 'minutes' : 'price';
  const sign = /longest|expensive/.test(page.query) ? -1 : 1;
  await page.click(least(offers, offer => sign * offer[measure]).button);
}

const postsBy = (page, user) => page.named(new RegExp(`${escaped(user)}( |$)`));

/** One of a post's icons, which comes before the next post. */
function iconOf(page, post, name) {
  const found = page.following(post).find(item => item.name.startsWith(`hint: ${name.toLowerCase()}`) || item.name.includes('@'));
  if (!found?.name.startsWith('hint: ')) throw new Error(`no ref for a post's ${name} icon`);
  return found;
}

export const apps = {
  ...forEach(
    ['', '-delete', '-forward', '-forward-nl', '-forward-nl-turk', '-important', '-nl-turk', '-noscroll', '-reply', '-star-reply']
      .map(variant => `email-inbox${variant}`),
    handleMail,
  ),

  'buy-ticket': bookOffer,

  ...forEach(['book-flight', 'book-flight-nodelay'], async page => {
    const places = page.asked(/from: (.*) to: (.*) on /);
    const fields = page.all('textbox');
    for (const [index, place] of places.entries()) await pickSuggestion(page, fields[index], place, new RegExp(escaped(place)));
    await pickDate(page, fields[2]);
    await page.click('Search');
    await bookOffer(page);
  }),

  async 'social-media'(page) {
    const [user, action] = page.asked(/user (\S+), click on the "(.*)"/);
    const [post] = postsBy(page, user);
    if (FEED_ICONS.includes(action)) return page.click(iconOf(page, post, action));
    await page.click(iconOf(page, post, 'more'));
    return page.click(new RegExp(`^${action}`));
  },

  ...forEach(['social-media-all', 'social-media-some'], async page => {
    const [action, count, user] = page.asked(/"(.*)" button on (\w+) posts? by (\S+)/);
    const posts = postsBy(page, user).slice(0, count === 'all' ? undefined : Number(count));
    await page.clickAll(posts.map(post => iconOf(page, post, action)));
    await page.submit();
  }),

  async 'search-engine'(page) {
    const [words, position] = page.asked(/enter "(.*?)".* (\d+)\w+ search result/);
    const results = () => page.named(/^[A-Z]/, 'link');
    await page.input(page.first('textbox'), words);
    await page.click('Search');
    let index = position - 1;
    while (index >= results().length) {
      index -= results().length;
      await page.click('>');
    }
    await page.click(results()[index]);
  },

  async 'phone-book'(page) {
    const [name, detail] = page.asked(/Find (.*) in the contact book and click on their (\w+)/);
    while (page.named(name, 'heading').length === 0) await page.click('>');
    await page.click(page.next(page.find(new RegExp(`^${detail}:`, 'i'))));
  },

  async 'order-food'(page) {
    const [, count, diet] = page.query.match(/Order (\d+) items that are (.*)/) ?? [];
    const dishes = diet ? Array(Number(count)).fill(diet) : page.asked(/item: (.*)/)[0].split(/, +/);
    for (const dish of dishes) {
      const plus = page.following(page.find(dish.trim())).find(({ name }) => name.endsWith('+'));
      // Where minus and plus are one text, plus is at its right end.
      const box = plus.name === '+' ? undefined : (await page.inspect(plus)).box;
      await page.click(plus, box && { offset: { x: box.width - 5, y: box.height / 2 } });
    }
    await page.click('Order!');
  },
};
