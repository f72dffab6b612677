//! An element for the frameworks that know only CSS and XPath.

use reenact_model::locator::selector::{
    css_attribute, is_identifier, xpath_beside, xpath_conditions, xpath_labelled, xpath_tag,
};
use reenact_model::locator::{By, Element, Locator};
use reenact_model::{Action, Step};

#[derive(PartialEq)]
pub enum Query {
    Id(String),
    Css(String),
    XPath(String),
    /// CSS selectors, each after the first for the shadow root of the one before.
    Shadow(Vec<String>),
}

fn css(locator: &Locator) -> Option<String> {
    match locator {
        Locator { within: Some(_), .. } | Locator { visible: true, .. } => None,
        Locator { by: By::Attribute { attribute, value, tag }, .. } => Some(css_attribute(tag, attribute, value)),
        Locator { by: By::Css { css }, .. } => Some(css.clone()),
        _ => None,
    }
}

/// For a step without a path. No page has checked this XPath, so it allows for each way to say the same.
fn unchecked_xpath(locator: &Locator) -> Option<String> {
    let (node, labelled) = match &locator.by {
        _ if locator.within.is_some() => return None,
        By::Xpath { xpath } => return Some(xpath.clone()),
        By::Beside { text, tag, after } => return Some(xpath_beside(text, tag, *after)),
        By::Text { tag, .. } if !tag.is_empty() => (xpath_tag(tag, true), None),
        By::Text { .. } => ("*".to_owned(), None),
        By::Label { text } | By::Role { name: text, .. } => {
            ("*[@role or self::a or self::button or self::input or self::select or self::textarea]".into(), Some(text))
        }
        _ => return None,
    };
    let conditions: Vec<_> = xpath_conditions(&locator.by)
        .into_iter()
        .chain(labelled.into_iter().flat_map(|text| xpath_labelled(text)))
        .collect();
    let matching = format!("{node}[{}]", conditions.join(" or "));
    Some(format!("//{matching}[not(.//{matching})]"))
}

pub fn position(element: &Element) -> Option<&[String]> {
    element.target.locators.iter().find_map(|locator| match &locator.by {
        By::Position { css } => Some(css.as_slice()),
        _ => None,
    })
}

impl Query {
    /// The element's first locator if CSS can say it. Roles, labels and containers are in its path.
    pub fn of(element: &Element) -> Option<Self> {
        let locators = &element.target.locators;
        if let Some([hosts @ .., last]) = position(element).filter(|css| css.len() > 1) {
            let inside = locators.iter().find_map(css).unwrap_or_else(|| last.clone());
            return Some(Self::Shadow([hosts, &[inside]].concat()));
        }
        let by_css = |locator: &Locator| match (&locator.by, css(locator)?) {
            (By::Attribute { attribute, value, .. }, _) if attribute == "id" && is_identifier(value) => {
                Some(Self::Id(value.clone()))
            }
            (_, css) => Some(Self::Css(css)),
        };
        if element.target.shadow.is_some() {
            // The element's path names its shadow host, and a click on the host could pass by mistake.
            return None;
        }
        locators
            .first()
            .and_then(by_css)
            .or_else(|| (!element.path.is_empty()).then(|| Self::XPath(element.path.clone())))
            .or_else(|| {
                locators.iter().find_map(|locator| by_css(locator).or(unchecked_xpath(locator).map(Self::XPath)))
            })
            .or_else(|| position(element)?.first().cloned().map(Self::Css))
    }

    /// JavaScript that finds it in `document`, or gives null or undefined.
    pub fn script(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let hop = |css: &String| format!("querySelector({})", quoted(css));
        match self {
            Self::Id(id) => format!("document.getElementById({})", quoted(id)),
            Self::Css(css) => format!("document.{}", hop(css)),
            Self::XPath(xpath) => {
                format!(
                    "document.evaluate({}, document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue",
                    quoted(xpath)
                )
            }
            Self::Shadow(parts) => {
                format!("document.{}", parts.iter().map(hop).collect::<Vec<_>>().join("?.shadowRoot?."))
            }
        }
    }

    /// JavaScript for the list of all that it matches. In a shadow root that is the first match, which may be null.
    pub fn script_for_all(&self) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Css(css) => format!("[...document.querySelectorAll({})]", quoted(css)),
            Self::XPath(xpath) => format!(
                "(found => Array.from({{ length: found.snapshotLength }}, (_, at) => found.snapshotItem(at)))\
                 (document.evaluate({}, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE))",
                quoted(xpath)
            ),
            Self::Id(_) | Self::Shadow(_) => format!("[{}]", self.script()),
        }
    }

    /// The query for an element of a supported step, which always has one.
    pub fn to(element: &Element) -> Self {
        Self::of(element).unwrap_or_else(|| Self::XPath(element.path.clone()))
    }
}

/// Why a framework that knows only CSS, XPath and plain input cannot do the step, if it cannot.
pub fn unsupported_reason(step: &Step) -> Option<&'static str> {
    if super::step::in_closed_root(step) {
        return Some("a script cannot reach into a closed shadow root");
    }
    let lost = super::step::elements(step).iter().any(|element| Query::of(element).is_none());
    lost.then_some("none of its element's locators can be written as CSS or XPath")
        .or(super::step::beyond_plain_input(step))
}

/// The role and name of an element's first locator, as Puppeteer's ARIA selectors take them. Those have no escapes.
pub fn aria(element: &Element) -> Option<String> {
    match element.target.locators.first()? {
        Locator { by: By::Role { role, name }, within: None, .. } if is_identifier(role) && !name.is_empty() => {
            let is_plain = |c: char| c.is_alphanumeric() || " .,:!?-_&/+".contains(c);
            name.chars().all(is_plain).then(|| format!("{name}[role=\"{role}\"]"))
        }
        _ => None,
    }
}

pub fn in_shadow(step: &Step) -> bool {
    step.target.as_ref().is_some_and(|target| target.shadow.is_some())
}

pub fn drags_between_frames(step: &Step) -> bool {
    let frames = |element: &Element| element.target.frames.iter().map(Query::of).collect::<Vec<_>>();
    matches!(super::step::own_elements(step).as_slice(), [from, to] if matches!(step.action, Action::Drag(_)) && frames(from) != frames(to))
}
