//! pytest-playwright: the test module, and a module for each page object.

use super::flow;
use super::language::Language::Python;
use super::probes::Probes;
use crate::pages::{Page, Plan};
use crate::prelude::{Definition, joined};
use crate::python::{self, GAP, Import, Module};
use crate::{File, PageWriter, Script, Translator};
use reenact_model::Step;

pub struct PlaywrightPython;

const FRAMEWORK: [Import; 1] = [("playwright.sync_api", &["Dialog)", "Error)", "Locator,", "Page", "expect("])];

const BROWSER: &str = r#"@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args: dict) -> dict:
    options = dict(browser_type_launch_args)
    if os.environ.get("CHROME"):
        options["executable_path"] = os.environ["CHROME"]
    if os.environ.get("HEADLESS"):
        options["headless"] = os.environ["HEADLESS"].lower() not in ("0", "false", "no")
    return options"#;

const DEFINITIONS: [Definition; 3] = [
    (
        "answering(",
        r#"@contextmanager
def answering(page: Page, *answers: bool | str) -> Iterator[None]:
    """Answers the next dialogs: True accepts, False dismisses, and text goes into a prompt."""
    left = list(answers)

    def answer(dialog: Dialog) -> None:
        given = left.pop(0) if left else False
        if given is False:
            dialog.dismiss()
        else:
            dialog.accept(dialog.default_value if given is True else given)

    page.on("dialog", answer)
    yield
    while left:
        page.wait_for_event("dialog")
    page.remove_listener("dialog", answer)"#,
    ),
    (
        "scroll_to_find(",
        r#"def scroll_to_find(sought: Locator, scroll: Callable[[], object]) -> None:
    """A list that loads as it scrolls gets only part of the way each time."""
    for _ in range(30):
        scroll()
        with suppress(Error):
            return sought.wait_for(state="attached", timeout=1000)
    expect(sought).to_be_attached()"#,
    ),
    (
        "close_tab(",
        r#"def close_tab(page: Page) -> None:
    """A popup that has done its work closes itself, and must be given the time to."""
    if not page.is_closed():
        with suppress(Error):
            page.wait_for_event("close", timeout=2000)
        page.close()"#,
    ),
];

impl Translator for PlaywrightPython {
    fn suffix(&self) -> &'static str {
        ".py"
    }

    fn file_name(&self, script: &Script<'_>) -> String {
        python::file_name(script)
    }

    fn steps(&self, script: &Script<'_>) -> String {
        flow::test(script, &Plan::new(script), Python, Probes::default())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let viewport = script.test.details.viewport.map(|size| {
            let size = format!("{{\"width\": {}, \"height\": {}}}", size.width, size.height);
            format!("@pytest.mark.browser_context_args(viewport={size})\n")
        });
        let test = viewport.unwrap_or_default() + &python::test(script, "page: Page", &self.steps(script));
        let (docstring, own) = (python::docstring(script), python::page_imports(script, &Plan::new(script).pages));
        let code = joined([BROWSER, &test], GAP);
        Module { docstring, framework: &FRAMEWORK, own, definitions: &DEFINITIONS, code }.write(script)
    }

    fn beside(&self, script: &Script<'_>) -> Vec<File> {
        Plan::new(script).pages.iter().map(|page| self.page(script, page).within(&python::package(script))).collect()
    }

    fn remarks(&self, script: &Script<'_>) -> Vec<String> {
        script.left_out(false)
    }

    fn cannot(&self, step: &Step) -> Option<&'static str> {
        super::cannot(step)
    }
}

impl PageWriter for PlaywrightPython {
    fn page(&self, script: &Script<'_>, page: &Page) -> File {
        let mut head = "def __init__(self, page: Page) -> None:\n    self.page = page\n".to_owned();
        for (name, element) in &page.members {
            head += &format!("    self.{} = {}\n", name.snake(), Python.locate("page", element));
        }
        let code = python::class(page, &head, |method| flow::method(script, page, method, Python, Probes::default()));
        let module = Module {
            docstring: String::new(),
            framework: &FRAMEWORK,
            own: String::new(),
            definitions: &DEFINITIONS,
            code,
        };
        python::page_file(page, module.write(script))
    }
}
