//! Carries out the commands that are not steps.

use super::reading::ReadScope;
use super::{activity, commit_and_dispatch, editing, inspecting, tabs};
use crate::driver::{browser, observation, registry};
use crate::editing::editor;
use crate::state::{App, StateGuard, lock_state};
use crate::storage::store;
use crate::{library, recording};
use reenact_agent::command::Command;
use reenact_agent::gate::{Permit, Question};
use reenact_agent::lifecycle::{Outcome, TestEnded};
use reenact_agent::scheduler::JobId;
use reenact_agent::wire::{Report, Status, WireError};
use reenact_chrome::global::now;
use reenact_model::edit::Edit;
use reenact_model::id::TabId;
use reenact_model::test::{Details, Viewport};
use reenact_model::{Code, Error, Test};
use reenact_player::Runner;
use serde_json::{Value, json};
use std::rc::Rc;

pub(super) enum CommandError {
    Fault(WireError),
    Ask(Question),
}

impl<T: Into<WireError>> From<T> for CommandError {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}

pub async fn run(job_id: JobId, permit: &Rc<Permit>, command: &Command) {
    let outcome = if command.reads_page() {
        let reading = registry().unless_stopped(Runner::Agent(job_id), inspecting::read(job_id, permit, command)).await;
        reading.map_err(CommandError::from)
    } else {
        carry_out(permit, command).await
    };
    browser().finish(Runner::Agent(job_id)).await;
    let tab = match permit.tab().filter(|_| matches!(outcome, Err(CommandError::Ask(_)))) {
        Some(tab) => reenact_chrome::tabs::get(tab).await.ok().map(tabs::facts),
        None => None,
    };
    let mut app = lock_state().await;
    let App { agents, settings, .. } = &mut *app;
    match outcome {
        Ok(result) => agents.scheduler.finish(job_id, Report::of(Ok::<_, WireError>(result)), &[]),
        Err(CommandError::Fault(fault)) => {
            let status =
                if matches!(fault.code, Code::Forbidden | Code::StaleRef) { Status::Refused } else { Status::Failed };
            agents.scheduler.finish(job_id, Report::ended(status, fault), &[]);
        }
        Err(CommandError::Ask(question)) => {
            agents.scheduler.escalate(job_id, 0, question, tab, &settings.execution_policy, now())
        }
    }
    commit_and_dispatch(&mut app).await;
}

pub async fn shared_tabs(app: &App) -> Vec<Value> {
    let read_scope = ReadScope::new(app, None);
    let shared = tabs::survey().await.0.into_iter().filter(|tab| read_scope.sees(tab.id, &tab.url));
    let owns = |tab| app.agents.scheduler.state.sharing.owns(tab);
    let facts = shared.map(|tab| {
        json!({ "tabId": tab.id, "url": read_scope.redact.address(&tab.url), "title": tab.title,
        "own": owns(tab.id) })
    });
    facts.map(|facts| read_scope.secrets.redact_all(facts)).collect()
}

pub async fn end_test(mut app: StateGuard, id: &str, outcome: Outcome, aborted: bool) -> Result<TestEnded, Error> {
    let own = app.agents.scheduler.state.lifecycle.end(id, outcome, aborted)?;
    let agents = &mut app.agents;
    agents.records.commit(&agents.scheduler.state).await?;
    let open = tabs::close_owned(app, &own).await;
    lock_state().await.agents.scheduler.state.lifecycle.cleaned_up(&open, now().whole_ms())
}

pub(super) fn check_readable(app: &App, permit: &Permit, test: &Test) -> Result<(), CommandError> {
    let all = [test].into_iter().chain(test.details.flows.values());
    let origins = Vec::from_iter(all.flat_map(Test::origins).collect::<std::collections::BTreeSet<String>>());
    let unplaced = origins.is_empty() && permit.approval().is_none() && !app.settings.execution_policy.lists("*");
    if unplaced || origins.iter().any(|origin| !permit.may_read(app.scope(), None, origin)) {
        return Err(CommandError::Ask(Question {
            reason: "The test is of a site that is not shared.".into(),
            origins,
        }));
    }
    Ok(())
}

/// A test from the library as it may leave the browser.
fn readable(app: &App, permit: &Permit, test: Test) -> Result<Test, CommandError> {
    check_readable(app, permit, &test)?;
    // A browser of the command's own has only tests that are to be saved as files, and those need their uploads.
    let policy = &app.settings.execution_policy;
    let is_whole = policy.is_test_runner || (policy.is_disposable && app.settings.privacy.redact == Default::default());
    Ok(if is_whole { test } else { app.settings.privacy.redact.test(&test) })
}

async fn carry_out(permit: &Rc<Permit>, command: &Command) -> Result<Value, CommandError> {
    let mut app = lock_state().await;
    let lifecycle = &mut app.agents.scheduler.state.lifecycle;
    Ok(match command {
        Command::StartTest(start) => lifecycle.start(start.clone(), now().whole_ms())?,
        Command::GetTestStatus => lifecycle.status(now().whole_ms()),
        Command::EndTest { test_id, result, .. } => json!(end_test(app, test_id, *result, false).await?),
        Command::AbortTest { test_id, .. } => json!(end_test(app, test_id, Outcome::Aborted, true).await?),
        Command::VerifyCleanup { expected_closed_tabs: listed } => {
            let before = tabs::open_now().await;
            let orphans: Vec<TabId> = listed.iter().copied().filter(|tab| before.contains(tab)).collect();
            let after = tabs::close_owned(app, &orphans).await;
            let cleaned = !orphans.is_empty() && !orphans.iter().any(|tab| after.contains(tab));
            json!({ "verified": orphans.is_empty(), "orphans": orphans, "autoCleanedUp": cleaned })
        }
        Command::CloseTab { tab_id } => {
            if tabs::close_owned(app, &[*tab_id]).await.contains(tab_id) {
                let message = "The tab stays open: the person has taken it over, or its page asks first.";
                return Err(Error::new(Code::Forbidden, message).into());
            }
            json!({ "tabId": tab_id })
        }
        Command::ListTabs => json!({ "tabs": shared_tabs(&app).await }),
        Command::StartRecording { extend, .. } => {
            let at = if *extend { Some(app.test()?.steps.len()) } else { None };
            recording::start(app, recording::Order { tab: permit.tab(), at, by_agent: true, ..Default::default() })
                .await?;
            json!({ "tabId": permit.tab(), "testId": lock_state().await.test()?.details.id })
        }
        Command::Edit(request) => {
            drop(app);
            editing::edit(permit, request).await?
        }
        Command::SetViewport { width, height, .. } => {
            drop(app);
            let tab = permit.tab().ok_or_else(|| Error::new(Code::NoSuchTab, "No tab was named."))?;
            activity::watch(tab, true).await?;
            observation::set_viewport(tab, Viewport { width: *width, height: *height }).await?;
            json!({ "tabId": tab, "width": width, "height": height })
        }
        Command::StopRecording { title } => {
            let (mut app, _) = recording::stop(app).await?;
            if let Some(title) = title.as_deref().map(str::trim).filter(|title| !title.is_empty()) {
                let details = Box::new(Details { title: title.to_owned(), ..app.test()?.details.clone() });
                editor::edit(&mut app, Edit::Details { details }).await?;
            }
            json!({ "testId": app.test()?.details.id, "steps": app.test()?.steps.len() })
        }
        Command::ListTests { query } => {
            let mut tests = store::summaries().await?;
            let shared = |base: &String| {
                reenact_model::address::origin(base).is_some_and(|origin| app.scope().covers(None, &origin))
            };
            tests.retain(|test| test.matches(query) && test.base_url.as_ref().is_some_and(shared));
            json!({ "tests": tests })
        }
        Command::GetTest { test_id } => {
            let stored = library::read(&app, test_id.as_deref()).await?;
            let test = readable(&app, permit, stored.clone())?;
            json!({ "masked": test != stored, "test": test })
        }
        Command::Export { test_id, test, format, options } => {
            let test = match test {
                Some(given) => Test::read(given.clone())?,
                None => {
                    let stored = library::read(&app, test_id.as_deref()).await?;
                    readable(&app, permit, library::flows::with_flows(&app, stored).await?)?
                }
            };
            let mut result = json!(reenact_codegen::export(&test, *format, options));
            result["title"] = test.details.title.into();
            result
        }
        Command::OpenUrl { .. }
        | Command::ReloadTab { .. }
        | Command::Replay { .. }
        | Command::Act { .. }
        | Command::Inspect { .. }
        | Command::GetPageMetadata { .. }
        | Command::CaptureScreenshot { .. }
        | Command::Snapshot { .. } => {
            return Err(Error::new(Code::InvalidRequest, "This command is played or read, not carried out.").into());
        }
    })
}
