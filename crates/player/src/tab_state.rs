//! What is going on in one tab, as the driver's events tell it.

use crate::Runner;
use crate::routes::Routes;
use crate::traffic::{Traffic, TrafficEvent};
use reenact_model::effect::observed::{RequestEvent, RequestLog};
use reenact_model::finding::{Defect, MOST_FINDINGS};
use reenact_model::text::shorten;
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, address};
use serde::Serialize;
use std::collections::HashMap;

const MOST_CONSOLE_LINES: usize = 2000;

pub fn tab_crashed() -> Error {
    Error::new(Code::Browser, "The tab has crashed. Reload it, and try again.")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dialog {
    /// alert, confirm or prompt.
    pub kind: String,
    pub message: String,
    /// The address of the frame that opened it.
    pub address: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ConsoleLine {
    pub level: String,
    pub message: String,
    pub timestamp: u64,
    #[serde(skip)]
    pub origin: String,
}

/// A server error or an uncaught exception.
#[derive(Clone, Debug, PartialEq)]
pub struct PageError {
    pub origin: String,
    pub kind: Defect,
    /// The end of a sentence.
    pub what: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AnnouncedDownload {
    pub url: String,
    pub name: String,
    pub at: Timestamp,
}

/// Loads and navigations are those of the top frame.
#[derive(Clone, Debug, PartialEq)]
pub enum TabEvent {
    /// The page did not answer when the driver attached.
    Unresponsive,
    /// The page's process had died before the driver attached, so no events will come from it.
    FoundCrashed,
    Detached,
    Crashed,
    Recovered,
    /// The page has asked to go elsewhere.
    NavigationRequested,
    LoadStarted,
    DocumentParsed,
    LoadEnded,
    Navigated,
    NavigatedWithinDocument,
    /// A request of the page's scripts, or the load of an inner frame.
    RequestStarted(String),
    RequestEnded(String),
    /// The same as effects see it, while the driver follows requests.
    Request(RequestEvent),
    /// Any request, while the tab's traffic is traced.
    Traffic(TrafficEvent),
    DialogOpened(Dialog),
    DialogClosed,
    FileChooserOpened,
    DownloadStarted {
        url: String,
        /// The name that the page suggests for its file.
        name: String,
    },
    Console {
        level: String,
        message: String,
        origin: String,
    },
    Exception {
        text: String,
        origin: String,
    },
    ServerError {
        url: String,
        status: u64,
    },
}

#[derive(Debug, Default)]
pub struct TabState {
    /// The run that is using it. Without one, the driver is only staying on for the next.
    pub runner: Option<Runner>,
    /// How many times a run has entered it.
    pub uses: u32,
    pub attached: bool,
    /// It has had its test's emulation and routes since the debugger last came.
    pub is_prepared: bool,
    pub unresponsive: bool,
    pub closed: bool,
    /// Its page's process has died, and no page has loaded since.
    pub crashed: bool,
    /// The driver came after a crash, when there was no page to turn its events on in.
    pub lacks_events: bool,
    pub is_popup: bool,
    /// When the page asked to go elsewhere, if that has not begun yet.
    pub leaving_since: Option<Timestamp>,
    pub loading: bool,
    /// When the loading document was parsed.
    pub parsed_at: Option<Timestamp>,
    /// How many times the tab has come to a new address.
    pub loads: u32,
    /// How many of those brought a new document.
    pub documents: u32,
    pub downloads: u32,
    pub last_download: Option<AnnouncedDownload>,
    pub request_log: RequestLog,
    /// The page's own requests and frame loads under way, each with when it began.
    pub requests: HashMap<String, Timestamp>,
    pub dialog: Option<Dialog>,
    /// A step is about to answer Stay to "Leave site?".
    pub stays: bool,
    pub has_file_chooser: bool,
    /// Whether an agent's step may not download, and whether it has tried.
    pub bars_downloads: bool,
    pub downloaded: bool,
    pub console: Vec<ConsoleLine>,
    /// While a run is traced.
    pub traffic: Option<Traffic>,
    /// The driver reports its console and all its requests for an agent, between runs too.
    pub is_observed: bool,
    pub routes: Routes,
    /// While a security test watches: what has gone wrong since it last looked.
    pub page_errors: Option<Vec<PageError>>,
    /// While a test is played: what the page has thrown since its last step.
    pub exceptions: Option<Vec<PageError>>,
}

impl TabState {
    /// Whether a content script in it could answer.
    pub fn is_readable(&self) -> bool {
        !self.closed && self.dialog.is_none()
    }

    /// Whether the page has nothing under way that could still bring an element.
    pub fn is_quiet(&self) -> bool {
        !self.loading && self.requests.is_empty()
    }

    pub(crate) fn apply(&mut self, event: TabEvent, now: Timestamp) {
        match event {
            TabEvent::Unresponsive => self.unresponsive = true,
            TabEvent::FoundCrashed => {
                self.crashed = true;
                self.lacks_events = true;
            }
            TabEvent::Detached => {
                let Self {
                    runner, closed, is_popup, loads, documents, downloads, request_log, traffic, console, ..
                } = std::mem::take(self);
                *self = Self {
                    runner,
                    closed,
                    is_popup,
                    loads,
                    documents,
                    downloads,
                    request_log,
                    traffic,
                    console,
                    ..Self::default()
                };
            }
            TabEvent::Crashed => self.crashed = true,
            TabEvent::Recovered => self.crashed = false,
            TabEvent::NavigationRequested => self.leaving_since = Some(now),
            TabEvent::LoadStarted => {
                self.loading = true;
                self.leaving_since = None;
                self.parsed_at = None;
            }
            TabEvent::DocumentParsed => self.parsed_at = Some(now),
            TabEvent::LoadEnded => {
                self.loading = false;
                self.leaving_since = None;
            }
            TabEvent::Navigated => {
                self.loads += 1;
                self.documents += 1;
                self.requests.clear();
            }
            TabEvent::NavigatedWithinDocument => {
                self.loads += 1;
                self.leaving_since = None;
            }
            TabEvent::RequestStarted(id) => _ = self.requests.insert(id, now),
            TabEvent::RequestEnded(id) => _ = self.requests.remove(&id),
            TabEvent::Request(event) => self.request_log.apply(event),
            TabEvent::Traffic(event) => {
                if let Some(traffic) = &mut self.traffic {
                    traffic.apply(event, now);
                }
            }
            TabEvent::DialogOpened(dialog) => self.dialog = Some(dialog),
            TabEvent::DialogClosed => {
                self.dialog = None;
                self.leaving_since.take_if(|_| self.stays);
            }
            TabEvent::FileChooserOpened => self.has_file_chooser = true,
            TabEvent::DownloadStarted { url, name } => {
                self.last_download = Some(AnnouncedDownload { url, name, at: now });
                self.downloads += 1;
                self.downloaded |= self.bars_downloads;
            }
            TabEvent::Console { level, message, origin } => self.log(level, &message, origin, now),
            TabEvent::Exception { text, origin } => {
                let thrown = shorten(text.lines().next().unwrap_or_default(), 200);
                let what = format!("the page throws \"{thrown}\", and nothing catches it");
                let error = PageError { origin: origin.clone(), kind: Defect::UncaughtException, what };
                self.exceptions
                    .iter_mut()
                    .filter(|all| all.len() < MOST_FINDINGS)
                    .for_each(|all| all.push(error.clone()));
                self.note_page_error(error);
                self.log("error".into(), &format!("Uncaught {text}"), origin, now);
            }
            TabEvent::ServerError { url, status } => {
                let Some(origin) = address::origin(&url) else { return };
                let path = shorten(address::without_query(&address::relative(&url, Some(&url))), 200);
                let what = format!("{path} answers with status {status}");
                self.note_page_error(PageError { origin, kind: Defect::ServerError, what });
            }
        }
    }

    fn log(&mut self, level: String, message: &str, origin: String, now: Timestamp) {
        let message = match self.console.len() {
            ..MOST_CONSOLE_LINES => shorten(message, 4000),
            MOST_CONSOLE_LINES => "(More than 2,000 lines: the rest are left out.)".into(),
            _ => return,
        };
        self.console.push(ConsoleLine { level, message, timestamp: now.whole_ms(), origin });
    }

    fn note_page_error(&mut self, error: PageError) {
        if let Some(errors) = self.page_errors.as_mut().filter(|errors| errors.len() < MOST_FINDINGS) {
            errors.push(error);
        }
    }
}
