//! A Chrome of the command's own, on a fresh profile, with the extension that the binary carries.
//!
//! The DevTools pipe only sets it up. All work then reaches it over the broker.

mod diagnosis;
mod extension;
mod find;
mod flags;
mod folder;
mod process;
mod storage;

use crate::live::Hub;
use crate::logging::OrLog;
use crate::output::write_scratch;
use anyhow::{Context, Result, anyhow};
use diagnosis::LaunchReport;
pub use find::Choice;
use folder::Folder;
use process::Process;
use reenact_agent::broker::Broker;
use reenact_agent::policy::Policy;
use reenact_api::settings::{DISPOSABLE_MARK, TEST_RUNNER_MARK};
use reenact_model::storage_state::StorageState;
use serde_json::json;
use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
pub use storage::read_storage_state;

const DOWNLOADS: &str = "downloads";
const START: Duration = Duration::from_secs(60);
/// The browser makes a socket in its temporary folder, and the path of one can be only so long.
const LONGEST_TEMPORARY: usize = 50;

/// A browser has been found not to see the temporary folder, as a snap does not.
static IS_CONFINED: AtomicBool = AtomicBool::new(false);

pub struct Chrome {
    // In this order: the process must end before its folder goes.
    process: Process,
    folder: Folder,
}

impl Chrome {
    fn start(
        executable: &Path,
        headless: bool,
        broker: &Broker,
        policy: &Policy,
        state: Option<&StorageState>,
    ) -> Result<Self> {
        let parent = folder::parent(executable, IS_CONFINED.load(Ordering::Relaxed));
        let folder =
            Folder::make(&parent).with_context(|| format!("cannot make a temporary folder in {}", parent.display()))?;
        let root = folder.path();
        extension::unpack(&root.join("extension"))?;
        write_scratch(
            &root.join("extension/preset.json"),
            json!({ "mqtt": broker, "execution_policy": policy }).to_string(),
        )?;
        if policy.is_test_runner {
            write_scratch(&root.join("extension").join(TEST_RUNNER_MARK), "")?;
        }
        if policy.is_disposable {
            extension::allow_wiping(&root.join("extension"))?;
            let state = json!(state.cloned().unwrap_or_default());
            write_scratch(&root.join("extension").join(DISPOSABLE_MARK), state.to_string())?;
        }
        // A prompt to save a password would take the focus, and a test's downloads are of no use after it.
        let mut preferences =
            json!({ "credentials_enable_service": false, "profile": { "password_manager_leak_detection": false } });
        if headless {
            preferences["download"] = json!({ "default_directory": root.join(DOWNLOADS) });
        } else {
            preferences["extensions"] = json!({ "pinned_extensions": [extension::id(&root.join("extension"))?] });
        }
        write_scratch(&root.join("profile/Default/Preferences"), preferences.to_string())?;

        let mut profile = OsString::from("--user-data-dir=");
        profile.push(root.join("profile"));
        let flags = flags::all(headless)?.into_iter().map(OsString::from);
        let flags: Vec<OsString> = flags.chain([profile, "about:blank".into()]).collect();
        let mut variables = vec![("CHROME_CONFIG_HOME", root)];
        variables.extend((root.as_os_str().len() <= LONGEST_TEMPORARY).then_some(("TMPDIR", root)));
        let process = Process::start(executable, &flags, &variables, std::fs::File::create(root.join("log"))?)?;
        Ok(Self { process, folder })
    }

    /// Starts a browser, and returns when it is online at `hub`.
    pub async fn paired(
        executable: &Path,
        headless: bool,
        broker: &Broker,
        policy: &Policy,
        state: Option<&StorageState>,
        hub: &Hub,
    ) -> Result<Self> {
        let was_confined = IS_CONFINED.load(Ordering::Relaxed);
        let mut chrome = Self::start(executable, headless, broker, policy, state)?;
        let mut online = hub.online.clone();
        let mut product = None;
        let log_file = chrome.folder.path().join("log");
        let setting_up = async {
            let version = tokio::select! {
                version = chrome.process.call(None, "Browser.getVersion", json!({})) => version?,
                () = diagnosis::until_refused(&log_file) => return Err(anyhow!("it refuses the DevTools pipe")),
            };
            product = version["product"].as_str().map(str::to_owned);
            log::info!("the browser is {}", version["product"]);
            if let Some(state) = state {
                storage::restore(state, &mut chrome.process).await.context("--storage-state could not be applied")?;
            }
            chrome
                .process
                .call(None, "Extensions.loadUnpacked", json!({ "path": chrome.folder.path().join("extension") }))
                .await?;
            tokio::select! {
                connected = online.wait_for(|online| *online) =>
                    connected.map(drop).context("the broker connection has ended"),
                ended = chrome.process.expect(|_| false) => ended.map(drop),
            }
        };
        let outcome = tokio::time::timeout(START, setting_up)
            .await
            .unwrap_or_else(|_| Err(anyhow!("it was not ready within a minute")));
        let Err(error) = outcome else { return Ok(chrome) };
        // A browser that runs has written to its profile, and then that is not the folder that we see.
        let is_elsewhere = product.is_some()
            && std::fs::read_dir(chrome.folder.path().join("profile")).is_ok_and(|entries| entries.count() == 1);
        if is_elsewhere && !was_confined {
            let trouble = format!("the browser cannot see {}", chrome.folder.path().display());
            log::info!("{trouble}");
            IS_CONFINED.store(true, Ordering::Relaxed);
            drop(chrome);
            let again = Box::pin(Self::paired(executable, headless, broker, policy, state, hub)).await;
            return again.with_context(|| format!("{trouble}, and a try in the home folder failed too"));
        }
        let error = if is_elsewhere {
            anyhow!(
                "{}. It has written nothing to {}, so it may be confined. Set TMPDIR to a folder that it can see, or \
                 choose another with --chrome",
                format!("{error:#}").trim_end_matches('.'),
                chrome.folder.path().display()
            )
        } else {
            error
        };
        let exit = chrome.process.exit_status().await;
        let printed = std::fs::read(log_file).or_log("could not read the browser's output");
        let log = String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned();
        let report = LaunchReport { error: format!("{error:#}"), product, exit, log };
        Err(anyhow!("cannot use {}: {}", executable.display(), report.explain()))
    }

    /// So that the next test's downloads get the names that they ask for.
    pub fn remove_downloads(&self) {
        for file in std::fs::read_dir(self.folder.path().join(DOWNLOADS)).into_iter().flatten().flatten() {
            std::fs::remove_file(file.path()).or_log("could not remove a download");
        }
    }

    /// Resolves if the browser ends by itself, or is closed.
    pub async fn ended(&mut self) -> anyhow::Error {
        _ = self.process.expect(|_| false).await;
        anyhow!("the launched browser has closed")
    }
}
