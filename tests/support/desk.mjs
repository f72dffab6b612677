// An order desk whose data is never reset: it numbers its orders, guards against forged requests, and logs each change.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

export const PASSWORD = 'fig-Otter-27';
const markup = value => `${value}`.replace(/[&<>"']/g, character => `&#${character.charCodeAt(0)};`);
const page = (title, body) => `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>${title}</title><h1>${title}</h1>${body}`;

const LOGIN = '<form method="post"><label>User <input name="user"></label><label>Password <input name="password" type="password"></label><button>Log in</button></form>';
const BANNER = `<div id="banner" style="position:fixed;inset:0;background:#fff"><p>We have news.</p>
  <button onclick="banner.remove(); fetch('/api/seen', { method: 'POST' })">Got it</button></div>`;
const SURROUNDINGS = `<p id="facts"></p><p id="rate">no rate</p><button onclick="missing()">Break</button><a href="/report.csv">Report</a><script>
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const scheme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  facts.textContent = [navigator.language, (1234.5).toLocaleString(), timeZone, scheme, innerWidth, navigator.maxTouchPoints > 0, new Date().toLocaleDateString('sv')].join(' ');
  fetch('/api/rate?of=euro').then(answer => answer.json()).then(answer => (rate.textContent = answer.rate));
</script>`;

export async function serveDesk() {
  const desk = { orders: new Map([[1000, 'Alpha order']]), log: [], hasNews: false };
  let last = 1000;
  const create = name => (desk.orders.set(++last, name), desk.log.push(`create ${last} ${name}`), last);
  const row = ([id, name]) => `<tr><td><a href="/orders/${id}">#${id}</a><td>${markup(name)}<td><form method="post" action="/orders/${id}/cancel"><button>Cancel</button></form>`;
  const list = note => page('Orders', `${note}<form method="post" action="/orders"><label>Name <input name="name"></label><button>Create</button></form>
    <table><tr><th>Order<th>Name<th>Action${[...desk.orders].map(row).join('')}</table>${desk.hasNews ? BANNER : ''}`);

  const server = http.createServer(async (request, response) => {
    const [{ pathname, searchParams }, body] = [new URL(request.url, 'http://desk'), await text(request)];
    const [form, id] = [new URLSearchParams(body), Number(pathname.match(/\d+/))];
    const send = (content, status = 200, type = 'text/html') => response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(content);
    const json = (value, status) => send(JSON.stringify(value), status, 'application/json');
    const redirect = (location, more) => response.writeHead(303, { location, ...more }).end();
    const route = `${request.method} ${pathname.replace(/\d+/, 'N')}`;
    switch (route) {
      case 'GET /login': return send(page('Log in', LOGIN));
      case 'POST /login':
        if (form.get('password') !== PASSWORD) return send(page('Log in', LOGIN), 403);
        desk.log.push(`login ${form.get('user')}`);
        return redirect('/orders', { 'set-cookie': ['session=yes; HttpOnly; SameSite=Strict', 'token=t0ken; HttpOnly'] });
      case 'GET /surroundings': return send(page('Surroundings', `<p id="headers">${markup([request.headers['x-team'], request.headers.authorization])}</p>${SURROUNDINGS}`));
      case 'GET /api/rate': return json({ rate: 'the real rate' });
      case 'GET /report.csv': return response.writeHead(200, { 'content-disposition': 'attachment; filename="orders.csv"' }).end('id,name\n1000,Alpha order\n');
      case 'GET /away': return redirect(`http://localhost:${server.address().port}/api/rate`);
    }
    if (!request.headers.cookie?.includes('session=yes')) return send('Log in first.', 401);
    const isForged = request.headers['x-token'] !== 't0ken' || request.headers.origin !== `http://${request.headers.host}`;
    switch (route) {
      case 'GET /orders': return send(list(searchParams.has('made') ? `<p role="status">Order ${Number(searchParams.get('made'))} was created.</p>` : ''));
      case 'GET /orders/N': return desk.log.push(`view ${id}`), send(page('Order', `<p id="name" data-id="${id}">${markup(desk.orders.get(id))}</p>`));
      case 'POST /orders': return redirect(`/orders?made=${create(form.get('name'))}`);
      case 'POST /orders/N/cancel': return desk.log.push(`cancel ${id}`), desk.orders.delete(id), redirect('/orders');
      case 'POST /api/seen': return desk.log.push('seen'), (desk.hasNews = false), json({});
      case 'POST /api/orders': return isForged ? json({}, 403) : json({ order: { id: create(JSON.parse(body).name) } }, 201);
      case 'DELETE /api/orders/N': return isForged ? json({}, 403) : (desk.log.push(`delete ${id}`), json({}, desk.orders.delete(id) ? 200 : 404));
      default: return send('There is no such page.', 404);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(desk, {
    origin: `http://127.0.0.1:${server.address().port}`,
    /** The changes since the last call, with orders numbered from 1 and `$unique` as U. */
    changes() {
      const [lines, ids] = [desk.log.splice(0), []];
      const number = id => (id === '1000' ? id : ids.indexOf(id) + 1 || ids.push(id));
      return lines.map(line => line.replace(/\bu[0-9a-f]{9}\b/g, 'U').replace(/\b1\d{3}\b/g, number));
    },
    close: () => (server.closeAllConnections(), server.close()),
  });
}
