// A site whose login checks the password, and that remembers every password it was sent.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

const FORM = `<form method="post" action="/login"><input name="username" aria-label="Username">
  <input name="password" type="password" aria-label="Password"><button>Log in</button></form>`;

/** A careless page: it puts the password into its address and its title, spelled by the function that the query names. */
const CARELESS = `<input name="password" type="password" aria-label="Password"><button onclick="
  const spell = { component: encodeURIComponent, twice: text => encodeURIComponent(encodeURIComponent(text)), escape, btoa: text => btoa(text) };
  location = '/shown?key=' + spell[location.search.slice(1)](this.previousSibling.value)">Log in</button>`;

export async function serveLogin(password) {
  const received = [];
  const server = http.createServer(async (request, response) => {
    const page = (body, status = 200) => response.writeHead(status, { 'content-type': 'text/html; charset=utf-8' })
      .end(`<!doctype html><title>Login</title><body style="margin: 40px">${body}`);
    if (request.url.startsWith('/careless')) return page(CARELESS);
    if (request.url.startsWith('/shown')) return page('<h1>Shown</h1><script>document.title = location.search</script>');
    if (request.method !== 'POST') return page(FORM);
    const given = new URLSearchParams(await text(request)).get('password');
    received.push(given);
    return given === password ? page('<h1>Welcome</h1>') : page('<h1>Wrong password</h1>', 401);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    password,
    /** The passwords that it has been sent since the last call. */
    take: () => received.splice(0),
    /** A test that logs in here, and passes only with the right password. */
    test: (title, more) => ({
      title,
      base_url: origin,
      variables: { PASSWORD: { secret: true } },
      steps: [
        { action: 'navigate', path: '/' },
        { action: 'input', path: '//input[@name="password"]', value: '{{PASSWORD}}' },
        { action: 'click', path: '//button' },
        { action: 'assert', path: '//h1', assertionType: 'equals', expected: 'Welcome' },
      ],
      ...more,
    }),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
