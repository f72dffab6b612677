//! Lets the person point at an element. Unlike recording, this keeps the click from the page.

use crate::dom::events::{Listeners, point_of};
use crate::dom::{Node, Page, element_at, invoke, window};
use crate::{highlight, locate, secrets};
use js_sys::{Function, Promise};
use reenact_chrome::field;
use reenact_model::locator::strategy::Ranking;
use reenact_model::secret::SecretKind;
use reenact_model::text::normalize;
use reenact_protocol::page::{Picked, Reply};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

const EVENTS: [&str; 9] =
    ["pointermove", "pointerdown", "pointerup", "mousedown", "mouseup", "click", "dblclick", "contextmenu", "keydown"];

thread_local!(static FINISH: RefCell<Option<Function>> = const { RefCell::new(None) });

pub fn is_active() -> bool {
    FINISH.with_borrow(Option::is_some)
}

fn finish(result: &JsValue) {
    if let Some(finish) = FINISH.with_borrow(Clone::clone) {
        _ = finish.call1(&JsValue::UNDEFINED, result);
    }
}

pub fn cancel() -> Reply<()> {
    finish(&JsValue::NULL);
    Ok(())
}

/// The element with the selected text, as after a search in the page; else the one with the focus.
fn chosen_by_keys() -> Option<Node> {
    let selection = window().get_selection().ok().flatten().filter(|selection| !selection.is_collapsed());
    let selected =
        selection.and_then(|selection| Node::of(selection.anchor_node()?.into())?.lineage().find(Node::is_element));
    selected.or_else(Node::focused).filter(|element| !element.is_page()).map(|element| element.operated())
}

pub async fn pick(ranking: &Ranking) -> Option<Picked> {
    finish(&JsValue::NULL);
    crate::frames::listen();
    let mut own = None;
    let chosen = JsFuture::from(Promise::new(&mut |resolve, _| FINISH.set(Some(own.insert(resolve).clone()))));
    let listeners = Listeners::new(false, |event| {
        let pointed = || element_at(point_of(&event)).map(|element| element.operated());
        match event.type_().as_str() {
            _ if !event.is_trusted() => return,
            // The page may need the pointer to show what is to be picked.
            "pointermove" => return pointed().iter().for_each(|element| highlight::flash(element, 3000, false)),
            "keydown" if field(&event, "key") == "Enter" => {
                finish(&chosen_by_keys().map(JsValue::from).unwrap_or_default())
            }
            "keydown" if field(&event, "key") != "Escape" => return,
            "keydown" => finish(&JsValue::NULL),
            "pointerup" => finish(&pointed().map(JsValue::from).unwrap_or_default()),
            _ => {}
        }
        event.prevent_default();
        event.stop_immediate_propagation();
    })
    .on_window(&EVENTS);
    let element = chosen.await.ok().and_then(Node::of);
    highlight::clear();
    let picked = element.map(|element| facts(&element, ranking));
    // The click that follows the release must not reach the page either.
    reenact_chrome::global::sleep(50).await;
    drop(listeners);
    FINISH.with_borrow_mut(|finish| finish.take_if(|finish| Some(&*finish) == own.as_ref()));
    picked
}

/// Without `value`, which may be a secret.
fn attributes(element: &Node) -> Vec<(String, String)> {
    let names: Vec<String> = crate::wire::read(invoke(element, "getAttributeNames", &[])).unwrap_or_default();
    let with_value = |name: String| Some((name.clone(), element.attribute(&name).filter(|value| value.len() <= 1000)?));
    names.into_iter().filter(|name| name != "value").take(40).filter_map(with_value).collect()
}

pub fn facts(element: &Node, ranking: &Ranking) -> Picked {
    let page = Page::around(element);
    let described = locate::describe(&page, element, ranking);
    let group = locate::group(&page, element);
    let is_secret = |value: &String| secrets::kind(&page, element).or(SecretKind::of_value(value)).is_some();
    Picked {
        holder: locate::describe_holder(&page, element, ranking),
        element: described,
        count: locate::matches(&page, &group).map_or(0, |members| members.len() as u32),
        group,
        text: normalize(&element.inner_text()).chars().take(1000).collect(),
        value: (element.is_field() && !element.is_toggle()).then(|| element.value()).filter(|value| !is_secret(value)),
        checked: element.checked(),
        enabled: element.is_enabled(),
        attributes: attributes(element),
        ..Picked::default()
    }
}
