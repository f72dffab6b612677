//! pytest-playwright: the test module, and a module for each page object.

use super::language::{Language, Python, Scope, UNSET};
use super::probes::Probes;
use super::{body, flow};
use crate::flows::Flow;
use crate::pages::{Page, Plan};
use crate::pytest::{self, GAP, Import, Module};
use crate::snippets;
use crate::uses::Uses;
use crate::writer::joined;
use crate::{File, PageWriter, Script, Translator};
use reenact_model::Step;

pub struct PlaywrightPython;

const FRAMEWORK: [Import; 1] = [("playwright.sync_api", &["Dialog", "Error", "Locator", "Page", "expect"])];

fn module(script: &Script<'_>, docstring: String, local_imports: String, code: String, uses: &Uses) -> String {
    let snippets = Some(snippets::PLAYWRIGHT_PYTEST);
    let code = joined([snippets::PLAYWRIGHT_RUN_PY.resolve(uses), vec![&code]].concat(), GAP);
    Module { docstring, framework: &FRAMEWORK, local_imports, snippets, code, uses }.write(script)
}

impl Translator for PlaywrightPython {
    fn suffix(&self) -> &'static str {
        ".py"
    }

    fn file_name(&self, script: &Script<'_>) -> String {
        pytest::file_name(script)
    }

    fn steps(&self, script: &Script<'_>) -> String {
        body::write(script, &Plan::new(script), &Python(&Uses::default(), body::scope(script)), Probes::default()).1
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, uses) = (Plan::new(script), &Uses::default());
        let language: &dyn Language = &Python(uses, body::scope(script));
        let options = body::context_options(script, language);
        let context = (!options.is_empty())
            .then(|| format!("@pytest.mark{}\n", language.call("browserContextArgs", &[], &options)));
        let (start, steps) = body::write(script, &plan, language, Probes::default());
        let fixture = format!("page: {}", uses.add("Page"));
        let test = context.unwrap_or_default() + &pytest::test(script, &fixture, &start, &steps, uses);
        let code = joined([snippets::PLAYWRIGHT_PYTEST.get("browser_type_launch_args", uses), &test], GAP);
        module(
            script,
            pytest::docstring(script),
            joined([pytest::flow_imports(script), pytest::page_imports(script, &plan.pages)], "\n"),
            code,
            uses,
        )
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        Plan::new(script).pages.iter().map(|page| self.page(script, page).within(&pytest::package(script))).collect()
    }

    fn takes_format_2(&self) -> bool {
        true
    }

    fn calls_flows(&self) -> bool {
        true
    }

    fn skips(&self) -> bool {
        true
    }

    fn flow_file(&self, script: &Script<'_>, flow: &Flow<'_>) -> Option<File> {
        let (plan, uses) = (Plan::new(script), &Uses::default());
        let language: &dyn Language = &Python(uses, body::scope(script));
        let (start, steps) = body::write(script, &plan, language, Probes::default());
        let given = body::parameters(script)
            .into_iter()
            .map(|name| format!("{}: {} = {UNSET}", language.identifier(&name), uses.add("Any")));
        let parameters: Vec<String> = [format!("page: {}", uses.add("Page"))].into_iter().chain(given).collect();
        let result = if flow.variables.stores.is_empty() { "None" } else { "Any" };
        let code = pytest::flow_function(flow, &parameters, result, &joined([start, steps], "\n\n"));
        Some(File::text(
            format!("{}.py", flow.module.snake()),
            module(script, String::new(), pytest::flow_imports(script), code, uses),
        ))
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        script.omission_warnings(false)
    }

    fn waits_for_effects(&self) -> bool {
        true
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        super::unsupported_reason(step)
    }
}

impl PageWriter for PlaywrightPython {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        let uses = &Uses::default();
        let language: &dyn Language = &Python(uses, Scope::default());
        let mut head = format!("def __init__(self, page: {}) -> None:\n    self.page = page\n", uses.add("Page"));
        for (name, element) in &page.members {
            head += &format!("    self.{} = {}\n", name.snake(), language.locate("page", element));
        }
        let code = pytest::class(page, &head, |method| flow::method(script, page, method, language, Probes::default()));
        pytest::page_file(page, module(script, String::new(), String::new(), code, uses))
    }
}
