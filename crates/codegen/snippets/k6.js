// The functions that a k6 export defines for itself. A k6 browser export takes `required` from here too.

/* global __ENV */
import { check, fail, sleep } from 'k6';
import encoding from 'k6/encoding';
import http from 'k6/http';
import { Counter } from 'k6/metrics';

const failedExtractions = new Counter('failed_extractions');

// --- required
function required(name) {
  if (__ENV[name] === undefined) throw new Error(`Set the environment variable ${name}.`);
  return __ENV[name];
}

// --- stop: fail, sleep
/** Ends this user's flow, since the rest depends on what failed. */
function stop(reason) {
  sleep(1);
  fail(reason);
}

// --- send: check, http, stop
/** Each hop of a redirect is a request of its own, so that its status is checked too. */
function send(name, status, method, url, headers = {}, body = null) {
  const responseCallback = http.expectedStatuses(status ?? { min: 200, max: 399 });
  const response = http.request(method, url, body, { headers, redirects: 0, responseCallback, tags: { name } });
  const isExpected = response.status === status || (status === null && response.status >= 200 && response.status < 400);
  if (!check(response, { [`${name} answers as recorded`]: () => isExpected })) stop(`${name} answered ${response.status}.`);
  return response;
}

// --- multipart: encoding
const boundary = '----k6FormBoundaryq7Zt0Wm3';

/** k6's own multipart form takes no name twice, and keeps no order. */
function multipart(fields) {
  const quoted = text => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const pieces = fields.flatMap(([name, content, file, type]) => {
    const about = file === undefined ? '' : `; filename=${quoted(file)}\r\nContent-Type: ${type}`;
    return [`--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${about}\r\n\r\n`, content, '\r\n'];
  });
  const bytes = [...pieces, `--${boundary}--\r\n`].map(piece => new Uint8Array(encoding.b64decode(encoding.b64encode(piece))));
  const body = new Uint8Array(bytes.reduce((length, piece) => length + piece.length, 0));
  bytes.reduce((at, piece) => (body.set(piece, at), at + piece.length), 0);
  return body.buffer;
}

// --- form
const form = fields => fields.map(field => field.map(encodeURIComponent).join('=')).join('&');

// --- inJson
const inJson = text => JSON.stringify(text).slice(1, -1);

// --- extract: stop
function extract(name, read) {
  let value;
  try {
    value = read();
  } catch {
    // The response is of another kind, which is as good as lacking the value.
  }
  if (value !== undefined && value !== null && value !== '') return String(value);
  failedExtractions.add(1);
  stop(`The response has no ${name}.`);
}
