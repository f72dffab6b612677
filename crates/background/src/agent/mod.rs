//! Remote work in the browser: feeds the scheduler, stores what it decides, and starts what it permits.

pub mod audit;
mod authorize;
mod commands;
pub mod downloads;
pub mod inbound;
mod live;
pub mod person;
mod plays;
mod preview;
pub mod publish;
pub mod reading;
mod records;
mod run;
pub mod tabs;
pub mod undo;

use crate::app::{App, lock_state};
use crate::driver::registry;
use crate::{broker, library};
use reenact_agent::gate::Permit;
use reenact_agent::parts::Joiner;
use reenact_agent::proposal::{Kind, Work};
use reenact_agent::scheduler::{Effect, JobId, Next, Phase, Scheduler, World};
use reenact_agent::sharing::Scope;
use reenact_agent::wire::{Outbound, Report, Status};
use reenact_chrome::global::{now, sleep};
use reenact_model::secret::Secrets;
use reenact_player::Runner;
use reenact_protocol::outline::Line;
use serde_json::json;
use std::collections::HashMap;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

/// All the state that concerns agents.
#[derive(Default)]
pub struct AgentState {
    pub scheduler: Scheduler,
    pub live: live::Sessions,
    pub records: records::Records,
    /// The last automatic work, and how to take it back.
    pub latest: Option<undo::Latest>,
    /// The last few outlines of each tab, the latest last.
    outlines: HashMap<i32, Vec<Vec<Line>>>,
    /// Until when each tab was driven by an agent.
    driven: HashMap<i32, f64>,
    joiner: Joiner,
    wakes_at: Option<f64>,
}

impl AgentState {
    pub async fn load(same_browser: bool) -> Result<Self, reenact_model::Error> {
        let (records, scheduler, live) = records::Records::load(same_browser).await?;
        Ok(Self { scheduler, live, records, ..Self::default() })
    }
}

impl App {
    pub fn scope(&self) -> Scope<'_> {
        self.agents.scheduler.state.scope(&self.settings.execution_policy)
    }

    /// The secrets that an agent may name: those of this session's recordings and cards, the current test's first.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = self.agents.records.secrets.clone();
        secrets.extend(self.current.iter().flat_map(|test| self.vault.with_origins(&test.details)));
        secrets
    }
}

pub fn listen() {
    reenact_chrome::alarms::on_alarm(|| commit_after(0));
    downloads::listen();
    tabs::listen();
}

fn commit_after(ms: u32) {
    spawn_local(async move {
        sleep(ms).await;
        commit_and_dispatch(&mut *lock_state().await).await;
    });
}

fn commit_by(app: &mut App, due: f64) {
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
        .reduce(f64::min);
    due.into_iter().for_each(|due| commit_by(app, due));
    if changed || stored != Ok(false) {
        app.notice = stored.err().or(app.notice.take());
        app.show();
    }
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
                    let test = library::read(app, id.as_deref()).await;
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
