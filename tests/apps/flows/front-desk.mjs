// The data of the front desk that fixtures/real-apps has in Gradio and in marimo.
import fs from 'node:fs';
import path from 'node:path';

/** "Room 21 West", at another place among other rooms in each round. */
function guests(round) {
  const others = Array.from({ length: 3 + (round % 3) }, (_, at) => `Room ${18 + at * 2 + (round % 5) * 2} East`);
  return others.toSpliced(round % 4, 0, 'Room 21 West');
}

/** A flow's `renew` and `data`, for the app that works in `folder`. It saves one JSON value to a line. */
export function frontDesk(folder) {
  const saved = path.join(folder, 'saved.ndjson');
  let round = 0;
  return {
    renew() {
      fs.writeFileSync(saved, '');
      fs.writeFileSync(path.join(folder, 'guests.json'), JSON.stringify(guests(round++)));
    },
    data: () => fs.readFileSync(saved, 'utf8').split('\n').filter(Boolean).map(line => JSON.parse(line)),
  };
}
