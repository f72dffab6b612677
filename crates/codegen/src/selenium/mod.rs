//! Selenium under pytest: the test module, and a module for each page object.

mod functions;
mod steps;

use super::pages::{Page, Plan};
use super::prelude::{self, Definition, joined, mentions};
use super::python::{self, GAP, Import, Module};
use super::{File, PageWriter, Script, Translator, query};
use reenact_model::step::UploadRoute;
use reenact_model::{Action, Step};

pub struct Selenium;

const FRAMEWORK: [Import; 9] = [
    ("selenium", &["webdriver."]),
    ("selenium.common", &["exceptions."]),
    ("selenium.webdriver", &["ActionChains", "Keys."]),
    ("selenium.webdriver.common.actions.wheel_input", &["ScrollOrigin."]),
    ("selenium.webdriver.common.by", &["By."]),
    ("selenium.webdriver.remote.webdriver", &["WebDriver"]),
    ("selenium.webdriver.remote.webelement", &["WebElement"]),
    ("selenium.webdriver.support", &["expected_conditions."]),
    ("selenium.webdriver.support.ui", &["Select(", "WebDriverWait("]),
];

/// The module of the functions that the test and its page objects share.
const SHARED: &str = "browser";

/// A module that defines the functions that it uses, or else imports them from `shared`.
fn module(script: &Script<'_>, docstring: String, code: String, shared: Option<(String, String)>) -> String {
    let Some((package, other_imports)) = shared else {
        return Module { docstring, framework: &FRAMEWORK, own: String::new(), definitions: functions::ALL, code }
            .write(script);
    };
    let called = |(marker, _): &Definition| marker.strip_suffix('(').filter(|_| mentions(&code, marker));
    let mut names: Vec<&str> = functions::ALL.iter().filter_map(called).collect();
    names.sort_unstable();
    let import =
        if names.is_empty() { String::new() } else { format!("from {package}.{SHARED} import {}", names.join(", ")) };
    Module { docstring, framework: &FRAMEWORK, own: joined([import, other_imports], "\n"), definitions: &[], code }
        .write(script)
}

fn test(script: &Script<'_>, plan: &Plan) -> String {
    let viewport = script.test.details.viewport;
    let viewport = viewport.map(|size| format!("        set_viewport(driver, {}, {})\n", size.width, size.height));
    let fixture = format!("{}\n{}        yield driver", functions::DRIVER, viewport.unwrap_or_default());
    joined([fixture, python::test(script, "driver: WebDriver", &steps::test(script, plan))], GAP)
}

fn class(script: &Script<'_>, page: &Page) -> String {
    let members = page.members.iter().map(|(name, element)| format!("{} = {}", name.snake(), steps::locator(element)));
    let start = "def __init__(self, driver: WebDriver) -> None:\n    self.driver = driver";
    python::class(page, &joined([&joined(members, "\n"), start], "\n\n"), |method| steps::method(script, page, method))
}

impl Translator for Selenium {
    fn suffix(&self) -> &'static str {
        ".py"
    }

    fn file_name(&self, script: &Script<'_>) -> String {
        python::file_name(script)
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::test(script, &Plan::new(script))
    }

    fn file(&self, script: &Script<'_>) -> String {
        let plan = Plan::new(script);
        let shared =
            (!plan.pages.is_empty()).then(|| (python::package(script), python::page_imports(script, &plan.pages)));
        module(script, python::docstring(script), test(script, &plan), shared)
    }

    fn beside(&self, script: &Script<'_>) -> Vec<File> {
        let plan = Plan::new(script);
        if plan.pages.is_empty() {
            return Vec::new();
        }
        let classes: Vec<String> = plan.pages.iter().map(|page| class(script, page)).collect();
        let code = joined(prelude::used(functions::ALL, &(classes.concat() + &test(script, &plan))), GAP);
        let docstring =
            "\"\"\"What the pages do in the browser, with the waiting that WebDriver leaves out.\"\"\"".to_owned();
        let shared =
            Module { docstring, framework: &FRAMEWORK, own: String::new(), definitions: &[], code }.write(script);
        let page =
            |(page, class)| python::page_file(page, module(script, String::new(), class, Some(Default::default())));
        let files = plan.pages.iter().zip(classes).map(page).chain([File::text(format!("{SHARED}.py"), shared)]);
        files.map(|file| file.within(&python::package(script))).collect()
    }

    fn remarks(&self, script: &Script<'_>) -> Vec<String> {
        script.left_out(false)
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        query::cannot(step).or(cannot(step))
    }
}

/// What WebDriver cannot do, whichever library drives it.
pub fn cannot(step: &Step) -> Option<&'static str> {
    match &step.action {
        Action::Upload { through: UploadRoute::Drop, .. } => Some("Selenium cannot drop files on a page"),
        Action::Press { value } if value.to_lowercase().ends_with("contextmenu") => Some("WebDriver has no such key"),
        _ => query::drags_between_frames(step).then_some("Selenium cannot drag from one frame to another"),
    }
}

/// A key's name among Selenium's `Keys`, unless it is a character.
pub fn key_name(key: &reenact_model::key::Key) -> Option<String> {
    let name = Some(key.name()).filter(|name| name.chars().count() > 1)?;
    Some(name.replace("Arrow", "ARROW_").replace("Page", "PAGE_").to_uppercase())
}

impl PageWriter for Selenium {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        python::page_file(page, module(script, String::new(), class(script, page), None))
    }
}
