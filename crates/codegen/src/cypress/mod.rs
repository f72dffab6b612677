//! Cypress: the spec file around the steps.

mod locator;
mod steps;

use super::javascript::{heading, identifier, list, string, value_functions};
use super::prelude::{self, Definition, joined};
use super::script::{Parameter, is_absolute};
use super::writer::Writer;
use super::{File, Script, Translator, query};
use reenact_model::key::Chord;
use reenact_model::step::{Button, UploadRoute};
use reenact_model::{Action, Step, Test, address};

pub struct Cypress;

const DEFINITIONS: [Definition; 9] = [
    ("cy.locate(", locator::LOCATE),
    (
        "missing(",
        r"function missing(name: string): never {
  throw new Error(`Set the environment variable CYPRESS_${name}.`);
}",
    ),
    (
        "beside(",
        r"/** Cypress takes paths from the top of the project. */
function beside(name: string): string {
  return Cypress.spec.relative.replace(/[^/\\]*$/, '') + name;
}",
    ),
    (
        "answerDialogs(",
        r"/** Answers the next dialogs: true accepts, false dismisses, and text goes into a prompt. Returns those still to come. */
function answerDialogs(...answers: (boolean | string)[]): (boolean | string)[] {
  cy.window().then(win => {
    win.alert = () => void answers.shift();
    win.confirm = () => (answers.shift() ?? false) !== false;
    win.prompt = (_, offered = '') => {
      const given = answers.shift() ?? false;
      return given === false ? null : given === true ? offered : given;
    };
  });
  return answers;
}",
    ),
    (
        "setValue(",
        r"/** For date, range and colour inputs, whose keys depend on the browser's language. */
function setValue(value: string): (found: JQuery) => void {
  return ({ 0: field }) => {
    const { Event, HTMLInputElement } = field.ownerDocument.defaultView!;
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value')!.set!.call(field, value);
    for (const type of ['input', 'change']) field.dispatchEvent(new Event(type, { bubbles: true }));
  };
}",
    ),
    (
        "isChecked(",
        r"/** Takes a checkbox, a radio button, or the label of a hidden one. Anything else is neither. */
function isChecked({ 0: element }: JQuery): boolean | null {
  const box = Cypress.$([element, element.closest('label')?.control ?? element]).filter(':checkbox, :radio');
  if (box.length) return box.prop('checked');
  return element.ariaChecked ? element.ariaChecked === 'true' : null;
}",
    ),
    (
        "isEnabled(",
        r"/** Unlike Cypress's own, this heeds aria-disabled. */
function isEnabled({ 0: element }: JQuery): boolean {
  const control = (element.localName === 'label' && (element as HTMLLabelElement).control) || element;
  let outer: Element | undefined = control;
  while (outer && !outer.matches('button:disabled, [aria-disabled]')) outer = outer.assignedSlot ?? outer.parentElement ?? (outer.parentNode as ShadowRoot).host;
  return !control.matches(':disabled') && !outer?.matches('button:disabled, [aria-disabled=true i]');
}",
    ),
    (
        "plain(",
        r"/** Text as it is read: with single spaces, and without soft hyphens and zero-width spaces. */
function plain(text: string): string {
  return text.replace(/[\u00ad\u200b]/g, '').replace(/\s+/g, ' ').trim();
}",
    ),
    (
        "says(",
        r"function says(text: string, { whole }: { whole: boolean }): (found: JQuery) => void {
  return found => {
    const actual = plain(found.prop('innerText') ?? found.text());
    if (whole) expect(actual).to.equal(plain(text));
    else expect(actual).to.contain(plain(text));
  };
}",
    ),
];

const CONFIGURATION: &str = "export default { e2e: { specPattern: '*.cy.ts', supportFile: false } };\n";

/// The steps, inside a callback that has the test's variables if there are any.
fn body(script: &Script<'_>, out: &mut Writer) {
    let (parameters, steps) = (script.parameters(), steps::write(script));
    if parameters.is_empty() {
        return out.line(steps.trim_end());
    }
    let read = |Parameter { name, default }: &Parameter<'_>| {
        let otherwise = default.map_or_else(|| format!("missing({})", string(name)), string);
        // Cypress turns a variable that looks like a number into one.
        format!("const {} = String(env.{name} ?? {otherwise});\n", identifier(name))
    };
    out.line(format!("cy.env({}).then(env => {{", list(parameters.iter().map(|one| string(&one.name)))));
    out.indented(|out| out.line(joined([parameters.iter().map(read).collect(), steps], "\n\n").trim_end()));
    out.line("});");
}

impl Translator for Cypress {
    fn suffix(&self) -> &'static str {
        ".cy.ts"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::write(script)
    }

    fn file(&self, script: &Script<'_>) -> String {
        let details = &script.test.details;
        let size = details
            .viewport
            .map(|size| format!("{{ viewportWidth: {}, viewportHeight: {} }}, ", size.width, size.height));
        let mut out = Writer::new("  ");
        out.line(format!("it({}, {}() => {{", string(&details.title), size.unwrap_or_default()));
        out.indented(|out| body(script, out));
        out.line("});");
        let test = out.finish();
        let head = format!("/// <reference types=\"cypress\" />\n{}export {{}};", heading(script));
        let base = format!(
            "const baseURL = (Cypress.config('baseUrl') ?? {}).replace(/\\/$/, '');",
            string(script.base_url())
        );
        let functions = value_functions(&test, true);
        joined(
            [head.as_str(), &base, &functions]
                .into_iter()
                .chain(prelude::used(&DEFINITIONS, &test))
                .chain([test.as_str()]),
            "\n\n",
        )
    }

    /// Its variables have a prefix.
    fn shares_environment(&self) -> bool {
        false
    }

    fn beside_suite(&self) -> Vec<File> {
        vec![File::text("cypress.config.mjs".into(), CONFIGURATION.into())]
    }

    fn remarks(&self, script: &Script<'_>) -> Vec<String> {
        let hovers = script.has(|action| *action == Action::Hover);
        let hover = "Cypress sends a hover's events but moves no mouse. What only CSS :hover shows stays hidden, and the step that needs it fails.";
        hovers.then(|| hover.to_owned()).into_iter().chain(script.left_out(false)).collect()
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        query::cannot(step).or(match &step.action {
            Action::Tab { .. } => Some("Cypress stays in one tab"),
            Action::Drag(_) => Some("Cypress moves no mouse, so it cannot drag"),
            Action::Upload { through: UploadRoute::Chooser, .. } => Some("Cypress cannot answer a file chooser"),
            Action::Click(click) if click.button == Button::Middle => Some("Cypress has no middle click"),
            Action::Click(click) if click.count > 2 || (click.count == 2 && click.button != Button::Left) => {
                Some("Cypress has only single and double clicks")
            }
            Action::Press { value }
                if Chord::parse(value).is_ok_and(|chord| steps::keys(&chord).is_none() && value != "Tab") =>
            {
                Some("Cypress cannot press these keys")
            }
            _ => None,
        })
    }

    fn cannot_within(&self, test: &Test, step: &Step) -> Option<&'static str> {
        let own = test.details.base_url.as_deref().and_then(address::origin);
        let is_other = |address: &str| {
            is_absolute(address) && own.is_some() && address::origin(address).is_some_and(|origin| Some(origin) != own)
        };
        let frames = step.target.iter().flat_map(|target| &target.frames);
        let mut prints = frames.filter_map(|frame| frame.target.fingerprint.as_deref());
        if prints.any(|print| print.attribute("origin") == "null" || is_other(print.attribute("origin"))) {
            return Some("Cypress cannot reach into a frame from another origin");
        }
        let opened = step.path.iter().filter(|_| step.action == Action::Navigate);
        opened
            .chain(&step.leads_to)
            .any(|address| is_other(address))
            .then_some("steps on a second origin need a cy.origin block")
    }
}
