// A real Mosquitto on loopback, and an agent made of its own mosquitto_pub and mosquitto_sub.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { X509Certificate, createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { eventually } from './extension.mjs';

export const [USER, PASSWORD] = ['tester', 'broker-Pass-7'];
const ROOT = 'robotcorder/browser/';

export async function freePort() {
  const probe = net.createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await new Promise(resolve => probe.close(resolve));
  return port;
}

const listens = port => new Promise(resolve => {
  const socket = net.connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy()))).on('error', () => resolve(false));
});

/** Starts a proxy in which `relay` joins each client to its connection to `port`. Returns the proxy's address. */
async function proxyTo(port, relay) {
  const proxy = net.createServer(client => {
    const server = net.connect(port, '127.0.0.1');
    for (const [one, other] of [[client, server], [server, client]]) one.on('error', () => {}).on('close', () => other.destroy());
    relay(client, server);
  }).unref();
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `ws://127.0.0.1:${proxy.address().port}`;
}

/** Passes a WebSocket on, and cuts it when the client sends a frame of over `limit` bytes. */
function strictly(port, limit) {
  return proxyTo(port, (client, server) => {
    let unread;
    server.pipe(client);
    client.on('data', chunk => {
      // The first chunk is the HTTP request.
      if (!unread) server.write(chunk);
      unread = Buffer.concat(unread ? [unread, chunk] : []);
      while (unread.length >= 6) {
        const short = unread[1] & 0x7f;
        const size = short < 126 ? 6 + short : short === 126 ? 8 + unread.readUInt16BE(2) : Infinity;
        if (size > limit) return client.destroy();
        if (size > unread.length) return;
        server.write(unread.subarray(0, size));
        unread = unread.subarray(size);
      }
    });
  });
}

/** Passes a WebSocket on, and says "quota exceeded" in the first PUBACK after the client has sent `limit` bytes. */
function withQuota(port, limit) {
  const [BINARY_FRAME, PUBACK, QUOTA_EXCEEDED] = [0x82, 0x40, 0x97];
  let hasRefused = false;
  return proxyTo(port, (client, server) => {
    client.pipe(server);
    server.on('data', chunk => {
      if (hasRefused || client.bytesRead < limit || chunk[0] !== BINARY_FRAME || chunk[2] !== PUBACK) return client.write(chunk);
      hasRefused = true;
      client.write(Buffer.concat([Buffer.from([BINARY_FRAME, 5, PUBACK, 3, chunk[4], chunk[5], QUOTA_EXCEEDED]), chunk.subarray(2 + chunk[1])]));
    });
  });
}

/** `more` and `forWebSockets` have further lines for its configuration, and `others` further logins, with the same password. */
export async function startMosquitto(more = '', others = [], forWebSockets = '') {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'reenact-mosquitto-'));
  const file = name => path.join(folder, name);
  const [port, ws, wss] = [await freePort(), await freePort(), await freePort()];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE';
  execFileSync('openssl', [...request.split(' '), '-keyout', file('key.pem'), '-out', file('cert.pem')], { stdio: 'ignore' });
  execFileSync('mosquitto_passwd', ['-c', '-b', file('passwords'), USER, PASSWORD], { stdio: 'ignore' });
  for (const name of others) execFileSync('mosquitto_passwd', ['-b', file('passwords'), name, PASSWORD], { stdio: 'ignore' });
  fs.writeFileSync(file('mosquitto.conf'), `user ${os.userInfo().username}
password_file ${file('passwords')}
persistence true
persistence_location ${folder}/
max_queued_messages 0
set_tcp_nodelay true
${more}
listener ${port} 127.0.0.1
listener ${ws} 127.0.0.1
protocol websockets
socket_domain ipv4
${forWebSockets}
listener ${wss} 127.0.0.1
protocol websockets
socket_domain ipv4
certfile ${file('cert.pem')}
keyfile ${file('key.pem')}
`);
  let server;
  async function start() {
    server = spawn('mosquitto', ['-c', file('mosquitto.conf')], { stdio: 'ignore' });
    await eventually(() => listens(port), 'Mosquitto started');
  }
  async function stop() {
    if (server.kill()) await once(server, 'exit');
  }
  await start();
  const key = new X509Certificate(fs.readFileSync(file('cert.pem'))).publicKey.export({ type: 'spki', format: 'der' });
  return {
    port,
    start,
    stop,
    /** The address of this broker as one that drops a client over a packet of more than `limit` bytes. */
    strictUrl: limit => strictly(ws, limit),
    /** Its address as one whose quota runs out once, after `limit` bytes. It passes the refused message on all the same. */
    quotaUrl: limit => withQuota(ws, limit),
    certificate: file('cert.pem'),
    secureUrl: `wss://localhost:${wss}`,
    /** Has Chromium trust this one certificate. */
    trust: `--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`,
    settings: { enabled: true, url: `ws://127.0.0.1:${ws}`, username: USER, password: PASSWORD, version: 'auto' },
    async close() {
      await stop();
      fs.rmSync(folder, { recursive: true });
    },
  };
}

export async function startAgent(broker) {
  const login = ['-h', '127.0.0.1', '-p', `${broker.port}`, '-u', USER, '-P', PASSWORD, '-q', '1'];
  const heard = [];
  const parts = new Map();
  const subscriber = spawn('mosquitto_sub', [...login, '-c', '-i', 'agent', '-v', '-t', `${ROOT}#`], { stdio: ['ignore', 'pipe', 'ignore'] });
  readline.createInterface(subscriber.stdout).on('line', line => {
    const topic = line.slice(ROOT.length, line.indexOf(' '));
    if (['control', 'suggestions'].includes(topic) || topic.endsWith('/in') || line.endsWith(' (null)')) return;
    const message = JSON.parse(line.slice(line.indexOf(' ')));
    heard.push({ topic, message, bytes: line.length });
    if (message.type !== 'part') return;
    const pieces = Object.assign(parts.get(message.whole) ?? [], { [message.index]: message.data });
    parts.set(message.whole, pieces);
    if (Object.keys(pieces).length === message.count) heard.push({ topic, message: JSON.parse(pieces.join('')) });
  });

  /** Several messages go in one connection. Resolves to whether the broker took them. */
  async function publish(topic, messages, ...flags) {
    const publisher = spawn('mosquitto_pub', [...login, '-t', ROOT + topic, ...flags, Array.isArray(messages) ? '-l' : '-s'], { stdio: ['pipe', 'ignore', 'ignore'] });
    const text = message => (typeof message === 'string' || Buffer.isBuffer(message) ? message : JSON.stringify(message));
    publisher.stdin.on('error', () => {}).end(Array.isArray(messages) ? `${messages.map(text).join('\n')}\n` : text(messages));
    return (await once(publisher, 'exit'))[0] === 0;
  }
  const on = topic => heard.filter(each => each.topic === topic).map(each => each.message);
  const hear = (topic, wanted, what = `a message on ${topic}`) => eventually(() => on(topic).findLast(wanted), what);
  const result = (id, wanted = () => true) => hear('actions', message => message.id === id && wanted(message), `a result for ${id}`);
  await eventually(async () => (await publish('ready', {})) && on('ready').length, 'mosquitto_sub subscribed');

  /** Sends a request under a new id, and returns its first status. */
  async function request(topic, message, ...flags) {
    const id = message.id ?? randomUUID();
    await publish(topic, { ...message, id }, ...flags);
    return result(id);
  }
  const command = (fields, more) => request('control', { type: 'command', command: fields, ...more });
  return {
    heard,
    publish,
    on,
    hear,
    request,
    command,
    /** Ends what a topic retains. */
    clear: topic => once(spawn('mosquitto_pub', [...login, '-t', ROOT + topic, '-r', '-n']), 'exit'),
    final: ({ id }) => result(id, message => message.status !== 'pending'),
    /** Sends a command that must be executed at once, and returns its result. */
    async run(fields) {
      const reply = await command(fields);
      assert.equal(reply.status, 'executed', JSON.stringify(reply));
      return reply.result;
    },
    close: () => subscriber.kill(),
  };
}
