//! The one form for proposed metadata, whether the classifier or an agent proposes it.

use crate::backend::backend;
use crate::controls::{Button, Field, Form, choice, filled, sentence, split_tags};
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::classification::Classification;
use reenact_model::test::{ClosingAssertion, TestType};

#[component]
pub fn MetadataForm(proposed: Classification, #[prop(into)] changed: Callback<(Classification,)>) -> impl IntoView {
    let value = RwSignal::new(proposed.clone());
    let change = move |apply: &dyn Fn(&mut Classification)| {
        value.update(apply);
        changed.run((value.get_untracked(),));
    };
    let field = move |label: &'static str, value: String, write: fn(&mut Classification, String)| {
        view! { <Field label value commit=move |text: String| change(&|all| write(all, text.clone())) /> }
    };
    let Classification { title, test_type, tags, priority, intent, assertions, reasons, .. } = proposed;
    let offered = StoredValue::new(assertions.clone());
    let assertion = move |own: ClosingAssertion| {
        let words = sentence(reenact_model::sentence::step_in_full(&own.as_step()));
        let keep = move |event| {
            let on = event_target_checked(&event);
            change(&|all| {
                let is_kept =
                    |other: &ClosingAssertion| if *other == own { on } else { all.assertions.contains(other) };
                all.assertions = offered.get_value().into_iter().filter(is_kept).collect();
            });
        };
        view! { <label class="switch"><input type="checkbox" checked on:change=keep /><span class="sentence">{words}</span></label> }
    };
    let unchanged = test_type.is_none().then_some((None, "as it is"));
    let types = unchanged.into_iter().chain(TestType::ALL.map(|kind| (Some(kind), kind.name()))).collect();
    view! {
        {title.map(|title| field("Title", title, |all, text| all.title = filled(text)))}
        <div class="toolbar">
            {choice("Type", types, move || value.with(|all| all.test_type), move |kind| change(&|all| all.test_type = kind))}
            {field("Priority", priority.unwrap_or_default(), |all, text| all.priority = filled(text))}
            {field("Tags", tags.join(", "), |all, text| all.tags = split_tags(&text))}
        </div>
        {field("Intent", intent.unwrap_or_default(), |all, text| all.intent = filled(text))}
        {(!assertions.is_empty()).then(|| view! {
            <fieldset><legend>"Assertions at the end"</legend>{assertions.into_iter().map(assertion).collect_view()}</fieldset>
        })}
        {(!reasons.is_empty()).then(|| view! {
            <ul class="reasons" aria-label="Reasons">{reasons.into_iter().map(|reason| view! { <li>{reason}</li> }).collect_view()}</ul>
        })}
    }
}

/// What the classifier proposes for the current test.
#[component]
pub fn Proposed() -> impl IntoView {
    let backend = backend();
    let proposed = backend.current(|current| current.proposed.clone());
    let card = move |proposed: Classification| {
        let edited = StoredValue::new(proposed.clone());
        let adopt = move |classification| backend.send(request::Adopt { classification });
        let kind = proposed.test_type.unwrap_or_default().name();
        let sure = format!(", {:.0}% sure", proposed.confidence.unwrap_or(0.0) * 100.0);
        view! {
            <section class="proposed" aria-label="Proposed metadata">
                <details>
                    <summary>"Proposed: "<strong>{kind}" test"</strong>{sure}</summary>
                    <Form>
                        <MetadataForm proposed changed=move |all| edited.set_value(all) />
                        <div class="buttons">
                            <Button label="Apply" class="primary" submits=true act=move || adopt(Some(Box::new(edited.get_value()))) />
                            <Button label="No, thanks" class="link" act=move || adopt(None) />
                        </div>
                    </Form>
                </details>
            </section>
        }
    };
    move || proposed.get().flatten().filter(|_| !backend.is_busy()).map(card)
}
