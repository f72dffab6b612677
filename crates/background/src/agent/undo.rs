//! The toast's Undo: reverses the latest automatic work, on the very page and values that it left and on no others.

use super::commit_and_dispatch;
use super::run::AgentRunResult;
use crate::driver::{arrivals, browser, driver, registry};
use crate::state::agents::{Checkpoint, Latest};
use crate::state::{StateGuard, lock_state};
use reenact_agent::audit::Kind;
use reenact_agent::message::{Automatic, UndoRequest, Undone};
use reenact_agent::undo::{FieldChange, PageState, UndoPlan};
use reenact_chrome::global::{now, uuid, within};
use reenact_model::id::{FrameId, TabId};
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::run::RunOptions;
use reenact_model::secret::Vault;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, Step, Test, variable};
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_player::plan::Plan;
use reenact_player::{Player, PlayerOptions, Runner};
use reenact_protocol::outline::{Line, Outline, Subject};
use reenact_protocol::page::{Actionability, ControlState, Found, Frame, Search};
use reenact_protocol::request;
use reenact_recorder::PerformedStep;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// How long a page has to answer all that is asked of it here.
const PAGE_MS: u32 = 10_000;

impl Latest {
    /// `None` if no step ran.
    pub async fn of(played: &AgentRunResult) -> Option<Self> {
        let (last, tab) = (played.done.last()?, played.tab);
        let did = match played.done.len() {
            1 => last.clone(),
            steps => format!("{steps} steps, the last: {last}"),
        };
        let plan = played.undo.clone().filter(|plan| !plan.changes_nothing() && registry().dialog_in(tab).is_none());
        let checkpoint = match plan {
            Some(plan) => within(PAGE_MS, Checkpoint::take(tab, plan)).await.flatten(),
            None => None,
        };
        Some(Self { id: uuid(), did, time: now(), tab, checkpoint })
    }

    /// For navigations that came before there was a `Latest` for `page_left` to see.
    pub fn unless_page_left(mut self) -> Self {
        self.checkpoint.take_if(|checkpoint| arrivals::has_navigated_since(self.tab, checkpoint.plan.since));
        self
    }

    pub fn view(&self) -> Automatic {
        Automatic { id: self.id.clone(), did: self.did.clone(), time: self.time, undoable: self.checkpoint.is_some() }
    }
}

/// A tab has closed, or has come to another document or address at `time`.
pub fn page_left(tab: TabId, time: Timestamp) {
    let locking = lock_state();
    wasm_bindgen_futures::spawn_local(async move {
        let mut app = locking.await;
        let latest = app.agents.latest.as_mut().filter(|latest| latest.tab == tab);
        if latest.and_then(|latest| latest.checkpoint.take_if(|checkpoint| time > checkpoint.plan.since)).is_some() {
            app.show();
        }
    });
}

/// Has the frame hold an element, which is never healed, and says what that holds.
async fn inspect(frame: Frame, element: &Element, need: Actionability, ranking: &Ranking) -> Result<Found, Error> {
    let search = Search { inspect: true, ..Search::new(element.clone(), need, ranking.clone()) };
    driver().call(frame, request::Seek(Box::new(search))).await
}

fn state_of(found: &Found) -> Option<&ControlState> {
    found.inspection.as_ref()?.state.as_ref()
}

/// What a field holds now. `None` if it is gone or holds a secret, or its page does not answer.
pub async fn read_field(frame: Frame, element: &Element, ranking: &Ranking) -> Option<ControlState> {
    if registry().dialog_in(frame.tab).is_some() {
        return None;
    }
    state_of(&within(PAGE_TIMEOUT_MS, inspect(frame, element, Actionability::Attached, ranking)).await?.ok()?).cloned()
}

/// `None` also for a document that has no letters for its refs, unless `prefix` offers some.
async fn outline(frame: Frame, prefix: Option<String>, held: bool) -> Option<Outline> {
    driver()
        .call(frame, request::Outline { prefix, subject: if held { Subject::Held } else { Subject::Document } })
        .await
        .ok()
        .flatten()
}

fn changed_since() -> Error {
    Error::new(Code::WrongState, "The page is no longer as the agent left it.")
}

impl Checkpoint {
    async fn take(tab: TabId, plan: UndoPlan) -> Option<Self> {
        let (mut refs, mut pages) = (Vec::new(), BTreeMap::new());
        if plan.fields.is_empty() {
            return Some(Self { plan, refs, pages });
        }
        let ranking = lock_state().await.settings.locators.clone();
        let _tab_lock = registry().tab_lock(tab).lock_owned().await;
        let frame_ids: BTreeSet<FrameId> = plan.fields.iter().map(|field| field.frame).collect();
        for id in frame_ids {
            let frame = Frame { tab, id };
            let whole = match outline(frame, None, false).await {
                Some(whole) => whole,
                None => {
                    let prefix = lock_state().await.agents.scheduler.state.refs.new_prefix();
                    outline(frame, Some(prefix), false).await?
                }
            };
            pages.insert(id, PageState::of(&whole));
        }
        for field in &plan.fields {
            let frame = Frame { tab, id: field.frame };
            read_field(frame, &field.element, &ranking).await.filter(|state| *state == field.after)?;
            let own = outline(frame, None, true).await?;
            refs.push(own.lines.iter().flat_map(Line::items).find_map(|item| item.reference.clone()));
        }
        Some(Self { plan, refs, pages })
    }

    fn fields(&self, tab: TabId) -> impl DoubleEndedIterator<Item = Field<'_>> {
        self.plan.fields.iter().zip(&self.refs).map(move |(change, reference)| Field {
            frame: Frame { tab, id: change.frame },
            change,
            reference: reference.as_deref(),
        })
    }

    /// Fails unless the tab's documents and fields are as the work left them.
    async fn verify(&self, tab: TabId, ranking: &Ranking) -> Result<(), Error> {
        for (id, left) in &self.pages {
            let now = outline(Frame { tab, id: *id }, None, false).await;
            now.filter(|now| left.still_holds(&PageState::of(now))).ok_or_else(changed_since)?;
        }
        for field in self.fields(tab) {
            field.hold(ranking).await?;
        }
        Ok(())
    }

    async fn restore_fields(&self, tab: TabId, ranking: &Ranking) -> Result<(), Error> {
        for field in self.fields(tab).rev().filter(|field| field.change.before != field.change.after) {
            if arrivals::has_navigated_since(tab, self.plan.since) {
                return Err(changed_since());
            }
            field.restore(ranking).await?;
        }
        Ok(())
    }
}

struct Field<'a> {
    frame: Frame,
    change: &'a FieldChange,
    reference: Option<&'a str>,
}

impl Field<'_> {
    /// Has the frame hold the field, if that still has the agent's value. Returns it as it is now.
    async fn hold(&self, ranking: &Ranking) -> Result<(Element, Found), Error> {
        let element = match self.reference {
            Some(reference) => {
                driver()
                    .call(self.frame, request::Hold { reference: reference.to_owned(), any_words: false })
                    .await
                    .map_err(|_| changed_since())?;
                driver().call(self.frame, request::Describe(ranking.clone())).await?
            }
            None => self.change.element.clone(),
        };
        // A script can change a disabled list. The other controls refuse by themselves.
        let need = if matches!(self.change.after, ControlState::Chosen(_)) {
            Actionability::Choosing
        } else {
            Actionability::Attached
        };
        let found = inspect(self.frame, &element, need, ranking).await?;
        if state_of(&found) == Some(&self.change.after) { Ok((element, found)) } else { Err(changed_since()) }
    }

    /// Writes to the held node by DOM events. Trusted input goes to a point, where another page may be by then.
    async fn restore(&self, ranking: &Ranking) -> Result<(), Error> {
        let (Self { frame, change, .. }, (element, found)) = (self, self.hold(ranking).await?);
        match change.before.clone() {
            ControlState::Checked(_) => driver().call(*frame, request::Simulate { text: None }).await?,
            ControlState::Chosen(labels) => {
                driver().call(*frame, request::Select { choices: labels, by: None, group: None }).await?
            }
            ControlState::Text(text) if found.takes_value => driver().call(*frame, request::SetValue(text)).await?,
            ControlState::Text(text) => {
                driver().call(*frame, request::Focus { replace: true }).await?;
                driver().call(*frame, request::Simulate { text: Some(text) }).await?;
            }
        }
        if read_field(*frame, &element, ranking).await.as_ref() != Some(&change.before) {
            return Err(Error::new(Code::ElementNotReady, "The field did not take its earlier value."));
        }
        // A recording has the agent's step, and would otherwise replay to another state than the page is in.
        let performed = PerformedStep {
            tab: frame.tab,
            address: driver().address(frame.tab).await.unwrap_or_default(),
            step: Step::on(change.before.action(), change.element.clone()),
            origin: found.origin,
            secret: None,
            named: Vec::new(),
        };
        let mut app = lock_state().await;
        if app.recorder.as_ref().is_some_and(|recorder| recorder.covers(frame.tab)) {
            app.record(|recorder, context| recorder.performed(context, performed)).await;
        }
        Ok(())
    }
}

async fn go_back(tab: TabId, address: &str) -> Result<(), Error> {
    let test = Test { steps: vec![Step::navigate(variable::escape(address))], ..Test::default() };
    let (plan, runner) = (Plan::new(&test, &RunOptions::default(), &Vault::default())?, Runner::Undo(tab));
    lock_state().await.set_driven(tab, true);
    registry().register(runner, false);
    let run = match Player::start(browser(), runner, plan, PlayerOptions::default(), (0, tab)).await {
        Ok(player) => Ok(player.run().await),
        Err(error) => Err(error),
    };
    browser().finish(runner).await;
    lock_state().await.set_driven(tab, false);
    run?.error().cloned().map_or(Ok(()), Err)
}

async fn in_time(work: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    within(PAGE_MS, work).await.unwrap_or_else(|| Err(Error::new(Code::Browser, "The page does not answer.")))
}

pub async fn undo(mut app: StateGuard, UndoRequest { id }: UndoRequest) -> Result<Undone, Error> {
    let refused = |reason: &str| Error::new(Code::WrongState, format!("Nothing was undone. {reason}"));
    let latest = app.agents.latest.as_mut().ok_or_else(|| refused("There is no automatic work to undo."))?;
    if id.is_some_and(|id| id != latest.id) {
        return Err(refused("An agent has done something else since."));
    }
    let (tab, id) = (latest.tab, latest.id.clone());
    let tab_lock = registry().tab_lock(tab).try_lock_owned().ok_or_else(|| refused("A run is using that tab."))?;
    let irreversible = || Error::new(Code::Unsupported, format!("This cannot be undone: {}.", latest.did));
    let checkpoint = latest.checkpoint.take().ok_or_else(irreversible)?;
    let ranking = app.settings.locators.clone();
    app.agents.scheduler.audit(Kind::Decision, json!({ "by": "person", "decision": "undo", "tab": tab }));
    commit_and_dispatch(&mut app).await;
    drop(app);

    in_time(checkpoint.verify(tab, &ranking)).await.map_err(|error| refused(&error.message))?;
    let unfinished = |error: Error| Error::new(error.code, format!("Undo did not finish, so check the page. {error}"));
    if !checkpoint.plan.fields.is_empty() {
        super::tabs::drive(tab, true).await;
        let restored = in_time(checkpoint.restore_fields(tab, &ranking)).await;
        super::tabs::drive(tab, false).await;
        restored.map_err(unfinished)?;
    }
    drop(tab_lock);
    if let Some(address) = &checkpoint.plan.address {
        if arrivals::has_navigated_since(tab, checkpoint.plan.since) {
            return Err(unfinished(changed_since()));
        }
        go_back(tab, address).await.map_err(unfinished)?;
    }
    let mut app = lock_state().await;
    app.agents.latest.take_if(|latest| latest.id == id);
    app.show();
    Ok(Undone { summary: checkpoint.plan.summary() })
}
