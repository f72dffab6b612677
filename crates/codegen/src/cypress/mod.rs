//! Cypress: the spec file around the steps.

mod locator;
mod steps;

use super::javascript::{heading, identifier, list, string};
use super::script::{Parameter, is_absolute};
use super::snippets;
use super::uses::Uses;
use super::writer::{Writer, joined};
use super::{File, Script, Translator, query};
use reenact_model::key::Chord;
use reenact_model::step::{Button, UploadRoute};
use reenact_model::{Action, Step, Test, address};

pub struct Cypress;

const CONFIGURATION: &str = "export default { e2e: { specPattern: '*.cy.ts', supportFile: false } };\n";

/// Cypress compiles a spec by the nearest of these, and refuses one that has none.
const TYPESCRIPT: &str = r#"{
  "compilerOptions": { "target": "ES2022", "lib": ["ES2022", "DOM", "DOM.Iterable"], "types": ["cypress"], "strict": true },
  "include": ["*.cy.ts"]
}
"#;
const NEEDS: &str =
    "// Needs Cypress 15.10 or later, the typescript package, and a tsconfig.json in this folder or above.";

/// The steps, inside a callback that has the test's variables if there are any.
fn body(script: &Script<'_>, out: &mut Writer, uses: &Uses) {
    let (parameters, steps) = (script.parameters(), steps::write(script, uses));
    if parameters.is_empty() {
        return out.line(steps.trim_end());
    }
    let read = |Parameter { name, default }: &Parameter<'_>| {
        let otherwise = default.map_or_else(|| uses.call("missing", &string(name)), string);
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
        steps::write(script, &Uses::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (details, uses) = (&script.test.details, &Uses::default());
        let size = details
            .viewport
            .map(|size| format!("{{ viewportWidth: {}, viewportHeight: {} }}, ", size.width, size.height));
        let mut out = Writer::new("  ");
        out.line(format!("it({}, {}() => {{", string(&details.title), size.unwrap_or_default()));
        out.indented(|out| body(script, out, uses));
        out.line("});");
        let test = out.finish();
        let head = format!("/// <reference types=\"cypress\" />\n{}{NEEDS}\nexport {{}};", heading(script));
        let base = format!(
            "const baseURL = (Cypress.config('baseUrl') ?? {}).replace(/\\/$/, '');",
            string(script.base_url())
        );
        let functions = [snippets::VARIABLES_TS.resolve(uses), snippets::CYPRESS.resolve(uses)].concat();
        joined([head.as_str(), &base].into_iter().chain(functions).chain([test.as_str()]), "\n\n")
    }

    /// Cypress reads variables with the prefix `CYPRESS_`.
    fn shares_environment(&self) -> bool {
        false
    }

    fn beside_suite(&self) -> Vec<File> {
        vec![
            File::text("cypress.config.mjs".into(), CONFIGURATION.into()),
            File::text("tsconfig.json".into(), TYPESCRIPT.into()),
        ]
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        let hovers = script.has(|action| *action == Action::Hover);
        let hover = "Cypress sends a hover's events but moves no mouse. What only CSS :hover shows stays hidden, and the step that needs it fails.";
        hovers.then(|| hover.to_owned()).into_iter().chain(script.omission_warnings(false)).collect()
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        query::unsupported_reason(step).or(crate::step::needs_label_first(step)).or(match &step.action {
            Action::Tab { .. } => Some("Cypress stays in one tab"),
            Action::Drag(_) => Some("Cypress moves no mouse, so it cannot drag"),
            Action::Upload { through: UploadRoute::Chooser, .. } => Some("Cypress cannot answer a file chooser"),
            Action::Click(click) if click.button == Button::Middle => Some("Cypress has no middle click"),
            Action::Click(click) if click.count > 2 || (click.count == 2 && click.button != Button::Left) => {
                Some("Cypress has only single and double clicks")
            }
            Action::Press { value }
                if Chord::parse(value).is_ok_and(|chord| steps::typed(&chord).or(steps::pressed(&chord)).is_none()) =>
            {
                Some("Cypress cannot press these keys")
            }
            Action::Navigate
            | Action::Back
            | Action::Forward
            | Action::Reload
            | Action::Click(_)
            | Action::Input { .. }
            | Action::Select { .. }
            | Action::Check { .. }
            | Action::Press { .. }
            | Action::Hover
            | Action::Scroll { .. }
            | Action::Wheel { .. }
            | Action::Upload { .. }
            | Action::Dialog { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => None,
        })
    }

    fn unsupported_reason_in_test(&self, test: &Test, step: &Step) -> Option<&'static str> {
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
