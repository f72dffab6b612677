//! Captures the HTTP requests behind a recording, and works out which of their values come from earlier responses.

mod body;
pub mod capture;
mod correlate;
mod offer;
#[cfg(test)]
mod tests;
mod token;
