//! The `reenact` command. It reaches the extension over MQTT, through the same gate as any agent.

mod broker;
mod browser_connection;
mod chrome;
mod export_folder;
mod files;
mod home;
mod live;
mod logging;
mod mcp;
mod output;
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
    Run(run::Options),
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
    Mcp(browser_connection::Options),
    /// Write a page for an orchestrated test, with its metadata and banner
    Fixture(files::Fixture),
    /// Work with an audit log that was exported from the options page
    #[command(subcommand)]
    Audit(files::Audit),
}

async fn carry_out(command: Command) -> Result<i32> {
    match command {
        Command::Run(options) => run::run(options).await,
        Command::Export(options) => files::export(options),
        Command::Suite(options) => suite::suite(options),
        Command::Import(options) => files::import(options),
        Command::Serve(options) => serving::serve(options).await,
        Command::Live(options) => serving::stdio(options).await,
        Command::Mcp(options) => mcp::serve(options).await,
        Command::Fixture(options) => files::fixture(options),
        Command::Audit(command) => files::audit(command),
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
    // Leaving this drops the work, and with it every browser, profile and socket file that it holds.
    let outcome = tokio::select! {
        biased;
        Ok(()) = interrupted() => Ok(INTERRUPTED),
        outcome = carry_out(command) => outcome,
    };
    // Not by returning: the runtime would wait for a thread that is blocked on standard input.
    std::process::exit(outcome.unwrap_or_else(|error| {
        eprintln!("reenact: {error:#}");
        COULD_NOT_RUN
    }));
}
