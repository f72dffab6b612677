//! What is done to the held control through the DOM, because the browser's own pickers take no trusted input.

use super::{guard, held, not_ready};
use crate::dom::events::next_frame;
use crate::dom::{Node, invoke, options, window};
use js_sys::Reflect;
use reenact_chrome::ChromeError;
use reenact_model::point::Point;
use reenact_model::step::OptionKey;
use reenact_model::text::normalize;
use reenact_model::{Code, Error};
use reenact_protocol::page::{self, Reply};
use wasm_bindgen::prelude::*;
use web_sys::{Event, EventInit};

pub(super) fn refused(thrown: JsValue) -> Error {
    Error::new(Code::Browser, format!("The browser refused: {}", ChromeError::from(thrown)))
}

pub(super) fn set(element: &Node, property: &str, value: &JsValue) -> Reply<()> {
    Reflect::set(element, &property.into(), value).map(drop).map_err(refused)
}

pub(super) fn announce_change(element: &Node) -> Reply<()> {
    for kind in ["input", "change"] {
        let init = EventInit::new();
        init.set_bubbles(true);
        init.set_composed(kind == "input");
        element.dispatch(&Event::new_with_event_init_dict(kind, &init).map_err(refused)?);
    }
    Ok(())
}

/// Returns whether the field holds anything.
pub fn focus(replace: bool) -> Reply<bool> {
    if guard::landed() == page::Landing::Blocked {
        return Err(page::press_blocked());
    }
    let element = held()?;
    super::taken::note(&element);
    super::untrusted::listen_for_key();
    let had_focus = element.has_focus();
    if !had_focus {
        element.focus();
    }
    let typable = element.is_text_field() || element.is_editable();
    // Keys must not go to whatever else has the focus.
    if !element.has_focus() && (typable || element.matches("a[href], button, select, input")) {
        return Err(not_ready("It does not take the focus.".into()));
    }
    if element.is_text_field() {
        if replace && element.flag("readOnly") {
            return Err(not_ready("It is read-only.".into()));
        }
        if replace {
            invoke(&element, "select", &[]);
        }
        return Ok(!element.value().is_empty());
    }
    if let Some(selection) = window().get_selection().ok().flatten().filter(|_| typable && (replace || !had_focus)) {
        selection.select_all_children(element.unchecked_ref()).map_err(refused)?;
        if !replace {
            selection.collapse_to_end().map_err(refused)?;
        }
    }
    Ok(typable && !normalize(&element.inner_text()).is_empty())
}

pub fn set_value(value: &str) -> Reply<()> {
    let element = held()?;
    element.focus();
    let before = element.value();
    set(&element, "value", &value.into())?;
    if !element.value().eq_ignore_ascii_case(value) {
        set(&element, "value", &before.into())?;
        return Err(Error::new(
            Code::InvalidTest,
            format!("This {} input does not take that value.", element.input_type()),
        ));
    }
    super::taken::note_choice(&element);
    announce_change(&element)
}

/// Returns whether the page has taken the paste for itself.
pub fn paste(text: &str) -> Reply<bool> {
    let clipboard = web_sys::DataTransfer::new().map_err(refused)?;
    clipboard.set_data("text/plain", text).map_err(refused)?;
    let init = options(&[
        ("clipboardData", clipboard.into()),
        ("bubbles", true.into()),
        ("cancelable", true.into()),
        ("composed", true.into()),
    ]);
    let class = reenact_chrome::field(&window(), "ClipboardEvent");
    let event: Event =
        Reflect::construct(class.unchecked_ref::<js_sys::Function>(), &js_sys::Array::of2(&"paste".into(), &init))
            .map_err(refused)?
            .unchecked_into();
    let element = held()?;
    element.dispatch(&event);
    // Otherwise the text is inserted at the focus, which must not be anywhere else.
    let takes_text = (element.is_text_field() || element.is_editable()) && element.has_focus();
    if !takes_text && !event.default_prevented() {
        return Err(Error::new(Code::NoEffect, "The page did not take the paste."));
    }
    Ok(event.default_prevented())
}

pub fn select(choices: &[String], by: Option<OptionKey>, group: Option<String>) -> Reply<()> {
    let element = held()?;
    if element.tag() != "select" || (choices.len() > 1 && !element.flag("multiple")) {
        return Err(Error::new(Code::InvalidTest, "It is not a list that takes this choice."));
    }
    let mut options = element.labelled_options();
    options.retain(|(option, _)| group.is_none() || option.option_group() == group);
    let find = |choice: &String| {
        let by_label = options.iter().find(|(_, label)| label == choice && by != Some(OptionKey::Value));
        let by_value = || options.iter().find(|(option, _)| option.value() == *choice && by != Some(OptionKey::Label));
        match by_label.or_else(by_value) {
            Some((option, _)) if option.matches(":disabled") => {
                Err(not_ready(format!("The option \"{choice}\" is disabled.")))
            }
            Some((option, _)) => Ok(option.clone()),
            None => {
                let offered: Vec<&str> = options.iter().take(10).map(|(_, label)| label.as_str()).collect();
                Err(not_ready(format!("It has no option \"{choice}\". It offers: {}.", offered.join(", "))))
            }
        }
    };
    let chosen = choices.iter().map(find).collect::<Reply<Vec<_>>>()?;
    element.focus();
    set(&element, "selectedIndex", &(-1).into())?;
    chosen.iter().try_for_each(|option| set(option, "selected", &true.into()))?;
    super::taken::note_choice(&element);
    announce_change(&element)
}

pub fn is_checked() -> Reply<Option<bool>> {
    let Ok(element) = held() else { return Ok(None) };
    element.checked().map(Some).ok_or_else(|| Error::new(Code::InvalidTest, "It is not a checkbox or radio button."))
}

/// Returns the position that was reached.
pub async fn scroll(use_held: bool, wanted: Point) -> Reply<Point> {
    let scroller =
        if use_held { held()? } else { Node::page_scroller().ok_or_else(|| not_ready("The page is empty.".into()))? };
    scroller.scroll_to(wanted);
    let reached = scroller.scroll_position();
    // The page hears of a scroll only with the next frame.
    next_frame().await;
    Ok(reached)
}
