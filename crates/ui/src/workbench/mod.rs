//! The workbench: all tests in a table, to sort, filter, run and act on, with each one's last runs.

mod bin;
mod bulk;
mod details;
mod files;
mod lines;
mod running;
mod table;
mod tidy;
mod trace;

use crate::folder::{FolderControls, FolderProblems, LinkFolder};
use leptos::prelude::*;
use lines::{Bench, Filter};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Menu, Messages, choice, icon};
use reenact_widgets::pages::{self, Masthead};
use reenact_widgets::repair::Repair;

#[component]
fn Empty() -> impl IntoView {
    let is_linked = backend().about(|info| info.folder.is_some());
    view! {
        <section class="empty">
            <h2>"No tests yet"</h2>
            <p>"Open your app in a tab, click Reenact in the toolbar, and click "<strong>"Record"</strong>"."</p>
            {move || match is_linked.get() {
                true => view! { <p>"Each recording is saved as a file in the linked folder."</p> }.into_any(),
                false => view! {
                    <p>"If your team keeps its tests in git, link that folder. Its files are then the library."</p>
                    <div class="buttons"><LinkFolder /></div>
                }
                .into_any(),
            }}
        </section>
    }
}

#[component]
fn Tests() -> impl IntoView {
    let bench = expect_context::<Bench>();
    view! {
        <div class="filters">
            <input type="search" aria-label="Search tests" placeholder="Search titles, tags, types, sites and files"
                prop:value=bench.query.get_untracked() on:input=move |event| bench.query.set(event_target_value(&event)) />
            {choice("Show", Filter::ALL.into(), move || bench.filter.get(), move |filter| bench.filter.set(filter))}
            <running::RunButton />
        </div>
        <running::Questions />
        <running::Progress />
        <bulk::Bulk />
        <table::Table />
        <tidy::Tidy />
    }
}

#[component]
pub fn Workbench() -> impl IntoView {
    let bench = Bench::new();
    provide_context(bench);
    provide_context(running::Runner::new());
    pages::follow_folder();
    let is_empty = Memo::new(move |_| bench.all.with(|all| all.as_ref().map(|all| all.is_empty())));
    view! {
        <Masthead title="Workbench">
            <FolderControls />
            <files::OpenFile />
            <Menu label="More" icon=icon::MORE class="bare"><files::Backups /></Menu>
        </Masthead>
        <main class="split" class:with-details=move || bench.opened.with(Option::is_some)>
            <div class="list">
                <FolderProblems />
                {move || is_empty.get().map(|is_empty| if is_empty { Empty().into_any() } else { Tests().into_any() })}
                <bin::Bin />
            </div>
            {move || bench.opened.get().map(|id| view! { <details::TestDetails id /> })}
        </main>
        <footer class="floating"><Repair /><Messages /></footer>
    }
}
