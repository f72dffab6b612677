//! The listeners: TCP on loopback with the token, and pipes that only their owner can open.

use super::{Hub, stream};
use crate::logging::OrLog;
use anyhow::{Context, Result, bail};
use interprocess::local_socket::traits::tokio::Listener as _;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// More wait in the system's queue.
const MOST_CONNECTIONS: usize = 128;
/// After a failure to accept, such as too many open files.
const PAUSE: Duration = Duration::from_millis(100);

pub fn loopback(text: &str) -> Result<SocketAddr, String> {
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
    let address = port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).or_else(|_| text.parse());
    address
        .ok()
        .filter(|address| address.ip().is_loopback())
        .ok_or("give a port, or a loopback address such as 127.0.0.1:9472".into())
}

pub struct Tcp {
    pub address: SocketAddr,
    listener: TcpListener,
}

impl Tcp {
    pub async fn bind(wanted: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind(wanted).await.with_context(|| {
            format!("cannot listen on {wanted}. Stop what uses that port, or choose another with --tcp")
        })?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    pub async fn serve(self, hub: &Hub, token: String) {
        let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        while let Ok(place) = room.clone().acquire_owned().await {
            let Some((socket, _)) = self.listener.accept().await.or_log("could not accept a TCP connection") else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            socket.set_nodelay(true).or_log("could not set TCP_NODELAY");
            let ((reader, writer), hub, token) = (socket.into_split(), hub.clone(), token.clone());
            tokio::spawn(async move {
                stream::serve(&hub, reader, writer, Some(&token)).await;
                drop(place);
            });
        }
    }
}

/// A Unix socket, or a Windows named pipe.
pub struct Pipe(interprocess::local_socket::tokio::Listener);

impl Pipe {
    #[cfg(unix)]
    fn listen(path: &Path) -> Result<interprocess::local_socket::tokio::Listener> {
        use nix::sys::stat::{Mode, umask};
        use std::os::unix::fs::FileTypeExt;
        if let Ok(found) = std::fs::symlink_metadata(path) {
            if !found.file_type().is_socket() || std::os::unix::net::UnixStream::connect(path).is_ok() {
                bail!("it is in use, or is a file that is no socket");
            }
            // What a command that was killed left behind.
            std::fs::remove_file(path)?;
        }
        let name = path.to_fs_name::<GenericFilePath>()?;
        let before = umask(Mode::from_bits_truncate(0o177));
        let listener = ListenerOptions::new().name(name).create_tokio();
        umask(before);
        Ok(listener?)
    }

    #[cfg(windows)]
    fn listen(path: &Path) -> Result<interprocess::local_socket::tokio::Listener> {
        use interprocess::os::windows::local_socket::ListenerOptionsExt;
        use interprocess::os::windows::security_descriptor::SecurityDescriptor;
        if path.as_os_str().is_empty() {
            bail!("it has no name");
        }
        let name = if path.starts_with(r"\\.\pipe") { path.to_owned() } else { Path::new(r"\\.\pipe\").join(path) };
        let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
        Ok(ListenerOptions::new()
            .name(name.to_fs_name::<GenericFilePath>()?)
            .security_descriptor(owner_only)
            .create_tokio()?)
    }

    pub fn bind(path: &Path) -> Result<Self> {
        Self::listen(path)
            .map(Self)
            .with_context(|| format!("cannot listen on {}. Choose another path with --pipe", path.display()))
    }

    pub async fn serve(self, hub: &Hub) {
        loop {
            let Some(socket) = self.0.accept().await.or_log("could not accept a connection on the pipe") else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            let hub = hub.clone();
            tokio::spawn(async move { stream::serve(&hub, &socket, &socket, None).await });
        }
    }
}

/// Two FIFOs, for one client after another.
#[cfg(unix)]
pub struct Fifos {
    paths: [std::path::PathBuf; 2],
    made: Vec<std::path::PathBuf>,
}

#[cfg(unix)]
impl Fifos {
    pub fn make(path: &Path) -> Result<Self> {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};
        let mut fifos =
            Self { paths: [".in", ".out"].map(|end| format!("{}{end}", path.display()).into()), made: Vec::new() };
        for path in &fifos.paths {
            match std::fs::metadata(path) {
                Ok(found)
                    if found.file_type().is_fifo()
                        && found.mode() & 0o077 == 0
                        && found.uid() == nix::unistd::geteuid().as_raw() => {}
                Ok(_) => bail!(
                    "{} is not a FIFO that only you can open. Remove it, or choose another path with --fifo",
                    path.display()
                ),
                Err(_) => {
                    nix::unistd::mkfifo(path, nix::sys::stat::Mode::from_bits_truncate(0o600))
                        .with_context(|| format!("cannot make {}", path.display()))?;
                    fifos.made.push(path.clone());
                }
            }
        }
        Ok(fifos)
    }

    pub async fn serve(self, hub: &Hub) {
        let [input, output] = &self.paths;
        let mut writing = tokio::fs::OpenOptions::new();
        writing.write(true);
        loop {
            // Each waits for its other end, and a client may open those in either order.
            match tokio::join!(tokio::fs::File::open(input), writing.open(output)) {
                (Ok(reader), Ok(writer)) => stream::serve(hub, reader, writer, None).await,
                (Err(error), _) | (_, Err(error)) => {
                    return crate::files::complain(&format!("the FIFOs are no longer served: {error}"));
                }
            }
            // The client must see the end of the output before it is opened again.
            tokio::time::sleep(PAUSE).await;
        }
    }
}

#[cfg(unix)]
impl Drop for Fifos {
    fn drop(&mut self) {
        for path in &self.made {
            std::fs::remove_file(path).or_log(&format!("could not remove {}", path.display()));
        }
    }
}
