// Gradio: answers come over an event stream, each after another delay.
import fs from 'node:fs';
import path from 'node:path';
import { outFolder } from '../../support/extension.mjs';
import { expect } from '../../support/suite.mjs';
import { FIXTURES, freePort, guests, installed, savedRecords, startServer } from './server.mjs';

export async function start() {
  const [folder, port] = [outFolder('gradio'), await freePort()];
  const env = { GRADIO_SERVER_NAME: '127.0.0.1', GRADIO_SERVER_PORT: port, GRADIO_ANALYTICS_ENABLED: 'False' };
  const { origin, close } = await startServer(installed('PYTHON_APPS', 'python'), [path.join(FIXTURES, 'gradio_app.py')], { port, folder, env });
  const saved = savedRecords(folder);
  let round = 0;
  function renew() {
    saved.clear();
    fs.writeFileSync(path.join(folder, 'guests.json'), JSON.stringify(guests(round++)));
  }
  const common = { url: `${origin}/`, renew, data: saved.read };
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
