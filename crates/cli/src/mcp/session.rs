//! Carries out a tool call. Most are one command in the browser; those with a path read or write files around it.

use super::answer::{self, Page, Style};
use super::caller::Caller;
use super::exporting::export;
use super::paths::{take_test_file, take_text};
use super::replaying::{Replay, Secret};
use super::splice::splice;
use super::tools::Call;
use crate::{files, output, test_files};
use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use reenact_agent::wire::Report;
use reenact_model::json::Unknown;
use reenact_model::project::TEST_SUFFIX;
use reenact_model::step::MAX_UPLOAD_BYTES;
use reenact_model::{Error, Test};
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

fn read_test(file: &Path) -> Result<(String, Test)> {
    let text = files::read_text(file)?;
    let test = Test::read(text.as_str().into()).with_context(|| file.display().to_string())?;
    Ok((text, test))
}

fn refuse_to_replace(contents: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    match contents.iter().find(|(path, new)| std::fs::read(path).is_ok_and(|old| old != *new)) {
        Some((path, _)) => bail!("{} exists already, and was left as it is", path.display()),
        None => Ok(()),
    }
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

impl Session {
    pub fn new(allows_weakening: bool, secrets: Vec<Secret>) -> Self {
        Self { allows_weakening, secrets, page: Mutex::default(), last_run: Mutex::default() }
    }

    pub async fn carry_out(
        &self,
        caller: &Caller,
        Call { command, mut arguments, style }: Call,
    ) -> Result<CallToolResult> {
        if ["startRecording", "stopRecording"].contains(&command.as_str()) {
            // The current test is now another one.
            self.last_run.lock().unwrap_or_else(PoisonError::into_inner).take_if(|last| last.subject == (None, None));
        }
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
                    self.secrets.iter().for_each(|secret| secret.lend_to(&mut arguments));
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
        if !self.allows_weakening {
            refuse_to_replace(&test_files::contents(&test, &file)?).context("the test is in the library")?;
        }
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
            refuse_to_replace(contents.split_last().map_or(&[], |(_, beside)| beside))?;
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
