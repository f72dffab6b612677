// Serves the tasks on loopback, and hears each page's own reward.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { text } from 'node:stream/consumers';

const TYPES = { '.html': 'text/html; charset=utf-8', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml', '.png': 'image/png' };

/** Runs in the page. It seeds the problem, lifts the time limit, hides the countdown and reports the reward. */
function judge(seed) {
  const { core } = window;
  const { startEpisodeReal, endEpisode } = core;
  core.startEpisodeReal = () => {
    Math.seedrandom(seed);
    core.EPISODE_MAX_TIME = 3_600_000;
    startEpisodeReal();
  };
  core.countdownTimer = () => {};
  core.endEpisode = (...given) => {
    const running = core.EP_TIMER !== null;
    endEpisode(...given);
    if (running) navigator.sendBeacon(`/reward${location.pathname}${location.search}`, String(window.WOB_RAW_REWARD_GLOBAL));
  };
  document.head.insertAdjacentHTML('beforeend', '<style>#reward-display, #click-canvas { display: none }</style>');
}

export async function serveTasks(folder) {
  const rewards = new Map();
  const server = createServer(async (request, response) => {
    const { pathname, search, searchParams } = new URL(request.url, 'http://127.0.0.1');
    if (pathname.startsWith('/reward/')) {
      const episode = pathname.slice('/reward'.length) + search;
      const reward = Number(await text(request));
      if (!rewards.has(episode)) rewards.set(episode, reward);
      return response.end();
    }
    const file = await readFile(join(folder, pathname)).catch(() => undefined);
    if (!file) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': TYPES[extname(pathname)] ?? 'application/octet-stream' });
    if (extname(pathname) !== '.html') return response.end(file);
    return response.end(`${file}<script>(${judge})('${Number(searchParams.get('seed'))}')</script>`);
  });
  await new Promise(resolve => server.listen(0, '127.0.0.1', resolve));
  const pathOf = (task, seed) => `/miniwob/${task}.html?seed=${seed}`;
  return {
    urlOf: (task, seed) => `http://127.0.0.1:${server.address().port}${pathOf(task, seed)}`,
    /** The raw reward of the page's first episode, or undefined while that runs. */
    rewardOf: (task, seed) => rewards.get(pathOf(task, seed)),
    close: () => server.close().closeAllConnections(),
  };
}
