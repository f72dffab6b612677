//! Messages to the content scripts of a tab's frames, which are injected when they are first needed.

use super::{browser_error, registry, session};
use reenact_chrome::scripting::{self, World};
use reenact_chrome::tabs::{self, Tab};
use reenact_chrome::{ChromeError, web_navigation};
use reenact_model::id::{FrameId, TabId};
use reenact_model::{Code, Error, address};
use reenact_player::driver::{CallError, FrameInfo, Injection};
use reenact_player::tab_state::tab_crashed;
use reenact_protocol::page::{Frame, Reply};
use reenact_protocol::request::ToPage;
use serde_json::Value;

/// The tab that is meant, or else the one in front, if Reenact can work in it.
pub async fn workable_tab(id: Option<TabId>) -> Result<Tab, Error> {
    let tab = match id {
        Some(id) => tabs::get(id).await.ok(),
        None => tabs::active().await.map_err(browser_error)?.into_iter().next(),
    };
    let tab = tab.ok_or_else(|| Error::new(Code::InvalidRequest, "There is no such tab."))?;
    address::check_page(&tab.url)?;
    if tab.has_crashed() { Err(tab_crashed()) } else { Ok(tab) }
}

pub async fn send(frame: Frame, request: &ToPage, injection: Injection) -> Result<String, CallError> {
    let deliver = || tabs::send_message::<Reply<Value>>(frame.tab, frame.id, request);
    let mut reply = deliver().await;
    let has_no_script = matches!(&reply, Err(ChromeError(reason)) if reason.contains("Receiving end does not exist"));
    if has_no_script && injection == Injection::IfMissing {
        inject(frame).await.map_err(CallError::Other)?;
        reply = deliver().await;
    }
    match reply {
        Ok(reply) => reply.map(|json| json.to_string()).map_err(CallError::Other),
        Err(failure) if failure.0.contains("closed") => Err(CallError::ReplyLost(browser_error(failure))),
        Err(failure) => Err(CallError::Other(browser_error(failure))),
    }
}

/// Where the page's policy forbids wasm, the same crate runs as JavaScript.
async fn inject(frame: Frame) -> Result<(), Error> {
    for file in ["content.js", "content-twin.js"] {
        match scripting::execute(frame.tab, frame.id, file, World::Isolated).await {
            Ok(ran) if ran.first().is_some_and(|injection| injection.result == true) => return Ok(()),
            Ok(_) => {}
            Err(failure) => return Err(explain_failed_injection(frame.tab, failure).await),
        }
    }
    Err(Error::new(Code::Browser, "Reenact's script did not start in this page."))
}

/// Chrome words a tab with no live page as a permission that is missing.
async fn explain_failed_injection(tab: TabId, failure: ChromeError) -> Error {
    let kept_out = ["cannot be scripted", "Cannot access"].iter().any(|words| failure.0.contains(words));
    match tabs::get(tab).await {
        _ if failure.0.contains("error page") => Error::new(Code::Browser, "The page did not load."),
        Ok(tab) if tab.has_crashed() => tab_crashed(),
        Ok(tab) if tab.discarded => {
            Error::new(Code::Browser, "Chrome has unloaded the tab to save memory. Reload it, and try again.")
        }
        _ if kept_out => Error::new(Code::PageOffLimits, format!("Chrome keeps Reenact out of this page: {failure}")),
        _ => browser_error(failure),
    }
}

/// A number that stays the same for as long as the tab's frames do. Absent while the debugger cannot vouch for that.
fn frames_version(tab: TabId) -> Option<u32> {
    let is_still = registry()
        .read_tab(tab, |state| state.attached && !state.closed && !state.loading && state.leaving_since.is_none())?;
    session::if_any(tab, |session| (is_still && !session.main_frame.is_empty()).then_some(session.frame_changes))
}

/// The tab's only frame, if it is known to have no other. A step needs this several times, and to ask the browser each
/// time would take as long as the rest of the step.
fn lone_frame(tab: TabId) -> Option<web_navigation::Frame> {
    frames_version(tab).and_then(|_| session::if_any(tab, |session| session.lone_frame.clone()))
}

pub async fn address(tab: TabId) -> Option<String> {
    match lone_frame(tab).filter(|frame| frame.url.starts_with("http")) {
        Some(frame) => Some(frame.url),
        None => tabs::get(tab).await.ok().map(|tab| tab.url),
    }
}

async fn frame_tree(tab: TabId) -> Vec<web_navigation::Frame> {
    if let Some(only) = lone_frame(tab) {
        return vec![only];
    }
    let version = frames_version(tab);
    let mut frames = web_navigation::all_frames(tab).await.ok().flatten().unwrap_or_default();
    frames.retain(|frame| frame.document_lifecycle == "active");
    if let [only] = frames.as_slice()
        && version.is_some()
        && version == frames_version(tab)
    {
        session::with(tab, |session| session.lone_frame = Some(only.clone()));
    }
    frames
}

fn has_own_origin(url: &str) -> bool {
    !url.is_empty() && !["about:", "data:", "blob:null"].iter().any(|scheme| url.starts_with(scheme))
}

pub async fn shows_error_page(tab: TabId) -> bool {
    let tree = web_navigation::all_frames(tab).await.ok().flatten().unwrap_or_default();
    tree.iter().any(|frame| frame.frame_id == FrameId::TOP && frame.error_occurred)
}

fn frame_info<'a>(frame: &'a web_navigation::Frame, tree: &'a [web_navigation::Frame]) -> FrameInfo {
    let parent_of =
        |inner: &&'a web_navigation::Frame| tree.iter().find(|outer| outer.frame_id == inner.parent_frame_id);
    let source = std::iter::successors(Some(frame), parent_of).find(|outer| has_own_origin(&outer.url));
    let shown = source.filter(|source| !source.error_occurred || source.frame_id == FrameId::TOP);
    FrameInfo {
        id: frame.frame_id,
        parent: parent_of(&frame).map(|outer| outer.frame_id),
        origin: shown.and_then(|source| address::origin(source.url.trim_start_matches("blob:"))),
    }
}

pub async fn frames(tab: TabId) -> Vec<FrameInfo> {
    let tree = frame_tree(tab).await;
    let mut frames: Vec<FrameInfo> = tree.iter().map(|frame| frame_info(frame, &tree)).collect();
    frames.sort_by_key(|frame| frame.id);
    frames
}
