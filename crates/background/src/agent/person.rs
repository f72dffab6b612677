//! What the person does about agents: answering cards, sharing, undoing, and changing the rules.

use super::{commands, publish, settle, tabs};
use crate::app::{App, Turn, turn};
use crate::broker::{self, outbox};
use crate::{classifier, editor, frames, library, picking, player, store};
use reenact_model::agent::card::{Answer, Verdict};
use reenact_model::agent::gate::TabFacts;
use reenact_model::agent::lifecycle::Outcome;
use reenact_model::agent::message::{Agents, CardQuery, Shared, SharedTab, UndoRequest};
use reenact_model::agent::proposal::Kind as Request;
use reenact_model::agent::sharing::{Scope, Sharing};
use reenact_model::agent::wire;
use reenact_model::audit::Kind;
use reenact_model::edit::Edit;
use reenact_model::json::Unknown;
use reenact_model::run::{RunOptions, Status};
use reenact_model::{Code, Error, Test, address};
use serde_json::{Value, json};

pub fn view(app: &App) -> Agents {
    let office = &app.office;
    Agents {
        trouble: broker::status().1,
        working: office.desk.counts().1,
        unsent: outbox::with(|outbox| outbox.len()),
        test: office.desk.standing.lifecycle.active().map(|active| active.start.clone()),
        latest: office.latest.as_ref().map(|latest| latest.shown.clone()),
        sessions: office.live.offered(),
        archive_due: office.records.log.is_large(),
    }
}

pub async fn change_settings(app: &mut App, changes: &Unknown) -> Result<(), Error> {
    let settings = app.settings.with(changes)?;
    if let Some(change) = settings.audited_change(&app.settings) {
        app.office.records.audit(Kind::Policy, change);
        app.office.records.commit(&app.office.desk.standing).await?;
    }
    store::set_settings(&settings).await?;
    let (then, now) = (app.settings.privacy, settings.privacy);
    let stricter = now.redact != then.redact && now.redact != Default::default();
    if stricter || !now.publish_events {
        outbox::with(|outbox| outbox.discard(&[wire::EVENTS, wire::PLANS, wire::ASSERTIONS]));
    }
    if stricter || !now.publish_snapshots {
        outbox::with(|outbox| outbox.discard(&[wire::SNAPSHOTS]));
    }
    app.settings = settings;
    broker::configure(&app.settings.mqtt);
    settle(app).await;
    app.show();
    Ok(())
}

pub async fn decide(app: &mut App, answer: Answer) -> Result<Value, Error> {
    let policy = app.settings.execution_policy.clone();
    let (.., view) = app.office.desk.card(&answer.id, answer.session.as_deref(), &policy)?;
    let saved = match (answer.decision, &view.classification) {
        (Verdict::Accept | Verdict::Save, Some(proposed)) => {
            Some(classifier::apply(app, answer.adopted(proposed)?).await?)
        }
        (Verdict::Save, None) => Some(save(app, app.office.desk.as_test(&answer, &policy)?, view.kind).await?),
        (Verdict::Accept | Verdict::Reject, _) => None,
    };
    app.office.desk.answer(answer, saved.clone(), &policy)?;
    settle(app).await;
    Ok(json!({ "testId": saved }))
}

/// Suggested assertions are for the current test. Anything else is a test of its own.
async fn save(app: &mut App, test: Test, kind: Request) -> Result<String, Error> {
    if let Some(current) = app.current.as_ref().filter(|_| kind == Request::Assertions) {
        let mut details = current.details.clone();
        details.assertions.extend(test.details.assertions);
        let id = details.id.clone();
        return editor::edit(app, Edit::Details { details: Box::new(details) }).await.map(|()| id);
    }
    library::add(app, test).await
}

pub async fn card(app: Turn, CardQuery { id, session }: CardQuery) -> Result<Value, Error> {
    let (ticket, _, view) = app.office.desk.card(&id, session.as_deref(), &app.settings.execution_policy)?;
    let play = app.office.desk.job(ticket).and_then(|job| job.proposal.play());
    let steps =
        play.map(|play| play.test.steps.iter().skip(play.from).filter(|step| !step.disabled).collect::<Vec<_>>());
    Ok(json!({ "card": view, "steps": steps.unwrap_or_default(), "details": play.map(|play| &play.test.details) }))
}

pub async fn point_out(app: Turn, id: &str, session: Option<&str>, at: usize) -> Result<(), Error> {
    let (ticket, card, _) = app.office.desk.card(id, session, &app.settings.execution_policy)?;
    let step = app.office.desk.job(ticket).and_then(|job| job.proposal.play()?.steps().into_iter().nth(at));
    let unseen = || Error::new(Code::ElementNotFound, "That step's element is not on the page.");
    let (element, tab) =
        (step.and_then(|step| card.pin(&step).cloned()).ok_or_else(unseen)?, card.tab.as_ref().map(|tab| tab.id));
    let in_use = || Error::new(Code::WrongState, "A run is using that tab.");
    let _turn = frames::lock(tab.ok_or_else(unseen)?).try_lock_owned().ok_or_else(in_use)?;
    picking::highlight(app, tab, &element).await
}

pub async fn share(app: &mut App, tab: Option<i32>, shared: bool) -> Result<(), Error> {
    let (tab, origin) = match tab.filter(|_| !shared) {
        Some(tab) => (tab, None),
        None => frames::workable_tab(tab).await.map(|tab| (tab.id, address::origin(&tab.url)))?,
    };
    let standing = &mut app.office.desk.standing;
    if shared {
        standing.sharing.share(tab, origin.clone());
        standing.latest_own = None;
    } else {
        standing.tab_left(tab);
    }
    app.office.desk.audit(Kind::Sharing, json!({ "tab": tab, "origin": origin, "shared": shared }));
    publish::snapshot_soon(app, tab);
    settle(app).await;
    Ok(())
}

pub async fn revoke(app: &mut App, origin: &str) {
    app.office.desk.standing.sharing.revoke(origin);
    app.office.desk.audit(Kind::Sharing, json!({ "revoked": origin }));
    settle(app).await;
}

pub async fn sharing(app: &App) -> Shared {
    let (all, front) = tabs::survey().await;
    let scope = app.scope();
    let mut sites_only = Sharing::default();
    sites_only.grant(scope.sharing.sites().cloned());
    let describe = |tab: &TabFacts| {
        let origin = address::origin(&tab.url).unwrap_or_default();
        let by_site = Scope { sharing: &sites_only, ..scope }.covers(Some(tab.id), &origin);
        SharedTab {
            shared: scope.covers(Some(tab.id), &origin),
            by_site,
            owned: scope.sharing.owns(tab.id),
            tab: tab.clone(),
        }
    };
    Shared {
        front: all.iter().find(|tab| Some(tab.id) == front.map(|(id, _)| id)).map(describe),
        tabs: all.iter().filter(|tab| scope.sharing.knows(tab.id)).map(describe).collect(),
        sites: scope.sharing.sites().cloned().collect(),
    }
}

pub async fn undo(mut app: Turn, UndoRequest {}: UndoRequest) -> Result<(), Error> {
    let nothing = || Error::new(Code::WrongState, "There is no automatic work to undo.");
    let latest = app.office.latest.as_ref().ok_or_else(nothing)?;
    let (tab, steps) = (latest.tab, latest.undo.clone().map_err(|reason| Error::new(Code::Unsupported, reason))?);
    app.office.latest = None;
    app.office.desk.audit(Kind::Decision, json!({ "by": "person", "decision": "undo", "tab": tab }));
    app.set_driven(tab, true);
    settle(&mut app).await;
    let options = RunOptions { tab_id: Some(tab), timeout_ms: Some(3000), ..RunOptions::default() };
    let run = player::play_aside(app, &Test { steps, ..Test::default() }, options).await;
    turn().await.set_driven(tab, false);
    match run?.steps.into_iter().find(|step| step.status == Status::Failed).and_then(|step| step.error) {
        Some(error) => Err(Error::new(error.code, format!("It could not be undone. {error}"))),
        None => Ok(()),
    }
}

pub async fn abort_test(app: &mut App) -> Result<Value, Error> {
    let active = app.office.desk.standing.lifecycle.active().map(|active| active.start.test_id.clone());
    let id = active.ok_or_else(|| Error::new(Code::WrongState, "No agent's test is running."))?;
    app.office.desk.audit(Kind::Decision, json!({ "by": "person", "decision": "abort", "test": id }));
    app.office.desk.stop(false);
    let ended = commands::end_test(app, &id, Outcome::Aborted, true).await?;
    app.office.records.publish(&wire::Outbound::execution(&id, ended.clone()));
    settle(app).await;
    Ok(ended)
}

pub async fn interrupt(app: &mut App, session: &str) -> Result<(), Error> {
    app.office.desk.audit(Kind::Decision, json!({ "by": "person", "decision": "interrupt", "session": session }));
    for route in app.office.live.interrupt(session)? {
        app.office.desk.interrupt(&route);
    }
    settle(app).await;
    Ok(())
}
