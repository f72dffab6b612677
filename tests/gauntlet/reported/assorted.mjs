const rooms = floors => `<label>Room <select onchange="report(this.selectedOptions[0].parentNode.label)"><option>Pick one
  ${floors.map((floor, at) => `<optgroup label="${floor}"><option value="${at}">Meeting room</optgroup>`).join('')}</select></label>`;

const grouped = teams => `<table>${teams.map(team => `<tr><th colspan="2">${team}${['Travel', 'Training'].map(line => `<tr><td>${line}<td><button onclick="report('${team} ${line}')">Freeze</button>`).join('')}`).join('')}</table>`;

const visits = rows => `<table>${rows.map(([site, number]) => `<tr><td>${site}<td>${number}<td><button onclick="report('closed ${number}')">Close</button>`).join('')}</table>`;

export default [
  {
    name: 'drawer-closed-by-its-backdrop',
    page: `<button onclick="$('dialog').showModal()">Filters</button> <button onclick="report('exported')">Export</button>
      <dialog style="margin: 0 0 0 auto; padding: 0; border: 0; width: 300px; height: 100%; max-height: none" onclick="event.target === this && this.close()"><div style="height: 100%">Only open items</div></dialog>`,
    act: async u => { await u.click('text=Filters'); await u.page.mouse.move(400, 400, { steps: 3 }); await u.page.mouse.click(400, 400, { delay: 40 }); await u.wait(400); await u.click('text=Export'); },
    log: ['exported'],
    steps: 5,
  },
  {
    name: 'rows-between-a-sticky-summary-and-a-total',
    page: `<style>main { width: 500px; height: 400px; overflow: auto } h1, footer { position: sticky; margin: 0; background: #ddd } h1 { top: 0; height: 230px } footer { bottom: 0; height: 50px } p { margin: 0; height: 40px }</style>
      <main><h1>Statement</h1>${['Rent', 'Power', 'Water', 'Phone', 'Post', 'Fuel', 'Tools', 'Paint', 'Wood', 'Nails', 'Glue', 'Tape'].map(name => `<p>${name} <button onclick="report('${name}')">Match</button></p>`).join('')}<footer>Total</footer></main>`,
    act: async u => { await u.scroll('main', 160); await u.click('p:has-text("Fuel") button'); },
    log: ['Fuel'],
    steps: 3,
  },
  {
    name: 'same-room-name-on-two-floors',
    page: rooms(['First floor', 'Second floor']),
    changed: rooms(['Ground floor', 'First floor', 'Second floor']),
    act: async u => { await u.page.locator('select').focus(); await u.press('End'); },
    log: ['Second floor'],
    steps: 3,
  },
  {
    name: 'tab-key-commits-a-recipient',
    page: `<label>To <input id="to"></label> <label>Topic <input id="topic"></label><button onclick="report(added + ': ' + topic.value)">Send</button>
      <script>const added = [];
      to.onkeydown = event => { if (event.key === 'Tab' && to.value) { added.push(to.value); to.before('[' + to.value + ']'); to.value = '' } }</script>`,
    act: async u => { await u.fill('#to', 'stores'); await u.press('Tab'); await u.type('Stock'); await u.click('button'); },
    log: ['stores: Stock'],
    steps: 6,
  },
  {
    name: 'same-line-under-two-group-rows',
    page: grouped(['Design', 'Legal']),
    changed: grouped(['Legal', 'Design']),
    act: u => u.click('button >> nth=2'),
    log: ['Legal Travel'],
    steps: 2,
  },
  {
    name: 'another-row-takes-the-same-name',
    page: visits([['Harbour', 'V-3107'], ['Mill', 'V-3108']]),
    changed: visits([['Mill', 'V-3240'], ['Harbour', 'V-3107'], ['Mill', 'V-3108']]),
    act: u => u.click('button >> nth=1'),
    log: ['closed V-3108'],
    // Two rows match, which Playwright refuses.
    exportFails: { log: [] },
    steps: 2,
  },
  {
    name: 'booking-dragged-along-its-own-lane',
    page: `<div style="position: relative; width: 800px; height: 50px; background: #eee; user-select: none"><span style="position: absolute; left: 0; width: 100px; line-height: 50px; background: gold">Check-up</span></div>
      <script>let from;
      $('span').onpointerdown = event => from = event.x;
      onpointermove = event => { if (from) $('span').style.left = event.x - from + 'px' };
      onpointerup = event => { if (from) report('at ' + (8 + Math.round((event.x - from) / 100))); from = 0 }</script>`,
    act: u => u.drag('span', 'div', { x: 0.56 }),
    log: ['at 12'],
    steps: 2,
  },
  {
    name: 'page-has-its-own-event-class',
    page: `<script>class Event { constructor(day) { this.day = day } } window.Event = Event</script>
      <button onclick="report('removed ' + confirm('Remove the meeting?'))">Remove</button><button onclick="report('closed')">Close</button>`,
    act: async u => { u.willAnswer(true); await u.click('text=Remove'); await u.wait(500); await u.click('text=Close'); },
    log: ['removed true', 'closed'],
    steps: 5,
  },
];
