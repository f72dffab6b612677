// What a Playwright Test export defines for variables, conditions, requests and downloads.
import { expect, type BrowserContext, type Download, type Locator, type Page, type Request } from '@playwright/test';
import { readFile } from 'node:fs/promises';

// --- runOf: BrowserContext, Download, newUuid, Page, Request
type Run = {
  unique: string;
  downloads: Download[];
  exceptions: Error[];
  requests: Map<Request, number>;
  headersFor: (address: string) => Record<string, string>;
};

/** What a test and its flows share. The first call starts to watch the pages. */
function runOf(page: Page): Run {
  const context: BrowserContext & { run?: Run } = page.context();
  if (context.run) return context.run;
  const unique = `u${newUuid().replaceAll('-', '').slice(0, 9)}`;
  const run: Run = { unique, downloads: [], exceptions: [], requests: new Map(), headersFor: () => ({}) };
  const watch = (tab: Page) => tab.on('download', download => run.downloads.push(download));
  context.pages().forEach(watch);
  context.on('page', watch);
  context.on('weberror', thrown => run.exceptions.push(thrown.error()));
  context.on('request', request => run.requests.set(request, Date.now()));
  context.on('requestfinished', request => run.requests.delete(request));
  context.on('requestfailed', request => run.requests.delete(request));
  return (context.run = run);
}

// --- newUuid
function newUuid(): string {
  return crypto.randomUUID();
}

// --- today: Page
/** By the page's clock and time zone. */
async function today(page: Page, days: number, format: string): Promise<string> {
  const [year, month, day] = await page.evaluate(days => {
    const date = new Date();
    date.setDate(date.getDate() + days);
    return [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  }, days);
  const parts: Record<string, number> = { YYYY: year, YY: year % 100, MM: month, M: month, DD: day, D: day };
  return format.replace(/Y+|M+|D+/g, part => String(parts[part]).padStart(part.length, '0'));
}

// --- asText
function asText(value: unknown): string {
  if (value === undefined) throw new Error('No step has stored this variable.');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

// --- pathSegment
function pathSegment(text: string): string {
  if (text === '.' || text === '..') throw new Error(`"${text}" would lead to another address.`);
  return encodeURIComponent(text);
}

// --- xpathString
/** XPath has no escapes. */
function xpathString(text: string): string {
  return text.includes('"') ? `concat("${text.replaceAll('"', `", '"', "`)}")` : `"${text}"`;
}

// --- cssText
function cssText(text: string): string {
  return text.replace(/[^a-zA-Z0-9]/gu, character => `\\${character.codePointAt(0)!.toString(16)} `);
}

// --- patternText
function patternText(text: string): string {
  return text.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&');
}

// --- jsonText
function jsonText(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

// --- jsonValue: asText
function jsonValue(value: unknown): string {
  const isBare = typeof value !== 'string' || /^(-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?|true|false)$/.test(value);
  return isBare ? asText(value) : JSON.stringify(value);
}

// --- fits
function fits(text: string, expected: string | RegExp): boolean {
  return typeof expected === 'string' ? text === expected : expected.test(text);
}

// --- take
/** The pattern's first group, or all of its match. */
function take(text: string, pattern: RegExp): string {
  const match = text.match(pattern);
  const taken = match?.[Math.min(1, match.length - 1)];
  if (taken === undefined) throw new Error(`The pattern ${pattern} finds nothing in "${text}".`);
  return taken;
}

// --- settled: Page, runOf
/** Waits for the requests that are under way, but not for later ones: the page may poll. */
async function settled(page: Page): Promise<void> {
  const began = Date.now();
  const isAwaited = (since: number) => since - began < 400 && Date.now() - since < 5000;
  for (let busyAt = began; Date.now() - busyAt < 400; await page.waitForTimeout(50)) {
    await page.waitForLoadState();
    if ([...runOf(page).requests.values()].some(isAwaited)) busyAt = Date.now();
  }
}

// --- isPresent: Locator, Page, settled
async function isPresent(page: Page, element: Locator): Promise<boolean> {
  const shown = element.filter({ visible: true });
  if (!(await shown.count())) await settled(page);
  return (await shown.count()) > 0;
}

// --- holds: Page, settled
async function holds(page: Page, assertion: () => Promise<void>): Promise<boolean> {
  await settled(page);
  try {
    await assertion();
    return true;
  } catch (error) {
    if (!(error instanceof Error && 'matcherResult' in error) || error.message.includes('strict mode violation')) throw error;
    return false;
  }
}

// --- shownText: Locator
async function shownText(element: Locator): Promise<string> {
  return (await element.innerText()).replace(/\s+/g, ' ').trim();
}

// --- readPage: expect, Page, settled, take
/** Waits for a text in which the pattern finds something. One that is empty counts only once the page has settled. */
async function readPage(page: Page, read: () => Promise<string | null>, pattern?: RegExp): Promise<string> {
  if (!(await read())) await settled(page);
  let value = '';
  await expect(async () => {
    const text = await read();
    if (text === null) throw new Error('The element has no such attribute.');
    value = pattern ? take(text, pattern) : text;
  }).toPass({ timeout: 10_000 });
  return value;
}

// --- rounds
function rounds(times: string): number {
  if (!/^\s*\d+(\.0*)?\s*$/.test(times) || Number(times) > 1000) throw new Error(`"${times}" is no number of times up to 1,000.`);
  return Number(times);
}

// --- items
function items(list: unknown): unknown[] {
  const all: unknown = typeof list === 'string' ? JSON.parse(list) : list;
  if (!Array.isArray(all) || all.length > 1000) throw new Error('The variable holds no list of at most 1,000 items.');
  return all;
}

// --- untilTheLimit
function* untilTheLimit(): Generator<number> {
  for (let round = 0; round <= 1000; round++) yield round;
  throw new Error('After 1,000 rounds, the loop has not ended.');
}

// --- runScript: Page
async function runScript(page: Page, source: string, values: unknown[]): Promise<unknown> {
  if (values.includes(undefined)) throw new Error('No step has stored a variable of this script.');
  return (await page.evaluate(`(${source})(JSON.parse(${JSON.stringify(JSON.stringify(values))}))`)) ?? null;
}

// --- cookie: Page
async function cookie(page: Page, address: string, name: string): Promise<string> {
  const found = (await page.context().cookies(address)).find(own => own.name === name);
  if (!found) throw new Error(`The browser has no cookie ${name} for that address.`);
  return found.value;
}

// --- Exchange
type Exchange = { method?: string; headers?: Record<string, string>; body?: string; status?: number };

// --- send: Exchange, Page, runOf
/** Sends a request as a page of its origin would, and returns the text of the answer. */
async function send(page: Page, address: string, { method = 'GET', headers, body, status }: Exchange = {}): Promise<string> {
  const { origin } = new URL(address);
  const all = new Headers({ Origin: origin, Referer: `${origin}/`, ...runOf(page).headersFor(address) });
  Object.entries(headers ?? {}).forEach(([name, value]) => all.set(name, value));
  const data = body === undefined ? undefined : Buffer.from(body);
  const answer = await page.request.fetch(address, { method, headers: Object.fromEntries(all), data });
  if (status ? answer.status() !== status : !answer.ok()) {
    throw new Error(`${method} was answered with status ${answer.status()}, not ${status ?? '2xx'}.`);
  }
  return answer.text();
}

// --- valueAt
function valueAt(json: string, pointer: string): unknown {
  const names = pointer.split('/').slice(1).map(name => name.replaceAll('~1', '/').replaceAll('~0', '~'));
  const value = names.reduce((holder, name) => holder?.[name], JSON.parse(json));
  if (value === undefined || value === null) throw new Error(`The answer has nothing at ${pointer}.`);
  return value;
}

// --- mock: Exchange, Page, patternText
/** A `*` in the address stands for any text. Without a query of its own, it takes any. */
async function mock(page: Page, address: string, { method, headers, body = '', status = 200 }: Exchange = {}): Promise<void> {
  const pattern = new RegExp(`^${address.split('*').map(patternText).join('.*')}$`);
  await page.context().route(
    url => pattern.test(address.includes('?') ? url.href : url.origin + url.pathname),
    route => (method && method !== route.request().method() ? route.fallback() : route.fulfill({ status, headers, body })),
  );
}

// --- basicAuth
function basicAuth(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

// --- addHeaders: Page, runOf
/** No other site gets them. */
async function addHeaders(page: Page, site: string, headers: Record<string, string>): Promise<void> {
  const isOwn = (address: string | URL) => new URL(address).origin === new URL(site).origin;
  runOf(page).headersFor = address => (isOwn(address) ? headers : {});
  await page.context().route(isOwn, route => route.fallback({ headers: { ...route.request().headers(), ...headers } }));
}

// --- startClock: Page
async function startClock(page: Page, milliseconds: number): Promise<void> {
  await page.clock.setSystemTime(milliseconds);
}

// --- hasDownloaded: fits, Page, readFile, runOf
async function hasDownloaded(page: Page, name: string | RegExp | null, text: string | null): Promise<boolean> {
  const last = runOf(page).downloads.at(-1);
  if (!last || (await last.failure()) || (name !== null && !fits(last.suggestedFilename(), name))) return false;
  return text === null || (await readFile(await last.path(), 'utf8')).includes(text);
}

// --- expectNoExceptions: expect, Page, runOf
function expectNoExceptions(page: Page): void {
  expect(runOf(page).exceptions.map(String), "The page's uncaught exceptions").toEqual([]);
}
