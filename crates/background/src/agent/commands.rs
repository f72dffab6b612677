//! Carries out the commands that are not steps.

use super::reading::{self, LARGEST_OUTLINE, Sight};
use super::{settle, tabs};
use crate::app::{App, turn};
use crate::player::{self, Runner};
use crate::{library, recording, store};
use reenact_agent::command::Command;
use reenact_agent::desk::Ticket;
use reenact_agent::gate::{Permit, Question};
use reenact_agent::lifecycle::Outcome;
use reenact_agent::wire::{Fault, Report, Status};
use reenact_chrome::global::now;
use reenact_model::{Code, Error, Test};
use reenact_protocol::outline;
use serde_json::{Value, json};
use std::rc::Rc;

enum Halt {
    Fault(Fault),
    Ask(Question),
}

impl<T: Into<Fault>> From<T> for Halt {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}

pub async fn run(ticket: Ticket, permit: &Rc<Permit>, command: &Command) {
    let outcome = if command.reads_page() {
        let reading = player::unless_halted(Runner::Agent(ticket), read(ticket, permit, command)).await;
        reading.map_err(Halt::from)
    } else {
        carry_out(permit, command).await
    };
    player::dismiss(Runner::Agent(ticket)).await;
    let mut app = turn().await;
    let App { office, settings, .. } = &mut *app;
    match outcome {
        Ok(result) => office.desk.finish(ticket, Report::of(Ok::<_, Fault>(result)), &[]),
        Err(Halt::Fault(fault)) => {
            let status =
                if matches!(fault.code, Code::Forbidden | Code::StaleRef) { Status::Refused } else { Status::Failed };
            office.desk.finish(ticket, Report::ended(status, fault), &[]);
        }
        Err(Halt::Ask(question)) => office.desk.escalate(ticket, 0, question, None, &settings.execution_policy, now()),
    }
    settle(&mut app).await;
}

async fn read(ticket: Ticket, permit: &Rc<Permit>, command: &Command) -> Result<Value, Error> {
    let (tab, sight) = (permit.tab().unwrap_or(-1), Sight::now(permit).await);
    let mut fields = json!({});
    if let Some(dialog) = player::dialog_in(tab) {
        fields["dialog"] = dialog.report(sight.sees(tab, &dialog.address), &sight.secrets);
        if !matches!(command, Command::Snapshot { .. }) {
            return Err(Error::new(Code::UnexpectedDialog, "A dialog is open. Answer it with a dialog step."));
        }
    } else if let Command::Snapshot { within, changes_only, .. } = command {
        let lines = sight.outline(tab, within.as_deref()).await?;
        let before = if within.is_none() { reading::remember(tab, &lines).await } else { None };
        let lines = match before.filter(|_| *changes_only) {
            Some(before) => outline::changes(&sight.write(&before), &sight.write(&lines)),
            None => sight.write(&lines),
        };
        fields["outline"] = outline::join(&lines, LARGEST_OUTLINE).into();
    } else if let Command::CaptureScreenshot { format, quality, .. } = command {
        let image = player::photograph(Runner::Agent(ticket), tab, &sight, *format, *quality).await?;
        fields = json!({ "dataUrl": image, "format": format, "timestamp": now() as u64 });
    } else {
        fields["metadata"] = sight.metadata(tab).await?;
    }
    // The tab may have moved on meanwhile, or the person taken it back.
    let mut result = Sight::now(permit).await.whereabouts(tab).await?;
    result
        .as_object_mut()
        .into_iter()
        .for_each(|result| result.extend(fields.as_object().cloned().unwrap_or_default()));
    Ok(result)
}

pub async fn shared_tabs(app: &App) -> Vec<Value> {
    let sight = Sight::new(app, None);
    let shared = tabs::survey().await.0.into_iter().filter(|tab| sight.sees(tab.id, &tab.url));
    let owns = |tab| app.office.desk.standing.sharing.owns(tab);
    let facts = shared.map(|tab| {
        json!({ "tabId": tab.id, "url": sight.redact.address(&tab.url), "title": tab.title,
        "own": owns(tab.id) })
    });
    facts.map(|facts| sight.secrets.redact_all(facts)).collect()
}

pub async fn end_test(app: &mut App, id: &str, outcome: Outcome, aborted: bool) -> Result<Value, Error> {
    let own = app.office.desk.standing.lifecycle.end(id, outcome, aborted)?;
    app.office.records.commit(&app.office.desk.standing).await?;
    let open = tabs::close_owned(app, &own).await;
    app.office.desk.standing.lifecycle.cleaned_up(&open, now() as u64)
}

/// A test from the library as it may leave the browser.
async fn readable(app: &App, permit: &Permit, id: Option<&str>) -> Result<Test, Halt> {
    let test = library::read(app, id).await?;
    let origins: Vec<String> = test.origins().into_iter().collect();
    let unplaced = origins.is_empty() && permit.approval().is_none() && !app.settings.execution_policy.lists("*");
    if unplaced || origins.iter().any(|origin| !permit.may_read(app.scope(), None, origin)) {
        return Err(Halt::Ask(Question { reason: "The test is of a site that is not shared.".into(), origins }));
    }
    Ok(app.settings.privacy.redact.test(&test))
}

async fn carry_out(permit: &Permit, command: &Command) -> Result<Value, Halt> {
    let mut app = turn().await;
    let lifecycle = &mut app.office.desk.standing.lifecycle;
    Ok(match command {
        Command::StartTest(start) => lifecycle.start(start.clone(), now() as u64)?,
        Command::GetTestStatus => lifecycle.status(now() as u64),
        Command::EndTest { test_id, result, .. } => end_test(&mut app, test_id, *result, false).await?,
        Command::AbortTest { test_id, .. } => end_test(&mut app, test_id, Outcome::Aborted, true).await?,
        Command::VerifyCleanup { expected_closed_tabs: listed } => {
            let before = tabs::close_owned(&mut app, &[]).await;
            let orphans: Vec<i32> = listed.iter().copied().filter(|tab| before.contains(tab)).collect();
            let after = tabs::close_owned(&mut app, &orphans).await;
            let cleaned = !orphans.is_empty() && !orphans.iter().any(|tab| after.contains(tab));
            json!({ "verified": orphans.is_empty(), "orphans": orphans, "autoCleanedUp": cleaned })
        }
        Command::CloseTab { tab_id } if tabs::close_owned(&mut app, &[*tab_id]).await.contains(tab_id) => {
            return Err(Error::new(
                Code::Forbidden,
                "The tab stays open: the person has taken it over, or its page asks first.",
            )
            .into());
        }
        Command::CloseTab { tab_id } => json!({ "tabId": tab_id }),
        Command::ListTabs => json!({ "tabs": shared_tabs(&app).await }),
        Command::StartRecording { extend, .. } => {
            let at = if *extend { Some(app.test()?.steps.len()) } else { None };
            recording::start(app, recording::Order { tab: permit.tab(), at, by_agent: true, ..Default::default() })
                .await?;
            json!({ "tabId": permit.tab(), "testId": turn().await.test()?.details.id })
        }
        Command::StopRecording => {
            let app = recording::stop(app).await?;
            json!({ "testId": app.test()?.details.id, "steps": app.test()?.steps.len() })
        }
        Command::ListTests { query } => {
            let mut tests = store::summaries().await?;
            let shared = |base: &String| {
                reenact_model::address::origin(base).is_some_and(|origin| app.scope().covers(None, &origin))
            };
            tests.retain(|test| test.matches(query) && test.base_url.as_ref().is_some_and(shared));
            json!({ "tests": tests })
        }
        Command::GetTest { test_id } => json!({ "test": readable(&app, permit, test_id.as_deref()).await? }),
        Command::Export { test_id, test, format, options } => {
            let test = match test {
                Some(given) => Test::read(given.clone())?,
                None => readable(&app, permit, test_id.as_deref()).await?,
            };
            json!(reenact_codegen::export(&test, *format, options))
        }
        Command::OpenUrl { .. }
        | Command::ReloadTab { .. }
        | Command::Replay { .. }
        | Command::GetPageMetadata { .. }
        | Command::CaptureScreenshot { .. }
        | Command::Snapshot { .. } => {
            return Err(Error::new(Code::InvalidRequest, "This command is played or read, not carried out.").into());
        }
    })
}
