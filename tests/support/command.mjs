// The built `reenact` command, with a home and a temporary folder of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { after } from 'node:test';
import { eventually } from './extension.mjs';
import { freePort } from './mosquitto.mjs';

export const BINARY = new URL('../../dist/bin/reenact', import.meta.url).pathname;

/** Everything that it starts is ended after the file's tests. */
export function sandbox() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cli-'));
  const env = { ...process.env, GITHUB_ACTIONS: undefined, REENACT_HOME: path.join(folder, 'home'), TMPDIR: path.join(folder, 'tmp') };
  fs.mkdirSync(env.TMPDIR);
  const children = [];
  after(async () => {
    await Promise.all(children.map(child => child.stop()));
    fs.rmSync(folder, { recursive: true, force: true });
  });

  /** With `raw`, the caller reads its output. */
  function start(args, { more = {}, raw = false, cwd = '.' } = {}) {
    const child = spawn(BINARY, args, { cwd: path.resolve(folder, cwd), env: { ...env, ...more } });
    const output = { stdout: '', stderr: '' };
    for (const name of raw ? ['stderr'] : ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', text => (output[name] += text));
    child.stdin.on('error', () => {});
    const ended = once(child, raw ? 'exit' : 'close').then(([code]) => ({ code, ...output }));
    children.push(Object.assign(child, { output, ended, stop: () => (child.kill(), ended) }));
    return child;
  }

  return {
    folder,
    env,
    start,
    /** Runs it to its end, with this on its input. */
    run(args, { input = '', more, cwd } = {}) {
      const child = start(args, { more, cwd });
      child.stdin.end(input);
      return child.ended;
    },
    write(name, content) {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
      return name;
    },
    read: name => fs.readFileSync(path.join(folder, name), 'utf8'),

    /** The files and processes of launched browsers. */
    leftovers() {
      const mentions = id => fs.readFileSync(`/proc/${id}/cmdline`, 'utf8').includes(env.TMPDIR);
      const alive = id => { try { return mentions(id); } catch { return false; } };
      return [...fs.readdirSync(env.TMPDIR), ...(fs.existsSync('/proc') ? fs.readdirSync('/proc').filter(name => /^\d+$/.test(name) && alive(name)) : [])];
    },

    async serve(...args) {
      const port = args.includes('--broker') || fs.existsSync(path.join(env.REENACT_HOME, 'port')) ? [] : ['--port', `${await freePort()}`];
      const child = start(['serve', ...port, ...args]);
      await eventually(() => child.output.stdout.includes('Ready') || child.exitCode !== null, 'reenact serve started');
      if (child.exitCode !== null) throw new Error(child.output.stderr);
      const tcp = Number(child.output.stdout.match(/tcp:\/\/127\.0\.0\.1:(\d+)/)[1]);
      return Object.assign(child, {
        tcp,
        token: fs.readFileSync(path.join(env.REENACT_HOME, 'token'), 'utf8').trim(),
        pairing: child.output.stdout.match(/^reenact:\S+/m)?.[0],
        connect: () => net.connect(tcp, '127.0.0.1').setNoDelay().on('error', () => {}),
      });
    },
  };
}

/** A process's resident memory, in MiB. */
export async function memoryOf(id) {
  const [text] = await once(spawn('ps', ['-o', 'rss=', '-p', `${id}`]).stdout, 'data');
  return Number(text) / 1024;
}
