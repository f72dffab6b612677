//! Builds an element's ranked locators, keeping only those that match it alone.

use super::container::{self, Anchor, bare_shape, kinds, stable_classes};
use super::find::{self, label_texts};
use super::{context, fingerprint, path};
use crate::dom::reading::LONGEST;
use crate::dom::{Node, Page, aria};
use crate::order::by_rank;
use reenact_model::locator::fingerprint::Row;
use reenact_model::locator::generated::{has_random_part, is_colour, is_generated};
use reenact_model::locator::selector::{Shape, css_string, css_tag};
use reenact_model::locator::strategy::{Ranking, Strategy, is_test_attribute};
use reenact_model::locator::{By, Element, Locator, Shadow, Target};
use reenact_model::text::is_glyph;

/// How many times a container is searched for afresh. The one found first usually serves the other locators.
const ANCHOR_SEARCHES: usize = 3;

/// A way to find the element, not yet checked against the page.
pub struct Proposal {
    pub by: By,
    /// The same as an XPath that starts with `//`, where that cannot be derived from `by`.
    pub xpath: Option<String>,
}

/// A locator that matches the element alone.
pub struct Checked {
    pub locator: Locator,
    pub xpath: Option<String>,
    pub anchor: Option<Anchor>,
}

fn plain(by: By) -> Proposal {
    Proposal { by, xpath: None }
}

fn shaped(shape: Shape) -> Proposal {
    Proposal { by: By::Css { css: shape.css() }, xpath: Some(format!("//{}", shape.xpath())) }
}

fn is_usable(text: &str) -> bool {
    !text.is_empty() && text.chars().count() <= LONGEST && !text.contains(is_glyph)
}

/// An attribute's value, unless it will be another on the next load.
pub fn stable_attribute(element: &Node, name: &str) -> Option<String> {
    element.attribute(name).filter(|value| value.len() <= 2 * LONGEST).filter(|value| match name {
        "title" | "placeholder" | "alt" | "value" => true,
        "href" => value != "#" && !value.starts_with("javascript:") && !has_random_part(value),
        "id" | "name" | "for" => !is_generated(value),
        _ => !has_random_part(value),
    })
}

fn by_attribute(element: &Node, name: &str) -> Vec<Proposal> {
    let Some(value) = stable_attribute(element, name) else { return Vec::new() };
    let any_tag = is_test_attribute(name) || matches!(name, "id" | "placeholder" | "title");
    let tag = if any_tag { String::new() } else { element.tag() };
    // The buttons of a group share their name.
    let own_value = element
        .attribute("value")
        .filter(|_| name == "name" && element.matches("[type=radio i], [type=checkbox i], [type=submit i], button"));
    let member = own_value.filter(|own| !is_generated(own)).map(|own| {
        shaped(Shape { attributes: vec![("name".into(), value.clone()), ("value".into(), own)], ..bare_shape(element) })
    });
    let whole_group = element.input_type() == "radio" && member.is_some();
    let plainly = (!whole_group).then(|| plain(By::Attribute { attribute: name.to_owned(), value, tag }));
    plainly.into_iter().chain(member).collect()
}

/// Whether the element lays out other things, as opposed to being a control or a piece of text.
fn is_box(page: &Page, element: &Node) -> bool {
    let is_block =
        |child: Node| !page.ignores(&child) && child.is_visible() && !child.style("display").starts_with("inline");
    !element.matches(aria::CONTROLS)
        && !element.matches(aria::COMPOUND_CONTROLS)
        && element.children().take(20).any(is_block)
}

/// The ways to name a wordless control by the picture in it.
pub fn icons(element: &Node) -> Vec<Shape> {
    let named = |part: &Node| {
        let sources = ["data-testid", "data-icon", "name", "href", "alt", "src", "d"].into_iter();
        let value = |name: &str| {
            part.attribute(name).filter(|value| value.len() <= 2 * LONGEST && (name == "d" || !has_random_part(value)))
        };
        let attribute = sources.filter_map(|name| Some((name.to_owned(), value(name)?))).next();
        let classes = stable_classes(part);
        let by_class = (!classes.is_empty()).then(|| Shape { classes, ..bare_shape(part) });
        attribute
            .map(|attribute| Shape { attributes: vec![attribute], ..bare_shape(part) })
            .into_iter()
            .chain(by_class)
            .collect::<Vec<_>>()
    };
    let parts = element.matches(aria::CONTROLS).then(|| element.query("i, span, svg, use, img, path, [name]").take(4));
    parts.into_iter().flatten().flat_map(|part| named(&part)).collect()
}

fn propose(page: &Page, element: &Node, strategy: Strategy<'_>) -> Vec<Proposal> {
    let tag = element.tag();
    let single = match strategy {
        Strategy::Attribute(name) => return by_attribute(element, name),
        Strategy::Class => {
            let classes = stable_classes(element);
            let all = (classes.len() > 1).then(|| classes.clone());
            let sets =
                by_rank(classes, |class| usize::from(is_colour(class))).into_iter().map(|class| vec![class]).chain(all);
            let pictures = if fingerprint::called(page, element).is_empty() { icons(element) } else { Vec::new() };
            let pictured =
                pictures.into_iter().map(|icon| Shape { inside: Some(Box::new(icon)), ..bare_shape(element) });
            return pictured.chain(sets.map(|classes| Shape { classes, ..bare_shape(element) })).map(shaped).collect();
        }
        Strategy::Role => {
            let (role, name) = (element.role(), page.name(element));
            let named = !role.is_empty() && !aria::is_structure(&role) && name.complete && is_usable(&name.text);
            named.then_some(By::Role { role, name: name.text })
        }
        Strategy::Label => label_texts(page, element)
            .into_iter()
            .find(|text| is_usable(text) && tag != "textarea" || tag == "textarea" && page.name(element).text == *text)
            .map(|text| By::Label { text }),
        Strategy::Text => {
            let has_own_text =
                !element.is_editable() && !element.matches("select, textarea, canvas, iframe, html, body");
            if has_own_text && (is_box(page, element) || page.caption(element).is_some()) {
                let holding = |anchor: Anchor| Proposal { xpath: anchor.xpath(), by: By::Holding(anchor.container) };
                return container::by_own_text(page, element).map(holding).into_iter().collect();
            }
            let text = page.text(element).filter(|text| has_own_text && is_usable(text));
            // Frameworks click the smallest element with the text, which must not be another control.
            let wraps_control =
                || element.query(aria::CONTROLS).any(|inner| !page.ignores(&inner) && page.text(&inner) == text);
            text.clone().filter(|_| !wraps_control()).map(|text| By::Text { text, tag })
        }
        Strategy::Beside => {
            let unlabelled =
                element.is_field() && element.shadow_roots().next().is_none() && label_texts(page, element).is_empty();
            let after = element.is_toggle();
            let in_table = after
                && element.closest("td, th").is_some_and(|cell| page.text(&cell).is_some_and(|text| text.is_empty()));
            (unlabelled && !in_table)
                .then(|| page.beside(element, after))
                .flatten()
                .filter(|text| is_usable(text))
                .map(|text| By::Beside { text, tag, after })
        }
    };
    single.map(plain).into_iter().collect()
}

/// What may single an element out when no strategy does: where an image or frame comes from, or what kind it is.
fn last_proposals(element: &Node) -> Vec<Proposal> {
    let source = element.attribute("src").map(|source| reenact_model::address::without_query(&source).to_owned());
    let source =
        source.filter(|source| !source.is_empty() && source.len() <= 2 * LONGEST && !source.starts_with("data:"));
    let source = source.map(|source| {
        let path = source
            .split_once("://")
            .and_then(|(_, rest)| rest.find('/').map(|at| rest[at..].to_owned()))
            .unwrap_or(source);
        let (tag, whole, with_query) = (css_tag(&element.tag()), css_string(&path), css_string(&format!("{path}?")));
        plain(By::Css { css: format!("{tag}:is([src$={whole}], [src*={with_query}])") })
    });
    let typed =
        element.attribute("type").map(|kind| Shape { attributes: vec![("type".into(), kind)], ..bare_shape(element) });
    let kind = kinds(element).into_iter().find(|shape| shape.classes.is_empty());
    source.into_iter().chain(typed.or(kind).map(shaped)).collect()
}

struct Checker<'a> {
    page: &'a Page,
    element: &'a Node,
    ranking: &'a Ranking,
    anchors: Vec<Anchor>,
    searches: usize,
}

impl Checker<'_> {
    fn check(&mut self, Proposal { by, xpath }: Proposal) -> Option<Checked> {
        let (page, element) = (self.page, self.element);
        let checked = |by: &By, anchor: Option<Anchor>, visible| {
            let within = anchor.as_ref().map(|anchor| anchor.container.clone());
            Some(Checked { locator: Locator { by: by.clone(), within, visible }, xpath: xpath.clone(), anchor })
        };
        let first_two: Vec<Node> = find::by(page, None, &by).take(2).collect();
        if first_two.len() < 2 {
            return if first_two.first() == Some(element) { checked(&by, None, false) } else { None };
        }
        if let Some(anchor) = self.anchors.iter().find(|anchor| container::singles_out(page, element, &by, anchor)) {
            return checked(&by, Some(anchor.clone()), false);
        }
        self.searches += 1;
        if let Some(anchor) =
            (self.searches <= ANCHOR_SEARCHES).then(|| container::anchor(page, element, &by, self.ranking)).flatten()
        {
            self.anchors.push(anchor.clone());
            return checked(&by, Some(anchor), false);
        }
        let alone_in_sight = find::by(page, None, &by).filter(Node::is_visible).take(2).eq([element.clone()]);
        if alone_in_sight { checked(&by, None, true) } else { None }
    }

    /// The first proposal that needs no container, else the first that works with one.
    fn best(&mut self, proposals: Vec<Proposal>) -> Option<Checked> {
        let alone = |proposal: &Proposal| find::by(self.page, None, &proposal.by).take(2).eq([self.element.clone()]);
        let skip = if proposals.len() > 1 { proposals.iter().position(alone).unwrap_or(0) } else { 0 };
        proposals.into_iter().skip(skip).find_map(|proposal| self.check(proposal))
    }
}

fn shadow_of(element: &Node) -> Option<Shadow> {
    element.shadow_roots().next().map(|_| if element.in_closed_root() { Shadow::Closed } else { Shadow::Open })
}

fn by_xpath(xpath: String) -> Checked {
    Checked { locator: Locator::new(By::Xpath { xpath }), xpath: None, anchor: None }
}

pub fn describe(page: &Page, element: &Node, ranking: &Ranking) -> Element {
    describe_with(page, element, ranking, true)
}

fn describe_with(page: &Page, element: &Node, ranking: &Ranking, by_own_text: bool) -> Element {
    let mut checker = Checker { page, element, ranking, anchors: Vec::new(), searches: 0 };
    let mut checked: Vec<Checked> = Vec::new();
    for strategy in ranking.strategies() {
        checked.extend(checker.best(propose(page, element, strategy)));
    }
    let mut print = fingerprint::of(page, element, ranking);
    if checked.is_empty() || print.name.is_empty() || element.matches("iframe, frame") {
        checker.searches = 0;
        checked.extend(checker.best(last_proposals(element)));
    }
    let is_by_name = |checked: &Checked| matches!(checked.locator.by, By::Role { .. } | By::Text { .. });
    let text = page.text(element).filter(|_| by_own_text).unwrap_or_default();
    let has_count = context::ends_in_count(element, &text) || context::is_only_count(element, &text);
    if let Some(at) = checked.iter().position(is_by_name).filter(|_| has_count)
        && let Some(xpath) = context::with_any_count(page, element)
    {
        checked.insert(at, by_xpath(xpath));
    }
    let is_passing = |checked: &Checked| checked.locator.is_weak() || (has_count && is_by_name(checked));
    let mut checked = by_rank(checked, |checked| usize::from(is_passing(checked)));
    // In a table, what has no row of its own to go by may have a column, a group, or another part of its row.
    let is_identified = |first: &Checked| match &first.anchor {
        None => {
            !first.locator.is_weak()
                && !first.locator.visible
                && (print.twins == 0 || !matches!(first.locator.by, By::Css { .. }))
        }
        Some(anchor) => anchor.row.is_some() && !context::is_in_split_row(page, element),
    };
    if !checked.first().is_some_and(is_identified)
        && let Some(relation) = context::in_table(page, element)
    {
        checked.retain(|other| other.anchor.is_none());
        checked.insert(0, by_xpath(relation.xpath));
        print.context = relation.context;
    }
    // A name that needed a row to tell it apart makes the row part of the element's identity.
    let in_row = |checked: &Checked| checked.anchor.as_ref()?.row.clone();
    let known_by_row = if print.twins > 0 { checked.iter().find_map(in_row) } else { checked.first().and_then(in_row) };
    print.row = known_by_row
        .or_else(|| container::sole_row(page, element).filter(|_| print.twins == 0 && print.context.is_empty()));
    print.row.take_if(|row| !container::is_in_row(page, element, row, &[]));
    if let Some(row) = print.row.clone().filter(|_| print.name.is_empty()) {
        let alike = fingerprint::look_alikes_near(page, element, &print);
        print.row = Some(Row { alone: container::is_in_row(page, element, &row, &alike), ..row });
    }
    let path = path::xpath(page, element, &checked, print.row.is_some());
    let position = Locator::new(By::Position { css: path::position(page, element) });
    let shadow = shadow_of(element);
    let locators = checked.into_iter().map(|checked| checked.locator).chain([position]).collect();
    Element { path, target: Target { locators, fingerprint: Some(Box::new(print)), shadow, ..Target::default() } }
}

/// The element's row and all rows like it, or the element and its like, for counting.
pub fn group(page: &Page, element: &Node) -> Element {
    let member = element.lineage().take(6).find(|outer| outer.matches(aria::ROWS)).unwrap_or_else(|| element.clone());
    let shape = kinds(&member).into_iter().next().unwrap_or_else(|| bare_shape(&member));
    let Some(parent) = member.parent() else {
        return Element { path: format!("//{}", shape.xpath()), ..Element::default() };
    };
    let mut css = path::position(page, &parent);
    css.last_mut().into_iter().for_each(|last| *last += &format!(" > {}", shape.css()));
    let shadow = shadow_of(&member);
    let target = Target { locators: vec![Locator::new(By::Position { css })], shadow, ..Target::default() };
    Element { path: format!("{}/{}", path::xpath(page, &parent, &[], false), shape.xpath()), target }
}

/// Describes an element without its text, which an assertion is about to check.
pub fn describe_holder(page: &Page, element: &Node, ranking: &Ranking) -> Element {
    let by_content =
        |name: &&String| *name == "text" || (*name == "role" && aria::is_named_by_content(&element.role()));
    let others =
        Ranking::try_from(ranking.names().iter().filter(|name| !by_content(name)).cloned().collect::<Vec<_>>());
    let mut holder = describe_with(page, element, others.as_ref().unwrap_or(ranking), false);
    // With another text it is still the same element, and the assertion should say what it reads now.
    let text = page.opening(element).0;
    let is_named_by_text = |name: &str| !name.is_empty() && text.starts_with(name.trim_end_matches('…'));
    if let Some(print) = holder.target.fingerprint.as_mut().filter(|print| is_named_by_text(&print.name)) {
        print.name.clear();
        print.any_text = true;
    }
    holder
}
