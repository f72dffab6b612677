//! Captures the HTTP requests behind a recording, for a load test. What they mean is decided in `reenact_recorder::traffic`.

use crate::driver::capture;
use crate::state::{App, lock_state};
use crate::storage::log::{OrLog, unawaited};
use crate::storage::{packed, unpacked};
use reenact_chrome::global::{now, sleep, within};
use reenact_chrome::storage::SESSION;
use reenact_chrome::tabs;
use reenact_model::id::TabId;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, address};
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_recorder::traffic::capture::{Capture, Need};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::BTreeSet;
use wasm_bindgen_futures::spawn_local;

/// In `storage.session`: whether the person cancelled and what they were told, and under `traffic/<n>` each exchange.
const KEY: &str = "traffic";
const FULL: &str = "traffic/full";
/// The share of `storage.session` that exchanges may take. Secrets and unsaved work need the rest.
const MOST_STORED: usize = 4 * 1024 * 1024;
/// How long a new tab's page has to load before it is read as it is.
const LOADING_MS: f64 = 5000.0;

#[derive(Default)]
struct Traffic {
    capture: Capture,
    watched: BTreeSet<TabId>,
    /// The person pressed Cancel on Chrome's banner, so nothing is attached again.
    cancelled: bool,
    gaps: Vec<String>,
    stored_bytes: usize,
    /// How many answers from Chrome are still to come.
    awaited: usize,
}

thread_local!(static TRAFFIC: RefCell<Option<Traffic>> = const { RefCell::new(None) });

fn with<T>(act: impl FnOnce(&mut Traffic) -> T) -> Option<T> {
    TRAFFIC.with_borrow_mut(|traffic| traffic.as_mut().map(act))
}

/// Keeps what has ended for the next worker, as far as there is room.
fn store() {
    with(|traffic| {
        for (number, exchange) in traffic.capture.unstored() {
            let exchange = packed(exchange);
            traffic.stored_bytes += exchange.as_str().map_or(0, str::len);
            let fits = traffic.stored_bytes <= MOST_STORED;
            unawaited(SESSION.set(&if fits {
                json!({ format!("{KEY}/{number}"): exchange })
            } else {
                json!({ FULL: true })
            }));
        }
    });
}

async fn store_state() {
    if let Some(state) = with(|traffic| packed(&(traffic.cancelled, &traffic.gaps))) {
        SESSION.set(&json!({ KEY: state })).await.or_log();
    }
}

async fn stored_keys() -> Result<Vec<String>, Error> {
    let keys = SESSION.keys().await.map_err(crate::storage::store::read_error)?;
    Ok(keys.into_iter().filter(|key| key.split('/').next() == Some(KEY)).collect())
}

async fn notify(app: &mut App, message: String) {
    app.notice = Some(Error::new(Code::Browser, message));
    app.remember().await;
}

/// Tells the person now, and again at Stop.
async fn gap(app: &mut App, message: String) {
    let is_new = with(|traffic| (!traffic.gaps.contains(&message)).then(|| traffic.gaps.push(message.clone())));
    if is_new.flatten().is_some() {
        store_state().await;
        notify(app, message).await;
    }
}

/// Work that `settle` waits for.
fn in_background(work: impl Future<Output = ()> + 'static) {
    with(|traffic| traffic.awaited += 1);
    spawn_local(async move {
        work.await;
        with(|traffic| traffic.awaited = traffic.awaited.saturating_sub(1));
        store();
    });
}

/// Reads the page that a tab loaded before it was watched.
async fn read_page(tab: TabId, seen: Timestamp) -> Option<()> {
    let (page, html) = capture::document(tab).await?;
    with(|traffic| traffic.capture.page(tab, &page, &html, seen))
}

async fn watch(app: &mut App, tab: TabId) {
    let Ok(found) = tabs::get(tab).await else { return };
    // Chrome lets no debugger into its own pages. The tab is taken up when it comes to a web page.
    let is_closed_to_us =
        |address: &String| !address.is_empty() && address != "about:blank" && address::check_page(address).is_err();
    if is_closed_to_us(&found.url) || is_closed_to_us(&found.pending_url) {
        return;
    }
    let seen = now();
    with(|traffic| traffic.watched.insert(tab));
    match capture::watch(tab).await {
        Ok(enabled) if found.status == "complete" => in_background(async move {
            within(PAGE_TIMEOUT_MS, enabled).await;
            if within(PAGE_TIMEOUT_MS, read_page(tab, seen)).await.flatten().is_none() {
                let message = "A page that was open already did not answer, so its request is missing.";
                gap(&mut *lock_state().await, message.into()).await;
            }
        }),
        Ok(_) => in_background(async move {
            while now() < seen + LOADING_MS && tabs::get(tab).await.is_ok_and(|tab| tab.status != "complete") {
                sleep(50).await;
            }
            read_page(tab, seen).await;
        }),
        Err(cause) => {
            with(|traffic| traffic.watched.remove(&tab));
            gap(app, format!("The steps are recorded, but Chrome does not show a tab's requests. {cause}.")).await;
        }
    }
}

/// Watches each tab of the recording that is not watched yet, if requests are being captured.
pub async fn follow(app: &mut App) {
    let open: Vec<TabId> = app
        .recorder
        .iter()
        .filter(|recorder| !recorder.is_paused())
        .flat_map(|recorder| recorder.open_tabs())
        .collect();
    with(|traffic| traffic.watched.is_empty().then(|| traffic.capture.begin(now())));
    for tab in open {
        if with(|traffic| !traffic.cancelled && !traffic.watched.contains(&tab)) == Some(true) {
            watch(app, tab).await;
        }
    }
}

fn base_url(app: &App) -> Option<&str> {
    app.current.as_ref()?.details.base_url.as_deref()
}

pub async fn start(app: &mut App) {
    TRAFFIC.set(Some(Traffic { capture: Capture::new(base_url(app), Vec::new()), ..Traffic::default() }));
    store_state().await;
    follow(app).await;
}

/// Waits a moment for the pages and bodies that are being read. Call it without the state lock.
pub async fn settle() {
    let deadline = now() + 2.0 * f64::from(PAGE_TIMEOUT_MS);
    while now() < deadline && with(|traffic| traffic.awaited > 0) == Some(true) {
        sleep(20).await;
    }
}

pub async fn pause() {
    let watched = with(|traffic| {
        traffic.capture.cut_off();
        std::mem::take(&mut traffic.watched)
    });
    store();
    for tab in watched.into_iter().flatten() {
        capture::unwatch(tab).await;
    }
}

/// Gives the current test what was captured, if anything was.
pub async fn finish(app: &mut App) {
    pause().await;
    let Some(Traffic { capture, mut gaps, .. }) = TRAFFIC.take() else { return };
    gaps.extend(app.current.as_mut().map(|test| capture.finish(test, &app.vault)).unwrap_or_default());
    // Stored before the exchanges go, so that a worker that dies now loses neither.
    app.save(reenact_api::library::NO_STEPS).await.or_log();
    if let Ok(keys) = stored_keys().await {
        SESSION.remove(&keys).await.or_log();
    }
    if !gaps.is_empty() && app.notice.as_ref().is_none_or(|notice| notice.code == Code::Browser) {
        notify(app, gaps.join(" ")).await;
    }
}

/// Takes up the capture of a worker that has died.
async fn recover(app: &mut App) {
    let read = async || {
        let keys = stored_keys().await?;
        SESSION.get(&keys).await.map(|entries| (keys, entries)).map_err(crate::storage::store::read_error)
    };
    let (keys, entries) = match read().await {
        Ok((keys, _)) if keys.is_empty() => return,
        Ok(stored) => stored,
        Err(_) if app.recorder.is_none() => return,
        Err(error) => return notify(app, format!("{error} If HTTP requests were being captured, record again.")).await,
    };
    let (Some(recorder), Some((cancelled, gaps))) = (&app.recorder, unpacked::<(bool, Vec<String>)>(&entries, KEY))
    else {
        SESSION.remove(&keys).await.or_log();
        return;
    };
    let was_watching = !recorder.is_paused() && !cancelled;
    let earlier = (0..).map_while(|number: usize| unpacked(&entries, &format!("{KEY}/{number}"))).collect();
    let stored_bytes = entries.values().filter_map(Value::as_str).map(str::len).sum::<usize>();
    let capture = Capture::new(base_url(app), earlier);
    TRAFFIC.set(Some(Traffic { capture, cancelled, gaps, stored_bytes, ..Traffic::default() }));
    if was_watching || entries.contains_key(FULL) {
        gap(app, "Chrome restarted Reenact during the recording, so some requests may be missing.".into()).await;
    }
    follow(app).await;
}

fn take_event(tab: TabId, method: &str, event: &Value) {
    let Some(need) = with(|traffic| traffic.capture.event(tab, method, event, now())).flatten() else { return store() };
    let reading = capture::body(tab, event, need);
    in_background(async move {
        let (id, body) = reading.await;
        with(|traffic| match need {
            Need::RequestBody => traffic.capture.sent(&id, body.as_deref()),
            Need::ResponseBody => traffic.capture.received(&id, body.as_deref()),
        });
    });
}

pub fn listen() {
    capture::on_event(|tab| with(|traffic| traffic.watched.contains(&tab)) == Some(true), take_event);
    capture::on_detach(|tab, cancelled| {
        let was_watched = with(|traffic| {
            traffic.cancelled |= cancelled;
            traffic.watched.remove(&tab)
        });
        if was_watched != Some(true) {
            return;
        }
        let locking = lock_state();
        spawn_local(async move {
            let mut app = locking.await;
            if cancelled {
                let message = "Cancel on Chrome's banner ended the capture of requests. The steps are still recorded.";
                gap(&mut app, message.into()).await;
            } else if tabs::get(tab).await.is_ok_and(|tab| address::check_page(&tab.url).is_ok()) {
                gap(&mut app, "Chrome stopped showing a tab's requests, so some may be missing.".into()).await;
                follow(&mut app).await;
            }
        });
    });
    let first = lock_state();
    spawn_local(async move { recover(&mut *first.await).await });
}
