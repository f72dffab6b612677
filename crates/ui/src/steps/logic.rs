//! The fields of the steps that steer a run or keep its values: `call`, `store`, `if`, `repeat` and `script`.

use super::binding::{bound, depending_on, hinted, lines, pick, text};
use super::editor::Draft;
use super::locators::Locators;
use leptos::prelude::*;
use reenact_api::reply::CalledFlow;
use reenact_api::request;
use reenact_model::json::as_text;
use reenact_model::step::{Call, Condition, Repeat, Scalar, Source};
use reenact_model::{Action, Step, variable};
use reenact_widgets::backend::backend;
use reenact_widgets::controls::{Button, Field, filled};
use serde_json::Value;

pub fn call(draft: Draft) -> Vec<AnyView> {
    let backend = backend();
    let (read, write) = bound!(draft, Action::Call(call) => (**call).clone(), new => **call = new);
    let name = Memo::new(move |_| read().map(|call| call.test));
    let flow = backend.live(move || Some(request::Flow { name: name.get()? }));
    let parameter = move |(name, default): (String, Option<String>)| {
        let label = match default {
            Some(default) => format!("{name}, unless given {}", reenact_model::text::shorten(&default, 30)),
            None => name.clone(),
        };
        let name = StoredValue::new(name);
        let value = Signal::derive(move || {
            read().and_then(|call| call.with.get(&*name.read_value()).map(as_text)).unwrap_or_default()
        });
        let commit = move |text: String| {
            let Some(mut call): Option<Call> = read() else { return };
            call.with.insert(name.get_value(), text.into());
            call.with.retain(|own, value| *own != *name.read_value() || *value != "");
            write(call);
        };
        view! { <Field label value commit /> }
    };
    let form = move |CalledFlow { id, title, parameters }| {
        view! {
            {parameters.into_iter().map(parameter).collect_view()}
            <div class="buttons">
                <Button label=format!("Open {title}") act=move || backend.send(request::Open { id: id.clone() }) />
            </div>
        }
    };
    vec![(move || flow.get().map(form)).into_any()]
}

pub fn store(draft: Draft) -> Vec<AnyView> {
    let sources = [
        (Some(Source::Text), "the element's text"),
        (Some(Source::Value), "the element's value"),
        (Some(Source::Attribute), "an attribute"),
        (Some(Source::Count), "the number of such elements"),
        (Some(Source::Url), "the page's address"),
        (Some(Source::Title), "the page's title"),
        (None, "a text of your own"),
    ];
    let from = bound!(draft, Action::Store(store) => store.from, new => {
        store.from = new;
        store.value = store.from.is_none().then(|| "".into());
        store.attribute = (store.from == Some(Source::Attribute)).then(|| "href".into());
    });
    let rest = move |from: Option<Source>| match from {
        None => vec![text(
            "Text",
            bound!(draft, Action::Store(store) => store.value.as_ref().map(as_text).unwrap_or_default(), new => store.value = Some(Value::String(new))),
        )],
        Some(Source::Attribute) => {
            vec![text(
                "Attribute",
                bound!(draft, Action::Store(store) => store.attribute.clone().unwrap_or_default(), new => store.attribute = filled(new)),
            )]
        }
        Some(_) => Vec::new(),
    };
    vec![
        text(
            "Store as",
            bound!(draft, Action::Store(store) => store.name.clone(), new => store.name = filled(new).unwrap_or_default()),
        ),
        pick("Take", &sources, from),
        depending_on(from.0, rest),
        hinted(
            "Only this part, as a pattern",
            r"such as Order (\d+)",
            bound!(draft, Action::Store(store) => store.pattern.clone().unwrap_or_default(), new => store.pattern = filled(new)),
        ),
    ]
}

pub fn script(draft: Draft) -> Vec<AnyView> {
    vec![
        lines(
            "Script",
            "return document.title",
            bound!(draft, Action::Script(script) => script.value.clone(), new => script.value = new),
        ),
        hinted(
            "Store its result as",
            "no variable",
            bound!(draft, Action::Script(script) => script.name.clone().unwrap_or_default(), new => script.name = filled(new)),
        ),
    ]
}

/// The condition of an `if` or a `repeat`, edited as the step that it is held as.
pub fn condition(holder: Draft) -> Vec<AnyView> {
    let step = Memo::new(move |_| holder.step.with(|step| step.as_ref()?.action.condition().cloned()));
    let commit = Callback::new(move |new: Step| {
        holder.change(|step| match &mut step.action {
            Action::If(branch) => branch.condition = Condition(Box::new(new)),
            Action::Repeat(repeat) => repeat.condition = Some(Condition(Box::new(new))),
            _ => {}
        });
    });
    let draft = super::assertions::following_page(Draft { step, commit });
    let has_element = move || step.with(|step| step.as_ref().map(|step| step.element().is_some()));
    let locators =
        depending_on(has_element, move |has| Vec::from_iter(has.then(|| view! { <Locators draft /> }.into_any())));
    super::fields(draft).into_iter().chain([locators]).collect()
}

/// The items of a list, one on each line. A variable alone stands for a list.
fn items(text: &str) -> Value {
    // An item that has fields of its own is shown as JSON.
    let item = |line: &str| {
        serde_json::from_str(line)
            .ok()
            .filter(|item: &Value| item.is_object() || item.is_array())
            .unwrap_or(line.into())
    };
    match variable::sole_name(text.trim()) {
        Some(_) => text.trim().into(),
        None => text.lines().filter(|line| !line.is_empty()).map(item).collect(),
    }
}

pub fn repeat(draft: Draft) -> Vec<AnyView> {
    let by_list = bound!(draft, Action::Repeat(repeat) => repeat.each.is_some(), new => {
        let steps = std::mem::take(&mut repeat.steps);
        **repeat = match new {
            true => Repeat { each: Some(Value::Array(Vec::new())), item: Some("ITEM".into()), steps, ..Repeat::default() },
            false => Repeat { times: Some(Scalar::Number(2.into())), steps, ..Repeat::default() },
        };
    });
    let listed = |list: &Value| {
        list.as_array().map_or_else(|| as_text(list), |items| items.iter().map(as_text).collect::<Vec<_>>().join("\n"))
    };
    let count = |text: String| {
        text.trim().parse::<u32>().map_or_else(|_| Scalar::Text(text.clone()), |count| Scalar::Number(count.into()))
    };
    let rest = move |by_list: bool| match by_list {
        true => vec![
            lines(
                "Items, one on each line",
                "",
                bound!(draft, Action::Repeat(repeat) => repeat.each.as_ref().map(listed).unwrap_or_default(), new => repeat.each = Some(items(&(new as String)))),
            ),
            text(
                "Each item is in",
                bound!(draft, Action::Repeat(repeat) => repeat.item.clone().unwrap_or_default(), new => repeat.item = filled(new)),
            ),
        ],
        false => vec![text(
            "Times",
            bound!(draft, Action::Repeat(repeat) => repeat.times.as_ref().map(Scalar::to_string).unwrap_or_default(), new => repeat.times = Some(count(new))),
        )],
    };
    match draft.step.with_untracked(|step| step.as_ref().is_some_and(|step| step.action.condition().is_some())) {
        true => condition(draft),
        false => vec![
            pick("Repeat", &[(false, "a number of times"), (true, "for each item of a list")], by_list),
            depending_on(by_list.0, rest),
        ],
    }
}
