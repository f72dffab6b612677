//! Selenium IDE tells of one dialog in up to three commands: before it opens, about its text, and to answer it.

use super::Command;
use super::commands::Case;
use reenact_model::{Action, Step};

/// What "on next confirmation" or "on next prompt" asked for, and how many steps there were then.
pub struct Arranged {
    answer: Action,
    at: usize,
}

fn answer(accept: bool, value: Option<String>) -> Action {
    Action::Dialog { accept, value, message: String::new() }
}

impl Case {
    /// The steps for a command about a dialog, or `None` if it is about something else.
    pub(super) fn dialog(&mut self, command: &Command) -> Result<Option<Vec<Step>>, &'static str> {
        let name = command.command.as_str();
        let given = match name {
            "chooseOkOnNextConfirmation" | "webdriverChooseOkOnVisibleConfirmation" => answer(true, None),
            "acceptAlert" | "acceptConfirmation" => answer(true, None),
            "chooseCancelOnNextConfirmation" | "webdriverChooseCancelOnVisibleConfirmation" => answer(false, None),
            "chooseCancelOnNextPrompt" | "webdriverChooseCancelOnVisiblePrompt" => answer(false, None),
            "dismissConfirmation" | "dismissPrompt" => answer(false, None),
            "answerOnNextPrompt" | "webdriverAnswerOnVisiblePrompt" | "answerPrompt" => {
                answer(true, Some(self.values.template(&command.target)?))
            }
            "assertAlert" | "assertConfirmation" | "assertPrompt" => {
                let mut action = self.arranged.take().map_or(answer(true, None), |arranged| arranged.answer);
                if let Action::Dialog { message, .. } = &mut action {
                    *message = self.values.constant(&command.target).unwrap_or_else(|_| command.target.clone());
                }
                self.draft.warn("A dialog must open where the test asserts one, but its text is not checked.");
                self.unanswered = Some(self.draft.test.steps.len() + 1);
                return Ok(Some(vec![Step::new(action)]));
            }
            _ => return Ok(None),
        };
        let at = self.draft.test.steps.len();
        if name.contains("OnNext") {
            self.settle_arranged();
            self.arranged = Some(Arranged { answer: given, at: self.draft.test.steps.len() });
            return Ok(Some(Vec::new()));
        }
        self.arranged = None;
        let asserted = self.draft.test.steps.last_mut().filter(|_| self.unanswered.take() == Some(at));
        Ok(Some(match (asserted.map(|step| &mut step.action), given) {
            (Some(Action::Dialog { accept, value, .. }), Action::Dialog { accept: chosen, value: typed, .. }) => {
                (*accept, *value) = (chosen, typed);
                Vec::new()
            }
            (_, given) => vec![Step::new(given)],
        }))
    }

    /// An answer that was arranged and never mentioned again belongs to the next click or key.
    pub(super) fn settle_arranged(&mut self) {
        let Some(Arranged { answer, at }) = self.arranged.take() else { return };
        let steps = &mut self.draft.test.steps;
        let opens = |step: &Step| !step.disabled && matches!(step.action, Action::Click(_) | Action::Press { .. });
        if let Some(opener) = steps.iter().skip(at).position(opens) {
            steps.insert(at + opener + 1, Step::new(answer));
        }
    }
}
