//! The modules of a pytest export, for Playwright and Selenium alike: imports, the test function and page classes.

use super::flows::{self, Flow};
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

const STANDARD: [Import; 13] = [
    ("base64", &[]),
    ("json", &[]),
    ("os", &[]),
    ("re", &[]),
    ("shutil", &[]),
    ("sys", &[]),
    ("time", &[]),
    ("uuid", &[]),
    ("collections.abc", &["Callable", "Iterator"]),
    ("contextlib", &["contextmanager", "suppress"]),
    ("pathlib", &["Path"]),
    ("typing", &["Any"]),
    ("urllib.parse", &["quote", "urlsplit"]),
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
        uses.contains("BASE_URL").then(|| match script.follows_base_url() {
            true => format!("BASE_URL = {}.environ.get(\"BASE_URL\", {base_url}).rstrip(\"/\")", uses.add("os")),
            false => format!("BASE_URL = {base_url}"),
        }),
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

/// The code for a variable's value from the environment. `default` is code too.
pub fn environment(name: &str, default: Option<&str>, is_secret: bool, uses: &Uses) -> String {
    match default {
        Some(default) => format!("{}.environ.get({}, {default})", uses.add("os"), string(name)),
        None if is_secret => uses.call("Secret", &uses.call("required", &string(name))),
        None => uses.call("required", &string(name)),
    }
}

pub fn skip(reason: &str, uses: &Uses) -> String {
    format!("{}.skip({})", uses.add("pytest"), string(reason))
}

/// The lines that read the variables of a test that is one plain list of steps.
pub fn variables(script: &Script<'_>, uses: &Uses) -> String {
    let read = |super::script::Parameter { name, default }: &super::script::Parameter<'_>| {
        format!(
            "{} = {}",
            identifier(name),
            environment(name, default.map(string).as_deref(), script.test.is_secret(name), uses)
        )
    };
    joined(
        script.test.details.skip.iter().map(|reason| skip(reason, uses)).chain(script.parameters().iter().map(read)),
        "\n",
    )
}

/// The lines that import the flows that a script calls.
pub fn flow_imports(script: &Script<'_>) -> String {
    let line =
        |flow: &Flow<'_>| format!("from {}.{} import {}", flows::FOLDER, flow.module.snake(), flow.function.snake());
    joined(script.called_flows().into_iter().map(line), "\n")
}

/// A function with a docstring. `parameters` are code.
pub fn flow_function(flow: &Flow<'_>, parameters: &[String], result: &str, body: &str) -> String {
    let mut out = Writer::new("    ");
    out.line(format!("def {}({}) -> {result}:", flow.function.snake(), parameters.join(", ")));
    out.indented(|out| {
        out.line(format!("\"\"\"{}\"\"\"\n{}", escaped(&flow.test.details.title, '"'), body.trim_matches('\n')))
    });
    out.finish()
}

/// The test function, with a mark for each tag. `start` comes before the steps.
pub fn test(script: &Script<'_>, fixture: &str, start: &str, steps: &str, uses: &Uses) -> String {
    let mut out = Writer::new("    ");
    for tag in script.tags() {
        let mark = Name::of(&tag, "tag");
        let taken = mark.is_reserved() || ACTIVE_MARKS.contains(&mark.snake().as_str());
        out.line(format!("@{}.mark.{}", uses.add("pytest"), if taken { mark.after("tag") } else { mark }.snake()));
    }
    out.line(format!("def test_{}({fixture}) -> None:", Name::of(&script.test.details.title, "flow").snake()));
    let steps = if steps.is_empty() { "pass" } else { steps };
    out.indented(|out| out.line(joined([start, steps], "\n\n").trim_end()));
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
