//! A tab's requests as a trace shows them, and the credentials that went with them.

use reenact_model::time::Timestamp;
use reenact_model::trace::TracedRequest;
use std::collections::{BTreeSet, HashMap};

/// Of each, between two steps. A page that sends more is in a loop.
const MOST_KEPT: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub enum TrafficEvent {
    Sent {
        id: String,
        method: String,
        url: String,
        /// It is for a page or for a script's data. Others are kept only if they fail.
        is_apps: bool,
        /// The address of the document that it is for, and whether it loads that into the tab's top frame.
        document: String,
        loads_page: bool,
        /// The status with which the request of the same id was redirected here.
        redirected_with: Option<u16>,
    },
    Answered {
        id: String,
        status: u16,
    },
    Ended {
        id: String,
        failure: Option<String>,
        cancelled: bool,
    },
    /// The values of cookies, and of headers that authorise.
    Credentials(Vec<String>),
}

#[derive(Debug)]
pub(crate) struct Exchange {
    pub began: Timestamp,
    /// The number of the step in which it was sent, once that has ended.
    pub step: Option<usize>,
    is_apps: bool,
    /// With its whole address.
    pub request: TracedRequest,
}

#[derive(Debug, Default)]
pub struct Traffic {
    open: HashMap<String, Exchange>,
    ended: Vec<Exchange>,
    pub(crate) credentials: BTreeSet<String>,
}

impl Traffic {
    pub(crate) fn apply(&mut self, event: TrafficEvent, now: Timestamp) {
        match event {
            TrafficEvent::Sent { id, method, url, is_apps, redirected_with, .. } => {
                self.end(&id, now, |request| request.status = redirected_with);
                if self.open.len() < MOST_KEPT {
                    let request = TracedRequest { method, url, ..TracedRequest::default() };
                    self.open.insert(id, Exchange { began: now, step: None, is_apps, request });
                }
            }
            TrafficEvent::Answered { id, status } => {
                self.open.entry(id).and_modify(|exchange| exchange.request.status = Some(status));
            }
            TrafficEvent::Ended { id, failure, cancelled } => self.end(&id, now, |request| {
                request.failure = failure;
                request.cancelled = cancelled;
            }),
            TrafficEvent::Credentials(values) if self.credentials.len() < MOST_KEPT => self.credentials.extend(values),
            TrafficEvent::Credentials(_) => {}
        }
    }

    fn end(&mut self, id: &str, now: Timestamp, finish: impl FnOnce(&mut TracedRequest)) {
        let Some(mut exchange) = self.open.remove(id) else { return };
        exchange.request.ms = Some((now - exchange.began) as u32);
        finish(&mut exchange.request);
        if (exchange.is_apps || exchange.request.has_failed()) && self.ended.len() < MOST_KEPT {
            self.ended.push(exchange);
        }
    }

    /// At the end of a step: hands over the requests that have ended, and with `all` the app's that have not.
    pub(crate) fn take(&mut self, step: usize, all: bool) -> Vec<Exchange> {
        for exchange in self.open.values_mut().chain(&mut self.ended) {
            exchange.step.get_or_insert(step);
        }
        let mut taken = std::mem::take(&mut self.ended);
        if all {
            taken.extend(self.open.drain().map(|(_, exchange)| exchange).filter(|exchange| exchange.is_apps));
        }
        taken
    }
}
