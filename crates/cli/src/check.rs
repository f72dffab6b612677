//! `reenact check`: what is wrong with tests, as far as that can be known with no browser.

use crate::project::{self, Project};
use crate::run::cases::input_names;
use crate::suite::Members;
use crate::test_files::Linker;
use crate::{FAILED, PASSED, files};
use anyhow::Result;
use clap::Args;
use reenact_model::run::RunOptions;
use reenact_model::secret::Vault;
use reenact_model::step::Scalar;
use reenact_model::{Action, Step, Test, sentence, text};
use reenact_player::plan::Plan;
use std::path::Path;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    members: Members,
    #[command(flatten)]
    project: project::Choice,
    /// Exit with 1 for a warning too
    #[arg(long)]
    strict: bool,
}

#[derive(Default)]
struct Remarks {
    /// What keeps a test from passing.
    errors: Vec<String>,
    warnings: Vec<String>,
}

/// Whether a step that has a warning cannot pass as it is.
fn cannot_pass(step: &Step) -> bool {
    match &step.action {
        Action::Unsupported { .. } | Action::Keyword(_) => true,
        Action::Assert(check) => {
            let lacks_baseline = check.baseline.as_ref().is_none_or(|own| own.content.is_none());
            check.state_error().is_some() || (check.kind.has_baseline() && lacks_baseline)
        }
        Action::Upload { files, .. } => files.iter().any(|file| file.content.is_none()),
        _ => false,
    }
}

impl Remarks {
    fn on_steps(&mut self, test: &Test) {
        let closing =
            (1..).zip(&test.details.assertions).map(|(number, own)| (format!("Assertion {number}"), own.as_step()));
        let placed = test.placed_steps().into_iter().map(|(place, step)| (place.to_string(), step.alone()));
        for (name, step) in placed.chain(closing).filter(|(_, step)| !step.disabled) {
            let list =
                if cannot_pass(&step) && test.details.skip.is_none() { &mut self.errors } else { &mut self.warnings };
            list.extend(
                sentence::warning(&step).map(|warning| format!("{name}, {}. {warning}", sentence::step(&step))),
            );
        }
    }

    /// What a run would refuse even if every value from outside were given.
    fn on_variables(&mut self, test: &Test) {
        let stored = test.summary(None).stores;
        let from_outside = input_names(test).into_iter().filter(|name| !stored.contains(name));
        let variables = from_outside.map(|name| (name, Scalar::Text("1".into()))).collect();
        let refusal = Plan::new(test, &RunOptions { variables, ..RunOptions::default() }, &Vault::default()).err();
        self.errors.extend(
            refusal.filter(|error| error.code == reenact_model::Code::MissingVariable).map(|error| error.message),
        );
    }

    fn on_file(file: &Path, linker: &Linker) -> Self {
        let mut remarks = Self::default();
        match files::read_tests(file) {
            Err(error) => remarks.errors.push(error.root_cause().to_string()),
            Ok(read) => {
                remarks.warnings.extend(read.warnings.iter().cloned());
                for at in 0..read.tests.len() {
                    match linker.link(&read, at, file) {
                        Ok(linked) => {
                            remarks.on_steps(&linked.test);
                            remarks.on_variables(&linked.test);
                        }
                        Err(error) => remarks.errors.push(format!("{error:#}")),
                    }
                }
            }
        }
        remarks
    }
}

fn files_to_check(members: &Members, project: &Project) -> Result<Vec<std::path::PathBuf>> {
    let mut paths = members.paths(project)?;
    let login =
        project.login().filter(|login| paths.iter().all(|path| project.name_of(path) != project.name_of(login)));
    paths.extend(login);
    Ok(paths)
}

pub fn check(Options { members, project, strict }: Options) -> Result<i32> {
    let project = project.find()?;
    project.defaults()?;
    let (paths, linker) = (files_to_check(&members, &project)?, Linker::default());
    let (mut errors, mut warnings) = (0, 0);
    for file in &paths {
        let remarks = Remarks::on_file(file, &linker);
        errors += remarks.errors.len();
        warnings += remarks.warnings.len();
        for (kind, list) in [("error", remarks.errors), ("warning", remarks.warnings)] {
            for remark in list {
                files::print(&(files::plain(&format!("{}: {kind}: {remark}", file.display())) + "\n"))?;
            }
        }
    }
    let counts =
        [(paths.len(), "file"), (errors, "error"), (warnings, "warning")].map(|(count, noun)| text::count(count, noun));
    files::print(&format!("{}\n", counts.join(", ")))?;
    Ok(if errors > 0 || (strict && warnings > 0) { FAILED } else { PASSED })
}
