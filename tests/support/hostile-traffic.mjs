// Hostile text in every part of a request, sent to a server that notes what arrives.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { asValue, hostileTexts } from './hostile.mjs';

export const TEXTS = hostileTexts(40);

/** A test that has this text as its title, its intent, a label, a typed value and a form field. */
export const testOf = text => ({
  title: text,
  intent: text,
  steps: [{ action: 'input', value: asValue(text), target: { locators: [{ by: 'label', text }] } }],
  traffic: [{ method: 'POST', url: '/', body: { form: [{ name: asValue(text), value: asValue(text) }] } }],
});

/** Each text goes as itself, and as the default of a variable. */
function sending(text, at) {
  const [literal, variable] = [asValue(text), `{{TEXT_${at}}}`];
  const post = (type, body) => ({ method: 'POST', url: `/${at}?text=${variable}`, headers: type ? { 'content-type': type } : {}, body });
  return [
    post(null, { form: [{ name: `a${literal}`, value: literal }, { name: 'b', value: variable }] }),
    post('application/json', { json: `[${asValue(JSON.stringify(text))},"${variable}"]` }),
    post('text/plain', { text: `${variable}.${literal}` }),
  ];
}

export async function startEcho() {
  const seen = [];
  const server = http.createServer(async (request, response) => {
    const body = (await buffer(request)).toString();
    const read = { 'application/x-www-form-urlencoded': () => [...new URLSearchParams(body)], 'application/json': () => JSON.parse(body) };
    const content = await Promise.resolve().then(read[request.headers['content-type'].split(';')[0]] ?? (() => body)).catch(() => body);
    seen.push([new URL(request.url, 'http://echo').searchParams.get('text'), content]);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    seen,
    expected: TEXTS.flatMap(text => [[[`a${text}`, text], ['b', text]], [text, text], `${text}.${text}`].map(content => [text, content])),
    test: {
      title: TEXTS.join(''),
      base_url: `http://127.0.0.1:${server.address().port}`,
      steps: [],
      variables: Object.fromEntries(TEXTS.map((text, at) => [`TEXT_${at}`, { default: text }])),
      traffic: TEXTS.flatMap(sending),
      load_profile: { p95_ms: 60_000 },
    },
    close: () => server.close().closeAllConnections(),
  };
}
