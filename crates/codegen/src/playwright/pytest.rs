//! pytest-playwright: the test module, and a module for each page object.

use super::flow;
use super::language::{Language, Python};
use super::probes::Probes;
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
        flow::test(script, &Plan::new(script), &Python(&Uses::default()), Probes::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, uses) = (Plan::new(script), &Uses::default());
        let viewport = script.test.details.viewport.map(|size| {
            let size = format!("{{\"width\": {}, \"height\": {}}}", size.width, size.height);
            format!("@pytest.mark.browser_context_args(viewport={size})\n")
        });
        let steps = flow::test(script, &plan, &Python(uses), Probes::default());
        let fixture = format!("page: {}", uses.add("Page"));
        let test = viewport.unwrap_or_default() + &pytest::test(script, &fixture, &steps, uses);
        let code = joined([snippets::PLAYWRIGHT_PYTEST.get("browser_type_launch_args", uses), &test], GAP);
        module(script, pytest::docstring(script), pytest::page_imports(script, &plan.pages), code, uses)
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        Plan::new(script).pages.iter().map(|page| self.page(script, page).within(&pytest::package(script))).collect()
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
        let language: &dyn Language = &Python(uses);
        let mut head = format!("def __init__(self, page: {}) -> None:\n    self.page = page\n", uses.add("Page"));
        for (name, element) in &page.members {
            head += &format!("    self.{} = {}\n", name.snake(), language.locate("page", element));
        }
        let code = pytest::class(page, &head, |method| flow::method(script, page, method, language, Probes::default()));
        pytest::page_file(page, module(script, String::new(), String::new(), code, uses))
    }
}
