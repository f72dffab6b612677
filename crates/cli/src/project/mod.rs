//! Finds the project file, and says what its paths mean from the working folder.

pub mod init;
pub mod server;

use crate::export_folder::relative_path;
use crate::files;
use crate::test_files::Linker;
use anyhow::{Context, Result, bail};
use clap::Args;
use reenact_import::Imported;
use reenact_model::Test;
use reenact_model::project::{self, FILE_NAME};
use std::path::{Path, PathBuf};

/// Sets the names of the flows that the project's handlers call apart from those that a test calls.
const FLOW_PREFIX: &str = "project/";

#[derive(Args)]
#[group(skip)]
pub struct Choice {
    /// One of the environments in reenact.config.json
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
}

/// Where there is no project file, the working folder stands for a project that sets nothing.
pub struct Project {
    pub settings: project::Project,
    pub has_file: bool,
    /// Both canonical.
    pub folder: PathBuf,
    working_folder: PathBuf,
}

impl Choice {
    pub fn find(&self) -> Result<Project> {
        Project::around(Path::new("."), self.env.as_deref())
    }
}

impl Project {
    /// The project whose file is in a folder or above it.
    pub fn around(start: &Path, environment: Option<&str>) -> Result<Self> {
        let working_folder = Path::new(".").canonicalize().context("cannot find the working folder")?;
        let start = start.canonicalize()?;
        let found = start.ancestors().find(|folder| folder.join(FILE_NAME).exists()).map(Path::to_owned);
        let (has_file, folder) = (found.is_some(), found.unwrap_or(start));
        let mut project = Self { settings: project::Project::default(), has_file, folder, working_folder };
        if has_file {
            let file = project.path(FILE_NAME);
            project.settings = project::Project::read(files::read_json(&file)?, environment)
                .with_context(|| file.display().to_string())?;
        } else if environment.is_some() {
            bail!("--env names an environment of {FILE_NAME}, and there is none here or in a folder above");
        }
        Ok(project)
    }

    /// A path in the project file, from the working folder.
    pub fn path(&self, written: &str) -> PathBuf {
        let written = if cfg!(windows) { written.to_owned() } else { written.replace('\\', "/") };
        let joined = Path::new(&relative_path(&self.working_folder, &self.folder)).join(written);
        joined.strip_prefix(".").ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(&joined).to_owned()
    }

    /// A file's name from the project's folder, which is the same on every machine.
    pub fn name_of(&self, file: &Path) -> String {
        relative_path(&self.folder, &file.canonicalize().unwrap_or_else(|_| self.working_folder.join(file)))
    }

    pub fn login(&self) -> Option<PathBuf> {
        self.settings.login.as_deref().map(|login| self.path(login))
    }

    /// What it adds to each test, with the flows that its handlers call.
    pub fn defaults(&self) -> Result<Test> {
        let alone =
            Imported { tests: vec![self.settings.defaults()], warnings: Vec::new(), secrets: vec![Default::default()] };
        let mut defaults = Linker::default().link(&alone, 0, &self.path(FILE_NAME))?.test;
        let flows = std::mem::take(&mut defaults.details.flows);
        defaults.rename_calls(|name| format!("{FLOW_PREFIX}{name}"));
        for (name, mut flow) in flows {
            flow.rename_calls(|name| format!("{FLOW_PREFIX}{name}"));
            defaults.link(format!("{FLOW_PREFIX}{name}"), flow)?;
        }
        Ok(defaults)
    }
}
