//! What a security or accessibility test found wrong with the app.

use crate::text::count;
use crate::{Code, Error};
use serde::{Deserialize, Serialize};

/// A run lists no more than this. One fault in a table's row is in all its rows.
pub const MOST_FINDINGS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defect {
    ServerError,
    UncaughtException,
    RenderedMarkup,
    OpenWithoutSession,
    /// A form took none of the values, so nothing is known about it.
    NotProbed,
    Unreachable,
    /// It takes the focus, and keys do nothing to it.
    Inoperable,
    PointerOnly,
    Unnamed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Defect,
    /// The index of the step that showed it.
    pub step: usize,
    pub message: String,
}

/// The error of a step that ran and showed these, if there are any.
pub fn failure(at: usize, findings: &[Finding]) -> Option<Error> {
    let mut own = findings.iter().filter(|finding| finding.step == at);
    let first = own.next()?;
    let more = match own.count() {
        0 => String::new(),
        others => format!(" And {} at this step.", count(others, "more finding")),
    };
    Some(Error::new(Code::DefectFound, format!("Step {}: {}{more}", at + 1, first.message)))
}
