//! XPaths for the elements that no container tells apart: by a column's heading, by the other half of a row that is
//! split over containers, by the group row above; and for a name with a count in it.

use super::container::{bare_shape, keys, stable_classes};
use crate::dom::{Node, Page, aria, document};
use reenact_model::locator::generated::{is_generated, is_volatile_text};
use reenact_model::locator::selector::{Shape, xpath_holds, xpath_says, xpath_string};
use reenact_model::text::normalize;

const ROWS: &str = "tr, [role=row]";
const CELLS: &str = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const HEADING_ROWS: &str = "thead tr, tr:not(:has(td)), [role=row]:has([role=columnheader])";
/// What the parts of one row have in common, and what the cells of one column do.
const ROW_ATTRIBUTES: [&str; 6] = ["row-id", "data-id", "aria-rowindex", "row-index", "data-rowindex", "data-row-key"];
const COLUMN_ATTRIBUTES: [&str; 5] = ["col-id", "data-field", "data-column", "data-col", "data-label"];

/// A piece of an XPath, with what it says as nouns and texts.
#[derive(Clone, Default)]
pub struct Relation {
    pub xpath: String,
    pub context: Vec<(String, String)>,
}

fn relation(xpath: String, noun: &str, text: &str) -> Relation {
    Relation { xpath, context: vec![(noun.to_owned(), text.to_owned())] }
}

fn selects_only(xpath: &str, element: &Node) -> bool {
    document().evaluate(xpath).is_some_and(|found| found == [element.clone()])
}

fn kind(node: &Node) -> String {
    let role = node.attribute("role").map(|role| ("role".to_owned(), role));
    Shape { attributes: role.into_iter().collect(), ..bare_shape(node) }.xpath()
}

/// The conditions that a node holds one of its best texts, each with that text.
fn holding(page: &Page, node: &Node, element: &Node) -> Vec<(String, String)> {
    let condition = |(_, phrase): (usize, _)| {
        let [plain, _] = xpath_holds(&phrase);
        (plain, phrase.text)
    };
    keys(page, node, element).0.into_iter().take(2).map(condition).collect()
}

/// For a row that is split over containers: the attribute that its parts share, and those.
fn parts_of(page: &Page, row: &Node) -> Option<(&'static str, Vec<Node>)> {
    let (name, value) = ROW_ATTRIBUTES.into_iter().find_map(|name| Some((name, row.attribute(name)?)))?;
    let grid = row.closest("[role=grid], [role=treegrid], [role=table]")?;
    let parts: Vec<Node> =
        page.with_attribute(Some(&grid), "", name, &value).filter(|part| part.matches(ROWS)).take(4).collect();
    (parts.len() > 1).then_some((name, parts))
}

/// The row, with the parts of it that a grid has in other containers.
pub fn row_parts(row: &Node) -> Vec<Node> {
    let beside = || {
        let index =
            reenact_model::locator::selector::css_attribute("", "aria-rowindex", &row.attribute("aria-rowindex")?);
        let grid = row.closest("[role=grid], [role=treegrid], [role=table]").filter(|_| row.tag() != "tr")?;
        Some(grid.query(&index).filter(|part| part.matches(ROWS)).collect())
    };
    beside().unwrap_or_else(|| vec![row.clone()])
}

/// The ways to name a row by any of its parts.
fn split_row(page: &Page, row: &Node, element: &Node) -> Vec<Relation> {
    let Some((name, parts)) = parts_of(page, row) else { return Vec::new() };
    let by_part = |part: &Node| {
        // The inner path is evaluated once for each row, so it starts from the text, which is quickest.
        let by_text = |(_, text): (String, String)| {
            let holder = format!("//text()[{}]/ancestor::{}", xpath_says(&text)[0], kind(part));
            relation(format!("//{}[@{name}={holder}/@{name}]", kind(row)), "row", &text)
        };
        // Where the element is itself the row's best text, as an id is, that names the row too.
        holding(page, part, if part == row { row } else { element }).into_iter().map(by_text).collect::<Vec<_>>()
    };
    parts.iter().flat_map(by_part).collect()
}

/// The ways to name a row by its own text, alone and under the nearest row that heads a group.
fn own_row(page: &Page, row: &Node, element: &Node) -> Vec<Relation> {
    let alone = holding(page, row, element)
        .into_iter()
        .map(|(holds, text)| relation(format!("//{}[{holds}]", kind(row)), "row", &text));
    let alone: Vec<Relation> = alone.collect();
    let mut above = std::iter::successors(row.previous(), Node::previous).filter(Node::is_element).take(500);
    let head = above
        .find(|other| other.children().count() == 1)
        .and_then(|head| holding(page, &head, element).into_iter().next());
    let grouped = head.zip(alone.first()).map(|((holds, text), own)| Relation {
        xpath: format!("{}[preceding-sibling::*[count(*)=1][1][{holds}]]", own.xpath),
        context: [own.context.clone(), vec![("group".into(), text)]].concat(),
    });
    alone.into_iter().chain(grouped).collect()
}

/// The way from a row to its cell in this cell's column.
fn column(page: &Page, row: &Node, cell: &Node) -> Option<Relation> {
    let text_of = |heading: &Node| Some(page.phrases(heading).into_iter().next()?.0);
    let named = COLUMN_ATTRIBUTES
        .into_iter()
        .find_map(|name| Some((name, cell.attribute(name).filter(|value| !is_generated(value))?)));
    if let Some((name, value)) = named {
        let heading =
            page.with_attribute(None, "", name, &value).find(|other| other.matches("th, [role=columnheader]"));
        let text = heading.as_ref().and_then(text_of).map_or(value.clone(), |phrase| phrase.text);
        return Some(relation(format!("//*[@{name}={}]", xpath_string(&value)), "column", &text));
    }
    let place = row.children().position(|other| other == *cell)?;
    let is_alike = |headings: &Node| headings != row && headings.children().count() == row.children().count();
    let headings = row.parents().take(6).find_map(|outer| outer.query(HEADING_ROWS).take(4).find(is_alike))?;
    let heading = headings.children().nth(place)?;
    let phrase = text_of(&heading)?;
    let ([says, _], [holds, _]) = (xpath_says(&phrase.text), xpath_holds(&phrase));
    let own = format!("{}[{says} or {holds}]", kind(&heading));
    let nearest = format!("ancestor::*[.//{own}][1]//{own}");
    Some(relation(
        format!("/*[{nearest} and count(preceding-sibling::*)=count({nearest}/preceding-sibling::*)]"),
        "column",
        &phrase.text,
    ))
}

/// The ways from a row or cell down to the element.
fn inward(page: &Page, element: &Node) -> Vec<String> {
    let text =
        page.text(element).filter(|text| !text.is_empty() && element.matches(aria::CONTROLS) && !element.is_field());
    let by_text = text.map(|text| format!("//{}[{}]", bare_shape(element).xpath(), xpath_says(&text)[0]));
    let with =
        |name: &str| Some(Shape { attributes: vec![(name.into(), element.attribute(name)?)], ..bare_shape(element) });
    let classes =
        stable_classes(element).into_iter().map(|class| Shape { classes: vec![class], ..bare_shape(element) });
    let shapes = with("type").into_iter().chain([bare_shape(element)]).chain(classes).chain(with("aria-label"));
    by_text.into_iter().chain(shapes.map(|shape| format!("//{}", shape.xpath()))).collect()
}

/// Whether the element is in a row of which other containers hold a part.
pub fn is_in_split_row(page: &Page, element: &Node) -> bool {
    element.closest(ROWS).is_some_and(|row| parts_of(page, &row).is_some())
}

/// An XPath that selects the element alone, by its row and if need be its column.
pub fn in_table(page: &Page, element: &Node) -> Option<Relation> {
    let row = element.closest(ROWS).filter(|row| row.root() == document() && element.root() == document())?;
    let cell = element.closest(CELLS).filter(|cell| row.holds(cell));
    let rows = [split_row(page, &row, element), own_row(page, &row, element)].concat();
    let is_steady = |row: &Relation| {
        row.context.iter().all(|(_, text)| !is_volatile_text(text) || text.contains(char::is_alphabetic))
    };
    let rows = crate::order::by_rank(rows, |row| usize::from(!is_steady(row)));
    let column = cell.as_ref().and_then(|cell| column(page, &row, cell));
    let ends =
        if cell.as_ref() == Some(element) || row == *element { vec![String::new()] } else { inward(page, element) };
    // A control is known by its name in whichever column, and a bare box or cell by its column.
    let has_name = element.matches("a, button");
    let columns = if has_name { [None, column.as_ref()] } else { [column.as_ref(), None] };
    // A row of headings may have no text but its columns'.
    let any_row =
        row.matches(HEADING_ROWS).then(|| Relation { xpath: format!("//{}", kind(&row)), context: Vec::new() });
    rows.iter().take(4).chain(&any_row).find_map(|row| {
        let found = document().evaluate(&row.xpath).filter(|found| found.iter().any(|part| part.holds(element)))?;
        let is_alone = |inner: &String| {
            found
                .iter()
                .flat_map(|part| part.evaluate(&format!(".{inner}")).unwrap_or_default())
                .take(2)
                .eq([element.clone()])
        };
        columns.iter().filter(|column| column.is_some() || !row.context.is_empty()).find_map(|column| {
            let Relation { xpath: across, context } = column.cloned().unwrap_or_default();
            let inner = ends.iter().map(|end| format!("{across}{end}")).find(is_alone)?;
            Some(Relation { xpath: row.xpath.clone() + &inner, context: [context, row.context.clone()].concat() })
        })
    })
}

fn is_badge(part: &Node) -> bool {
    let text = normalize(&String::from(part.raw_text()));
    let is_number =
        text.contains(|c: char| c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_digit() || "()+".contains(c));
    let is_marked = || part.matches("sup, [class*=badge i], [class*=count i], [class*=pill i]");
    is_number && (is_marked() || part.pixels("border-top-left-radius") > 0.0)
}

/// Whether a control's text ends in a count: one in a badge, or in brackets.
pub fn ends_in_count(element: &Node, text: &str) -> bool {
    let bare = reenact_model::locator::generated::without_count(text);
    let is_counted = || text.ends_with([')', ']']) || element.query("*").rev().take(3).any(|part| is_badge(&part));
    bare != text && bare.contains(char::is_alphabetic) && element.matches("a, button, summary, [role]") && is_counted()
}

/// Whether a control is a picture with a count on it, like a bell that says 3.
pub fn is_only_count(element: &Node, text: &str) -> bool {
    !text.is_empty()
        && !text.contains(char::is_alphabetic)
        && element.matches("a, button")
        && element.query("i, svg, img").next().is_some()
        && element.query("*").rev().take(3).any(|part| is_badge(&part))
}

/// An XPath for a control whose text ends in a count, which holds whatever that count is.
pub fn with_any_count(page: &Page, element: &Node) -> Option<String> {
    let text = page.text(element).filter(|text| ends_in_count(element, text) && element.root() == document())?;
    let varying = "0123456789()[]+";
    let rest = normalize(&text.replace(|c| varying.contains(c), ""));
    let xpath =
        format!("//{}[normalize-space(translate(., \"{varying}\", \"\"))={}]", kind(element), xpath_string(&rest));
    selects_only(&xpath, element).then_some(xpath)
}
