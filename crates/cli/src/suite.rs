//! Finding tests by tag and type, and `reenact suite`, which lists them or exports them as one.

use crate::export_folder::ExportFolder;
use crate::project::{self, Project};
use crate::test_files::{Linked, Linker};
use crate::{PASSED, files};
use anyhow::{Context, Result, bail};
use clap::Args;
use reenact_model::format::{self, Format};
use reenact_model::project::{TEST_SUFFIX, is_searched, is_test_file};
use reenact_model::suite::{self, Duplicate, Opening, Selection};
use reenact_model::test::TestType;
use reenact_model::{Test, text};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Members {
    /// Test files, or folders to search for *.reenact.json. Without any, those of reenact.config.json
    #[arg(value_name = "TEST")]
    tests: Vec<PathBuf>,
    /// Only tests with one of these tags
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,
    /// Only tests of one of these types
    #[arg(long, value_delimiter = ',', value_parser = files::named::<TestType>)]
    r#type: Vec<TestType>,
}

pub struct Member {
    pub file: PathBuf,
    pub test: Result<Linked>,
}

pub fn collect(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        // Not through links to folders, which can go round in circles.
        if entry.file_type()?.is_dir() && is_searched(&name) {
            collect(&entry.path(), found)?;
        } else if is_test_file(&name) {
            found.push(entry.path());
        }
    }
    Ok(())
}

impl Members {
    fn selection(&self) -> Selection {
        Selection { tags: self.tag.clone(), types: self.r#type.clone(), ..Selection::default() }
    }

    /// The files that were named, or else the project's.
    pub fn paths(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let of_project: Vec<PathBuf> =
            project.settings.test_paths().into_iter().map(|path| project.path(path)).collect();
        if self.tests.is_empty() && !project.has_file {
            bail!("name a test or a folder of tests, or make a project with: reenact init");
        }
        let mut paths = Vec::new();
        for given in if self.tests.is_empty() { &of_project } else { &self.tests } {
            if given.is_dir() { collect(given, &mut paths)? } else { paths.push(given.clone()) }
        }
        let mut seen = BTreeSet::new();
        paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        if paths.is_empty() {
            bail!("no *{TEST_SUFFIX} file was found there");
        }
        Ok(paths)
    }

    /// At least one. A file that cannot be read is among them, whatever its tags may be.
    /// The test `login` is among them only if its own file is named.
    pub fn read(&self, project: &Project, login: Option<&Path>) -> Result<Vec<Member>> {
        let mut paths = self.paths(project)?;
        if let Some(login) = login.map(|login| project.name_of(login)) {
            paths.retain(|path| self.tests.contains(path) || project.name_of(path) != login);
        }
        let (mut members, mut all, selection) = (Vec::new(), 0, self.selection());
        let linker = Linker::default();
        for file in &paths {
            let project = match files::read_tests(file) {
                Ok(project) => project,
                Err(error) => {
                    members.push(Member { file: file.clone(), test: Err(error) });
                    continue;
                }
            };
            files::warn_about(file, &project);
            // A shared flow is played by itself only if its own file is named.
            let is_named = project.tests.len() == 1 && self.tests.contains(file);
            for (at, Test { details, .. }) in
                project.tests.iter().enumerate().filter(|(_, test)| is_named || !test.details.shared)
            {
                all += 1;
                if selection.takes(&details.tags, details.test_type) {
                    members.push(Member { file: file.clone(), test: linker.link(&project, at, file) });
                }
            }
        }
        match members.is_empty() {
            true if paths.is_empty() => {
                bail!("there is only the project's login there, and no test that starts from it")
            }
            true if all == 0 => bail!("there are only shared flows there, and no test that calls them"),
            true => bail!("none of the {all} tests has that tag and type"),
            false => Ok(members),
        }
    }
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    members: Members,
    #[command(flatten)]
    project: project::Choice,
    /// Export the suite into this folder. Without it, the suite is listed
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, requires = "out", default_value = "playwright", value_parser = files::named::<Format>, help = files::formats())]
    format: Format,
    /// Split each test into page classes and a short test
    #[arg(long, requires = "out")]
    page_objects: bool,
}

pub fn suite(Options { members, project, out, format, page_objects }: Options) -> Result<i32> {
    let read = members.read(&project.find()?, None)?.into_iter().map(|Member { file, test }| Ok((file, test?.test)));
    let (paths, tests): (Vec<PathBuf>, Vec<Test>) = read.collect::<Result<_>>()?;
    if let Some(out) = out {
        let options = format::Options { page_objects, ..format::Options::default() };
        let mut folder = ExportFolder::open(out.join(text::slug(&members.selection().title())))?;
        for (test, path) in tests.iter().zip(&paths) {
            let warnings = folder.add(test, path, format, &options);
            files::warn(
                &warnings.iter().map(|warning| format!("{}: {warning}", test.details.title)).collect::<Vec<_>>(),
            );
        }
        folder.add_files(reenact_codegen::translator(format).beside_suite());
        return folder.write();
    }
    let named =
        |at: usize| format!("{} ({})", tests[at].details.title, paths[at].display()).replace(char::is_control, " ");
    let trails: Vec<_> = tests.iter().map(suite::trail).collect();
    let duplicates = suite::duplicates(&trails);
    let opening = |Opening { tests, steps }: Opening| {
        let names: Vec<String> = tests.into_iter().map(named).collect();
        format!("{} open with the same {steps} steps, which could be a shared flow.", names.join(", "))
    };
    files::warn(&suite::openings(&trails).into_iter().map(opening).collect::<Vec<_>>());
    let twin = |Duplicate { test, of, partial }: &Duplicate| {
        format!(
            "duplicate: {} {} {}\n",
            named(*test),
            if *partial { "is the start of" } else { "has the steps of" },
            named(*of)
        )
    };
    let listed: String = (0..tests.len()).map(|at| named(at) + "\n").chain(duplicates.iter().map(twin)).collect();
    files::print(&format!(
        "{listed}{}, {}\n",
        text::count(tests.len(), "test"),
        text::count(duplicates.len(), "duplicate")
    ))?;
    Ok(PASSED)
}
