//! `execution_policy`, in plain words. What widens it most takes a consent of its own.

use super::whole_number;
use leptos::prelude::*;
use reenact_agent::policy::{ACTIONS, EVERY_ORIGIN, Mode, Policy, SENSITIVE};
use reenact_api::request;
use reenact_api::settings::Settings;
use reenact_model::test::TestType;
use reenact_widgets::backend::backend;
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, CheckedField, Switch, choice};
use serde_json::json;

const AUTOMATIC: &str = "In automatic mode, whoever can publish to the broker clicks and types in your shared tabs, \
    as you, \
    without asking. A page's text can talk an agent into things that you did not want.";
const EVERY_SITE: &str = "With *, every tab of this browser is shared. Whoever can publish to the broker reads your mail, \
    your bank and any other site that you are logged in to, without asking. It is meant for a profile with no logins.";

/// Something that the person must agree to.
#[derive(Clone, PartialEq)]
struct Consent {
    warning: String,
    yes: String,
}

fn toggled<T: PartialEq>(list: &mut Vec<T>, item: T, on: bool) {
    list.retain(|other| *other != item);
    list.extend(on.then_some(item));
}

/// What the person must agree to for the step from one policy to another.
fn consents(before: &Policy, policy: &Policy) -> Vec<Consent> {
    let automatic = |policy: &Policy| TestType::ALL.iter().any(|kind| policy.mode_for(*kind) == Mode::Automatic);
    let asks_twice = |policy: &Policy, kind| policy.require_second_approval_for.contains(kind);
    let freed = SENSITIVE.iter().filter(|kind| asks_twice(before, *kind) && !asks_twice(policy, *kind));
    let for_type = |kind: &TestType| Consent {
        warning: format!(
            "A {} test can disturb or damage the system that it runs against. It would take one confirmation, or in \
             automatic mode none.",
            kind.name()
        ),
        yes: format!("Yes, treat {} tests like any other", kind.name()),
    };
    let others = [
        (automatic(policy) && !automatic(before), AUTOMATIC, "Yes, let agents act without asking"),
        (policy.lists(EVERY_ORIGIN) && !before.lists(EVERY_ORIGIN), EVERY_SITE, "Yes, share every site"),
    ];
    let others = others.into_iter().filter(|(is_needed, ..)| *is_needed);
    freed
        .map(for_type)
        .chain(others.map(|(_, warning, yes)| Consent { warning: warning.into(), yes: yes.into() }))
        .collect()
}

/// One on each line, or with commas between.
fn read_sites(text: &str) -> Result<Vec<String>, String> {
    let mut sites = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let allowed_origins = line.split([',', ' ', '\t']).filter(|site| !site.is_empty()).map(str::to_owned).collect();
        let mut policy = Policy { allowed_origins, ..Policy::default() };
        policy.tidy().map_err(|error| format!("Line {number}: {error}"))?;
        sites.extend(policy.allowed_origins);
    }
    Ok(sites)
}

#[component]
pub fn PolicySettings(settings: Memo<Option<Settings>>) -> impl IntoView {
    let backend = backend();
    let (stored, send) = backend.editable(Memo::new(move |_| settings.get().unwrap_or_default().execution_policy));
    // The policy that waits for the person's yes. The controls show it, and go back if it is refused.
    let asked = RwSignal::new(None::<Policy>);
    let policy = Memo::new(move |_| asked.get().unwrap_or_else(|| stored.get()));
    let needed = Memo::new(move |_| asked.get().map(|asked| consents(&stored.get(), &asked)).unwrap_or_default());
    let store = move |policy: Policy| {
        let mut fields = json!(policy);
        fields["unattended"] = policy.unattended.into();
        send.run((
            policy,
            request::Settings { settings: json!({ "execution_policy": fields }).as_object().cloned() }.into(),
        ));
    };
    // A change that needs no consent is stored at once, and what was waiting for one goes on waiting.
    let change = move |apply: &dyn Fn(&mut Policy)| {
        let (mut before, mut wanted) = (stored.get_untracked(), policy.get_untracked());
        let mut alone = before.clone();
        apply(&mut alone);
        apply(&mut wanted);
        if consents(&before, &alone).is_empty() {
            before = alone.clone();
            store(alone);
        }
        asked.set(Some(wanted).filter(|wanted| !consents(&before, wanted).is_empty()));
    };
    let dialog = move |needed: Vec<Consent>| {
        let yes = match needed.as_slice() {
            [] => return None,
            [only] => only.yes.clone(),
            _ => "Yes, allow all of this".to_owned(),
        };
        let agree = move || {
            if let Some(policy) = asked.get() {
                store(policy);
            }
            asked.set(None);
        };
        Some(view! {
            <div class="message error consent" role="alertdialog" aria-label="Consent" use:asks>
                {needed.into_iter().map(|consent| view! { <p>{consent.warning}</p> }).collect_view()}
                <div class="buttons">
                    <Button label="Cancel" act=move || asked.set(None) />
                    <Button label=yes class="primary record" act=agree />
                </div>
            </div>
        })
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
    let rate = Memo::new(move |_| {
        policy.get().rate_limit.actions_per_minute.map(|limit| limit.to_string()).unwrap_or_default()
    });
    let set_rate = move |text: String| {
        whole_number(&text, "for no limit").map(|limit| change(&|policy| policy.rate_limit.actions_per_minute = limit))
    };
    let concurrent = Memo::new(move |_| policy.get().max_concurrent.to_string());
    let set_concurrent = move |text: String| {
        whole_number(&text, "for 1").map(|most| change(&|policy| policy.max_concurrent = most.unwrap_or(1)))
    };
    let is_automatic = move || TestType::ALL.iter().any(|kind| stored.get().mode_for(*kind) == Mode::Automatic);
    let sites = Memo::new(move |_| policy.get().allowed_origins.join("\n"));
    let set_sites =
        move |text: String| read_sites(&text).map(|sites| change(&|policy| policy.allowed_origins.clone_from(&sites)));
    view! {
        <section class="card">
            <h2>"What agents may do"</h2>
            {choice("When an agent wants to act in a shared tab", modes, move || policy.get().mode,
                move |mode| change(&|policy| policy.mode = mode))}
            {move || is_automatic().then(|| view! { <p class="message error" role="alert">{AUTOMATIC}</p> })}
            <CheckedField label="Sites whose tabs are always shared: agents can read them, screenshots included"
                hint="One on each line, such as http://localhost:8000" has_lines=true value=sites commit=set_sites />
            {move || stored.get().lists(EVERY_ORIGIN).then(|| view! { <p class="message error" role="alert">{EVERY_SITE}</p> })}
            <fieldset>
                <legend>"What may run automatically. Anything else asks you first"</legend>
                <div class="grid">{ACTIONS.map(action)}</div>
            </fieldset>
            <div class="toolbar">
                <CheckedField label="Automatic actions a minute" hint="no limit" value=rate commit=set_rate />
                <CheckedField label="Sequences running at once" value=concurrent commit=set_concurrent />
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
            {move || dialog(needed.get())}
        </section>
    }
}
