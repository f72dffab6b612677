//! Writes what the runs found into the files of their tests and flows: heals, effects, locators and baselines.

use super::Options;
use super::runner::Outcome;
use super::terminal::Terminal;
use crate::files;
use crate::test_files::{self, Source};
use anyhow::{Context, Result};
use reenact_model::Test;
use reenact_model::edit::Edit;
use reenact_model::place::List;
use reenact_model::run::{Run, StepResult};
use std::collections::BTreeSet;

/// Only those parts of a run that the flags accept.
fn accepted(mut run: Run, own_handlers: usize, options: &Options) -> Run {
    // The project's handlers come after the test's own, and are in no test's file.
    run.inner.retain(|inner| {
        inner.flow.is_some() || !matches!(inner.place.outermost().0, List::Handler(at) if at >= own_handlers)
    });
    let results = run.steps.iter_mut().chain(run.inner.iter_mut().map(|inner| &mut inner.result));
    for result in results.filter(|_| !options.accept_heals) {
        *result = StepResult { baseline: result.baseline.take(), ..StepResult::default() };
    }
    run
}

/// Into the file as it is on disk, so that `--base-url` does not go with them.
fn write(source: &Source, played: &Test, flow: Option<&str>, run: &Run) -> Result<()> {
    let path = source.file.canonicalize()?;
    let mut test = Test::read(files::read_text(&path)?.into()).context("it is another tool's file. Import it first")?;
    test_files::attach(&mut test, &path)?;
    anyhow::ensure!(test.outer_steps() == source.test.outer_steps(), "it has changed since the run began");
    // What the project adds may have raised its format, and the heals are in that one. It is written in the lowest.
    if played.details.format > test.details.format {
        test.raise();
    }
    let offers = run.results().filter(|(own, _, result)| *own == flow && result.has_offer());
    Edit::accept(&test, offers.map(|(_, place, result)| (place, result)))?.apply(&mut test)?;
    Edit::learn(&test, flow, run).map(|edit| edit.apply(&mut test)).transpose()?;
    test_files::write(&test, &path)
}

pub fn write_all(outcomes: &[&Outcome<'_>], options: &Options, terminal: &Terminal) -> Result<()> {
    let what = if options.accept_heals { "heals" } else { "baselines" };
    let mut written = BTreeSet::new();
    for outcome in outcomes {
        let Some(run) = outcome.passing_run.take() else { continue };
        let own_handlers = outcome.case.sources.get(&None).map_or(0, |source| source.test.details.handlers.len());
        let run = accepted(run, own_handlers, options);
        let found = run.results().filter(|(.., result)| result.has_offer() || result.learned.is_some());
        for flow in found.map(|(flow, ..)| flow).collect::<BTreeSet<_>>() {
            let Some(source) = outcome.case.sources.get(&flow.map(str::to_owned)) else {
                terminal.say(&format!("The {what} of a flow inside {} were not written.", outcome.case.file.display()));
                continue;
            };
            if written.insert(source.file.canonicalize()?) {
                write(source, outcome.case.test.flow(flow), flow, &run)
                    .with_context(|| format!("cannot write the {what} into {}", source.file.display()))?;
                terminal.say(&format!("Wrote the {what} into {}", source.file.display()));
            }
        }
    }
    Ok(())
}
