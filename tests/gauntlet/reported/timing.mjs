// The page is not done yet. Each shows when it is, and the person waited for that.
export default [
  {
    name: 'handler-attached-late',
    page: `<main aria-busy="true"><h1>Timesheet</h1><button>Submit week</button></main>
      <script>onload = () => setTimeout(() => import('./app.js'), 1500)</script>`,
    files: { 'app.js': `$('button').onclick = () => report('submitted'); $('main').removeAttribute('aria-busy')` },
    act: async u => { await u.wait(2600); await u.click('button'); },
    log: ['submitted'],
    steps: 3,
  },
  {
    name: 'debounced-filter-then-bulk-action',
    page: `<input aria-label="Filter"><button onclick="report('closed ' + shown)">Close all shown</button><p role="status"></p><ul></ul>
      <script>const all = ['Printer jam', 'Lost badge', 'Slow VPN'];
      let shown, timer;
      const draw = () => {
        shown = all.filter(title => title.includes($('input').value));
        $('ul').innerHTML = shown.map(title => '<li>' + title).join('');
        $('p').textContent = shown.length + ' shown';
      };
      $('input').oninput = () => { clearTimeout(timer); timer = setTimeout(draw, 300) };
      draw()</script>`,
    act: async u => { await u.fill('input', 'badge'); await u.wait(900); await u.click('button'); },
    log: ['closed Lost badge'],
    steps: 4,
  },
  {
    name: 'same-button-on-every-wizard-page',
    page: `<section><h1>Address</h1></section><button>Continue</button>
      <script>const pages = ['Address', 'Delivery', 'Review', 'Done'];
      let at = 0;
      $('button').onclick = async () => {
        const next = at + 1;
        report('left ' + pages[at]);
        await $('section').animate({ opacity: 0 }, 350).finished;
        $('h1').textContent = pages[at = next];
      }</script>`,
    act: async u => { for (let n = 0; n < 3; n++) { await u.click('button'); await u.wait(600); } },
    log: ['left Address', 'left Delivery', 'left Review'],
    steps: 7,
  },
  {
    name: 'record-arrives-after-its-form',
    page: `<button id="edit">Edit supplier</button>
      <form hidden onsubmit="event.preventDefault(); report(this.city.value)"><p>Loading…</p><label>City <input name="city"></label><button>Save</button></form>
      <script>edit.onclick = () => {
        $('form').hidden = false;
        $('form').ariaBusy = true;
        // Stands for a push over a socket.
        setTimeout(() => { $('input').value = 'Leeds'; $('p').hidden = true; $('form').ariaBusy = false }, 500);
      };
      $('form').oninput = () => { $('form button').disabled = true; setTimeout(() => $('form button').disabled = false, 600) }</script>`,
    act: async u => {
      await u.click('#edit');
      await u.wait(700);
      await u.click('input', { count: 3 });
      await u.type('York');
      await u.wait(800);
      await u.click('form button');
    },
    log: ['York'],
    steps: 6,
  },
  {
    name: 'toast-stays-under-the-pointer',
    page: `<h1>Budget</h1><footer style="position: fixed; right: 30px; bottom: 30px"><button id="save">Save</button> <button onclick="report('sent')">Send for review</button></footer>
      <script>save.onclick = () => {
        report('saved');
        const toast = Object.assign(document.createElement('div'), { role: 'status', textContent: 'Saved' });
        toast.style = 'position: fixed; right: 10px; bottom: 10px; width: 300px; height: 70px; background: #cfc';
        document.body.append(toast);
        let left = 10;
        const timer = setInterval(() => { if (!toast.matches(':hover') && !left--) { toast.remove(); clearInterval(timer) } }, 100);
      }</script>`,
    act: async u => { await u.click('#save'); await u.page.mouse.move(500, 300, { steps: 4 }); await u.wait(1800); await u.click('text=Send for review'); },
    log: ['saved', 'sent'],
    // Playwright leaves the pointer on the toast.
    exportFails: { log: ['saved'] },
    steps: 5,
  },
  {
    name: 'view-transition-between-routes',
    page: `<style>::view-transition-group(root) { animation-duration: 700ms }</style><main><a href="detail">Contract 7</a></main>
      <script>navigation.onnavigate = event => event.canIntercept && event.intercept({ handler: () => document.startViewTransition(() => {
        $('main').innerHTML = '<h1>Contract</h1><button onclick="report(\\'signed\\')">Sign</button>';
      }).updateCallbackDone })</script>`,
    act: async u => { await u.click('a'); await u.wait(900); await u.click('button'); },
    log: ['signed'],
    steps: 4,
  },
  {
    name: 'checkbox-set-by-the-store',
    page: `<label><input type="checkbox"> Weekly digest</label> <button disabled onclick="report('saved ' + $('input').checked)">Save</button>
      <script>let on = false;
      $('input').onchange = () => {
        $('input').checked = on;
        setTimeout(() => { $('input').checked = on = !on; $('button').disabled = false }, 200);
      }</script>`,
    act: async u => { await u.click('input'); await u.click('button'); },
    log: ['saved true'],
    steps: 4,
  },
];
