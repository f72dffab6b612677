//! Makes a disposable browser's profile as good as new: no tab, cookie, storage, service worker or cache is left.

use super::{browser_error, session};
use crate::storage::log::OrLog;
use futures::future::join_all;
use reenact_chrome::global::{now, sleep, within};
use reenact_chrome::tabs::{self, Tab};
use reenact_chrome::web_request::{Subscription, subscribe};
use reenact_chrome::{browsing_data, content_settings, debugger, windows};
use reenact_model::id::TabId;
use reenact_model::{Code, Error, address};
use serde_json::json;
use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;

const BLANK: &str = "about:blank";
const EMPTY_MS: u32 = 1000;
const CLOSE_MS: f64 = 3000.0;
/// How long the requests that outlive their page are waited for.
const LATE_REQUESTS_MS: f64 = 1000.0;
const WIPE_MS: u32 = 20_000;
const POLL_MS: u32 = 5;
/// The types that can outlive their page: beacons, and `fetch` with `keepalive`.
const LASTING_TYPES: [&str; 2] = ["ping", "xmlhttprequest"];

thread_local! {
    static SUBSCRIPTIONS: OnceCell<[Subscription; 4]> = const { OnceCell::new() };
    static UNANSWERED: RefCell<HashSet<String>> = RefCell::default();
    static VISITED: RefCell<HashSet<String>> = RefCell::default();
}

/// From now on, notes the origins of pages, and the requests whose answers could set a cookie after their page has gone.
pub fn follow_use() {
    let answered = |details: reenact_chrome::web_request::Details| {
        UNANSWERED.with_borrow_mut(|all| all.remove(&details.request_id));
    };
    SUBSCRIPTIONS.with(|subscriptions| {
        subscriptions.get_or_init(|| {
            let began = subscribe("onBeforeRequest", &LASTING_TYPES, |details| {
                UNANSWERED.with_borrow_mut(|all| all.insert(details.request_id));
            });
            let [started, failed] =
                ["onResponseStarted", "onErrorOccurred"].map(|event| subscribe(event, &LASTING_TYPES, answered));
            let visited = subscribe("onBeforeRequest", &["main_frame"], |details| {
                VISITED.with_borrow_mut(|all| all.extend(address::origin(&details.url)));
            });
            [began, started, failed, visited]
        });
    });
}

/// Closes a tab without asking its page, which could say "Leave site?" or have a dialog open.
async fn close(tab: TabId) {
    let closing = async {
        if !session::is_attached(tab) {
            debugger::attach(tab).await?;
        }
        let target = debugger::send(tab, "Target.getTargetInfo", &json!({})).await?;
        debugger::send(tab, "Target.closeTarget", &json!({ "targetId": target["targetInfo"]["targetId"] })).await
    };
    let has_closed = matches!(within(CLOSE_MS as u32 / 2, closing).await, Some(Ok(_))) || tabs::get(tab).await.is_err();
    if !has_closed && let Some(removed) = within(CLOSE_MS as u32 / 2, tabs::remove(tab)).await {
        removed.or_log();
    }
}

/// Leaves a tab's page in such a way that its process stays, and with that the content script's compiled code. Its
/// name and history go, and the wipe takes its `sessionStorage`. `None` if the page does not let go at once.
async fn empty(tab: TabId) -> Option<Tab> {
    let evaluate =
        async |code: &str| session::command(tab, "Runtime.evaluate", json!({ "expression": code })).await.ok();
    let emptying = async {
        // If the browser were to navigate, it would start another process.
        evaluate("location.replace('about:blank')").await?;
        let is_blank = async || tabs::get(tab).await.is_ok_and(|now| now.url == BLANK && now.status == "complete");
        comes_true(EMPTY_MS.into(), is_blank).await.then_some(())?;
        let (named, reset) =
            futures::join!(evaluate("name = ''"), session::command(tab, "Page.resetNavigationHistory", json!({})));
        named.and(reset.ok())?;
        session::release(tab, false).await;
        tabs::get(tab).await.ok()
    };
    within(EMPTY_MS, emptying).await.flatten()
}

/// Waits until a test holds, and returns whether it did in time.
async fn comes_true(ms: f64, test: impl AsyncFn() -> bool) -> bool {
    let deadline = now() + ms;
    while !test().await {
        if now() > deadline {
            return false;
        }
        sleep(POLL_MS).await;
    }
    true
}

/// A headless Chrome refuses what a page asks for, and remembers that past any wipe. Returns whether it has.
async fn reopen_permissions() -> bool {
    let reopen = async |origin: &String, permission: &str| {
        let is_answered = content_settings::get(permission, origin).await.is_ok_and(|found| found.setting != "ask");
        if is_answered {
            content_settings::ask_again(permission, origin).await.or_log();
        }
        is_answered
    };
    let origins = VISITED.take();
    let all =
        origins.iter().flat_map(|origin| content_settings::PERMISSIONS.map(|permission| reopen(origin, permission)));
    join_all(all).await.contains(&true)
}

/// Leaves one empty tab, which is `reusable` if it can be. With it comes what could not be removed, if anything.
pub async fn wipe(reusable: Option<TabId>) -> Result<(Tab, Option<&'static str>), Error> {
    let old = tabs::all().await.map_err(browser_error)?;
    // Another tab could still reach one that opened it.
    let emptied = match reusable.filter(|tab| old.iter().all(|only| only.id == *tab)) {
        Some(tab) => empty(tab).await,
        None => None,
    };
    let fresh = match emptied {
        Some(tab) => tab,
        None if old.is_empty() => windows::create(BLANK).await.map_err(browser_error)?.tabs.pop().unwrap_or_default(),
        None => tabs::create(BLANK).await.map_err(browser_error)?,
    };
    join_all(old.iter().filter(|tab| tab.id != fresh.id).map(|tab| close(tab.id))).await;
    let is_alone = comes_true(CLOSE_MS, async || tabs::all().await.is_ok_and(|all| all.len() == 1)).await;
    let is_quiet = comes_true(LATE_REQUESTS_MS, async || UNANSWERED.with_borrow(HashSet::is_empty)).await;
    UNANSWERED.take();
    let too_slow = || Error::new(Code::Browser, "Chrome did not clear its profile in time.");
    within(WIPE_MS, browsing_data::clear_all()).await.ok_or_else(too_slow)?.map_err(browser_error)?;
    let left = [
        (!is_alone, "a tab of an earlier test would not close"),
        (!is_quiet || !UNANSWERED.with_borrow(HashSet::is_empty), "a request of an earlier test was still unanswered"),
        (reopen_permissions().await, "Chrome has stored its answer to a request for a permission"),
    ];
    let left = left.into_iter().find_map(|(is_so, what)| is_so.then_some(what));
    Ok((fresh, left))
}
