// Frames within frames, popups, history and dialogs, in their less usual orders.
const button = name => `<button onclick="report('${name}')">${name}</button>`;

export default [
  {
    name: 'frames-three-deep',
    page: `<iframe title="Outer" src="OTHER_ORIGIN/middle"></iframe>`,
    files: {
      middle: `<style>body { margin: 0 }</style><iframe title="Middle" src="inner" style="width: 400px; height: 250px"></iframe>`,
      inner: `<style>body { margin: 0 }</style><iframe title="Inner" srcdoc="<button onclick='parent.report(3)'>Deep</button>" style="width: 300px; height: 100px"></iframe>`,
    },
    act: u => u.click(u.page.frameLocator('iframe').frameLocator('iframe').frameLocator('iframe').locator('button')),
    log: ['3'],
    steps: 1,
  },
  {
    name: 'frame-far-down-the-page',
    page: `<p style="height: 1500px">Intro</p><iframe title="Form" src="OTHER_ORIGIN/form"></iframe>`,
    files: { form: button('Send') },
    act: async u => { await u.page.mouse.move(40, 40); await u.page.mouse.wheel(0, 2000); await u.wait(); await u.click(u.page.frameLocator('iframe').locator('button')); },
    log: ['Send'],
    steps: 1,
  },
  {
    name: 'frame-in-a-shadow-root',
    page: `<div></div><script>$('div').attachShadow({ mode: 'open' }).innerHTML = '<iframe title="Widget" src="OTHER_ORIGIN/widget"></iframe>'</script>`,
    files: { widget: button('Like') },
    act: u => u.click(u.page.frameLocator('iframe').locator('button')),
    log: ['Like'],
    steps: 1,
  },
  {
    name: 'sandboxed-frame',
    page: `<iframe title="Preview" sandbox="allow-scripts" srcdoc="<button onclick='parent.postMessage(7, &quot;*&quot;)'>Run</button>"></iframe><script>onmessage = e => report(e.data)</script>`,
    act: async u => { await u.wait(300); await u.click(u.page.frameLocator('iframe').locator('button')); },
    log: ['7'],
    steps: 1,
  },
  {
    name: 'frame-comes-and-goes',
    page: `<button onclick="document.body.insertAdjacentHTML('beforeend', '<iframe title=Dialog src=ask></iframe>')">Open</button>${button('After')}`,
    files: { ask: `<a href="sure">Next</a>`, sure: `<button onclick="report('closed'); frameElement.remove()">Close</button>` },
    act: async u => {
      await u.click('text=Open');
      for (const target of ['a', 'button']) await u.click(u.page.frameLocator('iframe').locator(target));
      await u.click('text=After');
    },
    log: ['closed', 'After'],
    steps: 4,
  },
  {
    name: 'popup-closes-itself',
    page: `<button onclick="open('choose', 'chooser', 'width=500,height=400')">Choose</button><button onclick="report(window.chosen)">Save</button>`,
    files: { choose: `<button onclick="opener.chosen = 'teal'; window.close()">Teal</button>` },
    act: async u => { await (await u.openTab('text=Choose')).click('button'); await u.click('text=Save'); },
    log: ['teal'],
    steps: 6,
  },
  {
    name: 'link-opened-in-the-background',
    page: `<a href="other">Other</a>${button('Here')}`,
    files: { other: button('There') },
    act: async u => {
      const tab = await u.openTab('a', { holding: 'Control' });
      await u.click('button');
      await tab.page.bringToFront();
      await tab.click('button');
    },
    log: ['Here', 'There'],
    steps: 4,
  },
  {
    name: 'back-and-forward-within-an-app',
    page: `<button onclick="history.pushState(0, '', 'list'); history.replaceState(0, '', 'list?page=1')">List</button>
      <button onclick="report(location.pathname.split('/')[2] + location.search)">Where</button>`,
    act: async u => {
      await u.click('text=List');
      await u.page.goBack();
      await u.click('text=Where');
      await u.page.goForward();
      await u.wait(600);
      await u.click('text=Where');
    },
    log: ['', 'list?page=1'],
    steps: 5,
  },
  {
    name: 'page-goes-back-by-itself',
    page: `<a href="next">Next</a><br>${button('Home')}`,
    files: { next: `<button onclick="history.back()">Return</button>` },
    act: async u => { await u.click('a'); await u.click('button'); await u.wait(); await u.page.mouse.click(100, 108); await u.wait(); },
    log: ['Home'],
    steps: 3,
  },
  {
    name: 'reload-by-person-and-by-page',
    page: `<script>sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1</script>
      <button onclick="location.reload()">Refresh</button><button onclick="report(sessionStorage.loads)">Count</button>`,
    act: async u => { await u.click('text=Refresh'); await u.wait(); await u.page.reload(); await u.wait(); await u.click('text=Count'); },
    log: ['3'],
    steps: 3,
  },
  {
    name: 'redirect-comes-late',
    page: `<button onclick="setTimeout(() => location = 'home', 800)">Sign in</button><button onclick="report('too soon')">Go on</button>`,
    files: { home: button('Go on') },
    act: async u => { await u.click('text=Sign in'); await u.wait(1200); await u.click('button'); },
    log: ['Go on'],
    steps: 2,
  },
  {
    name: 'dialogs-in-a-row',
    page: `<button onclick="if (confirm('Sure?')) { alert('Done'); report('after both') }">Delete</button>
      <button onclick="setTimeout(() => report('late ' + confirm('Still there?')), 400)">Later</button>${button('End')}`,
    act: async u => {
      u.page.on('dialog', dialog => setTimeout(() => dialog.accept(), 200));
      for (const target of ['text=Delete', 'text=Later', 'text=End']) { await u.click(target); await u.wait(900); }
    },
    log: ['after both', 'late true', 'End'],
    steps: 6,
  },
  {
    name: 'checkbox-asks-first',
    page: `<label><input type="checkbox" onclick="return confirm('Really?')" onchange="report(this.checked)"> Public</label>`,
    act: async u => { u.willAnswer(true); await u.click('input'); await u.wait(); },
    log: ['true'],
    steps: 2,
  },
  {
    name: 'page-stops-events-at-the-window',
    page: `<a href="next">Next</a>`,
    files: {
      next: `<input aria-label="Code"><button>Send</button><script>
        for (const type of ['pointerdown', 'mousedown', 'keydown', 'input', 'click']) addEventListener(type, e => {
          e.stopImmediatePropagation();
          if (type === 'click' && e.target.matches('button')) report($('input').value);
        }, true)</script>`,
    },
    act: async u => { await u.click('a'); await u.fill('input', 'X1'); await u.click('button'); },
    log: ['X1'],
    steps: 3,
  },
  {
    name: 'worker-stops-while-typing',
    page: `<input type="password" aria-label="Password"><a href="next" onclick="report($('input').value)">Go</a>`,
    files: { next: button('Done') },
    secrets: { PASSWORD: 'plum-Tiger-88' },
    act: async u => {
      await u.fill('input', 'plum-');
      await u.stopWorker();
      await u.type('Tiger-88');
      await u.stopWorker();
      await u.click('a');
      await u.click('button');
    },
    log: ['plum-Tiger-88', 'Done'],
    steps: 3,
  },
  {
    name: 'button-moves-when-hovered',
    page: `<p hidden style="height: 21px; margin: 0"><button onclick="report('wrong')">Delete all</button></p>
      <button onmouseenter="$('p').hidden = false" onclick="report('right')">Keep this</button>`,
    act: async u => { await u.moveTo('text=Keep this'); await u.click('text=Keep this'); },
    log: ['right'],
    replayOnly: true,
    steps: 2,
  },
  {
    name: 'worker-is-down-when-the-page-unloads',
    page: `<button onmousedown="location = 'next'">Go</button>`,
    files: { next: `<p style="height: 100px"></p>${button('Done')}` },
    act: async u => {
      await u.moveTo('button');
      await u.stopWorker();
      await u.page.mouse.down();
      await u.page.mouse.up();
      await u.wait(1500);
      await u.click('text=Done');
    },
    log: ['Done'],
    steps: 2,
  },
];
