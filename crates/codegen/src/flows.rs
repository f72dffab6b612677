//! The shared flows of an export: each is a function in a file of its own, which all tests of a suite import.

use crate::name::{Name, Names};
use reenact_model::flow::{self, Input};
use reenact_model::{Action, Step, Test, text, variable};
use std::collections::{BTreeMap, BTreeSet};

pub const FOLDER: &str = "flows";

pub struct Flow<'a> {
    pub test: &'a Test,
    pub function: Name,
    /// The stem of its file's name.
    pub module: Name,
    pub variables: Variables,
}

/// What a test or a flow does with variables.
#[derive(Default)]
pub struct Variables {
    /// Those that it or its flows read before storing them, once each.
    pub inputs: Vec<Input>,
    pub stores: BTreeSet<String>,
    /// Those among `stores` that a step which is always played stores.
    pub surely_stores: BTreeSet<String>,
    /// Those whose value may be no text, or may be unset.
    pub untyped: BTreeSet<String>,
}

/// The variables whose values a step passes on as they are, which may be lists or numbers.
fn passed_whole(step: &Step) -> Vec<String> {
    let whole = |value: &serde_json::Value| variable::sole_name(value.as_str()?);
    match &step.action {
        Action::Script(_) => step.names_in_values(),
        Action::Repeat(repeat) => repeat.each.iter().filter_map(whole).collect(),
        Action::Store(store) => store.value.iter().filter_map(whole).collect(),
        _ => Vec::new(),
    }
}

impl Variables {
    /// Of the flow with this name, or without one of the test itself.
    pub fn of(root: &Test, name: Option<&str>) -> Self {
        let (own, flow::Summary { mut inputs, stores, .. }) = (root.flow(name), root.summary(name));
        inputs.sort_by_key(|input| input.is_declared && input.owner.as_deref() != name);
        let mut seen = BTreeSet::new();
        inputs.retain(|input| seen.insert(input.name.clone()));
        let always = own
            .details
            .setup
            .iter()
            .chain(&own.steps)
            .filter(|step| !step.disabled && !step.options.optional && step.action.blocks().is_empty());
        let surely_stores = always.flat_map(|step| step.action.stores()).cloned().collect();
        let mut untyped = stores.clone();
        if name.is_some() {
            let all_steps =
                root.details.flows.values().filter(|_| !own.calls().is_empty()).chain([own]).flat_map(Test::every_step);
            untyped.extend(all_steps.flat_map(|step| passed_whole(&step)).filter(|own| variable::is_name(own)));
            untyped
                .extend(inputs.iter().filter(|input| is_for_inner_flow(input, name)).map(|input| input.name.clone()));
        }
        Self { inputs, stores, surely_stores, untyped }
    }
}

/// Whether a flow that `name` calls declares the variable, and so gets a value for it by itself.
pub fn is_for_inner_flow(input: &Input, name: Option<&str>) -> bool {
    input.is_declared && input.owner.as_deref() != name
}

/// The flows that a test reaches, by the name in each call.
pub fn of(root: &Test) -> BTreeMap<String, Flow<'_>> {
    let (mut functions, mut modules) = (Names::default(), Names::default());
    let flow = |(name, test): (&String, &'_ Test)| {
        let stem = flow::file_name(name).trim_end_matches(".json").trim_end_matches(".reenact");
        // An id ends in what tells it from others of the same title, which a long name would lose.
        let mut module = Name::of(stem, "flow");
        if module.kebab() != text::slug(stem) {
            module = module.ending(&format!("{:x}", text::hash(stem)));
        }
        // pytest would take a function or a module whose name starts with "test" for a test.
        let untested =
            |name: Name| if name.snake().starts_with("test") || name.is_reserved() { name.after("run") } else { name };
        let function = Name::of(&test.details.title, "flow");
        let function = if function.snake().contains('_') { function } else { function.ending("flow") };
        (name.clone(), functions.unique(untested(function)), modules.unique(untested(module)))
    };
    let named: Vec<_> = root.details.flows.iter().map(flow).collect();
    let with_test = |(name, function, module): (String, Name, Name)| {
        let flow = Flow { test: root.flow(Some(&name)), function, module, variables: Variables::of(root, Some(&name)) };
        (name, flow)
    };
    named.into_iter().map(with_test).collect()
}
