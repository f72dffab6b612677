//! Finds Chrome, Chromium or Edge.

use anyhow::{Context, Result, bail};
use clap::Args;
use std::env;
use std::path::{Path, PathBuf};

const NAMES: [&str; 7] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
];
const MAC: [&str; 3] = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS: [&str; 3] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
];

#[derive(Args)]
pub struct Choice {
    /// The Chrome, Chromium or Edge to start. Without it, one is looked for
    #[arg(long, value_name = "PATH", env = "CHROME")]
    chrome: Option<PathBuf>,
}

fn on_path(name: &Path) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(name))
}

fn installed() -> Vec<PathBuf> {
    match env::consts::OS {
        "macos" => {
            let folders = [Some(PathBuf::from("/")), dirs::home_dir()].into_iter().flatten();
            folders
                .flat_map(|root| MAC.map(|app| root.join(format!("Applications/{app}.app/Contents/MacOS/{app}"))))
                .collect()
        }
        "windows" => {
            let roots: Vec<_> =
                ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"].into_iter().filter_map(env::var_os).collect();
            WINDOWS.iter().flat_map(|program| roots.iter().map(move |root| Path::new(root).join(program))).collect()
        }
        _ => vec!["/opt/google/chrome/chrome".into(), "/opt/microsoft/msedge/msedge".into()],
    }
}

impl Choice {
    pub fn find(&self) -> Result<PathBuf> {
        if let Some(given) = &self.chrome {
            let found = std::path::absolute(given).into_iter().chain(on_path(given)).find(|path| path.is_file());
            return found
                .with_context(|| format!("there is no browser at {}. Correct --chrome or CHROME", given.display()));
        }
        match NAMES.iter().flat_map(|name| on_path(Path::new(name))).chain(installed()).find(|path| path.is_file()) {
            Some(found) => Ok(found),
            None => bail!("no Chrome, Chromium or Edge was found. Install one, or give its path with --chrome"),
        }
    }
}
