// A real RabbitMQ on loopback, with MQTT over TCP and over WebSockets. RABBITMQ is its folder of programs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { eventually } from './extension.mjs';
import { PASSWORD, USER, freePort } from './mosquitto.mjs';

export async function startRabbitMq() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rabbitmq-'));
  const [port, ws, epmd, distribution] = [await freePort(), await freePort(), await freePort(), await freePort()];
  fs.writeFileSync(path.join(folder, 'plugins'), '[rabbitmq_mqtt, rabbitmq_web_mqtt].');
  fs.writeFileSync(path.join(folder, 'rabbitmq.conf'), `listeners.tcp = none
mqtt.listeners.tcp.1 = 127.0.0.1:${port}
web_mqtt.tcp.ip = 127.0.0.1
web_mqtt.tcp.port = ${ws}
distribution.listener.interface = 127.0.0.1
default_user = ${USER}
default_pass = ${PASSWORD}
`);
  const env = {
    ...process.env,
    PATH: `${process.env.RABBITMQ}${path.delimiter}${process.env.PATH}`,
    HOME: folder,
    ERL_EPMD_PORT: `${epmd}`,
    RABBITMQ_DIST_PORT: `${distribution}`,
    RABBITMQ_NODENAME: 'test@localhost',
    RABBITMQ_CONFIG_FILE: path.join(folder, 'rabbitmq.conf'),
    RABBITMQ_ENABLED_PLUGINS_FILE: path.join(folder, 'plugins'),
    RABBITMQ_MNESIA_BASE: path.join(folder, 'data'),
    RABBITMQ_LOGS: '-',
  };
  // Erlang would otherwise start a name server that outlives the test.
  const names = spawn('epmd', ['-address', '127.0.0.1'], { env, stdio: 'ignore' });
  const server = spawn('rabbitmq-server', { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', chunk => (log += chunk));
  await eventually(() => log.includes('Server startup complete') || server.exitCode !== null, 'RabbitMQ started', 90_000);
  if (server.exitCode !== null) throw new Error(log);
  return {
    port,
    settings: { enabled: true, url: `ws://127.0.0.1:${ws}/ws`, username: USER, password: PASSWORD, version: 'auto' },
    async close() {
      process.kill(-server.pid, 'SIGKILL');
      names.kill();
      await once(server, 'exit');
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
