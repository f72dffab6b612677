//! What the popup and the side panel show. Never the whole test: it may have 10,000 steps.

use crate::agent::reading::ReadScope;
use crate::editing::values;
use crate::library::flows::{self, Linked};
use crate::state::App;
use reenact_api::diagnostics::Diagnostics;
use reenact_api::reply::{Block, Current, Info, Row, Rows, RunSummary};
use reenact_chrome::global;
use reenact_model::place::{List, Place};
use reenact_model::run::{Heal, Run, Status, StepResult};
use reenact_model::secret::FlowVaults;
use reenact_model::{Action, Step, Test, sentence};

fn summary(run: &Run) -> RunSummary {
    let at = run.steps.iter().position(|step| matches!(step.status, Status::Running | Status::Held | Status::Failed));
    RunSummary {
        status: run.status,
        at,
        passed: run.steps.iter().filter(|step| step.status == Status::Passed).count(),
        healed: run.count(|step| step.healed.is_some()),
        drifted: run.count(|step| step.drift.is_some()),
        offers: run.count(StepResult::has_offer),
        has_offers_in_flows: run.results().any(|(flow, _, result)| flow.is_some() && result.has_offer()),
        error: run.error().cloned(),
        findings: run.findings.clone(),
        notes: run.changes(|flow| flow.is_some()).into_iter().chain(run.notes.clone()).collect(),
        has_screenshot: run.screenshot.is_some(),
    }
}

fn closing_steps(test: &Test) -> Vec<Step> {
    test.details.assertions.iter().map(|assertion| assertion.as_step()).collect()
}

/// The current test with its flows, if it calls any.
async fn with_flows(app: &App) -> Option<Linked> {
    let test = app.current.as_ref().filter(|test| test.details.format > 1 && !test.calls().is_empty())?;
    flows::link(app, test.clone()).await.ok()
}

pub async fn info(app: &App) -> Info {
    let (linked, no_vaults) = (with_flows(app).await, FlowVaults::new());
    let flow_vaults = linked.as_ref().map_or(&no_vaults, |linked| &linked.flow_vaults);
    let current = |test: &Test, whole: &Test| Current {
        details: test.details.clone(),
        steps: test.steps.len(),
        cursor: app.recorder.as_ref().map(|recorder| recorder.cursor()),
        can_undo: !app.history.undo.is_empty(),
        can_redo: !app.history.redo.is_empty(),
        logs_in: whole.logs_in(),
        secrets: whole.secret_slots(&app.vault, flow_vaults),
        missing: whole.missing(&app.vault, flow_vaults),
        offers: values::offers(app),
        proposed: app.proposed.clone(),
        run: app.run.as_ref().map(summary),
    };
    Info {
        state: app.state(),
        current: app.current.as_ref().map(|test| current(test, linked.as_ref().map_or(test, |linked| &linked.test))),
        suite: app.suite.clone(),
        notice: app.notice.clone(),
        mqtt: crate::broker::status().0,
        pending: app.agents.scheduler.views(&app.settings.execution_policy),
        agents: crate::agent::person::view(app),
    }
}

/// A result without what only accepting it needs.
fn brief(result: &StepResult) -> StepResult {
    let in_words = |heal: &Heal| Heal { before: heal.before.clone(), after: heal.after.clone(), ..Heal::default() };
    let baseline = result.baseline.as_ref().map(|_| String::new());
    StepResult { healed: result.healed.as_ref().map(in_words), learned: None, baseline, ..result.clone() }
}

struct RowMaker<'a> {
    /// With its flows.
    test: &'a Test,
    run: Option<&'a Run>,
}

impl RowMaker<'_> {
    fn row(&self, place: Place, step: &Step) -> Row {
        let (mut shown, mut warning) = (step.alone(), sentence::warning(step));
        if let Action::Call(call) = &mut shown.action {
            match self.test.details.flows.get(&call.test) {
                Some(flow) => call.test.clone_from(&flow.details.title),
                None => warning = Some("The library has no such flow.".into()),
            }
        }
        let block = |(list, steps): (List, &Vec<Step>)| self.block(place.inner(list, 0), steps);
        Row {
            at: place.at(),
            sentence: sentence::step(&shown),
            warning,
            disabled: step.disabled,
            optional: step.options.optional,
            note: step.options.note.clone(),
            result: self.run.and_then(|run| run.result(&place)).map(brief),
            blocks: step.action.blocks().into_iter().map(block).collect(),
            place,
        }
    }

    fn block(&self, first: Place, steps: &[Step]) -> Block {
        let rows = steps.iter().enumerate().map(|(at, step)| self.row(first.sibling(at), step)).collect();
        let when = match first.list() {
            List::Handler(at) => self.test.details.handlers.get(at).map(sentence::handler),
            _ => None,
        };
        Block { first, when, rows }
    }
}

pub async fn rows(app: &App, offset: Option<usize>, limit: usize) -> Rows {
    let (Some(test), linked) = (&app.current, with_flows(app).await) else { return Rows::default() };
    let maker = RowMaker { test: linked.as_ref().map_or(test, |linked| &linked.test), run: app.run.as_ref() };
    let closing = closing_steps(test);
    let offset = offset.unwrap_or((test.steps.len() + closing.len()).saturating_sub(limit));
    let own = test.steps.iter().chain(&closing).enumerate().skip(offset).take(limit);
    let others = test
        .lists()
        .into_iter()
        .filter(|(list, steps)| *list != List::Steps && (!steps.is_empty() || matches!(list, List::Handler(_))));
    Rows {
        rows: own.map(|(at, step)| maker.row(Place::step(at), step)).collect(),
        sections: others.map(|(list, steps)| maker.block(Place::new(list, 0), steps)).collect(),
    }
}

pub async fn diagnostics(app: &App) -> String {
    let diagnostics = Diagnostics {
        now: global::now(),
        user_agent: &global::user_agent(),
        state: app.state(),
        connection: crate::broker::status().0,
        settings: &app.settings,
        log: &crate::storage::log::lines().await,
    };
    ReadScope::new(app, None).secrets.redact(&diagnostics.text())
}
