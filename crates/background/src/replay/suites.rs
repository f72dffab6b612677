//! Lists, runs and exports the library's tests with some tags and types, as one.

use super::login::{self, Session, Start};
use super::{Order, play_test};
use crate::library::{self, flows, project};
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use crate::storage::store;
use async_trait::async_trait;
use reenact_api::library::Summary;
use reenact_api::reply::SuiteListing;
use reenact_codegen::Export;
use reenact_model::format::{Format, Options};
use reenact_model::run::{Run, RunOptions, Status};
use reenact_model::suite::{self, Selection, SuiteRun, Verdict};
use reenact_model::{Code, Error, Test, address, sentence};
use reenact_player::{Player, RunEvent, RunHooks};
use std::collections::BTreeMap;

/// Keeps the progress that the workbench shows up to date.
pub struct WorkbenchFollows;

#[async_trait(?Send)]
impl RunHooks for WorkbenchFollows {
    async fn on_event(&self, player: &Player, event: RunEvent<'_>) {
        let RunEvent::StepStarted { place, step } = event else { return };
        let (words, plan) = (sentence::step(step).to_string(), player.plan());
        let mut app = lock_state().await;
        if let Some(suite) = &mut app.suite {
            suite.progress =
                Some(format!("Step {} of {}: {}", place.index + 1, plan.length, plan.secrets.redact(&words)));
        }
        app.show();
    }
}

/// A damaged test has no tags or type that can be read. It is in when nothing is asked of those, and then fails.
/// The project's login is in only if it is named.
async fn members(app: &App, selection: &Selection) -> Result<Vec<Summary>, Error> {
    let login = app.folder.as_ref().and_then(|link| link.login_id());
    let is_named = |id: &String| if selection.ids.is_empty() { login != Some(id) } else { selection.ids.contains(id) };
    let mut tests = store::summaries().await?;
    tests.retain(|test| !test.shared && is_named(&test.id) && selection.takes(&test.tags, test.test_type));
    tests.sort_by_cached_key(|test| (test.title.to_lowercase(), test.updated.whole_ms()));
    Ok(tests)
}

async fn some_members(app: &App, selection: &Selection) -> Result<Vec<Summary>, Error> {
    let wanted =
        if selection.ids.is_empty() { "has those tags and types" } else { "was selected, other than shared flows" };
    let none = || Error::new(Code::NoSuchTest, format!("No test in the library {wanted}."));
    Some(members(app, selection).await?).filter(|tests| !tests.is_empty()).ok_or_else(none)
}

/// A damaged test counts as an empty one until it is played.
async fn read_or_empty(app: &App, id: &str) -> Result<Test, Error> {
    match library::read(app, Some(id)).await {
        Err(error) if error.code != Code::StorageFailed => Ok(Test::default()),
        read => read,
    }
}

fn site_of(test: &Test) -> Option<String> {
    test.details.base_url.as_deref().and_then(address::origin)
}

/// Whether its session is cleared, if the person allows that: it logs in, or its project says how it starts.
fn starts_logged_out(linked: &flows::Linked) -> bool {
    linked.needs().logs_in || linked.project.login.is_some() || linked.test.details.login == Some(false)
}

pub async fn list(app: &App, selection: &Selection) -> Result<SuiteListing, Error> {
    let mut listing = SuiteListing { tests: members(app, selection).await?, ..SuiteListing::default() };
    let (mut trails, mut login, mut missing) = (Vec::new(), None, Vec::new());
    for member in &listing.tests {
        let test = read_or_empty(app, &member.id).await?;
        trails.push(suite::trail(&test));
        if login.is_none() {
            // A login that is missing is left for the run to report.
            login = project::login_for(app, &test).await.ok().flatten();
        }
        let linked = flows::link_or_leave(app, test).await?;
        let needs = linked.needs();
        listing.secrets.push(needs.secrets);
        listing.login_sites.extend(site_of(&linked.test).filter(|_| starts_logged_out(&linked)));
        missing.extend(needs.missing);
    }
    if let Some(login) = login {
        let (summary, linked) = (store::summary(&login.details.id).await?, flows::link_or_leave(app, login).await?);
        let needs = linked.needs();
        listing.login = summary.map(|summary| (summary, needs.secrets));
        listing.login_sites.extend(site_of(&linked.test));
        missing.extend(needs.missing);
    }
    for variable in missing {
        if !listing.missing.contains(&variable) {
            listing.missing.push(variable);
        }
    }
    listing.duplicates = suite::duplicates(&trails);
    listing.openings = suite::openings(&trails);
    Ok(listing)
}

pub async fn export(
    app: &App,
    selection: &Selection,
    format: Option<Format>,
    options: Option<Options>,
) -> Result<Export, Error> {
    let mut tests = Vec::new();
    for member in some_members(app, selection).await? {
        tests.push(flows::with_flows(app, library::read(app, Some(&member.id)).await?).await?);
    }
    let defaults = &app.settings.export;
    Ok(reenact_codegen::suite(
        &selection.title(),
        &tests,
        format.unwrap_or(defaults.format),
        options.as_ref().unwrap_or(&defaults.options),
    ))
}

/// Refuses one value for the secrets of several sites, each of which would learn another's password.
async fn check_given_secrets(app: &App, members: &[Summary], given: &RunOptions) -> Result<(), Error> {
    let mut sites = BTreeMap::new();
    for member in members.iter().filter(|_| !given.variables.is_empty()) {
        let slots = flows::link_or_leave(app, read_or_empty(app, &member.id).await?).await?.needs().secrets;
        for slot in slots.into_iter().filter(|slot| !slot.has_value && given.variables.contains_key(&slot.name)) {
            let Some(site) = slot.site else { continue };
            let first = sites.entry(slot.name.clone()).or_insert_with(|| site.clone());
            if *first != site {
                let message = format!(
                    "{} would be typed on both {first} and {site}. Give each test its own value with setSecret.",
                    slot.name
                );
                return Err(Error::new(Code::Forbidden, message));
            }
        }
    }
    Ok(())
}

/// The values that are given are for the variables that a test has none for.
async fn options_for(app: &App, test: &Test, given: &RunOptions) -> Result<RunOptions, Error> {
    let linked = flows::link(app, test.clone()).await?;
    let (mut variables, missing) = (given.variables.clone(), linked.needs().missing);
    variables.retain(|name, _| missing.iter().any(|(wanted, _)| wanted == name));
    let RunOptions { timeout_ms, confirmed, trace, own_window, .. } = *given;
    let clear_session = given.clear_session && starts_logged_out(&linked);
    Ok(RunOptions {
        variables,
        timeout_ms,
        confirmed,
        clear_session,
        trace,
        own_window,
        close_tabs: true,
        ..RunOptions::default()
    })
}

/// The lock comes back with the outcome, so that nothing else starts between two tests. `session` is the outcome of the
/// project's login, once that has been played.
async fn play_member(
    mut app: StateGuard,
    id: &str,
    given: &RunOptions,
    session: &mut Option<Result<Session, Error>>,
) -> (StateGuard, Result<Run, Error>) {
    let prepared = async {
        let test = library::read(&app, Some(id)).await?;
        let login = if given.clear_session { project::login_for(&app, &test).await? } else { None };
        let options = options_for(&app, &test, given).await?;
        if let Some(login) = &login {
            login::check_given_secrets(&app, &test, login, &options).await?;
        }
        Ok::<_, Error>((test, options, login))
    };
    let (test, options, login) = match prepared.await {
        Ok(prepared) => prepared,
        Err(error) => return (app, Err(error)),
    };
    if let Some(skipped) = Run::skipped(&test) {
        return (app, Ok(skipped));
    }
    let needs_session = login.is_some();
    if let Some(login) = login.filter(|_| session.is_none()) {
        let outcome;
        (app, outcome) = login::play(app, login, given).await;
        *session = Some(outcome);
    }
    let start = match session.as_ref().filter(|_| needs_session) {
        None => Start::Plain,
        Some(Ok(session)) => Start::From(session),
        Some(Err(error)) => return (app, Err(error.clone())),
    };
    let (app, outcome) = play_test(app, Order { test, options, start, is_stored: true }).await;
    (app, outcome.map(|played| played.run))
}

pub async fn run(mut app: StateGuard, selection: &Selection, options: &RunOptions) -> Result<SuiteRun, Error> {
    app.require_idle()?;
    let verdict = |Summary { id, title, .. }| Verdict { id, title, ..Verdict::default() };
    let members = some_members(&app, selection).await?;
    check_given_secrets(&app, &members, options).await?;
    let tests = members.into_iter().map(verdict).collect();
    let (mut run, mut session) = (SuiteRun { status: Status::Running, tests, ..SuiteRun::default() }, None);
    for at in 0..run.tests.len() {
        run.tests[at].status = Status::Running;
        app.suite = Some(run.clone());
        let outcome;
        (app, outcome) = play_member(app, &run.tests[at].id, options, &mut session).await;
        if let Some(error) = super::refusal_in(&outcome) {
            super::record_refusal(&mut app, &run.tests[at].id, error).await.or_log();
        }
        run.tests[at].end(outcome);
        if run.tests[at].error.as_ref().is_some_and(|error| error.code == Code::Stopped) {
            break;
        }
    }
    run.finish();
    app.suite = Some(run.clone());
    app.remember().await;
    Ok(run)
}
