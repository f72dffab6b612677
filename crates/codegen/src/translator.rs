//! What an export format implements.

use crate::flows::Flow;
use crate::{File, Script, actions, pages};
use reenact_model::{Step, Test};

pub trait Translator {
    /// What the script's file name ends in.
    fn suffix(&self) -> &'static str;

    /// The script's file name.
    fn file_name(&self, script: &Script<'_>) -> String {
        script.name() + self.suffix()
    }

    /// The steps alone.
    fn steps(&self, script: &Script<'_>) -> String;

    /// A complete file for the framework's runner.
    fn file(&self, script: &Script<'_>) -> String;

    /// The same steps in the neutral format, with an XPath each.
    fn actions(&self, script: &Script<'_>) -> Vec<Step> {
        script.steps.iter().map(|(_, step)| actions::neutral(step)).collect()
    }

    /// The files that the script needs, such as page objects. Uploads are added for every format.
    fn extra_files(&self, _script: &Script<'_>) -> Vec<File> {
        Vec::new()
    }

    /// The files that the runner needs once, to run a folder of scripts.
    fn beside_suite(&self) -> Vec<File> {
        Vec::new()
    }

    /// Warnings about the export as a whole. `Script` has those for unsupported steps.
    fn warnings(&self, _script: &Script<'_>) -> Vec<String> {
        Vec::new()
    }

    /// The translator to use for this test instead, and the warning that says why.
    fn fallback(&self, _test: &Test) -> Option<(&'static dyn Translator, &'static str)> {
        None
    }

    /// Whether the script reads its variables from the environment, under their own names.
    fn shares_environment(&self) -> bool {
        true
    }

    /// Whether its files, uploads aside, are checklists.
    fn is_checklist(&self) -> bool {
        false
    }

    /// Whether the script waits for a step's effect where the next step would race it.
    fn waits_for_effects(&self) -> bool {
        false
    }

    /// Whether it takes a test of format 2 as it is. The others get one plain list of steps.
    fn takes_format_2(&self) -> bool {
        false
    }

    /// Whether it takes `call` steps, and has a `flow_file` for each flow.
    fn calls_flows(&self) -> bool {
        false
    }

    /// A flow as a function or keyword, under its name in the folder of flows.
    fn flow_file(&self, _script: &Script<'_>, _flow: &Flow<'_>) -> Option<File> {
        None
    }

    /// Whether the script of a test that says `skip` is skipped.
    fn skips(&self) -> bool {
        false
    }

    /// Whether it takes `keyword` steps.
    fn calls_keywords(&self) -> bool {
        false
    }

    /// Why the framework cannot do this step, if it cannot.
    fn unsupported_reason(&self, _step: &Step) -> Option<&'static str> {
        None
    }

    /// Why the framework cannot do this step, where that depends on the rest of the test.
    fn unsupported_reason_in_test(&self, _test: &Test, _step: &Step) -> Option<&'static str> {
        None
    }
}

/// A format that has page objects.
pub trait PageWriter {
    /// A page object as a file that needs no other.
    fn page(&self, script: &Script<'_>, page: &pages::Page) -> File;
}
