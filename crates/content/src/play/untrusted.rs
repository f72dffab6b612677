//! Clicks, typing and keys by DOM events, for a tab that Chrome will not let the debugger into.

use super::{guard, held, not_ready};
use crate::dom::events::Listeners;
use crate::dom::{Node, Page, document, invoke, options};
use reenact_chrome::field;
use reenact_model::key::Chord;
use reenact_model::{Code, Error};
use reenact_protocol::page::Reply;
use std::cell::{Cell, RefCell};
use wasm_bindgen::prelude::*;
use web_sys::Event;

const SUBMITS: &str = "button:not([type=button i], [type=reset i]), input:is([type=submit i], [type=image i])";
const BUTTONS: &str = "button, summary, input:is([type=button i], [type=submit i], [type=reset i], [type=image i])";
const TAB_STOPS: &str =
    ":is(a[href], button, input, select, textarea, summary, [tabindex]):not(:disabled, [tabindex^='-'])";

thread_local! {
    static KEY_LISTENER: RefCell<Option<Listeners>> = const { RefCell::new(None) };
    static HAS_HEARD_KEY: Cell<bool> = const { Cell::new(false) };
    static HAS_HEARD_RELEASE: Cell<bool> = const { Cell::new(false) };
}

/// When the debugger is thrown out in the middle of a key, only the page knows whether that key came.
pub fn listen_for_key() {
    HAS_HEARD_KEY.set(false);
    HAS_HEARD_RELEASE.set(false);
    let hear = |event: Event| match event.type_().as_str() {
        _ if !event.is_trusted() => {}
        "keydown" => HAS_HEARD_KEY.set(true),
        _ => HAS_HEARD_RELEASE.set(HAS_HEARD_KEY.get()),
    };
    KEY_LISTENER.with_borrow_mut(|own| {
        _ = own.get_or_insert_with(|| Listeners::new(true, hear).on_window(&["keydown", "keyup"]))
    });
}

pub fn forget() {
    KEY_LISTENER.take();
    HAS_HEARD_RELEASE.set(false);
    HAS_HEARD_KEY.set(false);
}

/// Returns whether the page has let the event have its usual effect.
fn dispatch(element: &Node, class: &str, kind: &str, fields: &[(&str, JsValue)]) -> bool {
    let flags = ["bubbles", "cancelable", "composed"].map(|flag| (flag, JsValue::TRUE));
    let arguments = js_sys::Array::of2(&kind.into(), &options(&[flags.as_slice(), fields].concat()));
    let made =
        js_sys::Reflect::construct(field(&js_sys::global(), class).unchecked_ref::<js_sys::Function>(), &arguments);
    made.map(Event::unchecked_from_js).is_ok_and(|event| {
        element.dispatch(&event);
        !event.default_prevented()
    })
}

fn point_at(element: &Node, kinds: &[&str]) {
    let centre = element.rect().centre();
    let fields = [("isPrimary", JsValue::TRUE), ("clientX", centre.x.into()), ("clientY", centre.y.into())];
    kinds.iter().for_each(|kind| _ = dispatch(element, "PointerEvent", kind, &fields));
}

fn edit(command: &str, text: &str) -> bool {
    invoke(&document(), "execCommand", &[command.into(), false.into(), text.into()]).is_truthy()
}

/// Types `text` over the held field's selection, or without any clicks the held element.
pub fn simulate(text: Option<&str>) -> Reply<()> {
    let element = held()?;
    if let Some(text) = text {
        let is_taken = element.has_focus() && edit(if text.is_empty() { "delete" } else { "insertText" }, text);
        return if is_taken { Ok(()) } else { Err(not_ready("It did not take the text.".into())) };
    }
    element.focus();
    point_at(&element, &guard::CLICK);
    Ok(())
}

pub fn finish_click() -> Reply<bool> {
    let Some(rest) = guard::rest_of_click() else { return Ok(false) };
    held().iter().for_each(|element| point_at(element, rest));
    Ok(true)
}

/// As Enter in a field does: by the form's first submit button, or without one if this is its only field.
fn submit(input: &Node) {
    // Some pages read a field only then.
    if input.is_text_field() && input.value() != input.text_property("defaultValue") {
        dispatch(input, "Event", "change", &[]);
    }
    let Some(form) = input.node_property("form") else { return };
    let is_its = |control: &Node| control.node_property("form").as_ref() == Some(&form);
    match form.root().query(SUBMITS).find(is_its) {
        Some(button) => _ = invoke(&button, "click", &[]),
        None if form.query("input").filter(Node::is_text_field).count() <= 1 => _ = invoke(&form, "requestSubmit", &[]),
        None => {}
    }
}

fn focus_next(element: &Node) {
    let page = Page::new(false);
    let stops: Vec<Node> = page.query(None, TAB_STOPS).filter(Node::is_visible).collect();
    let next = stops.iter().position(|stop| stop == element).map_or(0, |at| at + 1);
    stops.get(next).into_iter().for_each(Node::focus);
}

/// Does what the browser would after the key's events. Other keys than these have effects that no script can bring about.
pub fn press(chord: &str, unless_heard: bool) -> Reply<()> {
    let known = |chord: &Chord| {
        chord.modifiers.is_empty() && ["Enter", "Tab", "Escape", "Backspace"].contains(&chord.key.name())
    };
    let key = Chord::parse(chord)
        .ok()
        .filter(known)
        .ok_or_else(|| Error::new(Code::Unsupported, "It takes a real key."))?
        .key;
    let element = Node::focused().ok_or_else(|| not_ready("The page is empty.".into()))?;
    let number = JsValue::from(key.number);
    let fields = [
        ("key", key.name().into()),
        ("code", key.code.as_str().into()),
        ("keyCode", number.clone()),
        ("which", number),
    ];
    let send = |kind| dispatch(&element, "KeyboardEvent", kind, &fields);
    if !(unless_heard && HAS_HEARD_KEY.get()) && send("keydown") && (key.text.is_none() || send("keypress")) {
        match key.name() {
            "Enter" if element.matches(BUTTONS) || element.matches("a[href]") => _ = invoke(&element, "click", &[]),
            "Enter" if element.tag() == "input" => submit(&element),
            "Enter" => _ = edit(if element.is_editable() { "insertParagraph" } else { "insertLineBreak" }, ""),
            "Tab" => focus_next(&element),
            "Backspace" => _ = edit("delete", ""),
            _ => element.closest("dialog:modal").iter().for_each(|dialog| _ = invoke(dialog, "requestClose", &[])),
        }
    }
    if !(unless_heard && HAS_HEARD_RELEASE.get()) {
        send("keyup");
    }
    Ok(())
}
