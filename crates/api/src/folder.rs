//! A linked project folder: which file is which test, and what to do when either has changed.
//!
//! The library keeps a copy of each file's test. For each pair, the link keeps what both held when they last agreed, so
//! that it can tell which side has changed since. If both have, neither is touched.

use reenact_model::project::{self, Project, TEST_SUFFIX};
use reenact_model::time::Timestamp;
use reenact_model::{Code, Error, Test, address, flow, json, sentence, text};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// For this long, a file that Reenact made follows its test's title.
const RENAMED_WITHIN_MS: f64 = 86_400_000.0;
const MOST_DIFFERENCES: usize = 20;
const LONGEST_NAME: usize = 80;

/// What tells that a file may have changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub modified: Timestamp,
    pub size: u64,
}

/// Paths are from the folder, with `/` between their parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    /// Under which the browser keeps the folder's handle.
    pub key: String,
    pub name: String,
    /// The text of the project file, or why that could not be read.
    pub project_file: Option<Result<String, String>>,
    pub environment: Option<String>,
    pub files: BTreeMap<String, Tracked>,
    /// The tests that get no file: those that were in the library before, and copies.
    pub browser_only: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracked {
    /// Its test's in the library. The file may have none, or one that another file has too.
    pub id: String,
    pub id_in_file: String,
    /// What each side held when they last agreed. With neither, only the path is remembered, for an undelete.
    pub file_hash: Option<String>,
    pub test_hash: Option<String>,
    /// Of the file, and of the uploads and baselines beside it, when they were last read.
    pub stamps: BTreeMap<String, Option<Stamp>>,
    /// When the test had last been stored, as of then.
    pub updated: Option<Timestamp>,
    /// When Reenact made the file, unless someone else has changed it since.
    pub made_at: Option<Timestamp>,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    Unreadable(String),
    Unwritable(String),
    Conflict(Conflict),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    /// The version of the file that the person is asked about. Absent if it was deleted.
    pub file_hash: Option<String>,
    pub only_in_browser: Vec<String>,
    pub only_in_file: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Browser,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reconciliation {
    /// Neither has changed, or both in the same way.
    Agree,
    LoadFile,
    DeleteTest,
    WriteFile,
    DeleteFile,
    Conflict,
}

/// Of a test as it would be written. So line endings and layout are no change.
pub fn content_hash(test: &Test, path: &str) -> String {
    let (text, beside) = test.to_files(flow::file_name(path));
    text::sha256(serde_json::to_string(&(text, beside)).unwrap_or_default().as_bytes())
}

/// The path that is meant by one written in a file. `None` if it leads out of the folder.
pub fn resolve(file: &str, written: &str) -> Option<String> {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    if written.starts_with(['/', '\\']) || written.contains(':') {
        return None;
    }
    for part in written.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
        if part == ".." { _ = parts.pop()? } else { parts.push(part) }
    }
    Some(parts.join("/"))
}

/// Whether a call names a file, and not an id.
pub fn is_path(name: &str) -> bool {
    name.contains(['/', '\\']) || name.ends_with(".json")
}

/// A test that moves to another site gets another id, under which it has other secrets. So a password that was given
/// for one site is never typed on the next, whatever a pull has put into the project file.
pub fn rebase(project: &Project, test: &mut Test) {
    let Some(base) = &project.base_url else { return };
    let site = |test: &Test| test.details.base_url.as_deref().and_then(address::origin);
    let (old, new) = (site(test), address::origin(base));
    let suffix = format!("@{}", new.as_deref().unwrap_or_default());
    if old != new {
        for flow in test.details.flows.values_mut().filter(|flow| site(flow) == old) {
            flow.details.id += &suffix;
        }
        test.details.id += &suffix;
    }
    test.rebase(base);
}

/// A test as lines to compare: its fields, and its steps with how their elements are found.
fn lines(test: &Test) -> Vec<String> {
    let fields = serde_json::json!(test.details).as_object().cloned().unwrap_or_default();
    let holds_steps = |name: &str| ["setup", "teardown", "handlers", "assertions"].contains(&name);
    let fields = fields.iter().filter(|(name, _)| !holds_steps(name)).map(|(name, value)| format!("{name}: {value}"));
    let step = |step: reenact_model::Step| {
        let locator = step.target.as_ref().and_then(|target| target.locators.first()).map(sentence::locator);
        let remarks =
            locator.into_iter().chain(step.disabled.then(|| "disabled".into())).chain(step.options.note.clone());
        remarks.fold(sentence::step(&step).to_string(), |line, remark| format!("{line} · {remark}"))
    };
    fields.chain(test.every_step().into_iter().map(step)).collect()
}

impl Conflict {
    pub fn between(own: &Test, file: Option<&Test>, path: &str) -> Self {
        let (own_lines, file_lines) = (lines(own), file.map(lines));
        let surplus = |all: &[String], others: &[String]| {
            let others: BTreeSet<&String> = others.iter().collect();
            let missing = all.iter().filter(|line| !others.contains(line)).take(MOST_DIFFERENCES);
            missing.map(|line| text::shorten(line, 200)).collect()
        };
        Self {
            file_hash: file.map(|file| content_hash(file, path)),
            only_in_browser: file_lines.as_ref().map(|other| surplus(&own_lines, other)).unwrap_or_default(),
            only_in_file: file_lines.map(|other| surplus(&other, &own_lines)).unwrap_or_default(),
        }
    }
}

impl Tracked {
    /// Takes the hash of each side as it is now, or `None` for one that has been deleted.
    pub fn reconcile(&self, file: &Option<String>, test: &Option<String>) -> Reconciliation {
        match (*file != self.file_hash, *test != self.test_hash) {
            _ if file == test => Reconciliation::Agree,
            (false, false) => Reconciliation::Agree,
            (true, false) if file.is_none() => Reconciliation::DeleteTest,
            (false, true) if test.is_none() => Reconciliation::DeleteFile,
            (false, true) => Reconciliation::WriteFile,
            (true, true) if test.is_some() => Reconciliation::Conflict,
            (true, _) => Reconciliation::LoadFile,
        }
    }

    pub fn is_gone(&self) -> bool {
        self.file_hash.is_none() && self.test_hash.is_none() && self.problem.is_none()
    }

    /// Whether its file now holds another test, as when a pull renames one file and puts a new one in its place.
    pub fn is_replaced_by(&self, test: &Test) -> bool {
        let (old, new) = (&self.id_in_file, &test.details.id);
        self.file_hash.is_some() && !old.is_empty() && !new.is_empty() && old != new
    }

    pub fn may_be_renamed(&self, now: Timestamp) -> bool {
        self.made_at.is_some_and(|made| now - made < RENAMED_WITHIN_MS) && self.stamps.len() == 1
    }
}

impl Link {
    fn project_value(&self) -> Result<serde_json::Value, Error> {
        match &self.project_file {
            None => Ok(serde_json::json!({})),
            Some(Ok(text)) => json::parse(text, Code::InvalidRequest),
            Some(Err(reason)) => Err(Error::new(Code::InvalidRequest, reason)),
        }
    }

    /// In the chosen environment.
    pub fn project(&self) -> Result<Project, Error> {
        let project = self.project_value().and_then(|value| Project::read(value, self.environment.as_deref()));
        project.map_err(|error| flow::within(project::FILE_NAME, &error))
    }

    pub fn environments(&self) -> Vec<String> {
        let value = self.project_value().unwrap_or_default();
        value["environments"].as_object().into_iter().flat_map(|all| all.keys().cloned()).collect()
    }

    pub fn file_of(&self, id: &str) -> Option<(&String, &Tracked)> {
        self.files.iter().find(|(_, tracked)| tracked.id == id)
    }

    /// Whether a test has a file, or is about to get one.
    pub fn holds(&self, id: &str) -> bool {
        !id.is_empty() && (self.file_of(id).is_some() || !self.browser_only.contains(id))
    }

    /// The id of the test that a path in a file names.
    pub fn id_at(&self, file: &str, written: &str) -> Option<&String> {
        self.files.get(&resolve(file, written)?).filter(|tracked| !tracked.is_gone()).map(|tracked| &tracked.id)
    }

    pub fn login_id(&self) -> Option<&String> {
        self.id_at(project::FILE_NAME, &self.project().ok()?.login?)
    }

    /// The id in the library for the test of a new file. It takes the place of a file that had it and is gone.
    pub fn claim_id(&mut self, path: &str, id_in_file: &str) -> String {
        self.files.retain(|_, tracked| !(tracked.id == id_in_file && tracked.is_gone()));
        let is_free = !id_in_file.is_empty() && self.file_of(id_in_file).is_none();
        let by_path = || format!("file-{}", &text::sha256(format!("{}/{path}", self.name).as_bytes())[..16]);
        let id = if is_free { id_in_file.to_owned() } else { by_path() };
        self.browser_only.remove(&id);
        id
    }

    /// The file that holds this very test, and was taken for a copy because the test's own file was still there.
    pub fn copy_of(&self, test: &Test) -> Option<(&String, &Tracked)> {
        self.files.iter().find(|(path, tracked)| {
            let holds_the_same = || {
                let mut copy = test.clone();
                copy.details.id.clone_from(&tracked.id);
                tracked.file_hash == Some(content_hash(&copy, path))
            };
            let is_copy = tracked.id_in_file == test.details.id && tracked.id != test.details.id;
            is_copy && tracked.problem.is_none() && holds_the_same()
        })
    }

    /// The paths that a test with this title may get, the best first.
    pub fn paths_for(&self, title: &str) -> impl Iterator<Item = String> + use<> {
        let project = self.project().unwrap_or_default();
        let folders = project.test_paths().into_iter().filter(|path| !path.ends_with(".json"));
        let folder = folders.filter_map(|path| resolve(project::FILE_NAME, path)).next().unwrap_or_default();
        let stem = format!("{folder}/{}", text::slug(&text::shorten(title, LONGEST_NAME)));
        (1..).map(move |number: u32| {
            let number = if number > 1 { format!("-{number}") } else { String::new() };
            format!("{}{number}{TEST_SUFFIX}", stem.trim_start_matches('/'))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Reconciliation::*;

    #[test]
    fn a_side_that_has_changed_is_never_overwritten() {
        let hash = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let agreed = Tracked { file_hash: hash("a"), test_hash: hash("a"), ..Tracked::default() };
        let cases = [
            ("a", "a", Agree),
            ("b", "b", Agree),
            ("b", "a", LoadFile),
            ("a", "b", WriteFile),
            ("b", "c", Conflict),
            ("", "a", DeleteTest),
            ("a", "", DeleteFile),
            ("", "b", Conflict),
            ("b", "", LoadFile),
        ];
        for (file, test, expected) in cases {
            assert_eq!(agreed.reconcile(&hash(file), &hash(test)), expected, "file {file:?}, test {test:?}");
        }
        assert_eq!(Tracked::default().reconcile(&hash("a"), &hash("b")), Conflict);
    }

    #[test]
    fn a_path_stays_in_the_folder() {
        assert_eq!(resolve("tests/a/x.json", "..\\flows/./y.json").unwrap(), "tests/flows/y.json");
        assert_eq!(["../../y.json", "/etc/y", "C:\\y"].map(|path| resolve("tests/x.json", path)), [None, None, None]);
    }

    #[test]
    fn a_copy_of_a_file_gets_an_id_of_its_own_and_a_moved_one_keeps_its_id() {
        let mut link = Link::default();
        let present = Tracked { id: "t".into(), file_hash: Some("a".into()), ..Tracked::default() };
        link.files.insert("a.reenact.json".into(), present);
        assert!(link.claim_id("copy.reenact.json", "t").starts_with("file-"));
        link.files.insert("a.reenact.json".into(), Tracked { id: "t".into(), ..Tracked::default() });
        assert_eq!((link.claim_id("moved.reenact.json", "t").as_str(), link.files.len()), ("t", 0));
    }

    #[test]
    fn only_an_unchanged_copy_stands_in_for_a_deleted_file() {
        let test =
            |id: &str, title: &str| Test::read(serde_json::json!({ "id": id, "title": title, "steps": [] })).unwrap();
        let path = "copy.reenact.json";
        let file_hash = Some(content_hash(&test("file-1", "Pay"), path));
        let copy = Tracked { id: "file-1".into(), id_in_file: "t".into(), file_hash, ..Tracked::default() };
        let link = Link { files: [(path.to_owned(), copy)].into(), ..Link::default() };
        assert_eq!(link.copy_of(&test("t", "Pay")).unwrap().0, path);
        assert_eq!((link.copy_of(&test("t", "Refund")), link.copy_of(&test("other", "Pay"))), (None, None));
    }

    #[test]
    fn a_new_test_goes_into_the_first_folder_of_tests() {
        let link =
            Link { project_file: Some(Ok(r#"{ "tests": ["one.reenact.json", "./e2e/"] }"#.into())), ..Link::default() };
        assert_eq!(
            Vec::from_iter(link.paths_for("Log in").take(2)),
            ["e2e/log-in.reenact.json", "e2e/log-in-2.reenact.json"]
        );
        assert_eq!(Link::default().paths_for("../up").next().unwrap(), "up.reenact.json");
    }
}
