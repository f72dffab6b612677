//! Takes the paths out of a call. The command reads and writes those files, and the browser never sees them.

use super::caller::Caller;
use super::workspace::Workspace;
use anyhow::{Context, Result, bail};
use reenact_model::json::Unknown;
use serde_json::Value;
use std::path::PathBuf;

pub fn take_text(arguments: &mut Unknown, name: &str) -> Result<Option<String>> {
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
pub async fn take_test_file(caller: &Caller, arguments: &mut Unknown) -> Result<Option<(Workspace, PathBuf)>> {
    let Some(path) = take_text(arguments, "path")? else { return Ok(None) };
    if let Some(other) = ["testId", "test"].into_iter().find(|name| arguments.contains_key(*name)) {
        bail!("give path or {other}, not both");
    }
    let workspace = caller.workspace().await?;
    let file = workspace.file(&path)?;
    Ok(Some((workspace, file)))
}
