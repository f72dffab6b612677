//! What the popup and the side panel show. Never the whole test: it may have 10,000 steps.

use crate::agent::reading::ReadScope;
use crate::state::App;
use reenact_api::diagnostics::Diagnostics;
use reenact_api::reply::{Current, Info, Row, Rows, RunSummary};
use reenact_chrome::global;
use reenact_model::run::{Heal, Run, Status, StepResult};
use reenact_model::{Step, Test, sentence};

fn summary(run: &Run) -> RunSummary {
    let at = run.steps.iter().position(|step| matches!(step.status, Status::Running | Status::Held | Status::Failed));
    RunSummary {
        status: run.status,
        at,
        passed: run.steps.iter().filter(|step| step.status == Status::Passed).count(),
        healed: run.steps.iter().filter(|step| step.healed.is_some()).count(),
        drifted: run.steps.iter().filter(|step| step.drift.is_some()).count(),
        offers: run.steps.iter().filter(|step| step.has_offer()).count(),
        error: run.error().cloned(),
        findings: run.findings.clone(),
        notes: run.notes.clone(),
        has_screenshot: run.screenshot.is_some(),
    }
}

fn closing_steps(test: &Test) -> Vec<Step> {
    test.details.assertions.iter().map(|assertion| assertion.as_step()).collect()
}

pub fn info(app: &App) -> Info {
    let current = |test: &Test| Current {
        details: test.details.clone(),
        steps: test.steps.len(),
        cursor: app.recorder.as_ref().map(|recorder| recorder.cursor()),
        can_undo: !app.history.undo.is_empty(),
        can_redo: !app.history.redo.is_empty(),
        logs_in: test.logs_in(),
        secrets: test.secret_slots(&app.vault),
        missing: test.missing(&app.vault),
        proposed: app.proposed.clone(),
        run: app.run.as_ref().map(summary),
    };
    Info {
        state: app.state(),
        current: app.current.as_ref().map(current),
        suite: app.suite.clone(),
        notice: app.notice.clone(),
        mqtt: crate::broker::status().0,
        pending: app.agents.scheduler.views(&app.settings.execution_policy),
        agents: crate::agent::person::view(app),
    }
}

pub fn rows(app: &App, offset: Option<usize>, limit: usize) -> Rows {
    let Some(test) = &app.current else { return Rows::default() };
    let closing = closing_steps(test);
    let offset = offset.unwrap_or((test.steps.len() + closing.len()).saturating_sub(limit));
    let brief = |result: &StepResult| StepResult {
        healed: result.healed.as_ref().map(|heal| Heal {
            before: heal.before.clone(),
            after: heal.after.clone(),
            ..Heal::default()
        }),
        learned: None,
        ..result.clone()
    };
    let row = |(at, step): (usize, &Step)| Row {
        at,
        sentence: sentence::step(step),
        warning: sentence::warning(step),
        disabled: step.disabled,
        result: app.run.as_ref().and_then(|run| run.steps.get(at)).map(brief),
    };
    Rows { rows: test.steps.iter().chain(&closing).enumerate().skip(offset).take(limit).map(row).collect() }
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
