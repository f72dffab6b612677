//! The formats of an export and of a screenshot, and the options of an export.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Playwright,
    PlaywrightPython,
    Robot,
    Selenium,
    Cypress,
    Puppeteer,
    Devtools,
    K6,
    K6Browser,
    Jmeter,
    Chaostoolkit,
    Manual,
    Actions,
}

impl Format {
    pub const ALL: [Self; 13] = [
        Self::Playwright,
        Self::PlaywrightPython,
        Self::Robot,
        Self::Selenium,
        Self::Cypress,
        Self::Puppeteer,
        Self::Devtools,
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
            Self::PlaywrightPython => "Playwright (Python)",
            Self::Robot => "Robot Framework",
            Self::Selenium => "Selenium (Python)",
            Self::Cypress => "Cypress",
            Self::Puppeteer => "Puppeteer",
            Self::Devtools => "Chrome Recorder (JSON)",
            Self::K6 => "k6 (load)",
            Self::K6Browser => "k6 browser (load)",
            Self::Jmeter => "JMeter (load)",
            Self::Chaostoolkit => "Chaos Toolkit",
            Self::Manual => "Manual checklist",
            Self::Actions => "Neutral actions (JSON)",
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImageFormat {
    #[default]
    Png,
    #[serde(alias = "jpg")]
    Jpeg,
}

impl ImageFormat {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
        }
    }
}
