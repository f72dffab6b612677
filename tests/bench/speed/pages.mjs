// Pages of a given size.
const FIRST = ['Ada', 'Ben', 'Cleo', 'Dev', 'Elin', 'Femi', 'Gus', 'Hana', 'Ivo', 'Jun'];

/** A table of about this many elements, ten to a row. With `repeated`, every row's controls have the same labels. */
export function table(elements, repeated) {
  const row = at => {
    const name = `${FIRST[at % 10]} ${at}`;
    const own = repeated ? '' : ` ${name}`;
    return `<tr><td><input type="checkbox" aria-label="Select${own}"><td>${name}<td><a href="#">Open${own}</a>` +
      `<td><input placeholder="Note${own}"><td><button>Remove${own}</button>`;
  };
  return `<h1>Members</h1><table>${Array.from({ length: elements / 10 }, (_, at) => row(at)).join('\n')}</table>`;
}

const FIELDS = ['First name', 'Last name', 'Email', 'Phone', 'Company', 'Street', 'City', 'Postcode', 'Region', 'Website', 'Nickname', 'Team'];
const LISTS = ['Country', 'Plan'];
const BOXES = ['Newsletter', 'Terms', 'Invoices'];

/** A form that takes 20 steps: opening it, 12 fields, 2 lists, 3 boxes and 2 buttons. */
export const form = {
  html: `<form onsubmit="result.textContent = 'Saved ' + [...new FormData(this).values()].filter(value => value.length > 1).length; return false">
    ${FIELDS.map((label, at) => `<p><label>${label} <input name="field-${'abcdefghijkl'[at]}"></label>`).join('')}
    ${LISTS.map(label => `<p><label for="${label}">${label}</label> <select id="${label}" name="${label}"><option>-<option>First<option>Second</select>`).join('')}
    <p>${BOXES.map(label => `<label><input type="checkbox" name="${label}"> ${label}</label>`).join('')}
    <button type="button" onclick="send.disabled = false">Review</button><button id="send" disabled>Save</button></form><p id="result" role="status"></p>`,
  result: `Saved ${FIELDS.length + LISTS.length + BOXES.length}`,
  async fill(user) {
    for (const at of FIELDS.keys()) await user.fill(`input >> nth=${at}`, `Value ${at}`);
    for (const label of LISTS) {
      await user.click(`#${label}`);
      await user.press('ArrowDown', 'Enter');
    }
    for (const label of BOXES) await user.click(`[name=${label}]`);
    await user.click('text=Review');
    await user.click('#send');
  },
};
