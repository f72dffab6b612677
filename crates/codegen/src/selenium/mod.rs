//! Selenium under pytest: the test module, and a module for each page object.

mod steps;

use super::flows::Flow;
use super::pages::{Page, Plan};
use super::pytest::{self, GAP, Import, Module};
use super::snippets::SELENIUM;
use super::uses::Uses;
use super::writer::joined;
use super::{File, PageWriter, Script, Translator, query};
use reenact_model::step::UploadRoute;
use reenact_model::{Action, Step};

pub struct Selenium;

const FRAMEWORK: [Import; 9] = [
    ("selenium", &["webdriver"]),
    ("selenium.common", &["exceptions"]),
    ("selenium.webdriver", &["ActionChains", "Keys"]),
    ("selenium.webdriver.common.actions.wheel_input", &["ScrollOrigin"]),
    ("selenium.webdriver.common.by", &["By"]),
    ("selenium.webdriver.remote.webdriver", &["WebDriver"]),
    ("selenium.webdriver.remote.webelement", &["WebElement"]),
    ("selenium.webdriver.support", &["expected_conditions"]),
    ("selenium.webdriver.support.ui", &["Select", "WebDriverWait"]),
];

/// The module of the functions that the test and its page objects share.
const SHARED: &str = "browser";

/// A module that defines the snippets that it uses.
fn standalone_module(script: &Script<'_>, docstring: String, code: String, uses: &Uses) -> String {
    let (local_imports, snippets) =
        (if docstring.is_empty() { String::new() } else { pytest::flow_imports(script) }, Some(SELENIUM));
    Module { docstring, framework: &FRAMEWORK, local_imports, snippets, code, uses }.write(script)
}

/// The line that imports the snippets in `uses` from the shared module. Within its package, `package` is empty.
fn shared_import(package: &str, uses: &Uses) -> String {
    let mut names = SELENIUM.names_in(uses);
    names.sort_unstable();
    if names.is_empty() { String::new() } else { format!("from {package}.{SHARED} import {}", names.join(", ")) }
}

/// The module that defines the snippets for the test and all its pages.
fn shared_module(script: &Script<'_>, plan: &Plan) -> File {
    let used_elsewhere = &Uses::default();
    test(script, plan, used_elsewhere);
    for page in &plan.pages {
        class(script, page, used_elsewhere);
    }
    let uses = &Uses::default();
    for name in SELENIUM.names_in(used_elsewhere) {
        uses.add(name);
    }
    let docstring = "\"\"\"What the pages do in the browser, with the waiting that WebDriver leaves out.\"\"\"";
    File::text(format!("{SHARED}.py"), standalone_module(script, docstring.to_owned(), String::new(), uses))
}

/// A page object that imports its snippets from the shared module.
fn page_module(script: &Script<'_>, page: &Page) -> File {
    let uses = &Uses::default();
    let code = class(script, page, uses);
    let local_imports = shared_import("", uses);
    let module = Module { docstring: String::new(), framework: &FRAMEWORK, local_imports, snippets: None, code, uses };
    pytest::page_file(page, module.write(script))
}

/// The `driver` fixture, which sets the test's viewport before it yields.
fn fixture(script: &Script<'_>, uses: &Uses) -> String {
    let fixture = SELENIUM.get("driver", uses);
    let Some(size) = script.test.details.viewport else { return fixture.to_owned() };
    let resize = uses.call("set_viewport", &format!("driver, {}, {}", size.width, size.height));
    fixture.replace("yield driver", &format!("{resize}\n        yield driver"))
}

fn test(script: &Script<'_>, plan: &Plan, uses: &Uses) -> String {
    let parameter = format!("driver: {}", uses.add("WebDriver"));
    joined(
        [
            fixture(script, uses),
            pytest::test(script, &parameter, &pytest::variables(script, uses), &steps::test(script, plan, uses), uses),
        ],
        GAP,
    )
}

fn class(script: &Script<'_>, page: &Page, uses: &Uses) -> String {
    let members =
        page.members.iter().map(|(name, element)| format!("{} = {}", name.snake(), steps::locator(element, uses)));
    let constructor =
        format!("def __init__(self, driver: {}) -> None:\n    self.driver = driver", uses.add("WebDriver"));
    let head = joined([joined(members, "\n"), constructor], "\n\n");
    pytest::class(page, &head, |method| steps::method(script, page, method, uses))
}

impl Translator for Selenium {
    fn suffix(&self) -> &'static str {
        ".py"
    }

    fn file_name(&self, script: &Script<'_>) -> String {
        pytest::file_name(script)
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::test(script, &Plan::new(script), &Uses::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, uses) = (Plan::new(script), &Uses::default());
        let (docstring, code) = (pytest::docstring(script), test(script, &plan, uses));
        if plan.pages.is_empty() {
            return standalone_module(script, docstring, code, uses);
        }
        let imports = [
            shared_import(&pytest::package(script), uses),
            pytest::page_imports(script, &plan.pages),
            pytest::flow_imports(script),
        ];
        let local_imports = joined(imports, "\n");
        Module { docstring, framework: &FRAMEWORK, local_imports, snippets: None, code, uses }.write(script)
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        let plan = Plan::new(script);
        if plan.pages.is_empty() {
            return Vec::new();
        }
        let files = plan.pages.iter().map(|page| page_module(script, page)).chain([shared_module(script, &plan)]);
        files.map(|file| file.within(&pytest::package(script))).collect()
    }

    fn calls_flows(&self) -> bool {
        true
    }

    fn flow_file(&self, script: &Script<'_>, flow: &Flow<'_>) -> Option<File> {
        let uses = &Uses::default();
        let own = script
            .parameters()
            .into_iter()
            .map(|parameter| format!("{}: str", crate::python::identifier(&parameter.name)));
        let parameters: Vec<String> = [format!("driver: {}", uses.add("WebDriver"))].into_iter().chain(own).collect();
        let code = pytest::flow_function(flow, &parameters, "None", &steps::test(script, &Plan::new(script), uses));
        Some(File::text(format!("{}.py", flow.module.snake()), standalone_module(script, String::new(), code, uses)))
    }

    fn skips(&self) -> bool {
        true
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        script.omission_warnings(false)
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        query::unsupported_reason(step).or(unsupported_reason(step))
    }
}

/// What WebDriver cannot do, whichever library drives it.
pub fn unsupported_reason(step: &Step) -> Option<&'static str> {
    match &step.action {
        Action::Upload { through: UploadRoute::Drop, .. } => Some("Selenium cannot drop files on a page"),
        Action::Press { value } if value.to_lowercase().ends_with("contextmenu") => Some("WebDriver has no such key"),
        Action::Drag(_) => {
            query::drags_between_frames(step).then_some("Selenium cannot drag from one frame to another")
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
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => None,
    }
}

/// A key's name among Selenium's `Keys`, unless it is a character.
pub fn key_name(key: &reenact_model::key::Key) -> Option<String> {
    let name = Some(key.name()).filter(|name| name.chars().count() > 1)?;
    Some(name.replace("Arrow", "ARROW_").replace("Page", "PAGE_").to_uppercase())
}

impl PageWriter for Selenium {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        let uses = &Uses::default();
        pytest::page_file(page, standalone_module(script, String::new(), class(script, page, uses), uses))
    }
}
