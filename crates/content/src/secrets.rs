//! Which fields hold a secret, and hiding those from screenshots.

use crate::dom::{Node, Page};
use js_sys::WeakSet;
use reenact_model::secret::SecretKind;
use reenact_protocol::page::Reply;
use std::cell::RefCell;
use wasm_bindgen::JsCast;
use web_sys::Animation;

/// Longer than any screenshot takes, in case no one asks to show the page again.
const CONCEAL_MS: f64 = 10_000.0;

thread_local! {
    /// Fields that have been seen masked. "Show password" makes one an ordinary text field.
    static MARKED: WeakSet = WeakSet::new();
    static CONCEALED: RefCell<Vec<Animation>> = const { RefCell::new(Vec::new()) };
}

pub fn mark(field: &Node) {
    MARKED.with(|marked| marked.add(field.unchecked_ref()));
}

/// Remembers the fields that are masked now.
pub fn mark_masked(root: &Node) {
    root.query("input[type=password i]").for_each(|field| mark(&field));
}

pub fn kind(page: &Page, field: &Node) -> Option<SecretKind> {
    let masked = field.input_type() == "password"
        || MARKED.with(|marked| marked.has(field.unchecked_ref()))
        || !matches!(field.style("-webkit-text-security").as_str(), "none" | "");
    let attribute = |name| field.attribute(name).unwrap_or_default();
    let names = [page.name(field).text, attribute("name"), attribute("id")];
    SecretKind::of_field(&attribute("autocomplete"), &names.each_ref().map(String::as_str), masked)
}

/// Hides all of a frame that is not shared.
pub async fn mask() -> Reply<()> {
    let hidden =
        crate::dom::document().children().filter_map(|root| root.restyle(&[("opacity", 0.into())], CONCEAL_MS));
    CONCEALED.with_borrow_mut(|concealed| concealed.extend(hidden));
    // A frame of another process is drawn in its own time.
    for _ in 0..2 {
        crate::dom::events::next_frame().await;
    }
    Ok(())
}

/// Hides secret fields that show their text, and whatever shows one of `texts`; or with `None` shows them again.
pub fn conceal(texts: Option<&[String]>) -> Reply<()> {
    CONCEALED.take().iter().for_each(Animation::cancel);
    let Some(texts) = texts else { return Ok(()) };
    let page = Page::new(true);
    let shows = |text: &str| texts.iter().any(|secret| text.contains(secret));
    let readable = page.query(None, "input:not([type=password i]), textarea");
    let fields = readable.filter(|field| {
        !field.value().is_empty()
            && (kind(&page, field).or(SecretKind::of_value(&field.value())).is_some() || shows(&field.value()))
    });
    let smallest = |element: &Node| {
        shows(&String::from(element.raw_text()))
            && !element.children().any(|child| shows(&String::from(child.raw_text())))
    };
    // Going down only where a text is.
    let mut next: Vec<Node> = page.roots_in(None).flat_map(Node::children).collect();
    let echoes = std::iter::from_fn(|| {
        let has = |element: &Node| texts.iter().any(|secret| element.raw_text().includes(secret, 0));
        let found = std::iter::from_fn(|| next.pop()).find(has)?;
        next.extend(found.children());
        Some(found)
    });
    let own_run =
        |element: &Node| element.child_nodes().any(|run| run.is_text() && shows(&String::from(run.raw_text())));
    let hidden = fields.chain(echoes.filter(|element| own_run(element) || smallest(element)));
    CONCEALED.set(hidden.filter_map(|element| element.restyle(&[("opacity", 0.into())], CONCEAL_MS)).collect());
    Ok(())
}
