//! Points out the tests that add nothing to another, and those that open with the same steps and could share a flow.

use super::bulk::delete;
use super::lines::Bench;
use crate::steps::FlowNamer;
use leptos::prelude::*;
use reenact_api::reply::SuiteListing;
use reenact_api::request;
use reenact_model::suite::{Duplicate, Opening, Selection};
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, icon};

/// A larger library would take too long to read whenever it changes, and is compared only when the person asks.
const MOST_COMPARED: usize = 200;
const MOST_NAMED: usize = 3;
const MOST_DUPLICATES: usize = 50;

/// The id and the title of a test.
type Named = (String, String);

fn named(listing: &SuiteListing, at: usize) -> Option<Named> {
    listing.tests.get(at).map(|test| (test.id.clone(), test.title.clone()))
}

fn opening((tests, steps): (Vec<Named>, usize)) -> impl IntoView {
    let (backend, (ids, titles)): (_, (Vec<_>, Vec<_>)) = (backend(), tests.into_iter().unzip());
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
}

fn duplicate(((id, title), of, is_partial): (Named, String, bool)) -> impl IntoView {
    let backend = backend();
    let reason = format!("{} \"{of}\".", if is_partial { "Its steps are the start of" } else { "The same steps as" });
    let (label, named) = (format!("Delete {title}"), format!("\"{title}\""));
    view! {
        <li class="line">
            <p>{title}<span class="warning">{reason}</span></p>
            <Button label icon=icon::BIN class="bare" act=move || delete(backend, vec![id.clone()], named.clone()) />
        </li>
    }
}

#[component]
pub fn Tidy() -> impl IntoView {
    let (backend, bench, is_asked) = (backend(), expect_context::<Bench>(), RwSignal::new(false));
    let is_large = Memo::new(move |_| bench.all.read().as_ref().is_some_and(|all| all.len() > MOST_COMPARED));
    let is_wanted = Memo::new(move |_| (is_asked.get() || !is_large.get()) && !backend.is_busy());
    let listing = backend.of_library(move || is_wanted.get().then(|| request::Suite(Selection::default())));
    let openings = Memo::new(move |_| {
        let listing = listing.read();
        let group = |listing, Opening { tests, steps }: &Opening| {
            (tests.iter().filter_map(|at| named(listing, *at)).collect::<Vec<_>>(), *steps)
        };
        listing.iter().flat_map(|own| own.openings.iter().map(move |opening| group(own, opening))).collect::<Vec<_>>()
    });
    let duplicates = Memo::new(move |_| {
        let listing = listing.read();
        let pair = |listing, Duplicate { test, of, partial }: &Duplicate| {
            Some((named(listing, *test)?, named(listing, *of)?.1, *partial))
        };
        listing.iter().flat_map(|own| own.duplicates.iter().filter_map(move |twin| pair(own, twin))).collect::<Vec<_>>()
    });
    let is_tidy =
        move || listing.with(Option::is_some) && openings.with(Vec::is_empty) && duplicates.with(Vec::is_empty);
    view! {
        {move || (is_large.get() && !is_asked.get()).then(|| view! {
            <div class="buttons"><Button label="Look for duplicates and shared openings" class="link" act=move || is_asked.set(true) /></div>
        })}
        {move || (is_asked.get() && is_tidy()).then(|| view! { <p class="hint">"No tests are alike."</p> })}
        <For each=move || openings.get() key=Clone::clone children=opening />
        <details class="proposed guarded" hidden=move || duplicates.with(Vec::is_empty)>
            <summary>{move || count(duplicates.with(Vec::len), "duplicate")}</summary>
            <ul aria-label="Duplicates">
                <For each=move || duplicates.get().into_iter().take(MOST_DUPLICATES) key=Clone::clone children=duplicate />
            </ul>
        </details>
    }
}
