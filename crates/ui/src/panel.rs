//! The side panel: the editor, and the library.

use crate::agents::Agents;
use crate::agents::chat::Chat;
use crate::backend::backend;
use crate::details::DetailsForm;
use crate::export::Script;
use crate::library::{self, Library};
use crate::metadata::Proposed;
use crate::popup::Welcome;
use crate::replay::{Outcome, Questionnaire};
use crate::scan::Scan;
use crate::steps::StepList;
use crate::transport::Transport;
use crate::widgets::{Button, Masthead, Messages, icon};
use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Steps,
    Details,
    Export,
    Scan,
    Library,
    Agent,
}

#[component]
pub fn Panel() -> impl IntoView {
    let backend = backend();
    let section = RwSignal::new(Section::Steps);
    let (id, title) = (
        backend.current(|current| current.details.id.clone()),
        backend.current(|current| current.details.title.clone()),
    );
    // Another test starts with nothing selected; the library does not care which test is open.
    let shown = Memo::new(move |_| {
        (
            section.get(),
            id.get().filter(|_| !matches!(section.get(), Section::Scan | Section::Library | Section::Agent)),
        )
    });
    let link = move |(to, label): (Section, &'static str)| {
        view! {
            <button type="button" aria-current=move || (section.get() == to).then_some("page")
                on:click=move |_| section.set(to)>
                {label}
            </button>
        }
    };
    let content = move || match shown.get() {
        (Section::Library, _) => view! { <Library opened=move || section.set(Section::Steps) /> }.into_any(),
        (Section::Scan, _) => Scan().into_any(),
        (Section::Agent, _) => Chat().into_any(),
        (_, None) => Welcome().into_any(),
        (Section::Steps, _) => StepList().into_any(),
        (Section::Details, _) => DetailsForm().into_any(),
        (Section::Export, _) => Script().into_any(),
    };
    let has_broker = backend.about(|info| info.mqtt != reenact_api::reply::ConnectionState::Off);
    let sections = [
        (Section::Steps, "Steps"),
        (Section::Details, "Details"),
        (Section::Export, "Export"),
        (Section::Scan, "Scan"),
        (Section::Library, "Library"),
    ];
    view! {
        <Masthead />
        <main>
            <Transport stepwise=true />
            <Agents />
            <Questionnaire />
            <Outcome />
            <Proposed />
            {move || title.get().map(|title| view! {
                <div class="heading">
                    <h2>{title}</h2>
                    <Button label="Save test file" icon=icon::SAVE class="link" act=move || library::save(backend, None) />
                </div>
            })}
            <nav class="sections" aria-label="Sections">
                {sections.map(link)}{move || has_broker.get().then(|| link((Section::Agent, "Agent")))}
            </nav>
            {content}
            <Messages />
        </main>
    }
}
