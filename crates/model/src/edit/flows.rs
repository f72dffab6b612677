//! Making a shared flow of some steps, and putting a flow's steps in the place of its call.

use super::variables::{take_value, use_after};
use super::{Edit, Selection, invalid};
use crate::place::Place;
use crate::step::{Call, Store, page_texts};
use crate::test::Details;
use crate::variable::generalise::Known;
use crate::variable::spelling::Syntax;
use crate::variable::{self, Part, Variable};
use crate::{Action, Error, Step, Test, address, json};

pub struct NewFlow {
    pub flow: Test,
    /// The step that stands for the selected ones.
    pub call: Step,
}

impl NewFlow {
    /// A flow with this id and title, whose parameters are the values that the steps type, choose and read.
    pub fn of(test: &Test, selection: &Selection, id: String, title: String) -> Result<Self, Error> {
        let mut caller = test.in_format_2().into_owned();
        let steps = selection.take(&mut caller)?;
        let Details { base_url, other_origins, viewport, origin, resources, variables, .. } = caller.details;
        let details = Details {
            format: 2,
            id,
            title,
            base_url,
            other_origins,
            viewport,
            origin,
            resources,
            shared: true,
            ..Details::default()
        };
        let mut flow = Test { details, steps };
        let mut call = Call { test: flow.details.id.clone(), ..Call::default() };
        for name in flow.variables() {
            flow.details.variables.extend(variables.get(&name).map(|declared| (name.clone(), declared.clone())));
            if !test.is_secret(&name) {
                call.with.insert(name.clone(), variable::reference(&name).into());
            }
        }
        for at in 0..flow.steps.len() {
            let taken: Vec<String> =
                flow.details.variables.keys().chain(variables.keys()).chain(call.with.keys()).cloned().collect();
            let step = &mut flow.steps[at];
            let (name, id) = (variable::suggest_name(step, &taken), step.options.id.clone());
            let is_entry = matches!(step.action, Action::Input { .. } | Action::Select { .. });
            let Some(text) = is_entry.then(|| take_value(step, &name).ok()).flatten() else { continue };
            flow.details
                .variables
                .insert(name.clone(), Variable { default: Some(variable::escape(&text)), ..Variable::default() });
            call.with.insert(name.clone(), variable::escape(&text).into());
            use_after(&mut flow, id.as_ref(), &Known { text, name });
        }
        Ok(Self { flow, call: Step::new(Action::Call(Box::new(call))) })
    }
}

/// The template with `value` in the place of a variable, unless that could be misread in its syntax.
fn spliced(template: &str, syntax: Option<Syntax>, name: &str, value: &str) -> Option<String> {
    let spell = |part: Part| match (part, syntax?) {
        (Part::Text(text), Syntax::Address) if !template.starts_with("{{") => Some(Part::Text(address::encode(&text))),
        (Part::Text(text), Syntax::XPath | Syntax::Css) if text.contains(['"', '\'', '\\', '\n']) => None,
        (part, _) => Some(part),
    };
    let mut parts = Vec::new();
    for part in variable::parts(template) {
        match part {
            Part::Variable(own) if own == name => {
                parts.extend(variable::parts(value).into_iter().map(spell).collect::<Option<Vec<_>>>()?)
            }
            other => parts.push(other),
        }
    }
    Some(variable::join(&parts))
}

/// The flow with a parameter's value written into its steps, if all of them can take it.
fn with_value(flow: &Test, name: &str, value: &str) -> Option<Test> {
    let (mut flow, mut is_spliced) = (flow.clone(), true);
    flow.change_every_step(&mut |step| {
        let syntax = match &step.action {
            Action::Navigate => Some(Syntax::Address),
            Action::Assert(check) if check.regex => None,
            Action::Request(_) | Action::Mock(_) | Action::Script(_) | Action::Store(_) => None,
            _ => Some(Syntax::Text),
        };
        let splice = |template: &mut String, syntax| {
            if variable::names(template).iter().any(|own| own == name) {
                *template = spliced(template, syntax, name, value).unwrap_or_else(|| template.clone());
            }
        };
        step.templates_mut().into_iter().for_each(|template| splice(template, syntax));
        page_texts(step).into_iter().for_each(|(syntax, text)| splice(text, Some(syntax)));
        // A flow that it calls may read the variable too.
        let is_read = step.names_read().iter().any(|own| own == name) || matches!(step.action, Action::Call(_));
        is_spliced &= !is_read && !step.action.stores().iter().any(|own| *own == name);
    });
    is_spliced.then_some(flow)
}

impl Edit {
    /// Puts a call in the place of the selected steps. The secrets that only they typed go with them.
    pub fn call_instead(test: &Test, selection: &Selection, call: Step) -> Result<Self, Error> {
        Self::reworked(test, |test| {
            let before = test.variables();
            selection.take(test)?;
            selection.put(test, vec![call])?;
            let after = test.variables();
            test.details
                .variables
                .retain(|name, variable| !variable.secret || after.contains(name) || !before.contains(name));
            Ok(())
        })
    }

    /// Puts the steps of `flow` in the place of the call at `place`.
    pub fn inline(test: &Test, place: &Place, flow: &Test) -> Result<Self, Error> {
        let mut flow = flow.in_format_2().into_owned();
        let site = |test: &Test| test.details.base_url.as_deref().and_then(address::origin);
        if !flow.details.teardown.is_empty() || !flow.details.handlers.is_empty() {
            return Err(invalid("That flow has a teardown or handlers of its own, so it cannot be inlined.".into()));
        } else if site(&flow).is_some() && site(&flow) != site(test) {
            return Err(invalid("That flow is on another site, so it cannot be inlined.".into()));
        }
        Self::reworked(test, |test| {
            let selection = Selection { first: place.clone(), count: 1 };
            let Some(Step { action: Action::Call(mut call), disabled, .. }) = selection.take(test)?.pop() else {
                return Err(invalid("This step is no call.".into()));
            };
            for (name, declared) in &flow.details.variables {
                match declared.default.as_ref().filter(|_| test.details.variables.contains_key(name)) {
                    Some(default) => _ = call.with.entry(name.clone()).or_insert_with(|| default.as_str().into()),
                    None if call.with.contains_key(name) => {}
                    None => _ = test.details.variables.entry(name.clone()).or_insert_with(|| declared.clone()),
                }
            }
            let mut steps = Vec::new();
            for (name, value) in call.with.into_iter().filter(|(name, value)| *value != variable::reference(name)) {
                match with_value(&flow, &name, &json::as_text(&value)) {
                    Some(spliced) => flow = spliced,
                    None => steps.push(Step::new(Action::Store(Box::new(Store {
                        name,
                        value: Some(value),
                        ..Store::default()
                    })))),
                }
            }
            steps.extend(flow.details.setup.iter().cloned().chain(flow.all_steps()));
            steps.iter_mut().for_each(|step| step.disabled |= disabled);
            test.details.resources.extend(flow.details.resources);
            selection.put(test, steps)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_flow_takes_its_values_as_parameters_and_inlines_to_the_steps_that_it_was_made_of() {
        let field = json!({ "fingerprint": { "tag": "input", "name": "Account" } });
        let original = Test::read(
            json!({ "base_url": "http://a.test", "variables": { "PASSWORD": { "secret": true } }, "steps": [
            { "action": "input", "path": "//input", "target": field, "value": "kim" },
            { "action": "input", "path": "//input", "value": "{{PASSWORD}}" },
            { "action": "click", "path": "//a[.='Hello kim']" },
            { "action": "back" },
        ] }),
        )
        .unwrap();
        let (mut test, selection) = (original.clone(), Selection { first: Place::step(0), count: 3 });
        let NewFlow { flow, call } = NewFlow::of(&test, &selection, "f".into(), "Log in".into()).unwrap();
        assert_eq!(json!(call), json!({ "action": "call", "test": "f", "with": { "ACCOUNT": "kim" } }));
        assert_eq!(flow.steps[2].path.as_deref(), Some("//a[.='Hello {{ACCOUNT}}']"));
        Edit::call_instead(&test, &selection, call).unwrap().apply_in_lowest_format(&mut test).unwrap();
        assert!(test.steps.len() == 2 && test.details.variables.is_empty() && flow.is_secret("PASSWORD"));
        Edit::inline(&test, &Place::step(0), &flow).unwrap().apply_in_lowest_format(&mut test).unwrap();
        assert_eq!(test, original);
    }
}
