//! Annotations for GitHub Actions, which show a failure beside its test's file.

use super::{TestReport, Verdict};
use crate::export_folder::relative_path;
use std::path::Path;

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace(char::is_control, " ")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// GitHub takes paths from the repository's root.
fn in_workspace(file: &str) -> Option<String> {
    let root = Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
    Some(relative_path(&root, &Path::new(file).canonicalize().ok()?))
}

/// The workflow command for a test that failed, was flaky, healed or drifted, if this runs in GitHub Actions.
pub fn annotation(test: &TestReport) -> Option<String> {
    std::env::var_os("GITHUB_ACTIONS").filter(|value| value == "true")?;
    let (level, lines) = match test.status {
        Verdict::Failed | Verdict::CouldNotRun => ("error", test.explanation()),
        Verdict::Flaky => ("warning", test.explanation()),
        Verdict::Passed if test.healed + test.drifted > 0 => ("warning", test.notes.clone()),
        Verdict::Passed | Verdict::Skipped | Verdict::NotRun => return None,
    };
    let file = property(&in_workspace(&test.file).unwrap_or_else(|| test.file.clone()));
    let line = test.line.map(|line| format!(",line={line}")).unwrap_or_default();
    Some(format!("::{level} file={file}{line},title={}::{}", property(&test.name), data(&lines.join("\n"))))
}
