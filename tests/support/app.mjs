// An app whose answers a test makes up, and which notes every request that it gets.
import { once } from 'node:events';
import http from 'node:http';

/** Each route is a page's markup, or a function of the request that returns that or `{ status, headers, body }`. */
export async function serveApp(routes) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const { pathname } = new URL(request.url, 'http://app');
    const body = Buffer.concat(await request.toArray()).toString();
    if (pathname !== '/favicon.ico') requests.push({ method: request.method, path: pathname, body, cookie: request.headers.cookie });
    const route = routes[pathname] ?? { status: 404 };
    const made = typeof route === 'function' ? await route(request, body) : route;
    const answer = typeof made === 'string' ? { body: `<!doctype html><title>App</title>${made}` } : made;
    response.writeHead(answer.status ?? 200, { 'content-type': 'text/html; charset=utf-8', ...answer.headers }).end(answer.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    routes,
    origin: `http://127.0.0.1:${port}`,
    otherOrigin: `http://localhost:${port}`,
    /** The requests to a path since the last call for it. */
    take(path) {
      const taken = requests.filter(request => request.path === path);
      requests.splice(0, Infinity, ...requests.filter(request => request.path !== path));
      return taken;
    },
    close: () => server.close().closeAllConnections(),
  };
}

export const go = path => ({ action: 'navigate', path });
export const click = text => ({ action: 'click', path: `//button[.="${text}"]` });
export const says = (expected, path = '//p') => ({ action: 'assert', path, assertionType: 'equals', expected });
