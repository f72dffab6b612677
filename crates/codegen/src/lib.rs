//! Translators: a test as the source of another framework.

mod actions;
mod chaostoolkit;
mod cypress;
mod devtools;
mod flows;
mod javascript;
mod load;
mod lowering;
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
pub mod waits;
mod writer;

use reenact_model::format::{Format, Options};
use reenact_model::locator::Element;
use reenact_model::scan::Control;
use reenact_model::test::Details;
use reenact_model::{Action, Code, Error, Step, Test};
pub use script::{Script, cut_warning};
use serde::{Deserialize, Serialize};
pub use suite::{suite, two_flows_named};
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
    pub fn text(name: String, content: String) -> Self {
        Self { name, content, encoding: None, is_checklist: false }
    }

    pub fn base64(name: String, content: String) -> Self {
        Self { encoding: Some(Encoding::Base64), ..Self::text(name, content) }
    }

    /// Whether it is a flow's, which several tests of a suite may bring.
    pub fn is_shared(&self) -> bool {
        self.name.split_once('/').is_some_and(|(folder, _)| folder == flows::FOLDER)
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
    let page = pages::Page::scanned(title, &path, &reachable, translator(format).takes_format_2());
    Ok(Export { files: vec![writer.page(&Script::new(&test, &options, translator(format)), &page)], warnings })
}

fn no_page_objects(format: Format) -> String {
    let supported: Vec<_> =
        Format::ALL.into_iter().filter(|other| has_page_objects(*other)).map(Format::label).collect();
    format!("The {} export has no page objects. These do: {}.", format.label(), supported.join(", "))
}

/// The test as a translator takes it, and the warnings about what that has cost.
fn prepared(test: &Test, translator: &dyn Translator) -> (Test, Vec<String>) {
    let mut raised = test.in_format_2().into_owned();
    raised.details.flows.values_mut().for_each(Test::raise);
    if let Err(error) = raised.check_calls(&|_| true) {
        let details = Details { title: raised.details.title, base_url: raised.details.base_url, ..Details::default() };
        return (
            Test { details, steps: vec![script::refusal(format!("This test cannot be exported. {error}"))] },
            Vec::new(),
        );
    }
    match test.details.format {
        _ if translator.takes_format_2() => (raised, Vec::new()),
        // Its steps keep their numbers. What reads as a built-in variable is now escaped.
        ..2 => {
            raised.settle_format();
            (raised, Vec::new())
        }
        _ => lowering::lower(&raised, translator),
    }
}

/// The files of the flows that a script reaches, and their warnings.
fn flow_files(script: &Script<'_>, translator: &dyn Translator) -> Export {
    let (options, mut all) =
        (Options { page_objects: false, length: None, ..script.options.clone() }, Export::default());
    for (name, flow) in script.flows.iter().filter(|_| translator.calls_flows()) {
        let own = script.of_flow(name, &options, translator);
        let files = translator.flow_file(&own, flow).into_iter().chain(own.uploads());
        all.files.extend(files.map(|file| file.within(flows::FOLDER)));
        all.warnings
            .extend(own.warnings.iter().map(|warning| format!("In \"{}\": {warning}", flow.test.details.title)));
    }
    all
}

/// Every file's name is made from `name`.
pub fn export_as(name: String, test: &Test, format: Format, options: &Options) -> Export {
    let fallback = translator(format).fallback(test);
    let translator = fallback.map_or(translator(format), |(translator, _)| translator);
    let (test, left_out) = prepared(test, translator);
    let script = Script::new(&test, options, translator).named(name);
    let of_flows = flow_files(&script, translator);
    let content = if options.steps_only { translator.steps(&script) } else { translator.file(&script) };
    let main = File::text(translator.file_name(&script), content);
    let extra_files = if options.steps_only { Vec::new() } else { translator.extra_files(&script) };
    let own =
        [main].into_iter().chain(extra_files).map(|file| File { is_checklist: translator.is_checklist(), ..file });
    let files = own.chain(script.uploads()).chain(of_flows.files).collect();
    let inputs = script.variables.inputs.iter().filter(|_| translator.shares_environment());
    let clashes = reenact_model::variable::name_clashes(inputs.map(|input| input.name.as_str()));
    let warnings = fallback.map(|(_, why)| why.to_owned()).into_iter().chain(translator.warnings(&script));
    let no_pages = match options {
        Options { page_objects: false, .. } => None,
        _ if !has_page_objects(format) => Some(no_page_objects(format)),
        Options { steps_only, .. } => steps_only.then(|| "The steps alone are not split into page objects.".to_owned()),
    };
    Export {
        files,
        warnings: warnings
            .chain(no_pages)
            .chain(left_out)
            .chain(script.warnings)
            .chain(of_flows.warnings)
            .chain(clashes)
            .collect(),
    }
}
