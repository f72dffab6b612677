//! The values of a run's variables, and a step with those filled in.

use crate::plan::{FlowName, Plan};
use reenact_model::json::{as_text, strings_mut};
use reenact_model::step::{AssertionType, page_texts, yes_or_no};
use reenact_model::variable::builtin::{self, Builtin, UNIQUE};
use reenact_model::variable::generalise::Known;
use reenact_model::variable::spelling::{Piece, Spelling, Syntax, pieces};
use reenact_model::variable::{self, Part};
use reenact_model::{Action, Code, Error, Step};
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

const LONGEST_VALUE: usize = 1024 * 1024;
/// A longer value is left out of a run's result.
const LONGEST_REPORTED: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Binding {
    /// Text, in which only secrets are still variables. So a secret stays one wherever it is passed or stored.
    Template(String),
    /// A number, a list or the like, which a script gets as such.
    Json(Value),
}

impl Binding {
    pub fn of(value: Value) -> Self {
        if let Value::String(text) = &value { Self::Template(variable::escape(text)) } else { Self::Json(value) }
    }

    fn parts(&self) -> Vec<Part> {
        match self {
            Self::Template(template) => variable::parts(template),
            Self::Json(value) => vec![Part::Text(value.to_string())],
        }
    }

    /// It fails for a secret, which could be guessed letter by letter through whatever compares it.
    pub fn open(&self) -> Result<Value, Error> {
        match self {
            Self::Template(template) => match variable::names(template).first() {
                Some(secret) => Err(secret_out_of_place(secret)),
                None => Ok(variable::unescape(template).into()),
            },
            Self::Json(value) => Ok(value.clone()),
        }
    }
}

fn secret_out_of_place(name: &str) -> Error {
    Error::new(Code::Forbidden, format!("{name} is a secret, and can only be typed, sent or passed to a flow."))
}

struct CallFrame {
    flow: FlowName,
    with: BTreeMap<String, Binding>,
}

pub(crate) struct Scope {
    /// The test's own first.
    calls: Vec<CallFrame>,
    stored: BTreeMap<String, Binding>,
    given: BTreeMap<String, Binding>,
    declared: BTreeMap<FlowName, BTreeMap<String, Binding>>,
    unique: String,
    /// As an ISO date.
    today: String,
    uuid: Rc<dyn Fn() -> String>,
}

/// The texts that a step types, opens or compares with, each with its syntax. The steps that keep values read their own.
pub(crate) fn value_texts(step: &mut Step) -> Vec<(Syntax, &mut String)> {
    let first = match &step.action {
        Action::Navigate | Action::Request(_) | Action::Mock(_) => {
            return step.path.iter_mut().map(|path| (Syntax::Address, path)).collect();
        }
        Action::Call(_) | Action::Store(_) | Action::If(_) | Action::Repeat(_) | Action::Script(_) => {
            return Vec::new();
        }
        Action::Assert(check)
            if check.regex && check.expected.clone().is_some_and(|mut own| own.text_mut().is_some()) =>
        {
            Syntax::Pattern
        }
        Action::Assert(check) if check.kind == AssertionType::Url => Syntax::Address,
        _ => Syntax::Text,
    };
    [first].into_iter().chain(std::iter::repeat(Syntax::Text)).zip(step.templates_mut()).collect()
}

impl Scope {
    pub fn new(
        plan: &Plan,
        unique: Option<String>,
        today: String,
        uuid: Rc<dyn Fn() -> String>,
    ) -> Result<Self, Error> {
        let given = plan.given.iter().map(|(name, value)| (name.clone(), Binding::of(value.as_str().into()))).collect();
        // It starts with a letter, so that no page takes it for a number.
        let unique =
            unique.unwrap_or_else(|| format!("u{}", uuid().replace('-', "").chars().take(9).collect::<String>()));
        let calls = vec![CallFrame { flow: None, with: BTreeMap::new() }];
        let mut scope = Self { calls, stored: BTreeMap::new(), given, declared: BTreeMap::new(), unique, today, uuid };
        for (flow, templates) in &plan.declared {
            for (name, template) in templates {
                let fill = |part| match part {
                    Part::Variable(name) if !variable::is_name(&name) => scope.builtin(&name).map(Part::Text),
                    other => Ok(other),
                };
                let parts: Vec<Part> = variable::parts(template).into_iter().map(fill).collect::<Result<_, _>>()?;
                scope
                    .declared
                    .entry(flow.clone())
                    .or_default()
                    .insert(name.clone(), Binding::Template(variable::join(&parts)));
            }
        }
        Ok(scope)
    }

    pub fn enter(&mut self, flow: String, with: BTreeMap<String, Binding>) {
        self.calls.push(CallFrame { flow: Some(flow), with });
    }

    pub fn leave(&mut self) {
        self.calls.pop();
    }

    /// The flows that are being played, the test itself first.
    pub fn flows(&self) -> Vec<FlowName> {
        self.calls.iter().map(|call| call.flow.clone()).collect()
    }

    pub fn store(&mut self, name: &str, value: Binding) -> Result<(), Error> {
        if value.parts().iter().map(|(Part::Text(text) | Part::Variable(text))| text.len()).sum::<usize>()
            > LONGEST_VALUE
        {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("The value for {name} is longer than the limit of 1 MiB."),
            ));
        }
        for call in &mut self.calls {
            call.with.remove(name);
        }
        self.stored.insert(name.to_owned(), value);
        Ok(())
    }

    fn builtin(&self, name: &str) -> Result<String, Error> {
        let invalid = |reason: String| Error::new(Code::InvalidTest, reenact_model::text::upper_first(&reason) + ".");
        match Builtin::parse(name).map_err(invalid)? {
            Builtin::Unique => Ok(self.unique.clone()),
            Builtin::Uuid => Ok((self.uuid)()),
            Builtin::Today { days, format } => {
                builtin::date(&self.today, days, format).ok_or_else(|| invalid("that day is out of range".into()))
            }
            Builtin::Cookie(_) => Err(invalid("a cookie can only go into a request".into())),
        }
    }

    /// A variable's value, and whether the run has made it. The first that there is counts: the call's `with`, what is
    /// stored, what was given, the flow's own default, and then those of its callers.
    fn look_up(&self, name: &str) -> Result<(Binding, bool), Error> {
        if !variable::is_name(name) {
            return self.builtin(name).map(|text| (Binding::of(text.into()), false));
        }
        let of_call = |call: &'_ CallFrame| {
            let declared = || self.declared.get(&call.flow)?.get(name);
            let made = call.with.get(name).or(self.stored.get(name)).map(|value| (value.clone(), true));
            made.or_else(|| self.given.get(name).or_else(declared).map(|value| (value.clone(), false)))
        };
        let unset =
            || Error { message: format!("No step has stored {name}."), ..Error::missing(vec![name.to_owned()]) };
        let passed = self
            .calls
            .iter()
            .rev()
            .take_while(|call| self.declared.get(&call.flow).is_none_or(|own| !own.contains_key(name)));
        let passed = passed.filter_map(|call| call.with.get(name)).next().map(|value| (value.clone(), true));
        passed.or_else(|| self.calls.iter().rev().find_map(of_call)).ok_or_else(unset)
    }

    pub fn value(&self, name: &str) -> Result<Binding, Error> {
        self.look_up(name).map(|(value, _)| value)
    }

    /// The template with each value spelled for its place. Secrets and cookies stay variables.
    pub fn resolve_text(&self, template: &str, syntax: Syntax) -> Result<String, Error> {
        let mut parts = Vec::new();
        for piece in pieces(template, syntax) {
            let (name, spelling) = match piece {
                Piece::Source(text) => {
                    parts.push(Part::Text(text));
                    continue;
                }
                Piece::Variable(name, _) if matches!(Builtin::parse(&name), Ok(Builtin::Cookie(_))) => {
                    parts.push(Part::Variable(name));
                    continue;
                }
                Piece::Variable(name, spelling) => (name, spelling),
            };
            let (value, is_made) = self.look_up(&name)?;
            match (spelling, &value) {
                (Spelling::JsonValue, Binding::Json(value)) => parts.push(Part::Text(value.to_string())),
                (Spelling::Segment, _) if !is_made => parts.extend(value.parts()),
                (Spelling::Segment, Binding::Template(dots)) if dots == "." || dots == ".." => {
                    return Err(Error::new(
                        Code::Forbidden,
                        format!("{name} is \"{dots}\", which would lead to another address."),
                    ));
                }
                (Spelling::XPath | Spelling::Css | Spelling::Pattern, _) => {
                    parts.push(Part::Text(spelling.spell(&as_text(&value.open()?))))
                }
                (Spelling::JsonValue, _) if value.open().is_ok() => {
                    parts.push(Part::Text(spelling.spell(&as_text(&value.open()?))))
                }
                _ => parts.extend(value.parts().into_iter().map(|part| match part {
                    Part::Text(text) => Part::Text(spelling.spell(&text)),
                    secret => secret,
                })),
            }
        }
        Ok(variable::join(&parts))
    }

    /// The text with all its values, none of which may be a secret.
    pub fn plain_text(&self, template: &str, syntax: Syntax) -> Result<String, Error> {
        Binding::Template(self.resolve_text(template, syntax)?).open().map(|text| as_text(&text))
    }

    /// What a step gives to a variable. A variable that is all of the value keeps its type.
    pub fn bind(&self, value: &Value) -> Result<Binding, Error> {
        if let Value::String(template) = value {
            return variable::sole_name(template).map_or_else(
                || self.resolve_text(template, Syntax::Text).map(Binding::Template),
                |name| self.value(&name),
            );
        }
        let mut value = value.clone();
        for text in strings_mut(&mut value) {
            *text = self.plain_text(text, Syntax::Text)?;
        }
        Ok(Binding::Json(value))
    }

    /// The step as it is authorised and played: its elements are plain, and only secrets are variables in its values.
    pub fn resolve(&self, recorded: &Step) -> Result<Step, Error> {
        let mut step = recorded.alone();
        for (syntax, template) in value_texts(&mut step) {
            *template = self.resolve_text(template, syntax)?;
        }
        for (syntax, text) in page_texts(&mut step).into_iter().filter(|(_, text)| text.contains("{{")) {
            *text = self.plain_text(text, syntax)?;
        }
        // Once it is filled in, a variable that is empty would read as a value that was left out.
        if let Action::Assert(check) = &step.action
            && check.kind.takes_yes_or_no()
            && step.action != recorded.action
            && step.names_in_values().is_empty()
        {
            yes_or_no(&check.text()).map_err(crate::actions::invalid)?;
        }
        Ok(step)
    }

    /// The values of these variables, as a page would show them.
    pub fn known(&self, names: impl IntoIterator<Item = String>) -> Vec<Known> {
        let known = |name: String| Some(Known { text: as_text(&self.value(&name).ok()?.open().ok()?), name });
        let mut all: Vec<Known> = names.into_iter().filter_map(known).collect();
        all.sort_by_key(|known| std::cmp::Reverse(known.text.len()));
        all.dedup();
        all
    }

    /// What the steps have stored, and `$unique`.
    pub fn made_values(&self) -> BTreeMap<String, String> {
        let known = self.known(self.stored.keys().cloned().chain([UNIQUE.to_owned()]));
        known
            .into_iter()
            .filter(|known| known.text.len() <= LONGEST_REPORTED)
            .map(|Known { text, name }| (name, text))
            .collect()
    }
}
