//! Translators: a test as the source of another framework.

mod actions;
mod chaostoolkit;
mod cypress;
mod devtools;
mod javascript;
mod load;
mod manual;
mod name;
mod pages;
mod playwright;
mod puppeteer;
mod pytest;
mod python;
mod query;
mod quoting;
mod robot;
mod script;
mod selenium;
mod signals;
mod snippets;
mod step;
mod suite;
#[cfg(test)]
mod tests;
mod translator;
mod uses;
mod waits;
mod writer;

use reenact_model::format::{Format, Options};
use reenact_model::locator::Element;
use reenact_model::scan::Control;
use reenact_model::{Action, Code, Error, Step, Test};
pub use script::{Script, cut_warning};
use serde::{Deserialize, Serialize};
pub use suite::suite;
use translator::PageWriter;
pub use translator::Translator;

pub fn has_page_objects(format: Format) -> bool {
    page_writer(format).is_some()
}

fn page_writer(format: Format) -> Option<&'static dyn PageWriter> {
    match format {
        Format::Playwright => Some(&playwright::Playwright),
        Format::PlaywrightPython => Some(&playwright::PlaywrightPython),
        Format::Robot => Some(&robot::Robot),
        Format::Selenium => Some(&selenium::Selenium),
        _ => None,
    }
}

pub fn translator(format: Format) -> &'static dyn Translator {
    match format {
        Format::Playwright => &playwright::Playwright,
        Format::PlaywrightPython => &playwright::PlaywrightPython,
        Format::Robot => &robot::Robot,
        Format::Selenium => &selenium::Selenium,
        Format::Cypress => &cypress::Cypress,
        Format::Puppeteer => &puppeteer::Puppeteer,
        Format::Devtools => &devtools::Devtools,
        Format::K6 => &load::K6,
        Format::K6Browser => &load::K6Browser,
        Format::Jmeter => &load::JMeter,
        Format::Chaostoolkit => &chaostoolkit::ChaosToolkit,
        Format::Manual => &manual::Manual,
        Format::Actions => &actions::Actions,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// A person writes results into it, so a saved copy is never replaced once it has changed.
    #[serde(skip)]
    pub is_checklist: bool,
}

impl File {
    fn text(name: String, content: String) -> Self {
        Self { name, content, encoding: None, is_checklist: false }
    }

    fn within(self, folder: &str) -> Self {
        Self { name: format!("{folder}/{}", self.name), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Base64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Export {
    /// The script first, then the files that it imports and uploads.
    pub files: Vec<File>,
    /// What the export leaves out, and the steps that the framework cannot do. The script fails at each of those.
    pub warnings: Vec<String>,
}

pub fn export(test: &Test, format: Format, options: &Options) -> Export {
    export_as(reenact_model::text::slug(&test.details.title), test, format, options)
}

/// A page object for the controls that a scan found at `address`.
pub fn page_object(title: &str, address: &str, controls: &[Control], format: Format) -> Result<Export, Error> {
    let writer = page_writer(format).ok_or_else(|| Error::new(Code::Unsupported, no_page_objects(format)))?;
    let (mut reachable, mut warnings) = (Vec::new(), Vec::new());
    for control in controls {
        let element = Element { path: control.path.clone(), target: control.target.clone() };
        match translator(format).unsupported_reason(&Step::on(Action::Hover, element)) {
            Some(why) => warnings.push(format!("\"{}\" is left out: {why}.", control.name)),
            None => reachable.push(control),
        }
    }
    let (mut test, options) = (Test::default(), Options::default());
    test.details.base_url = reenact_model::address::origin(address);
    // A query often holds a token.
    let path = reenact_model::address::relative(reenact_model::address::without_query(address), Some(address));
    let page = pages::Page::scanned(title, &path, &reachable);
    Ok(Export { files: vec![writer.page(&Script::new(&test, &options, translator(format)), &page)], warnings })
}

fn no_page_objects(format: Format) -> String {
    let supported: Vec<_> =
        Format::ALL.into_iter().filter(|other| has_page_objects(*other)).map(Format::label).collect();
    format!("The {} export has no page objects. These do: {}.", format.label(), supported.join(", "))
}

/// Every file's name is made from `name`.
pub fn export_as(name: String, test: &Test, format: Format, options: &Options) -> Export {
    let fallback = translator(format).fallback(test);
    let translator = fallback.map_or(translator(format), |(translator, _)| translator);
    let script = Script::new(test, options, translator).named(name);
    let content = if options.steps_only { translator.steps(&script) } else { translator.file(&script) };
    let main = File::text(translator.file_name(&script), content);
    let extra_files = if options.steps_only { Vec::new() } else { translator.extra_files(&script) };
    let own =
        [main].into_iter().chain(extra_files).map(|file| File { is_checklist: translator.is_checklist(), ..file });
    let files = own.chain(script.uploads()).collect();
    let parameters = if translator.shares_environment() { script.parameters() } else { Vec::new() };
    let clashes = reenact_model::variable::name_clashes(parameters.iter().map(|parameter| parameter.name.as_str()));
    let warnings = fallback.map(|(_, why)| why.to_owned()).into_iter().chain(translator.warnings(&script));
    let no_pages = match options {
        Options { page_objects: false, .. } => None,
        _ if !has_page_objects(format) => Some(no_page_objects(format)),
        Options { steps_only, .. } => steps_only.then(|| "The steps alone are not split into page objects.".to_owned()),
    };
    Export { files, warnings: warnings.chain(no_pages).chain(script.warnings).chain(clashes).collect() }
}
