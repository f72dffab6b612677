//! What an agent may see of a frame, and the refs by which it names what it saw.

mod clickable;
mod draft;
mod item;
mod layout;
mod markup;
mod refs;
mod walk;

use crate::dom::{Node, Page, document, window};
use crate::{highlight, locate, secrets, wire};
pub use clickable::hear_listeners;
use draft::{DraftLine, Kind};
pub use markup::markup;
use reenact_model::locator::Element;
use reenact_model::locator::strategy::Ranking;
use reenact_model::secret::SecretKind;
use reenact_protocol::outline::{Line, Outline, Piece, Subject};
use reenact_protocol::page::{ControlState, Inspection, PageMetadata, Reply, Search};
pub use refs::hold;
use wasm_bindgen::prelude::*;

const FRAMES: &str = "iframe, frame, object, embed";
const MOST_CANDIDATES: usize = 10;
const BUSY: &str = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])";

fn candidates(page: &Page, search: &Search) -> Reply<Vec<DraftLine>> {
    let mut found = locate::matches(page, &search.element)?;
    found.retain(Node::is_visible);
    if found.len() < 2 {
        found = locate::nearest(page, &search.element, &search.ranking);
    }
    Ok(found.iter().take(MOST_CANDIDATES).map(|node| DraftLine::naming(page, node).in_its_row(node)).collect())
}

pub fn outline(prefix: Option<String>, subject: &Subject) -> Reply<Option<Outline>> {
    let Some(prefix) = refs::prefix(prefix) else { return Ok(None) };
    crate::frames::listen();
    let page = Page::new(false);
    let drafts = match subject {
        Subject::Document => walk::walk(&page, &document(), true),
        Subject::Held => walk::walk(&page, &crate::held::held()?, true),
        Subject::Candidates(search) => candidates(&page, search)?,
        Subject::Style(properties) => layout::style(&page, &crate::held::held()?, properties),
        Subject::LayoutFaults => layout::faults(&page),
    };
    let is_changing = crate::play::is_text_in_motion(&page) || page.query(None, BUSY).any(|sign| sign.is_visible());
    let (lines, has_new_elements) = (refs::assign(drafts, &prefix), clickable::take_has_new_elements());
    Ok(Some(Outline { origin: window().origin(), prefix, lines, is_changing, has_new_elements }))
}

pub fn lines(held: bool) -> Reply<Vec<Line>> {
    let top = if held { crate::held::held()? } else { document() };
    Ok(walk::walk(&Page::new(false), &top, false).into_iter().map(DraftLine::without_refs).collect())
}

pub fn controls(page: &Page) -> impl Iterator<Item = Node> + use<> {
    let named =
        walk::walk(page, &document(), false).into_iter().flat_map(|line| line.pieces).filter_map(|(_, named)| named);
    named.filter(|named| named.kind == Kind::Control).map(|named| named.node)
}

pub fn scan(ranking: &Ranking, limit: usize, highlight_ms: u32) -> Vec<Element> {
    let page = Page::new(true);
    let controls: Vec<Node> = controls(&page).take(limit).collect();
    let described = controls.iter().map(|control| locate::describe(&page, control, ranking)).collect();
    if highlight_ms > 0 {
        highlight::flash_all(&controls, highlight_ms);
    }
    described
}

/// The texts and names that the frame shows, without what its fields hold.
pub fn texts() -> Vec<String> {
    let pieces = walk::walk(&Page::new(false), &document(), false).into_iter().flat_map(|line| line.pieces);
    let text = |(piece, _)| match piece {
        Piece::Text(text) => Some(text),
        Piece::Item(item) => Some(item.name).filter(|name| !name.is_empty()),
        Piece::Border | Piece::TextRef(_) | Piece::Remark(_) => None,
    };
    pieces.filter_map(text).collect()
}

pub fn inspect(element: &Node) -> Inspection {
    let takes_text = element.is_text_field() || element.takes_value();
    let secret = takes_text.then(|| secrets::kind(&Page::around(element), element)).flatten();
    let state = match element.checked() {
        // No click unchecks a radio button.
        Some(value) => {
            Some(ControlState::Checked(value)).filter(|_| value || !element.matches("[type=radio i], [role=radio]"))
        }
        None if element.tag() == "select" => {
            let chosen = element.labelled_options().into_iter().filter(|(option, _)| option.flag("selected"));
            Some(ControlState::Chosen(chosen.map(|(_, label)| label).collect()))
        }
        None => Some(element.value())
            .filter(|value| takes_text && (value.is_empty() || secret.or(SecretKind::of_value(value)).is_none()))
            .map(ControlState::Text),
    };
    Inspection {
        downloads: element.closest("a[download], area[download]").is_some(),
        holds_frame: element.matches(FRAMES) || Page::around(element).query(Some(element), FRAMES).next().is_some(),
        secret,
        state,
    }
}

pub fn focus_is_in_frame() -> bool {
    Node::focused().is_some_and(|focused| focused.matches(FRAMES))
}

pub fn metadata() -> PageMetadata {
    let page = document();
    let data = page.query("body").next().map(|body| reenact_chrome::field(&body, "dataset"));
    let data = data.filter(JsValue::is_object).map(|data| js_sys::Object::entries(data.unchecked_ref()));
    let mut fields: Vec<(String, String)> = data.and_then(|data| wire::read(data.into()).ok()).unwrap_or_default();
    let tags = [("testId", "id"), ("projectName", "project"), ("testName", "name"), ("version", "version")];
    let tag = |(field, name): (&str, &str)| {
        Some((field.to_owned(), page.query(&format!("meta[name=test-{name}]")).next()?.attribute("content")?))
    };
    fields.extend(tags.into_iter().filter_map(tag));
    fields.extend(["title", "readyState"].map(|name| (name.to_owned(), page.text_property(name))));
    PageMetadata { origin: window().origin(), fields }
}
