//! What is published unasked, by the privacy settings: recorded events, finished recordings, scans and snapshots.

use super::commit_and_dispatch;
use super::reading::{LARGEST_OUTLINE, ReadScope};
use crate::driver::{driver, workable_tab};
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use reenact_agent::wire::Outbound;
use reenact_api::library::NO_STEPS;
use reenact_chrome::global::{now, sleep, uuid};
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::locator::strategy::Ranking;
use reenact_model::scan::Control;
use reenact_model::test::ClosingAssertion;
use reenact_protocol::outline;
use serde_json::Value;
use std::cell::Cell;
use wasm_bindgen_futures::spawn_local;

/// After this long without a gesture, the last step is published as it stands.
const PAUSE_MS: u32 = 700;
const SNAPSHOT_AFTER_MS: u32 = 500;
const SCAN_HIGHLIGHT_MS: u32 = 5000;
const MOST_SCANNED: usize = 5000;
const MOST_IN_SNAPSHOT: usize = 300;

thread_local! {
    /// Counted, so that only the latest of the timers acts.
    static GESTURES: Cell<u32> = const { Cell::new(0) };
    static LOADS: Cell<u32> = const { Cell::new(0) };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Busy,
    Paused,
    Finished,
}

/// A recording shares what the person does in it, unless an agent started it or they have stopped sharing one of
/// its tabs.
fn publishes_recording(app: &App) -> bool {
    let is_shared =
        || app.current.iter().flat_map(|test| test.origins()).all(|origin| app.scope().covers(None, &origin));
    app.settings.mqtt.enabled
        && app.settings.privacy.publish_events
        && !app.agents.scheduler.state.sharing.withholds_any()
        && app.recorder.as_ref().is_some_and(|recorder| !recorder.by_agent || is_shared())
}

/// Puts the recording's new steps into the outbox. Call it before the recorder is stored: if the worker dies between
/// the two, an event is sent twice under one id, and none is lost.
pub async fn events(app: &mut App, pace: Pace) {
    let publishes = publishes_recording(app);
    let (Some(recorder), Some(test)) = (&mut app.recorder, &app.current) else { return };
    let pace = if publishes { pace } else { Pace::Finished };
    let steps = recorder.untold(test, pace != Pace::Busy, pace == Pace::Finished);
    if recorder.has_untold() && pace == Pace::Busy {
        after_pause();
    }
    if !publishes || steps.is_empty() {
        return;
    }
    let (tab, details) = (recorder.current_tab(), test.details.clone());
    let page = match tab {
        Some(tab) => ReadScope::new(app, None).whereabouts(tab).await.unwrap_or_default(),
        None => Value::Null,
    };
    for (at, step) in steps {
        let (title, seed) = (page["title"].as_str().unwrap_or_default().to_owned(), format!("{} {at}", details.id));
        let event =
            app.settings.privacy.redact.event(&step, details.base_url.as_deref(), title, &seed, now().whole_ms());
        app.agents.records.publish(&event);
    }
    app.notice = app.agents.records.take_overflow().or(app.notice.take());
    commit_and_dispatch(app).await;
}

pub fn after_pause() {
    let mine = GESTURES.get().wrapping_add(1);
    GESTURES.set(mine);
    spawn_local(async move {
        sleep(PAUSE_MS).await;
        let mut app = lock_state().await;
        if GESTURES.get() == mine && app.recorder.as_ref().is_some_and(|recorder| recorder.has_untold()) {
            events(&mut app, Pace::Paused).await;
            app.save(NO_STEPS).await.or_log();
        }
    });
}

/// The recording is about to end.
pub async fn finished(app: &mut App) {
    events(app, Pace::Finished).await;
    let Some(test) = app.current.as_ref().filter(|_| publishes_recording(app)) else { return };
    let mut test = app.settings.privacy.redact.test(test);
    // Where an agent's step led is not the person's to share.
    let is_shared =
        |address: &str| reenact_model::address::origin(address).is_none_or(|origin| app.scope().covers(None, &origin));
    for step in &mut test.steps {
        if step.leads_to.take_if(|address| !is_shared(address)).is_some() {
            step.effect = None;
        }
    }
    let assertions: Vec<ClosingAssertion> = test.all_steps().iter().filter_map(ClosingAssertion::of).collect();
    if !assertions.is_empty() {
        app.agents.records.publish(&Outbound::Assertions { id: format!("assertions-{}", uuid()), assertions });
    }
    app.agents.records.publish(&Outbound::Plan(Box::new(test)));
}

fn text(page: &Value, field: &str) -> String {
    page[field].as_str().unwrap_or_default().to_owned()
}

/// Publishes a tab's outline once its page has come to rest, if the tab is shared.
pub fn snapshot_soon(app: &App, tab: TabId) {
    if !app.settings.mqtt.enabled
        || !app.settings.privacy.publish_snapshots
        || !app.agents.scheduler.state.sharing.knows(tab)
    {
        return;
    }
    let mine = LOADS.get().wrapping_add(1);
    LOADS.set(mine);
    spawn_local(async move {
        sleep(SNAPSHOT_AFTER_MS).await;
        if LOADS.get() == mine {
            // It fails for a tab that is not shared, or is already on its way elsewhere.
            snapshot(tab).await.or_log();
        }
    });
}

async fn snapshot(tab: TabId) -> Result<(), Error> {
    let read_scope = ReadScope::new(&*lock_state().await, None);
    let outline = outline::join(&read_scope.write(&read_scope.outline(tab, None).await?), LARGEST_OUTLINE);
    let mut locators = read_scope.scan(tab, MOST_IN_SNAPSHOT, 0, |origin| read_scope.sees(tab, origin)).await?;
    locators.iter_mut().for_each(|control| control.target.fingerprint = None);
    let mut app = lock_state().await;
    let page = ReadScope::new(&app, None).whereabouts(tab).await?;
    let (id, time, url, title) =
        (format!("dom-{}", uuid()), now().whole_ms(), text(&page, "url"), text(&page, "title"));
    app.agents.records.publish(&Outbound::DomSnapshot { id, time, tab_id: tab, url, title, outline, locators });
    commit_and_dispatch(&mut app).await;
    Ok(())
}

/// The person's scan of a tab. What is shared of it is published too.
pub async fn scan(app: StateGuard, tab: Option<TabId>, ranking: Option<Ranking>) -> Result<Vec<Control>, Error> {
    let mut read_scope = ReadScope::new(&app, None);
    read_scope.ranking = ranking.unwrap_or(read_scope.ranking);
    let publishes = app.settings.mqtt.enabled && app.settings.privacy.publish_events;
    drop(app);
    let tab = workable_tab(tab).await?.id;
    let controls = read_scope.scan(tab, MOST_SCANNED, SCAN_HIGHLIGHT_MS, |_| true).await?;
    if publishes && let Ok(page) = read_scope.whereabouts(tab).await {
        let all_shared = driver()
            .origins(tab)
            .await
            .iter()
            .all(|(_, origin)| origin.as_ref().is_none_or(|origin| read_scope.sees(tab, origin)));
        let scripts = if all_shared {
            controls.clone()
        } else {
            read_scope.scan(tab, MOST_SCANNED, 0, |origin| read_scope.sees(tab, origin)).await?
        };
        let (id, time, url, title) =
            (format!("scan-{}", uuid()), now().whole_ms(), text(&page, "url"), text(&page, "title"));
        let mut app = lock_state().await;
        app.agents.records.publish(&Outbound::Scan { id, time, url, title, scripts });
        commit_and_dispatch(&mut app).await;
    }
    snapshot_soon(&*lock_state().await, tab);
    Ok(controls)
}
