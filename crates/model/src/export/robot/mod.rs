//! Robot Framework with SeleniumLibrary: the file around the steps.

mod keywords;
mod steps;
mod syntax;

use super::script::in_closed_root;
use super::writer::Writer;
use super::{Script, Translator};
use crate::step::{AssertionType, Button, Check, UploadRoute};
use crate::{Action, Step};
use syntax::{cell, row, variable_name};

pub struct Robot;

impl Translator for Robot {
    fn suffix(&self) -> &'static str {
        ".robot"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::write(script).code
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (body, details, parameters) = (steps::write(script), &script.test.details, script.parameters());
        let mut out = Writer::new("    ");
        out.line("*** Settings ***");
        out.line("Library           SeleniumLibrary    timeout=${TIMEOUT}    implicit_wait=${TIMEOUT}");
        out.line("Test Setup        Start Browser\nTest Teardown     Close All Browsers\n");
        out.line("*** Variables ***");
        let mut define = |name: &str, value: &str| out.line(format!("{:<15}    {value}", format!("${{{name}}}")));
        define("BASE_URL", &format!("%{{BASE_URL={}}}", cell(script.base_url())));
        define("CHROME", "%{CHROME=}");
        define("CHROMEDRIVER", "%{CHROMEDRIVER=}");
        define("HEADLESS", "%{HEADLESS=true}");
        define("TIMEOUT", "10s");
        out.line("\n*** Test Cases ***");
        // A name that starts like a section header or a continuation would be read as one.
        let title = cell(Some(details.title.trim()).filter(|title| !title.is_empty()).unwrap_or("Untitled test"));
        out.line(if title.starts_with(['*', '|']) { format!("\\{title}") } else { title });
        out.indented(|out| {
            if let Some(intent) = &details.intent {
                out.line(row(&["[Documentation]", &cell(intent)]));
            }
            let tags: Vec<String> = script.tags().iter().map(|tag| cell(tag)).collect();
            out.line(row(&["[Tags]", &tags.join("    ")]));
            if !parameters.is_empty() {
                out.line("Read Variables");
            }
            out.line(body.code.trim_end());
        });
        out.line("\n*** Keywords ***");
        out.line(keywords::START_BROWSER);
        if let Some(size) = details.viewport {
            out.line(format!("    Set Window Size    {}    {}    inner=True", size.width, size.height));
        }
        if !parameters.is_empty() {
            out.line("\nRead Variables\n    [Documentation]    Takes the test's variables from the environment, without logging them.");
            out.indented(|out| {
                out.line("${level}=    Set Log Level    NONE");
                for parameter in &parameters {
                    let (name, target) = (&parameter.name, format!("${{{}}}", variable_name(&parameter.name)));
                    let source = match parameter.default {
                        Some(default) => {
                            out.line(row(&["VAR", "${default}", &cell(default)]));
                            format!("%{{{name}=${{default}}}}")
                        }
                        None => format!("%{{{name}}}"),
                    };
                    out.line(row(&["VAR", &target, &source, "scope=TEST"]));
                }
                out.line("[Teardown]    Set Log Level    ${level}");
            });
        }
        for keyword in body.keywords {
            out.line(format!("\n{keyword}"));
        }
        out.finish()
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        let in_shadow = step.target.as_ref().is_some_and(|target| target.shadow.is_some());
        match &step.action {
            _ if in_closed_root(step) => Some("Selenium cannot reach into a closed shadow root"),
            Action::Upload { through: UploadRoute::Drop, .. } => Some("Selenium cannot drop files on a page"),
            Action::Click(click) if click.button == Button::Middle => Some("SeleniumLibrary has no middle click"),
            Action::Assert(Check { kind: AssertionType::Count, .. }) if in_shadow => {
                Some("SeleniumLibrary cannot count elements across shadow roots")
            }
            _ => None,
        }
    }
}
