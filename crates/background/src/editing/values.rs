//! Keeps the values of one run out of the current test: what a variable stood for, and what the page made.

use super::editor;
use crate::state::App;
use reenact_model::advice::{self, Offer};
use reenact_model::edit::Edit;
use reenact_model::locator::Element;
use reenact_model::step::element_texts;
use reenact_model::variable::generalise::{self, Known};
use reenact_model::{Code, Error, variable};
use reenact_protocol::page::Picked;
use std::ops::Range;

/// The texts that the page may have for the current test's variables.
pub struct PageValues {
    pub known: Vec<Known>,
    format: u32,
}

impl PageValues {
    pub fn of(app: &App) -> Self {
        let known = app.current.iter().flat_map(|test| generalise::known_values(test, &app.seen.values)).collect();
        Self { known, format: app.current.as_ref().map_or(1, |test| test.details.format) }
    }

    /// Has what the person pointed at name the variables, not their values.
    pub fn generalise(&self, picked: &mut Picked) {
        for element in [&mut picked.element, &mut picked.holder, &mut picked.group] {
            let mut general = element.clone();
            element_texts(&mut general).into_iter().for_each(|(_, text)| *text = variable::escape(text));
            if self.known.iter().filter(|known| known.put_in_element(&mut general)).count() > 0 || self.format > 1 {
                *element = general;
            }
        }
    }

    pub fn fill_element(&self, element: &mut Element) {
        element_texts(element)
            .into_iter()
            .filter(|_| self.format > 1)
            .for_each(|(syntax, text)| *text = generalise::fill_known(text, syntax, &self.known));
    }
}

/// Has steps that have just been recorded use the variables whose values they met.
pub async fn generalise_recorded(app: &mut App, recorded: Range<usize>) -> Result<(), Error> {
    let (PageValues { known, format }, test) = (PageValues::of(app), app.test()?);
    let replacement = |(at, step): (usize, &reenact_model::Step)| {
        let mut general = step.clone();
        generalise::adopt(&mut general, &known, format);
        (recorded.contains(&at) && general != *step).then(|| Edit::Replace { at, step: Box::new(general) })
    };
    let edits: Vec<Edit> =
        test.steps.iter().enumerate().take(recorded.end).skip(recorded.start).filter_map(replacement).collect();
    // Steps of format 2 have ids.
    if edits.is_empty() && format < 2 { Ok(()) } else { editor::learn(app, Edit::Group { edits }).await }
}

/// The values that the page made, and that later steps rely on.
pub fn offers(app: &App) -> Vec<Offer> {
    let test = app.current.as_ref().filter(|_| app.recorder.is_none());
    let mut offers = test.map(|test| advice::offers(test, &app.seen.made)).unwrap_or_default();
    offers.retain(|offer| !app.seen.declined.contains(&offer.made.value));
    offers
}

pub async fn answer_offer(app: &mut App, value: String, accept: bool) -> Result<(), Error> {
    let gone = || Error::new(Code::InvalidRequest, "No step relies on that value any more.");
    let offer = offers(app).into_iter().find(|offer| offer.made.value == value).ok_or_else(gone)?;
    if accept {
        let mut made = app.seen.made.clone();
        editor::edit(app, Edit::store_made(app.test()?, &offer)?).await?;
        made.iter_mut().filter(|other| other.at >= offer.made.at).for_each(|later| later.at += 1);
        app.seen.made = made;
        app.seen.values.insert(offer.name, value);
    } else {
        app.seen.declined.push(value);
    }
    app.remember().await;
    Ok(())
}
