//! What the popup and the side panel show. Never the whole test: it may have 10,000 steps.

use crate::agent::reading::ReadScope;
use crate::editing::{picking, values};
use crate::library::flows::{self, Linked};
use crate::library::{folder, project};
use crate::state::App;
use crate::storage::revision;
use reenact_api::diagnostics::Diagnostics;
use reenact_api::reply::{Block, Current, Info, Row, Rows, RunSummary};
use reenact_chrome::global;
use reenact_model::effect::FactKind;
use reenact_model::effect::observed::is_write;
use reenact_model::place::{List, Place};
use reenact_model::run::{Heal, Run, Status, StepResult};
use reenact_model::secret::{FlowVaults, Needs};
use reenact_model::{Action, Step, Test, sentence, text};

/// How many of the failed, the healed and the drifted steps a result leads to.
const MOST_LINKS: usize = 30;

fn summary(run: &Run) -> RunSummary {
    let places = |is_meant: fn(&StepResult) -> bool| {
        let own = run.results().filter(|(flow, _, result)| flow.is_none() && is_meant(result));
        own.map(|(_, place, _)| place).take(MOST_LINKS).collect()
    };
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
        failed_steps: places(|step| step.status == Status::Failed),
        healed_steps: places(|step| step.healed.is_some()),
        drifted_steps: places(|step| step.drift.is_some()),
    }
}

fn closing_steps(test: &Test) -> Vec<Step> {
    test.details.assertions.iter().map(|assertion| assertion.as_step()).collect()
}

fn calls_flows(test: &Test) -> bool {
    test.details.format > 1 && !test.calls().is_empty()
}

async fn current(app: &App, test: &Test) -> Current {
    let file = app.folder.as_ref().and_then(|link| link.file_of(&test.details.id)).map(|(path, _)| path.clone());
    // Most tests are played as they are, and a long one takes a while to copy.
    let linked = if file.is_some() || calls_flows(test) { flows::link(app, test.clone()).await.ok() } else { None };
    let (whole, Needs { mut secrets, mut missing, logs_in }) = match &linked {
        Some(linked) => (&linked.test, linked.needs()),
        None => (test, test.needs(&app.vault, &FlowVaults::new())),
    };
    let login = match project::login_for(app, test).await {
        Ok(Some(login)) => flows::link(app, login).await.ok(),
        Ok(None) | Err(_) => None,
    };
    if let Some(of_login) = login.as_ref().map(Linked::needs) {
        for slot in of_login.secrets {
            match secrets.iter_mut().find(|own| own.name == slot.name && own.site == slot.site) {
                Some(own) => own.has_value &= slot.has_value,
                None => secrets.push(slot),
            }
        }
        missing.extend(of_login.missing.into_iter().filter(|own| !missing.contains(own)).collect::<Vec<_>>());
    }
    Current {
        details: test.details.clone(),
        steps: test.steps.len(),
        cursor: app.recorder.as_ref().map(|recorder| recorder.cursor()),
        can_undo: !app.history.undo.is_empty(),
        can_redo: !app.history.redo.is_empty(),
        logs_in: logs_in
            || linked.as_ref().is_some_and(|linked| linked.project.login.is_some() && !test.details.shared),
        login: login.map(|login| login.test.details.title),
        site: whole.details.base_url.clone(),
        file,
        secrets,
        missing,
        offers: values::offers(app),
        proposed: app.proposed.clone(),
        run: app.run.as_ref().map(summary),
    }
}

pub async fn info(app: &App) -> Info {
    Info {
        state: app.state(),
        current: match &app.current {
            Some(test) => Some(current(app, test).await),
            None => None,
        },
        library_revision: revision::current(),
        folder: folder::state(app),
        repair: app.repairs.offer.clone(),
        is_picking: picking::is_picking(),
        copied_steps: app.copied.as_ref().map_or(0, |copied| copied.steps.len()),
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

/// The most telling fact of a step's effect, and how many more it has.
fn effect_at_a_glance(step: &Step) -> Option<String> {
    let rank = |kind: &FactKind| match kind {
        FactKind::Shows { .. } | FactKind::Downloads => Some(0),
        FactKind::Address { .. } => Some(1),
        FactKind::Request { method, .. } => Some(if is_write(method) { 1 } else { 3 }),
        FactKind::Hides { .. } | FactKind::Loads { .. } | FactKind::Field { .. } => Some(2),
        // They follow nearly every step of their kind.
        _ => None,
    };
    let telling = || step.effect.iter().flatten().filter_map(|fact| Some((rank(&fact.kind)?, &fact.kind)));
    let (_, first) = telling().min_by_key(|(rank, _)| *rank)?;
    let more = Some(telling().count() - 1).filter(|more| *more > 0).map(|more| format!(", and {more} more"));
    // That a page loads is what its sentence says.
    (step.action != Action::Navigate).then(|| format!("then {first}{}", more.unwrap_or_default()))
}

struct RowMaker<'a> {
    /// With its flows.
    test: &'a Test,
    run: Option<&'a Run>,
}

impl RowMaker<'_> {
    fn row(&self, place: Place, step: &Step) -> Row {
        let (mut shown, mut warning) = (step.alone(), sentence::warning(step));
        let mut gist = effect_at_a_glance(step);
        if let Action::Call(call) = &mut shown.action {
            match self.test.details.flows.get(&call.test) {
                Some(flow) => {
                    gist = Some(format!("a shared flow of {}", text::count(flow.steps.len(), "step")));
                    call.test.clone_from(&flow.details.title);
                }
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
            action: step.action.name().to_owned(),
            gist,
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
    let Some(test) = &app.current else { return Rows::default() };
    let whole = if calls_flows(test) { flows::with_flows(app, test.clone()).await.ok() } else { None };
    let maker = RowMaker { test: whole.as_ref().unwrap_or(test), run: app.run.as_ref() };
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
