//! The project file, `reenact.config.json`: what all the tests of a folder have in common.

use crate::emulation::Emulation;
use crate::step::Scalar;
use crate::test::{Details, Handler, PageErrors};
use crate::{Code, Error, Test, address, json, variable};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub const FILE_NAME: &str = "reenact.config.json";
/// The ending of a test's file.
pub const TEST_SUFFIX: &str = ".reenact.json";
pub const TIMEOUTS_MS: RangeInclusive<u32> = 1..=600_000;
pub const RETRIES: RangeInclusive<u32> = 0..=100;
pub const JOBS: RangeInclusive<u32> = 1..=64;
/// An environment adds to these, and replaces any other field.
const MERGED_FIELDS: [&str; 2] = ["variables", "emulate"];

/// Paths are from the file's folder.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
// A misspelt base_url would send a suite to the site that it was recorded on.
#[serde(default, deny_unknown_fields)]
#[schemars(extend("patternProperties" = { "^(x-|\\$schema$)": true }))]
pub struct Project {
    /// The files and folders to run when none is named.
    pub tests: Option<Paths>,
    pub base_url: Option<String>,
    /// These go before a test's own defaults.
    pub variables: BTreeMap<String, Scalar>,
    /// For each step.
    pub timeout_ms: Option<u32>,
    pub retries: Option<u32>,
    pub jobs: Option<u32>,
    pub strict: bool,
    pub emulate: Option<Emulation>,
    pub handlers: Vec<Handler>,
    pub page_errors: Option<PageErrors>,
    /// The test that runs once. Every other starts from its cookies and storage.
    pub login: Option<String>,
    pub server: Option<Server>,
    /// Named sets of these fields, chosen with `--env`.
    pub environments: BTreeMap<String, Project>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a path, or a list of paths")]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

/// The app, which is started if its address does not answer.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub command: String,
    pub url: String,
    /// How long it may take to answer.
    #[serde(default = "usual_start_ms")]
    pub timeout_ms: u32,
}

fn usual_start_ms() -> u32 {
    60_000
}

fn invalid(message: String) -> Error {
    Error::new(Code::InvalidRequest, message)
}

/// A file's own fields with an environment's over them. `null` takes a field away.
fn overlay(mut fields: json::Unknown, environment: json::Unknown) -> Value {
    for (name, value) in environment {
        match (fields.get_mut(&name), value) {
            (Some(Value::Object(own)), Value::Object(added)) if MERGED_FIELDS.contains(&name.as_str()) => {
                own.extend(added);
                own.retain(|_, value| !value.is_null());
            }
            (_, value) => _ = fields.insert(name, value),
        }
    }
    fields.retain(|name, value| !value.is_null() && name != "$schema" && !name.starts_with("x-"));
    fields.into()
}

/// Whether a folder with this name is searched for tests.
pub fn is_searched(folder: &str) -> bool {
    !folder.eq_ignore_ascii_case("node_modules") && !folder.starts_with('.')
}

/// macOS leaves a file that starts with `._` beside each one that it copies to another system's disk.
pub fn is_test_file(name: &str) -> bool {
    name.to_lowercase().ends_with(TEST_SUFFIX) && !name.starts_with("._")
}

impl Project {
    /// Reads the file's content for an environment, or for none. A fault in any environment is an error.
    pub fn read(file: Value, environment: Option<&str>) -> Result<Self, Error> {
        let Value::Object(mut fields) = file else { return Err(invalid("It must be a JSON object.".into())) };
        let environments = fields.shift_remove("environments").filter(|all| !all.is_null());
        let environments: BTreeMap<String, json::Unknown> = environments
            .map_or(Ok(BTreeMap::new()), serde_json::from_value)
            .map_err(|_| invalid("In environments, each name must have an object of fields.".into()))?;
        let plain = Self::typed(overlay(fields.clone(), json::Unknown::new()))?;
        let mut named = BTreeMap::new();
        for (name, own) in environments {
            let within = |error: Error| invalid(format!("In the environment {name}: {error}"));
            named.insert(name.clone(), Self::typed(overlay(fields.clone(), own)).map_err(within)?);
        }
        let Some(name) = environment else { return Ok(plain) };
        named.remove(name).ok_or_else(|| {
            let known = Vec::from_iter(named.into_keys()).join(", ");
            invalid(format!(
                "It has no environment {name}. It has: {}.",
                if known.is_empty() { "none" } else { &known }
            ))
        })
    }

    fn typed(fields: Value) -> Result<Self, Error> {
        let project: Self = crate::test::leniently(fields, |fields| json::typed(fields, Code::InvalidRequest))?;
        project.check().map(|()| project)
    }

    fn check(&self) -> Result<(), Error> {
        if !self.environments.is_empty() {
            return Err(invalid("An environment cannot have environments.".into()));
        }
        let numbers = [
            ("timeout_ms", self.timeout_ms, TIMEOUTS_MS),
            ("retries", self.retries, RETRIES),
            ("jobs", self.jobs, JOBS),
        ];
        for (name, number, range) in numbers {
            if number.is_some_and(|number| !range.contains(&number)) {
                return Err(invalid(format!("{name} must be from {} to {}.", range.start(), range.end())));
            }
        }
        let addresses =
            [("base_url", self.base_url.as_ref()), ("server.url", self.server.as_ref().map(|own| &own.url))];
        for (name, given) in addresses {
            if given.is_some_and(|given| address::origin(given).is_none()) {
                return Err(invalid(format!("{name} must start with http:// or https://.")));
            }
        }
        if let Some(name) = self.variables.keys().find(|name| !variable::is_name(name)) {
            return Err(invalid(format!(
                "\"{name}\" cannot name a variable. Use letters, digits and _, a letter first."
            )));
        }
        self.defaults().check()
    }

    pub fn test_paths(&self) -> Vec<&str> {
        match &self.tests {
            None => vec!["."],
            Some(Paths::One(path)) => vec![path],
            Some(Paths::Several(paths)) => paths.iter().map(String::as_str).collect(),
        }
    }

    /// What it adds to each test, as a test without steps, so that its handlers' calls are linked like any others.
    pub fn defaults(&self) -> Test {
        let Self { emulate, handlers, page_errors, .. } = self.clone();
        Test { details: Details { format: 2, emulate, handlers, page_errors, ..Details::default() }, steps: Vec::new() }
    }
}

impl Test {
    /// Takes in `Project::defaults`. Its own settings go first, and so do its own handlers.
    pub fn take_defaults(&mut self, defaults: &Self) -> Result<(), Error> {
        if !defaults.details.has_format_2_fields() {
            return Ok(());
        }
        self.raise();
        let Details { emulate, handlers, page_errors, flows, .. } = defaults.details.clone();
        let details = &mut self.details;
        details.handlers.extend(handlers);
        details.page_errors = details.page_errors.or(page_errors);
        details.emulate = match (details.emulate.take(), emulate) {
            (Some(own), Some(common)) => Some(own.over(common)),
            (own, common) => own.or(common),
        };
        flows.into_iter().try_for_each(|(name, flow)| self.link(name, flow))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_environment_adds_variables_and_replaces_the_rest() {
        let file = json!({
            "$schema": "project.json", "x-owner": "web", "retries": 2.0, "variables": { "USER": "kim", "ROOM": 4 },
            "server": { "command": "npm start", "url": "http://localhost:3000" },
            "environments": { "staging": { "variables": { "USER": "ada" }, "server": null, "base_url": "https://s.example" } },
        });
        assert!(Project::read(file.clone(), None).unwrap().server.is_some());
        let staging = Project::read(file, Some("staging")).unwrap();
        assert_eq!(json!(staging.variables), json!({ "ROOM": 4, "USER": "ada" }));
        assert_eq!(
            (staging.retries, staging.server, staging.base_url.unwrap().as_str()),
            (Some(2), None, "https://s.example")
        );
    }

    #[test]
    fn errors_name_their_field() {
        let faults = [
            (json!({ "baseUrl": "http://a" }), None, "baseUrl"),
            (json!({ "jobs": 0 }), None, "jobs must be from 1 to 64"),
            (json!({ "tests": 3 }), None, "a path, or a list of paths"),
            (json!({ "server": { "command": "x", "url": "localhost:3000" } }), None, "server.url must start"),
            (json!({ "environments": { "qa": { "retries": "two" } } }), None, "In the environment qa"),
            (json!({ "environments": { "qa": {} } }), Some("prod"), "no environment prod. It has: qa."),
            (
                json!({ "handlers": [{ "when": { "path": "//a" }, "steps": [{ "action": "click" }] }] }),
                None,
                "needs a path",
            ),
        ];
        for (file, environment, words) in faults {
            let message = Project::read(file, environment).unwrap_err().message;
            assert!(message.contains(words), "{message}");
        }
    }

    #[test]
    fn a_tests_own_settings_go_before_the_projects_and_format_1_keeps_its_meaning() {
        let file = json!({ "page_errors": "fail", "emulate": { "locale": "de-DE", "timezone": "Europe/Berlin" } });
        let defaults = Project::read(file, None).unwrap().defaults();
        let mut own =
            Test::read(json!({ "format": 2, "page_errors": "report", "emulate": { "locale": "fr-FR" }, "steps": [] }))
                .unwrap();
        own.take_defaults(&defaults).unwrap();
        assert_eq!(json!(own.details.emulate), json!({ "locale": "fr-FR", "timezone": "Europe/Berlin" }));
        assert_eq!(own.details.page_errors, Some(PageErrors::Report));

        let mut old = Test::read(json!({ "steps": [{ "action": "navigate", "path": "/{{$uuid}}" }] })).unwrap();
        old.take_defaults(&defaults).unwrap();
        assert!(old.steps[0].names_in_values().is_empty());
    }
}
