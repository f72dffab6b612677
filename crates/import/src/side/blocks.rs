//! Selenium IDE's branches and loops, which open and end with commands of their own.

use super::Command;
use super::commands::Case;
use reenact_model::step::{Assertion, AssertionType, Condition, If, Repeat, Scalar, Script, Store};
use reenact_model::{Action, Step};

/// A step that holds others has two levels of a file, which has 64.
const DEEPEST: usize = 24;
const UNOPENED: &str = "belongs to no block that is open";

pub struct OpenBlock {
    /// The steps before it, in the list that it is in.
    before: Vec<Step>,
    /// `Unsupported` if its opening command cannot be played.
    step: Step,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Then { is_else_if: bool },
    Else { is_else_if: bool },
    Loop,
    Do,
}

/// A `do` loop goes on while this variable is true.
fn again(depth: usize) -> String {
    format!("REPEAT_{depth}")
}

impl Case {
    fn condition(&self, command: &Command) -> Result<Condition, &'static str> {
        let script = Script { value: format!("return {}", self.script(command.target.trim())?), name: None };
        Ok(Condition(Box::new(Step::new(Action::Script(Box::new(script))))))
    }

    fn opening(&mut self, command: &Command) -> Result<Action, &'static str> {
        let repeat = match command.command.as_str() {
            "if" | "elseIf" => {
                let branch = If { condition: self.condition(command)?, then: Vec::new(), otherwise: Vec::new() };
                return Ok(Action::If(Box::new(branch)));
            }
            "while" => Repeat { condition: Some(self.condition(command)?), ..Repeat::default() },
            "times" => {
                let times = self.values.template(command.target.trim())?;
                Repeat {
                    times: Some(times.parse::<u32>().map_or(Scalar::Text(times), |count| Scalar::Number(count.into()))),
                    ..Repeat::default()
                }
            }
            "forEach" => {
                let list = self.values.template(&format!(
                    "${{{}}}",
                    command.target.trim().trim_start_matches("${").trim_end_matches('}')
                ))?;
                Repeat {
                    each: Some(list.into()),
                    item: Some(self.values.set_by_run(&command.value)?),
                    ..Repeat::default()
                }
            }
            _ => {
                let check = Assertion {
                    name: Some(again(self.blocks.len())),
                    ..Assertion::new(AssertionType::Variable, Some(Scalar::Flag(true)))
                };
                Repeat { condition: Some(Condition(Box::new(Step::new(Action::Assert(check))))), ..Repeat::default() }
            }
        };
        let step = Step::new(Action::Repeat(Box::new(repeat)));
        step.check().map(|()| step.action).map_err(|_| "has no list, or no number of rounds up to 1,000")
    }

    fn open(&mut self, command: &Command, kind: Kind) {
        let step = self.opening(command).map_or_else(|why| super::kept(command, why), Step::new);
        if kind == Kind::Do {
            let store = Store { name: again(self.blocks.len()), value: Some(true.into()), ..Store::default() };
            self.draft.test.steps.push(Step::new(Action::Store(Box::new(store))));
        }
        self.blocks.push(OpenBlock { before: std::mem::take(&mut self.draft.test.steps), step, kind });
    }

    /// Makes the steps so far the `then` of the block that is open, and those to come its `else`.
    fn turn(&mut self) -> Result<(), &'static str> {
        let block = self.blocks.last_mut().ok_or(UNOPENED)?;
        let Kind::Then { is_else_if } = block.kind else { return Err(UNOPENED) };
        block.kind = Kind::Else { is_else_if };
        if let Action::If(branch) = &mut block.step.action {
            branch.then = std::mem::take(&mut self.draft.test.steps);
        }
        Ok(())
    }

    /// Ends the innermost block, and with an `elseIf` the branches before it.
    pub(super) fn close(&mut self) -> Result<(), &'static str> {
        let OpenBlock { before, mut step, kind } = self.blocks.pop().ok_or(UNOPENED)?;
        let mut inner = std::mem::replace(&mut self.draft.test.steps, before);
        match (&mut step.action, kind) {
            (Action::If(branch), Kind::Then { .. }) => branch.then.append(&mut inner),
            (Action::If(branch), _) => branch.otherwise.append(&mut inner),
            (Action::Repeat(repeat), _) => repeat.steps.append(&mut inner),
            // They are kept after the step at which the test fails.
            _ => {}
        }
        self.draft.test.steps.extend([step].into_iter().chain(inner));
        if matches!(kind, Kind::Then { is_else_if: true } | Kind::Else { is_else_if: true }) {
            self.close()
        } else {
            Ok(())
        }
    }

    /// Takes a command that opens, turns or ends a block. `None` if it is another.
    pub(super) fn steer(&mut self, command: &Command) -> Option<Result<(), &'static str>> {
        let name = command.command.as_str();
        let kind = match name {
            "if" | "elseIf" => Some(Kind::Then { is_else_if: name == "elseIf" }),
            "while" | "times" | "forEach" => Some(Kind::Loop),
            "do" => Some(Kind::Do),
            "else" | "end" | "repeatIf" => None,
            _ => return None,
        };
        self.leave_list();
        let is_in_do = self.blocks.last().is_some_and(|block| block.kind == Kind::Do);
        Some(match (name, kind) {
            (_, Some(_)) if self.blocks.len() >= DEEPEST => Err("nests deeper than the limit of 24"),
            ("elseIf", Some(kind)) => self.turn().map(|()| self.open(command, kind)),
            (_, Some(kind)) => {
                self.open(command, kind);
                Ok(())
            }
            ("else", _) => self.turn(),
            ("end", _) if !is_in_do => self.close(),
            ("repeatIf", _) if is_in_do => {
                self.script(command.target.trim().trim_end_matches(';')).and_then(|condition| {
                    let script = Script {
                        value: format!("return Boolean({condition})"),
                        name: Some(again(self.blocks.len() - 1)),
                    };
                    self.draft.test.steps.push(Step::new(Action::Script(Box::new(script))));
                    self.close()
                })
            }
            _ => Err(UNOPENED),
        })
    }
}
