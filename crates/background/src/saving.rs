//! Exports, as text or as downloads.

use crate::app::App;
use crate::browser_error;
use base64::Engine;
use reenact_chrome::downloads;
use reenact_model::export::{self, Export, Format, Options};
use reenact_model::{Error, Test};
use serde_json::{Value, json};

const SHOWN_STEPS: usize = 300;

/// What is not given comes from the settings. Options that are given count alone.
pub fn export(
    app: &App,
    test: Option<Value>,
    format: Option<Format>,
    options: Option<Options>,
) -> Result<Export, Error> {
    let given = test.map(Test::read).transpose()?;
    let test = given.as_ref().map_or_else(|| app.test(), Ok)?;
    let defaults = &app.settings.export;
    Ok(export::export(test, format.unwrap_or(defaults.format), options.as_ref().unwrap_or(&defaults.options)))
}

pub fn preview(app: &App) -> Result<Export, Error> {
    let mut options = app.settings.export.options.clone();
    let is_cut = app.test()?.steps.len() > SHOWN_STEPS && options.length.is_none_or(|length| length > SHOWN_STEPS);
    if is_cut {
        options.length = Some(SHOWN_STEPS);
    }
    let mut shown = export(app, None, None, Some(options))?;
    let cut = export::cut_warning(SHOWN_STEPS);
    for warning in shown.warnings.iter_mut().filter(|warning| is_cut && warning.starts_with(&cut)) {
        *warning = "This is a long test, so only its start is shown.".into();
    }
    Ok(shown)
}

/// The name with the number that Chrome has added, if a file had it already.
async fn numbered(download: i32, name: &str) -> Option<String> {
    for _ in 0..20 {
        let path = downloads::get(download).await.ok()?.pop()?.filename;
        if let Some(chosen) = path.rsplit(['/', '\\']).next().filter(|chosen| !chosen.is_empty()) {
            return chosen.starts_with(name.split('.').next()?).then(|| chosen.to_owned());
        }
        reenact_chrome::global::sleep(25).await;
    }
    None
}

/// The reply for an export: its files, or with `save` the names that they were downloaded under.
pub async fn deliver(export: Export, save: bool) -> Result<Value, Error> {
    if !save {
        return Ok(json!(export));
    }
    let Export { files, warnings } = export;
    let mut names = Vec::new();
    for file in &files {
        let encoded = file.encoding.is_none().then(|| base64::engine::general_purpose::STANDARD.encode(&file.content));
        // The script finds the files beside it by their names, so those must not get a number added.
        let is_fixed = file.encoding.is_some() || !names.is_empty() || file.name.contains('/');
        let save = async |name: &str| downloads::save(name, encoded.as_ref().unwrap_or(&file.content), is_fixed).await;
        let mut name = file.name.clone();
        let mut saved = save(&name).await;
        if saved.is_err() && !is_fixed && !name.is_ascii() {
            // Chrome refuses a name that the system's locale cannot spell.
            name = name.replace(|c: char| !c.is_ascii(), "_");
            saved = save(&name).await;
        }
        let download = saved.map_err(browser_error)?;
        names.push(if is_fixed { name } else { numbered(download, &name).await.unwrap_or(name) });
    }
    Ok(json!({ "files": names, "warnings": warnings }))
}
