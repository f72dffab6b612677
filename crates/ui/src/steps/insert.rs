//! Adding steps and assertions by pointing at the page.

use super::assertions::{AssertionForm, Subject};
use crate::backend::{Backend, backend, call};
use crate::widgets::{Button, choice, icon};
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::library::Summary;
use reenact_api::reply::{Done, Pointed};
use reenact_api::request::{self, Request};
use reenact_model::edit::Edit;
use reenact_model::place::{List, Place};
use reenact_model::step::{AssertionType, Call, Choice, Click, Script, Source, Store, Typing};
use reenact_model::{Action, Step};
use reenact_protocol::page::Picked;

#[derive(Clone, Copy)]
pub struct Picker {
    backend: Backend,
    /// How many picks are waiting. A new one cancels the last, whose reply comes afterwards.
    waiting: RwSignal<u32>,
}

impl Picker {
    pub fn new() -> Self {
        let picker = Self { backend: backend(), waiting: RwSignal::new(0) };
        // Or the page would swallow the next click for an answer that no one takes.
        let cancel = || drop(reenact_chrome::runtime::send_message::<Done>(&Request::CancelPick));
        let leaving = window_event_listener(leptos::ev::pagehide, move |_| cancel());
        on_cleanup(move || {
            leaving.remove();
            cancel();
        });
        picker
    }

    pub fn pick(self, then: impl FnOnce(Picked) + 'static) {
        self.pick_subject(|subject| then(subject.picked));
    }

    fn pick_subject(self, then: impl FnOnce(Subject) + 'static) {
        self.waiting.update(|waiting| *waiting += 1);
        spawn_local(async move {
            let reply = call(request::Pick { tab_id: None }).await;
            let still_here = self.waiting.try_update(|waiting| *waiting -= 1).is_some();
            match reply {
                Ok(Pointed { picked, known }) => {
                    picked.filter(|_| still_here).map_or((), |picked| then(Subject { picked, known }))
                }
                Err(error) => self.backend.complain(error.message),
            }
        });
    }
}

#[component]
pub fn PickBanner() -> impl IntoView {
    let Picker { backend, waiting } = expect_context();
    move || {
        (waiting.get() > 0).then(|| {
            view! {
                <div class="message picking" role="status">
                    <p>"Click an element in the page, or focus it or select its text and press Enter. Esc cancels."</p>
                    <Button label="Cancel" class="link" act=move || backend.send(request::CancelPick) />
                </div>
            }
        })
    }
}

/// The steps that can be added by hand, each as it is before its fields are filled in.
fn blanks() -> [(&'static str, Action); 18] {
    let store = |from| Action::Store(Box::new(Store { name: "VALUE".into(), from: Some(from), ..Store::default() }));
    [
        ("Click", Action::Click(Click::default())),
        ("Type", Action::input("text".into(), Typing::Fill)),
        ("Select an option", Action::select(Choice::One(String::new()))),
        ("Check a box", Action::Check { value: true }),
        ("Hover", Action::Hover),
        ("Press a key", Action::Press { value: "Enter".into() }),
        ("Wait for an element", Action::Wait { ms: None }),
        ("Wait some time", Action::Wait { ms: Some(1000) }),
        ("Open an address", Action::Navigate),
        ("Go back", Action::Back),
        ("Go forward", Action::Forward),
        ("Reload", Action::Reload),
        ("Store from an element", store(Source::Text)),
        ("Store from the address", store(Source::Url)),
        ("Check a download", Action::assert(AssertionType::Download, None)),
        ("Send a request", Action::Request(Box::default())),
        ("Mock a request", Action::Mock(Box::default())),
        ("Run a script", Action::Script(Box::new(Script { value: "return document.title".into(), name: None }))),
    ]
}

/// A button for each shared flow in the library.
#[component]
fn Flows(disabled: Signal<bool>, insert: Callback<Step>) -> impl IntoView {
    let backend = backend();
    let (listing, own) = (backend.live(|| Some(request::Flows)), backend.current(|current| current.details.id.clone()));
    let button = move |Summary { id, title, .. }| {
        let call = Step::new(Action::Call(Box::new(Call { test: id, ..Call::default() })));
        view! { <Button label=format!("Call {title}") icon=icon::PLUS disabled act=move || insert.run(call.clone()) /> }
    };
    move || {
        let others: Vec<_> =
            listing.get()?.tests.into_iter().filter(|flow| Some(&flow.id) != own.get().as_ref()).collect();
        (!others.is_empty()).then(|| view! { <div class="buttons" role="group" aria-label="Shared flows">{others.into_iter().map(button).collect_view()}</div> })
    }
}

fn where_steps_go(place: &Place) -> String {
    match (place.at().checked_sub(1), place.list()) {
        (_, List::Steps) => format!("New steps go after step {}.", place.at()),
        (Some(before), _) => {
            format!("New steps go after {}.", reenact_model::text::lower_first(&place.sibling(before).to_string()))
        }
        (None, _) => format!("The next new step is {}.", reenact_model::text::lower_first(&place.to_string())),
    }
}

#[component]
pub fn Inserter(at: Signal<Place>, disabled: Signal<bool>, select: Callback<Option<Place>>) -> impl IntoView {
    let (backend, picker) = (backend(), expect_context::<Picker>());
    let (kind, asserted) = (RwSignal::new(0), RwSignal::new(None::<Subject>));
    let insert = move |step: Step, open: bool| {
        let place = at.get_untracked();
        let request =
            request::Edit { edit: Edit::Insert { at: place.at(), step: Box::new(step) }, within: Some(place.clone()) };
        backend.request(request, move |_| _ = select.try_run(open.then_some(place)));
    };
    let add = move || match blanks().into_iter().nth(kind.get()) {
        Some((_, action)) if action.has_address() => insert(Step { path: Some("/".into()), ..Step::new(action) }, true),
        Some((_, action)) if action.needs_element() => picker.pick(move |picked| {
            // What is stored must not be what its element is found by.
            let element = if matches!(action, Action::Store(_)) { picked.holder } else { picked.element };
            insert(Step::on(action, element), true);
        }),
        Some((_, action)) => insert(Step::new(action), true),
        None => {}
    };
    let finish = move |step: Option<Step>| {
        step.into_iter().for_each(|step| insert(step, false));
        asserted.set(None);
    };
    let kinds = blanks().into_iter().enumerate().map(|(at, (label, _))| (at, label)).collect();
    view! {
        {move || asserted.get().map(|subject| view! { <AssertionForm subject finish /> })}
        <div class="toolbar inserter">
            <Button label="Add assertion" icon=icon::TARGET disabled
                act=move || picker.pick_subject(move |subject| asserted.set(Some(subject))) />
            {choice("Step to add", kinds, move || kind.get(), move |new| kind.set(new))}
            <Button label="Add step" icon=icon::PLUS disabled act=add />
        </div>
        <Flows disabled insert=Callback::new(move |step| insert(step, true)) />
        <p class="hint">{move || where_steps_go(&at.get())}</p>
        <super::keywords::Keywords at=Signal::derive(move || at.get().in_steps().unwrap_or(0))
            disabled=Signal::derive(move || disabled.get() || at.get().in_steps().is_none())
            select=Callback::new(move |at: Option<usize>| _ = select.try_run(at.map(Place::step))) />
    }
}
