//! The side panel, for the test at hand: one bar, one list that scrolls, and a dock for results and questions.

mod bar;
mod card_editor;
mod chat;
mod conditions;
mod details;
mod scan;
mod type_settings;

use crate::folder::FileNotice;
use crate::steps::{Editing, PickBanner, Picker, StepList, StepTools};
use leptos::prelude::*;
use reenact_api::reply::State;
use reenact_widgets::agents::Agents;
use reenact_widgets::agents::card::CardEditor;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Messages, icon};
use reenact_widgets::export::Script;
use reenact_widgets::outcome::Outcome;
use reenact_widgets::pages::{self, Welcome};
use reenact_widgets::repair::Repair;
use reenact_widgets::replay::Questionnaire;
use reenact_widgets::steps::SoughtStep;

#[derive(Clone, Copy, PartialEq)]
enum Screen {
    Steps,
    Details,
    Export,
    Scan,
    Agent,
}

impl Screen {
    fn title(self) -> &'static str {
        match self {
            Self::Steps => "Steps",
            Self::Details => "Details",
            Self::Export => "Export",
            Self::Scan => "Scan",
            Self::Agent => "Agent",
        }
    }
}

#[component]
pub fn Panel() -> impl IntoView {
    let (backend, screen) = (backend(), RwSignal::new(Screen::Steps));
    provide_context(CardEditor(card_editor::form));
    // Both outlast a visit to another screen.
    let picker = Picker::new();
    provide_context(picker);
    provide_context(Editing::new());
    pages::follow_folder();
    let (id, SoughtStep(sought)) = (backend.current(|current| current.details.id.clone()), expect_context());
    Effect::new(move || {
        if sought.with(Option::is_some)
            || (backend.state.get() == State::Recording && screen.get_untracked() != Screen::Agent)
        {
            screen.set(Screen::Steps);
        }
    });
    let shown =
        Memo::new(move |_| (screen.get(), id.get().filter(|_| !matches!(screen.get(), Screen::Scan | Screen::Agent))));
    let content = move || match shown.get() {
        (Screen::Scan, _) => scan::Scan().into_any(),
        (Screen::Agent, _) => chat::Chat().into_any(),
        (_, None) => Welcome().into_any(),
        (Screen::Steps, _) => ().into_any(),
        (Screen::Details, _) => details::DetailsForm().into_any(),
        (Screen::Export, _) => Script().into_any(),
    };
    let other = Memo::new(move |_| Some(screen.get()).filter(|screen| *screen != Screen::Steps));
    let way_back = move |other: Screen| {
        view! {
            <div class="line back">
                <Button label="Steps" icon=icon::LEFT class="link" act=move || screen.set(Screen::Steps) />
                <h2>{other.title()}</h2>
            </div>
        }
    };
    let has_steps = Memo::new(move |_| matches!(shown.get(), (Screen::Steps, Some(_))));
    // The open step must be there to take its pick, so the list is only hidden while one is awaited.
    let listed = Memo::new(move |_| id.get().filter(|_| has_steps.get() || picker.is_awaited()));
    let list = move || {
        listed
            .get()
            .map(|_| view! { <div class="step-list" hidden=move || !has_steps.get()><StepList /></div> }.into_any())
    };
    view! {
        <bar::Bar screen />
        <Agents only_when_needed=Signal::derive(move || screen.get() != Screen::Agent) />
        <main class:listing=has_steps>{move || other.get().map(way_back)}{content}{list}</main>
        <footer class="dock">
            <div class="notices">
                <FileNotice /><Questionnaire /><Outcome /><Repair /><PickBanner /><Messages />
            </div>
            {move || has_steps.get().then(StepTools)}
        </footer>
    }
}
