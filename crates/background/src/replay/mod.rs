//! The person's replays: gets the player its plan and its tab, and has the side panel follow the run.

pub mod suites;

use crate::driver::{browser, browser_error, driver, registry, workable_tab};
use crate::library::flows::{self, Linked};
use crate::state::{App, StateGuard, lock_state};
use crate::{agent, library};
use async_trait::async_trait;
use futures::future::join_all;
use reenact_chrome::browsing_data;
use reenact_model::edit::Edit;
use reenact_model::id::TabId;
use reenact_model::run::{DEFAULT_TIMEOUT_MS, Run, RunOptions, Status, StepResult};
use reenact_model::security::WARNING;
use reenact_model::step::Scalar;
use reenact_model::test::TestType;
use reenact_model::variable::builtin::UNIQUE;
use reenact_model::{Action, Code, Error, Test, address};
use reenact_player::plan::{Plan, RunMode};
use reenact_player::{Player, PlayerOptions, RunEvent, RunHooks, Runner};
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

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
    let test = given.map_or_else(|| app.test().cloned(), Test::read)?;
    // To play a part of a skipped test is to work on it.
    if let Some(run) = Run::skipped(&test).filter(|_| options.from.is_none() && options.to.is_none()) {
        if app.current.as_ref() == Some(&test) {
            app.run = Some(run.clone());
            app.remember().await;
        }
        return Ok(run);
    }
    play_test(app, test, options).await.1
}

async fn plan_for(app: &App, test: &Test, options: &RunOptions) -> Result<(Plan, Linked), Error> {
    app.require_idle()?;
    let (linked, mut options) = (flows::link(app, test.clone()).await?, options.clone());
    for (name, value) in earlier_values(app, test, &options).into_iter().flatten() {
        options.variables.entry(name.clone()).or_insert_with(|| Scalar::Text(value.clone()));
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
async fn keep_secrets(app: &mut App, test: &Test, linked: &Linked, plan: &Plan) {
    let of_flows =
        linked.flow_vaults.iter().map(|(name, vault)| (Some(name.clone()), linked.test.flow(Some(name)), vault));
    for (name, holder, known) in [(None, test, &linked.vault)].into_iter().chain(of_flows) {
        let mut vault = plan.secrets_of(&name);
        vault.extend(known);
        if vault != *known {
            app.keep_secrets(holder, vault).await;
        }
    }
}

/// Writes the locators that a run has found into the test and its flows.
async fn learn(app: &mut App, test: &Test, linked: &Linked, run: &Run) {
    let flows = linked.flow_vaults.keys().map(|name| (Some(name.as_str()), linked.test.flow(Some(name))));
    for (name, played) in [(None, test)].into_iter().chain(flows) {
        if let Some(edit) = Edit::learn(played, name, run) {
            library::amend(app, played, edit).await;
        }
    }
}

async fn clear_session(plan: &Plan) -> Result<(), Error> {
    let first_page = plan.steps.iter().find(|(_, step)| step.action == Action::Navigate);
    let addresses = plan.base_url.iter().chain(first_page.and_then(|(_, step)| step.path.as_ref()));
    let origins: Vec<String> = addresses.filter_map(|address| address::origin(address)).collect();
    // With no origin named, Chrome would clear every site.
    if origins.is_empty() {
        return Err(Error::new(Code::InvalidRequest, "The test has no base URL, so there is no site to log out of."));
    }
    browsing_data::clear_session(&origins).await.map_err(browser_error)
}

/// The open tab that a replay starts in, or `None` if it is to have a new one.
async fn tab_to_borrow(plan: &Plan, wanted: Option<TabId>) -> Result<Option<TabId>, Error> {
    Ok(if plan.opens_a_page() { wanted } else { Some(workable_tab(wanted).await?.id) })
}

/// Plays a plan as the person's run, which is registered already, and ends that run.
async fn play(test: &Test, plan: Plan, player_options: PlayerOptions, options: &RunOptions) -> Result<Run, Error> {
    let mut borrowed = None;
    let playing = async {
        if options.clear_session {
            clear_session(&plan).await?;
        }
        borrowed = tab_to_borrow(&plan, options.tab_id).await?;
        let tab = match borrowed {
            Some(tab) => tab,
            None => driver().open_tab().await?,
        };
        let number = reenact_recorder::tab_at(&test.steps[..options.from.unwrap_or(0).min(test.steps.len())]);
        Ok(Player::start(browser(), Runner::Person, plan, player_options, (number, tab)).await?.run().await)
    };
    let outcome = playing.await;
    let mut opened = registry().tabs_of(Runner::Person);
    opened.retain(|tab| options.close_tabs && Some(*tab) != borrowed);
    browser().finish(Runner::Person).await;
    join_all(opened.into_iter().map(|tab| driver().close_tab(tab))).await;
    outcome
}

/// The lock is let go while the test plays, and comes back with the outcome.
pub async fn play_test(mut app: StateGuard, test: Test, options: RunOptions) -> (StateGuard, Result<Run, Error>) {
    let (plan, linked) = match plan_for(&app, &test, &options).await {
        Ok(planned) => planned,
        Err(error) => return (app, Err(error)),
    };
    let mut player_options = PlayerOptions {
        ranking: app.settings.locators.clone(),
        viewport: test.details.viewport,
        timeout_ms: options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS),
        slow_ms: options.slow_ms.unwrap_or(0),
        is_test: true,
        screenshot_on_failure: true,
        learns_effects: options.learn_effects,
        updates_baselines: options.update_baselines,
        runs_scripts: true,
        unique: earlier_values(&app, &test, &options).and_then(|values| values.get(UNIQUE).cloned()),
        ..PlayerOptions::default()
    };
    let is_shown = app.current.as_ref() == Some(&test);
    if is_shown {
        keep_secrets(&mut app, &test, &linked, &plan).await;
        app.run = Some(Run::started(plan.length));
        player_options.hooks.push(Rc::new(PanelFollows));
    }
    registry().register(Runner::Person, options.stepwise);
    app.replaying = true;
    app.remember().await;
    drop(app);

    let outcome = Box::pin(play(&test, plan, player_options, &options)).await;

    let mut app = lock_state().await;
    app.replaying = false;
    agent::commit_and_dispatch(&mut app).await;
    if is_shown {
        app.run = outcome.clone().ok();
        app.seen.values.extend(outcome.iter().flat_map(|run| run.values.clone()));
    }
    if let Some(run) = outcome.as_ref().ok().filter(|run| run.status == Status::Passed) {
        learn(&mut app, &test, &linked, run).await;
    }
    app.remember().await;
    (app, outcome)
}
