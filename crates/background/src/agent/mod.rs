//! Remote work in the browser: feeds the scheduler, stores what it decides, and starts what it permits.

mod activity;
mod aftermath;
mod authorize;
mod commands;
pub mod downloads;
mod editing;
pub mod inbound;
mod inspecting;
mod isolation;
mod live;
mod observer;
pub mod person;
mod plays;
mod preview;
pub mod publish;
pub mod reading;
mod refs;
mod run;
pub mod tabs;
pub mod undo;

use crate::driver::registry;
use crate::state::agents::AgentState;
use crate::state::{App, lock_state};
use crate::{broker, library, recording};
use reenact_agent::gate::Permit;
use reenact_agent::proposal::{Kind, Work};
use reenact_agent::scheduler::{Effect, JobId, Next, Phase, World};
use reenact_agent::wire::{Outbound, Report, Status};
use reenact_chrome::global::{now, sleep};
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_player::Runner;
use reenact_player::tab_state::TabEvent;
use serde_json::{Value, json};
use std::cell::Cell;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

const SHOW_AFTER_MS: u32 = 100;

pub fn listen() {
    reenact_chrome::alarms::on_alarm(|| commit_after(0));
    broker::on_message(inbound::receive);
    recording::set_observer(&observer::AgentsFollow);
    downloads::listen();
    tabs::listen();
}

pub fn on_tab_event(tab: TabId, event: &TabEvent) {
    downloads::on_tab_event(tab, event);
    activity::on_tab_event(tab, event);
}

/// Adds the fields of one object to another.
fn extend(result: &mut Value, fields: Value) {
    if let (Value::Object(result), Value::Object(fields)) = (result, fields) {
        result.extend(fields);
    }
}

fn commit_after(ms: u32) {
    spawn_local(async move {
        sleep(ms).await;
        commit_and_dispatch(&mut *lock_state().await).await;
    });
}

fn commit_by(app: &mut App, due: Timestamp) {
    app.agents.wakes_at.take_if(|set| *set <= now());
    if app.agents.wakes_at.is_none_or(|set| due < set) {
        app.agents.wakes_at = Some(due);
        commit_after((due - now()).clamp(0.0, 3_600_000.0) as u32 + 2);
    }
}

/// For news that can wait a moment, so that quick steps share one write to the disk.
pub fn commit_soon(app: &mut App) {
    commit_by(app, now() + 400.0);
}

/// Moves the scheduler on, stores all that has changed in one write, and only then starts and says anything.
pub async fn commit_and_dispatch(app: &mut App) {
    let permits = advance(app).await;
    let (changed, previews) = take_effects(app).await;
    let stored = app.agents.records.commit(&app.agents.scheduler.state).await;
    for (job_id, permit) in permits {
        match &stored {
            Ok(_) => start(job_id, Rc::from(permit)),
            // What cannot be audited does not run.
            Err(error) => {
                app.agents.scheduler.finish(job_id, Report::ended(Status::Refused, error.clone()), &[]);
                commit_after(0);
            }
        }
    }
    previews.into_iter().for_each(|job_id| spawn_local(preview::prepare(job_id)));
    broker::nudge();
    let ticking = app.agents.live.has_calls().then(|| now() + 500.0);
    let due = app
        .agents
        .scheduler
        .deadline(&app.settings.execution_policy, now())
        .into_iter()
        .chain(ticking)
        .reduce(Timestamp::min);
    due.into_iter().for_each(|due| commit_by(app, due));
    if changed || stored != Ok(false) {
        app.notice = stored.err().or(app.notice.take());
        show_soon();
    }
}

/// Shows the person what agents have done. It waits a moment, so that it does not hold up the work that it tells of.
fn show_soon() {
    thread_local!(static IS_DUE: Cell<bool> = const { Cell::new(false) });
    if IS_DUE.replace(true) {
        return;
    }
    spawn_local(async {
        sleep(SHOW_AFTER_MS).await;
        let mut app = lock_state().await;
        IS_DUE.set(false);
        app.agents.live.store_transcript();
        app.show();
    });
}

async fn advance(app: &mut App) -> Vec<(JobId, Box<Permit>)> {
    let mut permits = Vec::new();
    loop {
        let queued = app.agents.scheduler.jobs().any(|(_, job)| matches!(job.phase, Phase::Queued { .. }));
        let (tabs, front) = if queued { tabs::survey().await } else { Default::default() };
        let world = World {
            now: now(),
            policy: &app.settings.execution_policy,
            tabs: &tabs,
            front,
            busy: &registry().tabs_of(Runner::Person),
        };
        let mut loaded = false;
        for next in app.agents.scheduler.advance(&world) {
            match next {
                Next::Run(job_id, permit) => permits.push((job_id, permit)),
                Next::Load(job_id, id) => {
                    let test =
                        async { library::flows::with_flows(app, library::read(app, id.as_deref()).await?).await };
                    let test = test.await;
                    app.agents.scheduler.loaded(job_id, test);
                    loaded = true;
                }
                Next::Link(job_id, test) => {
                    let test = library::flows::with_flows(app, *test).await;
                    app.agents.scheduler.loaded(job_id, test);
                    loaded = true;
                }
            }
        }
        if !loaded {
            return permits;
        }
    }
}

/// Returns whether there were any, and the cards to preview.
async fn take_effects(app: &mut App) -> (bool, Vec<JobId>) {
    let AgentState { scheduler, live, records, .. } = &mut app.agents;
    let (effects, mut previews) = (scheduler.take_effects(), Vec::new());
    let changed = !effects.is_empty();
    for effect in effects {
        match effect {
            Effect::Audit(kind, details) => records.audit(kind, details),
            Effect::Report { route, digest, report } => {
                if let Some(digest) = digest {
                    records.note(&route, &digest, &report).await;
                }
                match &route.session {
                    Some(session) => live.report(session, &route.id, report),
                    None => {
                        records.publish(&Outbound::Result { id: Some(route.id).filter(|id| !id.is_empty()), report })
                    }
                }
            }
            Effect::Publish(message) => records.publish(&message),
            Effect::Store(job_id) => records.keep(job_id, scheduler.job(job_id)),
            Effect::Preview(job_id) => previews.push(job_id),
            Effect::Stop(job_id) => registry().stop(Runner::Agent(job_id)),
        }
    }
    (live.flush(records) || changed, previews)
}

fn start(job_id: JobId, permit: Rc<Permit>) {
    // Now, so that a Stop that takes the lock next finds it.
    registry().register(Runner::Agent(job_id), false);
    spawn_local(async move {
        match &permit.proposal().work {
            Work::Command(command) => commands::run(job_id, &permit, command).await,
            Work::Play(_) | Work::Stored { .. } | Work::Classify(_) => plays::run(job_id, permit.clone()).await,
        }
    });
}

/// Tells the sender of a sequence how far it is.
pub fn progress(app: &mut App, permit: &Permit, status: &str, done: usize, all: usize) {
    let proposal = permit.proposal();
    match &proposal.route.session {
        _ if proposal.kind == Kind::Command => {}
        Some(_) if !["started", "progress"].contains(&status) => {}
        Some(session) => app.agents.live.progress(session, &proposal.route.id, done, all),
        None => {
            let test = proposal.play().filter(|play| play.stored).map(|play| &play.test.details.id);
            let details = json!({ "status": status, "test_id": test, "step": done, "steps": all });
            app.agents.records.publish(&Outbound::execution(&proposal.route.id, details));
        }
    }
}

/// The person has pressed Cancel on Chrome's debugger banner.
pub fn on_debugger_cancelled() {
    let locking = lock_state();
    spawn_local(async move { _ = stop(&mut *locking.await, true).await });
}

/// Ends all remote work, and with `cards` what waits for the person too. Returns whether there was any.
pub async fn stop(app: &mut App, cards: bool) -> bool {
    let any = app.agents.scheduler.stop(cards);
    commit_and_dispatch(app).await;
    any
}
