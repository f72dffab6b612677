//! Large uploads and baselines, which are kept in a folder beside a test's file.

use crate::step::{Action, AssertionType};
use crate::{Step, Test, text};
use std::collections::BTreeMap;

/// An upload whose base64 is longer than this goes beside the file.
const LONGEST_INLINE: usize = 8 * 1024;

/// A file's place from the test's own, and its content in base64.
type Slot<'a> = (&'a mut Option<String>, &'a mut Option<String>);

fn slots(step: &mut Step) -> Vec<Slot<'_>> {
    match &mut step.action {
        Action::Upload { files, .. } => files.iter_mut().map(|file| (&mut file.path, &mut file.content)).collect(),
        Action::Assert(assertion) => {
            assertion.baseline.iter_mut().map(|baseline| (&mut baseline.path, &mut baseline.content)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether a path stays in the test's folder or below, so that a test cannot read or write the rest of a disk.
pub fn is_beside(path: &str) -> bool {
    path.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(['\\', ':']))
}

/// The name of the folder for the uploads and baselines of the test in a file.
pub fn folder_beside(file_name: &str) -> String {
    format!("{}.files", text::slug(file_name.trim_end_matches(".json").trim_end_matches(".reenact")))
}

fn give_paths(step: &mut Step, folder: &str) {
    let id = step.options.id.as_deref().map(text::slug);
    match &mut step.action {
        Action::Upload { files, .. } => {
            for file in files.iter_mut().filter(|file| file.path.is_none()) {
                let large = file.content.as_deref().filter(|content| content.len() > LONGEST_INLINE);
                let name: String = text::words(&file.name).join(".").chars().take(60).collect();
                file.path = large.map(|content| format!("{folder}/{:08x}-{name}", text::hash(content)));
            }
        }
        Action::Assert(assertion) => {
            let extension = if assertion.kind == AssertionType::Screenshot { "png" } else { "txt" };
            if let Some(baseline) = assertion.baseline.as_mut().filter(|baseline| baseline.path.is_none()) {
                let by_content = |content| format!("{:08x}", text::hash(content));
                baseline.path = baseline
                    .content
                    .as_deref()
                    .map(|content| format!("{folder}/{}.{extension}", id.unwrap_or_else(|| by_content(content))));
            }
        }
        _ => {}
    }
}

impl Test {
    /// The text of a file with this name, and the content in base64 of each file beside it, by its path.
    pub fn to_files(&self, file_name: &str) -> (String, BTreeMap<String, String>) {
        let folder = folder_beside(file_name);
        let (mut test, mut beside) = (self.in_format_2().into_owned(), BTreeMap::new());
        test.change_every_step(&mut |step| {
            give_paths(step, &folder);
            for (path, content) in slots(step) {
                let path = path.clone().filter(|path| is_beside(path));
                beside.extend(path.and_then(|path| Some((path, content.take()?))));
            }
        });
        (if beside.is_empty() { self.to_file() } else { test.to_file() }, beside)
    }

    /// For a copy. Its baselines get files of their own, so that accepting a new one leaves the original's alone.
    pub fn unshare_baselines(&mut self) {
        self.change_every_step(&mut |step| {
            if let Action::Assert(assertion) = &mut step.action
                && let Some(baseline) = assertion.baseline.as_mut().filter(|baseline| baseline.content.is_some())
            {
                baseline.path = None;
            }
        });
    }

    /// Takes in the files beside it, which `read` gives in base64. Returns the paths of those that it did not get.
    pub fn attach(&mut self, mut read: impl FnMut(&str) -> Option<String>) -> Vec<String> {
        let mut missing = Vec::new();
        self.change_every_step(&mut |step| {
            for (path, content) in slots(step).into_iter().filter(|(_, content)| content.is_none()) {
                let Some(path) = path else { continue };
                *content = is_beside(path).then(|| read(path)).flatten();
                missing.extend(content.is_none().then(|| path.clone()));
            }
        });
        missing
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_large_upload_goes_beside_the_file_and_comes_back() {
        let files =
            json!([{ "name": "a.txt", "content": "YQ==" }, { "name": "../B c.PDF", "content": "QUFB".repeat(3000) }]);
        let test = Test::read(json!({ "steps": [{ "action": "upload", "path": "//input", "files": files }] })).unwrap();
        let (text, beside) = test.to_files("Order.reenact.json");
        let [path] = beside.keys().collect::<Vec<_>>()[..] else { panic!("{beside:?}") };
        assert!(
            text.len() < 1000
                && text.contains("YQ==")
                && path.starts_with("order.files/")
                && path.ends_with("-b.c.pdf")
        );
        let mut opened = Test::read(text.clone().into()).unwrap();
        assert_eq!(opened.clone().attach(|_| None), [path.as_str()]);
        assert!(opened.attach(|path| beside.get(path).cloned()).is_empty());
        assert_eq!(opened.to_files("renamed.reenact.json"), (text, beside));
    }

    #[test]
    fn no_path_leads_out_of_the_folder() {
        assert!(
            !["../a", "/etc/passwd", "a/../../b", "C:/a", "a\\..\\b", ".git/config", ""].into_iter().any(is_beside)
        );
    }
}
