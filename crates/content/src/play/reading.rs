//! Reads an element, for a step that stores a value or compares it outside the page.

use super::{held, hold, persist};
use crate::dom::{Node, Page, window};
use crate::{locate, secrets};
use reenact_model::point::Point;
use reenact_model::text::normalize;
use reenact_model::{Code, Error};
use reenact_protocol::page::{Found, Reading, Reply, Search};

pub async fn read(search: &Search, reading: &Reading) -> Reply<Found> {
    persist(search, async |page| {
        if *reading == Reading::Count {
            let count = locate::matches(page, &search.element)?.len();
            return Ok(Found { read: Some(count.to_string()), origin: window().origin(), ..Found::default() });
        }
        let (element, found) = hold(page, search)?;
        Ok(Found { read: of(page, &element, reading)?, ..found })
    })
    .await
}

fn of(page: &Page, element: &Node, reading: &Reading) -> Reply<Option<String>> {
    let is_value =
        matches!(reading, Reading::Attribute(name) if name.eq_ignore_ascii_case("value")) || *reading == Reading::Value;
    if is_value && element.is_field() && secrets::kind(page, element).is_some() {
        return Err(Error::new(Code::InvalidTest, "The field holds a secret, which is never read."));
    }
    match reading {
        Reading::Value if !element.is_field() => Err(Error::new(Code::AssertionFailed, "It is not a field.")),
        Reading::Value => Ok(Some(element.value())),
        Reading::Attribute(name) => Ok(element.attribute(name)),
        Reading::Text | Reading::Count => Ok(Some(normalize(&element.inner_text()))),
    }
}

pub fn size() -> Reply<Point> {
    let rect = held()?.rect();
    Ok(Point { x: rect.width, y: rect.height })
}
