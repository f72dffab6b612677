// Hovers, drags, scrolls and wheels: which of them are steps, and where they end.
const link = name => `<a href="#" onclick="report('${name}')">${name}</a>`;
const menu = `<ul class="menu"><li><span>File</span><ul><li><span>Export</span><ul><li>${link('PDF')}</ul></ul></ul>`;
const menuStyle = `.menu, .menu ul { margin: 0; padding: 0; list-style: none; width: 120px } .menu ul { display: none } .menu li:hover > ul { display: block }`;
const walkMenu = async u => { await u.hover('text=File'); await u.hover('text=Export'); await u.click('text=PDF'); };

export default [
  { name: 'nested-hover-menus', page: `<style>${menuStyle}</style>${menu}`, act: walkMenu, log: ['PDF'], steps: 3 },
  {
    name: 'hover-rules-from-another-origin',
    page: `<link rel="stylesheet" href="OTHER_ORIGIN/menu.css"><p>Documents</p>${menu}`,
    files: { 'menu.css': menuStyle },
    act: walkMenu,
    log: ['PDF'],
    steps: 3,
  },
  {
    name: 'row-actions-on-hover',
    page: `<style>td button { visibility: hidden } tr:hover button { visibility: visible }</style>
      <table>${['Ada', 'Ben'].map(name => `<tr><td>${name}<td><button onclick="report('${name}')">Edit</button>`).join('')}</table>`,
    act: async u => { await u.hover('text=Ada'); await u.hover('text=Ben'); await u.click('button >> nth=1'); },
    log: ['Ben'],
    steps: 2,
  },
  {
    name: 'menu-opens-after-a-delay',
    page: `<span onmouseenter="window.t = setTimeout(() => $('div').className = 'open', 250)" onmouseleave="clearTimeout(t)">Account</span>
      <style>div { display: none; position: absolute; top: 100px } .open { display: block }</style><div>${link('Sign out')}</div>`,
    act: async u => { await u.hover('span'); await u.click('a'); },
    log: ['Sign out'],
    steps: 2,
  },
  {
    name: 'tooltip-for-its-own-sake',
    page: `<span onmouseenter="report('tip'); document.body.insertAdjacentHTML('beforeend', '<p role=tooltip style=&quot;position: absolute; top: 85px&quot;>Net of tax</p>')"
      onmouseleave="$('p').remove()">Total</span><div style="margin-top: 200px">${link('Pay')}</div>`,
    act: async u => { await u.hover('span'); await u.click('a'); },
    log: ['tip', 'Pay'],
    steps: 2,
  },
  {
    name: 'hovers-that-reveal-nothing',
    page: `<style>p:hover { background: #eee } p:hover a { color: red; transform: scale(1.02) } .lit { font-weight: bold }</style>
      ${['One', 'Two', 'Three'].map(name => `<p onmouseenter="this.className = 'lit'">${link(name)}</p>`).join('')}`,
    act: async u => { await u.hover('text=One'); await u.hover('text=Two'); await u.click('text=Three'); },
    log: ['Three'],
    steps: 1,
  },
  {
    name: 'results-arrive-while-hovering',
    page: `<button onclick="setTimeout(() => $('div').innerHTML = '<a href=# onclick=report(1)>Result</a>', 700)">Load</button><p>Some text</p><div></div>`,
    act: async u => { await u.click('button'); await u.hover('p'); await u.wait(300); await u.click('a'); },
    log: ['1'],
    steps: 2,
  },
  {
    name: 'list-sorted-by-pointer',
    page: `<ul style="user-select: none; width: 200px">${['Ant', 'Bee', 'Cat', 'Dog'].map(name => `<li style="height: 40px">${name}`).join('')}</ul>
      <script>let held;
      $('ul').onpointerdown = e => held = e.target;
      onpointermove = e => { const over = document.elementFromPoint(e.x, e.y); if (held && over.matches('li') && over !== held) over[held.compareDocumentPosition(over) & 4 ? 'after' : 'before'](held) };
      onpointerup = () => { held = null; report($('ul').textContent) }</script>`,
    act: u => u.drag('text=Ant', 'text=Cat'),
    log: ['BeeCatAntDog'],
    steps: 1,
  },
  {
    name: 'card-follows-the-pointer',
    page: `<style>section { display: inline-block; width: 200px; height: 200px; border: 1px solid; vertical-align: top; user-select: none }</style>
      <section><h4>To do</h4><p style="width: 90px; margin: 0">Write docs</p></section><section><h4>Doing</h4></section><section><h4>Done</h4></section>
      <script>$('p').onpointerdown = e => {
        const card = e.target; card.setPointerCapture(e.pointerId);
        card.onpointermove = m => card.style.cssText += ';position: fixed; left:' + (m.x - 20) + 'px; top:' + (m.y - 8) + 'px';
        card.onpointerup = up => report(document.elementsFromPoint(up.x, up.y).find(el => el.matches('section')).firstChild.textContent);
      }</script>`,
    act: u => u.drag('p', 'section >> nth=2'),
    log: ['Done'],
    steps: 1,
  },
  {
    name: 'line-drawn-on-a-canvas',
    page: `<canvas width="300" height="200" style="background: #eee"></canvas><script>let cells;
      const note = e => cells?.add(Math.floor(e.offsetX / 100) + ',' + Math.floor(e.offsetY / 100));
      $('canvas').onpointerdown = e => { cells = new Set(); note(e) }; $('canvas').onpointermove = note;
      $('canvas').onpointerup = () => { report([...cells].join(' ')); cells = null }</script>`,
    act: async u => {
      await u.moveTo('canvas', { x: 0.15, y: 0.25 });
      await u.page.mouse.down();
      await u.moveTo('canvas', { x: 0.15, y: 0.75, steps: 6 });
      await u.moveTo('canvas', { x: 0.85, y: 0.75, steps: 6 });
      await u.page.mouse.up();
      await u.wait();
    },
    log: ['0,0 0,1 1,1 2,1'],
    steps: 1,
  },
  {
    name: 'unsteady-click-and-selected-text',
    page: `<p style="width: 300px">Some words that are only read</p><button style="width: 200px; height: 50px" onclick="report('clicked')">Go</button>`,
    act: async u => {
      await u.moveTo('p', { x: 0.05 });
      await u.page.mouse.down();
      await u.moveTo('p', { x: 0.6 });
      await u.page.mouse.up();
      await u.drag('button', 'button', { x: 0.56 });
    },
    log: ['clicked'],
    steps: 1,
  },
  {
    name: 'click-on-a-track',
    page: `<div class="track" style="width: 400px; height: 12px; background: #ccc" onclick="report(Math.round(event.offsetX / 40))"></div>`,
    act: u => u.click('div', { x: 0.2 }),
    log: ['2'],
    steps: 1,
  },
  {
    name: 'click-on-a-backdrop',
    page: `<div class="backdrop" style="position: fixed; inset: 0; display: grid; place-items: center" onclick="report(event.target.className)"><p class="box" style="padding: 80px; background: #eee">Saved</p></div>`,
    act: u => u.click('div', { x: 0.1, y: 0.1 }),
    log: ['backdrop'],
    steps: 1,
  },
  {
    name: 'shape-in-a-chart',
    page: `<svg width="400" height="200">${['May', 'June'].map((month, at) => `<g onclick="report('${month}')"><rect x="${at * 120}" width="100" height="150"/><text x="${at * 120}" y="180">${month}</text></g>`).join('')}</svg>`,
    act: u => u.click('rect >> nth=1'),
    log: ['June'],
    steps: 1,
  },
  {
    name: 'endless-page',
    page: `<main></main><script>let count = 0, loading;
      const more = () => { for (let i = 0; i < 20; i++) $('main').insertAdjacentHTML('beforeend', '<p style="height: 50px; margin: 0" onclick="report(this.textContent)">Post ' + ++count + '</p>'); loading = false };
      onscroll = () => { if (!loading && scrollY + innerHeight > document.body.offsetHeight) loading = setTimeout(more, 200) }; more()</script>`,
    act: async u => {
      await u.page.mouse.move(300, 200);
      for (let turn = 0; turn < 3; turn++) { await u.page.mouse.wheel(0, 900); await u.wait(600); }
      await u.click('text="Post 48"');
    },
    log: ['Post 48'],
    steps: 2,
  },
  {
    name: 'read-to-the-end',
    page: `<div aria-label="Terms" style="height: 150px; overflow: auto" onscroll="$('button').disabled = this.scrollTop < 800"><p style="height: 1000px">Long terms</p></div>
      <button disabled onclick="report('accept')">Accept</button>`,
    act: async u => { await u.scroll('div', 2000); await u.click('button'); },
    log: ['accept'],
    steps: 2,
  },
  {
    name: 'scroll-that-loads-nothing',
    page: `<div style="height: 150px; overflow: auto"><p style="height: 900px">Text</p>${link('End')}</div>`,
    act: async u => { await u.scroll('div', 2000); await u.click('a'); },
    log: ['End'],
    steps: 1,
  },
  {
    name: 'wheel-zooms-a-map',
    page: `<canvas width="300" height="200" style="background: #eee"></canvas><button onclick="report(zoom)">Save</button>
      <script>let zoom = 0; $('canvas').addEventListener('wheel', e => { e.preventDefault(); zoom += e.deltaY }, { passive: false })</script>`,
    act: async u => { await u.scroll('canvas', 120); await u.scroll('canvas', 120); await u.click('button'); },
    log: ['240'],
    steps: 2,
  },
];
