//! Takes an element's fingerprint, and finds the elements that a person would mistake for it.

use super::container::stable_classes;
use super::describe::{icons, stable_attribute};
use super::find::{Matches, mentioning, possibly_named};
use crate::dom::name::generated;
use crate::dom::{Node, Page, aria};
use reenact_model::locator::Fingerprint;
use reenact_model::locator::fingerprint::{Family, MOST_TWINS};
use reenact_model::locator::selector::{Shape, css_tag};
use reenact_model::locator::strategy::Ranking;
use reenact_model::text::{is_glyph, normalize, same_label, shorten};
use reenact_model::{address, sentence};

const SUBMITS: &str = "button:not([type=button i], [type=reset i]), input:is([type=submit i], [type=image i])";
const PLACES: &str = "header, footer, nav, main, aside, form, table, thead, ul, ol, dialog, fieldset, svg, [role]";

fn family(element: &Node) -> Family {
    Family::of(&element.tag(), &element.role(), &element.input_type())
}

/// What a person would call the element.
pub fn called(page: &Page, element: &Node) -> String {
    let readable = |text: String| Some(normalize(&text.replace(is_glyph, ""))).filter(|text| !text.is_empty());
    let has_own_text = !element.is_editable() && !element.matches("select, textarea, html, body, svg, iframe");
    // A list or panel is not called by whatever happens to be in it.
    let own_text = || {
        Some(page.opening(element)).filter(|(_, whole)| has_own_text && (*whole || element.children().nth(3).is_none()))
    };
    let name = readable(page.written_name(element))
        .or_else(|| readable(own_text()?.0))
        .or_else(|| {
            readable(
                element
                    .is_field()
                    .then(|| page.beside(element, element.is_toggle()))
                    .flatten()
                    .filter(|_| element.closest("td, th").is_none() || !element.is_toggle())?,
            )
        })
        .or_else(|| {
            (element.tag() == "label").then(|| readable(page.written_name(&element.labelled_control()?))).flatten()
        });
    shorten(&name.unwrap_or_default(), 80)
}

/// The picture in a control, which is the name of one that has no words.
fn icon(element: &Node) -> String {
    let values = |shape: Shape| shape.attributes.into_iter().map(|(_, value)| value).chain(shape.classes);
    let drawn = ["::before", "::after"].map(|pseudo| generated(element, pseudo).trim().to_owned());
    // A checkbox draws its state, which is not its name.
    let drawn = drawn.into_iter().filter(|symbol| !symbol.is_empty() && !element.is_field());
    icons(element).into_iter().flat_map(values).chain(drawn).collect::<Vec<_>>().join(" ")
}

/// An element in a few words, for an error message.
pub fn label(page: &Page, element: &Node) -> String {
    let (role, tag) = (element.role(), element.tag());
    let hint = element
        .attribute("id")
        .map(|id| format!("#{id}"))
        .or(element.classes().first().map(|class| format!(".{class}")));
    match called(page, element) {
        name if name.is_empty() => format!("<{tag}{}>", hint.unwrap_or_default()),
        name if role.is_empty() => format!("<{tag}{}> \"{name}\"", hint.unwrap_or_default()),
        name => format!("the {} \"{name}\"", sentence::noun(&role, &tag)),
    }
}

/// The elements of the same family that go by the same name, hidden ones included.
pub fn look_alikes<'a>(page: &'a Page, print: &'a Fingerprint) -> Matches<'a> {
    let wanted = print.family();
    let possible: Matches<'a> = match (print.name.trim_end_matches('…'), wanted) {
        ("", _) => {
            Box::new(page.query(None, &css_tag(&print.tag)).filter(|other| icon(other) == print.attribute("icon")))
        }
        (name, Family::Other) => {
            let named =
                possibly_named(page, None, "[aria-label], [aria-labelledby], [title], img, label:has(slot)", name);
            // Of nested elements with one text, the one with the recorded tag stands for all; else the smallest.
            let stands_for_text = move |element: &Node| {
                let same = |other: &Node| page.opening(other) == page.opening(element);
                let inner: Vec<Node> =
                    std::iter::successors(element.children().find(same), |outer| outer.children().find(same)).collect();
                let tagged = |other: &Node| other.tag() == print.tag;
                if tagged(element) {
                    !inner.iter().any(tagged)
                } else {
                    inner.is_empty() && !element.lineage().take_while(same).any(|outer| tagged(&outer))
                }
            };
            let by_text = mentioning(page, None, name, "i").filter(stands_for_text);
            Box::new(
                by_text.filter(|element| !element.matches("[aria-label], [aria-labelledby], [title]")).chain(named),
            )
        }
        (name, Family::Command | Family::Frame) => {
            possibly_named(page, None, &format!("a, iframe, frame, [role=tab], {}", aria::CONTROLS), name)
        }
        (name, _) => {
            let fields = "input, select, textarea, [role]";
            let unlabelled = page.query(None, "input, select, textarea").filter(move |field| {
                page.beside(field, field.is_toggle()).is_some_and(|text| same_label(&text, name))
                    && page.written_name(field).is_empty()
            });
            Box::new(
                possibly_named(page, None, fields, name)
                    .filter(|field| !page.written_name(field).is_empty())
                    .chain(unlabelled),
            )
        }
    };
    Box::new(
        possible.filter(move |element| family(element) == wanted && same_label(&called(page, element), &print.name)),
    )
}

/// The names of the fields of the form whose one submit button this is.
fn submitted_fields(element: &Node) -> Option<Vec<String>> {
    let form = element.matches(SUBMITS).then(|| element.node_property("form")).flatten()?;
    let only = form.query(SUBMITS).all(|button| button == *element || !button.is_visible());
    let name = |field: Node| {
        stable_attribute(&field, "name").or_else(|| stable_attribute(&field, "id")).or_else(|| field.attribute("type"))
    };
    only.then(|| {
        form.query("input:not([type=hidden i], [type=submit i]), select, textarea").filter_map(name).take(20).collect()
    })
}

pub fn submit_buttons(page: &Page) -> impl Iterator<Item = Node> {
    page.query(None, SUBMITS).filter(|button| submitted_fields(button).is_some())
}

/// All but `twins` and `row`, which take a search of the page.
pub fn own(page: &Page, element: &Node, ranking: &Ranking) -> Fingerprint {
    let fixed_value = element.matches("[type=radio i], [type=checkbox i], [type=submit i], button").then_some("value");
    let names = ["id", "name", "href", "for", "placeholder", "title", "alt"]
        .into_iter()
        .chain(fixed_value)
        .chain(ranking.test_attributes());
    let attributes = names.filter_map(|name| Some((name.to_owned(), stable_attribute(element, name)?)));
    let name = called(page, element);
    let class = Some(stable_classes(element).join(" ")).filter(|class| !class.is_empty());
    let origin = element
        .matches("iframe, frame")
        .then(|| element.text_property("src"))
        .filter(|source| source.starts_with("http"));
    let origin =
        origin.map(|source| address::without_query(&source).splitn(4, '/').take(3).collect::<Vec<_>>().join("/"));
    let extra = [
        ("class", class),
        ("origin", origin),
        ("icon", Some(icon(element)).filter(|icon| name.is_empty() && !icon.is_empty())),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name.to_owned(), value?)));
    let places = element.lineage().skip(1).filter(|outer| outer.matches(PLACES));
    let mut place: Vec<String> =
        places.take(5).map(|outer| outer.attribute("role").unwrap_or_else(|| outer.tag())).collect();
    place.reverse();
    let (rect, scrolled) =
        (element.rect(), Node::page_scroller().map(|page| page.scroll_position()).unwrap_or_default());
    Fingerprint {
        tag: element.tag(),
        role: element.role(),
        input_type: element.input_type(),
        name,
        before: page.neighbour(element, false),
        after: page.neighbour(element, true),
        attributes: attributes.chain(extra).collect(),
        place: place.join(" "),
        rect: [rect.x + scrolled.x, rect.y + scrolled.y, rect.width, rect.height].map(|length| length.round() as i32),
        filled: element.is_text_field() && !element.value().is_empty(),
        submits: submitted_fields(element),
        ..Fingerprint::default()
    }
}

pub fn of(page: &Page, element: &Node, ranking: &Ranking) -> Fingerprint {
    let print = own(page, element, ranking);
    let twins = look_alikes(page, &print)
        .filter(|other| other != element && other.is_visible())
        .take(MOST_TWINS as usize)
        .count();
    Fingerprint { twins: twins as u32, ..print }
}
