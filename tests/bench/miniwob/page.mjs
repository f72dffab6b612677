// All that a solver has: the outline of one tab as a list of items, and steps on their refs.
import { setTimeout as sleep } from 'node:timers/promises';

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const ITEM = new RegExp(
  String.raw`(?:(?<role>[a-z]+) )?(?:(?<name>${QUOTED}) )?\[ref=(?<ref>\w+)\](?<states>(?: \([^)]*\))*)(?: = (?<value>${QUOTED}))?`,
  'g',
);
const BOX = /at (-?\d+), (-?\d+), size (\d+) by (\d+)/g;
const PATIENCE_MS = 4000;
const LONGEST_EPISODE_MS = 90_000;

function parseOutline(outline) {
  return [...outline.matchAll(ITEM)].map(({ groups: { role = 'text', name = '""', ref, states, value = '""' } }) => (
    { role, name: JSON.parse(name), ref, states, value: JSON.parse(value) }
  ));
}

const fits = (text, wanted) => wanted === undefined || (wanted instanceof RegExp ? wanted.test(text) : text === wanted);

/** The item for which `measure` is least. */
export const least = (items, measure) => items.toSorted((a, b) => measure(a) - measure(b))[0];

export class Page {
  /** The item that sets the task. */
  instruction;
  /** The latest outline without the instruction, each item as `{ role, name, ref, states, value }`. */
  items = [];
  /** What the solver used besides refs: `inspect`, `offset`. */
  aids = new Set();
  #mcp;
  #traces;
  #tabId;
  #deadline = Date.now() + LONGEST_EPISODE_MS;

  constructor(mcp, traces) {
    this.#mcp = mcp;
    this.#traces = traces;
  }

  async #call(tool, args) {
    if (Date.now() > this.#deadline) throw new Error('out of time');
    const { content, isError } = await this.#mcp.call(tool, { ...args, tabId: this.#tabId });
    const answer = content.map(block => block.text ?? '').join('\n');
    if (this.#traces) console.log(`> ${tool} ${JSON.stringify(args)}\n${answer}`);
    if (isError) throw new Error(`${args.action ?? tool}: ${answer}`);
    return answer;
  }

  async start(url) {
    const answer = await this.#call('tabs', { action: 'open', url });
    this.#tabId = JSON.parse(answer.split('\n')[0]).tabId;
    this.items = parseOutline(answer);
    await this.click('START');
    this.instruction = this.items.shift();
  }

  async close() {
    if (this.#tabId !== undefined) await this.#mcp.call('tabs', { action: 'close', tabId: this.#tabId });
  }

  get query() {
    return this.instruction.name;
  }

  /** The groups of a pattern in the instruction. */
  asked(pattern) {
    const found = this.query.match(pattern);
    if (!found) throw new Error(`the instruction does not say ${pattern}: ${this.query}`);
    return found.slice(1);
  }

  async look() {
    this.items = parseOutline(await this.#call('snapshot', {})).filter(({ ref }) => ref !== this.instruction?.ref);
  }

  /** One item as a snapshot of it alone gives it, with a long value in full. */
  async whole({ ref }) {
    return parseOutline(await this.#call('snapshot', { within: ref }))[0];
  }

  /** Each of `name` and `role` is a string, a pattern or undefined for any. */
  named(name, role) {
    return this.items.filter(item => fits(item.name, name) && fits(item.role, role));
  }

  all(role) {
    return this.named(undefined, role);
  }

  find(name, role) {
    const [item] = this.named(name, role);
    if (!item) throw new Error(`no ref for ${[role, name].filter(Boolean).join(' ')}`);
    return item;
  }

  first(role) {
    return this.find(undefined, role);
  }

  /** Like `find`, for an item that may be yet to appear. */
  async expect(name, role) {
    const deadline = Date.now() + PATIENCE_MS;
    while (this.named(name, role).length === 0 && Date.now() < deadline) {
      await sleep(100);
      await this.look();
    }
    return this.find(name, role);
  }

  following(item) {
    return this.items.slice(this.items.findIndex(({ ref }) => ref === item.ref) + 1);
  }

  next(item) {
    return this.following(item)[0];
  }

  /** Whether the episode has ended, for better or worse. */
  get isOver() {
    return this.named('START').length > 0;
  }

  /** The text after the instruction. */
  get text() {
    return this.items.map(({ name }) => name).join('\n');
  }

  /** An item's box, its parent's box, and the line with its CSS. */
  async inspect({ ref }) {
    this.aids.add('inspect');
    const answer = await this.#call('inspect', { what: 'style', ref });
    const [box, parent] = [...answer.matchAll(BOX)].map(found => {
      const [x, y, width, height] = found.slice(1).map(Number);
      return { x, y, width, height };
    });
    return { box, parent, css: answer.split('\n').find(line => line.includes(' { ')) };
  }

  /** Takes steps, each `[action, item, fields]`, and reads the outline again. */
  async batch(given) {
    const steps = given.map(([action, item, fields = {}]) => {
      if (!item) throw new Error(`no ref to ${action}`);
      if (fields.offset || fields.to_offset) this.aids.add('offset');
      return { action, ref: item.ref, timeoutMs: PATIENCE_MS, ...fields };
    });
    if (steps.length > 0) await this.#call('act', { ...(steps.length === 1 ? steps[0] : { steps }), settle: false });
    await this.look();
  }

  act(action, item, fields) {
    return this.batch([[action, item, fields]]);
  }

  /** `target` is an item, or the name of one. */
  async click(target, fields) {
    await this.act('click', typeof target === 'string' || target instanceof RegExp ? await this.expect(target) : target, fields);
  }

  clickAll(items) {
    return this.batch(items.map(item => ['click', item]));
  }

  input(item, value) {
    return this.act('input', item, { value: String(value) });
  }

  press(item, keys) {
    return this.batch(keys.map(value => ['press', item, { value }]));
  }

  submit() {
    return this.click(this.find(/^submit$/i, 'button'));
  }

  /** Fills in the last field, and submits. */
  async answer(value) {
    await this.input(this.all(/^(textbox|spinbutton|date|time)$/).at(-1), value);
    await this.submit();
  }
}

/** Stands for an item in a step that goes to whatever has the focus. */
export const FOCUS = {};

/** One solver under several names. */
export const forEach = (tasks, solver) => Object.fromEntries(tasks.map(task => [task, solver]));
