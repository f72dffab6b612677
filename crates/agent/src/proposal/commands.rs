//! Turns a command into work: steps to play, or something that the background does by itself.

use super::steps::commanded;
use super::{Play, Work, anonymous, invalid, options, read_options, take_fields};
use crate::command::{self, Command, PlayOptions};
use reenact_model::{Action, Code, Error, Step, Test, json, variable};
use serde_json::Value;

const LONGEST_STAY_MS: u32 = 600_000;
const VIEWPORT_LENGTHS: std::ops::RangeInclusive<u32> = 50..=8000;

fn check_viewport(width: u32, height: u32) -> Result<(), Error> {
    let fits = VIEWPORT_LENGTHS.contains(&width) && VIEWPORT_LENGTHS.contains(&height);
    fits.then_some(()).ok_or_else(|| invalid("A viewport's width and height must be from 50 to 8,000."))
}

pub(super) fn work(mut value: Value) -> Result<Work, Error> {
    let in_command = |error: Error| invalid(format!("In command: {error}"));
    let name = value["action"].as_str().ok_or_else(|| invalid("Could not read command.action: expected text."))?;
    let one = |step: Step| Test { steps: vec![step], ..Test::default() };
    if !command::NAMES.contains(&name) {
        let options = options(&mut value).map_err(in_command)?;
        return Ok(Work::Play(Box::new(Play::new(commanded(vec![value])?, options, false))));
    }
    let given = match name {
        "replay" | "act" => options(&mut value).map_err(in_command)?,
        "openUrl" | "reloadTab" => read_options(take_fields(&mut value, &["settle"])).map_err(in_command)?,
        _ => PlayOptions::default(),
    };
    let play = match json::tagged(value, "action")
        .map_err(|reason| invalid(format!("The command is not valid: {reason}.")))?
    {
        Command::OpenUrl { opening, .. } if opening.duration > LONGEST_STAY_MS => {
            return Err(Error::new(Code::LimitExceeded, "The duration is over the limit of ten minutes."));
        }
        Command::OpenUrl { url, opening } => {
            opening.viewport.map(|size| check_viewport(size.width, size.height)).transpose()?;
            let url = reenact_model::address::resolve(&url, None)
                .map_err(|error| invalid(format!("Could not read url. {error}")))?;
            Play { opening: Some(opening), ..Play::new(one(Step::navigate(variable::escape(&url))), given, true) }
        }
        Command::Act { steps, .. } => Play::new(commanded(steps)?, given, false),
        resizing @ Command::SetViewport { width, height, .. } => {
            return check_viewport(width, height).map(|()| Work::Command(resizing));
        }
        Command::ReloadTab { tab_id } => {
            Play::new(one(Step::new(Action::Reload)), PlayOptions { tab_id, ..given }, false)
        }
        // A test file, in which `<NAME>` is text.
        Command::Replay { test, test_id, options: PlayOptions { trace, isolation, failing_write, .. } } => {
            let options = PlayOptions { trace, isolation, failing_write, ..given };
            let Some(test) = test else { return Ok(Work::Stored { id: test_id, options }) };
            Play::new(anonymous(Test::read(test)?), options, true)
        }
        Command::CaptureScreenshot { quality: Some(101..), .. } => {
            return Err(invalid("Could not read quality: it must be from 0 to 100."));
        }
        other => return Ok(Work::Command(other)),
    };
    Ok(Work::Play(Box::new(play)))
}
