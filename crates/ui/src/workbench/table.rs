//! The table of tests.

use super::lines::{Bench, Column, Line, Outcome, ago};
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use reenact_model::history::Flakiness;
use reenact_model::run::Status;
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Icon, icon};

/// How many rows are drawn at first. Searching, sorting and selecting take in all.
const PAGE: usize = 50;

fn heading((column, title, class): (Column, &'static str, &'static str)) -> impl IntoView {
    let Bench { order, .. } = expect_context();
    let is_reversed =
        Memo::new(move |_| Some(order.get()).filter(|(by, _)| *by == column).map(|(_, is_reversed)| is_reversed));
    view! {
        <th scope="col" class=class aria-sort=move || is_reversed.get().map(|is_so| if is_so { "descending" } else { "ascending" })>
            <button type="button" on:click=move |_| order.set((column, is_reversed.get_untracked() == Some(false)))>
                {title}{move || is_reversed.get().map(|is_so| view! { <Icon shape=if is_so { icon::UP } else { icon::DOWN } /> })}
            </button>
        </th>
    }
}

fn remark(line: &Line, is_linked: bool) -> String {
    let (test, summary) = (&line.test, &line.test.summary);
    let kind = match (summary.shared, test.is_login) {
        (true, _) => "shared flow",
        (_, true) => "the project's login",
        _ => summary.test_type.name(),
    };
    let place = test.file.as_deref().or(is_linked.then_some("in this browser only")).map(|place| format!(" · {place}"));
    summary
        .problem
        .clone()
        .unwrap_or_else(|| format!("{} · {kind}{}", count(summary.steps, "step"), place.unwrap_or_default()))
}

fn flakiness(recent: &[Status], flakiness: Flakiness) -> impl IntoView + use<> {
    let failed = recent.iter().filter(|status| **status == Status::Failed).count();
    let label = format!("{failed} of the last {} failed", count(recent.len(), "run"));
    let dot = |status: &Status| view! { <i class=if *status == Status::Failed { "failed" } else { "passed" } /> };
    let dots: Vec<_> = recent.iter().map(dot).collect();
    let reason = format!("Unchanged, it failed {} of {}", flakiness.failures, count(flakiness.runs, "run"));
    view! {
        {(!dots.is_empty()).then(|| view! { <span class="dots" role="img" title=label.clone() aria-label=label>{dots}</span> })}
        {flakiness.is_flaky().then(|| view! { <span class="result changed" title=reason>"Flaky"</span> })}
    }
}

#[component]
fn Row(id: String, is_linked: Memo<bool>, anchor: StoredValue<Option<String>>) -> impl IntoView {
    let (bench, id) = (expect_context::<Bench>(), StoredValue::new(id));
    let line = Memo::new(move |_| bench.line(&id.read_value()));
    let outcome = Memo::new(move |_| {
        line.get().map_or(Outcome::NotRun, |line| line.result(bench.verdicts.read().get(line.id())))
    });
    let text = move |read: fn(&Line) -> String| move || line.get().map(|line| read(&line));
    let title = text(|line| line.test.summary.title.clone());
    let is_open = Memo::new(move |_| bench.opened.read().as_ref() == Some(&id.read_value()));
    let tick = move |event: MouseEvent| {
        let (on, shown, own) = (event_target_checked(&event), bench.shown.get_untracked(), id.get_value());
        let place = |id: &String| shown.iter().position(|other| other == id);
        let from = anchor.get_value().filter(|_| event.shift_key()).as_ref().and_then(place);
        let range =
            place(&own).map(|to| &shown[from.unwrap_or(to).min(to)..=from.unwrap_or(to).max(to)]).unwrap_or_default();
        bench.ticked.update(|ticked| {
            if on { ticked.extend(range.iter().cloned()) } else { ticked.retain(|id| !range.contains(id)) }
        });
        anchor.set_value(Some(own));
    };
    let tags = move || {
        line.get().map(|line| {
            line.test.summary.tags.iter().map(|tag| view! { <span>{tag.clone()}</span> }).collect::<Vec<_>>()
        })
    };
    let is_outdated =
        Memo::new(move |_| outcome.get() != Outcome::Running && line.get().is_some_and(|line| line.test.is_changed));
    view! {
        <tr class:current=is_open>
            <td class="tick">
                <input type="checkbox" aria-label=move || title().map(|title| format!("Select {title}"))
                    prop:checked=move || bench.ticked.read().contains(&*id.read_value()) on:click=tick />
            </td>
            <th scope="row" class="name">
                <button type="button" aria-expanded=move || is_open.get().to_string()
                    on:click=move |_| bench.opened.set((!is_open.get_untracked()).then(|| id.get_value()))>{title}</button>
                <span class="note">{move || line.get().map(|line| remark(&line, is_linked.get()))}</span>
            </th>
            <td class="site">{text(|line| line.site.clone())}</td>
            <td class="labels"><span class="tags">{tags}</span></td>
            <td class="last">
                <span class=move || outcome.get().shown().1 class:outdated=is_outdated>{move || outcome.get().shown().0}</span>
                {move || is_outdated.get().then(|| view! { <span class="note">"edited since"</span> })}
            </td>
            <td class="when">{move || Some(ago(line.get()?.test.last_run.as_ref()?.at, bench.now.get()))}</td>
            <td class="flakiness">{move || line.get().map(|line| flakiness(&line.test.recent, line.test.flakiness))}</td>
            <td class="fragile">{move || line.get().map(|line| line.test.fragile_steps).filter(|steps| *steps > 0)}</td>
        </tr>
    }
}

#[component]
pub fn Table() -> impl IntoView {
    let (bench, limit, anchor) = (expect_context::<Bench>(), RwSignal::new(PAGE), StoredValue::new(None));
    let is_linked = backend().about(|info| info.folder.is_some());
    Effect::new(move || bench.query.with(|_| limit.set(PAGE)));
    let total = Memo::new(move |_| bench.shown.with(Vec::len));
    let selected = Memo::new(move |_| bench.selected.with(Vec::len));
    let tick_all = move |event| {
        bench.ticked.set(bench.shown.get_untracked().into_iter().filter(|_| event_target_checked(&event)).collect())
    };
    let drawn = move || bench.shown.read().iter().take(limit.get()).cloned().collect::<Vec<_>>();
    let columns = [
        (Column::Title, "Test", "name"),
        (Column::Site, "Site", "site"),
        (Column::Tags, "Tags", "labels"),
        (Column::Result, "Last result", "last"),
        (Column::When, "When", "when"),
        (Column::Flakiness, "Flakiness", "flakiness"),
        (Column::Fragile, "Fragile steps", "fragile"),
    ];
    let footer = move || {
        match total.get() {
        0 => Some(view! { <p class="hint">"No test matches. Try fewer words, or show all tests."</p> }.into_any()),
        total if total > limit.get() => Some(
            view! { <div class="buttons"><Button label=format!("Show more of {total}") act=move || limit.update(|limit| *limit += 4 * PAGE) /></div> }
                .into_any(),
        ),
        _ => None,
    }
    };
    view! {
        <table class="tests" aria-label="Tests">
            <thead>
                <tr>
                    <td class="tick">
                        <input type="checkbox" aria-label="Select all" on:change=tick_all
                            prop:checked=move || { selected.get() > 0 && selected.get() == total.get() }
                            prop:indeterminate=move || (1..total.get()).contains(&selected.get()) />
                    </td>
                    {columns.map(heading)}
                </tr>
            </thead>
            <tbody>
                <For each=drawn key=String::clone
                    children=move |id| view! { <Row id is_linked anchor /> } />
            </tbody>
        </table>
        {footer}
    }
}
