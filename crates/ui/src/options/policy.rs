//! `execution_policy`, in plain words. What widens it most takes a consent of its own.

use crate::backend::backend;
use crate::widgets::focus::asks;
use crate::widgets::{Button, Field, Switch, choice};
use leptos::prelude::*;
use reenact_agent::policy::{ACTIONS, EVERY_ORIGIN, Mode, Policy, SENSITIVE};
use reenact_api::request;
use reenact_api::settings::Settings;
use reenact_model::test::TestType;
use serde_json::json;

const AUTOMATIC: &str = "In automatic mode, whoever can publish to the broker clicks and types in your shared tabs, \
    as you, \
    without asking. A page's text can talk an agent into things that you did not want.";
const EVERY_SITE: &str = "With *, every tab of this browser is shared. Whoever can publish to the broker reads your mail, \
    your bank and any other site that you are logged in to, without asking. It is meant for a profile with no logins.";

/// A change that waits for the person's yes.
#[derive(Clone, PartialEq)]
struct Consent {
    warning: String,
    yes: String,
    policy: Policy,
}

fn toggled<T: PartialEq>(list: &mut Vec<T>, item: T, on: bool) {
    list.retain(|other| *other != item);
    list.extend(on.then_some(item));
}

/// What the person must agree to for the step from one policy to another.
fn consent(before: &Policy, policy: Policy) -> Result<Policy, Box<Consent>> {
    let automatic = |policy: &Policy| TestType::ALL.iter().any(|kind| policy.mode_for(*kind) == Mode::Automatic);
    let freed =
        before.require_second_approval_for.iter().find(|kind| !policy.require_second_approval_for.contains(kind));
    let (warning, yes) = match freed.filter(|kind| SENSITIVE.contains(kind)).map(|kind| kind.name()) {
        Some(kind) => (
            format!(
                "A {kind} test can disturb or damage the system that it runs against. It would take one confirmation, \
                    or in automatic mode none."
            ),
            format!("Yes, treat {kind} tests like any other"),
        ),
        None if automatic(&policy) && !automatic(before) => {
            (AUTOMATIC.into(), "Yes, let agents act without asking".into())
        }
        None if policy.lists(EVERY_ORIGIN) && !before.lists(EVERY_ORIGIN) => {
            (EVERY_SITE.into(), "Yes, share every site".into())
        }
        None => return Ok(policy),
    };
    Err(Box::new(Consent { warning, yes, policy }))
}

#[component]
pub fn PolicySettings(settings: Memo<Option<Settings>>) -> impl IntoView {
    let backend = backend();
    let (stored, send) = backend.editable(Memo::new(move |_| settings.get().unwrap_or_default().execution_policy));
    let asked = RwSignal::new(None::<Box<Consent>>);
    // While a consent is open the controls show the change, and go back if it is refused.
    let policy = Memo::new(move |_| asked.get().map_or_else(|| stored.get(), |consent| consent.policy));
    let store = move |policy: Policy| {
        let mut fields = json!(policy);
        fields["unattended"] = policy.unattended.into();
        send.run((
            policy,
            request::Settings { settings: json!({ "execution_policy": fields }).as_object().cloned() }.into(),
        ));
    };
    let change = move |apply: &dyn Fn(&mut Policy)| {
        let mut changed = stored.get_untracked();
        apply(&mut changed);
        asked.set(consent(&stored.get_untracked(), changed).map(store).err());
    };
    let dialog = move |consent: Box<Consent>| {
        let Consent { warning, yes, policy } = *consent;
        let agree = move || {
            store(policy.clone());
            asked.set(None);
        };
        view! {
            <div class="message error consent" role="alertdialog" aria-label="Consent" use:asks>
                <p>{warning}</p>
                <div class="buttons"><Button label="Cancel" act=move || asked.set(None) /><Button label=yes
                    class="primary record" act=agree /></div>
            </div>
        }
    };
    let modes = vec![(Mode::Suggestion, "Ask me each time"), (Mode::Automatic, "Run it automatically")];
    let per_type = move |kind: TestType| {
        let modes =
            vec![(None, "As above"), (Some(Mode::Suggestion), "Ask me"), (Some(Mode::Automatic), "Automatically")];
        let set = move |mode: Option<Mode>| {
            change(&|policy| {
                _ = if let Some(mode) = mode {
                    policy.per_test_type.insert(kind, mode)
                } else {
                    policy.per_test_type.remove(&kind)
                }
            })
        };
        choice(kind.name(), modes, move || policy.get().per_test_type.get(&kind).copied(), set)
    };
    let twice = move |kind: TestType| {
        view! {
            <Switch label=kind.name()
                on=Signal::derive(move || policy.get().require_second_approval_for.contains(&kind))
                commit=move |on: bool| change(&|policy| toggled(&mut policy.require_second_approval_for, kind, on)) />
        }
    };
    let action = move |(name, label): (&'static str, &'static str)| {
        view! {
            <Switch label on=Signal::derive(move || policy.get().allows(name))
                commit=move |on: bool| change(&|policy| toggled(&mut policy.allowed_actions, name.to_owned(), on)) />
        }
    };
    let whole_number = move |text: String, apply: fn(&mut Policy, Option<u32>)| match text.trim() {
        "" => change(&|policy| apply(policy, None)),
        text => text.parse().map_or_else(
            |_| backend.complain("That must be a whole number."),
            |number| change(&|policy| apply(policy, Some(number))),
        ),
    };
    let rate = move || policy.get().rate_limit.actions_per_minute;
    let is_automatic = move || TestType::ALL.iter().any(|kind| stored.get().mode_for(*kind) == Mode::Automatic);
    let list = move |text: String| {
        change(&|policy| {
            policy.allowed_origins =
                text.split([',', ' ', '\n']).filter(|origin| !origin.is_empty()).map(str::to_owned).collect()
        })
    };
    view! {
        <section class="card">
            <h2>"What agents may do"</h2>
            {choice("When an agent wants to act in a shared tab", modes, move || policy.get().mode,
                move |mode| change(&|policy| policy.mode = mode))}
            {move || is_automatic().then(|| view! { <p class="message error" role="alert">{AUTOMATIC}</p> })}
            <Field label="Sites whose tabs are always shared: agents can read them, screenshots included"
                hint="http://localhost:8000, https://staging.example.com"
                value=Signal::derive(move || policy.get().allowed_origins.join(", ")) commit=list />
            {move || stored.get().lists(EVERY_ORIGIN).then(|| view! { <p class="message error" role="alert">{EVERY_SITE}</p> })}
            <fieldset>
                <legend>"What may run automatically. Anything else asks you first"</legend>
                <div class="grid">{ACTIONS.map(action)}</div>
            </fieldset>
            <div class="toolbar">
                <Field label="Automatic actions a minute" hint="no limit"
                    value=Signal::derive(move || rate().map(|limit| limit.to_string()).unwrap_or_default())
                    commit=move |text| whole_number(text, |policy, limit| policy.rate_limit.actions_per_minute =
                        limit) />
                <Field label="Sequences running at once"
                    value=Signal::derive(move || policy.get().max_concurrent.to_string())
                    commit=move |text| whole_number(text, |policy, most| policy.max_concurrent = most.unwrap_or(1)) />
            </div>
            <fieldset>
                <legend>"By type of test"</legend>
                <p class="hint">
                    "The type is only what the sender claims: an agent can call anything functional. Reenact raises it "
                    "only when a plan holds a chaos configuration or a load profile."
                </p>
                <div class="grid four">{TestType::ALL.map(per_type)}</div>
            </fieldset>
            <fieldset>
                <legend>"Always ask me twice for"</legend>
                <div class="grid four">{TestType::ALL.map(twice)}</div>
            </fieldset>
            <Switch label="No one attends this browser: refuse what would need asking"
                on=Signal::derive(move || policy.get().unattended)
                commit=move |on: bool| change(&|policy| policy.unattended = on) />
            {move || asked.get().map(dialog)}
        </section>
    }
}
