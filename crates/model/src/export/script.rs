//! A test as every translator needs it: the enabled steps, its variables, and names for its uploads.

use super::{Encoding, File, Options, Translator};
use crate::locator::Shadow;
use crate::step::UploadFile;
use crate::test::variables_used;
use crate::{Action, Step, Test, sentence, text};

pub struct Script<'a> {
    pub test: &'a Test,
    pub options: &'a Options,
    /// Each with its number in the test. A step that cannot be exported is an `Unsupported` here.
    pub steps: Vec<(usize, Step)>,
    pub warnings: Vec<String>,
    name: String,
}

pub struct Parameter<'a> {
    pub name: String,
    pub default: Option<&'a str>,
}

impl<'a> Script<'a> {
    pub fn new(test: &'a Test, options: &'a Options, translator: &dyn Translator) -> Self {
        let mut steps: Vec<_> = (1..).zip(test.all_steps()).filter(|(_, step)| !step.disabled).collect();
        let mut warnings = Vec::new();
        if let Some(length) = options.length.filter(|length| (1..steps.len()).contains(length)) {
            warnings.push(format!("Only the first {length} of {} steps are exported.", steps.len()));
            steps.truncate(length);
        }
        for (number, step) in &mut steps {
            let reason = match &step.action {
                Action::Unsupported { reason } => format!("Step {number} was not captured: {reason}"),
                Action::Upload { files, .. } if files.iter().any(|file| file.content.is_none()) => {
                    format!("Step {number} uploads a file that is not kept with the test.")
                }
                Action::Keyword(_) if !translator.calls_keywords() => {
                    format!(
                        "Step {number} ({}) cannot be exported: only Robot Framework has keywords.",
                        sentence::step(step)
                    )
                }
                _ => match translator.cannot(step) {
                    Some(why) => format!("Step {number} ({}) cannot be exported: {why}.", sentence::step(step)),
                    None => continue,
                },
            };
            warnings.push(reason.clone());
            *step = Step::new(Action::Unsupported { reason });
        }
        Self { test, options, steps, warnings, name: text::slug(&test.details.title) }
    }

    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// What the names of its files start with.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    pub fn base_url(&self) -> &str {
        self.test.details.base_url.as_deref().unwrap_or("http://localhost:8000").trim_end_matches('/')
    }

    /// The variables in use. A secret never has a default.
    pub fn parameters(&self) -> Vec<Parameter<'a>> {
        let parameter = |name: String| {
            let declared = self.test.details.variables.get(&name).filter(|variable| !variable.secret);
            Parameter { default: declared.and_then(|variable| variable.default.as_deref()), name }
        };
        variables_used(self.steps.iter().map(|(_, step)| step)).into_iter().map(parameter).collect()
    }

    /// The test's own tags, and its type and priority.
    pub fn tags(&self) -> Vec<String> {
        let details = &self.test.details;
        let mut tags = vec![details.test_type.name().to_owned()];
        for tag in details.tags.iter().chain(&details.priority) {
            let tag = tag.split_whitespace().collect::<Vec<_>>().join("-");
            if !tag.is_empty() && !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        tags
    }

    /// Whether a later step goes on in this tab.
    pub fn uses_tab(&self, number: u32) -> bool {
        self.steps.iter().any(|(_, step)| matches!(step.action, Action::Tab { tab, .. } if tab == number))
    }

    /// Where an upload lies, from the script's folder. It keeps its own name, which the page sees.
    pub fn upload_path(&self, step: usize, file: &UploadFile) -> String {
        let name = file.name.replace(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c), "_");
        format!("{}-files/{step}/{}", self.name(), if name.trim_matches('.').is_empty() { "file" } else { &name })
    }

    pub fn uploads(&self) -> Vec<File> {
        let mut uploads = Vec::new();
        for (number, step) in &self.steps {
            let Action::Upload { files, .. } = &step.action else { continue };
            uploads.extend(files.iter().map(|file| File {
                name: self.upload_path(*number, file),
                content: file.content.clone().unwrap_or_default(),
                encoding: Some(Encoding::Base64),
            }));
        }
        uploads
    }
}

/// Whether a step needs an element, or a frame, that is in a closed shadow root.
pub fn in_closed_root(step: &Step) -> bool {
    let destination = if let Action::Drag(drag) = &step.action { drag.to.as_ref().map(|to| &to.target) } else { None };
    step.target.iter().chain(destination).any(|target| {
        [target]
            .into_iter()
            .chain(target.frames.iter().map(|frame| &frame.target))
            .any(|part| part.shadow == Some(Shadow::Closed))
    })
}

/// Whether an address starts with its own scheme or with a variable, and so takes no base URL before it.
pub fn is_absolute(address: &str) -> bool {
    crate::address::origin(address).is_some()
        || address.starts_with("{{")
        || address.contains("://") && !address.starts_with('/')
}
