//! The `export` tool, which returns a script or writes it into the workspace.

use super::caller::Caller;
use super::paths::{take_test_file, take_text};
use super::workspace::Workspace;
use crate::export_folder::{ExportFolder, bytes_of};
use crate::files;
use crate::test_files::Linker;
use anyhow::{Context, Result, ensure};
use reenact_agent::wire::Report;
use reenact_codegen::Export;
use reenact_model::json::{self, Unknown};
use reenact_model::{Code, Error};
use serde_json::json;
use std::path::{Path, PathBuf};

/// `out` is the script's own name if it ends as the script does, and else a folder. The rest goes beside the script.
fn write_export(workspace: &Workspace, out: &str, export: &Export, title: &str) -> Result<Vec<PathBuf>> {
    let (script, out) = (export.files.first().context("the export is empty")?, workspace.resolve(out)?);
    let is_file = !out.is_dir() && out.extension() == Path::new(&script.name).extension();
    let folder = if is_file { out.parent().unwrap_or(&out) } else { &out };
    let mut contents = Vec::new();
    for (at, file) in export.files.iter().enumerate() {
        let path = workspace.resolve(if is_file && at == 0 { out.clone() } else { folder.join(&file.name) })?;
        contents.push((path, bytes_of(file)?));
    }
    ExportFolder::open(folder.to_owned())?.write_named(title, &contents)?;
    Ok(contents.into_iter().map(|(path, _)| path).collect())
}

fn export_file(workspace: &Workspace, file: &Path, arguments: &Unknown) -> Result<(Export, String)> {
    let read = files::read_tests(file)?;
    ensure!(read.tests.len() == 1, "{} has {} tests. Split it with: reenact import", file.display(), read.tests.len());
    let linked = Linker::default().link(&read, 0, file)?;
    linked.sources.values().try_for_each(|source| workspace.check_test(&source.test, &source.file))?;
    let setting = |name: &str| arguments.get(name).cloned().unwrap_or_default();
    let format: Option<_> = json::typed(setting("format"), Code::InvalidRequest).context("format")?;
    let options: Option<_> = json::typed(setting("options"), Code::InvalidRequest).context("options")?;
    let export = reenact_codegen::export(&linked.test, format.unwrap_or_default(), &options.unwrap_or_default());
    Ok((export, linked.test.details.title))
}

pub async fn export(caller: &Caller, mut arguments: Unknown) -> Result<Report> {
    let out = take_text(&mut arguments, "out")?;
    let (export, title) = match take_test_file(caller, &mut arguments).await? {
        Some((workspace, file)) => export_file(&workspace, &file, &arguments)?,
        None => {
            let report = caller.call("export", arguments.into()).await?;
            let Some(result) = report.result.clone().filter(|_| report.error.is_none() && out.is_some()) else {
                return Ok(report);
            };
            let title = json::as_text(&result["title"]);
            (serde_json::from_value(result)?, title)
        }
    };
    let result = match out {
        Some(out) => {
            json!({ "written": write_export(&caller.workspace().await?, &out, &export, &title)?, "warnings": export.warnings })
        }
        None => json!(export),
    };
    Ok(Report::of(Ok::<_, Error>(result)))
}
