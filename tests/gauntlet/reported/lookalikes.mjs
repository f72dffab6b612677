const pinned = names => `<div role="grid" style="display: flex">
  <div role="rowgroup" class="middle">${names.map((name, at) => `<div role="row" aria-rowindex="${at + 1}" style="height: 36px; width: 260px"><span role="gridcell">${name}</span></div>`).join('')}</div>
  <div role="rowgroup" class="pinned">${names.map((name, at) => `<div role="row" aria-rowindex="${at + 1}" style="height: 36px"><span role="gridcell"><button onclick="report('suspended ${name}')">Suspend</button></span></div>`).join('')}</div></div>`;

const matrix = rights => `<table><thead><tr><th>Role${rights.map(right => `<th>${right}`).join('')}<tbody>
  ${['Clerk', 'Auditor'].map(role => `<tr><th>${role}${rights.map(right => `<td><input type="checkbox" onchange="report('${role} may ${right}')">`).join('')}`).join('')}</table>`;

const month = (name, blanks, length) => `<table style="display: inline-table; margin: 10px"><caption>${name}</caption>${Array.from({ length: 6 }, (_, week) =>
  `<tr>${Array.from({ length: 7 }, (_, weekday) => week * 7 + weekday + 1 - blanks).map(day => (day < 1 || day > length ? '<td>' : `<td><button onclick="report('${day} ${name}')">${day}</button>`)).join('')}`).join('')}</table>`;

const tree = years => `<ul role="tree">${years.map(year => `<li role="treeitem" aria-expanded="true"><span>${year}</span><ul role="group">
  ${['Invoices', 'Receipts'].map(name => `<li role="treeitem" onclick="report('${year}/${name}')"><span>${name}</span>`).join('')}</ul>`).join('')}</ul>`;

const orders = numbers => `<table>${numbers.map(number => `<tr><td>${number}<td>Oak Supplies<td>Open<td><button onclick="report('refunded ${number}')">Refund</button>`).join('')}</table>`;

const tabs = count => `<div role="tablist"><button role="tab" onclick="report('all')">All</button><button role="tab" onclick="report('waiting')">Waiting <span class="badge">${count}</span></button></div>`;

const questions = labels => labels.map((label, at) => `<p><label for="answer-${at + 1}">${label}</label> <input id="answer-${at + 1}" oninput="this.value.length > 3 && report('${label}')"></p>`).join('');

const draft = label => `<h1>Rechnung</h1><p>Entwurf</p><button id="main-action" onclick="report('${label}')">${label}</button>`;

const issues = count => `<nav><a href="#all" onclick="report('all')">Issues</a></nav>
  <main><a href="#own" onclick="report('own')">Issues <span class="badge">${count}</span></a></main>`;

const bells = counts => ['mail', 'bell'].map((icon, at) => `<button onclick="report('${icon}')"><i class="icon-${icon}"></i><span class="badge">${counts[at]}</span></button>`).join('');

const runs = colours => `<table>${['draft', 'final'].map((name, at) => `<tr><td><span style="position: absolute; width: 1px; overflow: hidden">${colours[at]}</span>
  <td>${name}<td><input type="checkbox" aria-label="Select" onchange="report('${name}')">`).join('')}</table>`;

export default [
  {
    name: 'row-starts-with-an-unseen-colour',
    page: runs(['gold', '#facb66']),
    changed: runs(['#facb66', 'gold']),
    act: u => u.click('input >> nth=0'),
    log: ['draft'],
    steps: 2,
  },
  {
    name: 'test-id-moves-to-another-button',
    page: `<button data-testid="save" onclick="report('save')">Save</button>`,
    changed: `<button data-testid="save" onclick="report('close')">Save and close</button> <button onclick="report('save')">Save</button>`,
    act: u => u.click('button'),
    log: ['save'],
    steps: 2,
    // A script has only the test id to go by.
    replayOnly: true,
  },
  {
    name: 'count-on-one-of-two-like-links',
    page: issues(4),
    changed: issues(7),
    act: u => u.click('main a'),
    log: ['own'],
    steps: 2,
  },
  {
    name: 'pictures-that-swap-their-counts',
    page: bells([3, 8]),
    changed: bells([8, 3]),
    act: u => u.click('button >> nth=1'),
    log: ['bell'],
    steps: 2,
  },
  {
    name: 'buttons-in-a-pinned-column',
    page: pinned(['North depot', 'South depot', 'West depot']),
    changed: pinned(['West depot', 'North depot', 'South depot']),
    act: u => u.click('button >> nth=1'),
    log: ['suspended South depot'],
    steps: 2,
  },
  {
    name: 'matrix-gains-a-column',
    page: matrix(['read', 'export', 'approve']),
    changed: matrix(['read', 'delete', 'export', 'approve']),
    act: u => u.click('input >> nth=4'),
    log: ['Auditor may export'],
    steps: 2,
  },
  {
    name: 'same-day-in-two-months',
    page: month('April', 2, 30) + month('May', 4, 31),
    // A month later, the picker opens on May.
    changed: month('May', 4, 31) + month('June', 0, 30),
    act: u => u.click('table >> nth=1 >> text="14"'),
    log: ['14 May'],
    steps: 2,
  },
  {
    name: 'same-name-in-two-branches',
    page: tree(['Sales', 'Purchasing']),
    changed: tree(['Payroll', 'Sales', 'Purchasing']),
    act: u => u.click('text=Invoices >> nth=1'),
    log: ['Purchasing/Invoices'],
    steps: 2,
  },
  {
    name: 'rows-differ-only-in-a-number',
    page: orders([70412, 70413, 70414]),
    changed: orders([70411, 70412, 70413, 70414]),
    act: u => u.click('button >> nth=1'),
    log: ['refunded 70413'],
    steps: 2,
  },
  {
    name: 'counter-in-a-name',
    page: tabs(3),
    changed: tabs(8),
    act: u => u.click('text=Waiting'),
    log: ['waiting'],
    steps: 2,
  },
  {
    name: 'next-field-inherits-the-id',
    page: questions(['Company', 'Fax', 'Salary', 'Start']),
    changed: questions(['Company', 'Salary', 'Start']),
    act: u => u.fill('#answer-2', '5550'),
    log: ['Fax'],
    mustFail: true,
    steps: 2,
  },
  {
    name: 'opposite-in-another-language',
    page: draft('Speichern'),
    changed: draft('Löschen'),
    act: u => u.click('button'),
    log: ['Speichern'],
    mustFail: true,
    steps: 2,
  },
];
