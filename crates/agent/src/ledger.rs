//! The ids that have been seen, so that none runs twice. They are kept in pages, and one is read for each request.

use super::proposal::Route;
use super::wire::Report;
use reenact_model::text::sha256;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// With 1,024 pages, the latest quarter of a million ids or so.
const PAGE_SIZE: usize = 256;
/// A repeat of a request with a larger result gets its status alone.
const LARGEST_RESULT: usize = 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    key: String,
    /// Of the request's content.
    pub digest: String,
    pub report: Report,
}

/// Oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page(Vec<Receipt>);

fn key(route: &Route) -> String {
    sha256(json!([route.session, route.id]).to_string().as_bytes())[..24].to_owned()
}

pub fn page_of(route: &Route) -> u16 {
    u16::from_str_radix(&key(route)[..4], 16).unwrap_or(0) % 1024
}

impl Receipt {
    pub fn new(route: &Route, digest: &str, report: Report) -> Self {
        Self { key: key(route), digest: digest.to_owned(), report }
    }
}

impl Page {
    pub fn get(&self, route: &Route) -> Option<&Receipt> {
        let key = key(route);
        self.0.iter().find(|receipt| receipt.key == key)
    }

    pub fn note(&mut self, route: &Route, digest: &str, report: &Report) {
        let key = key(route);
        let small = |result: &serde_json::Value| match result.to_string().len() <= LARGEST_RESULT {
            true => result.clone(),
            false => json!({ "omitted": "The result was too large to keep for a repeat.", "tabId": result["tabId"] }),
        };
        let report =
            Report { status: report.status, result: report.result.as_ref().map(small), error: report.error.clone() };
        self.0.retain(|receipt| receipt.key != key);
        self.0.drain(..(self.0.len() + 1).saturating_sub(PAGE_SIZE));
        self.0.push(Receipt::new(route, digest, report));
    }
}
