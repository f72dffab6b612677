//! Exports, as text or as downloads.

use crate::app::{App, Turn};
use crate::browser_error;
use base64::Engine;
use reenact_chrome::downloads;
use reenact_model::export::{self, Export, Format, Options};
use reenact_model::{Error, Test};
use serde_json::{Value, json};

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

pub async fn download(app: Turn, format: Option<Format>) -> Result<Value, Error> {
    let Export { files, warnings } = export(&app, None, format, None)?;
    drop(app);
    for file in &files {
        let encoded = file.encoding.is_none().then(|| base64::engine::general_purpose::STANDARD.encode(&file.content));
        // The script finds an upload by its name, so that must not get a number added.
        let is_upload = file.encoding.is_some();
        downloads::save(&file.name, encoded.as_ref().unwrap_or(&file.content), is_upload)
            .await
            .map_err(browser_error)?;
    }
    Ok(json!({ "files": files.iter().map(|file| &file.name).collect::<Vec<_>>(), "warnings": warnings }))
}
