//! `reenact init`: writes a project file, and a CI job if asked.

use crate::run::web_address;
use crate::{PASSED, files, output};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use reenact_model::project::FILE_NAME;
use serde_json::json;
use std::path::{Path, PathBuf};

const TESTS: &str = "tests";

#[derive(Args)]
pub struct Options {
    /// The address of the app under test
    #[arg(long, value_name = "URL", value_parser = web_address)]
    base_url: Option<String>,
    /// The command that starts the app at --base-url
    #[arg(long, value_name = "COMMAND", requires = "base_url")]
    server: Option<String>,
    /// Also write a job that runs the tests in two shards and merges their reports
    #[arg(long, num_args = 0..=1, default_missing_value = "github")]
    ci: Option<Ci>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Ci {
    Github,
    Gitlab,
}

impl Ci {
    /// The job's file, its content, and what is left to do.
    fn job(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Github => (
                ".github/workflows/reenact.yml",
                include_str!("../../templates/github.yml"),
                "For CI, set the repository variable REENACT_PACKAGE to the address of the command's package for Linux.",
            ),
            Self::Gitlab => (
                "reenact.gitlab-ci.yml",
                include_str!("../../templates/gitlab.yml"),
                "For CI, add `include: reenact.gitlab-ci.yml` to .gitlab-ci.yml, and set the variable REENACT_PACKAGE to \
                 the address of the command's package for Linux.",
            ),
        }
    }
}

pub fn init(Options { base_url, server, ci }: Options) -> Result<i32> {
    let mut project = json!({ "tests": TESTS, "retries": 1 });
    if let Some(url) = &base_url {
        project["base_url"] = json!(url);
    }
    if let Some(command) = &server {
        project["server"] = json!({ "command": command, "url": base_url });
    }
    let (mut made, mut advice): (Vec<(PathBuf, Vec<u8>)>, _) = (Vec::new(), Vec::new());
    // A project that is there may still want its CI job.
    if ci.is_none() || base_url.is_some() || !Path::new(FILE_NAME).exists() {
        made.push((FILE_NAME.into(), format!("{project:#}\n").into()));
        let address = if base_url.is_some() { "/" } else { "URL" };
        advice.push(format!("Next: reenact record {address} --out {TESTS}/first.reenact.json, and then: reenact run"));
    }
    if let Some((path, content, left_to_do)) = ci.map(Ci::job) {
        made.push((path.into(), content.into()));
        advice.push(left_to_do.into());
    }
    if let Some((path, _)) = made.iter().find(|(path, _)| path.exists()) {
        bail!("{} exists already. Edit it, or remove it first", path.display());
    }
    output::write_all(&made)?;
    let lines = made.iter().map(|(path, _)| format!("Wrote {}", path.display())).chain(advice);
    files::print(&lines.map(|line| line + "\n").collect::<String>()).map(|()| PASSED)
}
