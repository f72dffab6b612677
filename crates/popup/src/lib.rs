//! The toolbar popup: record, see the steps, take the script.

use leptos::prelude::*;
use reenact_model::text::count;
use reenact_widgets::agents::Agents;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Messages, icon};
use reenact_widgets::export::Script;
use reenact_widgets::metadata::Proposed;
use reenact_widgets::outcome::Outcome;
use reenact_widgets::pages::{self, Masthead, Welcome};
use reenact_widgets::repair::Repair;
use reenact_widgets::replay::Questionnaire;
use reenact_widgets::steps::StepDigest;
use reenact_widgets::transport::Transport;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start() {
    pages::mount(|| Popup().into_any());
}

#[component]
fn Popup() -> impl IntoView {
    let backend = backend();
    let heading = backend.current(|current| (current.details.title.clone(), current.steps));
    let has_test = Memo::new(move |_| backend.is_ready().then(|| heading.with(Option::is_some)));
    let idle = Memo::new(move |_| !backend.is_busy());
    let test = move || {
        view! {
            <div class="heading">
                <h2>{move || heading.get().map(|(title, _)| title)}</h2>
                <span>{move || heading.get().map(|(_, steps)| count(steps, "step"))}</span>
            </div>
            <StepDigest />
            <Proposed />
            {move || idle.get().then(Script)}
        }
    };
    view! {
        <Masthead title="Reenact">
            <Button label="Side panel" icon=icon::PANEL class="link"
                act=move || pages::open_panel(backend, || _ = window().close()) />
            <Button label="Workbench" icon=icon::TABLE class="link" act=move || pages::open_workbench(backend) />
        </Masthead>
        <main>
            <Transport />
            <Messages />
            <Agents />
            <Questionnaire />
            <Outcome />
            <Repair />
            {move || has_test.get().map(|has_test| if has_test { test().into_any() } else { Welcome().into_any() })}
        </main>
    }
}
