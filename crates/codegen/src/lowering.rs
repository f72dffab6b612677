//! A test of format 2 as one plain list of steps, for the formats that run straight through.
//!
//! Calls and loops are written out, and what is known before the run is filled in. A step that needs more becomes
//! `Unsupported`, at which the script fails.

use crate::Translator;
use reenact_model::json::as_text;
use reenact_model::locator::Element;
use reenact_model::step::{Call, Repeat, Store, element_texts, page_texts, rounds};
use reenact_model::test::{Details, MAX_STEPS, PageErrors};
use reenact_model::variable::spelling::{self, Syntax};
use reenact_model::variable::{self, Part, Variable};
use reenact_model::{Action, Step, Test, address, sentence};
use std::collections::{BTreeMap, BTreeSet};

const ONLY_PLAYWRIGHT: &str = "only the Playwright exports can";

/// A variable's value as a template of the script's own parameters. `None` is one that only the run could tell.
type Bindings = BTreeMap<String, Option<String>>;

struct Lowering<'a> {
    root: &'a Test,
    translator: &'a dyn Translator,
    keeps_calls: bool,
    plain: Test,
    stored: Bindings,
    warnings: BTreeSet<&'static str>,
    /// How many steps have been looked at, so that loops in loops end.
    visited: usize,
}

/// The list of steps that is being written out.
#[derive(Clone)]
struct Context<'a> {
    test: &'a Test,
    with: Bindings,
}

fn origin(test: &Test) -> Option<String> {
    test.details.base_url.as_deref().and_then(address::origin)
}

/// Leaves out the ways to an element that no export uses, if they have variables.
fn drop_unused_ways(element: &mut Element) {
    let has_variable =
        |texts: Vec<(Syntax, &mut String)>| texts.iter().any(|(_, text)| !variable::all_names(text).is_empty());
    let mut at = 0..;
    element.target.locators.retain_mut(|locator| at.next() == Some(0) || !has_variable(locator.texts_mut()));
    element.target.alternatives.retain_mut(|other| !has_variable(element_texts(other)));
}

impl<'a> Lowering<'a> {
    fn refuse(&mut self, step: &Step, what: &str) {
        let reason = format!("{} cannot be exported: {ONLY_PLAYWRIGHT} {what}.", sentence::step(step));
        self.plain.steps.push(crate::script::refusal(reason));
    }

    fn declare(&mut self, context: &Context<'_>, name: &str) -> Option<String> {
        let declared = [context.test, self.root].into_iter().find_map(|test| test.details.variables.get(name));
        let Some(mut own) = declared.cloned() else { return Some(variable::reference(name)) };
        if own.default.iter().flat_map(|default| variable::all_names(default)).any(|name| !variable::is_name(&name)) {
            return None;
        }
        own.default = own.default.as_deref().map(variable::unescape);
        let known = self.plain.details.variables.entry(name.to_owned()).or_insert_with(|| own.clone());
        // The script has one variable of that name, and another test's default is in it.
        Some(
            own.default
                .filter(|default| known.default.as_ref() != Some(default))
                .map_or_else(|| variable::reference(name), |default| variable::escape(&default)),
        )
    }

    fn value(&mut self, context: &Context<'_>, name: &str) -> Option<String> {
        match context.with.get(name).or(self.stored.get(name)) {
            Some(bound) => bound.clone(),
            None => self.declare(context, name).filter(|_| variable::is_name(name)),
        }
    }

    fn template(&mut self, context: &Context<'_>, template: &str, syntax: Syntax) -> Option<String> {
        let mut parts = Vec::new();
        for piece in spelling::pieces(template, syntax) {
            match piece {
                spelling::Piece::Source(text) => parts.push(Part::Text(text)),
                spelling::Piece::Variable(name, spelling) => {
                    for part in variable::parts(&self.value(context, &name)?) {
                        parts.push(if let Part::Text(text) = &part { Part::Text(spelling.spell(text)) } else { part });
                    }
                }
            }
        }
        Some(variable::join(&parts))
    }

    fn constant(&mut self, context: &Context<'_>, template: &str, syntax: Syntax) -> Option<String> {
        let filled = self.template(context, template, syntax)?;
        variable::all_names(&filled).is_empty().then(|| variable::unescape(&filled))
    }

    /// The step with what is known filled in, or what an export would have to do for it.
    fn filled(&mut self, context: &Context<'_>, step: &Step) -> Result<Step, &'static str> {
        let mut step = Step { options: Default::default(), ..step.clone() };
        let syntax = if step.action == Action::Navigate { Syntax::Address } else { Syntax::Text };
        for template in step.templates_mut().into_iter().filter(|template| template.contains("{{")) {
            *template = self.template(context, template, syntax).ok_or("use a value that the run makes")?;
        }
        if let Some(base) =
            context.test.details.base_url.as_deref().filter(|_| origin(context.test) != origin(self.root))
        {
            let relative = step.path.iter_mut().filter(|path| step.action == Action::Navigate && path.starts_with('/'));
            relative.for_each(|path| path.insert_str(0, base.trim_end_matches('/')));
        }
        if !step.names_in_page_texts().is_empty() {
            step.effect = None;
            if let Some(mut element) = step.element() {
                drop_unused_ways(&mut element);
                step.set_element(element);
            }
        }
        let mut used = step.clone();
        used.target.iter_mut().for_each(|target| target.fingerprint = None);
        let used = used.names_in_page_texts();
        for (syntax, text) in page_texts(&mut step).into_iter().filter(|(_, text)| text.contains("{{")) {
            match self.constant(context, text, syntax) {
                Some(constant) => *text = constant,
                None if variable::all_names(text).iter().any(|name| used.contains(name))
                    && !self.translator.is_checklist() =>
                {
                    return Err("find an element by a variable");
                }
                None => {}
            }
        }
        if let Action::Assert(assertion) = &mut step.action {
            assertion.soft = false;
            *assertion = assertion.simplified();
            if !assertion.is_of_format_1() {
                return Err("make this kind of assertion");
            }
        }
        Ok(step)
    }

    fn list(&mut self, context: &mut Context<'a>, steps: &'a [Step]) {
        for step in steps.iter().filter(|step| !step.disabled) {
            self.visited += 1;
            if self.visited > 2 * MAX_STEPS {
                break;
            }
            self.step(context, step);
        }
    }

    fn store(&mut self, context: &mut Context<'a>, name: &str, value: Option<String>) {
        context.with.remove(name);
        self.stored.insert(name.to_owned(), value);
    }

    fn step(&mut self, context: &mut Context<'a>, step: &'a Step) {
        self.warnings.extend(
            step.options.timeout_ms.map(|_| "A step's own time limit is left out. The script's holds for all."),
        );
        let lacks = match &step.action {
            _ if step.options.optional => Err("skip a step whose element is absent"),
            Action::Call(call) => self.call(context, step, call),
            Action::Repeat(repeat) => self.repeat(context, repeat),
            Action::Store(store) if matches!(**store, Store { from: None, pattern: None, .. }) => {
                let value =
                    self.template(context, &store.value.as_ref().map(as_text).unwrap_or_default(), Syntax::Text);
                return self.store(context, &store.name, value);
            }
            Action::Store(_) => Err("store a value from the page"),
            Action::If(_) => Err("branch"),
            Action::Request(_) | Action::Mock(_) => Err("send or answer a request"),
            Action::Script(_) => Err("run a script"),
            _ => self.filled(context, step).map(|step| self.plain.steps.push(step)),
        };
        if let Err(what) = lacks {
            self.refuse(step, what);
            for name in step.with_nested().into_iter().flat_map(|inner| inner.action.stores()) {
                self.store(context, name, None);
            }
        }
    }

    fn repeat(&mut self, context: &mut Context<'a>, repeat: &'a Repeat) -> Result<(), &'static str> {
        let times = repeat
            .times
            .as_ref()
            .and_then(|times| rounds(&self.constant(context, &times.to_string(), Syntax::Text)?).ok());
        let items = repeat.each.as_ref().and_then(|list| list.as_array());
        for round in 0..times.or(items.map(Vec::len)).ok_or("loop for as long as the run says")? {
            if let Some((name, item)) = repeat.item.as_ref().zip(items.and_then(|items| items.get(round))) {
                let value = self.template(context, &as_text(item), Syntax::Text);
                self.store(context, name, value);
            }
            self.list(context, &repeat.steps);
        }
        Ok(())
    }

    fn call(&mut self, caller: &mut Context<'a>, step: &Step, call: &Call) -> Result<(), &'static str> {
        let test = self.root.flow(Some(&call.test));
        let mut with = caller.with.clone();
        with.retain(|name, _| !test.details.variables.contains_key(name));
        for (name, value) in &call.with {
            with.insert(name.clone(), self.template(caller, &as_text(value), Syntax::Text));
        }
        let mut context = Context { test, with };
        if let Some(flow) = self.as_function(&call.test) {
            let argument = |name: String| Some((name.clone(), self.value(&context, &name)?.into()));
            if let Some(with) = flow.variables().into_iter().map(argument).collect() {
                let kept = Action::Call(Box::new(Call { test: call.test.clone(), with }));
                self.plain.steps.push(Step { action: kept, options: Default::default(), ..step.clone() });
                self.plain.details.flows.insert(call.test.clone(), flow);
                return Ok(());
            }
        }
        self.whole(&mut context);
        caller.with.retain(|name, _| context.with.contains_key(name) || test.details.variables.contains_key(name));
        Ok(())
    }

    /// The flow by itself, if it can be a function that leaves nothing behind: no value, frame or tab.
    fn as_function(&self, name: &str) -> Option<Test> {
        let flow = self.root.flow(Some(name));
        if !self.keeps_calls
            || !self.root.summary(Some(name)).stores.is_empty()
            || origin(flow).is_some_and(|own| Some(own) != origin(self.root))
        {
            return None;
        }
        let mut alone = Lowering::new(self.root, self.translator, flow, false);
        // Its callers give every value, defaults included.
        let own = |name: &String| (name.clone(), Some(variable::reference(name)));
        alone.whole(&mut Context { test: flow, with: flow.details.variables.keys().map(own).collect() });
        let is_plain = |step: &Step| {
            !matches!(step.action, Action::Unsupported { .. } | Action::Upload { .. } | Action::Keyword(_))
                && self.translator.unsupported_reason(step).is_none()
        };
        let secret =
            |name: String| (name.clone(), Variable { secret: self.root.is_secret(&name), ..Variable::default() });
        alone.plain.details.variables = alone.plain.variables().into_iter().map(secret).collect();
        (alone.warnings.is_empty() && alone.plain.steps.iter().all(is_plain)).then_some(alone.plain)
    }

    fn whole(&mut self, context: &mut Context<'a>) {
        let details = &context.test.details;
        self.list(context, &details.setup);
        self.list(context, &context.test.steps);
        for assertion in details.assertions.iter().map(|assertion| assertion.as_step()) {
            match self.filled(context, &assertion) {
                Ok(step) => self.plain.steps.push(step),
                Err(what) => self.refuse(&assertion, what),
            }
        }
        self.list(context, &details.teardown);
        self.plain.details.resources.extend(details.resources.clone());
        self.warnings.extend(
            details.teardown.first().map(|_| "The teardown comes after the steps, and is not played after a failure."),
        );
        self.warnings.extend(
            details
                .handlers
                .first()
                .map(|_| "The handlers are left out, so the script fails where one would be needed."),
        );
    }

    fn new(root: &'a Test, translator: &'a dyn Translator, own: &Test, keeps_calls: bool) -> Self {
        let Details { id, title, base_url, .. } = own.details.clone();
        let plain = Test { details: Details { id, title, base_url, ..Details::default() }, steps: Vec::new() };
        Self { root, translator, keeps_calls, plain, stored: Bindings::new(), warnings: BTreeSet::new(), visited: 0 }
    }
}

/// For a test whose calls have been checked. Returns the warnings too.
pub fn lower(test: &Test, translator: &dyn Translator) -> (Test, Vec<String>) {
    let leaves_page = |step: &Step| {
        matches!(step.action, Action::Tab { .. })
            || step.target.as_ref().is_some_and(|target| !target.frames.is_empty())
    };
    let stays_on_page = || {
        ![test].into_iter().chain(test.details.flows.values()).flat_map(Test::every_step).any(|step| leaves_page(&step))
    };
    let mut lowering = Lowering::new(test, translator, test, translator.calls_flows() && stays_on_page());
    let refusal =
        |what: &str| crate::script::refusal(format!("This test cannot be exported: {ONLY_PLAYWRIGHT} {what}."));
    lowering.plain.steps.extend(test.details.emulate.as_ref().map(|_| refusal("emulate")));
    lowering.whole(&mut Context { test, with: Bindings::new() });
    let Lowering { mut plain, mut warnings, visited, .. } = lowering;
    if visited > 2 * MAX_STEPS || plain.steps.len() > MAX_STEPS {
        plain.steps = vec![refusal("keep its loops, which would be too long if they were written out")];
    }
    plain
        .steps
        .extend((test.details.page_errors == Some(PageErrors::Fail)).then(|| refusal("fail on the page's exceptions")));
    warnings.extend(
        test.details
            .skip
            .as_ref()
            .filter(|_| !translator.skips())
            .map(|_| "The test says skip, and the script does not."),
    );
    let Details { variables, resources, flows, .. } = plain.details;
    let (setup, teardown, handlers, assertions) = Default::default();
    plain.details = Details {
        format: 1,
        variables,
        resources,
        flows,
        setup,
        teardown,
        handlers,
        assertions,
        emulate: None,
        ..test.details.clone()
    };
    (plain, warnings.into_iter().map(str::to_owned).collect())
}
