//! The neutral format: the test's metadata and its steps with an XPath each, for any other executor.

use super::{Script, Translator};
use reenact_model::locator::{Element, Target};
use reenact_model::{Action, Step, Test};

pub struct Actions;

/// Keeps of a target only what an XPath cannot say: its frames, and the way into a shadow root.
fn bare(target: &Target) -> Target {
    let frame = |frame: &Element| Element { path: frame.path.clone(), target: bare(&frame.target) };
    Target {
        frames: target.frames.iter().map(frame).collect(),
        locators: if target.shadow.is_some() { target.locators.clone() } else { Vec::new() },
        shadow: target.shadow,
        ..Target::default()
    }
}

pub fn neutral(step: &Step) -> Step {
    let mut step = step.clone();
    step.change_with_nested(&mut make_neutral);
    step
}

fn make_neutral(step: &mut Step) {
    step.effect = None;
    if step.path.is_some() {
        step.target = step.target.as_ref().map(bare).filter(|target| *target != Target::default());
    }
    if let Action::Drag(drag) = &mut step.action
        && let Some(to) = &mut drag.to
    {
        to.target = bare(&to.target);
    }
}

impl Actions {
    fn test(&self, script: &Script<'_>) -> Test {
        let mut test = Test { details: script.test.details.clone(), steps: self.actions(script) };
        // The final assertions are already among the steps.
        test.details.assertions.clear();
        test.settle_format();
        test
    }
}

impl Translator for Actions {
    fn suffix(&self) -> &'static str {
        ".actions.json"
    }

    fn takes_format_2(&self) -> bool {
        true
    }

    fn calls_keywords(&self) -> bool {
        true
    }

    fn shares_environment(&self) -> bool {
        false
    }

    fn steps(&self, script: &Script<'_>) -> String {
        serde_json::to_string_pretty(&self.test(script).steps).unwrap_or_default() + "\n"
    }

    fn file(&self, script: &Script<'_>) -> String {
        serde_json::to_string_pretty(&self.test(script)).unwrap_or_default() + "\n"
    }
}
