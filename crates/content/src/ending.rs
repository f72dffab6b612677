//! What the page says at the end of a recording, from which assertions are proposed.

use crate::dom::{Node, Page, document, window};
use crate::locate;
use reenact_model::locator::strategy::Ranking;
use reenact_model::text::normalize;
use reenact_protocol::page::{Ending, Remark};

const MESSAGES: &str = "[role=status], [role=alert], output, [aria-live=polite], [aria-live=assertive], \
    :is(.success, .alert, .error, .errornote, .flash, .toast, .notice, .notification, [class*=alert-])";
const ERRORS: &str = ":is([class*=error i], [class*=danger i], [class*=invalid i], [class*=fail i])";
/// A longer text is a part of the page, not a word to the user.
const LONGEST: usize = 300;

pub fn ending(ranking: &Ranking) -> Ending {
    let page = Page::new(false);
    let remark = |element: Node| {
        let text = normalize(&element.inner_text());
        if !(1..=LONGEST).contains(&text.len()) || !element.is_visible() || element.rect().width < 2.0 {
            return None;
        }
        let described = locate::describe_holder(&page, &element, ranking);
        Some(Remark { element: described, text, is_error: element.matches(ERRORS) })
    };
    // A site's name is often a heading too, outside its main part.
    let headings = ["main h1, [role=main] h1", "h1", "h2"].into_iter().flat_map(|css| page.query(None, css));
    Ending {
        address: window().location().href().unwrap_or_default(),
        title: normalize(&document().text_property("title")),
        message: page.query(None, MESSAGES).take(20).find_map(remark),
        heading: headings.take(20).find_map(remark),
    }
}
