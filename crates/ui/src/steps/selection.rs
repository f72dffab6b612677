//! Selecting steps that follow each other, to make a shared flow of them or move them into another list.

use crate::backend::backend;
use crate::widgets::Button;
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::edit::{Enclosure, Selection};
use reenact_model::place::Place;
use reenact_model::text::count;

#[derive(Clone, Copy)]
pub struct Selecting {
    pub is_on: RwSignal<bool>,
    /// The step that was clicked first, and the index of the one clicked last.
    ends: RwSignal<Option<(Place, usize)>>,
}

impl Selecting {
    pub fn new() -> Self {
        Self { is_on: RwSignal::new(false), ends: RwSignal::new(None) }
    }

    pub fn switch(self, on: bool) {
        self.is_on.try_set(on);
        self.ends.try_set(None);
    }

    /// A step in another list starts a new selection, and the first step again ends it.
    pub fn extend_to(self, place: Place) {
        self.ends.update(|ends| {
            *ends = match ends.take() {
                Some((first, _)) if first == place => None,
                Some((first, _)) if first.sibling(place.at()) == place => Some((first, place.at())),
                _ => Some((place.clone(), place.at())),
            }
        });
    }

    fn selection(self) -> Option<Selection> {
        let (first, last) = self.ends.get()?;
        Some(Selection { first: first.sibling(first.at().min(last)), count: first.at().abs_diff(last) + 1 })
    }

    pub fn has(self, place: &Place) -> bool {
        let covers = |Selection { first, count }| {
            first.sibling(place.at()) == *place && (first.at()..first.at() + count).contains(&place.at())
        };
        self.selection().is_some_and(covers)
    }
}

/// The buttons that move steps. `done` follows each of them.
#[component]
pub fn Moves(selection: Selection, done: Callback<()>) -> impl IntoView {
    let backend = backend();
    let is_own = selection.first.in_steps().is_some();
    let moves = [
        ("Whenever it shows", Enclosure::Handler),
        ("Only if", Enclosure::If),
        ("Repeat", Enclosure::Repeat),
        ("To setup", Enclosure::Setup),
        ("To teardown", Enclosure::Teardown),
    ];
    let button = move |(label, enclosure): (&'static str, Enclosure)| {
        let request = request::Enclose { selection: selection.clone(), enclosure };
        view! { <Button label act=move || backend.request(request.clone(), move |_| _ = done.try_run(())) /> }
    };
    let all = moves.into_iter().chain((!is_own).then_some(("Move out", Enclosure::Steps)));
    view! { <div class="buttons">{all.map(button).collect_view()}</div> }
}

/// A name for a new flow, and the button that makes it.
#[component]
pub fn FlowNamer(#[prop(into)] make: Callback<(String,)>) -> impl IntoView {
    let title = RwSignal::new(String::new());
    view! {
        <div class="toolbar">
            <label class="field">
                <span>"Name of the flow"</span>
                <input type="text" autocomplete="off" placeholder="such as Log in" on:input=move |event| title.set(event_target_value(&event)) />
            </label>
            <Button label="Make shared flow" class="primary" act=move || make.run((title.get(),)) />
        </div>
    }
}

#[component]
pub fn SelectionBar(selecting: Selecting) -> impl IntoView {
    let backend = backend();
    let done = Callback::new(move |()| selecting.switch(false));
    // The steps would no longer be those that were clicked.
    let length = backend.current(|current| current.steps);
    Effect::new(move || {
        length.track();
        selecting.ends.set(None);
    });
    let make = move |title: String| match selecting.selection() {
        Some(selection) => backend.request(request::MakeFlow { selection, title: title.clone() }, move |_| {
            done.try_run(());
            backend.say(format!("\"{}\" is in the library, for any test to call.", title.trim()), None);
        }),
        None => backend.complain("Click the steps first."),
    };
    let status = move || match selecting.selection() {
        Some(selection) => format!("{} selected.", count(selection.count, "step")),
        None => "Click the first step, then the last.".into(),
    };
    move || {
        selecting.is_on.get().then(|| {
            view! {
                <section class="card" aria-label="Selected steps">
                    <div class="line"><p role="status">{status}</p><Button label="Cancel" class="link" act=done /></div>
                    <FlowNamer make />
                    <div class="moves">{move || selecting.selection().map(|selection| view! { <Moves selection done /> })}</div>
                </section>
            }
        })
    }
}
