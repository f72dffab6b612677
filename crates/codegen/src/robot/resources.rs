//! The resource files that a test's `keyword` steps call into.

use super::syntax::cell;
use crate::script::safe_file_name;
use crate::{File, Script};
use reenact_model::step::Keyword;
use reenact_model::{Action, Test};
use std::collections::BTreeSet;

/// Robot refuses a resource file with any other ending.
fn file_name(resource: &str) -> String {
    let name = safe_file_name(resource);
    let is_accepted =
        [".resource", ".robot", ".txt", ".tsv"].iter().any(|ending| name.to_lowercase().ends_with(ending));
    if is_accepted { name } else { safe_file_name(&(name + ".resource")) }
}

fn path(script: &Script<'_>, resource: &str) -> String {
    format!("{}-resources/{}", script.name(), file_name(resource))
}

/// With its file's name, since the script's own keywords would come first.
pub fn full_name(call: &Keyword) -> String {
    let file = file_name(&call.resource);
    cell(&format!("{}.{}", file.rsplit_once('.').map_or(file.as_str(), |(stem, _)| stem), call.keyword))
}

/// The paths of those that are called.
pub fn imports(script: &Script<'_>) -> BTreeSet<String> {
    let called =
        |action: &Action| if let Action::Keyword(call) = action { Some(path(script, &call.resource)) } else { None };
    script.steps.iter().filter_map(|(_, step)| called(&step.action)).collect()
}

/// What tells two files apart on every file system.
fn identity(resource: &str) -> String {
    file_name(resource).to_lowercase()
}

/// All that the test keeps, since one may import another.
pub fn files(script: &Script<'_>) -> Vec<File> {
    let kept =
        script.test.details.resources.iter().filter(|_| script.has(|action| matches!(action, Action::Keyword(_))));
    let mut taken = BTreeSet::new();
    kept.filter(|(name, _)| taken.insert(identity(name)))
        .map(|(name, text)| File::text(path(script, name), text.clone()))
        .collect()
}

pub fn unsupported_reason(test: &Test, call: &Keyword) -> Option<&'static str> {
    if call.keyword.contains("${") {
        return Some("the keyword has arguments in its name. Write their values there in the test file");
    }
    if !test.details.resources.contains_key(&call.resource) {
        return Some("its resource file is not kept with the test");
    }
    let own = identity(&call.resource);
    let is_overtaken = test.details.resources.keys().find(|name| identity(name) == own) != Some(&call.resource);
    is_overtaken.then_some("its resource file would be saved under the same name as another. Rename one of them")
}
