// One live-protocol session with the running `reenact serve`. It connects when there is a call to make, connects
// again if it is cut, and keeps the process alive only while a call is under way.
'use strict';
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');

const RETRY_MS = 200;
/** How long a server that was there has to come back. */
const PATIENCE_MS = 10_000;

class ReenactError extends Error {
  /** @param {{ code: string, message: string }} fault Any further fields, such as `activeTest`, are kept. */
  constructor(fault) {
    super(fault.message);
    Object.assign(this, fault);
    this.name = 'ReenactError';
    this.code = fault.code;
  }
}

/** The folder in which `reenact` keeps its token. */
function home() {
  const { REENACT_HOME, APPDATA, XDG_CONFIG_HOME } = process.env;
  if (REENACT_HOME) return REENACT_HOME;
  if (process.platform === 'win32') return path.join(APPDATA ?? '', 'reenact');
  if (process.platform === 'darwin') return path.join(os.homedir(), 'Library', 'Application Support', 'reenact');
  return path.join(XDG_CONFIG_HOME || path.join(os.homedir(), '.config'), 'reenact');
}

class Session {
  #id = `node-${randomUUID()}`;
  /** @type {Map<string, { request: object, resolve: (result: any) => void, reject: (error: Error) => void }>} */
  #calls = new Map();
  /** @type {net.Socket | undefined} */
  #socket;
  #reconnecting = false;
  /** When the last connection that worked was lost. */
  #lostAt = 0;

  /**
   * @param {string} name
   * @param {object} [args]
   * @returns {Promise<any>}
   */
  call(name, args = {}) {
    return new Promise((resolve, reject) => {
      // Now, so that arguments that are no JSON reject this call alone.
      const request = JSON.parse(JSON.stringify({ call_id: randomUUID(), name, args, is_client_initiated: true }));
      this.#calls.set(request.call_id, { request, resolve, reject });
      if (this.#socket) this.#send('tool_call_request', request).ref();
      else if (!this.#reconnecting) this.#connect();
    });
  }

  /**
   * @param {string} type
   * @param {object} data
   */
  #send(type, data) {
    const socket = /** @type {net.Socket} */ (this.#socket);
    const correlation_id = 'call_id' in data ? data.call_id : undefined;
    socket.write(`${JSON.stringify({ type, timestamp: new Date().toISOString(), session_id: this.#id, correlation_id, data })}\n`);
    return socket;
  }

  #connect() {
    this.#reconnecting = false;
    let address, token;
    try {
      [address, token] = ['serve', 'token'].map(name => fs.readFileSync(path.join(home(), name), 'utf8').trim());
    } catch {
      return this.#closed();
    }
    const colon = address.lastIndexOf(':');
    const socket = (this.#socket = net.connect(Number(address.slice(colon + 1)), address.slice(0, colon).replace(/[[\]]/g, '')));
    let [unread, worked] = ['', false];
    socket.setNoDelay().setEncoding('utf8');
    socket.on('data', chunk => {
      const lines = `${chunk}`.split('\n');
      lines[0] = unread + lines[0];
      unread = lines.pop() ?? '';
      try {
        for (const line of lines) worked = this.#take(JSON.parse(line)) || worked;
      } catch {
        // Some other program has that port by now.
        socket.destroy();
      }
    });
    // `close` follows.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#socket = undefined;
      if (worked && this.#calls.size) this.#lostAt = Date.now();
      this.#closed();
    });
    this.#send('session_start', { session_type: 'node', token, resume_from: 0 });
    for (const { request } of this.#calls.values()) this.#send('tool_call_request', request);
  }

  #closed() {
    if (!this.#calls.size) return;
    if (Date.now() - this.#lostAt < PATIENCE_MS) {
      this.#reconnecting = true;
      setTimeout(() => this.#connect(), RETRY_MS);
      return;
    }
    const fault = this.#lostAt
      ? { code: 'CONNECTION_LOST', message: '`reenact serve` has stopped. It is not known whether this call ran.' }
      : { code: 'CONNECTION_REFUSED', message: `No \`reenact serve\` was found through ${home()}. Start it, and try again.` };
    this.#lostAt = 0;
    for (const id of [...this.#calls.keys()]) this.#settle(id, fault);
  }

  /**
   * Returns whether the server has let us in.
   * @param {{ type: string, data: any, seq: number, ack_required?: boolean, correlation_id?: string }} message
   */
  #take({ type, data, seq, ack_required, correlation_id }) {
    if (ack_required) this.#send('ack', { seq });
    if (type === 'tool_call_response') this.#settle(data.call_id, data.error, data.result);
    // An error about a call that ran comes with its response, which says more.
    if (type === 'error' && !data.details) {
      const ids = correlation_id ? [correlation_id] : [...this.#calls.keys()];
      for (const id of ids) this.#settle(id, { code: data.error_code, message: data.message });
    }
    return type === 'session_start';
  }

  /**
   * @param {string} id
   * @param {{ code: string, message: string } | null} fault
   * @param {unknown} [result]
   */
  #settle(id, fault, result) {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    if (!this.#calls.size) this.#socket?.unref();
    if (fault) call?.reject(new ReenactError(fault));
    else call?.resolve(result);
  }
}

exports.ReenactError = ReenactError;
exports.Session = Session;
