//! Where the person is in the list of steps, and what can be done to the steps there.

use super::assertions::Subject;
use leptos::prelude::*;
use reenact_api::reply::{Edited, State};
use reenact_api::request::{self, Request};
use reenact_model::Step;
use reenact_model::edit::{Edit, Selection};
use reenact_model::place::Place;
use reenact_model::text::{count, lower_first};
use reenact_widgets::backend::{Backend, backend};
use reenact_widgets::steps::SoughtStep;
use std::collections::BTreeSet;

/// Some steps of one list.
#[derive(Clone, PartialEq)]
pub struct Selected {
    /// The step from which Shift extends.
    anchor: Place,
    indexes: BTreeSet<usize>,
}

impl Selected {
    pub fn only(place: Place) -> Self {
        Self { indexes: [place.at()].into(), anchor: place }
    }

    fn is_in_list(&self, place: &Place) -> bool {
        self.anchor.sibling(place.at()) == *place
    }

    pub fn has(&self, place: &Place) -> bool {
        self.is_in_list(place) && self.indexes.contains(&place.at())
    }

    pub fn places(&self) -> Vec<Place> {
        self.indexes.iter().map(|at| self.anchor.sibling(*at)).collect()
    }

    /// `None` unless they follow each other.
    pub fn as_range(&self) -> Option<Selection> {
        let (first, last) = self.indexes.first().zip(self.indexes.last())?;
        let count = last - first + 1;
        (count == self.indexes.len()).then(|| Selection { first: self.anchor.sibling(*first), count })
    }

    pub fn in_words(&self) -> String {
        match self.places().as_slice() {
            [only] => lower_first(&only.to_string()),
            all => count(all.len(), "step"),
        }
    }
}

/// A form that opens above the tools.
#[derive(Clone)]
pub enum Pane {
    Assertion(Box<Subject>),
    Keywords,
    NewFlow(Selection),
}

#[derive(Clone, Copy)]
pub struct Editing {
    backend: Backend,
    /// The step whose editor is open.
    pub open: RwSignal<Option<Place>>,
    /// The end of a list that the person has chosen for new steps.
    pub end: RwSignal<Option<Place>>,
    pub selected: RwSignal<Option<Selected>>,
    pub pane: RwSignal<Option<Pane>>,
    /// Where a new step goes.
    pub insert_at: Memo<Place>,
    sought: SoughtStep,
}

impl Editing {
    pub fn new() -> Self {
        let backend = backend();
        let (open, end, selected) =
            (RwSignal::new(None::<Place>), RwSignal::new(None), RwSignal::new(None::<Selected>));
        let (steps, cursor) = (backend.current(|current| current.steps), backend.current(|current| current.cursor));
        // After the selected or the open step; else where the person said; else where the recording is; else at the end.
        let insert_at = Memo::new(move |_| {
            let last = steps.get().unwrap_or(0);
            let before = selected.get().and_then(|selected| selected.places().pop()).or(open.get());
            let chosen = before.map(|place| place.sibling(place.at() + 1)).or(end.get());
            let place = chosen.unwrap_or_else(|| Place::step(cursor.get().flatten().unwrap_or(last)));
            place.in_steps().map_or(place.clone(), |at| Place::step(at.min(last)))
        });
        let editing =
            Self { backend, open, end, selected, pane: RwSignal::new(None), insert_at, sought: expect_context() };
        let id = backend.current(|current| current.details.id.clone());
        Effect::new(move || {
            // A memo that is only tracked is never computed, and so never changes.
            id.with(|_| ());
            editing.show(None);
            editing.pane.set(None);
        });
        // The steps would no longer be those that were clicked.
        Effect::new(move || steps.with(|_| editing.deselect()));
        editing
    }

    pub fn is_locked(self) -> bool {
        self.backend.state.get() == State::Replaying
    }

    pub fn deselect(self) {
        self.selected.set(None);
        if matches!(self.pane.get_untracked(), Some(Pane::NewFlow(_))) {
            self.pane.set(None);
        }
    }

    /// Opens a step's editor, or closes the one that is open.
    pub fn show(self, place: Option<Place>) {
        self.deselect();
        self.end.set(None);
        self.open.set(place);
    }

    /// Adds a step to the selection or takes it out. With `extends`, selects all from the anchor to it.
    pub fn select(self, place: Place, extends: bool) {
        let before = self.selected.get_untracked().or(self.open.get_untracked().map(Selected::only));
        let was_open = self.open.get_untracked().as_ref() == Some(&place);
        self.show(None);
        let mut selected = match before.filter(|before| before.is_in_list(&place) && !was_open) {
            Some(selected) => selected,
            None => return self.selected.set(Some(Selected::only(place))),
        };
        let (from, to) = (selected.anchor.at(), place.at());
        if extends {
            selected.indexes = (from.min(to)..=from.max(to)).collect();
        } else if !selected.indexes.remove(&to) {
            selected.indexes.insert(to);
            selected.anchor = place;
        }
        self.selected.set(Some(selected).filter(|selected| !selected.indexes.is_empty()));
    }

    /// `then` gets the new step's place, once the test has taken it.
    pub fn insert(self, step: Step, then: impl FnOnce(Place) + 'static) {
        let place = self.insert_at.get_untracked();
        let edit = Edit::Insert { at: place.at(), step: Box::new(step) };
        self.backend.request(request::Edit { edit, within: Some(place.clone()) }, move |_| then(place));
    }

    pub fn insert_and_open(self, step: Step) {
        self.insert(step, move |place| self.show(Some(place)));
    }

    pub fn delete(self, steps: &Selected) {
        let edits = steps.indexes.iter().rev().map(|at| Edit::Delete { at: *at }).collect();
        let request = request::Edit { edit: Edit::Group { edits }, within: Some(steps.anchor.clone()) };
        let said = format!("Deleted {}.", steps.in_words());
        self.backend.request(request, move |Edited { edit, .. }| {
            self.show(None);
            self.backend.say(said, Some(request::Undo { edit: Some(edit) }.into()));
        });
    }

    pub fn copy(self, steps: &Selected) {
        let said = format!("Copied {}. Paste with Ctrl+V, here or in another test.", steps.in_words());
        self.backend.request(request::CopySteps { places: steps.places() }, move |_| self.backend.say(said, None));
    }

    pub fn cut(self, steps: Selected) {
        self.backend.request(request::CopySteps { places: steps.places() }, move |_| self.delete(&steps));
    }

    pub fn paste(self, at: Place) {
        self.backend.request(request::PasteSteps { at: at.clone() }, move |_| {
            self.show(None);
            self.sought.0.set(Some(at));
        });
    }

    /// After either, the selected places may be other steps.
    pub fn undo_or_redo(self, request: impl Into<Request>) {
        self.deselect();
        self.backend.send(request);
    }
}
