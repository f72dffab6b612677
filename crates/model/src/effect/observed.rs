//! What a page and the browser report of what happens, the same while recording and on playback.

use super::{Role, State};
use crate::id::FrameId;
use crate::time::Timestamp;
use serde::{Deserialize, Serialize};

/// How many requests of a tab are remembered.
const MOST_REQUESTS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub at: Timestamp,
    /// The same for all changes to one element, by which a clock is known. 0 for the page as a whole.
    pub source: u32,
    pub what: What,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
    /// The person pressed a button or a key, or turned the wheel.
    Input,
    /// The button came up, on the element that it went down on or elsewhere.
    Released {
        on_element: bool,
    },
    /// The page shows a text that it showed nowhere before.
    Came {
        role: Role,
        text: String,
    },
    /// While recording: a text that came may have an id in it. The element is described without that text.
    Numbered {
        text: String,
        element: Box<crate::locator::Element>,
    },
    /// The page no longer shows a text anywhere.
    Went {
        role: Role,
        text: String,
    },
    /// Other text has changed or moved.
    Text {
        role: Role,
    },
    /// Markup has changed.
    Redrawn,
    /// A field beside the step's own has another value. Of a secret, the value is empty.
    Field {
        name: String,
        value: String,
    },
    /// The step's own field has this value.
    Value(String),
    State {
        state: State,
        on: bool,
    },
    /// Whether anything is marked as busy.
    Busy(bool),
    /// The path of the page's address, with its fragment if that is a route.
    Address(String),
    /// A document has been parsed. With `earlier`, that was before the watch began. The status is 0 if unknown.
    Loaded {
        status: u16,
        earlier: bool,
    },
    /// A request that an `earlier` document made, in milliseconds after it was parsed.
    Fetched {
        path: String,
        status: u16,
        began_ms: u32,
        ended_ms: u32,
    },
    Download,
}

/// A frame as it is now, and what has changed since the last look.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sight {
    /// The document was not there when the step began.
    pub is_new_document: bool,
    pub changes: Vec<Change>,
    /// For each text that was asked about: whether the page showed it before the step, and whether it does now.
    pub shown: Vec<(bool, bool)>,
    /// Of the step's own element. Absent if it has left the page, has no value or holds a secret.
    pub value: Option<String>,
    pub states: Vec<(State, bool)>,
    pub is_busy: bool,
    pub address: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// The load of the tab's page.
    Page,
    /// The load of a frame.
    Frame,
    Script,
    /// `fetch` or `XMLHttpRequest`.
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Status(u16),
    /// No answer came.
    Failed,
    /// The page called it off, or left.
    Aborted,
}

/// A request to the site that made it. It has no query, header or body.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: String,
    pub frame: FrameId,
    pub kind: RequestKind,
    pub method: String,
    pub path: String,
    pub began: Timestamp,
    /// Of its answer, whose body may still be coming.
    pub status: Option<u16>,
    pub end: Option<(Timestamp, Outcome)>,
}

impl Request {
    pub fn ended(&self) -> Option<Timestamp> {
        self.end.map(|(at, _)| at)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.end.map(|(_, outcome)| outcome)
    }

    /// Whether it can be a fact. A page's own load is a fact of another kind.
    pub fn is_apps(&self) -> bool {
        match self.kind {
            RequestKind::Page => is_write(&self.method),
            RequestKind::Frame | RequestKind::Data => true,
            RequestKind::Script => false,
        }
    }
}

pub fn is_write(method: &str) -> bool {
    !["", "GET", "HEAD", "OPTIONS"].contains(&method)
}

/// The class of the statuses from 500 on.
pub const SERVER_ERROR: u8 = 5;

/// 2 for 2xx. What is not modified was a success.
pub fn status_class(status: u16) -> u8 {
    if status == 304 { 2 } else { (status / 100).min(9) as u8 }
}

#[derive(Clone, Debug, PartialEq)]
pub enum RequestEvent {
    Began(Request),
    Answered { id: String, at: Timestamp, status: u16 },
    Ended { id: String, at: Timestamp, outcome: Outcome },
}

/// A tab's latest requests, in the order they began.
#[derive(Clone, Debug, Default)]
pub struct RequestLog(pub Vec<Request>);

impl RequestLog {
    pub fn apply(&mut self, event: RequestEvent) {
        match event {
            // After a redirect it begins again, under the same id.
            RequestEvent::Began(request) if self.0.iter().any(|known| known.id == request.id) => {}
            RequestEvent::Began(request) => {
                self.0.drain(..self.0.len().saturating_sub(MOST_REQUESTS));
                self.0.push(request);
            }
            RequestEvent::Answered { id, at, status } => {
                if let Some(request) = self.0.iter_mut().rfind(|request| request.id == id) {
                    request.status = Some(status);
                    // A body that the page does not read may never complete.
                    if is_write(&request.method) || status >= 400 {
                        request.end = Some((at, Outcome::Status(status)));
                    }
                }
            }
            RequestEvent::Ended { id, at, outcome } => {
                if let Some(request) = self.0.iter_mut().rfind(|request| request.id == id) {
                    // Chrome calls a request aborted whose answer has no body, or one that the page let go of.
                    request.end.get_or_insert((at, request.status.map_or(outcome, Outcome::Status)));
                }
            }
        }
    }
}
