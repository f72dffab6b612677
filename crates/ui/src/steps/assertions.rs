//! The fields of an assertion, and the form for a new one about what the person has pointed at.

use super::binding::{bound, depending_on, hinted, pick, switch, text};
use super::editor::Draft;
use super::picker::Picker;
use leptos::prelude::*;
use reenact_api::reply::Pointed;
use reenact_api::request;
use reenact_model::locator::Element;
use reenact_model::step::{Assertion, AssertionType, Scalar};
use reenact_model::variable::generalise::{Known, fill_known, template_of};
use reenact_model::variable::spelling::Syntax;
use reenact_model::{Action, Step, variable};
use reenact_protocol::page::Picked;
use reenact_widgets::backend::call;
use reenact_widgets::controls::focus::asks;
use reenact_widgets::controls::{Button, Form, filled, sentence};

const ASSERTIONS: [(AssertionType, &str); 15] = [
    (AssertionType::Contains, "its text contains"),
    (AssertionType::Equals, "its text is"),
    (AssertionType::Value, "its value is"),
    (AssertionType::Visible, "it is visible"),
    (AssertionType::Hidden, "it is hidden"),
    (AssertionType::Checked, "it is checked"),
    (AssertionType::Enabled, "it is enabled"),
    (AssertionType::Count, "the number of such elements is"),
    (AssertionType::Url, "the page's address is"),
    (AssertionType::Title, "the page's title is"),
    (AssertionType::Attribute, "it has an attribute"),
    (AssertionType::Outline, "its outline is as it was"),
    (AssertionType::Screenshot, "it looks as it did"),
    (AssertionType::Download, "a file was downloaded"),
    (AssertionType::Variable, "a variable is"),
];

fn expected(kind: AssertionType, text: String) -> Option<Scalar> {
    match (kind, text.parse::<u32>()) {
        (AssertionType::Count, Ok(count)) => Some(Scalar::Number(count.into())),
        (AssertionType::Attribute | AssertionType::Download, _) if text.is_empty() => None,
        _ => Some(Scalar::Text(text)),
    }
}

fn fields_of_kind(draft: Draft, kind: AssertionType) -> Vec<AnyView> {
    let expectation = |label, hint| {
        hinted(
            label,
            hint,
            bound!(draft, Action::Assert(check) => check.text(), new => check.expected = expected(kind, new)),
        )
    };
    let mut fields = match kind {
        AssertionType::Checked | AssertionType::Enabled => {
            let state = bound!(draft, Action::Assert(check) => check.state().unwrap_or(true), new => check.expected = Some(Scalar::Flag(new)));
            let has_text = draft.step.with(
                |step| matches!(step, Some(Step { action: Action::Assert(check), .. }) if check.state().is_none()),
            );
            vec![if has_text {
                expectation("Expected", "")
            } else {
                pick("Expected", &[(true, "yes"), (false, "no")], state)
            }]
        }
        AssertionType::Visible | AssertionType::Hidden => {
            let has_any = draft.step.with(
                |step| matches!(step, Some(Step { action: Action::Assert(check), .. }) if check.expected.is_some()),
            );
            Vec::from_iter(has_any.then(|| expectation("Expected", "")))
        }
        AssertionType::Attribute => vec![
            text(
                "Attribute",
                bound!(draft, Action::Assert(check) => check.attribute.clone().unwrap_or_default(), new => check.attribute = filled(new)),
            ),
            expectation("Expected", "any value"),
        ],
        AssertionType::Variable => vec![
            text(
                "Variable",
                bound!(draft, Action::Assert(check) => check.name.clone().unwrap_or_default(), new => check.name = filled(new)),
            ),
            expectation("Expected", ""),
        ],
        AssertionType::Download => vec![
            expectation("Its name", "any name"),
            hinted(
                "Text in it",
                "any text",
                bound!(draft, Action::Assert(check) => check.contains.clone().unwrap_or_default(), new => check.contains = filled(new)),
            ),
        ],
        AssertionType::Outline | AssertionType::Screenshot => {
            vec![view! { <p class="hint">"A replay that finds no baseline, or another, offers what it saw to accept."</p> }.into_any()]
        }
        _ => vec![expectation("Expected", "")],
    };
    let mut switches = Vec::new();
    if !kind.takes_yes_or_no() && !kind.has_baseline() {
        switches.push(switch("Opposite", bound!(draft, Action::Assert(check) => check.not, new => check.not = new)));
    }
    if kind.takes_pattern() {
        switches.push(switch("Pattern", bound!(draft, Action::Assert(check) => check.regex, new => check.regex = new)));
    }
    switches
        .push(switch("Go on if it fails", bound!(draft, Action::Assert(check) => check.soft, new => check.soft = new)));
    fields.push(view! { <div class="buttons switches">{switches}</div> }.into_any());
    fields
}

pub fn fields(draft: Draft) -> Vec<AnyView> {
    let kind = bound!(draft, Action::Assert(check) => check.kind, new => check.change_kind(new));
    vec![pick("Check that", &ASSERTIONS, kind), depending_on(kind.0, move |kind| fields_of_kind(draft, kind))]
}

/// What the person pointed at, with the values that the test's variables have on the page.
#[derive(Clone)]
pub struct Subject {
    pub picked: Picked,
    pub known: Vec<Known>,
}

impl Subject {
    /// What an assertion would read now. `None` if that cannot be told from here.
    fn actual(&self, check: &Assertion) -> Option<Option<String>> {
        let picked = &self.picked;
        Some(match check.kind {
            AssertionType::Contains | AssertionType::Equals => Some(picked.text.clone()),
            AssertionType::Value => Some(picked.value.clone()?),
            AssertionType::Count => Some(picked.count.to_string()),
            AssertionType::Url => Some(picked.address.clone()),
            AssertionType::Title => Some(picked.title.clone()),
            AssertionType::Attribute => picked
                .attributes
                .iter()
                .find(|(name, _)| Some(name) == check.attribute.as_ref())
                .map(|(_, value)| value.clone()),
            AssertionType::Variable => {
                Some(self.known.iter().find(|known| Some(&known.name) == check.name.as_ref())?.text.clone())
            }
            _ => return None,
        })
    }

    /// Has an assertion expect what there is now.
    fn expect_present(&self, check: &mut Assertion) {
        let syntax = if check.kind == AssertionType::Url { Syntax::Address } else { Syntax::Text };
        check.expected = match check.kind {
            AssertionType::Checked => Some(Scalar::Flag(self.picked.checked.unwrap_or(true))),
            AssertionType::Enabled => Some(Scalar::Flag(self.picked.enabled)),
            AssertionType::Count => Some(Scalar::Number(self.picked.count.into())),
            kind if kind.takes_pattern() => {
                expected(kind, template_of(&self.actual(check).flatten().unwrap_or_default(), syntax, &self.known))
            }
            _ => None,
        };
    }

    /// `None` if that cannot be told from here.
    fn holds(&self, check: &Assertion) -> Option<Result<bool, String>> {
        let state = match check.kind {
            AssertionType::Visible => true,
            AssertionType::Hidden => false,
            AssertionType::Checked => self.picked.checked.unwrap_or(false),
            AssertionType::Enabled => self.picked.enabled,
            kind => {
                let syntax = if check.regex {
                    Syntax::Pattern
                } else if kind == AssertionType::Url {
                    Syntax::Address
                } else {
                    Syntax::Text
                };
                let is_known = |name: &String| self.known.iter().any(|known| known.name == *name);
                let is_whole_address = kind == AssertionType::Url && (check.regex || check.text().contains("://"));
                let actual = self
                    .actual(check)
                    .filter(|_| variable::all_names(&check.text()).iter().all(is_known) && !is_whole_address)?;
                let expected =
                    check.expected.as_ref().map(|_| Scalar::Text(fill_known(&check.text(), syntax, &self.known)));
                return Some(Assertion { expected, ..check.clone() }.holds_for(actual.as_deref()));
            }
        };
        Some(Ok((state == check.state()?) != check.not))
    }

    /// Gives an assertion whose kind has just been chosen the first attribute or variable that there is.
    fn start_afresh(&self, check: &mut Assertion) {
        let first_attribute = self.picked.attributes.first().map(|(name, _)| name.clone());
        check.attribute = check.attribute.take().map(|usual| first_attribute.unwrap_or(usual));
        check.name = check.name.take().map(|blank| self.known.first().map_or(blank, |known| known.name.clone()));
        check.not = false;
        check.regex = false;
    }

    fn step(&self, check: Assertion) -> Step {
        let (takes_element, action) = (check.kind.takes_element(), Action::Assert(check));
        if takes_element {
            Step::on(action.clone(), element_for(&action, self.picked.clone()))
        } else {
            Step::new(action)
        }
    }
}

/// What a step reads must not be what its element is found by, and a count is of the element and its like.
pub fn element_for(action: &Action, picked: Picked) -> Element {
    match action {
        Action::Assert(check) => match check.kind {
            AssertionType::Count => picked.group,
            AssertionType::Contains | AssertionType::Equals | AssertionType::Outline => picked.holder,
            _ => picked.element,
        },
        Action::Store(_) => picked.holder,
        _ => picked.element,
    }
}

/// A draft in which an assertion that gets another kind expects what the page in front shows for that kind.
pub fn following_page(draft: Draft) -> Draft {
    let picker = use_context::<Picker>();
    let kind_of = |step: &Step| if let Action::Assert(check) = &step.action { Some(check.kind) } else { None };
    let commit = move |new: Step| {
        let old = draft.step.get_untracked().as_ref().and_then(kind_of);
        let Some(kind) = kind_of(&new).filter(|kind| old.is_some_and(|old| old != *kind)) else {
            return draft.commit.run(new);
        };
        let element = new.element().filter(|_| kind.takes_element()).map(Box::new);
        let needs_pick = element.is_none() && kind.needs_element();
        let fill = move |subject: Option<Subject>| {
            let mut new = new;
            if let (Some(subject), Action::Assert(mut check)) = (subject, new.action.clone()) {
                subject.start_afresh(&mut check);
                subject.expect_present(&mut check);
                let had_element = new.element().is_some() || needs_pick;
                let filled = if had_element { subject.step(check) } else { Step::new(Action::Assert(check)) };
                new = Step { action: filled.action, path: filled.path, target: filled.target, ..new };
            }
            draft.commit.try_run(new);
        };
        match picker.filter(|_| needs_pick) {
            Some(picker) => picker.pick_subject(|subject| fill(Some(subject))),
            // If the element is not on the page, only the kind changes.
            None => leptos::task::spawn_local(async move {
                let seen = call(request::Examine { element }).await.ok();
                fill(seen.and_then(|Pointed { picked, known }| Some(Subject { picked: picked?, known })));
            }),
        }
    };
    Draft { step: draft.step, commit: Callback::new(commit) }
}

#[component]
pub fn AssertionForm(subject: Subject, #[prop(into)] finish: Callback<(Option<Step>,)>) -> impl IntoView {
    let likely = match &subject.picked {
        Picked { checked: Some(_), .. } => AssertionType::Checked,
        Picked { value: Some(_), .. } => AssertionType::Value,
        Picked { text, .. } if !text.is_empty() => AssertionType::Contains,
        _ => AssertionType::Visible,
    };
    let mut first = Assertion::new(likely, None);
    subject.expect_present(&mut first);
    let (name, check) = (reenact_model::sentence::element(&subject.picked.element), RwSignal::new(first));
    let subject = StoredValue::new(subject);
    let commit = Callback::new(move |step: Step| {
        let (Action::Assert(mut new), old, subject) = (step.action, check.get_untracked(), subject.read_value()) else {
            return;
        };
        if new.kind != old.kind {
            subject.start_afresh(&mut new);
        }
        if (new.kind, &new.attribute) != (old.kind, &old.attribute) {
            subject.expect_present(&mut new);
        }
        check.set(new);
    });
    let draft = Draft { step: Memo::new(move |_| Some(Step::new(Action::Assert(check.get())))), commit };
    let warning = move || match subject.read_value().holds(&check.get())? {
        Ok(true) => None,
        Ok(false) => Some("This is false on the page as it is now.".to_owned()),
        Err(reason) => Some(format!("{}.", reenact_model::text::upper_first(&reason))),
    };
    view! {
        <section class="card" aria-label="New assertion" use:asks>
            <Form>
                <p class="sentence">"About "{sentence(name)}</p>
                {fields(draft)}
                <div class="buttons">
                    <Button label="Add" class="primary" submits=true
                        act=move || finish.run((Some(subject.get_value().step(check.get())),)) />
                    <Button label="Cancel" class="link" act=move || finish.run((None,)) />
                    <p class="warning" role="status">{warning}</p>
                </div>
            </Form>
        </section>
    }
}
