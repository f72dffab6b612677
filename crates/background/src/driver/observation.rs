//! The debugger as an agent's eyes in a tab: its console and requests, the page's listeners, and a lasting viewport.

use super::registry;
pub use super::session::shorten_stay;
use super::session::{self, command};
use crate::storage::log::unawaited;
use futures::future::join_all;
use reenact_chrome::debugger;
use reenact_chrome::global::within;
use reenact_chrome::runtime::own_file;
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::test::Viewport;
use reenact_player::driver::PAGE_TIMEOUT_MS;
use serde_json::json;
use std::cell::RefCell;

/// An agent thinks between its calls, and its page goes on meanwhile.
const WATCHED_MS: u32 = 600_000;
const FINDS_DELEGATED: &str = "listeners.js";
const POINTER: [&str; 7] = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "contextmenu"];
const ANNOUNCE: &str = "function () { this.dispatchEvent(new Event('reenact:listens', { composed: true })); }";
/// Each takes two commands. The rest are announced with the next outline.
const MOST_ANNOUNCED: usize = 1000;
/// The name under which the debugger holds the page's nodes meanwhile.
const OBJECTS: &str = "reenact";

thread_local!(static SCRIPT: RefCell<Option<String>> = const { RefCell::new(None) });

pub fn is_observed(tab: TabId) -> bool {
    registry().read_tab(tab, |state| state.is_observed) == Some(true)
}

/// Has the tab's console and all its requests reported. Chrome first repeats what the page has logged so far. The
/// debugger stays for a moment after its last use, or with `stays` for ten minutes.
pub async fn begin(tab: TabId, stays: bool) -> Result<(), Error> {
    let is_in_run = registry().with_tab(tab, |state| {
        state.uses += 1;
        state.runner.is_some()
    });
    let attached = session::attach(tab).await;
    if attached.is_ok() && stays {
        session::with(tab, |session| session.linger_ms = session.linger_ms.max(WATCHED_MS));
    }
    let answers = registry().with_tab(tab, |state| state.is_readable() && !state.unresponsive && !state.crashed);
    if attached.is_ok() && answers && !registry().with_tab(tab, |state| std::mem::replace(&mut state.is_observed, true))
    {
        within(
            PAGE_TIMEOUT_MS,
            join_all(["Runtime.enable", "Log.enable"].map(|method| command(tab, method, json!({})))),
        )
        .await;
    }
    if !is_in_run {
        session::release(tab, attached.is_ok()).await;
    }
    attached
}

/// The nodes in the top frame's process that listen for the pointer, and have not been announced.
async fn new_listening_nodes(tab: TabId) -> Result<Vec<u64>, Error> {
    let document =
        command(tab, "Runtime.evaluate", json!({ "expression": "document", "objectGroup": OBJECTS })).await?;
    let search = json!({ "objectId": document["result"]["objectId"], "depth": -1, "pierce": true });
    let found = command(tab, "DOMDebugger.getEventListeners", search).await?;
    let listeners = found["listeners"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|listener| POINTER.iter().any(|kind| listener["type"] == *kind));
    let nodes = listeners.filter_map(|listener| listener["backendNodeId"].as_u64());
    Ok(session::with(tab, |session| {
        nodes.filter(|node| session.announced.insert(*node)).take(MOST_ANNOUNCED).collect()
    }))
}

async fn announce(tab: TabId, node: u64) -> Result<(), Error> {
    let found = command(tab, "DOM.resolveNode", json!({ "backendNodeId": node, "objectGroup": OBJECTS })).await?;
    let call = json!({ "objectId": found["object"]["objectId"], "functionDeclaration": ANNOUNCE, "silent": true });
    command(tab, "Runtime.callFunctionOn", call).await.map(drop)
}

/// For an observed tab: has each element with a listener for the pointer announce itself to its content script.
pub async fn announce_listeners(tab: TabId, is_seen: impl Fn(&str) -> bool) {
    let script = match SCRIPT.with_borrow(Clone::clone) {
        Some(script) => script,
        None => own_file(FINDS_DELEGATED).await.inspect(|script| SCRIPT.set(Some(script.clone()))).unwrap_or_default(),
    };
    let contexts = session::if_any(tab, |session| Some(session.contexts.clone())).unwrap_or_default();
    let evaluate = |(id, _): (u64, String)| {
        command(tab, "Runtime.evaluate", json!({ "expression": script, "contextId": id, "silent": true }))
    };
    let delegated = join_all(contexts.into_iter().filter(|(_, origin)| is_seen(origin)).map(evaluate));
    let own = async {
        join_all(new_listening_nodes(tab).await.unwrap_or_default().into_iter().map(|node| announce(tab, node))).await;
        unawaited(debugger::send(tab, "Runtime.releaseObjectGroup", &json!({ "objectGroup": OBJECTS })));
    };
    within(2 * PAGE_TIMEOUT_MS, futures::future::join(own, delegated)).await;
}

/// Gives a tab a size until it closes. That takes the debugger to stay.
pub async fn set_viewport(tab: TabId, size: Viewport) -> Result<(), Error> {
    session::with(tab, |session| {
        session.lasting_viewport = Some(size);
        session.linger_ms = u32::MAX;
    });
    begin(tab, true).await
}
