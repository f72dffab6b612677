//! Stands between a tab and the network: an ordered list of routes, of which the latest that matches a request decides.

use crate::Player;
use reenact_model::chaos::{ChaosConfig, Fault};
use reenact_model::id::TabId;
use reenact_model::{Error, address};

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// A chaos test's fault.
    Fault(ChaosConfig),
    /// Nothing but scripts, styles and fonts comes from another origin than this.
    SameOriginOnly(String),
    /// Every page is empty, and no server hears of it.
    BlankPages,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RouteDecision {
    #[default]
    Continue,
    Delay {
        ms: u32,
    },
    /// With an empty body.
    Fulfill {
        status: u16,
        content_type: &'static str,
    },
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
                Fault::Error => RouteDecision::Fulfill { status: config.status(), content_type: "text/plain" },
                Fault::Drop => RouteDecision::Abort(NetworkError::ConnectionReset),
                Fault::Offline => RouteDecision::Abort(NetworkError::Offline),
            }),
            Self::SameOriginOnly(home) => {
                let is_foreign = address::origin(&request.url).as_ref() != Some(home);
                (is_foreign && request.kind != ResourceKind::Asset)
                    .then_some(RouteDecision::Abort(NetworkError::Blocked))
            }
            Self::BlankPages => Some(RouteDecision::Fulfill { status: 200, content_type: "text/html" }),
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

    fn interference(&self) -> Interference {
        let mut interference = Interference::default();
        for (route, _) in &self.all {
            interference.patterns.extend(route.patterns());
            match route {
                Route::Fault(config) if config.fault_type == Fault::Cpu => {
                    interference.cpu_rate = Some(config.cpu_rate())
                }
                Route::Fault(config) => interference.offline |= !config.strikes_requests(),
                Route::SameOriginOnly(_) | Route::BlankPages => {}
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
