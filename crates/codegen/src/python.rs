//! Text as Python source, and what the pytest files share.

use super::name::Name;
use super::pages::{Method, Page};
use super::prelude::{self, Definition, joined, mentions};
use super::quoting::{Quoting, escaped};
use super::script::starts_with_variable;
use super::writer::Writer;
use super::{File, Script};
use reenact_model::step::Assertion;

/// What goes between a file's definitions.
pub const GAP: &str = "\n\n\n";

/// Marks that pytest or its Playwright plugin would act on.
const ACTIVE_MARKS: [&str; 9] = [
    "skip",
    "skipif",
    "xfail",
    "parametrize",
    "usefixtures",
    "filterwarnings",
    "skip_browser",
    "only_browser",
    "browser_context_args",
];

const REQUIRED: Definition = (
    "required(",
    r#"def required(name: str) -> str:
    if name not in os.environ:
        pytest.fail(f"Set the environment variable {name}.", pytrace=False)
    return os.environ[name]"#,
);

const SECRET: Definition = (
    "Secret(",
    r#"class Secret(str):
    """Stays out of the arguments that pytest prints on a failure."""

    def __repr__(self) -> str:
        return "***""#,
);

const ABSOLUTE: Definition = (
    "absolute(",
    r#"def absolute(address: str) -> str:
    is_whole = address.lower().startswith(("http://", "https://"))
    return address if is_whole else f"{BASE_URL}/{address.removeprefix('/')}""#,
);

const YES_OR_NO: Definition = (
    "yes_or_no(",
    r#"def yes_or_no(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        pytest.fail(f'The expected value "{text}" is neither yes nor no. Use true or false.', pytrace=False)
    return word in ("true", "yes", "on", "1")"#,
);

/// A module, and the names that are taken from it. Without any, the module itself is imported.
pub type Import = (&'static str, &'static [&'static str]);

const STANDARD: [Import; 9] = [
    ("os", &[]),
    ("re", &[]),
    ("shutil", &[]),
    ("time", &[]),
    ("collections.abc", &["Callable", "Iterator"]),
    ("contextlib", &["contextmanager", "suppress("]),
    ("pathlib", &["Path("]),
    ("typing", &["Any"]),
    ("urllib.parse", &["quote("]),
];

const QUOTING: Quoting = Quoting {
    string,
    variable: identifier,
    ends: ["f\"", "\""],
    text: |text| escaped(text, '"').replace('{', "{{").replace('}', "}}"),
    placeholder: |name| format!("{{{}}}", identifier(name)),
    encoded: |name| format!("{{quote({}, safe='')}}", identifier(name)),
    base_url: "{BASE_URL}",
};

pub fn string(text: &str) -> String {
    let quote = if text.contains('"') && !text.contains('\'') { '\'' } else { '"' };
    format!("{quote}{}{quote}", escaped(text, quote))
}

pub fn flag(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// The local that holds a variable. Names in capitals clash only with the file's constants.
pub fn identifier(name: &str) -> String {
    let taken = ["BASE_URL", "FOLDER", "TIMEOUT", "_"].contains(&name);
    if taken || name.contains(|c: char| c.is_ascii_lowercase()) { format!("{name}_variable") } else { name.to_owned() }
}

/// A step's value, with its variables.
pub fn value(template: &str) -> String {
    QUOTING.value(template)
}

pub fn address(template: &str) -> String {
    let address = QUOTING.address(template);
    if starts_with_variable(template) { format!("absolute({address})") } else { address }
}

/// Whether the state that an assertion names is expected, or with `negated` the opposite.
pub fn state(check: &Assertion, negated: bool) -> String {
    match check.state() {
        Some(state) => flag(state != negated).to_owned(),
        None => format!("{}yes_or_no({})", if negated { "not " } else { "" }, value(&check.text())),
    }
}

pub fn file_name(script: &Script<'_>) -> String {
    format!("test_{}.py", script.name().replace('-', "_"))
}

/// The package of the test's page objects. Tests whose names differ get different ones.
pub fn package(script: &Script<'_>) -> String {
    let (name, legal) = (script.name(), Name::of(&script.name(), "app"));
    let mark = if legal.kebab() == name { String::new() } else { format!("_{:x}", reenact_model::text::hash(&name)) };
    format!("{}{mark}_pages", legal.snake())
}

/// The import lines for what `code` uses of these modules.
pub fn imports(modules: &[Import], code: &str) -> String {
    let line = |(module, names): &Import| {
        let used =
            names.iter().filter(|name| mentions(code, name)).map(|name| name.trim_end_matches(['(', ')', '.', ',']));
        match used.collect::<Vec<_>>().join(", ") {
            _ if names.is_empty() && mentions(code, &format!("{module}.")) => format!("import {module}"),
            used if used.is_empty() => used,
            used if used.len() > 60 => format!("from {module} import (\n    {},\n)", used.replace(", ", ",\n    ")),
            used => format!("from {module} import {used}"),
        }
    };
    joined(modules.iter().map(line), "\n")
}

/// A whole module, with what its `code` needs before it.
pub struct Module<'a> {
    pub docstring: String,
    pub framework: &'a [Import],
    /// Import lines for the export's own modules.
    pub own: String,
    pub definitions: &'a [Definition],
    pub code: String,
}

impl Module<'_> {
    pub fn write(self, script: &Script<'_>) -> String {
        let definitions =
            prelude::used(&[&[REQUIRED, SECRET, ABSOLUTE, YES_OR_NO], self.definitions].concat(), &self.code);
        let code = joined(definitions.into_iter().chain([self.code.as_str()]), GAP);
        let base = format!("BASE_URL = os.environ.get(\"BASE_URL\", {}).rstrip(\"/\")", string(script.base_url()));
        let constants = [
            ("BASE_URL", base.as_str()),
            ("FOLDER", "FOLDER = Path(__file__).parent"),
            ("TIMEOUT", "TIMEOUT = float(os.environ.get(\"STEP_TIMEOUT\", \"10\"))"),
        ];
        let constants = joined(constants.iter().filter(|(name, _)| mentions(&code, name)).map(|(_, line)| line), "\n");
        let all = format!("{constants}{code}");
        let third = imports(&[&[("pytest", &[] as &[&str])], self.framework].concat(), &all);
        let head = joined([self.docstring, imports(&STANDARD, &all), third, self.own, constants], "\n\n");
        joined([head, code], GAP)
    }
}

/// The test's title and metadata.
pub fn docstring(script: &Script<'_>) -> String {
    let facts = script.facts().into_iter().map(|(name, value)| format!("{name}: {}\n", escaped(&value, '"')));
    format!("\"\"\"{}\n\n{}\"\"\"", escaped(&script.test.details.title, '"'), facts.collect::<String>())
}

/// The test function, with a mark for each tag and its variables read first.
pub fn test(script: &Script<'_>, fixture: &str, steps: &str) -> String {
    let mut out = Writer::new("    ");
    for tag in script.tags() {
        let mark = Name::of(&tag, "tag");
        let taken = mark.is_reserved() || ACTIVE_MARKS.contains(&mark.snake().as_str());
        out.line(format!("@pytest.mark.{}", if taken { mark.after("tag") } else { mark }.snake()));
    }
    out.line(format!("def test_{}({fixture}) -> None:", Name::of(&script.test.details.title, "flow").snake()));
    let read = |parameter: &super::script::Parameter<'_>| {
        let (local, name) = (identifier(&parameter.name), string(&parameter.name));
        match parameter.default {
            Some(default) => format!("{local} = os.environ.get({name}, {})", string(default)),
            None if script.test.is_secret(&parameter.name) => format!("{local} = Secret(required({name}))"),
            None => format!("{local} = required({name})"),
        }
    };
    let variables = joined(script.parameters().iter().map(read), "\n");
    let steps = if steps.is_empty() { "pass" } else { steps };
    out.indented(|out| out.line(joined([variables.as_str(), steps], "\n\n").trim_end()));
    out.finish()
}

/// A page's class: its `head`, then its methods with the bodies that `body` writes.
pub fn class(page: &Page, head: &str, body: impl Fn(&Method) -> String) -> String {
    let mut out = Writer::new("    ");
    out.line(format!("class {}:", page.name.pascal()));
    out.indented(|out| {
        out.line(head.trim_end());
        for method in &page.methods {
            let parameters: String =
                method.parameters.iter().map(|one| format!(", {}: str", one.name.snake())).collect();
            out.line(format!("\ndef {}(self{parameters}) -> None:", method.name.snake()));
            out.indented(|out| out.line(body(method).trim_end()));
        }
    });
    out.finish()
}

pub fn page_imports(script: &Script<'_>, pages: &[Page]) -> String {
    let line = |page: &Page| format!("from {}.{} import {}", package(script), page.name.snake(), page.name.pascal());
    joined(pages.iter().map(line), "\n")
}

pub fn page_file(page: &Page, content: String) -> File {
    File::text(format!("{}.py", page.name.snake()), content)
}
