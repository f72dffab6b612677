//! What the browser remembers of a document's load.

use crate::dom::{Node, document, invoke, nodes, window};
use reenact_chrome::field;
use reenact_model::effect::observed::What;

const MOST_FETCHES: usize = 40;

fn entries(kind: &str) -> impl Iterator<Item = Node> {
    nodes(invoke(&field(&window(), "performance"), "getEntriesByType", &[kind.into()]))
}

fn of_navigation(name: &str) -> f64 {
    entries("navigation").next().and_then(|entry| field(&entry, name).as_f64()).unwrap_or_default()
}

pub fn is_parsed() -> bool {
    document().text_property("readyState") != "loading"
}

/// 0 if it is not known.
pub fn status() -> u16 {
    of_navigation("responseStatus") as u16
}

/// The requests that the document's scripts have made to its own origin.
pub fn fetched() -> Vec<What> {
    let (origin, parsed) = (window().origin(), of_navigation("domContentLoadedEventStart"));
    let request = |entry: Node| {
        let number = |name| field(&entry, name).as_f64().unwrap_or_default();
        let address = entry.text_property("name");
        let path = address.strip_prefix(&origin).filter(|path| path.starts_with('/'))?;
        matches!(entry.text_property("initiatorType").as_str(), "fetch" | "xmlhttprequest").then(|| What::Fetched {
            path: reenact_model::address::without_query(path).to_owned(),
            status: number("responseStatus") as u16,
            began_ms: (number("startTime") - parsed) as u32,
            ended_ms: (number("responseEnd") - parsed) as u32,
        })
    };
    entries("resource").filter_map(request).take(MOST_FETCHES).collect()
}
