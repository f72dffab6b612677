//! Exports, as text or as downloads.

use crate::driver::browser_error;
use crate::state::App;
use base64::Engine;
use reenact_api::reply::{Delivered, Saved};
use reenact_chrome::downloads::{self, Download};
use reenact_chrome::global::{now, sleep};
use reenact_codegen::{Export, File};
use reenact_model::format::{Format, Options};
use reenact_model::{Code, Error, Test};
use serde_json::Value;

const SHOWN_STEPS: usize = 300;
/// How long a download is watched. It takes longer only while Chrome asks the person where to put it, or to keep it.
const DOWNLOAD_MS: f64 = 5000.0;
const POLL_MS: u32 = 10;
/// Chrome itself numbers a name no further.
const MOST_COPIES: u32 = 100;

/// What is not given comes from the settings. Options that are given count alone.
pub async fn export(
    app: &App,
    test: Option<Value>,
    format: Option<Format>,
    options: Option<Options>,
) -> Result<Export, Error> {
    let test = super::flows::with_flows(app, test.map_or_else(|| app.test().cloned(), Test::read)?).await?;
    let defaults = &app.settings.export;
    Ok(reenact_codegen::export(&test, format.unwrap_or(defaults.format), options.as_ref().unwrap_or(&defaults.options)))
}

pub async fn preview(app: &App) -> Result<Export, Error> {
    let mut options = app.settings.export.options.clone();
    let is_cut = app.test()?.steps.len() > SHOWN_STEPS && options.length.is_none_or(|length| length > SHOWN_STEPS);
    if is_cut {
        options.length = Some(SHOWN_STEPS);
    }
    let mut shown = export(app, None, None, Some(options)).await?;
    let cut = reenact_codegen::cut_warning(SHOWN_STEPS);
    for warning in shown.warnings.iter_mut().filter(|warning| is_cut && warning.starts_with(&cut)) {
        *warning = "This is a long test, so only its start is shown.".into();
    }
    Ok(shown)
}

/// A file as Chrome has saved it.
struct SavedFile {
    download: i32,
    name: String,
    /// Its name was taken, so Chrome added a number.
    is_numbered: bool,
}

/// Whether `chosen` is `wanted` with a number added, as in "log-in (1).csv".
fn is_numbered(chosen: &str, wanted: &str) -> bool {
    chosen.match_indices(" (").any(|(at, _)| {
        let after_number = chosen[at + 2..].trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(')');
        after_number.is_some_and(|rest| wanted.strip_prefix(&chosen[..at]) == Some(rest))
    })
}

/// The download once it has ended, or as it is if Chrome is still asking the person about it.
async fn outcome(download: i32) -> Result<Download, Error> {
    let deadline = now() + DOWNLOAD_MS;
    loop {
        let found = downloads::get(download).await.map_err(browser_error)?.pop().unwrap_or_default();
        if found.state != "in_progress" || now() > deadline {
            return Ok(found);
        }
        sleep(POLL_MS).await;
    }
}

async fn download(file: &File, name: String) -> Result<SavedFile, Error> {
    let encoded = file.encoding.is_none().then(|| base64::engine::general_purpose::STANDARD.encode(&file.content));
    let download = downloads::save(&name, encoded.as_ref().unwrap_or(&file.content)).await.map_err(browser_error)?;
    let ended = outcome(download).await?;
    if let Some(reason) = ended.error {
        let why = match reason.as_str() {
            "FILE_NO_SPACE" => "the disk is full",
            "USER_CANCELED" => "the download was cancelled",
            other => other,
        };
        return Err(Error::new(Code::Browser, format!("{name} was not saved: {why}.")));
    }
    let wanted = name.rsplit('/').next().unwrap_or_default();
    let chosen = ended.filename.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_numbered = is_numbered(chosen, wanted);
    let name = if is_numbered { format!("{}{chosen}", name.trim_end_matches(wanted)) } else { name };
    Ok(SavedFile { download, name, is_numbered })
}

/// Saves files that do not refer to each other, so that any may get a number.
async fn download_each(files: &[File]) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    for file in files {
        let saved = match download(file, file.name.clone()).await {
            // Chrome refuses a name that the system's locale cannot spell.
            Err(_) if !file.name.is_ascii() => download(file, file.name.replace(|c: char| !c.is_ascii(), "_")).await,
            saved => saved,
        };
        names.push(saved?.name);
    }
    Ok(names)
}

/// Saves all files under exactly these names, or none if one of the names is taken.
async fn download_all(files: &[File], name_of: impl Fn(&File) -> String) -> Result<Option<Vec<String>>, Error> {
    let mut saved = Vec::new();
    for file in files {
        saved.push(download(file, name_of(file)).await?);
        if saved.last().is_some_and(|last| last.is_numbered) {
            for SavedFile { download, .. } in saved {
                downloads::undo(download).await;
                downloads::erase(download).await;
            }
            return Ok(None);
        }
    }
    Ok(Some(saved.into_iter().map(|saved| saved.name).collect()))
}

/// Saves files that find each other by name. If a name is taken, they all go into a new folder, such as `log-in-2`.
/// An extension learns that a name is taken only by saving under it.
async fn download_together(files: &[File]) -> Result<Vec<String>, Error> {
    let first = files.first().map_or("", |file| file.name.as_str());
    let stem = first.split(['/', '.']).next().unwrap_or_default();
    // A suite has a folder already, which the new one stands in for.
    let own_folder = format!("{stem}/");
    for number in 1..=MOST_COPIES {
        let name_of = |file: &File| match number {
            1 => file.name.clone(),
            _ => format!("{stem}-{number}/{}", file.name.strip_prefix(&own_folder).unwrap_or(&file.name)),
        };
        if let Some(names) = download_all(files, name_of).await? {
            return Ok(names);
        }
    }
    Err(Error::new(Code::LimitExceeded, format!("Your downloads hold {MOST_COPIES} copies of {stem}. Remove some.")))
}

/// The reply for an export: its files, or with `save` the names that they were downloaded under.
pub async fn deliver(export: Export, save: bool) -> Result<Delivered, Error> {
    if save { self::save(export).await.map(Delivered::Saved) } else { Ok(Delivered::Returned(export)) }
}

/// No download replaces a file, which may be a checklist with its results, or belong to another test with the same title.
pub async fn save(export: Export) -> Result<Saved, Error> {
    let Export { files, warnings } = export;
    let stands_alone = |file: &File| (files.len() == 1 || file.is_checklist) && !file.name.contains('/');
    let names =
        if files.iter().all(stands_alone) { download_each(&files).await? } else { download_together(&files).await? };
    Ok(Saved { files: names, warnings })
}

pub async fn save_test(test: &Test) -> Result<Saved, Error> {
    let (text, beside) = test.to_files(&test.file_name());
    let attachments = beside.into_iter().map(|(name, content)| File::base64(name, content));
    let files: Vec<File> = [File::text(test.file_name(), text)].into_iter().chain(attachments).collect();
    Ok(Saved { files: download_together(&files).await?, warnings: Vec::new() })
}
