//! The toolbar popup: record, see the steps, take the script.

use crate::agents::Agents;
use crate::backend::backend;
use crate::export::Script;
use crate::metadata::Proposed;
use crate::replay::{Outcome, Questionnaire};
use crate::steps::StepDigest;
use crate::transport::Transport;
use crate::widgets::{Button, Masthead, Messages, icon};
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_model::text::count;

#[component]
pub fn Welcome() -> impl IntoView {
    view! {
        <section class="empty">
            <h2>"Turn what you do into a test"</h2>
            <ol>
                <li>"Open your app in this tab and click "<strong>"Record"</strong>"."</li>
                <li>"Use the app as you always do."</li>
                <li>"Click "<strong>"Stop"</strong>", then replay the test or take the script."</li>
            </ol>
        </section>
    }
}

#[component]
pub fn Popup() -> impl IntoView {
    let backend = backend();
    let heading = backend.current(|current| (current.details.title.clone(), current.steps));
    let has_test = Memo::new(move |_| backend.is_ready().then(|| heading.with(Option::is_some)));
    let idle = Memo::new(move |_| !backend.is_busy());
    let open_panel = move || {
        let opened = reenact_chrome::side_panel::open();
        spawn_local(async move {
            match opened.await {
                Ok(()) => _ = window().close(),
                Err(failure) => backend.complain(format!("The side panel did not open: {failure}")),
            }
        });
    };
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
        <Masthead><Button label="Edit and library" icon=icon::PANEL class="link" act=open_panel /></Masthead>
        <main>
            <Transport />
            <Messages />
            <Agents />
            <Questionnaire />
            <Outcome />
            {move || has_test.get().map(|has_test| if has_test { test().into_any() } else { Welcome().into_any() })}
        </main>
    }
}
