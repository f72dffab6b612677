//! Agents' tabs: opening them in a window of their own, and noticing when one closes or the person takes it over.

use super::settle;
use crate::app::{App, turn};
use crate::browser_error;
use reenact_agent::audit::Kind;
use reenact_agent::gate::TabFacts;
use reenact_chrome::global::now;
use reenact_chrome::tabs::{self, Tab};
use reenact_chrome::windows;
use reenact_model::{Code, Error, address};
use serde_json::json;
use wasm_bindgen_futures::spawn_local;

const BLANK: &str = "about:blank";
/// For this long after an agent's step, where its tab goes may still be the step's doing.
const AFTERMATH_MS: f64 = 10_000.0;

pub fn facts(tab: Tab) -> TabFacts {
    TabFacts { id: tab.id, url: tab.url, title: tab.title }
}

/// All tabs; and the web page in front, or else the one that was last, with when the person turned to it.
pub async fn survey() -> (Vec<TabFacts>, Option<(i32, f64)>) {
    let (all, active) = futures::join!(tabs::all(), tabs::active());
    let (all, active) = (all.unwrap_or_default(), active.unwrap_or_default().first().map(|tab| tab.id));
    let rank = |tab: &Tab| (Some(tab.id) == active, tab.last_accessed as u64);
    let front = all.iter().filter(|tab| address::check_page(&tab.url).is_ok()).max_by_key(|tab| rank(tab));
    let front = front.map(|tab| (tab.id, tab.last_accessed));
    (all.into_iter().map(facts).collect(), front)
}

/// Opens an empty tab. In the person's window it would be hidden or in their way.
pub async fn open(in_front: bool) -> Result<i32, Error> {
    let mut app = turn().await;
    let in_window = match app.office.desk.standing.window {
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
        _ = windows::focus(tab.window_id).await;
    }
    app.office.desk.standing.window = Some(tab.window_id);
    app.office.desk.standing.tab_opened(tab.id, None);
    app.record(|recorder, tape| {
        recorder.tab_opened(tape, tab.id, true);
        Ok(())
    })
    .await;
    settle(&mut app).await;
    Ok(tab.id)
}

/// Closes those of these tabs that are agents' own. Returns the ids of all tabs that are open then.
pub async fn close_owned(app: &mut App, wanted: &[i32]) -> Vec<i32> {
    for tab in tabs::all().await.unwrap_or_default().into_iter().filter(|tab| wanted.contains(&tab.id)) {
        if tab.pinned {
            taken_over(app, tab.id);
        } else if app.office.desk.standing.sharing.owns(tab.id) {
            // A page that asks before it is left keeps its tab, and is reported as an orphan.
            reenact_chrome::global::within(3000, tabs::remove(tab.id)).await;
        }
    }
    tabs::all().await.unwrap_or_default().iter().map(|tab| tab.id).collect()
}

impl App {
    pub fn set_driven(&mut self, tab: i32, driven: bool) {
        self.office.driven.insert(tab, if driven { f64::MAX } else { now() });
        if self.office.desk.standing.sharing.owns(tab) {
            self.office.desk.standing.latest_own = Some((tab, now()));
        }
    }

    fn was_driven(&self, tab: i32, time: f64) -> bool {
        self.office.driven.get(&tab).is_some_and(|until| time <= *until)
    }
}

pub fn taken_over(app: &mut App, tab: i32) {
    if app.office.desk.standing.sharing.owns(tab) {
        app.office.desk.standing.tab_left(tab);
        app.office.desk.audit(Kind::Sharing, json!({ "tab": tab, "taken_over": true }));
    }
}

/// Makes a change in its turn, and stores it if it says that there was one.
fn in_turn(change: impl FnOnce(&mut App) -> bool + 'static) {
    let turn = turn();
    spawn_local(async move {
        let mut app = turn.await;
        if change(&mut app) {
            settle(&mut app).await;
        }
    });
}

/// A page has opened a tab.
pub fn opened(opener: i32, tab: i32, time: f64) {
    in_turn(move |app| {
        let by_agent = app.office.desk.standing.sharing.owns(opener) || app.was_driven(opener, time);
        if by_agent {
            app.office.desk.standing.tab_opened(tab, Some(opener));
            app.set_driven(tab, false);
        }
        let sharing = &mut app.office.desk.standing.sharing;
        let is_withheld = sharing.withholds(opener);
        if is_withheld {
            sharing.withhold(tab);
        }
        by_agent || is_withheld
    });
}

pub fn closed(tab: i32) {
    in_turn(move |app| {
        app.office.driven.remove(&tab);
        app.office.outlines.remove(&tab);
        let known = app.office.desk.standing.sharing.knows(tab);
        app.office.desk.standing.tab_left(tab);
        known
    });
}

/// A tab has come to a new document. With `typed`, someone asked for it by its address.
pub fn navigated(tab: i32, address: String, typed: bool, time: f64) {
    in_turn(move |app| {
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
pub fn person_is_at(app: &mut App, tab: i32, address: &str) {
    let is_recorded = app.recorder.as_ref().is_some_and(|recorder| !recorder.by_agent && recorder.observes(tab));
    if let Some(origin) = address::origin(address).filter(|_| is_recorded) {
        app.office.desk.standing.sharing.seen_while_recording(tab, origin);
    }
}

pub fn listen() {
    tabs::on_attached(|tab| {
        in_turn(move |app| {
            taken_over(app, tab);
            true
        });
    });
}
