//! Each action as Chrome Recorder steps.

use super::expression;
use crate::Script;
use crate::query::{self, Query};
use crate::script::is_absolute;
use crate::signals::{ActionWithSignals, group_steps};
use crate::step::{fingerprint, takes_value};
use reenact_model::key::{Chord, Modifier};
use reenact_model::locator::Element;
use reenact_model::point::Point;
use reenact_model::step::{Assertion, AssertionType, Button, Click, Typing, yes_or_no};
use reenact_model::{Action, Step, Test, address, variable};
use serde_json::{Map, Value, json};

/// The longest that the format lets a step take, in milliseconds.
const LONGEST_STEP: u32 = 30_000;

pub fn default_of<'a>(test: &'a Test, name: &str) -> Option<&'a str> {
    test.details.variables.get(name).filter(|known| !known.secret)?.default.as_deref()
}

/// The runner takes whichever matches first, so none is by position unless it has to be.
fn selectors(element: &Element, kind: &str) -> Value {
    let own = match Query::to(element) {
        Query::Id(id) => vec![format!("#{id}")],
        Query::Css(css) => vec![css],
        // Where the runner acts on an element, it reads a backslash as an escape.
        Query::XPath(xpath) if kind != "waitForElement" => vec![format!("xpath/{}", xpath.replace('\\', "\\\\"))],
        Query::XPath(xpath) => vec![format!("xpath/{xpath}")],
        Query::Shadow(parts) => parts,
    };
    query::aria(element).map(|aria| vec![format!("aria/{aria}")]).into_iter().chain([own]).collect()
}

/// A frame's number among its parent's, as far as its position tells.
fn frame_index(frame: &Element) -> usize {
    let last = query::position(frame).and_then(|css| css.last()?.rsplit_once("frame:nth-of-type("));
    last.and_then(|(_, rest)| rest.trim_end_matches(')').parse::<usize>().ok()).map_or(0, |nth| nth.saturating_sub(1))
}

fn step_in(frames: &[Element], kind: &str, fields: Value) -> Value {
    let mut step = Map::from_iter([("type".to_owned(), kind.into())]);
    if !frames.is_empty() {
        step.insert("frame".into(), frames.iter().map(frame_index).collect());
    }
    step.extend(fields.as_object().cloned().unwrap_or_default());
    step.into()
}

fn waiting(frames: &[Element], expression: String) -> Value {
    step_in(frames, "waitForExpression", json!({ "expression": expression }))
}

/// The runner starts an expression again on the page that it loads, so the old page is marked first.
fn leaving(frames: &[Element], expression: &str) -> Vec<Value> {
    let once = format!("!window.leaving || {expression} && delete window.leaving");
    vec![waiting(frames, "window.leaving = true".into()), waiting(frames, once)]
}

/// The runner skips a `customStep` and hides an expression's exception, but stops at a bad selector and quotes it.
fn failure(reason: &str) -> Value {
    json!({ "type": "waitForElement", "selectors": [[format!("! {reason}")]] })
}

fn holding(modifiers: &[Modifier], steps: Vec<Value>) -> Vec<Value> {
    let each = |kind| modifiers.iter().map(move |held| json!({ "type": kind, "key": held.on_platform(false).name() }));
    each("keyDown").chain(steps).chain(each("keyUp")).collect()
}

fn stroke(key: &str) -> Vec<Value> {
    ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "key": key })).into()
}

struct Steps<'a> {
    script: &'a Script<'a>,
    step: &'a Step,
    element: Option<Element>,
}

impl Steps<'_> {
    fn frames(&self) -> &[Element] {
        self.element.as_ref().map_or(&[], |element| &element.target.frames)
    }

    fn text(&self, template: &str) -> String {
        variable::fill(template, |name, _| default_of(self.script.test, name).unwrap_or_default().to_owned())
    }

    fn address(&self, template: &str) -> String {
        let filled = variable::fill(template, |name, before| {
            let value = default_of(self.script.test, name).unwrap_or_default();
            if before.contains('?') { address::encode(value) } else { value.to_owned() }
        });
        let base = self.script.base_url();
        if is_absolute(&filled) { filled } else { format!("{base}/{}", filled.strip_prefix('/').unwrap_or(&filled)) }
    }

    fn on(&self, kind: &str, mut fields: Value) -> Value {
        self.element.iter().for_each(|element| fields["selectors"] = selectors(element, kind));
        step_in(self.frames(), kind, fields)
    }

    fn with_element(&self, code: &str) -> String {
        let found = self.element.as_ref().map_or("null".to_owned(), |element| Query::to(element).script());
        format!("(element => {code})({found})")
    }

    /// Waits until a condition on `element` holds.
    fn until(&self, condition: &str) -> Value {
        waiting(self.frames(), self.with_element(condition))
    }

    fn click(&self, click: &Click) -> Vec<Value> {
        // The format has no word for the middle. A link's box may span several lines, so its start is safer.
        let [.., width, height] = fingerprint(self.step).map_or([0, 0, 8, 8], |print| print.rect);
        let middle = Point { x: (width / 2).into(), y: (height / 2).into() };
        let has_text = fingerprint(self.step).is_some_and(|print| print.role == "link");
        let at = click.offset.unwrap_or(if has_text {
            Point { x: middle.x.min(8.0), y: middle.y.min(8.0) }
        } else {
            middle
        });
        let mut fields = json!({ "offsetX": at.x, "offsetY": at.y });
        match click.button {
            Button::Left => {}
            Button::Middle => fields["button"] = "auxiliary".into(),
            Button::Right => fields["button"] = "secondary".into(),
        }
        let clicked = self.on(if click.count == 2 { "doubleClick" } else { "click" }, fields);
        let uncovered = self.script.options.verify.then(|| self.until(&expression::uncovered(at)));
        uncovered.into_iter().chain(holding(&click.modifiers, vec![clicked])).collect()
    }

    fn input(&self, text: &str, typing: Typing) -> Vec<Value> {
        // The runner clears a field without an event, and types a line break or a tab as a key.
        let is_plain = !text.is_empty() && !text.contains(|c: char| c.is_control());
        match typing {
            Typing::Caret if is_plain && text.is_ascii() => {
                let keys = text.chars().flat_map(|c| stroke(&c.to_string()));
                [self.until(expression::FOCUS)].into_iter().chain(keys).collect()
            }
            Typing::Caret => vec![self.until(&expression::insert(text, false))],
            _ if is_plain || takes_value(self.step) => vec![self.on("change", json!({ "value": text }))],
            _ => vec![self.until(&expression::insert(text, true))],
        }
    }

    fn assertion(&self, assertion: &Assertion) -> Value {
        let text = self.text(&assertion.text());
        let state = match assertion.state().map_or_else(|| yes_or_no(&text), Ok) {
            Ok(state) => state,
            Err(reason) => return failure(&reason),
        };
        match assertion.kind {
            AssertionType::Contains => self.until(&expression::says(&text, false)),
            AssertionType::Equals => self.until(&expression::says(&text, true)),
            AssertionType::Value => self.on("waitForElement", json!({ "properties": { "value": text } })),
            AssertionType::Visible if state => self.until(expression::VISIBLE),
            AssertionType::Hidden if !state => self.until(expression::VISIBLE),
            AssertionType::Visible | AssertionType::Hidden => {
                let all = self.element.as_ref().map_or("[]".to_owned(), |element| Query::to(element).script_for_all());
                waiting(self.frames(), expression::none_visible(&all))
            }
            AssertionType::Checked => self.until(&expression::is_box_in_state(state)),
            AssertionType::Enabled => self.until(&expression::enabled(state)),
            AssertionType::Count => match text.parse::<u32>() {
                Ok(count) => self.on("waitForElement", json!({ "operator": "==", "count": count })),
                Err(_) => failure(&format!("\"{text}\" is not a count.")),
            },
            crate::step::playwright_only!() => failure(crate::step::PLAYWRIGHT_ONLY),
            AssertionType::Url => waiting(&[], format!("location.href === {}", json!(self.address(&assertion.text())))),
            AssertionType::Title => waiting(&[], expression::title_is(&text)),
        }
    }

    fn action(&self, focused: bool, scroll_target: Option<Element>) -> Vec<Value> {
        let navigate = |call| leaving(&[], &format!("({call}, true)"));
        match &self.step.action {
            Action::Navigate => {
                vec![json!({ "type": "navigate", "url": self.address(self.step.path.as_deref().unwrap_or_default()) })]
            }
            Action::Back => navigate("history.back()"),
            Action::Forward => navigate("history.forward()"),
            Action::Reload => navigate("location.reload()"),
            Action::Click(click) => self.click(click),
            Action::Input { value, typing, .. } => self.input(&self.text(value), *typing),
            // A `change` step takes an option's value, and selects nothing, with no error, if given its label.
            Action::Select { value, .. } => {
                let choices: Vec<String> = value.items().iter().map(|one| self.text(one)).collect();
                let select = self.with_element(&expression::select(&choices, crate::step::chooses_by_value(self.step)));
                if self.step.leads_to.is_some() {
                    leaving(self.frames(), &select)
                } else {
                    vec![waiting(self.frames(), select)]
                }
            }
            // A recorded box was in the other state. The first step fails if it no longer is.
            Action::Check { value } if fingerprint(self.step).is_some() => {
                [vec![self.until(&expression::checked(!value))], self.click(&Click::default())].concat()
            }
            Action::Check { value } => vec![self.until(&expression::set_checked(*value))],
            Action::Press { value } => {
                let focus = (self.element.is_some() && !focused).then(|| self.until(expression::FOCUS));
                let keys = Chord::parse(value)
                    .map_or(stroke(value), |chord| holding(&chord.modifiers, stroke(&chord.key.key)));
                focus.into_iter().chain(keys).collect()
            }
            Action::Hover => vec![self.on("hover", json!({}))],
            Action::Scroll { x, y } => {
                let scroll_target = scroll_target.filter(|scroll_target| scroll_target.target.frames == self.frames());
                let again = scroll_target.map(|scroll_target| {
                    self.until(&expression::scroll_to_find(*x, *y, &Query::to(&scroll_target).script()))
                });
                [self.on("scroll", json!({ "x": x, "y": y }))].into_iter().chain(again).collect()
            }
            Action::Wait { .. } if self.element.is_some() => vec![self.until(expression::VISIBLE)],
            Action::Wait { ms } => pause(ms.unwrap_or(0)),
            Action::Assert(assertion) => vec![self.assertion(assertion)],
            Action::Unsupported { reason } => vec![failure(reason)],
            // `Script` has replaced these with `Unsupported`.
            Action::Wheel { .. } | Action::Drag(_) | Action::Upload { .. } | Action::Dialog { .. } => Vec::new(),
            Action::Tab { .. } | Action::Keyword(_) | reenact_model::logic_actions!() => Vec::new(),
        }
    }
}

fn pause(ms: u32) -> Vec<Value> {
    let most = LONGEST_STEP / 2;
    let part = |start| {
        let expression = format!("new Promise(resolve => setTimeout(resolve, {}, true))", most.min(ms - start));
        json!({ "type": "waitForExpression", "expression": expression, "timeout": LONGEST_STEP })
    };
    (0..ms).step_by(most as usize).map(part).collect()
}

fn translate(script: &Script<'_>, group: &ActionWithSignals, before: Option<&ActionWithSignals>) -> Vec<Value> {
    let steps = Steps { script, step: &group.step, element: group.step.element() };
    let frames = steps.frames();
    // The runner does not wait for a frame, and a frame's number says nothing about what it is.
    let assertion = |(depth, frame)| {
        waiting(&frames[..depth], expression::is_frame(&Query::to(frame).script(), frame_index(frame)))
    };
    let mut all: Vec<Value> = frames.iter().enumerate().map(assertion).collect();
    all.extend(group.element_to_verify().filter(|_| script.options.verify).map(|_| steps.until(expression::VISIBLE)));
    let typed = before.is_some_and(|before| {
        matches!(before.step.action, Action::Input { .. }) && before.step.element() == steps.element
    });
    let mut action = steps.action(typed, group.scroll_target());
    let navigates = matches!(group.step.action, Action::Back | Action::Forward | Action::Reload);
    if navigates || (group.leads_to().is_some() && frames.is_empty()) {
        let cause = action.iter_mut().rfind(|step| step["type"] != "keyUp");
        cause.into_iter().for_each(|step| step["assertedEvents"] = json!([{ "type": "navigation" }]));
    }
    all.extend(action);
    all.extend(if script.options.demo { pause(1000) } else { Vec::new() });
    all
}

pub fn all(script: &Script<'_>) -> Vec<Value> {
    let groups = group_steps(script);
    let mut all: Vec<Vec<Value>> = groups
        .iter()
        .enumerate()
        .map(|(at, group)| translate(script, group, at.checked_sub(1).map(|at| &groups[at])))
        .collect();
    // The runner would hang at the step that opens a dialog, so the failure goes before that one.
    let original = script.test.all_steps();
    for at in 1..groups.len() {
        if matches!(original.get(groups[at].number - 1).map(|step| &step.action), Some(Action::Dialog { .. })) {
            let failure = std::mem::take(&mut all[at]);
            all[at - 1].splice(0..0, failure);
        }
    }
    all.concat()
}
