// Redesigns a live page. It runs in the page's own world, where the truth is out of the matcher's sight.

/** How likely each thing is to change, in a variant that changes such things. Every id and class changes. */
export const RATES = { wrappers: 0.3, reordered: 0.5, reworded: 0.3, deleted: 0.2 };

/** `data` selects the texts that are content, such as a user's name, and not labels. */
export function mutate({ kinds, seed, rates, data }) {
  let state = seed;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const memo = make => {
    const known = new Map();
    return key => known.get(key) ?? known.set(key, make(key)).get(key);
  };
  const roots = [document];
  for (const root of roots) roots.push(...[...root.querySelectorAll('*')].map(element => element.shadowRoot).filter(Boolean));
  const all = css => roots.flatMap(root => [...root.querySelectorAll(css)]).filter(element => !element.closest('head'));
  const some = (elements, rate) => elements.filter(() => random() < rate);

  const changes = {
    deleted() {
      // Half the time the whole row goes, as when a record is deleted.
      for (const target of some(window.targets, rates.deleted)) ((random() < 0.5 && target.closest('tbody tr, li')) || target).remove();
    },
    reworded() {
      const fresh = ['Proceed', 'Details', 'Manage', 'Overview', 'Entry', 'Setup', 'Browse', 'Option'];
      const ways = [text => `${text} now`, text => `Your ${text.toLowerCase()}`, () => `${fresh[Math.floor(random() * 8)]} ${fresh[Math.floor(random() * 8)].toLowerCase()}`];
      const reword = memo(text => (/\p{L}/u.test(text) && random() < rates.reworded ? ways[Math.floor(random() * 3)](text) : text));
      const labels = new Set([...all('label, legend, sl-button, sl-switch, sl-checkbox, sl-radio, sl-tab'), ...window.targets].filter(element => !element.closest(data)));
      const texts = new Set();
      for (const element of labels) {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(`option, textarea, ${data}`)) texts.add(walker.currentNode);
        for (const name of ['aria-label', 'title', 'placeholder', ...(element.matches('[type=submit]') ? ['value'] : [])]) {
          if (element.getAttribute(name)) element.setAttribute(name, reword(element.getAttribute(name)));
        }
      }
      for (const text of texts) text.data = text.data.replace(text.data.trim(), reword);
    },
    reordered() {
      for (const parent of some(all(':not(tr, select, svg, svg *):has(> * + *)'), rates.reordered)) {
        const alike = [...parent.children].filter(child => child.tagName === parent.lastElementChild.tagName && !child.matches('label, input, select'));
        const places = alike.map(child => parent.insertBefore(document.createComment(''), child));
        for (const place of places) place.replaceWith(...alike.splice(Math.floor(random() * alike.length), 1));
      }
    },
    wrappers() {
      const wrappable = all('div, a, button, input, select, textarea, ul, form, table, fieldset, p').filter(element => !element.slot && !element.closest('svg'));
      for (const element of some(wrappable, rates.wrappers)) {
        const wrapper = document.createElement(getComputedStyle(element).display.startsWith('inline') ? 'span' : 'div');
        wrapper.style.display = 'contents';
        element.replaceWith(wrapper);
        wrapper.append(element);
      }
    },
    regenerated() {
      const hashed = memo(() => `x${Array.from({ length: 3 }, () => Math.floor(random() * 10) + 'abcdef'[Math.floor(random() * 6)]).join('')}`);
      for (const name of ['id', 'class', 'for', 'aria-labelledby', 'aria-describedby', 'aria-controls', 'aria-owns']) {
        for (const element of all(`[${name}]`)) element.setAttribute(name, element.getAttribute(name).replace(/\S+/g, hashed));
      }
      // A build renames them in the style sheets too, so the page looks as it did.
      const restyle = rules => {
        for (const rule of rules) {
          if (rule.selectorText) rule.selectorText = rule.selectorText.replace(/"[^"]*"|([.#])([\w-]+)/g, (whole, mark, name) => (mark ? mark + hashed(name) : whole));
          restyle(rule.styleSheet?.cssRules ?? rule.cssRules ?? []);
        }
      };
      for (const sheet of new Set(roots.flatMap(root => [...root.styleSheets, ...root.adoptedStyleSheets]))) restyle(sheet.cssRules);
    },
  };
  for (const [kind, change] of Object.entries(changes)) if (kinds.includes(kind)) change();
}
