//! The steps that play other steps: `call`, `if` and `repeat`.

use crate::Player;
use crate::actions::invalid;
use crate::hooks::StepPlace;
use crate::run_loop::Outcome;
use crate::scope::Binding;
use crate::step::{Ended, Upcoming};
use reenact_model::place::{List, Place};
use reenact_model::step::{Call, MOST_ROUNDS, Repeat, rounds};
use reenact_model::text::upper_first;
use reenact_model::variable::spelling::Syntax;
use reenact_model::{Action, Code, Error, Step};
use serde_json::Value;

fn past_limit() -> Error {
    Error::new(Code::LimitExceeded, "The loop has not ended after the limit of 1,000 rounds.")
}

/// As JavaScript has it.
fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0))
}

impl Player {
    pub(crate) async fn play_block(&self, upcoming: &Upcoming<'_>) -> Ended {
        let mut outcome = Outcome::default();
        let playing = async {
            outcome = match &upcoming.step.action {
                Action::Call(call) => self.call(upcoming, call).await?,
                Action::If(branch) => {
                    let holds = self.holds(upcoming, &branch.condition.0, &mut outcome).await?;
                    let (list, steps) =
                        if holds { (List::Then, &branch.then) } else { (List::Else, &branch.otherwise) };
                    if !outcome.halts {
                        outcome.then(self.play_list(upcoming.flow, upcoming.place.inner(list, 0), steps).await);
                    }
                    std::mem::take(&mut outcome)
                }
                Action::Repeat(repeat) => self.repeat(upcoming, repeat).await?,
                _ => return Err(invalid("This step holds no others.")),
            };
            Ok(())
        };
        match self.between_hooks(upcoming.step, Some(self.place_for_hooks(upcoming)), playing).await {
            Ok(()) => outcome.into(),
            Err(cause) => self.failed(upcoming, &cause).await,
        }
    }

    async fn call(&self, upcoming: &Upcoming<'_>, call: &Call) -> Result<Outcome, Error> {
        let missing = || Error::new(Code::NoSuchTest, "There is no such flow.");
        let flow = self.plan.test.details.flows.get(&call.test).ok_or_else(missing)?;
        let bind = |(name, value): (&String, &Value)| Ok((name.clone(), self.scope.borrow().bind(value)?));
        let with = call.with.iter().map(bind).collect::<Result<_, Error>>()?;
        self.scope.borrow_mut().enter(call.test.clone(), with);
        let name = Some(call.test.clone());
        let mut outcome = self.play_list(&name, Place::new(List::Setup, 0), &flow.details.setup).await;
        if !outcome.halts {
            outcome.then(self.play_list(&name, Place::step(0), &flow.all_steps()).await);
        }
        outcome.then(self.play_teardown(&name, outcome.error.is_some()).await);
        self.scope.borrow_mut().leave();
        // The error names the step in the flow. The test's own call is worth naming too, and those between are not.
        for error in outcome.error.iter_mut().filter(|_| upcoming.flow.is_none()) {
            error.message = format!("{} calls \"{}\". {}", upcoming.name(), flow.details.title, error.message);
        }
        Ok(outcome)
    }

    async fn repeat(&self, upcoming: &Upcoming<'_>, repeat: &Repeat) -> Result<Outcome, Error> {
        let items = repeat.each.as_ref().map(|list| self.items(list)).transpose()?;
        let count = match (&repeat.times, &items) {
            (Some(times), _) => {
                let times = self.scope.borrow().plain_text(&times.to_string(), Syntax::Text)?;
                Some(rounds(&times).map_err(|reason| Error::new(Code::LimitExceeded, upper_first(&reason) + "."))?)
            }
            (None, items) => items.as_ref().map(Vec::len),
        };
        let mut outcome = Outcome::default();
        for round in 0.. {
            let goes_on = match (count, &repeat.condition) {
                (None, Some(condition)) => self.holds(upcoming, &condition.0, &mut outcome).await?,
                (count, _) => Some(round) < count,
            };
            if !goes_on || outcome.halts {
                break;
            } else if round == MOST_ROUNDS {
                return Err(past_limit());
            }
            if let Some((name, item)) = repeat.item.as_ref().zip(items.as_ref().and_then(|items| items.get(round))) {
                self.scope.borrow_mut().store(name, Binding::of(item.clone()))?;
            }
            outcome.then(self.play_list(upcoming.flow, upcoming.place.inner(List::Body, 0), &repeat.steps).await);
            if outcome.halts {
                break;
            }
        }
        Ok(outcome)
    }

    fn items(&self, list: &Value) -> Result<Vec<Value>, Error> {
        let list = self.scope.borrow().bind(list)?.open()?;
        match list.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(list) {
            Value::Array(items) if items.len() > MOST_ROUNDS => Err(past_limit()),
            Value::Array(items) => Ok(items),
            _ => Err(invalid("The variable holds no list.")),
        }
    }

    /// Whether a condition holds once the page has settled. What handlers do meanwhile goes into `outcome`.
    async fn holds(&self, upcoming: &Upcoming<'_>, condition: &Step, outcome: &mut Outcome) -> Result<bool, Error> {
        let step = self.scope.borrow().resolve(condition)?;
        let is_script = matches!(step.action, Action::Script(_));
        if step.touches_page() && !is_script {
            self.wait_until_settled(async || false).await;
            outcome.then(self.play_handlers(&step).await);
        }
        if outcome.halts {
            return Ok(false);
        }
        let usual_ms = self.timeout_ms.get();
        self.timeout_ms.set(if is_script { usual_ms } else { 0 });
        self.step.known.replace(self.scope.borrow().known(condition.names_in_page_texts()));
        let place = StepPlace { is_inner: true, ..self.place_for_hooks(upcoming) };
        let checked = self.step_with_hooks(&step, None, Some(place)).await;
        self.timeout_ms.set(usual_ms);
        self.step.learned.take();
        if let Some(heal) = self.step.heal.take() {
            self.note(&format!("The condition of {} found {} as {}.", upcoming.name(), heal.before, heal.after));
        }
        match checked {
            Ok(()) => Ok(!is_script || is_truthy(&self.step.returned.take())),
            Err(error)
                if !is_script
                    && matches!(error.code, Code::AssertionFailed | Code::ElementNotFound | Code::ElementNotReady) =>
            {
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }
}
