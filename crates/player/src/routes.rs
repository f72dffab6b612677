//! Stands between a tab and the network: an ordered list of routes, of which the latest that matches a request decides.

use crate::Player;
use reenact_model::chaos::{ChaosConfig, Fault};
use reenact_model::id::TabId;
use reenact_model::run::FailedWrite;
use reenact_model::trace::WriteRequest;
use reenact_model::{Error, address};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// A chaos test's fault.
    Fault(ChaosConfig),
    /// Nothing but scripts, styles and fonts comes from another origin than this.
    SameOriginOnly(String),
    /// Every page is empty, and no server hears of it.
    BlankPages,
    Mock(Box<Mock>),
    FailingWrite(Rc<FailingWrite>),
    /// The requests to an origin get these headers, whichever route decides them.
    Headers {
        origin: String,
        headers: Vec<(String, String)>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mock {
    /// A whole address, in which `*` stands for any text. Without a query of its own it takes any.
    pub pattern: String,
    pub method: Option<String>,
    pub answer: Answer,
    pub only_api: bool,
}

/// The one write request of a run that is answered with an error, and never sent on. All the run's tabs share this.
#[derive(Debug, Default, PartialEq)]
pub struct FailingWrite {
    pub request: WriteRequest,
    /// How many of its kind have come.
    pub seen: Cell<u32>,
    /// The first step whose effect would have failed an ordinary run.
    pub noticed_at: RefCell<Option<String>>,
}

impl FailingWrite {
    fn decide(&self, request: &InterceptedRequest) -> Option<RouteDecision> {
        let is_alike = request.kind != ResourceKind::Decoration && self.request.is_like(&request.method, &request.url);
        let is_meant = is_alike && self.seen.replace(self.seen.get() + 1) == self.request.earlier;
        is_meant.then(|| {
            RouteDecision::Fulfill(Answer { body: "Failed on purpose".into(), ..Answer::empty(500, "text/plain") })
        })
    }

    pub(crate) fn outcome(&self) -> FailedWrite {
        FailedWrite { was_sent: self.seen.get() > self.request.earlier, noticed_at: self.noticed_at.take() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Answer {
    fn empty(status: u16, content_type: &str) -> Self {
        Self { status, headers: vec![("Content-Type".into(), content_type.into())], body: String::new() }
    }
}

impl Mock {
    fn decide(&self, request: &InterceptedRequest) -> Option<RouteDecision> {
        let url = if self.pattern.contains('?') { &request.url } else { address::without_query(&request.url) };
        let is_meant = self.method.as_ref().is_none_or(|method| *method == request.method)
            && (!self.only_api || request.kind == ResourceKind::Api);
        match reenact_model::pattern::fits_wildcards(&self.pattern, url) {
            true if request.is_preflight => Some(RouteDecision::Fulfill(Answer::empty(204, "text/plain"))),
            fits => (fits && is_meant).then(|| RouteDecision::Fulfill(self.answer.clone())),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    /// By `fetch` or `XMLHttpRequest`.
    Api,
    /// A script, style sheet or font.
    Asset,
    /// A picture, film or ping. A page does not fail for lack of one.
    Decoration,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InterceptedRequest {
    pub method: String,
    pub url: String,
    pub kind: ResourceKind,
    /// The browser's own question ahead of a request to another origin.
    pub is_preflight: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RequestPattern {
    All,
    Api,
    /// The address has this in it. A `*` stands for any text.
    Containing(String),
}

impl RequestPattern {
    fn matches(&self, request: &InterceptedRequest) -> bool {
        match self {
            Self::All => true,
            Self::Api => request.kind == ResourceKind::Api,
            Self::Containing(pattern) => {
                pattern.split('*').try_fold(request.url.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkError {
    ConnectionReset,
    Offline,
    Blocked,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum RouteDecision {
    #[default]
    Continue,
    Delay {
        ms: u32,
    },
    Fulfill(Answer),
    Abort(NetworkError),
}

/// All that the routes of a tab need of its driver.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interference {
    /// The requests to intercept.
    pub patterns: Vec<RequestPattern>,
    pub offline: bool,
    /// How many times slower the processor is.
    pub cpu_rate: Option<u32>,
}

impl Route {
    fn patterns(&self) -> Vec<RequestPattern> {
        match self {
            Self::Fault(config) if !config.strikes_requests() => Vec::new(),
            Self::Fault(config) if config.targets.is_empty() => vec![RequestPattern::Api],
            Self::Fault(config) => config.targets.iter().cloned().map(RequestPattern::Containing).collect(),
            Self::SameOriginOnly(_) | Self::BlankPages => vec![RequestPattern::All],
            Self::Mock(mock) => vec![RequestPattern::Containing(mock.pattern.clone())],
            Self::FailingWrite(failing) => {
                address::origin(&failing.request.address).into_iter().map(RequestPattern::Containing).collect()
            }
            Self::Headers { origin, .. } => vec![RequestPattern::Containing(origin.clone())],
        }
    }

    pub(crate) fn added_headers(&self, url: &str) -> Vec<(String, String)> {
        match self {
            Self::Headers { origin, headers } if address::origin(url).as_ref() == Some(origin) => headers.clone(),
            _ => Vec::new(),
        }
    }

    /// `None` leaves the request to the routes before it.
    fn decide(&self, request: &InterceptedRequest) -> Option<RouteDecision> {
        if !self.patterns().iter().any(|pattern| pattern.matches(request)) {
            return None;
        }
        match self {
            Self::Fault(_) if request.is_preflight => None,
            Self::Fault(config) => Some(match config.fault_type {
                Fault::Latency | Fault::Cpu => RouteDecision::Delay { ms: config.latency_ms() },
                Fault::Error => RouteDecision::Fulfill(Answer::empty(config.status(), "text/plain")),
                Fault::Drop => RouteDecision::Abort(NetworkError::ConnectionReset),
                Fault::Offline => RouteDecision::Abort(NetworkError::Offline),
            }),
            Self::SameOriginOnly(home) => {
                let is_foreign = address::origin(&request.url).as_ref() != Some(home);
                (is_foreign && request.kind != ResourceKind::Asset)
                    .then_some(RouteDecision::Abort(NetworkError::Blocked))
            }
            Self::BlankPages => Some(RouteDecision::Fulfill(Answer::empty(200, "text/html"))),
            Self::Mock(mock) => mock.decide(request),
            Self::FailingWrite(failing) => failing.decide(request),
            Self::Headers { .. } => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Routes {
    /// Each with how many requests it has decided that could matter to the page.
    all: Vec<(Route, u32)>,
}

impl Routes {
    pub(crate) fn decide(&mut self, request: &InterceptedRequest) -> RouteDecision {
        for (route, hits) in self.all.iter_mut().rev() {
            if let Some(decision) = route.decide(request) {
                let is_harmless = matches!(route, Route::SameOriginOnly(_)) && request.kind == ResourceKind::Decoration;
                *hits += u32::from(!is_harmless);
                return decision;
            }
        }
        RouteDecision::Continue
    }

    /// The headers that a request to this address is to have beside its own.
    pub fn added_headers(&self, url: &str) -> Vec<(String, String)> {
        self.all.iter().flat_map(|(route, _)| route.added_headers(url)).collect()
    }

    fn interference(&self) -> Interference {
        let mut interference = Interference::default();
        for (route, _) in &self.all {
            interference.patterns.extend(route.patterns());
            match route {
                Route::Fault(config) if config.fault_type == Fault::Cpu => {
                    interference.cpu_rate = Some(config.cpu_rate())
                }
                Route::Fault(config) => interference.offline |= !config.strikes_requests(),
                Route::SameOriginOnly(_)
                | Route::BlankPages
                | Route::Mock(_)
                | Route::FailingWrite(_)
                | Route::Headers { .. } => {}
            }
        }
        interference
    }

    /// How many requests a route has decided, if it is in force.
    pub(crate) fn hits(&self, route: &Route) -> Option<u32> {
        self.all.iter().find(|(own, _)| own == route).map(|(_, hits)| *hits)
    }

    /// Takes all routes out, and returns whether there were any.
    pub(crate) fn clear(&mut self) -> bool {
        !std::mem::take(&mut self.all).is_empty()
    }
}

impl Player {
    /// Puts a route in force in the current tab, ahead of those that it has. The run's end removes it at the latest.
    pub(crate) async fn add_route(&self, route: Route) -> Result<(), Error> {
        self.attach().await?;
        let interference = self.with_tab(|tab| {
            tab.routes.all.push((route, 0));
            tab.routes.interference()
        });
        self.driver.interfere(self.tab(), interference).await
    }

    /// Ends a route if it is in force, so that the requests which it holds go on.
    pub(crate) async fn remove_route(&self, tab: TabId, route: &Route) {
        let rest = self.registry.with_tab(tab, |tab| {
            tab.routes.hits(route)?;
            tab.routes.all.retain(|(own, _)| own != route);
            Some(tab.routes.interference())
        });
        if let Some(rest) = rest
            && let Err(error) = self.driver.interfere(tab, rest).await
        {
            log::warn!("could not end a route: {error}");
        }
    }
}
