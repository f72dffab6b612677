//! Choosing among a step's locators, seeing its element, and picking another.

use super::assertions::element_for;
use super::editor::Draft;
use super::picker::Picker;
use leptos::prelude::*;
use reenact_api::request;
use reenact_model::locator::{Element, Locator};
use reenact_model::sentence;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Field, icon};

#[component]
pub fn Locators(draft: Draft) -> impl IntoView {
    let (backend, picker) = (backend(), expect_context::<Picker>());
    let element = Memo::new(move |_| draft.step.with(|step| step.as_ref()?.element()).unwrap_or_default());
    let highlight =
        move |element: Element| backend.send(request::Highlight { tab_id: None, element: Box::new(element) });
    let pick_again = move || {
        picker.pick(move |picked| {
            if draft.step.try_get_untracked().is_none() {
                backend.complain("The step was closed meanwhile, so it has not been changed.");
            }
            draft.change(|step| step.set_element(element_for(&step.action, picked)));
        });
    };
    let option = move |(at, locator): (usize, Locator)| {
        let prefer = move |_| {
            draft.change(|step| step.target.iter_mut().for_each(|target| target.locators[..=at].rotate_right(1)))
        };
        let alone = locator.clone();
        let show = move || {
            let mut element = element.get_untracked();
            (element.target.locators, element.target.fingerprint) = (vec![alone.clone()], None);
            highlight(element);
        };
        let text = sentence::locator(&locator);
        view! {
            <div class="locator">
                <label>
                    <input type="radio" name="locator" prop:checked=at == 0 on:change=prefer />
                    <code>{text.clone()}</code>
                    {locator.is_fragile().then(|| view! { <span class="tag">"fragile"</span> })}
                </label>
                <Button label=format!("Show {text}") icon=icon::EYE class="bare" act=show />
            </div>
        }
    };
    let list = move || match element.get() {
        Element { path, target } if target.locators.is_empty() => {
            view! { <Field label="XPath" value=path commit=move |path| draft.change(|step| step.path = Some(path)) /> }
                .into_any()
        }
        Element { target, .. } => target.locators.into_iter().enumerate().map(option).collect_view().into_any(),
    };
    let found_by = move || element.with(|own| own.target.locators.first().map_or(own.path.clone(), sentence::locator));
    view! {
        <div class="element">
            <details>
                <summary>"Find it by "<code>{found_by}</code></summary>
                <div class="form" role="group" aria-label="Locators">{list}</div>
            </details>
            <Button label="Highlight" icon=icon::EYE class="bare" act=move || highlight(element.get()) />
            <Button label="Pick again" icon=icon::TARGET class="bare" act=pick_again />
        </div>
    }
}
