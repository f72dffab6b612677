//! Captures the HTTP requests behind a recording, and works out which of their values come from earlier responses.

mod body;
mod candidates;
pub mod capture;
mod correlate;
#[cfg(test)]
mod tests;
mod token;
