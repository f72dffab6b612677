//! What lasts between runs: the token and the broker's port, in a folder that only its owner can read.

use crate::logging::OrLog;
use anyhow::{Context, Result, bail};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct Home(PathBuf);

pub fn random(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("the system gives no random numbers: {error}"))?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Takes the same time wherever the first difference is.
pub fn is_token(given: &[u8], token: &str) -> bool {
    given.len() == token.len() && given.iter().zip(token.bytes()).fold(0, |differs, (a, b)| differs | (a ^ b)) == 0
}

/// A file in `folder` with this content, which only its owner can read, and which has no name of its own yet.
pub fn draft(folder: &Path, content: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content.as_bytes())?;
    Ok(file)
}

impl Home {
    pub fn open() -> Result<Self> {
        let folder =
            std::env::var_os("REENACT_HOME").map(PathBuf::from).or_else(|| Some(dirs::config_dir()?.join("reenact")));
        let folder = folder.context("there is no home folder to keep the token in. Set REENACT_HOME to a folder")?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&folder)
            .with_context(|| format!("cannot make {}. Set REENACT_HOME to another folder", folder.display()))?;
        Ok(Self(folder))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        let written = draft(&self.0, content).and_then(|file| Ok(file.persist(self.path(name))?));
        written.map(drop).with_context(|| format!("cannot write {}", self.path(name).display()))
    }

    /// The file's text, which is made the first time. Of two commands that start at once, one's is taken.
    pub fn setting(&self, name: &str, make: impl FnOnce() -> Result<String>) -> Result<String> {
        let path = self.path(name);
        if !path.exists() {
            let file = draft(&self.0, &(make()? + "\n")).with_context(|| format!("cannot write {}", path.display()))?;
            file.persist_noclobber(&path).or_log(&format!("did not make {}", path.display()));
        }
        Ok(crate::files::read_text(&path)?.trim().to_owned())
    }

    pub fn token(&self) -> Result<String> {
        let (token, path) = (self.setting("token", || random(24))?, self.path("token"));
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path)?) & 0o077 != 0 {
            bail!("others can read {}. Delete it and pair again, or run chmod 600 on it", path.display());
        }
        if token.len() < 16 {
            bail!("the token in {} is too short. Delete the file and pair again", path.display());
        }
        Ok(token)
    }
}
