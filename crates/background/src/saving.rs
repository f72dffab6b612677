//! Exports, as text or as downloads.

use crate::app::App;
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
        if let Err(failure) = save(&name).await {
            if is_fixed || name.is_ascii() {
                return Err(browser_error(failure));
            }
            // Chrome refuses a name that the system's locale cannot spell.
            name = name.replace(|c: char| !c.is_ascii(), "_");
            save(&name).await.map_err(browser_error)?;
        }
        names.push(name);
    }
    Ok(json!({ "files": names, "warnings": warnings }))
}
