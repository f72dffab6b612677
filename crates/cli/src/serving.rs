//! The `stdio` and `serve` commands, which offer the live protocol to programs on this machine.

use crate::browser_connection::{self, BrowserConnection};
use crate::home::Home;
use crate::live::{listen, stream};
use crate::logging::OrLog;
use crate::{PASSED, files};
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

/// Tells the Node client where `reenact serve` listens.
const ADDRESS_FILE: &str = "serve";

pub async fn stdio(options: browser_connection::Options) -> Result<i32> {
    let reach = BrowserConnection::open(options, false).await?;
    let hub = reach.hub.clone();
    reach
        .during(async {
            stream::serve(&hub, tokio::io::stdin(), tokio::io::stdout(), None).await;
            Ok(PASSED)
        })
        .await
}

#[derive(Args)]
pub struct Serve {
    /// The port for the live protocol, on loopback. Without it, a free one is taken
    #[arg(long, value_name = "PORT", default_value = "0", hide_default_value = true, value_parser = listen::loopback)]
    tcp: std::net::SocketAddr,
    /// Also listen on this Unix socket, or on Windows this named pipe
    #[arg(long, value_name = "PATH")]
    pipe: Option<PathBuf>,
    /// Also read the FIFO PATH.in and write the FIFO PATH.out. They are made if need be
    #[cfg(unix)]
    #[arg(long, value_name = "PATH")]
    fifo: Option<PathBuf>,
    #[command(flatten)]
    reach: browser_connection::Options,
}

/// Removes the address file, unless a later `serve` has written its own.
struct Advertised(PathBuf, String);

impl Drop for Advertised {
    fn drop(&mut self) {
        if std::fs::read_to_string(&self.0).is_ok_and(|text| text == self.1) {
            std::fs::remove_file(&self.0).or_log(&format!("could not remove {}", self.0.display()));
        }
    }
}

pub async fn serve(options: Serve) -> Result<i32> {
    let home = Home::open()?;
    let token = home.token()?;
    let tcp = listen::Tcp::bind(options.tcp).await?;
    let pipe = options.pipe.as_deref().map(listen::Pipe::bind).transpose()?;
    #[cfg(unix)]
    let fifos = options.fifo.as_deref().map(listen::Fifos::make).transpose()?;
    let reach = BrowserConnection::open(options.reach, true).await?;
    let advertised = Advertised(home.path(ADDRESS_FILE), format!("{}\n", tcp.address));
    home.write(ADDRESS_FILE, &advertised.1)?;

    let mut notes = Vec::new();
    if let Some(settings) = &reach.pairing {
        notes.push(format!("Broker: {}", settings.url));
        notes.push(format!(
            "To pair a browser, paste this once into Reenact's options, under Broker:\n\n{}\n",
            settings.pairing()
        ));
    }
    notes.push(format!("Live protocol: tcp://{}, with the token in {}", tcp.address, home.path("token").display()));
    notes.extend(options.pipe.iter().map(|path| format!("Live protocol: {}", path.display())));
    #[cfg(unix)]
    notes.extend(options.fifo.iter().map(|path| format!("Live protocol: {0}.in and {0}.out", path.display())));
    files::print(&format!("{}\nReady. Ctrl-C stops it.\n", notes.join("\n")))?;

    let hub = reach.hub.clone();
    let on_pipe = futures::future::OptionFuture::from(pipe.map(|pipe| pipe.serve(&hub)));
    #[cfg(unix)]
    let on_pipe =
        futures::future::join(on_pipe, futures::future::OptionFuture::from(fifos.map(|fifos| fifos.serve(&hub))));
    reach
        .during(async {
            tokio::join!(tcp.serve(&hub, token), on_pipe);
            Ok(PASSED)
        })
        .await
}
