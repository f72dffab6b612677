//! A line for each finished run, and on a terminal the runs under way.

use super::{Outcome, Verdict};
use crate::logging::OrLog;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::time::Duration;

pub struct Terminal {
    bars: MultiProgress,
    total: ProgressBar,
}

/// A page's or a file's text must not move the cursor or start a line of its own.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn bar(length: usize, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear)
}

impl Terminal {
    pub fn new(runs: usize) -> Self {
        let bars = MultiProgress::new();
        // The bars would draw over the log's lines.
        if log::log_enabled!(log::Level::Info) {
            bars.set_draw_target(ProgressDrawTarget::hidden());
        }
        Self { total: bars.add(bar(runs, "{bar:24} {pos} of {len}")), bars }
    }

    /// It goes when it is dropped.
    pub fn begin(&self, name: &str) -> ProgressBar {
        let bar = self.bars.insert_before(
            &self.total,
            bar(1, "{spinner} {prefix}: {wide_msg}").with_prefix(plain(name)).with_message("starting"),
        );
        bar.enable_steady_tick(Duration::from_millis(120));
        self.total.tick();
        bar
    }

    pub fn say(&self, text: &str) {
        self.bars.suspend(|| crate::files::print(&format!("{text}\n"))).or_log("a line of the results was lost");
    }

    pub fn end(&self, outcome: &Outcome<'_>) {
        let (word, reason) = match &outcome.verdict {
            Verdict::Passed => ("pass ", None),
            Verdict::Skipped(reason) => ("skip ", Some(reason)),
            Verdict::Failed(reason) => ("FAIL ", Some(reason)),
            Verdict::CouldNotRun(reason) => ("ERROR", Some(reason)),
        };
        let (file, seconds) = (outcome.case.file.display(), outcome.time.as_secs_f64());
        let details: String =
            reason.into_iter().chain(&outcome.notes()).map(|line| format!("\n      {}", plain(line))).collect();
        self.say(&(plain(&format!("{word} {} ({file}, {seconds:.1} s)", outcome.case.name)) + &details));
        self.total.inc(1);
        if Some(self.total.position()) == self.total.length() {
            self.total.finish_and_clear();
        }
    }
}
