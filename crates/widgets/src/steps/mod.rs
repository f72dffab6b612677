//! The list of steps a page at a time, and the popup's digest of it.

pub mod rows;

use crate::backend::{Backend, backend};
use crate::controls::{Button, Field, focus, icon};
use leptos::html::Li;
use leptos::prelude::*;
use reenact_api::reply::{Row, Rows, State};
use reenact_api::request;
use reenact_model::place::{List, Place};
use rows::{candidates, offer, row_class, summary};

/// The step that the person has asked to be taken to, until its row is in view.
#[derive(Clone, Copy)]
pub struct SoughtStep(pub RwSignal<Option<Place>>);

/// How many rows are in the document at a time, however long the test is.
const PAGE: usize = 100;

/// One page of rows, which turns by itself to where the recording or replay is.
#[derive(Clone, Copy)]
pub struct Pager {
    pub offset: RwSignal<usize>,
    pub rows: RwSignal<Option<Rows>>,
    /// The step where things are happening.
    live: Memo<Option<usize>>,
    total: Memo<Option<usize>>,
}

impl Pager {
    pub fn new(backend: Backend) -> Self {
        let offset = RwSignal::new(0);
        let live = backend.current(|current| {
            current.cursor.map(|cursor| cursor.saturating_sub(1)).or(current.run.as_ref().and_then(|run| run.at))
        });
        let live = Memo::new(move |_| live.get().flatten());
        let total = backend.current(|current| current.steps + current.details.assertions.len());
        let rows = backend.live(move || Some(request::Steps { offset: Some(offset.get()), limit: PAGE }));
        let pager = Self { offset, rows, live, total };
        Effect::new(move || live.get().into_iter().for_each(|at| pager.turn_to(at)));
        Effect::new(move || {
            total
                .get()
                .filter(|total| offset.get_untracked() >= *total)
                .into_iter()
                .for_each(|total| pager.turn_to(total))
        });
        let SoughtStep(sought) = expect_context();
        Effect::new(move || {
            if let Some((List::Steps, at)) = sought.get().as_ref().map(Place::outermost) {
                pager.turn_to(at);
            }
        });
        pager
    }

    pub fn turn_to(self, at: usize) {
        let last = self.total.get_untracked().unwrap_or(0).saturating_sub(1);
        self.offset.set(at.min(last) / PAGE * PAGE);
    }

    pub fn numbers(self) -> Vec<usize> {
        self.rows.with(|rows| rows.iter().flat_map(|rows| &rows.rows).map(|row| row.at).collect())
    }

    fn row(self, at: usize) -> Memo<Row> {
        Memo::new(move |_| self.rows.with(|rows| rows.as_ref()?.rows.get(at % PAGE).cloned()).unwrap_or_default())
    }

    /// A list item that scrolls into view when things happen at its step, or when that is sought.
    pub fn item(self, place: Place) -> NodeRef<Li> {
        let (item, at, SoughtStep(sought)) = (NodeRef::<Li>::new(), place.in_steps(), expect_context());
        Effect::new(move || {
            if let Some(item) = item.get().filter(|_| at.is_some() && self.live.get() == at) {
                focus::reveal(&item);
            }
        });
        Effect::new(move || {
            if let Some(item) = item.get().filter(|_| sought.with(|sought| sought.as_ref() == Some(&place))) {
                focus::go_to(&item);
                sought.set(None);
            }
        });
        item
    }

    pub fn controls(self) -> impl IntoView {
        let total = move || self.total.get().unwrap_or(0);
        let is_long = Memo::new(move |_| total() > PAGE);
        let range =
            move || format!("{} to {} of {}", self.offset.get() + 1, (self.offset.get() + PAGE).min(total()), total());
        let go = move |text: String| {
            text.trim().parse::<usize>().into_iter().for_each(|number| self.turn_to(number.saturating_sub(1)))
        };
        move || {
            is_long.get().then(|| {
                view! {
                    <div class="toolbar pager">
                        <Button label="Earlier steps" icon=icon::LEFT class="bare"
                            act=move || self.turn_to(self.offset.get().saturating_sub(1)) />
                        <span>{range}</span>
                        <Button label="Later steps" icon=icon::RIGHT class="bare"
                            act=move || self.turn_to(self.offset.get() + PAGE) />
                        <Field label="Go to step" kind="number" value=String::new() commit=go />
                    </div>
                }
            })
        }
    }
}

pub fn recording_hint() -> impl IntoView {
    let state = backend().state;
    move || match state.get() {
        State::Recording => {
            Some(view! { <p class="hint listening">"Go ahead and use the page. Each step appears here."</p> })
        }
        State::Paused => Some(view! { <p class="hint listening">"Nothing is recorded until you resume."</p> }),
        State::Idle | State::Replaying => None,
    }
}

#[component]
pub fn StepDigest() -> impl IntoView {
    let pager = Pager::new(backend());
    let item = move |at| {
        let row = pager.row(at);
        view! {
            <li node_ref=pager.item(Place::step(at)) class=move || row.with(row_class)>
                <div class="row">{move || summary(row.get())}</div>{offer(row)}{candidates(row)}
            </li>
        }
    };
    view! {
        <ol class="steps" aria-label="Steps" tabindex="0">
            <For each=move || pager.numbers() key=|at| *at children=item />
        </ol>
        {pager.controls()}
        {recording_hint()}
    }
}
