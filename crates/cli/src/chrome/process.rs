//! A browser's process with its DevTools pipe. Dropping it ends the process and all that it started.

use crate::logging::OrLog;
use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use tokio::sync::mpsc;

pub struct Process {
    child: Child,
    commands: PipeWriter,
    /// It ends when the browser does.
    messages: mpsc::UnboundedReceiver<Value>,
    last_id: u64,
}

/// The browser reads descriptor 3 and writes 4. A shell puts them there, and then becomes the browser.
#[cfg(unix)]
fn command(executable: &Path, reads: PipeReader, writes: PipeWriter) -> Result<Command> {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#])
        .arg(executable)
        .stdin(reads)
        .stdout(writes);
    // Ctrl-C is for us, who then clean up after it.
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok(command)
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot hand a child further handles")]
fn command(executable: &Path, reads: PipeReader, writes: PipeWriter) -> Result<Command> {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    let handles = [reads.as_raw_handle(), writes.as_raw_handle()];
    for handle in handles {
        // SAFETY: both handles are open, and the command below keeps them so.
        if unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } == 0 {
            bail!("cannot share a pipe with the browser: {}", std::io::Error::last_os_error());
        }
    }
    let mut command = Command::new(executable);
    command
        .arg(format!("--remote-debugging-io-pipes={},{}", handles[0] as usize, handles[1] as usize))
        .stdin(reads)
        .stdout(writes);
    Ok(command)
}

impl Process {
    /// What the browser complains of goes to `log`.
    pub fn start(executable: &Path, flags: &[OsString], variables: &[(&str, &Path)], log: File) -> Result<Self> {
        let ((reads, commands), (replies, writes)) = (std::io::pipe()?, std::io::pipe()?);
        let mut command = command(executable, reads, writes)?;
        command.arg("--remote-debugging-pipe").args(flags).envs(variables.iter().copied()).stderr(Stdio::from(log));
        let child = command.spawn().with_context(|| format!("cannot start {}", executable.display()))?;
        log::info!("started {} as process {}", executable.display(), child.id());
        let (received, messages) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            let texts =
                BufReader::new(replies).split(0).map_while(|text| text.or_log("could not read the DevTools pipe"));
            texts
                .filter_map(|text| serde_json::from_slice::<Value>(&text).or_log("the browser sent no JSON"))
                .try_for_each(|message| received.send(message))
        });
        Ok(Self { child, commands, messages, last_id: 0 })
    }

    /// How it ended, if it has. Its pipe closes a moment before the system can tell.
    pub async fn exit_status(&mut self) -> Option<ExitStatus> {
        for _ in 0..20 {
            if let Some(status) = self.child.try_wait().or_log("could not tell whether the browser has ended")? {
                return Some(status);
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        None
    }

    /// Sends a DevTools command, and returns its id.
    pub fn post(&mut self, session: Option<&Value>, method: &str, parameters: Value) -> Result<u64> {
        log::debug!("DevTools: {method}");
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": parameters });
        session.into_iter().for_each(|session| message["sessionId"] = session.clone());
        self.commands.write_all(format!("{message}\0").as_bytes()).context("the browser has ended")?;
        Ok(self.last_id)
    }

    /// The next message that passes the test. Those before it are dropped.
    pub async fn expect(&mut self, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let message = self.messages.recv().await.context("the browser has ended")?;
            if wanted(&message) {
                return Ok(message);
            }
        }
    }

    pub async fn call(&mut self, session: Option<&Value>, method: &str, parameters: Value) -> Result<Value> {
        let id = self.post(session, method, parameters)?;
        let mut reply = self.expect(|message| message["id"] == id).await?;
        if let Some(reason) = reply["error"]["message"].as_str() {
            bail!("the browser refused {method}: {reason}");
        }
        Ok(reply["result"].take())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(self.child.id() as i32), nix::sys::signal::SIGKILL);
        #[cfg(windows)]
        let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &self.child.id().to_string()]).output();
        self.child.kill().or_log("could not end the browser");
        if let Some(status) = self.child.wait().or_log("could not wait for the browser") {
            log::debug!("process {} has ended ({status})", self.child.id());
        }
    }
}
