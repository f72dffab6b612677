//! A ref stands for one element as it was when it was seen. A page that reuses the element ends the ref.

use super::item;
use super::walk::Named;
use crate::dom::{Node, Page, aria};
use js_sys::WeakMap;
use reenact_model::text::hash;
use reenact_model::{Code, Error};
use reenact_protocol::outline::{Item, Line, Piece};
use reenact_protocol::page::Reply;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

/// How much of the text around an element says which one it is.
const CONTEXT: u32 = 300;

struct Seen {
    number: u32,
    node: Node,
    /// Whether the text around it is part of what it is: it is in a row, or had namesakes.
    placed: bool,
    identity: u32,
}

#[derive(Default)]
struct Refs {
    prefix: Option<String>,
    last: u32,
    numbers: WeakMap,
    /// In the order of their numbers.
    seen: Vec<Seen>,
}

impl Refs {
    fn get(&self, number: u32) -> Option<&Seen> {
        self.seen.get(self.seen.binary_search_by_key(&number, |seen| seen.number).ok()?)
    }

    /// The last that the node was given.
    fn number_of(&self, node: &Node) -> Option<u32> {
        self.numbers.get(node.unchecked_ref()).as_f64().map(|number| number as u32)
    }
}

thread_local!(static REFS: RefCell<Refs> = RefCell::default());

/// The document's letters, which are `offered` if it has none yet.
pub fn prefix(offered: Option<String>) -> Option<String> {
    REFS.with_borrow_mut(|refs| {
        refs.prefix = refs.prefix.take().or(offered);
        refs.prefix.clone()
    })
}

fn identity(node: &Node, role: &str, name: &str, placed: bool) -> u32 {
    let own = node.raw_text().trim().length();
    let around = || {
        node.closest(aria::ROWS).or_else(|| node.lineage().take(6).find(|outer| outer.raw_text().trim().length() > own))
    };
    // A bare box has no name but its text, and one link can be made to lead to another record.
    let text = if role == "clickable" { Some(node.clone()) } else { None };
    let texts = placed
        .then(around)
        .flatten()
        .into_iter()
        .chain(text)
        .map(|node| String::from(node.raw_text().trim().slice(0, CONTEXT)));
    hash(&[role, name, &node.attribute("href").unwrap_or_default(), &texts.collect::<String>()].join("\n"))
}

/// Gives each named element its ref: the one that it had, if it is still the same thing.
pub fn assign(lines: &mut [Line], named: Vec<Named>, prefix: &str) {
    let (once, twice) = (js_sys::Set::new(&JsValue::UNDEFINED), js_sys::Set::new(&JsValue::UNDEFINED));
    let key = |item: &Item| JsValue::from(hash(&item.name) ^ hash(&item.role));
    for key in lines.iter().flat_map(Line::items).map(key) {
        if once.has(&key) { &twice } else { &once }.add(&key);
    }
    REFS.with_borrow_mut(|refs| {
        for Named { node, line, piece, is_control } in named {
            let Some(Piece::Item(item)) = lines.get_mut(line).and_then(|line| line.pieces.get_mut(piece)) else {
                continue;
            };
            let known = refs.number_of(&node).and_then(|number| refs.get(number));
            let number =
                match known.filter(|seen| seen.identity == identity(&node, &item.role, &item.name, seen.placed)) {
                    Some(seen) => seen.number,
                    None => {
                        let placed = is_control && (twice.has(&key(item)) || node.closest(aria::ROWS).is_some());
                        refs.last += 1;
                        refs.numbers.set(node.unchecked_ref(), &refs.last.into());
                        let identity = identity(&node, &item.role, &item.name, placed);
                        refs.seen.push(Seen { number: refs.last, identity, node, placed });
                        refs.last
                    }
                };
            item.reference = Some(format!("{prefix}{number}"));
        }
        let mut seen = std::mem::take(&mut refs.seen);
        seen.retain(|seen| seen.node.is_connected() && refs.number_of(&seen.node) == Some(seen.number));
        refs.seen = seen;
    });
}

pub fn hold(reference: &str) -> Reply<()> {
    let stale = |reason: &str| Error::new(Code::StaleRef, format!("The ref {reference} no longer holds: {reason}."));
    REFS.with_borrow(|refs| {
        let number = refs.prefix.as_deref().and_then(|prefix| reference.strip_prefix(prefix)?.parse().ok());
        let number: u32 = number.ok_or_else(|| stale("its page has been left"))?;
        let Seen { node, placed, identity: then, .. } =
            refs.get(number).filter(|seen| seen.node.is_connected()).ok_or_else(|| stale("its element is gone"))?;
        if identity(node, &item::role(node), &item::name(&Page::new(false), node), *placed) != *then {
            return Err(stale("its element now stands for something else"));
        }
        crate::held::hold(node.clone());
        Ok(())
    })
}
