//! Tells look-alikes apart by what is around them: "in the dialog", "in the row that says Ben".

use super::find::{self, containers};
use crate::dom::reading::LISTS;
use crate::dom::{Node, Page, aria};
use crate::order::{by_rank, flaws};
use reenact_model::locator::fingerprint::Row;
use reenact_model::locator::generated::{is_generated, is_stable_class, is_volatile_text};
use reenact_model::locator::selector::{Shape, xpath_holds};
use reenact_model::locator::strategy::Ranking;
use reenact_model::locator::{By, Container, Locator, Phrase};

/// How far out from an element its container is looked for.
const REACH: usize = 12;

/// A container as found on the page, with what XPath and the fingerprint need to say the same.
#[derive(Clone)]
pub struct Anchor {
    pub container: Container,
    node: Node,
    /// Parents first, each the parent of the next.
    shapes: Vec<Shape>,
    pub row: Option<Row>,
}

impl Anchor {
    fn new(node: &Node, shapes: Vec<Shape>, says: Vec<Phrase>) -> Self {
        let css = shapes.iter().map(Shape::css).collect::<Vec<_>>().join(" > ");
        let plain = matches!(css.as_str(), "tr" | "li" | "dialog" | "nav" | "main" | "article")
            && node.attribute("role").is_none();
        let stated = css.ends_with(&format!("[role=\"{}\"]", node.role())) && shapes.len() == 1;
        let presentation = node.closest("[role=presentation], [role=none], [aria-hidden=true]").is_some();
        let role = ((plain || stated) && !presentation).then(|| node.role());
        Self { container: Container { css, role, says }, node: node.clone(), shapes, row: None }
    }

    /// Exports go by the role where there is one, so it must take in no element that the CSS leaves out.
    fn with_exact_role(mut self, page: &Page) -> Self {
        let Container { css, role, .. } = &mut self.container;
        role.take_if(|role| page.query(None, &aria::others_with_role(role, css)).next().is_some());
        self
    }

    pub fn xpath(&self) -> Option<String> {
        let holds = |phrase| {
            let holds = |condition: &String| {
                self.node.evaluate(&format!("self::*[{condition}]")).is_some_and(|found| !found.is_empty())
            };
            xpath_holds(phrase).into_iter().find(holds).map(|condition| format!("[{condition}]"))
        };
        let conditions: Option<String> = self.container.says.iter().map(holds).collect();
        Some(format!("//{}{}", self.shapes.iter().map(Shape::xpath).collect::<Vec<_>>().join("/"), conditions?))
    }
}

pub fn bare_shape(node: &Node) -> Shape {
    Shape { tag: node.tag(), html: node.is_html(), ..Shape::default() }
}

pub fn stable_classes(node: &Node) -> Vec<String> {
    node.classes().into_iter().filter(|class| is_stable_class(class)).take(4).collect()
}

/// The ways to say what kind of thing a node is, the most telling first.
pub fn kinds(node: &Node) -> Vec<Shape> {
    let bare = bare_shape(node);
    let role = node.attribute("role").map(|role| Shape { attributes: vec![("role".into(), role)], ..bare.clone() });
    let classes = stable_classes(node).into_iter().map(|class| Shape { classes: vec![class], ..bare.clone() });
    let telling = !matches!(bare.tag.as_str(), "div" | "span" | "g");
    role.into_iter().chain(telling.then(|| bare.clone())).chain(classes).collect()
}

/// The ways to name this one node by an attribute. Numbered ones are left out: they count rows.
fn identities(node: &Node, ranking: &Ranking) -> Vec<Shape> {
    let id = ranking.names().iter().any(|name| name == "id").then_some("id");
    let named = |name: &str| {
        let value = node
            .attribute(name)
            .filter(|value| !is_generated(value) && !value.ends_with(|c: char| c.is_ascii_digit()))?;
        Some(Shape { attributes: vec![(name.to_owned(), value)], ..bare_shape(node) })
    };
    // A page has one main area, whose label says what it shows just now.
    let label = (!node.matches("main, [role=main]")).then_some("aria-label");
    ranking.test_attributes().chain(label).chain(id).chain(["name", "label"]).filter_map(named).collect()
}

/// Whether the node is one of a series, like a row or a card.
fn is_repeated(node: &Node) -> bool {
    let (tag, class) = (node.tag(), stable_classes(node).into_iter().next());
    let alike = |other: &Node| other != node && other.tag() == tag && stable_classes(other).into_iter().next() == class;
    let cell = node.matches("td, th, [role=cell], [role=gridcell]");
    !cell
        && (node.matches(aria::ROWS)
            || node.parent_node().is_some_and(|parent| parent.children().take(50).any(|other| alike(&other))))
}

/// The texts that could identify a container, the best first, each with its place among all its texts.
pub fn keys(page: &Page, node: &Node, element: &Node) -> (Vec<(usize, Phrase)>, usize) {
    let phrases = page.phrases(node);
    let size = phrases.len();
    let keys = phrases.into_iter().enumerate().filter(|(_, (_, holder))| element == node || !element.holds(holder));
    let keys = by_rank(keys, |(_, (phrase, holder))| {
        let within = |css| holder.lineage().take_while(|outer| outer != node).any(|outer| outer.matches(css));
        let heading = within("h1, h2, h3, h4, h5, h6, th, legend, caption, [role=heading], [role=rowheader]");
        flaws(&[
            within("button, [role=button]"),
            // What only a screen reader gets is often a code, and no one would name the row by it.
            holder.rect().width <= 2.0 && holder.style("position") == "absolute",
            is_volatile_text(&phrase.text),
            phrase.text.chars().count() < 3,
            !heading,
        ])
    });
    (keys.into_iter().take(4).map(|(at, (phrase, _))| (at, phrase)).collect(), size)
}

fn row(node: &Node, says: &[Phrase], column: usize, size: usize) -> Row {
    let noun = match node.role().as_str() {
        "row" => "row",
        "dialog" | "alertdialog" => "dialog",
        _ if node.matches("section, fieldset, form, table") => "section",
        _ => "item",
    };
    let says = says.iter().map(|phrase| phrase.text.clone()).collect();
    Row { noun: noun.into(), says, size: size as u32, column: column as u32, ..Row::default() }
}

/// A container that is the only one with some text in it.
fn by_text(page: &Page, node: &Node, element: &Node, accept: &dyn Fn(&Anchor) -> bool) -> Option<Anchor> {
    let (keys, size) = keys(page, node, element);
    // The best key is always among them: a second one alone, like a role or a status, would not say whose row it is.
    let ((column, first), others) = keys.split_first()?;
    // A day is not known by the other days of its week, but by its month.
    let is_number = |text: &str| text.len() <= 2 && !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    if element != node && is_number(&first.text) && page.text(element).is_some_and(|own| is_number(&own)) {
        return None;
    }
    let steady = others.iter().take_while(|(_, phrase)| !is_volatile_text(&phrase.text)).count();
    let singly = |range: std::ops::Range<usize>| range.map(|at| &others[at..=at]);
    let additions = [&others[..0]]
        .into_iter()
        .chain(singly(0..steady))
        .chain([&others[..steady]])
        .chain(singly(steady..others.len()));
    let mut choices = additions
        .map(|more| [first].into_iter().chain(more.iter().map(|(_, phrase)| phrase)).cloned().collect::<Vec<_>>());
    let chain = |length: usize| {
        let parents = std::iter::successors(Some(node.clone()), Node::parent).take(length).collect::<Vec<_>>();
        parents
            .iter()
            .rev()
            .map(|part| kinds(part).into_iter().next().unwrap_or_else(|| bare_shape(part)))
            .collect::<Vec<_>>()
    };
    let depth = node.parents().count() + 1;
    choices.find_map(|says| {
        let shapes =
            kinds(node).into_iter().take(3).map(|shape| vec![shape]).chain([2, 3, depth].into_iter().map(chain));
        let mut anchors = shapes.map(|shapes| Anchor::new(node, shapes, says.clone()));
        // Were an outer box to match as well, a sibling's control would be found once this one is gone.
        let alone = |anchor: &Anchor| containers(page, &anchor.container).take(2).eq([node.clone()]);
        let anchor = anchors.find(|anchor| alone(anchor) && accept(anchor))?;
        let also_says = keys.iter().filter(|(_, phrase)| !says.contains(phrase)).map(|(_, phrase)| phrase.text.clone());
        Some(Anchor { row: Some(Row { also_says: also_says.collect(), ..row(node, &says, *column, size) }), ..anchor })
    })
}

/// A box as the only one of its kind with some text in it: a lane by its heading, a card by its title.
pub fn by_own_text(page: &Page, node: &Node) -> Option<Anchor> {
    by_text(page, node, node, &|_| true).map(|anchor| anchor.with_exact_role(page))
}

/// A container within which `by` matches the element alone.
pub fn anchor(page: &Page, element: &Node, by: &By, ranking: &Ranking) -> Option<Anchor> {
    let accept = |anchor: &Anchor| singles_out(page, element, by, anchor);
    let outers: Vec<Node> = element.lineage().skip(1).take(REACH).take_while(|outer| !outer.is_page()).collect();
    let outers = &outers[..outers.iter().take_while(|outer| find::by(page, Some(outer), by).nth(1).is_none()).count()];
    let by_shape = |shapes: &dyn Fn(&Node) -> Vec<Shape>| {
        outers.iter().find_map(|node| {
            shapes(node).into_iter().map(|shape| Anchor::new(node, vec![shape], Vec::new())).find(accept)
        })
    };
    // The outermost box that holds no look-alike is the thing that repeats.
    let unit = outers
        .iter()
        .find(|outer| outer.matches(aria::ROWS))
        .into_iter()
        .chain(outers.last().filter(|last| is_repeated(last)));
    let landmarks = |node: &Node| {
        if node.matches("dialog, nav, main, header, footer, aside, form, [role]") { kinds(node) } else { Vec::new() }
    };
    unit.into_iter()
        .find_map(|node| by_text(page, node, element, &accept))
        .or_else(|| by_shape(&|node| identities(node, ranking)))
        .or_else(|| by_shape(&landmarks))
        .or_else(|| outers.iter().rev().take(3).find_map(|node| by_text(page, node, element, &accept)))
        .or_else(|| by_shape(&kinds))
        .map(|anchor| anchor.with_exact_role(page))
}

pub fn singles_out(page: &Page, element: &Node, by: &By, anchor: &Anchor) -> bool {
    let locator = Locator { within: Some(anchor.container.clone()), ..Locator::new(by.clone()) };
    find::find(page, &locator).take(2).eq([element.clone()])
}

/// The identity of a list's only row. Its controls have no look-alikes today, but are that row's all the same.
pub fn sole_row(page: &Page, element: &Node) -> Option<Row> {
    let node = element.lineage().skip(1).take(REACH).find(|outer| outer.matches(aria::ROWS))?;
    // A table's heading is not one of its records.
    let node = Some(node).filter(|node| !node.matches("thead tr, tr:not(:has(td))"))?;
    let siblings = node
        .parent_node()?
        .children()
        .filter(|other| *other != node && other.query("td, a, button, input").next().is_some());
    let (keys, size) = keys(page, &node, element);
    let own_place = page.phrases(&node).iter().position(|(_, holder)| element.holds(holder)).unwrap_or(size);
    // A key with a number in it is likely to be another on each run, like the order that the test just made.
    let (column, key) = keys
        .into_iter()
        .next()
        .filter(|(at, key)| *at < own_place && !key.text.contains(|c: char| c.is_ascii_digit()))?;
    (siblings.take(1).count() == 0 && !element.is_field()).then(|| row(&node, &[key], column, size))
}

/// How many of the recorded row's further texts the element's row has.
pub fn row_likeness(page: &Page, element: &Node, row: &Row) -> usize {
    let texts_of = |outer: Node| page.phrases(&outer).into_iter().map(|(phrase, _)| phrase.text).collect::<Vec<_>>();
    let mut around = element.lineage().skip(1).take(if row.also_says.is_empty() { 0 } else { REACH }).map(texts_of);
    let texts = around.find(|texts| row.says.iter().all(|text| texts.contains(text))).unwrap_or_default();
    row.also_says.iter().filter(|text| texts.contains(text)).count()
}

/// Whether an element is in the recorded row, whatever that row's markup has become.
pub fn is_in_row(page: &Page, element: &Node, row: &Row, look_alikes: &[Node]) -> bool {
    // One in the same row marks no border between rows: a row may link twice to one place.
    let own_row = element.closest(aria::ROWS);
    let is_stranger = |other: &Node| other != element && (own_row.is_none() || other.closest(aria::ROWS) != own_row);
    for outer in element.lineage().skip(1).take(REACH + 4) {
        if look_alikes.iter().any(|other| outer.holds(other) && is_stranger(other)) {
            return false;
        }
        let phrases = page.phrases(&outer);
        // The row is no larger for a list that one of its controls has opened.
        let in_list = |holder: &Node| holder.closest(LISTS).is_some_and(|list| !list.holds(element));
        let lasting = || phrases.iter().filter(|(_, holder)| !in_list(holder)).count();
        let texts: Vec<&String> = phrases.iter().map(|(phrase, _)| &phrase.text).collect();
        let is_row = outer.matches(aria::ROWS);
        // A box with a fraction of the texts is only a part of the row, or something else that has its name.
        let large_enough = is_row || texts.len() * 4 >= row.size as usize;
        if large_enough && row.says.iter().all(|text| texts.contains(&text)) {
            // The same text in another column means something else: Ben as Ada's manager.
            let moved = is_row
                && texts.len() == row.size as usize
                && texts.get(row.column as usize).copied() != row.says.first();
            let swallowed_others =
                !is_row && row.noun != "section" && lasting() > row.size as usize * 3 / 2 + usize::from(row.size > 2);
            return !moved && !swallowed_others;
        }
        if is_row && row.noun != "section" && texts.len() >= row.size as usize {
            return false;
        }
    }
    false
}
