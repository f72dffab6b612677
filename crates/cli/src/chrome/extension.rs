//! The extension that a launched browser loads.

use crate::output::write_scratch;
use anyhow::{Context, Result, ensure};
use std::path::Path;

/// The files that a release carries inside it. A development build has none.
static CARRIED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension.rs"));

/// Puts a private copy of the extension into `folder`.
pub fn unpack(folder: &Path) -> Result<()> {
    if CARRIED.is_empty() {
        return copy_from_beside_binary(folder);
    }
    CARRIED.iter().try_for_each(|(name, content)| write_scratch(&folder.join(name), content))
}

/// Gives a copy the permission to reset what sites are allowed. The extension that people install does not ask for it.
pub fn allow_wiping(folder: &Path) -> Result<()> {
    let path = folder.join("manifest.json");
    let mut manifest = crate::files::read_json(&path)?;
    manifest["permissions"].as_array_mut().context("the manifest has no permissions")?.push("contentSettings".into());
    write_scratch(&path, manifest.to_string())
}

/// Chrome names an unpacked extension after its folder: the start of that path's hash, in the letters a to p.
pub fn id(folder: &Path) -> Result<String> {
    let hash = reenact_model::text::sha256(folder.canonicalize()?.as_os_str().as_encoded_bytes());
    Ok(hash.chars().take(32).filter_map(|digit| char::from_u32(u32::from('a') + digit.to_digit(16)?)).collect())
}

/// A development build is `dist/bin/reenact`, and takes the extension in `dist` as it is now.
fn copy_from_beside_binary(folder: &Path) -> Result<()> {
    let binary = std::env::current_exe().context("cannot find this program's own file")?;
    let bin = binary.parent().unwrap_or(&binary);
    let built = bin.parent().unwrap_or(bin);
    ensure!(
        built.join("manifest.json").is_file(),
        "this binary was built without the extension, and there is none in {}. Build it with ./build.sh",
        built.display()
    );
    copy_folder(built, folder, bin)
}

fn copy_folder(from: &Path, to: &Path, except: &Path) -> Result<()> {
    let unreadable = |path: &Path| format!("cannot read {}", path.display());
    for entry in std::fs::read_dir(from).with_context(|| unreadable(from))? {
        let entry = entry.with_context(|| unreadable(from))?;
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        if !source.is_dir() {
            write_scratch(&copy, std::fs::read(&source).with_context(|| unreadable(&source))?)?;
        } else if source != except {
            copy_folder(&source, &copy, except)?;
        }
    }
    Ok(())
}
