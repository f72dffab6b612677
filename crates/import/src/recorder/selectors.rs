//! Chrome Recorder's selectors: CSS, `aria/`, `text/`, `xpath/` and `pierce/`, alone or in chains.

use crate::selector::{MOST_SELECTORS, by_css, by_locator, by_xpath, is_positional, ranked};
use reenact_model::locator::selector::{is_identifier, xpath_string};
use reenact_model::locator::{By, Container, Element, Locator, Shadow};
use reenact_model::text::normalize;
use serde::Deserialize;

/// One selector, or a chain of them from an ancestor or shadow host down to the element.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a selector, or a list of them")]
pub enum Chain {
    One(String),
    Many(Vec<String>),
}

impl Chain {
    pub fn parts(&self) -> &[String] {
        match self {
            Self::One(part) => std::slice::from_ref(part),
            Self::Many(parts) => parts,
        }
    }
}

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    /// It names the element, and means here just what it meant there.
    Exact,
    /// It names the element, in a way that Reenact can only approach.
    Close,
    Positional,
    /// It is a part of the element's text, or a name that needed an ancestor to be unique.
    Loose,
}

/// The element's tag, if one of its selectors ends in it.
pub fn tag(chains: &[Chain]) -> Option<&str> {
    let lasts = chains.iter().filter_map(|chain| chain.parts().last());
    lasts.filter(|last| !last.starts_with("aria/") && !last.starts_with("text/")).find_map(|last| {
        let step = last.rsplit(['/', ' ', '>']).next()?;
        let quotes = step.matches(['"', '\'']).count();
        step.split(['[', ':', '.', '#']).next().filter(|tag| is_identifier(tag) && quotes.is_multiple_of(2))
    })
}

pub fn is_named(chains: &[Chain]) -> bool {
    chains.iter().flat_map(Chain::parts).any(|part| part.starts_with("aria/") || part.starts_with("text/"))
}

/// The name and role in `Save[role="button"]`.
fn name_and_role(selector: &str) -> (String, Option<&str>) {
    let with_role = selector.strip_suffix("\"]").and_then(|rest| rest.rsplit_once("[role=\""));
    let (name, role) = with_role.map_or((selector, None), |(name, role)| (name, Some(role)));
    let name = name.strip_prefix("[name=\"").and_then(|name| name.strip_suffix("\"]")).unwrap_or(name);
    (normalize(name), role.map(|role| if role == "image" { "img" } else { role }))
}

/// The control with this accessible name, as near as XPath can say it.
fn named_control(name: &str) -> String {
    let name = xpath_string(name);
    let label = format!("label[normalize-space()={name} or text()[normalize-space()={name}]]");
    format!(
        "//*[(self::a or self::button or self::summary or @role) and normalize-space()={name} \
         or (self::input or self::select or self::textarea) and (@id=//{label}/@for or ancestor::{label}) \
         or @aria-label={name} or @placeholder={name} or @alt={name} or @type=\"submit\" and @value={name}]"
    )
}

fn by_name(name: &str, role: Option<&str>, tag: Option<&str>) -> Vec<Element> {
    let plain = |by: By| by_locator(Locator::new(by), String::new());
    let with_role = |role: &str| plain(By::Role { role: role.into(), name: name.into() });
    let implied = match tag {
        Some("a") => Some(with_role("link")),
        Some("button") => Some(with_role("button")),
        Some("select" | "textarea") => Some(plain(By::Label { text: name.into() })),
        _ => None,
    };
    if let Some(role) = role {
        return vec![with_role(role)];
    }
    // XPath stops at a shadow root, and does not know every source of a name.
    let others = [
        by_xpath(named_control(name)),
        plain(By::Label { text: name.into() }),
        with_role("button"),
        with_role("link"),
        plain(By::Text { text: name.into(), tag: String::new() }),
    ];
    implied.into_iter().chain(others).collect()
}

fn inside(outer: &str, css: &str) -> Element {
    let within = Some(Container { css: outer.into(), ..Container::default() });
    by_locator(Locator { within, ..Locator::new(By::Css { css: css.into() }) }, String::new())
}

fn ways(parts: &[String], tag: Option<&str>) -> Option<(Trust, Vec<Element>)> {
    let (last, outer) = parts.split_last()?;
    let exact_unless_positional = |selector| if is_positional(selector) { Trust::Positional } else { Trust::Exact };
    let (kind, selector) = last
        .split_once('/')
        .filter(|(kind, _)| ["aria", "text", "xpath", "pierce"].contains(kind))
        .unwrap_or(("css", last));
    match (kind, outer) {
        ("aria", _) => {
            // A chain may end in something nameless, such as the icon in a button.
            let mut named = parts.iter().enumerate().rev().filter_map(|(at, part)| {
                Some((at, name_and_role(part.strip_prefix("aria/")?))).filter(|(_, (name, _))| !name.is_empty())
            });
            let (at, (name, role)) = named.next().unwrap_or((outer.len(), name_and_role(selector)));
            let trust = match (at, role) {
                (0, Some(_)) if !name.is_empty() => Trust::Close,
                (0, None) => Trust::Close,
                _ => Trust::Loose,
            };
            (role.is_some() || !name.is_empty())
                .then(|| (trust, by_name(&name, role, tag.filter(|_| at == outer.len()))))
        }
        ("text", _) => {
            let text = normalize(selector);
            let holds = format!("text()[contains(normalize-space(), {})]", xpath_string(&text));
            let whole = by_locator(Locator::new(By::Text { text, tag: String::new() }), String::new());
            Some((Trust::Loose, vec![by_xpath(format!("//body//*[{holds}][not(self::script)]")), whole]))
        }
        ("xpath", []) => Some((exact_unless_positional(selector), vec![by_xpath(selector.into())])),
        ("css" | "pierce", []) => Some((exact_unless_positional(selector), vec![by_css(selector)])),
        ("pierce", [.., host]) => {
            Some((Trust::Positional, vec![inside(host.strip_prefix("pierce/").unwrap_or(host), selector)]))
        }
        ("css", [first, between @ ..]) => {
            let inner = between.iter().chain([last]).map(|part| format!(":host {part}"));
            let by = By::Position { css: [first.clone()].into_iter().chain(inner).collect() };
            let mut shadowed = by_locator(Locator::new(by), by_css(first).path);
            shadowed.target.shadow = Some(Shadow::Open);
            // The format also lets an ancestor be no shadow host.
            Some((Trust::Close, vec![shadowed, inside(outer.last()?, selector)]))
        }
        _ => None,
    }
}

/// With `only_exact`, for counting, what Reenact can only approach comes last.
pub fn element(chains: &[Chain], only_exact: bool) -> Option<Element> {
    let tag = tag(chains);
    let mut all: Vec<_> = chains.iter().take(MOST_SELECTORS).filter_map(|chain| ways(chain.parts(), tag)).collect();
    all.sort_by_key(|(trust, _)| (only_exact && *trust == Trust::Close, *trust));
    // If the element's own id is gone, whatever has taken its place is no stand-in.
    if all.first().is_some_and(|(trust, _)| *trust == Trust::Exact) {
        all.retain(|(trust, _)| *trust <= Trust::Close);
    }
    ranked(all.into_iter().flat_map(|(_, ways)| ways)).filter(Element::can_be_sought)
}
