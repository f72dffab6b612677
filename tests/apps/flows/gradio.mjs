// Gradio: answers come over an event stream, each after another delay.
import path from 'node:path';
import { outFolder } from '../../support/extension.mjs';
import { freePort } from '../../support/mosquitto.mjs';
import { expect } from '../../support/suite.mjs';
import { frontDesk } from './front-desk.mjs';
import { FIXTURES, installed, startServer } from './server.mjs';

export async function start() {
  const [folder, port] = [outFolder('gradio'), await freePort()];
  const env = { GRADIO_SERVER_NAME: '127.0.0.1', GRADIO_SERVER_PORT: port, GRADIO_ANALYTICS_ENABLED: 'False' };
  const { origin, close } = await startServer(installed('PYTHON_APPS', 'python'), [path.join(FIXTURES, 'gradio_app.py')], { port, folder, env });
  const common = { url: `${origin}/`, ...frontDesk(folder) };
  const flows = {
    'book a room': {
      ...common,
      async act(user, page) {
        await page.getByLabel('Guest').waitFor();
        await user.fill(page.getByLabel('Guest'), 'Kim');
        await user.click(page.getByLabel('Room'));
        await user.click(page.getByRole('option', { name: 'Suite' }));
        await user.click('input[type=range]', { x: 0.75 });
        await user.click('label:has-text("Parking")');
        await user.click('button:text-is("Book")');
        await page.getByText('is made').waitFor();
      },
      expected: [['Kim', 'Suite', 4, ['Parking']]],
    },
    'search and check out': {
      ...common,
      async act(user, page) {
        await page.getByLabel('Guest').waitFor();
        await user.click(page.getByRole('tab', { name: 'Departures' }));
        await user.fill(page.getByLabel('Search'), 'Room 2');
        await user.press('Enter');
        await user.click('label:has-text("Room 21 West")');
        await user.click('label:has-text("Card")');
        await user.click('button:text-is("Check out")');
        await expect(page.getByLabel('Result')).toHaveValue('They have left');
      },
      expected: [[['Room 21 West'], 'Card']],
    },
  };
  return { flows, close };
}
