//! Remote work in the browser: feeds the desk, stores what it decides, and starts what it permits.

pub mod audit;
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
pub mod tabs;
pub mod undo;

use crate::app::{App, turn};
use crate::player::{self, Runner};
use crate::{broker, library};
use reenact_agent::desk::{Desk, Effect, Next, Phase, Ticket, World};
use reenact_agent::gate::Permit;
use reenact_agent::parts::Joiner;
use reenact_agent::proposal::{Kind, Work};
use reenact_agent::sharing::Scope;
use reenact_agent::wire::{Outbound, Report, Status};
use reenact_chrome::global::{now, sleep};
use reenact_model::secret::Secrets;
use reenact_protocol::outline::Line;
use serde_json::json;
use std::collections::HashMap;
use std::rc::Rc;
use wasm_bindgen_futures::spawn_local;

/// All the state that concerns agents.
#[derive(Default)]
pub struct Office {
    pub desk: Desk,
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

impl Office {
    pub async fn load(same_browser: bool) -> Result<Self, reenact_model::Error> {
        let (records, desk, live) = records::Records::load(same_browser).await?;
        Ok(Self { desk, live, records, ..Self::default() })
    }
}

impl App {
    pub fn scope(&self) -> Scope<'_> {
        self.office.desk.standing.scope(&self.settings.execution_policy)
    }

    /// The secrets that an agent may name: those of this session's recordings and cards, the current test's first.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = self.office.records.secrets.clone();
        secrets.extend(self.current.iter().flat_map(|test| self.vault.with_origins(&test.details)));
        secrets
    }
}

pub fn listen() {
    reenact_chrome::alarms::on_alarm(|| settle_after(0));
    downloads::listen();
    tabs::listen();
}

fn settle_after(ms: u32) {
    spawn_local(async move {
        sleep(ms).await;
        settle(&mut *turn().await).await;
    });
}

fn settle_by(app: &mut App, due: f64) {
    app.office.wakes_at.take_if(|set| *set <= now());
    if app.office.wakes_at.is_none_or(|set| due < set) {
        app.office.wakes_at = Some(due);
        settle_after((due - now()).clamp(0.0, 3_600_000.0) as u32 + 2);
    }
}

/// For news that can wait a moment, so that quick steps share one write to the disk.
pub fn settle_soon(app: &mut App) {
    settle_by(app, now() + 400.0);
}

/// Moves the desk on, stores all that has changed in one write, and only then starts and says anything.
pub async fn settle(app: &mut App) {
    let permits = advance(app).await;
    let (changed, previews) = take_effects(app).await;
    let stored = app.office.records.commit(&app.office.desk.standing).await;
    for (ticket, permit) in permits {
        match &stored {
            Ok(_) => start(ticket, Rc::from(permit)),
            // What cannot be audited does not run.
            Err(error) => {
                app.office.desk.finish(ticket, Report::ended(Status::Refused, error.clone()), &[]);
                settle_after(0);
            }
        }
    }
    previews.into_iter().for_each(|ticket| spawn_local(preview::prepare(ticket)));
    broker::nudge();
    let ticking = app.office.live.has_calls().then(|| now() + 500.0);
    let due =
        app.office.desk.deadline(&app.settings.execution_policy, now()).into_iter().chain(ticking).reduce(f64::min);
    due.into_iter().for_each(|due| settle_by(app, due));
    if changed || stored != Ok(false) {
        app.notice = stored.err().or(app.notice.take());
        app.show();
    }
}

async fn advance(app: &mut App) -> Vec<(Ticket, Box<Permit>)> {
    let mut permits = Vec::new();
    loop {
        let queued = app.office.desk.jobs().any(|(_, job)| matches!(job.phase, Phase::Queued { .. }));
        let (tabs, front) = if queued { tabs::survey().await } else { Default::default() };
        let world = World {
            now: now(),
            policy: &app.settings.execution_policy,
            tabs: &tabs,
            front,
            busy: &player::tabs_of(Runner::Person),
        };
        let mut loaded = false;
        for next in app.office.desk.advance(&world) {
            match next {
                Next::Run(ticket, permit) => permits.push((ticket, permit)),
                Next::Load(ticket, id) => {
                    let test = library::read(app, id.as_deref()).await;
                    app.office.desk.loaded(ticket, test);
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
async fn take_effects(app: &mut App) -> (bool, Vec<Ticket>) {
    let Office { desk, live, records, .. } = &mut app.office;
    let (effects, mut previews) = (desk.take_effects(), Vec::new());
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
            Effect::Store(ticket) => records.keep(ticket, desk.job(ticket)),
            Effect::Preview(ticket) => previews.push(ticket),
            Effect::Halt(ticket) => player::halt(Runner::Agent(ticket)),
        }
    }
    (live.flush(records) || changed, previews)
}

fn start(ticket: Ticket, permit: Rc<Permit>) {
    // Now, so that a Stop in the very next turn finds it.
    player::enlist(Runner::Agent(ticket));
    spawn_local(async move {
        match &permit.proposal().work {
            Work::Command(command) => commands::run(ticket, &permit, command).await,
            Work::Play(_) | Work::Stored { .. } | Work::Classify(_) => plays::run(ticket, permit.clone()).await,
        }
    });
}

/// Tells the sender of a sequence how far it is.
pub fn progress(app: &mut App, permit: &Permit, status: &str, done: usize, all: usize) {
    let proposal = permit.proposal();
    match &proposal.route.session {
        _ if proposal.kind == Kind::Command => {}
        Some(_) if !["started", "progress"].contains(&status) => {}
        Some(session) => app.office.live.progress(session, &proposal.route.id, done, all),
        None => {
            let test = proposal.play().filter(|play| play.stored).map(|play| &play.test.details.id);
            let details = json!({ "status": status, "test_id": test, "step": done, "steps": all });
            app.office.records.publish(&Outbound::execution(&proposal.route.id, details));
        }
    }
}

/// Ends all remote work, and with `cards` what waits for the person too. Returns whether there was any.
pub async fn stop(app: &mut App, cards: bool) -> bool {
    let any = app.office.desk.stop(cards);
    settle(app).await;
    any
}
