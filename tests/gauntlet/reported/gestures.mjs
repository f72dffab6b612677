const sweep = async (u, target, from, to) => {
  await u.moveTo(target, from);
  await u.page.mouse.down();
  await u.moveTo(target, { ...to, steps: 10 });
  await u.page.mouse.up();
  await u.wait(400);
};

const lanes = `<style>section { display: inline-block; vertical-align: top; width: 200px; height: 220px; margin: 8px; background: #eee; user-select: none } article { margin: 8px; padding: 14px; background: #fff }</style>
  <section><h2>Monday</h2><article>Early shift</article></section><section><h2>Tuesday</h2></section>`;

export default [
  {
    // A code editor's lines are not editable. It puts its caret where the press was.
    name: 'place-in-a-line-of-code',
    page: `<pre style="cursor: text; width: 600px; font: 20px monospace" onmousedown="report(event.clientX < 200 ? 'in the text' : 'at its end')"><span>select <b>name</b></span></pre>`,
    act: async u => { await u.click('pre', { x: 0.1 }); await u.wait(); await u.click('pre', { x: 0.9 }); },
    log: ['in the text', 'at its end'],
    steps: 3,
  },
  {
    name: 'hold-to-confirm',
    page: `<button style="padding: 14px">Hold to wipe</button>
      <script>let since;
      $('button').onpointerdown = () => since = Date.now();
      $('button').onpointerup = () => report(Date.now() - since > 800 ? 'wiped' : 'let go too soon')</script>`,
    act: async u => { await u.moveTo('button'); await u.page.mouse.down(); await u.wait(1300); await u.page.mouse.up(); await u.wait(300); },
    log: ['wiped'],
    steps: 3,
  },
  {
    name: 'drag-begins-after-a-hold',
    page: `${lanes}<script>let timer, lifted, from;
      const card = $('article');
      card.onpointerdown = event => { from = event; timer = setTimeout(() => { lifted = true; card.style.opacity = 0.5 }, 250) };
      onpointermove = event => {
        if (lifted) card.style.translate = (event.x - from.x) + 'px ' + (event.y - from.y) + 'px';
        else if (from && Math.hypot(event.x - from.x, event.y - from.y) > 5) clearTimeout(timer);
      };
      onpointerup = event => {
        clearTimeout(timer);
        card.style = '';
        const lane = document.elementFromPoint(event.x, event.y).closest('section');
        if (lifted && lane) { lane.append(card); report('moved to ' + lane.firstChild.textContent) }
        lifted = from = null;
      }</script>`,
    act: async u => {
      await u.moveTo('article');
      await u.page.mouse.down();
      await u.wait(600);
      await u.moveTo('section >> nth=1', { y: 0.7, steps: 12 });
      await u.page.mouse.up();
      await u.wait(300);
    },
    log: ['moved to Tuesday'],
    steps: 3,
  },
  {
    name: 'drag-with-a-key-copies',
    page: `${lanes}<script>const card = $('article');
      let from;
      card.onpointerdown = event => from = event;
      onpointermove = event => { if (from) card.style.translate = (event.x - from.x) + 'px ' + (event.y - from.y) + 'px' };
      onpointerup = event => {
        card.style = '';
        const lane = document.elementFromPoint(event.x, event.y).closest('section');
        if (from && lane) { lane.append(event.altKey ? card.cloneNode(true) : card); report((event.altKey ? 'copied to ' : 'moved to ') + lane.firstChild.textContent) }
        from = null;
      }</script>`,
    act: async u => { await u.page.keyboard.down('Alt'); await u.drag('article', 'section >> nth=1', { y: 0.7 }); await u.page.keyboard.up('Alt'); },
    log: ['copied to Tuesday'],
    steps: 3,
  },
  {
    name: 'selected-words-get-a-toolbar',
    page: `<p style="font: 20px monospace; width: 30ch; white-space: nowrap">Payment within ninety days net</p>
      <div hidden role="toolbar"><button onmousedown="return false" onclick="report('flagged ' + String(getSelection()).trim())">Flag clause</button></div>
      <script>$('p').onmouseup = () => setTimeout(() => $('div').hidden = getSelection().isCollapsed)</script>`,
    act: async u => { await sweep(u, 'p', { x: 15 / 30 }, { x: 26 / 30 }); await u.click('button'); },
    log: ['flagged ninety days'],
    steps: 4,
  },
  {
    name: 'stars-in-one-element',
    page: `<p>Service</p><div class="rating" style="display: inline-block; font-size: 32px; cursor: pointer"
      onclick="report(Math.ceil(5 * event.offsetX / this.offsetWidth) + ' stars')">★★★★★</div>`,
    act: u => u.click('.rating', { x: 0.9 }),
    log: ['5 stars'],
    steps: 2,
  },
  {
    name: 'bubble-over-the-middle-of-a-button',
    page: `<button style="position: fixed; left: 100px; bottom: 30px; width: 300px; height: 44px" onclick="report('continued')">Continue</button>
      <div style="position: fixed; left: 220px; bottom: 22px; width: 60px; height: 60px; border-radius: 50%; background: teal" onclick="report('chat')"></div>`,
    act: u => u.click('button', { x: 0.15 }),
    log: ['continued'],
    steps: 2,
  },
  {
    name: 'link-wraps-over-two-lines',
    page: `<p style="font: 16px/2.4 monospace; width: 40ch" onclick="report(event.target.localName)">Before you go on, please read our <a href="#terms">data policy</a> and keep a copy of it for later.</p>`,
    act: async u => {
      const { x, y } = await u.page.evaluate(() => document.querySelector('a').getClientRects()[0].toJSON());
      await u.page.mouse.move(x + 12, y + 9, { steps: 3 });
      await u.page.mouse.click(x + 12, y + 9, { delay: 40 });
      await u.wait(300);
    },
    log: ['a'],
    steps: 2,
  },
  {
    name: 'scaled-preview-frame',
    page: `<div style="transform: scale(0.5); transform-origin: 0 0"><iframe title="Preview" src="OTHER_ORIGIN/preview" style="width: 900px; height: 600px"></iframe></div>`,
    files: {
      preview: `<button onclick="report('yes')">Yes</button><button onclick="report('no')">No</button><br>
        <canvas width="500" height="200" style="background: #ddd" onclick="report('column ' + Math.floor(event.offsetX / 100))"></canvas>`,
    },
    act: async u => {
      await u.wait();
      // The harness's own boxes do not allow for the scale of a frame in another process.
      const frame = u.page.frames()[1];
      for (const [css, share] of [['button + button', 0.5], ['canvas', 0.7]]) {
        const box = await frame.evaluate(css => document.querySelector(css).getBoundingClientRect().toJSON(), css);
        const at = [81 + (box.x + box.width * share) / 2, 81 + (box.y + box.height / 2) / 2];
        await u.page.mouse.move(...at, { steps: 3 });
        await u.wait(100);
        await u.page.mouse.click(...at, { delay: 40 });
        await u.wait(350);
      }
    },
    log: ['no', 'column 3'],
    replayOnly: true,
    steps: 4,
  },
  {
    name: 'frozen-columns-in-a-scrolling-table',
    page: `<style>div { width: 600px; height: 260px; overflow: auto; scroll-behavior: smooth } table { border-spacing: 0 } td, th { min-width: 120px; height: 40px }
      thead th { position: sticky; top: 0; height: 140px; background: #ccc; z-index: 2 } tbody th { position: sticky; left: 0; min-width: 380px; background: #eee }</style>
      <div><table><thead><tr><th>Site<th>Power<th>Water<th>Gas<th>Waste<th>Action<th>Notes<th>Owner<th>Since</thead><tbody>${['Alder', 'Birch', 'Cedar', 'Elm', 'Fir', 'Hazel', 'Larch', 'Maple', 'Oak', 'Pine', 'Rowan', 'Yew']
        .map(site => `<tr><th onclick="report('name')">${site}<td>1<td>2<td>3<td>4<td><button onclick="report('${site}')">Audit</button><td><td><td>`).join('')}</table></div>`,
    act: async u => {
      await u.page.mouse.move(400, 280);
      await u.page.mouse.wheel(470, 210);
      await u.wait(900);
      await u.click('tr:has-text("Larch") button');
    },
    log: ['Larch'],
    steps: 3,
  },
  {
    name: 'four-quick-clicks-on-plus',
    page: `<div></div><button id="book" onclick="report(guests + ' guests')">Book</button>
      <script>let guests = 1;
      const draw = () => $('div').innerHTML = '<button aria-label="More guests" onclick="guests++; draw()">+</button> ' + guests;
      draw()</script>`,
    act: async u => { await u.click('div button', { count: 4 }); await u.click('#book'); },
    log: ['5 guests'],
    steps: 6,
  },
  {
    name: 'press-just-before-the-edge-of-a-word',
    page: `<style>span { display: inline-block; width: 100.6px; cursor: text }</style>
      <p onclick="report(event.target.textContent)"><span>select</span><span>name</span></p>`,
    act: u => u.click('text=name', { x: -0.008 }),
    log: ['name'],
    steps: 1,
  },
];
