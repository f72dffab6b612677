//! Edits that take a test from format 1 to format 2, and back.

use super::Edit;
use crate::{Error, Step, Test, variable};

/// Whether a step means something of format 2 that the one before it did not. An old `{{$uuid}}` is text.
fn brings_format_2(test: &Test, step: &Step, old: Option<&Step>) -> bool {
    let later_names = |step: &Step| {
        let built_in = step.names_in_values().into_iter().filter(|name| !variable::is_name(name));
        let declared = step.names_in_page_texts().into_iter().filter(|name| test.details.variables.contains_key(name));
        built_in.chain(declared).collect::<Vec<_>>()
    };
    let had = old.map(later_names).unwrap_or_default();
    step.has_format_2_fields() || later_names(step).iter().any(|name| !had.contains(name))
}

impl Edit {
    fn brings_format_2(&self, test: &Test) -> bool {
        match self {
            Self::Insert { step, .. } => brings_format_2(test, step, None),
            Self::Replace { at, step } => brings_format_2(test, step, test.steps.get(*at)),
            Self::Details { details } => {
                details.format > 1 || (details.has_builtin_default() && !test.details.has_builtin_default())
            }
            Self::Delete { .. } | Self::Move { .. } => false,
            Self::Group { edits } => edits.iter().any(|edit| edit.brings_format_2(test)),
        }
    }

    /// As `apply`, and leaves the test in the lowest format that can hold it.
    pub fn apply_in_lowest_format(self, test: &mut Test) -> Result<Self, Error> {
        let before = (test.details.format < 2 && self.brings_format_2(test)).then(|| test.clone());
        if before.is_some() {
            test.raise();
        }
        let inverse = self.apply(test);
        match (&inverse, before) {
            (Err(_), Some(before)) => *test = before,
            (Err(_), None) => {}
            (Ok(_), _) => test.settle_format(),
        }
        inverse
    }

    /// The edit that does to a test what `rework` does to it in format 2.
    pub fn reworked(test: &Test, rework: impl FnOnce(&mut Test) -> Result<(), Error>) -> Result<Self, Error> {
        let raised = test.in_format_2();
        let mut new = raised.clone().into_owned();
        rework(&mut new)?;
        new.check()?;
        new.placed_steps().iter().try_for_each(|(_, step)| crate::test::check_nesting(step))?;
        let raise = (test.details.format < 2).then(|| Self::Details { details: Box::new(raised.details.clone()) });
        Ok(Self::Group { edits: raise.into_iter().chain([Self::between(&raised, new)]).collect() })
    }
}
