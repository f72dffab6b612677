// Faults that the monkey found, each reduced to a page.
export default [
  {
    name: 'dialog-ignores-close-while-it-fades-in',
    page: `<script>let isOpen = false;</script>
      <button onclick="$('div').hidden = false; $('div').animate({ opacity: [0, 1] }, 300).onfinish = () => isOpen = true">Open</button>
      <div hidden style="position: fixed; top: 200px; height: 100px">Details <button onclick="isOpen && report('closed')">Close</button></div>`,
    act: async u => { await u.click('text="Open"'); await u.click('text="Close"'); },
    log: ['closed'],
    steps: 3,
    replayOnly: true,
  },
  {
    // The question was taken for a tooltip, so the click that closes it came before it had opened.
    name: 'question-in-a-tooltip',
    page: `<button onclick="event.stopPropagation(); setTimeout(() => $('div').hidden = false, 200)">Remove</button>
      <div role="tooltip" hidden>Remove it? <button>Yes</button></div><p onclick="$('div').hidden || report('closed')">Elsewhere</p>`,
    act: async u => { await u.click('text="Remove"'); await u.click('p'); },
    log: ['closed'],
    steps: 3,
  },
  {
    name: 'list-ignores-the-first-move',
    page: `<button onclick="$('ul').hidden = false">Site</button><script>let moves = 0;</script>
      <ul hidden style="position: absolute"><li onmousemove="moves++" onclick="report(moves > 1 ? 'Newport' : 'nothing')">Newport</ul>`,
    act: async u => { await u.click('button'); await u.click('li', { steps: 12 }); },
    log: ['Newport'],
    steps: 3,
    replayOnly: true,
  },
  {
    // Leaving the field calls off a search whose only sign is for screen readers.
    name: 'search-that-is-only-announced',
    page: `<script>let timer;</script><input aria-label="Site" onblur="clearTimeout(timer)"
      oninput="clearTimeout(timer); timer = setTimeout(() => { $('div').textContent = 'No search results.'; report('searched'); }, 300)">
      <div role="status" style="width: 1px; height: 1px; overflow: hidden"></div><p>Elsewhere</p>`,
    act: async u => { await u.fill('input', 'ma'); await u.wait(); await u.click('p'); },
    log: ['searched'],
    steps: 3,
  },
  {
    // The item's name took in its submenu, which is open by the time that a person clicks.
    name: 'item-with-its-submenu-open',
    page: `<div role="menu"><div role="menuitem" style="width: 120px; position: relative" onclick="report('send')" onmouseenter="setTimeout(() => this.lastChild.hidden = false, 50)"
      >Send<div role="menu" hidden style="position: absolute; left: 120px; top: 0"><div role="menuitem">Mail</div></div></div></div>`,
    act: u => u.click('[role=menuitem] >> nth=0'),
    log: ['send'],
    steps: 2,
  },
  {
    // The menu opens again for a pointer that clicks as soon as it has arrived. That was taken for a dead item.
    name: 'menu-reopens-under-a-quick-pointer',
    page: `<button onclick="$('ul').hidden = false">More</button>
      <ul role="menu" hidden onmouseenter="setTimeout(() => this.hidden = false, 90)"><li role="menuitem" onclick="report('paid'); setTimeout(() => $('ul').hidden = true, 0)">Mark paid</ul>`,
    act: async u => { await u.click('button'); await u.click('li'); },
    log: ['paid'],
    steps: 2,
  },
  {
    // The page's load was taken for the effect of a click that came before the page was parsed.
    name: 'click-before-the-page-is-parsed',
    page: '<a href="form">New order</a>',
    files: { form: `<button onclick="report('urgent')">Urgent</button><script src="late.js?ms=2500"></script>`, 'late.js': '' },
    act: async u => { await u.click('a'); await u.click('button'); await u.wait(2500); },
    log: ['urgent'],
    steps: 3,
  },
];
