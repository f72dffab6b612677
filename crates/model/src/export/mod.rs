//! Translators: a test as the source of another framework.

mod actions;
mod chaostoolkit;
mod javascript;
mod load;
mod manual;
mod playwright;
mod robot;
mod script;
mod suite;
#[cfg(test)]
mod tests;
mod writer;

use crate::agent::wire::Control;
use crate::{Code, Error, Step, Test};
use schemars::JsonSchema;
pub use script::Script;
use serde::{Deserialize, Serialize};
pub use suite::suite;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Playwright,
    Robot,
    K6,
    K6Browser,
    Jmeter,
    Chaostoolkit,
    Manual,
    Actions,
}

impl Format {
    pub const ALL: [Self; 8] = [
        Self::Playwright,
        Self::Robot,
        Self::K6,
        Self::K6Browser,
        Self::Jmeter,
        Self::Chaostoolkit,
        Self::Manual,
        Self::Actions,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Playwright => "Playwright",
            Self::Robot => "Robot Framework",
            Self::K6 => "k6 (load)",
            Self::K6Browser => "k6 browser (load)",
            Self::Jmeter => "JMeter (load)",
            Self::Chaostoolkit => "Chaos Toolkit",
            Self::Manual => "Manual checklist",
            Self::Actions => "Neutral actions (JSON)",
        }
    }

    pub fn has_page_objects(self) -> bool {
        matches!(self, Self::Playwright | Self::Robot)
    }

    pub fn translator(self) -> &'static dyn Translator {
        match self {
            Self::Playwright => &playwright::Playwright,
            Self::Robot => &robot::Robot,
            Self::K6 => &load::K6,
            Self::K6Browser => &load::K6Browser,
            Self::Jmeter => &load::JMeter,
            Self::Chaostoolkit => &chaostoolkit::ChaosToolkit,
            Self::Manual => &manual::Manual,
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
    /// Split the test into page classes and a short test that calls them.
    pub page_objects: bool,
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

    /// The script's file name.
    fn file_name(&self, script: &Script<'_>) -> String {
        script.name() + self.suffix()
    }

    /// The steps alone.
    fn steps(&self, script: &Script<'_>) -> String;

    /// A whole file that the framework's runner takes as it is.
    fn file(&self, script: &Script<'_>) -> String;

    /// The same steps in no framework's words: plain steps with an XPath each.
    fn actions(&self, script: &Script<'_>) -> Vec<Step> {
        script.steps.iter().map(|(_, step)| actions::neutral(step)).collect()
    }

    /// The files that go with the whole file, uploads aside.
    fn beside(&self, _script: &Script<'_>) -> Vec<File> {
        Vec::new()
    }

    /// The files that the runner needs once, to take a folder of scripts whole.
    fn beside_suite(&self) -> Vec<File> {
        Vec::new()
    }

    /// What the person should know about this export, beside the steps that it cannot do.
    fn remarks(&self, _script: &Script<'_>) -> Vec<String> {
        Vec::new()
    }

    /// The translator that takes this test in its place, and why.
    fn stand_in(&self, _test: &Test) -> Option<(&'static dyn Translator, &'static str)> {
        None
    }

    /// Whether it takes `keyword` steps.
    fn calls_keywords(&self) -> bool {
        false
    }

    /// Why the framework cannot do this step, if it cannot.
    fn cannot(&self, _step: &Step) -> Option<&'static str> {
        None
    }
}

pub fn export(test: &Test, format: Format, options: &Options) -> Export {
    export_as(crate::text::slug(&test.details.title), test, format, options)
}

/// A page object for the controls that a scan found at `address`.
pub fn page_object(_title: &str, _address: &str, _controls: &[Control], format: Format) -> Result<Export, Error> {
    Err(Error::new(Code::InvalidTest, format!("{} has no page objects.", format.label())))
}

/// Every file's name is made from `name`.
fn export_as(name: String, test: &Test, format: Format, options: &Options) -> Export {
    let stand_in = format.translator().stand_in(test);
    let translator = stand_in.map_or(format.translator(), |(translator, _)| translator);
    let script = Script::new(test, options, translator).named(name);
    let content = if options.steps_only { translator.steps(&script) } else { translator.file(&script) };
    let main = File { name: translator.file_name(&script), content, encoding: None };
    let beside = if options.steps_only { Vec::new() } else { translator.beside(&script) };
    let files = [main].into_iter().chain(beside).chain(script.uploads()).collect();
    let remarks = stand_in.map(|(_, why)| why.to_owned()).into_iter().chain(translator.remarks(&script));
    Export { files, warnings: remarks.chain(script.warnings).collect() }
}
