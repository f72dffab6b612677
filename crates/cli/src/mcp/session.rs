//! Carries out a tool call. Most are one command in the browser; those with a path read or write files around it.

use super::answer::{self, Page, Style};
use super::caller::Caller;
use super::replaying::{Replay, Secret};
use super::splice::splice;
use super::tools::Call;
use super::workspace::Workspace;
use crate::export_folder::bytes_of;
use crate::test_files::{self, Linker};
use crate::{files, output};
use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use reenact_agent::wire::Report;
use reenact_codegen::Export;
use reenact_model::json::{self, Unknown};
use reenact_model::project::TEST_SUFFIX;
use reenact_model::step::MAX_UPLOAD_BYTES;
use reenact_model::{Code, Error, Test};
use rmcp::model::CallToolResult;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The last replay, whose heals an edit can accept.
struct LastRun {
    /// The test's file with its text, or else the `testId` that was given.
    subject: (Option<(PathBuf, String)>, Option<Value>),
    run: Value,
    /// What a project adds may have raised the test's format, and the heals are in that one.
    format: u32,
}

pub struct Session {
    allows_weakening: bool,
    secrets: Vec<Secret>,
    /// The page that the last answer was about.
    page: Mutex<Page>,
    last_run: Mutex<Option<LastRun>>,
}

fn take_text(arguments: &mut Unknown, name: &str) -> Result<Option<String>> {
    let text = |value: Value| {
        value
            .as_str()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
            .with_context(|| format!("{name} must be a text"))
    };
    arguments.shift_remove(name).map(text).transpose()
}

/// The file that `path` names, in the place of a test of the library.
async fn take_test_file(caller: &Caller, arguments: &mut Unknown) -> Result<Option<(Workspace, PathBuf)>> {
    let Some(path) = take_text(arguments, "path")? else { return Ok(None) };
    if let Some(other) = ["testId", "test"].into_iter().find(|name| arguments.contains_key(*name)) {
        bail!("give path or {other}, not both");
    }
    let workspace = caller.workspace().await?;
    let file = workspace.file(&path)?;
    Ok(Some((workspace, file)))
}

fn read_test(file: &Path) -> Result<(String, Test)> {
    let text = files::read_text(file)?;
    let test = Test::read(text.as_str().into()).with_context(|| file.display().to_string())?;
    Ok((text, test))
}

/// Gives each upload that names a file that file's content.
async fn read_uploads(caller: &Caller, step: &mut Unknown) -> Result<()> {
    let uploads =
        step.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut);
    for upload in uploads.collect::<Vec<_>>() {
        let Some(path) = take_text(upload, "path")? else { continue };
        let file = caller.workspace().await?.file(&path)?;
        ensure!(
            file.metadata()?.len() <= MAX_UPLOAD_BYTES as u64,
            "{path} is larger than the limit of 5 MiB for an upload"
        );
        upload.insert("content".into(), base64::engine::general_purpose::STANDARD.encode(std::fs::read(&file)?).into());
        upload.entry("name").or_insert(json!(file.file_name().map(|name| name.to_string_lossy())));
    }
    Ok(())
}

/// `out` is the script's own name if it ends as the script does, and else a folder. The rest goes beside the script.
fn write_export(workspace: &Workspace, out: &str, export: &Export, title: &str) -> Result<Vec<PathBuf>> {
    let (script, out) = (export.files.first().context("the export is empty")?, workspace.resolve(out)?);
    let is_file = !out.is_dir() && out.extension() == Path::new(&script.name).extension();
    let folder = if is_file { out.parent().unwrap_or(&out) } else { &out };
    let mut contents = Vec::new();
    for (at, file) in export.files.iter().enumerate() {
        let path = workspace.resolve(if is_file && at == 0 { out.clone() } else { folder.join(&file.name) })?;
        let content = bytes_of(file)?;
        let is_earlier_export = |old: &[u8]| {
            let is_script = path
                .extension()
                .is_some_and(|ending| !["json", "md", "csv", "html"].iter().any(|kept| ending == *kept));
            is_script && file.encoding.is_none() && (at > 0 || String::from_utf8_lossy(old).contains(title))
        };
        if std::fs::read(&path).is_ok_and(|old| old != content && !is_earlier_export(&old)) {
            bail!("{} exists already, and may be no export of this test. Give another out", path.display());
        }
        contents.push((path, content));
    }
    output::write_all(&contents)?;
    Ok(contents.into_iter().map(|(path, _)| path).collect())
}

impl Session {
    pub fn new(allows_weakening: bool, secrets: Vec<Secret>) -> Self {
        Self { allows_weakening, secrets, page: Mutex::default(), last_run: Mutex::default() }
    }

    pub async fn carry_out(
        &self,
        caller: &Caller,
        Call { command, mut arguments, style }: Call,
    ) -> Result<CallToolResult> {
        let report = match command.as_str() {
            "replay" => self.replay(caller, arguments).await?,
            "export" => export(caller, arguments).await?,
            "edit" => self.edit(caller, arguments).await?,
            "stopRecording" => self.stop_recording(caller, arguments).await?,
            "getTest" => match take_test_file(caller, &mut arguments).await? {
                Some((_, file)) => Report::of(Ok::<_, Error>(json!({ "test": read_test(&file)?.1 }))),
                None => caller.call(&command, arguments.into()).await?,
            },
            _ => {
                if style == Style::Step {
                    read_uploads(caller, &mut arguments).await?;
                    let batch = arguments.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
                    for step in batch.filter_map(Value::as_object_mut).collect::<Vec<_>>() {
                        read_uploads(caller, step).await?;
                    }
                }
                caller.call(&command, arguments.into()).await?
            }
        };
        let is_check = ["assert", "wait"].contains(&command.as_str());
        Ok(answer::answer(report, style, is_check, &mut self.page.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    async fn replay(&self, caller: &Caller, mut arguments: Unknown) -> Result<Report> {
        let is_fresh = arguments.shift_remove("fresh") != Some(false.into());
        arguments.entry("trace").or_insert(json!({}));
        let (is_given, id) = (arguments.contains_key("test"), arguments.get("testId").cloned());
        let (report, file, format) = match take_test_file(caller, &mut arguments).await? {
            Some((workspace, file)) => {
                let variables = arguments.shift_remove("variables").or_else(|| arguments.shift_remove("values"));
                let (text, replay) =
                    (files::read_text(&file)?, Replay::read(&workspace, &file, variables, &self.secrets)?);
                (replay.play(caller, arguments, is_fresh).await?, Some((file, text)), replay.case.test.details.format)
            }
            None => (caller.call("replay", arguments.into()).await?, None, 0),
        };
        let result = report.result.as_ref().filter(|result| !is_given && result["inLogin"].is_null());
        let run = result
            .and_then(|result| result.get("run"))
            .map(|run| json!({ "steps": run["steps"], "inner": run.get("inner").unwrap_or(&json!([])) }));
        *self.last_run.lock().unwrap_or_else(PoisonError::into_inner) =
            run.map(|run| LastRun { subject: (file, id), run, format });
        Ok(report)
    }

    async fn stop_recording(&self, caller: &Caller, mut arguments: Unknown) -> Result<Report> {
        let is_logged_out = arguments.shift_remove("loggedOut") == Some(true.into());
        let Some(path) = take_text(&mut arguments, "path")? else {
            return caller.call("stopRecording", arguments.into()).await;
        };
        let workspace = caller.workspace().await?;
        let file = workspace.resolve(&path)?;
        ensure!(path.ends_with(TEST_SUFFIX), "path must end in {TEST_SUFFIX}. The recording goes on");
        let advice =
            "To write over a test could weaken it: change it with edit, or give another path. The recording goes on";
        ensure!(self.allows_weakening || !file.exists(), "{path} exists already. {advice}");
        output::check(&file)?;
        let mut report = caller.call("stopRecording", arguments.into()).await?;
        let Some(stopped) = report.result.as_mut().filter(|_| report.error.is_none()) else { return Ok(report) };
        let read = caller.call("getTest", json!({ "testId": stopped["testId"] })).await?;
        let Some(mut result) = read.result.clone().filter(|_| read.error.is_none()) else { return Ok(read) };
        if result["masked"] == true {
            bail!(
                "the test is in the library, and was not written: the browser keeps its uploads or typed values to itself. The person can save it from the side panel"
            );
        }
        let mut test = Test::read(result["test"].take())?;
        if is_logged_out {
            test.raise();
            test.details.login = Some(false);
        }
        workspace.check_test(&test, &file)?;
        test_files::write(&test, &file)?;
        stopped["path"] = json!(file);
        Ok(report)
    }

    async fn edit(&self, caller: &Caller, mut arguments: Unknown) -> Result<Report> {
        let (workspace, file) = take_test_file(caller, &mut arguments).await?.unzip();
        let (text, mut test) = file.as_deref().map(read_test).transpose()?.unzip();
        if arguments.get("change").is_some_and(|change| change == "acceptHeals" || change == "acceptAll") {
            let subject = (file.clone().zip(text.clone()), arguments.get("testId").cloned());
            let last_run = self.last_run.lock().unwrap_or_else(PoisonError::into_inner);
            let last = last_run.as_ref().filter(|last| last.subject == subject).context("replay this test first")?;
            arguments.insert("run".into(), last.run.clone());
            test.iter_mut().filter(|test| test.details.format < last.format).for_each(Test::raise);
        }
        if let Some(test) = test {
            arguments
                .extend([("test".to_owned(), json!(test)), ("mayWeaken".to_owned(), self.allows_weakening.into())]);
        }
        let mut report = caller.call("edit", arguments.into()).await?;
        let Some(result) = report.result.as_mut().and_then(Value::as_object_mut).filter(|_| report.error.is_none())
        else {
            return Ok(report);
        };
        self.last_run.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(((workspace, file), text)) = workspace.zip(file).zip(text) {
            let test = Test::read(result.shift_remove("test").unwrap_or_default())?;
            ensure!(
                files::read_text(&file)? == text,
                "{} has changed meanwhile, and was left as it is",
                file.display()
            );
            workspace.check_test(&test, &file)?;
            let mut contents = test_files::contents(&test, &file)?;
            if let Some((_, written)) = contents.last_mut()
                && let Some(spliced) = splice(&text, &String::from_utf8_lossy(written))
            {
                *written = spliced.into_bytes();
            }
            output::write_all(&contents)?;
            result.insert("path".into(), json!(file));
        }
        Ok(report)
    }
}

fn export_file(workspace: &Workspace, file: &Path, arguments: &Unknown) -> Result<(Export, String)> {
    let read = files::read_tests(file)?;
    ensure!(read.tests.len() == 1, "{} has {} tests. Split it with: reenact import", file.display(), read.tests.len());
    let linked = Linker::default().link(&read, 0, file)?;
    linked.sources.values().try_for_each(|source| workspace.check_test(&source.test, &source.file))?;
    let setting = |name: &str| arguments.get(name).cloned().unwrap_or_default();
    let format: Option<_> = json::typed(setting("format"), Code::InvalidRequest).context("format")?;
    let options: Option<_> = json::typed(setting("options"), Code::InvalidRequest).context("options")?;
    Ok((
        reenact_codegen::export(&linked.test, format.unwrap_or_default(), &options.unwrap_or_default()),
        linked.test.details.title,
    ))
}

async fn export(caller: &Caller, mut arguments: Unknown) -> Result<Report> {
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
