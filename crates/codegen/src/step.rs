//! What translators need to know about a single step, in any framework.

use reenact_model::effect::FactKind;
use reenact_model::locator::{Element, Fingerprint, Shadow};
use reenact_model::point::Point;
use reenact_model::step::{Argument, Drag, OptionKey, Typing};
use reenact_model::{Action, Step};

/// The kinds of assertion that `lowering` has replaced with `Unsupported`, and what a script would say of one.
macro_rules! playwright_only {
    () => {
        AssertionType::Attribute
            | AssertionType::Variable
            | AssertionType::Download
            | AssertionType::Outline
            | AssertionType::Screenshot
    };
}
pub(crate) use playwright_only;
pub const PLAYWRIGHT_ONLY: &str = "Only the Playwright exports can do this.";

const SAME_OPTION_TEXT: &str = "it cannot tell this option from another with the same text";

/// The elements that a step names: its own, where it drops something, and those that it hands to a keyword.
pub fn own_elements(step: &Step) -> Vec<Element> {
    let others = match &step.action {
        Action::Drag(drag) => drag.to.iter().cloned().collect(),
        Action::Keyword(call) => {
            let element = |argument: &Argument| match argument {
                Argument::Element(element) => Some(element.clone()),
                Argument::Text(_) => None,
            };
            call.arguments.iter().filter_map(element).collect()
        }
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Upload { .. }
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Wait { .. }
        | Action::Assert(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => Vec::new(),
    };
    step.element().into_iter().chain(others).collect()
}

/// The step's own elements, and the frames that they are in.
pub fn elements(step: &Step) -> Vec<Element> {
    own_elements(step).into_iter().flat_map(|element| [element.target.frames.clone(), vec![element]].concat()).collect()
}

/// Whether a step needs an element, or a frame, that is in a closed shadow root.
pub fn in_closed_root(step: &Step) -> bool {
    elements(step).iter().any(|element| element.target.shadow == Some(Shadow::Closed))
}

/// The element that a step acts on. A test file may give one to a step that has no use for it.
pub fn subject(step: &Step) -> Option<Element> {
    let is_used = match &step.action {
        Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Upload { .. }
        | Action::Wait { .. } => true,
        Action::Assert(assertion) => assertion.kind.needs_element(),
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => false,
    };
    step.element().filter(|_| is_used)
}

/// Whether the action's element, if it has one, must be visible first. A file input is often hidden.
pub fn needs_visible_element(action: &Action) -> bool {
    match action {
        Action::Upload { .. } | Action::Wait { .. } | Action::Assert(_) => false,
        Action::Navigate
        | Action::Back
        | Action::Forward
        | Action::Reload
        | Action::Click(_)
        | Action::Input { .. }
        | Action::Select { .. }
        | Action::Check { .. }
        | Action::Press { .. }
        | Action::Hover
        | Action::Scroll { .. }
        | Action::Wheel { .. }
        | Action::Drag(_)
        | Action::Dialog { .. }
        | Action::Tab { .. }
        | Action::Keyword(_)
        | Action::Unsupported { .. }
        | reenact_model::logic_actions!() => true,
    }
}

/// Why a step is beyond the exports that have only plain clicks, keys and choices, if it is.
pub fn beyond_plain_input(step: &Step) -> Option<&'static str> {
    match &step.action {
        action if action.hold_ms() > 0 => Some("only the Playwright exports hold a button down"),
        action if action.stays() => Some("only the Playwright exports stay on a page that asks whether to leave"),
        Action::Drag(drag) if !drag.modifiers.is_empty() => Some("only the Playwright exports hold a key in a drag"),
        Action::Input { typing: Typing::Paste, .. } => Some("only the Playwright exports paste"),
        Action::Select { group: Some(_), .. } => Some(SAME_OPTION_TEXT),
        _ => None,
    }
}

/// For a framework that may take a label for another option's value.
pub fn needs_label_first(step: &Step) -> Option<&'static str> {
    matches!(step.action, Action::Select { by: Some(OptionKey::Label), .. }).then_some(SAME_OPTION_TEXT)
}

/// Whether the step chooses options by their values alone.
pub fn chooses_by_value(step: &Step) -> bool {
    matches!(step.action, Action::Select { by: Some(OptionKey::Value), .. })
}

pub fn fingerprint(step: &Step) -> Option<&Fingerprint> {
    step.target.as_ref()?.fingerprint.as_deref()
}

/// Whether the step's field is set to a value, not typed into.
pub fn takes_value(step: &Step) -> bool {
    fingerprint(step).is_some_and(|print| reenact_model::locator::fingerprint::takes_value(&print.input_type))
}

/// Whether the browser itself loads the next page, and so at once. A script may load one at any time, and a request
/// before the load may be that of a script which sends the form or follows the link in the browser's place.
fn loads_at_once(step: &Step) -> bool {
    let mut before_load = step.effect.iter().flatten().take_while(|fact| !matches!(fact.kind, FactKind::Loads { .. }));
    let is_link_or_form = fingerprint(step)
        .is_none_or(|print| print.role == "link" || print.place.split(' ').any(|place| place == "form"));
    is_link_or_form && !before_load.any(|fact| matches!(fact.kind, FactKind::Request { .. }))
}

/// Playwright waits for the page that a link or form loads if the next step has an element to wait for.
/// A script may load its page at any time, and the old one could have an element of the same name.
pub fn leaves_load_to_next(step: &Step, next: Option<&Step>) -> bool {
    let waits =
        |next: &Step| next.element().is_some() && !next.options.optional && !matches!(next.action, Action::Store(_));
    loads_at_once(step) && next.is_some_and(waits)
}

/// A drag's pointer moves, each relative to the one before. The last move onto a drop target is not among them.
pub fn drag_moves(drag: &Drag) -> Vec<Point> {
    // Pages take a drag to begin with a small move.
    let nudge = drag.via.is_empty().then_some(Point { x: 6.0, y: 6.0 });
    let stops = nudge.into_iter().chain(drag.via.iter().copied()).chain(drag.to_offset.filter(|_| drag.to.is_none()));
    let mut at = Point::default();
    stops.map(|stop| stop.rounded().minus(std::mem::replace(&mut at, stop.rounded()))).collect()
}
