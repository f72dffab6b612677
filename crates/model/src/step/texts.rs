//! Where a step of format 2 may hold variables, and in what syntax.

use super::{Action, AssertionType, Step};
use crate::effect::FactKind;
use crate::locator::{By, Container, Element, Locator, Target};
use crate::variable::builtin::Builtin;
use crate::variable::spelling::Syntax;
use crate::variable::{self};

type Texts<'a> = Vec<(Syntax, &'a mut String)>;

fn container_texts(container: &mut Container) -> Texts<'_> {
    let phrases = container.says.iter_mut().map(|phrase| (Syntax::Text, &mut phrase.text));
    [(Syntax::Css, &mut container.css)].into_iter().chain(phrases).collect()
}

impl Locator {
    pub fn texts_mut(&mut self) -> Texts<'_> {
        let mut texts = match &mut self.by {
            By::Attribute { value: text, .. } | By::Role { name: text, .. } | By::Label { text } => {
                vec![(Syntax::Text, text)]
            }
            By::Text { text, .. } | By::Beside { text, .. } => vec![(Syntax::Text, text)],
            By::Holding(container) => container_texts(container),
            By::Css { css } => vec![(Syntax::Css, css)],
            By::Xpath { xpath } => vec![(Syntax::XPath, xpath)],
            By::Position { css } => css.iter_mut().map(|css| (Syntax::Css, css)).collect(),
        };
        texts.extend(self.within.iter_mut().flat_map(container_texts));
        texts
    }
}

fn target_texts(target: &mut Target) -> Texts<'_> {
    let mut texts: Texts<'_> = target.locators.iter_mut().flat_map(Locator::texts_mut).collect();
    if let Some(print) = target.fingerprint.as_deref_mut() {
        let of_row = print.row.iter_mut().flat_map(|row| row.says.iter_mut().chain(&mut row.also_says));
        let around = print.context.iter_mut().map(|(_, text)| text).chain(of_row);
        let own =
            [&mut print.name, &mut print.before, &mut print.after].into_iter().chain(print.attributes.values_mut());
        texts.extend(own.chain(around).map(|text| (Syntax::Text, text)));
    }
    texts.extend(target.frames.iter_mut().chain(&mut target.alternatives).flat_map(element_texts));
    texts
}

pub fn element_texts(element: &mut Element) -> Texts<'_> {
    [(Syntax::XPath, &mut element.path)].into_iter().chain(target_texts(&mut element.target)).collect()
}

/// The texts of a step's elements and its effect, which are plain text in format 1.
pub fn page_texts(step: &mut Step) -> Texts<'_> {
    let has_address = step.action.has_address();
    let path = step.path.iter_mut().filter(|_| !has_address).map(|path| (Syntax::XPath, path));
    let others = step.action.parts_mut().elements.into_iter().flat_map(element_texts);
    let shown = step.effect.iter_mut().flatten().filter_map(|fact| match &mut fact.kind {
        FactKind::Shows { text, .. } | FactKind::Hides { text, .. } => Some((Syntax::Text, text)),
        _ => None,
    });
    path.chain(step.target.iter_mut().flat_map(target_texts)).chain(others).chain(shown).collect()
}

impl Step {
    /// A copy without the steps that it holds.
    pub fn alone(&self) -> Self {
        match self.action {
            Action::If(_) | Action::Repeat(_) => {
                Self { options: self.options.clone(), disabled: self.disabled, ..Self::new(self.action_alone()) }
            }
            _ => self.clone(),
        }
    }

    fn action_alone(&self) -> Action {
        match &self.action {
            Action::If(branch) => Action::If(Box::new(super::If {
                condition: branch.condition.clone(),
                then: Vec::new(),
                otherwise: Vec::new(),
            })),
            Action::Repeat(repeat) => Action::Repeat(Box::new(super::Repeat {
                times: repeat.times.clone(),
                condition: repeat.condition.clone(),
                each: repeat.each.clone(),
                item: repeat.item.clone(),
                steps: Vec::new(),
            })),
            other => other.clone(),
        }
    }

    /// The variables in its elements and its effect, as format 2 reads them.
    pub fn names_in_page_texts(&self) -> Vec<String> {
        page_texts(&mut self.alone()).into_iter().flat_map(|(_, text)| variable::all_names(text)).collect()
    }

    /// The variables in its own values, built-in ones included.
    pub fn names_in_values(&self) -> Vec<String> {
        // The bulky target and effect hold no values, so they are not copied.
        let mut step = Self { path: self.path.clone(), ..Self::new(self.action_alone()) };
        let mut names: Vec<String> =
            step.templates_mut().into_iter().flat_map(|text| variable::all_names(text)).collect();
        if let Action::Assert(assertion) = &self.action {
            names.extend(assertion.name.clone().filter(|_| assertion.kind == AssertionType::Variable));
        }
        names
    }

    /// All variables that it reads itself in format 2, built-in ones included.
    pub fn names_read(&self) -> Vec<String> {
        [self.names_in_values(), self.names_in_page_texts()].concat()
    }

    pub(super) fn check_builtins(&self) -> Result<(), String> {
        let in_address = self.path.iter().flat_map(|path| variable::all_names(path)).collect::<Vec<_>>();
        self.names_read().iter().filter(|name| !variable::is_name(name)).try_for_each(|name| {
            let is_sent = matches!(self.action, Action::Request(_)) && !in_address.contains(name);
            match Builtin::parse(name)? {
                Builtin::Cookie(_) if !is_sent => Err("a cookie can only go into a request's headers or body".into()),
                _ => Ok(()),
            }
        })
    }
}
