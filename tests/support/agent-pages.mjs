// Serves fixtures/agent, with a coupon that fails and a shipping quote that is slow, and pages that a test makes up.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';

const FOLDER = new URL('../../fixtures/agent/', import.meta.url);

export async function serveAgentPages() {
  const pages = new Map(fs.readdirSync(FOLDER).map(name => [`/${name.slice(0, 2)}`, fs.readFileSync(new URL(name, FOLDER))]));
  const heard = [];
  const server = http.createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://site');
    if (pathname === '/api/coupon') return response.writeHead(500).end();
    if (pathname === '/api/shipping') return setTimeout(() => response.end('{}'), 4000).unref();
    if (pathname === '/heard') return response.end(`${heard.push(searchParams.get('what'))}`);
    response.writeHead(pages.has(pathname) ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' }).end(pages.get(pathname) ?? 'Not found');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    put: (path, html) => pages.set(path, `<!doctype html><title>Page</title>${html}`) && path,
    /** What pages have sent to /heard since the last call. */
    take: () => heard.splice(0),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
