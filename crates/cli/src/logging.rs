//! `--verbose`: the log, on standard error, since standard output carries protocols.
//!
//! A record never holds a variable's value, a login or a message's content. That rules out serde's errors, which quote
//! the value that did not fit.

use log::LevelFilter;
use std::fmt::Display;
use std::io::Write;
use std::time::Instant;

pub fn start() {
    let started = Instant::now();
    env_logger::Builder::new()
        // Not the libraries' records: those of the WebSocket hold whole frames, passwords included.
        .filter_module(env!("CARGO_CRATE_NAME"), LevelFilter::Debug)
        .target(env_logger::Target::Stderr)
        .format(move |line, record| {
            let text = record.args().to_string().replace(char::is_control, " ");
            writeln!(line, "[{:.3} {}] {text}", started.elapsed().as_secs_f64(), record.level())
        })
        .init();
    log::info!("reenact {} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS);
}

pub trait OrLog<T> {
    /// Like `ok`, for an error that stops nothing now but may explain a later failure.
    fn or_log(self, what: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    fn or_log(self, what: &str) -> Option<T> {
        self.inspect_err(|error| log::warn!("{what}: {error:#}")).ok()
    }
}
