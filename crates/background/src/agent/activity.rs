//! Keeps what the pages of an agent's tabs log, request and download, and tells it.

use super::reading::ReadScope;
use crate::driver::{driver, observation};
use crate::state::lock_state;
use reenact_agent::activity::{Activity, Reader};
use reenact_chrome::global::{now, sleep, within};
use reenact_model::Error;
use reenact_model::id::TabId;
use reenact_model::secret::Vault;
use reenact_player::driver::{DownloadState, PAGE_TIMEOUT_MS};
use reenact_player::tab_state::{AnnouncedDownload, TabEvent};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::HashMap;

/// How long an answer waits for a download to end.
const DOWNLOAD_MS: f64 = 2000.0;

thread_local!(static ACTIVITIES: RefCell<HashMap<TabId, Activity>> = RefCell::default());

pub fn with<T>(tab: TabId, act: impl FnOnce(&mut Activity) -> T) -> T {
    ACTIVITIES.with_borrow_mut(|all| act(all.entry(tab).or_default()))
}

pub fn forget(tab: TabId) {
    ACTIVITIES.with_borrow_mut(|all| all.remove(&tab));
    observation::shorten_stay(tab);
}

pub fn on_tab_event(tab: TabId, event: &TabEvent) {
    if observation::is_observed(tab) {
        with(tab, |activity| activity.apply(event, now()));
    }
}

/// Watches a tab from now on. The debugger stays in an agent's own tab, and with `stays` in the person's.
pub async fn watch(tab: TabId, stays: bool) -> Result<(), Error> {
    let (is_new, owns) = (!observation::is_observed(tab), lock_state().await.scope().sharing.owns(tab));
    if is_new {
        with(tab, |activity| activity.resume(now()));
    }
    observation::begin(tab, stays || owns).await?;
    if is_new {
        with(tab, Activity::mark_console_told);
    }
    Ok(())
}

/// A page may show a cookie that no request has carried yet.
pub async fn secrets(scope: &ReadScope, tab: TabId) -> Vault {
    if observation::is_observed(tab)
        && let Some(Ok(cookies)) = within(PAGE_TIMEOUT_MS, driver().all_cookies(tab)).await
    {
        // A person's browser has thousands, which this page cannot read.
        let host = driver().address(tab).await.unwrap_or_default();
        let own = cookies.into_iter().filter(|cookie| host.contains(cookie.domain.trim_start_matches('.')));
        with(tab, |activity| activity.credentials.learn_credentials(own.map(|cookie| cookie.value)));
    }
    let mut secrets = with(tab, |activity| activity.credentials.clone());
    secrets.extend(&scope.secrets);
    secrets
}

pub async fn read<T>(scope: &ReadScope, tab: TabId, tell: impl FnOnce(&mut Activity, &Reader<'_>) -> T) -> T {
    let (secrets, page) = (secrets(scope, tab).await, driver().address(tab).await.unwrap_or_default());
    with(tab, |activity| {
        tell(activity, &Reader { sees: &|address| scope.sees(tab, address), secrets: &secrets, page: &page })
    })
}

/// What has become of each download since the last answer. Only a browser of the command's own tells where it is.
pub async fn downloads(scope: &ReadScope, tab: TabId) -> Vec<Value> {
    let (deadline, mut told) = (now() + DOWNLOAD_MS, Vec::new());
    for AnnouncedDownload { url, name, at } in with(tab, |activity| std::mem::take(&mut activity.downloads)) {
        let download = loop {
            let found = driver().last_download(at - DOWNLOAD_MS, Some(&url)).await;
            if now() > deadline || found.as_ref().is_some_and(|download| download.state != DownloadState::UnderWay) {
                break found;
            }
            sleep(25).await;
        };
        let state = match download.as_ref().map(|download| &download.state) {
            Some(DownloadState::Complete) => "complete".to_owned(),
            Some(DownloadState::Failed(reason)) => format!("failed: {reason}"),
            Some(DownloadState::UnderWay) => "under way".to_owned(),
            None => "not started".to_owned(),
        };
        let mut facts = json!({ "name": scope.secrets.redact(&name), "state": state });
        if let Some(download) =
            download.filter(|download| scope.is_disposable() && download.state == DownloadState::Complete)
        {
            facts["path"] = download.path.into();
        }
        told.push(facts);
    }
    told
}
