//! Lists, runs and exports the library's tests with some tags and types, as one.

use crate::library::flows::{self, Linked};
use crate::state::{App, StateGuard};
use crate::storage::store;
use crate::{library, replay};
use reenact_api::library::Summary;
use reenact_api::reply::SuiteListing;
use reenact_codegen::Export;
use reenact_model::format::{Format, Options};
use reenact_model::run::{Run, RunOptions, Status};
use reenact_model::suite::{self, Selection, SuiteRun, Verdict};
use reenact_model::{Code, Error, Test};
use std::collections::BTreeMap;

/// A damaged test has no tags or type that can be read. It is in when nothing is asked of those, and then fails.
async fn members(selection: &Selection) -> Result<Vec<Summary>, Error> {
    let mut tests = store::summaries().await?;
    tests.retain(|test| !test.shared && selection.takes(&test.tags, test.test_type));
    tests.sort_by_cached_key(|test| (test.title.to_lowercase(), test.updated.whole_ms()));
    Ok(tests)
}

async fn some_members(selection: &Selection) -> Result<Vec<Summary>, Error> {
    let none = || Error::new(Code::NoSuchTest, "No test in the library has those tags and types.");
    Some(members(selection).await?).filter(|tests| !tests.is_empty()).ok_or_else(none)
}

/// A damaged test counts as an empty one until it is played.
async fn read_or_empty(app: &App, id: &str) -> Result<Test, Error> {
    match library::read(app, Some(id)).await {
        Err(error) if error.code != Code::StorageFailed => Ok(Test::default()),
        read => read,
    }
}

pub async fn list(app: &App, selection: &Selection) -> Result<SuiteListing, Error> {
    let mut listing = SuiteListing { tests: members(selection).await?, ..SuiteListing::default() };
    let mut trails = Vec::new();
    for member in &listing.tests {
        let test = read_or_empty(app, &member.id).await?;
        trails.push(suite::trail(&test));
        let Linked { test, vault, flow_vaults } = flows::link_or_leave(app, test).await?;
        listing.secrets.push(test.secret_slots(&vault, &flow_vaults));
        let mut missing = test.missing(&vault, &flow_vaults);
        missing.retain(|variable| !listing.missing.contains(variable));
        listing.missing.extend(missing);
    }
    listing.duplicates = suite::duplicates(&trails);
    listing.openings = suite::openings(&trails);
    Ok(listing)
}

pub async fn export(
    app: &App,
    selection: &Selection,
    format: Option<Format>,
    options: Option<Options>,
) -> Result<Export, Error> {
    let mut tests = Vec::new();
    for member in some_members(selection).await? {
        tests.push(flows::with_flows(app, library::read(app, Some(&member.id)).await?).await?);
    }
    let defaults = &app.settings.export;
    Ok(reenact_codegen::suite(
        &selection.title(),
        &tests,
        format.unwrap_or(defaults.format),
        options.as_ref().unwrap_or(&defaults.options),
    ))
}

/// Refuses one value for the secrets of several sites, each of which would learn another's password.
async fn check_given_secrets(app: &App, members: &[Summary], given: &RunOptions) -> Result<(), Error> {
    let mut sites = BTreeMap::new();
    for member in members.iter().filter(|_| !given.variables.is_empty()) {
        let Linked { test, vault, flow_vaults } =
            flows::link_or_leave(app, read_or_empty(app, &member.id).await?).await?;
        let slots = test.secret_slots(&vault, &flow_vaults);
        for slot in slots.into_iter().filter(|slot| !slot.has_value && given.variables.contains_key(&slot.name)) {
            let Some(site) = slot.site else { continue };
            let first = sites.entry(slot.name.clone()).or_insert_with(|| site.clone());
            if *first != site {
                let message = format!(
                    "{} would be typed on both {first} and {site}. Give each test its own value with setSecret.",
                    slot.name
                );
                return Err(Error::new(Code::Forbidden, message));
            }
        }
    }
    Ok(())
}

/// The values that are given are for the variables that a test has none for.
async fn options_for(app: &App, test: &Test, given: &RunOptions) -> Result<RunOptions, Error> {
    let Linked { test, vault, flow_vaults } = flows::link(app, test.clone()).await?;
    let missing = test.missing(&vault, &flow_vaults);
    let mut variables = given.variables.clone();
    variables.retain(|name, _| missing.iter().any(|(wanted, _)| wanted == name));
    let (timeout_ms, confirmed, clear_session) =
        (given.timeout_ms, given.confirmed, given.clear_session && test.logs_in());
    Ok(RunOptions { variables, timeout_ms, confirmed, clear_session, close_tabs: true, ..RunOptions::default() })
}

pub async fn run(mut app: StateGuard, selection: &Selection, options: &RunOptions) -> Result<SuiteRun, Error> {
    app.require_idle()?;
    let verdict = |Summary { id, title, .. }| Verdict { id, title, ..Verdict::default() };
    let members = some_members(selection).await?;
    check_given_secrets(&app, &members, options).await?;
    let mut run = SuiteRun { status: Status::Running, tests: members.into_iter().map(verdict).collect() };
    for at in 0..run.tests.len() {
        run.tests[at].status = Status::Running;
        app.suite = Some(run.clone());
        let prepared = async {
            let test = library::read(&app, Some(&run.tests[at].id)).await?;
            options_for(&app, &test, options).await.map(|options| (test, options))
        };
        let outcome = match prepared.await {
            Ok((test, _)) if test.details.skip.is_some() => Ok(Run::skipped(&test).unwrap_or_default()),
            Ok((test, options)) => {
                let outcome;
                // The lock comes back with the outcome, so that nothing else starts between two tests.
                (app, outcome) = replay::play_test(app, test, options).await;
                outcome
            }
            Err(error) => Err(error),
        };
        run.tests[at].end(outcome);
        if run.tests[at].error.as_ref().is_some_and(|error| error.code == Code::Stopped) {
            break;
        }
    }
    run.finish();
    app.suite = Some(run.clone());
    app.remember().await;
    Ok(run)
}
