// A ticket office for load and chaos tests. It refuses a request that repeats another session's token or id.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { outFolder } from './extension.mjs';

export const PASSWORD = 'plum "Tiger" & 88+';
const token = () => randomBytes(16).toString('hex');
const html = body => `<!doctype html><html lang="en"><meta charset="utf-8"><title>Tickets</title><link rel="stylesheet" href="/style.css">${body}`;

const script = (session, office) => `
  const say = text => document.querySelector('[role=status]').textContent = text;
  const xsrf = decodeURIComponent(document.cookie.match(/XSRF-TOKEN=([^;]+)/)[1]);
  async function call(method, path, headers, body) {
    const reply = await fetch(path, { method, headers: { 'content-type': 'application/json', ...headers }, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(reply.status);
    return reply.json();
  }
  const retried = ask => ${office.defects.includes('gives up') ? 'ask()' : 'ask().catch(() => new Promise(done => setTimeout(done, 200)).then(() => retried(ask)))'};
  document.querySelector('#book').onclick = async () => {
    fetch('${office.otherOrigin}/track', { mode: 'no-cors' });
    const { access } = await retried(() => call('POST', '/api/token', { 'x-xsrf-token': xsrf }, { key: '${session.key}' }));
    const authorization = 'Bearer ' + access.token;
    const { booking } = await call('POST', '/api/bookings', { authorization }, { guest: document.querySelector('#guest').value });
    await call('PUT', '/api/bookings/' + booking.id, { authorization }, { paid: true });
    say('Booked');
  };`;

/** Its defects: `collides` fails bookings that overlap, `queues` makes them wait for each other, and `gives up` never asks twice. */
export async function startTickets() {
  const office = { defects: [], bookings: [], photos: [], tokens: [] };
  const sessions = new Map();
  let [booking, queue] = [0, Promise.resolve()];

  async function book(session, { guest }) {
    const overlaps = booking++ > 0;
    await (office.defects.includes('queues') ? (queue = queue.then(() => sleep(700))) : sleep(50));
    booking--;
    if (overlaps && office.defects.includes('collides')) return 500;
    return { booking: { id: 1000 + office.bookings.push({ guest, session, paid: false }) } };
  }

  async function answer(request, response, session) {
    const [line, body, { headers }] = [`${request.method} ${request.url}`, await buffer(request), request];
    const form = () => new Response(body, { headers: { 'content-type': headers['content-type'] } }).formData();
    const csrf = `<input type="hidden" name="csrf" value="${session.csrf}">`;
    if (line === 'GET /login') {
      return html(`<form method="post">${csrf}<label>User <input name="user"></label>
        <label>Password <input name="password" type="password"></label><button>Log in</button></form>`);
    }
    if (line === 'POST /login') {
      const fields = await form();
      session.isIn = fields.get('csrf') === session.csrf && fields.get('user') === 'kim' && fields.get('password') === PASSWORD;
      response.setHeader('location', '/seats');
      return session.isIn ? 303 : 403;
    }
    if (!session.isIn) return 403;
    if (line === 'GET /seats') {
      return html(`<img src="/logo" alt=""><label>Guest <input id="guest"></label><button id="book">Book</button><p role="status"></p>
        <form method="post" action="/photo" enctype="multipart/form-data">${csrf}<label>Photo <input type="file" name="photo"></label>
        <button id="send">Send</button></form><script>${script(session, office)}</script>`);
    }
    if (line === 'POST /photo') {
      const fields = await form();
      if (fields.get('csrf') !== session.csrf) return 403;
      office.photos.push(Buffer.from(await fields.get('photo').arrayBuffer()));
      return html('<h1>Thank you</h1>');
    }
    if (line === 'POST /api/token') {
      return headers['x-xsrf-token'] === session.xsrf && JSON.parse(body).key === session.key ? { access: { token: session.bearer } } : 403;
    }
    if (headers.authorization !== `Bearer ${session.bearer}`) return 401;
    if (line === 'POST /api/bookings') return book(session, JSON.parse(body));
    const own = office.bookings[line.match(/^PUT \/api\/bookings\/(\d+)$/)?.[1] - 1001];
    return own?.session === session ? { paid: (own.paid = true) } : 404;
  }

  const server = http.createServer(async (request, response) => {
    const kind = { '/style.css': 'text/css', '/logo': 'image/png', '/favicon.ico': 'image/png', '/track': 'text/plain' }[request.url];
    if (kind) return response.writeHead(200, { 'content-type': kind }).end();
    let id = request.headers.cookie?.match(/visit=(\w+)/)?.[1];
    if (!sessions.has(id)) {
      const session = { csrf: token(), key: token(), bearer: token(), xsrf: `${token()}+/=` };
      sessions.set((id = token()), session);
      office.tokens.push(id, ...Object.values(session).map(value => value.slice(0, 32)));
      response.setHeader('set-cookie', [`visit=${id}; HttpOnly; Path=/`, `XSRF-TOKEN=${encodeURIComponent(session.xsrf)}; Path=/`]);
    }
    const reply = await answer(request, response, sessions.get(id)).catch(() => 400);
    if (typeof reply === 'number') return response.writeHead(reply).end();
    const isPage = typeof reply === 'string';
    response.writeHead(200, { 'content-type': isPage ? 'text/html' : 'application/json' }).end(isPage ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  return Object.assign(office, {
    origin: `http://127.0.0.1:${port}`,
    otherOrigin: `http://localhost:${port}`,
    reset: (...defects) => Object.assign(office, { defects, bookings: [], photos: [] }),
    close: () => server.close().closeAllConnections(),
  });
}

export const GUEST = 'Zoë "Z" ${x}';

export async function book(user) {
  await user.fill('[name=user]', 'kim');
  await user.fill('[name=password]', PASSWORD);
  await user.click('button');
  await user.fill('#guest', GUEST);
  await user.click('#book');
  await user.page.getByText('Booked').waitFor();
}

export const PHOTO = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff, 0x0d, 0x0a]);

export async function bookWithPhoto(user) {
  await book(user);
  const photo = path.join(outFolder(`photo-${process.pid}`), 'photo.png');
  fs.writeFileSync(photo, PHOTO);
  await user.upload('[name=photo]', photo);
  await user.click('#send');
  await user.page.getByText('Thank you').waitFor();
}

export const BOOKED = { path: '//p[@role="status"]', assertionType: 'equals', expected: 'Booked' };
