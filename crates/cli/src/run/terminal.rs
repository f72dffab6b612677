//! A line for each finished run, and on a terminal the runs under way.

use crate::files::plain;
use crate::logging::OrLog;
use crate::report::{TestReport, Verdict, github, seconds};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use std::time::Duration;

pub struct Terminal {
    bars: MultiProgress,
    total: ProgressBar,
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

    /// A test's line, and what explains it. Those that were not run are only counted, at the end.
    pub fn tell(&self, test: &TestReport) {
        let word = match test.status {
            Verdict::Passed if test.is_login => "login",
            Verdict::Passed => "pass ",
            Verdict::Flaky => "flaky",
            Verdict::Skipped => "skip ",
            Verdict::Failed => "FAIL ",
            Verdict::CouldNotRun => "ERROR",
            Verdict::NotRun => return,
        };
        let lines = test.explanation().into_iter().chain(test.remarks());
        let details: String = lines.map(|line| format!("\n      {}", plain(&line))).collect();
        let heading = format!("{word} {} ({}, {})", test.name, test.file, seconds(test.ms));
        self.say(&(plain(&heading) + &details));
        if let Some(annotation) = github::annotation(test) {
            self.say(&annotation);
        }
    }

    pub fn end(&self, test: &TestReport) {
        self.tell(test);
        self.total.inc(1);
    }

    pub fn clear(&self) {
        self.total.finish_and_clear();
    }
}
