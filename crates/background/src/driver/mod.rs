//! Chrome as the player's driver: content scripts by messages, and all else by the DevTools protocol.
//!
//! No other module names a DevTools command or event, or reads one of Chrome's error sentences.

pub mod arrivals;
pub mod capture;
mod downloads;
mod editing;
mod emulation;
mod events;
mod files;
mod http;
mod input;
mod network;
pub mod observation;
mod pages;
pub mod profile;
pub mod requests;
mod screenshot;
mod scripts;
mod session;
mod traffic;

use async_trait::async_trait;
pub use events::listen;
pub use pages::workable_tab;
use reenact_chrome::{ChromeError, global, tabs};
use reenact_model::emulation::Emulation;
use reenact_model::id::TabId;
use reenact_model::step::UploadFile;
use reenact_model::storage_state::Cookie;
use reenact_model::test::Viewport;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use reenact_player::driver::{
    CallError, Cookies, Download, FrameInfo, HistoryEntry, HttpRequest, HttpResponse, Injection, InputDriver,
    Navigation, NavigationStart, Shot, TabInfo,
};
use reenact_player::routes::Interference;
use reenact_player::{Browser, Driver, RunRegistry};
use reenact_protocol::page::Frame;
use reenact_protocol::request::ToPage;
use serde_json::{Value, json};
use session::command;
use std::any::Any;
use std::rc::Rc;

struct DevToolsDriver;

thread_local!(static REGISTRY: Rc<RunRegistry> = Rc::default());

pub fn driver() -> &'static dyn Driver {
    &DevToolsDriver
}

/// The runs that are under way.
pub fn registry() -> Rc<RunRegistry> {
    REGISTRY.with(Rc::clone)
}

pub fn browser() -> Browser {
    Browser { driver: Rc::new(DevToolsDriver), registry: registry() }
}

pub fn browser_error(failure: ChromeError) -> Error {
    Error::new(Code::Browser, format!("Chrome said: {failure}"))
}

fn tab_info(tab: Result<tabs::Tab, ChromeError>) -> Result<TabInfo, Error> {
    let tabs::Tab { url, title, window_id, active, status, .. } = tab.map_err(browser_error)?;
    let (is_loading, has_loaded) = (status == "loading", status == "complete");
    Ok(TabInfo { url, title, window: window_id, is_active: active, is_loading, has_loaded })
}

#[async_trait(?Send)]
impl Driver for DevToolsDriver {
    fn is_mac(&self) -> bool {
        global::is_mac()
    }

    fn now(&self) -> Timestamp {
        global::now()
    }

    fn date(&self, at: Timestamp, timezone: Option<&str>) -> Option<String> {
        global::date(at, timezone)
    }

    async fn sleep(&self, ms: u32) {
        global::sleep(ms).await;
    }

    fn uuid(&self) -> String {
        global::uuid()
    }

    async fn send(&self, frame: Frame, request: &ToPage, injection: Injection) -> Result<String, CallError> {
        pages::send(frame, request, injection).await
    }

    fn send_unanswered(&self, frame: Frame, request: &ToPage) {
        drop(tabs::send_message::<serde::de::IgnoredAny>(frame.tab, frame.id, request));
    }

    async fn frames(&self, tab: TabId) -> Vec<FrameInfo> {
        pages::frames(tab).await
    }

    async fn tab(&self, tab: TabId) -> Result<TabInfo, Error> {
        tab_info(tabs::get(tab).await)
    }

    async fn address(&self, tab: TabId) -> Option<String> {
        pages::address(tab).await
    }

    async fn open_tab(&self) -> Result<TabId, Error> {
        Ok(tabs::create("about:blank").await.map_err(browser_error)?.id)
    }

    async fn activate_tab(&self, tab: TabId) -> Result<TabInfo, Error> {
        tab_info(tabs::activate(tab).await)
    }

    async fn close_tab(&self, tab: TabId) {
        if let Err(failure) = tabs::remove(tab).await {
            log::debug!("a tab had closed already: {failure}");
        }
    }

    async fn attach(&self, tab: TabId, viewport: Option<Viewport>) -> Result<(), Error> {
        session::with(tab, |session| session.viewport = viewport);
        session::attach(tab).await
    }

    async fn reattach(&self, tab: TabId) {
        session::reattach(tab).await;
    }

    async fn release(&self, tab: TabId, linger: bool) {
        session::release(tab, linger).await;
    }

    fn trusted_input(&self) -> &dyn InputDriver {
        &input::TrustedInput
    }

    async fn navigate(&self, tab: TabId, navigation: &Navigation) -> Result<NavigationStart, Error> {
        let started = match navigation {
            Navigation::To(url) => command(tab, "Page.navigate", json!({ "url": url })).await?,
            // Unlike the reload below, this does not ask whether to send a form again. The person said yes to that.
            Navigation::Reload
                if registry().read_tab(tab, |state| state.attached && !state.lacks_events) == Some(true) =>
            {
                command(tab, "Page.reload", json!({})).await?
            }
            Navigation::Reload => {
                return tabs::reload(tab).await.map(|()| NavigationStart::Loading).map_err(browser_error);
            }
            // Not `tabs.goBack`, which skips pages that Chrome thinks no one interacted with.
            Navigation::History(entry) => {
                command(tab, "Page.navigateToHistoryEntry", json!({ "entryId": entry.id })).await?
            }
        };
        match started["errorText"].as_str().filter(|reason| !reason.is_empty()) {
            _ if started["isDownload"] == true => Ok(NavigationStart::Download),
            Some(reason @ "net::ERR_BLOCKED_BY_CLIENT") if matches!(navigation, Navigation::To(url) if url.starts_with("http:")) =>
            {
                let advice = "Chrome may be warning that the site has no HTTPS. Open it once yourself and choose Continue \
                    to site, or turn off \"Always use secure connections\" in Chrome's settings";
                Err(Error::new(Code::NavigationFailed, format!("The page did not load: {reason}. {advice}.")))
            }
            Some(reason) => Err(Error::new(Code::NavigationFailed, format!("The page did not load: {reason}."))),
            None => Ok(NavigationStart::Loading),
        }
    }

    async fn navigate_unattached(&self, tab: TabId, url: &str) -> Result<(), Error> {
        tabs::open(tab, url).await.map_err(browser_error)?;
        // Only the error page tells of a failure. A page that takes longer is left to the next step.
        for _ in 0..100 {
            global::sleep(50).await;
            if self.tab(tab).await?.has_loaded {
                break;
            }
        }
        if pages::shows_error_page(tab).await {
            return Err(Error::new(Code::NavigationFailed, "The page did not load: Chrome shows its error page."));
        }
        Ok(())
    }

    async fn history_entry(&self, tab: TabId, offset: i64) -> Result<Option<HistoryEntry>, Error> {
        let history = command(tab, "Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"].as_i64().and_then(|at| usize::try_from(at + offset).ok());
        let entry = index.and_then(|index| history["entries"].get(index));
        Ok(entry.and_then(|entry| Some(HistoryEntry { id: entry["id"].as_i64()?, url: entry["url"].as_str()?.into() })))
    }

    async fn answer_dialog(&self, tab: TabId, accept: bool, text: &str) -> Result<(), Error> {
        command(tab, "Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text })).await.map(drop)
    }

    async fn intercept_file_chooser(&self, tab: TabId, enabled: bool) -> Result<(), Error> {
        command(tab, "Page.setInterceptFileChooserDialog", json!({ "enabled": enabled })).await.map(drop)
    }

    async fn choose_files(&self, tab: TabId, files: &[UploadFile]) -> Result<bool, Error> {
        files::choose(tab, files).await
    }

    async fn interfere(&self, tab: TabId, interference: Interference) -> Result<(), Error> {
        network::interfere(tab, interference).await
    }

    async fn swap_cookies(&self, tab: TabId, addresses: &[&str], new: Cookies) -> Result<Cookies, Error> {
        network::swap_cookies(tab, addresses, new).await
    }

    async fn all_cookies(&self, tab: TabId) -> Result<Vec<Cookie>, Error> {
        let mut read = command(tab, "Network.getAllCookies", json!({})).await?;
        let cookies = read["cookies"].as_array_mut().map(std::mem::take).unwrap_or_default();
        Ok(cookies.into_iter().filter_map(Cookie::from_chrome).collect())
    }

    async fn add_cookies(&self, tab: TabId, cookies: &[Cookie]) -> Result<(), Error> {
        let cookies: Vec<Value> = cookies.iter().map(Cookie::for_chrome).collect();
        command(tab, "Network.setCookies", json!({ "cookies": cookies })).await.map(drop)
    }

    async fn emulate(&self, tab: TabId, emulation: &Emulation, clock_shift_ms: Option<f64>) -> Result<(), Error> {
        emulation::emulate(tab, emulation, clock_shift_ms).await
    }

    async fn evaluate(&self, tab: TabId, function: &str, values: Vec<Value>) -> Result<Value, Error> {
        scripts::evaluate(tab, function, values).await
    }

    async fn fetch(&self, request: HttpRequest) -> Result<HttpResponse, Error> {
        http::fetch(request).await
    }

    async fn cookie(&self, tab: TabId, url: &str, name: &str) -> Result<Option<String>, Error> {
        http::cookie(tab, url, name).await
    }

    async fn last_download(&self, since: Timestamp, url: Option<&str>) -> Option<Download> {
        downloads::last(since, url).await
    }

    async fn download_contains(&self, tab: TabId, path: &str, text: &str) -> Result<bool, Error> {
        downloads::contains(tab, path, text).await
    }

    fn follow_requests(&self) -> Box<dyn Any> {
        Box::new(requests::follow())
    }

    async fn watch_console(&self, tab: TabId, enabled: bool) -> Result<(), Error> {
        let enabled = enabled || registry().read_tab(tab, |state| state.is_observed) == Some(true);
        command(tab, if enabled { "Runtime.enable" } else { "Runtime.disable" }, json!({})).await.map(drop)
    }

    async fn screenshot(&self, tab: TabId, shot: Shot) -> Result<String, Error> {
        screenshot::take(tab, shot).await
    }
}
