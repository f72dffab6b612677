//! Agents' tabs: opening them in a window of their own, and noticing when one closes or the person takes it over.

use super::commit_and_dispatch;
use crate::driver::browser_error;
use crate::recording;
use crate::state::{App, StateGuard, lock_state};
use crate::storage::log::OrLog;
use futures::future::join_all;
use reenact_agent::audit::Kind;
use reenact_agent::gate::TabFacts;
use reenact_chrome::global::within;
use reenact_chrome::tabs::{self, Tab};
use reenact_chrome::windows;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, address};
use serde_json::json;
use wasm_bindgen_futures::spawn_local;

const BLANK: &str = "about:blank";
/// For this long after an agent's step, where its tab goes may still be the step's doing.
const AFTERMATH_MS: f64 = 10_000.0;
const CLOSE_MS: u32 = 3000;

pub fn facts(tab: Tab) -> TabFacts {
    TabFacts { id: tab.id, url: tab.url, title: tab.title }
}

/// All tabs; and the web page in front, or else the one that was last, with when the person turned to it.
pub async fn survey() -> (Vec<TabFacts>, Option<(TabId, Timestamp)>) {
    let (all, active) = futures::join!(tabs::all(), tabs::active());
    let (all, active) = (all.unwrap_or_default(), active.unwrap_or_default().first().map(|tab| tab.id));
    let rank = |tab: &Tab| (Some(tab.id) == active, tab.last_accessed.whole_ms());
    let front = all.iter().filter(|tab| address::check_page(&tab.url).is_ok()).max_by_key(|tab| rank(tab));
    let front = front.map(|tab| (tab.id, tab.last_accessed));
    (all.into_iter().map(facts).collect(), front)
}

/// Opens an empty tab. In the person's window it would be hidden or in their way.
pub async fn open(in_front: bool) -> Result<TabId, Error> {
    let mut app = lock_state().await;
    let in_window = match app.agents.scheduler.state.window {
        Some(window) => tabs::create_in(window, BLANK).await.ok(),
        None => None,
    };
    let tab = match in_window {
        Some(tab) => tab,
        None => {
            let window = windows::create(BLANK).await.map_err(browser_error)?;
            window
                .tabs
                .into_iter()
                .next()
                .ok_or_else(|| Error::new(Code::Browser, "Chrome opened a window with no tab."))?
        }
    };
    if in_front {
        windows::focus(tab.window_id).await.or_log();
    }
    adopt(&mut app, &tab).await;
    Ok(tab.id)
}

/// Makes an empty tab the agents' own.
pub async fn adopt(app: &mut App, tab: &Tab) {
    app.agents.scheduler.state.window = Some(tab.window_id);
    app.agents.scheduler.state.tab_opened(tab.id, None);
    app.record(|recorder, context| {
        recorder.tab_opened(context, tab.id, true);
        Ok(())
    })
    .await;
    commit_and_dispatch(app).await;
}

/// The ids of all tabs.
pub async fn open_now() -> Vec<TabId> {
    tabs::all().await.unwrap_or_default().iter().map(|tab| tab.id).collect()
}

/// Closes those of these tabs that are agents' own, without the lock: a page may take its time to go.
/// Returns the ids of all tabs that are open then.
pub async fn close_owned(mut app: StateGuard, wanted: &[TabId]) -> Vec<TabId> {
    let mut closing = Vec::new();
    for tab in tabs::all().await.unwrap_or_default().into_iter().filter(|tab| wanted.contains(&tab.id)) {
        if tab.pinned {
            taken_over(&mut app, tab.id);
        } else if app.agents.scheduler.state.sharing.owns(tab.id) {
            closing.push(tab.id);
        }
    }
    drop(app);
    // A page that asks before it is left keeps its tab, and is reported as an orphan.
    join_all(closing.into_iter().map(|tab| within(CLOSE_MS, tabs::remove(tab)))).await;
    open_now().await
}

/// An agent's run takes a tab, or gives it back.
pub async fn drive(tab: TabId, driven: bool) {
    let mut app = recording::lock_in_order().await;
    app.set_driven(tab, driven);
    recording::drive(app, tab, driven).await;
}

pub fn taken_over(app: &mut App, tab: TabId) {
    if app.agents.scheduler.state.sharing.owns(tab) {
        app.agents.scheduler.state.tab_left(tab);
        super::activity::forget(tab);
        app.agents.scheduler.audit(Kind::Sharing, json!({ "tab": tab, "taken_over": true }));
    }
}

/// Makes a change under the state lock, and stores it if it says that there was one.
fn change_state(change: impl FnOnce(&mut App) -> bool + 'static) {
    let locking = lock_state();
    spawn_local(async move {
        let mut app = locking.await;
        if change(&mut app) {
            commit_and_dispatch(&mut app).await;
        }
    });
}

/// A page has opened a tab.
pub fn opened(opener: TabId, tab: TabId, time: Timestamp) {
    change_state(move |app| {
        let by_agent = app.agents.scheduler.state.sharing.owns(opener) || app.was_driven(opener, time);
        if by_agent {
            app.agents.scheduler.state.tab_opened(tab, Some(opener));
            app.set_driven(tab, false);
        }
        let sharing = &mut app.agents.scheduler.state.sharing;
        let is_withheld = sharing.withholds(opener);
        if is_withheld {
            sharing.withhold(tab);
        }
        by_agent || is_withheld
    });
}

pub fn closed(tab: TabId) {
    change_state(move |app| {
        app.agents.driven.remove(&tab);
        app.agents.outlines.remove(&tab);
        super::activity::forget(tab);
        let known = app.agents.scheduler.state.sharing.knows(tab);
        app.agents.scheduler.state.tab_left(tab);
        known
    });
}

/// A tab has come to a new document. With `typed`, someone asked for it by its address.
pub fn navigated(tab: TabId, address: String, typed: bool, time: Timestamp) {
    change_state(move |app| {
        if typed && address != BLANK && !app.was_driven(tab, time) {
            taken_over(app, tab);
        }
        if !app.was_driven(tab, time - if typed { 0.0 } else { AFTERMATH_MS }) {
            person_is_at(app, tab, &address);
        }
        super::publish::snapshot_soon(app, tab);
        true
    });
}

/// While the person records, a tab is shared on the origins that they themselves go to or use in it.
pub fn person_is_at(app: &mut App, tab: TabId, address: &str) {
    let is_recorded = app.recorder.as_ref().is_some_and(|recorder| !recorder.by_agent && recorder.observes(tab));
    if let Some(origin) = address::origin(address).filter(|_| is_recorded) {
        app.agents.scheduler.state.sharing.seen_while_recording(tab, origin);
    }
}

pub fn listen() {
    tabs::on_attached(|tab| {
        change_state(move |app| {
            taken_over(app, tab);
            true
        });
    });
}
