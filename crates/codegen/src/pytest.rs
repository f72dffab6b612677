//! The modules of a pytest export, for Playwright and Selenium alike: imports, the test function and page classes.

use super::name::Name;
use super::pages::{Method, Page};
use super::python::{identifier, string};
use super::quoting::escaped;
use super::snippets::{self, Snippets};
use super::uses::Uses;
use super::writer::{Writer, joined};
use super::{File, Script};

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

/// A module, and the names that can be taken from it. Without any, the module itself is imported.
pub type Import = (&'static str, &'static [&'static str]);

const STANDARD: [Import; 9] = [
    ("os", &[]),
    ("re", &[]),
    ("shutil", &[]),
    ("time", &[]),
    ("collections.abc", &["Callable", "Iterator"]),
    ("contextlib", &["contextmanager", "suppress"]),
    ("pathlib", &["Path"]),
    ("typing", &["Any"]),
    ("urllib.parse", &["quote"]),
];

pub fn file_name(script: &Script<'_>) -> String {
    format!("test_{}.py", script.name().replace('-', "_"))
}

/// The package of the test's page objects. Tests whose names differ get different ones.
pub fn package(script: &Script<'_>) -> String {
    let (name, legal) = (script.name(), Name::of(&script.name(), "app"));
    let mark = if legal.kebab() == name { String::new() } else { format!("_{:x}", reenact_model::text::hash(&name)) };
    format!("{}{mark}_pages", legal.snake())
}

/// The import lines for the names of these modules that are used.
fn imports(modules: &[Import], uses: &Uses) -> String {
    let line = |(module, names): &Import| match names
        .iter()
        .copied()
        .filter(|name| uses.contains(name))
        .collect::<Vec<_>>()
        .join(", ")
    {
        _ if names.is_empty() && uses.contains(module) => format!("import {module}"),
        used if used.is_empty() => used,
        used if used.len() > 60 => format!("from {module} import (\n    {},\n)", used.replace(", ", ",\n    ")),
        used => format!("from {module} import {used}"),
    };
    joined(modules.iter().map(line), "\n")
}

/// The definitions of the constants that are used. Adds the imports that they need to `uses`.
fn constants(script: &Script<'_>, uses: &Uses) -> String {
    let base_url = string(script.base_url());
    let lines = [
        uses.contains("BASE_URL")
            .then(|| format!("BASE_URL = {}.environ.get(\"BASE_URL\", {base_url}).rstrip(\"/\")", uses.add("os"))),
        uses.contains("FOLDER").then(|| format!("FOLDER = {}(__file__).parent", uses.add("Path"))),
        uses.contains("TIMEOUT")
            .then(|| format!("TIMEOUT = float({}.environ.get(\"STEP_TIMEOUT\", \"10\"))", uses.add("os"))),
    ];
    joined(lines.into_iter().flatten(), "\n")
}

/// A whole module, with what its `code` needs before it.
pub struct Module<'a> {
    pub docstring: String,
    pub framework: &'a [Import],
    /// Import lines for the export's own modules.
    pub local_imports: String,
    /// The framework's snippets, unless the module imports them from another.
    pub snippets: Option<Snippets>,
    pub code: String,
    /// The names that `code` uses.
    pub uses: &'a Uses,
}

impl Module<'_> {
    pub fn write(self, script: &Script<'_>) -> String {
        let uses = self.uses;
        let functions = self.snippets.map(|snippets| snippets.resolve(uses)).unwrap_or_default();
        let code = joined([snippets::VARIABLES_PY.resolve(uses), functions, vec![&self.code]].concat(), GAP);
        let constants = constants(script, uses);
        let third_party = imports(&[&[("pytest", &[] as &[&str])], self.framework].concat(), uses);
        let head = [self.docstring, imports(&STANDARD, uses), third_party, self.local_imports, constants];
        joined([joined(head, "\n\n"), code], GAP)
    }
}

/// The test's title and metadata.
pub fn docstring(script: &Script<'_>) -> String {
    let metadata = script.metadata().into_iter().map(|(name, value)| format!("{name}: {}\n", escaped(&value, '"')));
    format!("\"\"\"{}\n\n{}\"\"\"", escaped(&script.test.details.title, '"'), metadata.collect::<String>())
}

/// The test function, with a mark for each tag and its variables read first.
pub fn test(script: &Script<'_>, fixture: &str, steps: &str, uses: &Uses) -> String {
    let mut out = Writer::new("    ");
    for tag in script.tags() {
        let mark = Name::of(&tag, "tag");
        let taken = mark.is_reserved() || ACTIVE_MARKS.contains(&mark.snake().as_str());
        out.line(format!("@{}.mark.{}", uses.add("pytest"), if taken { mark.after("tag") } else { mark }.snake()));
    }
    out.line(format!("def test_{}({fixture}) -> None:", Name::of(&script.test.details.title, "flow").snake()));
    let read = |parameter: &super::script::Parameter<'_>| {
        let (local, name) = (identifier(&parameter.name), string(&parameter.name));
        match parameter.default {
            Some(default) => format!("{local} = {}.environ.get({name}, {})", uses.add("os"), string(default)),
            None if script.test.is_secret(&parameter.name) => {
                format!("{local} = {}", uses.call("Secret", &uses.call("required", &name)))
            }
            None => format!("{local} = {}", uses.call("required", &name)),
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
