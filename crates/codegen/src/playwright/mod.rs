//! Playwright, in TypeScript and in Python. The two share everything but the file around the steps.

mod flow;
mod language;
mod locator;
mod probes;
mod pytest;
mod steps;
mod typescript;

pub use pytest::PlaywrightPython;
pub use typescript::Playwright;

fn cannot(step: &reenact_model::Step) -> Option<&'static str> {
    super::script::in_closed_root(step).then_some("Playwright cannot reach into a closed shadow root")
}
