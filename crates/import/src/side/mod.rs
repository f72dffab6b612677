//! A Selenium IDE project: its tests and their suites.

mod blocks;
mod checks;
mod commands;
mod dialogs;
mod locator;
mod sharing;
mod storing;
mod values;

use super::{Imported, draft, invalid};
use commands::Case;
use draft::Draft;
use reenact_model::json::{self, MAX_FILE_BYTES};
use reenact_model::secret::Vault;
use reenact_model::secret::conceal::SecretNames;
use reenact_model::step::Call;
use reenact_model::test::Origin;
use reenact_model::text::{hash, shorten, slug};
use reenact_model::{Action, Code, Error, Step, Test};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use sharing::Sharing;
use std::collections::BTreeMap;
use values::Values;

/// What its variables and frames may expand a project to, in bytes.
const MOST_EXPANDED: usize = 2 * MAX_FILE_BYTES;
/// What a command weighs beside its text.
const COMMAND_BYTES: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Project {
    #[serde(deserialize_with = "text")]
    url: String,
    tests: Vec<Listed>,
    suites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(default, deserialize_with = "text")]
    id: String,
    #[serde(default, deserialize_with = "text")]
    name: String,
    commands: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Suite {
    /// Its tests run in order, in one browser and with one set of variables.
    persist_session: bool,
    #[serde(deserialize_with = "text")]
    name: String,
    tests: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Command {
    #[serde(deserialize_with = "text")]
    command: String,
    #[serde(deserialize_with = "text")]
    target: String,
    /// Other locators for the target, each with the name of its strategy.
    targets: Option<Vec<Vec<String>>>,
    #[serde(deserialize_with = "text")]
    value: String,
    #[serde(deserialize_with = "text")]
    comment: String,
    opens_window: bool,
    window_handle_name: Option<String>,
    /// Commented out.
    skip: bool,
    #[serde(skip)]
    original: Value,
    #[serde(skip)]
    bytes: usize,
}

impl Command {
    /// The variable that it gives a value, if any.
    fn stored_name(&self) -> Option<&str> {
        let name = match self.command.as_str() {
            _ if self.skip => return None,
            "storeWindowHandle" => return None,
            "storeTitle" | "storeLocation" if self.value.is_empty() => &self.target,
            "executeScript" | "executeAsyncScript" | "forEach" => &self.value,
            other if other.starts_with("store") => &self.value,
            _ => return None,
        };
        Some(name.trim()).filter(|name| !name.is_empty())
    }
}

/// Projects that were edited by hand or by a script have numbers and nulls for text.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::<reenact_model::step::Scalar>::deserialize(deserializer)?
        .map(|text| text.to_string())
        .unwrap_or_default())
}

fn commands(test: &mut Listed) -> Result<Vec<Command>, Error> {
    let mut commands = Vec::new();
    for (at, original) in std::mem::take(&mut test.commands).into_iter().enumerate() {
        let mut command: Command = json::typed(original.clone(), Code::InvalidTest).map_err(|error| {
            invalid(format!("Command {} of the test \"{}\" is not valid. {error}", at + 1, shorten(&test.name, 80)))
        })?;
        if let Some(name) = command.command.strip_prefix("//") {
            (command.command, command.skip) = (name.trim().to_owned(), true);
        }
        (command.bytes, command.original) = (original.to_string().len() + COMMAND_BYTES, original);
        commands.push(command);
    }
    Ok(commands)
}

/// A command that cannot be played, as a step that says so.
fn kept(command: &Command, why: &str) -> Step {
    let mut original = command.original.clone();
    if let Some(value) = original.get_mut("value").filter(|_| reenact_model::secret::is_secret_field(&command.target)) {
        *value = "***".into();
    }
    let mut step = draft::unsupported(format!("Selenium IDE's \"{}\" {why}", shorten(&command.command, 60)), original);
    step.disabled = command.skip || why == commands::HARMLESS;
    step
}

struct Reader<'a> {
    project: &'a Project,
    commands: &'a [Vec<Command>],
    sharing: Sharing<'a>,
    spent: usize,
}

impl Reader<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(bytes);
        let message = "With its variables and frames written out, this project is larger than the limit of 128 MiB.";
        if self.spent > MOST_EXPANDED { Err(Error::new(Code::LimitExceeded, message)) } else { Ok(()) }
    }

    /// What a call names a test by. Titles may be the same.
    fn id(&self, at: usize) -> String {
        let Listed { id, name, .. } = &self.project.tests[at];
        format!("{}-{:08x}", slug(&shorten(name, 40)), hash(&format!("{at} {id} {name} {}", self.project.url)))
    }

    fn call(&self, at: usize) -> Step {
        Step::new(Action::Call(Box::new(Call { test: self.id(at), ..Call::default() })))
    }

    fn case(&self, title: &str, values: Values) -> Case {
        let mut case = Case::new(&self.project.url, values);
        case.draft.test.details.origin = Some(Origin::UserRecorded);
        if !title.is_empty() {
            title.clone_into(&mut case.draft.test.details.title);
        }
        case
    }

    fn test(&mut self, at: usize) -> Result<Draft, Error> {
        let (commands, listed) = (self.commands, &self.project.tests[at]);
        let mut case = self.case(&listed.name, Values::new(self.sharing.constants_for(at, &commands[at])));
        let (suites, details) = (self.sharing.suites_of(at), &mut case.draft.test.details);
        details.tags = suites.iter().map(|suite| suite.name.clone()).filter(|name| !name.is_empty()).collect();
        details.tags.dedup();
        details.shared = !suites.is_empty() && suites.iter().all(|suite| sharing::is_in_order(suite));
        details.id = if self.sharing.is_called(at) { self.id(at) } else { String::new() };
        let weight = details.tags.iter().map(|tag| tag.len() + 1).sum::<usize>();
        self.spend(self.project.url.len() + weight + COMMAND_BYTES)?;
        for command in &commands[at] {
            self.spend(command.bytes + case.take_growth())?;
            let outcome = match command.command.as_str() {
                "run" if !command.skip => match self.sharing.callee(at, &command.target) {
                    Ok(callee) => case.draft.push(self.call(callee)).map(Ok)?,
                    Err(why) => Err(why),
                },
                _ => case.take(command)?,
            };
            if let Err(why) = outcome {
                case.draft.push(kept(command, why))?;
            }
        }
        case.finish(|name| self.sharing.may_be_given(at, name))
    }

    /// A test that calls those of a suite in order.
    fn suite(&mut self, suite: &Suite) -> Result<Draft, Error> {
        let mut case = self.case(&suite.name, Values::default());
        case.draft.test.details.tags = Vec::from_iter(Some(suite.name.clone()).filter(|name| !name.is_empty()));
        self.spend(self.project.url.len() + (suite.tests.len() + 1) * COMMAND_BYTES)?;
        suite.tests.iter().filter_map(|id| self.sharing.find(id)).try_for_each(|at| case.draft.push(self.call(at)))?;
        case.finish(|_| true)
    }
}

/// A test that sets no size or site of its own takes those of the first test that it runs.
fn inherit_from_flows(tests: &mut [Test]) {
    let own = |test: &Test| (test.details.id.clone(), (test.details.viewport, test.details.base_url.clone()));
    let settings: BTreeMap<_, _> = tests.iter().filter(|test| !test.details.id.is_empty()).map(own).collect();
    for Test { details, steps } in tests {
        for step in steps {
            if let Action::Call(call) = &step.action
                && let Some((viewport, base_url)) = settings.get(&call.test)
            {
                details.viewport = details.viewport.or(*viewport);
                details.base_url = details.base_url.take().or_else(|| base_url.clone());
            }
        }
    }
}

/// A value that one test types as a password is a secret in the tests that share its variable too.
fn spread_secrets(Imported { tests, secrets, .. }: &mut Imported) {
    let of_test = |(test, vault): (&Test, &Vault)| {
        let held = test.details.variables.keys().filter_map(|name| Some((name.clone(), vault.get(name)?.clone())));
        held.collect::<Vec<_>>()
    };
    let known: BTreeMap<_, _> = tests.iter().zip(secrets.iter()).flat_map(of_test).collect();
    for (test, vault) in tests.iter_mut().zip(secrets) {
        for (name, variable) in &mut test.details.variables {
            if let Some(secret) = known.get(name).filter(|secret| variable.default.as_deref() == Some(secret.expose()))
            {
                (variable.secret, variable.default) = (true, None);
                vault.insert(name.clone(), secret.clone());
            }
        }
    }
}

pub fn read(file: Value) -> Result<Imported, Error> {
    let mut project: Project = json::typed(file, Code::InvalidTest)?;
    if project.tests.is_empty() {
        return Err(invalid("This Selenium IDE project has no tests."));
    }
    let commands = &project.tests.iter_mut().map(commands).collect::<Result<Vec<_>, _>>()?;
    let mut reader = Reader { project: &project, commands, sharing: Sharing::of(&project, commands), spent: 0 };
    let (mut imported, mut secret_names) = (Imported::default(), SecretNames::default());
    let failed = |what: &str, name: &str, error: Error| {
        Error::new(error.code, format!("The {what} \"{}\" cannot be imported. {error}", shorten(name, 80)))
    };
    for (at, test) in project.tests.iter().enumerate() {
        let draft = reader.test(at).map_err(|error| failed("test", &test.name, error))?;
        draft.finish(&mut imported, &mut secret_names, project.tests.len() > 1);
    }
    for suite in project.suites.iter().filter(|suite| sharing::is_in_order(suite)) {
        reader.suite(suite).map_err(|error| failed("suite", &suite.name, error))?.finish(
            &mut imported,
            &mut secret_names,
            true,
        );
    }
    inherit_from_flows(&mut imported.tests);
    spread_secrets(&mut imported);
    Ok(imported)
}
