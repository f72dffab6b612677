//! Playwright, in TypeScript and in Python. The two share the steps, which a `Language` prints.

mod assertions;
mod body;
mod flow;
mod language;
mod locator;
mod logic;
mod probes;
mod pytest;
mod steps;
mod text;
mod typescript;

pub use pytest::PlaywrightPython;
pub use typescript::Playwright;

fn unsupported_reason(step: &reenact_model::Step) -> Option<&'static str> {
    super::step::in_closed_root(step).then_some("Playwright cannot reach into a closed shadow root")
}
