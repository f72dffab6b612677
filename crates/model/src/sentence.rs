//! Steps and locators in words, for the step list, error messages and comments in exports.

use crate::json::as_text;
use crate::key::Modifier;
use crate::locator::{By, Container, Element, Locator};
use crate::step::{
    Argument, Assertion, AssertionType, Button, Click, Repeat, Source, Store, TabMove, Typing, UploadRoute,
};
use crate::test::Handler;
use crate::text::shorten;
use crate::{Action, Step, variable};
use serde::{Deserialize, Serialize};
use std::fmt;

const LONGEST: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    Words(String),
    /// The name of something on the page.
    Name(String),
    /// What is typed, chosen or expected.
    Value(String),
}

/// Displays as plain text, with names and values in quotes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sentence(pub Vec<Span>);

impl Sentence {
    fn words(mut self, words: &str) -> Self {
        self.0.push(Span::Words(words.to_owned()));
        self
    }

    fn name(mut self, name: &str) -> Self {
        self.0.push(Span::Name(shorten(name, LONGEST)));
        self
    }

    fn value(mut self, template: &str) -> Self {
        self.0.push(Span::Value(shorten(&variable::unescape(template), LONGEST)));
        self
    }

    fn element(self, element: Option<&Element>) -> Self {
        let Some(element) = element else { return self.words("the page") };
        let Some(print) = &element.target.fingerprint else {
            return match element.target.locators.first() {
                Some(first) => self.name(&locator(first)),
                None => self.name(&element.path),
            };
        };
        let noun = noun(&print.role, &print.tag);
        // One class may be a name. Several are styling.
        let class = Some(print.hint("class")).filter(|class| !class.contains(' ')).unwrap_or_default();
        let hint = ["title", "placeholder", "name", "id", "icon"].map(|name| print.hint(name));
        let hint = [&hint[..], &[if noun == "field" { "" } else { class }, print.hint("data-testid")]].concat();
        let named = match hint.iter().find(|hint| !hint.is_empty()) {
            _ if !print.name.is_empty() => self.name(print.name.trim_end_matches([':', '*', ' '])),
            Some(hint) => self.words(&format!("the {noun} ")).name(hint),
            None if print.any_text && !print.before.is_empty() && print.row.is_none() => {
                self.words(&format!("the {noun} after ")).name(&print.before)
            }
            None => self.words(&format!("the {noun}")),
        };
        let named = print
            .context
            .iter()
            .fold(named, |so_far, (noun, says)| so_far.words(&format!(" in the {noun} ")).name(says));
        match print.row.as_ref().and_then(|row| Some((&row.noun, row.says.first()?))) {
            Some((noun, says)) => named.words(&format!(" in the {noun} ")).name(says),
            None => named,
        }
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|span| match span {
            Span::Words(words) => formatter.write_str(words),
            Span::Name(text) | Span::Value(text) => write!(formatter, "\"{text}\""),
        })
    }
}

/// What people call an element of this role or tag.
pub fn noun<'a>(role: &'a str, tag: &'a str) -> &'a str {
    match (role, tag) {
        (_, "select") => "list",
        ("textbox" | "searchbox" | "spinbutton", _) | ("", "input") => "field",
        ("listitem", _) => "item",
        ("img", _) => "image",
        ("", "iframe" | "frame") => "frame",
        ("", "svg") => "drawing",
        ("", "html" | "body") => "page",
        ("", "canvas" | "label" | "video") => tag,
        ("", _) => "element",
        _ => role,
    }
}

pub fn element(element: &Element) -> Sentence {
    Sentence::default().element(Some(element))
}

fn held(modifiers: &[Modifier]) -> String {
    modifiers.iter().map(|modifier| format!("{}+", modifier.name())).collect()
}

fn click_verb(click: &Click) -> String {
    let held = held(&click.modifiers);
    match (click.button, click.count) {
        (Button::Right, _) => held + "Right-click ",
        (Button::Middle, _) => held + "Middle-click ",
        (Button::Left, ..=1) => held + "Click ",
        (Button::Left, 2) => held + "Double-click ",
        (Button::Left, count) => format!("{held}Click {count} times on "),
    }
}

impl Sentence {
    fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }
}

/// What an assertion says, as a clause.
fn claim(check: &Assertion, on: Option<&Element>) -> Sentence {
    let (start, expected) = (Sentence::default(), check.text());
    let either = |yes, no| if check.not { no } else { yes };
    let state = |start: Sentence, yes: &str, no: &str| match check.state() {
        Some(state) => start.element(on).words(if state != check.not { yes } else { no }),
        None => start
            .element(on)
            .words(if check.not { no } else { yes })
            .words(" or not, as ")
            .value(&expected)
            .words(" says"),
    };
    let compared = |subject: Sentence, yes, no| {
        subject
            .words(if check.regex { either(" matches ", " does not match ") } else { either(yes, no) })
            .value(&expected)
    };
    let attribute = check.attribute.as_deref().unwrap_or_default();
    match check.kind {
        AssertionType::Contains => compared(start.element(on), " contains ", " does not contain "),
        AssertionType::Equals => compared(start.element(on), " says ", " does not say "),
        AssertionType::Value => compared(start.element(on), " holds ", " does not hold "),
        AssertionType::Visible => state(start, " is visible", " is hidden"),
        AssertionType::Hidden => state(start, " is hidden", " is visible"),
        AssertionType::Checked => state(start, " is checked", " is not checked"),
        AssertionType::Enabled => state(start, " is enabled", " is disabled"),
        AssertionType::Count => {
            start.words(either("there are ", "there are not ")).value(&expected).words(" of ").element(on)
        }
        AssertionType::Url => compared(start.words("the address"), " is ", " is not "),
        AssertionType::Title => compared(start.words("the title"), " is ", " is not "),
        AssertionType::Attribute if check.expected.is_none() => {
            start.element(on).words(either(" has the attribute ", " has no attribute ")).name(attribute)
        }
        AssertionType::Attribute => {
            compared(start.words("the ").name(attribute).words(" of ").element(on), " is ", " is not ")
        }
        AssertionType::Variable => compared(start.name(check.name.as_deref().unwrap_or_default()), " is ", " is not "),
        AssertionType::Download => {
            let named = match check.expected {
                Some(_) => compared(start.words("the last download"), " is ", " is not "),
                None => start.words(either("a file was downloaded", "no file was downloaded")),
            };
            check.contains.iter().fold(named, |named, text| named.words(", with the text ").value(text))
        }
        AssertionType::Outline => {
            start.element(on).words(either(" reads as its baseline", " differs from its baseline"))
        }
        AssertionType::Screenshot => {
            start.element(on).words(either(" looks as its baseline", " differs from its baseline"))
        }
    }
}

fn condition(condition: &Step) -> Sentence {
    match &condition.action {
        Action::Assert(check) => claim(check, condition.element().as_ref()),
        Action::Script(script) => Sentence::default().words("the script ").value(&script.value).words(" says so"),
        _ => step(condition),
    }
}

fn store(store: &Store, on: Option<&Element>) -> Sentence {
    let start = Sentence::default().words("Store ");
    let start = store.pattern.iter().fold(start, |start, pattern| start.value(pattern).words(" of "));
    let what = match store.from {
        None => start.value(&store.value.as_ref().map(as_text).unwrap_or_default()),
        Some(Source::Text) => start.words("the text of ").element(on),
        Some(Source::Value) => start.words("the value of ").element(on),
        Some(Source::Attribute) => {
            start.words("the ").name(store.attribute.as_deref().unwrap_or_default()).words(" of ").element(on)
        }
        Some(Source::Count) => start.words("the number of ").element(on),
        Some(Source::Url) => start.words("the address"),
        Some(Source::Title) => start.words("the title"),
    };
    what.words(" as ").name(&store.name)
}

fn repeat(repeat: &Repeat) -> Sentence {
    let start = Sentence::default().words("Repeat ");
    match (&repeat.condition, &repeat.each) {
        (Some(own), _) => start.words("while ").then(condition(&own.0)),
        (_, Some(list)) => start
            .words("for each ")
            .name(repeat.item.as_deref().unwrap_or_default())
            .words(" in ")
            .value(&as_text(list)),
        _ => start.value(&repeat.times.as_ref().map(ToString::to_string).unwrap_or_default()).words(" times"),
    }
}

pub fn handler(handler: &Handler) -> Sentence {
    Sentence::default().words("Whenever ").element(Some(&handler.when)).words(" shows")
}

/// Each of some things after a linking word: " with a, b".
fn with<T>(start: Sentence, things: impl IntoIterator<Item = T>, add: impl Fn(Sentence, T) -> Sentence) -> Sentence {
    let links = std::iter::once(" with ").chain(std::iter::repeat(", "));
    things.into_iter().zip(links).fold(start, |start, (thing, link)| add(start.words(link), thing))
}

pub fn step(step: &Step) -> Sentence {
    let element = step.element();
    let (say, on) = (|words: &str| Sentence::default().words(words), element.as_ref());
    match &step.action {
        Action::Navigate => say("Open ").value(step.path.as_deref().unwrap_or_default()),
        Action::Back => say("Go back"),
        Action::Forward => say("Go forward"),
        Action::Reload => say("Reload the page"),
        Action::Click(click) if click.hold_ms > 0 => {
            say("Hold ").element(on).words(&format!(" for {:.1} s", f64::from(click.hold_ms) / 1000.0))
        }
        Action::Click(click) => match click.offset {
            Some(at) => say(&click_verb(click)).element(on).words(&format!(" at {}, {}", at.x, at.y)),
            None => say(&click_verb(click)).element(on),
        },
        Action::Input { value, .. } if value.is_empty() => say("Clear ").element(on),
        Action::Input { value, typing: Typing::Paste, .. } => say("Paste ").value(value).words(" into ").element(on),
        Action::Input { value, .. } => say("Type ").value(value).words(" into ").element(on),
        Action::Select { value, .. } if value.items().is_empty() => say("Select nothing in ").element(on),
        Action::Select { value, group: Some(group), .. } => {
            say("Select ").value(&value.items().join(", ")).words(" under ").name(group).words(" in ").element(on)
        }
        Action::Select { value, .. } => say("Select ").value(&value.items().join(", ")).words(" in ").element(on),
        Action::Check { value } => say(if *value { "Check " } else { "Uncheck " }).element(on),
        Action::Press { value } if on.is_some() => say("Press ").value(value).words(" in ").element(on),
        Action::Press { value } => say("Press ").value(value),
        Action::Hover => say("Hover over ").element(on),
        Action::Scroll { x, y } => say("Scroll ").element(on).words(&format!(" to {x}, {y}")),
        Action::Wheel { .. } => say("Turn the wheel over ").element(on),
        Action::Drag(drag) => match (&drag.to, drag.to_offset.unwrap_or_default()) {
            (Some(to), _) => say(&(held(&drag.modifiers) + "Drag ")).element(on).words(" to ").element(Some(to)),
            (None, by) => say(&(held(&drag.modifiers) + "Drag ")).element(on).words(&format!(" by {}, {}", by.x, by.y)),
        },
        Action::Upload { files, through } => {
            let names = files.iter().map(|file| variable::escape(&file.name)).collect::<Vec<_>>().join(", ");
            let (verb, link) = if *through == UploadRoute::Drop { ("Drop ", " on ") } else { ("Upload ", " with ") };
            say(verb).value(&names).words(link).element(on)
        }
        Action::Dialog { .. } if step.action.stays() => say("Stay on the page when asked whether to leave"),
        Action::Dialog { accept, value, message } => {
            let start = match value {
                Some(value) if *accept => say("Answer ").value(value).words(" to the dialog"),
                _ => say(if *accept { "Accept the dialog" } else { "Dismiss the dialog" }),
            };
            if message.is_empty() { start } else { start.words(" ").name(message) }
        }
        Action::Tab { value: TabMove::Open, .. } => say("Open a new tab"),
        Action::Tab { value: TabMove::Switch, tab } => say(&format!("Switch to tab {}", tab.saturating_add(1))),
        Action::Tab { value: TabMove::Close, tab } => say(&format!("Close tab {}", tab.saturating_add(1))),
        Action::Wait { ms: Some(ms) } if on.is_none() => say(&format!("Wait {ms} ms")),
        Action::Wait { .. } => say("Wait for ").element(on),
        Action::Assert(check) => say("Check that ").then(claim(check, on)),
        Action::Keyword(call) => {
            with(say("Call ").name(&call.keyword), &call.arguments, |start, argument| match argument {
                Argument::Text(text) => start.value(text),
                Argument::Element(element) => start.element(Some(element)),
            })
        }
        Action::Call(call) => with(say("Call ").name(&call.test), &call.with, |start, (name, value)| {
            start.words(&format!("{name} ")).value(&as_text(value))
        }),
        Action::Store(own) => store(own, on),
        Action::If(branch) => say("If ").then(condition(&branch.condition.0)),
        Action::Repeat(own) => repeat(own),
        Action::Request(request) => {
            say(&format!("Send {} ", request.method())).value(step.path.as_deref().unwrap_or_default())
        }
        Action::Mock(mock) => say(&format!("Answer {} ", mock.method().unwrap_or("requests to".into())))
            .value(step.path.as_deref().unwrap_or_default())
            .words(&format!(" with status {}", mock.status.unwrap_or(200))),
        Action::Script(script) => script
            .name
            .iter()
            .fold(say("Run the script ").value(&script.value), |start, name| start.words(" for ").name(name)),
        Action::Unsupported { reason } => say("Not captured: ").words(reason),
    }
}

/// For approval: with all that the step would type or open, where a list would cut it short.
pub fn step_in_full(step: &Step) -> Sentence {
    let mut sentence = self::step(step);
    let whole =
        step.clone().templates_mut().into_iter().map(|template| variable::unescape(template)).collect::<Vec<_>>();
    if let (Some(Span::Value(value)), false) =
        (sentence.0.iter_mut().find(|span| matches!(span, Span::Value(_))), whole.is_empty())
    {
        *value = shorten(&whole.join(", "), 2000);
    }
    sentence
}

/// What the person should know about a step before they rely on it.
pub fn warning(step: &Step) -> Option<String> {
    match &step.action {
        Action::Unsupported { .. } => Some("Playback fails here. Replace this step, or disable it.".into()),
        Action::Keyword(_) => Some("Only the Robot Framework export can run this step.".into()),
        Action::Assert(check) if check.state_error().is_some() => check.state_error(),
        Action::Assert(check)
            if check.kind.has_baseline() && check.baseline.as_ref().is_none_or(|own| own.content.is_none()) =>
        {
            Some("It has no baseline yet. Replay the test, and accept what it shows.".into())
        }
        Action::Upload { files, .. } => files.iter().find(|file| file.content.is_none()).map(|file| match &file.path {
            Some(path) => format!("{path} is missing. Open it together with the test's file."),
            None => format!("{} is not kept with the test: it is over 5 MiB, or could not be read.", file.name),
        }),
        _ if step.unknown.contains_key("effect") => Some("Its effect cannot be read, and is not checked.".into()),
        _ if step.target.as_ref().is_some_and(|target| target.is_fragile()) => {
            Some("Fragile: found by position alone. Give the element a label or a test id.".into())
        }
        _ => None,
    }
}

pub fn locator(locator: &Locator) -> String {
    let text = match &locator.by {
        By::Attribute { attribute, value, .. } => format!("{attribute} \"{value}\""),
        By::Role { role, name } if name.is_empty() => format!("role {role}"),
        By::Role { role, name } => format!("{role} \"{name}\""),
        By::Label { text } => format!("label \"{text}\""),
        By::Text { text, .. } => format!("text \"{text}\""),
        By::Beside { text, tag, .. } => format!("{tag} beside \"{text}\""),
        By::Holding(holder) => container(holder),
        By::Css { css } => css.clone(),
        By::Xpath { xpath } => xpath.clone(),
        By::Position { css } => format!("position {}", css.join(" ")),
    };
    match &locator.within {
        Some(within) => format!("{text} in {}", container(within)),
        None => text,
    }
}

fn container(container: &Container) -> String {
    let says = container.says.iter().map(|phrase| format!(" \"{}\"", phrase.text));
    [container.role.clone().unwrap_or_else(|| container.css.clone())].into_iter().chain(says).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn an_icon_is_not_called_by_its_strokes() {
        let cases = [
            ("icon-plus M7.75 2a.75.75 0 0 1 .75.75V7h4…", r#"the button "icon-plus""#),
            ("m 12 4 l-1.41 1.41z", "the button"),
            ("m-2 fa-home", r#"the button "m-2 fa-home""#),
            ("zoom-100 é", r#"the button "zoom-100 é""#),
        ];
        for (icon, words) in cases {
            let print = json!({ "tag": "button", "role": "button", "attributes": { "icon": icon } });
            let step = json!({ "action": "click", "path": "//b", "target": { "fingerprint": print } });
            assert_eq!(super::step(&serde_json::from_value(step).unwrap()).to_string(), format!("Click {words}"));
        }
    }

    #[test]
    fn steps_read_as_sentences() {
        let field = json!({ "fingerprint": { "tag": "input", "role": "textbox", "name": "Username:" } });
        let row = json!({ "noun": "row", "says": ["Ben"] });
        let remove = json!({ "fingerprint": { "tag": "button", "name": "Remove", "row": row } });
        let cases = [
            (
                json!({ "action": "input", "path": "//i", "target": field, "value": "kim" }),
                r#"Type "kim" into "Username""#,
            ),
            (json!({ "action": "click", "path": "//b", "target": remove }), r#"Click "Remove" in the row "Ben""#),
            (json!({ "action": "click", "path": "//b", "count": 2 }), r#"Double-click "//b""#),
            (json!({ "action": "input", "path": "//i", "value": "\\{{x}}" }), r#"Type "{{x}}" into "//i""#),
            (
                json!({ "action": "assert", "path": "//b", "assertionType": "visible", "expected": false }),
                r#"Check that "//b" is hidden"#,
            ),
            (
                json!({ "action": "assert", "path": "//b", "assertionType": "checked", "expected": "{{NEWS}}" }),
                r#"Check that "//b" is checked or not, as "{{NEWS}}" says"#,
            ),
            (json!({ "action": "press", "value": "Control+k" }), r#"Press "Control+k""#),
        ];
        for (step, expected) in cases {
            assert_eq!(super::step(&serde_json::from_value(step).unwrap()).to_string(), expected);
        }
    }
}
