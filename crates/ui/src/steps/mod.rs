//! The list of steps: a digest for the popup, and the editable one for the side panel.

mod editor;
mod effect;
mod extract;
mod fields;
mod insert;
mod keywords;
mod locators;

pub use editor::Draft;
pub use fields::fields;

use crate::backend::{Backend, backend};
use crate::replay::launcher;
use crate::widgets::{Button, Field, Icon, Switch, focus, icon, sentence};
use editor::StepEditor;
use insert::{Inserter, PickBanner, Picker};
use leptos::html::Li;
use leptos::prelude::*;
use reenact_api::reply::{Row, Rows, State};
use reenact_api::request;
use reenact_model::edit::Edit;
use reenact_model::locator::Element;
use reenact_model::run::{RunOptions, Status, StepResult};

/// How many rows are in the document at a time, however long the test is.
const PAGE: usize = 100;

/// One page of rows, which turns by itself to where the recording or replay is.
#[derive(Clone, Copy)]
struct Pager {
    offset: RwSignal<usize>,
    rows: RwSignal<Option<Rows>>,
    /// The step where things are happening.
    live: Memo<Option<usize>>,
    total: Memo<Option<usize>>,
}

impl Pager {
    fn new(backend: Backend) -> Self {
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
        pager
    }

    fn turn_to(self, at: usize) {
        let last = self.total.get_untracked().unwrap_or(0).saturating_sub(1);
        self.offset.set(at.min(last) / PAGE * PAGE);
    }

    fn numbers(self) -> Vec<usize> {
        self.rows.with(|rows| rows.iter().flat_map(|rows| &rows.rows).map(|row| row.at).collect())
    }

    fn row(self, at: usize) -> Memo<Row> {
        Memo::new(move |_| self.rows.with(|rows| rows.as_ref()?.rows.get(at % PAGE).cloned()).unwrap_or_default())
    }

    /// A list item that scrolls into view when things happen at its step.
    fn item(self, at: usize) -> NodeRef<Li> {
        let item = NodeRef::<Li>::new();
        Effect::new(move || {
            if let Some(item) = item.get().filter(|_| self.live.get() == Some(at)) {
                focus::reveal(&item);
            }
        });
        item
    }

    fn controls(self) -> impl IntoView {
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

fn status_of(row: &Row) -> Status {
    row.result.as_ref().map(|result| result.status).unwrap_or_default()
}

fn row_class(row: &Row) -> String {
    let status = match status_of(row) {
        Status::Running | Status::Held => "running",
        Status::Failed => "failed",
        Status::Passed => "passed",
        Status::Pending | Status::Skipped => "",
    };
    format!("{status} {}", if row.disabled { "disabled" } else { "" })
}

fn summary(row: Row) -> impl IntoView {
    let mark = match status_of(&row) {
        Status::Passed => Some((icon::TICK, "passed")),
        Status::Failed => Some((icon::CLOSE, "failed")),
        Status::Running => Some((icon::PLAY, "playing")),
        Status::Held => Some((icon::PAUSE, "next")),
        Status::Pending | Status::Skipped => None,
    };
    view! {
        <span class="number">{row.at + 1}</span>
        <span class="sentence">
            {sentence(row.sentence)}
            {row.disabled.then(|| view! { <span class="unseen">" (disabled)"</span> })}
            {row.warning.map(|warning| view! { <span class="warning">{warning}</span> })}
        </span>
        {mark.map(|(shape, label)| view! { <span class="mark" role="img" aria-label=label><Icon shape /></span> })}
    }
}

/// What the last replay found otherwise than the test has it, for the person to accept.
fn offer(row: Memo<Row>) -> impl IntoView {
    let backend = backend();
    move || {
        let Row { at, result, .. } = row.get();
        let StepResult { healed, drift, effect, .. } = result.filter(StepResult::has_offer)?;
        let heal = healed.map(
            |heal| view! { <dt>"Before"</dt><dd><del>{heal.before}</del></dd><dt>"After"</dt><dd>{heal.after}</dd> },
        );
        let drift = drift.map(|drift| view! { <dt>"Drift"</dt><dd>{drift}</dd> });
        let effect = effect.map(|effect| view! { <dt>"This time"</dt><dd>{effect::in_words(&effect)}</dd> });
        Some(view! {
            <div class="heal guarded">
                <dl>{heal}{drift}{effect}</dl>
                <Button label="Accept" disabled=Signal::derive(move || backend.is_busy())
                    act=move || backend.send(request::AcceptHeal { at: Some(at) }) />
            </div>
        })
    }
}

/// For a step whose element was not found: the nearest ones, each of which repoints it and lets the run go on.
fn candidates(row: Memo<Row>) -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    move || {
        let Row { at, result, .. } = row.get();
        let found = Some(result?.candidates).filter(|found| !found.is_empty())?;
        let choice = move |(candidate, element): (usize, Element)| {
            let go_on = move |_| launcher.launch(RunOptions { from: Some(at), ..RunOptions::default() }, false);
            let label = format!("Use {} and go on", reenact_model::sentence::element(&element));
            view! {
                <li>
                    <Button label disabled=Signal::derive(move || backend.is_busy())
                        act=move || backend.request(request::Repoint { at, candidate }, go_on) />
                    <Button label="Show it in the page" icon=icon::TARGET class="bare"
                        act=move || backend.send(request::Highlight { tab_id: None, element: Box::new(element.clone()) }) />
                </li>
            }
        };
        Some(view! {
            <div class="heal candidates guarded">
                <p>"The nearest on the page:"</p>
                <ul class="facts">{found.into_iter().enumerate().map(choice).collect_view()}</ul>
            </div>
        })
    }
}

fn recording_hint() -> impl IntoView {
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
            <li node_ref=pager.item(at) class=move || row.with(row_class)>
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

#[component]
pub fn StepList() -> impl IntoView {
    let (backend, launcher) = (backend(), launcher());
    let (pager, selected, dragged) =
        (Pager::new(backend), RwSignal::new(None::<usize>), StoredValue::new(None::<usize>));
    provide_context(Picker::new());
    let (steps, cursor) = (backend.current(|current| current.steps), backend.current(|current| current.cursor));
    let is_replaying = Signal::derive(move || backend.state.get() == State::Replaying);
    let select = Callback::new(move |at: Option<usize>| {
        selected.try_set(at);
        at.into_iter().filter(|_| !pager.offset.is_disposed()).for_each(|at| pager.turn_to(at));
    });
    // While recording, where the recording is; else after the open step; else at the end.
    let insert_at = Signal::derive(move || {
        let end = steps.get().unwrap_or(0);
        selected.get().map(|at| at + 1).or(cursor.get().flatten()).unwrap_or(end).min(end)
    });
    let item = move |at: usize| {
        let (row, is_open) = (pager.row(at), Memo::new(move |_| selected.get() == Some(at) && !is_replaying.get()));
        let dropped = move |_| {
            if let Some(from) = dragged.try_update_value(Option::take).flatten().filter(|from| *from != at) {
                backend.request(request::Edit { edit: Edit::Move { from, to: at } }, move |_| _ = select.try_run(None));
            }
        };
        view! {
            <li node_ref=pager.item(at) class=move || row.with(row_class) on:dragover=|event| event.prevent_default()
                on:drop=dropped>
                <button type="button" class="row" draggable="true" aria-expanded=move || is_open.get().to_string()
                    on:dragstart=move |_| dragged.set_value(Some(at))
                    on:click=move |_| selected.set((!is_open.get()).then_some(at))>
                    {move || summary(row.get())}
                </button>
                {offer(row)}{candidates(row)}
                {move || is_open.get().then(|| view! { <StepEditor at select /> })}
            </li>
        }
    };
    let unable = move |able: Memo<Option<bool>>| Signal::derive(move || able.get() != Some(true) || is_replaying.get());
    view! {
        <div class="toolbar">
            <Button label="Undo" icon=icon::UNDO class="bare"
                disabled=unable(backend.current(|current| current.can_undo)) act=move || backend.send(request::Undo { edit: None }) />
            <Button label="Redo" icon=icon::REDO class="bare"
                disabled=unable(backend.current(|current| current.can_redo)) act=move || backend.send(request::Redo) />
            <span class="spacer" />
            <Switch label="Slow motion" on=launcher.slow commit=move |on| launcher.slow.set(on) />
        </div>
        <ol class="steps" aria-label="Steps"><For each=move || pager.numbers() key=|at| *at children=item /></ol>
        {pager.controls()}
        {recording_hint()}
        <PickBanner />
        <Inserter at=insert_at disabled=is_replaying select />
    }
}
