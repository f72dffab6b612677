//! The lines of the table: what each says of its test, and which are shown, in which order.

use leptos::prelude::*;
use reenact_api::reply::TestOverview;
use reenact_api::request;
use reenact_model::address;
use reenact_model::run::Status;
use reenact_model::suite::Verdict;
use reenact_model::time::Timestamp;
use reenact_widgets::backend::backend;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

/// How a test last went. The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Damaged,
    Failed,
    Healed,
    Drifted,
    Running,
    Queued,
    Passed,
    Skipped,
    NotRun,
}

impl Outcome {
    pub fn of(status: Status, healed: usize, drifted: usize) -> Self {
        match status {
            Status::Failed => Self::Failed,
            Status::Passed if healed > 0 => Self::Healed,
            Status::Passed if drifted > 0 => Self::Drifted,
            Status::Passed => Self::Passed,
            Status::Running | Status::Held => Self::Running,
            Status::Pending => Self::Queued,
            Status::Skipped => Self::Skipped,
        }
    }

    /// Its word, and its class.
    pub fn shown(self) -> (&'static str, &'static str) {
        match self {
            Self::Damaged => ("Damaged", "result failed"),
            Self::Failed => ("Failed", "result failed"),
            Self::Healed => ("Healed", "result changed"),
            Self::Drifted => ("Drifted", "result changed"),
            Self::Running => ("Running", "result running"),
            Self::Queued => ("Queued", "result"),
            Self::Passed => ("Passed", "result passed"),
            Self::Skipped => ("Skipped", "result"),
            Self::NotRun => ("Not run", "result"),
        }
    }
}

#[derive(PartialEq)]
pub struct Line {
    pub test: TestOverview,
    /// The host and port of its base URL.
    pub site: String,
    /// All that a search looks in, in lower case. It starts with the title, and so sorts by that.
    searched: String,
}

impl Line {
    fn of(test: &TestOverview) -> Self {
        let summary = &test.summary;
        let origin = summary.base_url.as_deref().and_then(address::origin).unwrap_or_default();
        let kind = if summary.shared { "shared flow" } else { summary.test_type.name() };
        let searched =
            [&summary.title, &summary.tags.join(" "), kind, &origin, test.file.as_deref().unwrap_or_default()];
        let searched = searched.join("\n").to_lowercase();
        Self { site: origin.rsplit('/').next().unwrap_or_default().to_owned(), searched, test: test.clone() }
    }

    pub fn id(&self) -> &String {
        &self.test.summary.id
    }

    /// The last suite's verdict goes first: it also tells of a test that could not start, which has no run.
    pub fn result(&self, verdict: Option<&Verdict>) -> Outcome {
        match (verdict.filter(|verdict| verdict.status != Status::Skipped || verdict.is_skipped), &self.test.last_run) {
            _ if self.test.summary.problem.is_some() => Outcome::Damaged,
            (Some(verdict), _) => Outcome::of(verdict.status, verdict.healed, verdict.drifted),
            (None, Some(run)) => Outcome::of(run.status, run.healed, run.drifted),
            (None, None) => Outcome::NotRun,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    All,
    Failed,
    Flaky,
    Changed,
    Passed,
    NotRun,
    Fragile,
}

impl Filter {
    pub const ALL: [(Self, &str); 7] = [
        (Self::All, "All tests"),
        (Self::Failed, "Failed"),
        (Self::Flaky, "Flaky"),
        (Self::Changed, "Healed or drifted"),
        (Self::Passed, "Passed"),
        (Self::NotRun, "Not run"),
        (Self::Fragile, "With fragile steps"),
    ];

    fn takes(self, line: &Line, result: Outcome) -> bool {
        match self {
            Self::All => true,
            // A test that is being run again stays where the person is looking.
            _ if matches!(result, Outcome::Running | Outcome::Queued) => true,
            Self::Failed => result <= Outcome::Failed,
            Self::Flaky => line.test.flakiness.is_flaky(),
            Self::Changed => matches!(result, Outcome::Healed | Outcome::Drifted),
            Self::Passed => matches!(result, Outcome::Passed | Outcome::Healed | Outcome::Drifted),
            Self::NotRun => matches!(result, Outcome::NotRun | Outcome::Skipped),
            Self::Fragile => line.test.fragile_steps > 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Title,
    Site,
    Tags,
    Result,
    When,
    Flakiness,
    Fragile,
}

impl Column {
    /// In the order that a first click on its heading gives: names from A, and otherwise what needs attention first.
    fn compare(self, (a, result_of_a): &(&Line, Outcome), (b, result_of_b): &(&Line, Outcome)) -> Ordering {
        let when = |line: &Line| line.test.last_run.as_ref().map_or(Timestamp::EPOCH, |run| run.at);
        let flakiness = |line: &Line| (line.test.flakiness.flips, line.test.flakiness.failures);
        let by_column = match self {
            Self::Title => Ordering::Equal,
            Self::Site => a.site.cmp(&b.site),
            Self::Tags => a.test.summary.tags.cmp(&b.test.summary.tags),
            Self::Result => result_of_a.cmp(result_of_b),
            Self::When => when(b).total_cmp(&when(a)),
            Self::Flakiness => flakiness(b).cmp(&flakiness(a)),
            Self::Fragile => b.test.fragile_steps.cmp(&a.test.fragile_steps),
        };
        by_column.then_with(|| a.searched.cmp(&b.searched))
    }
}

/// A view that reads one of these memos and then one that it derives from misses changes of the second, since Leptos
/// has refreshed that already. Such a view reads them through a memo of its own.
#[derive(Clone, Copy)]
pub struct Bench {
    /// By id. `None` until the library has been read.
    pub all: Memo<Option<BTreeMap<String, Arc<Line>>>>,
    pub verdicts: Memo<BTreeMap<String, Verdict>>,
    pub query: RwSignal<String>,
    pub filter: RwSignal<Filter>,
    /// With whether it is reversed.
    pub order: RwSignal<(Column, bool)>,
    /// The ids of the tests that the search and the filter take, in order.
    pub shown: Memo<Vec<String>>,
    pub ticked: RwSignal<BTreeSet<String>>,
    /// Those that are ticked and shown. Nothing is done to a test that is out of sight.
    pub selected: Memo<Vec<String>>,
    /// The test whose details are open.
    pub opened: RwSignal<Option<String>>,
    /// To the minute.
    pub now: RwSignal<Timestamp>,
}

impl Bench {
    pub fn new() -> Self {
        let backend = backend();
        let overview = backend.of_library(|| Some(request::Overview));
        let all = Memo::new(move |_| {
            let line = |test: &TestOverview| (test.summary.id.clone(), Arc::new(Line::of(test)));
            overview.with(|overview| Some(overview.as_ref()?.tests.iter().map(line).collect::<BTreeMap<_, _>>()))
        });
        let verdicts = backend.about(|info| {
            let verdicts = info.suite.iter().flat_map(|suite| &suite.tests);
            verdicts.map(|verdict| (verdict.id.clone(), verdict.clone())).collect::<BTreeMap<_, _>>()
        });
        let (query, filter, order) =
            (RwSignal::new(String::new()), RwSignal::new(Filter::All), RwSignal::new((Column::Title, false)));
        let shown = Memo::new(move |_| {
            let (all, verdicts, query, filter) =
                (all.read(), verdicts.read(), query.read().to_lowercase(), filter.get());
            let found = all
                .iter()
                .flatten()
                .filter(|(_, line)| query.split_whitespace().all(|word| line.searched.contains(word)));
            let mut lines: Vec<_> = found.map(|(id, line)| (&**line, line.result(verdicts.get(id)))).collect();
            lines.retain(|(line, result)| filter.takes(line, *result));
            let (column, is_reversed) = order.get();
            lines.sort_by(|a, b| if is_reversed { column.compare(b, a) } else { column.compare(a, b) });
            lines.into_iter().map(|(line, _)| line.id().clone()).collect::<Vec<_>>()
        });
        let ticked = RwSignal::new(BTreeSet::new());
        let selected = Memo::new(move |_| {
            let ticked = ticked.read();
            shown.read().iter().filter(|id| ticked.contains(*id)).cloned().collect()
        });
        let (opened, now) = (RwSignal::new(None::<String>), RwSignal::new(reenact_chrome::global::now()));
        set_interval(move || now.set(reenact_chrome::global::now()), Duration::from_secs(60));
        Effect::new(move || {
            if opened.get().is_some_and(|id| all.read().as_ref().is_some_and(|all| !all.contains_key(&id))) {
                opened.set(None);
            }
        });
        Self { all, verdicts, query, filter, order, shown, ticked, selected, opened, now }
    }

    pub fn line(self, id: &str) -> Option<Arc<Line>> {
        self.all.read().as_ref()?.get(id).cloned()
    }
}

/// Such as "5 min ago".
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match ((now - then) / 60_000.0) as usize {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} h ago", minutes / 60),
        minutes => format!("{} ago", reenact_model::text::count(minutes / 1440, "day")),
    }
}
