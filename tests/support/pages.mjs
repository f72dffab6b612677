// Serves pages that a test makes up, on two origins.
import { once } from 'node:events';
import http from 'node:http';

export async function servePages() {
  const pages = new Map();
  const server = http.createServer((request, response) => {
    const page = pages.get(new URL(request.url, 'http://site').pathname);
    if (page === undefined) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(`<!doctype html><title>Page</title><body style="margin: 40px">${page}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return {
    origin: `http://127.0.0.1:${port}`,
    otherOrigin: `http://localhost:${port}`,
    /** Serves `html` at `path` from now on, and returns its address. */
    put(path, html) {
      pages.set(path, html);
      return `http://127.0.0.1:${port}${path}`;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
