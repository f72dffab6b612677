//! Says why a browser could not be started.

use reenact_model::text::shorten;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

const OLDEST_VERSION: u32 = 140;
const SHOWN_LINES: usize = 5;

/// What a browser that has ended may have printed, and what that means.
const CAUSES: [(&[&str], &str); 8] = [
    (
        &["Missing X server", "cannot open display", "Failed to connect to Wayland"],
        "there is no display for its window. Run it headless, or under xvfb-run",
    ),
    (
        &["No usable sandbox", "SUID sandbox helper", "Failed to move to new namespace", "without --no-sandbox"],
        "its sandbox cannot start here. In a container, set REENACT_CHROME_FLAGS=--no-sandbox",
    ),
    (&["error while loading shared libraries"], "a library that it needs is not installed"),
    (&["No space left on device"], "the disk with the temporary folder is full"),
    (&["requires the chromium snap"], "it only stands in for a snap that is not installed. Run: snap install chromium"),
    (
        &["is not a snap cgroup", "cannot create user data directory"],
        "its snap cannot start in this account or service. Choose a Chrome that is no snap with --chrome",
    ),
    (&["Socket path too long"], "the path of the temporary folder is too long for it. Set TMPDIR to a shorter one"),
    (&["Exec format error"], "it is not a program for this machine"),
];

const PIPE_REFUSED: &str = "remote debugging is disallowed";

/// What a managed browser says, and the policy behind that.
const POLICIES: [(&str, &str); 3] = [
    (PIPE_REFUSED, "RemoteDebuggingAllowed"),
    ("disabled by the administrator", "ExtensionInstallBlocklist"),
    ("blocked by the administrator", "ExtensionInstallBlocklist"),
];

/// A browser whose policy forbids the DevTools pipe says so in its log, and then runs on without answering.
pub async fn until_refused(log: &Path) {
    while !std::fs::read_to_string(log).is_ok_and(|printed| printed.contains(PIPE_REFUSED)) {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// What is known about a launch that failed.
pub struct LaunchReport {
    pub error: String,
    /// As in "Chrome/140.0.7339.80", if the browser got as far as saying.
    pub product: Option<String>,
    /// Absent if it is still running.
    pub exit: Option<ExitStatus>,
    pub log: String,
}

impl LaunchReport {
    fn major_version(&self) -> Option<u32> {
        self.product.as_ref()?.split_once('/')?.1.split('.').next()?.parse().ok()
    }

    fn cause(&self) -> String {
        if let Some(version) = self.major_version().filter(|version| *version < OLDEST_VERSION) {
            return format!(
                "it is too old. It is version {version}, and Reenact needs {OLDEST_VERSION} or later. Update it, or \
                 choose another with --chrome"
            );
        }
        let says = |words: &str| self.log.contains(words) || self.error.contains(words);
        if let Some((_, policy)) = POLICIES.iter().find(|(sign, _)| says(sign)) {
            return format!(
                "its administrator's policy {policy} forbids what Reenact needs. Choose a browser that is not managed with --chrome"
            );
        }
        let Some(exit) = self.exit else { return self.error.trim_end_matches('.').to_owned() };
        match CAUSES.iter().find(|(signs, _)| signs.iter().any(|sign| self.log.contains(sign))) {
            Some((_, cause)) => (*cause).to_owned(),
            // The shell that starts it has this code for a file that it may not run.
            None if exit.code() == Some(126) => "it cannot be run. Check the file's permissions".to_owned(),
            None if self.product.is_some() => format!("it ended while it was being set up ({exit})"),
            None => format!("it ended without answering ({exit}). Check that it is Chrome, Chromium or Edge"),
        }
    }

    /// The cause, and the lines of the browser's output that tell most. A fatal error can follow many harmless ones.
    pub fn explain(&self) -> String {
        let mut lines: Vec<&str> =
            self.log.lines().filter(|line| !line.contains("dbus") && !line.trim().is_empty()).collect();
        lines.sort_by_key(|line| !line.contains("FATAL"));
        let shown: String = lines.iter().take(SHOWN_LINES).map(|line| format!("\n  {}", shorten(line, 400))).collect();
        format!("{}.{shown}", self.cause())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_version_is_that_of_the_manifest() {
        let manifest: serde_json::Value = serde_json::from_str(include_str!("../../../../manifest.json")).unwrap();
        assert_eq!(manifest["minimum_chrome_version"], OLDEST_VERSION.to_string());
    }
}
