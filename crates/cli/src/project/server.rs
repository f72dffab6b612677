//! The project's `server`: the app under test, which is started if it does not answer, and stopped afterwards.

use super::Project;
use crate::logging::OrLog;
use anyhow::{Context, Result, bail};
use reenact_model::project::Server;
use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use url::Url;

const POLL: Duration = Duration::from_millis(50);
/// A development server may compile the page first.
const ANSWER: Duration = Duration::from_secs(10);
/// How long it has to end by itself when it is asked to.
const GRACE: Duration = Duration::from_secs(5);
const SHOWN_LINES: usize = 10;

/// Dropping it ends the command and all that it started.
pub struct Running {
    child: Child,
    output: NamedTempFile,
}

/// A container's port is open before its app is, and a proxy answers 502 to 504 until then. Behind https only the port
/// is tried, since a local server's certificate is rarely one that we could check.
async fn answers(url: &Url) -> bool {
    let asking = async {
        let mut stream = TcpStream::connect(&*url.socket_addrs(|| None)?).await?;
        if url.scheme() == "https" {
            return Ok(true);
        }
        let (path, host) = (
            &url[url::Position::BeforePath..url::Position::AfterQuery],
            &url[url::Position::BeforeHost..url::Position::AfterPort],
        );
        stream
            .write_all(format!("GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").as_bytes())
            .await?;
        let mut start = [0; "HTTP/1.1 200".len()];
        stream.read_exact(&mut start).await?;
        Ok::<_, std::io::Error>(![b"502", b"503", b"504"].iter().any(|status| start.ends_with(*status)))
    };
    matches!(timeout(ANSWER, asking).await, Ok(Ok(true)))
}

fn shell(command: &str) -> Command {
    #[cfg(unix)]
    {
        let mut shell = Command::new("/bin/sh");
        std::os::unix::process::CommandExt::process_group(shell.args(["-c", command]), 0);
        shell
    }
    #[cfg(windows)]
    {
        let mut shell = Command::new("cmd");
        std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), command);
        shell
    }
}

/// Returns when the app answers. `None` if the project has no server, or it was running already.
pub async fn start(project: &Project) -> Result<Option<Running>> {
    let Some(Server { command, url, timeout_ms }) = &project.settings.server else { return Ok(None) };
    let address = Url::parse(url)?;
    if answers(&address).await {
        log::info!("the server answers already");
        return Ok(None);
    }
    let output = NamedTempFile::new().context("cannot make a temporary file")?;
    let mut shell = shell(command);
    shell.current_dir(&project.folder).stdin(Stdio::null());
    shell.stdout(output.as_file().try_clone()?).stderr(output.as_file().try_clone()?);
    let mut running = Running { child: shell.spawn().context("cannot start the server's command")?, output };
    let deadline = Instant::now() + Duration::from_millis((*timeout_ms).into());
    while !answers(&address).await {
        // A command that ends well may have left the app running, as `docker compose up -d` does.
        if let Some(status) = running.child.try_wait()?.filter(|status| !status.success()) {
            bail!("the server's command ended ({status}) before {url} answered.{}", running.last_lines());
        } else if Instant::now() > deadline {
            bail!("{url} did not answer within server.timeout_ms, {timeout_ms} ms.{}", running.last_lines());
        }
        sleep(POLL).await;
    }
    Ok(Some(running))
}

impl Running {
    fn last_lines(&self) -> String {
        let mut printed = Vec::new();
        self.output
            .reopen()
            .and_then(|mut file| file.read_to_end(&mut printed))
            .or_log("could not read the server's output");
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<&str> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
        let shown = |line: &&str| format!("\n  {}", crate::files::plain(&reenact_model::text::shorten(line, 400)));
        lines[lines.len().saturating_sub(SHOWN_LINES)..].iter().map(shown).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use nix::sys::signal::{Signal, killpg};
            let (group, deadline) = (nix::unistd::Pid::from_raw(self.child.id() as i32), Instant::now() + GRACE);
            killpg(group, Signal::SIGTERM).or_log("the server had ended already");
            while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(POLL / 5);
            }
            // What the shell started may take a moment longer than the shell.
            let deadline = deadline.min(Instant::now() + GRACE / 10);
            while killpg(group, None).is_ok() && Instant::now() < deadline {
                std::thread::sleep(POLL / 5);
            }
            _ = killpg(group, Signal::SIGKILL);
        }
        #[cfg(windows)]
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &self.child.id().to_string()]).output();
        self.child.wait().or_log("could not wait for the server");
    }
}
