//! A Selenium IDE project: its tests, their suites, and the commands that steer which others run.

mod checks;
mod commands;
mod dialogs;
mod locator;
mod values;

use super::{Imported, draft, invalid};
use commands::Case;
use reenact_model::json::{self, MAX_DEPTH, MAX_FILE_BYTES};
use reenact_model::secret::conceal::SecretNames;
use reenact_model::test::Origin;
use reenact_model::text::shorten;
use reenact_model::{Code, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::collections::BTreeMap;

/// What `run`, `times` and variables may expand a project to, in bytes.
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
#[serde(default)]
struct Suite {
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
    /// For a `times`, how far on its `end` is.
    #[serde(skip)]
    span: Option<usize>,
}

/// Projects that were edited by hand or by a script have numbers and nulls for text.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Option::<reenact_model::step::Scalar>::deserialize(deserializer)?
        .map(|text| text.to_string())
        .unwrap_or_default())
}

fn commands(test: &mut Listed) -> Result<Vec<Command>, Error> {
    let (mut commands, mut open) = (Vec::<Command>::new(), Vec::new());
    for (at, original) in std::mem::take(&mut test.commands).into_iter().enumerate() {
        let mut command: Command = json::typed(original.clone(), Code::InvalidTest).map_err(|error| {
            invalid(format!("Command {} of the test \"{}\" is not valid. {error}", at + 1, shorten(&test.name, 80)))
        })?;
        if let Some(name) = command.command.strip_prefix("//") {
            (command.command, command.skip) = (name.trim().to_owned(), true);
        }
        (command.bytes, command.original) = (original.to_string().len() + COMMAND_BYTES, original);
        match command.command.as_str() {
            _ if command.skip => {}
            "if" | "while" | "forEach" | "times" => open.push(at),
            "end" => {
                let start = open.pop().and_then(|start| Some((at - start, commands.get_mut(start)?)));
                if let Some((span, start)) = start.filter(|(_, start)| start.command == "times") {
                    start.span = Some(span);
                }
            }
            _ => {}
        }
        commands.push(command);
    }
    Ok(commands)
}

/// Unfolds `run` and `times` into the commands that they stand for.
struct Unfolder<'a> {
    by_name: BTreeMap<&'a str, &'a [Command]>,
    calls: Vec<&'a str>,
    depth: usize,
    spent: usize,
}

impl<'a> Unfolder<'a> {
    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(bytes);
        let message = "With its run and times commands unfolded, this project is larger than the limit of 128 MiB.";
        if self.spent > MOST_EXPANDED { Err(Error::new(Code::LimitExceeded, message)) } else { Ok(()) }
    }

    fn block(&mut self, case: &mut Case, mut commands: &'a [Command]) -> Result<(), Error> {
        self.spend(COMMAND_BYTES)?;
        if self.depth >= MAX_DEPTH {
            return Err(Error::new(
                Code::LimitExceeded,
                "Its run and times commands nest deeper than the limit of 64.",
            ));
        }
        self.depth += 1;
        while let Some((command, rest)) = commands.split_first() {
            self.spend(command.bytes + case.take_growth())?;
            commands = rest;
            let times = command.span.and_then(|span| {
                Some((
                    case.values.constant(&command.target).ok()?.trim().parse::<u32>().ok()?,
                    rest.split_at_checked(span)?,
                ))
            });
            let outcome = match (times, command.command.as_str()) {
                (Some((times, (body, after))), _) => {
                    let body = body.split_last().map_or(body, |(_end, body)| body);
                    (0..times).try_for_each(|_| self.block(case, body))?;
                    commands = after;
                    Ok(())
                }
                (None, "run") if !command.skip => self.call(case, command.target.as_str())?,
                (None, _) => case.take(command)?,
            };
            if let Err(why) = outcome {
                case.draft.push(kept(command, why))?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn call(&mut self, case: &mut Case, name: &'a str) -> Result<Result<(), &'static str>, Error> {
        let Some(commands) = self.by_name.get(name).copied() else { return Ok(Err("names no test of this project")) };
        if self.calls.contains(&name) {
            return Ok(Err("runs a test from within itself"));
        }
        self.calls.push(name);
        self.block(case, commands)?;
        self.calls.pop();
        Ok(Ok(()))
    }
}

/// A command that cannot be played, as a step that says so.
fn kept(command: &Command, why: &str) -> reenact_model::Step {
    let mut original = command.original.clone();
    if let Some(value) = original.get_mut("value").filter(|_| reenact_model::secret::is_secret_field(&command.target)) {
        *value = "***".into();
    }
    let mut step = draft::unsupported(format!("Selenium IDE's \"{}\" {why}", shorten(&command.command, 60)), original);
    step.disabled = command.skip || why == commands::HARMLESS;
    step
}

pub fn read(file: Value) -> Result<Imported, Error> {
    let mut project: Project = json::typed(file, Code::InvalidTest)?;
    if project.tests.is_empty() {
        return Err(invalid("This Selenium IDE project has no tests."));
    }
    let all = project.tests.iter_mut().map(commands).collect::<Result<Vec<_>, _>>()?;
    let listed = || project.tests.iter().zip(all.iter().map(Vec::as_slice));
    let by_name = listed().flat_map(|(test, commands)| [(test.id.as_str(), commands), (test.name.as_str(), commands)]);
    let mut unfolder = Unfolder { by_name: by_name.collect(), calls: Vec::new(), depth: 0, spent: 0 };
    let mut suites = BTreeMap::<&str, Vec<&str>>::new();
    for suite in project.suites.iter().filter(|suite| !suite.name.is_empty()) {
        suite.tests.iter().for_each(|id| suites.entry(id).or_default().push(&suite.name));
    }
    let (mut imported, mut secret_names) = (Imported::default(), SecretNames::default());
    for (test, commands) in listed() {
        let mut tags = suites.get(test.id.as_str()).cloned().unwrap_or_default();
        tags.dedup();
        unfolder.spend(project.url.len() + tags.iter().map(|tag| tag.len() + 1).sum::<usize>())?;
        let mut case = Case::new(&project.url);
        let details = &mut case.draft.test.details;
        (details.tags, details.origin) = (tags.into_iter().map(str::to_owned).collect(), Some(Origin::UserRecorded));
        if !test.name.is_empty() {
            details.title.clone_from(&test.name);
        }
        unfolder.calls = vec![&test.name, &test.id];
        let draft = unfolder.block(&mut case, commands).and_then(|()| case.finish()).map_err(|error| {
            Error::new(error.code, format!("The test \"{}\" cannot be imported. {error}", shorten(&test.name, 80)))
        })?;
        draft.finish(&mut imported, &mut secret_names, project.tests.len() > 1);
    }
    Ok(imported)
}
