//! The page's side of a replay: waits for an element, holds it, and does what trusted input cannot.

mod assertion;
pub mod controls;
pub mod guard;
pub mod keyboard;
pub mod probe;
mod reading;
mod ready;
mod stable;
pub mod taken;
pub mod untrusted;
pub mod upload;

use crate::dom::events::next_change;
use crate::dom::{Node, Page, window};
use crate::held::{self, held};
use crate::locate::{self, Resolved};
pub use assertion::assert;
pub use reading::{read, size};
pub use ready::reaches;
use reenact_chrome::global::now;
use reenact_model::locator::{Element, Shadow};
use reenact_model::{Code, Error};
use reenact_protocol::page::{Actionability, Found, Reply, Search};
pub use stable::is_text_in_motion;

/// How often a wait looks again when the document reports no change.
const POLL_MS: u32 = 50;

pub fn release() -> Reply<()> {
    held::release();
    guard::landed();
    crate::watch::playback::forget();
    upload::forget();
    untrusted::forget();
    keyboard::forget();
    locate::forget_used();
    crate::frames::forget();
    Ok(())
}

fn not_ready(message: String) -> Error {
    Error::new(Code::ElementNotReady, message)
}

fn page_for(search: &Search) -> Page {
    Page::new(search.element.target.shadow == Some(Shadow::Closed))
}

/// Repeats an attempt as the page changes, until it succeeds or the search's time runs out.
async fn persist<T>(search: &Search, attempt: impl AsyncFn(&Page) -> Reply<T>) -> Reply<T> {
    let deadline = now() + f64::from(search.timeout_ms);
    loop {
        match attempt(&page_for(search)).await {
            Err(error) if error.code != Code::InvalidTest && now() < deadline => next_change(POLL_MS).await,
            result => return result,
        }
    }
}

fn hold(page: &Page, search: &Search) -> Reply<(Node, Found)> {
    let Resolved { node, healed } = locate::resolve(page, &search.element, search.heal, &search.ranking)?;
    if let Some(recorded) = search.element.target.fingerprint.as_ref().filter(|_| search.exact) {
        locate::require_name(page, &node, recorded, &search.ranking)?;
    }
    if !search.aside {
        held::hold(node.clone());
    }
    let found = Found {
        healed: (healed || search.aside).then(|| locate::describe(page, &node, &search.ranking)),
        focused: node.has_focus(),
        takes_value: node.takes_value(),
        is_toggle: node.is_toggle(),
        is_list: node.tag() == "select",
        is_cramped: search.need == Actionability::Typing && node.tag() == "input" && node.content_width() < 20.0,
        is_popup_item: node.closest("li, [role=option], [role=menuitem]").is_some_and(|item| {
            item.lineage().skip(1).take(3).any(|list| list.is_element() && list.style("position") == "absolute")
        }),
        inspection: search.inspect.then(|| crate::outline::inspect(&node)),
        origin: window().origin(),
        ..Found::default()
    };
    Ok((node, found))
}

pub async fn wait_for_element(search: &Search) -> Reply<Found> {
    crate::frames::listen();
    persist(search, async |page| {
        let (mut node, found) = hold(page, search)?;
        if matches!(search.need, Actionability::Pointer { .. }) && node.is_toggle() && !node.is_visible() {
            node = node.labels().into_iter().find(Node::is_visible).unwrap_or(node);
            held::hold(node.clone());
        }
        match ready::check(page, &node, search.need).await {
            Ok(point) => Ok(Found { point, ..found }),
            Err(error) => {
                match ready::hover_point(&node)
                    .filter(|_| search.heal && matches!(search.need, Actionability::Pointer { .. }))
                {
                    Some(point) => Ok(Found { point: Some(point), behind_hover: true, ..found }),
                    None => match ready::point_off_cover(&node).filter(|_| node.is_visible() && node.is_enabled()) {
                        Some(point) => Ok(Found { point: Some(point), hovered_cover: Some(error), ..found }),
                        None => Err(error),
                    },
                }
            }
        }
    })
    .await
}

/// Describes the elements that are most like the one that a search did not find.
pub fn nearest(search: &Search) -> Vec<Element> {
    let page = page_for(search);
    let found = locate::nearest(&page, &search.element, &search.ranking);
    found.iter().map(|node| locate::describe(&page, node, &search.ranking)).collect()
}
