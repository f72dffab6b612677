// marimo: every control is in a shadow root, and answers come over a WebSocket.
import fs from 'node:fs';
import path from 'node:path';
import { outFolder } from '../../support/extension.mjs';
import { freePort } from '../../support/mosquitto.mjs';
import { frontDesk } from './front-desk.mjs';
import { FIXTURES, installed, startServer } from './server.mjs';

export async function start() {
  const [folder, port] = [outFolder('marimo'), await freePort()];
  fs.copyFileSync(path.join(FIXTURES, 'marimo_app.py'), path.join(folder, 'desk.py'));
  const args = ['run', 'desk.py', '--headless', '--no-token', '--host', '127.0.0.1', '--port', port, '--session-ttl', '5'];
  const { origin, close } = await startServer(installed('PYTHON_APPS', 'marimo'), args, { port, folder, env: { MARIMO_SKIP_UPDATE_CHECK: '1' } });
  const common = { url: `${origin}/`, ...frontDesk(folder) };
  const flows = {
    'book a room': {
      ...common,
      async act(user, page) {
        await page.locator('marimo-text input').waitFor();
        await user.fill('marimo-text input', 'Kim');
        await user.click('marimo-dropdown select');
        await user.press('ArrowDown', 'ArrowDown', 'Enter');
        await user.click('marimo-slider [data-testid=track]', { x: 0.75 });
        await user.click(page.getByRole('switch'));
        await user.click(page.getByRole('button', { name: 'Book' }));
        await page.getByText('is made').waitFor();
      },
      expected: [['Kim', 'Double', 4, true]],
    },
    'choose a row and check out': {
      ...common,
      async act(user, page) {
        await page.locator('marimo-text input').waitFor();
        await user.click(page.getByRole('tab', { name: 'Departures' }));
        await user.click(page.getByRole('row', { name: 'Room 21 West' }).getByRole('checkbox'));
        await user.click(page.getByRole('button', { name: 'Check out' }));
        await page.getByText('They have left').waitFor();
      },
      expected: [['Room 21 West']],
    },
  };
  return { flows, close };
}
