//! A suite: the library's tests with some tags and types, to prune, run or export as one.

use crate::backend::backend;
use crate::export::{format_picker, tell};
use crate::library::delete;
use crate::secrets::{self, SecretGroup, SuiteSecret};
use crate::widgets::{Button, Field, Switch, icon, split_tags};
use leptos::prelude::*;
use reenact_api::library::Summary;
use reenact_api::reply::SuiteListing;
use reenact_api::request;
use reenact_model::run::{RunOptions, Status};
use reenact_model::security::WARNING;
use reenact_model::step::Scalar;
use reenact_model::suite::{Selection, SuiteRun};
use reenact_model::test::TestType;
use reenact_model::text::count;

/// A longer suite lists only its start, and its duplicates and failures.
const SHOWN: usize = 100;

fn tally(run: &SuiteRun) -> String {
    let with = |status| run.tests.iter().filter(|test| test.status == status).count();
    match (run.status, with(Status::Skipped)) {
        (Status::Running, _) => {
            format!("Running test {} of {}.", run.tests.len() - with(Status::Pending), run.tests.len())
        }
        (_, 0) => format!("{} passed, {} failed.", with(Status::Passed), with(Status::Failed)),
        (_, skipped) => format!("{} passed, {} failed, {skipped} not run.", with(Status::Passed), with(Status::Failed)),
    }
}

#[component]
pub fn Suite() -> impl IntoView {
    let backend = backend();
    let selection =
        RwSignal::new(Selection { types: vec![TestType::Smoke, TestType::Regression], ..Selection::default() });
    let (listing, options) = (RwSignal::new(SuiteListing::default()), RwSignal::new(RunOptions::default()));
    // It reads every test, so it is asked for only when the library has changed, and not at each step of a run.
    let library = backend.live(|| Some(request::Library { query: String::new(), limit: Some(1) }));
    Effect::new(move || {
        library.track();
        let request = request::Suite(selection.get());
        leptos::task::spawn_local(async move {
            match crate::backend::call(request).await {
                Ok(reply) => _ = listing.try_set(reply),
                Err(error) => backend.complain(error.message),
            }
        });
    });
    let run = backend.about(|info| info.suite.clone());
    let kind = move |kind: TestType| {
        let commit = move |on: bool| {
            selection.update(|own| {
                own.types = TestType::ALL
                    .into_iter()
                    .filter(|other| if *other == kind { on } else { own.types.contains(other) })
                    .collect()
            })
        };
        view! { <Switch label=kind.name() on=Signal::derive(move || selection.with(|own| own.types.contains(&kind))) commit /> }
    };
    let rows = move || {
        let (SuiteListing { tests, duplicates, .. }, run) = (listing.get(), run.get().unwrap_or_default());
        let row = |(at, test): (usize, &Summary)| {
            let verdict = run.tests.iter().find(|verdict| verdict.id == test.id);
            let twin = duplicates
                .iter()
                .find(|twin| twin.test == at)
                .and_then(|twin| Some((twin.partial, &tests.get(twin.of)?.title)));
            let twin = twin.map(|(partial, of)| {
                format!("{} \"{of}\".", if partial { "Its steps are the start of" } else { "The same steps as" })
            });
            let error = verdict.and_then(|verdict| verdict.error.clone()).map(|error| error.message);
            let status = verdict.and_then(|verdict| match verdict.status {
                Status::Passed => Some(("status replaying", "Passed")),
                Status::Failed => Some(("status recording", "Failed")),
                Status::Running => Some(("status paused", "Running")),
                Status::Skipped if verdict.is_skipped => Some(("status", "Skipped")),
                _ => None,
            });
            let (id, title) = (test.id.clone(), test.title.clone());
            let prune = twin.is_some().then(|| {
                view! { <Button label=format!("Delete {title}") icon=icon::BIN class="bare" act=move || delete(backend, id.clone(), title.clone()) /> }
            });
            (at < SHOWN || twin.is_some() || error.is_some()).then(|| view! {
                <li class="line">
                    <p>{test.title.clone()}{twin.into_iter().chain(error).map(|text| view! { <span class="warning">{text}</span> }).collect_view()}</p>
                    {status.map(|(class, word)| view! { <span class=class>{word}</span> })}
                    {prune}
                </li>
            })
        };
        tests.iter().enumerate().filter_map(row).collect_view()
    };
    let secret_groups = move || listing.with(|listing| secrets::groups(&listing.tests, &listing.secrets));
    let missing = move || {
        let all = listing.with(|listing| listing.missing.clone());
        all.into_iter().filter(|(_, is_secret)| !is_secret).map(|(name, _)| name).collect::<Vec<_>>()
    };
    let variable = move |name: String| {
        let label = name.clone();
        let value = options.with_untracked(|options| options.variables.get(&name).map(Scalar::to_string));
        let commit = move |text: String| {
            options.update(|options| _ = options.variables.insert(name.clone(), Scalar::Text(text)))
        };
        view! { <Field label value=value.unwrap_or_default() commit /> }
    };
    // While it runs, the count is its progress. Afterwards it is true only of the tests that were played.
    let own_tally = move || {
        let is_own = |run: &SuiteRun| listing.with(|listing| run.is_of(listing.tests.iter().map(|test| &test.id)));
        run.with(|run| run.as_ref().filter(|run| run.status == Status::Running || is_own(run)).map(tally))
    };
    let has_security = Memo::new(move |_| {
        listing.with(|listing| listing.tests.iter().any(|test| test.test_type == TestType::Security))
    });
    let disabled = Signal::derive(move || backend.is_busy() || listing.with(|listing| listing.tests.is_empty()));
    let start = move || {
        let (mut options, asked_for) = (options.get(), missing());
        options.variables.retain(|name, _| asked_for.contains(name));
        backend.send(request::RunSuite { selection: selection.get(), options });
    };
    let download = move || {
        let request = request::ExportSuite { selection: selection.get(), format: None, options: None, save: true };
        backend.request(request, move |delivered| tell(backend, delivered));
    };
    let size = move || match listing.with(|listing| (listing.tests.len(), listing.duplicates.len())) {
        (0, _) => "No test has those types and tags. Tick other types, or none for all.".into(),
        (tests, 0) => format!("{}.", count(tests, "test")),
        (tests, twins) => format!("{}, with {}.", count(tests, "test"), count(twins, "duplicate")),
    };
    view! {
        <div class="form suite">
            <fieldset><legend>"Types"</legend><div class="grid">{TestType::ALL.map(kind)}</div></fieldset>
            <Field label="With one of these tags" hint="any" value=String::new()
                commit=move |text: String| selection.update(|own| own.tags = split_tags(&text)) />
            <p role="status">{size}" "{own_tally}</p>
            <ul class="guarded" aria-label="The suite's tests">{rows}</ul>
            <crate::openings::Openings listing />
            <For each=missing key=String::clone children=variable />
            <For each=secret_groups key=SecretGroup::key children=|group| view! { <SuiteSecret group /> } />
            <Switch label="Clear the site's session before each test that logs in" on=Signal::derive(move || options.with(|options| options.clear_session))
                commit=move |on: bool| options.update(|options| options.clear_session = on) />
            {move || has_security.get().then(|| view! {
                <Switch label=format!("Run its security tests. {WARNING}") on=Signal::derive(move || options.with(|options| options.confirmed))
                    commit=move |on: bool| options.update(|options| options.confirmed = on) />
            })}
            <div class="toolbar script">
                <Button label="Run" icon=icon::PLAY class="primary" disabled act=start />
                {format_picker("Format", backend.settings())}
                <Button label="Download" icon=icon::SAVE disabled act=download />
            </div>
        </div>
    }
}
