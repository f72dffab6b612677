//! What it would take to reverse automatic work, and whether a page is still as that work left it.

use reenact_model::id::FrameId;
use reenact_model::locator::Element;
use reenact_model::time::Timestamp;
use reenact_protocol::outline::{Item, Line, Outline};
use reenact_protocol::page::ControlState;
use std::collections::BTreeMap;

/// Each field is checked in its page before Undo is offered, and the agent's answer waits for that.
const MOST_FIELDS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    /// The browser's id of the field's frame.
    pub frame: FrameId,
    pub element: Element,
    pub before: ControlState,
    pub after: ControlState,
}

/// What one step did, as far as Undo is concerned.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// A wait, a hover or an assertion.
    Nothing,
    /// The step did nothing but take its tab away from this address.
    Left(String),
    Field(Box<FieldChange>),
    /// A click or a key press, for example. Going back to the earlier address does not cancel an order.
    Irreversible,
}

/// The changes of one piece of work, for as long as every one of them can be reversed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UndoPlan {
    /// Where the tab was before the work took it elsewhere.
    pub address: Option<String>,
    /// In the order of their first change.
    pub fields: Vec<FieldChange>,
    /// A navigation of the tab after this time means that it no longer shows the page that the work left.
    pub since: Timestamp,
}

impl UndoPlan {
    /// The plan with one more step, which ran from `began` to `ended`. `None` if the work can no longer be reversed.
    pub fn with(mut self, change: Change, began: Timestamp, ended: Timestamp) -> Option<Self> {
        match change {
            Change::Nothing => {}
            Change::Irreversible => return None,
            // The page may have saved those values, and its fields are gone.
            Change::Left(_) if !self.fields.is_empty() => return None,
            Change::Left(address) => {
                self.address.get_or_insert(address);
                self.since = ended;
            }
            Change::Field(change) => {
                if self.fields.is_empty() {
                    self.since = began;
                }
                let is_same = |known: &&mut FieldChange| {
                    known.frame == change.frame
                        && known.element.target.locators == change.element.target.locators
                        && known.element.path == change.element.path
                };
                match self.fields.iter_mut().find(is_same) {
                    Some(known) => known.after = change.after,
                    None => self.fields.push(*change),
                }
            }
        }
        (self.fields.len() <= MOST_FIELDS).then_some(self)
    }

    pub fn changes_nothing(&self) -> bool {
        self.address.is_none() && self.fields.iter().all(|field| field.before == field.after)
    }

    /// What the person is told afterwards. It claims no more than Reenact knows: a server may have kept anything.
    pub fn summary(&self) -> String {
        let restored = match (&self.address, self.fields.len()) {
            (Some(_), 0) => "The tab is back at its earlier address.".to_owned(),
            (Some(_), _) => "The earlier values were put back, and the tab is back at its earlier address.".to_owned(),
            (None, 1) => "The field has its earlier value again.".to_owned(),
            (None, fields) => format!("The {fields} fields have their earlier values again."),
        };
        format!("{restored} Anything that the site saved or sent meanwhile still stands.")
    }
}

/// What tells one record from another in a document, since an app can show either in the same fields at one address.
#[derive(Clone, Debug, PartialEq)]
pub struct PageState {
    /// The letters of the document's refs, which no other document has.
    document: String,
    headings: Vec<String>,
    /// By ref: each control's value, and whether it is checked or selected.
    controls: BTreeMap<String, (Option<String>, bool)>,
}

impl PageState {
    pub fn of(outline: &Outline) -> Self {
        let items = || outline.lines.iter().flat_map(Line::items);
        let control = |item: &Item| {
            let is_on = item.states.iter().any(|state| state == "checked" || state == "selected");
            Some((item.reference.clone()?, (item.value.clone(), is_on)))
        };
        Self {
            document: outline.prefix.clone(),
            headings: items().filter(|item| item.role == "heading").map(|item| item.name.clone()).collect(),
            controls: items().filter_map(control).collect(),
        }
    }

    /// Whether `now` still shows the same thing. Messages and suggestions may have come and gone.
    pub fn still_holds(&self, now: &Self) -> bool {
        self.document == now.document
            && self.headings.iter().all(|heading| now.headings.contains(heading))
            && self.controls.iter().all(|(reference, then)| now.controls.get(reference).is_none_or(|now| now == then))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use reenact_protocol::outline::Piece;

    fn typed(path: &str, before: &str, after: &str) -> Change {
        Change::Field(Box::new(FieldChange {
            frame: FrameId::TOP,
            element: Element { path: path.into(), ..Element::default() },
            before: ControlState::Text(before.into()),
            after: ControlState::Text(after.into()),
        }))
    }

    fn plan(changes: impl IntoIterator<Item = Change>) -> Option<UndoPlan> {
        changes
            .into_iter()
            .try_fold(UndoPlan::default(), |plan, change| plan.with(change, Timestamp(1.0), Timestamp(2.0)))
    }

    #[test]
    fn one_step_that_cannot_be_reversed_rules_out_the_whole() {
        assert_eq!(plan([typed("//a", "1", "5"), Change::Irreversible]), None);
        assert_eq!(plan([typed("//a", "1", "5"), Change::Left("/cart".into())]), None);
        assert!(plan([Change::Nothing, typed("//a", "1", "1")]).unwrap().changes_nothing());
    }

    #[test]
    fn the_plan_leads_back_to_the_first_address_and_value() {
        let moves = [Change::Left("/first".into()), Change::Left("/second".into())];
        let plan = plan(moves.into_iter().chain([typed("//a", "1", "2"), typed("//a", "2", "3")])).unwrap();
        assert_eq!(plan.address.as_deref(), Some("/first"));
        assert_eq!(
            plan.fields.into_iter().map(Box::new).map(Change::Field).collect::<Vec<_>>(),
            [typed("//a", "1", "3")]
        );
    }

    #[test]
    fn another_document_heading_or_value_is_another_page() {
        let state = |prefix: &str, headings: &[&str], name: &str| {
            let heading = |name: &&str| Item { role: "heading".into(), name: (*name).into(), ..Item::default() };
            let field = Item { reference: Some("a1".into()), value: Some(name.into()), ..Item::default() };
            let pieces = headings.iter().map(heading).chain([field]).map(Piece::Item).collect();
            PageState::of(&Outline {
                prefix: prefix.into(),
                lines: vec![Line { depth: 0, pieces }],
                ..Outline::default()
            })
        };
        let left = state("a", &["Order 1"], "Ada");
        assert!(left.still_holds(&state("a", &["Order 1", "Saved"], "Ada")));
        for other in [state("b", &["Order 1"], "Ada"), state("a", &["Order 2"], "Ada"), state("a", &["Order 1"], "Ben")]
        {
            assert!(!left.still_holds(&other), "{other:?}");
        }
    }
}
