// A small shop with a login, in which each security defect can be switched on.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

export const PASSWORD = 'plum-Tiger-88';
const escape = value => value.replace(/[&<>"']/g, c => `&#${c.charCodeAt(0)};`);

export async function startShop() {
  const shop = { defects: [], requests: [], extra: '', note: '' };
  const sessions = new Set();
  const has = defect => shop.defects.includes(defect);
  const pages = {
    'GET /login': () => `<h1>Log in</h1><form method="post"><label>User <input name="user"></label>
      <label>Password <input name="password" type="password"></label><button>Log in</button></form>`,
    'POST /login': (form, response) => {
      if (form.get('user') !== 'kim' || form.get('password') !== PASSWORD) {
        return `<p role="alert">No such user: ${has('reflects') ? form.get('user') : escape(form.get('user'))}</p>${pages['GET /login']()}`;
      }
      const session = randomUUID();
      sessions.add(session);
      response.writeHead(303, { location: '/order', 'set-cookie': `session=${session}; HttpOnly` });
    },
    'GET /order': () => `<h1>New order</h1><p>Tell us how many lamps you want.</p><script>localStorage.seen = 'yes'</script>
      <form method="post"><label>Amount <input name="amount" type="number" min="1" max="9" required></label>
      <label>Note <input name="note" maxlength="20" value="${has('attribute') ? shop.note.replace(/[<>]/g, '') : ''}"></label><button>Order</button></form>
      ${has('throws') ? '<script>document.forms[0].note.oninput = event => decodeURIComponent(event.target.value)</script>' : ''}${shop.extra}`,
    'POST /order': (form, response) => {
      if (has('crashes') && form.get('amount').startsWith('-')) response.statusCode = 500;
      shop.note = form.get('note');
      return '<h1>Thank you</h1><p role="status">Order 17 was placed</p><a href="/history">History</a>';
    },
    'GET /history': () => `<h1>Your orders</h1><p>Lamp, paid by card</p><p>${has('stores') ? shop.note : escape(shop.note)}</p>
      <a href="/order">Order again</a><a href="/logout">Log out</a>`,
    'GET /logout': (_, response) => void response.writeHead(303, { location: '/login', 'set-cookie': 'session=; Max-Age=0' }),
  };
  const server = http.createServer(async (request, response) => {
    const [path, body] = [request.url.split('?')[0], await text(request)];
    shop.requests.push({ host: request.headers.host, line: `${request.method} ${request.url}`, body });
    const page = pages[`${request.method} ${path}`];
    const isOpen = path === '/login' || (path === '/history' && has('open'));
    if (!page) return response.writeHead(404).end();
    if (!isOpen && !sessions.has(request.headers.cookie?.match(/session=([\w-]+)/)?.[1])) return response.writeHead(303, { location: '/login' }).end();
    response.setHeader('content-type', 'text/html; charset=utf-8');
    const html = page(new URLSearchParams(body), response);
    response.end(html && `<!doctype html><html lang="en"><title>Shop</title><nav>Lamp shop</nav><main>${html}</main>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return Object.assign(shop, {
    origin: `http://127.0.0.1:${port}`,
    otherOrigin: `http://localhost:${port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}

export async function logIn(user) {
  await user.fill('[name=user]', 'kim');
  await user.fill('[name=password]', PASSWORD);
  await user.click('button');
}

export async function order(user) {
  await user.fill('[name=amount]', '2');
  await user.fill('[name=note]', 'Blue');
  await user.click('button');
}
