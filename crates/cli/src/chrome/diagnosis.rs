//! Says why a browser could not be started.

use reenact_model::text::shorten;
use std::process::ExitStatus;

const OLDEST_VERSION: u32 = 140;
const SHOWN_LINES: usize = 5;

/// What a browser that has ended may have printed, and what that means.
const CAUSES: [(&[&str], &str); 5] = [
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
    (&["Exec format error"], "it is not a program for this machine"),
];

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
