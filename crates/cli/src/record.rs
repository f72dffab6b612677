//! `reenact record`: opens a browser that is recording, and saves the test when the person stops.

use crate::project::{self, Project, server};
use crate::run::cases::{Case, CaseMaker, Values};
use crate::run::local::Launched;
use crate::{INTERRUPTED, PASSED, broker, chrome, files, interrupted, output, test_files};
use anyhow::{Context, Result, bail};
use clap::Args;
use reenact_agent::wire::Report;
use reenact_model::{Test, address, text};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Options {
    /// The page to start on. A path is from the project's base_url
    url: String,
    /// The test's file, such as tests/order.reenact.json
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Without it, the test has its first page's title
    #[arg(long)]
    title: Option<String>,
    /// Start logged out, and have the test say so. To record the project's login itself, this is not needed
    #[arg(long)]
    no_login: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    project: project::Choice,
    #[command(flatten)]
    chrome: chrome::Choice,
}

async fn call(browser: &mut Launched, name: &str, arguments: Value) -> Result<Value> {
    let Report { result, error, .. } = browser.call(name, arguments, |_| {}).await?;
    error.map_or(Ok(result.unwrap_or_default()), |error| Err(anyhow::anyhow!(error.message)))
}

/// Opens the page, in the tab that the login leaves, and starts to record. Returns the test's id.
async fn begin(browser: &mut Launched, url: &str, login: Option<&Case>, timeout_ms: Option<u32>) -> Result<Value> {
    let mut opening = json!({ "test": { "steps": [{ "action": "navigate", "path": url }] }, "timeoutMs": 60_000 });
    match login {
        Some(login) => {
            let values = login.values.as_ref().map_err(|reason| anyhow::anyhow!("the login cannot run. {reason}"))?;
            // At the window's own size, as the recording will be.
            let mut test = Test::clone(&login.test);
            test.details.viewport = None;
            let arguments = json!({ "test": test, "values": values, "timeoutMs": timeout_ms, "isolation": {} });
            opening["tabId"] = call(browser, "replay", arguments).await.context("the login failed")?["tabId"].take();
        }
        None => opening["isolation"] = json!({}),
    }
    let tab = call(browser, "replay", opening).await.with_context(|| format!("cannot open {url}"))?["tabId"].take();
    Ok(call(browser, "startRecording", json!({ "tabId": tab })).await?["testId"].take())
}

/// Keeps the test as it grows, so that nothing is lost if the browser is closed. Returns on Stop.
async fn follow(browser: &mut Launched, id: &Value, latest: &RefCell<Option<Test>>) -> Result<()> {
    let mut revision = None;
    loop {
        let state = browser.state().await?;
        // Chrome may be starting the extension's worker again.
        if state["problem"].is_null() && revision.as_ref() != Some(&state["recording"]) {
            let read = call(browser, "getTest", json!({ "testId": id })).await?["test"].take();
            latest.replace(Some(Test::read(read)?));
            if state["recording"].is_null() {
                return Ok(());
            }
            revision = Some(state["recording"].clone());
        }
        tokio::time::sleep(POLL).await;
    }
}

fn start_address(options: &Options, project: &Project) -> Result<String> {
    let base = options.values.base_url(project).map(|base| base.trim_end_matches('/'));
    match (address::origin(&options.url), base) {
        (Some(_), _) => Ok(options.url.clone()),
        (None, Some(base)) if options.url.starts_with('/') => Ok(format!("{base}{}", options.url)),
        _ => bail!("the address must start with http:// or https://, or with / where the project has a base_url"),
    }
}

fn save(mut test: Test, options: &Options, logs_out: bool) -> Result<()> {
    test.details.take_title_from(options.title.as_deref().unwrap_or_default());
    if logs_out {
        test.raise();
        test.details.login = Some(false);
    }
    test_files::write(&test, &options.out)?;
    let secrets: Vec<String> = test.variables().into_iter().filter(|name| test.is_secret(name)).collect();
    let mut text = format!("Wrote {} with {}.\n", options.out.display(), text::count(test.steps.len(), "step"));
    if !secrets.is_empty() {
        text += &format!("To run it, set {} in the environment.\n", secrets.join(" and "));
    }
    files::print(&text)
}

fn check_out(path: &Path, force: bool) -> Result<()> {
    if path.exists() && !force {
        bail!("{} exists already. Give another file, or add --force", path.display());
    } else if !path.to_string_lossy().to_lowercase().ends_with(reenact_model::project::TEST_SUFFIX) {
        files::warn(&[format!("A run finds only *{} files in a folder.", reenact_model::project::TEST_SUFFIX)]);
    }
    output::check(path)
}

pub async fn record(options: Options) -> Result<i32> {
    let project = options.project.find()?;
    let url = start_address(&options, &project)?;
    check_out(&options.out, options.force)?;
    let login = project.login().filter(|login| project.name_of(login) != project.name_of(&options.out));
    let logs_out = login.is_some() && options.no_login;
    let mut maker = CaseMaker::new(&project, &options.values)?;
    let login = login.filter(|_| !logs_out).map(|file| maker.login(&file));
    maker.warn();
    let (executable, latest) = (options.chrome.find()?, RefCell::new(None));
    let recording = async {
        let _server = server::start(&project).await?;
        let mut browser = Launched::start(&executable, false, &broker::host_private().await?).await?;
        let id = begin(&mut browser, &url, login.as_ref(), project.settings.timeout_ms).await?;
        files::print("Recording. To save the test, click Reenact's icon in the toolbar and then Stop.\n")?;
        follow(&mut browser, &id, &latest).await
    };
    let ended = tokio::select! {
        Ok(()) = interrupted() => Ok(INTERRUPTED),
        ended = recording => ended.map(|()| PASSED),
    };
    // A recording that was left before its first gesture would only replace a file with nothing.
    match latest.take().filter(|test| matches!(ended, Ok(PASSED)) || test.all_steps().len() > 1) {
        Some(test) => {
            let code = ended.inspect_err(|error| files::complain(&format!("{error:#} before Stop"))).unwrap_or(PASSED);
            save(test, &options, logs_out).map(|()| code)
        }
        None => ended,
    }
}
