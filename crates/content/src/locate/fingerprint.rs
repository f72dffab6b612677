//! Takes an element's fingerprint, and finds the elements that a person would mistake for it.

use super::container::stable_classes;
use super::context::{ends_in_count, is_only_count};
use super::describe::{icons, stable_attribute};
use super::find::{Matches, distinct, next_to, possibly_named};
use crate::dom::name::generated;
use crate::dom::{Node, Page, aria};
use reenact_model::locator::Fingerprint;
use reenact_model::locator::fingerprint::{Family, MOST_TWINS};
use reenact_model::locator::generated::{is_passing_text, without_count};
use reenact_model::locator::key::signs;
use reenact_model::locator::selector::{Shape, css_tag};
use reenact_model::locator::strategy::Ranking;
use reenact_model::text::{is_glyph, normalize, same_label, shorten};
use reenact_model::{address, sentence};
use std::collections::BTreeMap;

const SUBMITS: &str = "button:not([type=button i], [type=reset i]), input:is([type=submit i], [type=image i])";
/// Two shapes with nothing in them look alike if their sizes are this near.
const SAME_SHAPE: f64 = 0.6;
const LONGEST_NAME: usize = 80;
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
    // The marks of a scale, run together, are no name.
    let is_scale = |text: &String| {
        !text.contains(char::is_alphabetic) && element.query("*").nth(2).is_some() && !element.matches(aria::CONTROLS)
    };
    let own_text = || own_text().filter(|(text, _)| !is_scale(text));
    let name = readable(page.written_name(element))
        .or_else(|| readable(page.caption(element).or_else(|| Some(own_text()?.0))?))
        .or_else(|| {
            readable(element.is_field().then(|| page.beside(element, element.is_toggle())).flatten().filter(
                |text| !is_passing_text(text) && (element.closest("td, th").is_none() || !element.is_toggle()),
            )?)
        })
        .or_else(|| {
            (element.tag() == "label").then(|| readable(page.written_name(&element.labelled_control()?))).flatten()
        });
    let name = name.filter(|name| !is_only_count(element, name)).unwrap_or_default();
    shorten(if ends_in_count(element, &name) { without_count(&name) } else { &name }, LONGEST_NAME)
}

/// The picture in a control, which is the name of one that has no words.
pub fn icon(element: &Node) -> String {
    let values = |shape: Shape| shape.attributes.into_iter().map(|(_, value)| value).chain(shape.classes);
    let drawn = ["::before", "::after"].map(|pseudo| generated(element, pseudo).trim().to_owned());
    // A checkbox draws its state, which is not its name.
    let drawn = drawn.into_iter().filter(|symbol| !symbol.is_empty() && !element.is_field());
    icons(element).into_iter().flat_map(values).chain(drawn).collect::<Vec<_>>().join(" ")
}

/// What is drawn in a control: the glyphs of an icon font, images from style sheets, and strokes.
fn picture(element: &Node) -> String {
    if !element.matches(aria::CONTROLS) || element.is_field() {
        return String::new();
    }
    let drawn = |part: Node| {
        let image = |property| Some(part.style(property)).filter(|image| image.starts_with("url("));
        let image =
            image("mask-image").or_else(|| Some(image("background-image")? + &part.style("background-position")));
        // The folder differs between servers, and an inline image may be long.
        let file = image.map(|image| if image.contains("data:") { image } else { image.rsplit('/').take(1).collect() });
        let glyphs = ["::before", "::after"].map(|pseudo| generated(&part, pseudo)).concat();
        let all = [Some(glyphs), file, part.attribute("d")].into_iter().flatten().collect::<String>();
        // One arrow, turned, is another.
        let turn = || part.style("transform") + &part.style("rotate");
        (!all.trim().is_empty()).then(|| all + &turn())
    };
    let parts = std::iter::once(element.clone()).chain(element.query("*").take(6));
    Some(parts.filter_map(drawn).collect::<String>())
        .filter(|all| !all.is_empty())
        .map_or_else(String::new, |all| format!("{:08x}", reenact_model::text::hash(&all)))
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

/// Nested elements with one text are one thing to a person. Given the smallest, this is the one that stands for all:
/// of those with the recorded tag, the nearest in size.
fn standing_for(page: &Page, smallest: &Node, print: &Fingerprint) -> Option<Node> {
    let text = page.opening(smallest);
    let same = |other: &Node| page.opening(other) == text;
    if smallest.children().any(|child| same(&child)) {
        return None;
    }
    let likeness = |element: &Node| print.size_likeness(element.rect().width, element.rect().height);
    let tagged = smallest.lineage().take_while(same).filter(|outer| outer.tag() == print.tag);
    tagged.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).or_else(|| Some(smallest.clone()))
}

fn wordless_alikes<'a>(page: &'a Page, scope: Option<&'a Node>, print: &'a Fingerprint) -> Matches<'a> {
    let by_shape = print.is_blank() && print.family() == Family::Other;
    let in_shape = |other: &Node| print.size_likeness(other.rect().width, other.rect().height) > SAME_SHAPE;
    Box::new(page.query(scope, &css_tag(&print.tag)).filter(move |other| {
        (!by_shape || in_shape(other)) && family(other) == print.family() && print.shows(&icon(other), &picture(other))
    }))
}

/// The elements of the same family that go by the same name, hidden ones included.
pub fn look_alikes<'a>(page: &'a Page, print: &'a Fingerprint) -> Matches<'a> {
    let wanted = print.family();
    let (name, cut) = (print.name.as_str(), print.name.chars().count() >= LONGEST_NAME);
    let named = |css: &str| possibly_named(page, None, css, name, cut);
    let runs = || page.pieces(name, cut).nodes().filter(Node::is_text);
    let possible: Matches<'a> = match wanted {
        _ if name.is_empty() => wordless_alikes(page, None, print),
        Family::Other => {
            let length = signs(name).len();
            let fits = move |outer: &Node| cut || signs(&page.opening(outer).0).len() <= length;
            let holders = distinct(runs().flat_map(move |run| run.parents().take_while(fits)));
            let by_text = holders.filter_map(move |element| standing_for(page, &element, print));
            Box::new(
                by_text
                    .filter(|element| !element.matches("[aria-label], [aria-labelledby], [title], head *"))
                    .chain(named("[aria-label], [aria-labelledby], [title], img, label:has(slot)"))
                    .chain(named(aria::OPENERS).filter(|opener| {
                        page.caption(opener).is_some() && !opener.matches("[aria-label], [aria-labelledby], [title]")
                    })),
            )
        }
        Family::Command | Family::Frame => named(&format!("a, iframe, frame, [role=tab], {}", aria::CONTROLS)),
        _ => {
            // A field of another tag may stand between a text and the field that it is beside.
            let ways = ["input", "select", "textarea"].into_iter().flat_map(|tag| [(tag, false), (tag, true)]);
            let beside = runs()
                .flat_map(move |run| ways.clone().filter_map(move |(tag, after)| next_to(page, &run, tag, after)));
            let unlabelled = distinct(beside).filter(move |field| page.written_name(field).is_empty());
            let labelled =
                named("input, select, textarea, [role]").filter(|field| !page.written_name(field).is_empty());
            Box::new(labelled.chain(unlabelled))
        }
    };
    let has_the_name = move |element: &Node| {
        same_label(&called(page, element), &print.name) || is_captioned_picture(page, element, print)
    };
    Box::new(possible.filter(move |element| family(element) == wanted && has_the_name(element)))
}

/// Whether an element shows nothing but the picture that `recorded` was known by. It may have a title or label besides.
fn is_captioned_picture(page: &Page, element: &Node, recorded: &Fingerprint) -> bool {
    recorded.name.is_empty()
        && !recorded.is_blank()
        && page.opening(element).0.is_empty()
        && recorded.shows(&icon(element), &picture(element))
}

/// An element's fingerprint, for comparing with `recorded`. A picture that has gained a title is still that picture.
pub fn to_compare(page: &Page, element: &Node, recorded: &Fingerprint, ranking: &Ranking) -> Fingerprint {
    let name = if is_captioned_picture(page, element, recorded) { String::new() } else { called(page, element) };
    under_name(page, element, name, ranking)
}

/// The look-alikes of an element without words that are nearest to it in the markup.
pub fn look_alikes_near(page: &Page, element: &Node, print: &Fingerprint) -> Vec<Node> {
    let in_box = |outer: Node| {
        wordless_alikes(page, Some(&outer), print)
            .filter(|other| other != element && other.is_visible())
            .take(1)
            .collect()
    };
    element.lineage().skip(1).map(in_box).find(|found: &Vec<Node>| !found.is_empty()).unwrap_or_default()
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
    under_name(page, element, called(page, element), ranking)
}

fn under_name(page: &Page, element: &Node, name: String, ranking: &Ranking) -> Fingerprint {
    let fixed_value = element.matches("[type=radio i], [type=checkbox i], [type=submit i], button").then_some("value");
    let names = ["id", "name", "href", "for", "placeholder", "title", "alt"]
        .into_iter()
        .chain(fixed_value)
        .chain(ranking.test_attributes());
    let attributes = names.filter_map(|name| Some((name.to_owned(), stable_attribute(element, name)?)));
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
        ("picture", name.is_empty().then(|| picture(element)).filter(|picture| !picture.is_empty())),
        ("icon", Some(icon(element)).filter(|icon| name.is_empty() && !icon.is_empty())),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((name.to_owned(), value?)));
    // To collect them would bring in a sort.
    let mut known = BTreeMap::new();
    known.extend(attributes.chain(extra));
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
        attributes: known,
        place: place.join(" "),
        rect: [rect.x + scrolled.x, rect.y + scrolled.y, rect.width, rect.height].map(|length| length.round() as i32),
        filled: element.is_text_field() && !element.value().is_empty(),
        submits: submitted_fields(element),
        ..Fingerprint::default()
    }
}

pub fn of(page: &Page, element: &Node, ranking: &Ranking) -> Fingerprint {
    let print = own(page, element, ranking);
    let is_nested = |other: &Node| !print.name.is_empty() && (other.holds(element) || element.holds(other));
    let twins = look_alikes(page, &print)
        .filter(|other| other != element && other.is_visible() && !is_nested(other))
        .take(MOST_TWINS as usize)
        .count();
    Fingerprint { twins: twins as u32, ..print }
}
