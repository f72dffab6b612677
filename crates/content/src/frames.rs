//! Ties a frame's content script to its `<iframe>` in the parent's. Chrome offers no call for that.

use crate::dom::events::{Listeners, next_frame};
use crate::dom::{self, Node, Page, element_at, viewport, window};
use crate::locate;
use js_sys::Reflect;
use reenact_chrome::field;
use reenact_chrome::global::sleep;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::point::Point;
use reenact_model::{Code, Error};
use reenact_protocol::page::{Reply, Slot};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

const TOKEN_PREFIX: &str = "reenact-frame:";

thread_local! {
    /// The window that each token came from.
    static TOKENS: RefCell<Vec<(String, JsValue)>> = const { RefCell::new(Vec::new()) };
    static LISTENER: RefCell<Option<Listeners>> = const { RefCell::new(None) };
}

/// Starts to take the tokens that frames in shadow roots post.
pub fn listen() {
    let listener = Listeners::new(true, |event| {
        let token = field(&event, "data").as_string();
        if let Some(token) = token.as_deref().and_then(|data| data.strip_prefix(TOKEN_PREFIX)) {
            event.stop_immediate_propagation();
            TOKENS.with_borrow_mut(|tokens| {
                tokens.drain(..tokens.len().saturating_sub(200));
                tokens.push((token.to_owned(), field(&event, "source")));
            });
        }
    });
    LISTENER.set(Some(listener.on_window(&["message"])));
}

pub fn forget() {
    LISTENER.take();
    TOKENS.take();
}

fn child_window(parent: &JsValue, index: u32) -> Option<JsValue> {
    Reflect::get_u32(parent, index).ok().filter(|child| !child.is_undefined())
}

pub fn is_framed() -> bool {
    field(&window(), "parent") != JsValue::from(window())
}

pub fn own_slot(token: String) -> Slot {
    let (own, parent) = (JsValue::from(window()), field(&window(), "parent"));
    match (0..).map_while(|index| child_window(&parent, index)).position(|child| child == own) {
        Some(index) => Slot::Index(index as u32),
        None => {
            _ = parent.unchecked_ref::<web_sys::Window>().post_message(&format!("{TOKEN_PREFIX}{token}").into(), "*");
            Slot::Token(token)
        }
    }
}

fn window_of(slot: &Slot) -> Option<JsValue> {
    match slot {
        Slot::Index(index) => child_window(&window(), *index),
        Slot::Token(token) => TOKENS
            .with_borrow(|tokens| tokens.iter().find(|(known, _)| known == token).map(|(_, source)| source.clone())),
    }
}

async fn element_of(slot: &Slot) -> Reply<Node> {
    // A token travels by another road than the request that names it.
    for _ in 0..20 {
        if let Some(child) = window_of(slot) {
            let hosts = |frame: &Node| field(frame, "contentWindow") == child;
            let in_document = dom::document().query("iframe, frame, object").find(hosts);
            let found = in_document.or_else(|| Page::new(true).query(None, "iframe, frame, object").find(hosts));
            return found.ok_or_else(gone);
        }
        sleep(10).await;
    }
    Err(gone())
}

fn gone() -> Error {
    Error::new(Code::ElementNotFound, "The frame is no longer in its page.")
}

pub async fn describe(slot: &Slot, ranking: &Ranking) -> Reply<Element> {
    let frame = element_of(slot).await?;
    Ok(locate::describe(&Page::around(&frame), &frame, ranking))
}

pub fn which(frame: &Node, slots: &[Slot]) -> Option<usize> {
    let content = field(frame, "contentWindow");
    slots.iter().position(|slot| window_of(slot).is_some_and(|child| child == content))
}

/// A point in a child frame as a point in this one. With `check`, it must be in view and not covered.
pub async fn project(slot: &Slot, inner: Point, check: bool) -> Reply<Point> {
    let frame = element_of(slot).await?;
    let place = || {
        let (rect, width) = (frame.rect(), field(&frame, "offsetWidth").as_f64().unwrap_or(0.0));
        // `offsetWidth` is rounded, so a ratio very near 1 is no transform.
        let scale = Some(rect.width / width).filter(|_| width > 0.0 && (rect.width - width).abs() > 1.0).unwrap_or(1.0);
        let inset =
            |side: &str| frame.pixels(&format!("border-{side}-width")) + frame.pixels(&format!("padding-{side}"));
        Point { x: rect.x + (inset("left") + inner.x) * scale, y: rect.y + (inset("top") + inner.y) * scale }
    };
    if !check {
        return Ok(place());
    }
    let reaches = |point: Point| viewport().contains(point) && element_at(point).as_ref() == Some(&frame);
    if !reaches(place()) {
        frame.scroll_point_into_view(place());
    }
    next_frame().await;
    let before = place();
    next_frame().await;
    let not_ready = |message: String| Err(Error::new(Code::ElementNotReady, message));
    match (place(), element_at(before)) {
        (point, _) if point != before => not_ready("Its frame is still moving.".into()),
        (point, _) if reaches(point) => Ok(point),
        (_, Some(cover)) => {
            not_ready(format!("Its frame is covered by {}.", locate::label(&Page::around(&cover), &cover)))
        }
        _ => not_ready("Its frame cannot be scrolled into view.".into()),
    }
}
