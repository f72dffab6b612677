//! What the person does about agents: answering cards, sharing, undoing, and changing the rules.

pub use super::undo::undo;
use super::{commands, commit_and_dispatch, preview, publish, tabs};
use crate::driver::{registry, workable_tab};
use crate::editing::{classifier, editor, picking};
use crate::state::{App, StateGuard, lock_state};
use crate::storage::{outbox, store};
use crate::{broker, library};
use reenact_agent::audit::Kind;
use reenact_agent::card::{Answer, Verdict};
use reenact_agent::gate::TabFacts;
use reenact_agent::lifecycle::Outcome;
use reenact_agent::message::{Agents, CardQuery, Shared, SharedTab};
use reenact_agent::proposal::Kind as Request;
use reenact_agent::sharing::{Scope, SharedTabs};
use reenact_agent::wire;
use reenact_api::reply::{Decided, TestEnded, WholeCard};
use reenact_model::edit::Edit;
use reenact_model::id::TabId;
use reenact_model::json::Unknown;
use reenact_model::{Code, Error, Test, address};
use serde_json::json;

pub fn view(app: &App) -> Agents {
    let agents = &app.agents;
    Agents {
        trouble: broker::status().1,
        working: agents.scheduler.counts().1,
        unsent: outbox::with(|outbox| outbox.len()),
        test: agents.scheduler.state.lifecycle.active().map(|active| active.start.clone()),
        latest: agents.latest.as_ref().map(|latest| latest.view()),
        failed: agents.scheduler.state.failed_cards.clone(),
        sessions: agents.live.offered(),
        archive_due: agents.records.log.is_large(),
    }
}

/// What the person has done is shown at once.
async fn commit_and_show(app: &mut App) {
    commit_and_dispatch(app).await;
    app.show();
}

pub async fn change_settings(app: &mut App, changes: &Unknown) -> Result<(), Error> {
    let settings = app.settings.with(changes)?;
    if let Some(change) = settings.audited_change(&app.settings) {
        app.agents.records.audit(Kind::Policy, change);
        app.agents.records.commit(&app.agents.scheduler.state).await?;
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
    commit_and_show(app).await;
    Ok(())
}

pub async fn decide(app: &mut App, answer: Answer) -> Result<Decided, Error> {
    let policy = app.settings.execution_policy.clone();
    if answer.decision == Verdict::Dismiss {
        app.agents.scheduler.answer(answer, None, &policy)?;
        commit_and_show(app).await;
        return Ok(Decided { test_id: None });
    }
    let (.., view) = app.agents.scheduler.card(&answer.id, answer.session.as_deref(), &policy)?;
    let saved = match (answer.decision, &view.classification) {
        (Verdict::Accept | Verdict::Save, Some(proposed)) => {
            Some(classifier::apply(app, answer.adopted(proposed)?).await?)
        }
        (Verdict::Save, None) => Some(save(app, app.agents.scheduler.as_test(&answer, &policy)?, view.kind).await?),
        (Verdict::Accept | Verdict::Reject | Verdict::Dismiss, _) => None,
    };
    app.agents.scheduler.answer(answer, saved.clone(), &policy)?;
    commit_and_show(app).await;
    Ok(Decided { test_id: saved })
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

pub async fn card(mut app: StateGuard, CardQuery { id, session, steps }: CardQuery) -> Result<WholeCard, Error> {
    let policy = app.settings.execution_policy.clone();
    let (job_id, _, view) = app.agents.scheduler.card(&id, session.as_deref(), &policy)?;
    let edit = Answer { steps, ..Answer::new(&id, session, Verdict::Accept) };
    if edit.steps.is_some() {
        app = preview::prepare_draft(app, job_id, &edit).await?;
    }
    let (card, proposal) = app.agents.scheduler.draft(&edit, &policy)?;
    let (view, play) = (card.view(&proposal, view.confirmations_needed, true), proposal.play());
    let steps =
        play.map(|play| play.test.steps.iter().skip(play.from).filter(|step| !step.disabled).cloned().collect());
    Ok(WholeCard { card: view, steps: steps.unwrap_or_default(), details: play.map(|play| play.test.details.clone()) })
}

pub async fn point_out(app: StateGuard, id: &str, session: Option<&str>, at: usize) -> Result<(), Error> {
    let (job_id, card, _) = app.agents.scheduler.card(id, session, &app.settings.execution_policy)?;
    let step = app.agents.scheduler.job(job_id).and_then(|job| job.proposal.play()?.steps().into_iter().nth(at));
    let unseen = || Error::new(Code::ElementNotFound, "That step's element is not on the page.");
    let (element, tab) =
        (step.and_then(|step| card.pin(&step).cloned()).ok_or_else(unseen)?, card.tab.as_ref().map(|tab| tab.id));
    let in_use = || Error::new(Code::WrongState, "A run is using that tab.");
    let _tab_lock = registry().tab_lock(tab.ok_or_else(unseen)?).try_lock_owned().ok_or_else(in_use)?;
    picking::highlight(app, tab, &element).await
}

pub async fn share(app: &mut App, tab: Option<TabId>, shared: bool) -> Result<(), Error> {
    let (tab, origin) = match tab.filter(|_| !shared) {
        Some(tab) => (tab, None),
        None => workable_tab(tab).await.map(|tab| (tab.id, address::origin(&tab.url)))?,
    };
    let is_recorded = app.recorder.as_ref().is_some_and(|recorder| recorder.covers(tab));
    let state = &mut app.agents.scheduler.state;
    if shared {
        state.sharing.share(tab, origin.clone());
        state.latest_own = None;
    } else {
        state.tab_left(tab);
        if is_recorded {
            state.sharing.withhold(tab);
        }
    }
    app.agents.scheduler.audit(Kind::Sharing, json!({ "tab": tab, "origin": origin, "shared": shared }));
    publish::snapshot_soon(app, tab);
    commit_and_show(app).await;
    Ok(())
}

pub async fn revoke(app: &mut App, origin: &str) {
    app.agents.scheduler.state.sharing.revoke(origin);
    app.agents.scheduler.audit(Kind::Sharing, json!({ "revoked": origin }));
    commit_and_show(app).await;
}

pub async fn sharing(app: &App) -> Shared {
    let (all, front) = tabs::survey().await;
    let scope = app.scope();
    let mut sites_only = SharedTabs::default();
    sites_only.grant(scope.sharing.sites().cloned());
    let describe = |tab: &TabFacts| {
        let covers =
            |scope: Scope<'_>| address::origin(&tab.url).is_some_and(|origin| scope.covers(Some(tab.id), &origin));
        SharedTab {
            shared: covers(scope),
            by_site: covers(Scope { sharing: &sites_only, ..scope }),
            owned: scope.sharing.owns(tab.id),
            tab: tab.clone(),
        }
    };
    Shared {
        front: all.iter().find(|tab| Some(tab.id) == front.map(|(id, _)| id)).map(describe),
        tabs: all.iter().map(describe).filter(|tab| tab.shared || scope.sharing.knows(tab.tab.id)).collect(),
        sites: scope.sharing.sites().cloned().collect(),
        allowed_origins: scope.policy.allowed_origins.clone(),
    }
}

pub async fn abort_test(mut app: StateGuard) -> Result<TestEnded, Error> {
    let active = app.agents.scheduler.state.lifecycle.active().map(|active| active.start.test_id.clone());
    let id = active.ok_or_else(|| Error::new(Code::WrongState, "No agent's test is running."))?;
    app.agents.scheduler.audit(Kind::Decision, json!({ "by": "person", "decision": "abort", "test": id }));
    app.agents.scheduler.stop(false);
    let ended = commands::end_test(app, &id, Outcome::Aborted, true).await?;
    let mut app = lock_state().await;
    app.agents.records.publish(&wire::Outbound::execution(&id, json!(ended)));
    commit_and_show(&mut app).await;
    Ok(ended)
}

pub async fn interrupt(app: &mut App, session: &str) -> Result<(), Error> {
    app.agents.scheduler.audit(Kind::Decision, json!({ "by": "person", "decision": "interrupt", "session": session }));
    for route in app.agents.live.interrupt(session)? {
        app.agents.scheduler.interrupt(&route);
    }
    commit_and_show(app).await;
    Ok(())
}
