//! Checks an assertion about an element, waiting for it to come true.

use super::{hold, persist};
use crate::dom::{Node, Page};
use crate::{locate, secrets};
use reenact_model::step::AssertionType;
use reenact_model::text::{normalize, shorten};
use reenact_model::{Code, Error};
use reenact_protocol::page::{Expectation, Found, Reply, Search};

fn expect(holds: bool, otherwise: impl FnOnce() -> String) -> Reply<()> {
    if holds { Ok(()) } else { Err(Error::new(Code::AssertionFailed, otherwise())) }
}

pub async fn assert(search: &Search, check: &Expectation) -> Reply<Found> {
    persist(search, async |page| match check.kind {
        // Absence is not healed: the first locator says what is meant.
        AssertionType::Hidden => {
            let shown = locate::matches(page, &search.element)?.iter().any(Node::is_visible);
            expect(!shown, || "It is visible.".into()).map(|()| Found::default())
        }
        AssertionType::Count => {
            let found = locate::matches(page, &search.element)?.len();
            expect(check.text.trim().parse() == Ok(found), || format!("Found {found}.")).map(|()| Found::default())
        }
        _ => {
            let (element, found) = hold(page, search)?;
            about(page, &element, check).map(|()| found)
        }
    })
    .await
}

fn about(page: &Page, element: &Node, check: &Expectation) -> Reply<()> {
    let expected = &check.text;
    let says = |text: &str| format!("It says \"{}\".", shorten(text, 200));
    match check.kind {
        AssertionType::Contains | AssertionType::Equals => {
            let (text, expected) = (normalize(&element.inner_text()), normalize(expected));
            expect(
                if check.kind == AssertionType::Equals { text == expected } else { text.contains(&expected) },
                || says(&text),
            )
        }
        AssertionType::Value => {
            expect(element.is_field(), || "It is not a field.".into())?;
            expect(element.value() == *expected, || match secrets::kind(page, element) {
                Some(_) => "It holds something else, which is a secret.".into(),
                None => format!("It holds \"{}\".", shorten(&element.value(), 200)),
            })
        }
        AssertionType::Visible => expect(element.is_visible(), || "It is there, but hidden.".into()),
        AssertionType::Checked => expect(element.checked() == Some(check.state), || match element.checked() {
            Some(checked) => format!("It is {}checked.", if checked { "" } else { "not " }),
            None => "It is not a checkbox or radio button.".into(),
        }),
        AssertionType::Enabled => expect(element.is_enabled() == check.state, || {
            format!("It is {}.", if check.state { "disabled" } else { "enabled" })
        }),
        AssertionType::Attribute
        | AssertionType::Variable
        | AssertionType::Download
        | AssertionType::Outline
        | AssertionType::Screenshot
        | AssertionType::Hidden
        | AssertionType::Count
        | AssertionType::Url
        | AssertionType::Title => {
            Err(Error::new(Code::InvalidRequest, "The page does not check this kind of assertion."))
        }
    }
}
