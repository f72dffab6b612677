//! Starting a replay, with the questions that some need first.

use crate::backend::{Backend, backend};
use crate::controls::focus::asks;
use crate::controls::{Button, Field, Form, Switch, secret_hint};
use leptos::prelude::*;
use reenact_api::reply::Replayed;
use reenact_api::request;
use reenact_model::run::{RunOptions, Status};
use reenact_model::security::WARNING;
use reenact_model::step::Scalar;
use reenact_model::test::{SecretSlot, TestType};
use reenact_model::trace::TraceOptions;
use std::collections::BTreeMap;

const SLOW_MS: u32 = 700;

#[derive(Clone, Copy)]
pub struct Launcher {
    backend: Backend,
    /// A replay that waits for answers, and whether recording goes on where it ends.
    waiting: RwSignal<Option<(RunOptions, bool)>>,
    questions: Memo<Option<Questions>>,
    pub slow: RwSignal<bool>,
}

#[derive(Clone, Default, PartialEq)]
struct Questions {
    /// The test that they are about.
    id: String,
    /// The variables that have no value and are no secret.
    missing: Vec<String>,
    secrets: Vec<SecretSlot>,
    /// The site that the test logs in to.
    site: Option<String>,
    /// The title of the project's login, if the test starts from that.
    login: Option<String>,
    /// The site that a security test is aimed at.
    attacks: Option<String>,
}

pub fn launcher() -> Launcher {
    expect_context()
}

impl Launcher {
    pub(crate) fn new() -> Self {
        let backend = backend();
        let questions = backend.current(|current| Questions {
            id: current.details.id.clone(),
            missing: current.missing.iter().filter(|(_, secret)| !secret).map(|(name, _)| name.clone()).collect(),
            secrets: current.secrets.clone(),
            site: current.site.clone().filter(|_| current.logs_in),
            login: current.login.clone(),
            attacks: (current.details.test_type == TestType::Security)
                .then(|| current.site.clone().unwrap_or("its first page's site".into())),
        });
        // A replay that was asked for is of the test that was open then.
        let (waiting, id) = (RwSignal::new(None), backend.current(|current| current.details.id.clone()));
        Effect::new(move || id.with(|_| waiting.set(None)));
        Self { backend, waiting, questions, slow: RwSignal::new(false) }
    }

    pub fn launch(self, options: RunOptions, then_record: bool) {
        let questions = self.questions.get_untracked().unwrap_or_default();
        let attacks = questions.attacks.is_some() && options.to.is_none();
        let logs_in =
            (questions.site.is_some() || !questions.secrets.is_empty()) && options.from.is_none_or(|from| from == 0);
        let has_values = questions.missing.is_empty() && questions.secrets.iter().all(|secret| secret.has_value);
        if has_values && !attacks && !logs_in {
            self.start(questions.id, options, then_record);
        } else {
            self.waiting.set(Some((options, then_record)));
        }
    }

    fn start(self, id: String, mut options: RunOptions, then_record: bool) {
        self.waiting.set(None);
        options.slow_ms = self.slow.get_untracked().then_some(SLOW_MS);
        options.trace = (options.from.is_none() && options.to.is_none()).then(TraceOptions::default);
        let at = options.to.map(|last| last + 1);
        self.backend.request(request::Replay { test: None, id: Some(id), options }, move |Replayed { run }| {
            if then_record && run.status == Status::Passed {
                self.backend.send(request::Record { tab_id: None, locators: None, at, traffic: false });
            }
        });
    }
}

#[component]
pub fn Questionnaire() -> impl IntoView {
    let launcher = launcher();
    let asking = Memo::new(move |_| launcher.waiting.with(Option::is_some) && !launcher.backend.is_busy());
    let confirmed = RwSignal::new(false);
    // A yes is for one run.
    Effect::new(move || {
        asking.track();
        confirmed.set(false);
    });
    let card = move |Questions { id, missing, secrets, site, login, attacks }| {
        // The answers live as long as the boxes that show them, so they cannot reach another test or site.
        let (id, answers) = (StoredValue::new(id), StoredValue::new(BTreeMap::new()));
        let go = move |clear_session| {
            if let Some((options, then_record)) = launcher.waiting.get_untracked() {
                let (variables, confirmed) = (answers.get_value(), confirmed.get_untracked());
                launcher.start(
                    id.get_value(),
                    RunOptions { clear_session, confirmed, variables, ..options },
                    then_record,
                );
            }
        };
        let variable = move |name: String| {
            let label = name.clone();
            let commit = move |text| answers.update_value(|all| _ = all.insert(name.clone(), Scalar::Text(text)));
            view! { <Field label value=String::new() commit /> }
        };
        let secret = move |SecretSlot { name, site, has_value }| {
            let label = site.map_or(name.clone(), |site| format!("{name} on {site}"));
            let commit = move |text: String| {
                answers.update_value(|all| match text.is_empty() {
                    true => _ = all.remove(&name),
                    false => _ = all.insert(name.clone(), Scalar::Text(text)),
                });
            };
            view! { <Field label kind="password" hint=secret_hint(has_value) value=String::new() commit /> }
        };
        let lacks_values = !missing.is_empty() || secrets.iter().any(|secret| !secret.has_value);
        let attacks = attacks.filter(|_| {
            launcher.waiting.with_untracked(|waiting| waiting.as_ref().is_some_and(|(options, _)| options.to.is_none()))
        });
        let lead = match login {
            Some(login) => {
                format!("This test starts from the project's login, \"{login}\". To play that first, Reenact clears")
            }
            None => "This test logs in. To start logged out, Reenact can clear".to_owned(),
        };
        let (is_attack, has_site) = (attacks.is_some(), site.is_some());
        let disabled = Signal::derive(move || is_attack && !confirmed.get());
        view! {
            <section class="card" aria-label="Before the replay" use:asks>
                <Form>
                    {lacks_values.then(|| view! {
                        <p>"This test needs values. Secrets are kept only until the browser closes."</p>
                    })}
                    {missing.into_iter().map(variable).collect_view()}
                    {secrets.into_iter().map(secret).collect_view()}
                    {site.map(|site| view! { <p>{lead}" the cookies and storage of "<strong>{site}</strong>"."</p> })}
                    {attacks.map(|site| view! {
                        <p class="message error" role="alert">{format!("This is a security test. {WARNING}")}</p>
                        <Switch label=format!("Yes, run it against {site}") on=confirmed commit=move |on| confirmed.set(on) />
                    })}
                    <div class="buttons">
                        {has_site.then(|| view! {
                            <Button label="Clear session and replay" class="primary" submits=true disabled act=move || go(true) />
                        })}
                        <Button label=if has_site { "Replay as it is" } else { "Start" } submits=!has_site disabled
                            class=if has_site { "" } else { "primary" } act=move || go(false) />
                        <Button label="Cancel" class="link" act=move || launcher.waiting.set(None) />
                    </div>
                </Form>
            </section>
        }
    };
    move || launcher.questions.get().filter(|_| asking.get()).map(card)
}
