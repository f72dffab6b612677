//! The side panel's list of steps, with the set-up, the teardown, handlers, branches and loops.

use super::editing::Editing;
use super::editor::StepEditor;
use super::offers::Offers;
use super::shortcuts;
use leptos::ev::{DragEvent, MouseEvent};
use leptos::prelude::*;
use reenact_api::reply::{Block, Row, Rows};
use reenact_api::request;
use reenact_model::edit::Edit;
use reenact_model::place::{List, Place};
use reenact_widgets::backend::{Backend, backend};
use reenact_widgets::controls::{Button, icon, sentence};
use reenact_widgets::metadata::Proposed;
use reenact_widgets::steps::rows::{candidates, offer, row_class, summary};
use reenact_widgets::steps::{Pager, recording_hint};

fn find_row<'a>(rows: &'a [Row], blocks: &'a [Block], place: &Place) -> Option<&'a Row> {
    let mut all = rows.iter().chain(blocks.iter().flat_map(|block| &block.rows));
    all.find_map(|row| if row.place == *place { Some(row) } else { find_row(&[], &row.blocks, place) })
}

fn find_block<'a>(rows: &'a Rows, first: &Place) -> Option<&'a Block> {
    let blocks = match first.holder() {
        Some(holder) => &find_row(&rows.rows, &rows.sections, &holder)?.blocks,
        None => &rows.sections,
    };
    blocks.iter().find(|block| block.first == *first)
}

/// What the rows of the list share.
#[derive(Clone, Copy)]
struct Tree {
    backend: Backend,
    pager: Pager,
    editing: Editing,
    dragged: StoredValue<Option<Place>>,
}

impl Tree {
    fn item(self, place: Place) -> AnyView {
        let Self { backend, pager, editing, dragged } = self;
        let (item, place) = (pager.item(place.clone()), StoredValue::new(place));
        let row = Memo::new(move |_| {
            let found = |rows: &Rows| find_row(&rows.rows, &rows.sections, &place.read_value()).cloned();
            pager.rows.with(|rows| found(rows.as_ref()?)).unwrap_or_default()
        });
        let is_open = Memo::new(move |_| editing.open.get() == Some(place.get_value()) && !editing.is_locked());
        // `None` while no step is selected.
        let is_selected =
            Memo::new(move |_| editing.selected.with(|steps| Some(steps.as_ref()?.has(&place.read_value()))));
        let dropped = move |event: DragEvent| {
            let to = place.get_value();
            if let Some(from) = dragged.get_value().filter(|from| *from != to && from.sibling(to.at()) == to) {
                event.stop_propagation();
                dragged.set_value(None);
                let edit = Edit::Move { from: from.at(), to: to.at() };
                backend.request(request::Edit { edit, within: Some(to) }, move |_| editing.show(None));
            }
        };
        let clicked = move |event: MouseEvent| {
            if event.shift_key() || event.ctrl_key() || event.meta_key() || is_selected.get_untracked().is_some() {
                editing.select(place.get_value(), event.shift_key());
            } else {
                editing.show((!is_open.get_untracked()).then(|| place.get_value()));
            }
        };
        let blocks = move || row.with(|row| row.blocks.iter().map(|block| block.first.clone()).collect::<Vec<_>>());
        view! {
            <li node_ref=item class=move || row.with(row_class) on:dragover=|event| event.prevent_default() on:drop=dropped>
                <button type="button" class="row" draggable="true"
                    aria-expanded=move || is_selected.get().is_none().then(|| is_open.get().to_string())
                    aria-pressed=move || is_selected.get().map(|is_selected| is_selected.to_string())
                    on:keydown=move |event| shortcuts::on_row(editing, place.get_value(), &event)
                    on:dragstart=move |_| dragged.set_value(Some(place.get_value())) on:click=clicked>
                    {move || summary(row.get())}
                </button>
                {offer(row)}{candidates(row)}
                {move || is_open.get().then(|| view! { <StepEditor place=place.get_value() /> })}
                <For each=blocks key=Place::clone children=move |first| self.block(first) />
            </li>
        }
        .into_any()
    }

    fn block(self, first: Place) -> AnyView {
        let (list, first) = (first.list(), StoredValue::new(first));
        let block = Memo::new(move |_| {
            self.pager.rows.with(|rows| find_block(rows.as_ref()?, &first.read_value()).cloned()).unwrap_or_default()
        });
        let name = match list {
            List::Setup => "Setup",
            List::Teardown => "Teardown",
            List::Handler(_) => "Handler",
            List::Then => "Then",
            List::Else => "Else",
            List::Steps | List::Body => "Each round",
        };
        let title = move || block.get().when.map_or_else(|| name.into_any(), |when| sentence(when).into_any());
        let places = move || block.with(|block| block.rows.iter().map(|row| row.place.clone()).collect::<Vec<_>>());
        let add_here = move || {
            self.editing.show(None);
            self.editing.end.set(Some(first.read_value().sibling(places().len())));
        };
        let is_next = move || self.editing.end.get().is_some_and(|end| end.sibling(0) == first.get_value());
        let details = self.backend.current(|current| current.details.clone());
        let remove_handler = move || {
            if let (Some(mut details), List::Handler(at)) = (details.get_untracked(), list)
                && at < details.handlers.len()
            {
                details.handlers.remove(at);
                self.editing.show(None);
                self.backend.edit(Edit::Details { details: Box::new(details) });
            }
        };
        view! {
            <div class="block" role="group" aria-label=name>
                <div class="line">
                    <p class="sentence">{title}</p>
                    <Button label=format!("Add steps to {name}") icon=icon::PLUS class="bare" act=add_here />
                    {matches!(list, List::Handler(_)).then(|| view! {
                        <Button label="Delete the handler" icon=icon::BIN class="bare" act=remove_handler />
                    })}
                </div>
                <ol class="steps"><For each=places key=Place::clone children=move |place| self.item(place) /></ol>
                {move || is_next().then(|| view! { <p class="hint next" role="status">"The step that you add next goes here."</p> })}
            </div>
        }
        .into_any()
    }

    /// The test's other lists that come before its steps, or those that come after.
    fn sections(self, before: bool) -> impl IntoView {
        let firsts = move || {
            let all = self.pager.rows.with(|rows| {
                rows.iter().flat_map(|rows| &rows.sections).map(|block| block.first.clone()).collect::<Vec<_>>()
            });
            all.into_iter().filter(move |first| before == (first.list() == List::Setup))
        };
        view! { <For each=firsts key=Place::clone children=move |first| self.block(first) /> }
    }
}

#[component]
pub fn StepList() -> impl IntoView {
    let (backend, editing) = (backend(), expect_context::<Editing>());
    let pager = Pager::new(backend);
    let tree = Tree { backend, pager, editing, dragged: StoredValue::new(None) };
    shortcuts::listen(editing);
    Effect::new(move || {
        if let Some((List::Steps, at)) = editing.open.get().as_ref().map(Place::outermost) {
            pager.turn_to(at);
        }
    });
    let steps = backend.current(|current| current.steps);
    let is_empty = move || steps.get() == Some(0) && !backend.is_busy();
    view! {
        {tree.sections(true)}
        <ol class="steps" aria-label="Steps">
            <For each=move || pager.numbers() key=|at| *at children=move |at| tree.item(Place::step(at)) />
        </ol>
        {pager.controls()}
        {tree.sections(false)}
        <div class="form after">
            {move || is_empty().then(|| view! { <p class="hint">"This test has no steps yet. Add one below, or paste some."</p> })}
            {recording_hint()}<Offers /><Proposed />
        </div>
    }
}
