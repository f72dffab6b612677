//! Adding steps and assertions by pointing at the page.

use super::fields::ASSERTIONS;
use crate::backend::{Backend, backend, call};
use crate::widgets::focus::asks;
use crate::widgets::{Button, Field, choice, icon, sentence};
use leptos::prelude::*;
use leptos::task::spawn_local;
use reenact_api::reply::{Done, Pointed};
use reenact_api::request::{self, Request};
use reenact_model::edit::Edit;
use reenact_model::step::{Assertion, AssertionType, Choice, Click, Scalar, Typing};
use reenact_model::variable::escape;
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
        self.waiting.update(|waiting| *waiting += 1);
        spawn_local(async move {
            let reply = call(request::Pick { tab_id: None }).await;
            let still_here = self.waiting.try_update(|waiting| *waiting -= 1).is_some();
            match reply {
                Ok(Pointed { picked }) => picked.filter(|_| still_here).map_or((), then),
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

/// What an assertion of this kind would expect of the element as it is now.
fn as_it_is(kind: AssertionType, picked: &Picked) -> Option<String> {
    Some(match kind {
        AssertionType::Contains | AssertionType::Equals => escape(&picked.text),
        AssertionType::Value => escape(picked.value.as_deref().unwrap_or_default()),
        AssertionType::Checked => picked.checked.unwrap_or(true).to_string(),
        AssertionType::Enabled => picked.enabled.to_string(),
        AssertionType::Count => picked.count.to_string(),
        AssertionType::Url => escape(&picked.address),
        AssertionType::Title => escape(&picked.title),
        AssertionType::Visible | AssertionType::Hidden => return None,
    })
}

fn assertion(kind: AssertionType, expected: Option<String>, picked: Picked) -> Step {
    let typed = |text: String| match (kind, text.parse::<bool>(), text.parse::<u32>()) {
        (AssertionType::Checked | AssertionType::Enabled, Ok(state), _) => Scalar::Flag(state),
        (AssertionType::Count, _, Ok(count)) => Scalar::Number(count.into()),
        _ => Scalar::Text(text),
    };
    let action = Action::Assert(Assertion { kind, expected: expected.map(typed) });
    match kind {
        AssertionType::Url | AssertionType::Title => Step::new(action),
        AssertionType::Count => Step::on(action, picked.group),
        AssertionType::Contains | AssertionType::Equals => Step::on(action, picked.holder),
        _ => Step::on(action, picked.element),
    }
}

#[component]
fn AssertionForm(picked: Picked, #[prop(into)] finish: Callback<(Option<Step>,)>) -> impl IntoView {
    let likely = match &picked {
        Picked { checked: Some(_), .. } => AssertionType::Checked,
        Picked { value: Some(_), .. } => AssertionType::Value,
        Picked { text, .. } if !text.is_empty() => AssertionType::Contains,
        _ => AssertionType::Visible,
    };
    let (kind, expected) = (RwSignal::new(likely), RwSignal::new(as_it_is(likely, &picked)));
    let (name, picked) = (reenact_model::sentence::element(&picked.element), StoredValue::new(picked));
    let choose = move |new| {
        expected.set(picked.with_value(|picked| as_it_is(new, picked)));
        kind.set(new);
    };
    let expectation = move || match kind.get() {
        AssertionType::Visible | AssertionType::Hidden => ().into_any(),
        AssertionType::Checked | AssertionType::Enabled => {
            let holds = move || expected.get().is_none_or(|state| state == "true");
            let commit = move |state: bool| expected.set(Some(state.to_string()));
            choice("Expected", vec![(true, "yes"), (false, "no")], holds, commit)
        }
        _ => view! {
            <Field label="Expected" value=expected.get_untracked().unwrap_or_default()
                commit=move |text| expected.set(Some(text)) />
        }
        .into_any(),
    };
    view! {
        <section class="card" aria-label="New assertion" use:asks>
            <p class="sentence">"About "{sentence(name)}</p>
            {choice("Check that", ASSERTIONS.into(), move || kind.get(), choose)}
            {expectation}
            <div class="buttons">
                <Button label="Add" class="primary"
                    act=move || finish.run((Some(assertion(kind.get(), expected.get(), picked.get_value())),)) />
                <Button label="Cancel" class="link" act=move || finish.run((None,)) />
            </div>
        </section>
    }
}

/// The steps that can be added by hand, each as it is before its fields are filled in.
fn blanks() -> [(&'static str, Action); 12] {
    [
        ("Click", Action::Click(Click::default())),
        ("Type", Action::Input { value: "text".into(), typing: Typing::Fill }),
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
    ]
}

#[component]
pub fn Inserter(at: Signal<usize>, disabled: Signal<bool>, select: Callback<Option<usize>>) -> impl IntoView {
    let (backend, picker) = (backend(), expect_context::<Picker>());
    let (kind, asserted) = (RwSignal::new(0), RwSignal::new(None::<Picked>));
    let insert = move |step: Step, open: bool| {
        let at = at.get_untracked();
        backend.request(request::Edit { edit: Edit::Insert { at, step: Box::new(step) } }, move |_| {
            _ = select.try_run(open.then_some(at))
        });
    };
    let add = move || match blanks().into_iter().nth(kind.get()) {
        Some((_, Action::Navigate)) => insert(Step::navigate("/".into()), true),
        Some((_, action)) if action.needs_element() => {
            picker.pick(move |picked| insert(Step::on(action, picked.element), true))
        }
        Some((_, action)) => insert(Step::new(action), true),
        None => {}
    };
    let finish = move |step: Option<Step>| {
        step.into_iter().for_each(|step| insert(step, false));
        asserted.set(None);
    };
    let kinds = blanks().into_iter().enumerate().map(|(at, (label, _))| (at, label)).collect();
    view! {
        {move || asserted.get().map(|picked| view! { <AssertionForm picked finish /> })}
        <div class="toolbar inserter">
            <Button label="Add assertion" icon=icon::TARGET disabled
                act=move || picker.pick(move |picked| asserted.set(Some(picked))) />
            {choice("Step to add", kinds, move || kind.get(), move |new| kind.set(new))}
            <Button label="Add step" icon=icon::PLUS disabled act=add />
        </div>
        <p class="hint">{move || format!("New steps go after step {}.", at.get())}</p>
        <super::keywords::Keywords at disabled select />
    }
}
