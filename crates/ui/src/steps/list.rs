//! The side panel's list of steps, with the set-up, the teardown, handlers, branches and loops.

use super::editor::StepEditor;
use super::insert::{Inserter, PickBanner, Picker};
use super::offers::Offers;
use super::rows::{candidates, offer, row_class, summary};
use super::selection::{Selecting, SelectionBar};
use super::{Pager, recording_hint};
use crate::backend::{Backend, backend};
use crate::replay::launcher;
use crate::widgets::{Button, Switch, icon, sentence};
use leptos::prelude::*;
use reenact_api::reply::{Block, Row, Rows, State};
use reenact_api::request;
use reenact_model::edit::Edit;
use reenact_model::place::{List, Place};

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
    /// The step whose editor is open.
    open: RwSignal<Option<Place>>,
    /// The end of a list that the person has chosen for new steps.
    end: RwSignal<Option<Place>>,
    dragged: StoredValue<Option<Place>>,
    selecting: Selecting,
    select: Callback<Option<Place>>,
}

impl Tree {
    fn item(self, place: Place) -> AnyView {
        let Self { backend, pager, open, dragged, selecting, select, .. } = self;
        let (item, place) = (place.in_steps().map_or_else(NodeRef::new, |at| pager.item(at)), StoredValue::new(place));
        let row = Memo::new(move |_| {
            let found = |rows: &Rows| find_row(&rows.rows, &rows.sections, &place.read_value()).cloned();
            pager.rows.with(|rows| found(rows.as_ref()?)).unwrap_or_default()
        });
        let is_open =
            Memo::new(move |_| open.get() == Some(place.get_value()) && backend.state.get() != State::Replaying);
        let dropped = move |event: leptos::ev::DragEvent| {
            let to = place.get_value();
            if let Some(from) = dragged.get_value().filter(|from| *from != to && from.sibling(to.at()) == to) {
                event.stop_propagation();
                dragged.set_value(None);
                let edit = Edit::Move { from: from.at(), to: to.at() };
                backend.request(request::Edit { edit, within: Some(to) }, move |_| _ = select.try_run(None));
            }
        };
        let clicked = move |_| match selecting.is_on.get() {
            true => selecting.extend_to(place.get_value()),
            false => select.run((!is_open.get()).then(|| place.get_value())),
        };
        let blocks = move || row.with(|row| row.blocks.iter().map(|block| block.first.clone()).collect::<Vec<_>>());
        view! {
            <li node_ref=item class=move || row.with(row_class) on:dragover=|event| event.prevent_default() on:drop=dropped>
                <button type="button" class="row" draggable="true"
                    aria-expanded=move || (!selecting.is_on.get()).then(|| is_open.get().to_string())
                    aria-pressed=move || selecting.is_on.get().then(|| selecting.has(&place.read_value()).to_string())
                    on:dragstart=move |_| dragged.set_value(Some(place.get_value())) on:click=clicked>
                    {move || summary(row.get())}
                </button>
                {offer(row)}{candidates(row)}
                {move || is_open.get().then(|| view! { <StepEditor place=place.get_value() select /> })}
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
            self.select.run(None);
            self.end.set(Some(first.read_value().sibling(places().len())));
        };
        let remove_handler = move || {
            let current = self.backend.current(|current| current.details.clone()).get_untracked();
            if let (Some(mut details), List::Handler(at)) = (current, list)
                && at < details.handlers.len()
            {
                details.handlers.remove(at);
                self.select.run(None);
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
    let (backend, launcher) = (backend(), launcher());
    let (pager, open, end) = (Pager::new(backend), RwSignal::new(None::<Place>), RwSignal::new(None::<Place>));
    provide_context(Picker::new());
    let (steps, cursor) = (backend.current(|current| current.steps), backend.current(|current| current.cursor));
    let is_replaying = Signal::derive(move || backend.state.get() == State::Replaying);
    let select = Callback::new(move |place: Option<Place>| {
        if let Some((List::Steps, at)) = place.as_ref().map(Place::outermost).filter(|_| !pager.offset.is_disposed()) {
            pager.turn_to(at);
        }
        end.try_set(None);
        open.try_set(place);
    });
    // After the open step; else where the person said; else where the recording is; else at the end.
    let insert_at = Signal::derive(move || {
        let last = steps.get().unwrap_or(0);
        let chosen = open.get().map(|place| place.sibling(place.at() + 1)).or(end.get());
        let place = chosen.unwrap_or_else(|| Place::step(cursor.get().flatten().unwrap_or(last)));
        place.in_steps().map_or(place.clone(), |at| Place::step(at.min(last)))
    });
    let selecting = Selecting::new();
    let tree = Tree { backend, pager, open, end, dragged: StoredValue::new(None), selecting, select };
    let unable = move |able: Memo<Option<bool>>| Signal::derive(move || able.get() != Some(true) || is_replaying.get());
    let start_selecting = move || {
        select.run(None);
        selecting.switch(!selecting.is_on.get());
    };
    view! {
        <Offers />
        <div class="toolbar">
            <Button label="Undo" icon=icon::UNDO class="bare"
                disabled=unable(backend.current(|current| current.can_undo)) act=move || backend.send(request::Undo { edit: None }) />
            <Button label="Redo" icon=icon::REDO class="bare"
                disabled=unable(backend.current(|current| current.can_redo)) act=move || backend.send(request::Redo) />
            <Button label="Select steps" class="link" disabled=Signal::derive(move || backend.is_busy()) act=start_selecting />
            <span class="spacer" />
            <Switch label="Slow motion" on=launcher.slow commit=move |on| launcher.slow.set(on) />
        </div>
        <SelectionBar selecting />
        {tree.sections(true)}
        <ol class="steps" aria-label="Steps">
            <For each=move || pager.numbers() key=|at| *at children=move |at| tree.item(Place::step(at)) />
        </ol>
        {pager.controls()}
        {tree.sections(false)}
        {recording_hint()}
        <PickBanner />
        <Inserter at=insert_at disabled=is_replaying select />
    }
}
