//! One element of an outline: its role, name, states and value.

use crate::dom::{Node, Page, aria};
use crate::secrets;
use reenact_model::secret::SecretKind;
use reenact_model::text::{is_glyph, normalize, shorten};
use reenact_protocol::outline::Item;

const LONGEST_NAME: usize = 150;
const LONGEST_VALUE: usize = 500;
const MOST_OPTIONS: usize = 30;
const OWN_CONTROLS: &str = "[role=textbox], [role=searchbox], [role=spinbutton], [contenteditable]:read-write";

pub fn is_control(element: &Node) -> bool {
    element.matches(aria::CONTROLS) || element.matches(aria::COMPOUND_CONTROLS) || element.matches(OWN_CONTROLS)
}

/// Its ARIA role, or else what a person would take it for.
pub fn role(element: &Node) -> String {
    match (element.role(), element.tag().as_str()) {
        (role, _) if !role.is_empty() => role,
        (_, "input") => element.input_type(),
        (_, "iframe" | "frame") => "frame".into(),
        (_, "summary") => "button".into(),
        (_, tag @ ("form" | "canvas" | "video" | "audio")) => tag.into(),
        _ if element.is_editable() => "textbox".into(),
        _ => "clickable".into(),
    }
}

pub fn name(page: &Page, element: &Node) -> String {
    let readable = |text: String| Some(normalize(&text.replace(is_glyph, ""))).filter(|text| !text.is_empty());
    let name = readable(page.written_name(element)).or_else(|| {
        let is_bare = element.matches(aria::CONTROLS) && !element.is_field() && element.inner_text().trim().is_empty();
        let icon = is_bare.then(|| readable(crate::locate::icon(element))).flatten()?;
        // The strokes of a drawing tell a reader less than the control's own class.
        let is_strokes = matches!(icon.as_bytes(), [b'M' | b'm', b'0'..=b'9' | b'-' | b'.' | b' ', ..]);
        Some(if is_strokes { format!("hint: {}", hint(element)) } else { format!("icon: {icon}") })
    });
    shorten(&name.unwrap_or_default(), LONGEST_NAME)
}

pub fn plain(page: &Page, element: &Node) -> Item {
    Item { role: role(element), name: name(page, element), ..Item::default() }
}

/// What the markup calls an element that shows no word.
fn hint(element: &Node) -> String {
    let file = |source: String| source.rsplit('/').next().filter(|_| !source.starts_with("data:")).map(str::to_owned);
    let of = |part: Node| {
        let named =
            ["data-testid", "data-icon", "class", "id", "name"].into_iter().find_map(|name| part.attribute(name));
        named.or_else(|| file(part.attribute("src").or_else(|| part.attribute("href"))?))
    };
    let found = [element.clone()].into_iter().chain(element.query("*").take(3)).find_map(of);
    shorten(&normalize(&found.unwrap_or_else(|| element.tag())), 60)
}

pub fn clickable(page: &Page, element: &Node) -> Item {
    let mut item = plain(page, element);
    if matches!(item.role.as_str(), "list" | "listitem" | "row" | "cell" | "gridcell" | "article" | "group") {
        item = Item { role: "clickable".into(), ..Item::default() };
    }
    let is_wordless = || String::from(element.raw_text().trim()).chars().all(is_glyph);
    if item.name.is_empty() && is_wordless() {
        item.name = format!("hint: {}", hint(element));
    }
    item
}

pub fn control(page: &Page, element: &Node) -> Item {
    control_up_to(page, element, LONGEST_VALUE)
}

pub fn control_up_to(page: &Page, element: &Node, longest_value: usize) -> Item {
    let mut item = plain(page, element);
    let stated = [
        ("expanded", "true", "expanded"),
        ("expanded", "false", "collapsed"),
        ("selected", "true", "selected"),
        ("pressed", "true", "pressed"),
        ("invalid", "true", "invalid"),
    ];
    if element.matches("[aria-expanded], [aria-selected], [aria-pressed], [aria-invalid]") {
        let holds = |(name, value, _): &(&str, &str, &str)| {
            element.attribute(&format!("aria-{name}")).as_deref() == Some(value)
        };
        item.states.extend(stated.into_iter().filter(holds).map(|(.., state)| state.to_owned()));
    }
    let native = [
        (":checked, [aria-checked=true]", "checked"),
        (":disabled, [aria-disabled=true]", "disabled"),
        (":required", "required"),
        ("[readonly]", "readonly"),
        ("details[open] > summary", "expanded"),
    ];
    item.states.extend(native.into_iter().filter(|(css, _)| element.matches(css)).map(|(_, state)| state.to_owned()));
    if element.tag() == "select" {
        let options = element.labelled_options();
        let chosen: Vec<&str> =
            options.iter().filter(|(option, _)| option.flag("selected")).map(|(_, label)| label.as_str()).collect();
        item.value = Some(chosen.join(", "));
        let shown = options.iter().filter(|(option, _)| !option.flag("hidden"));
        item.options = shown.take(MOST_OPTIONS).map(|(_, label)| shorten(label, 60)).collect();
        item.states.extend((options.len() > MOST_OPTIONS).then(|| format!("{} options", options.len())));
    } else if element.is_text_field() || element.takes_value() || element.is_editable() {
        let value = if element.is_field() { element.value() } else { element.inner_text() };
        if element.input_type() == "password" {
            secrets::mark(element);
        }
        match value.is_empty() {
            true => {}
            false if secrets::kind(page, element).or(SecretKind::of_value(&value)).is_some() => {
                item.states.push("secret".into())
            }
            false => item.value = Some(shorten(&value, longest_value)),
        }
    } else if matches!(item.role.as_str(), "slider" | "spinbutton") {
        item.value = element.attribute("aria-valuetext").or_else(|| element.attribute("aria-valuenow"));
    }
    item
}
