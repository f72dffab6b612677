//! Points out the tests that open with the same steps, and makes one shared flow of those.

use crate::backend::{backend, call};
use crate::steps::FlowNamer;
use leptos::prelude::*;
use reenact_api::reply::SuiteListing;
use reenact_api::request;
use reenact_model::suite::{Opening, Selection};
use reenact_model::text::count;

/// A larger library would take too long to read whenever it changes. Its suites still show their openings.
const MOST_COMPARED: usize = 200;
const MOST_NAMED: usize = 3;

#[component]
pub fn Openings(listing: RwSignal<SuiteListing>) -> impl IntoView {
    let backend = backend();
    let groups = Memo::new(move |_| {
        listing.with(|listing| {
            let named = |at: &usize| listing.tests.get(*at).map(|test| (test.id.clone(), test.title.clone()));
            let group = |Opening { tests, steps }: &Opening| (tests.iter().filter_map(named).unzip(), *steps);
            listing.openings.iter().map(group).collect::<Vec<((Vec<_>, Vec<_>), usize)>>()
        })
    });
    let card = move |((ids, titles), steps): ((Vec<String>, Vec<String>), usize)| {
        let heading = format!("{} open with the same {}", count(ids.len(), "test"), count(steps, "step"));
        let more = if titles.len() > MOST_NAMED { ", and more" } else { "" };
        let names = format!("{}{more}.", titles[..titles.len().min(MOST_NAMED)].join(", "));
        let make = move |title: String| {
            let said = format!("{} now call \"{}\".", count(ids.len(), "test"), title.trim());
            backend.request(request::ShareOpening { ids: ids.clone(), steps, title }, move |_| backend.say(said, None));
        };
        view! {
            <details class="proposed">
                <summary>{heading}</summary>
                <div class="form"><p class="hint">{names}</p><FlowNamer make /></div>
            </details>
        }
    };
    move || groups.get().into_iter().map(card).collect_view()
}

#[component]
pub fn LibraryOpenings() -> impl IntoView {
    let listing = RwSignal::new(SuiteListing::default());
    let library = backend().live(|| Some(request::Library { query: String::new(), limit: Some(1) }));
    Effect::new(move || {
        let is_worth_it =
            library.with(|library| library.as_ref().is_some_and(|own| (2..=MOST_COMPARED).contains(&own.total)));
        leptos::task::spawn_local(async move {
            // The list of tests says so if the library cannot be read.
            let found = if is_worth_it { call(request::Suite(Selection::default())).await.ok() } else { None };
            listing.try_set(found.unwrap_or_default());
        });
    });
    view! { <Openings listing /> }
}
