//! Replays a test's file as `reenact run` would: with its flows, its project and its login, and as in a new profile.

use super::caller::Caller;
use super::workspace::Workspace;
use crate::project::Project;
use crate::run::cases::{Case, CaseMaker, Values};
use anyhow::{Context, Result, anyhow, bail};
use reenact_agent::command::{EndingState, Isolation, StartingState};
use reenact_agent::wire::Report;
use reenact_model::json::{Unknown, as_text};
use reenact_model::{Test, address, variable};
use serde_json::{Value, json};
use std::path::Path;

/// The name under which the browser keeps what the login has left.
const LOGIN_STATE: &str = "mcp";

/// A value that the person gave the command. An agent can write a test for any site, so it is bound to one.
pub struct Secret {
    name: String,
    site: String,
    value: String,
}

pub fn secret_and_site(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| variable::is_name(name));
    let parts = parts.and_then(|(name, site)| Some((name.to_owned(), address::origin(site)?)));
    parts.ok_or("write it as NAME=SITE, such as PASSWORD=http://localhost:8000")
}

impl Secret {
    pub fn all_from_environment(named: Vec<(String, String)>) -> Result<Vec<Self>> {
        let read = |(name, site): (String, String)| {
            let value = std::env::var(&name)
                .with_context(|| format!("--secret names {name}, which is not in the environment"))?;
            Ok(Self { name, site, value })
        };
        named.into_iter().map(read).collect()
    }

    /// Gives its value to the steps of an `act` that name it, unless they bring their own.
    pub fn lend_to(&self, arguments: &mut Unknown) {
        let (written, Self { name, site, value }) = (json!(arguments).to_string(), self);
        let is_named = written.contains(&variable::reference(name)) || written.contains(&format!("\"<{name}>\""));
        let field = if arguments.contains_key("variables") { "variables" } else { "values" };
        if is_named
            && let Value::Object(values) = arguments.entry(field).or_insert(json!({}))
            && !values.contains_key(name)
        {
            values.insert(name.clone(), json!(value));
            arguments.entry("secretSites").or_insert(json!({}))[name] = json!(site);
        }
    }

    fn fits(&self, test: &Test) -> bool {
        let is_elsewhere = |flow: &Test| {
            flow.variables().contains(&self.name) && flow.site_of(&self.name).is_some_and(|site| site != self.site)
        };
        test.is_secret(&self.name)
            && test.site_of(&self.name).as_ref() == Some(&self.site)
            && !test.details.flows.values().any(is_elsewhere)
    }
}

/// A test as it is played, with its project's login if it starts from that.
pub struct Replay {
    pub case: Case,
    login: Option<Case>,
    timeout_ms: Option<u32>,
}

fn case_of(
    workspace: &Workspace,
    project: &Project,
    file: &Path,
    given: &[(String, String)],
    secrets: &[Secret],
) -> Result<Case> {
    let make = |variables: Vec<(String, String)>| {
        Ok::<_, anyhow::Error>(CaseMaker::without_environment(project, &Values::only(variables))?.single(file))
    };
    let test = make(Vec::new())?.test;
    let fitting =
        secrets.iter().filter(|secret| secret.fits(&test)).map(|secret| (secret.name.clone(), secret.value.clone()));
    let case = make(fitting.chain(given.iter().cloned()).collect())?;
    case.sources
        .values()
        .try_for_each(|source| workspace.check_test(&source.test, &std::path::absolute(&source.file)?))?;
    let advice = "Give it in variables. For a secret, the person can start reenact mcp with --secret NAME=SITE.";
    match &case.values {
        Ok(_) => Ok(case),
        Err(reason) => Err(anyhow!("{}", reason.replace(crate::run::cases::VALUE_ADVICE, advice))),
    }
}

impl Replay {
    pub fn read(workspace: &Workspace, file: &Path, variables: Option<Value>, secrets: &[Secret]) -> Result<Self> {
        let given: Vec<(String, String)> = match variables {
            None => Vec::new(),
            Some(Value::Object(all)) => all.iter().map(|(name, value)| (name.clone(), as_text(value))).collect(),
            Some(_) => bail!("variables must be a list of names and values"),
        };
        let project = Project::around(file.parent().unwrap_or(file), None)?;
        let case = case_of(workspace, &project, file, &given, secrets)?;
        let is_needed = |login: &_| {
            project.name_of(std::path::PathBuf::as_path(login)) != project.name_of(file)
                && case.test.details.login != Some(false)
        };
        let login = project
            .login()
            .filter(is_needed)
            .map(|login| case_of(workspace, &project, &login, &given, secrets).context("the project's login"));
        Ok(Self { login: login.transpose()?, case, timeout_ms: project.settings.timeout_ms })
    }

    /// `options` are the call's own. A test that is given a tab is played there, in the session as it is.
    pub async fn play(&self, caller: &Caller, options: Unknown, is_fresh: bool) -> Result<Report> {
        let arguments = |case: &Case, isolation: Option<Isolation>| {
            let mut arguments = json!({ "test": *case.test, "values": case.values.as_ref().ok(), "isolation": isolation, "timeoutMs": self.timeout_ms });
            options.iter().for_each(|(name, value)| arguments[name] = value.clone());
            arguments
        };
        if !is_fresh || options.contains_key("tabId") {
            return caller.call("replay", arguments(&self.case, None)).await;
        }
        let mut start =
            if self.case.test.details.login == Some(false) { StartingState::Empty } else { StartingState::Launched };
        if let Some(login) = &self.login {
            let isolation = Isolation { start, end: Some(EndingState::Keep(LOGIN_STATE.into())) };
            let mut report = caller.call("replay", arguments(login, Some(isolation))).await?;
            if let Some(error) = &mut report.error {
                error.message = format!("The project's login, {}, failed. {}", login.file.display(), error.message);
                report.result.iter_mut().for_each(|result| result["inLogin"] = true.into());
                return Ok(report);
            }
            start = StartingState::Kept(LOGIN_STATE.into());
        }
        caller.call("replay", arguments(&self.case, Some(Isolation { start, end: None }))).await
    }
}
