//! What a tab's pages have logged, requested and downloaded, and which of it an agent has been told.
//!
//! Nothing of an origin that is not shared is told. There are no headers or bodies, and query values are masked.

use reenact_model::secret::Vault;
use reenact_model::time::Timestamp;
use reenact_model::trace::{LONGEST_LINE, Logged, TracedRequest, publishable_address};
use reenact_model::{address, text};
use reenact_player::tab_state::{AnnouncedDownload, TabEvent};
use reenact_player::traffic::TrafficEvent;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Of console lines and of requests. The oldest go.
const MOST_KEPT: usize = 1000;
const MOST_IN_NEWS: usize = 10;
/// An exception's message, and the first places in its stack.
const LINES_IN_NEWS: usize = 3;

struct ConsoleEntry {
    line: Logged,
    origin: String,
    is_told: bool,
}

struct RequestEntry {
    id: String,
    request: TracedRequest,
    document: String,
    began: Timestamp,
    /// It is for a page or for a script's data.
    is_apps: bool,
    loads_page: bool,
    is_told: bool,
}

/// What went wrong in a page, or is still under way, since the last answer.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct News {
    /// Uncaught exceptions, and lines of the level "error".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_requests: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfinished_requests: Vec<String>,
}

/// Who is told, and in which page.
pub struct Reader<'a> {
    pub sees: &'a dyn Fn(&str) -> bool,
    pub secrets: &'a Vault,
    /// Addresses on its origin are told without that.
    pub page: &'a str,
}

#[derive(Default)]
pub struct Activity {
    console: VecDeque<ConsoleEntry>,
    requests: VecDeque<RequestEntry>,
    /// The values of cookies and of headers that authorise.
    pub credentials: Vault,
    pub downloads: Vec<AnnouncedDownload>,
    /// Whether the page that the tab shows has been watched from its first request on.
    pub has_seen_load: bool,
}

fn push<T>(entries: &mut VecDeque<T>, entry: T) {
    entries.drain(..entries.len().saturating_sub(MOST_KEPT - 1));
    entries.push_back(entry);
}

fn at_most(mut lines: Vec<String>) -> Vec<String> {
    lines.dedup();
    if lines.len() > MOST_IN_NEWS {
        let more = lines.split_off(MOST_IN_NEWS).len();
        lines.push(format!("({more} more)"));
    }
    lines
}

impl Reader<'_> {
    fn sees_request(&self, entry: &RequestEntry) -> bool {
        (self.sees)(&entry.request.url) && (entry.document.starts_with("about:") || (self.sees)(&entry.document))
    }

    fn request(&self, request: &TracedRequest) -> String {
        let whole = publishable_address(&self.secrets.redact(&request.url));
        let path = address::origin(self.page).and_then(|origin| whole.strip_prefix(&origin));
        format!("{} {}", request.method, path.filter(|path| path.starts_with('/')).unwrap_or(&whole))
    }
}

impl Activity {
    pub fn apply(&mut self, event: &TabEvent, now: Timestamp) {
        let mut log = |level: &str, message: &str, origin: &String| {
            let line = Logged { level: level.to_owned(), message: text::shorten(message, 4 * LONGEST_LINE) };
            push(&mut self.console, ConsoleEntry { line, origin: origin.clone(), is_told: false });
        };
        match event {
            TabEvent::Console { level, message, origin } => log(level, message, origin),
            TabEvent::Exception { text, origin } => log("error", &format!("Uncaught {text}"), origin),
            TabEvent::DownloadStarted { url, name } if self.downloads.len() < MOST_IN_NEWS => {
                self.downloads.push(AnnouncedDownload { url: url.clone(), name: name.clone(), at: now });
            }
            TabEvent::Traffic(event) => self.apply_traffic(event, now),
            // Chrome reports no end for what a page leaves open.
            TabEvent::Navigated => self.give_up_requests(|entry| !entry.loads_page, now),
            _ => {}
        }
    }

    fn give_up_requests(&mut self, is_meant: impl Fn(&RequestEntry) -> bool, now: Timestamp) {
        for entry in self.requests.iter_mut().filter(|entry| entry.request.ms.is_none() && is_meant(entry)) {
            entry.request.cancelled = true;
            entry.request.ms = Some((now - entry.began) as u32);
        }
    }

    fn change_request(&mut self, id: &str, change: impl FnOnce(&mut TracedRequest, Timestamp)) {
        if let Some(entry) = self.requests.iter_mut().rfind(|entry| entry.id == id) {
            change(&mut entry.request, entry.began);
        }
    }

    fn apply_traffic(&mut self, event: &TrafficEvent, now: Timestamp) {
        match event.clone() {
            TrafficEvent::Sent { id, method, url, is_apps, document, loads_page, redirected_with } => {
                self.change_request(&id, |earlier, began| {
                    earlier.status = redirected_with;
                    earlier.ms = Some((now - began) as u32);
                });
                self.has_seen_load |= loads_page;
                let request = TracedRequest { method, url, ..TracedRequest::default() };
                push(
                    &mut self.requests,
                    RequestEntry { id, request, document, began: now, is_apps, loads_page, is_told: false },
                );
            }
            TrafficEvent::Answered { id, status } => {
                self.change_request(&id, |request, _| request.status = Some(status))
            }
            TrafficEvent::Ended { id, failure, cancelled } => self.change_request(&id, |request, began| {
                *request = TracedRequest { failure, cancelled, ms: Some((now - began) as u32), ..request.clone() };
            }),
            TrafficEvent::Credentials(values) => self.credentials.learn_credentials(values),
        }
    }

    /// For a watch that begins again after a gap. Chrome is about to repeat the console's lines.
    pub fn resume(&mut self, now: Timestamp) {
        self.console.clear();
        self.give_up_requests(|_| true, now);
        self.has_seen_load = false;
    }

    pub fn mark_console_told(&mut self) {
        self.console.iter_mut().for_each(|entry| entry.is_told = true);
    }

    /// The status of the last page that the tab has loaded since some time.
    pub fn page_status(&self, since: Timestamp) -> Option<u16> {
        self.requests.iter().rfind(|entry| entry.loads_page && entry.began >= since)?.request.status
    }

    fn unfinished(&self, since: Timestamp) -> impl Iterator<Item = &RequestEntry> {
        self.requests.iter().filter(move |entry| entry.is_apps && entry.began >= since && entry.request.ms.is_none())
    }

    /// When the latest request that is still open was sent, of those since some time.
    pub fn latest_unfinished(&self, since: Timestamp) -> Option<Timestamp> {
        self.unfinished(since).last().map(|entry| entry.began)
    }

    pub fn has_untold(&self) -> bool {
        self.console.iter().any(|entry| !entry.is_told && entry.line.level == "error")
            || self.requests.iter().any(|entry| !entry.is_told && entry.request.has_failed())
    }

    /// Whether there is something to tell of a step that began then, whatever its page shows.
    pub fn has_news(&self, since: Timestamp) -> bool {
        self.console.iter().any(|entry| !entry.is_told && entry.line.level == "error")
            || self.requests.iter().any(|entry| entry.is_apps && entry.began >= since && entry.request.has_failed())
            || !self.downloads.is_empty()
    }

    /// The errors and failures that have not been told, and the open requests of a step that began at `since`.
    pub fn take_news(&mut self, reader: &Reader<'_>, since: Timestamp) -> News {
        let is_error =
            |entry: &&ConsoleEntry| !entry.is_told && entry.line.level == "error" && (reader.sees)(&entry.origin);
        let brief = |entry: &ConsoleEntry| {
            let message = entry.line.publishable(reader.secrets);
            text::shorten(&message.lines().take(LINES_IN_NEWS).map(str::trim).collect::<Vec<_>>().join(" "), 500)
        };
        let errors = self.console.iter().filter(is_error).map(brief).collect();
        self.mark_console_told();
        let mut failed = Vec::new();
        for entry in self.requests.iter_mut().filter(|entry| !entry.is_told && entry.request.has_failed()) {
            entry.is_told = true;
            failed.extend(
                reader
                    .sees_request(entry)
                    .then(|| format!("{} {}", reader.request(&entry.request), entry.request.outcome())),
            );
        }
        let open = self.unfinished(since).filter(|entry| !entry.is_told && reader.sees_request(entry));
        let open = open.map(|entry| reader.request(&entry.request)).collect();
        News { errors: at_most(errors), failed_requests: at_most(failed), unfinished_requests: at_most(open) }
    }

    /// A page's words are in quotes, so that they cannot pass for a line of their own.
    pub fn console(&self, reader: &Reader<'_>) -> Vec<String> {
        let line = |entry: &ConsoleEntry| {
            format!("{} {}", entry.line.level, serde_json::Value::from(entry.line.publishable(reader.secrets)))
        };
        self.console.iter().filter(|entry| (reader.sees)(&entry.origin)).map(line).collect()
    }

    /// Images, scripts and style sheets are listed only if they failed.
    pub fn network(&self, reader: &Reader<'_>, now: Timestamp) -> Vec<String> {
        let listed = self.requests.iter().filter(|entry| entry.is_apps || entry.request.has_failed());
        let (seen, unseen): (Vec<_>, Vec<_>) = listed.partition(|entry| reader.sees_request(entry));
        let line = |RequestEntry { request, began, .. }: &RequestEntry| match request.ms {
            Some(ms) => format!("{} {}, {ms} ms", reader.request(request), request.outcome()),
            None => format!("{} {}, open for {} ms", reader.request(request), request.outcome(), (now - *began) as u32),
        };
        let unseen = (!unseen.is_empty())
            .then(|| format!("(Left out: {} of sites that are not shared.)", text::count(unseen.len(), "request")));
        let late = "(The page had loaded before its requests were watched. Reload it to see them all.)";
        (!self.has_seen_load)
            .then(|| late.to_owned())
            .into_iter()
            .chain(seen.into_iter().map(line))
            .chain(unseen)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const APP: &str = "http://app.test";

    fn request(activity: &mut Activity, url: &str, status: Option<u16>) {
        let (id, method, document) = (url.to_owned(), "POST".to_owned(), APP.to_owned());
        let sent = TrafficEvent::Sent {
            id: id.clone(),
            method,
            url: url.into(),
            is_apps: true,
            document,
            loads_page: false,
            redirected_with: None,
        };
        let answer = status.map(|status| {
            [
                TrafficEvent::Answered { id: id.clone(), status },
                TrafficEvent::Ended { id, failure: None, cancelled: false },
            ]
        });
        for event in [sent].into_iter().chain(answer.into_iter().flatten()) {
            activity.apply(&TabEvent::Traffic(event), Timestamp(5.0));
        }
    }

    #[test]
    fn news_is_told_once_with_credentials_masked_and_nothing_of_other_sites() {
        let mut activity = Activity::default();
        activity.credentials.learn_credentials(["cookie-value".to_owned()]);
        for origin in [APP, "http://bank.test"] {
            request(&mut activity, &format!("{origin}/pay?token=abc"), Some(500));
            request(&mut activity, &format!("{origin}/slow"), None);
            request(&mut activity, &format!("{origin}/fine"), Some(200));
            activity.apply(
                &TabEvent::Exception { text: "Error: cookie-value\n  at pay".into(), origin: origin.into() },
                Timestamp(5.0),
            );
        }
        let secrets = activity.credentials.clone();
        let reader = Reader { sees: &|address| address.starts_with(APP), secrets: &secrets, page: APP };
        let News { errors, failed_requests, unfinished_requests } = activity.take_news(&reader, Timestamp(1.0));
        assert_eq!(
            [errors, failed_requests, unfinished_requests].concat(),
            ["Uncaught Error: *** at pay", "POST /pay?token=*** 500", "POST /slow"]
        );
        assert_eq!(activity.take_news(&reader, Timestamp(9.0)), News::default());
        let all = [activity.console(&reader), activity.network(&reader, Timestamp(9.0))].concat().join("\n");
        assert!(!all.contains("bank") && all.contains("Left out: 3 requests"), "{all}");
    }
}
