//! Robot Framework with SeleniumLibrary: the suite file, and a resource file for each page object.

mod resources;
mod steps;
mod syntax;

use super::flows::{self, Flow};
use super::pages::{Method, Page, Plan};
use super::script::Parameter;
use super::snippets::ROBOT;
use super::step::own_elements;
use super::uses::Uses;
use super::writer::{Writer, joined};
use super::{File, PageWriter, Script, Translator, query, selenium};
use reenact_model::format::Options;
use reenact_model::step::{Assertion, AssertionType, Button};
use reenact_model::{Action, Step, Test};
use syntax::{cell, exact, row, tag, variable_name};

pub struct Robot;

/// Without arguments, since Robot warns of a second import that has others, as a person's resource file would.
const LIBRARY: &str = "Library           SeleniumLibrary";

/// The resource file of the keywords that the test and its page objects share.
const SHARED: &str = "browser.resource";

fn folder(script: &Script<'_>) -> String {
    format!("{}-pages", script.name())
}

fn page_file_name(page: &Page) -> String {
    format!("{}.resource", page.name.snake())
}

fn section(name: &str, parts: impl IntoIterator<Item = String>, gap: &str) -> String {
    let content = joined(parts, gap);
    if content.trim().is_empty() { String::new() } else { format!("*** {name} ***\n{content}") }
}

fn block(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut out = Writer::new("    ");
    out.line(name);
    out.indented(|out| out.line(joined(lines, "\n").trim_end()));
    out.finish()
}

fn variable(name: &str, value: &str) -> String {
    format!("{name:<15}    {value}")
}

fn snippets(uses: &Uses) -> Vec<String> {
    ROBOT.resolve(uses).into_iter().map(str::to_owned).collect()
}

fn common_variables(script: &Script<'_>) -> [String; 2] {
    let base = format!("%{{BASE_URL={}}}", cell(script.base_url()));
    [variable("${BASE_URL}", &base), variable("${TIMEOUT}", "%{STEP_TIMEOUT=10}s")]
}

fn read_variables(parameters: &[Parameter<'_>]) -> String {
    let read = |Parameter { name, default }: &Parameter<'_>| {
        let target = format!("${{{}}}", variable_name(name));
        let set = |source: String| row(&["VAR", &target, &source, "scope=TEST"]);
        match default {
            Some(default) => {
                row(&["VAR", "${default}", &exact(default)]) + "\n" + &set(format!("%{{{name}=${{default}}}}"))
            }
            None => set(format!("%{{{name}}}")),
        }
    };
    let start = "[Documentation]    Takes the test's variables from the environment, without logging them.\n\
        ${level}=    Set Log Level    NONE";
    let lines = [start.to_owned()].into_iter().chain(parameters.iter().map(read));
    block("Read Variables", lines.chain(["[Teardown]    Set Log Level    ${level}".to_owned()]))
}

fn test_case(script: &Script<'_>, steps: &str) -> String {
    let details = &script.test.details;
    // A name that starts like a section header or a continuation would be read as one.
    let title = cell(details.shown_title());
    let title = if title.starts_with(['*', '|']) { format!("\\{title}") } else { title };
    let tags: Vec<String> = script.tags().iter().map(|one| tag(one)).collect();
    let lines = [
        details.intent.as_ref().map(|intent| row(&["[Documentation]", &cell(intent)])),
        Some(row(&["[Tags]", &tags.join("    ")])),
        details.skip.as_ref().map(|reason| row(&["Skip", &cell(reason)])),
        (!script.parameters().is_empty()).then(|| "Read Variables".to_owned()),
        Some(if steps.is_empty() { "No Operation" } else { steps }.to_owned()),
    ];
    block(&title, lines.into_iter().flatten())
}

fn page_keywords(script: &Script<'_>, page: &Page, uses: &Uses) -> String {
    let keyword = |method: &Method| {
        let names: String = method.parameters.iter().map(|one| format!("    ${{{}}}", one.name.snake())).collect();
        let arguments = if names.is_empty() { names } else { format!("[Arguments]{names}") };
        block(&steps::keyword_name(page, method), [arguments, steps::method(script, page, method, uses)])
    };
    joined(page.methods.iter().map(keyword), "\n\n")
}

fn flow_file_name(flow: &Flow<'_>) -> String {
    format!("{}.resource", flow.module.snake())
}

/// A flow takes its snippets from the test that calls it, since Robot refuses a keyword that two resources define.
fn use_for_flows(script: &Script<'_>, uses: &Uses) {
    let options = Options { page_objects: false, length: None, ..script.options.clone() };
    for name in script.flows.keys() {
        let own = script.of_flow(name, &options, &Robot);
        steps::test(&own, &Plan::new(&own), uses);
    }
}

/// A page object. With `shared` it imports its snippets from the shared resource file, and otherwise defines them.
fn page_file(script: &Script<'_>, page: &Page, shared: bool) -> File {
    let uses = &Uses::default();
    let code = page_keywords(script, page, uses);
    let members = page
        .members
        .iter()
        .map(|(name, element)| variable(&steps::member_variable(page, name), &steps::locator(element)));
    let (import, common, own): (_, Vec<_>, Vec<_>) = match shared {
        true => (format!("Resource          {SHARED}"), Vec::new(), Vec::new()),
        false => (LIBRARY.to_owned(), common_variables(script).into(), snippets(uses)),
    };
    let sections = [
        section("Settings", [import], "\n"),
        section("Variables", common.into_iter().chain(members), "\n"),
        section("Keywords", [code].into_iter().chain(own), "\n\n"),
    ];
    File::text(page_file_name(page), joined(sections, "\n\n"))
}

/// The resource file that defines the snippets for the test and all its pages.
fn shared_file(script: &Script<'_>, plan: &Plan) -> File {
    let uses = &Uses::default();
    steps::test(script, plan, uses);
    use_for_flows(script, uses);
    for page in &plan.pages {
        page_keywords(script, page, uses);
    }
    let sections = [section("Settings", [LIBRARY.to_owned()], "\n"), section("Keywords", snippets(uses), "\n\n")];
    File::text(SHARED.into(), joined(sections, "\n\n"))
}

impl Translator for Robot {
    fn suffix(&self) -> &'static str {
        ".robot"
    }

    fn steps(&self, script: &Script<'_>) -> String {
        steps::test(script, &Plan::new(script), &Uses::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let (plan, parameters) = (Plan::new(script), script.parameters());
        let uses = &Uses::default();
        let steps = steps::test(script, &plan, uses);
        use_for_flows(script, uses);
        let metadata = script.metadata().into_iter().filter(|(name, _)| !matches!(*name, "Type" | "Tags" | "Intent"));
        let metadata = metadata.map(|(name, value)| format!("Metadata          {name}    {}", cell(&value)));
        let pages = plan.pages.iter().map(|page| format!("{}/{}", folder(script), page_file_name(page)));
        let flows = script.called_flows().into_iter().map(|flow| format!("{}/{}", flows::FOLDER, flow_file_name(flow)));
        let imports = pages
            .chain(flows)
            .chain(resources::imports(script))
            .map(|path| format!("Resource          {}", cell(&path)));
        let fixtures = "Test Setup        Start Browser\nTest Teardown     Close All Browsers".to_owned();
        let browser = [
            ("SELENIUM_BROWSER", "chrome"),
            ("CHROME", ""),
            ("CHROMEDRIVER", ""),
            ("FIREFOX", ""),
            ("GECKODRIVER", ""),
            ("HEADLESS", "true"),
        ];
        let browser =
            browser.map(|(name, default)| variable(&format!("${{{name}}}"), &format!("%{{{name}={default}}}")));
        let viewport = script.test.details.viewport;
        let viewport =
            viewport.map(|size| format!("\n    Set Window Size    {}    {}    inner=True", size.width, size.height));
        let start = ROBOT.get("Start Browser", uses).to_owned() + &viewport.unwrap_or_default();
        let read = (!parameters.is_empty()).then(|| read_variables(&parameters));
        let own = if plan.pages.is_empty() { snippets(uses) } else { Vec::new() };
        let sections = [
            section("Settings", metadata.chain([LIBRARY.to_owned()]).chain(imports).chain([fixtures]), "\n"),
            section("Variables", common_variables(script).into_iter().chain(browser), "\n"),
            section("Test Cases", [test_case(script, &steps)], "\n"),
            section("Keywords", [start].into_iter().chain(read).chain(own), "\n\n"),
        ];
        joined(sections, "\n\n")
    }

    fn extra_files(&self, script: &Script<'_>) -> Vec<File> {
        let plan = Plan::new(script);
        let shared = (!plan.pages.is_empty()).then(|| shared_file(script, &plan));
        let pages = plan.pages.iter().map(|page| page_file(script, page, true)).chain(shared);
        pages.map(|file| file.within(&folder(script))).chain(resources::files(script)).collect()
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        script.omission_warnings(false)
    }

    fn calls_flows(&self) -> bool {
        true
    }

    fn flow_file(&self, script: &Script<'_>, flow: &Flow<'_>) -> Option<File> {
        let names: String =
            script.parameters().iter().map(|one| format!("    ${{{}}}", variable_name(&one.name))).collect();
        let arguments = if names.is_empty() { names } else { format!("[Arguments]{names}") };
        let steps = steps::test(script, &Plan::new(script), &Uses::default());
        let keyword =
            block(&flow.function.title(), [arguments, if steps.is_empty() { "No Operation".into() } else { steps }]);
        let sections = [section("Settings", [LIBRARY.to_owned()], "\n"), section("Keywords", [keyword], "\n")];
        Some(File::text(flow_file_name(flow), joined(sections, "\n\n")))
    }

    fn skips(&self) -> bool {
        true
    }

    fn calls_keywords(&self) -> bool {
        true
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        let frames = || {
            own_elements(step).into_iter().map(|one| one.target.frames.iter().map(steps::locator).collect::<Vec<_>>())
        };
        let own = match &step.action {
            Action::Click(click) if click.button == Button::Middle => Some("SeleniumLibrary has no middle click"),
            Action::Assert(Assertion { kind: AssertionType::Count, .. }) if query::in_shadow(step) => {
                Some("SeleniumLibrary cannot count elements across shadow roots")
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
            | Action::Drag(_)
            | Action::Upload { .. }
            | Action::Dialog { .. }
            | Action::Tab { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => None,
        };
        let spans_frames = frames().zip(frames().skip(1)).any(|(a, b)| a != b);
        query::unsupported_reason(step)
            .or(selenium::unsupported_reason(step))
            .or(own)
            .or(spans_frames.then_some("its elements are in different frames"))
    }

    fn unsupported_reason_in_test(&self, test: &Test, step: &Step) -> Option<&'static str> {
        if let Action::Keyword(call) = &step.action { resources::unsupported_reason(test, call) } else { None }
    }
}

impl PageWriter for Robot {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        page_file(script, page, false)
    }
}
