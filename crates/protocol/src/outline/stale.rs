//! What an earlier outline still tells of a ref whose element is gone.

use super::{Line, Piece, REF_MARK, quoted};
use reenact_model::locator::fingerprint::overlap;
use reenact_model::locator::selector::xpath_string;
use reenact_model::locator::{By, Container, Element, Locator, Phrase, Target};
use reenact_model::text::shorten;

/// A control or a text that has a ref. A text has no role.
struct Entry<'a> {
    line: &'a Line,
    role: &'a str,
    name: &'a str,
    reference: &'a str,
}

fn entries(lines: &[Line]) -> impl Iterator<Item = Entry<'_>> {
    lines.iter().flat_map(|line| {
        line.pieces.iter().enumerate().filter_map(move |(at, piece)| match (piece, line.pieces.get(at + 1)) {
            (Piece::Item(item), _) => {
                Some(Entry { line, role: &item.role, name: &item.name, reference: item.reference.as_deref()? })
            }
            (Piece::Text(name), Some(Piece::TextRef(reference))) => Some(Entry { line, role: "", name, reference }),
            _ => None,
        })
    })
}

/// The role and the name that a ref had.
pub fn name_of<'a>(reference: &str, lines: &'a [Line]) -> Option<(&'a str, &'a str)> {
    entries(lines).find(|entry| entry.reference == reference).map(|entry| (entry.role, entry.name))
}

/// What to tell an agent whose ref no longer holds: the element of the page now that is most like the one it meant.
pub fn replacement(reference: &str, then: &[Line], now: &[Line]) -> Option<String> {
    let meant = entries(then).find(|entry| entry.reference == reference)?;
    let context = meant.line.wording();
    let scored = entries(now)
        .filter(|entry| entry.role == meant.role)
        .map(|entry| (overlap(meant.name, entry.name) + overlap(&context, &entry.line.wording()), entry));
    let (_, Entry { line, role, name, reference }) =
        scored.filter(|(score, _)| *score > 0.5).reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let place = (line.wording() != name).then(|| format!(", in {}", quoted(&shorten(&line.wording(), 80))));
    let thing = format!("{role} {}", quoted(name));
    Some(format!(
        "The likely replacement is {}{REF_MARK}{reference}]{}.",
        thing.trim_start(),
        place.unwrap_or_default()
    ))
}

/// The element that a ref stood for, by its words, and by its row if it had namesakes. `None` if those did not single
/// it out, since a check that it is gone could then never fail, or never pass.
pub fn element_of(reference: &str, then: &[Line]) -> Option<Element> {
    let Entry { line, role, name, .. } = entries(then).find(|entry| entry.reference == reference)?;
    if name.is_empty() || name.ends_with('…') || ["icon: ", "hint: "].iter().any(|mark| name.starts_with(mark)) {
        return None;
    }
    let namesakes: Vec<Entry<'_>> = entries(then)
        .filter(|other| (other.role, other.name) == (role, name) && other.reference != reference)
        .collect();
    let is_own = |text: &&String| namesakes.iter().all(|other| !other.line.wording().contains(text.as_str()));
    let mut texts =
        line.pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let row = if namesakes.is_empty() { None } else { Some(texts.find(is_own)?) };
    let by = match role {
        "" | "clickable" => By::Text { text: name.into(), tag: String::new() },
        _ => By::Role { role: role.into(), name: name.into() },
    };
    let within = row.map(|text| Container {
        css: "tr, li, [role=row]".into(),
        role: None,
        says: vec![Phrase { text: text.clone(), partial: false }],
    });
    let start =
        row.map(|text| format!("//*[self::tr or self::li or @role=\"row\"][contains(., {})]", xpath_string(text)));
    let said = xpath_string(name);
    let path = format!("{}//*[normalize-space()={said} or @aria-label={said}]", start.unwrap_or_default());
    Some(Element {
        path,
        target: Target { locators: vec![Locator { within, ..Locator::new(by) }], ..Target::default() },
    })
}
