//! The debugger's attachment to a tab, and what the driver keeps for as long as it has one.

use super::{browser_error, registry};
use futures::future::join_all;
use reenact_chrome::global::{now, sleep, within};
use reenact_chrome::{ChromeError, debugger, tabs, web_navigation};
use reenact_model::id::TabId;
use reenact_model::key::Modifier;
use reenact_model::test::Viewport;
use reenact_model::{Code, Error};
use reenact_player::driver::PAGE_TIMEOUT_MS;
use reenact_player::routes::Interference;
use reenact_player::tab_state::TabEvent;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// How long the debugger stays in a tab for the next run.
const LINGER_MS: u32 = 3000;

#[derive(Default)]
pub struct Session {
    /// The size that the run wants the tab to have, and the one that an agent has given it.
    pub viewport: Option<Viewport>,
    pub lasting_viewport: Option<Viewport>,
    /// The size that it has been given, and the zoom that this allows for.
    sized: Option<(Viewport, f64)>,
    /// Absent from a load until it has been asked for: each site has a zoom of its own.
    zoom: Option<f64>,
    /// How long the debugger stays after its last use, if longer than usual.
    pub linger_ms: u32,
    pub is_emulating: bool,
    pub is_phone: bool,
    /// The DevTools id of the top frame.
    pub main_frame: String,
    /// The tab's one frame, if it is known to have no other.
    pub lone_frame: Option<web_navigation::Frame>,
    /// How often its frames have changed.
    pub frame_changes: u32,
    /// The origin of each of the page's script contexts, while the console is watched.
    pub contexts: HashMap<u64, String>,
    /// The nodes of its page whose listeners have been announced.
    pub announced: HashSet<u64>,
    /// What the browser's own drag and drop is carrying, and whether the page has been told that it has come.
    pub drag: Option<Value>,
    pub drag_has_entered: bool,
    /// The keys that are held for the drag under way.
    pub drag_keys: Vec<Modifier>,
    /// The node of the input whose file chooser has opened.
    pub chooser: Value,
    pub interference: Interference,
}

thread_local!(static SESSIONS: RefCell<HashMap<TabId, Session>> = RefCell::default());

pub fn with<T>(tab: TabId, act: impl FnOnce(&mut Session) -> T) -> T {
    SESSIONS.with_borrow_mut(|sessions| act(sessions.entry(tab).or_default()))
}

/// As `with`, for a tab that may be no run's.
pub fn if_any<T>(tab: TabId, act: impl FnOnce(&mut Session) -> Option<T>) -> Option<T> {
    SESSIONS.with_borrow_mut(|sessions| act(sessions.get_mut(&tab)?))
}

pub fn any(test: impl Fn(&Session) -> bool) -> bool {
    SESSIONS.with_borrow(|sessions| sessions.values().any(test))
}

pub fn is_attached(tab: TabId) -> bool {
    registry().read_tab(tab, |state| state.attached) == Some(true)
}

/// The debugger has left the tab, and all that it had set there is gone.
pub fn detached(tab: TabId) {
    if_any(tab, |session| {
        let Session { viewport, lasting_viewport, linger_ms, frame_changes, .. } = *session;
        let frame_changes = frame_changes.wrapping_add(1);
        *session = Session { viewport, lasting_viewport, linger_ms, frame_changes, ..Session::default() };
        Some(())
    });
    registry().apply(tab, TabEvent::Detached, now());
}

/// Why Chrome would not let the debugger into a tab, as a sentence without its full stop.
pub fn refusal_cause(ChromeError(reason): &ChromeError) -> &str {
    if reason.contains("chrome-extension://") {
        "Another extension, such as a password manager, has put a frame in this page. Turn it off for this site"
    } else if reason.contains("policy") || reason.contains("Cannot attach to this target") {
        "It keeps debuggers out of this tab, as it does under the policy DeveloperToolsAvailability"
    } else if is_thrown_out(reason) {
        "It has thrown the debugger out, as it does when a password manager puts a frame in the page"
    } else {
        reason.trim_end_matches('.')
    }
}

fn is_thrown_out(reason: &str) -> bool {
    ["chrome-extension://", "Detached while handling", "is not attached"].iter().any(|words| reason.contains(words))
}

fn refusal(failure: ChromeError) -> Error {
    Error::new(Code::Unsupported, format!("Chrome allows no trusted input here. {}.", refusal_cause(&failure)))
}

/// Gives the tab its viewport, unless it has that. A viewport is in CSS pixels, and Chrome takes those before the zoom.
async fn resize(tab: TabId) {
    let wanted = |session: &mut Session| Some((session.viewport.or(session.lasting_viewport)?, session.zoom));
    let Some((size, known)) = if_any(tab, wanted) else { return };
    let zoom = match known {
        Some(zoom) => zoom,
        None => tabs::zoom(tab).await.unwrap_or(1.0),
    };
    let is_new = |session: &mut Session| {
        session.zoom = Some(zoom);
        // A phone has no zoom, and its size is set with the rest of its emulation.
        Some(session.sized.replace((size, zoom)) != Some((size, zoom)) && !session.is_phone)
    };
    if if_any(tab, is_new) == Some(true) {
        let [width, height] = [size.width, size.height].map(|length| (f64::from(length) * zoom).ceil() as u32);
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
        within(PAGE_TIMEOUT_MS, debugger::send(tab, "Emulation.setDeviceMetricsOverride", &metrics)).await;
    }
}

/// The tab has a new page, whose site may have another zoom.
pub fn follow_zoom(tab: TabId) {
    if_any(tab, |session| session.zoom.take());
    if is_attached(tab) {
        wasm_bindgen_futures::spawn_local(resize(tab));
    }
}

/// Attaches the debugger unless it is.
pub async fn attach(tab: TabId) -> Result<(), Error> {
    if is_attached(tab) {
        resize(tab).await;
        return Ok(());
    }
    debugger::attach(tab).await.map_err(refusal)?;
    registry().with_tab(tab, |state| state.attached = true);
    let send = |method, parameters| debugger::send(tab, method, &parameters);
    let tree = send("Page.getFrameTree", json!({}));
    let enabled = join_all([
        send("Page.enable", json!({})),
        send("Network.enable", json!({ "maxTotalBufferSize": 0, "maxPostDataSize": 0 })),
        // Or a window that lacks the focus fires no focus events and draws no frames.
        send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })),
    ]);
    if let Some(Ok(tree)) = within(PAGE_TIMEOUT_MS, tree).await {
        with(tab, |session| session.main_frame = tree["frameTree"]["frame"]["id"].as_str().unwrap_or_default().into());
        futures::join!(enabled, resize(tab));
    } else {
        // The debugger tells of no crash that came before it.
        let has_crashed = tabs::get(tab).await.is_ok_and(|tab| tab.has_crashed());
        registry().apply(tab, if has_crashed { TabEvent::FoundCrashed } else { TabEvent::Unresponsive }, now());
    }
    Ok(())
}

async fn detach(tab: TabId) {
    if let Err(failure) = debugger::detach(tab).await {
        log::debug!("the debugger had left a tab already: {failure}");
    }
}

pub async fn reattach(tab: TabId) {
    detach(tab).await;
    detached(tab);
    if let Err(error) = attach(tab).await {
        log::info!("could not attach again after a crash: {error}");
    }
}

/// Sends a DevTools command.
pub async fn command(tab: TabId, method: &str, parameters: Value) -> Result<Value, Error> {
    attach(tab).await?;
    match debugger::send(tab, method, &parameters).await {
        Err(failure) if is_thrown_out(&failure.0) && tabs::get(tab).await.is_ok() => {
            detach(tab).await;
            detached(tab);
            Err(refusal(failure))
        }
        outcome => outcome.map_err(browser_error),
    }
}

async fn leave(tab: TabId) {
    let was_attached = is_attached(tab);
    registry().forget_tab(tab);
    SESSIONS.with_borrow_mut(|sessions| sessions.remove(&tab));
    if was_attached {
        detach(tab).await;
    }
}

/// Lets go of a tab that an agent no longer has.
pub fn shorten_stay(tab: TabId) {
    let was_staying = if_any(tab, |session| Some(std::mem::take(&mut session.linger_ms) > 0)) == Some(true);
    if was_staying && registry().read_tab(tab, |state| state.runner.is_none()) == Some(true) {
        wasm_bindgen_futures::spawn_local(leave(tab));
    }
}

/// A lingering debugger also stays for as long as a dialog is open, since only one that was attached before it opened
/// can answer it. None lingers in a tab that a run has resized, or in which it emulates something.
pub async fn release(tab: TabId, linger: bool) {
    if !linger || with(tab, |session| session.viewport.is_some() || session.is_emulating) {
        return leave(tab).await;
    }
    let last_use = registry().read_tab(tab, |state| state.uses);
    let until = now() + f64::from(with(tab, |session| session.linger_ms));
    wasm_bindgen_futures::spawn_local(async move {
        loop {
            sleep(LINGER_MS).await;
            let state = registry().read_tab(tab, |state| {
                let is_left_alone = state.runner.is_none() && (Some(state.uses) == last_use || !state.attached);
                (is_left_alone, !state.closed && (state.dialog.is_some() || (state.attached && now() < until)))
            });
            match state {
                Some((true, true)) => {}
                Some((true, false)) | None => return leave(tab).await,
                Some((false, _)) => return,
            }
        }
    });
}
