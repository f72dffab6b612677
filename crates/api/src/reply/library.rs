//! Replies about the library as a whole: its tests and their runs, the linked folder, repairs and backups.

use crate::folder::Problem;
use crate::library::Summary;
use reenact_model::history::{Flakiness, RunRecord};
use reenact_model::run::Status;
use reenact_model::suite::{Duplicate, Opening};
use reenact_model::test::SecretSlot;
use reenact_model::trace::TraceStep;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// Latest first.
    pub tests: Vec<Summary>,
    pub total: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SuiteListing {
    /// By title.
    pub tests: Vec<Summary>,
    pub duplicates: Vec<Duplicate>,
    pub openings: Vec<Opening>,
    /// The variables that have no value in some test, each with whether it is a secret.
    pub missing: Vec<(String, bool)>,
    /// The secrets of each of `tests`.
    pub secrets: Vec<Vec<SecretSlot>>,
    /// The project's login with its secrets, if some test starts from it.
    #[serde(default)]
    pub login: Option<(Summary, Vec<SecretSlot>)>,
    /// The sites that some test logs in to.
    #[serde(default)]
    pub login_sites: std::collections::BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub tests: Vec<TestOverview>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestOverview {
    pub summary: Summary,
    pub fragile_steps: usize,
    pub last_run: Option<RunRecord>,
    /// The test has changed since its last run.
    pub is_changed: bool,
    /// The verdicts of its last runs, the latest last.
    pub recent: Vec<Status>,
    pub flakiness: Flakiness,
    pub file: Option<String>,
    /// It is the project's login.
    pub is_login: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runs {
    /// The latest first.
    pub runs: Vec<RunRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// Empty if it is no longer kept.
    pub steps: Vec<TraceStep>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Granted,
    /// Chrome has taken the permission back, and gives it again only after a click.
    Lost,
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FolderState {
    pub key: String,
    pub name: String,
    pub access: Access,
    pub environments: Vec<String>,
    pub environment: Option<String>,
    /// What is wrong with the project file.
    pub project_error: Option<String>,
    /// Each with its file's path and its test's id.
    pub problems: Vec<(String, String, Problem)>,
}

/// The other steps that use the elements which were just found anew.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepairOffer {
    /// How each element was found, and how it is found now.
    pub changes: Vec<(String, String)>,
    pub tests: Vec<AffectedTest>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AffectedTest {
    pub id: String,
    pub title: String,
    pub steps: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repaired {
    pub tests: usize,
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BackupPart {
    pub text: String,
    /// What to pass as `after` for the rest.
    pub next: Option<String>,
    /// The tests that had to be left out.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Restored {
    pub added: usize,
    /// Already in the library, unchanged.
    pub kept: usize,
    /// Each with the number of its line.
    pub problems: Vec<(usize, String)>,
}
