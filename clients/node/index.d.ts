/** What every function rejects with. `code` is one of those in docs/live.md. */
export class ReenactError extends Error {
  code: string;
  /** With `TEST_ALREADY_RUNNING`. */
  activeTest?: ActiveTest;
}

export type Outcome = 'passed' | 'failed' | 'aborted';

export interface TestOptions {
  testId: string;
  projectName?: string;
  testName?: string;
  version?: string;
  expectedTabs?: number;
  /** Milliseconds. */
  expectedDuration?: number;
  /** Whether `endTest` closes the test's tabs. Default: true. */
  autoCleanup?: boolean;
}

export interface ActiveTest {
  testId: string;
  projectName: string;
  testName: string;
  startTime: number;
  elapsedTime: number;
  tabsCreated: number[];
  expectedTabs: number;
}

export interface Ended {
  testId: string;
  cleanup: { tabsClosed: number[]; orphansDetected: number[]; cleanupSuccess: boolean };
  warning?: string;
}

export interface Page {
  tabId: number;
  url: string;
  title: string;
}

export interface OpenOptions {
  /** Bring its window to the front. */
  active?: boolean;
  captureConsole?: boolean;
  /** Milliseconds to stay after the page has loaded. */
  duration?: number;
  autoClose?: boolean;
}

export interface Opened {
  tabId: number;
  url: string;
  consoleLogs: { level: string; message: string; timestamp: number }[];
  tabClosed: boolean;
}

export interface Metadata {
  testId?: string;
  projectName?: string;
  testName?: string;
  version?: string;
  title: string;
  readyState: string;
  /** All of `window.testMetadata`. */
  custom?: Record<string, unknown>;
  /** The body's `data-*` attributes. */
  [name: string]: unknown;
}

export function startTest(test: TestOptions): Promise<{
  testId: string;
  status: 'started';
  timestamp: number;
  state: { activeTest: string; tabsCreated: number[]; startTime: number };
}>;
export function endTest(testId: string, outcome?: { result?: Outcome; message?: string }): Promise<Ended & { status: 'ended'; duration: number }>;
export function abortTest(testId: string, options?: { reason?: string }): Promise<Ended & { status: 'aborted' }>;
export function getTestStatus(): Promise<{
  activeTest: ActiveTest | null;
  history: { testId: string; result: Outcome; duration: number; timestamp: number }[];
}>;
export function verifyCleanup(options: { expectedClosedTabs: number[] }): Promise<{ verified: boolean; orphans: number[]; autoCleanedUp: boolean }>;
export function openUrl(url: string, options?: OpenOptions): Promise<Opened>;
export function reloadTab(tabId: number): Promise<{ tabId: number }>;
export function closeTab(tabId: number): Promise<{ tabId: number }>;
export function getPageMetadata(tabId: number): Promise<Page & { metadata: Metadata }>;
export function captureScreenshot(
  tabId: number,
  options?: { format?: 'png' | 'jpeg'; quality?: number },
): Promise<Page & { dataUrl: string; format: 'png' | 'jpeg'; timestamp: number }>;
/** While a dialog is open, there is that in place of the outline. */
export function snapshot(
  tabId?: number,
  options?: { within?: string; changesOnly?: boolean },
): Promise<Page & { outline?: string; dialog?: { type: string; message: string | null } }>;
/** Any other command or step, such as `call('click', { ref })`. */
export function call(name: string, args?: object): Promise<Record<string, unknown>>;
