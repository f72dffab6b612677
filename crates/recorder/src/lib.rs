//! Turns gestures and browser events into steps: one intention, one step.

mod browser;
pub mod classify;
mod coalesce;
mod consequence;
mod effects;
mod history;
mod remote;
#[cfg(test)]
mod tests;
pub mod traffic;

pub use browser::Transition;
use consequence::Consequence;
pub use effects::Timeline;
use history::History;
use reenact_model::id::{FrameId, TabId};
use reenact_model::locator::strategy::Ranking;
use reenact_model::secret::Vault;
use reenact_model::step::TabMove;
use reenact_model::test::{MAX_STEPS, Origin, Viewport, too_many_steps};
use reenact_model::time::Timestamp;
use reenact_model::{Action, Error, Step, Test, address, variable};
use reenact_protocol::gesture::Report;
use reenact_protocol::page::Frame;
pub use remote::PerformedStep;
use serde::{Deserialize, Serialize};

/// How many of the latest steps a later gesture can still rewrite.
const REACH: usize = 16;
/// How many documents' gesture counts are kept, to recognise a report that comes twice.
const DOCUMENTS: usize = 256;

/// What the recorder writes to, and when.
pub struct RecordContext<'a> {
    pub test: &'a mut Test,
    pub vault: &'a mut Vault,
    /// When the event happened, in milliseconds since the epoch. Events do not always arrive in that order.
    pub now: Timestamp,
}

/// The page that a recording starts on.
pub struct Start<'a> {
    pub tab: TabId,
    pub address: &'a str,
    pub title: &'a str,
    pub viewport: Option<Viewport>,
    pub now: Timestamp,
}

/// A recording in progress. It holds no secret, so that it can be stored together with the steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recorder {
    pub ranking: Ranking,
    /// An agent started it, so it shares no tab.
    pub by_agent: bool,
    paused: bool,
    /// The first step that may not have been published as an event, and the latest that were, by index and digest.
    told: usize,
    told_as: Vec<(usize, u32)>,
    /// The first step that it has made.
    #[serde(default)]
    first: usize,
    /// Where the next step goes.
    cursor: usize,
    tabs: Vec<Tab>,
    /// The number of the tab that the last step was in.
    current: u32,
    /// Where the steps just before the cursor came from.
    recent: Vec<Trace>,
    /// For each document, the number of its next gesture.
    documents: Vec<(String, u32)>,
    /// The latest page loads and new tabs, whose gestures may still be on their way.
    consequences: Vec<(Timestamp, Consequence)>,
    /// The first step that differs from what has been stored.
    #[serde(skip)]
    changed_from: Option<usize>,
    /// When the steps began that the gesture at hand has taken back. The step that replaces them began then.
    #[serde(skip)]
    replaces_since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Tab {
    id: TabId,
    number: u32,
    closed: bool,
    /// The person opened it empty, so playback has to open it too.
    blank: bool,
    /// Whether any step is in it.
    used: bool,
    history: History,
    /// It went to another page while the recording was paused.
    strayed: bool,
    /// When its page last announced a traversal or reload of its own.
    page_navigates_at: Timestamp,
    /// When it last began to load a page.
    #[serde(default)]
    set_out_at: Timestamp,
    /// Until when an agent drove it.
    driven_until: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Trace {
    /// The document and the element in it.
    node: Option<(String, u32)>,
    /// The step only led to a control, and is not needed once that control has a step of its own.
    approach: bool,
    /// The secret that this step declared, which more typing may still change.
    declares: Option<String>,
    /// When its last gesture came, and its first.
    at: Timestamp,
    #[serde(default)]
    began: Timestamp,
    /// When the watch on its consequences ended early.
    ends: Option<Timestamp>,
    /// Where it happened. Absent for a step of an agent's, which is not watched.
    frame: Option<(TabId, FrameId)>,
    #[serde(default)]
    opens_recording: bool,
}

impl Trace {
    /// For a step that the browser tells of.
    fn in_tab(tab: TabId) -> Self {
        Self { frame: Some((tab, FrameId::TOP)), ..Self::default() }
    }
}

impl Recorder {
    /// Starts a new test on a page.
    pub fn start(id: String, page: &Start<'_>, ranking: Ranking) -> (Self, Test) {
        let mut test = Test::default();
        test.details.id = id;
        test.details.base_url = address::origin(page.address);
        test.details.viewport = page.viewport;
        test.details.origin = Some(Origin::UserRecorded);
        // A page without a title goes by its address, which can hold a token.
        if !page.title.contains('?') {
            test.details.take_title_from(page.title);
        }
        test.steps.push(navigate(&test, page.address));
        let recent = vec![Trace { at: page.now, began: page.now, opens_recording: true, ..Trace::in_tab(page.tab) }];
        (Self { told: 0, recent, ..Self::go_on(&test, 1, page, ranking) }, test)
    }

    /// Goes on recording in a test, before the step at `cursor`.
    pub fn go_on(test: &Test, cursor: usize, page: &Start<'_>, ranking: Ranking) -> Self {
        let cursor = cursor.min(test.steps.len());
        let current = tab_at(&test.steps[..cursor]);
        let mut tab = Tab { id: page.tab, number: current, used: true, ..Tab::default() };
        tab.history.push(page.address);
        Self { ranking, told: cursor, first: cursor, cursor, tabs: vec![tab], current, ..Self::default() }
    }

    pub fn is_paused(&self) -> bool {
        self.paused
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// The indexes of the steps that it has made.
    pub fn made_steps(&self) -> std::ops::Range<usize> {
        self.first.min(self.cursor)..self.cursor
    }

    pub fn open_tabs(&self) -> impl Iterator<Item = TabId> {
        self.tabs.iter().filter(|tab| !tab.closed).map(|tab| tab.id)
    }

    /// The tab that the last step was in.
    pub fn current_tab(&self) -> Option<TabId> {
        self.tabs.iter().find(|tab| tab.number == self.current).map(|tab| tab.id)
    }

    pub fn covers(&self, tab: TabId) -> bool {
        self.open_tabs().any(|id| id == tab)
    }

    /// The index of the first step that changed since this was last asked.
    pub fn take_changes(&mut self) -> Option<usize> {
        self.changed_from.take()
    }

    pub fn pause(&mut self) {
        self.paused = true;
        self.recent.clear();
    }

    /// Resumes. If the person went elsewhere meanwhile, playback must go there too.
    pub fn resume(&mut self, context: &mut RecordContext<'_>, addresses: &[(TabId, String)]) -> Result<(), Error> {
        self.paused = false;
        for (id, address) in addresses {
            if self.tab_mut(*id).is_some_and(|tab| std::mem::take(&mut tab.strayed)) {
                self.open_address(context, *id, address)?;
            }
        }
        Ok(())
    }

    /// The person changed the steps by hand, so none is merged with what comes next.
    pub fn steps_edited(&mut self, cursor: usize) {
        (self.cursor, self.told) = (cursor, cursor);
        self.recent.clear();
    }

    /// Takes in a document's gestures. Those that it has seen before are skipped.
    pub fn report(
        &mut self,
        context: &mut RecordContext<'_>,
        Frame { tab, id: frame }: Frame,
        origin: &str,
        report: Report,
    ) -> Result<(), Error> {
        let known = self.documents.iter().position(|(document, _)| *document == report.document);
        let next = known.map_or(0, |at| self.documents.remove(at).1);
        let end = report.first.saturating_add(report.gestures.len() as u32);
        self.documents.drain(..self.documents.len().saturating_sub(DOCUMENTS));
        self.documents.push((report.document.clone(), next.max(end)));
        // A tab's last report can arrive after the news that it closed.
        if self.paused || self.tab_mut(tab).is_none() {
            return Ok(());
        }
        let source = coalesce::Source { tab, frame, document: &report.document, origin };
        let mut unseen = report.gestures.into_iter().skip(next.saturating_sub(report.first) as usize);
        if unseen.len() == 0 {
            return Ok(());
        }
        let now = if report.at > Timestamp::EPOCH { report.at.min(context.now) } else { context.now };
        let context = &mut RecordContext { test: context.test, vault: context.vault, now };
        let later = self.withdraw_consequences(context);
        let taken = unseen.try_for_each(|mut gesture| {
            if gesture.subject_mut().is_some() {
                self.credit(context.test, Origin::UserRecorded);
                self.visited(context.test, origin);
            }
            let taken = self.gesture(context, &source, gesture);
            self.replaces_since = None;
            taken
        });
        later.into_iter().for_each(|(at, consequence)| self.attribute(context.test, at, consequence));
        taken
    }

    fn tab_mut(&mut self, id: TabId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == id)
    }

    fn touch(&mut self, index: usize) {
        self.told = self.told.min(index);
        self.changed_from = Some(self.changed_from.map_or(index, |from| from.min(index)));
    }

    /// Adds a step in a tab, after a switch to that tab if the last step was in another.
    fn push_in(&mut self, context: &mut RecordContext<'_>, tab: TabId, step: Step, trace: Trace) -> Result<(), Error> {
        let Some(tab) = self.tab_mut(tab) else { return Ok(()) };
        let value = if tab.blank && !tab.used { TabMove::Open } else { TabMove::Switch };
        let number = tab.number;
        tab.used = true;
        if std::mem::replace(&mut self.current, number) != number {
            self.push(context, Step::new(Action::Tab { value, tab: number }), Trace::default())?;
        }
        self.push(context, step, trace)
    }

    fn push(&mut self, context: &mut RecordContext<'_>, mut step: Step, trace: Trace) -> Result<(), Error> {
        if context.test.steps.len() >= MAX_STEPS {
            return Err(too_many_steps());
        }
        context.vault.scrub(&mut step);
        self.cursor = self.cursor.min(context.test.steps.len());
        context.test.steps.insert(self.cursor, step);
        self.touch(self.cursor);
        self.cursor += 1;
        self.recent.drain(..self.recent.len().saturating_sub(REACH));
        let began = self.replaces_since.unwrap_or(context.now);
        self.recent.push(Trace { at: context.now, began, ..trace });
        Ok(())
    }

    /// The step `back` places before the last one, if a gesture may still rewrite it.
    fn earlier<'a>(&'a self, test: &'a Test, back: usize) -> Option<(&'a Step, &'a Trace)> {
        Some((test.steps.get(self.cursor.checked_sub(back + 1)?)?, self.recent.iter().rev().nth(back)?))
    }

    fn earlier_mut<'a>(&mut self, test: &'a mut Test, back: usize) -> Option<&'a mut Step> {
        self.earlier(test, back)?;
        self.touch(self.cursor - back - 1);
        test.steps.get_mut(self.cursor - back - 1)
    }

    /// Takes back the last step if it passes the test and nothing has come of it.
    fn pop_if(&mut self, test: &mut Test, wanted: impl Fn(&Step, &Trace) -> bool) -> Option<(Step, Trace)> {
        self.earlier(test, 0)
            .filter(|(step, trace)| step.leads_to.is_none() && step.opens_tab.is_none() && wanted(step, trace))?;
        self.cursor -= 1;
        self.touch(self.cursor);
        self.replaces_since = self.recent.last().map(|trace| trace.began);
        Some((test.steps.remove(self.cursor), self.recent.pop()?))
    }
}

fn navigate(test: &Test, to: &str) -> Step {
    Step::navigate(variable::escape(&address::relative(to, test.details.base_url.as_deref())))
}

/// The number of the tab that playback is in after these steps.
pub fn tab_at(steps: &[Step]) -> u32 {
    let entered = |step: &Step| match step.action {
        Action::Tab { value: TabMove::Open | TabMove::Switch, tab } if !step.disabled => Some(tab),
        _ => None,
    };
    steps.iter().rev().find_map(entered).unwrap_or(0)
}
