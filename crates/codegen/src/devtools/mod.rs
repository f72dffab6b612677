//! Chrome Recorder's JSON, which DevTools and `@puppeteer/replay` play.

mod expression;
mod steps;

use super::{Script, Translator, query};
use reenact_model::key::{Chord, Modifier};
use reenact_model::{Action, Step, Test};
use serde_json::{Map, Value, json};

pub struct Devtools;

fn pretty(value: &Value) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

fn holds_command_key(action: &Action) -> bool {
    match action {
        Action::Click(click) => click.modifiers.contains(&Modifier::ControlOrMeta),
        Action::Press { value } => {
            Chord::parse(value).is_ok_and(|chord| chord.modifiers.contains(&Modifier::ControlOrMeta))
        }
        _ => false,
    }
}

impl Translator for Devtools {
    fn suffix(&self) -> &'static str {
        ".recorder.json"
    }

    fn shares_environment(&self) -> bool {
        false
    }

    fn steps(&self, script: &Script<'_>) -> String {
        pretty(&steps::all(script).into())
    }

    fn file(&self, script: &Script<'_>) -> String {
        let details = &script.test.details;
        let viewport = details.viewport.map(|size| {
            json!({ "type": "setViewport", "width": size.width, "height": size.height, "deviceScaleFactor": 1,
                "isMobile": false, "hasTouch": false, "isLandscape": false })
        });
        let metadata: Map<_, _> =
            script.metadata().into_iter().map(|(name, value)| (name.to_lowercase(), value.into())).collect();
        let steps: Vec<Value> = viewport.into_iter().chain(steps::all(script)).collect();
        pretty(&json!({ "title": details.title, "metadata": metadata, "steps": steps }))
    }

    fn warnings(&self, script: &Script<'_>) -> Vec<String> {
        let framed =
            script.steps.iter().any(|(_, step)| step.target.as_ref().is_some_and(|target| !target.frames.is_empty()));
        let warnings = [
            (
                framed,
                "Chrome Recorder knows a frame by its number, which is taken from its position. A step before each use fails if it is wrong.",
            ),
            (
                script.has(holds_command_key),
                "Chrome Recorder has no name for the command key, so Control is written. On a Mac, change it to Meta.",
            ),
            (!script.parameters().is_empty(), "Chrome Recorder has no variables, so their defaults are written out."),
        ];
        let warnings = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned());
        warnings.chain(script.omission_warnings(false)).collect()
    }

    fn unsupported_reason(&self, step: &Step) -> Option<&'static str> {
        let mut frames = step.target.iter().flat_map(|target| &target.frames);
        let own = match &step.action {
            Action::Drag(_) => Some("Chrome Recorder has no drag"),
            Action::Select { by: Some(_), .. } => crate::step::needs_label_first(step),
            Action::Wheel { .. } => Some("Chrome Recorder has no wheel"),
            Action::Upload { .. } => Some("Chrome Recorder cannot upload files"),
            Action::Dialog { .. } => Some("Chrome Recorder cannot answer a dialog"),
            Action::Tab { .. } => Some("Chrome Recorder knows a tab only by its address, which is not recorded"),
            Action::Click(click) if click.count > 2 => Some("Chrome Recorder has no triple click"),
            Action::Press { value } if Chord::parse(value).is_ok_and(|chord| chord.key.code.is_empty()) => {
                Some("Chrome Recorder presses only the keys of an American keyboard")
            }
            Action::Navigate
            | Action::Back
            | Action::Forward
            | Action::Reload
            | Action::Click(_)
            | Action::Input { .. }
            | Action::Select { .. }
            | Action::Check { .. }
            | Action::Press { .. }
            | Action::Hover
            | Action::Scroll { .. }
            | Action::Wait { .. }
            | Action::Assert(_)
            | Action::Keyword(_)
            | Action::Unsupported { .. }
            | reenact_model::logic_actions!() => None,
        };
        let in_shadow = frames.any(|frame| frame.target.shadow.is_some());
        query::unsupported_reason(step)
            .or(own)
            .or(in_shadow.then_some("Chrome Recorder has no number for a frame in a shadow root"))
    }

    fn unsupported_reason_in_test(&self, test: &Test, step: &Step) -> Option<&'static str> {
        let lacks =
            reenact_model::test::variables_used([step]).iter().any(|name| steps::default_of(test, name).is_none());
        lacks.then_some("Chrome Recorder has no variables, and this one is secret or has no default")
    }
}
