//! Chrome Recorder's JSON, the user flow of `@puppeteer/replay`.

mod selectors;

use super::draft::{self, Draft, assertion, is_on};
use super::selector::{by_xpath, frame_at};
use super::{Imported, invalid};
use reenact_model::emulation::Emulation;
use reenact_model::json::{self, Unknown};
use reenact_model::key::{Chord, Key, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{AssertionType, Button, Choice, Click, OptionKey, Scalar, Script, TabMove, Typing};
use reenact_model::test::{Origin, Viewport};
use reenact_model::text::shorten;
use reenact_model::{Action, Code, Error, Step, address, variable};
use selectors::Chain;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// Keys that do nothing by themselves. What they helped to type is in the next `change`.
const SILENT_KEYS: [&str; 6] = ["CapsLock", "NumLock", "AltGraph", "Dead", "Process", "Unidentified"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Recorded {
    #[serde(rename = "type")]
    kind: String,
    /// "main", or the address of another page.
    target: Option<String>,
    frame: Vec<Whole>,
    selectors: Vec<Chain>,
    asserted_events: Vec<Event>,
    url: String,
    value: Option<Scalar>,
    key: String,
    button: String,
    offset_x: f64,
    offset_y: f64,
    x: f64,
    y: f64,
    width: f64,
    height: f64,
    operator: Option<String>,
    count: Option<Whole>,
    visible: Option<bool>,
    properties: Unknown,
    attributes: Unknown,
    timeout: Option<f64>,
    is_mobile: bool,
    expression: String,
    latency: f64,
    download: f64,
    upload: f64,
}

/// To JavaScript, 2.0 is 2.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Whole(u32);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let whole = number as u32;
        if f64::from(whole) == number { Ok(Self(whole)) } else { Err(format!("{number} is not a count")) }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    url: String,
}

#[derive(Default)]
struct Flow {
    draft: Draft,
    held: Vec<Modifier>,
    /// The number of each tab but the first, by the addresses that it has had.
    tabs: BTreeMap<String, u32>,
    opened: u32,
    current: u32,
}

pub fn read(mut file: Value) -> Result<Imported, Error> {
    let mut flow = Flow::default();
    flow.draft.test.details.origin = Some(Origin::UserRecorded);
    if let Some(title) = file["title"].as_str().filter(|title| !title.trim().is_empty()) {
        flow.draft.test.details.title = title.to_owned();
    }
    let steps = file["steps"].as_array_mut().map(std::mem::take).unwrap_or_default();
    for (number, mut original) in (1_usize..).zip(steps) {
        let recorded: Recorded = json::typed(original.clone(), Code::InvalidTest)
            .map_err(|error| invalid(format!("Step {number} of the recording is not valid. {error}")))?;
        if let Some(page) = recorded.target.as_ref().filter(|page| !is_page(page)) {
            let page = shorten(page, 40);
            return Err(invalid(format!(
                "Step {number} has the target \"{page}\", which is not \"main\" or an address."
            )));
        }
        flow.enter_tab(&recorded)?;
        match flow.steps(&recorded) {
            Ok(steps) => {
                for mut step in steps {
                    step.options.timeout_ms =
                        recorded.timeout.or(file["timeout"].as_f64()).and_then(draft::longer_limit);
                    flow.draft.push(step)?;
                }
            }
            Err(why) => {
                let mut selectors = recorded.selectors.iter().flat_map(Chain::parts);
                if let Some(value) = original
                    .get_mut("value")
                    .filter(|_| selectors.any(|part| reenact_model::secret::is_secret_field(part)))
                {
                    *value = "***".into();
                }
                let reason = format!("Chrome Recorder's \"{}\" step {why}", shorten(&recorded.kind, 40));
                flow.draft.push(draft::unsupported(reason, original))?;
            }
        }
        flow.arrive(&recorded);
    }
    flow.draft.settle_format(&Default::default());
    Ok(flow.draft.finish_alone())
}

/// A tab that has loaded nothing yet has an empty address.
fn is_page(target: &str) -> bool {
    ["main", ""].contains(&target) || url::Url::parse(target).is_ok()
}

fn element(recorded: &Recorded, only_exact: bool) -> Result<Element, &'static str> {
    let mut element =
        selectors::element(&recorded.selectors, only_exact).ok_or("has no selector that Reenact can use")?;
    element.target.frames = recorded.frame.iter().take(json::MAX_DEPTH).map(|Whole(at)| frame_at(*at)).collect();
    Ok(element)
}

fn text(value: &Value) -> Option<Scalar> {
    Some(Scalar::Text(variable::escape(value.as_str()?)))
}

fn waits(recorded: &Recorded) -> Result<Vec<Step>, &'static str> {
    let count = recorded.count.map_or(1, |Whole(count)| count);
    // Without an operator, the format's own player takes at least that many.
    let operator = recorded.operator.as_deref().unwrap_or(if count == 1 { ">=" } else { "==" });
    let one = element(recorded, false)?;
    let all = element(recorded, true)?;
    let nth = |place: u64| {
        let path = Some(&all.path).filter(|path| !path.is_empty()).ok_or("counts what has no XPath")?;
        let mut nth = by_xpath(format!("({path})[{place}]"));
        nth.target.frames.clone_from(&all.target.frames);
        Ok::<_, &str>(nth)
    };
    let is_plain = recorded.properties.is_empty() && recorded.attributes.is_empty();
    let mut steps = vec![match (operator, count, recorded.visible.unwrap_or(true)) {
        (">=" | "==", 1, false) if is_plain => Step::on(assertion(AssertionType::Hidden, None), all.clone()),
        (_, _, false) => return Err("waits for the opposite of a condition"),
        (">=", 1, _) => Step::on(draft::presence(), one.clone()),
        (">=", 0, _) => return Ok(Vec::new()),
        (">=", _, _) => Step::on(draft::count(1), nth(count.into())?),
        ("==", _, _) | ("<=", 0, _) => Step::on(draft::count(count), all.clone()),
        ("<=", _, _) => Step::on(draft::count(0), nth(u64::from(count) + 1)?),
        _ => return Err("has an unknown operator"),
    }];
    if !is_plain && (count != 1 || operator == "<=") {
        return Err("checks the properties of several elements");
    }
    for (name, value) in &recorded.properties {
        let (kind, expected) = match name.as_str() {
            "innerText" | "textContent" => (AssertionType::Equals, text(value)),
            "value" => (AssertionType::Value, text(value)),
            "checked" => (AssertionType::Checked, value.as_bool().map(Scalar::Flag)),
            "disabled" => (AssertionType::Enabled, value.as_bool().map(|disabled| Scalar::Flag(!disabled))),
            _ => (AssertionType::Equals, None),
        };
        let expected = expected.ok_or("checks a property that Reenact has no assertion for")?;
        steps.push(Step::on(assertion(kind, Some(expected)), one.clone()));
    }
    for (name, value) in &recorded.attributes {
        let value = value.as_str().filter(|_| reenact_model::locator::selector::is_identifier(name));
        let value =
            reenact_model::locator::selector::xpath_string(value.ok_or("checks an attribute that is not text")?);
        let mut having = nth(1)?;
        having.path += &format!("[@{name}={value}]");
        steps.push(Step::on(draft::count(1), having));
    }
    Ok(steps)
}

impl Flow {
    fn enter_tab(&mut self, recorded: &Recorded) -> Result<(), Error> {
        let tab = match recorded.target.as_deref() {
            // These belong to the recording as a whole, and name no page.
            None if recorded.kind == "setViewport" || recorded.kind == "emulateNetworkConditions" => return Ok(()),
            None | Some("main") => 0,
            Some(page) if self.tabs.contains_key(page) => self.tabs.get(page).copied().unwrap_or(0),
            Some(page) => {
                self.opened += 1;
                self.tabs.insert(page.to_owned(), self.opened);
                self.draft.warn(
                    "Steps on another page are played in a new tab. The format says the same of a frame from another \
                     site: record such steps again.",
                );
                let acts = |step: &&mut Step| matches!(step.action, Action::Click(_) | Action::Press { .. });
                if let Some(opener) = self.draft.test.steps.last_mut().filter(acts) {
                    opener.opens_tab = Some(self.opened);
                }
                self.opened
            }
        };
        if std::mem::replace(&mut self.current, tab) == tab {
            return Ok(());
        }
        self.draft.push(Step::new(Action::Tab { value: TabMove::Switch, tab }))
    }

    /// Notes the page that a step loaded. A key's release belongs to its press.
    fn arrive(&mut self, recorded: &Recorded) {
        let Some(Event { url }) = recorded.asserted_events.last() else { return };
        if self.current != 0 {
            self.tabs.insert(url.clone(), self.current);
        }
        let test = &mut self.draft.test;
        let page = address::relative(address::without_query(url), test.details.base_url.as_deref());
        if let Some(step) = test.steps.last_mut().filter(|step| step.action != Action::Navigate && !url.is_empty()) {
            step.leads_to = Some(page);
        }
    }

    fn steps(&mut self, recorded: &Recorded) -> Result<Vec<Step>, &'static str> {
        let details = &mut self.draft.test.details;
        let step = match recorded.kind.as_str() {
            "setViewport" => {
                let size = Viewport { width: recorded.width as u32, height: recorded.height as u32 };
                let started = !self.draft.test.steps.is_empty();
                if size.width == 0 || size.height == 0 || (started && details.viewport.is_some_and(|own| own != size)) {
                    return Err("resizes the page in the middle of a test, or to nothing");
                }
                details.viewport = Some(size);
                details.emulate = recorded.is_mobile.then(|| Emulation { mobile: true, ..Emulation::default() });
                return Ok(Vec::new());
            }
            "emulateNetworkConditions" if recorded.latency <= 0.0 && recorded.download.max(recorded.upload) < 0.0 => {
                return Ok(Vec::new());
            }
            // A recording that began on an empty tab.
            "navigate"
                if ["chrome://new", "about:blank", "edge://new"]
                    .iter()
                    .any(|start| recorded.url.starts_with(start)) =>
            {
                return Ok(Vec::new());
            }
            "navigate" => {
                let origin = address::origin(&recorded.url).ok_or("opens what is not an http or https address")?;
                let base = details.base_url.get_or_insert(origin);
                Step::navigate(variable::escape(&address::relative(&recorded.url, Some(base))))
            }
            "click" | "doubleClick" => self.click(recorded)?,
            "hover" => Step::on(Action::Hover, element(recorded, false)?),
            "change" => self.change(recorded)?,
            "keyDown" | "keyUp" => return self.key(&recorded.key, recorded.kind == "keyDown"),
            "scroll" => {
                let action = Action::Scroll { x: recorded.x as i32, y: recorded.y as i32 };
                match (recorded.selectors.as_slice(), recorded.frame.as_slice()) {
                    ([], []) => Step::new(action),
                    ([], _) => return Err("scrolls a frame"),
                    _ => Step::on(action, element(recorded, false)?),
                }
            }
            "close" => Step::new(Action::Tab { value: TabMove::Close, tab: self.current }),
            "waitForElement" => return waits(recorded),
            "waitForExpression" if !recorded.frame.is_empty() => {
                return Err("runs in a frame, where Reenact runs scripts in the top page");
            }
            "waitForExpression" => {
                let source = format!(
                    "while (!(await ({}))) await new Promise(wake => setTimeout(wake, 50));",
                    recorded.expression.trim().trim_end_matches(';')
                );
                Step::new(Action::Script(Box::new(Script { value: variable::escape(&source), name: None })))
            }
            _ => return Err("has no counterpart in Reenact"),
        };
        Ok(vec![step])
    }

    fn click(&mut self, recorded: &Recorded) -> Result<Step, &'static str> {
        let button = match recorded.button.as_str() {
            "" | "primary" => Button::Left,
            "auxiliary" => Button::Middle,
            "secondary" => Button::Right,
            _ => return Err("uses a mouse button that Reenact has not"),
        };
        // Every click has an offset. On a control it is chance, and would miss once the control changes size.
        let offset = Some(Point { x: recorded.offset_x, y: recorded.offset_y }.rounded());
        let matters = match selectors::tag(&recorded.selectors) {
            Some("canvas" | "svg") => true,
            Some("a" | "button" | "input" | "label" | "select" | "textarea") => false,
            _ => !selectors::is_named(&recorded.selectors) && recorded.offset_x.min(recorded.offset_y) > 2.0,
        };
        let (on, count) = (element(recorded, false)?, if recorded.kind == "click" { 1 } else { 2 });
        let click = Click {
            button,
            count,
            modifiers: draft::portable(&self.held),
            offset: offset.filter(|_| matters),
            hold_ms: 0,
        };
        Ok(Step::on(Action::Click(click), on))
    }

    fn change(&mut self, recorded: &Recorded) -> Result<Step, &'static str> {
        let value = variable::escape(&recorded.value.as_ref().ok_or("has no value")?.to_string());
        let on = element(recorded, false)?;
        // Each change holds the whole value, so only the last counts.
        let replaced = |step: &mut Step| {
            matches!(step.action, Action::Input { .. }) && step.leads_to.is_none() && is_on(step, &on)
        };
        self.draft.test.steps.pop_if(replaced);
        self.draft.drop_approach(&on);
        let is_list = selectors::tag(&recorded.selectors) == Some("select");
        // The recorder notes an option's value, which may be another option's label.
        let by = Some(OptionKey::Value);
        let action = match draft::upload(&value).filter(|_| value.starts_with("C:\\fakepath")) {
            Some(upload) => upload,
            None if is_list => Action::Select { value: Choice::One(value), by, group: None },
            None => Action::Input {
                value,
                typing: Typing::Fill,
                by: by.filter(|_| selectors::tag(&recorded.selectors).is_none()),
            },
        };
        Ok(Step::on(action, on))
    }

    fn key(&mut self, name: &str, down: bool) -> Result<Vec<Step>, &'static str> {
        let is = |modifier: &Modifier| name.trim_end_matches("Left").trim_end_matches("Right") == modifier.name();
        if let Some(modifier) = Modifier::ALL.into_iter().find(is) {
            self.held.retain(|held| *held != modifier);
            self.held.extend(down.then_some(modifier));
            return Ok(Vec::new());
        }
        if !down || SILENT_KEYS.contains(&name) {
            return Ok(Vec::new());
        }
        // A key may also go by its code.
        let coded = name.strip_prefix("Key").or(name.strip_prefix("Digit")).map(str::to_lowercase);
        let key = Key::named(coded.as_deref().unwrap_or(name.trim_start_matches("Numpad")));
        let chord = Chord { modifiers: self.held.clone(), key: key.ok_or("presses a key that Reenact has not")? };
        Ok(vec![Step::new(draft::press(chord.to_string()))])
    }
}
