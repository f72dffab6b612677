//! What a test's type adds around its steps. Each is a set of hooks on the one run loop.

mod attack;
mod chaos;
mod keyboard;
mod security;
mod session;

use crate::RunHooks;
use crate::plan::{Plan, RunMode};
use std::rc::Rc;

pub(crate) fn hooks_for(plan: &Plan) -> Vec<Rc<dyn RunHooks>> {
    let mut hooks: Vec<Rc<dyn RunHooks>> = Vec::new();
    if let Some(fault) = &plan.fault {
        hooks.push(Rc::new(chaos::Chaos::new(fault.clone())));
    }
    match &plan.mode {
        RunMode::Plain => {}
        RunMode::Keyboard => hooks.push(Rc::new(keyboard::Keyboard::default())),
        RunMode::Security(config) => hooks.push(Rc::new(security::Security::new(config.clone()))),
    }
    hooks
}
