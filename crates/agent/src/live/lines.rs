//! Cuts a stream of bytes into lines, in bounded memory.

use super::{ErrorCode, LiveError};
use crate::wire::{MAX_MESSAGE_BYTES, too_large};

#[derive(Debug)]
pub struct Lines<T> {
    read: fn(&[u8]) -> Result<T, LiveError>,
    line: Vec<u8>,
    /// The line is too long and has had its error. The rest of it is dropped.
    skipping: bool,
}

impl<T> Lines<T> {
    pub fn new(read: fn(&[u8]) -> Result<T, LiveError>) -> Self {
        Self { read, line: Vec::new(), skipping: false }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Result<T, LiveError>> {
        let mut found = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let text = piece.strip_suffix(b"\n");
            if !self.skipping {
                self.line.extend(text.unwrap_or(piece));
            }
            // One more, for a carriage return.
            if self.line.len() > MAX_MESSAGE_BYTES + 1 {
                (self.line, self.skipping) = (Vec::new(), true);
                found.push(Err(too_large().into()));
            }
            if text.is_some() {
                self.skipping = false;
                found.extend(self.take());
            }
        }
        found
    }

    fn take(&mut self) -> Option<Result<T, LiveError>> {
        Some(std::mem::take(&mut self.line).trim_ascii()).filter(|line| !line.is_empty()).map(self.read)
    }

    /// At the end of input: a last line needs no line break, but must be whole.
    pub fn finish(&mut self) -> Option<Result<T, LiveError>> {
        Some(self.take()?.map_err(|problem| match problem.code {
            ErrorCode::InvalidMessageFormat => {
                LiveError { message: format!("The input ended within a line. {}", problem.message), ..problem }
            }
            _ => problem,
        }))
    }
}
