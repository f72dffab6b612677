//! What a test's type adds around its steps, and what that finds.

use super::intercept::{self, Rule};
use super::security::Survey;
use super::{Player, stage};
use reenact_model::finding::{Defect, Finding, MOST_FINDINGS};
use reenact_model::run::{Run, Status};
use reenact_model::{Action, Error, Step};
use reenact_player::plan::Trial;
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub(super) struct Notebook {
    /// The index of the step that is being played.
    pub at: Cell<usize>,
    /// Each with what makes another the same finding.
    findings: RefCell<Vec<(String, Finding)>>,
    notes: RefCell<Vec<String>>,
    /// The tab that has had the fault.
    faulted: Cell<Option<i32>>,
    /// Hovers that the keyboard has stood in for, which the mouse needs if it has to do the next step.
    pub hovers: RefCell<Vec<Step>>,
    pub survey: RefCell<Survey>,
    /// The origin that the value being typed may go to, if it is a probe.
    pub probing: RefCell<Option<String>>,
}

impl Player {
    pub(super) fn find(&self, kind: Defect, subject: &str, message: &str) {
        let mut findings = self.notebook.findings.borrow_mut();
        if findings.len() < MOST_FINDINGS && !findings.iter().any(|(known, old)| old.kind == kind && known == subject) {
            let finding = Finding { kind, step: self.notebook.at.get(), message: self.plan.secrets.redact(message) };
            findings.push((subject.to_owned(), finding));
        }
    }

    pub(super) fn note(&self, note: &str) {
        self.notebook.notes.borrow_mut().push(self.plan.secrets.redact(note));
    }

    /// Called before the step at this place in the plan.
    pub(super) async fn before_step(&self, position: usize) -> Result<(), Error> {
        let Some((at, step)) = self.plan.steps.get(position) else { return Ok(()) };
        self.notebook.at.set(*at);
        let opens_first_page = position == 0 && step.action == Action::Navigate;
        if let Some(fault) =
            self.plan.fault.as_ref().filter(|_| !opens_first_page && self.notebook.faulted.get().is_none())
        {
            self.admit(&self.current_address().await).await?;
            self.notebook.faulted.set(Some(self.tab.get()));
            self.impose(Rule::Fault(fault.clone())).await?;
        }
        match self.plan.trial {
            Trial::Security(_) => self.start_watching().await,
            Trial::Plain | Trial::Keyboard => Ok(()),
        }
    }

    /// Called after it has passed.
    pub(super) async fn after_step(&self, position: usize) {
        match self.plan.trial {
            Trial::Security(_) => self.survey(position).await,
            Trial::Keyboard => self.look_for_lapses().await,
            Trial::Plain => {}
        }
    }

    /// Does what comes after the steps, and ends the run.
    pub(super) async fn conclude(&self, run: &mut Run) {
        if let Some(fault) = &self.plan.fault {
            let tab = self.notebook.faulted.get();
            self.note(&match tab {
                Some(tab) => fault.report(stage::with_tab(tab, |state| state.struck)),
                None => "No step came after the first page had loaded, so no fault was injected.".into(),
            });
            intercept::lift(tab.unwrap_or(-1)).await;
        }
        if let Trial::Security(config) = &self.plan.trial {
            let last = self.notebook.at.get();
            if run.error().is_some() {
                self.note("The steps did not pass, so no form was probed.");
            } else if let (Err(error), Some(step)) = (self.attack(config).await, run.steps.get_mut(last)) {
                let message = self.plan.secrets.redact(&format!("The security checks were cut short. {error}"));
                (step.status, step.error) = (Status::Failed, Some(Error::new(error.code, message)));
            }
        }
        self.plan.caveat.into_iter().for_each(|caveat| self.note(caveat));
        run.findings = self.notebook.findings.take().into_iter().map(|(_, finding)| finding).collect();
        run.notes = self.notebook.notes.take();
        run.finish();
    }
}
