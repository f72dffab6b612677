//! Captures the HTTP requests behind a recording, for a load test.

pub fn listen() {}
