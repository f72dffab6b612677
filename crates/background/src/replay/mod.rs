//! The person's replays: gets the player its plan and its tab, and has the side panel follow the run.

mod login;
pub mod suites;

use crate::driver::{browser, browser_error, driver, registry, workable_tab};
use crate::library::flows::{self, Linked};
use crate::state::{App, StateGuard, lock_state};
use crate::storage::history::{self, TracedRun};
use crate::storage::log::OrLog;
use crate::{agent, library};
use async_trait::async_trait;
use futures::future::join_all;
use login::{Session, Start};
use reenact_api::reply::Access;
use reenact_chrome::global::now;
use reenact_chrome::windows;
use reenact_model::edit::Edit;
use reenact_model::history::RunRecord;
use reenact_model::id::TabId;
use reenact_model::place::List;
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Run, RunOptions, Status, StepResult};
use reenact_model::security::WARNING;
use reenact_model::step::Scalar;
use reenact_model::test::TestType;
use reenact_model::time::Timestamp;
use reenact_model::variable::builtin::UNIQUE;
use reenact_model::{Code, Error, Test};
use reenact_player::plan::{Plan, RunMode};
use reenact_player::{Player, PlayerOptions, RunEvent, RunHooks, Runner};
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

const FOLDER_UNREAD: &str = "The linked folder could not be read, so this was the test as the browser last saw it.";

/// One test to play.
struct Order<'a> {
    test: Test,
    options: RunOptions,
    start: Start<'a>,
    /// It is the library's, and so has a history.
    is_stored: bool,
}

struct Played {
    run: Run,
    /// What a login has left.
    session: Option<Session>,
}

/// Keeps the run that the side panel shows up to date.
struct PanelFollows;

#[async_trait(?Send)]
impl RunHooks for PanelFollows {
    async fn on_event(&self, _player: &Player, event: RunEvent<'_>) {
        let with_status = |status| StepResult { status, ..StepResult::default() };
        let (place, result) = match event {
            RunEvent::StepHeld { place, .. } => (place, with_status(Status::Held)),
            RunEvent::StepStarted { place, .. } => (place, with_status(Status::Running)),
            RunEvent::StepEnded { place, result, .. } => (place, result.clone()),
            RunEvent::RunStarted | RunEvent::RunEnded(_) => return,
        };
        let mut app = lock_state().await;
        let Some(run) = &mut app.run else { return };
        run.status = if result.status == Status::Held { Status::Held } else { Status::Running };
        if let Some(slot) = run.steps.get_mut(place.index) {
            *slot = result;
        }
        app.show();
    }
}

/// Plays a test, or the current one, and answers when it is over.
pub async fn replay(mut app: StateGuard, given: Option<Value>, options: RunOptions) -> Result<Run, Error> {
    let is_stored = given.is_none();
    let test = given.map_or_else(|| app.test().cloned(), Test::read)?;
    // To play a part of a skipped test is to work on it.
    if let Some(run) = Run::skipped(&test).filter(|_| options.from.is_none() && options.to.is_none()) {
        if app.current.as_ref() == Some(&test) {
            app.run = Some(run.clone());
            app.remember().await;
        }
        return Ok(run);
    }
    let starts_afresh = is_stored && options.clear_session && options.from.is_none_or(|from| from == 0);
    let mut session = None;
    if starts_afresh && let Some(login) = library::project::login_for(&app, &test).await? {
        // So that a value which the test lacks is said before the login is played.
        plan_for(&app, &test, &options).await?;
        login::check_given_secrets(&app, &test, &login, &options).await?;
        app.run = None;
        let outcome;
        (app, outcome) = login::play(app, login, &options).await;
        if let Some(error) = refusal_in(&outcome) {
            // The popup that asked has closed by now.
            app.run = Some(Run::refused(test.all_steps().len(), error.clone()));
            record_refusal(&mut app, &test.details.id, error).await.or_log();
            app.remember().await;
        }
        session = Some(outcome?);
    }
    let start = session.as_ref().map_or(Start::Plain, Start::From);
    play_test(app, Order { test, options, start, is_stored }).await.1.map(|played| played.run)
}

async fn plan_for(app: &App, test: &Test, options: &RunOptions) -> Result<(Plan, Linked), Error> {
    app.require_idle()?;
    let (linked, mut options) = (flows::link(app, test.clone()).await?, options.clone());
    for (name, value) in earlier_values(app, test, &options).into_iter().flatten() {
        options.variables.entry(name.clone()).or_insert_with(|| Scalar::Text(value.clone()));
    }
    for (name, value) in &linked.project.variables {
        options.variables.entry(name.clone()).or_insert_with(|| value.clone());
    }
    let plan = Plan::with_flows(&linked.test, &options, &linked.vault, &linked.flow_vaults)?;
    let is_sensitive = app.settings.execution_policy.sensitive(&[TestType::Security]).is_some();
    if matches!(plan.mode, RunMode::Security(_)) && is_sensitive && !options.confirmed {
        return Err(Error::new(Code::NotConfirmed, format!("A security test needs your confirmation. {WARNING}")));
    }
    Ok((plan, linked))
}

/// A run from the middle takes up the values that the page has from the last one.
fn earlier_values<'a>(app: &'a App, test: &Test, options: &RunOptions) -> Option<&'a BTreeMap<String, String>> {
    (options.from.is_some_and(|from| from > 0) && app.is_current(&test.details.id)).then_some(&app.seen.values)
}

/// Keeps the secrets that were given for a run, each with the test or flow that declares it.
async fn keep_secrets(app: &mut App, linked: &Linked, plan: &Plan) {
    let of_flows =
        linked.flow_vaults.iter().map(|(name, vault)| (Some(name.clone()), linked.test.flow(Some(name)), vault));
    for (name, holder, known) in [(None, &linked.test, &linked.vault)].into_iter().chain(of_flows) {
        let mut vault = plan.secrets_of(&name);
        vault.extend(known);
        if vault != *known {
            app.keep_secrets(holder, vault).await;
        }
    }
}

/// Writes the locators that a run has found into the test and its flows. A mere replay changes no file of the folder.
async fn learn(app: &mut App, test: &Test, linked: &Linked, run: &Run) {
    let flows = linked.flow_vaults.keys().map(|name| (Some(name.as_str()), linked.test.flow(Some(name))));
    for (name, played) in [(None, test)].into_iter().chain(flows) {
        let has_file = app.folder.as_ref().is_some_and(|link| link.holds(&played.details.id));
        if !has_file && let Some(edit) = Edit::learn(played, name, run) {
            library::amend(app, played, edit).await;
        }
    }
}

async fn add_to_history(app: &mut App, id: &str, record: RunRecord, traced: Option<TracedRun>) -> Result<(), Error> {
    // As it is now, with what it has learned from this run.
    let version = library::overview::version_of(app, id).await?;
    let environment = app.folder.as_ref().filter(|link| link.holds(id)).and_then(|link| link.environment.clone());
    if let Some(suite) = app.suite.as_mut().filter(|suite| suite.status != Status::Running) {
        suite.outdate(id);
    }
    history::add(id, RunRecord { version, environment, ..record }, traced).await
}

/// Adds a whole run to its test's history.
async fn record(app: &mut App, id: &str, linked: &Linked, run: &Run, began: Timestamp) -> Result<(), Error> {
    let record = RunRecord { at: began, ms: (now() - began) as u32, ..RunRecord::of(run) };
    let traced = record.has_trace.then(|| TracedRun { run: run.clone(), version: linked.test.version() });
    add_to_history(app, id, record, traced).await
}

/// Why a test could not start, unless the person stopped it.
fn refusal_in<T>(outcome: &Result<T, Error>) -> Option<&Error> {
    outcome.as_ref().err().filter(|error| error.code != Code::Stopped)
}

/// Without this, a test that could not start would go on showing its last pass.
async fn record_refusal(app: &mut App, id: &str, error: &Error) -> Result<(), Error> {
    add_to_history(app, id, RunRecord { at: now(), ..RunRecord::of_refusal(error) }, None).await
}

/// The open tab that a replay starts in, or `None` if it is to have a new one.
async fn tab_to_borrow(plan: &Plan, wanted: Option<TabId>) -> Result<Option<TabId>, Error> {
    Ok(if plan.opens_a_page() { wanted } else { Some(workable_tab(wanted).await?.id) })
}

async fn new_tab(in_own_window: bool) -> Result<TabId, Error> {
    if !in_own_window {
        return driver().open_tab().await;
    }
    let tab = windows::create("about:blank").await.map_err(browser_error)?.tabs.pop();
    tab.map(|tab| tab.id).ok_or_else(|| Error::new(Code::Browser, "Chrome opened a window with no tab."))
}

/// Plays a plan as the person's run, which is registered already, and ends that run.
async fn play(order: &Order<'_>, plan: Plan, player_options: PlayerOptions) -> Result<Played, Error> {
    let (Order { test, options, start, .. }, mut borrowed) = (order, None);
    let playing = async {
        let sites = login::sites_of(&plan);
        if options.clear_session {
            start.clear(&sites).await?;
        }
        borrowed = tab_to_borrow(&plan, options.tab_id).await?;
        let tab = match borrowed {
            Some(tab) => tab,
            None => new_tab(options.own_window).await?,
        };
        let number = reenact_recorder::tab_at(&test.steps[..options.from.unwrap_or(0).min(test.steps.len())]);
        let player = Player::start(browser(), Runner::Person, plan, player_options, (number, tab)).await?;
        let warnings = start.restore(&player).await?;
        let mut run = player.run().await;
        run.notes.extend(warnings);
        let is_kept = matches!(start, Start::AsLogin) && run.status == Status::Passed;
        let session = if is_kept { Some(Session::take(&player, sites).await?) } else { None };
        Ok(Played { run, session })
    };
    let outcome = playing.await;
    let mut opened = registry().tabs_of(Runner::Person);
    opened.retain(|tab| options.close_tabs && Some(*tab) != borrowed);
    browser().finish(Runner::Person).await;
    join_all(opened.into_iter().map(|tab| driver().close_tab(tab))).await;
    outcome
}

/// What only the project's handlers did cannot be accepted into the test.
fn forget_offers_of_project(run: &mut Run, test: &Test) {
    let is_of_project = |list| matches!(list, List::Handler(at) if at >= test.details.handlers.len());
    for inner in run.inner.iter_mut().filter(|inner| inner.flow.is_none() && is_of_project(inner.place.outermost().0)) {
        inner.result.forget_offer();
    }
}

/// The lock is let go while the test plays, and comes back with the outcome.
async fn play_test(mut app: StateGuard, order: Order<'_>) -> (StateGuard, Result<Played, Error>) {
    let Order { test, options, .. } = &order;
    let (plan, linked) = match plan_for(&app, test, options).await {
        Ok(planned) => planned,
        Err(error) => return (app, Err(error)),
    };
    let mut player_options = PlayerOptions {
        ranking: app.settings.locators.clone(),
        viewport: test.details.viewport,
        timeout_ms: options.timeout_ms.or(linked.project.timeout_ms).unwrap_or(DEFAULT_TIMEOUT_MS),
        slow_ms: options.slow_ms.unwrap_or(0),
        is_test: true,
        screenshot_on_failure: true,
        learns_effects: options.learn_effects,
        updates_baselines: options.update_baselines,
        runs_scripts: true,
        unique: earlier_values(&app, test, options).and_then(|values| values.get(UNIQUE).cloned()),
        trace: options.trace,
        ..PlayerOptions::default()
    };
    let is_shown = app.current.as_ref() == Some(test);
    if is_shown || matches!(order.start, Start::AsLogin) {
        keep_secrets(&mut app, &linked, &plan).await;
    }
    if is_shown {
        app.run = Some(Run::started(plan.length));
        player_options.hooks.push(Rc::new(PanelFollows));
    }
    if app.suite.as_ref().is_some_and(|suite| suite.status == Status::Running) {
        player_options.hooks.push(Rc::new(suites::WorkbenchFollows));
    }
    let has_file = app.folder.as_ref().is_some_and(|link| order.is_stored && link.holds(&test.details.id));
    let may_be_stale = has_file && app.folder_access != Access::Granted;
    registry().register(Runner::Person, options.stepwise);
    app.replaying = true;
    app.remember().await;
    drop(app);

    let began = now();
    let mut outcome = Box::pin(play(&order, plan, player_options)).await;

    let mut app = lock_state().await;
    app.replaying = false;
    agent::commit_and_dispatch(&mut app).await;
    if is_shown {
        // The popup that asked may have closed by now, so a run that could not start needs a verdict too.
        app.run = refusal_in(&outcome).map(|error| Run::refused(test.all_steps().len(), error.clone()));
    }
    if let Ok(Played { run, .. }) = &mut outcome {
        forget_offers_of_project(run, test);
        run.notes.extend(may_be_stale.then(|| FOLDER_UNREAD.to_owned()));
        if is_shown {
            app.run = Some(Run { trace: Vec::new(), ..run.clone() });
            app.seen.values.extend(run.values.clone());
        }
        if run.status == Status::Passed {
            learn(&mut app, test, &linked, run).await;
        }
        let was_stopped = run.error().is_some_and(|error| error.code == Code::Stopped);
        if order.is_stored && options.from.is_none() && options.to.is_none() && !was_stopped {
            record(&mut app, &test.details.id, &linked, run, began).await.or_log();
        }
    }
    app.remember().await;
    (app, outcome)
}
