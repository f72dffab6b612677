//! A launched browser's temporary folder, which goes with it, or after a SIGKILL with the next browser's start.

use crate::logging::OrLog;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

const PREFIX: &str = "reenact-";
/// The system keeps this file locked for as long as the command that made the folder lives.
const LOCK: &str = "reenact.lock";

pub struct Folder {
    path: PathBuf,
    lock: Option<File>,
}

/// Removes the folders whose commands were killed. One without a lock file is not known to be ours.
fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let is_free = || File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok());
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_free() {
            log::info!("removing {}, which a killed command left", entry.path().display());
            fs::remove_dir_all(entry.path()).or_log("could not remove an abandoned profile");
        }
    }
}

/// Where to make a browser's folder. A snap has a temporary folder of its own, and of ours sees only what is in the
/// home folder and not hidden.
pub fn parent(executable: &Path, is_confined: bool) -> PathBuf {
    let is_snap = executable.starts_with("/snap");
    let Some(home) = dirs::home_dir().filter(|_| is_confined || is_snap) else { return std::env::temp_dir() };
    Some(home.join("snap/chromium/common")).filter(|own| own.is_dir()).unwrap_or(home)
}

impl Folder {
    pub fn make(parent: &Path) -> io::Result<Self> {
        static SWEPT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        if let Some(mut swept) = SWEPT.lock().ok().filter(|swept| swept.iter().all(|own| own != parent)) {
            remove_abandoned(parent);
            swept.push(parent.to_owned());
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut folder = Self { path: builder.prefix(PREFIX).tempdir_in(parent)?.keep(), lock: None };
        // It gets its name only once it is locked, or another command could take the folder for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&folder.path)?;
        if lock.as_file().lock().or_log("the temporary folder has no locks").is_some() {
            folder.lock = Some(lock.persist(folder.path.join(LOCK))?);
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Folder {
    /// A process that was just killed may still be writing to it.
    fn drop(&mut self) {
        self.lock = None;
        for _ in 0..50 {
            if fs::remove_dir_all(&self.path).is_ok() || !self.path.exists() {
                return;
            }
            std::thread::sleep(Duration::from_millis(40));
        }
        crate::files::complain(&format!("could not remove {}", self.path.display()));
    }
}
