//! Lists, runs and exports the library's tests with some tags and types, as one.

use crate::app::{App, Turn};
use crate::{library, player, store};
use reenact_model::export::{self, Export, Format, Options};
use reenact_model::library::Summary;
use reenact_model::message::SuiteListing;
use reenact_model::run::{RunOptions, Status};
use reenact_model::suite::{self, Selection, SuiteRun, Verdict};
use reenact_model::{Code, Error, Test};

/// A damaged test has no tags or type that can be read. It is in when nothing is asked of those, and then fails.
async fn members(selection: &Selection) -> Result<Vec<Summary>, Error> {
    let mut tests = store::summaries().await?;
    tests.retain(|test| selection.takes(&test.tags, test.test_type));
    tests.sort_by_cached_key(|test| (test.title.to_lowercase(), test.updated.to_bits()));
    Ok(tests)
}

async fn some_members(selection: &Selection) -> Result<Vec<Summary>, Error> {
    let none = || Error::new(Code::NoSuchTest, "No test in the library has those tags and types.");
    Some(members(selection).await?).filter(|tests| !tests.is_empty()).ok_or_else(none)
}

pub async fn list(app: &App, selection: &Selection) -> Result<SuiteListing, Error> {
    let mut listing = SuiteListing { tests: members(selection).await?, ..SuiteListing::default() };
    let mut trails = Vec::new();
    for member in &listing.tests {
        let test = library::read(app, Some(&member.id)).await.unwrap_or_default();
        trails.push(suite::trail(&test));
        let mut missing = test.missing(&store::vault(&member.id).await?);
        missing.retain(|variable| !listing.missing.contains(variable));
        listing.missing.extend(missing);
    }
    listing.duplicates = suite::duplicates(&trails);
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
        tests.push(library::read(app, Some(&member.id)).await?);
    }
    let defaults = &app.settings.export;
    Ok(export::suite(
        &selection.title(),
        &tests,
        format.unwrap_or(defaults.format),
        options.as_ref().unwrap_or(&defaults.options),
    ))
}

/// The values that are given are for the variables that a test has none for.
async fn options_for(test: &Test, given: &RunOptions) -> RunOptions {
    let missing = test.missing(&store::vault(&test.details.id).await.unwrap_or_default());
    let mut variables = given.variables.clone();
    variables.retain(|name, _| missing.iter().any(|(wanted, _)| wanted == name));
    let (timeout_ms, confirmed, clear_session) =
        (given.timeout_ms, given.confirmed, given.clear_session && test.logs_in());
    RunOptions { variables, timeout_ms, confirmed, clear_session, close_tabs: true, ..RunOptions::default() }
}

pub async fn run(mut app: Turn, selection: &Selection, options: &RunOptions) -> Result<SuiteRun, Error> {
    app.require_idle()?;
    let verdict = |Summary { id, title, .. }| Verdict { id, title, ..Verdict::default() };
    let mut run =
        SuiteRun { status: Status::Running, tests: some_members(selection).await?.into_iter().map(verdict).collect() };
    for at in 0..run.tests.len() {
        run.tests[at].status = Status::Running;
        app.suite = Some(run.clone());
        let outcome = match library::read(&app, Some(&run.tests[at].id)).await {
            Ok(test) => {
                let options = options_for(&test, options).await;
                let outcome;
                // The turn comes back with the outcome, so that nothing else starts between two tests.
                (app, outcome) = player::play_test(app, test, options).await;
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
