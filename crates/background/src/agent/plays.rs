//! Has the player run permitted steps, and makes of what happened a result that may leave the browser.

use super::aftermath::Aftermath;
use super::reading::{self, ReadScope};
use super::run::AgentRunResult;
use super::{commit_and_dispatch, progress, tabs};
use crate::driver::{browser, driver, registry};
use crate::state::agents::Latest;
use crate::state::{App, lock_state};
use crate::storage::store;
use reenact_agent::command::Excerpt;
use reenact_agent::gate::Permit;
use reenact_agent::proposal::{Kind, Play, Proposal, Route};
use reenact_agent::scheduler::JobId;
use reenact_agent::wire::{Report, Status};
use reenact_chrome::global::now;
use reenact_model::place::Place;
use reenact_model::{Code, Error, flow, run};
use reenact_player::Runner;
use reenact_player::plan::Plan;
use reenact_protocol::outline::{REF_PREFIX, Subject};
use reenact_protocol::page::{Actionability, Search};
use serde_json::json;
use std::rc::Rc;

/// `home` is the origin that the work starts on.
pub async fn plan(app: &App, proposal: &Proposal, play: &Play, home: Option<&str>) -> Result<Plan, Error> {
    let mut secrets = app.secrets();
    if play.stored {
        secrets.extend(store::vault_for(&play.test).await?.with_origins(&play.test.details));
    }
    for flow in play.library_flows.iter().filter_map(|name| play.test.details.flows.get(name)) {
        secrets.extend(store::vault_for(flow).await?.with_origins(&flow.details));
    }
    reenact_agent::plan::for_remote_work(play, &proposal.values, &secrets, home)
}

pub async fn run(job_id: JobId, permit: Rc<Permit>) {
    if let Some(run) = permit.proposal().play().and_then(|play| run::Run::skipped(&play.test)) {
        let mut app = lock_state().await;
        app.agents.scheduler.finish(
            job_id,
            Report::of(Ok::<_, Error>(json!({ "warnings": run.notes, "run": run }))),
            &[],
        );
        return commit_and_dispatch(&mut app).await;
    }
    let outcome = attend(job_id, &permit).await;
    let latest = match &outcome {
        Ok((played, _)) if permit.approval().is_none() => Latest::of(played).await,
        _ => None,
    };
    browser().finish(Runner::Agent(job_id)).await;
    let tab = match outcome.as_ref().ok().and_then(|(played, _)| played.question.as_ref().map(|_| played.tab)) {
        Some(tab) => reenact_chrome::tabs::get(tab).await.ok().map(tabs::facts),
        None => None,
    };
    let mut app = lock_state().await;
    match outcome {
        Err(error) => app.agents.scheduler.finish(job_id, Report::ended(Status::Failed, error), &[]),
        Ok((played, report)) => {
            if let Some(latest) = latest {
                app.agents.latest = Some(latest.unless_page_left());
            }
            let App { agents, settings, .. } = &mut *app;
            if let Some((from, question)) = played.question {
                agents.scheduler.escalate(job_id, from, question, tab, &settings.execution_policy, now());
            } else {
                let status = if report.status == Status::Executed { "passed" } else { "failed" };
                if let Route { id, session: Some(session) } = &permit.proposal().route
                    && report.status == Status::Executed
                    && !played.done.is_empty()
                {
                    agents.live.transcript.call_did(session, id, &played.done.join("\n"));
                }
                agents.scheduler.finish(job_id, report, &played.done);
                if let Some(error) = played.run.error() {
                    agents.scheduler.explain_failure(&permit.proposal().route, &error.message);
                }
                progress(&mut app, &permit, status, played.done.len(), played.run.steps.len());
            }
        }
    }
    commit_and_dispatch(&mut app).await;
}

async fn attend(job_id: JobId, permit: &Rc<Permit>) -> Result<(AgentRunResult, Report), Error> {
    let proposal = permit.proposal();
    let play = proposal.play().ok_or_else(|| Error::new(Code::NoSuchTest, "The test has not been read."))?;
    let home = super::run::home_of(play, permit.tab()).await;
    let mut app = lock_state().await;
    let plan = plan(&app, proposal, play, home.as_deref()).await?;
    if play.options.isolation.is_some() {
        app.agents.records.mask_secrets(plan.placed_secrets());
    } else {
        app.agents.records.learn_secrets(plan.placed_secrets());
    }
    progress(&mut app, permit, "started", 0, plan.steps.len());
    commit_and_dispatch(&mut app).await;
    drop(app);
    // To say what changed, there has to be something to compare with.
    let tells_changes = matches!(proposal.kind, Kind::Command | Kind::Suggestion) && play.opening.is_none();
    if let Some(tab) = permit.tab().filter(|tab| tells_changes && registry().dialog_in(*tab).is_none())
        && !reading::has_outline(tab).await
    {
        let read_scope = ReadScope::now(permit).await;
        if let Some(Ok(lines)) = reenact_chrome::global::within(3000, read_scope.outline(tab, None)).await {
            reading::remember(tab, &lines).await;
        }
    }
    let played = super::run::play(job_id, permit.clone(), plan).await?;
    let report = report(job_id, permit, play, &played, tells_changes).await;
    Ok((played, report))
}

fn is_blank(url: &str) -> bool {
    url.is_empty() || url == "about:blank"
}

/// What is said of a failure in a page that is not shared: no more than its code tells.
fn without_page(step: &str, code: Code) -> String {
    let cause = match code {
        Code::NavigationFailed => ": the page did not load",
        Code::NoEffect => ": it did not have its effect",
        Code::Unsupported => ": Reenact cannot play it",
        _ => "",
    };
    format!("{step} failed{cause}. Its page is not shared, so no more is said.")
}

/// Leaves of a run only what says nothing of its pages.
fn conceal_page(run: &mut run::Run) {
    let own = run.steps.iter_mut().enumerate().map(|(at, result)| (Place::step(at).to_string(), result));
    let inner =
        run.inner.iter_mut().map(|inner| (flow::step_name(inner.flow.as_deref(), &inner.place), &mut inner.result));
    for (name, step) in own.chain(inner) {
        let drift = step.drift.as_ref().map(|_| "The page reacted otherwise than when it was recorded.".to_owned());
        *step =
            run::StepResult { status: step.status, drift, error: step.error.take(), ms: step.ms, ..Default::default() };
        for error in step.error.iter_mut().filter(|error| error.code != Code::Stopped) {
            error.message = without_page(&name, error.code);
        }
    }
    let run::Run { status, steps, inner, .. } = std::mem::take(run);
    *run = run::Run { status, steps, inner, ..run::Run::default() };
}

async fn report(
    job_id: JobId,
    permit: &Rc<Permit>,
    play: &Play,
    played: &AgentRunResult,
    tells_changes: bool,
) -> Report {
    let (tab, read_scope) = (played.tab, ReadScope::now(permit).await);
    let cut_short = |step: &run::StepResult| {
        step.error
            .as_ref()
            .is_some_and(|error| matches!(error.code, Code::Stopped | Code::UnexpectedDialog | Code::Browser))
    };
    let is_readable =
        !played.run.steps.iter().any(cut_short) && played.question.is_none() && registry().dialog_in(tab).is_none();
    let settling = play.test.steps.last().filter(|_| play.options.settle && played.run.error().is_none());
    let aftermath = Aftermath { scope: &read_scope, tab, began: played.began, settling };
    let looking = async {
        Ok(match &play.opening {
            _ if !is_readable => None,
            Some(opening) if opening.outline => aftermath.outline().await.and_then(|lines| {
                super::inspecting::excerpt("outline", lines, &Excerpt { page: Some(1), search: None }).ok()
            }),
            _ if tells_changes => aftermath.changes().await.map(|changes| json!({ "changes": changes })),
            _ => None,
        })
    };
    let shown = registry().unless_stopped(Runner::Agent(job_id), looking).await.unwrap_or_default();
    // The tab may have moved on meanwhile, or the person taken it back.
    let read_scope = &ReadScope::now(permit).await;
    let seen = read_scope.whereabouts(tab).await;
    let is_closed = seen.as_ref().is_err_and(|error| error.code == Code::NoSuchTab);
    // A new tab whose first page did not load is still empty, and so has nothing to keep from the sender.
    // It may have come to the error page of a shared address since `whereabouts` looked.
    let is_empty = async || {
        reenact_chrome::tabs::get(tab).await.is_ok_and(|now| is_blank(&now.url) || read_scope.sees(tab, &now.url))
    };
    let discloses = !played.private && (seen.is_ok() || is_closed || is_empty().await);
    let mut result = seen.clone().unwrap_or_else(|_| json!({ "tabId": played.tab }));
    let mut run = played.run.clone();
    if !discloses {
        conceal_page(&mut run);
    }
    if let Some(dialog) = registry().dialog_in(tab) {
        result["dialog"] = read_scope.dialog(&dialog, seen.is_ok() && read_scope.sees(tab, &dialog.address));
    } else if let Some(shown) = shown.filter(|_| seen.is_ok()) {
        super::extend(&mut result, shown);
    }
    if seen.is_ok() && discloses && permit.proposal().kind != Kind::Run {
        Aftermath { scope: read_scope, ..aftermath }.tell_activity(&mut result).await;
    }
    if seen.is_ok()
        && discloses
        && is_readable
        && let Some(candidates) = candidates(read_scope, play, played).await
    {
        result["candidates"] = candidates.into();
    }
    if permit.proposal().kind == Kind::Command && play.test.steps.len() > 1 {
        let done = run.steps.iter().filter(|step| step.status == run::Status::Passed || step.skipped.is_some()).count();
        super::extend(&mut result, json!({ "done": done, "steps": run.steps.len() }));
    }
    if let Some(state) = &played.storage_state {
        result["storageState"] = json!(state);
    }
    if !played.opened.is_empty() {
        result["openedTabs"] = json!(played.opened);
    }
    if let Some(opening) = &play.opening {
        let lines = played.console.iter().filter(|line| read_scope.sees(tab, &line.origin));
        result["consoleLogs"] =
            super::activity::secrets(read_scope, tab).await.redact_all(json!(lines.collect::<Vec<_>>()));
        let closes = opening.auto_close && played.question.is_none();
        result["tabClosed"] = (closes && !tabs::close_owned(lock_state().await, &[tab]).await.contains(&tab)).into();
        result["url"] = result
            .get("url")
            .cloned()
            .unwrap_or_else(|| json!(play.test.steps.first().and_then(|step| step.path.as_ref())));
    }
    if !run.notes.is_empty() {
        result["warnings"] = json!(run.notes);
    }
    let error = run.error().cloned();
    let status = match error.as_ref().map(|error| error.code) {
        None if run.status == run::Status::Passed => Status::Executed,
        Some(Code::StaleRef | Code::Forbidden) if played.done.is_empty() => Status::Refused,
        _ => Status::Failed,
    };
    if permit.proposal().kind != Kind::Command {
        result["run"] = json!(run);
    } else if !run.values.is_empty() {
        result["values"] = read_scope.secrets.redact_all(json!(run.values));
    }
    Report { status, result: Some(result), error: error.map(Into::into) }
}

/// For a step whose element was not found, or not alone: the elements that it may have meant, each with its ref.
async fn candidates(read_scope: &ReadScope, play: &Play, played: &AgentRunResult) -> Option<String> {
    let is_lost = |error: &Error| matches!(error.code, Code::ElementNotFound | Code::ElementAmbiguous);
    let (flow, place, _) = played.run.results().find(|(.., result)| result.error.as_ref().is_some_and(is_lost))?;
    let element =
        play.test.flow(flow).step_or_assertion(&place)?.element().filter(|own| !own.path.starts_with(REF_PREFIX))?;
    let address = driver().address(played.tab).await;
    lock_state().await.agents.lost = address.map(|address| (element.clone(), address));
    let search = Search::new(element, Actionability::Attached, read_scope.ranking.clone());
    let reading = async {
        let frame = driver().frame_of(played.tab, &search).await.ok()?;
        read_scope.frame_lines(frame, Subject::Candidates(Box::new(search)), &mut Default::default()).await.ok()
    };
    let lines = reenact_chrome::global::within(reenact_player::driver::PAGE_TIMEOUT_MS, reading).await??;
    Some(read_scope.write(&lines).join("\n")).filter(|written| !written.is_empty())
}
