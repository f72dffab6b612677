//! Follows the requests that pages make to their own sites, while a recording or a run has a use for them.

use super::registry;
use reenact_chrome::global::now;
use reenact_chrome::web_request::{Details, Subscription, subscribe};
use reenact_model::address;
use reenact_model::effect::observed::{Outcome, Request, RequestEvent, RequestKind};
use reenact_model::id::TabId;
use reenact_player::tab_state::TabEvent;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

/// Requests are followed for as long as anyone holds one.
pub type Following = Rc<[Subscription; 4]>;

const TYPES: [&str; 4] = ["main_frame", "sub_frame", "script", "xmlhttprequest"];

type Listener = fn(TabId, RequestEvent);

thread_local! {
    static FOLLOWING: RefCell<Weak<[Subscription; 4]>> = const { RefCell::new(Weak::new()) };
    static LISTENER: Cell<Option<Listener>> = const { Cell::new(None) };
}

/// Runs hear of requests through the registry, and this listener beside them.
pub fn set_listener(listener: Listener) {
    LISTENER.set(Some(listener));
}

pub fn follow() -> Following {
    FOLLOWING.with_borrow(Weak::upgrade).unwrap_or_else(|| {
        let following = Rc::new([
            subscribe("onBeforeRequest", &TYPES, began),
            subscribe("onResponseStarted", &TYPES, answered),
            subscribe("onCompleted", &TYPES, ended),
            subscribe("onErrorOccurred", &TYPES, ended),
        ]);
        FOLLOWING.set(Rc::downgrade(&following));
        following
    })
}

fn tell(tab: TabId, event: RequestEvent) {
    if let Some(listener) = LISTENER.get() {
        listener(tab, event.clone());
    }
    registry().apply(tab, TabEvent::Request(event), now());
}

fn began(details: Details) {
    let kind = match details.kind.as_str() {
        "main_frame" => RequestKind::Page,
        "sub_frame" => RequestKind::Frame,
        "script" => RequestKind::Script,
        _ => RequestKind::Data,
    };
    let is_own = details.initiator.as_ref().is_some_and(|page| address::is_same_site(page, &details.url));
    let is_wanted = (is_own || kind == RequestKind::Page) && details.method != "OPTIONS";
    if let Some(path) = address::path(&details.url).filter(|_| is_wanted) {
        let Details { request_id: id, frame_id: frame, method, time_stamp: began, .. } = details;
        tell(
            details.tab_id,
            RequestEvent::Began(Request { id, frame, kind, method, path, began, status: None, end: None }),
        );
    }
}

fn answered(details: Details) {
    if let Some(status) = details.status_code {
        tell(details.tab_id, RequestEvent::Answered { id: details.request_id, at: details.time_stamp, status });
    }
}

fn ended(details: Details) {
    let outcome = match (details.error.as_deref(), details.status_code) {
        (None, Some(status)) => Outcome::Status(status),
        (Some("net::ERR_ABORTED"), _) => Outcome::Aborted,
        _ => Outcome::Failed,
    };
    tell(details.tab_id, RequestEvent::Ended { id: details.request_id, at: details.time_stamp, outcome });
}
