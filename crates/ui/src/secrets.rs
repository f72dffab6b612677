//! The boxes in which the person gives the value of a secret, which can always be given again.

use leptos::prelude::*;
use reenact_api::library::Summary;
use reenact_api::request;
use reenact_model::test::SecretSlot;
use reenact_model::text::count;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Field, Switch, secret_hint};
use std::collections::BTreeMap;

/// Sends what is typed to the background at once, for just these tests on the slot's site.
#[component]
pub fn SecretBox(label: String, ids: Vec<String>, slot_of: SecretSlot) -> impl IntoView {
    let backend = backend();
    let SecretSlot { name, site, has_value } = slot_of;
    let commit = move |text: String| {
        let value = Some(text).filter(|text| !text.is_empty());
        let request = request::SetSecret { ids: ids.clone(), name: name.clone(), site: site.clone(), value };
        backend.request(request, |_| {});
    };
    view! { <Field label kind="password" hint=secret_hint(has_value) value=String::new() commit /> }
}

/// The tests of a suite that type a secret of one name on one site.
#[derive(Clone, PartialEq)]
pub struct SecretGroup {
    pub name: String,
    pub site: Option<String>,
    /// Each test's id and title, and whether it has a value.
    tests: Vec<(String, String, bool)>,
}

impl SecretGroup {
    pub fn has_all_values(&self) -> bool {
        self.tests.iter().all(|(.., has_value)| *has_value)
    }
}

pub fn groups<'a>(tests: impl Iterator<Item = (&'a Summary, &'a Vec<SecretSlot>)>) -> Vec<SecretGroup> {
    let mut by_site = BTreeMap::<_, Vec<_>>::new();
    for (test, slots) in tests {
        for slot in slots {
            let member = (test.id.clone(), test.title.clone(), slot.has_value);
            by_site.entry((slot.site.clone(), slot.name.clone())).or_default().push(member);
        }
    }
    by_site.into_iter().map(|((site, name), tests)| SecretGroup { name, site, tests }).collect()
}

/// A box for each test, or one for them all if the person says that they share the value.
#[component]
pub fn SuiteSecret(group: SecretGroup) -> impl IntoView {
    let SecretGroup { name, site, tests } = group;
    let is_shared = RwSignal::new(false);
    let legend = site.as_ref().map_or(name.clone(), |site| format!("{name} on {site}"));
    let all = count(tests.len(), "test");
    let switch = (tests.len() > 1 && site.is_some()).then(|| {
        view! { <Switch label=format!("One value for these {all}") on=is_shared commit=move |on| is_shared.set(on) /> }
    });
    let boxes = move || {
        let slot = |has_value| SecretSlot { name: name.clone(), site: site.clone(), has_value };
        if is_shared.get() {
            let ids = tests.iter().map(|(id, ..)| id.clone()).collect();
            let slot_of = slot(tests.iter().all(|(.., has_value)| *has_value));
            return view! { <SecretBox label=format!("{name} for these {all}") ids slot_of /> }.into_any();
        }
        let own = |(id, title, has_value): &(String, String, bool)| {
            view! { <SecretBox label=format!("{name} for {title}") ids=vec![id.clone()] slot_of=slot(*has_value) /> }
        };
        tests.iter().map(own).collect_view().into_any()
    };
    view! { <fieldset><legend>{legend}</legend>{switch}{boxes}</fieldset> }
}
