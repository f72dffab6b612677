//! Follows the DevTools protocol's Network events during a recording, and keeps the app's own requests.
//! What it holds has cookies and secrets in it, so it may be put in `storage.session` and nowhere else.

use crate::traffic::candidates::{self, ExtractionCandidate};
use crate::traffic::{body, correlate};
use reenact_model::id::TabId;
use reenact_model::load::Body;
use reenact_model::secret::Vault;
use reenact_model::time::Timestamp;
use reenact_model::{Test, address};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use url::{Host, Url};

pub const MOST_REQUESTS: usize = 2000;
/// Larger responses are not searched for tokens, and larger requests are not kept.
pub const LARGEST_BODY: usize = 4 * 1024 * 1024;
/// Of all requests' bodies together, which keeps the test well within the limit on a file.
const MOST_SENT: usize = 16 * 1024 * 1024;
const STATIC_ENDINGS: [&str; 18] = [
    "js",
    "mjs",
    "css",
    "map",
    "wasm",
    "png",
    "jpg",
    "jpeg",
    "gif",
    "svg",
    "webp",
    "avif",
    "ico",
    "woff",
    "woff2",
    "ttf",
    "mp4",
    "webmanifest",
];
const STATIC_TYPES: [&str; 8] =
    ["image/", "font/", "audio/", "video/", "text/css", "javascript", "application/wasm", "text/event-stream"];

/// A request and what came of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    pub(super) method: String,
    pub(super) url: String,
    /// The names are in lower case.
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Option<Body>,
    pub(super) cookies: BTreeMap<String, String>,
    pub(super) status: Option<u16>,
    pub(super) offers: Vec<ExtractionCandidate>,
    /// The page was loaded before capturing began, and its offers come from what it showed then.
    pub(super) reconstructed: bool,
    pub(super) started: Timestamp,
    pub(super) ended: Timestamp,
    /// When capturing last began, since a pause is no think time.
    pub(super) since: Timestamp,
    order: u64,
    tab: TabId,
    pub(super) is_page: bool,
    is_wanted: bool,
}

/// The hops of one request, until its last has ended.
#[derive(Default)]
struct Chain {
    hops: Vec<Exchange>,
    cookies: BTreeMap<String, String>,
    has_text: bool,
}

/// What the caller must ask Chrome for, about the request of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// For `Capture::sent`.
    RequestBody,
    /// For `Capture::received`.
    ResponseBody,
}

#[derive(Default)]
pub struct Capture {
    base: Option<Url>,
    under_way: BTreeMap<String, Chain>,
    done: Vec<Exchange>,
    /// How many of those have been handed out for storing.
    stored: usize,
    begun: u64,
    sent_bytes: usize,
    since: Timestamp,
    /// Other sites that a page was loaded from.
    left_out: BTreeSet<String>,
    overflowed: bool,
}

fn headers(value: &Value) -> BTreeMap<String, String> {
    let header = |(name, value): (&String, &Value)| Some((name.to_ascii_lowercase(), value.as_str()?.to_owned()));
    value.as_object().into_iter().flatten().filter_map(header).collect()
}

impl Exchange {
    fn answer(&mut self, response: &Value, now: Timestamp) {
        // A new user has nothing cached.
        let status = response["status"].as_u64().and_then(|status| u16::try_from(status).ok());
        self.status = status.map(|status| if status == 304 { 200 } else { status });
        (self.offers, self.ended) = (candidates::in_headers(&headers(&response["headers"])), now);
        // Chrome made that redirect itself, as for HSTS.
        self.is_wanted &= response["statusText"] != "Internal Redirect";
    }

    fn set_body(&mut self, text: Option<&str>, sent_bytes: &mut usize) {
        let content_type = self.headers.get("content-type").map_or("", String::as_str);
        self.body = Some(match text.filter(|text| !text.is_empty()) {
            Some(text) if text.len() > LARGEST_BODY || *sent_bytes + text.len() > MOST_SENT => {
                Body::Missing("it is over the limit of 4 MiB, or of 16 MiB for all".into())
            }
            Some(text) => {
                *sent_bytes += text.len();
                body::read(content_type, text)
            }
            None => Body::Missing("Chrome did not show it".into()),
        });
    }
}

impl Capture {
    /// `earlier` is what a worker that has died had stored.
    pub fn new(base_url: Option<&str>, earlier: Vec<Exchange>) -> Self {
        Self {
            base: base_url.and_then(|base| Url::parse(base).ok()),
            begun: earlier.iter().map(|exchange| exchange.order).max().unwrap_or(0),
            stored: earlier.len(),
            done: earlier,
            ..Self::default()
        }
    }

    /// Capturing begins, or goes on after a pause.
    pub fn begin(&mut self, now: Timestamp) {
        self.since = now;
    }

    /// On the app's host, or on a neighbour that Chrome takes for the same site. Chrome knows the public suffixes.
    fn is_own(&self, url: &Url, same_site: bool) -> bool {
        let tail = |name: &str| name.rsplit('.').take(2).map(str::to_owned).collect::<Vec<_>>();
        matches!(url.scheme(), "http" | "https")
            && match (url.host(), self.base.as_ref().and_then(Url::host)) {
                (Some(host), Some(own)) if host == own => true,
                (Some(Host::Domain(host)), Some(Host::Domain(own))) => same_site && tail(host) == tail(own),
                _ => false,
            }
    }

    fn start(&mut self, tab: TabId, event: &Value, now: Timestamp) -> Option<Exchange> {
        let (request, is_page) = (&event["request"], event["type"] == "Document");
        let mut url = Url::parse(request["url"].as_str()?).ok()?;
        url.set_fragment(None);
        let method = request["method"].as_str()?.to_owned();
        let ending = url.path().rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
        let is_static = method == "GET" && ending.is_some_and(|ending| STATIC_ENDINGS.contains(&ending.as_str()));
        let is_own = self.is_own(&url, request["isSameSite"] != false);
        if is_page && !is_own && (method != "GET" || event.get("redirectResponse").is_some()) {
            self.left_out.extend(address::origin(url.as_str()));
        }
        self.begun += 1;
        let mut exchange = Exchange {
            is_wanted: is_own && !is_static && (is_page || event["type"] == "XHR" || event["type"] == "Fetch"),
            headers: headers(&request["headers"]),
            url: address::relative(url.as_str(), None),
            started: now,
            ended: now,
            since: self.since,
            order: self.begun,
            ..Exchange { method, tab, is_page, ..Exchange::default() }
        };
        if exchange.is_wanted && request["hasPostData"] == true {
            exchange.set_body(request["postData"].as_str(), &mut self.sent_bytes);
        }
        Some(exchange)
    }

    /// Takes an event of the Network domain.
    pub fn event(&mut self, tab: TabId, method: &str, event: &Value, now: Timestamp) -> Option<Need> {
        let id = event["requestId"].as_str()?;
        match method {
            "Network.requestWillBeSent" => {
                let exchange = self.start(tab, event, now)?;
                let is_incomplete = exchange.body.is_some() && !event["request"]["postData"].is_string();
                let chain = self.under_way.entry(id.to_owned()).or_default();
                if let (Some(last), Some(redirect)) = (chain.hops.last_mut(), event.get("redirectResponse")) {
                    last.answer(redirect, now);
                }
                chain.hops.push(exchange);
                is_incomplete.then_some(Need::RequestBody)
            }
            // It may come before the event above, or after.
            "Network.requestWillBeSentExtraInfo" => {
                let sent = headers(&event["headers"]).remove("cookie")?;
                let cookies = sent.split("; ").filter_map(|cookie| cookie.split_once('='));
                let chain = self.under_way.entry(id.to_owned()).or_default();
                chain.cookies.extend(cookies.map(|(name, value)| (name.to_owned(), value.to_owned())));
                None
            }
            "Network.responseReceived" => {
                let (chain, kind) =
                    (self.under_way.get_mut(id)?, event["response"]["mimeType"].as_str().unwrap_or_default());
                let last = chain.hops.last_mut()?;
                last.answer(&event["response"], now);
                last.is_wanted &= last.method != "GET" || !STATIC_TYPES.iter().any(|part| kind.contains(part));
                chain.has_text = last.is_wanted && ["text/", "json", "xml"].iter().any(|part| kind.contains(part));
                None
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let chain = self.under_way.get_mut(id)?;
                chain.hops.last_mut().into_iter().for_each(|last| last.ended = now);
                if chain.has_text && method == "Network.loadingFinished" {
                    return Some(Need::ResponseBody);
                }
                // A page that leaves cancels its requests, which the server has got all the same.
                self.end(id, event["canceled"] == true);
                None
            }
            _ => None,
        }
    }

    pub fn sent(&mut self, id: &str, text: Option<&str>) {
        let hops = self.under_way.get_mut(id).into_iter().flat_map(|chain| &mut chain.hops);
        hops.filter(|hop| matches!(hop.body, Some(Body::Missing(_))))
            .for_each(|hop| hop.set_body(text, &mut self.sent_bytes));
    }

    pub fn received(&mut self, id: &str, text: Option<&str>) {
        let last = self.under_way.get_mut(id).and_then(|chain| chain.hops.last_mut());
        if let (Some(last), Some(text)) = (last, text.filter(|text| text.len() <= LARGEST_BODY)) {
            last.offers.extend(candidates::in_body(text));
        }
        self.end(id, false);
    }

    fn end(&mut self, id: &str, was_cut_off: bool) {
        let Some(Chain { hops, cookies, .. }) = self.under_way.remove(id) else { return };
        let counts = |hop: &Exchange| hop.is_wanted && (hop.status.is_some() || (was_cut_off && hop.method != "GET"));
        hops.into_iter().filter(counts).for_each(|hop| self.keep(Exchange { cookies: cookies.clone(), ..hop }));
    }

    fn keep(&mut self, exchange: Exchange) {
        self.overflowed |= self.done.len() >= MOST_REQUESTS;
        self.done.extend((!self.overflowed).then_some(exchange));
    }

    /// Ends the requests that are under way, of which no more will be heard.
    pub fn cut_off(&mut self) {
        let ids: Vec<String> = self.under_way.keys().cloned().collect();
        ids.iter().for_each(|id| self.end(id, true));
    }

    /// Takes a page that a tab was showing at `seen`, unless its request was captured. `html` is what it holds now.
    pub fn page(&mut self, tab: TabId, page: &str, html: &str, seen: Timestamp) {
        let Some(mut url) = Url::parse(page).ok().filter(|url| self.is_own(url, true)) else { return };
        url.set_fragment(None);
        let url = address::relative(url.as_str(), None);
        let all = self.done.iter().chain(self.under_way.values().flat_map(|chain| &chain.hops));
        if all.filter(|other| other.tab == tab && other.is_page).any(|other| other.url == url) {
            return;
        }
        let (offers, method) =
            (candidates::in_body(html).into_iter().filter(ExtractionCandidate::is_telling).collect(), "GET".into());
        let (started, ended, since) = (seen, seen, self.since);
        let known = Exchange { url, method, offers, tab, started, ended, since, ..Exchange::default() };
        self.keep(Exchange { reconstructed: true, is_page: true, is_wanted: true, ..known });
    }

    /// The exchanges that have ended since this was last asked, each with its number.
    pub fn unstored(&mut self) -> impl Iterator<Item = (usize, &Exchange)> {
        self.done.iter().enumerate().skip(std::mem::replace(&mut self.stored, self.done.len()))
    }

    /// Gives the test its traffic. Returns what the person should know about it.
    pub fn finish(mut self, test: &mut Test, vault: &Vault) -> Vec<String> {
        self.cut_off();
        self.done.sort_by(|a, b| a.started.total_cmp(&b.started).then(a.order.cmp(&b.order)));
        // The person began by reloading, which shows all that the page asks for.
        if matches!(self.done.as_slice(), [first, second, ..] if first.reconstructed && second.method == "GET" && first.url == second.url)
        {
            self.done.remove(0);
        }
        let mut remarks = correlate::write(&self.done, test, vault);
        if self.overflowed {
            remarks.push("Only the first 2,000 requests are kept, which is the limit.".into());
        }
        let elsewhere = |origin| format!("The flow went through {origin}, another site, whose requests are left out.");
        remarks.extend(self.left_out.iter().map(elsewhere));
        remarks
    }
}
