//! The element that was found last, which the requests after that are about.

use crate::dom::Node;
use reenact_model::{Code, Error};
use reenact_protocol::page::Reply;
use std::cell::RefCell;

thread_local!(static HELD: RefCell<Option<Node>> = const { RefCell::new(None) });

pub fn held() -> Reply<Node> {
    let element = HELD.with_borrow(Clone::clone).filter(Node::is_connected);
    element.ok_or_else(|| Error::new(Code::ElementNotReady, "It left the page."))
}

pub fn hold(element: Node) {
    HELD.set(Some(element));
}

pub fn release() {
    HELD.take();
}
