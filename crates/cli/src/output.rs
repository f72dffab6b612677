//! Writes files whole or not at all, so that a full disk leaves what was there before.

use anyhow::{Context, Result};
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A file's new content, on its way to its place.
struct Draft<'a> {
    /// With links followed, so that they stay links.
    target: PathBuf,
    content: &'a [u8],
    /// The content, beside the target. Absent where the target can only be written in place.
    temporary: Option<TempPath>,
}

impl<'a> Draft<'a> {
    fn new(path: &Path, content: &'a [u8]) -> io::Result<Self> {
        let in_place = Self { target: path.to_owned(), content, temporary: None };
        // A pipe, or a device such as /dev/stdout, must not be replaced by a file.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
        if is_stream || (path.symlink_metadata().is_ok() && !path.is_file() && !path.is_dir()) {
            return Ok(in_place);
        }
        let (target, permissions) = match fs::OpenOptions::new().write(true).open(path) {
            Ok(existing) => (path.canonicalize()?, Some(existing.metadata()?.permissions())),
            Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
            Err(error) => return Err(error),
        };
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        // As for any new file, the umask narrows these.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = match builder.prefix(".reenact-").tempfile_in(folder) {
            // A file can be writable in a folder that is not.
            Err(error) if permissions.is_some() && is_locked(&error) => return Ok(in_place),
            made => made?,
        };
        if let Some(permissions) = permissions {
            file.as_file().set_permissions(permissions)?;
        }
        file.as_file_mut().write_all(content)?;
        // Some file systems report a full disk only now.
        file.as_file().sync_all()?;
        Ok(Self { target, content, temporary: Some(file.into_temp_path()) })
    }

    fn commit(self) -> io::Result<()> {
        match self.temporary.map(|temporary| temporary.persist(&self.target)) {
            Some(Ok(())) => Ok(()),
            Some(Err(refused)) if !is_locked(&refused.error) => Err(refused.error),
            _ => fs::write(&self.target, self.content),
        }
    }
}

/// Whether a name cannot be made or replaced there, as with a single file that is mounted into a container.
fn is_locked(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    Draft::new(path, content.as_ref()).and_then(Draft::commit).with_context(|| unwritable(path))
}

/// Fails unless a file could be written there, and leaves what is there alone.
pub fn check(path: &Path) -> Result<()> {
    Draft::new(path, b"").map(drop).with_context(|| unwritable(path))
}

/// For a file that holds logins, which only its owner may read.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let draft = Draft::new(path, content.as_ref()).with_context(|| unwritable(path))?;
    #[cfg(unix)]
    if let Some(temporary) = &draft.temporary {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        fs::set_permissions(temporary, private).with_context(|| unwritable(path))?;
    }
    draft.commit().with_context(|| unwritable(path))
}

/// Replaces no file until there has been room for all.
pub fn write_all(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let drafts = files.iter().map(|(path, content)| Draft::new(path, content).with_context(|| unwritable(path)));
    for (draft, (path, _)) in drafts.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
        draft.commit().with_context(|| unwritable(path))?;
    }
    Ok(())
}

/// For a temporary folder that is removed if anything fails, where waiting for the disk would only slow the start.
pub fn write_scratch(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::write(path, content)).with_context(|| unwritable(path))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn a_replaced_file_keeps_its_links_and_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn one_file_that_cannot_be_written_leaves_the_others_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        fs::write(&file, "old").unwrap();
        assert!(write_all(&[(file.clone(), "new".into()), (file.join("inside"), "new".into())]).is_err());
        assert_eq!(fs::read_to_string(&file).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
