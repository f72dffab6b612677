//! The current test's title, type, metadata and variables.

use super::conditions::Conditions;
use super::type_settings::TypeSettings;
use crate::secrets::SecretBox;
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::edit::Edit;
use reenact_model::test::{Details, TestType, Viewport};
use reenact_model::variable::Variable;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Field, choice, filled, icon, split_tags};

#[component]
pub fn DetailsForm() -> impl IntoView {
    let backend = backend();
    let (details, send) = backend.editable(backend.current(|current| current.details.clone()));
    let change = move |apply: &dyn Fn(&mut Details)| {
        if let Some(mut details) = details.get_untracked() {
            apply(&mut details);
            send.run((
                Some(details.clone()),
                request::Edit { edit: Edit::Details { details: Box::new(details) }, within: None }.into(),
            ));
        }
    };
    let field = move |label: &'static str,
                      hint,
                      read: fn(&Details) -> Option<String>,
                      write: fn(&mut Details, String)| {
        let value = Signal::derive(move || details.with(|details| details.as_ref().and_then(read)).unwrap_or_default());
        view! { <Field label hint value commit=move |text: String| change(&|details| write(details, text.clone())) /> }
    };
    let refused = Trigger::new();
    let size = Signal::derive(move || {
        refused.track();
        details
            .get()
            .and_then(|details| details.viewport)
            .map(|size| format!("{} x {}", size.width, size.height))
            .unwrap_or_default()
    });
    let resize = move |text: String| {
        let numbers: Vec<_> = text.split(['x', 'X', '×', ',']).map(|number| number.trim().parse::<u32>()).collect();
        match numbers.as_slice() {
            [Ok(width @ 100..=10_000), Ok(height @ 100..=10_000)] => {
                change(&|details| details.viewport = Some(Viewport { width: *width, height: *height }))
            }
            _ if text.trim().is_empty() => change(&|details| details.viewport = None),
            _ => {
                backend.complain("Write the viewport like 1280 x 720, each from 100 to 10000.");
                refused.notify();
            }
        }
    };
    let variables = backend.current(|current| current.details.variables.clone());
    let slots = backend.current(|current| (current.details.id.clone(), current.secrets.clone()));
    let variable = move |(name, variable): (String, Variable)| {
        let name = StoredValue::new(name);
        let value = Signal::derive(move || {
            let own = details.with(|details| details.as_ref()?.variables.get(&name.get_value()).cloned());
            own.and_then(|own| if own.secret { own.origin } else { own.default }).unwrap_or_default()
        });
        let edit = move |text: String| {
            change(&|details| {
                let Some(variable) = details.variables.get_mut(&name.get_value()) else { return };
                if variable.secret {
                    variable.origin = filled(text.clone())
                } else {
                    variable.default = Some(text.clone()).filter(|text| !text.is_empty())
                }
            });
        };
        let (label, hint) = match variable.secret {
            true => (format!("{}: the site that it is typed on", name.get_value()), "that of the base URL"),
            false => (format!("{}: default value", name.get_value()), "asked for at each replay"),
        };
        // Drawn again only for another site, so that the box keeps the focus while its value is stored.
        let slot = move || {
            slots.get().and_then(|(id, all)| Some((id, all.into_iter().find(|slot| slot.name == name.get_value())?)))
        };
        let place = Memo::new(move |_| slot().map(|(_, slot)| slot.site));
        let secret_box = move || {
            place.get()?;
            let (id, slot_of) = untrack(slot)?;
            Some(view! { <SecretBox label=format!("{}: secret value", slot_of.name) ids=vec![id] slot_of /> })
        };
        view! {
            {secret_box}
            <div class="toolbar">
                <Field label hint value commit=edit />
                <Button label=format!("Forget {}", name.get_value()) icon=icon::BIN class="bare"
                    act=move || change(&|details| _ = details.variables.remove(&name.get_value())) />
            </div>
        }
    };
    let title = |details: &mut Details, text| details.title = filled(text).unwrap_or(Details::default().title);
    let kind = move || details.get().unwrap_or_default().test_type;
    let hint = "None yet. Open a step that types something, and turn its value into a variable or a secret.";
    let types = TestType::ALL.map(|kind| (kind, kind.name())).into();
    view! {
        <section class="form" aria-label="Details">
            {field("Title", "", |details| Some(details.title.clone()), title)}
            <div class="toolbar">
                {choice("Type", types, kind, move |kind| change(&|details| details.test_type = kind))}
                {field("Priority", "such as high or p1", |details| details.priority.clone(),
                    |details, text| details.priority = filled(text))}
            </div>
            {field("Tags", "separated by commas", |details| Some(details.tags.join(", ")),
                |details, text| details.tags = split_tags(&text))}
            {field("Intent", "what this test shows", |details| details.intent.clone(),
                |details, text| details.intent = filled(text))}
            <div class="buttons">
                <Button label="Propose metadata" act=move || backend.send(request::Classify { tab_id: None }) />
            </div>
            <TypeSettings details commit=Callback::new(move |new: Details| change(&|details| *details = new.clone())) />
            <Conditions details commit=Callback::new(move |new: Details| change(&|details| *details = new.clone())) />
            <h3>"Recording"</h3>
            {field("Created by", "", |details| details.created_by.clone(),
                |details, text| details.created_by = filled(text))}
            {field("Base URL", "http://localhost:8000", |details| details.base_url.clone(),
                |details, text| details.base_url = filled(text))}
            <Field label="Viewport" hint="the window's own size" value=size commit=resize />
            <h3>"Variables"</h3>
            {move || match variables.get().unwrap_or_default() {
                none if none.is_empty() => view! { <p class="hint">{hint}</p> }.into_any(),
                all => view! { <div class="form guarded">{all.into_iter().map(variable).collect_view()}</div> }.into_any(),
            }}
        </section>
    }
}
