//! Running some tests as a suite: what is asked first, and how far it is.

use super::lines::{Bench, Filter};
use crate::secrets::{self, SecretGroup, SuiteSecret};
use leptos::prelude::*;
use reenact_api::reply::{State, SuiteListing};
use reenact_api::request;
use reenact_model::run::{RunOptions, Status};
use reenact_model::security::WARNING;
use reenact_model::step::Scalar;
use reenact_model::suite::{Selection, SuiteRun};
use reenact_model::test::TestType;
use reenact_model::text::count;
use reenact_model::trace::TraceOptions;
use reenact_widgets::backend::{Backend, backend};
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, Field, Form, Switch, icon};

#[derive(Clone, Copy)]
pub struct Runner {
    backend: Backend,
    /// The tests that wait for the person's answers.
    waiting: RwSignal<Option<(Selection, SuiteListing)>>,
}

fn has_security_tests(listing: &SuiteListing) -> bool {
    listing.tests.iter().any(|test| test.test_type == TestType::Security)
}

impl Runner {
    pub fn new() -> Self {
        Self { backend: backend(), waiting: RwSignal::new(None) }
    }

    pub fn run(self, ids: Vec<String>) {
        let selection = Selection { ids: ids.into_iter().collect(), ..Selection::default() };
        self.backend.request(request::Suite(selection.clone()), move |listing| {
            if listing.missing.is_empty() && listing.login_sites.is_empty() && !has_security_tests(&listing) {
                self.start(selection, RunOptions::default());
            } else {
                self.waiting.set(Some((selection, listing)));
            }
        });
    }

    fn start(self, selection: Selection, answers: RunOptions) {
        self.waiting.set(None);
        let trace = Some(TraceOptions { pictures: true, always: false });
        self.backend.send(request::RunSuite { selection, options: RunOptions { trace, own_window: true, ..answers } });
    }
}

/// Runs the selected tests, or without any all that are shown.
#[component]
pub fn RunButton() -> impl IntoView {
    let (backend, bench, runner) = (backend(), expect_context::<Bench>(), expect_context::<Runner>());
    let ids = Memo::new(move |_| {
        let is_all = bench.selected.with(Vec::is_empty);
        let mut ids = if is_all { bench.shown.get() } else { bench.selected.get() };
        // The login is played for the tests that start from it.
        ids.retain(|id| {
            bench.line(id).is_some_and(|line| !(line.test.summary.shared || (is_all && line.test.is_login)))
        });
        ids
    });
    let is_running = Memo::new(move |_| backend.state.get() == State::Replaying);
    let disabled = Memo::new(move |_| !is_running.get() && (backend.is_busy() || ids.with(Vec::is_empty)));
    let clicked = move |event: leptos::ev::MouseEvent| match is_running.get_untracked() {
        // The second click of a double click would stop what the first has started.
        _ if event.detail() > 1 || disabled.get_untracked() => {}
        true => backend.send(request::Stop),
        false => runner.run(ids.get_untracked()),
    };
    let label =
        move || if is_running.get() { "Stop".to_owned() } else { format!("Run {}", count(ids.with(Vec::len), "test")) };
    view! {
        <button type="button" class="primary run" aria-disabled=move || disabled.get().then_some("true") on:click=clicked>
            {move || view! { <reenact_widgets::controls::Icon shape=if is_running.get() { icon::STOP } else { icon::PLAY } /> }}
            {label}
        </button>
    }
}

fn questions((selection, listing): (Selection, SuiteListing)) -> impl IntoView {
    let runner = expect_context::<Runner>();
    let answers = RwSignal::new(RunOptions { clear_session: true, ..RunOptions::default() });
    let variable = move |name: String| {
        let label = name.clone();
        let commit = move |text: String| {
            answers.update(|answers| _ = answers.variables.insert(name.clone(), Scalar::Text(text)))
        };
        view! { <Field label value=String::new() commit /> }
    };
    let variables: Vec<_> =
        listing.missing.iter().filter(|(_, is_secret)| !is_secret).map(|(name, _)| variable(name.clone())).collect();
    let login = listing.login.iter().map(|(test, slots)| (test, slots));
    let (kept, lacking): (Vec<_>, Vec<_>) = secrets::groups(login.chain(listing.tests.iter().zip(&listing.secrets)))
        .into_iter()
        .partition(SecretGroup::has_all_values);
    let boxes =
        |groups: Vec<SecretGroup>| groups.into_iter().map(|group| view! { <SuiteSecret group /> }).collect_view();
    let sites = Vec::from_iter(listing.login_sites.iter().cloned()).join(", ");
    let clearing = match &listing.login {
        Some((login, _)) => {
            format!("Log in once with \"{}\", and start each test from that. This logs you out of {sites}", login.title)
        }
        None => format!("Start each test that logs in logged out. This logs you out of {sites}"),
    };
    let (heading, has_security) =
        (format!("Before running {}", count(listing.tests.len(), "test")), has_security_tests(&listing));
    view! {
        <section class="card" aria-label="Before the run" use:asks>
            <Form>
                <h2>{heading}</h2>
                {variables}
                {boxes(lacking)}
                {(!kept.is_empty()).then(|| view! {
                    <details><summary>"Secrets that are kept until the browser closes"</summary><div class="form">{boxes(kept)}</div></details>
                })}
                {(!sites.is_empty()).then(|| view! {
                    <Switch label=clearing on=Signal::derive(move || answers.read().clear_session)
                        commit=move |on: bool| answers.update(|answers| answers.clear_session = on) />
                })}
                {has_security.then(|| view! {
                    <Switch label=format!("Run its security tests. {WARNING}") on=Signal::derive(move || answers.read().confirmed)
                        commit=move |on: bool| answers.update(|answers| answers.confirmed = on) />
                })}
                <div class="buttons">
                    <Button label="Start" class="primary" submits=true act=move || runner.start(selection.clone(), answers.get()) />
                    <Button label="Cancel" class="link" act=move || runner.waiting.set(None) />
                </div>
            </Form>
        </section>
    }
}

#[component]
pub fn Questions() -> impl IntoView {
    let runner = expect_context::<Runner>();
    move || runner.waiting.get().map(questions)
}

fn tally(run: &SuiteRun) -> String {
    let with = |status| run.tests.iter().filter(|test| test.status == status).count();
    let rest = [(with(Status::Skipped), "not run"), (run.superseded, "edited or run again since")];
    let rest: String =
        rest.iter().filter(|(tests, _)| *tests > 0).map(|(tests, how)| format!(", {tests} {how}")).collect();
    let changed =
        run.tests.iter().filter(|test| test.status == Status::Passed && test.healed + test.drifted > 0).count();
    let changed = if changed > 0 { format!(" ({changed} healed or drifted)") } else { String::new() };
    let so_far = format!("{} passed{changed}, {} failed{rest}.", with(Status::Passed), with(Status::Failed));
    match run.tests.iter().position(|test| test.status == Status::Running) {
        Some(at) => format!("Running test {} of {}: {}. {so_far}", at + 1, run.tests.len(), run.tests[at].title),
        None => so_far,
    }
}

#[component]
pub fn Progress() -> impl IntoView {
    let (backend, bench) = (backend(), expect_context::<Bench>());
    let words = backend.about(|info| info.suite.as_ref().filter(|run| !run.tests.is_empty()).map(tally));
    let step = backend.about(|info| info.suite.as_ref()?.progress.clone());
    let share = move |status: Status| {
        backend.about(move |info| {
            let Some(run) = &info.suite else { return 0 };
            run.tests.iter().filter(|test| test.status == status).count() * 1000
                / (run.tests.len() + run.superseded).max(1)
        })
    };
    let (passed, failed) = (share(Status::Passed), share(Status::Failed));
    let width = |share: Memo<usize>| move || format!("{}%", share.get() as f64 / 10.0);
    let (is_shown, has_failures) =
        (Memo::new(move |_| words.with(Option::is_some)), Memo::new(move |_| failed.get() > 0));
    move || {
        is_shown.get().then(|| {
            view! {
                <section class="progress" aria-label="The last run">
                    <div class="line">
                        <p role="status">{words}</p>
                        {move || (has_failures.get() && bench.filter.get() != Filter::Failed).then(|| view! {
                            <Button label="Show the failed" class="link" act=move || bench.filter.set(Filter::Failed) />
                        })}
                    </div>
                    <div class="meter"><i class="passed" style:width=width(passed) /><i class="failed" style:width=width(failed) /></div>
                    <p class="note">{step}</p>
                </section>
            }
        })
    }
}
