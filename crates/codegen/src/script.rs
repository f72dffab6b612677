//! A test as every translator needs it: the enabled steps, its variables, and names for its uploads.

use crate::flows::{self, Flow, Variables};
use crate::{Encoding, File, Translator, waits};
use reenact_model::format::Options;
use reenact_model::place::{List, Place};
use reenact_model::step::TabMove;
use reenact_model::step::UploadFile;
use reenact_model::test::{TestType, variables_used};
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Step, Test, sentence, text};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The bytes that file systems allow in a name.
const LONGEST_NAME: usize = 255;

pub struct Script<'a> {
    pub test: &'a Test,
    /// The test that holds all flows. For a flow's script, `flow` is the name that it has there.
    pub root: &'a Test,
    pub flow: Option<&'a str>,
    pub flows: Rc<BTreeMap<String, Flow<'a>>>,
    pub variables: Variables,
    pub options: &'a Options,
    /// Each with its number in the test. A step that cannot be exported is an `Unsupported` here.
    pub steps: Vec<(usize, Step)>,
    /// The other lists by the place of their first step. Their numbers go on from those of `steps`.
    lists: BTreeMap<Place, Vec<(usize, Step)>>,
    places: Vec<Place>,
    pub warnings: Vec<String>,
    name: String,
    waits_for_effects: bool,
    /// Whether any typed text has a character that WebDriver would take for a key.
    pub types_keys: bool,
}

pub struct Parameter<'a> {
    pub name: String,
    pub default: Option<&'a str>,
}

/// How the warning starts for an export that stops after `length` steps.
pub fn cut_warning(length: usize) -> String {
    format!("Only the first {length} of")
}

/// In a step's unknown fields: its reason is a whole sentence about an export, not about the recording.
const IS_REFUSAL: &str = "x-refused";

/// A step at which the script fails for this reason.
pub fn refusal(reason: String) -> Step {
    let mut step = Step::new(Action::Unsupported { reason });
    step.unknown.insert(IS_REFUSAL.into(), true.into());
    step
}

/// Why a step cannot be exported, if it cannot.
fn obstacle(test: &Test, place: &Place, step: &Step, translator: &dyn Translator) -> Option<String> {
    let cannot = |why: &str| format!("{place} ({}) cannot be exported: {why}.", sentence::step(step));
    match &step.action {
        Action::Assert(assertion) if assertion.state_error().is_some() => {
            Some(format!("{place} cannot be exported. {}", assertion.state_error().unwrap_or_default()))
        }
        Action::Unsupported { reason } if step.unknown.contains_key(IS_REFUSAL) => Some(reason.clone()),
        Action::Unsupported { reason } => Some(format!("{place} was not captured: {reason}")),
        Action::Upload { files, .. } if files.iter().any(|file| file.content.is_none()) => {
            Some(format!("{place} uploads a file that is not kept with the test."))
        }
        Action::Keyword(_) if !translator.calls_keywords() => Some(cannot("only Robot Framework has keywords")),
        _ => {
            let mut own = [step].into_iter().chain(step.action.condition());
            own.find_map(|step| {
                translator.unsupported_reason(step).or_else(|| translator.unsupported_reason_in_test(test, step))
            })
            .map(cannot)
        }
    }
}

impl<'a> Script<'a> {
    pub fn new(test: &'a Test, options: &'a Options, translator: &dyn Translator) -> Self {
        Self::within(test, None, Rc::new(flows::of(test)), options, translator)
    }

    /// The script of one of its flows.
    pub fn of_flow(&self, name: &'a str, options: &'a Options, translator: &dyn Translator) -> Self {
        let script = Self::within(self.root, Some(name), self.flows.clone(), options, translator);
        script.named(self.flows.get(name).map(|flow| flow.module.kebab()).unwrap_or_default())
    }

    fn within(
        root: &'a Test,
        flow: Option<&'a str>,
        flows: Rc<BTreeMap<String, Flow<'a>>>,
        options: &'a Options,
        translator: &dyn Translator,
    ) -> Self {
        let test = root.flow(flow);
        let mut script = Self {
            test,
            root,
            flow,
            flows,
            variables: Variables::of(root, flow),
            options,
            steps: Vec::new(),
            lists: BTreeMap::new(),
            places: Vec::new(),
            warnings: Vec::new(),
            name: text::slug(&test.details.title),
            waits_for_effects: translator.waits_for_effects(),
            types_keys: false,
        };
        let mut own = test.all_steps();
        let enabled: Vec<usize> = (0..own.len()).filter(|at| !own[*at].disabled).collect();
        if let Some(length) = options.length.filter(|length| (1..enabled.len()).contains(length)) {
            script.warnings.push(format!("{} {} steps are exported.", cut_warning(length), enabled.len()));
            own.truncate(enabled[length]);
        }
        script.steps = script.take_list(&Place::step(0), own, translator);
        for (list, steps) in test.lists().into_iter().filter(|(list, _)| *list != List::Steps) {
            let taken = script.take_list(&Place::new(list, 0), steps.clone(), translator);
            script.lists.insert(Place::new(list, 0), taken);
        }
        script.types_keys =
            script.steps.iter().any(|(_, step)| matches!(&step.action, Action::Input { value, .. } if has_keys(value)));
        script
    }

    /// Numbers a list's enabled steps, and takes in the lists that they hold.
    fn take_list(&mut self, first: &Place, steps: Vec<Step>, translator: &dyn Translator) -> Vec<(usize, Step)> {
        let start = self.places.len();
        self.places.extend((0..steps.len()).map(|at| first.sibling(at)));
        let mut taken = Vec::new();
        for (at, mut step) in steps.into_iter().enumerate().filter(|(_, step)| !step.disabled) {
            let place = first.sibling(at);
            if let Action::Assert(assertion) = &mut step.action {
                *assertion = assertion.simplified();
            }
            if let Some(reason) = obstacle(self.test, &place, &step, translator) {
                self.warnings.push(reason.clone());
                step = Step::new(Action::Unsupported { reason });
            }
            for (list, inner) in step.action.blocks() {
                let inner = self.take_list(&place.inner(list, 0), inner.clone(), translator);
                self.lists.insert(place.inner(list, 0), inner);
            }
            taken.push((start + at + 1, step));
        }
        // The steps after a block or a call would go on in the tab where it began.
        let mut moves = taken.iter().filter_map(|(_, step)| {
            if let Action::Tab { value: TabMove::Open | TabMove::Switch, tab } = step.action { Some(tab) } else { None }
        });
        let is_last = first.outermost().0 == List::Teardown || (self.flow.is_none() && first.in_steps().is_some());
        if moves.next_back().is_some_and(|tab| tab != 0) && !is_last && translator.calls_flows() {
            let reason = format!(
                "{} cannot be exported: only a test's own steps may end in another tab than the first.",
                first.sibling(taken.last().map_or(0, |(number, _)| number - start - 1))
            );
            self.warnings.push(reason.clone());
            taken.push((0, Step::new(Action::Unsupported { reason })));
        }
        taken
    }

    /// The set-up, the teardown or a handler.
    pub fn section(&self, list: List) -> &[(usize, Step)] {
        self.lists.get(&Place::new(list, 0)).map_or(&[], Vec::as_slice)
    }

    /// A list that the step with this number holds.
    pub fn list_in(&self, number: usize, list: List) -> &[(usize, Step)] {
        let place = number.checked_sub(1).and_then(|at| self.places.get(at));
        place.and_then(|place| self.lists.get(&place.inner(list, 0))).map_or(&[], Vec::as_slice)
    }

    fn every_step(&self) -> impl Iterator<Item = &(usize, Step)> {
        self.steps.iter().chain(self.lists.values().flatten())
    }

    /// Whether it or one of its flows has one.
    pub fn has_teardown(&self) -> bool {
        [self.root].into_iter().chain(self.root.details.flows.values()).any(|test| !test.details.teardown.is_empty())
    }

    /// The flows that its own steps call.
    pub fn called_flows(&self) -> Vec<&Flow<'a>> {
        let name = |(_, step): &'_ (usize, Step)| {
            if let Action::Call(call) = &step.action { Some(call.test.clone()) } else { None }
        };
        self.every_step()
            .filter_map(name)
            .collect::<BTreeSet<_>>()
            .iter()
            .filter_map(|name| self.flows.get(name))
            .collect()
    }

    /// The variables that its exported steps read, in the order of their first use.
    pub fn names_read(&self) -> Vec<String> {
        let triggers: Vec<Step> = self.test.details.handlers.iter().map(|handler| handler.trigger()).collect();
        let steps =
            self.every_step().flat_map(|(_, step)| [step].into_iter().chain(step.action.condition())).chain(&triggers);
        let mut seen = BTreeSet::new();
        steps.flat_map(Step::names_read).filter(|name| variable::is_name(name) && seen.insert(name.clone())).collect()
    }

    /// Whether `BASE_URL` moves it. A flow on another site than its test stays there.
    pub fn follows_base_url(&self) -> bool {
        let origin = |test: &Test| test.details.base_url.as_deref().and_then(reenact_model::address::origin);
        origin(self.test).is_none_or(|own| origin(self.root).is_none_or(|root| root == own))
    }

    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The stem of the export's file names.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    pub fn base_url(&self) -> &str {
        self.test
            .details
            .base_url
            .as_deref()
            .or(self.root.details.base_url.as_deref())
            .unwrap_or("http://localhost:8000")
            .trim_end_matches('/')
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
        let mut seen = BTreeSet::from_iter(tags.clone());
        for tag in details.tags.iter().chain(&details.priority) {
            let tag = tag.split_whitespace().collect::<Vec<_>>().join("-");
            if !tag.is_empty() && seen.insert(tag.clone()) {
                tags.push(tag);
            }
        }
        tags
    }

    /// The metadata that the test has, for a file's heading or a report.
    pub fn metadata(&self) -> Vec<(&'static str, String)> {
        let details = &self.test.details;
        let origin = details.origin.and_then(|origin| Some(serde_json::to_value(origin).ok()?.as_str()?.to_owned()));
        let metadata = [
            ("Type", Some(details.test_type.name().to_owned())),
            ("Tags", (!details.tags.is_empty()).then(|| details.tags.join(", "))),
            ("Priority", details.priority.clone()),
            ("Intent", details.intent.clone()),
            ("Origin", origin),
            ("Created by", details.created_by.clone()),
            ("Confidence", details.confidence.map(|confidence| confidence.to_string())),
        ];
        metadata.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    pub fn is_secret(&self, template: &str) -> bool {
        variable::names(template).iter().any(|name| self.test.is_secret(name))
    }

    /// Warnings for the fault injection and checks that the test asks for and the script leaves out.
    /// With `probes`, the script does inject the test's fault and check accessibility.
    pub fn omission_warnings(&self, probes: bool) -> Vec<String> {
        let details = &self.test.details;
        let warnings = [
            (
                details.chaos_config.is_some() && !probes,
                "The fault in chaos_config is not injected. A whole Playwright (TypeScript) file injects it.",
            ),
            (
                details.test_type == TestType::Accessibility && !probes,
                "No accessibility checks are made. A whole Playwright (TypeScript) file makes them.",
            ),
            (
                details.test_type == TestType::Security,
                "No security checks are made: the script only plays the steps. Replay in Reenact makes them.",
            ),
        ];
        let omitted = warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.to_owned());
        omitted.chain(self.step_warnings()).collect()
    }

    /// Warnings for the steps at which the script could pass while something else happens.
    fn step_warnings(&self) -> impl Iterator<Item = String> {
        let numbers = |applies: &dyn Fn(usize, &Step) -> bool| {
            let meant = self.steps.iter().enumerate().filter(|(at, (_, step))| applies(*at, step));
            let numbers: Vec<String> = meant.map(|(_, (number, _))| number.to_string()).collect();
            (!numbers.is_empty())
                .then(|| format!("step{} {}", if numbers.len() > 1 { "s" } else { "" }, numbers.join(", ")))
        };
        let fragile = numbers(&|_, step| {
            step.target.as_ref().is_some_and(|target| {
                target.is_fragile() && target.fingerprint.as_ref().is_some_and(|print| print.twins > 0)
            })
        });
        let races =
            |at: usize, step: &Step| waits::after(step, self.steps.get(at + 1).map(|(_, next)| next)).settled.is_some();
        let racing = numbers(&races).filter(|_| !self.waits_for_effects);
        let fragile = fragile.map(|steps| {
            format!(
                "In {steps}, only position tells the element from its look-alikes. The script takes whichever is there."
            )
        });
        let racing = racing.map(|steps| format!("The page changes some time after {steps}, and the script does not wait for that. Replay and the Playwright exports do."));
        fragile.into_iter().chain(racing)
    }

    pub fn has(&self, predicate: impl Fn(&Action) -> bool) -> bool {
        self.steps.iter().any(|(_, step)| predicate(&step.action))
    }

    /// Whether a later step goes on in this tab.
    pub fn uses_tab(&self, number: u32) -> bool {
        self.every_step().any(|(_, step)| matches!(step.action, Action::Tab { tab, .. } if tab == number))
    }

    /// The paths of a step's uploads, from the script's folder. Each keeps its own name, which the page sees, so one
    /// whose name is taken gets a folder of its own. Many file systems ignore case.
    pub fn upload_paths(&self, step: usize, files: &[UploadFile]) -> Vec<String> {
        let mut taken = BTreeSet::new();
        let path = |(number, file): (usize, &UploadFile)| {
            let name = safe_file_name(&file.name);
            let apart = if taken.insert(name.to_lowercase()) { String::new() } else { format!("-{number}") };
            format!("{}-files/{step}{apart}/{name}", self.name)
        };
        (1..).zip(files).map(path).collect()
    }

    pub fn uploads(&self) -> Vec<File> {
        let mut uploads = Vec::new();
        for (number, step) in self.every_step() {
            let Action::Upload { files, .. } = &step.action else { continue };
            uploads.extend(files.iter().zip(self.upload_paths(*number, files)).map(|(file, name)| File {
                name,
                content: file.content.clone().unwrap_or_default(),
                encoding: Some(Encoding::Base64),
                is_checklist: false,
            }));
        }
        uploads
    }
}

/// Whether WebDriver would take a character of this text for a key.
pub fn has_keys(text: &str) -> bool {
    text.contains(|c| matches!(c, '\t' | '\n' | '\r' | '\u{e000}'..='\u{e05d}'))
}

/// A name that every system accepts for a file, and that leads to no other folder.
pub fn safe_file_name(name: &str) -> String {
    let name = name.replace(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c), "_");
    if name.trim_matches('.').is_empty() {
        return "file".into();
    }
    if name.len() <= LONGEST_NAME {
        return name;
    }
    // The end has the file's type.
    let kept = |(at, c): &(usize, char)| at + c.len_utf8() <= LONGEST_NAME - 20 || *at >= name.len() - 20;
    name.char_indices().filter(kept).map(|(_, c)| c).collect()
}

/// Whether an address starts with a variable, whose value decides at run time if the base URL goes before it.
pub fn starts_with_variable(template: &str) -> bool {
    matches!(variable::parts(template).first(), Some(Part::Variable(_)))
}

/// Whether an address starts with its own scheme, and so takes no base URL before it.
pub fn is_absolute(address: &str) -> bool {
    let has_scheme = address.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?', '#']));
    has_scheme || reenact_model::address::origin(address).is_some()
}
