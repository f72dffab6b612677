// A peer of the live protocol, on any pair of streams.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import readline from 'node:readline';
import { eventually } from './extension.mjs';

export const line = (session, type, data = {}, more = {}) => `${JSON.stringify({ type, timestamp: new Date().toISOString(), session_id: session, data, ...more })}\n`;

/** With `keep: false` it remembers nothing and acknowledges everything, as a long session would. */
export function peer(input, output, { session = randomUUID(), keep = true } = {}) {
  const heard = [];
  const waiting = new Map();
  const send = (type, data, more) => output.write(line(session, type, data, more));
  readline.createInterface(input).on('error', () => {}).on('line', text => {
    const message = JSON.parse(text);
    if (keep) heard.push(message);
    else if (message.ack_required) send('ack', { seq: message.seq });
    if (message.type !== 'tool_call_response') return;
    waiting.get(message.data.call_id)?.(message.data);
    waiting.delete(message.data.call_id);
  });

  /** Resolves to the response's data. `id` is the call's. */
  function call(name, args = {}, call_id = randomUUID()) {
    send('tool_call_request', { call_id, name, args, is_client_initiated: true });
    return Object.assign(new Promise(resolve => waiting.set(call_id, resolve)), { id: call_id });
  }
  return {
    session,
    heard,
    send,
    call,
    types: () => heard.map(message => message.type),
    hear: (type, wanted = () => true) => eventually(() => heard.find(message => message.type === type && wanted(message.data)), `a ${type}`),
    async run(name, args) {
      const { error, result } = await call(name, args);
      assert.equal(error, null);
      return result;
    },
  };
}

/** A peer that has shown its token to `reenact serve`. */
export function tcpPeer(server, options, start) {
  const socket = server.connect();
  const connected = Object.assign(peer(socket, socket, options), { socket });
  connected.send('session_start', { session_type: 'test', token: server.token, ...start });
  return connected;
}
