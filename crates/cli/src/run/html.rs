//! The HTML report: one file, with no script and nothing to fetch.

use super::{Outcome, Verdict, tally};
use reenact_agent::time;
use reenact_model::place::List;
use reenact_model::run::{InnerResult, Run, Status, StepResult};
use reenact_model::sentence::{self, Span};
use reenact_model::text::escape_markup as escape;
use reenact_model::{Step, Test, flow};
use std::time::Duration;

const STYLE: &str = include_str!("report.css");

fn row(number: &str, step: &Step, result: &StepResult) -> String {
    let span = |span: &Span| match span {
        Span::Words(words) => escape(words),
        Span::Name(name) => format!("<strong>{}</strong>", escape(name)),
        Span::Value(value) => format!("<em>{}</em>", escape(value)),
    };
    let words: String = sentence::step(step).0.iter().map(span).collect();
    let heal = result.healed.iter().map(|heal| {
        format!(
            "<p class=heal>Healed: <code>{}</code> is now <code>{}</code></p>",
            escape(&heal.before),
            escape(&heal.after)
        )
    });
    let drift = result.drift.iter().map(|drift| format!("<p class=heal>Drifted. {}</p>", escape(drift)));
    let reason = result.skipped.iter().map(|reason| format!("<p class=note>{}</p>", escape(reason)));
    let (number, drift) = (escape(number), drift.chain(reason));
    let (status, time) = match result.status {
        Status::Passed => ("passed", format!("{} ms", result.ms)),
        Status::Failed => ("failed", format!("{} ms", result.ms)),
        _ => ("skipped", String::new()),
    };
    format!(
        "<tr><td>{number}<td>{words}{}<td class={status}>{status}<td>{time}\n",
        heal.chain(drift).collect::<String>()
    )
}

/// The set-up, the test's own steps, and then all others that were played.
fn rows(test: &Test, run: &Run) -> String {
    let inner = |in_setup: bool| {
        let meant = run
            .inner
            .iter()
            .filter(move |inner| in_setup == (inner.flow.is_none() && inner.place.outermost().0 == List::Setup));
        meant.filter_map(|InnerResult { flow, place, result }| {
            let holder = test.flow(flow.as_deref());
            let closing = || holder.all_steps().into_iter().nth(place.in_steps()?);
            let step = holder.step_at(place).ok().cloned().or_else(closing)?;
            Some(row(&flow::step_name(flow.as_deref(), place), &step, result))
        })
    };
    let own = (1..)
        .zip(test.all_steps().into_iter().zip(&run.steps))
        .map(|(number, (step, result))| row(&format!("{number}"), &step, result));
    inner(true).chain(own).chain(inner(false)).collect()
}

fn section(outcome: &Outcome<'_>) -> String {
    let (class, word, reason) = match &outcome.verdict {
        Verdict::Passed if outcome.has_healed() => ("healed", "healed", None),
        Verdict::Passed if outcome.has_changed() => ("healed", "drifted", None),
        Verdict::Passed => ("passed", "passed", None),
        Verdict::Skipped(reason) => ("skipped", "skipped", Some(reason)),
        Verdict::Failed(reason) => ("failed", "failed", Some(reason)),
        Verdict::CouldNotRun(reason) => ("failed", "could not run", Some(reason)),
    };
    let notes: String = reason
        .cloned()
        .into_iter()
        .chain(outcome.remarks())
        .map(|note| format!("<p class=note>{}</p>", escape(&note)))
        .collect();
    let rows = rows(&outcome.case.test, &outcome.run);
    let table = if rows.is_empty() {
        rows
    } else {
        format!("<table><thead><tr><th>#<th>Step<th>Result<th>Time<tbody>{rows}</table>")
    };
    let picture: String = outcome
        .run
        .screenshot
        .iter()
        .map(|url| format!("<img alt=\"The page when the step failed\" src=\"{}\">", escape(url)))
        .collect();
    let (name, file) = (escape(&outcome.case.name), escape(&outcome.case.file.display().to_string()));
    let (open, seconds) = (if class == "passed" { "" } else { " open" }, outcome.time.as_secs_f64());
    format!(
        "<details{open}><summary><b class={class}>{word}</b> {name} <small>{file}, {seconds:.1} \
            s</small></summary>{notes}{table}{picture}</details>\n"
    )
}

pub fn report(outcomes: &[Outcome<'_>], took: Duration) -> String {
    let (tally, seconds, when) = (tally(outcomes), took.as_secs_f64(), time::rfc3339(crate::broker::connection::now()));
    let sections: String = outcomes.iter().map(section).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Reenact: {tally}</title>
<style>{STYLE}</style>
<main>
<h1>{tally}</h1>
<p><small>Reenact, {when}, {seconds:.1} s</small></p>
{sections}</main>
</html>
"#
    )
}
