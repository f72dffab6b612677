// Controls that pages build themselves, and the less usual of the browser's own.
import path from 'node:path';

const save = value => `<button onclick="report(${value})">Save</button>`;
const editor = content => `<div contenteditable aria-label="Body" role="textbox" style="border: 1px solid; width: 400px; height: 60px">${content}</div>`;
const uploads = { 'a.txt': 'first', 'b.txt': 'second' };

export default [
  {
    name: 'radio-by-label-and-keys',
    page: `${['Post', 'Courier', 'Pick up'].map(way => `<label><input type="radio" name="way" value="${way}"> ${way}</label>`).join('')}${save("$(':checked').value")}`,
    act: async u => { await u.click('text=Post', { x: 0.9 }); await u.press('ArrowRight'); await u.click('button'); },
    log: ['Courier'],
    steps: 3,
  },
  {
    name: 'checkbox-by-space',
    page: `<input aria-label="Name"><label><input type="checkbox" checked onchange="report(this.checked)"> Subscribe</label>`,
    act: async u => { await u.fill('[aria-label=Name]', 'Kim'); await u.press('Tab', 'Space'); },
    log: ['false'],
    steps: 2,
  },
  {
    name: 'switch-over-its-input',
    page: `<label style="display: inline-block"><input type="checkbox" style="position: absolute; opacity: 0; width: 0; height: 0" onchange="report(this.checked)">
      <span style="display: inline-block; width: 40px; height: 20px; background: #888"></span> Dark mode</label>`,
    act: async u => { await u.click('span'); await u.wait(); await u.click('span'); },
    log: ['true', 'false'],
    steps: 2,
  },
  {
    name: 'link-inside-a-label',
    page: `<label><input type="checkbox" onchange="report('ticked')"> I accept the <a href="#" onclick="report('terms')">terms</a></label>`,
    act: u => u.click('a'),
    log: ['terms'],
    steps: 1,
  },
  {
    name: 'row-forwards-to-its-checkbox',
    page: `<div onclick="event.target === this.firstChild || this.firstChild.click()"><input type="checkbox" onchange="report(this.checked)"><span>Invoice 7</span></div>`,
    act: u => u.click('span'),
    log: ['true'],
    steps: 1,
  },
  {
    name: 'checked-row-disappears',
    page: `<ul>${['Milk', 'Eggs'].map(item => `<li><input type="checkbox" onchange="report('${item}'); this.parentNode.remove()"><span>${item}</span>`).join('')}</ul>`,
    act: u => u.click('input >> nth=0'),
    log: ['Milk'],
    steps: 1,
  },
  {
    name: 'shift-click-selects-a-range',
    page: `${['One', 'Two', 'Three'].map(item => `<p onclick="report('${item} ' + event.shiftKey)" style="user-select: none; width: 90px">${item}</p>`).join('')}`,
    act: async u => { await u.click('text=One'); await u.click('text=Three', { holding: 'Shift' }); },
    log: ['One false', 'Three true'],
    steps: 2,
  },
  {
    name: 'select-loads-a-page',
    page: `<select aria-label="Sort" onchange="location = 'sorted?' + this.value"><option>Name<option value="p">Price</select>`,
    files: { sorted: `<script>report(location.search)</script>${save("'saved'")}` },
    act: async u => { await u.click('select'); await u.press('ArrowDown', 'Enter'); await u.wait(); await u.click('button'); },
    log: ['?p', 'saved'],
    steps: 2,
  },
  {
    name: 'options-come-late',
    page: `<select aria-label="Land" onchange="setTimeout(() => $('[aria-label=City]').innerHTML = '<option>-<option>Oslo', 700)"><option>-<option>Norway</select>
      <select aria-label="City" onchange="report(this.value)"><option>-</select>`,
    act: async u => {
      for (const list of ['select >> nth=0', 'select >> nth=1']) { await u.click(list); await u.press('ArrowDown', 'Enter'); await u.wait(900); }
    },
    log: ['Oslo'],
    steps: 2,
  },
  {
    name: 'chat-box',
    page: `<textarea aria-label="Message" onkeydown="if (event.key === 'Enter' && !event.shiftKey) { event.preventDefault(); report(this.value); this.value = '' }"></textarea>`,
    act: async u => { await u.fill('textarea', 'one'); await u.press('Shift+Enter'); await u.type('two'); await u.press('Enter'); await u.type('three'); await u.press('Enter'); },
    log: ['one\ntwo', 'three'],
    steps: 4,
  },
  {
    name: 'tag-input',
    page: `<input aria-label="Tags"><script>const tags = [];
      $('input').onkeydown = e => {
        if (e.key === ',' || e.key === 'Enter') { e.preventDefault(); tags.push(e.target.value); e.target.value = '' }
        if (e.key === 'Backspace' && !e.target.value) tags.pop();
      }</script>${save('tags')}`,
    act: async u => { await u.fill('input', 'red,green'); await u.press('Enter', 'Backspace'); await u.type('blue'); await u.press('Enter'); await u.click('button'); },
    log: ['red,blue'],
    steps: 6,
  },
  {
    name: 'mask-with-a-prefix',
    page: `<input aria-label="Phone" oninput="const d = this.value.replace('+1 ', '').replace(/\\D/g, ''); this.value = '+1 ' + d.replace(/(\\d{3})(?=\\d)/g, '$1 ')">${save("$('input').value")}`,
    act: async u => { await u.fill('input', '1555019'); await u.click('button'); },
    log: ['+1 155 501 9'],
    steps: 2,
  },
  {
    name: 'code-in-separate-boxes',
    page: `${[1, 2, 3].map(n => `<input maxlength="1" size="1" aria-label="Digit ${n}" oninput="this.nextElementSibling.focus()">`).join('')}
      ${save("[...document.querySelectorAll('input')].map(i => i.value).join('')")}`,
    act: async u => { await u.fill('input >> nth=0', '481'); await u.click('button'); },
    log: ['481'],
    steps: 4,
  },
  {
    name: 'search-on-keyup',
    page: `<input aria-label="Filter" onkeyup="clearTimeout(window.t); t = setTimeout(() => $('div').innerHTML = '<button onclick=&quot;report(this.textContent)&quot;>Open ' + this.value + '</button>', 300)"><div></div>`,
    act: async u => { await u.fill('input', 'q3'); await u.wait(); await u.click('button'); },
    log: ['Open q3'],
    steps: 2,
  },
  {
    name: 'field-redrawn-on-each-key',
    page: `<div></div>${save('state')}<script>let state = '';
      const draw = () => { $('div').innerHTML = '<input aria-label="Title">'; $('input').value = state; $('input').oninput = e => { state = e.target.value; draw(); $('input').focus() } };
      draw()</script>`,
    act: async u => { await u.fill('input', 'abc'); await u.click('button'); },
    log: ['abc'],
    steps: 2,
  },
  {
    name: 'saved-on-blur',
    page: `<input aria-label="Title" value="Old" onchange="report(this.value)"><p style="width: 200px">Notes</p>`,
    act: async u => { await u.click('input', { count: 3 }); await u.type('New'); await u.click('p'); },
    log: ['New'],
    steps: 2,
  },
  {
    name: 'edit-in-place',
    page: `<span ondblclick="this.hidden = true; $('input').hidden = false; $('input').focus(); $('input').select()">Draft</span>
      <input hidden value="Draft" onkeydown="event.key === 'Enter' && report(this.value)">`,
    act: async u => { await u.click('span', { count: 2 }); await u.type('Final'); await u.press('Enter'); },
    log: ['Final'],
    steps: 3,
  },
  {
    name: 'editor-with-content',
    page: editor('Dear Kim') + save("$('div').innerHTML"),
    act: async u => { await u.click('div', { x: 0.9, y: 0.15 }); await u.type(',x'); await u.press('Backspace', 'Control+b'); await u.type('hi'); await u.click('button'); },
    log: ['Dear Kim,<b>hi</b>'],
    steps: 5,
  },
  {
    name: 'editor-in-a-frame',
    page: `<iframe title="Editor" srcdoc="<body contenteditable style='height: 200px'>"></iframe>${save('frames[0].document.body.textContent')}`,
    act: async u => { await u.fill('iframe', 'memo', { y: 0.2 }); await u.click('button'); },
    log: ['memo'],
    steps: 2,
  },
  {
    name: 'colour-and-time-inputs',
    page: `<label>Tint <input type="color"></label><label>At <input type="time"></label>${save("[...document.querySelectorAll('input')].map(i => i.value)")}`,
    // The browser's colour picker is a window of its own, out of a test's reach.
    act: async u => { await u.page.locator('[type=color]').fill('#336699'); await u.click('[type=time]', { x: 0.1 }); await u.type('0930A'); await u.click('button'); },
    log: ['#336699,09:30'],
    steps: 3,
  },
  {
    name: 'range-dragged-and-nudged',
    page: `<input type="range" aria-label="Zoom" max="10" value="5" style="width: 400px">${save("$('input').value")}`,
    act: async u => { await u.drag('input', 'input', { x: 0.8 }); await u.press('ArrowRight'); await u.click('button'); },
    log: ['9'],
    steps: 2,
  },
  {
    name: 'card-number-and-two-passwords',
    page: `<input aria-label="Pay with"><input type="password" aria-label="Old"><input type="password" aria-label="New"><input type="password" aria-label="Again">
      ${save("[...document.querySelectorAll('input')].map(i => i.value.length)")}`,
    secrets: { CARD_NUMBER: '4242424242424242', PASSWORD: 'old-Fig-1', PASSWORD_2: 'new-Fig-22' },
    act: async u => {
      await u.fill('input >> nth=0', '4242424242424242');
      for (const password of ['old-Fig-1', 'new-Fig-22', 'new-Fig-22']) { await u.press('Tab'); await u.type(password); }
      await u.click('button');
    },
    log: ['16,9,10,10'],
    steps: 5,
  },
  {
    name: 'password-shown-before-typing',
    page: `<input type="password" aria-label="Key"><button onclick="$('input').type = 'text'">Show</button><p></p>
      <button onclick="$('p').textContent = 'You typed ' + $('input').value">Echo</button><button onclick="report($('input').value.length)">Go</button>`,
    secrets: { PASSWORD: 'plum-Tiger-88' },
    act: async u => { await u.click('text=Show'); await u.fill('input', 'plum-Tiger-88'); await u.click('text=Echo'); await u.click('text=Go'); },
    log: ['13'],
    steps: 4,
  },
  {
    name: 'several-files',
    page: `<label>Receipts <input type="file" multiple onchange="report([...this.files].map(f => f.name + f.size))"></label>`,
    uploads,
    act: (u, folder) => u.upload('input', Object.keys(uploads).map(name => path.join(folder, name))),
    log: ['a.txt5,b.txt6'],
    steps: 1,
  },
  {
    name: 'file-input-made-on-click',
    page: `<button onclick="const i = document.createElement('input'); i.type = 'file'; i.onchange = async () => report(await i.files[0].text()); i.click()">Import</button>${save("'saved'")}`,
    uploads,
    act: async (u, folder) => { await u.upload('text=Import', path.join(folder, 'b.txt')); await u.hover('text=Save'); await u.click('text=Save'); },
    log: ['second', 'saved'],
    steps: 2,
  },
  {
    name: 'one-file-input-for-all-rows',
    page: `${['Hotel', 'Taxi'].map(row => `<p><span>${row}</span> <button onclick="window.row = '${row}'; $('input').click()">Attach</button>`).join('')}
      <input type="file" hidden onchange="report(row + ' ' + this.files[0].name)">`,
    uploads,
    act: (u, folder) => u.upload('button >> nth=1', path.join(folder, 'a.txt')),
    log: ['Taxi a.txt'],
    steps: 1,
  },
  {
    name: 'file-dropped-on-the-page',
    page: `<div aria-label="Drop zone" style="width: 300px; height: 200px; border: dashed" ondragover="event.preventDefault()"
      ondrop="event.preventDefault(); report(event.dataTransfer.files[0].name + event.dataTransfer.files[0].size)"></div>`,
    uploads,
    act: (u, folder) => u.dropFile('div', path.join(folder, 'a.txt')),
    log: ['a.txt5'],
    steps: 1,
  },
  {
    name: 'slotted-web-component',
    page: `<x-button onclick="report('cancel')">Cancel</x-button> <x-button onclick="report('send')">Send</x-button> <x-tick>Copy me</x-tick>
      <script>
        const define = (name, html) => customElements.define(name, class extends HTMLElement { constructor() { super(); this.attachShadow({ mode: 'open' }).innerHTML = html } });
        define('x-button', '<button><slot></slot></button>');
        define('x-tick', '<label><input type="checkbox" style="position: absolute; opacity: 0; pointer-events: none" onchange="report(this.checked)"><b>[ ]</b><slot></slot></label>');
      </script>`,
    act: async u => { await u.click('x-tick', { x: 0.8 }); await u.click('x-button >> nth=1'); },
    log: ['true', 'send'],
    steps: 2,
  },
  {
    name: 'field-cleared-when-enter-comes-up',
    page: `<input aria-label="To do" onkeyup="if (event.key === 'Enter') { report(this.value); this.value = '' }">`,
    act: async u => { await u.fill('input', 'milk'); await u.press('Enter'); await u.type('eggs'); await u.press('Enter'); },
    log: ['milk', 'eggs'],
    steps: 4,
  },
  {
    name: 'field-cleared-by-the-page-later',
    page: `<input aria-label="Scan" oninput="clearTimeout(window.t); t = setTimeout(() => { window.scanned = this.value; this.value = ''; $('button').disabled = false }, 500)">
      <button disabled onclick="report(scanned)">Save</button>`,
    act: async u => { await u.fill('input', 'A1x'); await u.press('Backspace'); await u.wait(); await u.click('button'); },
    log: ['A1'],
    steps: 2,
  },
  {
    name: 'option-double-clicked',
    page: `<select multiple aria-label="Available" ondblclick="report('moved ' + this.value)"><option>Authors<option>Billing</select>`,
    act: u => u.click('text=Billing', { count: 2 }),
    log: ['moved Billing'],
    steps: 2,
  },
];
