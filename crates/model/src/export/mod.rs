//! Translators: a test as the source of another framework.

mod actions;
mod playwright;
mod robot;
mod script;
#[cfg(test)]
mod tests;
mod writer;

use crate::{Step, Test};
use schemars::JsonSchema;
pub use script::Script;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Playwright,
    Robot,
    Actions,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Playwright, Self::Robot, Self::Actions];

    pub fn label(self) -> &'static str {
        match self {
            Self::Playwright => "Playwright",
            Self::Robot => "Robot Framework",
            Self::Actions => "Neutral actions (JSON)",
        }
    }

    pub fn translator(self) -> &'static dyn Translator {
        match self {
            Self::Playwright => &playwright::Playwright,
            Self::Robot => &robot::Robot,
            Self::Actions => &actions::Actions,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    /// Pause for a second after each step, for an audience.
    pub demo: bool,
    /// Assert that each element is visible before it is used.
    pub verify: bool,
    /// Export only this many steps.
    pub length: Option<usize>,
    /// Leave out the file around the steps, to paste them into a test that exists.
    pub steps_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Base64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Export {
    /// The script first, then the files that it uploads.
    pub files: Vec<File>,
    /// The steps that the framework cannot do. The script fails at each of them.
    pub warnings: Vec<String>,
}

pub trait Translator {
    /// What the script's file name ends in.
    fn suffix(&self) -> &'static str;

    /// The steps alone.
    fn steps(&self, script: &Script<'_>) -> String;

    /// A whole file that the framework's runner takes as it is.
    fn file(&self, script: &Script<'_>) -> String;

    /// The same steps in no framework's words: plain steps with an XPath each.
    fn actions(&self, script: &Script<'_>) -> Vec<Step> {
        script.steps.iter().map(|(_, step)| actions::neutral(step)).collect()
    }

    /// Why the framework cannot do this step, if it cannot.
    fn cannot(&self, _step: &Step) -> Option<&'static str> {
        None
    }
}

pub fn export(test: &Test, format: Format, options: &Options) -> Export {
    let translator = format.translator();
    let script = Script::new(test, options, translator);
    let content = if options.steps_only { translator.steps(&script) } else { translator.file(&script) };
    let main = File { name: script.name() + translator.suffix(), content, encoding: None };
    Export { files: [main].into_iter().chain(script.uploads()).collect(), warnings: script.warnings }
}
