//! The folders whose files an agent may name: the client's roots, and the working folder.

use anyhow::{Context, Result, bail};
use reenact_model::Test;
use std::path::{Component, Path, PathBuf};

pub struct Workspace {
    /// Canonical. A relative path starts from the first.
    folders: Vec<PathBuf>,
}

impl Workspace {
    pub fn new(working: &Path, roots: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let working = working.canonicalize().context("cannot find the working folder")?;
        let mut folders: Vec<PathBuf> = roots.filter_map(|root| root.canonicalize().ok()).collect();
        // A desktop client starts its servers at the top of the disk, which is no one's choice.
        if working.parent().is_some() && (folders.is_empty() || folders.iter().any(|root| working.starts_with(root))) {
            folders.insert(0, working);
        }
        if folders.is_empty() {
            bail!("no file can be used: the working folder is the top of the disk, and the client names no roots");
        }
        Ok(Self { folders })
    }

    /// The path with its links followed, if it is inside. It need not exist.
    pub fn resolve(&self, given: impl AsRef<Path>) -> Result<PathBuf> {
        let (given, start) = (given.as_ref(), &self.folders[0]);
        let whole = start.join(given);
        let existing = whole.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&whole);
        let rest = whole.strip_prefix(existing)?;
        let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
        let resolved = existing
            .canonicalize()
            .ok()
            .filter(|_| is_plain)
            .map(|real| real.join(rest).components().collect::<PathBuf>());
        let outside = || format!("{} is outside {}", given.display(), start.display());
        resolved.filter(|path| self.folders.iter().any(|folder| path.starts_with(folder))).with_context(outside)
    }

    /// The same for a file that must be there.
    pub fn file(&self, given: &str) -> Result<PathBuf> {
        let missing = || format!("there is no file {given} in {}", self.folders[0].display());
        Some(self.resolve(given)?).filter(|path| path.is_file()).with_context(missing)
    }

    /// Fails unless a test's file is inside, and its uploads and baselines too.
    pub fn check_test(&self, test: &Test, file: &Path) -> Result<()> {
        crate::test_files::contents(test, file)?.iter().try_for_each(|(path, _)| self.resolve(path).map(drop))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_outside() {
        let top = tempfile::tempdir().unwrap();
        let (inside, outside) = (top.path().join("app"), top.path().join("app-secrets"));
        [&inside, &outside].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        std::os::unix::fs::symlink(&outside, inside.join("link")).unwrap();
        std::os::unix::fs::symlink(outside.join("new"), inside.join("dangling")).unwrap();
        let workspace = Workspace::new(&inside, std::iter::empty()).unwrap();
        for path in ["../app-secrets/a", "link/a", "dangling", "new/../../app-secrets/a", outside.to_str().unwrap()] {
            assert!(workspace.resolve(path).is_err(), "{path}");
        }
        assert_eq!(workspace.resolve("tests/./a.json").unwrap(), inside.canonicalize().unwrap().join("tests/a.json"));
        let by_roots = Workspace::new(&inside, [outside.clone()].into_iter()).unwrap();
        assert!(
            by_roots.resolve("a").is_ok_and(|path| path.ends_with("app-secrets/a"))
                && by_roots.resolve(&inside).is_err()
        );
    }
}
