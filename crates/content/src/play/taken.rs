//! Whether a field has taken what was typed or chosen. A page may ignore keys, drop some, or put its own value back.

use super::held;
use crate::dom::events::next_change;
use crate::dom::{Node, Page, document};
use crate::secrets;
use js_sys::JsString;
use reenact_chrome::global::now;
use reenact_model::text::shorten;
use reenact_model::{Code, Error};
use reenact_protocol::page::Reply;
use std::cell::RefCell;

/// How long a page has to draw the value that it has accepted.
const DRAW_MS: f64 = 300.0;

thread_local! {
    static BEFORE: RefCell<String> = const { RefCell::new(String::new()) };
    /// What a list or a picker was set to. `None` after typing.
    static CHOSEN: RefCell<Option<String>> = const { RefCell::new(None) };
    /// The page's text then. It stays a JavaScript string, since it is seldom read.
    static PAGE_BEFORE: RefCell<Option<JsString>> = const { RefCell::new(None) };
}

fn page_text() -> Option<JsString> {
    document().query("body").next().map(|body| body.raw_text())
}

fn content(field: &Node) -> String {
    if field.tag() == "select" {
        let chosen = field.labelled_options().into_iter().filter(|(option, _)| option.flag("selected"));
        return chosen.map(|(_, label)| label).collect::<Vec<_>>().join(", ");
    }
    if field.is_field() { field.value() } else { field.inner_text() }
}

/// Notes what a field holds before it is typed into.
pub fn note(field: &Node) {
    BEFORE.set(if field.is_text_field() || field.is_editable() { content(field) } else { String::new() });
    PAGE_BEFORE.set(page_text());
    CHOSEN.take();
}

/// Notes what a list or a picker has been set to, before the page hears of it.
pub fn note_choice(control: &Node) {
    BEFORE.take();
    PAGE_BEFORE.set(page_text());
    CHOSEN.set(Some(content(control)));
}

/// A list of actions does what was chosen, and goes back to its first option.
fn has_acted_as_menu(control: &Node) -> bool {
    let is_on_first = control.labelled_options().first().is_some_and(|(option, _)| option.flag("selected"));
    is_on_first && PAGE_BEFORE.with_borrow(|before| *before != page_text())
}

/// A mask adds, drops and changes everything else.
fn letters_and_digits(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the page shows a text that it did not before, or shows it once more.
fn has_come_to_show(typed: &str) -> bool {
    let times =
        |text: Option<JsString>| letters_and_digits(&text.map(String::from).unwrap_or_default()).matches(typed).count();
    let before = times(PAGE_BEFORE.with_borrow(Clone::clone));
    (before == 0 || times(page_text()) > before)
        && letters_and_digits(&crate::outline::texts().concat()).contains(typed)
}

/// As when a field for digits makes 15 of 1.5, or 5 of -5.
fn has_dropped_sign_or_point(text: &str, held: &str) -> bool {
    let numbers = text.parse::<f64>().ok().zip(held.parse::<f64>().ok());
    text.contains(['.', '-']) && numbers.is_some_and(|(typed, held)| typed != held)
}

fn has_taken(field: &Node, text: &str) -> bool {
    if let Some(chosen) = CHOSEN.with_borrow(Clone::clone) {
        return content(field) == chosen || (field.tag() == "select" && has_acted_as_menu(field));
    }
    let (now, typed) = (content(field), letters_and_digits(text));
    let held = letters_and_digits(&now);
    if held == typed && has_dropped_sign_or_point(text, &now) {
        return false;
    }
    // A field of tags, or a terminal, shows the text elsewhere.
    let has_passed_it_on = || now.is_empty() && !typed.is_empty() && has_come_to_show(&typed);
    if BEFORE.with_borrow(|before| *before == now) {
        return now == text || (held == typed && (!typed.is_empty() || text.is_empty())) || has_passed_it_on();
    }
    let mut rest = held.chars();
    // A row of boxes for a code moves the focus on with each digit.
    typed.chars().all(|wanted| rest.any(|found| found == wanted)) || !field.has_focus() || has_passed_it_on()
}

pub async fn check(text: &str) -> Reply<()> {
    let deadline = now() + DRAW_MS;
    // The page may draw another field in its place.
    while let Some(field) = held().ok().filter(|field| !has_taken(field, text)) {
        if now() > deadline {
            let still = if BEFORE.take() == content(&field) { "still " } else { "" };
            let what = if CHOSEN.take().is_some() { "keep the choice" } else { "take it all" };
            let message = match secrets::kind(&Page::around(&field), &field) {
                Some(_) => format!("The page did not {what}. The field {still}holds something else."),
                None => {
                    format!("The page did not {what}. The field {still}holds \"{}\".", shorten(&content(&field), 200))
                }
            };
            return Err(Error::new(Code::NoEffect, message));
        }
        next_change(30).await;
    }
    BEFORE.take();
    PAGE_BEFORE.take();
    Ok(())
}
