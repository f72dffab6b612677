//! What a run finds beside its steps' results: defects of the app, and notes on what it did.

use crate::Player;
use reenact_model::finding::{Defect, Finding, MOST_FINDINGS};
use reenact_model::run::Run;
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub(crate) struct Findings {
    /// The index of the step that a new finding belongs to.
    pub current_step: Cell<usize>,
    /// Each with its subject. Another of the same kind and subject is the same finding.
    defects: RefCell<Vec<(String, Finding)>>,
    notes: RefCell<Vec<String>>,
}

impl Findings {
    pub fn move_into(&self, run: &mut Run) {
        run.findings = self.defects.take().into_iter().map(|(_, finding)| finding).collect();
        run.notes = self.notes.take();
    }
}

impl Player {
    pub(crate) fn report_defect(&self, kind: Defect, subject: &str, message: &str) {
        let mut defects = self.findings.defects.borrow_mut();
        if defects.len() < MOST_FINDINGS && !defects.iter().any(|(known, old)| old.kind == kind && known == subject) {
            let (step, message) = (self.findings.current_step.get(), self.plan.secrets.redact(message));
            defects.push((subject.to_owned(), Finding { kind, step, message }));
        }
    }

    pub(crate) fn note(&self, note: &str) {
        self.findings.notes.borrow_mut().push(self.plan.secrets.redact(note));
    }
}
