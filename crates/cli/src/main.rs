//! The `reenact` command. It reaches the extension over MQTT, through the same gate as any agent.

#![warn(clippy::print_stderr, clippy::print_stdout, reason = "they panic once the stream has closed")]

mod broker;
mod browser_connection;
mod check;
mod chrome;
mod export_folder;
mod files;
mod home;
mod live;
mod logging;
mod mcp;
mod output;
mod project;
mod record;
mod report;
mod run;
mod serving;
mod suite;
mod test_files;

use anyhow::Result;
use clap::{Parser, Subcommand};

const PASSED: i32 = 0;
const FAILED: i32 = 1;
const COULD_NOT_RUN: i32 = 2;
const INTERRUPTED: i32 = 130;

/// Runs, exports and imports Reenact tests, and connects agents to the browser.
#[derive(Parser)]
#[command(name = "reenact", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log what it does to standard error
    #[arg(long, global = true, display_order = 100)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Replay tests in a Chrome of its own. Exits 0 if they pass, 1 if one fails, 2 if one could not run
    Run(Box<run::Options>),
    /// Write a project file, reenact.config.json, and a CI job if asked
    Init(project::init::Options),
    /// Open a browser that is recording, and save the test on Stop
    Record(record::Options),
    /// Find what is wrong with tests, with no browser. Exits 1 if one could not pass as it is
    Check(check::Options),
    /// Work with the reports of runs
    #[command(subcommand)]
    Report(report::merge::Command),
    /// Write a test as a script for another framework
    Export(files::Export),
    /// List the tests with some tags and types, and the duplicates among them, or export them as one
    Suite(suite::Options),
    /// Write a test that another program made as a *.reenact.json
    Import(files::Import),
    /// Run the broker, and the live protocol on TCP and pipes. Prints the pairing string
    Serve(serving::Serve),
    /// Speak the live protocol on standard input and output
    Live(browser_connection::Options),
    /// Speak MCP on standard input and output
    Mcp(mcp::Options),
    /// Write a page for an orchestrated test, with its metadata and banner
    Fixture(files::Fixture),
    /// Work with an audit log that was exported from the options page
    #[command(subcommand)]
    Audit(files::Audit),
}

/// Does work that blocks on files, on a thread of its own, so that a signal is still heard.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// Leaving this drops the work, and with it every browser, profile and socket file that it holds.
async fn until_interrupted(work: impl Future<Output = Result<i32>>) -> Result<i32> {
    tokio::select! {
        biased;
        Ok(()) = interrupted() => Ok(INTERRUPTED),
        outcome = work => outcome,
    }
}

async fn carry_out(command: Command) -> Result<i32> {
    match command {
        // These two save what they have first.
        Command::Run(options) => run::run(*options).await,
        Command::Record(options) => record::record(options).await,
        Command::Serve(options) => until_interrupted(serving::serve(options)).await,
        Command::Live(options) => until_interrupted(serving::stdio(options)).await,
        Command::Mcp(options) => until_interrupted(mcp::serve(options)).await,
        Command::Init(options) => until_interrupted(blocking(|| project::init::init(options))).await,
        Command::Check(options) => until_interrupted(blocking(|| check::check(options))).await,
        Command::Report(command) => until_interrupted(blocking(|| report::merge::merge(command))).await,
        Command::Export(options) => until_interrupted(blocking(|| files::export(options))).await,
        Command::Suite(options) => until_interrupted(blocking(|| suite::suite(options))).await,
        Command::Import(options) => until_interrupted(blocking(|| files::import(options))).await,
        Command::Fixture(options) => until_interrupted(blocking(|| files::fixture(options))).await,
        Command::Audit(command) => until_interrupted(blocking(|| files::audit(command))).await,
    }
}

/// Ctrl-C, a request to end, or a terminal that has closed.
async fn interrupted() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut terminate, mut hangup) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            _ = hangup.recv() => Ok(()),
            heard = tokio::signal::ctrl_c() => heard,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Arguments { command, verbose } = Arguments::parse();
    if verbose {
        logging::start();
    }
    let outcome = carry_out(command).await;
    // Not by returning: the runtime would wait for a thread that is blocked on standard input.
    std::process::exit(outcome.unwrap_or_else(|error| {
        files::complain(&format!("{error:#}"));
        COULD_NOT_RUN
    }));
}

#[test]
fn the_flags_of_each_command_fit_together() {
    <Arguments as clap::CommandFactory>::command().debug_assert();
}
