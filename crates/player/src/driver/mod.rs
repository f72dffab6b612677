//! The player's seam towards the browser: the DevTools protocol, or a fake.
//!
//! What happens in a tab by itself comes the other way, as a [`TabEvent`](crate::tab_state::TabEvent) that the driver
//! hands to the [`RunRegistry`](crate::RunRegistry).

mod dom_events;
mod input;

use crate::routes::Interference;
use async_trait::async_trait;
pub use dom_events::DomEventDriver;
use futures::future::{Either, join_all, select};
pub use input::{InputDriver, PointerAction, TextEntry};
use reenact_model::emulation::Emulation;
use reenact_model::format::ImageFormat;
use reenact_model::id::{FrameId, TabId, WindowId};
use reenact_model::point::Point;
use reenact_model::step::UploadFile;
use reenact_model::storage_state::Cookie;
use reenact_model::test::Viewport;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error};
use reenact_protocol::page::Frame;
use reenact_protocol::request::{PageRequest, ToPage};
use serde_json::Value;
use std::any::Any;
use std::pin::pin;

/// How long a page that is busy, or behind a dialog, is waited for when its answer is not essential.
pub const PAGE_TIMEOUT_MS: u32 = 1500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Injection {
    /// The request is for the content script that is there already, such as the one that holds an element.
    Never,
    IfMissing,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallError {
    /// The page took the request, and went away before it replied.
    ReplyLost(Error),
    Other(Error),
}

impl From<CallError> for Error {
    fn from(error: CallError) -> Self {
        match error {
            CallError::ReplyLost(error) | CallError::Other(error) => error,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct FrameInfo {
    pub id: FrameId,
    pub parent: Option<FrameId>,
    /// A blank or inline frame goes by its parent's origin, and one that shows no web page has none.
    pub origin: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TabInfo {
    pub url: String,
    pub title: String,
    pub window: WindowId,
    pub is_active: bool,
    pub is_loading: bool,
    pub has_loaded: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HistoryEntry {
    pub id: i64,
    pub url: String,
}

/// A way to make a tab load a page.
#[derive(Clone, Debug, PartialEq)]
pub enum Navigation {
    To(String),
    Reload,
    History(HistoryEntry),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NavigationStart {
    Loading,
    /// The address was a download, so the tab stays where it is.
    Download,
}

/// An origin's cookies, as only the driver that read them understands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cookies(pub Vec<Value>);

#[derive(Clone, Debug, PartialEq)]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// A redirect to another origin is not followed.
    pub stays_on_origin: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HttpResponse {
    pub status: u16,
    pub body: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Download {
    /// Without the number that the browser adds to a name that is taken.
    pub name: String,
    pub path: String,
    pub state: DownloadState,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DownloadState {
    UnderWay,
    Complete,
    Failed(String),
}

/// What a screenshot shows. All but `Screen` are in CSS pixels, and scaled down to a size that models take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Area {
    /// The viewport, in the screen's own pixels.
    Screen,
    Viewport,
    Page,
    /// In the viewport's coordinates. It may reach outside.
    Part {
        centre: Point,
        size: Point,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    pub format: ImageFormat,
    pub quality: Option<u8>,
    pub area: Area,
}

#[async_trait(?Send)]
pub trait Driver {
    /// Whether the browser runs on a Mac, whose command key is Meta.
    fn is_mac(&self) -> bool;
    fn now(&self) -> Timestamp;
    async fn sleep(&self, ms: u32);
    /// A text that nothing else has.
    fn uuid(&self) -> String;
    /// The ISO date at some time, in this time zone or else the browser's. `None` if there is no such zone.
    fn date(&self, at: Timestamp, timezone: Option<&str>) -> Option<String>;

    /// Sends a request to a frame's content script. The reply is JSON: use `call`, which knows its type.
    async fn send(&self, frame: Frame, request: &ToPage, injection: Injection) -> Result<String, CallError>;
    /// Sends a request whose reply does not matter. It is handled before any that is sent later.
    fn send_unanswered(&self, frame: Frame, request: &ToPage);
    /// The tab's frames, the top one first.
    async fn frames(&self, tab: TabId) -> Vec<FrameInfo>;

    /// It fails if the tab has closed.
    async fn tab(&self, tab: TabId) -> Result<TabInfo, Error>;
    /// `None` if the tab has closed. It is often quicker than `tab`.
    async fn address(&self, tab: TabId) -> Option<String>;
    async fn open_tab(&self) -> Result<TabId, Error>;
    async fn activate_tab(&self, tab: TabId) -> Result<TabInfo, Error>;
    async fn close_tab(&self, tab: TabId);

    /// Takes control of a tab unless it has, and gives it the viewport. The error says why Chrome will not allow that.
    async fn attach(&self, tab: TabId, viewport: Option<Viewport>) -> Result<(), Error>;
    /// Lets go of a tab and takes it again, for one that had no page to report events from.
    async fn reattach(&self, tab: TabId);
    /// Lets go of a tab whose run is over. With `linger` it may wait a while for the next run.
    async fn release(&self, tab: TabId, linger: bool);
    /// The mouse and keyboard of the tabs that it is attached to.
    fn trusted_input(&self) -> &dyn InputDriver;

    async fn navigate(&self, tab: TabId, navigation: &Navigation) -> Result<NavigationStart, Error>;
    /// Opens an address in a tab that it cannot attach to, and so cannot follow.
    async fn navigate_unattached(&self, tab: TabId, url: &str) -> Result<(), Error>;
    /// The page that is `offset` places from the current one in the tab's history.
    async fn history_entry(&self, tab: TabId, offset: i64) -> Result<Option<HistoryEntry>, Error>;
    async fn answer_dialog(&self, tab: TabId, accept: bool, text: &str) -> Result<(), Error>;

    /// While this is on, a file chooser does not open, and is reported as an event.
    async fn intercept_file_chooser(&self, tab: TabId, enabled: bool) -> Result<(), Error>;
    /// Gives files to the input of the chooser that was intercepted. False if the page has let go of that input.
    async fn choose_files(&self, tab: TabId, files: &[UploadFile]) -> Result<bool, Error>;

    /// Replaces what is done to the tab's requests and processor. It asks the registry about each request that matches.
    async fn interfere(&self, tab: TabId, interference: Interference) -> Result<(), Error>;
    /// Puts `new` in the place of the cookies for these addresses, and returns those.
    async fn swap_cookies(&self, tab: TabId, addresses: &[&str], new: Cookies) -> Result<Cookies, Error>;
    async fn all_cookies(&self, tab: TabId) -> Result<Vec<Cookie>, Error>;
    async fn add_cookies(&self, tab: TabId, cookies: &[Cookie]) -> Result<(), Error>;
    /// Until the result is dropped, the requests of pages to their own sites are reported as events.
    fn follow_requests(&self) -> Box<dyn Any>;
    /// While this is on, console lines and uncaught exceptions are reported as events.
    async fn watch_console(&self, tab: TabId, enabled: bool) -> Result<(), Error>;
    /// Until the driver lets go of the tab. Its pages' clocks are ahead by `clock_shift_ms`.
    async fn emulate(&self, tab: TabId, emulation: &Emulation, clock_shift_ms: Option<f64>) -> Result<(), Error>;
    /// Calls a function with a list of values in the top frame's own world, and waits for its result.
    async fn evaluate(&self, tab: TabId, function: &str, values: Vec<Value>) -> Result<Value, Error>;
    /// Sends a request with the browser's cookies, past every page and route.
    async fn fetch(&self, request: HttpRequest) -> Result<HttpResponse, Error>;
    async fn cookie(&self, tab: TabId, url: &str, name: &str) -> Result<Option<String>, Error>;
    /// The latest download that began since some time, from this address if one is given.
    async fn last_download(&self, since: Timestamp, url: Option<&str>) -> Option<Download>;
    async fn download_contains(&self, tab: TabId, path: &str, text: &str) -> Result<bool, Error>;
    /// The picture in base64.
    async fn screenshot(&self, tab: TabId, shot: Shot) -> Result<String, Error>;
}

fn typed_reply<R: PageRequest>(reply: &str) -> Result<R::Reply, Error> {
    serde_json::from_str(reply)
        .map_err(|error| Error::new(Code::Browser, format!("The page's reply is garbled: {error}")))
}

impl dyn Driver + '_ {
    /// Asks the content script that is in a frame already.
    pub async fn call<R: PageRequest>(&self, frame: Frame, request: R) -> Result<R::Reply, Error> {
        typed_reply::<R>(&self.send(frame, &request.into(), Injection::Never).await?)
    }

    /// Asks a frame, after injecting the content script if it has none.
    pub async fn call_or_inject<R: PageRequest>(&self, frame: Frame, request: R) -> Result<R::Reply, Error> {
        typed_reply::<R>(&self.send(frame, &request.into(), Injection::IfMissing).await?)
    }

    /// Has the content script act on the element that it holds. If that loads another page, no reply comes.
    pub async fn call_to_act<R: PageRequest<Reply = ()>>(&self, frame: Frame, request: R) -> Result<(), Error> {
        match self.send(frame, &request.into(), Injection::Never).await {
            Ok(_) | Err(CallError::ReplyLost(_)) => Ok(()),
            Err(CallError::Other(error)) => Err(error),
        }
    }

    pub fn notify<R: PageRequest<Reply = ()>>(&self, frame: Frame, request: R) {
        self.send_unanswered(frame, &request.into());
    }

    /// Asks each frame that has a content script, and collects the replies that come in time.
    pub async fn call_all<R: PageRequest + Clone>(&self, tab: TabId, request: R) -> Vec<(Frame, R::Reply)> {
        let reply_of = async |frame: Frame| {
            let reply = self.within(PAGE_TIMEOUT_MS, self.call(frame, request.clone())).await?;
            Some((frame, reply.ok()?))
        };
        join_all(self.all_frames(tab).await.into_iter().map(reply_of)).await.into_iter().flatten().collect()
    }

    /// The future's result, or `None` if it takes longer than `ms`.
    pub async fn within<T>(&self, ms: u32, future: impl Future<Output = T>) -> Option<T> {
        match select(pin!(future), self.sleep(ms)).await {
            Either::Left((result, _)) => Some(result),
            Either::Right(_) => None,
        }
    }

    /// The future's result, or `None` if it has none by `deadline`.
    pub async fn by<T>(&self, deadline: Timestamp, future: impl Future<Output = T>) -> Option<T> {
        self.within((deadline - self.now()).max(0.0) as u32, future).await
    }
}
